"""Deploying and then running, in one command."""

import pytest

from deploying import checkout, contents, deploy, sent_to, sources, writes
from workspace import faults

COMMIT = {"bronze/a": "a = 1\n", "silver/b": "b = 1\n"}


def test_a_first_release_deploys_and_then_runs_the_pipeline(project):
    sources(project, COMMIT).run("--pipeline", "--deploy").expect(0, "2 uploaded")
    assert contents(project) == COMMIT
    assert project.ran == ["bronze/a", "silver/b"]
    assert [(line[2], line[-1]) for line in project.ops_log] == [("PUSH", "ok"), ("RUN", "ok")]


def test_the_plan_is_of_the_folder_as_it_will_be(project):
    deploy(sources(project, COMMIT))
    project.publish("bronze/theirs")
    renamed = checkout(project, {"bronze/a2": "a = 1\n", "silver/b": "b = 1\n"})
    renamed.run("--pipeline", "--deploy").expect(0, "warning: bronze/theirs will run too")
    assert project.ran == ["bronze/a2", "bronze/theirs", "silver/b"]


@pytest.mark.parametrize("selection", [["--layer", "bronz"], ["bronze/old"], ["utils.py"]])
def test_a_wrong_selection_is_caught_before_any_upload(project, workspace, selection):
    deploy(sources(project, {"bronze/old": "x = 1\n"}))
    workspace.log.clear()
    sources(project, COMMIT).write("notebooks/utils.py", "")
    project.run(*selection, "--deploy").expect(2)
    assert writes(project) == []


def test_the_cluster_boots_while_the_files_go_up(project, workspace):
    project.set(cluster_id=workspace.clusters.add("cold", state="TERMINATED").id)
    sources(project, COMMIT).run("--pipeline", "--deploy").expect(0)
    [start] = workspace.requests("clusters/start")
    uploads = list(filter(sent_to("bronze/a"), workspace.requests("import")))
    assert start.at < uploads[0].at
    assert len([poll for poll in workspace.requests("clusters/get") if poll.at > uploads[0].at]) > 0


def test_a_dry_run_shows_both_plans(project):
    sources(project, COMMIT).run("--pipeline", "--deploy", "--dry-run").expect(0, "2 to upload", "[2/2] silver/b")
    plan = project.run("--pipeline", "--deploy", "--dry-run", "--json").expect(0)
    assert plan.json["deploy"]["uploaded"] == list(plan.statuses) == list(COMMIT)
    assert writes(project) == []
    assert project.ops_log == []


def test_an_edit_stops_the_release_before_the_cluster_starts(project, workspace):
    project.set(cluster_id=workspace.clusters.add("cold", state="TERMINATED").id)
    deploy(sources(project, COMMIT))
    project.publish("silver/b", code="edited = 1\n")
    project.run("--pipeline", "--deploy").expect(3, "silver/b was edited")
    assert workspace.requests("clusters/start") == workspace.requests("runs/submit") == []
    project.run("--pipeline", "--deploy", "--force").expect(0, "b.py.saved")
    assert contents(project) == COMMIT


def test_an_edit_made_while_a_person_sits_at_the_prompt_is_kept(project, workspace):
    project.set(cluster_id=workspace.clusters.add("cold", state="TERMINATED").id)
    deploy(sources(project, COMMIT))
    project.source("silver/b", "b = 2\n")
    process = project.start("--pipeline", "--deploy", terminal=True)
    process.wait_for("?")
    project.publish("silver/b", code="edited = 1\n")
    process.type("y\n")
    process.wait().expect(3, "silver/b was edited")
    assert contents(project)["silver/b"] == "edited = 1\n"


def test_nothing_runs_if_the_deploy_fails(project, workspace):
    workspace.inject(faults.error(400, "QUOTA_EXCEEDED", "No room."), "import", when=sent_to("silver/b"))
    sources(project, COMMIT).run("--pipeline", "--deploy").expect(3, "No room.")
    assert workspace.requests("runs/submit") == []
    assert [(line[2], line[-1]) for line in project.ops_log] == [("PUSH", "fail"), ("RUN", "fail")]


def test_changed_reuses_everything_after_a_release_and_nothing_after_a_file_changes(project):
    sources(project, dict.fromkeys(COMMIT, "import utils\n")).write("notebooks/utils.py", "x = 1\n")
    release = ["--pipeline", "--deploy", "--changed", "--json"]
    project.run(*release).expect(0)
    assert set(project.run(*release).expect(0).statuses.values()) == {"reused"}
    project.write("notebooks/utils.py", "x = 2\n")
    assert set(project.run(*release).expect(0).statuses.values()) == {"succeeded"}
