"""The smoke test that users can run on a real workspace, tried on the fake."""

import sys

import pytest

from support import BINARY, REPOSITORY, Process
from workspace import Behaviour, fails

# For each switch: the question, the usual answer, the other reading, and its answer.
QUESTIONS = {
    "one_time_retries": ("honours max_retries", "yes", False, "no"),
    "runs_show_descriptions": ("descriptions", "yes", False, "no"),
    "stale_reads_after_repair": ("still shows its old end", "no", 1, "yes"),
    "repair_takes_depends_on": ("changed depends_on", "yes", False, "no"),
    "skip_counts_as_attempt": ("next attempt_number", "yes", False, "no"),
    "repairs_succeeded": ("had succeeded can be repaired", "yes", False, "no"),
}


@pytest.fixture(autouse=True)
def questions_behave_as_their_code_would(workspace):
    workspace.runs.script("questions/broken", fails())
    workspace.runs.hold("questions/slow")
    workspace.after(lambda _: workspace.runs.release("questions/slow"), "runs/cancel")


def run(cli, *command):
    env = {name: str(value) for name, value in {**cli.env, "DATABRICKS_RUN_BINARY": BINARY, "TMPDIR": cli.cwd}.items()}
    return Process(list(command), env=env, cwd=cli.cwd).wait()


def smoke(cli):
    return run(cli, REPOSITORY / "tests/smoke/smoke", "/Shared", "--serverless")


def test_it_passes_and_cleans_up(cli, workspace):
    workspace.runs.script("bronze/greet", Behaviour(exit_value="hello città"))
    workspace.runs.script("silver/divide", fails(), Behaviour())
    workspace.runs.script("gold/report", fails(), Behaviour(exit_value="7 rows"))
    smoke(cli).expect(0, "passed", "Cancelling a blocked task: works")
    ran = [
        attempt.path.rpartition("/")[2] for attempt in workspace.runs.executions() if "questions" not in attempt.path
    ]
    assert ran == ["greet", "divide", "divide", "count", "report", "report"]
    assert (workspace.objects.under("/Shared"), workspace.jobs.all) == ({}, {})


def test_it_fails_on_a_workspace_that_behaves_otherwise(cli):
    smoke(cli).expect(1, "FAILED: expected exit 1")


@pytest.mark.parametrize(
    ("cancel", "others"),
    [("works", []), ("refused", list(QUESTIONS)[::2]), ("ignored", list(QUESTIONS)[1::2])],
)
def test_it_tells_the_readings_of_each_unconfirmed_fact_apart(cli, workspace, cluster, cancel, others):
    assert {"cancel_blocked", *QUESTIONS} == set(workspace.unconfirmed.__slots__)
    workspace.unconfirmed.cancel_blocked = cancel
    for name in others:
        setattr(workspace.unconfirmed, name, QUESTIONS[name][2])
    script = REPOSITORY / "tests/smoke/unconfirmed.py"
    result = run(cli, sys.executable, script, BINARY, "/Shared/scratch", "--cluster", cluster.id)
    result.expect(0, f"Cancelling a blocked task: {cancel}", "one-time run can be repaired: no", "is not in the run")
    for name, (question, usual, _, other) in QUESTIONS.items():
        result.expect(0, f"{question}: {other if name in others else usual}")
    assert workspace.jobs.all == {}
