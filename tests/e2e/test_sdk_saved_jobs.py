"""The official SDK drives the fake's saved jobs, repairs, control flow, task values and costs of compute."""

import dataclasses

import pytest

from support import wait_until
from test_sdk_contract import assert_understood, client, no_ambient_settings, results, sdk  # noqa: F401 - fixtures
from workspace import USER, Behaviour, fails, job_shapes
from workspace.services import jobs as service

# ruff: noqa: F811 - a test names the fixtures that it uses
pytestmark = pytest.mark.sdk
errors, jobs = sdk.errors, sdk.service.jobs

CLUSTER = {"spark_version": "15.4.x-scala2.12", "num_workers": 1}
SHARED = {"job_clusters": [{"job_cluster_key": "main", "new_cluster": CLUSTER}]}
SETS = 'dbutils.jobs.taskValues.set("rows", 7)'
GETS = 'dbutils.jobs.taskValues.get(taskKey="a", key="rows")'


def task(key, *needs, **fields):
    needs = [need if isinstance(need, dict) else {"task_key": need} for need in needs]
    return {"task_key": key, "depends_on": needs, **fields}


@pytest.fixture
def notebook(workspace):
    def make(key, *needs, code="", parameters=None, **fields):
        workspace.objects.put_notebook(f"/Shared/{key}", code)
        part = {"notebook_path": f"/Shared/{key}", "base_parameters": parameters or {}}
        return task(key, *needs, **{"notebook_task": part, "disable_auto_optimization": True, **fields})

    return make


def settings(*tasks, **fields):
    return jobs.JobSettings.from_dict({"name": "nightly", "tasks": list(tasks), **fields})


def create(client, *tasks, **fields):
    return client.jobs.create(**settings(*tasks, **fields).as_shallow_dict()).job_id


def run_job(client, *tasks, **fields):
    return client.jobs.get_run(client.jobs.run_now(create(client, *tasks, **fields)).run_id)


def submit(client, *tasks):
    return client.jobs.get_run(client.jobs.submit(tasks=[jobs.SubmitTask.from_dict(each) for each in tasks]).run_id)


@pytest.fixture
def failed(client, workspace, notebook):
    """The run of a chain a, b, c on a shared cluster, in which b has failed. It will succeed next time."""
    workspace.runs.script("b", fails(seconds=0), Behaviour(seconds=0))
    on = {"job_cluster_key": "main"}
    tasks = [notebook("a", code=SETS, **on), notebook("b", "a", code=GETS, **on), notebook("c", "b", **on)]
    return run_job(client, *tasks, parameters=[{"name": "day", "default": "1"}], **SHARED)


def test_the_sdk_knows_every_field_that_a_job_may_have(client):
    newer = {"duration_target", "environment_variables", "parent_path", "triggers"}  # in 0.180, and not in 0.102
    assert job_shapes.SETTINGS.keys() == {field.name for field in dataclasses.fields(jobs.JobSettings)} | newer
    assert service.RUN_NOW.keys() <= client.jobs.run_now.__annotations__.keys()
    assert service.REPAIR.keys() <= client.jobs.repair_run.__annotations__.keys()
    for name, shape in job_shapes.TASK_TYPES.items():
        if isinstance(shape, dict):
            model = getattr(jobs, name.title().replace("_", ""))
            assert shape.keys() <= {field.name for field in dataclasses.fields(model)}


def test_a_reset_replaces_the_settings_of_later_runs(client, workspace, notebook):
    workspace.runs.hold("a")
    job_id = create(client, notebook("a"), notebook("b", "a"), tags={"team": "data"})
    assert [(job.creator_user_name, job.settings.tags) for job in client.jobs.list()] == [(USER, {"team": "data"})]
    run_id = client.jobs.run_now(job_id).run_id
    client.jobs.reset(job_id, settings(notebook("c")))
    workspace.runs.release()
    assert results(client.jobs.get_run(run_id)) == [("a", 0, "SUCCESS"), ("b", 0, "SUCCESS")]
    assert client.jobs.get(job_id).settings.tags is None
    assert results(client.jobs.run_now(job_id).result()) == [("c", 0, "SUCCESS")]
    assert_understood(client, jobs.Job, "/api/2.2/jobs/get", job_id=job_id)
    assert_understood(client, jobs.ListJobsResponse, "/api/2.2/jobs/list", expand_tasks=True)


def test_deleting_a_job_ends_and_hides_its_runs_and_spoils_their_tokens(client, workspace, notebook):
    workspace.runs.hold("a")
    job_id = create(client, notebook("a"))
    run_id = client.jobs.run_now(job_id, idempotency_token="once").run_id
    client.jobs.delete(job_id)
    assert workspace.runs.active() == list(client.jobs.list_runs()) == list(client.jobs.list()) == []
    with pytest.raises(errors.ResourceDoesNotExist):
        client.jobs.get_run(run_id)
    with pytest.raises(errors.InvalidParameterValue, match="deleted"):
        client.jobs.run_now(create(client, notebook("a")), idempotency_token="once")


def test_runs_past_the_limit_wait_or_are_skipped(client, workspace, notebook):
    workspace.runs.hold("a")
    job_id = create(client, notebook("a"), max_concurrent_runs=2)
    ids = [client.jobs.run_now(job_id).run_id for _ in range(3)]
    skipped = client.jobs.get_run(client.jobs.run_now(job_id, queue=jobs.QueueSettings(False)).run_id)
    assert skipped.state.result_state == jobs.RunResultState.MAXIMUM_CONCURRENT_RUNS_REACHED
    assert [client.jobs.get_run(each).status.state.value for each in ids] == ["RUNNING", "RUNNING", "QUEUED"]
    assert_understood(client, jobs.ListRunsResponse, "/api/2.2/jobs/runs/list", expand_tasks=True)
    client.jobs.cancel_run(ids[1])
    assert client.jobs.get_run(ids[2]).status.state.value == "RUNNING"


def test_permissions_are_added(client, notebook):
    job_id = create(client, notebook("a"))
    for group in ("analysts", "admins", "analysts"):
        entry = jobs.JobAccessControlRequest(group_name=group, permission_level=jobs.JobPermissionLevel.CAN_VIEW)
        granted = client.jobs.update_permissions(job_id, access_control_list=[entry]).access_control_list
    assert [entry.user_name or entry.group_name for entry in granted] == [USER, "admins", "analysts"]
    assert_understood(client, jobs.JobPermissions, f"/api/2.0/permissions/jobs/{job_id}")


def test_a_one_time_run_has_no_shared_cluster_and_no_repair(client, workspace, notebook):
    with pytest.raises(errors.InvalidParameterValue, match="Shared job cluster"):
        client.api_client.do("POST", "/api/2.2/jobs/runs/submit", body={"tasks": [notebook("a")], **SHARED})
    assert workspace.violations.pop()
    with pytest.raises(errors.InvalidParameterValue, match="one-time"):
        client.jobs.repair_run(submit(client, notebook("a"), notebook("b")).run_id, rerun_tasks=["a"])


def test_a_repair_adds_attempts_boots_again_and_keeps_task_values(client, workspace, failed):
    repair = client.jobs.repair_run(failed.run_id, rerun_all_failed_tasks=True, job_parameters={"day": "2"})
    run = client.jobs.get_run(failed.run_id, include_history=True)
    assert results(run) == [*results(failed), ("b", 1, "SUCCESS"), ("c", 1, "SUCCESS")]
    ids = [each.run_id for each in run.tasks]
    history = [(item.id, item.task_run_ids, item.state.result_state.value) for item in run.repair_history]
    assert history == [(None, ids[:3], "FAILED"), (repair.response.repair_id, ids[3:], "SUCCESS")]
    again = workspace.runs.executions("b")[1]
    assert (again.parameters, again.values_read) == ({"day": "2"}, {"a.rows": 7})
    assert workspace.compute.starts == ["cluster", "cluster"]
    options = {"include_history": True, "include_resolved_values": True}
    assert_understood(client, jobs.Run, "/api/2.2/jobs/runs/get", run_id=run.run_id, **options)


def test_a_repair_needs_ended_tasks_in_a_run_of_several_and_the_latest_id(client, workspace, failed, notebook):
    workspace.runs.hold("b")
    repair_id = client.jobs.repair_run(failed.run_id, rerun_tasks=["b"]).response.repair_id
    with pytest.raises(errors.InvalidState):
        client.jobs.repair_run(failed.run_id, rerun_tasks=["b"], latest_repair_id=repair_id)
    workspace.runs.release()
    with pytest.raises(errors.InvalidParameterValue, match="latest_repair_id"):
        client.jobs.repair_run(failed.run_id, rerun_tasks=["c"])
    client.jobs.repair_run(failed.run_id, rerun_tasks=["c"], latest_repair_id=repair_id)
    with pytest.raises(errors.InvalidParameterValue, match="two or more"):
        client.jobs.repair_run(run_job(client, notebook("alone")).run_id, rerun_tasks=["alone"])


@pytest.mark.parametrize("takes, result", [(True, "SUCCESS"), (False, "UPSTREAM_FAILED")])
def test_a_repair_uses_the_current_settings(client, workspace, failed, notebook, takes, result):
    workspace.unconfirmed.repair_takes_depends_on = takes
    client.jobs.reset(failed.job_id, settings(notebook("a"), notebook("c", "a", parameters={"x": "new"})))
    with pytest.raises(errors.InvalidParameterValue, match="not in both"):
        client.jobs.repair_run(failed.run_id, rerun_tasks=["b"])
    client.jobs.repair_run(failed.run_id, rerun_tasks=["c"])
    run = client.jobs.get_run(failed.run_id)
    assert results(run)[-1] == ("c", 1, result)
    assert run.tasks[-1].notebook_task.base_parameters == {"x": "new"}


def test_the_other_readings_of_a_repair(client, workspace, failed):
    workspace.unconfirmed.repairs_succeeded = workspace.unconfirmed.skip_counts_as_attempt = False
    workspace.unconfirmed.stale_reads_after_repair = 1
    with pytest.raises(errors.InvalidParameterValue, match="have succeeded"):
        client.jobs.repair_run(failed.run_id, rerun_tasks=["a"])
    client.jobs.repair_run(failed.run_id, rerun_tasks=["b"], rerun_dependent_tasks=True)
    assert client.jobs.get_run(failed.run_id) == failed
    assert results(client.jobs.get_run(failed.run_id))[3:] == [("b", 1, "SUCCESS"), ("c", 0, "SUCCESS")]


@pytest.mark.parametrize("honoured", [True, False])
def test_retries_and_descriptions_of_a_one_time_run(client, workspace, notebook, honoured):
    workspace.unconfirmed.one_time_retries = workspace.unconfirmed.runs_show_descriptions = honoured
    workspace.runs.default = fails(seconds=0)
    run = submit(client, notebook("a", max_retries=1, description="Loads"))
    assert [each.description for each in run.tasks] == (["Loads", "Loads"] if honoured else [None])


def test_a_saved_serverless_job_retries_unless_told_not_to(client, workspace, notebook):
    workspace.runs.default = fails(seconds=0)
    run = run_job(client, notebook("a"), notebook("b", disable_auto_optimization=False))
    assert [each.task_key for each in run.tasks] == ["a", "b", "b"]


@pytest.mark.parametrize("reading", ["works", "refused", "ignored"])
def test_cancelling_a_blocked_task(client, workspace, notebook, reading):
    workspace.unconfirmed.cancel_blocked = reading
    workspace.runs.hold("a")
    run = submit(client, notebook("a"), notebook("b", "a"), notebook("c", "b"))
    if reading == "refused":
        with pytest.raises(errors.InvalidState):
            client.jobs.cancel_run(run.tasks[1].run_id)
    else:
        client.jobs.cancel_run(run.tasks[1].run_id)
    workspace.runs.release()
    rest = ["CANCELED", "UPSTREAM_CANCELED"] if reading == "works" else ["SUCCESS", "SUCCESS"]
    assert [result for _, _, result in results(client.jobs.get_run(run.run_id))] == ["SUCCESS", *rest]


def test_a_condition_excludes_the_other_branch(client, notebook):
    condition = {"op": "GREATER_THAN", "left": "{{tasks.a.values.rows}}", "right": "10"}
    run = run_job(
        client,
        notebook("a", code=SETS),
        task("many", "a", condition_task=condition),
        notebook("yes", {"task_key": "many", "outcome": "true"}),
        notebook("no", {"task_key": "many", "outcome": "false"}),
        notebook("after_yes", "yes"),
        notebook("after_both", "yes", "no"),
        notebook("on_failure", "no", run_if="AT_LEAST_ONE_FAILED"),
    )
    assert [key for key, _, result in results(run) if result != "SUCCESS"] == ["yes", "after_yes", "on_failure"]
    assert {result for _, _, result in results(run)} == {"SUCCESS", "EXCLUDED"}
    assert (run.tasks[1].condition_task.outcome, run.state.result_state.value) == ("false", "SUCCESS")


def test_a_loop_runs_its_task_for_each_input(client, workspace, notebook):
    workspace.page_size = 2
    workspace.runs.script("load", fails(seconds=0), where={"table": "b"})
    loop = {"inputs": '["a", "b", "c"]', "task": notebook("load", parameters={"table": "{{input}}"})}
    run = run_job(client, task("loop", for_each_task=loop), notebook("after", "loop"))
    assert results(run) == [("loop", 0, "FAILED"), ("after", 0, "UPSTREAM_FAILED")]
    iterations = client.jobs.get_run(run.tasks[0].run_id).iterations
    assert [each.state.result_state.value for each in iterations] == ["SUCCESS", "FAILED", "SUCCESS"]
    assert [attempt.parameters["table"] for attempt in workspace.runs.executions()] == ["a", "b", "c"]
    assert_understood(client, jobs.Run, "/api/2.2/jobs/runs/get", run_id=run.tasks[0].run_id)


def test_other_types_of_task_are_scripted_by_key(client, workspace):
    workspace.runs.script("script", Behaviour(seconds=0, logs="12 rows\n"))
    workspace.runs.script("query", fails(seconds=0))
    run = run_job(
        client,
        task(
            "script", spark_python_task={"python_file": "/a.py", "parameters": ["{{task.name}}"]}, new_cluster=CLUSTER
        ),
        task("wheel", python_wheel_task={"package_name": "shop", "entry_point": "main"}, new_cluster=CLUSTER),
        task("query", sql_task={"warehouse_id": "w", "file": {"path": "/a.sql"}}),
        task("refresh", pipeline_task={"pipeline_id": "p"}),
        task("other", run_job_task={"job_id": 1}),
    )
    assert [key for key, _, result in results(run) if result != "SUCCESS"] == ["query"]
    assert client.jobs.get_run_output(run.tasks[0].run_id).logs == "12 rows\n"
    assert workspace.runs.executions("script")[0].parameters == ["script"]


def test_references_are_expanded_and_job_parameters_win(client, workspace, notebook):
    given = {
        "day": "0",
        "at": "/{{job.parameters.day}}/{{tasks.a.values.rows}}",
        "run": "{{job.run_id}}",
        "x": "{{x.y}}",
    }
    tasks = [
        notebook("a", code=SETS),
        notebook("b", "a", parameters=given),
        notebook("c", parameters={"x": "{{job.y}}"}),
    ]
    run = run_job(client, *tasks, parameters=[{"name": "day", "default": "1"}])
    (b,) = workspace.runs.executions("b")
    assert b.parameters == {"day": "1", "at": "/1/7", "run": str(run.run_id), "x": "{{x.y}}"}
    assert run.tasks[2].status.termination_details.code == jobs.TerminationCodeCode.INVALID_RUN_CONFIGURATION


def test_task_values_stay_within_their_run(client, notebook):
    submit(client, notebook("a", code=SETS))
    run = submit(
        client,
        notebook("plain", code=GETS),
        notebook("default", code='dbutils.jobs.taskValues.get("a", "rows", default=0)'),
        notebook("caught", code=f"try:\n    {GETS}\nexcept ValueError:\n    pass"),
    )
    assert [result for _, _, result in results(run)] == ["FAILED", "FAILED", "SUCCESS"]
    assert "Task key does not exist in run" in client.jobs.get_run_output(run.tasks[0].run_id).error


@pytest.mark.speed(10_000)
@pytest.mark.parametrize(
    "compute, starts, seconds",
    [
        ({"job_cluster_key": "main"}, ["cluster"], 270 + 3 * 33 + 0.8),
        ({"new_cluster": CLUSTER}, ["cluster"] * 3, 3 * 303 + 0.8),
        ({}, ["serverless"], 55 + 2 * 33 + 0.8),
    ],
)
def test_the_realistic_costs_of_compute(client, workspace, notebook, compute, starts, seconds):
    workspace.realistic = True
    workspace.runs.default = Behaviour(seconds=25)
    run_job(client, notebook("a", **compute), notebook("b", "a", **compute), notebook("c", "b", **compute), **SHARED)
    wait_until(lambda: not workspace.runs.active())
    (run,) = workspace.runs.all
    assert (workspace.compute.starts, run.ended - run.created) == (starts, pytest.approx(seconds))
