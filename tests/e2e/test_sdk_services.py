"""The official SDK drives the fake's jobs, pipelines, SQL, catalog and files."""

import io
import json
import urllib.request

import pytest

from support import wait_until
from test_sdk_contract import client, no_ambient_settings, sdk  # noqa: F401 - fixtures
from workspace import FOREVER

# ruff: noqa: F811 - a test names the fixtures that it uses
pytestmark = pytest.mark.sdk
errors, jobs, pipelines, sql = sdk.errors, sdk.service.jobs, sdk.service.pipelines, sdk.service.sql


def test_a_job_is_created_listed_and_read_across_pages(client, workspace):
    workspace.page_size = 2
    tasks = [jobs.Task(key, notebook_task=jobs.NotebookTask(f"/Jobs/{key}")) for key in "abc"]
    ids = [client.jobs.create(name=name, tasks=tasks).job_id for name in ("one", "Two", "three")]
    assert [job.job_id for job in client.jobs.list()] == ids
    assert [job.settings.name for job in client.jobs.list(name="two")] == ["Two"]
    assert [task.task_key for task in client.jobs.get(ids[0]).settings.tasks] == ["a", "b", "c"]
    with pytest.raises(errors.ResourceDoesNotExist):
        client.jobs.get(1)


def test_run_now_takes_parameters_a_selection_and_a_token(client, workspace):
    job = workspace.jobs.add("nightly", "a", "b", parameters=[{"name": "day", "default": "1"}])
    options = {"job_parameters": {"day": "2"}, "only": ["b"], "idempotency_token": "once"}
    run = client.jobs.run_now(job.id, **options).result()
    assert (run.job_id, run.state.result_state) == (job.id, jobs.RunResultState.SUCCESS)
    assert run.job_parameters == [jobs.JobParameter(name="day", default="1", value="2")]
    assert client.jobs.run_now(job.id, **options).run_id == run.run_id
    assert [(task.key, task.parameters) for task in workspace.runs.executions()] == [("b", {"day": "2"})]


def test_pipelines_are_listed_started_and_stopped(client, workspace):
    workspace.page_size = 1
    pipeline, _ = workspace.pipelines.add("orders"), workspace.pipelines.add("other")
    pipeline.hold()
    assert [found.name for found in client.pipelines.list_pipelines()] == ["orders", "other"]
    assert [found.name for found in client.pipelines.list_pipelines(filter="name LIKE 'ord%'")] == ["orders"]
    selections = {"refresh_selection": ["a"], "full_refresh_selection": ["b"], "reset_checkpoint_selection": ["c"]}
    update_id = client.pipelines.start_update(pipeline.id, validate_only=True, **selections).update_id
    assert client.pipelines.get(pipeline.id).latest_updates[0].update_id == update_id
    with pytest.raises(errors.ResourceConflict):
        client.pipelines.start_update(pipeline.id, full_refresh=True)
    client.pipelines.stop(pipeline.id).result()
    assert client.pipelines.get_update(pipeline.id, update_id).update.state == pipelines.UpdateInfoState.CANCELED
    assert client.pipelines.list_updates(pipeline.id).updates[0].full_refresh_selection == ["b"]


def test_pipeline_events_are_filtered_and_carry_exceptions(client, workspace):
    pipeline = workspace.pipelines.add("orders")
    updates = [pipeline.start(0, result) for result in ("FAILED", "COMPLETED")]
    (event,) = client.pipelines.list_pipeline_events(pipeline.id, filter="level='ERROR'")
    assert event.origin.update_id == updates[0].id
    assert event.error.exceptions[0].stack[0].line_number == 12
    workspace.page_size = 3
    assert len(list(client.pipelines.list_pipeline_events(pipeline.id))) == 8


def test_warehouses_are_listed_and_read(client, workspace):
    workspace.page_size = 1
    ids = [workspace.sql.add_warehouse(name) for name in ("small", "large")]
    assert [warehouse.id for warehouse in client.warehouses.list()] == ids
    assert client.warehouses.get(ids[1]).state == sql.State.RUNNING


def test_a_statement_gives_its_rows_inline_in_chunks(client, workspace):
    workspace.sql.answer("SELECT", {"n": "INT"}, [["1"], [None], ["3"], ["4"]], chunk_rows=2)
    parameters = [sql.StatementParameterListItem("n", type="INT", value="1")]
    statements, warehouse = client.statement_execution, workspace.sql.add_warehouse("small")
    status = statements.execute_statement("SELECT :n", warehouse, parameters=parameters, row_limit=3)
    assert status.manifest.truncated
    assert status.manifest.schema.columns[0].type_name == sql.ColumnInfoTypeName.INT
    assert status.result.data_array == [["1"], [None]]
    last = statements.get_statement_result_chunk_n(status.statement_id, status.result.next_chunk_index)
    assert (last.data_array, last.next_chunk_index) == ([["3"]], None)


def test_a_statement_gives_its_rows_through_links(client, workspace):
    workspace.sql.answer("SELECT", {"n": "INT"}, [["1"]])
    warehouse, links = workspace.sql.add_warehouse("small"), sql.Disposition.EXTERNAL_LINKS
    (link,) = client.statement_execution.execute_statement("SELECT", warehouse, disposition=links).result.external_links
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert json.load(opener.open(urllib.request.Request(link.external_link, headers=link.http_headers))) == [["1"]]


def test_a_statement_fails_or_is_cancelled(client, workspace):
    workspace.sql.answer("slow", seconds=FOREVER)
    statements, warehouse = client.statement_execution, workspace.sql.add_warehouse("small")
    assert "UNBOUND_SQL_PARAMETER" in statements.execute_statement("SELECT :n", warehouse).status.error.message
    statement_id = statements.execute_statement("slow", warehouse, wait_timeout="0s").statement_id
    statements.cancel_execution(statement_id)
    wait_until(lambda: statements.get_statement(statement_id).status.state == sql.StatementState.CANCELED)


def test_the_catalog_is_listed_past_empty_pages(client, workspace):
    workspace.catalog.add("tables", "shop.sales.orders")
    workspace.catalog.add("volumes", "shop.sales.inbox")
    assert [catalog.name for catalog in client.catalogs.list()] == ["shop"]
    assert [schema.full_name for schema in client.schemas.list("shop")] == ["shop.sales"]
    assert [table.name for table in client.tables.list("shop", "sales", omit_columns=True)] == ["orders"]
    assert [volume.volume_type.value for volume in client.volumes.list("shop", "sales")] == ["MANAGED"]
    assert client.volumes.read("shop.sales.inbox").name == "inbox"
    with pytest.raises(errors.NotFound):
        list(client.schemas.list("nowhere"))


def test_files_are_uploaded_listed_downloaded_and_deleted(client, workspace):
    workspace.catalog.add("volumes", "shop.sales.inbox")
    files = sdk.service.files.FilesAPI(client.api_client)  # client.files first tries routes that are not documented
    folder = "/Volumes/shop/sales/inbox/new"
    path = f"{folder}/a #1?.bin"
    with pytest.raises(errors.NotFound):
        files.get_directory_metadata(folder)
    files.create_directory(folder)
    files.get_directory_metadata(folder)
    assert list(files.list_directory_contents(folder)) == []
    files.upload(path, io.BytesIO(b"\0\1"))
    with pytest.raises(errors.AlreadyExists):
        files.upload(path, io.BytesIO(b""), overwrite=False)
    assert [(entry.path, entry.file_size) for entry in files.list_directory_contents(folder)] == [(path, 2)]
    assert files.get_metadata(path).content_length == 2
    assert files.download(path).contents.read() == b"\0\1"
    files.delete(path)
    files.delete_directory(folder)
    assert (workspace.files.all, workspace.files.folders) == ({}, set())


def test_access_to_a_folder_is_granted_and_read(client, workspace):
    levels = sdk.service.workspace.WorkspaceObjectPermissionLevel
    folder = str(client.workspace.get_status("/Shared").object_id)
    for principal in ({"service_principal_name": "robot"}, {"user_name": "ann"}, {"user_name": "ann"}):
        grant = sdk.service.workspace.WorkspaceObjectAccessControlRequest(permission_level=levels.CAN_READ, **principal)
        client.workspace.update_permissions("directories", folder, access_control_list=[grant])
    robot, ann = client.workspace.get_permissions("directories", folder).access_control_list
    assert (robot.service_principal_name, ann.user_name) == ("robot", "ann")
    assert ann.all_permissions[0].permission_level == levels.CAN_READ
    with pytest.raises(errors.NotFound):
        client.workspace.get_permissions("directories", "1")
