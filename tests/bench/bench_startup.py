"""The cost of starting: the binary against a Python script that uses the SDK."""

import statistics
import sys

from harness import LATENCY, Table, measure, sandbox
from workspace import Behaviour

REPEATS = 7
IMPORT = "from databricks.sdk import WorkspaceClient"
RUN_ONE = f"""{IMPORT}
from databricks.sdk.service.jobs import NotebookTask, SubmitTask
import sys
task = SubmitTask("a", existing_cluster_id=sys.argv[1], notebook_task=NotebookTask(sys.argv[2]))
WorkspaceClient().jobs.submit_and_wait(tasks=[task])
"""


def median(project, *arguments, **options):
    runs = [measure(project, *arguments, **options) for _ in range(REPEATS)]
    return statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs)


def row(project, label, ours, script):
    our_time, our_memory = median(project, *ours)
    sdk_time, sdk_memory = median(project, "-c", *script, program=sys.executable)
    cells = [f"{our_time * 1000:.0f} ms, {our_memory:.0f} MB", f"{sdk_time * 1000:.0f} ms, {sdk_memory:.0f} MB"]
    return [label, *cells, f"{sdk_time / our_time:.1f}x"]


def tables():
    with sandbox() as project:
        project.publish("bronze/a")
        project.workspace.runs.default = Behaviour(seconds=0)
        run_one = [RUN_ONE, project.cluster.id, f"{project.folder}/bronze/a"]
        rows = [
            row(project, "`--help`, against importing the SDK", ["--help"], [IMPORT]),
            row(project, "Running one notebook that ends at once", ["--env", "dev", "bronze/a"], run_one),
        ]
    method = f"""Wall time of the whole process (median of {REPEATS}) and its peak resident memory, at
        {LATENCY * 1000:.0f} ms of latency. The script only submits and waits; `databricks-run` also checks the
        notebook and the cluster, and writes its journal and log."""
    yield Table("Start-up", method, ["", "databricks-run", "Python with the SDK", "Faster by"], rows)
