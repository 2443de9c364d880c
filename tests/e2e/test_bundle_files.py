"""The local files that a bundle's job needs: its sources, what is synced, and what is built."""

import os
import signal

import pytest

from bundles import NOTEBOOK, OURS, Bundle
from support import wait_until

A = "notebook_task: {notebook_path: src/a.py}"
UPLOADED = f"{OURS}/artifacts/.internal"
WHEEL = "shop-1.10-py3-none-any.whl"


@pytest.fixture
def bundle(tmp_path, cli):
    return Bundle(tmp_path / "repository/shop", cli)


def test_each_task_knows_its_local_sources(bundle):
    for name in ("src/main.py", "src/q.sql", "dbt/dbt_project.yml", "requirements.txt"):
        bundle.write(name)
    bundle.declare("""
        resources:
          jobs:
            etl:
              environments: [{environment_key: e, spec: {dependencies: ["-r requirements.txt", "a.b>=1.*"]}}]
              tasks:
                - {task_key: absolute, notebook_task: {notebook_path: /Shared/x}}
                - {task_key: dbt, dbt_task: {project_directory: dbt}}
                - {task_key: loop, for_each_task: {task: {task_key: q, sql_task: {file: {path: src/q.sql}}}}}
                - {task_key: python, environment_key: e, spark_python_task: {python_file: ./src/main.py}}
                - {task_key: spelled, notebook_task: {notebook_path: "/Workspace/${workspace.file_path}/src/a"}}
        """)
    details = bundle.details()
    assert details["sources"] == {
        "absolute": [],
        "dbt": ["dbt"],
        "loop": ["src/q.sql"],
        "python": ["src/main.py", "requirements.txt"],
        "spelled": ["src/a.py"],
    }
    dependencies = details["settings"]["environments"][0]["spec"]["dependencies"]
    assert dependencies == [f"-r {OURS}/files/requirements.txt", "a.b>=1.*"]


def test_the_paths_of_a_job_from_git_are_not_local(bundle):
    bundle.declare("""
        resources:
          jobs:
            etl:
              git_source: {git_url: "https://example.com/shop", git_provider: gitHub, git_branch: main}
              tasks: [{task_key: a, notebook_task: {notebook_path: src/elsewhere}}]
        """)
    details = bundle.details()
    assert details["settings"]["tasks"][0]["notebook_task"] == {"notebook_path": "src/elsewhere"}
    assert details["sources"] == {"a": []}


@pytest.mark.parametrize("in_repository", [True, False])
def test_what_git_ignores_stays_here_unless_it_is_included(bundle, in_repository):
    bundle.declare("sync: {include: [data/*.csv, config], exclude: [tests, 'src/**/*.md']}", task=A)
    bundle.write(".gitignore", "data/\n*.log\n!keep.log\n")
    private = ["config/credentials.yaml", ".databricks/state", ".databricks-run/index.json"]
    left_out = ["x.log", "src/y.log", "data/b.bin", "tests/t.py", "src/tests/t.py", "src/a.md", "src/b/c.md"]
    kept = ["keep.log", "data/a.csv", ":odd name", "README.md"]
    for name in private + left_out + kept:
        bundle.write(name)
    (bundle.root / "link").symlink_to("src")
    if in_repository:
        bundle.git("init")
        bundle.git("add", "--force", "x.log")
    assert bundle.details()["files"] == sorted([*kept, ".gitignore", "databricks.yml", "src/a.py"])


def test_a_pattern_with_many_stars_still_excludes(bundle):
    bundle.declare(f"sync: {{exclude: ['{'*a' * 14}b']}}", task=A)
    bundle.write(f"{'a' * 60}/{'a' * 14}b")
    assert bundle.details()["files"] == ["databricks.yml", "src/a.py"]


def test_sync_paths_above_the_bundle_move_the_root_and_the_repositorys_rules_hold(bundle):
    bundle.declare("sync: {paths: [src, ../common]}", task="notebook_task: {notebook_path: ../common/b.py}")
    bundle.write("../common/b.py", NOTEBOOK)
    bundle.write("../common/secret.env")
    bundle.write("../other/c.py")
    bundle.write("../.gitignore", "*.env")
    bundle.git("init", "..")
    details = bundle.details()
    assert details["sync_root"] == str(bundle.root.parent)
    assert details["files"] == ["common/b.py", "shop/src/a.py"]
    assert details["settings"]["tasks"][0]["notebook_task"]["notebook_path"] == f"{OURS}/files/common/b"


def test_only_the_wheels_that_the_job_uses_are_built_and_only_when_asked(bundle):
    bundle.write("lib/dist/shop-1.9-py3-none-any.whl")
    bundle.write("vendor/tool.jar")
    bundle.declare(f"""
        artifacts:
          used: {{type: whl, path: lib, build: touch dist/{WHEEL}}}
          unused: {{type: whl, build: "exit 1 ${{var.gone}}"}}
        resources:
          jobs:
            etl:
              environments: [{{environment_key: e, spec: {{dependencies: [pandas, "lib/dist/*.whl[fast]"]}}}}]
              tasks:
                - task_key: a
                  libraries: [{{whl: ./lib/dist/*.whl}}, {{jar: vendor/tool.jar}}, {{whl: /Volumes/x.whl}}]
        """)
    assert bundle.details()["artifacts"] == ["used"]
    assert not (bundle.root / "lib/dist" / WHEEL).exists()
    details = bundle.details("--build")
    assert details["uploads"] == {
        str(bundle.root / "lib/dist" / WHEEL): f"{UPLOADED}/{WHEEL}",
        str(bundle.root / "vendor/tool.jar"): f"{UPLOADED}/tool.jar",
    }
    job = details["settings"]
    libraries = [{"whl": f"{UPLOADED}/{WHEEL}"}, {"jar": f"{UPLOADED}/tool.jar"}, {"whl": "/Volumes/x.whl"}]
    assert job["tasks"][0]["libraries"] == libraries
    assert job["environments"][0]["spec"]["dependencies"] == ["pandas", f"{UPLOADED}/{WHEEL}[fast]"]


def test_an_artifact_that_the_job_names_by_its_uploaded_path_is_built_and_uploaded(bundle):
    artifacts = "artifacts: {tool: {build: touch tool.jar, files: [{source: tool.jar}]}}"
    bundle.declare(artifacts, task='libraries: [{jar: "${workspace.artifact_path}/.internal/tool.jar"}]')
    assert bundle.details("--build")["uploads"] == {str(bundle.root / "tool.jar"): f"{UPLOADED}/tool.jar"}


@pytest.mark.parametrize(
    "artifact, phrase",
    [
        ("build: 'echo no compiler >&2; exit 7'", "exit code 7:\nno compiler"),
        ("build: 'true'", "after the build no file matches"),
        ("build: 'true', dynamic_version: true", "dynamic_version: this is not supported"),
    ],
)
def test_a_wheel_that_cannot_be_had_is_refused(bundle, artifact, phrase):
    bundle.declare(f"artifacts: {{w: {{{artifact}}}}}", task="existing_cluster_id: c, libraries: [{whl: dist/*.whl}]")
    bundle.show("--build").expect(2, "databricks.yml:", phrase)


def test_an_interruption_ends_the_build(bundle, cli):
    artifacts = "artifacts: {w: {build: 'echo $$ > started; mv started pid; exec sleep 600'}}"
    bundle.declare(artifacts, task="libraries: [{whl: dist/*.whl}]")
    process = cli.start("jobs", "show", "--build", cwd=bundle.root)
    wait_until((bundle.root / "pid").exists)
    process.signal(signal.SIGINT)
    assert process.wait().code in (130, -signal.SIGINT)
    with pytest.raises(ProcessLookupError):
        os.kill(int((bundle.root / "pid").read_text()), 0)
