"""`doctor` finds what would stop a run, and says how to fix it."""

import math

import pytest

from workspace import USER, faults


def verdicts(result):
    return {check["name"]: check["status"] for check in result.json["checks"]}


def failures(result):
    return [name for name, status in verdicts(result).items() if status != "ok"]


def test_a_healthy_project_passes_and_nothing_is_changed(bronze, workspace, cluster):
    cluster.become("TERMINATED")
    bronze.run("doctor").expect(0, USER, bronze.folder, "3 notebooks", "etl-shared", "a run starts it")
    names = ["configuration", "credentials", "identity", "folder", "pipeline", "cluster", "permissions"]
    assert verdicts(bronze.run("doctor", "--json").expect(0)) == dict.fromkeys(names, "ok")
    assert {request.method for request in workspace.log} == {"GET"}
    assert bronze.ops_log == []


def test_a_project_that_has_yet_to_be_deployed_is_healthy(project):
    project.source("bronze/a")
    project.run("doctor").expect(0, "does not exist yet", "databricks-run deploy --env dev")


def test_a_project_that_is_only_run_by_layer_is_healthy(bronze):
    bronze.publish("finance/a", "silver/a")
    bronze.run("--pipeline", "--dry-run").expect(2, "finance")
    bronze.run("doctor").expect(0, "finance")


def test_outside_a_project_the_login_is_checked(cli):
    cli("doctor").expect(0, "no project here", USER)


def deny(on):
    return lambda project: project.workspace.inject(faults.error(403, "PERMISSION_DENIED", "no"), on, times=math.inf)


AILMENTS = {
    "a slip": (lambda p: p.set(pipline_order=["bronze"]), "configuration", 2, "Did you mean 'pipeline_order'?"),
    "a variable": (lambda p: p.set(parameters={"day": "${DAY}"}), "configuration", 2, "Export it"),
    "no token": (lambda p: p.cli.env.pop("DATABRICKS_TOKEN"), "credentials", 2, "databricks auth login"),
    "a bad token": (lambda p: p.workspace.auth.tokens.clear(), "identity", 3, "Make a new one"),
    "no answer": (lambda p: p.workspace.outage(), "identity", 3, "VPN"),
    "no folder": (lambda p: p.set(workspace_path="/Shared/none"), "folder", 3, "databricks-run deploy --env dev"),
    "not a folder": (lambda p: p.set(workspace_path=f"{p.folder}/bronze/a"), "folder", 3, "Set workspace_path"),
    "a closed folder": (deny("workspace/*"), "folder", 3, "Can Run"),
    "a stale order": (lambda p: p.set(pipeline_order=["gone"]), "pipeline", 2, "gone"),
    "no compute": (lambda p: p.set(cluster_id=None), "cluster", 2, "etl-shared"),
    "no such cluster": (lambda p: p.set(cluster_id="other"), "cluster", 2, "etl-shared"),
    "a job's cluster": (lambda p: p.cluster.fields.update(cluster_source="JOB"), "cluster", 3, "all-purpose"),
    "a closed cluster": (deny("clusters/*"), "cluster", 3, "Can Restart"),
    "no jobs scope": (deny("jobs/*"), "permissions", 3, "scopes include jobs"),
    "someone's cluster": (lambda p: p.cluster.fields.update(single_user_name="b@example.com"), "permissions", 3, USER),
}


@pytest.mark.parametrize(("afflict", "check", "code", "fix"), AILMENTS.values(), ids=AILMENTS)
def test_each_failure_has_its_fix(bronze, afflict, check, code, fix):
    afflict(bronze)
    assert failures(bronze.run("doctor", "--json").expect(code, fix)) == [check]


def test_independent_failures_are_all_shown(project):
    project.set(cluster_id="other")
    assert project.run("doctor").expect(3, "deploy", "no cluster has").out.count("FAIL") == 2


def test_the_local_engine_needs_python_and_sources_but_no_workspace(project, cli, workspace):
    assert failures(project.run("doctor", "--json", environment="local").expect(2)) == ["pipeline"]
    project.source("bronze/a")
    project.run("doctor", environment="local", env={"DATABRICKS_TOKEN": None}).expect(0, "python3 3.", "1 notebook,")
    project.run("doctor", environment="local", env={"PATH": cli.home}).expect(3, "Install Python")
    assert workspace.log == []
