"""The official SDK drives the fake workspace, so that the fake does not merely agree with our client."""

import base64
import dataclasses
import io
import json
import os
from urllib.parse import unquote

import pytest

from support import wait_until
from workspace import CLIENT_ID, CLIENT_SECRET, FOREVER, TOKEN, USER, Behaviour, Cell, fails, faults, job_shapes
from workspace.services.auth import ACCOUNT_ID

pytestmark = pytest.mark.sdk
sdk = pytest.importorskip("databricks.sdk")
errors = sdk.errors
compute, jobs, objects = sdk.service.compute, sdk.service.jobs, sdk.service.workspace

SOURCE = b"# Databricks notebook source\r\nprint(1)\r\n"
IPYNB = {"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code", "source": ["%run ./shared"]}]}


@pytest.fixture(autouse=True)
def no_ambient_settings(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("DATABRICKS_", "ARM_")) or name.lower().endswith(("_proxy", "_ca_bundle")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture
def client(workspace):
    workspace.runs.default = Behaviour(seconds=0)
    return sdk.WorkspaceClient(host=workspace.url, token=TOKEN, auth_type="pat")


@pytest.fixture
def task(workspace, cluster):
    def make(key, *needs, **fields):
        workspace.objects.put_notebook(f"/Shared/{key}")
        return jobs.SubmitTask(
            task_key=key,
            existing_cluster_id=cluster.id,
            notebook_task=jobs.NotebookTask(f"/Shared/{key}", base_parameters={"day": "007"}),
            depends_on=[jobs.TaskDependency(need) for need in needs],
            **fields,
        )

    return make


def results(run):
    return [(task.task_key, task.attempt_number, task.state.result_state.value) for task in run.tasks]


def paths(document, prefix=""):
    """Every field of a JSON document, as dotted paths."""
    if isinstance(document, list):
        return {path for item in document for path in paths(item, prefix)}
    if not isinstance(document, dict):
        return {prefix}
    return {path for key, value in document.items() for path in paths(value, f"{prefix}.{key}")}


def assert_understood(client, model, path, /, **query):
    """The SDK's model drops fields and enum values that it does not know, so nothing may be lost through it."""
    document = client.api_client.do("GET", path, query=query)
    assert paths(document) - paths(model.from_dict(document).as_dict()) == set()


def test_personal_token(client):
    assert client.current_user.me().user_name == USER


def test_wrong_token_is_denied(workspace):
    with pytest.raises(errors.PermissionDenied):
        sdk.WorkspaceClient(host=workspace.url, token="wrong", auth_type="pat").current_user.me()


def test_service_principal(workspace):
    client = sdk.WorkspaceClient(
        host=workspace.url, client_id=CLIENT_ID, client_secret=CLIENT_SECRET, auth_type="oauth-m2m"
    )
    assert client.current_user.me().user_name == CLIENT_ID
    workspace.auth.expire()
    with pytest.raises(errors.PermissionDenied):
        client.current_user.me()


def test_scoped_secret_on_a_unified_host(workspace):
    workspace.auth.unified_id, workspace.auth.scopes = "ws-1", {"jobs", "scim"}
    login = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET, "account_id": ACCOUNT_ID, "workspace_id": "ws-1"}
    client = sdk.WorkspaceClient(config=sdk.config.Config(host=workspace.url, scopes=["scim", "jobs"], **login))
    assert client.current_user.me().user_name == CLIENT_ID


def test_tls_with_a_private_authority(new_workspace, authority, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(authority.certificate))
    client = sdk.WorkspaceClient(host=new_workspace(tls=authority).url, token=TOKEN, auth_type="pat")
    assert client.current_user.me().user_name == USER


def test_submit_and_wait(client, workspace, task):
    workspace.runs.script("a", Behaviour(seconds=1, exit_value="42 rows"))
    run = client.jobs.submit_and_wait(run_name="one", tasks=[task("a")])
    assert run.run_id > 2**53
    assert run.state.result_state == jobs.RunResultState.SUCCESS
    assert run.status.termination_details.code == jobs.TerminationCodeCode.SUCCESS
    assert client.jobs.get_run_output(run.tasks[0].run_id).notebook_output.result == "42 rows"
    with pytest.raises(errors.InvalidParameterValue):
        client.jobs.get_run_output(run.run_id)


def test_export_of_a_notebook_task(client, workspace, task):
    workspace.runs.default = Behaviour(seconds=0, cells=[Cell("print('é')", ["é\n"])])
    run = client.jobs.submit(tasks=[task("a")]).result()
    (view,) = client.jobs.export_run(run.tasks[0].run_id, views_to_export=jobs.ViewsToExport.CODE).views
    assert (view.name, view.type) == ("a", jobs.ViewType.NOTEBOOK)
    model = json.loads(unquote(base64.b64decode(view.content.split("'")[1])))
    assert model["commands"][0]["results"]["data"][0]["data"] == "é\n"


def test_user_code_failure_is_an_internal_error(client, workspace, task):
    workspace.runs.script("a", fails("KeyError: 'id'", seconds=0))
    waiter = client.jobs.submit(tasks=[task("a")])
    with pytest.raises(errors.OperationFailed, match="INTERNAL_ERROR: Task a failed"):
        waiter.result()
    assert client.jobs.get_run_output(client.jobs.get_run(waiter.run_id).tasks[0].run_id).error == "KeyError: 'id'"


def test_missing_run(client):
    with pytest.raises(errors.ResourceDoesNotExist):
        client.jobs.get_run(1)


def test_repeated_token_starts_nothing(client, workspace, task):
    workspace.inject(faults.after_effect(faults.throttled(1)), "runs/submit")
    run_id = client.jobs.submit(tasks=[task("a")], idempotency_token="once").run_id
    assert len(workspace.requests("runs/submit")) == 2
    assert [run.id for run in workspace.runs.all] == [run_id]


def test_dependencies_and_conditions(client, workspace, task):
    workspace.runs.script("a", fails(seconds=0))
    tasks = [task("a"), task("b", "a"), task("c", "b", run_if=jobs.RunIf.ALL_DONE)]
    run = client.jobs.get_run(client.jobs.submit(tasks=tasks).run_id)
    assert results(run) == [("a", 0, "FAILED"), ("b", 0, "UPSTREAM_FAILED"), ("c", 0, "SUCCESS")]
    assert run.state.result_state == jobs.RunResultState.SUCCESS_WITH_FAILURES


def test_each_attempt_is_listed(client, workspace, task):
    workspace.runs.script("a", fails(seconds=0), Behaviour(seconds=0))
    run = workspace.runs.start({"tasks": [{**task("a").as_dict(), "max_retries": 2}]})
    assert results(client.jobs.get_run(run.id)) == [("a", 0, "FAILED"), ("a", 1, "SUCCESS")]


def test_tasks_page_at_a_hundred(client, workspace, task):
    run_id = client.jobs.submit(tasks=[task(f"t{index}") for index in range(230)]).run_id
    assert len(client.jobs.get_run(run_id).tasks) == 230
    assert len(workspace.requests("runs/get")) == 3


def test_cancel_and_time_limit(client, workspace, task):
    workspace.runs.hold("*")
    limited = client.jobs.submit(tasks=[task("a", timeout_seconds=1)]).run_id
    canceled = client.jobs.cancel_run_and_wait(client.jobs.submit(tasks=[task("b")]).run_id)
    assert canceled.state.result_state == jobs.RunResultState.CANCELED
    wait_until(lambda: not workspace.runs.active())
    assert client.jobs.get_run(limited).state.result_state == jobs.RunResultState.TIMEDOUT


def test_list_runs(client, workspace):
    start = workspace.clock.epoch_ms() - 100_000
    ended = [workspace.runs.record(job_id=7, start_time=start + n, end_time=start + 90 - n) for n in range(30)]
    active = workspace.runs.record(job_id=8)
    late = workspace.runs.record(job_id=8, listed=False)

    def listed(**filters):
        return [run.run_id for run in client.jobs.list_runs(**filters)]

    assert listed(job_id=7) == listed(completed_only=True) == [run.id for run in ended]
    assert listed(start_time_from=start + 3, start_time_to=start + 4) == [ended[3].id, ended[4].id]
    assert listed(active_only=True) == [active.id]
    workspace.runs.reveal(late)
    assert set(listed(active_only=True)) == {active.id, late.id}


@pytest.mark.parametrize(
    "behaviour",
    [
        Behaviour(seconds=0, exit_value="done"),
        Behaviour(seconds=0, result="TIMEDOUT"),
        Behaviour(seconds=0, result="CANCELED"),
        Behaviour(seconds=FOREVER),
        Behaviour(queued=FOREVER),
        Behaviour(pending=FOREVER),
        fails(seconds=0),
    ],
)
def test_the_sdk_knows_every_field_of_a_run(client, workspace, task, behaviour):
    workspace.runs.script("a", behaviour)
    run = workspace.runs.find(client.jobs.submit(tasks=[task("a"), task("b", "a")]).run_id)
    assert_understood(client, jobs.Run, "/api/2.2/jobs/runs/get", run_id=run.id, include_history=True)
    assert_understood(client, jobs.ListRunsResponse, "/api/2.2/jobs/runs/list", expand_tasks=True)
    assert_understood(client, jobs.RunOutput, "/api/2.2/jobs/runs/get-output", run_id=run.attempts[0].id)


# The SDK of 0.102, which the tests install, has none of these yet. The SDKs list `tags` only for saved jobs.
NEWER_TASK_FIELDS = {"ai_function_task", "ai_runtime_task", "environment_variables_key", "python_operator_task"}
NEWER_SUBMIT_FIELDS = {"duration_target", "environment_variables", "performance_target", "tags"}


def test_the_sdk_knows_every_field_that_a_submit_may_have(client):
    task_fields = {field.name for model in (jobs.SubmitTask, jobs.Task) for field in dataclasses.fields(model)}
    assert job_shapes.SAVED_TASK.keys() <= task_fields | NEWER_TASK_FIELDS
    assert job_shapes.SUBMIT.keys() <= {*client.jobs.submit.__annotations__, *NEWER_SUBMIT_FIELDS}


def test_the_sdk_knows_every_field_of_clusters_and_objects(client, workspace, cluster):
    workspace.clusters.add("stopped", "TERMINATED")
    workspace.objects.put_notebook("/Shared/a")
    workspace.objects.put_file("/Shared/b/c.txt")
    workspace.objects.put_file("/Shared/d.txt")
    assert_understood(client, compute.ListClustersResponse, "/api/2.1/clusters/list")
    assert_understood(client, objects.ListResponse, "/api/2.0/workspace/list", path="/Shared")
    assert_understood(client, objects.ExportResponse, "/api/2.0/workspace/export", path="/Shared/a")


def test_cluster_life_cycle(client, workspace):
    cluster = workspace.clusters.add("stopped", "TERMINATED")
    cluster.start_seconds = 0
    client.clusters.ensure_cluster_is_running(cluster.id)
    with pytest.raises(errors.InvalidState):
        client.clusters.start(cluster.id)
    assert client.clusters.delete_and_wait(cluster.id).termination_reason.code.value == "USER_REQUEST"
    with pytest.raises(errors.ResourceDoesNotExist):
        client.clusters.get("0000-000000-missing0")


def test_list_clusters(client, workspace):
    for index in range(45):
        workspace.clusters.add(f"c{index}", cluster_source="JOB" if index % 3 == 0 else "UI")
    sources = compute.ListClustersFilterBy(cluster_sources=[compute.ClusterSource.UI, compute.ClusterSource.API])
    assert len(list(client.clusters.list())) == 45
    assert len(list(client.clusters.list(filter_by=sources))) == 30


def test_automatic_import_tells_notebooks_from_files(client):
    client.workspace.mkdirs("/Workspace/Shared/p")
    for name, content in {"load.py": SOURCE, "utils.py": b"x = 1", "x.ipynb": json.dumps(IPYNB).encode()}.items():
        client.workspace.upload(f"/Shared/p/{name}", io.BytesIO(content), format=objects.ImportFormat.AUTO)
    listed = {item.path: item.object_type.value for item in client.workspace.list("/Shared/p")}
    assert listed == {"/Shared/p/load": "NOTEBOOK", "/Shared/p/utils.py": "FILE", "/Shared/p/x": "NOTEBOOK"}
    assert client.workspace.download("/Shared/p/load").read() == SOURCE
    assert base64.b64decode(client.workspace.export("/Shared/p/x").content).endswith(b"\n# MAGIC %run ./shared")


def test_import_rules(client, workspace):
    def put(path, **options):
        content = base64.b64encode(SOURCE).decode()
        client.workspace.import_(path, content=content, language=objects.Language.PYTHON, **options)

    workspace.objects.put_file("/Shared/file")
    put("/Shared/a.py")
    put("/Shared/a.py", overwrite=True)
    assert client.workspace.get_status("/Shared/a.py").object_type == objects.ObjectType.NOTEBOOK
    with pytest.raises(errors.ResourceAlreadyExists):
        put("/Shared/a.py")
    with pytest.raises(errors.ResourceDoesNotExist):
        put("/Shared/missing/a")
    with pytest.raises(errors.InvalidParameterValue, match="type mismatch"):
        put("/Shared/file", overwrite=True)


def test_delete(client, workspace):
    workspace.objects.put_notebook("/Shared/p/a")
    with pytest.raises(errors.BadRequest, match="not empty"):
        client.workspace.delete("/Shared/p")
    client.workspace.delete("/Shared/p", recursive=True)
    with pytest.raises(errors.ResourceDoesNotExist):
        client.workspace.get_status("/Shared/p/a")


@pytest.mark.speed(0.001)
def test_rate_limit(client, workspace):
    for name in "abc":
        workspace.objects.put_file(f"/Shared/{name}")
    workspace.after(lambda _: setattr(workspace, "rate_limited", False), "workspace/delete", skip=2)
    for name in "abc":
        client.workspace.delete(f"/Shared/{name}")
    assert [request.status for request in workspace.requests("workspace/delete")] == [200, 200, 429, 200]


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("GET", "/api/2.2/jobs/runs/invented", None),
        ("GET", "/api/2.2/jobs/runs/get", None),
        ("POST", "/api/2.2/jobs/runs/cancel", {"run_id": 9.007199254740992e15}),
        ("POST", "/api/2.2/jobs/runs/cancel", {"run_id": 1, "force": True}),
        (
            "POST",
            "/api/2.2/jobs/runs/submit",
            {"tasks": [{"task_key": "a b", "notebook_task": {"notebook_path": "/a"}}]},
        ),
    ],
)
def test_malformed_requests_are_refused_and_recorded(client, workspace, method, path, body):
    with pytest.raises(errors.DatabricksError):
        client.api_client.do(method, path, body=body)
    assert path in workspace.violations.pop()
