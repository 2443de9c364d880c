"""Has a released program write each case: `python3 -m released.record VERSION`, in tests/. See 0.1.0/README.md."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from released import FOLDER, HOST_NAME, LOCAL_SOURCES, STATE, describe_workspace, project_on_fixed_host, write_sources
from support import Cli
from watching import ended_run
from workspace import TOKEN, Behaviour, Workspace, fails
from workspace.protocol import Hangup
from workspace.tls import Authority

ROOT = Path("/tmp/shop")  # the local engine stores paths below it
SPEED = 10
LAYER = ("--layer", "bronze")


def publish(project):
    project.publish("bronze/a", "bronze/b", "bronze/c")
    project.workspace.runs.script("bronze/a", Behaviour(exit_value="12 rows"))


def run_something_else(project):
    """A command moves the invocations before it from the pending marks into the index."""
    project.workspace.objects.put_notebook("/Shared/other/tidy")
    project.run("/Shared/other/tidy").expect(0)
    project.workspace.runs.all.pop()


def kill_while_b_runs(project, *flags):
    run_something_else(project)
    publish(project)
    project.workspace.runs.hold("bronze/b")
    process = project.start(*LAYER, *flags)
    process.wait_for("bronze/a ... SUCCESS")
    process.wait_until(lambda: "bronze/b" in project.ran and project.workspace.runs.all[-1].url in process.err)
    process.kill()


def kill_at(project, route, *, arrives, skip=0):
    def fault(request, handle, clock):
        if arrives:
            handle()
        project.cli.processes[-1].kill()
        raise Hangup

    run_something_else(project)
    publish(project)
    project.workspace.runs.hold("bronze/b")
    project.workspace.inject(fault, route, skip=skip)
    assert project.run(*LAYER).code < 0


def finished(project):
    publish(project)
    project.run(*LAYER).expect(0)
    run_something_else(project)


def failed(project, *flags):
    publish(project)
    project.workspace.runs.script("bronze/b", fails(), Behaviour())
    project.run(*LAYER, *flags).expect(1)
    run_something_else(project)


def resumed(project):
    failed(project)
    project.run(*LAYER, "--resume").expect(0)


def no_wait(project):
    run_something_else(project)
    publish(project)
    project.workspace.runs.hold("bronze/b")
    project.run(*LAYER, "--no-wait").expect(0)
    while "bronze/b" not in project.ran:
        project.workspace.clock.sleep(0.1)


def local(project):
    write_sources(project, LOCAL_SOURCES)
    project.run(*LAYER, environment="local").expect(1)


def deployed(project):
    write_sources(project)
    project.run("--pipeline", "--deploy").expect(0)
    run_something_else(project)


def watch(project):
    """One run is reported but not delivered, one has started, and one has come and gone since the last poll."""
    workspace = project.workspace
    job = workspace.jobs.add("nightly")
    poll = ("watch", "--once", "--state", "watch.json", "--events", "runStarted,runSucceeded,runFailed")
    project.run(*poll, "--exec", "true", environment=None).expect(0)
    ended_run(workspace, job, name="delivered")
    workspace.runs.record("going", job_id=job.id)
    project.run(*poll, "--exec", "true", environment=None).expect(0)
    ended_run(workspace, job, name="undelivered", behaviour=fails())
    project.run(*poll, "--exec", "false", environment=None).expect(1)
    ended_run(workspace, job, name="unseen")


CASES = {
    "finished": finished,
    "failed": failed,
    "resumed": resumed,
    "param": lambda project: failed(project, "--param", "day=2027-01-01"),
    "select": lambda project: failed(project, "--select", "bronze/a", "--select", "bronze/b"),
    "killed": kill_while_b_runs,
    "killed-single-run": lambda project: kill_while_b_runs(project, "--single-run"),
    "killed-submit-arrived": lambda project: kill_at(project, "runs/submit", arrives=True, skip=1),
    "killed-submit-lost": lambda project: kill_at(project, "runs/submit", arrives=False, skip=1),
    "killed-before-plan": lambda project: kill_at(project, "workspace/list", arrives=False),
    "no-wait": no_wait,
    "local": local,
    "deployed": deployed,
    "watch": watch,
}


def keep(project, case):
    state = project.root / STATE
    case.mkdir(parents=True)
    for path in (*state.glob("journal/*"), *state.glob("pending/*"), *state.glob("index.json")):
        copy = case / "state" / path.relative_to(state)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    for path in (*project.root.glob("ops.log"), *project.root.glob("watch.json")):
        shutil.copyfile(path, case / path.name)
    if manifest := project.workspace.objects.get(f"{project.folder}/.deploy/manifest.json"):
        (case / "manifest.json").write_bytes(manifest.content)
        project.workspace.objects.remove(manifest.path)
    (case / "workspace.json").write_text(json.dumps(describe_workspace(project.workspace, project.folder)) + "\n")
    if state.exists():
        (case / "history.json").write_text(json.dumps(project.run("history", "--json", environment=None).json) + "\n")


def record(write, case):
    ROOT.mkdir()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            authority = Authority(Path(scratch), f"DNS:{HOST_NAME}")
            cli = Cli(Path(scratch), SPEED)
            cli.env.update(DATABRICKS_TOKEN=TOKEN, PATH="/usr/bin:/bin")
            with Workspace(SPEED, tls=authority) as workspace:
                with project_on_fixed_host(ROOT, cli, workspace, authority) as project:
                    write(project)
                    keep(project, case)
                assert workspace.violations == []
    finally:
        shutil.rmtree(ROOT)


if __name__ == "__main__":
    for name, write in CASES.items():
        record(write, FOLDER / sys.argv[1] / name)
