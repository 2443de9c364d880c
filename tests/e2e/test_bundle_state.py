"""${resources.*} and the deployed job, from the state that `bundle deploy` leaves in the workspace."""

import json

import pytest

from bundles import THEIRS, Bundle

JOB_ID = 2**53 + 1
SCHEDULE = {"quartz_cron_expression": "0 0 1 * * ?", "timezone_id": "UTC"}


def direct(serial=1, schema="dev_ann_sales", **header):
    resources = {
        "resources.jobs.etl": {"__id__": str(JOB_ID), "state": {"schedule": SCHEDULE}},
        "resources.schemas.sales": {"__id__": f"main.{schema}", "state": {"name": schema}},
        "resources.volumes.raw": {"__id__": f"main.{schema}.raw", "state": {"name": "raw"}},
    }
    return "resources.json", {"state_version": 2, "lineage": "one", "serial": serial, "state": resources, **header}


def terraform(serial=1, schema="dev_ann_sales", **header):
    def resource(kind, key, **attributes):
        return {"mode": "managed", "type": kind, "name": key, "instances": [{"attributes": attributes}]}

    resources = [
        resource("databricks_permissions", "etl", id="/jobs/1"),
        resource("databricks_job", "etl", id=str(JOB_ID), schedule=[SCHEDULE]),
        resource("databricks_schema", "sales", id=f"main.{schema}", name=schema),
        resource("databricks_volume", "raw", id=f"main.{schema}.raw", name="raw"),
    ]
    return "terraform.tfstate", {"version": 4, "lineage": "one", "serial": serial, "resources": resources, **header}


@pytest.fixture
def bundle(tmp_path, cli):
    bundle = Bundle(tmp_path / "shop", cli)
    bundle.declare("""
        resources:
          schemas: {sales: {catalog_name: main, name: sales}}
          volumes: {raw: {catalog_name: main, schema_name: sales, name: raw}}
          jobs:
            etl: {tasks: [{task_key: a}]}
            caller:
              description: ${resources.schemas.sales.name} ${resources.volumes.raw.volume_path}
              tasks: [{task_key: a, run_job_task: {job_id: "${resources.jobs.etl.id}"}}]
        """)
    return bundle


def leave(workspace, *states):
    for name, state in states:
        workspace.objects.put_file(f"{THEIRS}/state/{name}", json.dumps(state).encode())


@pytest.mark.parametrize(
    "states",
    [[direct()], [terraform()], [direct(2), terraform(1, "stale")], [direct(1, "stale"), terraform(2)]],
    ids=["direct", "terraform", "direct is later", "terraform is later"],
)
def test_references_and_the_deployed_job_come_from_the_latest_state(bundle, workspace, states):
    leave(workspace, *states)
    job = bundle.job("caller")
    assert job["description"] == "dev_ann_sales /Volumes/main/dev_ann_sales/raw"
    assert job["tasks"][0]["run_job_task"] == {"job_id": JOB_ID}
    assert bundle.details("etl")["deployed"] == {"job_id": JOB_ID, "schedule": SCHEDULE}
    assert "deployed" not in bundle.details("caller")
    assert {request.method for request in workspace.log} == {"GET"}


def test_terraform_knows_a_postgres_project_by_its_name(bundle, workspace):
    job = "{description: '${resources.postgres_projects.db.id}', tasks: [{task_key: a}]}"
    bundle.declare(f"resources: {{postgres_projects: {{db: {{project_id: db}}}}, jobs: {{etl: {job}}}}}")
    project = {"mode": "managed", "type": "databricks_postgres_project", "name": "db"}
    instances = [{"attributes": {"id": "7", "name": "projects/db"}}]
    leave(workspace, terraform(resources=[{**project, "instances": instances}]))
    assert bundle.job()["description"] == "projects/db"


def test_what_was_never_deployed_is_not_guessed(bundle):
    bundle.show("caller").expect(3, "databricks.yml:7", "databricks bundle deploy --target dev")
    assert "deployed" not in bundle.details("etl")


@pytest.mark.parametrize(
    "states, phrase",
    [
        ([direct(state_version=9)], "a format that this version does not know"),
        ([direct(state_version=3, features={"deployment_history": {}}, state={})], "feature 'deployment_history'"),
        ([("resources.json", "cut off")], "is damaged"),
        ([direct(), terraform(2, lineage="two")], "from different deployments"),
    ],
)
def test_a_state_that_cannot_be_trusted_is_refused(bundle, workspace, states, phrase):
    leave(workspace, *states)
    bundle.show("caller").expect(3, phrase)
