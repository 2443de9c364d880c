"""Commands and deploys from several machines keep out of each other's way in a deployed folder."""

import signal
import threading

import pytest

from journals import ALL, LAYER
from machines import STATE, claims, edit, is_record, records, versions
from sharing import DENIED
from support import PATIENCE, wait_until
from workspace import Behaviour, faults

A, B, C = ALL


def pause_until_expired(process, workspace):
    process.signal(signal.SIGSTOP)
    workspace.clock.sleep(16)


def test_a_twin_is_refused_while_both_wait_for_a_cluster(mine, theirs, workspace, cluster):
    cluster.become("PENDING")
    first = mine.start(*LAYER, "--json")
    (first_id,) = first.wait_until(lambda: records(workspace))
    theirs.run(*LAYER).expect(3, "already under way", first_id)
    cluster.become("RUNNING")
    first.wait().expect(0)
    assert mine.ran == list(ALL) and claims(workspace) == [] and list(records(workspace)) == [first_id]


def test_a_step_that_the_other_has_yet_to_reach_is_refused_unless_its_parameters_differ(mine, theirs, workspace):
    workspace.runs.hold(B)
    first = mine.start_until(B, *LAYER)
    theirs.run(C).expect(3, f"{C} is already under way")
    theirs.run(C, "--param", "day=2").expect(0)
    theirs.run(A).expect(0)
    workspace.runs.release()
    first.wait().expect(0)
    assert mine.ran == [A, B, C, A, C]


def test_of_two_that_claim_at_the_same_moment_exactly_one_runs(mine, theirs, workspace):
    workspace.runs.hold(A)
    both_have_claimed = threading.Barrier(2, timeout=PATIENCE)
    is_claim = {"times": 2, "when": lambda request: b"/.deploy/run-" in request.body}
    workspace.after(lambda _: both_have_claimed.wait(), "workspace/import", **is_claim)
    commands = [each.start(*LAYER) for each in (mine, theirs)]
    wait_until(lambda: mine.ran and not all(each.running for each in commands))
    workspace.runs.release()
    assert sorted(each.wait().code for each in commands) == [0, 3]
    assert mine.ran == list(ALL)


@pytest.mark.parametrize("checkout", ["mine", "theirs"])
def test_a_killed_command_stands_in_the_way_only_while_its_run_is_active(request, mine, workspace, checkout):
    workspace.runs.script(A, Behaviour(seconds=float("inf")), Behaviour())
    mine.start_until(A, *LAYER).kill()
    later = request.getfixturevalue(checkout)
    later.run(*LAYER).expect(3)
    workspace.runs.release()
    later.run(*LAYER).expect(0)
    assert mine.ran == [A, *ALL] and claims(workspace) == []


@pytest.mark.parametrize("flags", [(), ("--no-wait",)])
def test_a_deploy_waits_for_the_steps_that_it_would_change(mine, theirs, workspace, flags):
    workspace.runs.hold(A)
    first = mine.start_until(A, *LAYER, *flags)
    edit(theirs, *ALL, code="print(2)\n")
    deploy = theirs.start("deploy")
    deploy.wait_for("Waiting for invocation")
    workspace.runs.hold(C)
    workspace.runs.release(A)
    wait_until(lambda: C in mine.ran)
    workspace.clock.sleep(5)
    assert versions(workspace) == ["print(1)"] * 3
    workspace.runs.release()
    first.wait().expect(0)
    deploy.wait().expect(0)
    assert versions(workspace) == ["print(2)"] * 3 and claims(workspace) == []


@pytest.mark.parametrize("is_at", ["planning", "its own deploy"])
def test_a_resume_protects_the_run_that_it_inherits_from_the_start(mine, theirs, workspace, is_at):
    workspace.runs.hold(A)
    mine.run(*LAYER, "--no-wait").expect(0)
    if is_at == "planning":
        stall = workspace.inject(faults.stall, "clusters/get")
    else:
        stall = workspace.inject(faults.stall, "workspace/import", when=lambda request: b"/lock-" in request.body)
    resume = mine.start(*LAYER, "--resume", "--deploy")
    resume.wait_until(lambda: stall.hits)
    edit(theirs, C, code="print(2)\n")
    theirs.start("deploy").wait_for("Waiting for invocation")
    assert versions(workspace) == ["print(1)"] * 3


def test_a_deploy_of_what_is_done_with_or_not_in_the_plan_does_not_wait(mine, theirs, workspace):
    workspace.runs.hold(B)
    first = mine.start_until(B, *LAYER)
    edit(theirs, A, "silver/x", code="print(2)\n")
    theirs.run("deploy").expect(0)
    workspace.runs.release()
    first.wait().expect(0)


def test_a_release_is_protected_from_the_moment_of_its_own_deploy(mine, theirs, workspace, cluster):
    cluster.become("PENDING")
    edit(mine, *ALL, code="print(2)\n")
    edit(theirs, *ALL, code="print(3)\n")
    first = mine.start(*LAYER, "--deploy")
    first.wait_for("Deployed")
    second = theirs.start(*LAYER, "--deploy", "--param", "day=2")
    second.wait_for("Waiting for invocation")
    assert versions(workspace) == ["print(2)"] * 3
    cluster.become("RUNNING")
    first.wait().expect(0)
    second.wait().expect(0)
    assert mine.ran == [*ALL, *ALL]


@pytest.mark.speed(300)
def test_a_deploy_gives_up_on_an_invocation_that_does_not_end(mine, theirs, workspace):
    workspace.runs.hold(A)
    mine.run(*LAYER, "--no-wait").expect(0)
    edit(theirs, C, code="print(2)\n")
    theirs.run("deploy").expect(3, "waited 15 minutes", "cancel")
    assert versions(workspace) == ["print(1)"] * 3


def test_a_run_waits_for_a_deploy_and_then_plans_what_that_left(mine, theirs, workspace):
    edit(theirs, "bronze/d", code="print(2)\n")
    commands = []

    def start_a_run(_):
        commands.append(mine.start(*LAYER))
        commands[0].wait_for("Waiting for a deploy")

    workspace.before(start_a_run, "workspace/import", when=lambda request: b"bronze/d\r\n" in request.body)
    theirs.run("deploy").expect(0)
    commands[0].wait().expect(0, "planned again")
    assert mine.ran == [*ALL, "bronze/d"]
    assert len(records(workspace)) == 1 and [line[2] for line in mine.ops_log] == ["PUSH", "RUN"]


def test_a_paused_command_goes_on_if_nobody_has_passed_it(mine, workspace):
    workspace.runs.hold(A)
    first = mine.start_until(A, *LAYER)
    pause_until_expired(first, workspace)
    workspace.runs.release()
    first.signal(signal.SIGCONT)
    first.wait().expect(0)
    assert mine.ran == list(ALL) and claims(workspace) == []


@pytest.mark.parametrize(
    ("command", "ran"), [(("deploy",), [A]), (LAYER, [A, A, B, C]), ((*LAYER, "--resume"), [A, B, C])]
)
def test_a_paused_command_starts_nothing_once_another_has_passed_it(mine, theirs, workspace, command, ran):
    workspace.runs.script(A, Behaviour(seconds=float("inf")), Behaviour())
    first = mine.start_until(A, *LAYER)
    first.wait_until(lambda: records(workspace))
    pause_until_expired(first, workspace)
    workspace.runs.release()
    if command == ("deploy",):
        edit(theirs, C, code="print(2)\n")
    theirs.run(*command).expect(0)
    first.signal(signal.SIGCONT)
    first.wait().expect(1, "took it for gone")
    assert mine.ran == ran and claims(workspace) == []


@pytest.mark.speed(50)
def test_an_outage_longer_than_the_lease_is_waited_out(mine, theirs, workspace):
    workspace.after(lambda _: workspace.outage(90), "runs/submit")
    mine.run(*LAYER).expect(0)
    assert mine.ran == list(ALL)
    theirs.run(*LAYER).expect(0)  # a claim that could not be deleted during the outage only has to expire


def test_someone_who_may_not_write_there_still_runs_and_still_heeds_the_others(mine, theirs, workspace):
    workspace.runs.hold(A)
    mine.start_until(A, *LAYER)
    (first,) = wait_until(lambda: records(workspace))
    workspace.inject(DENIED, "workspace/import", times=99, when=lambda request: first.encode() not in request.body)
    theirs.run(C).expect(3, "already under way")
    theirs.run(C, "--param", "day=2").expect(0, "You may not write to")


def test_a_folder_that_nothing_was_deployed_to_is_not_written_to(bronze, workspace):
    bronze.run(*LAYER).expect(0)
    assert workspace.requests("workspace/import") == [] and not workspace.objects.get(STATE)


def test_a_release_is_on_record_before_its_first_step(mine, workspace):
    edit(mine, A, code="print(2)\n")
    workspace.inject(faults.error(), "workspace/import", times=3, when=is_record)
    seen = []
    workspace.before(lambda request: seen.extend(records(workspace)), "runs/submit")
    release = mine.run(*LAYER, "--deploy", "--json").expect(0).json["id"]
    assert seen == [release]


def test_no_step_waits_for_the_record(mine, workspace):
    workspace.inject(faults.stall, "workspace/import", times=99, when=is_record)
    process = mine.start(*LAYER)
    process.wait_until(lambda: mine.ran == list(ALL))
    assert records(workspace) == {}
    process.wait().expect(0)


@pytest.mark.speed(1)
def test_a_signal_does_not_wait_for_a_folder_that_has_fallen_silent(mine, workspace):
    workspace.runs.hold(A)
    process = mine.start_until(A, *LAYER)
    workspace.inject(faults.stall, "workspace/*", times=99)
    process.signal(signal.SIGINT)
    process.wait_until(lambda: workspace.requests("runs/cancel"))
    process.wait(timeout=6).expect(130)  # each of the last writes by itself may take 4 s
    assert workspace.runs.active() == []


def test_records_expire_after_60_days_unless_their_run_may_be_going(mine, workspace):
    workspace.runs.hold(A)
    going = mine.run(A, B, "--no-wait", "--json").expect(0).json["id"]
    old, recent = (mine.run(C, "--json").expect(0).json["id"] for _ in range(2))
    for each, days in ((going, 61), (old, 61), (recent, 59)):
        workspace.objects.get(f"{STATE}/runs/{each}.jsonl").modified_at -= days * 24 * 3600 * 1000
    workspace.runs.script(C, Behaviour(seconds=5))
    latest = mine.run(C, "--json").expect(0).json["id"]
    assert sorted(records(workspace)) == [going, recent, latest]
