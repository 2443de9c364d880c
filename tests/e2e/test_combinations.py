"""Features together, in every way of running. With DATABRICKS_RUN_SWEEP=SEED, many more cases are tried."""

import os
import signal

import pytest

from combinations.cases import FEATURES, Case, covering, sweep
from combinations.user import User
from combinations.ways import Way

WAYS = ("separate", "serverless", "job-cluster", "task-values", "declared", "local", "local-declared")
MORE_WAYS = ("single-run", "declared-task-values", "local-task-values")


def cases(seed):
    for way in WAYS + MORE_WAYS if seed else WAYS:
        features = FEATURES
        if way.startswith("declared"):  # it refuses -j, and then no other feature would get its turn
            yield Case(way, ("j",))
            features = tuple(feature for feature in FEATURES if feature != "j")
        yield from sweep(way, features, seed) if seed else covering(way, features)


@pytest.mark.parametrize("case", list(cases(os.environ.get("DATABRICKS_RUN_SWEEP"))), ids=str)
def test_features_work_together_or_are_refused(project, case, request):
    way = Way(case, project)
    if way.is_local:
        request.addfinalizer(way.engine.close)
    user, command = User(case, way), case.command()
    if command.changed:
        for earlier in case.past():
            user.run(earlier)
    user.edit(case.random.choice(command.steps))
    user.run(command, unlucky=True)
    if "resume" in case.features:
        user.resume(command)
    elif user.signalled == signal.SIGKILL:
        user.cancel()
