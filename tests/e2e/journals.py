"""What the tests of recovery share."""

import json
import os

ALL = ["bronze/a", "bronze/b", "bronze/c"]
LAYER = ("--layer", "bronze")
# How many times longer than usual the seeded tests go on.
EFFORT = int(os.environ.get("DATABRICKS_RUN_TEST_EFFORT", "1"))


def journals(project):
    return sorted((project.root / ".databricks-run/journal").glob("*.jsonl"))


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def crash_during(project, name, *arguments):
    """Kills the command while the notebook `name` runs, and leaves that running."""
    project.workspace.runs.hold(name)
    process = project.start(*LAYER, *arguments)
    process.wait_for(f"Running {name}")
    process.kill()


def crash_at_submit(project, when, skip=1):
    """Kills the command at a submit: `when` is the workspace's `before` or `after`."""
    when(lambda request: project.cli.processes[-1].kill(), "runs/submit", skip=skip)
    assert project.run(*LAYER).code < 0
