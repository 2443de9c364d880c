"""What the API allows a workspace to answer, beyond what it usually does."""

import base64
import json
import signal

import pytest

from journals import ALL, LAYER
from workspace import FOREVER, Behaviour, Response, fails, faults

SINGLE = (*LAYER, "--single-run")


def rewrite(workspace, change, on="runs/get"):
    """Passes every reply's document through `change`, until the returned rule's `end()`."""

    def fault(request, handle, clock):
        document = json.loads(handle().body)
        change(document)
        return Response.of(document)

    return workspace.inject(fault, on, times=FOREVER)


def without(*keys):
    def change(run):
        for part in (run, *run.get("tasks", [])):
            for key in keys:
                part.pop(key, None)

    return change


def once_ended(change):
    return lambda run: change(run) if run["end_time"] else None


def set_state(part, life_cycle, result=None):
    part["state"] = {"life_cycle_state": life_cycle, **({"result_state": result} if result else {})}
    del part["status"]


@pytest.mark.parametrize("options", [LAYER, SINGLE], ids=["separate", "single"])
@pytest.mark.parametrize("missing", ["start_time", "end_time", "run_page_url"])
def test_a_run_without_an_optional_field_still_has_a_duration_and_a_url(bronze, workspace, options, missing):
    rewrite(workspace, without(missing))
    for notebook in bronze.run(*options, "--json").expect(0).json["notebooks"]:
        assert 0 < notebook["duration_ms"] < 3_600_000
        assert str(notebook["run_id"]) in notebook["url"]


def test_a_run_without_tasks_is_judged_by_its_own_state(bronze, workspace):
    rewrite(workspace, without("tasks"))
    workspace.runs.script("bronze/b", fails())
    statuses = bronze.run(*LAYER, "--json").expect(1, "Workload failed").statuses
    assert list(statuses.values()) == ["succeeded", "failed", "skipped"]


def test_an_empty_state_gives_way_to_the_status(bronze, workspace):
    rewrite(workspace, lambda run: run.update(state={}))
    bronze.run("bronze/a").expect(0)


@pytest.mark.parametrize(("result", "status"), [("FAILED", "failed"), ("TIMEDOUT", "timed_out")])
def test_a_single_run_is_read_from_the_status_alone(bronze, workspace, result, status):
    rewrite(workspace, without("state"))
    workspace.runs.script("bronze/b", Behaviour(result=result))
    assert list(bronze.run(*SINGLE, "--json").expect(1).statuses.values()) == ["succeeded", status, "skipped"]


@pytest.mark.parametrize("attempts", [1, 2])
def test_a_notebook_whose_run_fails_has_not_succeeded(bronze, workspace, attempts):
    def fail_the_run(run):
        run["tasks"] = [{**run["tasks"][0], "attempt_number": number} for number in range(attempts)]
        set_state(run, "INTERNAL_ERROR", "FAILED")

    rewrite(workspace, once_ended(fail_the_run))
    assert bronze.run(*LAYER, "--json").expect(1).statuses["bronze/a"] == "failed"


def test_in_a_single_run_that_fails_each_task_decides_for_its_notebook(bronze, workspace):
    rewrite(workspace, once_ended(lambda run: set_state(run, "INTERNAL_ERROR", "FAILED")))
    assert set(bronze.run(*SINGLE, "--json").expect(1, "ended as FAILED").statuses.values()) == {"succeeded"}


def test_a_notebook_that_failed_in_a_successful_run_has_failed(bronze, workspace):
    rewrite(workspace, once_ended(lambda run: set_state(run["tasks"][0], "TERMINATED", "FAILED")))
    assert bronze.run(*LAYER, "--json").expect(1).statuses["bronze/a"] == "failed"


@pytest.mark.speed(2)
def test_a_notebook_that_succeeded_just_before_its_run_was_cancelled_is_not_run_again(bronze, workspace):
    workspace.runs.hold("bronze/a")
    workspace.before(lambda _: workspace.runs.release(), "runs/cancel")
    rule = rewrite(workspace, once_ended(lambda run: set_state(run, "TERMINATED", "CANCELED")))
    process = bronze.start_until("bronze/a", *LAYER)
    process.signal(signal.SIGINT)
    process.wait().expect(130)
    rule.end()
    workspace.runs.script("bronze/a", Behaviour())
    bronze.run(*LAYER, "--resume").expect(0)
    assert bronze.ran == ALL


def test_a_task_that_a_failed_run_left_blocked_was_skipped(bronze, workspace):
    rewrite(workspace, once_ended(lambda run: set_state(run["tasks"][2], "BLOCKED")))
    workspace.runs.script("bronze/b", fails())
    assert list(bronze.run(*SINGLE, "--json").expect(1).statuses.values()) == ["succeeded", "failed", "skipped"]


@pytest.mark.parametrize(
    "change", [lambda run: run["tasks"].pop(), lambda run: set_state(run["tasks"][2], "RUNNING")], ids=["gone", "stale"]
)
def test_a_task_without_an_ending_in_a_successful_run_is_neither_green_nor_run_again(bronze, workspace, change):
    rule = rewrite(workspace, once_ended(change))
    assert bronze.run(*SINGLE, "--json").expect(4).statuses["bronze/c"] == "unknown"
    rule.end()
    bronze.run(*SINGLE, "--resume").expect(0)
    assert bronze.ran == ALL


def test_a_refusal_after_a_lost_reply_is_not_nothing_ran_when_the_listing_lags(bronze, workspace):
    workspace.runs.listing_delay = FOREVER
    workspace.inject([faults.lost_reply, faults.error(403, "PERMISSION_DENIED")], "runs/submit")
    workspace.inject(faults.delayed(2), "runs/list", skip=1, times=FOREVER)
    assert bronze.run("bronze/a", "--json").expect(4).statuses["bronze/a"] == "unknown"
    bronze.run("bronze/a", "--resume").expect(0)
    assert bronze.ran == ["bronze/a"]


def test_polls_that_are_refused_for_a_moment_do_not_lose_the_run(bronze, workspace):
    workspace.inject(faults.error(403, "403", "Source IP address is blocked"), "runs/get", times=6)
    bronze.run("bronze/a").expect(0)


def test_a_retry_after_of_an_hour_does_not_hold_up_later_requests(bronze, workspace):
    workspace.inject(faults.throttled(3600), "runs/get-output")
    bronze.run(*LAYER).expect(0)
    assert len(workspace.requests("runs/get-output")) == 3


@pytest.mark.speed(20)
def test_a_silent_workspace_is_given_two_tries_before_the_first_submit(bronze, workspace):
    workspace.outage(fault=faults.stall)
    bronze.run(*LAYER).expect(3, "no answer")
    assert [each.query["path"] for each in workspace.requests("workspace/list")].count(bronze.folder) == 2


def test_no_wait_does_not_wait_for_a_status(bronze, workspace):
    workspace.inject(faults.error(), "runs/get", times=FOREVER)
    bronze.run(*LAYER, "--no-wait").expect(0, workspace.runs.all[0].id)


def is_of_a_notebook(export):
    return "/.deploy/" not in export.query["path"]


def exported_notebooks(workspace):
    return list(filter(is_of_a_notebook, workspace.requests("workspace/export")))


@pytest.mark.parametrize("fault", [faults.stall, faults.throttled(50), faults.error(403, "PERMISSION_DENIED")])
@pytest.mark.speed(1)
def test_a_named_notebook_runs_without_its_source(bronze, workspace, fault):
    workspace.inject(fault, "workspace/export", times=FOREVER)
    bronze.run("bronze/a").expect(0)
    assert len(exported_notebooks(workspace)) <= 1


@pytest.mark.parametrize("fault", [faults.html(200), faults.cut_json])
def test_a_page_or_half_a_reply_is_not_taken_for_a_source(bronze, workspace, fault):
    bronze.publish(*ALL, code="print('hello')\n" * 20)
    workspace.inject(fault, "workspace/export", when=is_of_a_notebook)
    bronze.run(*LAYER).expect(0)
    assert len(exported_notebooks(workspace)) == 4


def test_a_source_that_is_exported_without_its_header_is_read(project, workspace):
    def drop_header(reply):
        if "content" not in reply:  # the manifest, which is missing
            return
        reply["content"] = base64.b64encode(base64.b64decode(reply["content"]).partition(b"\n")[2]).decode()

    project.publish("bronze/a", code="SELECT * FROM shop.bronze.b\n", language="SQL")
    project.publish("bronze/b", code="CREATE TABLE shop.bronze.b AS SELECT 1\n", language="SQL")
    rewrite(workspace, drop_header, "workspace/export")
    project.run(*LAYER).expect(0)
    assert project.ran == ["bronze/b", "bronze/a"]
