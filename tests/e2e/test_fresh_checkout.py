"""A checkout without a history resumes, follows, cancels and lists what ran elsewhere, from the workspace's record."""

import hashlib
import json
import re
import time
from contextlib import contextmanager

import pytest

from declared import DAY, JOB, Shop, chain
from journals import ALL, LAYER, journals
from machines import STATE, claims, edit, is_record, new_checkout, records
from sharing import JOB_CLUSTER, changes
from support import wait_until
from workspace import Behaviour, fails, faults

A, B, C = ALL
DAY_1 = ("--param", "day=1")


def fail_at_b(project, *arguments):
    project.workspace.runs.script(B, fails(), Behaviour())
    return project.run(*LAYER, *arguments, "--json").expect(1).json["id"]


@pytest.mark.parametrize("compute", [{}, {"serverless": True}, {"new_cluster": JOB_CLUSTER}])
def test_the_same_command_resumes(mine, compute):
    if compute:
        mine.set(cluster_id=None, **compute)
    first = fail_at_b(mine, *DAY_1)
    result = new_checkout(mine, "theirs").run(*LAYER, *DAY_1, "--resume", "--json").expect(0)
    assert (result.json["id"], result.statuses[A]) == (first, "reused")
    assert mine.ran == [A, B, B, C]


def test_a_release_resumes_with_its_fix(mine, theirs):
    fail_at_b(mine, "--deploy")
    edit(theirs, B, code="print(2)\n")
    theirs.run(*LAYER, "--deploy", "--resume").expect(0)
    assert mine.ran == [A, B, B, C]


def test_an_edit_of_what_has_succeeded_is_noticed(mine, theirs):
    fail_at_b(mine)
    edit(theirs, A, code="print(2)\n")
    theirs.run(*LAYER, "--deploy", "--resume").expect(3, f"{A} has changed")


def test_parameters_choose_the_invocation_and_have_to_be_given_again(mine, theirs, workspace):
    workspace.runs.script(A, fails(), fails(), fails(), Behaviour())
    _, first, _ = (mine.run(*LAYER, "--param", f"day={day}", "--json").expect(1).json["id"] for day in (1, 1, 2))
    theirs.run(*LAYER, "--resume").expect(2, "several unfinished")
    theirs.run(*LAYER, "--resume", "--param", "day=3").expect(2)
    theirs.run("resume", first).expect(2, "--param day", "Give it again")
    assert theirs.run(*LAYER, "--resume", *DAY_1, "--json").expect(0).json["id"] == first


def test_a_backfill_goes_on_at_the_value_that_failed(mine, theirs, workspace):
    workspace.runs.script(B, fails(), Behaviour(), where={"day": "2"})
    mine.run(*LAYER, "--each", "day=1..3").expect(1)
    theirs.run(*LAYER, "--each", "day=1..3", "--resume").expect(0)
    assert mine.ran == [*ALL, A, B, B, C, *ALL]


def test_a_declared_job_is_repaired(shop, tmp_path, cli, workspace):
    other = Shop(tmp_path / "other", cli, workspace)
    for each in (shop, other):
        each.define(*chain(), parameters=DAY)
    first = shop.fail_at("b", "--param", "day=2")
    assert first in other.command("history", "--env", "dev").expect(0).out
    assert other.executed_by(*JOB, "--param", "day=2", "--resume") == ["b", "c"]
    assert len(workspace.runs.all) == 1
    other.command("clean", "--env", "dev").expect(0)


def test_what_was_finished_elsewhere_is_not_resumed_again_where_it_began(mine, theirs):
    first = fail_at_b(mine)
    theirs.run(*LAYER, "--resume").expect(0)
    mine.run("resume", first, environment=None).expect(2, "has already succeeded")
    assert mine.ran == [A, B, B, C]


def test_changed_knows_what_another_machine_has_run_since(mine, theirs):
    mine.run(*LAYER, *DAY_1).expect(0)
    theirs.run(B, "--param", "day=2").expect(0)
    mine.run(*LAYER, *DAY_1, "--changed").expect(0)
    new_checkout(mine, "third").run(*LAYER, *DAY_1, "--changed").expect(0)
    assert [name for name in mine.ran[4:] if name != C] == [B]


def test_an_invocation_that_is_running_is_not_resumed(mine, theirs, workspace):
    workspace.runs.hold(A)
    first = mine.start_until(A, *LAYER)
    first.wait_until(lambda: records(workspace))
    theirs.run(*LAYER, "--resume").expect(3, "still running it")
    workspace.runs.release()
    first.wait().expect(0)
    assert mine.ran == list(ALL)


@pytest.mark.parametrize("still_running", [True, False])
def test_runs_that_never_got_on_record_are_found_and_not_repeated(mine, theirs, workspace, still_running):
    workspace.runs.hold(A)
    workspace.runs.hold(C)
    first = mine.start_until(A, *LAYER)
    first.wait_until(lambda: records(workspace))
    lost = workspace.inject(faults.stall, "workspace/import", times=99, when=is_record)
    workspace.runs.release(A)
    first.wait_until(lambda: C in mine.ran)
    first.kill()
    lost.end()
    if not still_running:
        workspace.runs.release()
    resume = theirs.start(*LAYER, "--resume", "--deploy")
    resume.wait_for("Resuming")
    workspace.runs.release()
    resume.wait().expect(0)
    assert mine.ran == list(ALL) and claims(workspace) == []


@contextmanager
def killed_ahead_of_the_record(mine, last, *arguments):
    """The record ends with A running. After the body, the command is killed in `last`, which then succeeds."""
    workspace = mine.workspace
    workspace.runs.hold(A)
    workspace.runs.hold(last)
    first = mine.start_until(A, *arguments)
    first.wait_until(lambda: '"run_id"' in "".join(records(workspace).values()))
    yield
    lost = workspace.inject(faults.stall, "workspace/import", times=99, when=is_record)
    workspace.runs.release(A)
    first.wait_until(lambda: last in mine.ran)
    first.kill()
    lost.end()
    workspace.runs.script(last, Behaviour())
    workspace.runs.release()
    wait_until(lambda: not workspace.runs.active())


def test_runs_that_never_got_on_record_count_as_after_what_they_needed(mine, theirs, workspace):
    edit(mine, A, code="spark.range(1).write.saveAsTable('main.shop.a')\n")
    edit(mine, "silver/s", "gold/g", code="spark.table('main.shop.a')\n")
    mine.run("deploy").expect(0)
    with killed_ahead_of_the_record(mine, "silver/s", "--pipeline"):
        pass
    theirs.run("--pipeline", "--resume").expect(0)
    assert mine.ran == [*ALL, "silver/s", "gold/g"]


def test_runs_that_never_got_on_record_count_as_before_what_has_run_since(mine, theirs):
    with killed_ahead_of_the_record(mine, B, *LAYER, *DAY_1):
        pass
    theirs.run(B, "--param", "day=2").expect(0)
    theirs.run(*LAYER, *DAY_1, "--resume").expect(3, f"{B} has run since with other parameters")


def test_changed_does_not_reuse_what_a_run_that_never_got_on_record_may_have_replaced(mine, theirs):
    theirs.run(B, *DAY_1).expect(0)
    with killed_ahead_of_the_record(mine, B, *LAYER, "--param", "day=2"):
        pass
    for status in ("succeeded", "reused"):
        assert theirs.run(B, *DAY_1, "--changed", "--json").expect(0).statuses[B] == status


def test_runs_that_never_got_on_record_are_found_long_after_the_record_was_first_fetched(mine, theirs, workspace):
    with killed_ahead_of_the_record(mine, B, *LAYER):
        (record,) = workspace.objects.under(f"{STATE}/runs").values()
        record.modified_at -= 3600 * 1000
        theirs.run("history").expect(0)
        record.modified_at += 3600 * 1000  # as when it is rewritten without news
    theirs.run(*LAYER, "--resume").expect(0)
    assert mine.ran == list(ALL)


def test_a_retry_is_of_the_release_that_was_refused_and_not_of_the_one_before(mine, theirs, workspace):
    fail_at_b(mine)
    workspace.objects.put_notebook(f"{mine.folder}/{C}", "print('by hand')\n", "PYTHON")
    theirs.run(*LAYER, "--deploy").expect(3, C)
    new_checkout(mine, "third").run(*LAYER, "--deploy", "--force", "--resume").expect(0)
    assert mine.ran == [A, B, *ALL]


@pytest.mark.parametrize("is_killed", [True, False])
def test_an_invocation_that_left_no_record_is_not_mistaken_for_the_one_before(mine, theirs, workspace, is_killed):
    first = fail_at_b(mine)
    workspace.runs.script(A, fails())
    if is_killed:
        workspace.after(lambda request: mine.cli.processes[-1].kill(), "runs/submit")
    lost = workspace.inject(faults.stall, "workspace/import", times=99, when=is_record)
    assert theirs.run(*LAYER).code != 0
    lost.end()
    third = new_checkout(mine, "third")
    third.run(*LAYER, "--resume").expect(3, "left no record", f"resume --env dev {first}")
    third.run("resume", first).expect(0)


def test_a_write_of_the_record_that_gets_no_answer_does_not_hold_up_the_last(mine, workspace):
    workspace.inject(faults.stall, "workspace/import", when=is_record)
    first = fail_at_b(mine)
    assert '"end"' in records(workspace)[first]


@pytest.mark.speed(1)
def test_a_record_that_is_too_large_for_one_export_resumes(mine, theirs, workspace):
    workspace.runs.default = Behaviour(seconds=0)
    workspace.runs.script(B, fails(seconds=0), Behaviour(seconds=0))
    workspace.runs.script(C, fails(seconds=0), Behaviour(seconds=0))
    mine.run(*LAYER).expect(1)
    with journals(mine)[-1].open("a") as journal:  # as much as 5,000 steps would write
        print(json.dumps({"version": 2, "filler": "x" * workspace.objects.export_limit}), file=journal)
    mine.run(*LAYER, "--resume").expect(1)
    theirs.run(*LAYER, "--resume").expect(0)
    assert mine.ran == [A, B, B, C, C]


@pytest.mark.parametrize("command", [(*LAYER, "--changed"), ("resume",)], ids=["changed", "resume"])
def test_what_has_run_since_is_known_however_much_has_run_after_that(mine, theirs, workspace, command):
    first = fail_at_b(mine, *DAY_1)
    theirs.run(A, "--param", "day=2").expect(0)
    last = theirs.run(C, "--json").expect(0).json["id"]
    text = records(workspace)[last]
    for number in range(100):
        other = f"2099{last[4:-3]}{number:03}"
        workspace.objects.put_file(f"{STATE}/runs/{other}.jsonl", text.replace(last, other))
    if "resume" in command:
        new_checkout(mine, "third").run("resume", first, *DAY_1).expect(3, "has run since with other parameters")
    else:
        assert mine.run(*command, *DAY_1, "--json").expect(0).statuses[A] == "succeeded"


def test_attach_follows_a_command_on_another_machine(mine, theirs, workspace):
    workspace.runs.hold(A)
    first = mine.start_until(A, *LAYER)
    first.wait_until(lambda: records(workspace))
    follower = theirs.start("attach", "--json")
    workspace.clock.sleep(5)
    assert follower.running
    workspace.runs.release()
    first.wait().expect(0)
    assert set(follower.wait().expect(0).statuses.values()) == {"succeeded"}


def test_attach_follows_what_was_left_to_the_server(mine, theirs, workspace):
    workspace.runs.script(C, fails())
    mine.run(*LAYER, "--no-wait").expect(0)
    theirs.run("attach").expect(1, "ZeroDivisionError")


@pytest.mark.parametrize("state", ["running", "waiting for its cluster", "killed"])
def test_cancel_stops_a_command_on_another_machine(mine, theirs, workspace, cluster, state):
    workspace.runs.hold(A)
    if state == "waiting for its cluster":
        cluster.become("PENDING")
    first = mine.start(*LAYER, "--keep-going")
    first.wait_until(lambda: records(workspace) and (mine.ran or cluster.state == "PENDING"))
    if state == "killed":
        first.kill()
    theirs.run("cancel").expect(0)
    if state != "killed":
        first.wait().expect(1, "stopped by `databricks-run cancel`")
    assert workspace.runs.active() == [] and B not in mine.ran and claims(workspace) == []


def test_history_lists_what_ran_elsewhere_only_with_env(mine, theirs, workspace):
    failed = fail_at_b(mine, *DAY_1)
    workspace.runs.hold(C)
    mine.start_until(C, C).wait_until(lambda: len(records(workspace)) == 2)
    assert failed not in theirs.run("history", environment=None).expect(0).out
    lines = theirs.run("history").expect(0).out.splitlines()
    assert "running" in lines[1] and failed in lines[2] and "failed" in lines[2]
    assert theirs.run("history", failed, "--json").expect(0).statuses == {A: "succeeded", B: "failed", C: "skipped"}


def test_history_does_without_a_workspace_that_is_out_of_reach(mine, workspace):
    failed = fail_at_b(mine)
    workspace.outage()
    mine.run("history").expect(0, failed, "only the invocations of this checkout")


def test_the_record_has_no_results_and_no_parameters(mine, workspace):
    mine.set(parameters={"catalog": "from-the-overlay"})
    workspace.runs.script(A, Behaviour(exit_value="the-result"))
    workspace.runs.script(B, fails("the-error"))
    mine.run(*LAYER, "--param", "day=typed-value").expect(1)
    written = b"".join(request.body for request in workspace.requests("workspace/import")).decode()
    (journal,) = (mine.root / ".databricks-run/journal").iterdir()
    digests = re.findall(r'"(?:parameters|configured|selection)":"(\w{64})"', journal.read_text())
    plain = ["the-result", "the-error", "from-the-overlay", "typed-value", hashlib.sha256(b"typed-value").hexdigest()]
    assert len(set(digests)) == 3 and [text for text in plain + digests if text in written] == []


def test_the_record_does_not_depend_on_a_secret(mine, theirs, workspace):
    mine.set(parameters={"api_key": "${KEY}"})
    theirs.overlay = mine.overlay
    theirs.save()
    workspace.runs.script(B, fails(), fails(), Behaviour())
    for secret in ("1234", "5678"):
        mine.run(*LAYER, "--param", f"pwd={secret}", env={"KEY": secret}).expect(1)
    first, second = (set(re.findall(r"salted:[\w:]+", text)) for text in records(workspace).values())
    assert first == second != set()
    mine.run(*LAYER, "--resume", "--param", "pwd=1234", env={"KEY": "5678"}).expect(2, "parameters")
    theirs.run(*LAYER, "--resume", "--param", "pwd=5678", env={"KEY": "5678"}).expect(0)
    changed = theirs.run(*LAYER, "--changed", "--param", "pwd=5678", "--json", env={"KEY": "5678"}).expect(0)
    assert (changed.statuses[A], changed.statuses[B]) == ("succeeded", "reused")


@pytest.mark.parametrize("damage", ["not json\n", '{"version":9}\n', "another id"])
def test_a_damaged_record_is_passed_over(mine, theirs, workspace, damage):
    first = fail_at_b(mine)
    text = records(workspace)[first] if damage == "another id" else damage
    workspace.objects.put_file(f"{STATE}/runs/20990101-000000-000abc.jsonl", text)
    result = theirs.run(*LAYER, "--resume", "--json").expect(0, "is passed over")
    assert json.loads(result.out)["id"] == first


def test_clean_leaves_the_folder_of_a_command_that_has_yet_to_start_its_run(shop, workspace):
    workspace.inject(faults.stall, "jobs/list")
    process = shop.start(*JOB)
    process.wait_until(lambda: workspace.requests("jobs/list"))
    shop.command("clean", "--env", "dev").expect(3, "is under way")
    process.wait().expect(0)


def test_a_dry_run_knows_what_has_run_elsewhere(mine, theirs):
    mine.run(*LAYER, *DAY_1).expect(0)
    theirs.run(C, "--param", "day=2").expect(0)
    assert mine.run(*LAYER, *DAY_1, "--changed", "--dry-run", "--json").expect(0).statuses[C] == "planned"
    fail_at_b(mine)
    mine.workspace.log.clear()
    assert theirs.run(*LAYER, "--resume", "--dry-run", "--json").expect(0).statuses[A] == "reused"
    assert changes(mine.workspace) == []


def a_minute_later(project, *arguments, ahead=0):
    """Runs on a machine whose clock is so many seconds ahead of the workspace's."""
    clock = project.workspace.clock
    clock.epoch += 60
    passed = round(clock.epoch_ms() / 1000 - time.time())
    return project.run(*arguments, "--json", env={"DATABRICKS_RUN_CLOCK_AHEAD": str(passed + ahead)})


wrong_clocks = pytest.mark.parametrize(("first", "second"), [(7200, 0), (0, -300)], ids=["fast", "slow"])


@wrong_clocks
def test_a_wrong_clock_does_not_hide_what_has_run_since(mine, theirs, first, second):
    a_minute_later(mine, A, *DAY_1, ahead=first).expect(0)
    a_minute_later(theirs, A, "--param", "day=2", ahead=second).expect(0)
    assert a_minute_later(mine, A, *DAY_1, "--changed", ahead=first).statuses[A] == "succeeded"


@wrong_clocks
def test_a_wrong_clock_does_not_change_what_is_resumed(mine, theirs, workspace, first, second):
    workspace.runs.script(A, Behaviour(), fails(), Behaviour())
    a_minute_later(mine, *LAYER, ahead=first).expect(0)
    failed = a_minute_later(theirs, *LAYER, ahead=second).expect(1).json["id"]
    assert a_minute_later(theirs, *LAYER, "--resume", ahead=second).expect(0).json["id"] == failed
    assert mine.ran == [*ALL, A, *ALL]


@pytest.mark.parametrize("rerun", [(B, "--param", "day=2"), (A,)], ids=["itself", "its need"])
def test_a_history_that_lies_in_the_future_does_not_hide_what_has_run_since(mine, theirs, rerun):
    mine.set(depends_on={B: [A]})
    a_minute_later(mine, A, "--local", ahead=7200).expect(0)
    a_minute_later(mine, A, B).expect(0)
    a_minute_later(theirs, *rerun).expect(0)
    assert a_minute_later(mine, *LAYER, "--changed").statuses[B] == "succeeded"
    assert a_minute_later(mine, *LAYER, "--changed").statuses[B] == "reused"
