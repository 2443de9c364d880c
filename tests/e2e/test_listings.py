"""Listing and finding things: `clusters`, `warehouses`, `catalog` and `workspace`, and what all such commands share."""

import signal

import pytest

from workspace import faults


def test_a_listing_is_a_table_or_one_array_of_all_pages(cli, workspace):
    workspace.page_size = 2
    clusters = [workspace.clusters.add(name) for name in ("a", "日本語", "c\x1b[2J\nd", "e", "f")]
    workspace.clusters.add("job-1-run-2", cluster_source="JOB")
    assert cli("clusters", "list", "--json").expect(0).json == [cluster.document() for cluster in clusters]
    assert cli("clusters", "list").expect(0).out.splitlines()[:4] == [
        "CLUSTER               NAME    STATE    RUNTIME           CREATOR",
        "0102-030405-abcd1234  a       RUNNING  15.4.x-scala2.12",
        "0102-030405-abcd1235  日本語  RUNNING  15.4.x-scala2.12",
        "0102-030405-abcd1236  c d     RUNNING  15.4.x-scala2.12",
    ]


def test_a_limit_fetches_no_further_page(cli, workspace):
    workspace.page_size = 2
    for name in "abcde":
        workspace.sql.add_warehouse(name)
    assert [found["name"] for found in cli("warehouses", "list", "--limit", 2, "--json").expect(0).json] == ["a", "b"]
    cli("warehouses", "list", "--limit", 0).expect(2, "--limit takes")
    assert len(workspace.requests()) == 1


@pytest.mark.parametrize("command", ["clusters", "jobs", "runs", "pipelines", "warehouses", "catalog", "workspace"])
def test_an_empty_listing_is_an_empty_array(cli, workspace, command):
    path = ["/Empty"] if command == "workspace" else []
    workspace.objects.mkdirs("/Empty")
    assert cli(command, "list", *path, "--json").expect(0).json == []


def test_a_listing_that_fails_halfway_prints_no_part(cli, workspace):
    workspace.page_size = 1
    workspace.clusters.add("first"), workspace.clusters.add("second")
    workspace.inject(faults.error(403, "PERMISSION_DENIED", "No."), "clusters/list", skip=1)
    assert "first" not in cli("clusters", "list", "--json").expect(3).out


def test_a_cluster_is_found_by_id_name_or_url(cli, workspace, cluster):
    pages = [f"/compute/clusters/{cluster.id}?o=1", f"/?o=1#setting/clusters/{cluster.id}/configuration"]
    for text in (cluster.id, "etl-shared", "ETL-Shared", *(workspace.url + page for page in pages)):
        assert cli("clusters", "get", text, "--json").expect(0).json == cluster.document()
    cli("clusters", "get", "etl-shared").expect(0, cluster.id, "RUNNING")
    cli("clusters", "get", "etl").expect(2, "no cluster has the id or name 'etl'", "etl-shared")
    cli("clusters", "get", f"{workspace.url}/jobs/1").expect(2, "not the page of a cluster")


def test_a_name_that_matches_twice_lists_both_and_changes_nothing(cli, workspace):
    workspace.page_size = 1
    twins = {
        ("clusters", "stop"): [workspace.clusters.add("twin").id for _ in range(2)],
        ("jobs", "run"): [workspace.jobs.add("twin").id for _ in range(2)],
        ("pipelines", "start"): [workspace.pipelines.add("twin").id for _ in range(2)],
        ("sql", "SELECT 1", "--warehouse"): [workspace.sql.add_warehouse("twin") for _ in range(2)],
    }
    for command, ids in twins.items():
        cli(*command, "twin").expect(2, "are named 'twin'", *ids)
    assert workspace.requests("POST *") == []


def test_an_empty_name_matches_nothing(cli, workspace):
    workspace.jobs.add("")
    cli("jobs", "run", "").expect(2, "empty")
    assert workspace.requests() == []


def test_the_run_of_a_for_each_task_has_all_its_iterations_and_its_task_once(cli, workspace):
    run = {"run_id": 7, "tasks": [{"task_key": "loop"}]}
    pages = [{**run, "iterations": [{"run_id": 8}], "next_page_token": "2"}, {**run, "iterations": [{"run_id": 9}]}]
    workspace.inject([faults.reply(200, page) for page in pages], "runs/get")
    assert cli("runs", "get", 7, "--json").expect(0).json == {**run, "iterations": [{"run_id": 8}, {"run_id": 9}]}


def test_a_page_of_another_workspace_is_refused(cli, workspace, new_workspace):
    other, job = new_workspace(), workspace.jobs.add("nightly")
    cli("jobs", "run", f"{other.url}/jobs/{job.id}").expect(2, f"is not a page of {workspace.url}")
    assert workspace.requests() == other.requests() == []


def test_a_missing_permission_is_not_called_a_missing_object(cli, workspace, cluster):
    token = workspace.auth.allow("dapi-only-for-jobs", only="jobs/*")
    cli("clusters", "get", cluster.id, env={"DATABRICKS_TOKEN": token}).expect(3, "required scopes")


def test_a_cluster_is_started_and_stopped_and_that_is_logged(project, workspace, cluster):
    project.run("clusters", "stop", "etl-shared", "--role", "release").expect(0, "TERMINATED")
    assert cluster.state == "TERMINATED"
    assert project.run("clusters", "start", "etl-shared", "--json").expect(0).json["state"] == "RUNNING"
    label = f"cluster etl-shared ({cluster.id})"
    assert [line[1:] for line in project.ops_log] == [
        ["release", "STOP", "dev", label, "ok"],
        ["cli", "START", "dev", label, "ok"],
    ]


def test_a_cluster_in_the_wanted_state_is_left_alone(cli, workspace, cluster):
    stopped = workspace.clusters.add("idle", "TERMINATED")
    cli("clusters", "start", cluster.id).expect(0, "RUNNING")
    cli("clusters", "stop", stopped.id).expect(0, "TERMINATED")
    assert workspace.requests("POST *") == []


def test_without_waiting_a_cluster_that_is_stopping_still_gets_started(cli, workspace, cluster):
    cluster.become("TERMINATING", "TERMINATED", 5)
    cluster.start_seconds = 10_000
    cli("clusters", "start", cluster.id, "--no-wait").expect(0, "PENDING")
    assert cluster.state == "PENDING"


def test_a_failed_start_gives_the_reason(cli, workspace, cluster):
    cluster.become("TERMINATED")
    cluster.start_failure = "INIT_SCRIPT_FAILURE"
    cli("clusters", "start", cluster.id).expect(1, "INIT_SCRIPT_FAILURE")
    assert len(workspace.requests("clusters/start")) == 1


def test_an_interrupted_start_says_that_the_cluster_may_be_starting(cli, cluster):
    cluster.become("TERMINATED")
    cluster.start_seconds = 10_000
    process = cli.start("clusters", "start", cluster.id)
    process.wait_until(lambda: cluster.state == "PENDING")
    process.signal(signal.SIGINT)
    process.wait().expect(130, f"clusters stop {cluster.id}")


def test_the_catalog_is_listed_level_by_level(cli, workspace):
    workspace.catalog.add("tables", "my-shop.sales.orders")
    workspace.catalog.add("volumes", "my-shop.sales.inbox")

    def names(*arguments):
        return [found["full_name"] for found in cli("catalog", "list", *arguments, "--json").expect(0).json]

    assert names() == ["my-shop"]
    assert names("my-shop") == ["my-shop.sales"]
    assert names("`my-shop`.sales") == ["my-shop.sales.orders", "my-shop.sales.inbox"]
    assert names("my-shop.sales", "--limit", 1) == ["my-shop.sales.orders"]
    cli("catalog", "list", "my-shop.sales").expect(0, "MANAGED VOLUME")
    cli("catalog", "list", "my-shop.sales.orders").expect(2, "CATALOG.SCHEMA")
    cli("catalog", "list", "nowhere").expect(3, "does not exist")


def test_a_folder_is_listed_in_order_and_by_age(project, workspace):
    project.publish("bronze/10_b", "bronze/2_a", "bronze/old")
    workspace.objects.put_file(f"{project.folder}/bronze/old.csv", b"")
    for name in ("old", "old.csv"):
        workspace.objects.get(f"{project.folder}/bronze/{name}").modified_at -= 3 * 3600 * 1000

    def names(*arguments):
        listed = project.run("workspace", "list", *arguments, "--json").expect(0).json
        return [found["path"].rpartition("/")[2] for found in listed]

    assert names() == ["bronze"]
    assert names("bronze") == ["2_a", "10_b", "old", "old.csv"]
    assert names(f"{project.folder}/bronze", "--modified-after", "2h") == ["2_a", "10_b"]
    assert names("bronze", "--limit", 1) == ["2_a"]
    project.run("workspace", "list", "silver").expect(3, "silver")
    assert project.ops_log == []
