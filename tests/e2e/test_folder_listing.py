"""A run lists no more of the workspace folder than it needs, and selects the same notebooks as if it had."""

from collections import Counter

import pytest

from deploying import checkout, contents, deploy, sources
from workspace import faults

LAYER = ("--layer", "bronze")
BRONZE = ["bronze/a", "bronze/b", "bronze/c"]


def listed(project):
    """How often each folder was listed, apart from the deploy's own."""
    paths = [request.query["path"] for request in project.workspace.requests("workspace/list")]
    return Counter(path.removeprefix(project.folder) for path in paths if "/.deploy" not in path)


def planned(project, *selection):
    return list(project.run(*selection, "--dry-run", "--json").expect(0).statuses)


@pytest.fixture
def vast(bronze):
    bronze.publish(*(f"silver/{number}/x" for number in range(20)))
    return bronze


def test_a_layer_does_not_wait_for_a_vast_folder_beside_it(vast):
    vast.publish("bronze/deep/er/d")
    vast.run(*LAYER).expect(0)
    assert vast.ran == [*BRONZE, "bronze/deep/er/d"]
    assert not [folder for folder in listed(vast) if folder.startswith("/silver/")]


@pytest.mark.parametrize("code", ["x = 1\n", "import os, pandas\n", "import silver.deep.rules\n", "open(name)\n"])
def test_its_successes_are_reused_all_the_same(vast, code):
    vast.publish("bronze/b", code=code)
    vast.workspace.objects.put_file(f"{vast.folder}/silver/deep/rules.py", "x = 1\n")
    vast.run(*LAYER).expect(0)
    assert vast.run(*LAYER, "--changed", "--json").expect(0).statuses == dict.fromkeys(BRONZE, "reused")


def test_a_module_from_there_still_counts(vast):
    vast.publish("bronze/c", code="from silver.deep import rules\n")
    for code in ("x = 1\n", "x = 2\n"):
        vast.workspace.objects.put_file(f"{vast.folder}/silver/deep/rules.py", code)
        flags = ["--changed"] if vast.ran else []
        assert vast.run(*LAYER, *flags, "--json").expect(0).statuses["bronze/c"] == "succeeded"


def test_what_it_includes_from_there_still_counts(vast):
    vast.publish("bronze/c", code="# MAGIC %run ../silver/7/x\n")
    vast.run(*LAYER).expect(0)
    vast.publish("silver/7/x", code="x = 2\n")
    assert vast.run(*LAYER, "--changed", "--json").expect(0).statuses["bronze/c"] == "succeeded"


@pytest.mark.parametrize(
    "rules",
    [
        {"pipeline_order": ["bronze", "silver/7/x"]},
        {"depends_on": {"silver/7/x": ["bronze/a"]}},
        {"skip": ["silver/7"], "notebooks": {"*/7/x": {"retries": 1}}},
    ],
)
def test_settings_may_name_what_lies_there(vast, rules):
    vast.set(**rules)
    assert "matches no notebook" not in vast.run(*LAYER).expect(0).text
    assert vast.ran == BRONZE


def test_the_selection_is_the_same_as_from_the_whole_folder(vast):
    vast.publish("01_bronze_loose", "02_silver_loose")
    assert planned(vast, *LAYER) == BRONZE
    vast.run("--layer", "silvre").expect(2, "Did you mean 'silver'?")


@pytest.mark.parametrize(("status", "flags"), [(403, []), (403, ["--changed"]), (403, ["--deploy"]), (500, [])])
def test_a_folder_beside_the_layer_that_cannot_be_listed_does_not_stop_it(project, workspace, status, flags):
    deploy(sources(project, dict.fromkeys(BRONZE, "")))
    project.publish("private/x")
    workspace.inject(
        faults.error(status), "workspace/list", times=1000, when=lambda request: "private" in str(request.query)
    )
    project.run(*LAYER, *flags).expect(0)
    assert project.ran == BRONZE
    project.run("--layer", "private").expect(3, "cannot list")
    project.run("--pipeline").expect(3, "cannot list")


@pytest.mark.speed(1)
def test_a_run_with_a_deploy_lists_the_folder_once(project):
    sources(project, {"bronze/a": "import rules\n", "silver/b": ""}).write("notebooks/bronze/rules.py", "x = 1\n")
    deploy(project)
    before = listed(project)
    project.write("notebooks/bronze/rules.py", "x = 2\n")
    project.run(*LAYER, "--deploy").expect(0, "1 uploaded")
    assert listed(project) - before == {"": 1, "/bronze": 1, "/silver": 1}
    assert project.run(*LAYER, "--changed", "--json").expect(0).statuses == {"bronze/a": "reused"}


@pytest.mark.speed(1)
def test_a_deploy_lists_many_folders_once_and_still_spares_an_edit_since(project, workspace):
    deploy(sources(project, {f"bronze/{number}/x": "x = 1\n" for number in range(19)}))
    project.source("bronze/0/x", "x = 2\n")
    workspace.before(lambda request: project.publish("bronze/0/x", code="x = 'edited'\n"), "workspace/import")
    workspace.rate_limited = False
    workspace.log.clear()
    project.run("deploy").expect(3, "edited in the workspace")
    assert (set(listed(project).values()), contents(project)["bronze/0/x"]) == ({1}, "x = 'edited'\n")


def waiting_to_deploy(project):
    """A run with --deploy that has listed the folder and made its plan, and now asks for a cluster."""
    project.set(cluster_id=None)
    run = project.start(*LAYER, "--deploy", terminal=True)
    run.wait_for("Which one?")
    return run


@pytest.mark.speed(1)
def test_that_listing_is_given_up_if_another_has_deployed_since(project):
    ours = {"bronze/a": "a = 1\n", "bronze/b": "b = 1\n"}
    deploy(sources(project, ours))
    run = waiting_to_deploy(project)
    deploy(checkout(project, {"bronze/a": "a = 1\n"}))
    run.type("1\n")
    run.wait().expect(0)
    assert contents(project) == ours


@pytest.mark.speed(1)
def test_an_edit_since_that_listing_is_not_overwritten(project):
    deploy(sources(project, {"bronze/a": "a = 1\n"}))
    project.source("bronze/a", "a = 2\n")
    run = waiting_to_deploy(project)
    project.publish("bronze/a", code="a = 'edited'\n")
    project.workspace.clock.sleep(0.3)
    run.type("1\n")
    run.wait().expect(3, "edited in the workspace")
    assert contents(project) == {"bronze/a": "a = 'edited'\n"}


def test_plain_files_in_the_layer_are_seen_all_the_same(vast):
    vast.workspace.objects.put_file(f"{vast.folder}/bronze/q.sql", "SELECT 1\n")
    assert "Left out:  bronze/q.sql" in vast.run(*LAYER, "--dry-run").expect(0).out
    vast.workspace.objects.put_file(f"{vast.folder}/bronze/d.py", "x = 1\n\n# COMMAND ----------\n\ny = 2\n")
    assert "bronze/d.py" in vast.run(*LAYER).expect(2).err
    assert not [folder for folder in listed(vast) if folder.startswith("/silver/")]
