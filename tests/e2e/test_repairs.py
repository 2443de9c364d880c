"""Task values arrive, and a resume keeps them by repairing the run that holds them."""

import signal

import pytest

from continuing import both_ways, fail_at, ran_with, resume, warnings
from journals import ALL, LAYER
from sharing import (
    DENIED,
    GETS,
    SETS,
    bronze_ran,
    expect_the_truth,
    pass_values,
    read_as,
    run_silver,
    run_types,
    the_job,
    use,
)
from workspace import FOREVER, Behaviour, fails, faults

B_TWICE = ["bronze/a", "bronze/b", "bronze/b", "bronze/c"]
READINGS = [
    {},
    {"stale_reads_after_repair": 3},
    {"skip_counts_as_attempt": False},
    {"repairs_succeeded": False},
    {"repair_takes_depends_on": False},
    {"runs_show_descriptions": False},
]
every_reading = pytest.mark.parametrize("readings", READINGS, ids=lambda readings: next(iter(readings), "usual"))


@pytest.fixture
def values(bronze):
    use(bronze, "values")
    return bronze


def last_read(workspace, name="bronze/c"):
    return workspace.runs.executions(name)[-1].values_read


@pytest.mark.parametrize("kind", ["all-purpose", "serverless", "job-cluster"])
def test_task_values_arrive_on_any_compute(bronze, workspace, kind):
    pass_values(bronze)
    bronze.run(*use(bronze, kind), "-j", 3).expect(0)
    assert (run_types(workspace), last_read(workspace)) == (["JOB_RUN"], {"a.rows": 7})


@pytest.mark.parametrize(
    ("setter", "key", "settings"),
    [("01_load", "load", None), ("01_load", "01_load", None), ("load", "first", {"task_key": "first"})],
)
def test_the_setter_runs_under_the_key_that_the_reader_asks_for(project, workspace, setter, key, settings):
    project.publish(f"bronze/{setter}", code=SETS)
    project.publish("bronze/report", code=GETS.replace('"a"', f'"{key}"'))
    project.set(notebooks=settings and {f"bronze/{setter}": settings})
    project.run(*LAYER).expect(0)
    assert last_read(workspace, "bronze/report") == {f"{key}.rows": 7}


def test_a_parameter_receives_a_task_value_also_after_a_resume(bronze):
    bronze.publish("bronze/a", code=SETS)
    bronze.set(notebooks={"bronze/c": {"parameters": {"rows": "{{tasks.a.values.rows}}"}}})
    resume(bronze, fail_at(bronze, "bronze/b")).expect(0)
    assert ran_with(bronze, "rows") == ["a None", "b None", "b None", "c 7"]


@every_reading
@both_ways
def test_a_resume_repairs_the_run_with_its_values_and_parameters(values, workspace, readings, by_id):
    read_as(workspace, readings)
    invocation = fail_at(values, "bronze/b", *LAYER, "--param", "day=1")
    result = resume(values, invocation, "--json", by_id=by_id).expect(0)
    assert list(result.statuses.values()) == ["reused", "succeeded", "succeeded"]
    assert (ran_with(values, "day"), last_read(workspace)) == (["a 1", "b 1", "b 1", "c 1"], {"a.rows": 7})
    assert ([len(run.repairs) for run in workspace.runs.all], workspace.compute.starts) == ([1], ["cluster"] * 2)


@every_reading
def test_a_repair_that_fails_reports_its_own_error_and_is_repaired_in_turn(values, workspace, readings):
    read_as(workspace, readings)
    workspace.runs.script("bronze/c", fails("Another error"), Behaviour())
    invocation = fail_at(values, "bronze/b")
    result = resume(values, invocation, "--json").expect(1, "Another error")
    assert list(result.statuses.values()) == ["reused", "succeeded", "failed"]
    resume(values, invocation).expect(0)
    assert (values.ran, [len(run.repairs) for run in workspace.runs.all]) == ([*B_TWICE, "bronze/c"], [2])


def test_the_latest_repair_is_found_on_a_later_page(values, workspace):
    workspace.page_size = 1
    workspace.runs.script("bronze/c", fails(), Behaviour())
    invocation = fail_at(values, "bronze/b")
    resume(values, invocation).expect(1)
    resume(values, invocation).expect(0)
    assert [len(run.repairs) for run in workspace.runs.all] == [2]


@pytest.mark.parametrize("stale", [0, 2])
@pytest.mark.parametrize("outcome", [Behaviour(seconds=0), fails(seconds=0), Behaviour(seconds=5)])
def test_a_lost_reply_never_makes_a_second_repair(values, workspace, outcome, stale):
    workspace.unconfirmed.stale_reads_after_repair = stale
    invocation = fail_at(values, "bronze/b")
    workspace.runs.script("bronze/b", outcome)
    workspace.inject([faults.reset, faults.lost_reply], "runs/repair")
    resume(values, invocation).expect(0 if outcome.result == "SUCCESS" else 1)
    assert (values.ran.count("bronze/b"), [len(run.repairs) for run in workspace.runs.all]) == (2, [1])


@pytest.mark.parametrize("by", ["another command", "a person"])
def test_the_job_is_restored_before_a_repair(values, workspace, by):
    invocation = fail_at(values, "bronze/b", *LAYER, "--param", "day=1")
    if by == "a person":
        the_job(workspace).settings["parameters"] = [{"name": "day", "default": "edited"}]
    else:
        run_silver(values, "--param", "day=2")
    resume(values, invocation).expect(0)
    assert (bronze_ran(values), ran_with(values, "day")[-2:]) == (B_TWICE, ["b 1", "c 1"])
    assert len(workspace.runs.all[0].repairs) == 1


def test_a_run_that_a_person_has_repaired_in_vain_is_repaired_again(values, workspace):
    workspace.runs.script("bronze/b", fails(), fails(seconds=0), Behaviour())
    invocation = values.run(*LAYER, "--json").expect(1).json["id"]
    workspace.runs.all[0].repair()
    resume(values, invocation).expect(0)
    assert values.ran == ["bronze/a", *["bronze/b"] * 3, "bronze/c"]


@pytest.mark.parametrize("stale", [0, 2])
def test_a_signal_stops_a_repair(values, workspace, stale):
    workspace.unconfirmed.stale_reads_after_repair = stale
    invocation = fail_at(values, "bronze/b")
    workspace.runs.hold("bronze/b")
    workspace.after(lambda _: values.cli.processes[-1].signal(signal.SIGTERM), "runs/repair")
    resume(values, invocation).expect(143)
    assert (workspace.runs.active(), values.ran) == ([], B_TWICE[:3])


@pytest.mark.parametrize("allowed", [True, False])
def test_an_edited_setter_runs_again_and_its_new_value_arrives(values, workspace, allowed):
    workspace.unconfirmed.repairs_succeeded = allowed
    invocation = fail_at(values, "bronze/b")
    values.publish("bronze/a", code=SETS.replace("7", "8"))
    resume(values, invocation).expect(3, "bronze/a")
    resume(values, invocation, "--changed").expect(0)
    assert (values.ran, last_read(workspace)) == ([*ALL[:2], *ALL], {"a.rows": 8})


def test_changed_gives_an_edited_reader_its_value(values, workspace):
    values.run(*LAYER).expect(0)
    values.publish("bronze/c", code=GETS + "print('edited')\n")
    values.run(*LAYER, "--changed").expect(0)
    assert (values.ran.count("bronze/c"), last_read(workspace)) == (2, {"a.rows": 7})


@pytest.mark.parametrize("takes", [True, False])
def test_keep_going_gives_values_to_what_only_waited_for_the_failure(values, workspace, takes):
    workspace.unconfirmed.repair_takes_depends_on = takes
    values.set(depends_on={"bronze/a": [], "bronze/b": ["bronze/a"], "bronze/c": ["bronze/a"]})
    workspace.runs.script("bronze/b", fails())
    result = values.run(*LAYER, "--keep-going", "--json").expect(1)
    expect_the_truth(result, values)
    assert values.ran == ALL or (not takes and values.ran == ALL[:2])
    assert result.statuses["bronze/c"] != "failed"


@pytest.mark.parametrize("takes", [True, False])
def test_a_repair_may_have_another_j(values, workspace, takes):
    workspace.unconfirmed.repair_takes_depends_on = takes
    resume(values, fail_at(values, "bronze/b"), "-j", 3).expect(0)
    assert sorted(values.ran) == B_TWICE


def test_a_repair_keeps_the_order_across_a_success_between_two_reruns(values, workspace):
    workspace.unconfirmed.repair_takes_depends_on = False
    values.publish("bronze/d")
    values.set(depends_on={"bronze/a": [], "bronze/b": [], "bronze/c": [], "bronze/d": ["bronze/b"]})
    invocation = fail_at(values, "bronze/d")
    values.publish("bronze/b", code="print('edited')\n")
    resume(values, invocation, "--changed").expect(0)
    b, d = workspace.runs.executions()[4:]
    assert b.ended <= d.started


@pytest.mark.parametrize("why", ["deleted", "cleaned", "refused", "not-implemented", "untagged"])
def test_without_a_repair_the_values_are_gone_and_changed_runs_the_setter_again(values, workspace, why):
    invocation = fail_at(values, "bronze/b")
    if why == "deleted":
        workspace.jobs.remove(the_job(workspace))
    elif why == "cleaned":
        values.run("clean").expect(0)
    elif why == "untagged":
        the_job(workspace).settings["tags"] = {}
    else:
        status, code = (400, "INVALID_PARAMETER_VALUE") if why == "refused" else (501, "NOT_IMPLEMENTED")
        workspace.inject(faults.error(status, code, "This run can't be repaired."), "runs/repair", times=FOREVER)
    resume(values, invocation).expect(3, "bronze/a", "--changed")
    assert values.ran == ALL[:2]
    resume(values, invocation, "--changed").expect(0)
    assert (values.ran[2:], last_read(workspace)) == (ALL, {"a.rows": 7})


def test_a_deleted_job_is_no_loss_if_the_setter_has_yet_to_succeed(values, workspace):
    invocation = fail_at(values, "bronze/a")
    workspace.jobs.remove(the_job(workspace))
    resume(values, invocation).expect(0)
    assert values.ran == ["bronze/a", *ALL]


@pytest.mark.parametrize("denied", ["jobs/create", "POST workspace/*"], ids=["job", "lease"])
def test_without_a_job_or_a_lease_task_values_take_one_one_time_run(values, workspace, denied):
    workspace.inject(DENIED, denied, times=FOREVER)
    workspace.runs.script("bronze/c", fails(), Behaviour())
    failure = values.run(*LAYER, "--json").expect(1)
    assert warnings(failure)
    assert (run_types(workspace), last_read(workspace)) == (["SUBMIT_RUN"], {"a.rows": 7})
    resume(values, failure.json["id"]).expect(3, "bronze/a", "--changed")
    resume(values, failure.json["id"], "--changed").expect(0)
    assert (values.ran.count("bronze/a"), workspace.requests("runs/repair")) == (2, [])
