"""Stopping everything that was started: which invocation `cancel` means, many runs at once, and twins."""

import os
import resource
import shutil
import signal

import pytest

from continuing import latest_id
from deploying import sent_to
from journals import ALL, LAYER, crash_at_submit, crash_during
from local import data_folder
from support import wait_until
from workspace import FOREVER, Behaviour, faults


def cancel(project, *arguments, **options):
    return project.run("cancel", *arguments, environment=None, **options)


def results(project):
    return [run.result for run in project.workspace.runs.all]


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def start_many(project, count):
    """Returns the command once it follows that many runs."""
    project.publish(*(f"bronze/{number}" for number in range(count)))
    project.set(depends_on={"bronze/*": []})
    project.workspace.runs.hold("bronze/*")
    process = project.start(*LAYER, "-j", count)
    process.wait_until(lambda: len(project.workspace.runs.all) == count, "every submit")
    return process


def start_day(project, number):
    """Returns the command, once its bronze/a runs, and its invocation's id."""
    project.workspace.runs.hold("bronze/a")
    before = len(project.ran)
    process = project.start(*LAYER, "--param", f"day={number}")
    process.wait_until(lambda: len(project.ran) > before and project.workspace.runs.all[-1].url in process.err)
    return process, latest_id(project)


# The usual wait for cancels is five real seconds at any speed, so only in real time does the rate limit outlast it.
@pytest.mark.speed(1)
def test_a_signal_cancels_a_hundred_runs(project):
    process = start_many(project, 100)
    process.signal(signal.SIGINT)
    process.wait().expect(130)
    assert results(project) == ["CANCELED"] * 100


@pytest.mark.speed(1)
def test_a_signal_that_arrives_twice_gets_every_cancel_out(project):
    """`timeout` and `sudo` pass on a signal that the command has also had from the terminal."""
    process = start_many(project, 25)
    project.workspace.before(lambda _: process.signal(signal.SIGTERM), "runs/cancel")
    process.signal(signal.SIGTERM)
    process.wait().expect(143)
    assert results(project) == ["CANCELED"] * 25


@pytest.mark.speed(1)
def test_the_wait_lasts_while_a_cancel_is_throttled(bronze):
    bronze.workspace.runs.hold("bronze/a")
    bronze.workspace.inject(faults.throttled(2), "runs/cancel", times=3)
    process = bronze.start_until("bronze/a", *LAYER)
    process.signal(signal.SIGINT)
    process.wait().expect(130)
    assert results(bronze) == ["CANCELED"]


@pytest.mark.speed(1)
@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_cancel_does_not_wait_for_a_slow_disk(bronze, tmp_path):
    trace = tmp_path / "trace"
    syncs = "fsync,fdatasync"
    strace = ["strace", "-D", "-f", "-o", trace, "-e", f"trace={syncs}", "-e", f"inject={syncs}:delay_enter=1000000"]

    def finished_syncs():
        return trace.read_text().count("(DELAYED)")

    bronze.set(depends_on={"bronze/a": [], "bronze/b": [], "bronze/c": ["bronze/b"]})
    bronze.workspace.runs.hold("bronze/*")
    at_the_cancel = []
    bronze.workspace.before(lambda _: at_the_cancel.append(finished_syncs()), "runs/cancel")
    process = bronze.start(*LAYER, "-j", "2", prefix=strace, env={"ASAN_OPTIONS": "detect_leaks=0"})
    process.wait_until(lambda: len(bronze.ran) == 2 and bronze.workspace.requests("runs/get"))
    bronze.workspace.runs.release("bronze/b")  # the token of bronze/c has to reach the disk before it is sent
    process.wait_until(lambda: trace.read_text().count("sync(") > finished_syncs() or "bronze/c" in bronze.ran)
    at_the_signal = finished_syncs()
    process.signal(signal.SIGINT)
    process.wait().expect(130)
    assert at_the_cancel == [at_the_signal]
    assert bronze.workspace.runs.active() == []


def interrupt_resume_at(project, route, *flags, number=signal.SIGTERM, when=None):
    stalled = project.workspace.inject(faults.stall, route, when=when, times=FOREVER)
    process = project.start(*LAYER, "--resume", *flags)
    process.wait_until(lambda: stalled.hits, route)
    process.signal(number)
    process.wait().expect(128 + number)


@pytest.mark.speed(3)
@pytest.mark.parametrize(("route", "number"), [("workspace/list", signal.SIGTERM), ("clusters/get", signal.SIGINT)])
def test_a_signal_in_a_resumes_preflight_cancels_the_inherited_run(bronze, route, number):
    crash_during(bronze, "bronze/b")
    interrupt_resume_at(bronze, route, number=number)
    assert results(bronze) == ["SUCCESS", "CANCELED"]


@pytest.mark.speed(3)
def test_a_signal_in_a_resumes_preflight_cancels_a_run_whose_reply_was_never_read(bronze):
    bronze.workspace.runs.hold("bronze/b")
    crash_at_submit(bronze)
    interrupt_resume_at(bronze, "workspace/list")
    assert results(bronze) == ["SUCCESS", "CANCELED"]


@pytest.mark.speed(3)
def test_a_signal_in_a_resumes_preflight_cancels_an_inherited_single_run(bronze):
    bronze.workspace.runs.hold("bronze/b")
    bronze.run(*LAYER, "--no-wait").expect(0)
    interrupt_resume_at(bronze, "workspace/list", "--single-run")
    assert results(bronze) == ["CANCELED"]


@pytest.mark.speed(3)
def test_a_signal_in_a_resumes_deploy_cancels_the_inherited_run(project):
    for name in ALL:
        project.source(name)
    crash_during(project, "bronze/b", "--deploy")
    project.source("bronze/c", "print('edited')\n")
    interrupt_resume_at(project, "workspace/import", "--deploy", when=sent_to("bronze/c"))
    assert results(project) == ["SUCCESS", "CANCELED"]


@pytest.mark.parametrize("disk", [None, fill_the_disk], ids=["room", "full disk"])
@pytest.mark.parametrize("since", [False, True], ids=["alone", "a notebook since"])
def test_cancel_stops_the_live_command(bronze, since, disk):
    bronze.publish("silver/quick")
    bronze.set(depends_on={"bronze/*": []})
    bronze.workspace.runs.hold("bronze/a")
    owner = bronze.start_until("bronze/a", *LAYER, "--keep-going")
    if since:
        bronze.run("silver/quick").expect(0)
    result = cancel(bronze, preexec_fn=disk)
    assert results(bronze)[0] == "CANCELED"
    result.expect(0)
    assert owner.wait().code != 0
    assert bronze.ran == ["bronze/a", "silver/quick"][: 1 + since]


@pytest.mark.parametrize("disk", [None, fill_the_disk], ids=["room", "full disk"])
@pytest.mark.parametrize("left_by", ["a kill", "a kill at the submit", "--no-wait"])
def test_cancel_stops_a_run_without_a_command_though_a_notebook_ran_since(bronze, left_by, disk):
    bronze.publish("silver/quick")
    bronze.workspace.runs.hold("bronze/b")
    if left_by == "a kill":
        crash_during(bronze, "bronze/b")
    elif left_by == "a kill at the submit":
        crash_at_submit(bronze)
    else:
        bronze.run(*LAYER, "--no-wait").expect(0)
    bronze.run("silver/quick").expect(0)
    result = cancel(bronze, preexec_fn=disk)
    assert results(bronze)[-2:] == ["CANCELED", "SUCCESS"]
    result.expect(0)


def test_cancel_stops_a_command_that_still_waits_for_its_cluster(bronze):
    bronze.publish("silver/quick")
    bronze.cluster.become("PENDING")
    owner = bronze.start(*LAYER)
    owner.wait_until(lambda: len(bronze.workspace.requests("clusters/get")) > 1)
    bronze.run("silver/quick", "--serverless").expect(0)
    cancel(bronze).expect(0)
    bronze.cluster.become("RUNNING")
    assert owner.wait().code != 0
    assert bronze.ran == ["silver/quick"]


def test_cancel_stops_a_live_resume_of_an_older_invocation(bronze):
    bronze.publish("silver/quick")
    bronze.workspace.runs.script("bronze/a", Behaviour(result="FAILED"), Behaviour(seconds=FOREVER))
    bronze.run(*LAYER).expect(1)
    owner = bronze.start(*LAYER, "--resume")
    owner.wait_until(lambda: len(bronze.ran) == 2)
    bronze.run("silver/quick").expect(0)
    cancel(bronze).expect(0)
    assert results(bronze) == ["FAILED", "CANCELED", "SUCCESS"]


@pytest.mark.parametrize("killed", [False, True], ids=["both live", "one killed"])
def test_cancel_lists_several_and_stops_them_only_with_all(bronze, killed):
    (first, first_id), (second, second_id) = start_day(bronze, 1), start_day(bronze, 2)
    if killed:
        first.kill()
    cancel(bronze).expect(2, first_id, second_id)
    assert bronze.workspace.requests("runs/cancel") == []
    documents = cancel(bronze, "--all", "--json").expect(0).json
    assert {each["id"] for each in documents} == {first_id, second_id}
    assert results(bronze) == ["CANCELED", "CANCELED"]
    assert first.wait().code != 0 and second.wait().code != 0
    assert bronze.ran == ["bronze/a"] * 2


def test_cancel_with_an_id_leaves_the_other_which_is_then_the_only_one(bronze):
    _, (second, second_id) = start_day(bronze, 1), start_day(bronze, 2)
    cancel(bronze, second_id).expect(0)
    second.wait()
    assert results(bronze) == [None, "CANCELED"]
    cancel(bronze).expect(0)
    assert results(bronze) == ["CANCELED", "CANCELED"]


def test_cancel_all_goes_on_past_a_run_that_does_not_stop(bronze):
    bronze.workspace.runs.hold("bronze/[ac]", terminating=FOREVER)
    bronze.workspace.runs.hold("bronze/b")
    for name in ALL:
        bronze.run(name, "--no-wait").expect(0)
    cancel(bronze, "--all").expect(4, "may still be running", bronze.workspace.runs.all[0].id)
    assert all(run.canceled_at < FOREVER for run in bronze.workspace.runs.all)


@pytest.mark.parametrize("flags", [(), ("--all",)])
def test_cancel_with_nothing_going_is_no_failure(bronze, flags):
    cancel(bronze, *flags).expect(0)
    bronze.workspace.runs.script("bronze/b", Behaviour(result="FAILED"))
    for number in (1, 2):
        bronze.run(*LAYER, "--param", f"day={number}").expect(1)
    cancel(bronze, *flags).expect(0, "nothing to cancel")
    assert bronze.workspace.requests("runs/cancel") == []


def test_cancel_finds_an_unanswered_submit_from_a_machine_whose_clock_is_ahead(bronze):
    bronze.workspace.clock.epoch -= 7200
    bronze.workspace.runs.hold("bronze/b")
    crash_at_submit(bronze)
    cancel(bronze).expect(0)
    assert results(bronze) == ["SUCCESS", "CANCELED"]


# The first start for d=1 goes on until the file `go` appears.
LOCAL_NOTEBOOK = """import os, time
day = dbutils.widgets.get('d')
first = not os.path.exists('starts')
with open('starts', 'a') as file:
    print(day, file=file)
for _ in range(6000 if first else 0):
    if os.path.exists('go'):
        break
    time.sleep(0.01)
"""


@pytest.fixture
def local_orphan(project):
    """A local notebook for d=1 whose command was killed, and a finished one for d=2. Gives the file of their starts."""
    project.source("bronze/a", LOCAL_NOTEBOOK)
    starts = data_folder(project) / "starts"
    process = project.start(*LAYER, "--param", "d=1", environment="local")
    process.wait_until(lambda: starts.exists() and starts.read_text())
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    project.run(*LAYER, "--param", "d=2", environment="local").expect(0)
    yield starts
    (data_folder(project) / "go").touch()


@pytest.mark.speed(1)
@pytest.mark.parametrize("selection", [LAYER, ("bronze/a",), (*LAYER, "--changed")], ids=["same", "named", "changed"])
def test_a_local_twin_is_refused_though_another_day_ran_since(project, local_orphan, selection):
    project.run(*selection, "--param", "d=1", environment="local").expect(3, "bronze/a")
    assert local_orphan.read_text().split() == ["1", "2"]


@pytest.mark.speed(1)
def test_cancel_frees_a_local_notebook_though_another_day_ran_since(project, local_orphan):
    assert cancel(project, "--json").expect(0).statuses == {"bronze/a": "canceled"}
    project.run(*LAYER, "--param", "d=1", environment="local").expect(0)
    assert local_orphan.read_text().split() == ["1", "2", "1"]


def test_a_twin_that_the_listings_lack_is_refused_though_another_day_ran_since(bronze):
    bronze.workspace.runs.listing_delay = FOREVER
    crash_during(bronze, "bronze/a", "--param", "day=1")
    wait_until(lambda: bronze.ran)
    bronze.workspace.runs.script("bronze/a", Behaviour())
    bronze.run(*LAYER, "--param", "day=2").expect(0)
    bronze.run(*LAYER, "--param", "day=1").expect(3, "bronze/a")
    assert len(bronze.ran) == 4
