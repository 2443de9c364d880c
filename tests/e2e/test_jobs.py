"""`jobs` and `runs`: saved jobs, and the runs of any job."""

import json
import signal
import threading

import pytest

from support import PATIENCE
from workspace import Behaviour, fails, faults

TASK = {"task_key": "a", "notebook_task": {"notebook_path": "/Jobs/a"}}


@pytest.fixture
def job(workspace):
    return workspace.jobs.add("nightly", "load", "report")


def test_jobs_are_listed_and_found_by_name_id_or_url(cli, workspace, job):
    numeric = workspace.jobs.add("2027")
    cli("jobs", "list").expect(0, job.id, "nightly", "2027")
    assert [found["job_id"] for found in cli("jobs", "list", "--name", "NIGHTLY", "--json").json] == [job.id]
    workspace.page_size = 1
    for text in ("nightly", job.id, job.url, f"{workspace.url}/?o=1#job/{job.id}/tasks"):
        assert cli("jobs", "get", text, "--json").expect(0).json == job.document(job.settings)
    cli("jobs", "get", "2027").expect(0, numeric.id, "/Jobs/main")
    cli("jobs", "get", "9" * 30).expect(2, "no job has the id or name")


def test_a_job_is_run_followed_and_logged(project, workspace, job):
    result = project.run("jobs", "run", "nightly", "--param", "day=007=x", "--only", "report", "--json").expect(0)
    (run,) = workspace.runs.all
    assert (result.json["run_id"], result.json["state"]["result_state"]) == (run.id, "SUCCESS")
    assert f"/runs/{run.id}" in result.err
    assert [(task.key, task.parameters) for task in workspace.runs.executions()] == [("report", {"day": "007=x"})]
    assert project.ops_log[0][2:] == ["RUN", "dev", f"job nightly ({job.id}): run {run.id} SUCCESS", "ok"]


@pytest.mark.parametrize("only, keys", [("+b", ["a", "b"]), ("b+", ["b", "c"])])
def test_a_plus_sign_adds_the_tasks_before_or_after(cli, workspace, only, keys):
    _, b, c = workspace.jobs.add("chain", "a", "b", "c").settings["tasks"]
    b["depends_on"], c["depends_on"] = [{"task_key": "a"}], [{"task_key": "b"}]
    cli("jobs", "run", "chain", "--only", only).expect(0)
    assert [task.key for task in workspace.runs.executions()] == keys


def test_a_job_that_defines_parameters_gets_job_parameters(cli, workspace):
    workspace.jobs.add("nightly", parameters=[{"name": "region", "default": "eu"}])
    cli("jobs", "run", "nightly", "--param", "regoin=us").expect(2, "Did you mean 'region'?")
    cli("jobs", "run", "nightly", "--param", "region=us").expect(0)
    assert [request.json["job_parameters"] for request in workspace.requests("run-now")] == [{"region": "us"}]


def test_what_would_be_ignored_or_refused_starts_nothing(project, workspace, job):
    workspace.jobs.add("script", tasks=[{"task_key": "a", "spark_python_task": {"python_file": "/a.py"}}])
    project.run("jobs", "run", "script", "--param", "a=1").expect(2, "would have no effect")
    project.run("jobs", "run", "nightly", "--only", "load,raport").expect(2, "no task 'raport'", "load, report")
    project.run("jobs", "run", "nightly", "--only", ",").expect(2, "empty name")
    project.run("jobs", "run", "nightly", "--idempotency-token", "x" * 65).expect(2, "at most 64")
    assert workspace.requests("run-now") == project.ops_log == []


def test_a_failed_job_shows_its_tasks_own_error(project, workspace, job):
    workspace.runs.script("Jobs/report", fails("KeyError: 'day'"))
    result = project.run("jobs", "run", "nightly").expect(1, "Task report is FAILED: KeyError: 'day'", "Traceback")
    assert workspace.runs.all[0].url in result.out
    assert project.ops_log[0][-1] == "fail"


@pytest.mark.parametrize("ending", ["SUCCESS_WITH_FAILURES", "CANCELED", "TIMEDOUT", "NEW_KIND_OF_ENDING", None])
def test_anything_but_success_fails(cli, workspace, ending):
    workspace.jobs.add("nightly")
    workspace.runs.default = Behaviour(result=ending)
    cli("jobs", "run", "nightly").expect(1)


def test_a_failure_stays_a_failure_when_its_output_cannot_be_read(cli, workspace, job):
    workspace.runs.script("Jobs/load", fails())
    workspace.inject(faults.error(403, "PERMISSION_DENIED", "Not yours."), "get-output")
    cli("jobs", "run", "nightly").expect(1, "Task load is FAILED", "Not yours.")


def test_run_now_is_resent_with_one_token_and_each_command_has_its_own(cli, workspace, job):
    workspace.inject([faults.lost_reply, faults.cut_json, faults.after_effect(faults.html(504))], "run-now")
    cli("jobs", "run", "nightly").expect(0)
    assert len(workspace.runs.all) == 1
    cli("jobs", "run", "nightly").expect(0)
    assert len({request.json["idempotency_token"] for request in workspace.requests("run-now")}) == 2


@pytest.mark.speed(50)
def test_run_now_is_sent_until_it_is_answered_once_it_may_have_arrived(cli, workspace, job):
    workspace.inject([faults.throttled(5)] * 3 + [faults.lost_reply] + [faults.error(503)] * 3, "run-now")
    cli("jobs", "run", "nightly").expect(0)
    assert len(workspace.runs.all) == 1


def test_a_given_token_follows_the_earlier_run(cli, workspace, job):
    first = cli("jobs", "run", "nightly", "--idempotency-token", "release-7", "--no-wait", "--json").expect(0).json
    assert workspace.requests("runs/get") == []
    cli("jobs", "run", "nightly", "--idempotency-token", "release-7").expect(0, first["run_id"])
    assert len(workspace.runs.all) == 1


def test_a_refusal_after_a_lost_reply_is_unknown_and_names_the_token(cli, workspace, job):
    workspace.inject([faults.lost_reply, faults.error(403, "PERMISSION_DENIED", "No.")], "run-now")
    result = cli("jobs", "run", "nightly").expect(4, "may be going")
    assert workspace.requests("run-now")[0].json["idempotency_token"] in result.err


def test_a_plain_refusal_means_that_nothing_ran(cli, workspace, job):
    workspace.inject(faults.error(403, "PERMISSION_DENIED", "You lack CAN MANAGE RUN."), "run-now")
    cli("jobs", "run", "nightly").expect(3, "CAN MANAGE RUN")


def test_losing_sight_of_a_started_run_is_unknown(cli, workspace, job):
    workspace.inject(faults.error(403, "PERMISSION_DENIED", "No."), "runs/get", times=100)
    result = cli("jobs", "run", "nightly").expect(4, "may still be running")
    assert f"/runs/{workspace.runs.all[0].id}" in result.err


@pytest.mark.speed(2)
def test_a_signal_or_the_timeout_cancels_the_run(cli, workspace, job):
    workspace.runs.hold("*")
    process = cli.start("jobs", "run", "nightly")
    process.wait_for("Following run")
    process.signal(signal.SIGTERM)
    process.wait().expect(143, "has ended")
    cli("jobs", "run", "nightly", "--timeout", 1).expect(1, "timed out")
    assert [run.result for run in workspace.runs.all] == ["CANCELED", "CANCELED"]


@pytest.mark.speed(1)
@pytest.mark.parametrize("options", [[], ["--no-wait"]])
def test_a_signal_during_the_starting_request_still_cancels(cli, workspace, job, options):
    workspace.runs.hold("*")
    signalled = threading.Event()
    workspace.after(lambda request: signalled.wait(PATIENCE), "run-now")
    process = cli.start("jobs", "run", "nightly", *options)
    process.wait_until(lambda: workspace.runs.all)
    process.signal(signal.SIGINT)
    signalled.set()
    process.wait().expect(130, workspace.runs.all[0].id)
    assert workspace.runs.all[0].result == "CANCELED"


def test_a_signal_during_a_request_that_is_never_answered_says_so(cli, workspace, job):
    workspace.inject(faults.stall, "run-now", times=100)
    process = cli.start("jobs", "run", "nightly")
    process.wait_until(lambda: workspace.requests("run-now"))
    process.signal(signal.SIGINT)
    process.wait().expect(130, "outcome is unknown", "--idempotency-token")


def test_a_job_is_created_from_a_file_as_people_save_it(project, workspace):
    settings = {"name": "café", "tasks": [TASK], "timeout_seconds": 2**53 + 1}
    path = project.write("job.json", "\ufeff" + json.dumps(settings, indent=2).replace("\n", "\r\n"))
    job_id = project.run("jobs", "create", "--file", path, "--json").expect(0).json["job_id"]
    assert workspace.jobs.all[job_id].settings == settings
    assert project.ops_log[0][2:] == ["CREATE", "dev", f"job café ({job_id})", "ok"]


def test_a_job_is_copied_under_another_name_only(cli, workspace, job):
    printed = cli("jobs", "get", "nightly", "--json").out
    cli("jobs", "create", "--file", "-", input=printed).expect(3, "exists already", job.id)
    cli("jobs", "create", "--file", "-", "--name", "copy", input=printed).expect(0)
    assert [saved.settings for saved in workspace.jobs.all.values()] == [job.settings, {**job.settings, "name": "copy"}]


def test_bad_input_creates_nothing(project, workspace):
    path = project.write("job.yaml", "name: nightly\n")
    project.run("jobs", "create", "--file", path).expect(2, "not a JSON object")
    project.run("jobs", "create", "--file", "missing.json").expect(2, "missing.json")
    project.run("jobs", "create", "--file", path, "--layer", "bronze").expect(2, "--file holds the whole job")
    project.run("jobs", "create").expect(2, "say what the job runs")
    project.run("jobs", "create", "--pipeline", environment="local").expect(2, "engine: local")
    assert workspace.requests() == []


def test_creating_is_never_resent(cli, workspace):
    workspace.inject(faults.lost_reply, "jobs/create")
    cli("jobs", "create", "--file", "-", input=json.dumps({"name": "n", "tasks": [TASK]})).expect(4, "jobs list")
    assert len(workspace.requests("jobs/create")) == 1


def test_a_job_is_created_from_a_selection_and_its_graph(project, workspace, cluster):
    project.publish("bronze/a", "bronze/b", "silver/c")
    project.set(
        cluster_id="etl-shared",
        depends_on={"bronze/*": [], "silver/*": ["bronze/*"]},
        notebooks={"silver/*": {"retries": 2}},
        submit={"run_name": "ours", "queue": {"enabled": True}},
    )
    planned = project.run("jobs", "create", "--pipeline", "--param", "day=007", "--dry-run").expect(0).json
    assert workspace.requests("POST *") == project.ops_log == []
    project.run("jobs", "create", "--pipeline", "--param", "day=007").expect(0, "shop-dev")
    (job,) = workspace.jobs.all.values()
    assert job.settings == planned
    a, b, c = job.settings["tasks"]
    assert "depends_on" not in b
    assert c["depends_on"] == [{"task_key": a["task_key"]}, {"task_key": b["task_key"]}]
    assert (c["existing_cluster_id"], a["max_retries"], c["max_retries"]) == (cluster.id, 0, 2)
    assert c["notebook_task"]["base_parameters"] == {"day": "007"}
    project.run("jobs", "run", "shop-dev").expect(0)
    assert project.ran == ["bronze/a", "bronze/b", "silver/c"]


def test_runs_are_listed_by_job_state_type_and_time(cli, workspace, job):
    old = workspace.runs.record(start_time=1_700_000_000_000, end_time=1_700_000_065_000, job_id=job.id)
    active = workspace.runs.record(run_type="SUBMIT_RUN")

    def ids(*options):
        return [run["run_id"] for run in cli("runs", "list", *options, "--json").expect(0).json]

    assert ids() == [active.id, old.id]
    assert ids("--active") == ids("--type", "submit") == ids("--since", "1h") == [active.id]
    assert ids("--completed") == ids("--job", "nightly") == ids("--until", "2024-01-01") == [old.id]
    cli("runs", "list").expect(0, "SUCCESS", "2023-11-14T22:13:20Z", "1m 05s")
    cli("runs", "list", "--active", "--completed").expect(2)
    cli("runs", "list", "--type", "other").expect(2, "job, submit or workflow")
    cli("runs", "list", "--since", "1h", "--until", "2h").expect(2, "later than")


def test_a_run_is_found_by_id_or_url_with_all_its_tasks(cli, workspace, job):
    run = workspace.runs.start({"tasks": job.settings["tasks"]})
    workspace.page_size = 1
    for text in (run.id, run.url, f"{workspace.url}/jobs/{job.id}/runs/{run.id}?o=1"):
        assert [task["task_key"] for task in cli("runs", "get", text, "--json").json["tasks"]] == ["load", "report"]
    cli("runs", "get", run.id).expect(0, run.url, "report")
    cli("runs", "get", 1).expect(2, "no run has the id '1'")


def test_a_run_is_found_by_the_url_that_the_workspace_gave_it(cli, workspace, new_workspace):
    run, alias = workspace.runs.record(), new_workspace()
    url = f"{alias.url}/#job/1/run/{run.id}"
    cli("runs", "get", url).expect(2, "is not a page of")
    run.fields["run_page_url"] = url
    cli("runs", "get", url).expect(0, run.id)
    assert alias.requests() == []


def test_output_takes_a_run_or_a_task_and_shows_the_latest_attempt(cli, workspace, job):
    workspace.runs.script("Jobs/load", fails("First try", seconds=0), Behaviour(0, exit_value='{"rows": 3}'))
    workspace.runs.script("Jobs/report", fails("KeyError: 'day'", seconds=0))
    run = workspace.runs.start({"tasks": [{**task, "max_retries": 1} for task in job.settings["tasks"]]})
    assert "First try" not in cli("runs", "output", run.id).expect(0, '{"rows": 3}', "report: FAILED", "KeyError").out
    assert len(cli("runs", "output", run.id, "--json").json) == 2
    assert cli("runs", "output", run.latest["load"].id).expect(0).out == '{"rows": 3}\n'
    assert cli("runs", "output", run.latest["report"].id, "--json").json["error"] == "KeyError: 'day'"


def test_output_of_a_task_that_cannot_be_read_as_a_run(cli, workspace):
    run = workspace.runs.record(end_time=1_700_000_000_000, behaviour=Behaviour(exit_value="done"))
    workspace.inject(faults.error(400, "INVALID_PARAMETER_VALUE", "Run 1 does not exist."), "runs/get")
    assert cli("runs", "output", run.attempts[0].id).expect(0).out == "done\n"
    cli("runs", "output", 1).expect(2, "no run has the id")


def test_truncated_output_is_said_to_be(cli, workspace):
    run = workspace.runs.record(end_time=1_700_000_000_000)
    workspace.inject(faults.reply(200, {"notebook_output": {"result": "part", "truncated": True}}), "get-output")
    assert cli("runs", "output", run.id).expect(0, "truncated").out == "part\n"


def test_wait_gives_the_outcome_and_never_cancels(cli, workspace):
    run = workspace.runs.record(behaviour=fails("KeyError: 'day'"))
    cli("runs", "wait", run.id, "--timeout", 1).expect(4, "may still be running")
    interrupted, patient = cli.start("runs", "wait", run.id), cli.start("runs", "wait", run.url)
    interrupted.wait_for("Following run")
    interrupted.signal(signal.SIGINT)
    interrupted.wait().expect(130, "may still be running")
    run.finish()
    patient.wait().expect(1, "KeyError: 'day'")
    assert workspace.requests("runs/cancel") == []


def test_cancel_waits_for_confirmation(project, workspace):
    run = workspace.runs.record(behaviour=Behaviour(terminating=2))
    project.run("runs", "cancel", run.id).expect(0, "CANCELED")
    assert not run.active
    project.run("runs", "cancel", run.id).expect(0, "nothing to cancel")
    assert [line[2:] for line in project.ops_log] == [["CANCEL", "dev", f"run nightly ({run.id})", "ok"]]


def test_a_cancel_that_is_not_confirmed_is_unknown(cli, workspace):
    run = workspace.runs.record(behaviour=Behaviour(terminating=10_000))
    cli("runs", "cancel", run.id, "--timeout", 1).expect(4, "may still be running")
    cli("runs", "cancel", run.id, "--no-wait").expect(0)
