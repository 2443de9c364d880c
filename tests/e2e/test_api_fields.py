"""The Jobs API's own fields in our settings: where they go, their types, and what the server would refuse."""

import pytest

from deploying import git
from workspace import FOREVER, Behaviour

GIT = {"git_url": "https://git.example.com/shop.git", "git_provider": "gitHub", "git_branch": "main"}
LIBRARIES = [{"pypi": {"package": "arrow==1.3"}}]


@pytest.mark.parametrize(
    ("settings", "home"),
    [
        ({"run_as": {"user_name": "etl"}}, "submit"),
        ({"email_notifications": {"on_failure": ["a@example.com"]}}, "submit"),
        ({"environments": []}, "submit"),
        ({"libraries": LIBRARIES}, "task"),
        ({"schedule": {"timezone_id": "UTC"}}, "saved_job"),
        ({"num_workers": 2}, "new_cluster"),
        ({"notebooks": {"bronze/a": {"libraries": LIBRARIES}}}, "task"),
        ({"task": {"run_as": {"user_name": "etl"}}}, "submit"),
        ({"submit": {"libraries": LIBRARIES}}, "task"),
        ({"submit": {"schedule": {"timezone_id": "UTC"}}}, "saved_job"),
    ],
)
def test_a_field_that_would_be_dropped_is_told_where_it_belongs(bronze, workspace, settings, home):
    bronze.set(**settings)
    bronze.run("bronze/a").expect(2, "overlays/dev.yaml:", f"belongs under `{home}:`")
    assert workspace.log == []


def test_an_identity_at_the_top_of_an_overlay_is_not_dropped(bronze):
    bronze.overlay["run_as"] = {"user_name": "etl"}
    bronze.save()
    bronze.run("bronze/a").expect(2, "belongs under `submit:`")


def test_parameters_add_to_those_of_the_task(bronze):
    bronze.set(task={"notebook_task": {"base_parameters": {"day": "1", "region": 7}}})
    bronze.run("bronze/a", "--param", "day=2").expect(0)
    assert bronze.tasks[0]["notebook_task"]["base_parameters"] == {"day": "2", "region": "7"}


def test_ids_and_names_of_digits_stay_strings(bronze):
    bronze.write(
        "overlays/dev.yaml",
        "databricks:\n"
        "  new_cluster: {policy_id: 1234567890123456, spark_version: 15, num_workers: 2, is_single_node: false}\n"
        "  submit: {tags: {year: 2027, pii: true}, budget_policy_id: 7, run_as: {group_name: 42}}\n",
    )
    bronze.run("bronze/a").expect(0)
    cluster = {"policy_id": "1234567890123456", "spark_version": "15", "num_workers": 2, "is_single_node": False}
    assert bronze.tasks[0]["new_cluster"] == cluster
    assert bronze.submits[0]["tags"] == {"year": "2027", "pii": "true"}


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_libraries_on_serverless_are_caught_before_the_submit(bronze, flags):
    bronze.set(task={"libraries": LIBRARIES})
    bronze.run("bronze/a", "--serverless", *flags).expect(2, "environments:", "dependencies", "environment_key")
    assert bronze.submits == []


@pytest.mark.parametrize(("checkout", "folder"), [("shop", "notebooks"), (".", "shop/notebooks")])
def test_with_a_git_source_the_notebook_comes_from_git(bronze, tmp_path, checkout, folder):
    (tmp_path / checkout / ".git").mkdir()
    bronze.set(submit={"git_source": GIT})
    bronze.run("bronze/a").expect(0, "the code comes from `git_source`")
    assert bronze.submits[0]["git_source"] == GIT
    assert bronze.tasks[0]["notebook_task"] == {"notebook_path": f"{folder}/bronze/a", "source": "GIT"}
    assert bronze.run("bronze/a", "--changed", "--json").expect(0).statuses == {"bronze/a": "succeeded"}


def test_a_notebook_that_only_git_has_is_not_passed_over(bronze):
    for name in ("bronze/a", "bronze/new", "silver/skipped", "silver/b"):
        bronze.source(name)
    bronze.publish("silver/b")
    bronze.set(submit={"git_source": GIT}, skip=["silver/skipped"])
    git(bronze, "init")
    git(bronze, "add", "--all")
    bronze.source("silver/draft")
    bronze.run("--pipeline").expect(3, "bronze/new would not run", "--deploy")
    assert bronze.submits == []
    bronze.run("--layer", "silver", "--dry-run").expect(0)
    assert "bronze/new" in bronze.run("--pipeline", "--deploy", "--dry-run", "--json").expect(0).statuses


@pytest.mark.parametrize(("more", "status"), [({}, "reused"), ({"files": ["/Volumes/a/b/c/.env"]}, "succeeded")])
def test_environment_variables_are_text_and_their_files_are_unseen(bronze, more, status):
    variables = [{"environment_variables_key": "v", "spec": {"variables": {"LIMIT": 5}, **more}}]
    bronze.set(submit={"environment_variables": variables}, task={"environment_variables_key": "v"})
    bronze.run("bronze/a").expect(0)
    assert bronze.submits[0]["environment_variables"][0]["spec"]["variables"] == {"LIMIT": "5"}
    assert bronze.run("bronze/a", "--changed", "--json").expect(0).statuses == {"bronze/a": status}


def test_a_notebook_from_git_does_not_run_twice_at_once(bronze, workspace):
    bronze.set(submit={"git_source": GIT})
    workspace.runs.default = Behaviour(seconds=FOREVER)
    bronze.run("bronze/a", "--no-wait").expect(0)
    (bronze.root / ".databricks-run").rename(bronze.root / "forgotten")
    bronze.run("bronze/a").expect(3, "already running")


def test_a_workspace_at_its_limit_queues_the_run_and_its_timeout_waits(bronze, workspace):
    workspace.runs.limit = 1
    other = workspace.runs.record("someone else's")
    workspace.runs.script("bronze/a", Behaviour(seconds=0))
    process = bronze.start("bronze/a", "--timeout", 1)
    process.wait_until(lambda: len(workspace.requests("runs/get")) > 6)  # two a second
    assert bronze.ran == ["/Jobs/main"]
    other.finish()
    process.wait().expect(0)
    assert len(bronze.submits) == 1
