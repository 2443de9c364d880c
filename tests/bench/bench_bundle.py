"""The cost of resolving a bundle's job, and of running one edited task, beside the Databricks CLI if it is on PATH."""

import contextlib
import random
import shutil
import statistics
import sys
from functools import partial

from harness import LATENCY, Table, concurrently, measure, sandbox
from support import OFFICIAL_CLI_SETTINGS
from workspace import Behaviour

REPEATS = 15
NOTEBOOKS = 300
SEEDS = 16
STAGGER = 3  # seconds between two trials' starts, so that neither side waits for the processor
MAIN = """bundle: {name: shop}
include: [resources/*.yml]
variables: {catalog: {default: main}, retries: {default: 2}}
targets: {dev: {mode: development}}
"""
TASK = """        - task_key: t{number}
          depends_on: [{{task_key: t{before}}}]
          max_retries: ${{var.retries}}
          notebook_task:
            notebook_path: ../src/t{number}.py
            base_parameters: {{table: "${{var.catalog}}.${{bundle.target}}.t{number}"}}
"""


def write_bundle(project, sizes):
    """The jobs j0, j1 and so on, each a chain of so many tasks. The first must be the longest."""
    project.write("databricks.yml", MAIN)
    for number in range(sizes[0]):
        project.write(f"src/t{number}.py", "# Databricks notebook source\n")
    for job, size in enumerate(sizes):
        listed = "".join(TASK.format(number=number, before=number - 1) for number in range(size))
        listed = listed.replace("[{task_key: t-1}]", "[]")
        project.write(f"resources/j{job}.yml", f"resources:\n  jobs:\n    j{job}:\n      tasks:\n{listed}")


def resolve(jobs, tasks):
    """The first job has all the tasks but three for each of the others."""
    sizes = [tasks - 3 * (jobs - 1)] + [3] * (jobs - 1)
    with sandbox(latency=0) as project:
        write_bundle(project, sizes)
        runs = [measure(project, "jobs", "show", "j0") for _ in range(REPEATS)]
    assert len(runs[0].result.json["tasks"]) == sizes[0]
    return statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs)


def deploy_with_theirs(project):
    return measure(project, "bundle", "deploy", program=shutil.which("databricks")).seconds


def run_with_theirs(project, key):
    deploying = deploy_with_theirs(project)
    return (
        deploying + measure(project, "bundle", "run", "j0", "--only", key, program=shutil.which("databricks")).seconds
    )


def run_with_ours(project, key):
    return measure(project, "--job", "j0", "--select", key).seconds


def prepare(project, first_use):
    """Deploys the bundle once. That is not measured, so it goes without latency or rate limits."""
    for folder in ("config", "overlays"):
        shutil.rmtree(project.root / folder)
    write_bundle(project, [NOTEBOOKS])
    project.cli.env.update(OFFICIAL_CLI_SETTINGS)
    project.workspace.rate_limited = False
    first_use(project)
    project.workspace.latency, project.workspace.rate_limited = LATENCY, True


def edit_and_run(project, run, seed):
    """The seconds outside the task, those of them before the run is started, and the number of requests."""
    chance, workspace = random.Random(seed), project.workspace
    key, seconds = f"t{chance.randrange(1, NOTEBOOKS)}", chance.uniform(10, 40)
    project.write(f"src/{key}.py", "# Databricks notebook source\nprint('edited')\n")
    workspace.runs.script(key, Behaviour(seconds=seconds))
    workspace.log.clear()
    began = workspace.clock.now()
    outside = run(project, key) - seconds
    (start,) = workspace.requests("jobs/run-now")
    (execution,) = workspace.runs.executions(key)
    assert b"edited" in workspace.objects.get(execution.path).content
    return outside, start.at - began, len(workspace.log)


def comparison():
    contestants = {
        "`bundle deploy` and `bundle run --only`": (deploy_with_theirs, run_with_theirs),
        "`databricks-run --job --select`": (partial(run_with_ours, key="t0"), run_with_ours),
    }
    with contextlib.ExitStack() as stack:
        preparations, trials = {}, {}
        for seed in range(SEEDS):
            for name, (first_use, run) in contestants.items():
                project = stack.enter_context(sandbox(latency=0))
                preparations[name, seed] = partial(prepare, project, first_use)
                trials[name, seed] = partial(edit_and_run, project, run, seed)
        concurrently(preparations)  # both sides pace their uploads, so each takes 10 s or more
        figures = concurrently(trials, STAGGER)
        version = measure(project, "--version", program=shutil.which("databricks")).result.out.strip()
    rows, means = [], []
    for name in contestants:
        seconds, before, requests = zip(*(figures[name, seed] for seed in range(SEEDS)), strict=True)
        means.append(statistics.mean(seconds))
        spread = f"{min(seconds):.1f} to {max(seconds):.1f} s"
        rows.append(
            [name, f"{means[-1]:.2f} s", spread, f"{statistics.mean(before):.2f} s", f"{statistics.mean(requests):.0f}"]
        )
    rows.append(["Ours, as a share", f"{means[1] / means[0]:.0%}", "", "", ""])
    method = f"""A job of {NOTEBOOKS} notebooks has been deployed. One is edited, and its task is run for the first
        time, which takes 10 to 40 s. The time is that of the whole processes less the task's, as a mean over {SEEDS}
        seeds that both sides share, in real time with {LATENCY * 1000:.0f} ms of latency. {version} uses its direct
        engine. The time that does not come before the start is mostly the wait for the next poll."""
    columns = ["Commands", "Outside the task", "Range", "Of that, before the start", "Requests"]
    return Table("Running one edited task", method, columns, rows)


def tables():
    figures = {size: resolve(*size) for size in ((64, 500), (640, 5000))}
    rows = [[f"{j} jobs, {t:,} tasks", f"{s * 1000:.0f} ms", f"{mb:.0f} MB"] for (j, t), (s, mb) in figures.items()]
    rows.append(["Ratio", *(f"{large / small:.1f}x" for small, large in zip(*figures.values(), strict=True))])
    method = f"""`jobs show` for the largest job, with 62% of the tasks: the whole process (median of {REPEATS}) and
        its peak resident memory, with no added latency. Each job has a file, and each task three references."""
    yield Table("Resolving a bundle's job", method, ["Bundle", "Time", "Memory"], rows)
    if shutil.which("databricks"):
        yield comparison()
    else:
        print("No Databricks CLI on PATH, so there is no comparison with it.", file=sys.stderr)
