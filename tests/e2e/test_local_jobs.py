"""A declared job with --local."""

import pytest

pytestmark = pytest.mark.speed(1)
BUNDLE = """
bundle: {name: shop}
targets:
  dev: {default: true, mode: development}
resources:
  jobs:
    nightly:
      parameters: [{name: day, default: "{{job.start_time.iso_date}}"}]
      environment_variables: [{environment_variables_key: v, spec: {variables: {SHOP: 7}}}]
      job_clusters:
        - {job_cluster_key: small, new_cluster: {spark_env_vars: {REGION: north}}}
      tasks:
        - task_key: report
          depends_on: [{task_key: count}]
          job_cluster_key: small
          environment_variables_key: v
          spark_python_task:
            python_file: src/report.py
            parameters: ["{{job.parameters.day}}", "{{tasks.count.values.rows}}", "${workspace.file_path}/rates.txt"]
        - task_key: count
          notebook_task:
            notebook_path: src/count.py
            base_parameters: {day: overridden, owner: "${workspace.current_user.short_name}"}
"""
COUNT = """# Databricks notebook source
dbutils.jobs.taskValues.set('rows', [1, 2])
dbutils.notebook.exit(sorted(dbutils.widgets.getAll().items()))
"""
REPORT = """import os, sys
if __name__ == '__main__':
    print('report:', *sys.argv[1:3], open(sys.argv[3]).read(), os.environ['REGION'], os.path.basename(__file__))
    sys.exit(int(os.environ['SHOP']) - 7)
"""


@pytest.fixture
def write(cli):
    def write(name, text):
        (cli.cwd / name).parent.mkdir(exist_ok=True)
        (cli.cwd / name).write_text(text)

    for name, text in {
        "databricks.yml": BUNDLE,
        "src/count.py": COUNT,
        "src/report.py": REPORT,
        "rates.txt": "1.1",
    }.items():
        write(name, text)
    return write


def test_notebooks_and_python_files_run_in_order_with_their_parameters(cli, write, workspace):
    result = cli("--job", "nightly", "--local", "--param", "day=2027-01-31", "-j", 2)
    result.expect(0, "[('day', '2027-01-31'), ('owner', 'local')]", "report: 2027-01-31 [1, 2] 1.1 north report.py")
    cli("--job", "nightly", "--local").expect(0, "report: 20")
    assert workspace.requests() == []


def test_a_failure_holds_back_only_what_depends_on_it_and_can_be_resumed(cli, write, workspace):
    tidy = "{task_key: tidy, job_cluster_key: small, spark_python_task: {python_file: src/tidy.py}}"
    write("databricks.yml", f"{BUNDLE}        - {tidy}\n")
    write("src/tidy.py", "")
    write("src/report.py", "import sys\nsys.exit(3)")
    failed = cli("--job", "nightly", "--local", "--json").expect(1, "sys.exit(3)")
    assert failed.statuses == {"count": "succeeded", "report": "failed", "tidy": "succeeded"}
    write("src/report.py", REPORT)
    cli("resume", "--only-remaining").expect(0, "[1, 2] 1.1")
    assert workspace.requests() == []


def test_a_tasks_timeout_holds(cli, write):
    write("src/count.py", "# Databricks notebook source\nimport time\ntime.sleep(120)")
    statuses = cli("--job", "nightly", "--local", "--timeout", 1, "--json").expect(1).statuses
    assert statuses == {"count": "timed_out", "report": "skipped"}


@pytest.mark.parametrize(
    ("task", "named"),
    [
        ("pipeline_task: {pipeline_id: abc}", "pipeline_task"),
        ("notebook_task: {notebook_path: /Shared/other}", "code that is not in the checkout"),
        ("notebook_task: {notebook_path: src/count.py}, run_if: ALL_FAILED, depends_on: [{task_key: count}]", "run_if"),
    ],
)
def test_other_tasks_are_refused_by_name_before_anything_runs(cli, write, task, named):
    write("databricks.yml", BUNDLE + f"        - {{task_key: other, {task}}}\n")
    cli("--job", "nightly", "--local").expect(2, f"other: {named}")
    assert not (cli.cwd / ".databricks-run/local/runs").exists()
    cli("--job", "nightly", "--local", "--exclude", "other").expect(0)


def test_a_value_that_only_a_workspace_has_is_not_passed_on_as_written(cli, write):
    write("databricks.yml", BUNDLE.replace("current_user.short_name", "current_user.id"))
    cli("--job", "nightly", "--local").expect(1, "only a workspace can resolve ${workspace.current_user.id}")
