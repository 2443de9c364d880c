"""`--each`: the selection runs once for each value, in order, as one invocation."""

import pytest

from continuing import latest_id, ran_with, resume
from journals import LAYER
from sharing import changes, most_at_once, run_types, use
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


@every_compute
def test_values_never_overlap_under_j(bronze, workspace, kind):
    bronze.set(depends_on={"bronze/*": []})
    workspace.runs.script("bronze/[bc]", Behaviour(seconds=2))
    workspace.runs.script("bronze/b", Behaviour(seconds=4))
    bronze.run(*use(bronze, kind), "--each", "day=1,2", "-j", 8).expect(0)
    first, second = ([each for each in workspace.runs.executions() if each.parameters["day"] == day] for day in "12")
    assert max(each.ended for each in first) <= min(each.started for each in second)
    assert (len(first), len(second), most_at_once(first) > 1) == (3, 3, True)


@pytest.mark.parametrize("flags", [(), EACH], ids=["without-each", "with-each"])
def test_the_resume_flag_finds_the_backfill(bronze, flags):
    fail_on(bronze, "bronze/a", "3", *use(bronze, "serverless"))
    bronze.run(*LAYER, "--resume", "--each", "day=1..4").expect(2)
    bronze.run(*LAYER, "--resume", *flags).expect(0)
    assert ran_with(bronze, "day") == [*rounds(1, 2), "a 3", *rounds(3)]


def test_a_resume_keeps_the_values_that_the_file_had(bronze, workspace):
    path = bronze.write("days.txt", "1\n2\n")
    workspace.runs.script("bronze/a", fails(), Behaviour(), where={"day": "2"})
    failure = bronze.run(*use(bronze, "serverless"), "--each", "day=@days.txt", "--json").expect(1)
    path.unlink()
    resume(bronze, failure.json["id"]).expect(0)
    assert ran_with(bronze, "day") == [*rounds(1), "a 2", *rounds(2)]


@every_compute
def test_a_backfill_that_is_killed_goes_on_where_it_was(bronze, workspace, kind):
    workspace.runs.script("bronze/b", Behaviour(seconds=FOREVER), Behaviour(), where={"day": "2"})
    process = bronze.start(*use(bronze, kind), *EACH)
    process.wait_until(lambda: "b 2" in ran_with(bronze, "day"))
    process.kill()
    workspace.runs.release()
    resume(bronze, latest_id(bronze)).expect(0)
    assert ran_with(bronze, "day") == rounds(1, 2, 3)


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


@pytest.mark.parametrize("values", ["202611..202702", "20270130..20270202", "2027013122..2027020101"])
def test_dates_are_not_counted_through_as_numbers(bronze, values):
    bronze.run("bronze/a", "--each", f"day={values}").expect(2, "look like dates")
    bronze.run("bronze/a", "--each", f"day={values.partition('.')[0]}..{int(values.partition('.')[0]) + 1}").expect(0)


@pytest.mark.parametrize(
    "code",
    [
        "# MAGIC %sql SELECT * FROM orders WHERE placed BETWEEN :day AND now()",
        "# MAGIC %sql SELECT * FROM orders WHERE placed = getArgument('day')",
        "parameters = dbutils.notebook.entry_point.getCurrentBindings()",
        "import settings",  # which a notebook that is named does not have read
    ],
)
def test_a_key_may_be_read_in_other_ways(project, code):
    project.workspace.objects.put_file(f"{project.folder}/bronze/settings.py", "day = dbutils.widgets.get('day')\n")
    project.publish("bronze/a", code=f"dbutils.widgets.get('region')\n\n# COMMAND ----------\n\n{code}\n")
    project.run("bronze/a", *EACH, "--dry-run").expect(0)


def test_a_key_that_no_notebook_reads_is_refused(bronze):
    bronze.run(*LAYER, "--dry-run", *EACH).expect(0, "--each day: no selected notebook seems to read it")
    bronze.publish("bronze/a", code='day = dbutils.widgets.get("run_date")\n')
    bronze.run(*LAYER, *EACH).expect(2, "--each day", "Use one of: run_date")
    bronze.run(*LAYER, "--dry-run", "--param", "day=1").expect(0, "--param day: no selected notebook seems to read it")
    assert bronze.ran == []
    assert "warning" not in bronze.run(*LAYER, "--each", "run_date=1").expect(0).err


def test_a_later_value_is_planned_with_the_modules_that_a_notebook_imports(project):
    project.workspace.objects.put_file(f"{project.folder}/bronze/rules.py", "RATE = 7\n")
    project.publish("bronze/a", code="import rules\nprint(dbutils.widgets.get('day'))\n")
    assert "rules" not in project.run(*LAYER, *EACH, "--dry-run").expect(0).text
    assert len([each for each in project.workspace.requests("export") if "rules" in each.query["path"]]) == 1
