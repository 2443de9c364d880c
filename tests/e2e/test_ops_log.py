"""ops.log gets one whole line for every run that got past configuration."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from support import REPOSITORY
from workspace import fails

BRONZE = ("--layer", "bronze")
TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"


def test_a_success(bronze):
    bronze.run(*BRONZE).expect(0)
    ((time, *fields),) = bronze.ops_log
    assert re.fullmatch(TIME, time)
    assert fields == ["cli", "RUN", "dev", "bronze: 3 notebooks (3 ok, 0 fail)", "ok"]


def test_a_failure(bronze, workspace):
    workspace.runs.script("bronze/b", fails())
    bronze.run(*BRONZE).expect(1)
    assert [line[1:] for line in bronze.ops_log] == [
        ["cli", "RUN", "dev", "bronze: 3 notebooks (1 ok, 1 fail)", "fail"]
    ]


def test_the_time_is_utc(bronze):
    bronze.run("bronze/a", env={"TZ": "XXX-9"}).expect(0)
    assert abs(datetime.fromisoformat(bronze.ops_log[0][0]) - datetime.now(UTC)) < timedelta(hours=1)


@pytest.mark.parametrize(("selection", "scope"), [("--pipeline", "pipeline: 3 "), ("bronze/b", "bronze/b: 1 ")])
def test_the_scope(bronze, selection, scope):
    bronze.run(selection).expect(0)
    assert bronze.ops_log[0][4].startswith(scope)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (("bronze/missing",), 2),
        (("--layer", "bronz"), 2),
        (("bronze/a", "-c", "nope"), 2),
        (("bronze/a", "--no-start"), 3),
    ],
)
def test_a_failed_preflight_is_logged(bronze, cluster, arguments, code):
    cluster.become("TERMINATED")
    bronze.run(*arguments).expect(code)
    assert [line[-1] for line in bronze.ops_log] == ["fail"]


def test_wrong_usage_or_configuration_is_not_logged(bronze):
    bronze.run(*BRONZE, "--no-such-option").expect(2)
    bronze.run(*BRONZE, environment="staging").expect(2)
    assert bronze.ops_log == []


@pytest.mark.parametrize("setting", [{"task": {"max_retries": 3}}, {"timeout": "soon"}, {"workspace_path": "${UNSET}"}])
def test_a_setting_that_proves_wrong_when_it_is_used_is_not_logged(bronze, setting):
    bronze.set(**setting)
    bronze.run(*BRONZE).expect(2)
    assert bronze.ops_log == []


def test_where_the_role_comes_from(bronze):
    both = {"DATABRICKS_RUN_ROLE": "ci", "ADEOPS_ROLE": "ops"}
    bronze.run("bronze/a", "--role", "release", env=both).expect(0)
    bronze.run("bronze/a", env=both).expect(0)
    bronze.run("bronze/a", env={**both, "DATABRICKS_RUN_ROLE": ""}).expect(0)
    assert [line[1] for line in bronze.ops_log] == ["release", "ci", "ops"]


def test_no_value_can_add_a_field_or_a_line(project):
    project.publish("bronze/a | ok")
    project.run("bronze/a | ok", "--role", "me | RUN\nforged\r\u2028line").expect(0)
    (line,) = (project.root / "ops.log").read_text().splitlines()
    assert line.count("|") == 5


@pytest.mark.parametrize("ending", ["\n", ""])
def test_lines_from_other_tools_are_left_alone(bronze, ending):
    bronze.write("ops.log", "written by another tool" + ending)
    bronze.run("bronze/a").expect(0)
    theirs, ours = bronze.ops_log
    assert theirs == ["written by another tool"] and len(ours) == 6


def test_the_log_is_in_the_projects_root_wherever_the_command_runs(bronze, cli):
    bronze.run("bronze/a", cwd=bronze.root / "overlays").expect(0)
    cli("--project", bronze.root, "--env", "dev", "bronze/a").expect(0)
    assert len(bronze.ops_log) == 2


def test_the_example_has_the_same_form(bronze):
    bronze.run(*BRONZE).expect(0)
    examples = [line for line in (REPOSITORY / "ops.log.example").read_text().splitlines() if re.match(TIME, line)]
    assert {len(line.split(" | ")) for line in examples} == {len(bronze.ops_log[0])}
