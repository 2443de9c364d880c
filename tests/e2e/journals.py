"""What the tests of recovery share."""

import json

from workspace.protocol import Hangup

ALL = ["bronze/a", "bronze/b", "bronze/c"]
LAYER = ("--layer", "bronze")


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


def crash_at_submit(project, *arguments, arrives=True, skip=1):
    """Kills the command between sending a submit and reading the reply."""

    def fault(request, handle, clock):
        if arrives:
            handle()
        project.cli.processes[-1].kill()
        raise Hangup

    project.workspace.inject(fault, "runs/submit", skip=skip)
    assert project.run(*LAYER, *arguments).code < 0
