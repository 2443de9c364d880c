"""Large inputs beside ones a tenth of their size: time and memory should grow no faster than the job."""

import statistics
from collections import Counter
from http import HTTPStatus
from pathlib import Path

from harness import Table, measure, sandbox
from support import BINARY
from workspace import Behaviour

REPEATS = 3
LAYER = ("--env", "dev", "--layer", "bronze")
CELL = '\n# COMMAND ----------\n\nframe = spark.table("shop.raw_{0}")\nframe.write.saveAsTable("shop.clean_{0}")\n'


def past_invocations(project, count):
    measure(project, *LAYER)
    state = project.root / ".databricks-run"
    (journal,) = state.glob("journal/*")
    for number in range(count - 1):
        old = f"20260101-{number:06}-000000"
        journal.with_stem(old).write_text(journal.read_text().replace(journal.stem, old))


def ops_log(project, megabytes):
    line = "2026-01-01T09:30:00Z | cli | RUN | dev | bronze: 3 notebooks (3 ok, 0 fail) | ok\n"
    project.write("ops.log", line * (megabytes * 10**6 // len(line)))


def large_notebook(project, megabytes):
    code = "".join(CELL.format(number % 100) for number in range(megabytes * 10**6 // len(CELL)))
    project.source("bronze/a", code)
    project.publish("bronze/a", code=code)


def tasks(project, count):
    project.publish(*(f"bronze/{number}" for number in range(count - 3)))
    project.set(analyze=False)


def lasting_tasks(project, count):
    tasks(project, count)
    project.workspace.runs.hold("bronze/*")


def workspace_notebooks(project, count):
    project.publish(*(f"silver/{number // 100}/{number}" for number in range(count)))


LIBRARY = Path("tests/run_layer")
# What is run, how the input is made, and its larger size.
CASES = [
    ("A run, after {:,} invocations", LAYER, past_invocations, 10_000),
    ("The same through the library", (LIBRARY, "dev", "bronze", "2027-01-31"), past_invocations, 10_000),
    ("`--resume` finding all done, after {:,} invocations", (*LAYER, "--resume"), past_invocations, 10_000),
    ("`attach`, after {:,} invocations", ("attach",), past_invocations, 10_000),
    ("`history`, of {:,} invocations", ("history",), past_invocations, 10_000),
    ("`history --json`, all {:,}", ("history", "--json", "--limit", "10000"), past_invocations, 10_000),
    ("A run, with a {} MB ops.log", LAYER, ops_log, 100),
    ("A run, with a {} MB notebook", LAYER, large_notebook, 10),
    ("`diff`, of a {} MB notebook", ("diff", "--env", "dev"), large_notebook, 10),
    ("`graph`, of a {} MB notebook", ("graph", "--env", "local"), large_notebook, 10),
    ("`--no-wait`, {:,} tasks", (*LAYER, "--no-wait"), lasting_tasks, 1_000),
    ("`--single-run`, {:,} tasks", (*LAYER, "--single-run"), tasks, 1_000),
]


def figures(arguments, prepare, size):
    program, arguments = (BINARY.parent / LIBRARY, arguments[1:]) if arguments[0] == LIBRARY else (BINARY, arguments)
    with sandbox() as project:
        project.publish("bronze/a", "bronze/b", "bronze/c")
        project.workspace.runs.default = Behaviour(seconds=0)
        prepare(project, size)
        repeats = 1 if prepare in (tasks, lasting_tasks) else REPEATS
        code = 2 if "--resume" in arguments else 0
        runs = [measure(project, *arguments, program=program, code=code) for _ in range(repeats)]
    return statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs)


def one_flat_folder(project, count):
    project.publish(*(f"silver/{number}" for number in range(count)))


def beside_others(prepare, count):
    """The seconds that a layer of three takes, and the most listings of one folder in a run with --deploy."""
    with sandbox() as project:
        for name in "abc":
            project.source(f"bronze/{name}")
        project.workspace.runs.default = Behaviour(seconds=0)
        measure(project, "deploy", "--env", "dev")
        prepare(project, count)
        seconds = statistics.median(measure(project, *LAYER).seconds for _ in range(3 * REPEATS))
        project.source("bronze/a", "print('changed')\n")
        before = len(project.workspace.requests("workspace/list"))
        measure(project, *LAYER, "--deploy")
        listings = project.workspace.requests("workspace/list")[before:]
        paths = [request.query["path"] for request in listings if request.status != HTTPStatus.TOO_MANY_REQUESTS]
        return seconds, max(Counter(path for path in paths if "/.deploy" not in path).values())


def neighbours_table():
    cases = {
        "None": (workspace_notebooks, 0),
        "5,000 in 50 folders": (workspace_notebooks, 5_000),
        "5,000 in one folder": (one_flat_folder, 5_000),
    }
    results = {label: beside_others(*case) for label, case in cases.items()}
    alone = results["None"][0]
    rows = [[label, f"{seconds:.2f} s", f"{seconds / alone:.2f}x", most] for label, (seconds, most) in results.items()]
    method = f"""Wall time of `--layer` for three deployed notebooks that end at once (median of {3 * REPEATS}),
        at 50 ms of latency. The last column counts one run with `--deploy`,
        without requests that met the rate limit."""
    columns = ["Other notebooks", "`--layer`", "Against none", "Listings of each folder with `--deploy`"]
    return Table("A layer in a large folder", method, columns, rows)


def tables():
    yield neighbours_table()
    rows = []
    for label, arguments, prepare, size in CASES:
        small, large = (figures(arguments, prepare, amount) for amount in (size // 10, size))
        cells = [f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in (small, large)]
        rows.append([label.format(size), *cells, f"{large[0] / small[0]:.1f}x"])
    method = f"""Wall time of the whole process (median of {REPEATS}; the last two rows once) and its peak resident
        memory, at 50 ms of latency, with notebooks that end at once (except under `--no-wait`).
        A run is a layer of three. Each task's result takes one `runs/get-output`, of which the API allows 20 a
        second."""
    yield Table("Large inputs", method, ["", "A tenth of it", "That size", "Time grows"], rows)
