"""What a run sends to the workspace: compute, parameters, limits and passed-through fields."""

import json

import pytest

BRONZE = ("--layer", "bronze")
JOB_CLUSTER = {"spark_version": "15.4.x-scala2.12", "node_type_id": "i3.xlarge", "num_workers": 2}


def parameters(project):
    return [task["notebook_task"].get("base_parameters", {}) for task in project.tasks]


def compute(project):
    return [{key: task[key] for key in ("existing_cluster_id", "new_cluster") if key in task} for task in project.tasks]


def test_one_submit_for_each_notebook_one_at_a_time(bronze, workspace, cluster):
    bronze.run(*BRONZE).expect(0)
    assert bronze.ran == ["bronze/a", "bronze/b", "bronze/c"]
    assert [len(submit["tasks"]) for submit in bronze.submits] == [1, 1, 1]
    assert compute(bronze) == [{"existing_cluster_id": cluster.id}] * 3
    a, b, c = workspace.runs.all
    assert a.ended <= b.created and b.ended <= c.created
    assert {request.path for request in workspace.requests("POST *")} == {"/api/2.2/jobs/runs/submit"}


def test_every_submit_has_a_fresh_token(bronze):
    bronze.run(*BRONZE).expect(0)
    bronze.run(*BRONZE).expect(0)
    assert len({submit["idempotency_token"] for submit in bronze.submits}) == len(bronze.ran) == 6


@pytest.mark.parametrize("options", [(), ("--serverless",)])
def test_the_server_is_not_asked_to_retry(bronze, options):
    bronze.run("bronze/a", *options).expect(0)
    (task,) = bronze.tasks
    assert task.get("max_retries", 0) == 0
    assert task.get("disable_auto_optimization") or "existing_cluster_id" in task


@pytest.mark.parametrize(
    "selection",
    [
        ("bronze/b",),
        ("run", "bronze/b"),
        ("--notebook", "bronze/b"),
        ("bronze/b.py",),
        ("./bronze/b",),
        ("/Shared/shop/bronze/b",),
        ("/Workspace/Shared/shop/bronze/b",),
    ],
)
def test_ways_to_name_a_notebook(bronze, selection):
    bronze.run(*selection).expect(0)
    assert bronze.ran == ["bronze/b"]


def test_named_notebooks_run_in_the_order_given(bronze):
    bronze.run("bronze/c", "bronze/a").expect(0)
    assert bronze.ran == ["bronze/c", "bronze/a"]


@pytest.mark.parametrize("folder", ["/Shared/shop", "/Shared/shop/", "/Workspace/Shared/shop/"])
@pytest.mark.parametrize("drop_prefix", [False, True])
def test_spellings_of_the_workspace_path(bronze, workspace, folder, drop_prefix):
    workspace.objects.drop_prefix = drop_prefix
    bronze.set(workspace_path=folder)
    assert list(bronze.run(*BRONZE, "--json").expect(0).statuses) == bronze.ran == ["bronze/a", "bronze/b", "bronze/c"]


def test_an_absolute_path_needs_no_project(bronze, cli, cluster):
    cli(f"{bronze.folder}/bronze/a", "--cluster", cluster.id).expect(0)
    cli(f"{bronze.folder}/bronze/b", "--serverless").expect(0)
    assert compute(bronze) == [{"existing_cluster_id": cluster.id}, {}]
    assert list(cli.cwd.glob("ops.log")) == []


def test_odd_names_get_valid_task_keys_and_keep_their_paths(project):
    names = ["bronze/01 load (é) v1.2", "bronze/01 load (è) v1.2", "bronze/a&b=c+d#e%20?"]
    names += [f"bronze/{'x' * 149}{last}" for last in "12"]
    project.publish(*names)
    project.run(*BRONZE).expect(0)
    assert sorted(project.ran) == sorted(names)
    assert len({task["task_key"] for task in project.tasks}) == len(names)


@pytest.mark.parametrize("language", ["C", "C.UTF-8"])
def test_parameters_arrive_unchanged(bronze, language):
    values = {
        "keys": "a,b",
        "q": "x=y",
        "empty": "",
        "document": json.dumps({"a": [1, "two"]}),
        "folder": "C:\\temp\\new",
        "lines": "one\ntwo",
        "place": "città",
        "padded": " 007 ",
        "literal": "${HOME} %s",
    }
    flags = [word for key, value in values.items() for word in ("--param", f"{key}={value}")]
    bronze.run("bronze/a", *flags, env={"LANG": language}).expect(0)
    assert parameters(bronze) == [values]


def test_overlay_values_arrive_as_typed(bronze, cluster):
    values = {"a": "123456e7", "b": "007", "c": "1.10", "d": "no", "e": "2026-01-01", "f": "true"}
    lines = "".join(f"    {key}: {value}\n" for key, value in values.items())
    bronze.write("overlays/dev.yaml", f"databricks:\n  cluster_id: {cluster.id}\n  parameters:\n{lines}")
    bronze.run("bronze/a").expect(0)
    assert parameters(bronze) == [values]


@pytest.mark.parametrize("value", ["day", "=1", b"day=\xff"])
def test_a_malformed_parameter_is_refused(bronze, value):
    bronze.run("bronze/a", "--param", value).expect(2)
    assert bronze.submits == []


def test_flags_beat_notebook_settings_which_beat_the_overlay(bronze):
    bronze.set(
        parameters={"catalog": "dev", "mode": "full", "day": "1"},
        notebooks={"bronze/b": {"parameters": {"mode": "delta", "day": "2"}}},
    )
    bronze.run("bronze/a", "bronze/b", "--param", "day=3").expect(0)
    assert parameters(bronze) == [
        {"catalog": "dev", "mode": "full", "day": "3"},
        {"catalog": "dev", "mode": "delta", "day": "3"},
    ]


@pytest.mark.parametrize(("text", "seconds"), [(None, 3600), ("45", 45), ("90s", 90), ("30m", 1800), ("2h", 7200)])
def test_the_timeout_is_sent_as_the_tasks_limit(bronze, text, seconds):
    bronze.run("bronze/a", *(["--timeout", text] if text else [])).expect(0)
    assert bronze.tasks[0]["timeout_seconds"] == seconds


@pytest.mark.parametrize("text", ["soon", "-5", "1.5x", "", "99999999999999999999"])
def test_a_malformed_timeout_is_refused(bronze, text):
    bronze.run("bronze/a", f"--timeout={text}").expect(2, "timeout")
    assert bronze.submits == []


def test_timeouts_for_some_notebooks(bronze):
    bronze.set(timeout="10m", notebooks={"bronze/[bc]": {"timeout": "2h"}})
    bronze.run(*BRONZE).expect(0)
    bronze.run("bronze/b", "--timeout", 60).expect(0)
    assert [task["timeout_seconds"] for task in bronze.tasks] == [600, 7200, 7200, 60]


def test_serverless_makes_no_cluster_calls_and_sends_no_cluster(bronze, workspace):
    bronze.set(cluster_id=None, serverless=True)
    bronze.run(*BRONZE).expect(0)
    assert compute(bronze) == [{}] * 3
    assert workspace.requests("clusters/*") == []


def test_a_job_cluster_keeps_its_json_types(bronze, workspace):
    spec = {**JOB_CLUSTER, "enable_elastic_disk": True, "custom_tags": {"cost": "007"}}
    bronze.set(cluster_id=None, new_cluster=spec)
    bronze.run("bronze/a").expect(0)
    assert json.dumps(compute(bronze), sort_keys=True) == json.dumps([{"new_cluster": spec}], sort_keys=True)
    assert workspace.requests("clusters/*") == []


def test_compute_flags_replace_the_configured_kind(bronze, cluster):
    bronze.run("bronze/a", "--serverless").expect(0)
    bronze.set(cluster_id=None, new_cluster=JOB_CLUSTER)
    bronze.run("bronze/a", "-c", cluster.id).expect(0)
    assert compute(bronze) == [{}, {"existing_cluster_id": cluster.id}]


def test_two_kinds_of_compute_at_once_are_refused(bronze, cluster):
    bronze.run("bronze/a", "--serverless", "--cluster", cluster.id).expect(2, "--serverless", "--cluster")
    assert bronze.submits == []


def test_compute_for_some_notebooks(bronze, workspace):
    big = workspace.clusters.add("big", "TERMINATED")
    unused = workspace.clusters.add("unused", "TERMINATED")
    bronze.set(
        notebooks={
            "bronze/a": {"serverless": True},
            "bronze/b": {"cluster_id": "big"},
            "bronze/c": {"new_cluster": JOB_CLUSTER},
            "gold/*": {"cluster_id": unused.id},
        }
    )
    bronze.publish("gold/d")
    bronze.run(*BRONZE).expect(0)
    assert compute(bronze) == [{}, {"existing_cluster_id": big.id}, {"new_cluster": JOB_CLUSTER}]
    assert [request.json for request in workspace.requests("clusters/start")] == [{"cluster_id": big.id}]


def test_further_fields_are_passed_through(bronze):
    submit = {
        "run_as": {"service_principal_name": "etl"},
        "queue": {"enabled": True},
        "environments": [{"environment_key": "main", "spec": {"environment_version": "3"}}],
    }
    task = {"environment_key": "main"}
    bronze.set(cluster_id=None, serverless=True, submit=submit, task=task)
    bronze.run("bronze/a").expect(0)
    assert submit.items() <= bronze.submits[0].items()
    assert task.items() <= bronze.tasks[0].items()


def test_a_passed_through_token_cannot_merge_runs(bronze):
    """With one token for all, the workspace would answer every submit with the first run."""
    bronze.set(submit={"idempotency_token": "fixed"})
    bronze.run(*BRONZE).expect(2, "idempotency_token")
    assert bronze.submits == []
