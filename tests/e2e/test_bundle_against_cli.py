"""The job that we resolve is the one that `databricks bundle validate` does. Needs the Databricks CLI on PATH."""

import json
import re
import shutil

import pytest

from bundles import NOTEBOOK, Bundle, as_our_copy, official
from declared import comparable
from workspace import USER

pytestmark = [pytest.mark.cli, pytest.mark.skipif(not shutil.which("databricks"), reason="no Databricks CLI on PATH")]

MAIN = """
    bundle: {name: shop}
    include: [resources/*.yml, resources/*.json]
    sync: {paths: [., ../common], include: [data/*.csv], exclude: [tests, "src/**/*.md"]}
    permissions: [{group_name: ops, level: CAN_RUN}, {group_name: analysts, level: CAN_VIEW}]
    artifacts: {wheel: {type: whl, build: "false"}}
    variables:
      catalog: {default: main}
      table: {default: "${var.catalog}.${bundle.target}.orders"}
      workers: {default: 2}
      version: {default: 1.10}
      retry: {default: True}
      nothing: {value: ""}
      notebook: {default: ../src/a.py}
      warehouse: {lookup: {warehouse: "${var.catalog}"}}
      policy: {lookup: {cluster_policy: small}}
      robot: {lookup: {service_principal: robot}}
      cluster:
        type: complex
        default:
          spark_version: 15.4.x-scala2.12
          num_workers: ${var.workers}
          policy_id: ${var.policy}
          spark_conf: {a.b: 1, enabled: true, own: "${var.cluster.spark_version}"}
      packages: {type: complex, default: [{pypi: {package: numpy}}, {pypi: {package: pandas}}]}
    targets:
      dev: {default: true, mode: development}
      shared:
        mode: development
        cluster_id: 0102-shared
        presets:
          name_prefix: "${workspace.current_user.short_name} "
          jobs_max_concurrent_runs: 9
          tags: {team: data, a.b: 1}
        variables:
          warehouse: abc
          cluster: {spark_version: "16.4", autoscale: {min_workers: 1, max_workers: "${var.workers}"}}
      prod:
        mode: production
        run_as: {service_principal_name: "${var.robot}"}
        workspace: {root_path: "/Teams/${bundle.name}", file_path: "${workspace.root_path}/code"}
        variables: {workers: {default: 8}}
        resources:
          jobs:
            etl:
              tags: {team: prod}
              parameters: [{name: day, default: yesterday}, {name: more, default: 007}]
              job_clusters: [{job_cluster_key: pooled, new_cluster: {spark_version: "17.0"}}]
              environments: [{environment_key: extra, spec: {environment_version: 3}}]
              tasks:
                - {task_key: load, max_retries: 3, libraries: [{whl: vendor/*.whl}]}
                - {task_key: added, notebook_task: {notebook_path: ../common/b.py}}
    """
ETL = """
    retrying: &retrying {retry_on_timeout: "${var.retry}", timeout_seconds: "600"}
    patient: &patient {timeout_seconds: 900, min_retry_interval_millis: 5}
    resources:
      jobs:
        etl:
          name: first
          name: Nightly ${bundle.target}
          description: ${workspace.current_user.userName} ${workspace.current_user.domain_friendly_name} ${HOME}
          tags: {team: "", commit: "${bundle.git.commit}", branch: "${bundle.git.branch}"}
          permissions: [{group_name: ops, level: CAN_VIEW}, {group_name: ops, level: CAN_MANAGE}]
          schedule: {quartz_cron_expression: "0 0 1 * * ?", timezone_id: UTC}
          email_notifications: {on_failure: [ops@example.com]}
          parameters: [{name: day, default: 2027-01-31}, {name: empty, default: "${var.nothing}"}]
          job_clusters:
            - {job_cluster_key: main, new_cluster: "${var.cluster}"}
            - job_cluster_key: pooled
              new_cluster:
                instance_pool_id: pool
                node_type_id: large
                aws_attributes: {instance_profile_arn: arn, first_on_demand: 1}
                workload_type: {clients: {jobs: false}}
          environments:
            - environment_key: e
              spec:
                client: 1
                dependencies: [pandas==2.2, ../dist/*.whl, -r ../requirements.txt, /Volumes/a/b/c/d.whl]
          tasks:
            - task_key: load
              <<: [*patient, *retrying]
              job_cluster_key: main
              description: ${var.nothing}
              libraries: [{whl: ../dist/*.whl}, {requirements: ../requirements.txt}]
              notebook_task:
                notebook_path: ${var.notebook}
                base_parameters:
                  {table: "${var.table}", v: "v${var.version}", n: 1_000, hex: 0x10, e: "", none: , job_id: 5,
                   files: "/Workspace/${workspace.file_path}/data", first: "${var.packages[0].pypi.package}"}
            - task_key: check
              depends_on: [{task_key: load}]
              condition_task: {op: EQUAL_TO, left: "{{job.parameters.day}}", right: 1}
            - task_key: each
              depends_on: [{task_key: check, outcome: true}]
              for_each_task:
                inputs: "[1, 2]"
                concurrency: ${var.workers}
                task:
                  task_key: one
                  environment_key: e
                  spark_python_task: {python_file: ../src/main.py, parameters: [1, "", "{{input}}"]}
            - task_key: query
              sql_task: {warehouse_id: "${var.warehouse}", file: {path: ../src/q.sql}, parameters: {n: 1}}
            - task_key: packaged
              new_cluster: {spark_version: "15.4", aws_attributes: {spot_bid_price_percent: "80"}}
              libraries: ${var.packages}
              python_wheel_task: {package_name: shop, entry_point: main}
    """
FROM_GIT = {
    "git_source": {"git_url": "https://example.com/shop", "git_provider": "gitHub", "git_branch": "main"},
    "queue": {"enabled": False},
    "tasks": [
        {"task_key": "b", "notebook_task": {"notebook_path": "src/elsewhere"}},
        {"task_key": "a", "run_job_task": {"job_id": 2**53 + 1}},
    ],
}


@pytest.fixture
def bundle(tmp_path, cli, workspace):
    workspace.rate_limited = False
    for name in ("main", "other"):
        workspace.sql.add_warehouse(name)
    workspace.named.add("cluster_policy", "small")
    workspace.named.add("service_principal", "robot")
    bundle = Bundle(tmp_path / "repository/shop", cli)
    bundle.write("databricks.yml", MAIN)
    bundle.write("resources/etl.yml", ETL)
    bundle.write("resources/git.json", json.dumps({"resources": {"jobs": {"from_git": FROM_GIT}}}))
    bundle.write("../common/b.py", NOTEBOOK)
    bundle.write("../.gitignore", "data/\n*.log\n")
    empty = "src/main.py src/q.sql requirements.txt vendor/v.whl data/a.csv data/b.bin x.log tests/t.py src/b/c.md"
    for name in empty.split():
        bundle.write(name, "\n")
    bundle.git("init", "-b", "main", "..")
    bundle.git("commit", "--allow-empty", "-m", "first")
    return bundle


def validate(bundle, target, *variables, env=None):
    result = official(bundle.cli, bundle.root, "validate", "-o", "json", "-t", target, *variables, env=env)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def assert_same_jobs(bundle, target, *variables, env=None):
    validated = validate(bundle, target, *variables, env=env)
    for key, job in validated["resources"]["jobs"].items():
        details = bundle.details(key, "--env", target, *variables, env=env)
        assert details["settings"] == as_our_copy(validated, key, details)
        # The CLI also makes whoever deploys the owner.
        assert details["permissions"] == [entry for entry in job["permissions"] if entry.get("user_name") != USER]
    assert len(validated["resources"]["jobs"]) == 2


@pytest.mark.parametrize("target", ["dev", "shared", "prod"])
def test_each_target_resolves_alike(bundle, target):
    assert_same_jobs(bundle, target)


@pytest.mark.parametrize("target", ["dev", "shared", "prod"])
@pytest.mark.parametrize("key", ["etl", "from_git"])
def test_the_job_that_is_sent_is_the_one_that_was_validated(bundle, workspace, target, key):
    workspace.clusters.add("shared", cluster_id="0102-shared")
    wheel = "shop-1.0-py3-none-any.whl"
    bundle.write("databricks.yml", MAIN.replace('"false"', f"mkdir -p dist && echo > dist/{wheel}"))
    validated, details = validate(bundle, target), bundle.details(key, "--env", target)
    bundle.cli("--job", key, "--env", target, "--no-wait", cwd=bundle.root).expect(0)
    # Validating builds and uploads nothing, so it still has the local patterns.
    expected = json.dumps(as_our_copy(validated, key, details))
    for pattern, name in (("dist/*.whl", wheel), ("vendor/*.whl", "v.whl")):
        expected = re.sub(rf'[^"]*{re.escape(pattern)}', f"{details['artifact_path']}/.internal/{name}", expected)
    (job,) = workspace.jobs.all.values()
    assert comparable(job.settings) == comparable(json.loads(expected))


def test_variables_from_outside_the_bundle_resolve_alike(bundle):
    overrides = {"workers": 5, "version": "file", "warehouse": "file", "packages": [{"pypi": {"package": "polars"}}]}
    bundle.write(".databricks/bundle/dev/variable-overrides.json", json.dumps(overrides))
    env = {"BUNDLE_VAR_version": "1.10", "BUNDLE_VAR_retry": "true", "DATABRICKS_CLUSTER_ID": "0102-mine"}
    assert_same_jobs(bundle, "dev", "--var", "catalog=other,retry=off", env=env)


def test_the_same_files_are_synced(bundle):
    result = official(bundle.cli, bundle.root, "sync", "--dry-run", "--full", "-o", "json")
    assert result.returncode == 0, result.stderr
    events = [json.loads(line) for line in result.stdout.splitlines()]
    assert bundle.details("etl")["files"] == sorted({name for event in events for name in event.get("put", [])})
