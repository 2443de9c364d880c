"""Many commands from several checkouts, started at random moments, killed and paused."""

import itertools
import random
import signal
from collections import defaultdict

import pytest

from journals import ALL, LAYER
from machines import claims, edit, new_checkout
from support import wait_until
from sweeps import seeds
from workspace import Behaviour

COMMANDS = [LAYER, LAYER, (*LAYER, "--deploy"), (*LAYER, "--resume"), (*LAYER, "--no-wait"), (ALL[2],), ("deploy",)]


class Commands:
    """The processes, and the simulated times at which some are to be signalled."""

    def __init__(self, workspace):
        self.clock = workspace.clock
        self.processes = []
        self.signals = []

    def pass_time(self, seconds):
        end = self.clock.now() + seconds
        while self.clock.now() < end:
            for entry in [entry for entry in self.signals if entry[0] <= self.clock.now()]:
                self.signals.remove(entry)
                entry[1].signal(entry[2])
            self.clock.sleep(0.1)

    def add(self, process, chance):
        self.processes.append(process)
        when = self.clock.now() + chance.uniform(0, 8)
        fate = chance.choice(["none", "none", "killed", "paused"])
        if fate == "killed":
            self.signals.append((when, process, signal.SIGKILL))
        if fate == "paused":
            self.signals += [(when, process, signal.SIGSTOP), (when + chance.choice([5, 25]), process, signal.SIGCONT)]


def watch_versions(workspace):
    """Notes when each version of a notebook arrives, as (time, name, version)."""
    arrivals = []

    def note(_):
        for name in ALL:
            arrivals.append((workspace.clock.now(), name, workspace.objects.get(f"/Shared/shop/{name}").content))

    note(None)
    workspace.after(note, "workspace/import", times=float("inf"))
    return arrivals


@pytest.mark.parametrize("seed", seeds(3))
def test_no_step_runs_twice_at_once_no_deploy_cuts_in_and_nothing_stays_locked(mine, workspace, cluster, seed):
    chance = random.Random(seed)
    checkouts = [mine, new_checkout(mine, "two"), new_checkout(mine, "three")]
    workspace.runs.script("*", Behaviour(seconds=2))
    cluster.become("PENDING", "RUNNING", after=8)
    arrivals = watch_versions(workspace)
    commands = Commands(workspace)
    for number in range(12):
        checkout, command = chance.choice(checkouts), chance.choice(COMMANDS)
        if "deploy" in command or "--deploy" in command:
            edit(checkout, *ALL, code=f"print({number + 2})\n")
        commands.add(checkout.start(*command), chance)
        commands.pass_time(chance.choice([0, 0, 1, 4, 10]))
    while commands.signals:
        commands.pass_time(1)
    assert {each.wait().code for each in commands.processes} <= {0, 1, 2, 3, -signal.SIGKILL}
    wait_until(lambda: not workspace.runs.active())

    executions = workspace.runs.executions()
    for name in ALL:
        for earlier, later in itertools.pairwise(each for each in executions if each.path.endswith(name)):
            assert earlier.ended <= later.started, f"{name} ran twice at once"
    for running in executions:
        own = [(at, content) for at, name, content in arrivals if running.path.endswith(name)]
        at_start, at_end = ({content for at, content in own if at < time} for time in (running.started, running.ended))
        assert at_start == at_end, f"{running.path} was deployed while it ran"
    by_invocation = defaultdict(list)
    for each in executions:
        by_invocation[each.run.spec["run_name"].split()[-2]].append(each.path)
    assert all(len(paths) == len(set(paths)) for paths in by_invocation.values()), by_invocation

    last = new_checkout(mine, "last", code="print('last')\n")
    last.run(*LAYER, "--deploy").expect(0)
    assert mine.ran[-3:] == ALL
    assert [name for name in claims(workspace) if name.startswith("lock-")] == []
