"""Deploys that are killed, interrupted, raced by people or by each other, or on a bad network."""

import math
import random
import signal
import threading

import pytest

from deploying import MANIFEST, checkout, contents, deploy, sent_to, sources, state
from support import PATIENCE
from sweeps import moments, seeds
from workspace import CLIENT_ID, CLIENT_SECRET, faults

OLD = {"bronze/a": "a1\n", "bronze/b": "b1\n", "bronze/gone": "g\n"}
NEW = {"bronze/a": "a2\n", "bronze/b": "b1\n", "silver/new": "n\n"}
NEXT = {"bronze/a": "a3\n", "bronze/gone": "g\n"}
# A silent socket costs five real seconds, and half a raw download under a matching length looks like a whole one.
BAD_NETWORK = [fault for fault in faults.BAD_NETWORK if fault not in (faults.stall, faults.cut_json)]


def many(code, count=70):
    """More than a second's worth of uploads, so that a deploy can be caught halfway."""
    return {f"layer/n{number:02}": code for number in range(count)}


def hold(workspace, on, **when):
    """Keeps a request from taking effect until the second event is set. The first says that it has arrived."""
    arrived, go_on = threading.Event(), threading.Event()
    workspace.before(lambda request: (arrived.set(), go_on.wait(PATIENCE)), on, **when)
    return arrived, go_on


def killed_at(project, number):
    """Deploys, and is killed once that request has had its effect. False if there are fewer requests."""
    rule = project.workspace.after(lambda request: project.cli.processes[-1].kill(), skip=number)
    with project.workspace.lock:  # no request is handled until the process is known
        process = project.start("deploy")
    result = process.wait()
    rule.end()
    assert rule.hits or result.code == 0, result.text
    return bool(rule.hits)


@pytest.mark.speed(40)
@pytest.mark.parametrize("before", [None, OLD], ids=["first", "later"])
def test_a_deploy_killed_at_any_request_is_finished_from_another_commit(project, before):
    for number in moments():
        folder = f"{project.folder}{number}"
        if before:
            deploy(checkout(project, {**before, "silver": "in the way of a folder\n"}, folder))
        if not killed_at(checkout(project, NEW, folder), number):
            break
        successor = checkout(project, NEXT, folder)
        assert deploy(successor)["saved"] == []
        assert contents(successor) == NEXT, f"killed at request {number}"
    assert number > 15


def test_the_lock_of_a_killed_deploy_is_waited_out_within_20_seconds(project, workspace):
    workspace.after(lambda request: project.cli.processes[-1].kill(), "import", when=sent_to("bronze/a"))
    sources(project, OLD).run("deploy").expect(-signal.SIGKILL)
    [stale] = state(project, "lock-")
    workspace.log.clear()
    checkout(project, NEW).run("deploy").expect(0, "Waiting for the lock")
    looks = [request.at for request in workspace.requests("list") if request.query["path"].endswith(".deploy")]
    [removal] = [request.at for request in workspace.requests("delete") if stale in request.json["path"]]
    assert removal - looks[0] >= 15
    assert len([at for at in looks if at < removal]) <= 20 * 2  # half a second apart, however busy this machine is
    assert state(project, "lock-") == {}


def test_a_killed_forced_deploy_is_finished_without_force(project, workspace):
    deploy(sources(project, OLD))
    project.publish("bronze/a", code="edited\n")
    workspace.after(lambda request: project.cli.processes[-1].kill(), "import", when=sent_to(MANIFEST))
    project.run("deploy", "--force").expect(-signal.SIGKILL)
    deploy(checkout(project, NEW))
    assert contents(project) == NEW
    assert [item.content.endswith(b"edited\n") for item in state(project, "saved/").values()] == [True]


def test_an_edit_after_a_killed_deploy_is_still_an_edit(project, workspace):
    workspace.after(lambda request: project.cli.processes[-1].kill(), "import", when=sent_to("bronze/a"))
    sources(project, OLD).run("deploy").expect(-signal.SIGKILL)
    project.publish("bronze/a", code="edited\n")
    project.run("deploy").expect(3, "bronze/a")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_deploy_releases_its_lock(project, workspace, number):
    workspace.after(lambda request: project.cli.processes[-1].signal(number), "import", when=sent_to("n05"))
    sources(project, many("x\n")).run("deploy").expect(128 + number)
    assert state(project, "lock-") == {}
    assert 0 < len(contents(project)) < 70
    assert project.ops_log[0][-1] == "fail"
    assert project.run("deploy").expect(0).err == ""


def test_the_lock_stays_if_an_interrupted_write_may_still_arrive(project, workspace):
    arrived, go_on = hold(workspace, "import", when=sent_to("bronze/a"))
    process = sources(project, OLD).start("deploy")
    process.wait_until(arrived.is_set)
    process.signal(signal.SIGINT)
    process.wait().expect(130)
    go_on.set()
    assert len(state(project, "lock-")) == 1


@pytest.mark.speed(4)
def test_deploys_at_once_never_leave_a_mix(project, workspace):
    deploy(sources(project, many("0\n", 20)))
    commits = [{**many(f"{number}\n", 20), f"only{number}": "x\n"} for number in (1, 2, 3)]
    checkouts = [checkout(project, commit) for commit in commits]
    for process in [each.start("deploy") for each in checkouts]:
        process.wait().expect(0)
    assert contents(project) in commits


@pytest.mark.speed(5)
def test_a_slow_deploy_keeps_its_lock_beyond_the_lease(project, workspace):
    arrived, go_on = hold(workspace, "import", when=sent_to("bronze/a"), times=math.inf)
    slow = sources(project, OLD).start("deploy")
    slow.wait_until(arrived.is_set)
    waiting = checkout(project, NEW).start("deploy")
    waiting.wait_for("Waiting for the lock")
    began = workspace.clock.now()
    waiting.wait_until(lambda: workspace.clock.now() > began + 18)
    assert "silver/new" not in contents(project)
    go_on.set()
    slow.wait().expect(0)
    waiting.wait().expect(0)
    assert contents(project) == NEW


@pytest.mark.speed(5)
def test_a_deploy_outlasts_a_slow_login_for_renewing_its_lock(project, workspace):
    # While the upload is held, the lock's renewal is the only request that can meet the expired token. The login then
    # takes so long that the renewal is replaced by the next.
    workspace.before(lambda request: workspace.auth.expire(), "import", when=sent_to("bronze/a"))
    _, go_on = hold(workspace, "import", when=sent_to("bronze/a"))
    workspace.after(lambda request: go_on.set(), "oidc/v1/token", skip=1)
    slow_login = workspace.inject(faults.delayed(7), "oidc/v1/token", skip=1)
    login = {"DATABRICKS_TOKEN": None, "DATABRICKS_CLIENT_ID": CLIENT_ID, "DATABRICKS_CLIENT_SECRET": CLIENT_SECRET}
    sources(project, {"bronze/a": "a\n"}).run("deploy", env=login).expect(0)
    assert slow_login.hits and len(workspace.auth.issued) == 2
    assert contents(project) == {"bronze/a": "a\n"}
    assert state(project, "lock-") == {}


def test_a_deploy_that_lost_its_lease_stops_writing(project, workspace):
    # It sleeps at the manifest's first write, when no other is under way.
    rule = workspace.after(
        lambda request: project.cli.processes[0].signal(signal.SIGSTOP), "import", when=sent_to(MANIFEST)
    )
    sleeper = sources(project, OLD).start("deploy")
    sleeper.wait_until(lambda: rule.hits)
    deploy(checkout(project, NEW))
    sleeper.signal(signal.SIGCONT)
    sleeper.wait().expect(3, "another has taken over")
    assert contents(project) == NEW


def test_a_deploy_whose_lease_lapsed_with_nobody_waiting_starts_over(project, workspace):
    rule = workspace.after(
        lambda request: project.cli.processes[0].signal(signal.SIGSTOP), "import", when=sent_to(MANIFEST)
    )
    sleeper = sources(project, OLD).start("deploy")
    sleeper.wait_until(lambda: rule.hits and workspace.clock.now() > rule.hits[0].at + 15)
    sleeper.signal(signal.SIGCONT)
    sleeper.wait().expect(0, "starting over")
    assert contents(project) == OLD


def test_a_deploy_that_finishes_while_another_compares_is_no_edit(project, workspace):
    deploy(sources(project, OLD))
    arrived, go_on = hold(workspace, "list", when=lambda request: request.query["path"].endswith("bronze"))
    late = checkout(project, NEXT).start("deploy")
    late.wait_until(arrived.is_set)
    deploy(checkout(project, NEW))
    go_on.set()
    late.wait().expect(0)
    assert contents(project) == NEXT


def test_an_edit_made_before_the_lock_is_taken_stops_every_upload(project, workspace):
    deploy(sources(project, OLD))
    workspace.before(lambda request: project.publish("bronze/b", code="edited\n"), "import", when=sent_to("lock-"))
    sources(project, NEW).run("deploy").expect(3, "bronze/b was edited")
    assert contents(project) == {**OLD, "bronze/b": "edited\n"}


@pytest.mark.parametrize("name", ["layer/n69", "layer/new", "leftover"])
def test_an_edit_made_during_the_upload_is_not_overwritten_or_deleted(project, workspace, name):
    deploy(sources(project, {**many("1\n"), "leftover": "1\n"}))
    workspace.before(lambda request: project.publish(name, code="edited\n"), "import", when=sent_to("n00"))
    sources(project, {**many("2\n"), "layer/new": "2\n"}).run("deploy").expect(3, f"{name} was edited")
    assert contents(project)[name] == "edited\n"


@pytest.mark.parametrize("answer", [None, faults.html(504)], ids=["answered", "reply lost"])
def test_an_edit_just_after_an_upload_is_not_taken_for_ours(project, workspace, answer):
    deploy(sources(project, OLD))
    if answer:
        workspace.inject(faults.after_effect(answer), "import", when=sent_to("bronze/a"))
    workspace.after(lambda request: project.publish("bronze/a", code="edited\n"), "import", when=sent_to("bronze/a"))
    sources(project, NEW).run("deploy").expect(3 if answer else 0, "bronze/a was")
    sources(project, NEXT).run("deploy").expect(3, "bronze/a was edited")
    assert contents(project)["bronze/a"] == "edited\n"


def test_a_source_that_changes_during_the_deploy_is_not_uploaded_unrecorded(project, workspace):
    workspace.before(lambda request: project.source("bronze/a", "saved late\n"), "import", when=sent_to(MANIFEST))
    sources(project, OLD).run("deploy").expect(3, "a.py changed during the deploy")
    deploy(project)
    assert contents(project) == {**OLD, "bronze/a": "saved late\n"}


@pytest.mark.parametrize("seed", seeds(4))
def test_deploys_get_through_a_bad_network(project, workspace, seed):
    rule = workspace.inject(BAD_NETWORK, rate=0.12, seed=seed)
    for commit in (OLD, NEW, NEXT):
        deploy(checkout(project, commit))
        assert contents(project) == commit
    assert rule.hits


@pytest.mark.speed(1)
def test_an_upload_that_gets_no_answer_is_made_again(project, workspace):
    rule = workspace.inject(faults.stall, "import", when=sent_to("bronze/a"))
    deploy(sources(project, OLD))
    assert rule.hits
    assert contents(project) == OLD


@pytest.mark.speed(20)
@pytest.mark.parametrize("seed", seeds(4))
def test_random_edits_renames_and_deploys_agree_with_a_model(project, workspace, seed):
    choose = random.Random(seed)
    workspace.objects.notebook_times = seed != 0
    names = [f"{folder}{name}" for folder in ("", "x/", "x/y/") for name in "ab"]
    local, live, ours, copies = {"anchor": "0\n"}, {}, {}, []
    for turn in range(60):
        name, other, code = choose.choice(names), choose.choice(names), f"{turn}\n"
        match choose.choice(["write", "write", "rename", "unlink", "edit", "delete", "deploy", "deploy"]):
            case "write":
                local[name] = code
            case "rename" if name in local:
                local[other] = local.pop(name)
            case "unlink":
                local.pop(name, None)
            case "edit":
                live[name] = code
                project.publish(name, code=code)
            case "delete" if name in live:
                del live[name]
                workspace.objects.remove(f"{project.folder}/{name}")
            case "deploy":
                theirs = {name for name in live if live[name] not in (ours.get(name), local.get(name))}
                conflicts, force = theirs & {*local, *ours}, choose.random() < 0.5
                result = checkout(project, local).run("deploy", *["--force"] * force)
                if conflicts and not force:
                    result.expect(3, *conflicts)
                else:
                    result.expect(0)
                    copies += [live[name] for name in theirs & set(local)]
                    live, ours = {**{name: live[name] for name in theirs}, **local}, dict(local)
                assert contents(project) == live
    kept = [item.content.decode().partition("\n")[2] for item in state(project, "saved/").values()]
    assert sorted(kept) == sorted(copies)
