"""Deploys to a workspace that adds to what it is given, changes its type, will not give it back, or is slow."""

import hashlib
import json
import math
import signal

import pytest

from deploying import HEADER, MANIFEST, checkout, contents, deploy, jupyter, objects, sent_to, sources, state, writes
from workspace import faults
from workspace.notebook_formats import DATABRICKS

LIMIT = 2000  # on exports, so that what is too large need not be large
DASHBOARD = '{"pages": [{"name": "sales"}], "datasets": []}'


def write(project, name, content):
    project.write(f"notebooks/{name}", content)


def save(project, name, content=None):
    """Saves an object in the workspace as a person would, changed or not."""
    item = objects(project)[name]
    item.content = item.content if content is None else content.encode()
    item.modified_at += 1


def ipynb(code="x = 1", compute=None, **environment):
    return jupyter(code, **{DATABRICKS: {"environmentMetadata": environment or None, "computePreferences": compute}})


def block(*settings):
    return "".join(f"# {line}\n" for line in ["/// script", "[tool.databricks.environment]", *settings, "///"])


def change_manifest(project, change):
    manifest = project.workspace.objects.get(f"{project.folder}/{MANIFEST}")
    document = json.loads(manifest.content)
    change(document["objects"])
    manifest.content = json.dumps(document).encode()


@pytest.mark.parametrize(
    "edit",
    [
        {"dependencies": ["requests"], "environment_version": "2"},
        {"base_environment": "/Shared/base.yaml", "environment_version": "2"},
        {"environment_version": "4"},
        {"compute": {"hardware": {"memory": "HIGH"}}, "environment_version": "2"},
    ],
    ids=["dependency", "base", "version", "hardware"],
)
def test_a_change_to_a_jupyter_notebooks_environment_is_an_edit(project, edit):
    write(project, "a.ipynb", ipynb(environment_version="2"))
    deploy(project)
    save(project, "a", ipynb(**edit))
    write(project, "a.ipynb", ipynb("x = 2", environment_version="2"))
    project.run("deploy").expect(3, "a was edited")
    deploy(project, "--force")
    assert [item.content.decode() for item in state(project, "saved/").values()] == [ipynb(**edit)]


def test_diff_shows_an_added_dependency_and_bringing_it_into_the_source_ends_the_conflict(project):
    write(project, "a.ipynb", ipynb())
    deploy(project)
    save(project, "a", ipynb(dependencies=["requests"]))
    project.run("diff").expect(1, "-dependency = requests")
    write(project, "a.ipynb", ipynb("x = 2", dependencies=["requests"]))
    assert deploy(project)["uploaded"] == ["a"]


def test_an_export_that_states_the_default_environment_is_no_edit(project, workspace):
    workspace.objects.default_environment = "5"
    write(project, "a.py", HEADER + "# DBTITLE 1,Notes\n# MAGIC %md\n# MAGIC Hello\n")
    write(project, "b.sql", "-- Databricks notebook source\nSELECT 1\n")
    write(project, "c.ipynb", ipynb())
    assert project.run("deploy").expect(0).err == ""
    workspace.objects.default_environment = "6"
    for name in "abc":
        save(project, name)
    project.run("diff").expect(0)
    assert deploy(project)["unchanged"] == 3


def test_a_dependency_in_a_script_block_is_an_edit(project):
    deploy(sources(project, {"a": "x = 1\n"}))
    save(project, "a", HEADER + block('environment_version = "5"', 'dependencies = ["requests"]') + "x = 1\n")
    project.run("deploy").expect(3, "a was edited")


def test_a_run_under_a_script_block_is_still_followed(project):
    first = block('environment_version = "5"') + "# MAGIC %run ../lib/setup\n"
    sources(project, {"bronze/a": first, "lib/setup": "x = 1\n"})
    project.run("--layer", "bronze", "--deploy").expect(0)
    project.source("lib/setup", "x = 2\n")
    project.run("--layer", "bronze", "--deploy", "--changed").expect(0)
    assert project.ran == ["bronze/a", "bronze/a"]


def test_an_older_manifest_that_counted_the_script_block_as_code_shows_no_edit(project, workspace):
    workspace.objects.normalise = True
    code = block('environment_version = "5"') + "x = 1\n"
    deploy(sources(project, {"a": code}))
    cells = hashlib.sha256(f"python\0{code}\0".encode()).hexdigest()

    def as_released(records):
        del records["a"]["environment_version"]
        records["a"]["fingerprint"] = hashlib.sha256(f"{cells}PYTHON".encode()).hexdigest()[:32]

    change_manifest(project, as_released)
    save(project, "a")
    assert deploy(sources(project, {"a": "x = 2\n"}))["uploaded"] == ["a"]


@pytest.mark.parametrize("code", ["x = 1", "x = 2"], ids=["same source", "changed source"])
def test_an_older_manifest_without_a_notebooks_dependencies_shows_no_edit(project, workspace, code):
    workspace.objects.default_environment = "5"
    write(project, "a.ipynb", ipynb(dependencies=["requests"]))
    deploy(project)
    change_manifest(project, lambda records: records["a"].pop("notebook_environment"))
    save(project, "a")
    write(project, "a.ipynb", ipynb(code, dependencies=["requests"]))
    assert deploy(project)["uploaded"] == ["a"] * (code == "x = 2")


@pytest.mark.parametrize(
    "name, content",
    [
        ("sales.lvdash.json", DASHBOARD),
        ("low.dbalert.json", '{"query": "sales"}'),
        ("top.dbquery.ipynb", jupyter("SELECT * FROM sales")),
        ("flow.designer.ipynb", jupyter("load('sales')")),
    ],
    ids=["dashboard", "alert", "query", "designer"],
)
def test_a_file_that_becomes_another_type_is_kept_replaced_guarded_and_removed(project, name, content):
    write(sources(project, {"a": "1\n"}), name, content)
    assert project.run("deploy").expect(0).err == ""
    assert objects(project)[name].type not in ("FILE", "NOTEBOOK")
    assert deploy(project)["unchanged"] == 2

    write(project, name, content.replace("sales", "costs"))
    assert deploy(project)["uploaded"] == [name]
    save(project, name, content.replace("sales", "theirs"))
    project.run("diff").expect(1, "theirs")
    project.run("deploy").expect(3, f"{name} was edited")
    deploy(project, "--force")
    assert [b"theirs" in item.content for item in state(project, "saved/").values()] == [True]

    assert deploy(sources(project, {"a": "1\n"}))["removed"] == [name]
    assert list(objects(project)) == ["a"]


@pytest.mark.parametrize("name", ["flow.designer", "top.dbquery"])
def test_an_older_manifest_that_lacks_a_kept_extension_shows_no_edit(project, name):
    write(project, f"{name}.ipynb", jupyter("x = 1"))
    deploy(project)
    change_manifest(project, lambda old: old.update({name: {**old.pop(f"{name}.ipynb"), "format": "jupyter"}}))
    write(project, f"{name}.ipynb", jupyter("x = 2"))
    assert deploy(project)["uploaded"] == [f"{name}.ipynb"]


def test_a_dashboard_that_an_older_manifest_knows_by_its_bytes_stays_until_its_source_changes(project):
    name = "sales.lvdash.json"
    write(project, name, DASHBOARD)
    deploy(project)
    change_manifest(project, lambda records: records[name].update(fingerprint=records[name]["digest"]))
    assert deploy(project)["unchanged"] == 1
    write(project, name, DASHBOARD.replace("sales", "costs"))
    project.run("deploy").expect(3, name)


def test_a_jupyter_notebook_without_metadata_still_becomes_a_notebook(project):
    write(project, "a.ipynb", '{"cells": [], "nbformat": 4}')
    assert project.run("deploy").expect(0).err == ""
    assert {name: item.type for name, item in objects(project).items()} == {"a": "NOTEBOOK"}


@pytest.mark.parametrize(
    "text",
    [f"# Licence\n{HEADER}x = 1\n", f'"""Licence"""\r\n\ufeff{HEADER}', "x = 1\n\n# COMMAND ----------\n\ny = 2\n"],
    ids=["licence", "docstring", "header removed"],
)
def test_a_notebook_is_not_removed_because_its_header_is_no_longer_first(project, workspace, text):
    deploy(sources(project, {"bronze/a": "1\n", "bronze/b": "1\n"}))
    write(project, "bronze/b.py", text.encode())
    workspace.log.clear()
    for command in ["deploy", "--force"], ["--pipeline", "--deploy"]:
        project.run(*command).expect(2, "bronze/b.py", "first line")
    assert writes(project) == [] and project.ran == []


@pytest.fixture
def wheel(project, workspace):
    workspace.objects.export_limit = LIMIT
    write(sources(project, {"a": "1\n"}), "lib.whl", "1" * (LIMIT + 1))
    return project


@pytest.mark.parametrize("stamped", [True, False], ids=["stamped", "older manifest"])
def test_a_file_that_cannot_be_read_back_is_kept_replaced_and_removed(wheel, stamped):
    def deploy_again():
        if not stamped:
            change_manifest(wheel, lambda records: records["lib.whl"].pop("stamp"))
        return deploy(wheel)

    assert wheel.run("deploy").expect(0).err == ""
    assert deploy_again()["unchanged"] == 2
    write(wheel, "lib.whl", "2" * (LIMIT + 2))
    wheel.run("diff").expect(1, "lib.whl differ")
    assert deploy_again()["uploaded"] == ["lib.whl"]
    sources(wheel, {"a": "1\n"})
    assert deploy_again()["removed"] == ["lib.whl"]


def test_someone_elses_file_that_cannot_be_read_is_replaced_only_by_force(wheel):
    deploy(wheel)
    save(wheel, "lib.whl", "3" * (LIMIT + 1))
    wheel.run("deploy").expect(3, "lib.whl", "no copy of it can be saved")
    assert objects(wheel)["lib.whl"].content.startswith(b"3")
    wheel.run("deploy", "--force").expect(0, "without a copy")
    assert objects(wheel)["lib.whl"].content.startswith(b"1")


def test_a_file_that_we_may_not_read_is_not_replaced_without_a_copy(project, workspace):
    deploy(sources(project, {"a": "1\n", "b": "1\n"}))
    denied = faults.error(403, "PERMISSION_DENIED", "Not for you.")
    workspace.inject(denied, "export", when=lambda request: request.query["path"].endswith("/a"), times=math.inf)
    assert deploy(sources(project, {"a": "2\n", "b": "1\n"}))["uploaded"] == ["a"]
    assert deploy(sources(project, {"a": "2\n", "b": "2\n"}))["uploaded"] == ["b"]
    project.publish("a", code="edited\n")
    project.run("deploy", "--force").expect(3, "cannot save a copy")
    assert contents(project)["a"] == "edited\n"


@pytest.mark.speed(20)
def test_a_deploy_killed_after_uploading_what_cannot_be_read_is_finished(wheel, workspace):
    workspace.after(lambda request: wheel.cli.processes[-1].kill(), "import", when=sent_to("lib.whl"))
    wheel.run("deploy").expect(-signal.SIGKILL)
    deploy(wheel)
    assert deploy(wheel)["unchanged"] == 2


@pytest.mark.parametrize("code", ["x = 1", "edited"])
def test_a_jupyter_notebook_with_too_much_output_is_compared_by_its_source(project, workspace, code):
    workspace.objects.export_limit = LIMIT
    write(project, "a.ipynb", ipynb(dependencies=["requests"]))
    deploy(project)
    ran = json.loads(ipynb(code, dependencies=["requests"]))
    ran["cells"][0]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "." * LIMIT}]
    save(project, "a", json.dumps(ran))
    write(project, "a.ipynb", ipynb("x = 2"))
    project.run("deploy").expect(3 if code == "edited" else 0)
    deploy(project, "--force")
    assert [item.content.endswith(b"edited") for item in state(project, "saved/").values()] == [True] * (
        code == "edited"
    )


def slow_to_take_effect(seconds):
    def fault(request, handle, clock):
        clock.sleep(seconds)
        return handle()

    return fault


@pytest.mark.speed(40)
@pytest.mark.parametrize(
    "slow",
    [faults.delayed(6), slow_to_take_effect(6), slow_to_take_effect(25)],
    ids=["late reply", "late effect", "very late"],
)
def test_slow_imports_let_deploys_finish_one_after_the_other(project, workspace, slow):
    workspace.inject(slow, "import", times=math.inf)
    commits = [{"a": f"{number}\n", "b": f"{number}\n", f"only{number}": "x\n"} for number in (1, 2)]
    for process in [each.start("deploy") for each in [checkout(project, commit) for commit in commits]]:
        assert "starting over" not in process.wait().expect(0).err
    assert contents(project) in commits


@pytest.mark.speed(20)
def test_a_workspace_that_slows_down_during_a_deploy_lets_it_finish(project, workspace):
    workspace.inject(slow_to_take_effect(15), "import", skip=2, times=math.inf)
    deploy(sources(project, {"a": "1\n"}))
    assert contents(project) == {"a": "1\n"}


@pytest.mark.speed(40)
def test_a_lock_that_states_a_longer_lease_is_waited_for_longer(project, workspace):
    workspace.objects.put_file(f"{project.folder}/.deploy/lock-1-abcdef01-for-40000ms")
    began = workspace.clock.now()
    sources(project, {"a": "1\n"}).run("deploy").expect(0, "this takes 50 seconds")
    [removal] = [request.at for request in workspace.requests("delete") if "abcdef01" in request.json["path"]]
    assert removal - began >= 50


def test_a_query_that_is_listed_as_a_notebook_is_not_in_its_own_way(project):
    write(project, "top.dbquery.ipynb", jupyter("SELECT 1"))
    deploy(project)
    objects(project)["top.dbquery.ipynb"].type = "NOTEBOOK"
    assert deploy(project)["unchanged"] == 1


@pytest.mark.parametrize("name, mark", [("b.py", "#"), ("b.scala", "//"), ("b.R", "#"), ("b.SQL", "--")])
def test_a_notebook_of_one_cell_under_a_licence_stops_the_run_that_would_have_had_it(project, name, mark):
    sources(project, {"bronze/a": "1\n", "silver/c": "1\n"})
    write(project, f"bronze/{name}", f"{mark} Licence\n{mark} Databricks notebook source\nx\n")
    project.run("--layer", "bronze", "--deploy").expect(2, f"bronze/{name}", "first line")
    project.run("--layer", "silver", "--deploy").expect(0)
    project.run("--layer", "bronze").expect(2, f"bronze/{name}")
    assert project.ran == ["silver/c"]


def test_a_designer_file_in_a_layer_runs_and_a_query_is_said_to_be_left_out(project):
    write(project, "bronze/flow.designer.ipynb", jupyter("x = 1"))
    write(project, "bronze/top.dbquery.ipynb", jupyter("SELECT 1"))
    for flags in ["--deploy"], []:
        project.run("--layer", "bronze", *flags).expect(0, "bronze/top.dbquery.ipynb", "a saved query")
    assert project.ran == ["bronze/flow.designer.ipynb"] * 2


def test_an_upload_that_lands_under_another_name_fails_the_deploy(project, workspace):
    def rename(*_):
        workspace.objects.remove(f"{project.folder}/odd.json")
        workspace.objects.put_file(f"{project.folder}/odd", "{}")

    write(sources(project, {"a": "1\n"}), "odd.json", "{}")
    workspace.inject(faults.after(rename), "workspace/import", when=sent_to("odd.json"))
    project.run("deploy").expect(3, "odd.json is not there after its upload", "another name")
    assert "odd.json" in deploy(project)["uploaded"]


def test_a_replaced_file_that_is_listed_without_a_time_counts_as_changed(project, workspace):
    def run_with(content=None):
        if content:
            workspace.objects.remove(rules)
            workspace.objects.put_file(rules, content).modified_at = None
        return project.run("--layer", "bronze", "--changed", "--json").expect(0).statuses["bronze/a"]

    rules = f"{project.folder}/bronze/rules.py"
    project.publish("bronze/a", code="import rules\n")
    workspace.objects.put_file(rules)
    assert [run_with("RATE = 7"), run_with(), run_with("RATE = 8")] == ["succeeded", "reused", "succeeded"]
