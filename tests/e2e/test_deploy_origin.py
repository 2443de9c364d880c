"""Users can see which code runs: who deployed it and from which commit, and whether it lacks their local edits."""

import json

import pytest

from deploying import HEADER, MANIFEST, checkout, deploy, git, jupyter, sent_to, sources, state
from planning import Plan, job
from workspace import USER, faults

LAYER = ("--layer", "bronze")
DENIED = faults.error(403, "PERMISSION_DENIED", "Not allowed.")
STALE = "differs from the one in the workspace"


def commit(project):
    git(project, "add", "--all")
    git(project, "commit", "--allow-empty", "--message", "work")
    return git(project, "rev-parse", "HEAD")


def origin(project):
    return json.loads(state(project, "manifest")["manifest.json"].content)["deployed"]


@pytest.fixture
def shop(project):
    git(sources(project, {"bronze/a": "a = 1\n", "silver/b": "b = 1\n"}), "init")
    return project


def test_diff_history_and_the_report_say_where_the_code_came_from(shop):
    head = commit(shop)
    release = shop.run(*LAYER, "--deploy", "--json").expect(0)
    released = release.json
    assert released["deployed"] == origin(shop) and "Last deployed" not in release.err
    assert origin(shop) == {"by": USER, "at": origin(shop)["at"], "commit": head, "dirty": False}
    commit(shop)
    phrase = f"{origin(shop)['at']} by {USER}, from commit {head[:10]}\n"
    shop.run("diff").expect(0, phrase)
    shop.run(*LAYER).expect(0, phrase)
    shop.run("history", released["id"]).expect(0, phrase)
    assert [past["deployed"] for past in shop.run("history", "--json").json] == [origin(shop)] * 2


def test_the_commit_is_brought_up_to_date_without_an_upload(shop):
    commit(shop)
    deploy(shop)
    deploy(shop)  # which finds the ops.log of the first
    assert not origin(shop)["dirty"]
    shop.source("bronze/new")
    deploy(shop)
    shop.run("diff").expect(0, "with uncommitted changes")
    head = commit(shop)
    assert deploy(shop)["uploaded"] == []
    assert (origin(shop)["commit"], origin(shop)["dirty"]) == (head, False)


def test_the_runs_own_reports_are_neither_deployed_nor_uncommitted_changes(shop):
    commit(shop)
    reports = ("--junit", "notebooks.xml", "--html", "notebooks/report.html")
    for uploaded in (["bronze/a", "silver/b"], []):  # the second finds the reports of the first
        report = shop.run(*LAYER, "--deploy", *reports, "--json").expect(0).json
        assert report["deploy"].get("uploaded", []) == uploaded and not origin(shop)["dirty"]
        assert "bronze/a" in (shop.root / "notebooks/report.html").read_text()


def test_a_deploy_that_failed_is_not_passed_off_as_its_commit(shop, workspace):
    commit(shop)
    workspace.inject(DENIED, "workspace/import", when=sent_to("silver/b"))
    shop.run("deploy").expect(3)
    shop.run("diff").expect(1, "that deploy has not finished")
    deploy(shop)
    assert "unfinished" not in origin(shop)


def test_a_token_that_may_not_ask_whose_it_is_can_deploy(shop, workspace):
    workspace.inject(DENIED, "scim/v2/Me", times=100)
    deploy(shop)
    assert list(origin(shop)) == ["at"]


def test_a_manifest_that_cannot_be_read_does_not_stop_a_run(shop, workspace):
    deploy(shop)
    workspace.objects.put_file(f"{shop.folder}/{MANIFEST}", "<html>")
    assert "deployed" not in shop.run(*LAYER, "--json").expect(0).json


@pytest.mark.parametrize("selection", [LAYER, ("bronze/a",), (*LAYER, "--changed"), (*LAYER, "--dry-run")])
def test_a_run_without_a_deploy_warns_of_local_edits(shop, selection):
    shop.run(*LAYER, "--deploy").expect(0)
    shop.source("silver/b", "b = 2\n")
    assert STALE not in shop.run(*selection).expect(0).text
    shop.source("bronze/a", "a = 2\n")
    shop.run(*selection).expect(0, f"bronze/a {STALE}", "--deploy")
    assert STALE not in shop.run(*selection, "--deploy").expect(0).text


@pytest.mark.parametrize("selection", [LAYER, ("--pipeline", "--changed")])
def test_a_run_without_a_deploy_warns_of_edited_modules_and_new_notebooks(shop, selection):
    shop.source("bronze/a", "import rules\n")
    shop.write("notebooks/bronze/rules.py", "RATE = 1\n")
    deploy(shop)
    shop.write("notebooks/notes.txt", "nothing reads this")
    assert "warning" not in shop.run(*selection).expect(0).err
    shop.write("notebooks/bronze/rules.py", "RATE = 2\n")
    shop.source("bronze/new")
    shop.source("gold/new")
    missing = "bronze/new" if selection == LAYER else "bronze/new, gold/new"
    shop.run(*selection).expect(0, f"bronze/rules.py {STALE}", f"does not have {missing} yet")


def test_an_edit_in_the_workspace_of_an_included_notebook_is_warned_of(shop):
    shop.source("bronze/a", "# MAGIC %run ../silver/b\n")
    deploy(shop)
    shop.publish("silver/b", code="b = 2\n")
    shop.run(*LAYER).expect(0, f"silver/b {STALE}")


def test_what_a_deploy_would_not_change_is_not_stale(shop):
    shop.overlay["transforms"] = [{"pattern": "prod", "replace": "dev"}]
    shop.save()
    shop.write("notebooks/bronze/a.py", "\ufeff" + (HEADER + "a = 'prod'\n").replace("\n", "\r\n"))
    shop.write("notebooks/bronze/j.ipynb", jupyter("j = 'prod'\n", "print(j)"))
    shop.source("bronze/patched", "p = 1\n")
    shop.write("patches/dev/notebooks/bronze/patched.py", HEADER + "p = 2\n")
    deploy(shop)
    shop.publish("bronze/only_there")
    assert STALE not in shop.run(*LAYER).expect(0).text


@pytest.mark.parametrize("git_folder", ["/Repos/tester/shop", "/Users/tester@example.com/shop"])
@pytest.mark.parametrize("below", ["", "/not/there/yet"])
def test_a_first_deploy_into_a_git_folder_is_refused(shop, workspace, git_folder, below):
    workspace.objects.put_git_folder(git_folder)
    shop.set(workspace_path=f"/Workspace{git_folder}{below}")
    shop.run("deploy", "--force").expect(3, f"{git_folder} is a Git folder")
    shop.run(*LAYER, "--deploy").expect(3, "Git folder")
    assert workspace.objects.imports == []


def test_a_git_folder_that_has_been_deployed_to_still_can_be(shop, workspace):
    deploy(shop)
    workspace.objects.put_git_folder(shop.folder)
    shop.source("bronze/a", "a = 2\n")
    assert deploy(shop)["uploaded"] == ["bronze/a"]


def test_a_stale_notebook_is_found_whatever_its_file_is_called(project):
    project.overlay["exclude"] = ["paired.py"]
    project.save()
    project.source("bronze/paired")
    for code, flags in (("1", ["--deploy"]), ("2", [])):
        project.write("notebooks/bronze/paired.ipynb", jupyter(code))
        project.write("notebooks/bronze/x.designer.ipynb", jupyter(code))
        result = project.run("--layer", "bronze", *flags).expect(0)
    assert "the local copy of bronze/paired, bronze/x.designer.ipynb differs" in result.err


def test_a_large_plan_reads_the_checkout_only_where_that_is_what_the_workspace_holds(project, workspace):
    first = {f"bronze/n{number:02}": job(to=f"t{number:02}") for number in range(24)}
    readers = {f"silver/{name}": job("t00") for name in ("edited_here", "edited_there", "same")}
    sources(project, first | readers | {"silver/importer": "import lib.tables\n" + job("t00")})
    project.write("notebooks/lib/tables.py", "NAME = 't00'\n")
    deploy(project)
    project.source("silver/edited_here", job("t01"))
    project.publish("silver/edited_there", code=job("t02"))
    workspace.log.clear()
    plan = Plan(project)
    exported = {request.query["path"].rpartition("/shop/")[2] for request in workspace.requests("workspace/export")}
    assert {name for name in exported if name.startswith(("silver/", "lib/"))} == {
        "silver/edited_here",
        "silver/edited_there",
    }
    assert (plan.needs["silver/edited_here"], plan.needs["silver/edited_there"]) == (["bronze/n00"], ["bronze/n02"])
    assert (plan.needs, plan.barriers) == (Plan(checkout(project, {})).needs, {})


def test_an_environment_does_not_run_code_that_lacks_its_transforms(shop):
    shop.config["environments"]["qa"] = shop.config["environments"]["dev"]
    shop.overlay["transforms"] = [{"pattern": "a = 1", "replace": "a = 'dev'"}]
    shop.save()
    deploy(shop)
    dev = (shop.root / "overlays/dev.yaml").read_text()
    shop.write("overlays/qa.yaml", dev.replace("'dev'", "'qa'"))
    for selection in (LAYER, ["bronze/a"]):
        shop.run(*selection, environment="qa").expect(3, "holds the code of the environment 'dev'")
    assert shop.ran == []
    for overlay in (dev, dev.partition("transforms")[0]):
        shop.write("overlays/qa.yaml", overlay)
        shop.run(*LAYER, "--dry-run", environment="qa").expect(0)
    shop.write("patches/qa/notebooks/bronze/a.py", "# Databricks notebook source\na = 'qa'\n")
    shop.run(*LAYER, environment="qa").expect(3, "holds the code of the environment 'dev'")
