"""When a success still stands: what else has run since, and where. test_reuse_inputs.py has the edits."""

import pytest

from continuing import (
    CHAIN,
    both_ways,
    changed,
    expect_both_commands,
    fail_at,
    latest_id,
    ran_with,
    resume,
    shift_times,
    warnings,
)
from journals import ALL, LAYER, journals
from support import Project, to_yaml
from workspace import Behaviour, fails

PIPELINE = ("--pipeline",)
JOB_CLUSTER = {"spark_version": "15.4.x-scala2.12", "node_type_id": "i3.xlarge", "num_workers": 2}


def test_only_remaining_runs_what_is_left_whatever_has_changed(chain):
    invocation = fail_at(chain, "bronze/b")
    chain.publish("bronze/a", code="print('edited')\n")
    expect_both_commands(resume(chain, invocation), invocation, "bronze/a")
    resume(chain, invocation, "--only-remaining").expect(0)
    assert chain.ran == ["bronze/a", "bronze/b", "bronze/b", "bronze/c"]
    assert changed(chain) == ALL, "the edited bronze/a has still never run"


def write_table(table, *reads):
    frames = [f"spark.table('shop.{name}')" for name in reads] or ["spark.range(1)"]
    return "".join(f"{frame}.write.mode('append').saveAsTable('shop.{table}')\n" for frame in frames)


@pytest.fixture
def gold_failed(project):
    """Silver reads a table that nothing writes yet."""
    project.source("bronze/orders", write_table("bronze.orders"))
    project.source("silver/sales", write_table("silver.sales", "bronze.orders", "bronze.returns"))
    project.source("gold/report", write_table("gold.report", "silver.sales"))
    invocation = fail_at(project, "gold/report", *PIPELINE, "--deploy")
    project.source("bronze/returns", write_table("bronze.returns"))
    return invocation


@both_ways
def test_a_new_need_runs_what_needs_it_again(project, gold_failed, by_id):
    resume(project, gold_failed, "--changed", "--deploy", by_id=by_id, selection=PIPELINE).expect(0)
    assert project.ran[3:] == ["bronze/returns", "silver/sales", "gold/report"]


def test_a_plain_resume_refuses_a_new_need(project, gold_failed):
    result = project.run(*PIPELINE, "--resume", "--deploy")
    expect_both_commands(result, gold_failed, "silver/sales", "bronze/returns")
    assert len(project.ran) == 3


def test_a_new_notebook_that_no_success_needs_just_runs(chain):
    fail_at(chain, "bronze/b")
    chain.publish("bronze/d")
    chain.set(depends_on=CHAIN | {"bronze/d": ["bronze/c"]})
    chain.run(*LAYER, "--resume").expect(0)
    assert chain.ran[2:] == ["bronze/b", "bronze/c", "bronze/d"]


def test_a_success_falls_when_the_failure_turns_out_to_be_its_need(bronze):
    bronze.set(depends_on={"bronze/*": []})
    fail_at(bronze, "bronze/a", *LAYER, "--keep-going")
    bronze.set(depends_on={"bronze/a": [], "bronze/b": ["bronze/a"], "bronze/c": []})
    bronze.run(*LAYER, "--resume").expect(3, "bronze/b")
    bronze.run(*LAYER, "--resume", "--changed").expect(0)
    assert bronze.ran[3:] == ["bronze/a", "bronze/b"]


@pytest.mark.parametrize(
    ("ending", "flags", "again"),
    [(Behaviour(), (), ALL[1:]), (fails(), (), ALL), (Behaviour(), ("--param", "day=2"), ALL)],
    ids=["succeeded", "failed", "with other parameters"],
)
def test_a_resume_sees_that_another_command_has_run_the_first_notebook_since(chain, ending, flags, again):
    invocation = fail_at(chain, "bronze/c")
    chain.workspace.runs.script("bronze/a", ending, Behaviour())
    chain.run("bronze/a", *flags)
    expect_both_commands(chain.run(*LAYER, "--resume"), invocation, "bronze/a")
    chain.run(*LAYER, "--resume", "--changed").expect(0)
    assert chain.ran[4:] == again


def test_a_resume_sees_that_a_need_outside_its_selection_has_run_since(project):
    project.publish("bronze/a", "silver/b", "silver/c")
    project.set(depends_on={"bronze/a": [], "silver/b": ["bronze/a"], "silver/c": ["silver/b"]})
    invocation = fail_at(project, "silver/c", "--layer", "silver")
    project.run(*LAYER).expect(0)
    expect_both_commands(project.run("--layer", "silver", "--resume"), invocation, "silver/b")
    project.run("--layer", "silver", "--resume", "--changed").expect(0)
    assert project.ran[3:] == ["silver/b", "silver/c"]


def test_changed_goes_by_the_latest_attempt_whatever_its_parameters(chain):
    for day in (1, 2, 1):
        assert changed(chain, *LAYER, "--param", f"day={day}") == ALL


def test_a_resume_with_changed_does_not_reuse_another_days_work(chain):
    fail_at(chain, "bronze/b", *LAYER, "--param", "day=1")
    chain.run("bronze/a", "bronze/b", "--param", "day=2").expect(0)
    chain.run(*LAYER, "--resume", "--changed").expect(0)
    assert ran_with(chain, "day")[4:] == ["a 1", "b 1", "c 1"]


@pytest.mark.parametrize("flags", [(), ("--changed",)])
def test_what_today_has_not_run_is_not_reused_from_yesterday(bronze, flags):
    bronze.set(depends_on={"bronze/*": []})
    bronze.run(*LAYER).expect(0)
    fail_at(bronze, "bronze/b")
    bronze.run(*LAYER, "--resume", *flags).expect(0)
    assert bronze.ran[5:] == ["bronze/b", "bronze/c"]


def test_a_resume_with_changed_after_a_failed_preflight_runs_everything(bronze):
    bronze.run(*LAYER).expect(0)
    outage = bronze.workspace.outage()
    bronze.run(*LAYER).expect(3)
    outage.end()
    bronze.run(*LAYER, "--resume", "--changed").expect(0)
    assert bronze.ran == ALL * 2


def test_an_invocation_that_began_with_changed_goes_on_reusing(bronze):
    bronze.run(*LAYER).expect(0)
    bronze.publish("bronze/c", code="print('edited')\n")
    outage = bronze.workspace.outage()
    bronze.run(*LAYER, "--changed").expect(3)
    outage.end()
    resume(bronze, latest_id(bronze)).expect(0)
    assert bronze.ran == [*ALL, "bronze/c"]


@pytest.mark.parametrize(
    ("gone", "left"), [("bronze/b", "bronze/c"), ("bronze/c", "bronze/b")], ids=["failed", "never started"]
)
@pytest.mark.parametrize("flag", ["--changed", "--only-remaining"])
def test_an_unfinished_notebook_that_is_deleted_is_named(bronze, gone, left, flag):
    invocation = fail_at(bronze, "bronze/b")
    bronze.workspace.objects.remove(f"{bronze.folder}/{gone}")
    bronze.run(*LAYER, "--resume").expect(3, gone)
    assert len(bronze.ran) == 2
    assert gone in warnings(resume(bronze, invocation, flag).expect(0))
    assert bronze.ran[2:] == [left]


def test_the_only_notebook_left_being_deleted_is_not_green(bronze):
    fail_at(bronze, "bronze/c")
    bronze.workspace.objects.remove(f"{bronze.folder}/bronze/c")
    bronze.run(*LAYER, "--resume").expect(3, "bronze/c")
    bronze.run(*LAYER, "--resume").expect(3, "bronze/c")  # the refusal has not made it forget


def test_a_failed_notebook_that_is_renamed_out_of_the_plan_is_named(project):
    for name in ALL:
        project.source(name)
    fail_at(project, "bronze/b", *LAYER, "--deploy")
    (project.root / "notebooks/bronze/b.py").unlink()
    project.source("bronze/_old/b")
    project.run(*LAYER, "--resume", "--deploy").expect(3, "bronze/b")
    assert len(project.ran) == 2


def add_environment(project, name, folder=None, **settings):
    project.config["environments"][name] = {"platforms": {"databricks": {"workspace_path": folder or project.folder}}}
    project.save()
    project.write(f"overlays/{name}.yaml", to_yaml({"databricks": settings or project.overlay["databricks"]}))


def test_environments_that_share_a_folder_share_no_success(project):
    project.publish("bronze/a")
    for name in ("stage", "prod"):
        add_environment(project, name, new_cluster=JOB_CLUSTER | {"spark_env_vars": {"TARGET": name}})
    assert changed(project, environment="stage") == ["bronze/a"]
    assert changed(project, environment="prod") == ["bronze/a"]
    assert changed(project, environment="stage") == changed(project, environment="prod") == []


def test_a_resume_does_not_take_another_environments_success_for_its_own(chain):
    add_environment(chain, "prod")
    fail_at(chain, "bronze/b", environment="prod")
    chain.run(*LAYER).expect(0)
    chain.run(*LAYER, "--resume", environment="prod").expect(0)
    assert chain.ran[5:] == ["bronze/b", "bronze/c"]


def test_an_environment_that_moves_to_another_folder_takes_no_success_along(chain):
    invocation = fail_at(chain, "bronze/b")
    chain.folder = "/Workspace/Shared/moved"
    chain.config["environments"]["dev"]["platforms"]["databricks"]["workspace_path"] = chain.folder
    chain.save()
    chain.publish(*ALL)
    chain.workspace.runs.script("bronze/b", Behaviour())
    assert resume(chain, invocation).code in (2, 3)
    assert changed(chain) == ALL


def test_an_environment_that_moves_to_another_workspace_takes_no_success_along(chain, new_workspace):
    invocation = fail_at(chain, "bronze/b")
    other = new_workspace()
    moved = Project(chain.root, chain.cli, other, other.clusters.add("etl-shared"))
    moved.cli.env["DATABRICKS_HOST"] = other.url
    moved.publish(*ALL)
    assert resume(moved, invocation).code in (2, 3)
    assert changed(moved) == ALL


def step_clock_back_during_the_last_command(project):
    shift_times(journals(project)[-1], -30_000, first_line=1)


def test_a_clock_that_steps_back_in_a_run_does_not_hide_its_failure(chain):
    chain.run(*LAYER).expect(0)
    fail_at(chain, "bronze/b")
    step_clock_back_during_the_last_command(chain)
    assert changed(chain) == ["bronze/b", "bronze/c"]


def test_a_clock_that_steps_back_does_not_hide_that_a_need_has_run_since(chain):
    chain.run(*LAYER).expect(0)
    chain.run("bronze/a").expect(0)
    step_clock_back_during_the_last_command(chain)
    assert changed(chain) == ["bronze/b", "bronze/c"]


def test_a_clock_that_steps_back_does_not_hide_a_run_with_other_parameters(chain):
    chain.run(*LAYER, "--param", "day=1").expect(0)
    chain.run(*LAYER, "--param", "day=2").expect(0)
    step_clock_back_during_the_last_command(chain)
    assert changed(chain, *LAYER, "--param", "day=1") == ALL


def test_a_resume_of_an_older_invocation_is_the_latest_attempt(bronze):
    first = fail_at(bronze, "bronze/a", "bronze/a", "--param", "day=1")
    bronze.run("bronze/a", "--param", "day=2").expect(0)
    resume(bronze, first).expect(0)
    (bronze.root / ".databricks-run/index.json").unlink(missing_ok=True)
    assert changed(bronze, *LAYER, "--select", "bronze/a", "--param", "day=2") == ["bronze/a"]
