"""--resume, --retries, --keep-going and the guards against running a notebook twice."""

import re
import shutil

import pytest

from continuing import OUR_TIME
from journals import ALL, LAYER, crash_at_submit, crash_during, journals, records
from workspace import FOREVER, TOKEN, Behaviour, fails, faults


@pytest.fixture
def b_failed(bronze):
    bronze.workspace.runs.script("bronze/b", fails(), Behaviour())
    bronze.run(*LAYER, "--param", "date=2026-01-01").expect(1, "databricks-run resume ")
    return bronze


def test_resume_runs_the_failure_and_the_rest_with_the_recorded_parameters(b_failed):
    result = b_failed.run(*LAYER, "--resume", "--json").expect(0)
    assert result.statuses == {"bronze/a": "reused", "bronze/b": "succeeded", "bronze/c": "succeeded"}
    assert b_failed.ran == ["bronze/a", "bronze/b", "bronze/b", "bronze/c"]
    assert {task["notebook_task"]["base_parameters"]["date"] for task in b_failed.tasks} == {"2026-01-01"}
    assert b_failed.ops_log[-1][4:] == ["bronze: 3 notebooks (3 ok, 0 fail)", "ok"]


@pytest.mark.parametrize("parameter", ["date=2026-02-02", "other=1", f"date={TOKEN}"])
def test_resume_refuses_other_parameters(b_failed, parameter):
    assert TOKEN not in b_failed.run(*LAYER, "--resume", "--param", parameter).expect(2, parameter.split("=")[0]).text
    b_failed.run(*LAYER, "--resume", "--param", "date=2026-01-01").expect(0)


def test_resume_refuses_parameters_that_changed_in_the_files(b_failed):
    b_failed.set(parameters={"catalog": "other"})
    b_failed.run(*LAYER, "--resume").expect(2, "parameters in the settings have changed")
    assert len(b_failed.ran) == 2


def test_resume_needs_an_invocation_with_that_selection(b_failed):
    b_failed.run("--pipeline", "--resume").expect(2, "nothing to resume")


def test_resume_after_a_success_runs_nothing(b_failed):
    b_failed.run(*LAYER).expect(0)
    b_failed.run(*LAYER, "--resume").expect(2, "already succeeded")
    assert len(b_failed.ran) == 5


def test_resume_reuses_what_another_command_has_done_since(b_failed):
    b_failed.run("bronze/b", "--param", "date=2026-01-01").expect(0)
    assert b_failed.run(*LAYER, "--resume", "--json").expect(0).statuses["bronze/b"] == "reused"
    assert b_failed.ran == ["bronze/a", "bronze/b", "bronze/b", "bronze/c"]


def test_a_failed_preflight_is_resumed_rather_than_an_older_success(bronze):
    bronze.run(*LAYER).expect(0)
    outage = bronze.workspace.outage()
    bronze.run(*LAYER).expect(3)
    outage.end()
    bronze.run(*LAYER, "--resume").expect(0)
    assert bronze.ran == ALL * 2


def set_clock_back(project):
    """Moves all that is on record a year ahead, which comes to the same."""
    for path in journals(project):
        text = re.sub(OUR_TIME, lambda time: str(int(time[0]) + 366 * 86_400_000), path.read_text())
        later = f"{int(path.stem[:4]) + 1}{path.stem[4:]}"
        path.with_stem(later).write_text(text.replace(path.stem, later))
        path.unlink()
    (project.root / ".databricks-run/index.json").unlink(missing_ok=True)


@pytest.mark.parametrize("flag", ["--resume", "--changed"])
def test_a_clock_that_is_set_back_does_not_hide_a_newer_failure(bronze, flag):
    bronze.workspace.runs.script("bronze/b", Behaviour(), fails(), Behaviour())
    bronze.run(*LAYER).expect(0)
    set_clock_back(bronze)
    bronze.run(*LAYER).expect(1)
    assert bronze.run(*LAYER, flag, "--json").expect(0).statuses["bronze/b"] == "succeeded"


def test_a_clock_that_is_set_back_does_not_hang_the_search_for_a_run(bronze):
    crash_at_submit(bronze, arrives=False)
    set_clock_back(bronze)
    bronze.run(*LAYER, "--resume").expect(0)
    assert bronze.ran == ALL


def test_a_refused_single_run_can_be_resumed_as_separate_runs(bronze):
    bronze.workspace.inject(faults.error(400, "INVALID_PARAMETER_VALUE", "Too many tasks"), "runs/submit")
    bronze.run(*LAYER, "--single-run").expect(3)
    bronze.run(*LAYER, "--resume").expect(0)
    assert bronze.ran == ALL


def test_a_single_run_that_may_exist_is_only_sent_again_whole(bronze):
    bronze.workspace.runs.listing_delay = FOREVER
    crash_at_submit(bronze, "--single-run", skip=0)
    bronze.run(*LAYER, "--resume").expect(0)
    assert bronze.submits[0] == bronze.submits[1]
    assert bronze.ran == ALL


def test_resuming_changed_after_a_failed_preflight_still_reuses(bronze):
    bronze.run(*LAYER).expect(0)
    bronze.publish("bronze/c", code="print('edited')\n")
    outage = bronze.workspace.outage()
    bronze.run(*LAYER, "--changed").expect(3)
    outage.end()
    bronze.run(*LAYER, "--changed", "--resume").expect(0)
    assert bronze.ran == [*ALL, "bronze/c"]


def test_resume_after_a_failed_cluster_start_runs_all_three(bronze):
    bronze.set(cluster_id=bronze.workspace.clusters.add("cold", state="TERMINATED").id)
    bronze.workspace.inject(faults.error(400, "QUOTA_EXCEEDED", "No capacity."), "clusters/start")
    bronze.run(*LAYER).expect(3, "No capacity")
    bronze.run(*LAYER, "--resume").expect(0)
    assert bronze.ran == ALL


def test_a_wrong_command_does_not_hide_the_invocation_before_it(b_failed):
    b_failed.run(*LAYER, "--cluster", "no-such-cluster").expect(2)
    assert b_failed.run(*LAYER, "--resume", "--json").expect(0).statuses["bronze/a"] == "reused"


def test_a_notebook_edited_after_its_success_needs_changed(b_failed):
    b_failed.publish("bronze/a", code="print('edited')\n")
    b_failed.run(*LAYER, "--resume").expect(3, "bronze/a has changed", "--changed")
    b_failed.run(*LAYER, "--resume", "--changed").expect(0)
    assert b_failed.ran == ["bronze/a", "bronze/b", *ALL]


def test_a_dry_run_shows_what_resume_would_do_and_writes_nothing(b_failed):
    before = [path.read_bytes() for path in journals(b_failed)]
    statuses = b_failed.run(*LAYER, "--resume", "--dry-run", "--json").expect(0).statuses
    assert statuses == {"bronze/a": "reused", "bronze/b": "planned", "bronze/c": "planned"}
    assert [path.read_bytes() for path in journals(b_failed)] == before


def test_the_state_can_be_carried_to_another_checkout(b_failed, tmp_path):
    copy = shutil.copytree(b_failed.root, tmp_path / "next-job")
    assert b_failed.run(*LAYER, "--resume", "--json", cwd=copy).expect(0).statuses["bronze/a"] == "reused"


@pytest.mark.parametrize("index", [None, "", "{", '{"version": 99}'])
def test_the_index_is_rebuilt_from_the_journals(b_failed, index):
    b_failed.run("bronze/c").expect(0)
    path = b_failed.root / ".databricks-run/index.json"
    path.unlink() if index is None else path.write_text(index)
    assert b_failed.run(*LAYER, "--resume", "--json").expect(0).statuses["bronze/a"] == "reused"


def test_a_new_invocation_opens_no_old_journal(b_failed):
    b_failed.run("bronze/c").expect(0)
    journals(b_failed)[0].write_text("unreadable\n")
    assert "damaged" not in b_failed.run("bronze/a").expect(0).text


def test_the_state_is_private_and_holds_no_secret(bronze):
    bronze.set(parameters={"password": "from-the-overlay"})
    bronze.workspace.runs.script("bronze/b", fails(), Behaviour())
    bronze.run(*LAYER, "--param", f"key={TOKEN}").expect(1)
    bronze.run(*LAYER, "--resume").expect(2, "--param key", "Give it again")
    bronze.run(*LAYER, "--resume", "--param", f"key={TOKEN}").expect(0)
    state = bronze.root / ".databricks-run"
    assert (state / ".gitignore").read_text() == "*\n"
    for path in [state, *state.rglob("*")]:
        assert path.stat().st_mode & 0o077 == 0, path
        text = path.read_text() if path.is_file() else ""
        assert TOKEN not in text
        assert "from-the-overlay" not in text


def test_a_torn_last_line_is_tolerated(b_failed):
    with journals(b_failed)[0].open("a") as journal:
        journal.write('{"news":{"tok')
    b_failed.run(*LAYER, "--resume").expect(0)
    assert records(journals(b_failed)[0])[-1]["end"]["status"] == "succeeded"


@pytest.mark.parametrize("command", [(*LAYER, "--resume"), (*LAYER, "--changed"), ("attach",), ("cancel",)])
@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ('{"submission"', "{submission", "damaged"),
        ("succeeded", "succeedex", "damaged"),
        ('"version":2', '"version":3', "newer"),
    ],
)
def test_other_damage_and_newer_versions_are_refused_by_name(b_failed, command, old, new, phrase):
    path = journals(b_failed)[0]
    path.write_text(path.read_text().replace(old, new, 1))
    b_failed.run(*command).expect(3, path.name, phrase)
    assert len(b_failed.ran) == 2


def test_after_a_crash_only_resume_goes_on_while_the_notebook_lives(bronze):
    crash_during(bronze, "bronze/b")
    bronze.run(*LAYER).expect(3, "bronze/b is already", "--resume")
    resumed = bronze.start(*LAYER, "--resume")
    resumed.wait_for("Running bronze/b")
    bronze.workspace.runs.release()
    resumed.wait().expect(0)
    assert bronze.ran == ALL


def test_what_failed_while_we_were_away_runs_again_on_resume(bronze):
    crash_during(bronze, "bronze/b")
    bronze.workspace.runs.release(result="FAILED")
    bronze.workspace.runs.script("bronze/b", Behaviour())
    bronze.run(*LAYER, "--resume").expect(0)
    assert bronze.ran == ["bronze/a", "bronze/b", "bronze/b", "bronze/c"]


def test_an_unreachable_workspace_on_resume_says_what_may_be_running(bronze):
    crash_during(bronze, "bronze/b")
    bronze.workspace.outage()
    bronze.run(*LAYER, "--resume").expect(4, "may still be running", bronze.workspace.runs.all[-1].id)


def test_a_twin_from_another_machine_is_refused_before_any_upload(bronze):
    crash_during(bronze, "bronze/b")
    shutil.rmtree(bronze.root / ".databricks-run")
    for name in ALL:
        bronze.source(name)
    bronze.run(*LAYER, "--deploy").expect(3, "bronze/b is already running", bronze.workspace.runs.all[-1].id)
    assert bronze.workspace.requests("workspace/import") == []


def test_a_twin_is_found_on_a_later_page_and_past_a_hundred_tasks(project):
    project.publish(*(f"bronze/{number}" for number in range(120)))
    project.workspace.runs.hold("bronze/0")
    project.run(*LAYER, "--no-wait").expect(0)
    shutil.rmtree(project.root / ".databricks-run")
    for _ in range(30):
        project.workspace.runs.record(run_type="SUBMIT_RUN")
    project.run("bronze/119").expect(3, "already running")


def test_a_live_command_guards_what_it_has_yet_to_run(bronze):
    bronze.workspace.runs.hold("bronze/a")
    bronze.start_until("bronze/a", *LAYER)
    bronze.run("bronze/c").expect(3, "bronze/c is already under way")
    bronze.run(*LAYER, "--resume").expect(3, "still running")
    bronze.run("bronze/c", "--param", "date=2026-01-01").expect(0)


def test_a_refused_twin_is_not_what_gets_resumed(bronze):
    bronze.workspace.runs.script("bronze/b", fails(seconds=FOREVER), Behaviour())
    first = bronze.start_until("bronze/b", *LAYER)
    bronze.run(*LAYER).expect(3)
    bronze.workspace.runs.release()
    first.wait().expect(1)
    assert bronze.run(*LAYER, "--resume", "--json").expect(0).statuses["bronze/a"] == "reused"


@pytest.mark.parametrize("first", [fails(), Behaviour(result="TIMEDOUT")])
def test_retries_rerun_with_a_fresh_token(bronze, first):
    bronze.workspace.runs.script("bronze/b", first, first, Behaviour())
    notebooks = bronze.run(*LAYER, "--retries", "2", "--json").expect(0, "attempt 2 failed").json["notebooks"]
    assert [notebook["attempts"] for notebook in notebooks] == [1, 3, 1]
    assert "error" not in notebooks[1]
    assert len({submit["idempotency_token"] for submit in bronze.submits}) == 5


def test_retries_run_out(bronze):
    bronze.set(notebooks={"bronze/b": {"retries": 1}})
    bronze.workspace.runs.script("bronze/b", fails())
    bronze.run(*LAYER).expect(1, "ZeroDivisionError")
    assert bronze.ran == ["bronze/a", "bronze/b", "bronze/b"]


def test_the_way_to_continue_says_when_a_local_fix_needs_a_deploy(project, workspace):
    project.source("bronze/a", "load()")
    workspace.runs.script("bronze/a", fails())
    assert "add --deploy" not in project.run(*LAYER, "--deploy").expect(1, "databricks-run resume ").err
    project.run(*LAYER).expect(1, "add --deploy")


def test_a_cancelled_notebook_is_not_retried(bronze):
    bronze.workspace.runs.script("bronze/b", Behaviour(result="CANCELED"))
    bronze.run(*LAYER, "--retries", "3").expect(1)
    assert bronze.ran == ALL[:2]


@pytest.mark.speed(30)
def test_a_run_that_never_ends_is_unknown_and_not_retried(bronze):
    bronze.workspace.runs.hold("bronze/a", terminating=FOREVER)
    result = bronze.run(*LAYER, "--timeout", "5", "--retries", "1", "--keep-going", "--json").expect(4, "may still be")
    assert list(result.statuses.values()) == ["unknown", "skipped", "skipped"]
    assert len(bronze.submits) == 1


def test_a_twin_that_starts_while_the_cluster_boots_is_refused(bronze, tmp_path):
    bronze.workspace.runs.hold("bronze/b")
    elsewhere = shutil.copytree(bronze.root, tmp_path / "elsewhere" / "shop")
    bronze.cluster.become("PENDING")
    waiting = bronze.start(*LAYER)
    waiting.wait_until(lambda: len(bronze.workspace.requests("clusters/get")) > 1)
    bronze.run("bronze/b", "--serverless", "--no-wait", cwd=elsewhere).expect(0)
    bronze.cluster.become("PENDING", "RUNNING", after=60)
    waiting.wait().expect(3, "bronze/b is already running")
