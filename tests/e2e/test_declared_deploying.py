"""A declared job deploys to a folder of our own, and stays out of the way of `bundle deploy`."""

import copy

import pytest

from bundles import HOME, NOTEBOOK, OURS, THEIRS
from declared import DAY, FILES, JOB, UPLOADED, Shop, chain, notebook, task
from sharing import DENIED, changes
from workspace import USER, Behaviour

WHEEL = "shop-1.0-py3-none-any.whl"
SCHEDULE = {"quartz_cron_expression": "0 0 1 * * ?", "timezone_id": "UTC"}
SOURCES = ["databricks.yml", "src/a", "src/b", "src/c"]


def uploads(shop, *arguments):
    """What a successful run uploads to our folder, apart from the deploy's own records."""
    shop.workspace.objects.imports.clear()
    shop.run(*arguments).expect(0)
    prefix = OURS.removeprefix("/Workspace") + "/"
    paths = [path.removeprefix(prefix) for path in shop.workspace.objects.imports if path.startswith(prefix)]
    return sorted(path for path in paths if "/.deploy/" not in path)


def with_wheel(shop, build=f"mkdir -p dist && cp version dist/{WHEEL}"):
    shop.write("version", "one")
    shop.write(".gitignore", "dist/\nversion\n")
    shop.define(notebook("a", libraries=[{"whl": "dist/*.whl"}]), notebook("b"))
    shop.save(artifacts={"shop": {"type": "whl", "build": build}})


def test_every_run_deploys_what_has_changed(shop, workspace):
    assert uploads(shop) == [f"files/{name}" for name in SOURCES]
    assert workspace.objects.get(f"{FILES}/.deploy/manifest.json")
    assert uploads(shop) == []
    shop.edit("b")
    assert uploads(shop) == ["files/src/b"]
    assert b"edited" in workspace.objects.get(f"{FILES}/src/b").content
    shop.define(notebook("a"))
    (shop.root / "src/c.py").unlink()
    shop.run().expect(0)
    assert shop.deployed == SOURCES[:-1]


def test_dot_files_are_synced_but_not_what_git_ignores_or_what_is_ours(shop):
    shop.write(".gitignore", "*.env\ndata/\n")
    for name in (".python-version", ".config/app.yml", "secret.env", "data/a.csv", "data/b.bin", ".databricks/x"):
        shop.write(name, "text\n")
    shop.save(sync={"include": ["data/*.csv"]})
    shop.git("init")
    for _ in range(2):  # the first run leaves ops.log and a journal
        shop.run().expect(0)
    assert shop.deployed == sorted([*SOURCES, ".gitignore", ".python-version", ".config/app.yml", "data/a.csv"])
    assert uploads(shop) == []


def test_a_file_that_git_comes_to_ignore_is_no_longer_updated(shop, workspace):
    shop.write("local.env", "one")
    shop.run().expect(0)
    shop.write(".gitignore", "*.env")
    shop.write("local.env", "two")
    shop.run().expect(0)
    assert "local.env" not in shop.deployed


def test_what_is_said_and_logged_speaks_of_files_and_tasks(shop):
    shop.run().expect(0, "Deployed files: 4 uploaded")
    logged = [line.split(" | ")[4] for line in (shop.root / "ops.log").read_text().splitlines()]
    assert logged == ["files: 4 uploaded, 0 removed, 0 unchanged", "etl: 3 tasks (3 ok, 0 fail)"]
    shop.command("history").expect(0, "etl: 3 tasks")


@pytest.mark.parametrize("name", ["broken.ipynb", "huge.py"])
def test_a_notebook_that_the_workspace_would_not_take_can_be_left_out(shop, name):
    shop.write(f"scratch/{name}", "{" if name == "broken.ipynb" else NOTEBOOK + "#" * 11 * 2**20)
    shop.run().expect(2, name, "sync.exclude")
    shop.save(sync={"exclude": ["scratch"]})
    assert shop.executed_by(*JOB) == ["a", "b", "c"]


def test_an_edit_in_the_workspace_needs_force(shop, workspace):
    shop.run().expect(0)
    workspace.objects.put_notebook(f"{FILES}/src/b", "print('by hand')\n")
    assert "diff" not in shop.run().expect(3, "src/b", "--force").text
    assert len(workspace.runs.all) == 1
    assert uploads(shop, "--force") == ["files/src/b"]


@pytest.mark.parametrize(
    "paths",
    [{}, {"root_path": "/Shared/live"}, {"file_path": "/Shared/live/code", "artifact_path": "/Volumes/a/b/c/live"}],
    ids=["default", "root_path", "outside the root"],
)
def test_nothing_is_written_outside_our_folder(shop, workspace, paths):
    with_wheel(shop)
    shop.save(workspace=paths)
    shop.run().expect(0)
    ours = f"{HOME}/.databricks-run/".removeprefix("/Workspace")
    assert [path for path in workspace.objects.imports if not path.startswith(ours)] == []
    assert [workspace.objects.get(path) for path in (THEIRS, "/Shared/live")] == [None, None]
    assert (workspace.files.all, shop.sent["a"]["libraries"]) == ({}, [{"whl": f"{UPLOADED}/{WHEEL}"}])


def test_a_wheel_is_built_and_uploaded_for_each_run_and_an_old_one_stays(shop, workspace):
    with_wheel(shop)
    shop.run().expect(0)
    shop.write("version", "two")
    shop.run().expect(0)
    assert workspace.objects.get(f"{UPLOADED}/{WHEEL}").content == b"two"
    newer = WHEEL.replace("1.0", "1.1")
    with_wheel(shop, f"rm dist/* && cp version dist/{newer}")
    shop.run().expect(0)
    assert list(workspace.objects.under(UPLOADED)) == [WHEEL, newer]
    assert shop.sent["a"]["libraries"] == [{"whl": f"{UPLOADED}/{newer}"}]


@pytest.mark.parametrize("ignored", ["dist/", ""], ids=["ignored by git", "synced"])
def test_what_a_build_writes_does_not_stand_in_the_way_of_a_resume(shop, ignored):
    with_wheel(shop)
    shop.write(".gitignore", ignored)
    shop.fail_at("b")
    assert shop.executed_by("resume") == ["b"]


def test_a_wheel_that_differs_with_each_build_does_not_stand_in_the_way_of_a_resume(shop):
    with_wheel(shop, f"mkdir -p dist && echo $$ > dist/{WHEEL}")
    shop.fail_at("b")
    assert shop.executed_by("resume") == ["b"]


def test_the_plan_names_the_job(shop):
    shop.run("--dry-run").expect(0, "etl")


def test_a_failed_build_runs_nothing(shop, workspace):
    with_wheel(shop, "echo no compiler >&2; exit 7")
    shop.run().expect(2, "no compiler")
    assert shop.deployed == [] and workspace.jobs.all == {}


def test_what_a_build_prints_stays_out_of_the_json(shop):
    with_wheel(shop, f"echo building; mkdir -p dist; cp version dist/{WHEEL}")
    assert shop.run("--json").expect(0).json["status"] == "succeeded"


def test_a_dry_run_builds_nothing_and_writes_nothing(shop, workspace):
    with_wheel(shop)
    shop.etl["run_as"] = {"service_principal_name": "robot"}
    shop.save()
    before = sorted(shop.root.rglob("*"))
    assert shop.planned() == {"a": [], "b": []}
    shop.run("--dry-run").expect(0, FILES)
    shop.command("graph").expect(0)
    assert (sorted(shop.root.rglob("*")), changes(workspace)) == (before, [])


@pytest.mark.parametrize("run_as", [{"service_principal_name": "robot"}, {"user_name": "ann@example.com"}])
def test_whoever_the_job_runs_as_may_read_our_folder_before_it_starts(shop, workspace, run_as):
    shop.save(run_as=run_as)
    granted = []
    workspace.before(lambda request: granted.extend(workspace.folder_permissions.of(OURS)), "jobs/run-now")
    shop.run().expect(0)
    assert granted == [{**run_as, "permission_level": "CAN_READ"}]
    assert (shop.our_job.settings["run_as"], len(workspace.folder_permissions.granted)) == (run_as, 1)


def test_we_need_no_access_to_our_own_folder(shop, workspace):
    shop.save(run_as={"user_name": USER})
    shop.run().expect(0)
    assert workspace.requests("permissions/*") == []


def test_a_job_that_could_not_read_its_files_is_not_started(shop, workspace):
    shop.save(run_as={"service_principal_name": "robot"})
    workspace.inject(DENIED, "PATCH permissions/directories/*")
    shop.run().expect(3, "run_as", OURS)
    assert workspace.runs.all == []


def test_those_with_permissions_on_the_declared_job_may_only_view_ours(shop):
    shop.define(*chain(), permissions=[{"group_name": "ops", "level": "CAN_MANAGE"}])
    shop.save(permissions=[{"user_name": USER, "level": "CAN_MANAGE"}])
    shop.run().expect(0)
    assert shop.our_job.access == [{"group_name": "ops", "permission_level": "CAN_VIEW"}]
    shop.save(permissions=[{"service_principal_name": "robot", "level": "CAN_RUN"}])
    shop.run().expect(0)
    assert {"service_principal_name": "robot", "permission_level": "CAN_VIEW"} in shop.our_job.access


def test_there_is_no_fallback_if_we_may_not_create_a_job(shop, workspace):
    workspace.inject(DENIED, "jobs/create")
    shop.run().expect(3, "You may not do that")
    assert workspace.runs.all == []


def test_the_deployed_job_is_left_alone_and_its_active_run_is_in_the_way(shop, workspace):
    theirs = workspace.jobs.add("etl", schedule=SCHEDULE)
    before = copy.deepcopy(theirs)
    shop.leave_state(etl=theirs)
    workspace.runs.hold("main")
    active = workspace.jobs.start(theirs)
    shop.run().expect(3, active.id)
    assert changes(workspace) == []
    workspace.runs.release()
    shop.run().expect(0)
    assert (theirs, workspace.jobs.runs(theirs)) == (before, [active])


def test_a_deployed_job_that_was_deleted_is_not_in_the_way(shop, workspace):
    theirs = workspace.jobs.add("etl")
    shop.leave_state(etl=theirs)
    workspace.jobs.remove(theirs)
    shop.run().expect(0)


def test_a_reference_to_a_resource_needs_the_deployment(shop, workspace):
    shop.define(notebook("x"), key="other")
    shop.define(task("call", run_job_task={"job_id": "${resources.jobs.other.id}"}))
    shop.run().expect(3, "databricks bundle deploy")
    assert changes(workspace) == []
    theirs = workspace.jobs.add("other")
    shop.leave_state(other=theirs)
    shop.run().expect(0)
    assert shop.sent["call"]["run_job_task"] == {"job_id": theirs.id}


def test_the_targets_branch_is_enforced(shop, workspace):
    shop.save(targets={"dev": {"git": {"branch": "main"}}})
    shop.git("init", "-b", "feature")
    shop.git("commit", "--allow-empty", "-m", "first")
    shop.run().expect(3, "main", "feature")
    assert changes(workspace) == []
    shop.git("branch", "-m", "main")
    shop.run().expect(0)


@pytest.fixture
def production(shop):
    shop.save(targets={"dev": {"mode": "production", "workspace": {"root_path": THEIRS}}})
    shop.leave_state(etl=shop.workspace.jobs.add("etl", schedule=SCHEDULE))
    return shop


@pytest.mark.parametrize("answer", ["y\n", "n\n", "\n"])
def test_a_terminal_asks_before_a_run_in_production(production, workspace, answer):
    process = production.start(*JOB, terminal=True)
    process.wait_for("[y/N]")
    assert "production" in process.out and changes(workspace) == []
    process.type(answer)
    agreed = answer == "y\n"
    assert (process.wait().code == 0, bool(changes(workspace)), bool(production.ran)) == (agreed,) * 3


@pytest.mark.parametrize(("flags", "terminal"), [(["-y"], True), (["--dry-run"], True), ([], False)])
def test_production_asks_nobody_else_and_mentions_the_schedule(production, flags, terminal):
    result = production.run(*flags, terminal=terminal).expect(0, "0 0 1 * * ?")
    assert "[y/N]" not in result.text


def test_a_twin_from_another_checkout_is_refused_before_any_upload(shop, tmp_path, cli, workspace):
    other = Shop(tmp_path / "other", cli, workspace)
    for each in (shop, other):
        each.define(*chain(), parameters=DAY)
        each.define(notebook("b"), key="other", parameters=DAY)
    first = shop.start_until("b")
    workspace.runs.script("b", Behaviour())
    other.edit("c")
    other.run().expect(3, workspace.runs.all[0].id)
    assert b"edited" not in workspace.objects.get(f"{FILES}/src/c").content
    other.edit("c", "print('hello')\n")
    other.run("--param", "day=2").expect(0)
    other.command("--job", "other").expect(0)
    workspace.runs.release()
    first.wait().expect(0)


@pytest.mark.parametrize("how", ["link", "exclude"])
def test_a_source_that_would_not_be_synced_is_refused_before_anything_runs(shop, workspace, how):
    if how == "link":
        (shop.root / "src/c.py").unlink()
        (shop.root / "src/c.py").symlink_to("b.py")
    else:
        shop.save(sync={"exclude": ["src/c.py"]})
    shop.run().expect(2, "databricks.yml:", "src/c.py, which is not synced")
    assert changes(workspace) == []


def test_a_job_file_uploads_no_hidden_file_and_never_the_home_folder(cli, workspace):
    for folder in (cli.home, cli.home / "etl"):
        (folder / ".aws").mkdir(parents=True)
        (folder / ".aws/credentials").write_text("made up")
        (folder / "a.py").write_text("# Databricks notebook source\n")
        (folder / "etl.json").write_text('{"tasks": [{"task_key": "a", "notebook_task": {"notebook_path": "a.py"}}]}')
    cli("--job", "etl.json", cwd=cli.home).expect(2, "holds your home folder")
    assert changes(workspace) == []
    cli("--job", "etl.json", cwd=cli.home / "etl").expect(0)
    uploaded = workspace.objects.under(f"{HOME}/.databricks-run/etl/default/files")
    assert sorted(name for name in uploaded if not name.startswith(".deploy/")) == ["a", "etl.json"]
