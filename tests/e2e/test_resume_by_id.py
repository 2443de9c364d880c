"""`resume`: which invocation goes on, and with what. Also what the record shows of an invocation's parameters."""

import signal
import subprocess
import sys

import pytest

from continuing import both_ways, expect_both_commands, fail_at, latest_id, ran_with, resume, way_to_continue
from deploying import contents, sent_to
from journals import ALL, LAYER, crash_during
from support import REPOSITORY, wait_until
from workspace import CLIENT_ID, CLIENT_SECRET, FOREVER, TOKEN, Behaviour, fails, faults
from workspace.protocol import Hangup

B_TWICE = ["bronze/a", "bronze/b", "bronze/b", "bronze/c"]
PASSWORD = "correct-horse"
LARGEST_RESULT = 5 * 2**20


def day(number):
    return (*LAYER, "--param", f"day={number}")


def test_a_failure_prints_the_command_that_continues_it(bronze):
    bronze.workspace.runs.script("bronze/b", fails(), Behaviour())
    failure = bronze.run(*day(1), "--json").expect(1)
    assert way_to_continue(failure) == ["resume", failure.json["id"]]
    result = bronze.run(*way_to_continue(failure), "--json", environment=None).expect(0)
    assert list(result.statuses.values()) == ["reused", "succeeded", "succeeded"]
    assert ran_with(bronze, "day") == ["a 1", "b 1", "b 1", "c 1"]
    (shown,) = bronze.run("history", "--json", environment=None).json
    assert (shown["id"], shown["status"]) == (failure.json["id"], "succeeded")
    assert bronze.ops_log[-1][3:] == ["dev", "bronze: 3 notebooks (3 ok, 0 fail)", "ok"]


def test_an_interruption_and_a_second_failure_print_the_same_command(bronze):
    bronze.workspace.runs.script("bronze/b", Behaviour(seconds=FOREVER), fails(), Behaviour())
    process = bronze.start_until("bronze/b", *LAYER)
    process.signal(signal.SIGINT)
    command = way_to_continue(process.wait().expect(130))
    assert command == ["resume", latest_id(bronze)]
    assert way_to_continue(bronze.run(*command, environment=None).expect(1)) == command
    bronze.run(*command, environment=None).expect(0)
    assert bronze.ran == ["bronze/a", "bronze/b", *B_TWICE[1:]]


def test_the_printed_command_keeps_deploy_and_project(project, tmp_path):
    project.root = project.root.rename(tmp_path / "my shop")
    project.source("bronze/a", "load()\n")
    project.workspace.runs.script("bronze/a", fails(), Behaviour())
    failure = project.cli(*LAYER, "--env", "dev", "--deploy", "--project", project.root).expect(1)
    assert way_to_continue(failure)[:2] == ["resume", latest_id(project)]
    project.source("bronze/a", "print('fixed')\n")
    project.cli(*way_to_continue(failure)).expect(0)
    assert contents(project) == {"bronze/a": "print('fixed')\n"}
    assert project.ran == ["bronze/a"] * 2


def test_the_printed_command_finishes_its_own_day_after_another_has_succeeded(bronze):
    bronze.workspace.runs.script("bronze/a", fails(), Behaviour())
    failure = bronze.run(*day(1)).expect(1)
    bronze.run(*day(2)).expect(0)
    bronze.run(*way_to_continue(failure), environment=None).expect(0)
    assert ran_with(bronze, "day")[4:] == ["a 1", "b 1", "c 1"]


@pytest.mark.parametrize(("flag", "ran"), [("--changed", ["a 1", "b 1", "c 1"]), ("--only-remaining", ["b 1", "c 1"])])
def test_the_printed_command_refuses_if_another_day_ran_what_it_would_reuse(bronze, flag, ran):
    bronze.workspace.runs.script("bronze/b", fails(), Behaviour())
    failure = bronze.run(*day(1), "--json").expect(1)
    bronze.run(*day(2)).expect(0)
    expect_both_commands(bronze.run(*way_to_continue(failure), environment=None), failure.json["id"], "bronze/a")
    resume(bronze, failure.json["id"], flag).expect(0)
    assert ran_with(bronze, "day")[5:] == ran


@pytest.mark.parametrize(
    ("selection", "ran"),
    [
        (("--pipeline",), ["bronze/b", "bronze/c", "silver/d"]),
        (("--pipeline", "--exclude", "bronze/c"), ["bronze/b", "silver/d"]),
        (("--pipeline", "--select", "bronze/b", "--select", "silver/*"), ["bronze/b", "silver/d"]),
        (("silver/d", "bronze/b", "bronze/a"), ["bronze/b", "bronze/a"]),
    ],
    ids=["pipeline", "exclude", "select", "named"],
)
def test_resume_uses_the_recorded_selection(bronze, selection, ran):
    bronze.publish("silver/d")
    invocation = fail_at(bronze, "bronze/b", *selection)
    before = len(bronze.ran)
    resume(bronze, invocation).expect(0)
    assert bronze.ran[before:] == ran


def test_resume_uses_the_recorded_environment(project):
    project.source("bronze/a", "raise ValueError\n")
    invocation = project.run(*LAYER, "--json", environment="local").expect(1).json["id"]
    project.source("bronze/a", "dbutils.notebook.exit('fixed')\n")
    project.run("resume", invocation, environment="dev").expect(2, "local")
    assert resume(project, invocation, "--json").expect(0).json["notebooks"][0]["result"] == "fixed"
    assert project.ran == []


def test_resume_uses_the_recorded_cluster_and_timeout(bronze):
    other = bronze.workspace.clusters.add("larger")
    resume(bronze, fail_at(bronze, "bronze/b", *LAYER, "--cluster", "larger", "--timeout", "2h")).expect(0)
    assert [(task["existing_cluster_id"], task["timeout_seconds"]) for task in bronze.tasks] == [(other.id, 7200)] * 4


def test_resume_stays_on_serverless(bronze):
    resume(bronze, fail_at(bronze, "bronze/b", *LAYER, "--serverless")).expect(0)
    assert bronze.ran == B_TWICE
    assert not any("existing_cluster_id" in task for task in bronze.tasks)


def test_resume_keeps_going_if_the_invocation_did(bronze):
    bronze.set(depends_on={"bronze/a": [], "bronze/b": ["bronze/a"], "bronze/c": ["bronze/a"]})
    invocation = fail_at(bronze, "bronze/a", *LAYER, "--keep-going")
    bronze.workspace.runs.script("bronze/b", fails())
    resume(bronze, invocation).expect(1)
    assert bronze.ran == ["bronze/a", *ALL]


@pytest.mark.parametrize(("first", "later"), [(("-j", "2"), ()), ((), ("-j", "2"))], ids=["recorded", "given"])
def test_resume_runs_as_many_at_once_as_asked(bronze, first, later):
    bronze.set(depends_on={"bronze/a": [], "bronze/b": ["bronze/a"], "bronze/c": ["bronze/a"]})
    invocation = fail_at(bronze, "bronze/a", *LAYER, *first)
    bronze.workspace.runs.hold("bronze/[bc]")
    process = bronze.start("resume", invocation, *later, environment=None)
    process.wait_until(lambda: {"bronze/b", "bronze/c"} <= set(bronze.ran), "both ran at once")
    bronze.workspace.runs.release()
    process.wait().expect(0)


@both_ways
def test_any_resume_does_the_deploy_that_never_finished(project, by_id):
    project.source("bronze/a", "print('old')\n")
    project.run("deploy").expect(0)
    project.source("bronze/a", "print('new')\n")
    denied = faults.error(403, "PERMISSION_DENIED", "No permission to write.")
    refusal = project.workspace.inject(denied, "workspace/import", when=sent_to("bronze/a"), times=FOREVER)
    project.run(*LAYER, "--deploy").expect(3)
    refusal.end()
    resume(project, latest_id(project), by_id=by_id).expect(0)
    assert contents(project) == {"bronze/a": "print('new')\n"}
    assert project.ran == ["bronze/a"]


def test_a_deploy_that_finished_is_only_repeated_on_request(project):
    project.source("bronze/a", "print('released')\n")
    invocation = fail_at(project, "bronze/a", *LAYER, "--deploy")
    project.source("bronze/a", "print('half written')\n")
    resume(project, invocation).expect(0)
    assert contents(project) == {"bronze/a": "print('released')\n"}


def test_resume_follows_what_a_killed_command_left_running(bronze):
    crash_during(bronze, "bronze/b")
    process = bronze.start("resume", environment=None)
    process.wait_for("Running bronze/b")
    bronze.workspace.runs.release()
    process.wait().expect(0)
    assert bronze.ran == ALL


def test_resume_leaves_a_live_command_alone(bronze):
    bronze.workspace.runs.hold("bronze/a")
    owner = bronze.start_until("bronze/a", *LAYER)
    resume(bronze, latest_id(bronze)).expect(3, "still running")
    bronze.workspace.runs.release()
    owner.wait().expect(0)
    assert bronze.ran == ALL


def test_resume_without_an_id_takes_the_only_unfinished_invocation(bronze):
    bronze.publish("silver/d")
    fail_at(bronze, "bronze/b")
    bronze.run("silver/d").expect(0)
    bronze.run("resume", environment=None).expect(0)
    assert bronze.ran[3:] == ["bronze/b", "bronze/c"]


@pytest.mark.parametrize("name", ["20270101-000000-000000", "../../ops"])
def test_resume_of_an_unknown_id_is_a_usage_error(bronze, name):
    fail_at(bronze, "bronze/b")
    resume(bronze, name).expect(2, "no invocation")
    assert len(bronze.ran) == 2


@pytest.mark.parametrize("command", [("resume",), (*LAYER, "--env", "dev", "--resume")], ids=["resume", "--resume"])
def test_several_unfinished_days_are_shown_and_none_is_guessed(bronze, command):
    secret = ("--param", f"db_password={PASSWORD}")
    first, second = (fail_at(bronze, "bronze/a", *day(number), *secret) for number in (1, 2))
    result = bronze.run(*command, environment=None).expect(2, first, second, "day=1", "day=2")
    assert PASSWORD not in result.text
    assert len(bronze.ran) == 2


@pytest.mark.parametrize("second_day", [fails(), Behaviour()], ids=["failed", "succeeded"])
def test_the_parameters_choose_among_the_days(bronze, second_day):
    fail_at(bronze, "bronze/a", *day(1), "--param", "region=eu")
    bronze.workspace.runs.script("bronze/a", second_day, Behaviour())
    bronze.run(*day(2), "--param", "region=eu")
    before = len(bronze.ran)
    bronze.run(*day(1), "--resume").expect(0)
    assert ran_with(bronze, "day")[before:] == ["a 1", "b 1", "c 1"]
    assert ran_with(bronze, "region")[before:] == ["a eu", "b eu", "c eu"]


def test_of_several_failures_with_the_same_parameters_the_latest_goes_on(bronze):
    fail_at(bronze, "bronze/a", *day(1))
    latest = fail_at(bronze, "bronze/c", *day(1))
    assert bronze.run(*LAYER, "--resume", "--json").expect(0).json["id"] == latest
    assert bronze.ran[4:] == ["bronze/c"]


def test_a_later_day_that_succeeded_is_not_passed_off_as_the_one_that_failed(bronze):
    failed = fail_at(bronze, "bronze/b", *day(1))
    bronze.run(*day(2)).expect(0)
    bronze.run(*LAYER, "--resume").expect(2, "already succeeded", failed, "day=1")
    assert len(bronze.ran) == 5


@pytest.mark.parametrize("mistake", [("--cluster", "no-such-cluster"), ("--timeout", "soon")], ids=["cluster", "usage"])
@pytest.mark.parametrize("flags", [(), ("--changed",)])
def test_a_retry_of_a_wrong_command_does_not_pass_on_yesterdays_success(bronze, mistake, flags):
    yesterday = bronze.run(*LAYER, "--json").expect(0).json["id"]
    bronze.run(*LAYER, *mistake).expect(2)
    bronze.run(*LAYER, "--resume", *flags).expect(2, "already succeeded", yesterday)
    assert bronze.ran == ALL
    assert [line[-1] for line in bronze.ops_log].count("ok") == 1


def test_an_invocation_that_a_resume_has_finished_is_not_resumed_again(bronze):
    invocation = fail_at(bronze, "bronze/b")
    bronze.run(*LAYER, "--resume").expect(0)
    bronze.run(*LAYER, "--resume").expect(2, "already succeeded")
    resume(bronze, invocation).expect(2, "already succeeded")
    bronze.run("resume", environment=None).expect(2)
    assert bronze.ran == B_TWICE
    assert bronze.run("history", invocation, "--json", environment=None).json["status"] == "succeeded"


def crash_with_submits_in_doubt(project, count, *flags):
    """Kills the command once `count` submits have arrived unanswered. The listings never show their runs."""
    arrived = []

    def fault(request, handle, clock):
        arrived.append(handle())
        if len(arrived) == count:
            project.cli.processes[-1].kill()
        wait_until(lambda: len(arrived) >= count, "the other submits")
        raise Hangup

    project.workspace.runs.listing_delay = FOREVER
    project.workspace.inject(fault, "runs/submit", times=count, when=lambda request: b"bronze/a" not in request.body)
    assert project.run(*LAYER, *flags).code < 0


@pytest.mark.speed(3)
@pytest.mark.parametrize("first", [Behaviour(), fails()], ids=["after a success", "after a failure"])
def test_each_submit_in_doubt_keeps_its_token_in_a_single_run(bronze, first):
    bronze.set(depends_on={"bronze/*": []})
    bronze.workspace.runs.script("bronze/a", first, Behaviour())
    crash_with_submits_in_doubt(bronze, 2, "-j", "3", "--keep-going")
    bronze.run(*LAYER, "--resume", "--single-run", "-j", "3", "--keep-going")
    assert (bronze.ran.count("bronze/b"), bronze.ran.count("bronze/c")) == (1, 1)
    statuses = bronze.run("history", latest_id(bronze), "--json", environment=None).statuses
    assert {statuses["bronze/b"], statuses["bronze/c"]} <= {"succeeded", "reused"}


def test_history_lists_a_large_invocation_in_no_more_memory_than_it_shows_it(project, tmp_path):
    project.publish(*(f"{layer}/n{number}" for layer in ("bronze", "silver") for number in range(600)))
    project.set(depends_on={"bronze/*": [], "silver/*": ["bronze/*"]})
    invocation = fail_at(project, "bronze/n0", "--pipeline", "-j", "1")

    def measure(*arguments):
        launcher = [sys.executable, "-S", REPOSITORY / "tests/bench/launcher.py", tmp_path / "figures"]
        # The sanitizer would hold on to all that is freed.
        result = project.run(*arguments, prefix=launcher, env={"ASAN_OPTIONS": "quarantine_size_mb=0"}).expect(0)
        return result.json, int((tmp_path / "figures").read_text().split()[1])

    one, peak_of_one = measure("history", invocation, "--json")
    listed, peak_of_list = measure("history", "--json")
    assert listed == [one]
    assert peak_of_list < peak_of_one + 10_000_000


def test_history_shows_the_parameters_without_the_secrets(bronze):
    secrets = ("--param", f"db_password={PASSWORD}", "--param", f"header=Bearer {TOKEN}")
    invocation = bronze.run("bronze/a", "--param", "day=2027-01-31", *secrets, "--json").expect(0).json["id"]
    shown = [
        bronze.run("history", *rest, environment=None).expect(0, "day", "2027-01-31") for rest in ([], [invocation])
    ]
    listed, one = (bronze.run("history", *rest, "--json", environment=None) for rest in ([], [invocation]))
    assert listed.json[0]["parameters"] == one.json["parameters"]
    assert one.json["parameters"]["day"] == "2027-01-31" and "db_password" in one.json["parameters"]
    for result in (*shown, listed, one):
        assert PASSWORD not in result.text and TOKEN not in result.text


@pytest.mark.parametrize("key", ["db_password", "client_secret", "API_KEY"])
def test_a_resume_with_another_secret_prints_neither(bronze, key):
    bronze.workspace.runs.script("bronze/b", fails(), Behaviour())
    failure = bronze.run(*LAYER, "--param", f"{key}={PASSWORD}").expect(1)
    refusal = bronze.run(*LAYER, "--resume", "--param", f"{key}=battery-staple", "--json")
    refusal.expect(2, "the parameters of bronze/a have changed")
    for text in (refusal.text, failure.text, (bronze.root / "ops.log").read_text()):
        assert PASSWORD not in text and "battery-staple" not in text
    assert len(bronze.ran) == 2


@pytest.mark.parametrize(
    ("credential", "login"),
    [
        (TOKEN, {}),
        (
            CLIENT_SECRET,
            {"DATABRICKS_TOKEN": None, "DATABRICKS_CLIENT_ID": CLIENT_ID, "DATABRICKS_CLIENT_SECRET": CLIENT_SECRET},
        ),
    ],
    ids=["token", "client secret"],
)
def test_the_local_engine_stores_no_credential_that_is_a_parameter(project, credential, login):
    project.source("bronze/a", "dbutils.notebook.exit(str(len(dbutils.widgets.get('header'))))\n")
    value = f"Bearer {credential}"
    result = project.run(*LAYER, "--param", f"header={value}", "--json", environment="local", env=login).expect(0)
    assert result.json["notebooks"][0]["result"] == str(len(value))
    files = [path for path in project.root.rglob("*") if path.is_file()]
    assert [path for path in files if credential.encode() in path.read_bytes()] == []


@pytest.mark.speed(1)
@pytest.mark.parametrize(("count", "resumes"), [(52, 0), (11, 4)])  # either comes to just over 256 MB
def test_large_results_never_block_the_record(project, count, resumes):
    project.publish(*(f"bronze/{number}" for number in range(count)), "silver/last")
    project.set(depends_on={"bronze/*": [], "silver/last": ["bronze/*"]}, jobs=8)
    project.workspace.runs.script("bronze/*", Behaviour(seconds=0, exit_value="x" * LARGEST_RESULT))
    project.workspace.runs.script("silver/last", *[fails(seconds=0)] * (1 + resumes), Behaviour(seconds=0))
    project.run("--pipeline", "--json", stdout=subprocess.DEVNULL).expect(1)
    for _ in range(resumes):
        project.run("--pipeline", "--resume").expect(1)
    project.run("cancel", environment=None).expect(0)
    project.run("--pipeline", "--resume").expect(0)
    project.run("--pipeline", "--changed").expect(0)
    assert project.ran[count:] == ["silver/last"] * (2 + resumes)


@pytest.mark.parametrize("stop", ["signal", "denial"])
def test_a_resume_that_is_stopped_before_its_deploy_leaves_that_due(project, stop):
    project.source("bronze/a")
    invocation = fail_at(project, "bronze/a", *LAYER, "--deploy")
    project.source("bronze/a", "print('fixed')\n")
    lookups = len(project.workspace.requests("runs/list"))
    failure = faults.stall if stop == "signal" else faults.error(403, "PERMISSION_DENIED", "No.")
    fault = project.workspace.inject(failure, "runs/list", times=FOREVER)
    process = project.start("resume", invocation, "--deploy")
    if stop == "signal":
        process.wait_until(lambda: len(project.workspace.requests("runs/list")) > lookups)
        process.signal(signal.SIGTERM)
    process.wait().expect(143 if stop == "signal" else 3)
    fault.end()
    resume(project, invocation).expect(0)
    assert contents(project) == {"bronze/a": "print('fixed')\n"}


def test_a_refused_resume_leaves_no_deploy_due(project):
    project.source("bronze/a", "old()\n")
    project.source("bronze/b", "old()\n")
    invocation = fail_at(project, "bronze/b", *LAYER, "--deploy")
    project.source("bronze/a", "new()\n")
    resume(project, invocation, "--deploy").expect(3, "no longer stands")
    resume(project, invocation).expect(0)
    assert contents(project)["bronze/a"] == "old()\n"


def test_attach_fails_for_an_invocation_whose_deploy_failed_with_nothing_to_run(project):
    project.source("bronze/a")
    project.source("silver/d")
    project.run(*LAYER, "--deploy").expect(0)
    project.source("silver/d", "new()\n")
    denial = faults.error(403, "PERMISSION_DENIED", "No.")
    project.workspace.inject(denial, "workspace/import", when=sent_to("silver/d"), times=FOREVER)
    invocation = project.run(*LAYER, "--deploy", "--changed", "--json").expect(3).json["id"]
    project.run("attach", invocation).expect(1, "silver/d")


def test_days_that_come_from_the_settings_are_resumed_each_by_itself(bronze):
    bronze.set(parameters={"day": "${DAY}"})
    for number in "12":
        fail_at(bronze, "bronze/a", env={"DAY": number})
    bronze.run("resume", env={"DAY": "1"}).expect(2, "several unfinished")
    bronze.run(*LAYER, "--resume", env={"DAY": "1"}).expect(0)
    bronze.run("resume", env={"DAY": "1"}).expect(2, "have changed")
    bronze.run("resume", env={"DAY": "2"}).expect(0)
    assert ran_with(bronze, "day")[2:] == ["a 1", "b 1", "c 1", "a 2", "b 2", "c 2"]


def test_a_failure_says_which_parameter_has_to_be_given_again(bronze):
    bronze.workspace.runs.script("bronze/b", fails())
    bronze.run(*LAYER, "--param", f"header={TOKEN}").expect(1, "Give --param header again")
