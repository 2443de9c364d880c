"""Starting compute once: shared runs against separate ones, and against saved jobs written by hand with the SDK."""

import contextlib
import datetime
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from databricks.sdk.service import compute, jobs

from bench_runs import MEDALLION, source
from harness import LATENCY, Table, concurrently, measure, sandbox, sdk_client, timed
from workspace import Behaviour, fails
from workspace.services.compute import REALISTIC

SPEED = 30
NOTEBOOK_SECONDS = 25
POLL_SECONDS = 1  # of the hand-written jobs. The SDK's own waiter would sleep for up to 10.
JOB_CLUSTER = {"spark_version": "15.4.x-scala2.12", "node_type_id": "m5.large", "num_workers": 2}
NAMES = list(MEDALLION)
PIPELINE_SIZE = len(NAMES)
DAILY = ["bronze/events", "bronze/orders", "bronze/payments"]
DAYS = [str(datetime.date(2027, 1, day)) for day in range(1, 31)]


@dataclass
class Outcome:
    seconds: float  # simulated
    starts: int
    notebooks: int

    def __str__(self):
        return f"{self.seconds / 60:.1f} min, {self.starts} start{'s' * (self.starts != 1)}"


@contextlib.contextmanager
def realistic_project(serverless=False):
    with sandbox(speed=SPEED, realistic=True) as project:
        project.set(cluster_id=None, **({"serverless": True} if serverless else {"new_cluster": JOB_CLUSTER}))
        project.workspace.runs.default = Behaviour(seconds=NOTEBOOK_SECONDS)
        for name in NAMES:
            project.publish(name, code=source(name))
        yield project


def observe(workspace, work, notebooks):
    """What `work` costs. It returns the real seconds that it took, and must run so many notebooks to their success."""
    starts, earlier = len(workspace.compute.starts), len(workspace.runs.executions())
    seconds = work() * SPEED
    results = [attempt.result for attempt in workspace.runs.executions()[earlier:]]
    assert set(results) == {"SUCCESS"} and notebooks in (None, len(results)), results
    return Outcome(seconds, len(workspace.compute.starts) - starts, len(results))


def command(project, *arguments, code=0):
    return measure(project, "--env", "dev", *arguments, code=code).seconds


def ours(*arguments, serverless=False, notebooks=PIPELINE_SIZE):
    with realistic_project(serverless) as project:
        return observe(project.workspace, partial(command, project, *arguments), notebooks)


def fail_the_last_but_one(project):
    project.set(pipeline_order=NAMES)
    project.workspace.runs.script(NAMES[-2], fails(seconds=NOTEBOOK_SECONDS), project.workspace.runs.default)


def our_resume():
    with realistic_project() as project:
        fail_the_last_but_one(project)
        command(project, "--pipeline", code=1)
        return observe(project.workspace, partial(command, project, "--pipeline", "--resume"), None)


def chain(names):
    return {names[0]: [], **{name: [before] for before, name in pairwise(names)}}


def create_job(client, project, graph, **settings):
    tasks = [
        jobs.Task(
            task_key=name.replace("/", "_"),
            job_cluster_key="main",
            notebook_task=jobs.NotebookTask(f"{project.folder}/{name}"),
            depends_on=[jobs.TaskDependency(need.replace("/", "_")) for need in needs],
        )
        for name, needs in graph.items()
    ]
    cluster = jobs.JobCluster("main", compute.ClusterSpec.from_dict(JOB_CLUSTER))
    return client.jobs.create(name="by hand", tasks=tasks, job_clusters=[cluster], **settings).job_id


def wait(client, workspace, run_id):
    while not client.jobs.get_run(run_id).state.result_state:
        workspace.clock.sleep(POLL_SECONDS)
    return run_id


def saved_job(graph, days=("",)):
    with realistic_project() as project:
        workspace, client = project.workspace, sdk_client(project.workspace)
        job_id = create_job(client, project, graph, parameters=[jobs.JobParameterDefinition("day", "")])

        def run_each_day():
            for day in days:
                wait(client, workspace, client.jobs.run_now(job_id, job_parameters={"day": day}).run_id)

        return observe(workspace, partial(timed, run_each_day), len(graph) * len(days))


def repaired_job():
    with realistic_project() as project:
        workspace, client = project.workspace, sdk_client(project.workspace)
        fail_the_last_but_one(project)
        run_id = wait(client, workspace, client.jobs.run_now(create_job(client, project, chain(NAMES))).run_id)

        def repair():
            client.jobs.repair_run(run_id, rerun_all_failed_tasks=True)
            wait(client, workspace, run_id)

        return observe(workspace, partial(timed, repair), 2)


CONTESTANTS = {
    "daily jobs": partial(saved_job, chain(DAILY), DAYS),
    "backfill": partial(ours, *DAILY, "--each", f"day={DAYS[0]}..{DAYS[-1]}", notebooks=len(DAILY) * len(DAYS)),
    "separate": partial(ours, "--pipeline", "--separate-runs"),
    "shared": partial(ours, "--pipeline"),
    "chain": partial(saved_job, chain(NAMES)),
    "parallel": partial(ours, "--pipeline", "-j", 8),
    "graph": partial(saved_job, MEDALLION),
    "serverless separate": partial(ours, "--pipeline", "--separate-runs", serverless=True),
    "serverless": partial(ours, "--pipeline", serverless=True),
    "resume": our_resume,
    "repair": repaired_job,
}


def faster(mine, other, target):
    ratio = other.seconds / mine.seconds
    return [other, f"{ratio:.2f}x faster", f"{target}x faster", "yes" if ratio >= target else "no"]


def within(mine, other, target):
    ratio = mine.seconds / other.seconds
    return [other, f"{ratio:.2f}x its time", f"within {target}x", "yes" if ratio <= target else "no"]


def tables():
    outcomes = concurrently(CONTESTANTS, stagger=1)

    def row(work, mine, label, other, compare, target):
        return [work, outcomes[mine], label, *compare(outcomes[mine], outcomes[other], target)]

    resumed = outcomes["resume"]
    met = (resumed.starts, resumed.notebooks) == (1, 2)
    rows = [
        row("12 notebooks on a job cluster", "shared", "`--separate-runs`", "separate", faster, 5),
        row("The same", "shared", "A hand-written saved job", "chain", within, 1.05),
        row(
            "A medallion with `-j 8`, and no graph written",
            "parallel",
            "A saved job with the true graph",
            "graph",
            within,
            1.05,
        ),
        row("12 notebooks on serverless", "serverless", "`--separate-runs`", "serverless separate", faster, 1.5),
        row(
            "A backfill of 30 days of 3 notebooks", "backfill", "A saved job, run for each day", "daily jobs", faster, 3
        ),
        [
            *("Resuming after the 11th of 12 failed", resumed, "Repairing a saved job", outcomes["repair"]),
            *(f"{resumed.notebooks} notebooks", "1 start, 2 notebooks", "yes" if met else "no"),
        ],
    ]
    method = f"""Times are simulated, on a clock that runs {SPEED} times faster than real time, so the processor time of
        each client counts {SPEED} times over. Each notebook takes {NOTEBOOK_SECONDS} s, and a request
        {LATENCY * 1000:.0f} ms. A start is the boot of a job cluster ({REALISTIC.boot} s) or a run's first serverless
        task ({REALISTIC.serverless_first} s), and {REALISTIC.gap} s pass between two tasks; these follow figures that
        Databricks and its users have published. Two figures are guesses: {REALISTIC.serverless_later} s for a later
        serverless task of the same run, and in part the {REALISTIC.on_cluster} s for a task on a cluster that is up.
        All rows but the serverless one are on a job cluster. Our time includes starting the process, planning and
        creating our job. The hand-written jobs exist already, and are started through the SDK and polled every
        {POLL_SECONDS} s."""
    columns = ["Work", "databricks-run", "Compared with", "That takes", "Result", "Target", "Met"]
    yield Table("Starting compute once", method, columns, rows)
