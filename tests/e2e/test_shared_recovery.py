"""A kill, a signal or a failing network at every request of a shared run: one job, and nothing lost or repeated."""

import random
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from continuing import fail_at
from journals import ALL, LAYER
from sharing import STATUS, bronze_ran, run_silver, use
from support import Project
from sweeps import assert_share, at_each_request, disturb, kill, seeds
from workspace import Behaviour, fails, faults

# The request that each scenario is about.
SCENARIOS = {"submit": "runs/submit", "create": "jobs/create", "reset": "jobs/reset", "repair": "runs/repair"}
every_scenario = pytest.mark.parametrize("scenario", SCENARIOS)


@pytest.fixture
def prepare(tmp_path, new_cli, new_workspace):
    """Gives a project with a workspace of its own, and the arguments of the command that the scenario is about."""

    def make(scenario, number):
        workspace, folder = new_workspace(), tmp_path / str(number)
        project = Project(folder / "shop", new_cli(folder, workspace), workspace, workspace.clusters.add("etl"))
        project.publish(*ALL)
        use(project, {"submit": "serverless", "repair": "values"}.get(scenario, "job-cluster"))
        if scenario == "reset":
            run_silver(project)
        if scenario == "repair":
            fail_at(project, "bronze/b")
        workspace.log.clear()
        return project, (*LAYER, "--resume") if scenario == "repair" else LAYER

    return make


def at_every_request(prepare, scenario, trial):
    """Calls `trial(project, arguments, skip)` for each request that the undisturbed command makes."""
    project, arguments = prepare(scenario, "undisturbed")
    project.run(*arguments).expect(0)
    assert project.workspace.requests(SCENARIOS[scenario])
    at_each_request(len(project.workspace.log), lambda skip: trial(*prepare(scenario, skip), skip))


def finish(project, about):
    resumed = project.run(*LAYER, "--resume")
    about += f"\nand then exit {resumed.code}\n{resumed.text}"
    assert resumed.code == (2 if "already succeeded" in resumed.err else 0), about
    executions = project.workspace.runs.executions("bronze/*")
    assert [each.path.rpartition("/")[2] for each in executions if each.result == "SUCCESS"] == ["a", "b", "c"], about
    assert len(project.workspace.jobs.all) <= 1, about
    project.workspace.stop()
    return about


@every_scenario
@pytest.mark.parametrize("arrives", [True, False], ids=["arrived", "lost"])
def test_a_kill_at_any_request_loses_and_repeats_nothing(prepare, scenario, arrives):
    def trial(project, arguments, skip):
        about = finish(project, disturb(project, arguments, skip, kill(arrives))[1])
        assert len(bronze_ran(project)) == 3 + (scenario == "repair"), about

    at_every_request(prepare, scenario, trial)


@every_scenario
def test_a_signal_at_any_request_leaves_nothing_running(prepare, scenario):
    def interrupt(process, handle):
        response = handle()
        process.signal(signal.SIGTERM)
        return response

    def trial(project, arguments, skip):
        result, about = disturb(project, arguments, skip, interrupt)
        assert (result.code in (0, 143), project.workspace.runs.active()) == (True, []), about
        finish(project, about)

    at_every_request(prepare, scenario, trial)


def run_over_a_bad_network(prepare, scenario, seed):
    chance = random.Random(seed)
    project, arguments = prepare(scenario, seed)
    workspace, earlier = project.workspace, len(project.ran)
    due = ALL[1:] if scenario == "repair" else ALL
    broken = [name for name in due if chance.random() < 0.1]
    for name in due:
        seconds = chance.uniform(0, 2)
        workspace.runs.script(name, fails(seconds=seconds) if name in broken else Behaviour(seconds=seconds))
    workspace.unconfirmed.stale_reads_after_repair = chance.choice([0, 2])
    workspace.unconfirmed.skip_counts_as_attempt = chance.choice([True, False])
    workspace.inject(faults.BAD_NETWORK, rate=0.3, seed=seed)

    result = project.run(*arguments, *chance.choice([(), ("-j", 3)]), "--json", timeout=240)
    workspace.stop()

    ran, about = project.ran[earlier:], f"seed {seed}: exit {result.code}\n{result.text}"
    assert len(ran) == len(set(ran)) and set(ran) <= set(due), about
    assert len(workspace.jobs.all) <= 1, about
    if result.code == 3:  # the pre-flight gives up within seconds
        assert ran == [], about
        return False
    assert result.code == (1 if broken else 0), about
    for name in due:
        endings = [each.result for each in workspace.runs.executions(name)]
        ending = STATUS[endings[-1]] if name in ran else None
        assert result.statuses[name] == (ending or "skipped"), about
    return True


@every_scenario
def test_shared_runs_survive_30_percent_of_requests_failing(prepare, scenario):
    with ThreadPoolExecutor(10) as pool:  # they mostly wait, on stalled sockets
        finished = list(pool.map(lambda seed: run_over_a_bad_network(prepare, scenario, seed), seeds(20)))
    assert_share(finished, 0.75)
