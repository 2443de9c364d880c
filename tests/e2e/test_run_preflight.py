"""The checks before the first submit, and getting a cluster ready."""

import re
import signal
import threading

import pytest

from workspace import FOREVER, faults

BRONZE = ("--layer", "bronze")


@pytest.fixture
def stopped(cluster):
    cluster.become("TERMINATED")
    return cluster


def starts(workspace):
    return len(workspace.requests("clusters/start"))


def assert_nothing_happened(workspace):
    assert workspace.requests("POST *") == []


def test_a_missing_notebook_stops_before_the_cluster_starts(bronze, workspace, stopped):
    bronze.run("bronze/a", "bronze/missing").expect(2, "bronze/missing")
    assert_nothing_happened(workspace)


def test_a_plain_file_is_not_run(bronze, workspace):
    workspace.objects.put_file(f"{bronze.folder}/bronze/settings")
    bronze.run("bronze/settings").expect(2, "bronze/settings")
    assert_nothing_happened(workspace)


@pytest.mark.parametrize("selection", [("--layer", "bronz"), ("--layer", "gold"), ("--pipeline",)])
def test_a_selection_that_matches_nothing_lists_the_real_layers(bronze, workspace, stopped, selection):
    bronze.publish("silver/d")
    workspace.objects.mkdirs(f"{bronze.folder}/gold")
    if "--pipeline" in selection:
        bronze.set(pipeline_order=["bronze", "platinum/e"])
    bronze.run(*selection).expect(2, "bronze", "silver")
    assert_nothing_happened(workspace)


def test_a_missing_workspace_folder_is_named(project, workspace):
    project.run(*BRONZE).expect(2, "/Shared/shop")
    assert_nothing_happened(workspace)


def test_a_cluster_by_name_on_a_later_page(bronze, workspace):
    workspace.page_size = 2
    for index in range(4):
        workspace.clusters.add(f"other-{index}")
    wanted = workspace.clusters.add("Nightly ETL")
    bronze.run("bronze/a", "--cluster", "Nightly ETL").expect(0, f"Nightly ETL ({wanted.id})")
    assert bronze.tasks[0]["existing_cluster_id"] == wanted.id


def test_an_ambiguous_cluster_name_shows_both(bronze, workspace, cluster):
    twin = workspace.clusters.add(cluster.name)
    bronze.run("bronze/a", "--cluster", cluster.name).expect(2, cluster.id, twin.id)
    assert_nothing_happened(workspace)


@pytest.mark.parametrize("name", ["etl-sharde", "0999-999999-missing1"])
def test_an_unknown_cluster_is_named(bronze, workspace, name):
    result = bronze.run("bronze/a", "--cluster", name)
    assert result.code in (2, 3) and name in result.err
    assert_nothing_happened(workspace)


@pytest.mark.parametrize("fields", [{"cluster_source": "JOB"}, {"workload_type": {"clients": {"jobs": False}}}])
def test_a_cluster_that_cannot_take_runs_is_not_started(bronze, workspace, stopped, fields):
    stopped.fields.update(fields)
    bronze.run("bronze/a").expect(3, stopped.name)
    assert_nothing_happened(workspace)


def test_no_compute_in_a_script_lists_clusters_and_never_means_serverless(bronze, workspace, cluster):
    job_cluster = workspace.clusters.add("job-17-run-4", cluster_source="JOB")
    bronze.set(cluster_id=None)
    result = bronze.run(*BRONZE, input="1\n").expect(2, cluster.name, cluster.id)
    assert job_cluster.id not in result.text
    assert_nothing_happened(workspace)


def offered_number(process, cluster):
    process.wait_for(cluster.id)
    line = next(line for line in process.out.splitlines() if cluster.id in line)
    return re.search(r"\d+", line)[0]


def test_no_compute_on_a_terminal_offers_a_list_and_shows_the_line_to_keep(bronze, workspace):
    wanted = workspace.clusters.add("second")
    bronze.set(cluster_id=None)
    process = bronze.start("bronze/a", terminal=True, env={"NO_COLOR": "1"})
    process.type(offered_number(process, wanted) + "\n")
    process.wait().expect(0, f"cluster_id: {wanted.id}", "overlays/dev.yaml")
    assert bronze.tasks[0]["existing_cluster_id"] == wanted.id


@pytest.mark.parametrize(("keys", "code"), [("\x04", 2), ("\x03", 130)])
def test_leaving_the_list_runs_nothing(bronze, workspace, cluster, keys, code):
    bronze.set(cluster_id=None)
    process = bronze.start("bronze/a", terminal=True)
    process.wait_for(cluster.id)
    process.type(keys)
    process.wait().expect(code)
    assert_nothing_happened(workspace)


def test_a_running_cluster_is_left_alone(bronze, workspace):
    bronze.run(*BRONZE).expect(0)
    assert len(workspace.requests("clusters/*")) == 1


def test_a_script_starts_a_terminated_cluster_and_waits_for_it(bronze, workspace, stopped):
    states = []
    workspace.before(lambda _: states.append(stopped.state), "runs/submit")
    bronze.run(*BRONZE).expect(0)
    assert (starts(workspace), states) == (1, ["RUNNING"])


@pytest.mark.parametrize(("answer", "code", "started"), [("y\n", 0, 1), ("n\n", 3, 0)])
def test_a_terminal_asks_before_starting(bronze, workspace, stopped, answer, code, started):
    process = bronze.start("bronze/a", terminal=True)
    process.wait_for("?")
    assert starts(workspace) == 0
    process.type(answer)
    process.wait().expect(code)
    assert starts(workspace) == len(bronze.ran) == started


def test_yes_starts_without_asking(bronze, workspace, stopped):
    bronze.run("bronze/a", "--yes", terminal=True).expect(0)
    assert starts(workspace) == 1


@pytest.mark.parametrize("options", [("--no-start",), ("--no-start", "--yes")])
def test_no_start_leaves_the_cluster_terminated(bronze, workspace, stopped, options):
    bronze.run(*BRONZE, *options).expect(3, stopped.name)
    assert_nothing_happened(workspace)


@pytest.mark.parametrize(
    ("state", "then", "started"),
    [("PENDING", "RUNNING", 0), ("RESTARTING", "RUNNING", 0), ("TERMINATING", "TERMINATED", 1)],
)
def test_a_changing_cluster_is_waited_out(bronze, workspace, cluster, state, then, started):
    states = []
    cluster.become(state)
    workspace.after(lambda _: cluster.become(then), "clusters/get", skip=1)
    workspace.before(lambda _: states.append(cluster.state), "runs/submit")
    bronze.run("bronze/a").expect(0)
    assert (starts(workspace), states) == (started, ["RUNNING"])


def test_a_resizing_cluster_takes_runs(bronze, cluster):
    cluster.become("RESIZING", "RUNNING", after=5)
    bronze.run("bronze/a").expect(0)
    assert bronze.ran == ["bronze/a"]


def test_losing_the_race_to_start_is_fine(bronze, workspace, stopped):
    workspace.before(lambda _: stopped.start(), "clusters/start")
    bronze.run("bronze/a").expect(0)
    assert [request.status for request in workspace.requests("clusters/start")] == [400]


@pytest.mark.parametrize("someone_else_first", [False, True])
def test_a_failed_start_gives_the_reason_and_is_not_repeated(bronze, workspace, stopped, someone_else_first):
    stopped.start_failure = "INIT_SCRIPT_FAILURE"
    if someone_else_first:
        workspace.before(lambda _: stopped.start(), "clusters/start")
    bronze.run(*BRONZE).expect(3, "INIT_SCRIPT_FAILURE")
    assert (starts(workspace), bronze.submits) == (1, [])


def test_a_pending_cluster_that_falls_back_is_not_started_again(bronze, workspace, cluster):
    cluster.start_failure, cluster.start_seconds = "BOOTSTRAP_TIMEOUT", FOREVER
    cluster.start()
    workspace.after(lambda _: cluster.become("TERMINATED"), "clusters/get")
    bronze.run(*BRONZE).expect(3, "BOOTSTRAP_TIMEOUT")
    assert_nothing_happened(workspace)


def test_a_lost_reply_to_start_is_fine(bronze, workspace, stopped):
    workspace.inject(faults.lost_reply, "clusters/start")
    bronze.run("bronze/a").expect(0)
    assert bronze.ran == ["bronze/a"]


def test_being_refused_the_start_says_so(bronze, workspace, stopped):
    refusal = faults.error(403, "PERMISSION_DENIED", "You do not have Restart permission")
    workspace.inject(refusal, "clusters/start", times=FOREVER)
    bronze.run("bronze/a").expect(3, "Restart permission")
    assert bronze.submits == []


@pytest.mark.parametrize("state", ["ERROR", "UNKNOWN"])
def test_a_broken_cluster_stops_the_run(bronze, workspace, cluster, state):
    cluster.become(state)
    bronze.run("bronze/a").expect(3, state)
    assert_nothing_happened(workspace)


@pytest.mark.speed(500)
def test_a_cluster_is_waited_for_twenty_minutes(bronze, workspace, cluster):
    cluster.become("PENDING")
    bronze.run("bronze/a").expect(3, "PENDING")
    assert workspace.clock.now() >= 20 * 60
    assert_nothing_happened(workspace)


def test_interrupting_the_wait_for_a_cluster_submits_nothing(bronze, workspace, cluster):
    cluster.become("PENDING")
    process = bronze.start(*BRONZE)
    process.wait_until(lambda: len(workspace.requests("clusters/get")) > 1)
    process.signal(signal.SIGINT)
    process.wait().expect(130)
    assert_nothing_happened(workspace)
    assert bronze.ops_log[0][-1] == "fail"


def test_a_token_for_jobs_alone_runs_a_named_notebook(bronze, workspace):
    token = workspace.auth.allow("dapi-jobs-scope-only", only="jobs/*")
    bronze.run("bronze/a", env={"DATABRICKS_TOKEN": token}).expect(0)
    bronze.run(*BRONZE, env={"DATABRICKS_TOKEN": token}).expect(3, "required scopes")
    assert bronze.ran == ["bronze/a"]


def test_the_checks_overlap(bronze, workspace):
    """Neither reply is sent before the other request has arrived."""
    meeting = threading.Barrier(2, timeout=4)
    workspace.before(lambda _: meeting.wait(), "clusters/get")
    workspace.before(lambda _: meeting.wait(), "workspace/*")
    bronze.run(*BRONZE).expect(0)
    assert not meeting.broken


def test_a_dry_run_shows_the_plan_and_changes_nothing(bronze, workspace, stopped):
    before = set(bronze.root.rglob("*"))
    bronze.run(*BRONZE, "--dry-run").expect(0, "bronze/a", "bronze/b", "bronze/c", stopped.name)
    assert set(bronze.run(*BRONZE, "--dry-run", "--json").expect(0).statuses.values()) == {"planned"}
    assert_nothing_happened(workspace)
    assert set(bronze.root.rglob("*")) == before


def test_a_dry_run_finds_a_missing_notebook(bronze):
    bronze.run("bronze/missing", "--dry-run").expect(2, "bronze/missing")
    assert bronze.ops_log == []
