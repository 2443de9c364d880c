"""Running beside what `databricks bundle deploy` has deployed. Needs the Databricks CLI on PATH."""

import copy
import shutil

import pytest

from bundles import HOME, OURS, official
from declared import DAY, JOB, JOB_NAME, UPLOADED, notebook, task
from sharing import TAG

pytestmark = [pytest.mark.cli, pytest.mark.skipif(not shutil.which("databricks"), reason="no Databricks CLI on PATH")]

WHEEL = "shop-1.0-py3-none-any.whl"
SCHEDULE = {"quartz_cron_expression": "0 0 1 * * ?", "timezone_id": "UTC"}


def run_theirs(shop, *arguments):
    result = official(shop.cli, shop.root, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def their_jobs(workspace):
    return {job.settings["name"]: job for job in workspace.jobs.all.values() if TAG not in job.settings.get("tags", {})}


def all_that_is_not_ours(shop):
    """Each object with its id and time, the volumes' files, the jobs, and the CLI's state in the checkout."""
    workspace, ours = shop.workspace, f"{HOME}/.databricks-run".removeprefix("/Workspace")
    objects = {
        path: (item.type, item.id, item.modified_at, item.content, workspace.folder_permissions.of(path))
        for path, item in workspace.objects.all.items()
        if not path.startswith(ours)
    }
    local = {path: path.read_bytes() for path in (shop.root / ".databricks").rglob("*") if path.is_file()}
    return copy.deepcopy((objects, workspace.files.all, workspace.files.folders, their_jobs(workspace), local))


@pytest.mark.parametrize(
    "paths",
    [{}, {"artifact_path": "/Volumes/main/shop/wheels"}, {"root_path": "/Teams/shop", "file_path": "/Teams/code"}],
    ids=["default", "artifacts in a volume", "paths of its own"],
)
def test_what_the_cli_deployed_stays_the_same_byte_for_byte(shop, workspace, paths):
    workspace.rate_limited = False
    workspace.catalog.add("volumes", "main.shop.wheels")
    shop.write("version", "theirs")
    shop.write(".gitignore", "dist/\n")
    tasks = notebook("a", libraries=[{"whl": "dist/*.whl"}]), notebook("b", "a")
    shop.define(*tasks, name="Nightly", schedule=SCHEDULE, parameters=DAY)
    shop.save(workspace=paths, artifacts={"w": {"type": "whl", "build": f"mkdir -p dist && cp version dist/{WHEEL}"}})
    run_theirs(shop, "deploy")
    before = all_that_is_not_ours(shop)
    assert bool(workspace.files.all) == ("artifact_path" in paths)

    shop.write("version", "ours")
    shop.edit("a")
    (shop.root / "src/c.py").unlink()
    shop.fail_at("b", "--param", "day=2")
    shop.command("resume").expect(0)
    shop.run("--changed", "--force").expect(0)
    assert workspace.objects.get(f"{UPLOADED}/{WHEEL}").content == b"ours"
    assert all_that_is_not_ours(shop) == before
    assert workspace.jobs.runs(their_jobs(workspace)["Nightly"]) == []

    shop.command("clean", "--env", "dev").expect(0, JOB_NAME, f"Removed folder {OURS}")
    assert list(workspace.jobs.all.values()) == list(their_jobs(workspace).values())
    left = [path.rpartition("/")[2] for path in workspace.objects.all if "/.databricks-run" in path]
    assert left == [".databricks-run", "shop"]  # the folders above ours, which other targets share
    assert all_that_is_not_ours(shop) == before


def test_the_cli_deploys_while_our_run_is_going_and_takes_none_of_our_record(shop, workspace):
    shop.run().expect(0)
    process = shop.start_until("b")
    process.wait_until(lambda: workspace.runs.active() and shop.ran.count("b") == 2)
    run_theirs(shop, "deploy")
    workspace.runs.release()
    process.wait().expect(0)
    assert [path for path in workspace.objects.imports if "/.bundle/" in path and ".databricks-run" in path] == []


def test_references_come_from_the_state_that_the_cli_left(shop, workspace):
    shop.define(notebook("b"), key="other", name="Other")
    named = notebook("a", widgets={"name": "${resources.jobs.other.name}", "id": "${resources.jobs.other.id}"})
    shop.define(named, task("call", "a", run_job_task={"job_id": "${resources.jobs.other.id}"}), name="Nightly")
    shop.save(targets={"dev": {"mode": "development"}})
    shop.run().expect(3, "databricks bundle deploy")
    run_theirs(shop, "deploy")
    shutil.rmtree(shop.root / ".databricks")
    shop.run().expect(0)
    other = their_jobs(workspace)["[dev tester] Other"]
    assert shop.sent["call"]["run_job_task"] == {"job_id": other.id}
    assert workspace.runs.executions("a")[0].parameters == {"name": "[dev tester] Other", "id": str(other.id)}


def test_a_run_that_the_cli_started_is_in_the_way(shop, workspace):
    run_theirs(shop, "deploy")
    workspace.runs.hold("a")
    run_theirs(shop, "run", "etl", "--no-wait")
    shop.command(*JOB).expect(3, workspace.runs.all[0].id)
