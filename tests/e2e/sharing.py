"""What the tests of shared runs, our saved job, repairs and backfills share."""

import pytest

from journals import ALL, LAYER
from workspace import USER, faults

JOB_CLUSTER = {"spark_version": "15.4.x-scala2.12", "node_type_id": "m5.large", "num_workers": 2}
JOB_NAME = f"databricks-run shop dev ({USER})"
TAG = "databricks-run"
LEASES = f"/Users/{USER}/.databricks-run"
SETS = 'dbutils.jobs.taskValues.set(key="rows", value=7)\n'
GETS = 'print(dbutils.jobs.taskValues.get(taskKey="a", key="rows"))\n'
DENIED = faults.error(403, "PERMISSION_DENIED", "You may not do that in this workspace.")
STATUS = {"SUCCESS": "succeeded", "FAILED": "failed", "TIMEDOUT": "timed_out", "CANCELED": "canceled"}

every_shared_run = pytest.mark.parametrize("kind", ["serverless", "job-cluster", "single-run"])


def use(project, kind):
    """Sets the project up so that its bronze layer is sent in that way, and returns the arguments that run it."""
    if kind == "serverless":
        project.set(cluster_id=None, serverless=True)
    if kind in ("job-cluster", "values"):
        project.set(cluster_id=None, new_cluster=JOB_CLUSTER)
    if kind == "values":
        pass_values(project)
    return (*LAYER, "--single-run") if kind == "single-run" else LAYER


def pass_values(project):
    """bronze/a sets a task value, which bronze/b and bronze/c read."""
    project.publish(ALL[0], code=SETS)
    project.publish(*ALL[1:], code=GETS)


def run_silver(project, *flags):
    """Another command, which puts other tasks in our saved job. The project must be on a job cluster."""
    project.publish("silver/x", "silver/y")
    project.run("--layer", "silver", *flags).expect(0)


def bronze_ran(project):
    return [name for name in project.ran if name.startswith("bronze/")]


def read_as(workspace, readings):
    for name, value in readings.items():
        setattr(workspace.unconfirmed, name, value)


def the_job(workspace):
    (job,) = workspace.jobs.all.values()
    return job


def run_types(workspace):
    return [run.fields["run_type"] for run in workspace.runs.all]


def most_at_once(executions):
    return max(sum(other.started <= each.started < other.ended for other in executions) for each in executions)


def changes(workspace):
    """The requests that could have changed something."""
    return [request.path for request in workspace.requests() if request.method != "GET"]


def expect_the_truth(result, project):
    """Each notebook is reported as its last execution ended, and as skipped if it had none."""
    assert project.workspace.runs.active() == [], result.text
    for name, status in result.statuses.items():
        executions = project.workspace.runs.executions(name)
        assert status == (STATUS[executions[-1].result] if executions else "skipped"), f"{name}: {result.text}"
