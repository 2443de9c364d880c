"""How steps are sent, and that every option means in a shared run what it means in separate ones."""

import re
import signal

import pytest

from continuing import CHAIN, fail_at, latest_id, ran_with, resume
from journals import ALL, LAYER
from sharing import (
    JOB_CLUSTER,
    changes,
    every_shared_run,
    expect_the_truth,
    most_at_once,
    pass_values,
    run_types,
    the_job,
    use,
)
from support import Project, wait_until
from workspace import FOREVER, Behaviour, fails

APART = {"bronze/*": []}
BIG_CLUSTER = {**JOB_CLUSTER, "num_workers": 16}


@pytest.mark.parametrize(
    ("kind", "arguments", "mode", "runs", "starts"),
    [
        ("all-purpose", LAYER, "separate_runs", ["SUBMIT_RUN"] * 3, []),
        ("all-purpose", (*LAYER, "--single-run"), "one_time_run", ["SUBMIT_RUN"], []),
        ("serverless", LAYER, "one_time_run", ["SUBMIT_RUN"], ["serverless"]),
        ("serverless", ("bronze/a",), "separate_runs", ["SUBMIT_RUN"], ["serverless"]),
        ("serverless", (*LAYER, "--separate-runs"), "separate_runs", ["SUBMIT_RUN"] * 3, ["serverless"] * 3),
        ("job-cluster", LAYER, "saved_job", ["JOB_RUN"], ["cluster"]),
        ("job-cluster", (*LAYER, "--single-run"), "saved_job", ["JOB_RUN"], ["cluster"]),
        ("job-cluster", ("bronze/a",), "separate_runs", ["SUBMIT_RUN"], ["cluster"]),
        ("job-cluster", (*LAYER, "--separate-runs"), "separate_runs", ["SUBMIT_RUN"] * 3, ["cluster"] * 3),
        ("values", LAYER, "saved_job", ["JOB_RUN"], ["cluster"]),
    ],
)
def test_steps_are_sent_as_the_dry_run_says(bronze, workspace, kind, arguments, mode, runs, starts):
    use(bronze, kind)
    planned = bronze.run(*arguments, "--dry-run", "--json").expect(0).json
    assert planned["sent_as"]["mode"] == mode
    assert planned["sent_as"]["reason"]
    assert changes(workspace) == []
    bronze.run(*arguments).expect(0)
    assert bronze.ran == [notebook["name"] for notebook in planned["notebooks"]]
    assert (run_types(workspace), workspace.compute.starts) == (runs, starts)
    assert len(workspace.jobs.all) == (mode == "saved_job")


def test_a_dry_run_prints_how_and_why(bronze):
    lines = set()
    for kind in ("all-purpose", "serverless", "job-cluster"):
        bronze.set(serverless=None)
        (line,) = re.findall(r"^Sent as:.*", bronze.run(*use(bronze, kind), "--dry-run").expect(0).out, re.MULTILINE)
        lines.add(line)
    assert len(lines) == 3


def test_the_setting_asks_for_separate_runs_too(bronze, workspace):
    bronze.set(separate_runs=True)
    bronze.run(*use(bronze, "job-cluster")).expect(0)
    assert (run_types(workspace), workspace.jobs.all) == (["SUBMIT_RUN"] * 3, {})


def test_separate_runs_are_refused_with_a_single_run_or_task_values(bronze, workspace):
    bronze.run(*LAYER, "--separate-runs", "--single-run").expect(2, "--separate-runs", "--single-run")
    pass_values(bronze)
    bronze.run(*LAYER, "--separate-runs").expect(2, "task value")
    assert changes(workspace) == []


def test_if_any_steps_share_all_go_in_the_run_and_keep_their_compute(bronze, workspace, cluster):
    bronze.publish("bronze/d", "bronze/e")
    own = {"c": {"cluster_id": cluster.id}, "d": {"serverless": True}, "e": {"new_cluster": BIG_CLUSTER}}
    bronze.set(notebooks={f"bronze/{name}": compute for name, compute in own.items()})
    bronze.run(*use(bronze, "job-cluster")).expect(0)
    (run,) = workspace.runs.all
    shared = {entry["job_cluster_key"]: entry["new_cluster"] for entry in run.spec["job_clusters"]}
    a, b, c, d, e = workspace.runs.executions()
    sizes = [shared.get(each.task.get("job_cluster_key"), each.task.get("new_cluster")) for each in (a, b, e)]
    assert sizes == [JOB_CLUSTER, JOB_CLUSTER, BIG_CLUSTER]
    assert (c.task["existing_cluster_id"], d.serverless) == (cluster.id, True)
    assert workspace.compute.starts == ["cluster", "serverless", "cluster"]


def test_steps_on_different_job_clusters_have_nothing_to_share(bronze, workspace):
    bronze.set(notebooks={"bronze/b": {"new_cluster": BIG_CLUSTER}})
    use(bronze, "job-cluster")
    bronze.run("bronze/a", "bronze/b").expect(0)
    assert (run_types(workspace), workspace.jobs.all) == (["SUBMIT_RUN"] * 2, {})


@every_shared_run
def test_each_notebook_gets_its_own_parameters_and_its_own_report(bronze, workspace, kind):
    bronze.set(parameters={"table": "any"}, notebooks={"bronze/b": {"parameters": {"table": "orders"}}})
    workspace.runs.script("bronze/b", Behaviour(exit_value="12 rows"))
    report = bronze.run(*use(bronze, kind), "--param", "day=007", "--json").expect(0).json
    assert ran_with(bronze, "table") == ["a any", "b orders", "c any"]
    assert ran_with(bronze, "day") == ["a 007", "b 007", "c 007"]
    assert [notebook.get("result") for notebook in report["notebooks"]] == [None, "12 rows", None]
    assert all(notebook["url"] and notebook["duration_ms"] for notebook in report["notebooks"])
    assert bronze.ops_log[-1][4:] == ["bronze: 3 notebooks (3 ok, 0 fail)", "ok"]


def test_further_fields_for_the_run_and_its_tasks_reach_the_saved_job(bronze, workspace):
    libraries, run_as = [{"pypi": {"package": "arrow==1.3"}}], {"service_principal_name": "etl"}
    bronze.set(task={"libraries": libraries}, submit={"run_name": "ours", "run_as": run_as})
    bronze.run(*use(bronze, "job-cluster")).expect(0)
    assert [each.task["libraries"] for each in workspace.runs.executions()] == [libraries] * 3
    assert the_job(workspace).settings["run_as"] == run_as


@every_shared_run
def test_without_j_the_server_itself_stops_at_the_first_failure(bronze, workspace, kind):
    bronze.set(depends_on=APART)
    workspace.runs.script("bronze/b", fails("KeyError: 'id'"))
    workspace.after(lambda _: wait_until(lambda: not workspace.runs.active()), "POST jobs/run*")  # we can't step in
    result = bronze.run(*use(bronze, kind), "--json").expect(1, "KeyError: 'id'")
    assert list(result.statuses.values()) == ["succeeded", "failed", "skipped"]
    assert bronze.ran == ALL[:2]
    assert most_at_once(workspace.runs.executions()) == 1


@every_shared_run
@pytest.mark.parametrize("limit", [2, 4])
def test_j_keeps_to_its_number_and_to_the_graph(bronze, workspace, kind, limit):
    names = [f"bronze/{name}" for name in "abcdefg"]
    bronze.publish(*names)
    bronze.set(depends_on={"bronze/g": ["bronze/a", "bronze/f"], **{name: [] for name in names[:-1]}})
    for index, name in enumerate(names):
        workspace.runs.script(name, Behaviour(seconds=0.5 + index % 3))
    bronze.run(*use(bronze, kind), "-j", limit).expect(0)
    executions = dict(zip(bronze.ran, workspace.runs.executions(), strict=True))
    assert (sorted(bronze.ran), len(workspace.runs.all)) == (names, 1)
    assert most_at_once(executions.values()) == limit
    assert executions["bronze/g"].started >= max(executions["bronze/a"].ended, executions["bronze/f"].ended)


def fail_beside_a_running_notebook(project, kind):
    """bronze/a fails while bronze/b runs, and bronze/c waits for bronze/b."""
    project.set(depends_on={"bronze/a": [], "bronze/b": [], "bronze/c": ["bronze/b"]})
    project.workspace.runs.script("bronze/a", fails())
    project.workspace.runs.hold("bronze/b")
    return project.start(*use(project, kind), "-j", 3, "--json")


@every_shared_run
@pytest.mark.parametrize("reading", ["works", "refused", "ignored"])
def test_a_failure_under_j_cancels_what_waits_and_lets_the_running_finish(bronze, workspace, kind, reading):
    workspace.unconfirmed.cancel_blocked = reading
    process = fail_beside_a_running_notebook(bronze, kind)
    process.wait_until(lambda: any(request.status for request in workspace.requests("runs/cancel")), "a cancel")
    workspace.runs.release("bronze/b")
    result = process.wait().expect(1)
    expect_the_truth(result, bronze)
    assert result.statuses["bronze/b"] == "succeeded"
    if reading == "works":
        assert result.statuses["bronze/c"] == "skipped"


def test_a_task_that_starts_just_before_our_cancel_is_reported_like_any_other(bronze, workspace):
    def let_it_run(request):
        workspace.runs.release("bronze/b")
        wait_until(lambda: not workspace.runs.active())

    workspace.before(let_it_run, "runs/cancel")
    result = fail_beside_a_running_notebook(bronze, "serverless").wait().expect(1)
    assert list(result.statuses.values()) == ["failed", "succeeded", "succeeded"]


@every_shared_run
@pytest.mark.parametrize("honoured", [True, False], ids=["server-retries", "server-does-not"])
@pytest.mark.parametrize("recovers", [True, False], ids=["recovers", "fails"])
def test_retries_give_so_many_attempts_whoever_makes_them(bronze, workspace, kind, honoured, recovers):
    workspace.unconfirmed.one_time_retries = honoured
    workspace.runs.script("bronze/b", fails("First"), fails("Second"), Behaviour() if recovers else fails("Third"))
    result = bronze.run(*use(bronze, kind), "--retries", 2, "--json").expect(0 if recovers else 1)
    assert bronze.ran == ["bronze/a", *["bronze/b"] * 3, *["bronze/c"] * recovers]
    b = result.json["notebooks"][1]
    assert (b["attempts"], b.get("error")) == (3, None if recovers else "Third")
    if honoured:
        assert len(workspace.runs.all) == 1


def test_a_failure_that_the_server_will_retry_cancels_nothing(bronze, workspace):
    bronze.set(depends_on={"bronze/a": [], "bronze/b": [], "bronze/c": ["bronze/a"]})
    workspace.runs.script("bronze/a", fails(), Behaviour(seconds=5))
    bronze.run(*use(bronze, "job-cluster"), "-j", 3, "--retries", 1).expect(0)
    assert workspace.requests("runs/cancel") == []


@every_shared_run
@pytest.mark.parametrize(("result", "again"), [("TIMEDOUT", True), ("CANCELED", False)])
def test_a_timeout_is_retried_and_a_cancel_is_not(bronze, workspace, kind, result, again):
    workspace.runs.script("bronze/a", Behaviour(result=result), Behaviour())
    bronze.run(*use(bronze, kind), "--retries", 1).expect(0 if again else 1)
    assert bronze.ran == ["bronze/a", *ALL * again]


def test_a_saved_serverless_job_is_kept_from_retrying_by_itself(bronze, workspace):
    pass_values(bronze)
    fail_at(bronze, "bronze/b", *use(bronze, "serverless"))
    assert (run_types(workspace), bronze.ran) == (["JOB_RUN"], ALL[:2])


@every_shared_run
@pytest.mark.parametrize("ignores_limit", [False, True], ids=["by-the-server", "by-us"])
def test_the_timeout_is_for_each_notebook(bronze, workspace, kind, ignores_limit):
    bronze.publish("bronze/d")
    workspace.runs.default = Behaviour(seconds=3)
    workspace.runs.hold("bronze/c", ignores_limit=ignores_limit)
    result = bronze.run(*use(bronze, kind), "--timeout", 5, "--json").expect(1)
    assert list(result.statuses.values()) == ["succeeded", "succeeded", "timed_out", "skipped"]
    assert workspace.runs.active() == []


def test_a_signal_cancels_the_running_task_and_skips_the_waiting(bronze, workspace):
    workspace.runs.hold("bronze/b")
    process = bronze.start_until("bronze/b", *use(bronze, "serverless"), "--json")
    process.signal(signal.SIGINT)
    result = process.wait().expect(130)
    assert list(result.statuses.values()) == ["succeeded", "canceled", "skipped"]


@pytest.mark.parametrize(("failing", "second"), [("bronze/b", "JOB_RUN"), ("bronze/c", "SUBMIT_RUN")])
def test_without_task_values_a_resume_is_a_new_run_of_what_is_left(bronze, workspace, failing, second):
    resume(bronze, fail_at(bronze, failing, *use(bronze, "job-cluster"))).expect(0)
    assert sorted(bronze.ran) == sorted([*ALL, failing])
    assert (run_types(workspace), workspace.compute.starts) == (["JOB_RUN", second], ["cluster"] * 2)


@every_shared_run
def test_changed_reuses_successes_however_they_were_sent(bronze, kind):
    bronze.set(depends_on=CHAIN)
    bronze.run(*use(bronze, kind)).expect(0)
    bronze.run(*LAYER, "--changed", "--separate-runs").expect(0)
    bronze.publish("bronze/b", code="print('edited')\n")
    bronze.run(*use(bronze, kind), "--changed").expect(0)
    assert bronze.ran == [*ALL, *ALL[1:]]


def test_a_plan_above_the_limit_on_tasks_becomes_consecutive_runs(project, workspace):
    tables = [f"t{number:04}" for number in range(1001)]
    project.publish("bronze/ingest")
    project.set(notebooks={"bronze/ingest": {"for_each": {"table": tables}}})
    workspace.runs.default = Behaviour(seconds=0)
    project.run(*use(project, "serverless"), timeout=240).expect(0)
    assert [each.parameters["table"] for each in workspace.runs.executions()] == tables
    first, second = workspace.runs.all
    assert first.ended <= second.created


def test_each_value_of_for_each_runs_and_is_resumed_by_itself(bronze, workspace):
    bronze.set(notebooks={"bronze/b": {"for_each": {"table": ["orders", "customers", "a b/é"]}}})
    workspace.runs.script("bronze/b", fails(), Behaviour(), where={"table": "customers"})
    failure = bronze.run(*use(bronze, "job-cluster"), "--json").expect(1)
    assert failure.statuses["bronze/b[table=orders]"] == "succeeded"
    assert failure.statuses["bronze/b[table=customers]"] == "failed"
    resume(bronze, failure.json["id"]).expect(0)
    assert ran_with(bronze, "table") == ["a None", "b orders", "b customers", "b customers", "b a b/é", "c None"]


@pytest.mark.parametrize("kind", ["serverless", "job-cluster", "values"])
def test_no_wait_leaves_one_run_that_attach_follows(bronze, workspace, kind):
    workspace.runs.script("bronze/a", Behaviour(seconds=FOREVER))
    workspace.runs.script("bronze/b", fails(), Behaviour())
    submitted = bronze.run(*use(bronze, kind), "--no-wait", "--retries", 1, "--json").expect(0).json
    assert (submitted["status"], len(workspace.runs.active())) == ("submitted", 1)
    workspace.runs.release()
    bronze.run("attach", submitted["id"], environment=None).expect(0)
    assert bronze.ran == ["bronze/a", "bronze/b", "bronze/b", "bronze/c"]


@pytest.mark.parametrize("flags", [("-j", 2), ("--keep-going",), ("--each", "day=1,2")])
def test_no_wait_refuses_what_needs_the_command_to_stay(bronze, workspace, flags):
    bronze.set(depends_on={"bronze/a": []})
    bronze.run(*use(bronze, "values"), "--no-wait", *flags).expect(2, "--no-wait")
    assert changes(workspace) == []


@pytest.mark.parametrize("kind", ["serverless", "job-cluster"])
def test_cancel_stops_the_shared_run_of_a_killed_command(bronze, workspace, kind):
    workspace.runs.hold("bronze/b")
    bronze.start_until("bronze/b", *use(bronze, kind)).kill()
    bronze.run("cancel", latest_id(bronze), environment=None).expect(0)
    assert ([run.result for run in workspace.runs.all], bronze.ran) == (["CANCELED"], ALL[:2])


@pytest.mark.parametrize("kind", ["serverless", "job-cluster"])
@pytest.mark.parametrize("shown", [True, False], ids=["descriptions", "no-descriptions"])
def test_another_checkout_does_not_start_what_a_shared_run_has_under_way(bronze, workspace, tmp_path, kind, shown):
    workspace.unconfirmed.runs_show_descriptions = shown
    other = Project(tmp_path / "other", bronze.cli, workspace, bronze.cluster)
    workspace.runs.script("bronze/a", Behaviour(seconds=FOREVER), Behaviour())
    first = bronze.start_until("bronze/a", *use(bronze, kind), "--param", "day=1")
    other.run(*use(other, kind), "--param", "day=1").expect(3)
    other.run(*LAYER, "--param", "day=2").expect(0)
    workspace.runs.release()
    first.wait().expect(0)
    assert ran_with(bronze, "day") == ["a 1", "a 2", "b 2", "c 2", "b 1", "c 1"]
