"""Dead time: how much longer a pipeline takes than its notebooks do, for the binary and for loops over the SDK."""

import random
import time
from dataclasses import dataclass
from functools import partial
from statistics import mean

from databricks.sdk.service import jobs

from harness import LATENCY, Table, concurrently, measure, sandbox, sdk_client, timed
from workspace import Behaviour

LONG, SHORT = (10, 40), (1, 3)
# Where the ends fall between two polls moves one seed's dead time by half a second, which is much of the short case's.
SEEDS = {LONG: range(1, 4), SHORT: range(1, 11)}
MEDALLION = {
    "bronze/customers": [],
    "bronze/events": [],
    "bronze/orders": [],
    "bronze/payments": [],
    "bronze/products": [],
    "silver/customers": ["bronze/customers"],
    "silver/events": ["bronze/events"],
    "silver/orders": ["bronze/orders", "bronze/payments"],
    "silver/products": ["bronze/products"],
    "gold/funnel": ["silver/events", "silver/customers"],
    "gold/revenue": ["silver/orders", "silver/products"],
    "gold/segments": ["silver/customers", "silver/orders"],
}


@dataclass
class Outcome:
    wall: float
    dead: float
    polls: int
    megabytes: float | None


def draw_durations(lengths, seed):
    """One from each twelfth of the range, shuffled, so that every seed adds up to about the same."""
    generator, (low, high) = random.Random(seed), lengths
    step = (high - low) / len(MEDALLION)
    durations = [low + (index + generator.random()) * step for index in range(len(MEDALLION))]
    generator.shuffle(durations)
    return dict(zip(MEDALLION, durations, strict=True))


def critical_path(durations):
    ends = {}
    for name, needs in MEDALLION.items():
        ends[name] = max((ends[need] for need in needs), default=0) + durations[name]
    return max(ends.values())


def source(name):
    tables = [f'spark.table("shop.{need.replace("/", ".")}")' for need in MEDALLION[name]]
    first, *rest = tables or [f'spark.read.json("/Volumes/shop/landing/{name}")']
    joins = "".join(f'.join({table}, "id")' for table in rest)
    return f'df = {first}{joins}\ndf.write.mode("overwrite").saveAsTable("shop.{name.replace("/", ".")}")\n'


def script(project, durations):
    for name, seconds in durations.items():
        project.workspace.runs.script(name, Behaviour(seconds=seconds))


def sdk_task(project, name, needs=()):
    return jobs.SubmitTask(
        task_key=name.replace("/", "_"),
        existing_cluster_id=project.cluster.id,
        notebook_task=jobs.NotebookTask(f"{project.folder}/{name}"),
        depends_on=[jobs.TaskDependency(need.replace("/", "_")) for need in needs],
    )


def ours(project, *options):
    measured = measure(project, "--env", "dev", "--pipeline", *options)
    return measured.seconds, measured.megabytes


def ours_parallel(project):
    return ours(project, "-j", "8")


def ours_as_one_run(project):
    return ours(project, "-j", "8", "--single-run")


def sdk_loop(project):
    client = sdk_client(project.workspace)
    return timed(lambda: [client.jobs.submit_and_wait(tasks=[sdk_task(project, name)]) for name in MEDALLION]), None


def polling_loop(project):
    client = sdk_client(project.workspace)

    def run(name):
        run_id = client.jobs.submit(tasks=[sdk_task(project, name)]).run_id
        while not client.jobs.get_run(run_id).state.result_state:
            time.sleep(5)

    return timed(lambda: [run(name) for name in MEDALLION]), None


def sdk_graph(project):
    client = sdk_client(project.workspace)
    tasks = [sdk_task(project, name, needs) for name, needs in MEDALLION.items()]
    return timed(lambda: client.jobs.submit_and_wait(tasks=tasks)), None


def make_history(project, durations, seed):
    """An earlier run from which the measured durations differ by up to 20%. All at once, to save time."""
    generator = random.Random(-seed)
    script(project, {name: seconds / generator.uniform(0.8, 1.2) for name, seconds in durations.items()})
    project.set(depends_on={"*/*": []})
    ours(project, "-j", len(MEDALLION))
    project.set(depends_on=None)
    project.workspace.log.clear()


def race(contestant, lengths, history, seed):
    durations = draw_durations(lengths, seed)
    with sandbox() as project:
        for name in MEDALLION:
            project.publish(name, code=source(name))
        if history:
            make_history(project, durations, seed)
        script(project, durations)
        wall, megabytes = contestant(project)
        is_parallel = contestant in (ours_parallel, ours_as_one_run, sdk_graph)
        busy = critical_path(durations) if is_parallel else sum(durations.values())
        polls = project.workspace.requests("runs/get") + project.workspace.requests("runs/list")
        return Outcome(wall, wall - busy, len(polls), megabytes)


def run_all(entries):
    """Each entry's Outcome, averaged over the seeds."""
    races = {(entry, seed): partial(race, *entry, seed) for entry in entries for seed in SEEDS[entry[1]]}
    outcomes = concurrently(races)

    def average(entry):
        runs = [outcomes[entry, seed] for seed in SEEDS[entry[1]]]
        means = [mean(getattr(run, field) for run in runs) for field in ("wall", "dead", "polls")]
        return Outcome(*means, runs[0].megabytes and max(run.megabytes for run in runs))

    return {entry: average(entry) for entry in entries}


def costs(outcome):
    memory = f"{outcome.megabytes:.0f} MB" if outcome.megabytes else ""
    return [f"{outcome.polls:.0f} ({outcome.polls / outcome.wall:.1f}/s)", memory]


def sequential_table(outcomes):
    labels = {
        (ours, False): "databricks-run, first run",
        (ours, True): "databricks-run, with history",
        (sdk_loop, False): "SDK `submit_and_wait` loop",
        (polling_loop, False): "Loop polling every 5 s",
    }
    rows = []
    for lengths in (LONG, SHORT):
        best = min(outcomes[loop, lengths, False].dead for loop in (sdk_loop, polling_loop))
        for (contestant, history), label in labels.items():
            outcome = outcomes[contestant, lengths, history]
            dead = [f"{outcome.dead:.1f} s", f"{outcome.dead / best:.2f}"]
            rows.append([f"{lengths[0]} to {lengths[1]} s", label, *dead, *costs(outcome)])
    method = f"""Dead time is wall time minus the time the notebooks ran. {len(MEDALLION)} notebooks run one after
        another, at {LATENCY * 1000:.0f} ms of latency, in real time. Every client has its own simulated workspace and
        the same seeded durations; figures are means over {len(SEEDS[LONG])} seeds, and for the short notebooks over
        {len(SEEDS[SHORT])}. Our time includes starting the process and
        the pre-flight, while the loops' leaves out importing the SDK. With history, each notebook takes within 20% of
        what it took in one earlier run."""
    columns = ["Notebooks", "Client", "Dead time", "Share of the better loop's", "Status requests", "Peak memory"]
    return Table("Dead time between notebooks", method, columns, rows)


def parallel_table(outcomes):
    labels = {
        (ours_parallel, False): "databricks-run `-j 8`, first run",
        (ours_parallel, True): "databricks-run `-j 8`, with history",
        (sdk_graph, False): "SDK waiting on a hand-written graph",
        (sdk_loop, False): "SDK `submit_and_wait` loop",
    }
    rows = []
    for (contestant, history), label in labels.items():
        outcome = outcomes[contestant, LONG, history]
        gain = outcomes[sdk_loop, LONG, False].wall / outcome.wall
        rows.append([label, f"{outcome.wall:.0f} s", f"{gain:.1f}x", f"{outcome.dead:.1f} s", *costs(outcome)])
    method = f"""The same notebooks of {LONG[0]} to {LONG[1]} s: five bronze, four silver and three gold. We infer the
        graph from their code; the SDK is given the true one as a single multi-task run, whose tasks the simulated
        server starts with no delay. For both, dead time is wall time minus the graph's longest path."""
    columns = ["Client", "Wall time", "Faster than the loop", "Dead time", "Status requests", "Peak memory"]
    return Table("A medallion in parallel", method, columns, rows)


def short_parallel_table(outcomes):
    labels = {
        ours_parallel: "databricks-run `-j 8`",
        ours_as_one_run: "databricks-run `-j 8 --single-run`",
        sdk_graph: "SDK waiting on a hand-written graph",
    }
    rows = []
    for contestant, label in labels.items():
        outcome = outcomes[contestant, SHORT, False]
        share = outcome.dead / outcomes[sdk_graph, SHORT, False].dead
        rows.append([label, f"{outcome.dead:.2f} s", f"{share:.2f}", *costs(outcome)])
    method = f"""The same graph and measure, with notebooks of {SHORT[0]} to {SHORT[1]} s and no history. As separate
        runs, each of the three layers on the longest path waits for a poll, a quarter of a second on average, and for
        a round trip and a half. To lower that much, five runs would need about 20 polls a second, which is twice our
        limit and a fifth of the whole workspace's. In a single run only the last poll counts. That is not the default
        on a running cluster, because a real server has been reported to take 0.4 s between two tasks, which is longer
        than we do. The SDK's figure is also one wait for a poll, which it spaces at random, so it and the shares vary
        a good deal between runs."""
    columns = ["Client", "Dead time", "Share of the SDK's", "Status requests", "Peak memory"]
    return Table("Short notebooks in parallel", method, columns, rows)


def tables():
    sequential = [(ours, True), (sdk_loop, False), (polling_loop, False), (ours, False)]
    parallel = [(ours_parallel, True), (ours_parallel, False), (sdk_graph, False)]
    entries = [(contestant, LONG, history) for contestant, history in sequential + parallel]
    entries += [(contestant, SHORT, history) for contestant, history in sequential]
    entries += [(contestant, SHORT, False) for contestant in (ours_parallel, ours_as_one_run, sdk_graph)]
    outcomes = run_all(entries)
    yield sequential_table(outcomes)
    yield parallel_table(outcomes)
    yield short_parallel_table(outcomes)
