"""The cost of starting: the binary against a Python script that uses the SDK, and against our Python module."""

import statistics
import sys

from harness import LATENCY, Table, measure, sandbox
from support import BINARY, REPOSITORY
from workspace import Behaviour

REPEATS = 7
MODULE_REPEATS = 31
IMPORT = "from databricks.sdk import WorkspaceClient"
RUN_ONE = f"""{IMPORT}
from databricks.sdk.service.jobs import NotebookTask, SubmitTask
import sys
task = SubmitTask("a", existing_cluster_id=sys.argv[1], notebook_task=NotebookTask(sys.argv[2]))
WorkspaceClient().jobs.submit_and_wait(tasks=[task])
"""
THROUGH_MODULE = """import sys, time
began = time.perf_counter()
import databricks_run
imported = time.perf_counter()
databricks_run.run(env="dev", notebook="bronze/a", dry_run=True, log=None)
print(imported - began, time.perf_counter() - imported)
"""


def median(project, *arguments, **options):
    runs = [measure(project, *arguments, **options) for _ in range(REPEATS)]
    return statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs)


def row(project, label, ours, script):
    our_time, our_memory = median(project, *ours)
    sdk_time, sdk_memory = median(project, "-c", *script, program=sys.executable)
    cells = [f"{our_time * 1000:.0f} ms, {our_memory:.0f} MB", f"{sdk_time * 1000:.0f} ms, {sdk_memory:.0f} MB"]
    return [label, *cells, f"{sdk_time / our_time:.1f}x"]


def module_table():
    bare, whole, imports, calls = [], [], [], []
    with sandbox(latency=0) as project:
        project.publish("bronze/a")
        project.cli.env.update(DATABRICKS_RUN_BINARY=BINARY, PYTHONPATH=REPOSITORY / "python")
        for _ in range(MODULE_REPEATS):
            bare.append(measure(project, "--env", "dev", "bronze/a", "--dry-run", "--json").seconds)
            script = measure(project, "-c", THROUGH_MODULE, program=sys.executable)
            importing, calling = map(float, script.result.out.split())
            whole.append(script.seconds)
            imports.append(importing)
            calls.append(calling)
    timings = {
        "The bare command": bare,
        "The call of `databricks_run.run()`": calls,
        "`import databricks_run`, once for a script": imports,
        "A whole script, with starting Python": whole,
    }
    medians = {label: statistics.median(seconds) for label, seconds in timings.items()}
    rows = [
        [label, f"{time * 1000:.1f} ms", f"{time / statistics.median(bare):.2f}x"] for label, time in medians.items()
    ]
    method = f"""Wall time of a dry run of one notebook (median of {MODULE_REPEATS}, taken in turns). There is no
        latency and no polling, so that nothing hides the module's cost."""
    return Table("Calling it from Python", method, ["", "Time", "Of the bare command"], rows)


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
    yield module_table()
