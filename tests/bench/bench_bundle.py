"""The cost of resolving a bundle's job, and how it grows with the bundle."""

import statistics

from harness import Table, measure, sandbox

REPEATS = 15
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


def resolve(jobs, tasks):
    """The first job has all the tasks but three for each of the others."""
    sizes = [tasks - 3 * (jobs - 1)] + [3] * (jobs - 1)
    with sandbox(latency=0) as project:
        project.write("databricks.yml", MAIN)
        for number in range(sizes[0]):
            project.write(f"src/t{number}.py", "# Databricks notebook source\n")
        for job, size in enumerate(sizes):
            listed = "".join(TASK.format(number=number, before=number - 1) for number in range(size))
            listed = listed.replace("[{task_key: t-1}]", "[]")
            project.write(f"resources/j{job}.yml", f"resources:\n  jobs:\n    j{job}:\n      tasks:\n{listed}")
        runs = [measure(project, "jobs", "show", "j0") for _ in range(REPEATS)]
    assert len(runs[0].result.json["tasks"]) == sizes[0]
    return statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs)


def tables():
    figures = {size: resolve(*size) for size in ((64, 500), (640, 5000))}
    rows = [[f"{j} jobs, {t:,} tasks", f"{s * 1000:.0f} ms", f"{mb:.0f} MB"] for (j, t), (s, mb) in figures.items()]
    rows.append(["Ratio", *(f"{large / small:.1f}x" for small, large in zip(*figures.values(), strict=True))])
    method = f"""`jobs show` for the largest job, with 62% of the tasks: the whole process (median of {REPEATS}) and
        its peak resident memory, with no added latency. Each job has a file, and each task three references."""
    yield Table("Resolving a bundle's job", method, ["Bundle", "Time", "Memory"], rows)
