"""`watch` on jobs and pipelines: what is reported, and that it is reported once."""

import json
import os
import signal
from datetime import datetime

import pytest

from support import wait_until
from watching import ended_run, events, told
from workspace import FOREVER, Behaviour, fails, faults

HOUR = 3_600_000
DAY = 24 * HOUR
ALL = ["--events", "runStarted,runSucceeded,runFailed"]
ALL_UPDATES = ["--events", "updateStarted,updateCompleted", "--events", "updateFailed"]
DENIED = faults.error(403, "PERMISSION_DENIED", "User does not have permission.")


@pytest.fixture
def job(workspace):
    return workspace.jobs.add("nightly")


@pytest.fixture
def pipeline(workspace):
    return workspace.pipelines.add("orders")


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state" / "watch.json"


@pytest.fixture
def poll(cli, state):
    """One poll, as from cron. It returns what was printed."""
    return lambda *arguments: cli("watch", "--once", "--state", state, *arguments).expect(0).out


def now(workspace):
    return workspace.clock.epoch_ms()


def millis(text):
    assert len(text) == len("2027-01-02T09:30:00.000Z") and text.endswith("Z")
    return round(datetime.fromisoformat(text).timestamp() * 1000)


def burst(workspace, job, count):
    """That many runs, which started and ended since this was called."""
    start = now(workspace) + 1
    times = [start + index // 10 for index in range(count)]
    runs = [workspace.runs.record(job_id=job.id, start_time=at, end_time=at + 1) for at in times]
    wait_until(lambda: now(workspace) > times[-1] + 2)
    return runs


def start_watching(cli, *arguments):
    process = cli.start("watch", "--interval", 1, *arguments)
    process.wait_for("Watching all jobs")
    return process


def test_a_failed_run_has_the_shape_of_n8ns_trigger(workspace, job, poll):
    poll()
    parameters = [{"name": "day", "default": "x", "value": ""}, {"name": "a.b", "default": "007"}]
    run = ended_run(workspace, job, behaviour=fails(), trigger="PERIODIC", queue_duration=0, job_parameters=parameters)
    started, failed = events(poll(*ALL))
    timing = failed.pop("timing")
    assert failed == {
        "event": "runFailed",
        "job": {"id": job.id},
        "run": {
            "id": run.id,
            "name": "nightly",
            "url": run.url,
            "trigger": "PERIODIC",
            "creator": run.fields["creator_user_name"],
            "parameters": {"day": "", "a.b": "007"},
        },
        "result": {
            "state": "TERMINATED",
            "code": "RUN_EXECUTION_ERROR",
            "type": "CLIENT_ERROR",
            "message": "Workload failed, see run output for details",
        },
    }
    assert millis(timing["startedAt"]) == workspace.clock.epoch_ms(run.created)
    assert millis(timing["endedAt"]) - millis(timing["startedAt"]) == timing["durationMs"]
    assert timing["queuedMs"] == 0
    start = {"startedAt": timing["startedAt"], "queuedMs": 0}
    assert started == {"event": "runStarted", "job": failed["job"], "run": failed["run"], "timing": start}


def test_only_success_succeeds_and_the_default_is_the_two_endings(workspace, job, poll):
    poll()
    results = ["SUCCESS", "SUCCESS_WITH_FAILURES", "CANCELED", "TIMEDOUT", "UNHEARD_OF", None]
    runs = [ended_run(workspace, job, behaviour=Behaviour(result=result)) for result in results]
    workspace.runs.record(job_id=job.id)
    assert told(poll()) == [("runSucceeded", runs[0].id)] + [("runFailed", run.id) for run in runs[1:]]


def test_history_and_other_jobs_are_not_reported(workspace, job, poll):
    ended_run(workspace, job)
    assert poll("--job", "nightly", *ALL) == ""
    ended_run(workspace, workspace.jobs.add("other"))
    run = ended_run(workspace, job)
    assert told(poll("--job", job.url, *ALL)) == [("runStarted", run.id), ("runSucceeded", run.id)]
    assert poll("--job", job.id, *ALL) == ""


def test_a_run_that_lasts_days_is_reported_and_costs_an_idle_poll_nothing(workspace, job, poll):
    long = workspace.runs.record(job_id=job.id, start_time=now(workspace) - 3 * DAY)
    for index in range(1, 500):
        workspace.runs.record(job_id=job.id, end_time=now(workspace) - index * 1000)
    assert poll(*ALL) == poll(*ALL) == ""
    assert len(workspace.log) == 6
    long.finish()
    burst(workspace, job, 30)  # they push it off the first page
    assert told(poll(*ALL)).count(("runSucceeded", long.id)) == 1
    assert poll(*ALL) == ""


def test_runs_that_are_listed_late_are_reported(workspace, job, poll):
    old = workspace.runs.record(job_id=job.id, start_time=now(workspace) - 2 * DAY, listed=False)
    poll()
    late = ended_run(workspace, job, listed=False)
    burst(workspace, job, 40)
    assert len(told(poll())) == 40
    old.finish()
    for run in (old, late):
        workspace.runs.reveal(run)
    assert told(poll()) == [("runSucceeded", late.id), ("runSucceeded", old.id)]


def test_a_long_run_that_was_never_seen_going_is_found_behind_pages_of_later_ones(workspace, job, poll):
    long = workspace.runs.record(job_id=job.id, start_time=now(workspace) - 2 * DAY, listed=False)
    poll()
    long.finish()
    burst(workspace, job, 40)
    assert len(told(poll())) == 40
    workspace.runs.reveal(long)
    assert told(poll()) == [("runSucceeded", long.id)]
    assert poll() == ""


def test_a_listing_in_another_order_hides_nothing_and_is_not_read_whole(workspace, job, poll):
    workspace.runs.order = lambda run: -run.created
    for index in range(1, 60):
        workspace.runs.record(job_id=job.id, end_time=now(workspace) - index * DAY)
    poll()
    run = ended_run(workspace, job)
    assert told(poll()) == [("runSucceeded", run.id)]
    assert not any("page_token" in request.query for request in workspace.log)


def test_more_than_a_thousand_runs_between_polls_and_then_a_cheap_idle_poll(workspace, job, poll):
    poll()
    runs = burst(workspace, job, 1100)
    assert told(poll()) == [("runSucceeded", run.id) for run in runs]
    workspace.log.clear()
    assert poll() == ""
    assert len(workspace.log) == 3


def test_a_run_hidden_by_shifting_pages_is_found_in_the_same_poll(workspace, job, poll):
    poll()
    runs = burst(workspace, job, 60)
    workspace.before(lambda _: workspace.runs.all.remove(runs[-1]), when=lambda r: "page_token" in r.query)
    assert told(poll()) == [("runSucceeded", run.id) for run in runs]


def test_a_repair_reports_nothing_again(workspace, job, poll):
    forgotten = workspace.runs.record(
        job_id=job.id, start_time=now(workspace) - DAY, end_time=now(workspace) - 5 * HOUR, behaviour=fails()
    )
    poll()
    recent = ended_run(workspace, job, behaviour=fails())
    assert told(poll()) == [("runFailed", recent.id)]
    for run in (recent, forgotten):
        run.repair(Behaviour(seconds=FOREVER))
    assert poll(*ALL) == ""
    workspace.runs.release()
    assert poll(*ALL) == ""


@pytest.mark.parametrize("gone", [faults.error(400, "INVALID_PARAMETER_VALUE", "Run 1 does not exist."), DENIED])
def test_a_deleted_run_is_given_up_with_a_warning(cli, workspace, job, poll, state, gone):
    run = workspace.runs.record(job_id=job.id)
    poll()
    workspace.runs.all.remove(run)
    workspace.inject(gone, "runs/get", times=FOREVER)
    cli("watch", "--once", "--state", state).expect(0, f"{run.id} was deleted")
    assert poll() == ""
    assert len(workspace.requests("runs/get")) == 1


@pytest.mark.parametrize("skew", [-2 * HOUR, 2 * HOUR])
def test_the_servers_clock_counts_not_ours(workspace, job, poll, skew):
    workspace.clock.epoch += skew / 1000
    ended_run(workspace, job)
    assert poll(*ALL) == ""
    run = ended_run(workspace, job)
    assert told(poll(*ALL)) == [("runStarted", run.id), ("runSucceeded", run.id)]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_continues_where_it_stopped(cli, workspace, job, poll, state, stop):
    process = start_watching(cli, "--state", state, *ALL)
    run = workspace.runs.record(job_id=job.id)
    process.wait_for("runStarted")
    polls = len(workspace.log)
    process.wait_until(lambda: len(workspace.log) > polls)
    process.signal(stop)
    assert process.wait().code in (-signal.SIGKILL, 128 + signal.SIGTERM)
    run.finish()
    assert told(process.out + poll(*ALL)) == [("runStarted", run.id), ("runSucceeded", run.id)]


def test_a_kill_while_output_is_blocked_loses_nothing(cli, workspace, job, poll, state):
    poll()
    runs = burst(workspace, job, 400)  # more than a pipe holds
    reader, writer = os.pipe()
    process = cli.start("watch", "--state", state, stdout=writer)
    os.close(writer)
    process.wait_until(lambda: state.read_text().count("\nprint") > 20)
    process.kill()
    with os.fdopen(reader) as pipe:
        before = told(pipe.read())
    after = told(poll())
    assert before and after
    # Only the line that was being written may come twice.
    assert before + after[before[-1] == after[0] :] == [("runSucceeded", run.id) for run in runs]


def test_events_that_cannot_be_printed_are_kept(cli, workspace, job, poll, state):
    poll()
    run = ended_run(workspace, job)
    reader, writer = os.pipe()
    os.close(reader)
    cli("watch", "--state", state, stdout=writer).expect(1, "cannot write to standard output")
    os.close(writer)
    assert told(poll()) == [("runSucceeded", run.id)]


def test_an_outage_is_waited_out(cli, workspace, job):
    process = start_watching(cli)
    outage = workspace.outage()
    run = ended_run(workspace, job)
    process.wait_for("waiting for the workspace")
    outage.end()
    process.wait_for("The workspace is back")
    assert process.wait_until(lambda: told(process.out)) == [("runSucceeded", run.id)]


def test_a_restart_during_an_outage_waits_too(cli, workspace, job, poll, state):
    poll("--job", "nightly")
    run = ended_run(workspace, job)
    outage = workspace.outage()
    process = cli.start("watch", "--job", "nightly", "--state", state, "--interval", 1)
    process.wait_for("waiting for the workspace")
    outage.end()
    assert process.wait_until(lambda: told(process.out)) == [("runSucceeded", run.id)]


def test_a_poll_that_fails_halfway_loses_nothing(cli, workspace, job, poll, state):
    poll()
    runs = burst(workspace, job, 100)
    rule = workspace.inject(faults.error(), times=FOREVER, when=lambda request: "page_token" in request.query)
    assert cli("watch", "--once", "--state", state).expect(3).out == ""
    rule.end()
    assert len(told(poll())) == len(runs)


def test_an_unreachable_workspace_fails_at_the_start(cli, workspace):
    workspace.outage()
    cli("watch").expect(3)


@pytest.mark.parametrize(
    "option, denied", [("--job", "jobs/get"), ("--job", "runs/list"), ("--pipeline", "pipelines/*/updates")]
)
def test_a_missing_permission_names_the_grant(cli, workspace, job, pipeline, option, denied):
    workspace.inject(DENIED, denied, times=FOREVER)
    subject = job if option == "--job" else pipeline
    cli("watch", option, subject.id).expect(3, f"Can View (CAN_VIEW) on the {option[2:]}")


def test_a_second_watcher_on_one_state_file_is_refused(cli, workspace, state, tmp_path):
    start_watching(cli, "--state", state)
    (tmp_path / "link").symlink_to(state)
    for path in (state, tmp_path / "link"):
        cli("watch", "--once", "--state", path).expect(3, "another watcher")


def test_a_state_file_for_something_else_is_refused_and_left_alone(cli, workspace, new_workspace, job, poll, state):
    poll("--job", job.id)
    assert state.stat().st_mode & 0o777 == 0o600
    saved, other = state.read_text(), new_workspace()
    watch = ["watch", "--once", "--state", state]
    cli(*watch).expect(2, f"job {job.id}", "all jobs")
    cli(*watch, env={"DATABRICKS_HOST": other.url}).expect(2, workspace.url, other.url)
    assert state.read_text() == saved
    for text, phrase in [
        (saved.replace('"version":1', '"version":2'), "version 2"),
        (saved.replace('"floor"', '"flour"'), "damaged"),
        (saved[:50], "damaged"),
        ("my notes\n", "not a state file"),
    ]:
        state.write_text(text)
        cli(*watch, "--job", job.id).expect(2, state, phrase)
        assert state.read_text() == text


def test_a_state_file_may_be_empty_or_saved_by_an_editor(workspace, job, poll, state):
    state.parent.mkdir()
    state.touch()
    poll()
    state.write_text(json.dumps(json.loads(state.read_text()), indent=2), "utf-8-sig", newline="\r\n")
    run = ended_run(workspace, job)
    assert told(poll()) == [("runSucceeded", run.id)]


def test_test_reports_recent_events_and_leaves_the_state_alone(cli, workspace, job, state):
    run = workspace.runs.record(job_id=job.id, end_time=now(workspace) - DAY)
    [event] = events(cli("watch", "--test", "--raw", "--state", state).expect(0).out)
    assert list(event)[0] == "event"
    assert (event["event"], event["run_id"], event["state"]["result_state"]) == ("runSucceeded", run.id, "SUCCESS")
    assert not state.parent.exists()


@pytest.mark.parametrize(
    "arguments, phrase",
    [
        (["--job", "a", "--pipeline", "b"], "cannot be used with"),
        (["--events", "updateFailed"], "runStarted, runSucceeded and runFailed"),
        (["--interval", "0"], "at least 1 second"),
        (["--job", "nope"], "no job has the id or name 'nope'"),
        (["--state", "."], "takes a file"),
        (["--post", "file:///tmp/x"], "https://"),
        (["--post", "http://receiver.invalid/hook", "--test"], "loopback only"),
    ],
)
def test_wrong_options_are_explained(cli, arguments, phrase):
    cli("watch", *arguments).expect(2, phrase)


def test_a_failed_update_has_the_shape_of_n8ns_trigger(workspace, pipeline, poll):
    pipeline.start(0)
    assert poll("--pipeline", "orders") == ""
    update = pipeline.start(0.3, "FAILED")
    wait_until(lambda: not update.active)
    [event] = events(poll("--pipeline", "orders"))
    timing = event.pop("timing")
    page = f"{workspace.url}/pipelines/{pipeline.id}"
    error = {
        "type": "org.apache.spark.sql.AnalysisException",
        "code": "TABLE_OR_VIEW_NOT_FOUND",
        "sqlState": "42P01",
        "message": pipeline.exceptions[0]["message"],
        "stack": [{"class": "orders", "method": "load", "file": "orders.py", "line": 12}],
    }
    assert event == {
        "event": "updateFailed",
        "pipeline": {"id": pipeline.id, "name": "orders", "url": page},
        "update": {"id": update.id, "url": f"{page}/updates/{update.id}"},
        "result": {"state": "FAILED", "message": f"Update {update.id[:6]} is FAILED.", "errors": [error]},
    }
    times = [millis(timing[key]) for key in ("startedAt", "runningAt", "endedAt")]
    assert times == [workspace.clock.epoch_ms(at) for at in (update.created, update.running, update.ended)]
    assert timing["durationMs"] == times[2] - times[1]


def test_each_update_is_reported_once_however_long_or_short(workspace, pipeline, poll):
    watch = ["--pipeline", pipeline.id, *ALL_UPDATES]
    long = pipeline.start(FOREVER, created_ms=now(workspace) - 3 * DAY)
    assert poll(*watch) == ""
    long.finish("CANCELED")
    start = now(workspace) + 1
    wait_until(lambda: now(workspace) > start + 250)
    short = [pipeline.start(0.005, created_ms=start + index) for index in range(250)]
    expected = [(name, update.id) for update in short for name in ("updateStarted", "updateCompleted")]
    assert told(poll(*watch)) == [("updateFailed", long.id), *expected]
    workspace.log.clear()
    assert poll(*watch) == ""
    assert len(workspace.log) == 3


def test_an_update_waits_for_a_log_that_trails_it_and_needs_no_details(workspace, pipeline, poll):
    def without_details(request, handle, clock):
        response = handle()
        response.body = response.body.replace(b'"details"', b'"other"')
        return response

    poll("--pipeline", pipeline.id)
    update = pipeline.start(0.3, "FAILED")
    wait_until(lambda: not update.active)
    workspace.inject([faults.reply(200, {}), without_details], "pipelines/*/events")
    [event] = events(poll("--pipeline", pipeline.id))
    assert event["result"]["errors"] and event["timing"]["durationMs"]


def test_a_raw_update_event_is_the_entry_of_the_log(cli, pipeline):
    pipeline.start(0)
    [event] = events(cli("watch", "--pipeline", "orders", "--test", "--raw").expect(0).out)
    assert event == {"event": "updateCompleted", **pipeline.events()[-1]}
