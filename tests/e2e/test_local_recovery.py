"""A local run is stopped, found again and cleaned up like a remote one."""

import os
import shutil
import signal
import time

import pytest

from local import data_folder, is_alive, run, run_one
from support import wait_until

pytestmark = pytest.mark.speed(1)

# It notes its own process and a child's, and goes on until the file `go` appears.
HELD = """import os, subprocess, time
child = subprocess.Popen(['sleep', '120'])
with open('starts', 'a') as file:
    print(os.getpid(), child.pid, file=file)
for _ in range(12000):
    if os.path.exists('go'):
        dbutils.notebook.exit('released')
    time.sleep(0.01)
"""


class Held:
    """A layer whose first notebook runs until it is released."""

    def __init__(self, project):
        self.project = project
        project.source("bronze/a", HELD)
        project.source("bronze/b")

    @property
    def starts(self):
        path = data_folder(self.project) / "starts"
        return [list(map(int, line.split())) for line in path.read_text().splitlines()] if path.exists() else []

    def start(self, *flags):
        command = self.project.start("--layer", "bronze", "--json", *flags, environment="local")
        command.wait_until(lambda: self.starts, "the notebook's start")
        command.wait_until(self.is_on_record, "the record of its start")
        return command

    def is_on_record(self):
        invocations = self.project.run("history", "--json", environment=None).json
        return "output.log" in self.project.run("history", invocations[0]["id"], "--json", environment=None).out

    def orphan(self, *flags):
        command = self.start(*flags)
        os.killpg(command.pid, signal.SIGKILL)
        command.wait()

    def release(self):
        (data_folder(self.project) / "go").touch()

    def wait_for_end(self):
        wait_until(lambda: not any(map(is_alive, self.starts[-1])), "the end of the notebook and its child")

    def resume(self):
        return run(self.project, "--layer", "bronze", "--resume")


@pytest.fixture
def held(project):
    held = Held(project)
    yield held
    held.release()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_kills_the_notebook_and_its_children(held, number):
    command = held.start()
    command.signal(number)
    assert command.wait().expect(128 + number).statuses == {"bronze/a": "canceled", "bronze/b": "skipped"}
    held.wait_for_end()


def test_a_timeout_ends_a_notebook_that_ignores_signals(project):
    code = "import signal, time\nsignal.signal(signal.SIGTERM, signal.SIG_IGN)\ntime.sleep(120)"
    assert run_one(project, code, code=1, flags=["--timeout", "1"])["status"] == "timed_out"


def test_a_timeout_holds_after_the_command_died(held, project):
    held.orphan("--timeout", "5")
    held.wait_for_end()
    assert project.run("attach", "--json", environment=None).expect(1).statuses["bronze/a"] == "timed_out"


def test_resume_follows_a_run_that_outlived_its_command(held, project):
    held.orphan()
    assert all(map(is_alive, held.starts[0]))
    run(project, "--layer", "bronze").expect(3, "bronze/a")
    command = project.start("--layer", "bronze", "--resume", "--json", environment="local")
    command.wait_for("Running on this machine")
    held.release()
    assert command.wait().expect(0).json["notebooks"][0]["result"] == "released"
    assert len(held.starts) == 1


def test_resume_finds_a_run_that_ended_meanwhile(held):
    held.orphan()
    held.release()
    held.wait_for_end()
    assert held.resume().expect(0).statuses["bronze/b"] == "succeeded"
    assert len(held.starts) == 1


def test_a_run_whose_folder_was_removed_is_not_silently_repeated(held, project):
    held.orphan()
    held.release()
    held.wait_for_end()
    runs = project.root / ".databricks-run/local/runs"
    wait_until(lambda: list(runs.glob("*/outcome.json")), "its outcome")
    shutil.rmtree(runs)
    held.resume().expect(4, "its outcome was removed")
    assert len(held.starts) == 1
    run(project, "--layer", "bronze").expect(0)


def test_cancel_stops_an_orphan(held, project):
    held.orphan()
    project.run("cancel", environment=None).expect(0)
    held.wait_for_end()


def test_editing_a_source_does_not_change_a_pipeline_under_way(held, project):
    command = held.start()
    project.source("bronze/b", "raise ValueError\n")
    held.release()
    command.wait().expect(0)


def test_old_folders_go_but_not_an_outcome_that_nobody_has_read(project):
    runs, snapshots = (project.root / ".databricks-run/local" / name for name in ("runs", "snapshots"))
    precious = project.write("precious/file", "")
    for age, folder in enumerate([*(runs / f"read-{n}" for n in range(120)), runs / "unread", snapshots / "left"]):
        folder.mkdir(parents=True)
        (folder / "link").symlink_to(precious.parent)
        if folder.name != "unread":
            (folder / "collected").touch()
        os.utime(folder, (time.time() - 3600 - age,) * 2)
    run_one(project, "pass")
    assert {path.name for path in runs.glob("*read*")} == {"unread", *(f"read-{n}" for n in range(100))}
    assert list(snapshots.iterdir()) == [] and precious.exists()
