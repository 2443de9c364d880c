"""Runs that have outlived their command, after --no-wait or a crash: what later commands make of them."""

import signal

from continuing import changed, fail_at, latest_id, resume, way_to_continue
from journals import ALL, LAYER, crash_during
from support import wait_until
from workspace import FOREVER, Behaviour, fails, faults


def hand_over_and_wait(project, *arguments):
    project.run(*(arguments or LAYER), "--no-wait").expect(0)
    wait_until(lambda: not project.workspace.runs.active())


def test_a_success_after_no_wait_is_reused_by_changed(bronze):
    hand_over_and_wait(bronze)
    assert changed(bronze) == []


def test_a_success_after_no_wait_is_not_resumed_in_place_of_a_refused_command(bronze):
    hand_over_and_wait(bronze)
    bronze.run(*LAYER, "--no-wait", "--cluster", "nope").expect(2)
    for _ in range(2):  # the first finds it out, and the second has it on record
        bronze.run(*LAYER, "--no-wait", "--resume").expect(2, "has already succeeded")
    assert bronze.ran == ALL


def test_a_success_after_no_wait_is_no_candidate_for_resume(bronze):
    hand_over_and_wait(bronze, *LAYER, "--param", "day=1")
    failed = fail_at(bronze, "bronze/b", *LAYER, "--param", "day=2")
    assert bronze.run("resume", "--json").expect(0).json["id"] == failed


def test_a_step_that_ran_while_its_need_was_still_running_is_not_reused(bronze):
    bronze.publish("silver/d")
    bronze.set(depends_on={"silver/d": ["bronze/c"]})
    bronze.workspace.runs.hold("bronze/c")
    bronze.run("bronze/c", "--no-wait").expect(0)
    bronze.run("--layer", "silver").expect(0)
    assert changed(bronze, "--layer", "silver") == ["silver/d"]


def test_attach_follows_what_is_still_running_and_not_a_quick_run_since(bronze):
    bronze.publish("silver/d")
    bronze.workspace.runs.script("bronze/b", fails(), Behaviour())
    bronze.workspace.runs.hold("bronze/a")
    bronze.run(*LAYER, "--no-wait").expect(0)
    pipeline = latest_id(bronze)
    bronze.run("silver/d").expect(0)
    attaching = bronze.start("attach")
    attaching.wait_for("Running bronze/a")
    bronze.workspace.runs.release()
    command = way_to_continue(attaching.wait().expect(1, "bronze/b did not succeed"))
    assert command == ["resume", pipeline]
    bronze.run(*command, "-j", "2", "--retries", "1").expect(0)


def test_cancel_all_sends_every_cancel_before_it_waits_for_any(bronze):
    bronze.workspace.runs.script("bronze/a", Behaviour(seconds=FOREVER, terminating=FOREVER))
    for day in range(3):
        bronze.run(*LAYER, "--no-wait", "--param", f"day={day}").expect(0)
    cancelling = bronze.start("cancel", "--all")
    cancelling.wait_until(lambda: len(bronze.workspace.requests("runs/cancel")) >= 3)
    cancelling.signal(signal.SIGINT)
    cancelling.wait()
    assert len({request.json["run_id"] for request in bronze.workspace.requests("runs/cancel")[:3]}) == 3


def test_a_run_that_the_workspace_has_deleted_is_run_again_only_after_a_cancel(bronze):
    crash_during(bronze, "bronze/b")
    bronze.workspace.runs.release()
    wait_until(lambda: not bronze.workspace.runs.active())
    invocation, run_id = latest_id(bronze), bronze.workspace.runs.executions()[-1].run.id
    gone = faults.error(400, "INVALID_PARAMETER_VALUE", f"Run {run_id} does not exist.")
    bronze.workspace.inject(gone, "runs/get", times=FOREVER, when=lambda request: str(run_id) in request.query_string)
    resume(bronze, invocation).expect(4, "databricks-run cancel")
    assert bronze.ran == ALL[:2]
    bronze.run("cancel").expect(0)
    bronze.workspace.runs.script("bronze/b", Behaviour())
    resume(bronze, invocation).expect(0)
    assert bronze.ran == ["bronze/a", "bronze/b", "bronze/b", "bronze/c"]
