"""The commands around --job: clean, init, doctor, completion, and --env as a target for the others."""

import pytest

from bundles import NOTEBOOK, OURS, THEIRS, Bundle
from workspace import TOKEN, USER, faults

JOBS = """
    resources:
      jobs:
        etl:
          tasks:
            - {task_key: load, notebook_task: {notebook_path: src/a.py}}
            - {task_key: sum, depends_on: [{task_key: load}], notebook_task: {notebook_path: src/a.py}}
        report:
          tasks: [{task_key: draw, notebook_task: {notebook_path: src/a.py}}]
    targets:
      dev: {default: true}
      qa: {}
"""
JOB_FILE = '{"name": "x", "tasks": [{"task_key": "only", "notebook_task": {"notebook_path": "src/a.py"}}]}'
OUR_TAG = {"databricks-run": "runs"}


class Checkout(Bundle):
    def run(self, *arguments, **options):
        return self.cli(*arguments, **{"cwd": self.root, **options})

    def complete(self, line):
        kind, *rows = self.run("_complete", "--", f"databricks-run {line}").expect(0).out.splitlines()
        return [row.split("\t")[0] for row in rows] if kind == "words" else kind


@pytest.fixture
def shop(tmp_path, cli):
    checkout = Checkout(tmp_path / "shop", cli)
    checkout.declare(JOBS)
    return checkout


def job_names(workspace):
    return sorted(job.settings["name"] for job in workspace.jobs.all.values())


def ours(label):
    return f"databricks-run {label} ({USER})"


def everything(workspace):
    return job_names(workspace), {name: item.content for name, item in workspace.objects.under("/").items()}


def checks(result):
    return [(check["name"], check["status"]) for check in result.json["checks"]]


def test_clean_removes_the_targets_copies_and_folder_and_nothing_else(shop, workspace):
    shop.run("--env", "qa", "--job", "report").expect(0)
    workspace.objects.put_notebook(f"{THEIRS}/files/src/a")
    workspace.jobs.add("etl")
    workspace.jobs.add(ours("shop dev untagged"))
    for label in ("shop dev", "shop dev qa etl", "shop develop etl"):
        workspace.jobs.add(ours(label), tags=OUR_TAG)
    before = everything(workspace)
    shop.write(".github/ci.yml", "on: push\n")
    shop.run("--job", "etl").expect(0)
    shop.run("--job", "report").expect(0)
    workspace.objects.put_file(f"{OURS}/artifacts/.internal/shop-1-py3-none-any.whl")
    workspace.objects.put_file(f"{OURS}/files/src/__pycache__/a.pyc")
    shop.declare(JOBS.replace("report:", "renamed:"))

    full = everything(workspace)
    shop.run("clean", "--dry-run").expect(0, ours("shop dev etl"), f"Would remove folder {OURS}")
    assert everything(workspace) == full
    removed = shop.run("clean", "--json").expect(0).json
    assert sorted(job["name"] for job in removed["jobs"]) == [ours("shop dev etl"), ours("shop dev report")]
    assert (removed["folder"], workspace.objects.get(OURS)) == (OURS, None)
    assert everything(workspace) == before
    shop.run("clean").expect(0, "nothing to remove")
    shop.run("--job", "etl").expect(0)


def test_clean_removes_nothing_while_a_copy_runs(shop, workspace):
    shop.run("--job", "etl").expect(0)
    workspace.runs.hold("src/a")
    shop.run("--job", "report", "--no-wait").expect(0)
    before = everything(workspace)
    shop.run("clean", "--force").expect(3, "active run")
    assert everything(workspace) == before


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("files/src/a", "was edited"),
        ("files/src/scratch", "is not on record"),
        ("files/.hidden/deep/scratch", "is not on record"),
        ("scratch", "is not on record"),
    ],
)
def test_clean_loses_work_in_our_folder_only_by_force(shop, workspace, name, reason):
    shop.run("--job", "report").expect(0)
    workspace.objects.put_notebook(f"{OURS}/{name}", "print('mine')\n")
    before = everything(workspace)
    shop.run("clean").expect(3, f"{name} {reason}", "--force")
    assert everything(workspace) == before
    shop.run("clean", "--force").expect(0)
    assert everything(workspace) == ([], {})


def test_clean_keeps_the_copy_that_a_forced_deploy_saved(shop, workspace):
    shop.run("--job", "report").expect(0)
    workspace.objects.put_notebook(f"{OURS}/files/src/a", "print('mine')\n")
    shop.run("--job", "report", "--force").expect(0)
    shop.run("clean").expect(3, "is the saved copy of an edit")


def test_clean_says_what_it_removed_before_it_failed(shop, workspace):
    shop.run("--job", "report").expect(0)
    workspace.inject(faults.error(403, "PERMISSION_DENIED", "No."), "workspace/delete")
    shop.run("clean").expect(3, "Removed job", f"cannot remove {OURS}")
    shop.run("clean").expect(0, f"Removed folder {OURS}")


def test_clean_takes_the_variables_that_name_the_bundle(shop, workspace):
    shop.write("databricks.yml", f"    bundle: {{name: '${{var.team}}'}}\n    variables: {{team: {{}}}}{JOBS}")
    shop.run("--job", "report", "--var", "team=shop").expect(0)
    shop.run("clean").expect(2, "--var team=")
    shop.run("clean", "--var", "team=shop").expect(0)
    assert everything(workspace) == ([], {})


def test_clean_removes_what_job_files_left(shop, workspace):
    shop.write("my job.json", JOB_FILE)
    shop.run("--job", "report").expect(0)
    before = everything(workspace)
    shop.run("--job", "my job.json").expect(0)
    shop.run("clean", "--job", "report").expect(2, "job file")
    shop.run("clean", "--job", "my job.json").expect(0, ours("shop default my job"))
    assert everything(workspace) == before


def test_clean_covers_a_project_and_its_bundle(shop, project, workspace):
    project.publish("bronze/a", "bronze/b")
    project.set(
        cluster_id=None, new_cluster={"spark_version": "15.4.x-scala2.12", "node_type_id": "m5", "num_workers": 1}
    )
    project.run("--job", "report").expect(0)
    project.run("--job", "report", environment="qa").expect(0)
    workspace.runs.hold("bronze/a")
    project.run("--layer", "bronze", "--no-wait").expect(0)
    before = everything(workspace)
    project.run("clean").expect(3, "active run")
    assert everything(workspace) == before
    project.run("cancel").expect(0)
    project.run("clean").expect(0, ours("shop dev"), ours("shop dev report"))
    assert job_names(workspace) == [ours("shop qa report")]
    project.run("clean", environment="qa").expect(0)
    assert job_names(workspace) == []
    project.run("clean", environment="nowhere").expect(2, "nowhere")


def test_init_explains_a_bundle_and_writes_nothing(shop, workspace):
    before = sorted(shop.root.rglob("*"))
    shop.run("init").expect(0, "etl, report", "dev, qa", "--job JOB", "--env TARGET", "init --folder")
    document = shop.run("init", "--json", cwd=shop.root / "src").expect(0).json
    assert (document["jobs"], document["targets"], document["created"]) == (["etl", "report"], ["dev", "qa"], [])
    shop.declare(JOBS.replace("default: true", ""))
    shop.run("init").expect(0, "etl, report")
    shop.run("init", "--env", "nowhere").expect(2, "no target 'nowhere'")
    shop.write("databricks.yml", "bundle: [")
    shop.run("init").expect(2, "databricks.yml:", "init --folder")
    assert (sorted(shop.root.rglob("*")), workspace.requests()) == (before, [])


def test_init_makes_a_project_in_a_bundle_when_asked(shop):
    shop.run("init", "--folder").expect(0, "Wrote config/project.yaml")
    shop.run("init").expect(0, "a project already")


def test_doctor_plans_each_job_of_a_bundle_and_changes_nothing(shop, workspace):
    login = [("configuration", "ok"), ("credentials", "ok"), ("identity", "ok")]
    shop.run("doctor").expect(0, "target dev", "etl: 2 tasks, starting with load", "report: 1 task")
    shop.declare(JOBS.replace("src/a.py}}]", "gone.py}}]"))
    result = shop.run("doctor", "--json").expect(2, "report: databricks.yml:8")
    assert checks(result) == [*login, ("job", "ok"), ("job", "failed"), ("permissions", "ok")]
    result = shop.run("doctor", "--job", "etl", "--json").expect(0)
    assert checks(result) == [*login, ("job", "ok"), ("permissions", "ok")]
    assert checks(shop.run("doctor", "--env", "nowhere", "--json").expect(2)) == [("configuration", "failed")]
    assert {request.method for request in workspace.requests()} == {"GET"}


def test_doctor_checks_the_clusters_of_a_job(shop, cluster):
    task = "existing_cluster_id: '${var.cluster}', notebook_task: {notebook_path: src/a.py}"
    shop.declare("variables: {cluster: {}}", task)
    shop.run("doctor").expect(2, "--var cluster=")
    shop.run("doctor", "--var", f"cluster={cluster.id}").expect(0, "etl-shared")
    result = shop.run("doctor", "--var", "cluster=0101-000000-missing1", "--json")
    assert ("cluster", "failed") in checks(result)


def test_doctor_checks_a_job_file(shop):
    shop.write("job.json", JOB_FILE)
    shop.run("doctor", "--job", "job.json").expect(0, "the job file job.json", "starting with only")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--job ", ["etl", "report"]),
        ("doctor --job=r", ["--job=report"]),
        ("--job jobs/", "files"),
        ("clean --job ", "files"),
        ("--env ", ["dev", "qa"]),
        ("--job etl --select ", ["load", "sum"]),
        ("--env qa --job etl --select +s", ["+sum"]),
        ("--job=report --exclude ", ["draw"]),
        ("--job etl l", ["load"]),
        ("--job job.json --select ", ["only"]),
        ("--job nothing --select ", []),
        ("--select ", []),
    ],
)
def test_completion_offers_jobs_targets_and_tasks_without_the_network(shop, workspace, line, expected):
    shop.write("job.json", JOB_FILE)
    assert shop.complete(line) == expected
    assert workspace.requests() == []


def test_a_target_is_no_environment_for_a_notebook_in_the_workspace(shop, workspace):
    workspace.objects.put_notebook("/Shared/x")
    shop.run("--env", "dev", "/Shared/x", "--serverless").expect(2, "--job JOB")
    shop.run("/Shared/x", "--serverless").expect(0)


def test_completion_needs_no_default_target_and_survives_a_broken_bundle(shop, project):
    shop.declare(JOBS.replace("default: true", ""))
    assert shop.complete("--job etl --select ") == ["load", "sum"]
    assert shop.complete("--env ") == ["dev", "local", "qa"]
    for broken in ("bundle: [", "resources: {jobs: {etl: {}}}", "targets: {dev: 1}"):
        shop.write("databricks.yml", broken)
        assert shop.complete("--job etl --select ") == []


def test_other_commands_take_the_host_of_the_target(shop, cli, workspace, new_workspace):
    other = new_workspace()
    other.clusters.add("in-qa")
    workspace.clusters.add("at-hand")
    shop.declare(JOBS.replace("qa: {}", f"qa: {{workspace: {{host: '{other.url}'}}}}"))
    shop.run("clusters", "list").expect(0, "at-hand")
    shop.run("clusters", "list", "--env", "qa").expect(2, other.url, workspace.url)
    shop.run("doctor", "--env", "qa").expect(2, "credentials", other.url)
    assert other.requests() == []
    (cli.home / ".databrickscfg").write_text(f"[qa]\nhost = {other.url}\ntoken = {TOKEN}\n")
    shop.run("clusters", "list", "--env", "qa").expect(0, "in-qa")
    shop.run("config", "--env", "qa").expect(0, other.url, "databricks.yml:")
    shop.run("clusters", "list", "--env", "nowhere").expect(2, "no target 'nowhere'")


def test_other_commands_take_the_profile_of_the_target(shop, cli, new_workspace):
    other = new_workspace()
    other.jobs.add("in-qa")
    shop.declare(JOBS.replace("qa: {}", "qa: {workspace: {profile: testing}}"))
    (cli.home / ".databrickscfg").write_text(f"[testing]\nhost = {other.url}\ntoken = {TOKEN}\n")
    cli("jobs", "list", "--env", "qa", "--project", "../shop").expect(0, "in-qa")


@pytest.mark.parametrize("target", [[], ["--env", "dev"]])
def test_export_finds_the_history_of_a_bundle(shop, workspace, target):
    shop.run("--job", "report").expect(0)
    workspace.sql.add_warehouse("small")
    workspace.catalog.add("volumes", "ops.monitoring.staging")
    shop.run("export", "--table", "ops.monitoring.runs", "--volume", "staging", *target).expect(0, "with 1 row")


@pytest.mark.parametrize("target", [[], ["--env", "dev"]])
@pytest.mark.parametrize("command", [["deploy"], ["diff"], ["--layer", "bronze"], ["src/a.py"]])
def test_what_is_for_a_folder_points_to_job(shop, workspace, command, target):
    shop.write("bronze/b.py", NOTEBOOK)
    shop.run(*command, *target).expect(2, "--job JOB")
    assert workspace.requests() == []
