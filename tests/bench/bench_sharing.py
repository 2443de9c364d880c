"""What the record in the workspace costs a run."""

import shutil
import statistics
import time

from harness import LATENCY, Table, measure, sandbox
from support import Project
from workspace import Behaviour, fails

REPEATS = 5
NAMES = [f"bronze/{name}" for name in "abcdef"]
LAYER = ("--env", "dev", "--layer", "bronze")


def phases(project, number):
    """Seconds from the first request to the first submit, between two submits, and from the last to the end."""
    log = project.workspace.log
    known = len(log)
    measure(project, *LAYER, "--param", f"n={number}")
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


def add_earlier_records(project, count):
    """Copies the only record, as invocations that ran every 20 minutes before it."""
    folder, objects = f"{project.folder}/.deploy/runs", project.workspace.objects
    ((name, record),) = objects.under(folder).items()
    for number in range(count):
        ran_at = record.modified_at // 1000 - 1200 * (number + 1)
        earlier = time.strftime("%Y%m%d-%H%M%S-000000", time.gmtime(ran_at))
        objects.put_file(
            f"{folder}/{earlier}.jsonl", record.content.replace(name.removesuffix(".jsonl").encode(), earlier.encode())
        )
        objects.get(f"{folder}/{earlier}.jsonl").modified_at = ran_at * 1000


def resume_elsewhere(earlier):
    with sandbox() as project:
        workspace = project.workspace
        workspace.runs.default = Behaviour(seconds=0)
        workspace.runs.script(NAMES[-1], Behaviour(seconds=0), fails(seconds=0), Behaviour(seconds=0))
        for name in NAMES:
            project.source(name)
        measure(project, *LAYER, "--deploy")
        add_earlier_records(project, earlier)
        measure(project, *LAYER, code=1)
        fresh = Project(project.root.with_name("fresh"), project.cli, workspace, project.cluster)
        shutil.copytree(project.root / "notebooks", fresh.root / "notebooks")
        workspace.log.clear()
        measure(fresh, *LAYER, "--resume")
        (submit,) = workspace.requests("runs/submit")
        return [f"{earlier + 2:,}", f"{submit.at - workspace.log[0].at:.2f} s", workspace.log.index(submit)]


def resume_table():
    method = """From the first request of `--resume` to its submit, for the same layer (one run each). A fresh checkout
        fetches the latest 100 records, and the workspace exports 60 a second. The rest is round trips that each need
        the answer to the one before: finding and reading the records, writing a claim and looking for others', listing
        and reading the notebooks, claiming their steps and looking again, and putting the plan on record."""
    columns = ["Invocations on record", "Before the submit", "Requests"]
    return Table("Resuming in a fresh checkout", method, columns, [resume_elsewhere(count) for count in (0, 2998)])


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
    yield resume_table()
