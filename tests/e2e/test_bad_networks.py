"""Seeded pipelines over a network that fails: no duplicate, no false success and no hang."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from journals import ALL, LAYER
from machines import RELEASE, edit, finish_release_elsewhere
from support import Project
from sweeps import assert_share, seeds
from workspace import Behaviour, fails, faults

MODES = [(), (), ("-j", "3"), ("--single-run",)]


def run_pipeline(folder, cli, workspace, seed):
    chance = random.Random(seed)
    project = Project(folder / str(seed), cli, workspace, workspace.clusters.add("etl"))
    project.publish(*ALL)
    broken = [name for name in ALL if chance.random() < 0.1]
    for name in ALL:
        seconds = chance.uniform(0, 2)
        workspace.runs.script(name, fails(seconds=seconds) if name in broken else Behaviour(seconds=seconds))
    workspace.inject(faults.BAD_NETWORK, rate=0.3, seed=seed)

    result = project.run(*LAYER, *chance.choice(MODES), "--json", env={"DATABRICKS_HOST": workspace.url}, timeout=240)
    workspace.stop()

    about = f"seed {seed}: exit {result.code}\n{result.text}"
    assert len(project.ran) == len(set(project.ran)), about
    if result.code == 3:  # the pre-flight gives up within seconds
        assert project.ran == [], about
        return False
    assert result.code == (1 if broken else 0), about
    for name, status in result.statuses.items():
        assert status == ("skipped" if name not in project.ran else "failed" if name in broken else "succeeded"), about
    return True


def test_pipelines_survive_30_percent_of_requests_failing(tmp_path, cli, new_workspace):
    with ThreadPoolExecutor(25) as pool:  # they mostly wait, on stalled sockets
        finished = list(pool.map(lambda seed: run_pipeline(tmp_path, cli, new_workspace(), seed), seeds(200)))
    assert_share(finished, 0.9)


def release_and_retry(folder, cli, workspace, seed):
    project = Project(folder / str(seed), cli, workspace, workspace.clusters.add("etl"))
    options = {"env": {"DATABRICKS_HOST": workspace.url}, "timeout": 240}
    edit(project, *RELEASE, code="print(1)\n")
    project.run("deploy", **options).expect(0)
    edit(project, *RELEASE, code="print(2)\n")
    broken = RELEASE[seed % len(RELEASE)]
    workspace.runs.script(broken, fails(), Behaviour())
    network = workspace.inject(faults.BAD_NETWORK, rate=0.3, seed=seed)
    result = project.run("--pipeline", "--deploy", **options)
    network.end()
    about = f"seed {seed}: exit {result.code}\n{result.text}"
    assert result.code in (1, 3), about
    has_failed = broken in project.ran
    if not has_failed:
        workspace.runs.script(broken, Behaviour())
    finish_release_elsewhere(project, ("--pipeline", "--deploy"), **options)
    workspace.stop()
    assert sorted(project.ran) == sorted([*RELEASE, broken] if has_failed else RELEASE), about
    return has_failed


def test_a_release_that_fails_over_a_bad_network_is_finished_from_a_fresh_checkout(tmp_path, cli, new_workspace):
    with ThreadPoolExecutor(12) as pool:
        got_to_run = list(pool.map(lambda seed: release_and_retry(tmp_path, cli, new_workspace(), seed), seeds(12)))
    assert_share(got_to_run, 0.5)


def test_a_first_submit_that_is_lost_after_being_throttled_is_still_sent_again(bronze):
    bronze.workspace.inject([faults.throttled(5), faults.throttled(5), faults.lost_reply], "runs/submit")
    bronze.run(*LAYER).expect(0)
    assert bronze.ran == ALL


@pytest.mark.speed(60)
@pytest.mark.parametrize("at", ["runs/get", "runs/submit"])
def test_an_outage_of_minutes_is_waited_out(bronze, at):
    bronze.workspace.inject(faults.lost_reply, at)
    bronze.workspace.after(lambda request: bronze.workspace.outage(300), at)
    bronze.run(*LAYER).expect(0, "trying again for up to 10m")
    assert bronze.ran == ALL
