"""The outcome that is reported is the one that the workspace had, whatever the network and the clock do."""

import json
import signal

import pytest

from continuing import shift_times, warnings
from journals import ALL, LAYER, crash_during, journals
from support import wait_until
from workspace import FOREVER, Behaviour, Response, faults

MESSAGE = "The driver was lost while the run was cleaning up"
TWO_HOURS = 7200
AT_THE_LIMIT = faults.error(429, "RESOURCE_EXHAUSTED", "The workspace has reached its limit of active runs.")


def end_runs_as(workspace, result, code, life_cycle="TERMINATED", polls_late=0):
    """Gives a run that has ended this ending, and leaves its tasks as they are. It can outlast them by some polls."""
    late = iter(range(polls_late))

    def fault(request, handle, clock):
        document = json.loads(handle().body)
        if document["status"]["state"] != "TERMINATED" or "job_run_id" in document:
            return Response.of(document)
        if next(late, None) is not None:
            running = {"state": {"life_cycle_state": "RUNNING"}, "status": {"state": "RUNNING"}, "end_time": 0}
            return Response.of(document | running)
        state = {"life_cycle_state": life_cycle, "result_state": result, "state_message": MESSAGE}
        status = {"state": "TERMINATED", "termination_details": {"code": code, "message": MESSAGE}}
        return Response.of(document | {"state": state, "status": status})

    workspace.inject(fault, "runs/get", times=FOREVER)


@pytest.mark.parametrize(
    "ending",
    [
        ("FAILED", "DRIVER_ERROR"),
        ("FAILED", "INTERNAL_ERROR", "INTERNAL_ERROR"),
        ("CANCELED", "USER_CANCELED"),
        ("TIMEDOUT", "CANCELED"),
        ("UNHEARD_OF", "UNHEARD_OF"),
    ],
    ids="-".join,
)
def test_a_single_run_that_did_not_succeed_fails_though_each_task_did(bronze, workspace, ending):
    end_runs_as(workspace, *ending)
    assert bronze.run(*LAYER, "--single-run", "--json").expect(1, MESSAGE).json["status"] != "succeeded"
    assert bronze.ran == ALL
    assert bronze.ops_log[-1][-1] == "fail"
    assert bronze.run("history", "--json", environment=None).json[0]["status"] != "succeeded"


def test_a_resume_with_nothing_to_run_does_not_turn_a_failed_run_into_a_success(bronze, workspace):
    end_runs_as(workspace, "FAILED", "DRIVER_ERROR")
    invocation = bronze.run(*LAYER, "--single-run", "--json").expect(1).json["id"]
    bronze.run("resume", invocation).expect(3, MESSAGE, "--only-remaining")
    bronze.run("resume", invocation, "--only-remaining").expect(0)
    assert bronze.ran == ALL


def test_a_single_run_that_outlasts_its_tasks_is_followed_to_its_own_end(bronze, workspace):
    end_runs_as(workspace, "FAILED", "DRIVER_ERROR", polls_late=3)
    bronze.run(*LAYER, "--single-run").expect(1, MESSAGE)


def test_attach_fails_for_a_run_that_failed_though_each_task_succeeded(bronze, workspace):
    end_runs_as(workspace, "FAILED", "DRIVER_ERROR")
    bronze.run(*LAYER, "--no-wait").expect(0)
    bronze.run("attach", environment=None).expect(1, MESSAGE)
    bronze.run("attach", environment=None).expect(1, MESSAGE)  # from the record, this time


@pytest.mark.parametrize("flags", [(), ("--single-run",)], ids=["separate runs", "single run"])
@pytest.mark.parametrize(("result", "status"), [("TIMEDOUT", "timed_out"), ("CANCELED", "canceled")])
def test_a_task_keeps_its_own_ending_in_a_run_that_failed(bronze, workspace, flags, result, status):
    workspace.runs.script("bronze/a", Behaviour(result=result))
    end_runs_as(workspace, "FAILED", "RUN_EXECUTION_ERROR", "INTERNAL_ERROR")
    assert bronze.run(*LAYER, *flags, "--json").expect(1).statuses["bronze/a"] == status
    assert bronze.ran == ["bronze/a"]


def test_a_task_that_someone_cancelled_is_not_retried_though_its_run_failed(bronze, workspace):
    workspace.runs.script("bronze/a", Behaviour(result="CANCELED"))
    end_runs_as(workspace, "FAILED", "RUN_EXECUTION_ERROR", "INTERNAL_ERROR")
    bronze.run("bronze/a", "--retries", "2").expect(1)
    assert bronze.ran == ["bronze/a"]


@pytest.mark.parametrize(
    ("value", "flags"),
    [
        ("FAILED: the table is missing", ()),
        ("FAILED: the table is missing", ("--json",)),
        ("FAILED: the table is missing", ("--single-run",)),
        ("Failed to load the table", ()),
        ("ERROR: the table is missing", ()),
        ('{"status": "FAILED", "error": "the table is missing"}', ()),
        ("❌ FAILED: the table is missing", ()),
        ("❌ Error: the table is missing", ()),
        ("FAILED_VALIDATION: 3 ids are null", ()),
        ("Bronze load FAILED: the table is missing", ()),
        ("Exception: the table is missing", ()),
        ("KeyError: 'day'", ()),
        ('{"rows": 0, "success": false}', ()),
    ],
)
def test_an_exit_value_that_tells_of_a_failure_gets_a_warning(bronze, workspace, value, flags):
    workspace.runs.script("bronze/b", Behaviour(exit_value=value))
    assert "bronze/b" in warnings(bronze.run(*LAYER, *flags).expect(0))
    assert bronze.ran == ALL
    assert bronze.ops_log[-1][-1] == "ok"


def test_the_local_engine_warns_of_such_an_exit_value_too(project):
    project.source("bronze/a", "dbutils.notebook.exit('FAILED: the table is missing')\n")
    assert "bronze/a" in warnings(project.run(*LAYER, environment="local").expect(0))


@pytest.mark.parametrize(
    "values",
    [
        ["12 rows, 0 failed", '{"status": "OK", "failed": 0}', "errors: 0"],
        ["Failed rows: 0", "0 FAILED", "✅ Rows failed: 0"],
        ["FAILED_ROWS: 0", "No check FAILED", '{"exception": null, "success": true}'],
        ["Loaded 12 rows and 0 FAILED", '{"failed_rows": 2}', "Copied failed logins"],
    ],
)
def test_an_exit_value_that_only_counts_failures_gets_no_warning(bronze, workspace, values):
    for name, value in zip(ALL, values, strict=True):
        workspace.runs.script(name, Behaviour(exit_value=value))
    assert warnings(bronze.run(*LAYER, "--json").expect(0)) == ""


NAMED = [("bronze/a",), ("bronze/a", "bronze/b", "--serverless"), ("/Shared/shop/bronze/a", "--serverless", "--json")]


@pytest.mark.parametrize("selection", NAMED, ids=["on a cluster", "on serverless", "by its path"])
def test_a_named_notebooks_dry_run_fails_on_a_rejected_token(bronze, selection):
    bronze.run(*selection, "--dry-run", env={"DATABRICKS_TOKEN": "dapi-expired"}).expect(3)
    assert bronze.submits == []


def test_a_named_notebooks_dry_run_fails_on_a_token_that_is_rejected_with_403(bronze, workspace):
    workspace.outage(fault=faults.error(403, "PERMISSION_DENIED", "Invalid access token."))
    bronze.run("bronze/a", "--dry-run").expect(3, "Invalid access token")


def test_a_named_notebooks_dry_run_fails_if_the_workspace_is_unreachable(bronze, workspace):
    workspace.outage()
    bronze.run("bronze/a", "--serverless", "--dry-run").expect(3)


def test_a_named_notebooks_dry_run_works_with_a_token_for_jobs_alone(bronze, workspace):
    denied = faults.error(403, "PERMISSION_DENIED", "Provided access token does not have required scopes: workspace")
    workspace.inject(denied, when=lambda request: "/jobs/" not in request.path, times=FOREVER)
    assert bronze.run("bronze/a", "--dry-run", "--json").expect(0).statuses == {"bronze/a": "planned"}


@pytest.mark.speed(30)
@pytest.mark.parametrize(
    ("behaviour", "code", "status"),
    [
        (Behaviour(seconds=10), 0, "succeeded"),
        (Behaviour(seconds=FOREVER), 1, "timed_out"),
        (Behaviour(seconds=FOREVER, ignores_limit=True), 1, "timed_out"),
    ],
    ids=["ended in time", "ended by the server", "to be ended by us"],
)
def test_an_outage_is_sat_out_though_the_timeout_passes(bronze, workspace, behaviour, code, status):
    workspace.runs.script("bronze/a", behaviour)
    workspace.after(lambda _: workspace.outage(110), "runs/submit")
    assert bronze.run("bronze/a", "--timeout", "15", "--json").expect(code).statuses == {"bronze/a": status}
    assert bronze.ran == ["bronze/a"]
    assert workspace.runs.active() == []


def follow_for_a_while(project, process):
    """Lets the command poll a few times before the notebooks end."""
    polls = len(project.workspace.requests("runs/get"))
    wait_until(lambda: len(project.workspace.requests("runs/get")) >= polls + 4 or not process.running)
    project.workspace.runs.release()
    return process.wait()


@pytest.mark.parametrize("server", [0, -TWO_HOURS], ids=["the first machine was behind", "this machine is ahead"])
def test_a_resume_on_a_later_clock_does_not_cancel_a_healthy_run(bronze, workspace, server):
    crash_during(bronze, "bronze/b")
    shift_times(journals(bronze)[0], -TWO_HOURS * 1000)
    workspace.clock.epoch += server
    result = follow_for_a_while(bronze, bronze.start(*LAYER, "--resume"))
    assert workspace.requests("runs/cancel") == []
    result.expect(0)
    assert bronze.ran == ALL


def test_a_clock_that_is_ahead_all_along_does_not_cancel_a_healthy_run(bronze, workspace):
    workspace.clock.epoch -= TWO_HOURS
    workspace.runs.hold("bronze/a")
    follow_for_a_while(bronze, bronze.start_until("bronze/a", "bronze/a")).expect(0)
    assert workspace.requests("runs/cancel") == []


@pytest.mark.parametrize(("queued", "code", "status"), [(0, 1, "timed_out"), (TWO_HOURS, 0, "succeeded")])
def test_a_resume_ends_a_run_that_is_overdue_by_the_servers_times(bronze, workspace, speed, queued, code, status):
    workspace.runs.hold("bronze/b", ignores_limit=True)
    process = bronze.start(*LAYER)
    process.wait_for("Running bronze/b")
    process.kill()
    run = workspace.runs.all[-1]
    (attempt,) = run.attempts
    run.created = attempt.launched = attempt.started = run.created - TWO_HOURS * speed
    run.fields["queue_duration"] = queued * 1000
    result = follow_for_a_while(bronze, bronze.start(*LAYER, "--resume", "--json"))
    assert result.expect(code).statuses["bronze/b"] == status


@pytest.mark.speed(1)
@pytest.mark.parametrize("ended", [True, False], ids=["after its end", "in its last notebook"])
def test_attach_reports_the_duration_of_the_whole_chain(bronze, workspace, ended):
    workspace.runs.default = Behaviour(seconds=0.7)
    bronze.run(*LAYER, "--no-wait").expect(0)
    wait_until(lambda: not workspace.runs.active() if ended else bronze.ran == ALL)
    assert bronze.run("attach", "--json", environment=None).expect(0).json["duration_ms"] >= 2000
    assert bronze.run("history", "--json", environment=None).json[0]["duration_ms"] >= 2000


@pytest.mark.parametrize("flags", [(), ("--single-run",), ("--serverless",)])
def test_a_one_time_run_asks_to_be_queued(bronze, flags):
    bronze.run(*LAYER, *flags).expect(0)
    assert {json.dumps(submit.get("queue")) for submit in bronze.submits} == {'{"enabled": true}'}


@pytest.mark.speed(30)
@pytest.mark.parametrize("fault", [AT_THE_LIMIT, faults.throttled(90)], ids=["at the limit", "retry after 90 s"])
def test_the_first_submit_waits_for_room_in_the_workspace(bronze, workspace, fault):
    def is_still_full(request):
        return request.at < workspace.requests("runs/submit")[0].at + 85

    workspace.inject(fault, "runs/submit", when=is_still_full, times=FOREVER)
    bronze.run(*LAYER).expect(0)
    assert bronze.ran == ALL


@pytest.mark.speed(150)
def test_a_workspace_that_stays_full_is_not_blamed_on_the_sources(bronze, workspace):
    bronze.source("bronze/a")
    workspace.inject(AT_THE_LIMIT, "runs/submit", times=FOREVER)
    result = bronze.run("bronze/a").expect(3, "limit of active runs")
    assert "local sources" not in result.text
    assert bronze.ran == []


def test_the_wait_for_room_can_be_interrupted(bronze, workspace):
    refusals = workspace.inject(AT_THE_LIMIT, "runs/submit", times=FOREVER)
    process = bronze.start(*LAYER)
    process.wait_until(lambda: len(refusals.hits) > 1)
    process.signal(signal.SIGINT)
    assert "may still be running" not in process.wait().expect(130).text
    assert workspace.runs.all == []
