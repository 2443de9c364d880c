"""What the tests of reuse, `resume` and `cancel` share."""

import re
import shlex

import pytest

from journals import LAYER
from workspace import Behaviour, fails

CHAIN = {"bronze/a": [], "bronze/b": ["bronze/a"], "bronze/c": ["bronze/b"]}
both_ways = pytest.mark.parametrize("by_id", [False, True], ids=["--resume", "resume ID"])


def fail_at(project, name, *arguments, **options):
    """Runs a command in which the notebook `name` fails, this once. Returns the invocation's id."""
    project.workspace.runs.script(name, fails(), Behaviour())
    return project.run(*(arguments or LAYER), "--json", **options).expect(1).json["id"]


def resume(project, invocation, *flags, by_id=True, selection=LAYER):
    if by_id:
        return project.run("resume", invocation, *flags, environment=None)
    return project.run(*selection, "--resume", *flags)


def changed(project, *arguments, **options):
    """What a successful --changed executes."""
    before = len(project.ran)
    project.run(*(arguments or LAYER), "--changed", **options).expect(0)
    return project.ran[before:]


def way_to_continue(result):
    """The arguments of the command that a failure prints."""
    return shlex.split(re.search(r"To continue from here: databricks-run (.*)", result.err)[1])


def expect_both_commands(result, invocation, *phrases):
    """The refusal of a resume whose success no longer stands."""
    result.expect(3, *phrases)
    result.expect(3, *(f"databricks-run resume {invocation} {flag}" for flag in ("--changed", "--only-remaining")))


def warnings(result):
    return "\n".join(line for line in result.err.splitlines() if "warning" in line.lower())


def latest_id(project):
    return project.run("history", "--json", environment=None).expect(0).json[0]["id"]


def ran_with(project, parameter):
    """Each execution as the notebook's last name and the parameter's value, such as "a 1"."""
    executions = project.workspace.runs.executions()
    return [f"{attempt.path.rpartition('/')[2]} {attempt.parameters.get(parameter)}" for attempt in executions]


# A time in a journal, other than the start of an attempt, which the workspace gives.
OUR_TIME = r'(?<=_at":)[1-9]\d*\b(?!,"duration")'


def shift_times(journal, milliseconds, first_line=0):
    """Moves the times on record, as if the clock had been that far off when they were written."""
    lines = journal.read_text().splitlines(keepends=True)
    moved = re.sub(OUR_TIME, lambda time: str(int(time[0]) + milliseconds), "".join(lines[first_line:]))
    journal.write_text("".join(lines[:first_line]) + moved)
    (journal.parent.parent / "index.json").unlink(missing_ok=True)
