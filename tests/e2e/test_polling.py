"""Being a polite client. These bound request counts from above, which a slow machine only makes easier."""

import pytest

from support import wait_until
from workspace import Behaviour, faults

BRONZE = ("--layer", "bronze")


def poll_times(workspace):
    return [request.at for request in workspace.requests("runs/get")]


@pytest.mark.speed(60)
def test_two_polls_a_second_and_one_after_two_minutes(bronze, workspace):
    workspace.runs.default = Behaviour(seconds=200)
    bronze.run("bronze/a").expect(0)
    ages = [at - workspace.runs.all[0].created for at in poll_times(workspace)]
    assert all(earlier <= age + min(age, 120) + 1 for earlier, age in enumerate(ages))


@pytest.mark.speed(20)
def test_history_does_not_raise_the_average(bronze, workspace):
    workspace.runs.script("bronze/a", *[Behaviour(seconds=seconds) for seconds in (10, 10, 8, 20)])
    for _ in range(4):
        workspace.log.clear()
        bronze.run("bronze/a").expect(0)
        times = poll_times(workspace)
        assert len(times) <= 2 * (times[-1] - workspace.runs.all[-1].created) + 1.5


@pytest.mark.speed(4)
def test_history_saves_polls_for_the_usual_end(bronze, workspace):
    workspace.runs.default = Behaviour(seconds=4)
    bronze.run("bronze/a").expect(0)
    workspace.log.clear()
    bronze.run("bronze/a").expect(0)
    assert len([at for at in poll_times(workspace) if at < workspace.runs.all[-1].created + 3]) <= 3


def test_ten_polls_a_second_in_all(project, workspace):
    project.publish(*[f"bronze/n{index}" for index in range(16)])
    project.set(depends_on={"bronze/*": []})
    workspace.runs.hold("*")
    process = project.start(*BRONZE, "-j", 16)
    process.wait_until(lambda: len(project.ran) == 16 and len(poll_times(workspace)) >= 120)
    workspace.runs.release()
    process.wait().expect(0)
    times = poll_times(workspace)
    assert len(times) <= 10 * (times[-1] - workspace.runs.all[0].created + 1)


def test_polling_slows_down_after_a_429(bronze, workspace):
    workspace.runs.default = Behaviour(seconds=14)
    rule = workspace.inject(faults.throttled(), "runs/get", skip=2)
    bronze.run("bronze/a").expect(0)
    refused = rule.hits[0].at
    assert len([at for at in poll_times(workspace) if refused < at <= refused + 8]) <= 12


def test_nothing_but_polls_stands_between_two_notebooks(bronze, workspace):
    bronze.run(*BRONZE).expect(0)
    first = workspace.log.index(workspace.requests("runs/submit")[0])
    routes = {request.path.removeprefix("/api/2.2/jobs/runs/") for request in workspace.log[first:]}
    assert routes <= {"submit", "get", "get-output", "/api/2.0/workspace/get-status"}


@pytest.mark.parametrize("route", ["runs/get-output", "workspace/get-status"])
def test_the_next_notebook_does_not_wait_for_what_is_fetched_after_the_last(bronze, workspace, route):
    def hold_until_the_next_submit(request):
        wait_until(lambda: len(bronze.submits) > 1 or workspace.clock.stopped.is_set())

    workspace.runs.default = Behaviour(exit_value="done")
    workspace.before(hold_until_the_next_submit, route)
    document = bronze.run(*BRONZE, "--json").expect(0).json
    assert [notebook["result"] for notebook in document["notebooks"]] == ["done"] * 3
    assert len(workspace.requests("runs/get-output")) == 3


def test_a_large_project_stays_within_the_rate_limits(project, workspace):
    project.publish(*[f"bronze/source{index}/load" for index in range(150)])
    project.run(*BRONZE, "--dry-run").expect(0, "150")
    refused = [request for request in workspace.log if request.status == 429]
    assert len(refused) <= len(workspace.log) / 4
