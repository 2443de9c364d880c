"""`pipelines`: listing, starting, following and stopping updates."""

import signal
import threading

import pytest

from support import PATIENCE
from workspace import FOREVER, faults

START = "POST pipelines/*/updates"


@pytest.fixture
def pipeline(workspace):
    return workspace.pipelines.add("Tom's 100% orders")


def test_pipelines_and_updates_are_listed_and_shown(cli, workspace, pipeline):
    workspace.page_size = 1
    workspace.pipelines.add("other")
    failed, latest = pipeline.start(0, "FAILED", full_refresh=True), pipeline.start(0)
    cli("pipelines", "list").expect(0, pipeline.name, "other", "COMPLETED")
    for text in (pipeline.name, pipeline.id, pipeline.url, f"{workspace.url}/#joblist/pipelines/{pipeline.id}"):
        assert cli("pipelines", "get", text, "--json").expect(0).json["pipeline_id"] == pipeline.id
    cli("pipelines", "get", pipeline.id).expect(0, "triggered, production", latest.id)
    assert cli("pipelines", "updates", pipeline.name, "--json").json == [latest.document(), failed.document()]
    cli("pipelines", "updates", pipeline.id).expect(0, "full refresh")
    cli("pipelines", "get", pipeline.id, failed.id).expect(0, "FAILED", "TABLE_OR_VIEW_NOT_FOUND")


def test_an_update_is_followed_and_logged(project, workspace, pipeline):
    result = project.run("pipelines", "start", pipeline.name, "--json").expect(0)
    (update,) = pipeline.updates
    assert (result.json["update_id"], result.json["state"], update.options) == (update.id, "COMPLETED", {})
    assert f"/pipelines/{pipeline.id}/updates/{update.id}" in result.err
    assert project.ops_log[0][2:] == [
        "START",
        "dev",
        f"pipeline {pipeline.name} ({pipeline.id}): refresh, update {update.id}",
        "ok",
    ]


def test_selections_reach_the_update(cli, pipeline):
    options = ["--refresh", "a, b", "--refresh", "c", "--full-refresh-table", "d", "--reset-checkpoint", "x.y.e"]
    cli("pipelines", "start", pipeline.id, *options, "--validate-only").expect(0)
    assert pipeline.updates[0].options == {
        "refresh_selection": ["a", "b", "c"],
        "full_refresh_selection": ["d"],
        "reset_checkpoint_selection": ["x.y.e"],
        "validate_only": True,
    }


def test_a_selection_never_widens_to_everything(cli, pipeline):
    cli("pipelines", "start", pipeline.id, "--full-refresh", "--refresh", "a").expect(2, "--full-refresh-table")
    cli("pipelines", "start", pipeline.id, "--full-refresh-table", " ").expect(2)
    assert pipeline.updates == []


@pytest.mark.parametrize("options", [["--full-refresh"], ["--full-refresh-table", "a"], ["--reset-checkpoint", "a"]])
def test_a_reset_asks_on_a_terminal(cli, pipeline, options):
    for reply, code in (("\n", 3), ("y\n", 0)):
        process = cli.start("pipelines", "start", pipeline.id, *options, terminal=True)
        process.wait_for("[y/N]")
        assert pipeline.updates == []
        process.type(reply)
        process.wait().expect(code)
    assert len(pipeline.updates) == 1


def test_a_script_and_yes_are_not_asked(cli, pipeline):
    cli("pipelines", "start", pipeline.id, "--full-refresh").expect(0)
    cli("pipelines", "start", pipeline.id, "--full-refresh", "--yes", terminal=True).expect(0)
    assert [update.options for update in pipeline.updates] == [{"full_refresh": True}] * 2


def test_a_failure_shows_the_exceptions_of_that_update_only(cli, workspace, pipeline):
    workspace.page_size = 1
    pipeline.start(0, "FAILED")
    pipeline.result, pipeline.exceptions = "FAILED", [{"class_name": "ValueError", "message": "bad day"}]
    result = cli("pipelines", "start", pipeline.id).expect(1, "is FAILED", "ValueError: bad day")
    assert "TABLE_OR_VIEW_NOT_FOUND" not in result.text


def test_a_cancelled_update_fails_even_without_its_events(cli, workspace, pipeline):
    pipeline.result = "CANCELED"
    workspace.inject(faults.error(403, "PERMISSION_DENIED", "No."), "events")
    cli("pipelines", "start", pipeline.id).expect(1, "is CANCELED", "events cannot be read")


def test_an_active_update_is_left_alone(cli, pipeline):
    active = pipeline.start(FOREVER)
    cli("pipelines", "start", pipeline.id).expect(3, active.id)
    assert active.active


@pytest.mark.parametrize("fault", [faults.lost_reply, faults.cut_json, faults.html(504), faults.reply(200, {})])
def test_a_start_is_never_resent_blindly(cli, workspace, pipeline, fault):
    workspace.inject(fault, START)
    cli("pipelines", "start", pipeline.id).expect(4, "unknown", f"pipelines updates {pipeline.id}")
    assert len(workspace.requests(START)) == 1


def test_a_start_that_was_turned_away_is_sent_again(cli, workspace, pipeline):
    workspace.inject(faults.throttled(1), START)
    cli("pipelines", "start", pipeline.id).expect(0)
    assert len(pipeline.updates) == 1


@pytest.mark.speed(1)
def test_a_signal_during_the_starting_request_stops_the_update(cli, workspace, pipeline):
    pipeline.hold()
    signalled = threading.Event()
    workspace.after(lambda request: signalled.wait(PATIENCE), START)
    process = cli.start("pipelines", "start", pipeline.id)
    process.wait_until(lambda: pipeline.updates)
    process.signal(signal.SIGINT)
    signalled.set()
    process.wait().expect(130, "has ended")
    assert pipeline.updates[0].state == "CANCELED"


def test_an_update_is_left_going_and_then_stopped(project, pipeline):
    pipeline.hold()
    update_id = project.run("pipelines", "start", pipeline.id, "--no-wait", "--json").expect(0).json["update_id"]
    assert pipeline.active.id == update_id
    project.run("pipelines", "stop", pipeline.name).expect(0, "CANCELED")
    assert not pipeline.active
    assert [line[2] for line in project.ops_log] == ["START", "STOP"]
