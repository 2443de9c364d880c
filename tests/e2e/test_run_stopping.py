"""Stopping the command stops the run: signals and time limits."""

import signal

import pytest

from support import wait_until
from workspace import CLIENT_ID, CLIENT_SECRET, FOREVER, Behaviour, faults

BRONZE = ("--layer", "bronze")
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGHUP]


def canceled_ids(workspace):
    return {request.json["run_id"] for request in workspace.requests("runs/cancel")}


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_cancels_the_running_notebook(bronze, workspace, number):
    workspace.runs.hold("bronze/b")
    process = bronze.start_until("bronze/b", *BRONZE, "--json")
    process.signal(number)
    result = process.wait().expect(128 + number)
    assert result.statuses == {"bronze/a": "succeeded", "bronze/b": "canceled", "bronze/c": "skipped"}
    assert [run.result for run in workspace.runs.all] == ["SUCCESS", "CANCELED"]
    assert [line[-1] for line in bronze.ops_log] == ["fail"]


def test_control_c_on_a_terminal_cancels(bronze, workspace):
    workspace.runs.hold("bronze/a")
    process = bronze.start_until("bronze/a", *BRONZE, terminal=True)
    process.type("\x03")
    process.wait().expect(130, "=== SUMMARY ===")
    assert [run.result for run in workspace.runs.all] == ["CANCELED"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("reply", [faults.delayed(5), faults.lost_reply], ids=["late", "lost"])
def test_a_signal_while_the_submits_reply_is_on_its_way(bronze, workspace, number, reply):
    workspace.runs.hold("bronze/b")
    workspace.inject(reply, "runs/submit", when=lambda _: len(workspace.runs.all) == 1)
    workspace.after(lambda _: process.signal(number), "runs/submit", skip=1)
    process = bronze.start(*BRONZE)
    process.wait().expect(128 + number)
    assert [run.result for run in workspace.runs.all] == ["SUCCESS", "CANCELED"]
    assert [line[-1] for line in bronze.ops_log] == ["fail"]


@pytest.mark.speed(2)
def test_a_signal_does_not_resend_a_submit_that_was_turned_away(bronze, workspace):
    workspace.inject(faults.throttled(30), "runs/submit")
    process = bronze.start(*BRONZE, "-v")
    process.wait_for("HTTP 429")
    process.signal(signal.SIGTERM)
    process.wait().expect(143)
    assert workspace.runs.all == []


@pytest.mark.speed(2)
def test_a_signal_after_a_lost_reply_and_a_throttled_resend_still_cancels(bronze, workspace):
    workspace.runs.hold("bronze/a")
    workspace.inject([faults.lost_reply, faults.throttled(30)], "runs/submit")
    process = bronze.start(*BRONZE, "-v")
    process.wait_for("HTTP 429")
    process.signal(signal.SIGTERM)
    process.wait().expect(143)
    assert [run.result for run in workspace.runs.all] == ["CANCELED"]


@pytest.mark.parametrize("fault", [faults.stall, faults.throttled(500)], ids=["stalled", "backing off"])
def test_the_cancel_does_not_wait_for_a_poll(bronze, workspace, fault):
    workspace.runs.hold("bronze/a")
    rule = workspace.inject(fault, "runs/get", skip=1)
    process = bronze.start(*BRONZE)
    process.wait_until(lambda: rule.hits)
    process.signal(signal.SIGINT)
    process.wait().expect(130)
    assert workspace.log[workspace.log.index(rule.hits[0]) + 1].matches("runs/cancel")


def test_a_failed_cancel_is_sent_again(bronze, workspace):
    workspace.runs.hold("bronze/a")
    workspace.inject([faults.reset, faults.html()], "runs/cancel")
    process = bronze.start_until("bronze/a", *BRONZE)
    process.signal(signal.SIGINT)
    process.wait().expect(130)
    assert workspace.runs.all[0].result == "CANCELED"


@pytest.mark.parametrize("trouble", ["stays terminating", "unreachable"])
def test_an_unconfirmed_cancel_says_what_may_still_run(bronze, workspace, trouble):
    workspace.runs.hold("bronze/a", terminating=FOREVER)
    process = bronze.start_until("bronze/a", *BRONZE)
    (run,) = workspace.runs.all
    process.wait_for(run.url)
    if trouble == "unreachable":
        workspace.outage()
    process.signal(signal.SIGTERM)
    process.wait().expect(143, "may still be running", run.id)
    assert [line[-1] for line in bronze.ops_log] == ["fail"]


@pytest.mark.speed(1)
def test_a_second_signal_does_not_wait_for_confirmation(bronze, workspace):
    workspace.runs.hold("bronze/a", terminating=FOREVER)
    process = bronze.start_until("bronze/a", *BRONZE, "--json")
    process.signal(signal.SIGINT)
    process.wait_until(lambda: canceled_ids(workspace) and len(workspace.requests("runs/get")) >= 3)
    process.signal(signal.SIGINT)
    polls = len(workspace.requests("runs/get"))
    assert process.wait().expect(130).statuses["bronze/a"] == "unknown"
    assert len(workspace.requests("runs/get")) <= polls + 2
    assert len(bronze.ops_log) == 1


def test_a_signal_that_a_wrapper_passes_on_twice_still_cancels(bronze, workspace):
    workspace.runs.hold("bronze/a")
    process = bronze.start_until("bronze/a", *BRONZE)
    process.wait_for("Running bronze/a")
    for number in (signal.SIGSTOP, signal.SIGINT, signal.SIGTERM, signal.SIGCONT):  # so that both come at once
        process.signal(number)
    assert process.wait().code in (130, 143)
    wait_until(lambda: canceled_ids(workspace), timeout=10)


@pytest.mark.speed(1)
def test_a_signal_during_a_token_renewal_cancels_with_the_old_token(bronze, workspace):
    workspace.runs.hold("bronze/a")
    workspace.auth.lifetime = 12
    renewal = workspace.inject(faults.stall, "v1/token", skip=1, times=FOREVER)
    login = {"DATABRICKS_TOKEN": None, "DATABRICKS_CLIENT_ID": CLIENT_ID, "DATABRICKS_CLIENT_SECRET": CLIENT_SECRET}
    process = bronze.start(*BRONZE, env=login)
    process.wait_until(lambda: renewal.hits)
    process.signal(signal.SIGTERM)
    process.wait().expect(143)
    assert [run.result for run in workspace.runs.all] == ["CANCELED"]


def test_a_notebook_that_finishes_before_the_cancel_lands_has_succeeded(bronze, workspace):
    workspace.runs.hold("bronze/a")
    workspace.before(lambda _: workspace.runs.release(), "runs/cancel")
    process = bronze.start_until("bronze/a", *BRONZE, "--json")
    process.signal(signal.SIGINT)
    assert list(process.wait().expect(130).statuses.values()) == ["succeeded", "skipped", "skipped"]


def test_a_hangup_is_ignored_under_nohup(bronze, workspace):
    workspace.runs.hold("bronze/a")
    process = bronze.start_until("bronze/a", *BRONZE, prefix=["nohup"])
    process.signal(signal.SIGHUP)
    workspace.runs.release()
    process.wait().expect(0)
    assert canceled_ids(workspace) == set()


def test_ids_are_exact_in_polls_cancels_state_and_json(bronze, workspace):
    big, small, biggest = workspace.runs.next_ids = [9007199254740993, 41, 2**63 - 1]
    workspace.runs.hold("bronze/c")
    process = bronze.start_until("bronze/c", *BRONZE, "--json")
    process.signal(signal.SIGINT)
    document = process.wait().expect(130).json
    assert [notebook["run_id"] for notebook in document["notebooks"]] == [big, small, biggest]
    assert {request.query["run_id"] for request in workspace.requests("runs/get")} == {big, small, biggest}
    assert canceled_ids(workspace) == {biggest}
    bronze.run("history", document["id"], environment=None).expect(0, big, biggest)


@pytest.mark.parametrize("ignores_limit", [False, True], ids=["by the server", "by us"])
@pytest.mark.speed(2)
def test_an_endless_notebook_is_ended_at_its_timeout(bronze, workspace, ignores_limit):
    workspace.runs.hold("bronze/a", ignores_limit=ignores_limit)
    result = bronze.run(*BRONZE, "--timeout", 2, "--json").expect(1)
    assert list(result.statuses.values()) == ["timed_out", "skipped", "skipped"]
    assert [task["timeout_seconds"] for task in bronze.tasks] == [2]
    assert workspace.runs.active() == []


def test_each_notebook_has_the_whole_timeout(bronze, workspace):
    workspace.runs.default = Behaviour(seconds=6)
    bronze.run(*BRONZE, "--timeout", 15).expect(0)
    assert canceled_ids(workspace) == set()


@pytest.mark.speed(2)
def test_a_last_poll_comes_before_the_cancel(bronze, workspace):
    """The notebook ended in time, but the poll that could have seen it came back stale and late."""
    workspace.runs.hold("bronze/a", ignores_limit=True)
    workspace.inject(faults.delayed(60), "runs/get", skip=1)
    workspace.after(lambda _: workspace.runs.release(), "runs/get", skip=1)
    bronze.run("bronze/a", "--timeout", 6).expect(0)
    assert canceled_ids(workspace) == set()


def test_no_retry_starts_before_a_cancelled_run_has_ended(bronze, workspace):
    workspace.runs.script(
        "bronze/a", Behaviour(seconds=FOREVER, ignores_limit=True, terminating=3), Behaviour(seconds=0)
    )
    bronze.run("bronze/a", "--timeout", 5, "--retries", 1).expect(0)
    first, second = workspace.runs.all
    assert first.ended <= second.created


@pytest.mark.speed(200)
def test_a_cancelled_run_that_never_ends_is_not_retried(bronze, workspace):
    workspace.runs.hold("bronze/a", ignores_limit=True, terminating=FOREVER)
    result = bronze.run(*BRONZE, "--timeout", 60, "--retries", 1)
    (run,) = workspace.runs.all
    result.expect(4, "may still be running", run.url)
