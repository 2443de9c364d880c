"""What a deploy changes in the workspace, and what it leaves alone."""

import json
import math
import re

import pytest

from deploying import HEADER, MANIFEST, checkout, contents, deploy, jupyter, objects, sent_to, sources, state, writes
from workspace import faults
from workspace.notebook_formats import to_source

ABC = {"bronze/a": "a\n", "bronze/b": "b\n", "bronze/c": "c\n"}


@pytest.fixture
def deployed(project):
    deploy(sources(project, ABC))
    project.workspace.log.clear()
    return project


def saved(project):
    return {name.split("/", 2)[2]: item.content.decode() for name, item in state(project, "saved/").items()}


def test_a_fresh_checkout_uploads_and_reads_only_what_changed(deployed, workspace):
    fresh = checkout(deployed, {**ABC, "bronze/b": "new\n"})
    fresh.run("deploy", "--role", "ci").expect(0, "uploaded bronze/b")
    assert contents(fresh) == {**ABC, "bronze/b": "new\n"}
    read = {request.query["path"].removeprefix(f"{fresh.folder}/") for request in workspace.requests("export")}
    assert read == {MANIFEST, "bronze/b"}
    assert fresh.ops_log[0][1:] == ["ci", "PUSH", "dev", "notebooks: 1 uploaded, 0 removed, 2 unchanged", "ok"]
    assert list(state(fresh, "")) == ["manifest.json"]


def test_a_dry_run_shows_the_plan_and_changes_nothing(deployed):
    fresh = checkout(deployed, {"bronze/a2": "a\n", "bronze/b": "b\n", "bronze/c": "c\n"})
    fresh.run("deploy", "--dry-run").expect(0, "upload   bronze/a2", "remove   bronze/a\n", "2 unchanged")
    plan = deploy(fresh, "--dry-run")
    assert (plan["status"], plan["uploaded"], plan["removed"]) == ("planned", ["bronze/a2"], ["bronze/a"])
    assert writes(fresh) == []
    assert fresh.ops_log == []


def test_a_renamed_notebook_goes_and_a_colleagues_stays(deployed):
    deployed.publish("bronze/theirs", code="mine\n")
    renamed = {"bronze/a2": "a\n", "bronze/b": "b\n", "silver/c": "c\n"}
    assert deploy(checkout(deployed, renamed))["removed"] == ["bronze/a", "bronze/c"]
    assert contents(deployed) == {**renamed, "bronze/theirs": "mine\n"}


def test_leftovers_go_from_a_folder_that_the_sources_no_longer_have(deployed):
    deploy(checkout(deployed, {"01_bronze/a": "a\n"}))
    assert contents(deployed) == {"01_bronze/a": "a\n"}


def test_what_was_deleted_in_the_workspace_comes_back(deployed, workspace):
    workspace.objects.remove(f"{deployed.folder}/bronze")
    deploy(deployed)
    assert contents(deployed) == ABC


@pytest.mark.parametrize("times", [True, False], ids=["with times", "without times"])
def test_an_edit_in_the_browser_stops_the_deploy_before_any_write(project, workspace, times):
    workspace.objects.notebook_times = times
    deploy(sources(project, ABC))
    project.publish("bronze/b", code="edited\n")
    project.source("bronze/a", "new\n")
    workspace.log.clear()
    project.run("deploy", "--dry-run").expect(3, "bronze/b was edited")
    assert "bronze/b" in project.run("deploy", "--json").expect(3, "--force").json["error"]
    assert writes(project) == []
    assert [line[-1] for line in project.ops_log] == ["ok", "fail"]


def test_an_edit_within_the_second_of_the_upload_is_seen_where_times_are_whole_seconds(project, workspace):
    def in_the_same_second(request):
        for name, item in objects(project).items():
            item.modified_at = first_seen.setdefault(name, workspace.clock.epoch_ms() // 1000 * 1000)

    first_seen = {}
    workspace.before(in_the_same_second, "workspace/*", times=math.inf)
    deploy(sources(project, ABC))
    project.publish("bronze/b", code="edited\n")
    project.source("bronze/b", "new\n")
    project.run("deploy").expect(3, "bronze/b was edited")
    assert contents(project)["bronze/b"] == "edited\n"


@pytest.mark.parametrize("name", ["bronze/b", "manifest.json", "lock-", ".saved"])
def test_already_exists_despite_overwrite_is_got_past(deployed, workspace, name):
    deployed.publish("bronze/c", code="edited\n")
    deployed.source("bronze/b", "new\n")
    workspace.inject(faults.error(400, "RESOURCE_ALREADY_EXISTS", "exists"), "workspace/import", when=sent_to(name))
    deploy(deployed, "--force")
    assert contents(deployed) == {**ABC, "bronze/b": "new\n"}
    assert saved(deployed) == {"bronze/c.py.saved": HEADER + "edited\n"}


@pytest.mark.parametrize(
    ("code", "language"), [("# DBTITLE 1,A title\nb\n", "PYTHON"), ("b\n", "R")], ids=["title", "language"]
)
def test_an_edit_outside_the_code_counts_too(deployed, code, language):
    deployed.publish("bronze/b", code=code, language=language)
    deployed.run("deploy").expect(3, "bronze/b was edited")


def test_an_edit_that_the_sources_have_caught_up_with_is_no_conflict(deployed):
    deployed.publish("bronze/b", code="edited\n")
    deployed.source("bronze/b", "edited\n")
    assert deploy(deployed)["unchanged"] == 3


def test_force_saves_a_copy_that_cannot_run_before_it_replaces(deployed, workspace):
    deployed.publish("bronze/b", code="edited\n")
    workspace.objects.put_file(f"{deployed.folder}/conf.yml", "theirs\n")
    deployed.write("notebooks/conf.yml", "ours\n")
    deployed.run("deploy").expect(3, "conf.yml differs")
    deployed.run("deploy", "--force", "--dry-run").expect(0, "save as", "conf.yml.saved")
    result = deploy(deployed, "--force")
    assert contents(deployed) == {**ABC, "conf.yml": "ours\n"}
    assert saved(deployed) == {"bronze/b.py.saved": HEADER + "edited\n", "conf.yml.saved": "theirs\n"}
    assert [workspace.objects.get(path).type for path in result["saved"]] == ["FILE", "FILE"]
    deployed.publish("bronze/b", code="edited again\n")
    deploy(deployed, "--force")
    assert len(state(deployed, "saved/")) == 3


def test_force_replaces_nothing_if_the_copy_cannot_be_saved(deployed, workspace):
    deployed.publish("bronze/b", code="edited\n")
    workspace.inject(faults.error(400, "QUOTA_EXCEEDED", "No room."), "import", when=sent_to(".saved"))
    deployed.run("deploy", "--force").expect(3, "cannot save a copy of", "No room.")
    assert contents(deployed)["bronze/b"] == "edited\n"


@pytest.mark.parametrize(("name", "skip"), [(MANIFEST, 0), ("bronze/b", 0), ("bronze/b", 1)])
def test_a_login_page_is_not_taken_for_what_was_downloaded(deployed, workspace, name, skip):
    def wanted(request):
        return request.query["path"].endswith(name)

    deployed.publish("bronze/b", code="edited\n")
    workspace.inject(faults.html(200, "Log in"), "workspace/export", when=wanted, skip=skip)
    deployed.run("deploy", "--force").expect(3, name, "a web page came instead")
    assert contents(deployed)["bronze/b"] == "edited\n"
    assert saved(deployed) == {}


REWRITES = {
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "more final newlines": lambda text: text + b"\n\n",
    "cell spacing": lambda text: re.sub(rb"\n*(# COMMAND -+)\n*", rb"\n\n\1\n\n", text),
    "bare MAGIC lines": lambda text: text.replace(b"# MAGIC\n", b"# MAGIC \n"),
}


@pytest.mark.parametrize("rewrite", REWRITES.values(), ids=REWRITES)
def test_a_workspace_that_keeps_notebooks_in_its_own_form_shows_no_change(project, workspace, rewrite):
    def store(request):
        for item in objects(project).values():
            if item.jupyter:
                item.content, item.jupyter = to_source(item.content, item.language), False
            item.content = rewrite(item.content.replace(b"\r\n", b"\n"))

    workspace.objects.notebook_times = False
    workspace.objects.drop_prefix = True
    workspace.before(store, "workspace/export", times=math.inf)
    project.source("a", "x = 1\n# COMMAND ----------\n# MAGIC %md\n# MAGIC\n# MAGIC text\n")
    project.write("notebooks/j.ipynb", jupyter("x = 1\ny = 2", "%sql\nSELECT 1"))
    assert "warning" not in project.run("deploy").expect(0).err
    project.run("diff").expect(0)
    assert deploy(project)["unchanged"] == 2


def test_an_edited_leftover_stops_the_deploy_and_is_never_deleted(deployed):
    deployed.publish("bronze/c", code="edited\n")
    (deployed.root / "notebooks/bronze/c.py").unlink()
    deployed.run("deploy").expect(3, "bronze/c was edited")
    deployed.run("deploy", "--force", "--dry-run").expect(0, "leave    bronze/c")
    assert deployed.run("deploy", "--force", "--json").expect(0, "until you delete it").json["left"] == ["bronze/c"]
    assert deploy(deployed)["left"] == []
    assert contents(deployed)["bronze/c"] == "edited\n"


def test_another_projects_folder_needs_force_and_keeps_its_notebooks(deployed):
    other = checkout(deployed, {"bronze/a": "other\n"})
    other.config["project"]["name"] = "billing"
    other.save()
    other.run("deploy").expect(3, "'shop'", "'billing'", "--force")
    assert writes(other) == []
    deploy(other, "--force")
    assert contents(other) == {**ABC, "bronze/a": "other\n"}
    assert saved(other) == {"bronze/a.py.saved": HEADER + "a\n"}
    deployed.run("deploy").expect(3, "'billing'")


@pytest.mark.parametrize("damage", [None, "", '{"version": 1, "proj', "[]", '{"version": 1, "objects": 7}'])
def test_a_missing_or_damaged_manifest_costs_no_data(deployed, workspace, damage):
    path = f"{deployed.folder}/{MANIFEST}"
    workspace.objects.remove(path) if damage is None else workspace.objects.put_file(path, damage)
    deployed.publish("bronze/b", code="edited\n")
    deployed.run("deploy").expect(3, "bronze/b")
    result = deploy(checkout(deployed, {"bronze/a": "a\n", "bronze/b": "edited\n"}))
    assert (result["uploaded"], result["removed"]) == ([], [])
    assert deploy(checkout(deployed, {"bronze/a": "new\n"}))["removed"] == ["bronze/b"]
    assert contents(deployed) == {"bronze/a": "new\n", "bronze/c": "c\n"}


def test_a_manifest_that_cannot_be_read_is_not_taken_for_missing(deployed, workspace):
    workspace.inject(faults.error(403, "PERMISSION_DENIED", "Not for you."), "export", times=9)
    deployed.run("deploy", "--force").expect(3, "manifest", "Not for you.")
    assert writes(deployed) == []


def test_no_name_in_the_manifest_leads_to_a_removal_outside_the_sources(deployed, workspace):
    deployed.publish(".private/a", code="a\n")
    manifest = json.loads(state(deployed, "")["manifest.json"].content)
    record = manifest["objects"]["bronze/a"]
    manifest["objects"].update({".private/a": record, "../other/a": record})
    workspace.objects.put_file(f"{deployed.folder}/{MANIFEST}", json.dumps(manifest))
    assert deploy(deployed)["removed"] == []
    assert contents(deployed) == {**ABC, ".private/a": "a\n"}


def test_a_newer_manifest_is_refused(deployed, workspace):
    workspace.objects.put_file(f"{deployed.folder}/{MANIFEST}", '{"version": 2}')
    deployed.run("deploy", "--force").expect(3, "version 2", "Upgrade")
    assert writes(deployed) == []


def test_what_the_workspace_normalises_never_shows_as_changed(project, workspace):
    workspace.objects.normalise = workspace.objects.drop_prefix = True
    project.source("a", "# DBTITLE 1,One\nx = 1\n# COMMAND ----------\n\n\n\ny = 2\n\n\n")
    project.write("notebooks/j.ipynb", jupyter("x = 1\ny = 2"))
    assert project.run("deploy").expect(0).err == ""
    project.publish("a", code="# DBTITLE 1,One\r\nx = 1\r\n\r\n# COMMAND ----------\r\n\r\ny = 2")
    stored = objects(project)["j"]
    stored.content = jupyter("x = 1\ny = 2\n", kernelspec={"language": "python"}).encode()
    stored.modified_at += 1
    project.run("diff").expect(0)
    assert deploy(project)["unchanged"] == 2


def test_a_change_to_a_jupyter_notebooks_metadata_alone_is_uploaded(project):
    project.write("notebooks/j.ipynb", jupyter("x"))
    deploy(project)
    project.write("notebooks/j.ipynb", jupyter("x", environment="3"))
    deploy(project)
    assert json.loads(objects(project)["j"].content)["metadata"] == {"environment": "3"}


def test_a_name_can_change_between_file_notebook_language_format_and_folder(project):
    for path, content, expected in [
        ("x.py", "plain\n", {"x.py": None}),
        ("x.py", HEADER + "1\n", {"x": "PYTHON"}),
        ("x.r", HEADER + "1\n", {"x": "R"}),
        ("x.ipynb", jupyter("2"), {"x": "PYTHON"}),
        ("x", "plain\n", {"x": None}),
        ("x/y/z.py", HEADER, {"x/y/z": "PYTHON"}),
        ("x.sql", "-- Databricks notebook source\n", {"x": "SQL"}),
        ("x.sql", "SELECT 1\n", {"x.sql": None}),
    ]:
        sources(project, {}).write(f"notebooks/{path}", content)
        deploy(project)
        assert {name: item.language for name, item in objects(project).items()} == expected


def test_a_folder_with_someones_work_in_it_is_not_replaced_even_with_force(deployed):
    deployed.publish("bronze/theirs")
    checkout(deployed, {"bronze": "now a notebook\n"}).run("deploy", "--force").expect(3, "bronze/theirs", "in the way")
    assert writes(deployed) == []


def test_someones_notebook_where_a_folder_is_needed_is_a_conflict(deployed):
    deployed.publish("silver", code="theirs\n")
    deployed.source("silver/d", "d\n")
    deployed.run("deploy").expect(3, "silver differs")
    deploy(deployed, "--force")
    assert contents(deployed) == {**ABC, "silver/d": "d\n"}
    assert saved(deployed) == {"silver.py.saved": HEADER + "theirs\n"}


def test_a_refused_upload_is_reported_with_what_was_done_and_removes_nothing(deployed, workspace):
    workspace.inject(faults.error(400, "QUOTA_EXCEEDED", "No room."), "import", when=sent_to("bronze/z"))
    fresh = checkout(deployed, {"bronze/z": "z\n"})
    result = fresh.run("deploy", "--json").expect(3, "bronze/z", "No room.").json
    assert (result["status"], result["uploaded"], result["removed"]) == ("failed", [], [])
    assert contents(fresh) == ABC
    assert fresh.ops_log[0][-1] == "fail"
    assert state(fresh, "lock-") == {}


@pytest.mark.speed(5)
def test_a_long_deploy_shows_progress_on_a_terminal_only(project):
    sources(project, {f"n{number}": "x\n" for number in range(100)})
    assert re.search(r"Uploading \d+/100", project.run("deploy", terminal=True).expect(0).out)
    assert sources(project, {f"n{number}": "y\n" for number in range(100)}).run("deploy").expect(0).err == ""


def test_diff_shows_each_kind_of_difference_and_writes_nothing(deployed):
    assert deployed.run("diff").expect(0).out == ""
    deployed.publish("bronze/b", "theirs", code="edited\n")
    fresh = checkout(deployed, {"bronze/a": "a\nmore\n", "bronze/b": "b\n"})
    fresh.write("notebooks/j.ipynb", jupyter("x = 1"))
    fresh.write("notebooks/logo.png", b"\x89PNG\0")
    assert fresh.run("diff").expect(1).out == (
        f"--- workspace/bronze/a\n+++ local/bronze/a\n@@ -1,2 +1,3 @@\n {HEADER} a\n+more\n"
        "# bronze/b was edited in the workspace: deploying needs --force\n"
        f"--- workspace/bronze/b\n+++ local/bronze/b\n@@ -1,2 +1,2 @@\n {HEADER}-edited\n+b\n"
        f"--- workspace/bronze/c\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-{HEADER}-c\n"
        "--- /dev/null\n+++ local/j\n@@ -0,0 +1,2 @@\n+# %% python\n+x = 1\n"
        "Binary or large files /dev/null and local/logo.png differ\n"
    )
    found = fresh.run("diff", "--json").expect(1).json
    assert [(each["name"], each["change"], each.get("conflict")) for each in found[:4]] == [
        ("bronze/a", "changed", None),
        ("bronze/b", "changed", "edited"),
        ("bronze/c", "removed", None),
        ("j", "added", None),
    ]
    assert writes(fresh) == []
    assert fresh.ops_log == []
