"""What flags and an overlay change in a declared job, job files, and projects that also have a folder."""

import json

import pytest

from bundles import NOTEBOOK
from declared import DAY, FILES, JOB, Shop, chain, condition, edges, loop, notebook, serverless, task, with_inner
from sharing import JOB_CLUSTER, changes
from workspace import Behaviour, fails

COMPUTE = {"existing_cluster_id", "new_cluster", "job_cluster_key", "environment_key", "libraries"}
SCRIPT = {"python_file": "/Shared/main.py"}
WHEEL = "/Volumes/a/b/c/tool-1.0-py3-none-any.whl"
ENVIRONMENT = {"environment_key": "e", "spec": {"environment_version": "3", "dependencies": ["numpy==2.1", WHEEL]}}
LIBRARIES = [{"pypi": {"package": "numpy==2.1"}}, {"whl": WHEEL}]


def compute_of(shop):
    tasks = with_inner(shop.sent.values())
    return {each["task_key"]: {name: each[name] for name in COMPUTE & each.keys()} for each in tasks}


def test_a_job_parameter_gets_the_value_as_its_default(shop):
    shop.define(notebook("a"), parameters=[*DAY, {"name": "region", "default": "eu"}])
    shop.run("--param", "day=2027-01-31").expect(0)
    defaults = {each["name"]: each["default"] for each in shop.our_job.settings["parameters"]}
    assert defaults == {"day": "2027-01-31", "region": "eu"}
    assert "base_parameters" not in shop.sent["a"]["notebook_task"]
    shop.run().expect(0)
    assert shop.received("day") == ["a 2027-01-31", "a 1"]


def test_any_other_parameter_goes_to_every_notebook(shop, workspace):
    script = task("script", "each", spark_python_task=SCRIPT, job_cluster_key="main")
    shop.define(notebook("a", widgets={"n": "1", "kept": "yes"}), loop("each", "a"), script, parameters=DAY)
    shop.run("--param", "n=007").expect(0)
    a, x, y, _ = workspace.runs.executions()
    assert a.parameters == {"n": "007", "kept": "yes", "day": "1"}
    assert [x.parameters, y.parameters] == [{"n": "007", "item": item, "day": "1"} for item in "xy"]
    assert shop.sent["script"]["spark_python_task"] == SCRIPT


def test_a_parameter_that_no_selected_task_could_get_is_refused(shop, workspace):
    shop.define(notebook("a"), task("script", spark_python_task=SCRIPT, job_cluster_key="main"), parameters=DAY)
    shop.run("--select", "script", "--param", "dya=2").expect(2, "dya")
    assert changes(workspace) == []
    shop.run("--select", "script", "--param", "day=2").expect(0)


def test_a_backfill_over_a_key_that_nothing_reads_is_refused(shop, workspace):
    shop.define(notebook("a"), parameters=[{"name": "run_date", "default": "1"}])
    shop.run("--each", "day=1,2").expect(2, "--each day", "Use one of: run_date")
    assert changes(workspace) == []


ENTRY = {"package_name": "shop", "entry_point": "main"}


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"python_wheel_task": {**ENTRY, "named_parameters": {"run_date": "{{job.start_time.iso_date}}"}}}, 2),
        ({"python_wheel_task": {**ENTRY, "parameters": ["--run_date=1"]}}, 2),
        ({"spark_python_task": {**SCRIPT, "parameters": ["--run-date", "1"]}}, 2),
        ({"spark_python_task": {**SCRIPT, "parameters": ["--run-date", "{{tasks.a.values.run_date}}"]}}, 0),
    ],
)
def test_a_parameter_must_not_reach_only_some_of_the_tasks_that_have_it(shop, fields, code):
    shop.define(notebook("a", widgets={"run_date": "1"}), task("b", "a", job_cluster_key="main", **fields))
    result = shop.run("--param", "run_date=2", "--dry-run").expect(code)
    assert ("would not reach the task b" in result.err) == bool(code)
    shop.run("--param", "run_date=2", "--dry-run", "--select", "a").expect(0)


def test_no_parameter_replaces_the_input_of_a_loop(shop):
    shop.define(notebook("a"), loop("each", "a"))
    shop.run("--param", "item=z").expect(2, "the task each is a loop")
    shop.write("config/project.yaml", "environments: {dev: {platforms: {databricks: {parameters: {item: z}}}}}")
    shop.run("--env", "dev").expect(0)
    assert shop.received("item") == ["a z", "each_one x", "each_one y"]


def test_the_older_variable_of_the_cli_names_the_target_too(shop):
    shop.save(targets={"dev": {"default": True}, "qa": {}, "prod": {}})
    older = {"DATABRICKS_BUNDLE_ENV": "qa"}
    assert shop.details("etl", env=older)["target"] == "qa"
    assert shop.details("etl", env={**older, "DATABRICKS_BUNDLE_TARGET": "prod"})["target"] == "prod"


def test_timeout_and_retries_replace_those_of_the_tasks(shop, workspace):
    shop.define(notebook("a", timeout_seconds=5, max_retries=9), notebook("b", "a"), timeout_seconds=900)
    workspace.runs.script("b", fails(), Behaviour())
    shop.run("--timeout", "600", "--retries", "1").expect(0)
    assert [(each["timeout_seconds"], each["max_retries"]) for each in shop.sent.values()] == [(600, 1)] * 2
    assert (shop.our_job.settings["timeout_seconds"], shop.ran) == (900, ["a", "b", "b"])


@pytest.mark.parametrize("retried", [notebook("a", max_retries=3), serverless("a")], ids=["declared", "serverless"])
def test_retries_0_turns_retries_off(shop, workspace, retried):
    shop.define(retried)
    workspace.runs.script("a", fails())
    shop.run("--retries", "0").expect(1)
    assert shop.ran == ["a"]


def test_a_job_cluster_may_be_serverless(shop):
    clusters = [{"job_cluster_key": "main", "serverless_compute_id": "s"}]
    shop.define(notebook("a"), job_clusters=clusters)
    shop.run("--retries", "0").expect(0)
    assert shop.sent["a"]["disable_auto_optimization"] is True


def test_environment_variables_are_inputs_and_stay_on_serverless_compute(shop, cluster):
    spec = {"variables": {"jobs": "many", "EMPTY": ""}}
    variables = [{"environment_variables_key": "v", "spec": spec}]
    shop.define(serverless("a", environment_variables_key="v"), serverless("b"), environment_variables=variables)
    shop.run().expect(0)
    assert shop.job()["environment_variables"] == variables
    spec["variables"]["jobs"] = "few"
    shop.save()
    assert (shop.changed(), shop.changed()) == (["a"], [])
    spec["files"] = ["/Volumes/a/b/c/.env"]
    shop.save()
    assert (shop.changed(), shop.changed()) == (["a"], ["a"])
    shop.run("--cluster", cluster.name).expect(2, "only serverless compute sets")


def test_retries_reach_the_task_inside_a_loop(shop, workspace):
    shop.define(loop("each"))
    workspace.runs.script("each_one", fails(), Behaviour(), where={"item": "x"})
    shop.run("--retries", "1").expect(0)
    assert sorted(shop.received("item")) == ["each_one x", "each_one x", "each_one y"]


def test_cluster_moves_every_task_that_needs_compute(shop, workspace, cluster):
    shop.define(
        notebook("a", libraries=[{"jar": "/Volumes/a/b/c/d.jar"}]),
        serverless("own", new_cluster=JOB_CLUSTER),
        task("script", spark_python_task=SCRIPT, environment_key="e"),
        loop("each"),
        condition("check"),
        task("query", sql_task={"warehouse_id": "w", "query": {"query_id": "q"}}),
        serverless("on_warehouse", notebook_task={"notebook_path": "src/a.py", "warehouse_id": "w"}),
        environments=[ENVIRONMENT],
    )
    shop.run("--cluster", cluster.name).expect(0)
    moved = {"existing_cluster_id": cluster.id}
    assert compute_of(shop) == {
        "a": {**moved, "libraries": [{"jar": "/Volumes/a/b/c/d.jar"}]},
        "script": {**moved, "libraries": LIBRARIES},
        **dict.fromkeys(("own", "each_one"), moved),
        **{key: {} for key in ("each", "check", "query", "on_warehouse")},
    }
    assert workspace.compute.starts == []


def test_serverless_turns_libraries_into_an_environment(shop, workspace):
    libraries = [*LIBRARIES, {"requirements": "/Shared/requirements.txt"}]
    script = task("script", spark_python_task=SCRIPT, job_cluster_key="main")
    shop.define(notebook("a", libraries=libraries), script, loop("each"))
    shop.run("--serverless").expect(0)
    compute = compute_of(shop)
    assert {name for each in compute.values() for name in each} == {"environment_key"}
    specs = {each["environment_key"]: each["spec"] for each in shop.our_job.settings["environments"]}
    assert specs[compute["a"]["environment_key"]]["dependencies"] == [
        "numpy==2.1",
        WHEEL,
        "-r /Shared/requirements.txt",
    ]
    assert not specs[compute["script"]["environment_key"]].get("dependencies")
    assert workspace.compute.starts == ["serverless"]


@pytest.mark.parametrize("library", [{"jar": "/Volumes/a/b/c/d.jar"}, {"maven": {"coordinates": "a:b:1"}}])
def test_a_library_that_serverless_cannot_have_is_refused(shop, workspace, library):
    shop.define(notebook("load", libraries=[library]), notebook("b"))
    shop.run("--serverless").expect(2, "load", *library)
    assert changes(workspace) == []
    assert shop.executed_by(*JOB, "--serverless", "--select", "b") == ["b"]


def with_dependency(shop, dependency):
    environment = {"environment_key": "e", "spec": {"environment_version": "3", "dependencies": [dependency]}}
    shop.define(
        task("script", spark_python_task=SCRIPT, environment_key="e"), notebook("b"), environments=[environment]
    )


def test_a_requirements_file_with_a_space_is_in_quotes_only_for_pip(shop, cluster):
    shop.write("my needs.txt", "numpy\n")
    path = f"{FILES}/my needs.txt"
    with_dependency(shop, '-r "${workspace.file_path}/my needs.txt"')
    shop.run().expect(0)
    assert shop.our_job.settings["environments"][0]["spec"]["dependencies"] == [f'-r "{path}"']
    shop.run("--cluster", cluster.name).expect(0)
    assert shop.sent["script"]["libraries"] == [{"requirements": path}]
    shop.define(notebook("a", libraries=[{"requirements": "my needs.txt"}]))
    shop.run("--serverless").expect(0)
    assert shop.our_job.settings["environments"][0]["spec"]["dependencies"] == [f"-r '{path}'"]


def test_an_option_for_pip_is_not_sent_to_a_cluster_as_a_package(shop, cluster):
    with_dependency(shop, "--index-url https://ann:hunter2@example.com/simple")
    assert "hunter2" not in shop.run("--cluster", cluster.name).expect(2, "script", "--index-url").text
    assert shop.executed_by(*JOB, "--cluster", cluster.name, "--select", "b") == ["b"]


def test_a_script_without_compute_is_refused_unless_it_is_given_some_or_left_out(shop, workspace, cluster):
    shop.define(task("script", spark_python_task=SCRIPT), notebook("b"))
    shop.run().expect(2, "databricks.yml:", "script has no compute")
    assert changes(workspace) == []
    assert shop.executed_by(*JOB, "--select", "b") == ["b"]
    assert shop.executed_by(*JOB, "--cluster", cluster.name) == ["b", "script"]
    assert shop.executed_by(*JOB, "--serverless") == ["b", "script"]
    assert "environment_key" in shop.sent["script"]


def test_the_cluster_of_a_task_that_is_moved_or_left_out_need_not_exist(shop, cluster):
    shop.define(serverless("old", existing_cluster_id="0101-gone"), notebook("b"))
    assert shop.executed_by(*JOB, "--select", "b") == ["b"]
    assert shop.executed_by(*JOB, "--cluster", cluster.name) == ["b", "old"]


def test_an_unknown_cluster_is_refused_before_any_upload(shop, workspace):
    shop.run("--cluster", "nope").expect(2, "nope")
    assert changes(workspace) == []


@pytest.fixture
def both(project, cli, workspace):
    """A bundle in the root of the project, whose overlay has a cluster."""
    return Shop(project.root, cli, workspace)


def test_an_overlays_parameters_and_compute_apply_on_top(both, project, cluster):
    both.define(notebook("a"), parameters=DAY)
    project.set(parameters={"day": "2", "region": "eu"})
    both.run("--env", "dev").expect(0)
    both.run("--env", "dev", "--param", "day=3", "--serverless").expect(0)
    first, second = both.workspace.runs.executions()
    assert (first.parameters, first.task["existing_cluster_id"]) == ({"day": "2", "region": "eu"}, cluster.id)
    assert (second.parameters, second.serverless) == ({"day": "3", "region": "eu"}, True)


def test_an_overlay_without_compute_leaves_the_job_as_declared(both, project):
    project.set(cluster_id=None, timeout=5)
    both.run("--env", "dev").expect(0)
    assert compute_of(both) == {key: {"job_cluster_key": "main"} for key in "abc"}
    assert "timeout_seconds" not in both.sent["a"]


def test_the_folder_of_a_project_with_a_bundle_is_still_its_pipeline(both, project):
    project.publish("bronze/a")
    project.run("--pipeline").expect(0)
    assert project.ran == ["bronze/a"]
    assert both.executed_by(*JOB, "--env", "dev", "--changed") == ["a", "b", "c"]
    assert len(both.command("history", "--json").json) == 2


def test_the_projects_root_keeps_the_record_of_a_bundle_above_it(tmp_path, project, cli, workspace):
    shop = Shop(tmp_path, cli, workspace)
    shop.save(sync={"exclude": ["home"]})
    project.run(*JOB).expect(0)
    assert project.ops_log[-1][2] == "RUN" and (project.root / ".databricks-run").is_dir()
    assert not (shop.root / "ops.log").exists() and not (shop.root / ".databricks-run").exists()
    project.run(*JOB).expect(0)
    assert [name for name in shop.deployed if "ops.log" in name or ".databricks-run" in name] == []


def test_an_environment_with_the_local_engine_runs_the_job_here(both, workspace):
    both.save(targets={"local": {}})
    both.run("--env", "local").expect(0, "Running on this machine")
    assert workspace.log == []


@pytest.mark.parametrize("wrap", [lambda job: job, lambda job: {"job_id": 1, "settings": job}], ids=["API", "jobs/get"])
def test_a_job_file_puts_other_steps_among_a_folders_notebooks(bronze, workspace, wrap):
    bronze.set(cluster_id=None)
    first = serverless("load", notebook_task={"notebook_path": f"{bronze.folder}/bronze/a"})
    tasks = [first, task("refresh", "load", pipeline_task={"pipeline_id": "p"})]
    bronze.write("jobs/etl.json", json.dumps(wrap({"name": "Nightly", "tasks": tasks})))
    result = bronze.run("--job", "jobs/etl.json", "--json").expect(0)
    assert (result.statuses, bronze.ran) == ({"load": "succeeded", "refresh": "succeeded"}, ["bronze/a", "refresh"])
    assert [path for path in workspace.objects.imports if "/files/" in path] == []


def test_what_jobs_create_would_save_runs_as_a_job_file(bronze, workspace):
    printed = bronze.run("jobs", "create", "--pipeline", "--dry-run").expect(0)
    bronze.write("job.json", printed.out)
    bronze.run("--job", "job.json").expect(0)
    assert bronze.ran == ["bronze/a", "bronze/b", "bronze/c"]
    (job,) = workspace.jobs.all.values()
    assert edges(job.settings["tasks"]) == edges(printed.json["tasks"])


def test_a_yaml_job_file_deploys_the_local_notebooks_that_it_names_and_resumes(project, workspace):
    project.write("jobs/b.py", NOTEBOOK)
    project.write(
        "jobs/etl.yaml",
        """tasks:
          - {task_key: a, pipeline_task: {pipeline_id: p}}
          - {task_key: b, depends_on: [{task_key: a}], notebook_task: {notebook_path: b.py}}""",
    )
    workspace.runs.script("b", fails(), Behaviour())
    project.run("--job", "etl.yaml", cwd=project.root / "jobs").expect(1)
    project.run("resume", environment=None).expect(0)
    a, *b = workspace.runs.executions()
    assert (a.key, [each.result for each in b]) == ("a", ["FAILED", "SUCCESS"])
    assert "/.databricks-run/" in b[1].path


def test_a_job_file_runs_in_a_bundle(shop):
    shop.write("extra.json", json.dumps({"tasks": [serverless("x", notebook_task={"notebook_path": "src/a.py"})]}))
    shop.run().expect(0)
    assert shop.executed_by("--job", "extra.json") == ["x"]
    assert len(shop.workspace.jobs.all) == 2


def test_a_job_file_that_is_missing_or_damaged_is_named(project, workspace):
    project.run("--job", "jobs/gone.json").expect(2, "jobs/gone.json")
    project.write("job.json", json.dumps({"tasks": chain()})[:-9])
    project.run("--job", "job.json").expect(2, "job.json")
    assert changes(workspace) == []
