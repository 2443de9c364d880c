"""Resume, `--changed` and `--each` for a declared job."""

import zipfile

import pytest

from continuing import expect_both_commands, way_to_continue
from declared import DAY, JOB, chain, condition, edges, loop, notebook, task
from sharing import GETS, SETS
from workspace import TOKEN, Behaviour, fails

ALL = ["a", "b", "c"]
EACH = ("--each", "day=1..3")
GIT = {"git_url": "https://example.com/shop", "git_provider": "gitHub", "git_branch": "main"}


def repairs(workspace):
    return [len(run.repairs) for run in workspace.runs.all]


def rounds(*days):
    return [f"{key} {day}" for day in days for key in ALL]


@pytest.mark.parametrize("how", ["as printed", "resume", "--resume"])
def test_a_resume_repairs_the_run(shop, workspace, how):
    workspace.runs.script("b", fails(), Behaviour())
    printed = way_to_continue(shop.run().expect(1))
    arguments = {"as printed": printed, "resume": ["resume"], "--resume": [*JOB, "--resume"]}[how]
    result = shop.command(*arguments, "--json").expect(0)
    assert result.statuses == {"a": "reused", "b": "succeeded", "c": "succeeded"}
    assert (shop.ran, repairs(workspace)) == (["a", "b", "b", "c"], [1])
    shop.command(*arguments).expect(2)


def test_a_resume_deploys_the_fix_and_may_fail_again(shop, workspace):
    shop.fail_at("b")
    shop.edit("b")
    workspace.runs.script("c", fails(), Behaviour())
    assert shop.command("resume", "--json").expect(1).statuses == {"a": "reused", "b": "succeeded", "c": "failed"}
    assert b"edited" in workspace.objects.get(workspace.runs.executions("b")[-1].path).content
    assert (shop.executed_by("resume"), repairs(workspace)) == (["c"], [2])


def test_a_resume_keeps_the_target_selection_flags_and_variables(shop, workspace, cluster):
    shop.define(notebook("a"), notebook("b", "a", widgets={"v": "${var.v}"}), notebook("c", "b"), parameters=DAY)
    shop.save(variables={"v": {"default": "usual"}}, targets={"dev": {"default": True}, "staging": {}})
    flags = ("--env", "staging", "--var", "v=mine", "--param", "day=2", "--cluster", cluster.id, "--exclude", "c")
    invocation = shop.fail_at("b", *flags)
    shop.run("--env", "staging").expect(0)
    assert shop.executed_by("resume", invocation, "--changed") == ["a", "b"]
    last = workspace.runs.executions()[-1]
    assert (last.parameters, last.task["existing_cluster_id"]) == ({"v": "mine", "day": "2"}, cluster.id)
    assert "/staging/" in last.path


def test_a_repair_restores_its_settings_after_another_selection_ran(shop, workspace):
    shop.define(*chain(), notebook("x"), parameters=DAY)
    invocation = shop.fail_at("b", "--exclude", "x", "--param", "day=2")
    shop.run("--select", "x").expect(0)
    shop.command("resume", invocation).expect(0)
    assert (shop.received("day")[-2:], repairs(workspace)) == (["b 2", "c 2"], [1, 0])


def test_a_variable_that_held_the_credential_is_not_stored_and_is_given_again(shop):
    shop.define(notebook("a"), notebook("b", "a", widgets={"header": "${var.header}"}))
    shop.save(variables={"header": {"default": ""}, "other": {"default": ""}})
    secret = ("--var", f"header=Bearer {TOKEN}")
    invocation = shop.fail_at("b", *secret)
    assert [path for path in shop.root.rglob("*") if path.is_file() and TOKEN in path.read_text()] == []
    shop.command("resume", invocation).expect(2, "--var", "header")
    shop.command("resume", invocation, *secret, "--var", "other=1").expect(2, "other")
    assert shop.executed_by("resume", invocation, *secret) == ["b"]
    assert shop.received("header")[-1] == f"b Bearer {TOKEN}"


@pytest.mark.parametrize(("run_if", "status"), [("ALL_DONE", "succeeded"), ("AT_LEAST_ONE_FAILED", "excluded")])
def test_a_repair_decides_again_on_the_tasks_with_a_run_if(shop, workspace, run_if, status):
    shop.define(*chain(), notebook("last", "b", run_if=run_if), notebook("beside", "a", run_if="ALL_DONE"))
    shop.fail_at("b")
    statuses = shop.command("resume", "--json").expect(0).statuses
    assert statuses == {"a": "reused", "beside": "reused", "b": "succeeded", "c": "succeeded", "last": status}
    assert (shop.ran.count("last"), repairs(workspace)) == (1 + (status == "succeeded"), [1])


def test_a_repair_runs_what_follows_a_cleanup_again(shop):
    shop.define(notebook("a"), notebook("cleanup", "a", run_if="ALL_DONE"), notebook("report", "cleanup"))
    shop.fail_at("a")
    assert shop.executed_by("resume") == ["a", "cleanup", "report"]


@pytest.fixture
def gated(shop):
    shop.define(notebook("a"), condition("check", "a"), notebook("yes", "check:true"), notebook("no", "check:false"))
    return shop


@pytest.fixture
def values(shop):
    shop.edit("a", SETS)
    shop.edit("c", GETS)
    return shop


def test_a_repair_keeps_what_a_condition_decided(gated):
    gated.fail_at("yes")
    statuses = gated.command("resume", "--json").expect(0).statuses
    assert (statuses["yes"], statuses["no"]) == ("succeeded", "excluded")
    assert gated.ran == ["a", "check", "yes", "yes"]


def test_a_repair_reaches_a_condition_that_was_skipped(gated):
    gated.fail_at("a")
    statuses = gated.command("resume", "--json").expect(0).statuses
    assert statuses == {"a": "succeeded", "check": "succeeded", "yes": "succeeded", "no": "excluded"}


def test_a_repair_finds_the_task_values(values, workspace):
    values.fail_at("b")
    assert values.executed_by("resume") == ["b", "c"]
    assert workspace.runs.executions("c")[0].values_read == {"a.rows": 7}


def test_a_run_that_cannot_be_repaired_goes_on_as_a_new_one(shop, workspace):
    shop.fail_at("b")
    workspace.jobs.remove(shop.our_job)
    assert shop.executed_by("resume") == ["b", "c"]
    assert edges(workspace.runs.all[1].spec["tasks"]) == {"b": [], "c": ["b"]}


def test_a_job_of_one_task_is_resumed_as_a_new_run(shop, workspace):
    shop.define(notebook("a"))
    shop.fail_at("a")
    assert (shop.executed_by("resume"), repairs(workspace)) == (["a"], [0, 0])


@pytest.mark.parametrize(("kind", "failing", "again"), [("values", "b", ALL), ("gated", "yes", ["check", "yes"])])
def test_values_and_outcomes_that_are_gone_need_changed(request, workspace, kind, failing, again):
    shop = request.getfixturevalue(kind)
    shop.fail_at(failing)
    workspace.jobs.remove(shop.our_job)
    shop.command("resume").expect(3, "--changed")
    assert len(workspace.runs.all) == 1
    assert shop.executed_by("resume", "--changed") == again


def test_a_resume_refuses_a_success_whose_source_has_changed(shop):
    invocation = shop.fail_at("c")
    shop.edit("b")
    expect_both_commands(shop.command("resume"), invocation, "b")
    assert shop.executed_by("resume", "--changed") == ["b", "c"]


def test_a_resume_takes_in_a_task_that_was_added(shop):
    shop.fail_at("b")
    shop.define(*chain(), notebook("d", "c"))
    assert shop.executed_by("resume") == ["b", "c", "d"]


def test_a_resume_does_not_run_unseen_code_again(shop):
    shop.define(task("refresh", pipeline_task={"pipeline_id": "p"}), notebook("b", "refresh"))
    shop.fail_at("b")
    assert shop.executed_by("resume") == ["b"]


def test_a_resume_follows_a_run_that_is_still_going(shop, workspace):
    shop.start_until("b").kill()
    process = shop.start("resume")
    process.wait_for("Running")
    workspace.runs.release()
    process.wait().expect(0)
    assert (shop.ran, repairs(workspace)) == (ALL, [0])


def test_changed_runs_an_edited_task_and_what_follows(shop, workspace):
    assert shop.changed() == ALL
    assert (shop.changed(), len(workspace.runs.all)) == ([], 1)
    shop.edit("b")
    assert shop.run("--changed", "--dry-run", "--json").statuses == {"a": "reused", "b": "planned", "c": "planned"}
    assert shop.changed() == ["b", "c"]
    assert edges(workspace.runs.all[-1].spec["tasks"]) == {"b": [], "c": ["b"]}


def test_editing_the_bundle_affects_only_the_tasks_whose_settings_changed(shop):
    shop.run().expect(0)
    shop.define(notebook("x"), key="other")
    shop.define(notebook("a", timeout_seconds=600, max_retries=1), *chain()[1:], description="New words")
    assert shop.changed() == []
    shop.define(*chain()[:2], notebook("c", "b", widgets={"n": "2"}))
    assert shop.changed() == ["c"]


@pytest.mark.parametrize(
    ("code", "again"),
    [
        ('open("../databricks.yml").read()', ["c"]),
        ('import os\n[open(f"../{name}").read() for name in os.listdir("..")]', ["c"]),
        ("# MAGIC %sh grep name ../databricks.yml", ["c"]),
        ("print(1)  # as declared in databricks.yml", []),
    ],
)
def test_editing_the_bundle_affects_a_task_that_opens_its_yaml(shop, code, again):
    shop.write("src/c.py", f"# Databricks notebook source\n{code}\n")
    shop.run().expect(0)
    shop.define(*chain(), description="New words")
    assert shop.changed() == again


def test_a_job_parameter_affects_every_task_and_a_module_only_its_importers(shop):
    shop.define(*chain(), parameters=DAY)
    shop.write("src/b.py", "# Databricks notebook source\nimport helpers\n")
    shop.write("src/helpers.py", "ONE = 1\n")
    shop.run().expect(0)
    assert shop.changed("--param", "day=2") == ALL
    assert shop.changed("--param", "day=2") == []
    shop.write("src/helpers.py", "ONE = 2\n")
    assert shop.changed("--param", "day=2") == ["b", "c"]


def test_a_change_of_an_environments_packages_affects_its_tasks(shop):
    def with_package(package):
        environment = {"environment_key": "e", "spec": {"environment_version": "3", "dependencies": [package]}}
        shop.define(notebook("a", job_cluster_key=None, environment_key="e"), notebook("b"), environments=[environment])

    with_package("shop==1")
    shop.run().expect(0)
    with_package("shop==2")
    assert shop.changed() == ["a"]


def test_changed_follows_includes_loops_and_scripts(shop):
    shop.write("src/main.py", "print(1)\n")
    script = task("script", spark_python_task={"python_file": "src/main.py"}, job_cluster_key="main")
    shop.define(notebook("a"), loop("each"), script)
    shop.edit("a", "# MAGIC %run ./b\n")
    shop.run().expect(0)
    assert shop.changed() == []
    shop.edit("b")
    assert shop.changed() == ["a"]
    shop.edit("each_one")
    assert shop.changed() == ["each_one"] * 2
    shop.write("src/main.py", "print(2)\n")
    assert "script" in shop.changed()


def test_a_success_counts_only_in_its_own_job_and_target(shop):
    shop.define(*chain(), key="other")
    shop.save(targets={"dev": {"default": True}, "staging": {}})
    shop.run().expect(0)
    assert shop.changed("--env", "staging") == shop.executed_by("--job", "other", "--changed") == ALL
    assert shop.changed() == []


def test_changed_runs_the_conditions_that_gate_what_must_run(gated):
    gated.run().expect(0)
    assert gated.changed() == []
    gated.edit("yes")
    assert gated.changed() == ["check", "yes"]
    gated.edit("no")
    assert "no" not in gated.changed()


def test_changed_runs_the_setters_of_the_values_that_it_needs(values):
    values.run().expect(0)
    values.edit("c", GETS + "print('edited')\n")
    assert values.changed() == ALL


def test_changed_does_not_run_a_failure_handler_by_itself(shop, workspace):
    shop.define(notebook("a"), notebook("b"), notebook("handler", "a", "b", run_if="AT_LEAST_ONE_FAILED"))
    shop.run().expect(0)
    assert shop.changed() == []
    shop.edit("handler")
    assert shop.changed() == []
    shop.edit("b")
    workspace.runs.script("b", fails())
    shop.run("--changed").expect(1)
    assert shop.ran[2:] == ["b", "handler"]


@pytest.mark.parametrize(
    "unseen",
    [
        task("x", pipeline_task={"pipeline_id": "p"}),
        task("x", run_job_task={"job_id": 1}),
        notebook("x", notebook_task={"notebook_path": "elsewhere", "source": "GIT"}),
        notebook("x", notebook_task={"notebook_path": "/Shared/x"}),
        notebook("x", libraries=[{"whl": "dist/*.whl"}]),
        notebook("x", widgets={"day": "{{job.start_time.iso_date}}"}),
    ],
    ids=["pipeline", "job", "git", "absolute path", "built wheel", "start time"],
)
def test_changed_always_runs_what_it_cannot_see(shop, workspace, unseen):
    workspace.objects.put_notebook("/Shared/x")
    local = notebook("a", notebook_task={"notebook_path": "${workspace.file_path}/src/a", "source": "WORKSPACE"})
    shop.define(local, unseen, **({"git_source": GIT} if "GIT" in str(unseen) else {}))
    shop.write(".gitignore", "dist/\n")
    shop.save(artifacts={"w": {"type": "whl", "build": "mkdir -p dist && echo > dist/w-1-py3-none-any.whl"}})
    shop.run().expect(0)
    assert shop.changed() == ["x"]
    shop.run("--changed", "--dry-run").expect(0, "--changed runs x, since we can't see")


@pytest.mark.parametrize("is_built", [True, False], ids=["its sources are not synced", "built beforehand"])
def test_a_resume_notices_a_changed_wheel(shop, workspace, is_built):
    wheel = "lib/dist/w-1-py3-none-any.whl"

    def edit(code, year):
        shop.write("lib/w.py", code)
        (shop.root / "lib/dist").mkdir(exist_ok=True)
        with zipfile.ZipFile(shop.root / wheel, "w") as archive:
            archive.writestr(zipfile.ZipInfo("w.py", (year, 1, 1, 0, 0, 0)), code)

    shop.define(notebook("a", libraries=[{"whl": wheel}]), notebook("b", "a"))
    artifacts = {"w": {"type": "whl", "path": "lib", "build": "cp w.py dist/w-1-py3-none-any.whl"}}
    shop.save(sync={"exclude": ["lib"]}, **({"artifacts": artifacts} if is_built else {}))
    edit("RATE = 1", 2025)
    shop.fail_at("b")
    edit("RATE = 2", 2026)
    shop.command("resume").expect(3, "a may use", "--changed")
    edit("RATE = 1", 2027)
    assert shop.executed_by("resume") == ["b"]


def test_a_job_parameter_with_the_start_time_is_never_the_same(shop):
    shop.define(*chain(), parameters=[{"name": "day", "default": "{{job.start_time.iso_date}}"}])
    shop.run().expect(0)
    assert shop.changed() == ALL


@pytest.mark.parametrize("parameters", [DAY, []], ids=["job parameter", "widget"])
def test_each_value_has_a_run_of_its_own(shop, workspace, parameters):
    shop.define(*chain(), parameters=parameters)
    result = shop.run(*EACH, "--json").expect(0)
    assert (shop.received("day"), len(workspace.runs.all), len(workspace.jobs.all)) == (rounds(1, 2, 3), 3, 1)
    assert list(result.statuses) == [f"{key}[day={day}]" for day in (1, 2, 3) for key in ALL]


def test_each_value_takes_its_own_branch(shop):
    check = condition("check", left="{{job.parameters.day}}")
    shop.define(check, notebook("yes", "check:true"), notebook("no", "check:false"), parameters=DAY)
    shop.run(*EACH).expect(0)
    assert [key for key in shop.ran if key != "check"] == ["yes", "no", "no"]


def test_a_value_that_fails_stops_the_rest_and_a_resume_goes_on_there(shop, workspace):
    shop.define(*chain(), parameters=DAY)
    workspace.runs.script("b", fails(), Behaviour(), where={"day": "2"})
    shop.run(*EACH).expect(1)
    assert shop.received("day") == rounds(1, 2)[:-1]
    shop.command("resume").expect(0)
    assert (shop.received("day")[5:], repairs(workspace)) == (rounds(2, 3)[1:], [0, 1, 0])


def test_a_handled_failure_stops_the_later_values_unless_keep_going(shop, workspace):
    shop.define(notebook("a"), notebook("cleanup", "a", run_if="ALL_DONE"), parameters=DAY)
    workspace.runs.script("a", fails(), where={"day": "1"})
    shop.run(*EACH).expect(1)
    assert shop.received("day") == ["a 1", "cleanup 1"]
    shop.run(*EACH, "--keep-going").expect(1)
    assert shop.received("day")[2:] == [f"{key} {day}" for day in (1, 2, 3) for key in ("a", "cleanup")]


def test_a_resume_does_not_change_a_variable_from_the_environment_unasked(shop, workspace):
    shop.document["variables"] = {"catalog": {"default": "prod"}}
    script = {"python_file": "src/load.py", "parameters": ["${var.catalog}"]}
    shop.write("src/load.py", "print(1)\n")
    shop.define(notebook("a"), task("load", "a", spark_python_task=script, job_cluster_key="main"))
    workspace.runs.script("load", fails(), Behaviour())
    shop.run(env={"BUNDLE_VAR_catalog": "scratch"}).expect(1)
    shop.command("resume").expect(3, "BUNDLE_VAR_*", "--changed")
    shop.command("resume", env={"BUNDLE_VAR_catalog": "scratch"}).expect(0)
    assert shop.ran == ["a", "load", "load"]


def test_a_task_that_is_given_its_runs_id_is_never_reused(shop):
    shop.define(*chain(), parameters=[{"name": "batch", "default": "{{job.run_id}}"}])
    shop.run().expect(0)
    assert shop.changed() == ["a", "b", "c"]


def test_a_script_brings_the_earlier_tasks_that_set_values(shop):
    shop.write("src/load.py", "print(1)\n")
    script = task("load", "b", spark_python_task={"python_file": "src/load.py"}, job_cluster_key="main")
    shop.define(notebook("a"), notebook("b", "a"), script)
    shop.edit("a", "dbutils.jobs.taskValues.set('rows', 1)\n")
    assert shop.executed_by(*JOB, "--select", "load") == ["a", "load"]


def test_a_job_file_outside_any_project_resumes_from_a_folder_below(cli, workspace):
    (cli.cwd / "etl.yaml").write_text("tasks: [{task_key: a, pipeline_task: {pipeline_id: p}}]")
    (cli.cwd / "below").mkdir()
    workspace.runs.script("a", fails(), Behaviour())
    cli("--job", "etl.yaml").expect(1)
    cli("resume", cwd=cli.cwd / "below").expect(0)
    assert [each.result for each in workspace.runs.executions()] == ["FAILED", "SUCCESS"]
