"""Our own saved job: which job is ours, the lease around each start, `clean`, and `jobs create --replace`."""

import copy
import re
import threading

import pytest

from continuing import latest_id, ran_with, resume, warnings
from journals import ALL, LAYER
from sharing import (
    DENIED,
    JOB_CLUSTER,
    JOB_NAME,
    LEASES,
    TAG,
    bronze_ran,
    changes,
    run_silver,
    run_types,
    the_job,
    use,
)
from support import PATIENCE, Project
from workspace import FOREVER, USER, faults
from workspace.protocol import Hangup

COLLEAGUE = "colleague@example.com"
NIGHTLY = {"quartz_cron_expression": "0 0 2 * * ?", "timezone_id": "UTC"}
CREATE = ("jobs", "create", *LAYER)


@pytest.fixture(autouse=True)
def on_a_job_cluster(bronze):
    use(bronze, "job-cluster")


def day(number):
    return (*LAYER, "--param", f"day={number}")


def days(*numbers):
    return sorted(f"{name} {number}" for name in "abc" for number in numbers)


def as_colleague(workspace):
    workspace.objects.mkdirs(f"/Users/{COLLEAGUE}")
    return {"DATABRICKS_TOKEN": workspace.auth.allow("dapi-of-a-colleague", COLLEAGUE)}


def test_the_job_has_our_name_and_tag_and_no_schedule(bronze, workspace):
    bronze.set(saved_job={"schedule": NIGHTLY})
    bronze.run(*LAYER).expect(0)
    settings = the_job(workspace).settings
    assert (settings["name"], TAG in settings["tags"], "schedule" in settings) == (JOB_NAME, True, False)
    assert all(re.search(r"\[dbr-\w{8}\]$", task["description"]) for task in settings["tasks"])
    assert workspace.objects.under(LEASES) == {}


def test_the_job_is_updated_in_place_and_keeps_its_history(bronze, workspace):
    bronze.run(*day(1)).expect(0)
    run_silver(bronze)
    bronze.run(*day(2)).expect(0)
    assert ran_with(bronze, "day") == [*days(1), "x None", "y None", *days(2)]
    assert workspace.jobs.runs(the_job(workspace)) == workspace.runs.all


def test_there_is_a_job_for_each_project_environment_and_identity(bronze, workspace):
    bronze.config["environments"]["prod"] = bronze.config["environments"]["dev"]
    bronze.save()
    bronze.write("overlays/prod.yaml", (bronze.root / "overlays/dev.yaml").read_text())
    bronze.run(*LAYER).expect(0)
    bronze.run(*LAYER, environment="prod").expect(0)
    bronze.run(*LAYER, env=as_colleague(workspace)).expect(0)
    bronze.config["project"]["name"] = "mall"
    bronze.save()
    bronze.run(*LAYER).expect(0)
    names = [f"shop dev ({USER})", f"shop prod ({USER})", f"shop dev ({COLLEAGUE})", f"mall dev ({USER})"]
    assert [job.settings["name"] for job in workspace.jobs.all.values()] == [f"databricks-run {name}" for name in names]


@pytest.mark.parametrize("whose", ["untagged", "a colleague's"])
def test_a_job_of_the_same_name_that_is_not_ours_is_left_alone(bronze, workspace, whose):
    bronze.run(*LAYER).expect(0)
    other = the_job(workspace)
    if whose == "untagged":
        del other.settings["tags"][TAG]
    else:
        other.creator = COLLEAGUE
    before = copy.deepcopy(other.settings)
    workspace.page_size = 1
    bronze.run(*day(1)).expect(0)
    bronze.run(*day(2)).expect(0)
    assert [len(workspace.jobs.runs(job)) for job in workspace.jobs.all.values()] == [1, 2]
    bronze.run("clean").expect(0)
    assert (the_job(workspace), other.settings) == (other, before)


def test_a_job_that_someone_edited_is_restored_before_it_starts(bronze, workspace):
    bronze.run(*day(1)).expect(0)
    settings = the_job(workspace).settings
    settings["tasks"][1]["notebook_task"]["notebook_path"] = f"{bronze.folder}/bronze/a"
    settings.update(schedule=NIGHTLY, parameters=[{"name": "day", "default": "edited"}])
    bronze.run(*day(1)).expect(0)
    assert ran_with(bronze, "day") == days(1) * 2
    assert "schedule" not in the_job(workspace).settings


@pytest.mark.parametrize("before", [None, "jobs/reset", "run-now"])
def test_a_job_that_someone_deleted_is_made_again(bronze, workspace, before):
    run_silver(bronze)
    if before:
        workspace.before(lambda _: workspace.jobs.remove(the_job(workspace)), before)
    else:
        workspace.jobs.remove(the_job(workspace))
    bronze.run(*LAYER).expect(0)
    assert (bronze_ran(bronze), run_types(workspace)) == (ALL, ["JOB_RUN"] * 2)
    assert the_job(workspace).settings["name"] == JOB_NAME


@pytest.mark.speed(50)
def test_a_job_that_is_deleted_during_its_run_is_not_green_and_not_started_again(bronze, workspace):
    workspace.runs.hold("bronze/b")
    process = bronze.start_until("bronze/b", *LAYER, "--json")
    workspace.jobs.remove(the_job(workspace))
    result = process.wait()
    assert result.code in (1, 4), result.text
    assert (result.statuses["bronze/b"] in ("canceled", "unknown"), bronze.ran) == (True, ALL[:2])


def test_a_job_that_is_deleted_after_a_lost_reply_does_not_start_a_second_run(bronze, workspace):
    def fault(request, handle, clock):
        handle()
        workspace.jobs.remove(the_job(workspace))
        raise Hangup

    workspace.inject(fault, "run-now")
    result = bronze.run(*LAYER)
    assert (result.code in (1, 4), len(workspace.runs.all)) == (True, 1), result.text


@pytest.mark.parametrize("shown", [True, False], ids=["descriptions", "no-descriptions"])
def test_a_run_that_got_other_settings_than_ours_is_not_green(bronze, workspace, shown):
    workspace.unconfirmed.runs_show_descriptions = shown
    bronze.run(*day(1)).expect(0)
    job, earlier = the_job(workspace), copy.deepcopy(the_job(workspace).settings)
    workspace.before(lambda _: setattr(job, "settings", earlier), "run-now")
    result = bronze.run(*day(2))
    assert result.code in (1, 4) or ran_with(bronze, "day")[-3:] == days(2), result.text


@pytest.mark.parametrize("exists", [False, True], ids=["new-job", "existing-job"])
def test_two_commands_that_race_for_the_job_each_run_their_own_parameters(bronze, workspace, tmp_path, exists):
    other = Project(tmp_path / "other", bronze.cli, workspace, bronze.cluster)
    use(other, "job-cluster")
    if exists:
        run_silver(bronze)
    workspace.runs.hold("bronze/a")
    go_on = threading.Event()
    held = workspace.before(lambda _: go_on.wait(PATIENCE), "run-now" if exists else "jobs/create")
    first = bronze.start(*day(1))
    first.wait_until(lambda: held.hits, "its start")
    looks = workspace.after(
        lambda _: None, "workspace/list", times=FOREVER, when=lambda request: LEASES in request.query["path"]
    )
    second = other.start(*day(2))
    second.wait_until(lambda: len(looks.hits) >= 2, "waiting for the lease")
    go_on.set()
    second.wait_until(lambda: bronze_ran(bronze) == ["bronze/a"] * 2, "both runs going at once")
    workspace.runs.release()
    first.wait().expect(0)
    second.wait().expect(0)
    assert sorted(ran_with(bronze, "day")[2 * exists :]) == days(1, 2)
    assert workspace.jobs.runs(the_job(workspace)) == workspace.runs.all


@pytest.mark.speed(3)
def test_many_commands_at_once_share_one_job(bronze, workspace):
    processes = [bronze.start(*day(number)) for number in range(4)]
    for process in processes:
        process.wait().expect(0)
    assert sorted(ran_with(bronze, "day")) == days(*range(4))
    assert workspace.jobs.runs(the_job(workspace)) == workspace.runs.all


@pytest.mark.parametrize("arrives", [True, False], ids=["arrived", "lost"])
def test_a_start_is_resumed_after_another_command_has_changed_the_job(bronze, workspace, arrives):
    def fault(request, handle, clock):
        if arrives:
            handle()
        bronze.cli.processes[-1].kill()
        raise Hangup

    workspace.inject(fault, "run-now")
    assert bronze.run(*day(1)).code < 0
    invocation = latest_id(bronze)
    run_silver(bronze, "--param", "day=2")
    resume(bronze, invocation).expect(0)
    assert sorted(ran_with(bronze, "day")) == [*days(1), "x 2", "y 2"]


@pytest.mark.parametrize("request_", ["jobs/create", "jobs/reset", "run-now"])
def test_lost_replies_make_one_job_and_one_run(bronze, workspace, request_):
    if request_ == "jobs/reset":
        run_silver(bronze)
    rule = workspace.inject([faults.reset, faults.lost_reply, faults.after_effect(faults.html(504))], request_)
    bronze.run(*LAYER).expect(0)
    assert (bronze_ran(bronze), len(workspace.jobs.all), len(rule.hits) >= 2) == (ALL, 1, True)


@pytest.mark.parametrize("denied", ["jobs/create", "POST workspace/*"], ids=["job", "lease"])
def test_without_a_job_or_a_lease_a_shared_cluster_falls_back_to_separate_runs(bronze, workspace, denied):
    workspace.inject(DENIED, denied, times=FOREVER)
    assert "separate runs" in warnings(bronze.run(*LAYER).expect(0))
    assert (bronze.ran, run_types(workspace)) == (ALL, ["SUBMIT_RUN"] * 3)
    assert [task["new_cluster"] for task in bronze.tasks] == [JOB_CLUSTER] * 3


def test_a_refused_start_is_nothing_ran_and_gives_the_lease_back(bronze, workspace):
    workspace.inject(faults.error(400, "INVALID_PARAMETER_VALUE", "The policy forbids it."), "run-now", times=FOREVER)
    bronze.run(*LAYER).expect(3, "The policy forbids it.")
    assert (bronze.ran, workspace.objects.under(LEASES)) == ([], {})


def test_clean_deletes_our_job_and_no_other(bronze, workspace):
    bronze.run(*CREATE).expect(0)
    bronze.run(*LAYER, env=as_colleague(workspace)).expect(0)
    others = dict(workspace.jobs.all)
    bronze.run(*LAYER).expect(0)
    before = changes(workspace)
    bronze.run("clean", "--dry-run").expect(0, JOB_NAME)
    assert changes(workspace) == before
    bronze.run("clean").expect(0, JOB_NAME)
    bronze.run("clean").expect(0)
    assert workspace.jobs.all == others


def test_clean_refuses_while_a_run_is_active(bronze, workspace):
    workspace.runs.hold("bronze/a")
    bronze.run(*LAYER, "--no-wait").expect(0)
    (run,) = workspace.runs.all
    bronze.run("clean").expect(3, run.id)
    assert (run.active, len(workspace.jobs.all)) == (True, 1)


def test_replace_creates_the_job_and_then_updates_it(bronze, workspace):
    notify = {"on_failure": ["data@example.com"]}
    bronze.set(saved_job={"schedule": NIGHTLY, "email_notifications": notify})
    job_id = bronze.run(*CREATE, "--replace", "--json").expect(0).json["job_id"]
    bronze.publish("bronze/d")
    bronze.run(*CREATE).expect(3, job_id)
    assert bronze.run(*CREATE, "--replace", "--json").expect(0).json["job_id"] == job_id
    job = the_job(workspace)
    assert (job.id, job.settings["schedule"], job.settings["email_notifications"]) == (job_id, NIGHTLY, notify)
    assert TAG in job.settings["tags"]
    bronze.run("jobs", "run", job_id).expect(0)
    assert (bronze.ran, workspace.compute.starts) == ([*ALL, "bronze/d"], ["cluster"])


def test_a_created_job_passes_task_values_and_keeps_the_users_tags(bronze, workspace):
    use(bronze, "values")
    bronze.set(saved_job={"tags": {"team": "data"}})
    bronze.run(*CREATE, "--replace").expect(0)
    assert the_job(workspace).settings["tags"].keys() == {"team", TAG}
    bronze.run("jobs", "run", the_job(workspace).id).expect(0)
    assert workspace.runs.executions("bronze/c")[0].values_read == {"a.rows": 7}


def test_replace_leaves_a_job_without_our_tag_alone(bronze, workspace):
    job = workspace.jobs.add("shop-dev-bronze")
    bronze.run(*CREATE, "--replace").expect(3, job.id)
    assert changes(workspace) == []


def test_replace_survives_a_lost_reply_and_changes_nothing_in_a_dry_run(bronze, workspace):
    bronze.run(*CREATE).expect(0)
    bronze.publish("bronze/d")
    planned = bronze.run(*CREATE, "--replace", "--dry-run").expect(0).json
    assert len(the_job(workspace).settings["tasks"]) == 3
    workspace.inject(faults.lost_reply, "jobs/reset")
    bronze.run(*CREATE, "--replace").expect(0)
    assert the_job(workspace).settings == planned


def test_a_run_does_not_touch_the_scheduled_job(bronze, workspace):
    bronze.set(saved_job={"schedule": NIGHTLY})
    bronze.run(*CREATE).expect(0)
    scheduled = the_job(workspace)
    before = copy.deepcopy(scheduled.settings)
    bronze.run(*day(1)).expect(0)
    assert (scheduled.settings, workspace.jobs.runs(scheduled)) == (before, [])


def test_our_job_runs_as_its_owner_again_once_run_as_is_removed(bronze, workspace):
    bronze.set(submit={"run_as": {"service_principal_name": "etl"}})
    bronze.run(*LAYER).expect(0)
    bronze.set(submit=None)
    bronze.run(*LAYER).expect(0)
    assert [run.spec["run_as"] for run in workspace.runs.all] == [
        {"service_principal_name": "etl"},
        {"user_name": USER},
    ]
