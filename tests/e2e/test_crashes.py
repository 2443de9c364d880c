"""A kill, a signal or an expired token at every step: each notebook succeeds exactly once."""

import itertools
import re
import shutil
import signal

import pytest

from journals import ALL, LAYER
from machines import RELEASE, edit, finish_release_elsewhere
from sharing import changes
from support import Project
from sweeps import moments
from workspace import CLIENT_ID, CLIENT_SECRET, Behaviour

MODES = pytest.mark.parametrize("mode", [(), ("-j", "3"), ("--single-run",)], ids=["in-turn", "parallel", "single-run"])
LOGIN = {"DATABRICKS_TOKEN": None, "DATABRICKS_CLIENT_ID": CLIENT_ID, "DATABRICKS_CLIENT_SECRET": CLIENT_SECRET}


@pytest.fixture
def fresh_project(tmp_path, cli, new_workspace):
    numbers = itertools.count()

    def make(deployed=False):
        workspace = new_workspace()
        workspace.runs.default = Behaviour(seconds=0.6)
        cli.env["DATABRICKS_HOST"] = workspace.url
        project = Project(tmp_path / str(next(numbers)), cli, workspace, workspace.clusters.add("etl"))
        if deployed:
            edit(project, *RELEASE, code="print(1)\n")
            project.run("deploy").expect(0)
        else:
            project.publish(*ALL)
        return project

    return make


def finish(project, mode):
    resumed = project.run(*LAYER, *mode, "--resume")
    if "no invocation on record" in resumed.err:  # killed before its first line
        assert changes(project.workspace) == []
        resumed = project.run(*LAYER, *mode)
    resumed.expect(2 if "already succeeded" in resumed.err else 0)  # killed after its last line
    assert sorted(project.ran) == ALL
    project.workspace.stop()


@MODES
@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_kill_at_any_request_loses_and_repeats_nothing(fresh_project, cli, mode, moment):
    for skip in moments():
        project = fresh_project()
        hook = getattr(project.workspace, moment)(lambda request: cli.processes[-1].kill(), skip=skip)
        if project.run(*LAYER, *mode).code == 0:
            break
        hook.end()
        finish(project, mode)
    assert skip > 10


@MODES
@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_kill_at_any_write_loses_and_repeats_nothing(fresh_project, mode):
    for skip in moments():
        project = fresh_project()
        strace = ["strace", "-o", "/dev/null", "-e", "trace=write", "-e", f"inject=write:signal=KILL:when={skip + 1}"]
        # Only a process that is not traced can look for leaks.
        result = project.run(*LAYER, *mode, "--json", prefix=strace, env={"ASAN_OPTIONS": "detect_leaks=0"})
        if result.code == 0:
            break
        assert result.code < 0, result.text
        finish(project, mode)
    assert skip > 10


def test_a_kill_during_the_resume_is_resumed_in_turn(fresh_project, cli):
    project = fresh_project()
    project.workspace.after(lambda request: cli.processes[-1].kill(), "runs/submit", times=3)
    assert project.run(*LAYER).code < 0
    assert project.run(*LAYER, "--resume").code < 0
    assert project.run(*LAYER, "--resume").code < 0
    finish(project, ())


@pytest.mark.parametrize("mode", [(), ("--single-run",)], ids=["in-turn", "single-run"])
def test_a_release_that_is_killed_at_any_request_is_finished_from_a_fresh_checkout(fresh_project, cli, mode):
    command = ("--pipeline", "--deploy", *mode)
    for skip in moments():
        project = fresh_project(deployed=True)
        edit(project, *RELEASE, code="print(2)\n")
        hook = project.workspace.after(lambda request: cli.processes[-1].kill(), skip=skip)
        if project.run(*command).code == 0:
            break
        hook.end()
        finish_release_elsewhere(project, command)
        assert project.ran == RELEASE and project.workspace.runs.active() == [], skip
        project.workspace.stop()
    assert skip > 20


def releases(fresh_project):
    """Projects that have a token to fetch, a cluster to start and sources to deploy."""
    for skip in moments():
        project = fresh_project()
        project.cluster.become("TERMINATED")
        project.cluster.start_seconds = 0.6
        for name in ALL:
            project.source(name)
        project.source("bronze/c", "print('edited')\n")
        yield skip, project
        project.workspace.stop()


@pytest.mark.parametrize("mode", [(), ("--single-run",)], ids=["in-turn", "single-run"])
def test_a_signal_at_any_request_leaves_nothing_running(fresh_project, cli, mode):
    command = (*LAYER, *mode, "--deploy", "--force")
    for skip, project in releases(fresh_project):
        hook = project.workspace.after(lambda request: cli.processes[-1].signal(signal.SIGTERM), skip=skip)
        result = project.run(*command, "--json", env=LOGIN)
        if not hook.hits:
            break
        result.expect(143 if result.code else 0)
        assert project.workspace.runs.active() == [], result.text
        assert [line[-1] for line in project.ops_log if line[2] == "RUN"] == ["fail" if result.code else "ok"]
        project.run(*command, "--resume", env=LOGIN).expect(0 if result.code else 2)
        assert [attempt.result for attempt in project.workspace.runs.executions()].count("SUCCESS") == 3
    assert skip > 20


def test_a_token_that_expires_at_any_request_is_replaced(fresh_project):
    for skip, project in releases(fresh_project):
        hook = project.workspace.before(lambda request, auth=project.workspace.auth: auth.expire(), skip=skip)
        project.run(*LAYER, "--deploy", "--force", env=LOGIN).expect(0)
        assert project.ran == ALL
        if not hook.hits:
            break
    assert skip > 20


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_the_intent_is_synced_before_each_submit(bronze, tmp_path):
    trace = tmp_path / "trace"
    strace = ["strace", "-f", "-o", trace, "-y", "-s", "60", "-e", "trace=fsync,sendto"]
    bronze.run(*LAYER, prefix=strace, env={"ASAN_OPTIONS": "detect_leaks=0"}).expect(0)
    assert re.findall(r"\.jsonl|runs/submit", trace.read_text()) == [".jsonl", "runs/submit"] * 3
