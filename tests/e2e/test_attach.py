"""attach, cancel and history."""

import signal

import pytest

from journals import ALL, LAYER, crash_at_submit, crash_during, journals
from workspace import FOREVER, Behaviour, fails


def test_attach_follows_a_crashed_invocation_and_starts_nothing(bronze):
    crash_during(bronze, "bronze/b")
    attached = bronze.start("attach", "--json", environment=None)
    attached.wait_for("Running bronze/b")
    bronze.workspace.runs.release()
    assert list(attached.wait().expect(1, "never ran").statuses.values()) == ["succeeded", "succeeded", "skipped"]
    assert len(bronze.submits) == 2
    assert bronze.ops_log[-1][3:] == ["dev", "bronze: 3 notebooks (2 ok, 0 fail)", "fail"]
    bronze.run(*LAYER, "--resume").expect(0)
    assert bronze.ran == ALL


def test_attach_follows_a_live_command_to_its_end(bronze):
    bronze.workspace.runs.hold("bronze/b")
    owner = bronze.start_until("bronze/b", *LAYER)
    attached = bronze.start("attach", environment=None)
    attached.wait_for("Running bronze/b")
    bronze.workspace.runs.release()
    attached.wait().expect(0, "[3/3] bronze/c ... SUCCESS")
    owner.wait().expect(0)
    assert len(bronze.ops_log) == 1


def test_ctrl_c_only_detaches(bronze):
    crash_during(bronze, "bronze/b")
    attached = bronze.start("attach", environment=None)
    attached.wait_for("Running bronze/b")
    attached.signal(signal.SIGINT)
    attached.wait().expect(130, "detached")
    assert bronze.workspace.requests("runs/cancel") == []


@pytest.mark.parametrize("seconds", [0, FOREVER])
def test_attach_finds_a_run_whose_reply_was_never_read(bronze, seconds):
    bronze.workspace.runs.script("bronze/b", Behaviour(seconds=seconds))
    crash_at_submit(bronze)
    attached = bronze.start("attach", "--json", environment=None)
    attached.wait_for("Running bronze/b")
    bronze.workspace.runs.release()
    notebook = attached.wait().json["notebooks"][1]
    assert (notebook["status"], notebook["run_id"]) == ("succeeded", bronze.workspace.runs.all[1].id)
    assert len(bronze.submits) == 2


def test_cancel_finds_a_run_whose_reply_was_never_read(bronze):
    bronze.workspace.runs.hold("bronze/b")
    crash_at_submit(bronze)
    assert bronze.run("cancel", "--json", environment=None).expect(0).statuses["bronze/b"] == "canceled"
    assert bronze.workspace.runs.active() == []
    assert len(bronze.submits) == 2


@pytest.mark.speed(1)
def test_cancel_waits_for_a_run_that_is_listed_late(bronze):
    bronze.workspace.runs.hold("bronze/a")
    bronze.workspace.runs.listing_delay = 3
    crash_at_submit(bronze, skip=0)
    bronze.run("cancel", environment=None).expect(0)
    assert bronze.workspace.runs.active() == []


@pytest.mark.parametrize(("command", "code"), [("attach", 1), ("cancel", 0)])
def test_a_submit_that_never_arrived_is_sent_only_by_resume_and_with_its_token(bronze, command, code):
    crash_at_submit(bronze, arrives=False)
    assert bronze.run(command, "--json", environment=None).expect(code).statuses["bronze/b"] == "skipped"
    assert bronze.ran == ["bronze/a"]
    bronze.run(*LAYER, "--resume").expect(0)
    assert bronze.submits[1]["idempotency_token"] == bronze.submits[2]["idempotency_token"]


def test_cancel_stops_a_live_command_even_with_keep_going(bronze):
    bronze.set(depends_on={"bronze/*": []})
    bronze.workspace.runs.hold("bronze/a")
    owner = bronze.start_until("bronze/a", *LAYER, "--keep-going")
    bronze.run("cancel", environment=None).expect(0, "CANCELED")
    owner.wait().expect(1, "stopped by `databricks-run cancel`")
    assert bronze.ran == ["bronze/a"]
    bronze.workspace.runs.script("bronze/a", Behaviour())
    bronze.run(*LAYER, "--resume").expect(0)


def test_cancel_works_while_another_command_is_attached(bronze):
    crash_during(bronze, "bronze/b")
    attached = bronze.start("attach", environment=None)
    attached.wait_for("Running bronze/b")
    bronze.run("cancel", environment=None).expect(0)
    attached.wait().expect(1, "CANCELED")


@pytest.mark.speed(30)
def test_cancel_says_when_nothing_is_running(bronze):
    bronze.run("bronze/a").expect(0)
    bronze.run("cancel", environment=None).expect(0, "nothing to cancel")


def test_a_cancel_that_is_not_confirmed_says_so(bronze):
    bronze.workspace.runs.hold("bronze/a", terminating=FOREVER)
    bronze.run(*LAYER, "--no-wait").expect(0)
    bronze.run("cancel", environment=None).expect(4, "may still be running", bronze.workspace.runs.all[0].url)


def test_an_interrupted_cancel_says_what_may_still_run(bronze):
    bronze.workspace.runs.hold("bronze/a", terminating=FOREVER)
    bronze.run(*LAYER, "--no-wait").expect(0)
    process = bronze.start("cancel", environment=None)
    process.wait_for("Cancelling")
    process.signal(signal.SIGINT)
    process.wait().expect(130, "may still be running")


def test_cancel_leaves_another_environments_invocation_alone(bronze):
    crash_during(bronze, "bronze/b")
    bronze.run("cancel", environment="local").expect(0, "Nothing is running in local")
    bronze.run("cancel", journals(bronze)[0].stem, environment="local").expect(2, "not from environment local")
    assert len(bronze.workspace.runs.active()) == 1


@pytest.mark.parametrize("command", ["attach", "cancel", "history"])
@pytest.mark.parametrize("name", ["20270101-000000-000000", "../../ops"])
def test_an_unknown_id_is_a_usage_error(bronze, command, name):
    bronze.run(command, name, environment=None).expect(2, "no invocation")


def test_history_lists_the_newest_first_and_shows_run_ids(bronze):
    bronze.run("bronze/a").expect(0)
    bronze.workspace.runs.script("bronze/b", fails())
    failed = bronze.run(*LAYER, "--json").expect(1).json
    crash_during(bronze, "bronze/a")
    listed = bronze.run("history", "--json", environment=None).expect(0).json
    assert [entry["status"] for entry in listed] == ["unknown", "failed", "succeeded"]
    assert [entry["id"] for entry in listed] == [path.stem for path in reversed(journals(bronze))]
    assert failed["notebooks"][1].pop("cells")  # output is not recorded
    assert listed[1]["notebooks"] == failed["notebooks"]
    bronze.run("history", failed["id"], environment=None).expect(0, failed["notebooks"][1]["run_id"], "ZeroDivision")
    assert len(bronze.run("history", "--limit", "2", environment=None).out.splitlines()) == 3
    assert bronze.run("history", "--json", environment="local").json == []


def test_a_journal_of_format_version_1_opens_whole(project):
    project.write(
        ".databricks-run/journal/20270102-093000-250a1f.jsonl",
        '{"version":1,"begin":{"id":"20270102-093000-250a1f","env":"dev","place":"https://example.com",'
        '"selection":"5e1","scope":"bronze","parameters":{"day":"1"},"started_at":1798882200250,"defers":false}}\n'
        '{"plan":{"at":1798882200400,"scope":"bronze","compute":{"id":"0102-1","name":"etl"},"left_out":[],"tasks":['
        '{"status":"planned","name":"a","path":"/shop/a","parameters":"e3b","needs":[]},'
        '{"status":"planned","name":"b","path":"/shop/b","parameters":"e3b","needs":[0]}]}}\n'
        '{"attempts":[{"status":"failed","attempts":2,"run_id":9007199254740993,"submitted_at":1798882200500,'
        '"finished_at":1798882212900,"started_at":1798882200600,"duration":12000,"error":"Boom","task":0}]}\n'
        '{"end":{"status":"failed","error":"a did not succeed","duration":13000}}\n',
    )
    (past,) = project.run("history", "--json", environment=None).expect(0).json
    assert past.pop("notebooks") == [
        {"name": "a", "path": "/shop/a", "status": "failed", "run_id": 9007199254740993}
        | {"attempts": 2, "duration_ms": 12000, "error": "Boom"},
        {"name": "b", "path": "/shop/b", "status": "skipped", "needs": ["a"]},
    ]
    assert past == {
        "id": "20270102-093000-250a1f",
        "env": "dev",
        "status": "failed",
        "cluster": {"id": "0102-1", "name": "etl"},
        "started_at": "2027-01-02T09:30:00.250Z",
        "duration_ms": 13000,
        "error": "a did not succeed",
        "parameters": {"day": "1"},
    }
