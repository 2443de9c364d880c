"""`--each`: the selection runs once for each value, in order, as one invocation."""

import signal

import pytest

import local
from continuing import latest_id, ran_with, resume
from journals import LAYER
from sharing import GETS, SETS, changes, most_at_once, run_types, use
from workspace import FOREVER, Behaviour, fails

EACH = ("--each", "day=1..3")
every_compute = pytest.mark.parametrize("kind", ["all-purpose", "serverless", "job-cluster", "values"])


def rounds(*values):
    return [f"{name} {value}" for value in values for name in "abc"]


def fail_on(project, name, day, *arguments):
    project.workspace.runs.script(name, fails(), Behaviour(), where={"day": day})
    return project.run(*arguments, *EACH, "--json").expect(1)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("2028-02-28..2028-03-01", ["2028-02-28", "2028-02-29", "2028-03-01"]),
        ("2026-12-31..2027-01-01", ["2026-12-31", "2027-01-01"]),
        ("2027-01-01..2027-01-01", ["2027-01-01"]),
        ("9..11", ["9", "10", "11"]),
        ("us,007,a=b", ["us", "007", "a=b"]),
        ("@days.txt", ["città", "b, c", "a"]),
    ],
)
def test_the_values_run_in_the_order_given(bronze, text, values):
    bronze.write("days.txt", "città\r\nb, c\r\na\r\n")
    result = bronze.run(*use(bronze, "serverless"), "--each", f"day={text}", "--json").expect(0)
    assert ran_with(bronze, "day") == rounds(*values)
    assert list(result.statuses) == [f"bronze/{name}[day={value}]" for value in values for name in "abc"]


@pytest.mark.parametrize(
    ("kind", "runs", "starts"),
    [
        ("all-purpose", ["SUBMIT_RUN"] * 9, []),
        ("serverless", ["SUBMIT_RUN"], ["serverless"]),
        ("job-cluster", ["JOB_RUN"], ["cluster"]),
        ("values", ["JOB_RUN"] * 3, ["cluster"] * 3),
    ],
)
def test_all_values_share_one_start_unless_they_pass_task_values(bronze, workspace, kind, runs, starts):
    bronze.run(*use(bronze, kind), *EACH, "--param", "region=eu").expect(0)
    assert (ran_with(bronze, "day"), ran_with(bronze, "region")) == (rounds(1, 2, 3), rounds("eu") * 3)
    assert (run_types(workspace), workspace.compute.starts) == (runs, starts)
    assert len(bronze.run("history", "--json", environment=None).json) == len(bronze.ops_log) == 1


def test_one_notebook_for_many_values_shares_a_cluster_too(bronze, workspace):
    use(bronze, "job-cluster")
    bronze.run("bronze/a", *EACH).expect(0)
    assert (ran_with(bronze, "day"), workspace.compute.starts) == (["a 1", "a 2", "a 3"], ["cluster"])


def test_each_value_reads_the_task_values_of_its_own_round(bronze, workspace):
    use(bronze, "values")
    bronze.publish("bronze/a", code=SETS.replace("7", 'dbutils.widgets.get("day")'))
    bronze.publish("bronze/c", code=GETS)
    resume(bronze, fail_on(bronze, "bronze/b", "2", *LAYER).json["id"]).expect(0)
    assert [each.values_read["a.rows"] for each in workspace.runs.executions("bronze/c")] == ["1", "2", "3"]


@every_compute
@pytest.mark.parametrize("flags", [(), ("--keep-going",)], ids=["stopping", "keep-going"])
def test_values_never_overlap_under_j(bronze, workspace, kind, flags):
    bronze.set(depends_on={"bronze/*": []})
    workspace.runs.script("bronze/[bc]", Behaviour(seconds=2))
    workspace.runs.script("bronze/b", Behaviour(seconds=4))
    bronze.run(*use(bronze, kind), "--each", "day=1,2", "-j", 8, *flags).expect(0)
    first, second = ([each for each in workspace.runs.executions() if each.parameters["day"] == day] for day in "12")
    assert max(each.ended for each in first) <= min(each.started for each in second)
    assert (len(first), len(second), most_at_once(first) > 1) == (3, 3, True)


@every_compute
def test_a_value_that_fails_stops_the_rest_and_a_resume_goes_on_there(bronze, kind):
    failure = fail_on(bronze, "bronze/b", "2", *use(bronze, kind))
    assert list(failure.statuses.values()) == [*["succeeded"] * 4, "failed", *["skipped"] * 4]
    resume(bronze, failure.json["id"]).expect(0)
    assert ran_with(bronze, "day") == [*rounds(1), "a 2", "b 2", "b 2", "c 2", *rounds(3)]


@every_compute
def test_with_keep_going_later_values_run_and_a_resume_fills_the_gap(bronze, kind):
    bronze.set(depends_on={"bronze/a": [], "bronze/b": ["bronze/a"], "bronze/c": ["bronze/b"]})
    failure = fail_on(bronze, "bronze/a", "2", *use(bronze, kind), "--keep-going")
    assert ran_with(bronze, "day") == [*rounds(1), "a 2", *rounds(3)]
    resume(bronze, failure.json["id"]).expect(0)
    assert ran_with(bronze, "day")[7:] == rounds(2)


@pytest.mark.parametrize("flags", [(), EACH], ids=["without-each", "with-each"])
def test_the_resume_flag_finds_the_backfill(bronze, flags):
    fail_on(bronze, "bronze/a", "3", *use(bronze, "serverless"))
    bronze.run(*LAYER, "--resume", "--each", "day=1..4").expect(2)
    bronze.run(*LAYER, "--resume", *flags).expect(0)
    assert ran_with(bronze, "day") == [*rounds(1, 2), "a 3", *rounds(3)]


@pytest.mark.parametrize("flags", [(), ("--changed",)], ids=["plain", "changed"])
def test_a_finished_value_is_final_even_after_an_edit(bronze, flags):
    failure = fail_on(bronze, "bronze/a", "2", *use(bronze, "job-cluster"))
    bronze.publish("bronze/a", code="print('fixed')\n")
    resume(bronze, failure.json["id"], *flags).expect(0)
    assert ran_with(bronze, "day") == [*rounds(1), "a 2", *rounds(2, 3)]


def test_a_resume_keeps_the_values_that_the_file_had(bronze, workspace):
    path = bronze.write("days.txt", "1\n2\n")
    workspace.runs.script("bronze/a", fails(), Behaviour(), where={"day": "2"})
    failure = bronze.run(*use(bronze, "serverless"), "--each", "day=@days.txt", "--json").expect(1)
    path.unlink()
    resume(bronze, failure.json["id"]).expect(0)
    assert ran_with(bronze, "day") == [*rounds(1), "a 2", *rounds(2)]


@every_compute
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["interrupted", "killed"])
def test_a_backfill_that_is_stopped_goes_on_where_it_was(bronze, workspace, kind, number):
    workspace.runs.script("bronze/b", Behaviour(seconds=FOREVER), Behaviour(), where={"day": "2"})
    process = bronze.start(*use(bronze, kind), *EACH)
    process.wait_until(lambda: "b 2" in ran_with(bronze, "day"))
    process.signal(number)
    process.wait()
    workspace.runs.release()
    resume(bronze, latest_id(bronze)).expect(0)
    again = ["b 2"] if number == signal.SIGINT else []
    assert ran_with(bronze, "day") == [*rounds(1), "a 2", "b 2", *again, "c 2", *rounds(3)]


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (("day=2027-01-31..2027-01-01",), "2027-01-31"),
        (("day=12..1",), "12"),
        (("day=2027-02-27..2027-02-30",), "2027-02-30"),
        (("day=1..",), "--each"),
        (("day=",), "--each"),
        (("day",), "--each"),
        (("=1,2",), "--each"),
        (("day=@empty.txt",), "empty.txt"),
        (("day=@missing.txt",), "missing.txt"),
        (("day=north,south,north",), "north"),
        (("day=1,2", "--param", "day=3"), "--param"),
        (("day=1..3334",), "10000"),
        (("day=1..999999999999",), "10000"),
    ],
)
def test_bad_values_are_refused_before_anything_starts(bronze, workspace, flags, phrase):
    bronze.cluster.become("TERMINATED")
    bronze.write("empty.txt", "")
    bronze.run(*LAYER, "--each", *flags).expect(2, phrase)
    assert changes(workspace) == []


def test_a_dry_run_shows_as_many_as_10000_steps(bronze, workspace):
    planned = bronze.run("bronze/a", "bronze/b", "--each", "day=1..5000", "--dry-run", "--json").expect(0)
    assert (len(planned.statuses), changes(workspace)) == (10_000, [])


@pytest.mark.speed(1)
def test_a_backfill_runs_and_is_resumed_on_the_local_engine(project):
    note = "day = dbutils.widgets.get('day')\nprint('{} ' + day, file=open('ran.txt', 'a'), flush=True)\n"
    project.source("bronze/a", note.format("a"))
    project.source("bronze/b", note.format("b") + "assert day != '2'\n")
    failure = local.run(project, *LAYER, *EACH).expect(1)
    project.source("bronze/b", note.format("b"))
    resume(project, failure.json["id"]).expect(0)
    ran = (local.data_folder(project) / "ran.txt").read_text().splitlines()
    assert ran == ["a 1", "b 1", "a 2", "b 2", "b 2", "a 3", "b 3"]


@pytest.mark.parametrize("values", ["202611..202702", "20270130..20270202", "2027013122..2027020101"])
def test_dates_are_not_counted_through_as_numbers(bronze, values):
    bronze.run("bronze/a", "--each", f"day={values}").expect(2, "look like dates")
    bronze.run("bronze/a", "--each", f"day={values.partition('.')[0]}..{int(values.partition('.')[0]) + 1}").expect(0)


def test_a_key_that_no_notebook_reads_is_refused(bronze):
    bronze.run(*LAYER, "--dry-run", *EACH).expect(0, "--each day: no selected notebook seems to read it")
    bronze.publish("bronze/a", code='day = dbutils.widgets.get("run_date")\n')
    bronze.run(*LAYER, *EACH).expect(2, "--each day", "Use one of: run_date")
    bronze.run(*LAYER, "--dry-run", "--param", "day=1").expect(0, "--param day: no selected notebook seems to read it")
    assert bronze.ran == []
    assert "warning" not in bronze.run(*LAYER, "--each", "run_date=1").expect(0).err
