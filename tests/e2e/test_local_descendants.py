"""Nothing that a local notebook starts outlives it, even in a session of its own."""

import contextlib
import os
import signal
import sys

import pytest

from local import data_folder, is_alive, run
from support import wait_until

pytestmark = [pytest.mark.speed(1), pytest.mark.skipif(sys.platform != "linux", reason="only Linux adopts orphans")]

# It notes its own process, a child in a new session, and a daemon whose parent has gone.
DETACHING = """import os, signal, subprocess, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen(['sleep', '120'], start_new_session=True)
reader, writer = os.pipe()
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        os.write(writer, str(os.getpid()).encode())
        time.sleep(120)
    os._exit(0)
os.wait()
with open('pids.new', 'w') as file:
    print(os.getpid(), child.pid, os.read(reader, 20).decode(), file=file)
os.rename('pids.new', 'pids')
"""
LINGER = "time.sleep(120)\n"


@pytest.fixture
def pids(project):
    """Gives the processes that the notebook has noted, and kills what is left of them afterwards."""
    path = data_folder(project) / "pids"

    def noted():
        return [int(word) for word in path.read_text().split()] if path.exists() else []

    yield noted
    for pid in filter(is_alive, noted()):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def start(project, pids, code=DETACHING + LINGER):
    project.source("bronze/a", code)
    command = project.start("bronze/a", "--json", environment="local")
    command.wait_until(pids, "the notebook's start")
    return command


def output(project):
    return "".join(path.read_text() for path in project.root.glob(".databricks-run/local/runs/*/output.log"))


def survivors(pids):
    assert len(pids()) == 3
    return list(filter(is_alive, pids()))


@pytest.mark.parametrize(
    ("ending", "flags", "status"),
    [
        ("", [], "succeeded"),
        ("raise ValueError", [], "failed"),
        ("os.kill(os.getpid(), 9)", [], "failed"),
        (LINGER, ["--timeout", "3"], "timed_out"),
    ],
)
def test_they_end_with_the_notebook(project, pids, ending, flags, status):
    project.source("bronze/a", DETACHING + ending)
    result = run(project, "bronze/a", *flags)
    assert result.statuses == {"bronze/a": status}
    assert survivors(pids) == [] and "warning" not in output(project)


def test_a_signal_ends_them(project, pids):
    command = start(project, pids)
    command.signal(signal.SIGINT)
    assert command.wait().expect(130).statuses == {"bronze/a": "canceled"}
    assert survivors(pids) == []


def test_cancel_ends_them_after_the_command_died(project, pids):
    start(project, pids).kill()
    project.run("cancel", environment=None).expect(0)
    assert survivors(pids) == []


def test_they_are_ended_even_if_the_stop_cannot_be_written_down(project, pids):
    command = start(project, pids)
    [folder] = (project.root / ".databricks-run/local/runs").iterdir()
    (folder / "stop").symlink_to(folder / "missing/stop")
    command.signal(signal.SIGINT)
    command.wait().expect(130)
    assert survivors(pids) == []


def test_a_supervisor_that_does_not_respond_is_killed_with_the_notebook(project, pids):
    command = start(project, pids, "import os, signal\nos.kill(os.getppid(), signal.SIGSTOP)\n" + DETACHING + LINGER)
    command.signal(signal.SIGINT)
    assert command.wait().expect(130).statuses == {"bronze/a": "canceled"}
    wait_until(lambda: not is_alive(pids()[0]), "the notebook's end")
    assert "may still be running" in output(project)


def test_an_orphan_that_ends_early_does_not_end_the_notebook(project):
    code = (
        "import subprocess, time\nsubprocess.run('(exit 7) &', shell=True)\ntime.sleep(0.3)\ndbutils.notebook.exit(1)"
    )
    project.source("bronze/a", code)
    assert run(project, "bronze/a").expect(0).json["notebooks"][0]["result"] == "1"


def test_one_that_cannot_be_killed_is_named(project, pids):
    refusing = """import os
plain_kill = os.kill
def kill(pid, number):
    with open(f'/proc/{pid}/comm') as file:
        if file.read() == 'sleep\\n':
            raise PermissionError
    plain_kill(pid, number)
os.kill = kill
"""
    modules = project.write("modules/sitecustomize.py", refusing).parent
    project.source("bronze/a", DETACHING)
    result = project.run("bronze/a", environment="local", env={"PYTHONPATH": modules}).expect(0)
    [child] = survivors(pids)
    result.expect(0, f"process {child} (sleep), which the notebook started, could not be killed")


def test_where_orphans_cannot_be_adopted_the_output_says_that_one_is_left(project, pids):
    modules = project.write("modules/ctypes.py", "raise ImportError").parent
    project.source("bronze/a", "import subprocess\nsubprocess.Popen(['sleep', '120'])")
    assert "warning" not in project.run("bronze/a", environment="local", env={"PYTHONPATH": modules}).expect(0).out
    project.source("bronze/a", DETACHING)
    project.run("bronze/a", environment="local", env={"PYTHONPATH": modules}).expect(0, "could not be traced")
