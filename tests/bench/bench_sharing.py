"""What the record in the workspace costs a run."""

import statistics

from harness import LATENCY, Table, measure, sandbox
from workspace import Behaviour

REPEATS = 7
NAMES = [f"bronze/{name}" for name in "abcdef"]


def phases(project, number):
    """Seconds from the first request to the first submit, between two submits, and from the last to the end."""
    log = project.workspace.log
    known = len(log)
    measure(project, "--env", "dev", "--layer", "bronze", "--param", f"n={number}")
    end = project.workspace.clock.now()
    submits = [request.at for request in log[known:] if request.matches("runs/submit")]
    return submits[0] - log[known].at, (submits[-1] - submits[0]) / (len(submits) - 1), end - submits[-1]


def median_phases(is_deployed):
    with sandbox() as project:
        project.workspace.runs.default = Behaviour(seconds=0)
        for name in NAMES:
            project.source(name)
        if is_deployed:
            measure(project, "deploy", "--env", "dev")
        else:
            project.publish(*NAMES)
        return [statistics.median(each) for each in zip(*(phases(project, n) for n in range(REPEATS)), strict=True)]


def tables():
    labels = ["Before the first submit", "Between two steps", "After the last submit"]
    rows = [
        [label, f"{plain * 1000:.0f} ms", f"{recorded * 1000:.0f} ms", f"{(recorded - plain) / LATENCY:+z.1f}"]
        for label, plain, recorded in zip(labels, median_phases(False), median_phases(True), strict=True)
    ]
    method = f"""A layer of {len(NAMES)} notebooks that end at once, on a running cluster, at {LATENCY * 1000:.0f} ms
        of latency (median of {REPEATS}). The last column is the added time, divided by the latency."""
    columns = ["", "A folder without the record", "A deployed folder", "Round trips added"]
    yield Table("The record in the workspace", method, columns, rows)
