"""Ends all that a notebook has started, including what has left its process group, as a daemon does."""

from __future__ import annotations

import contextlib
import fcntl
import os
import signal
import sys
import time
from collections import defaultdict
from typing import NamedTuple

PR_SET_CHILD_SUBREAPER = 36
PATIENCE_SECONDS = 2.0  # less than the engine's, in process.c
RETRY_SECONDS = 0.005


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    state: str
    name: str

    @property
    def has_ended(self) -> bool:
        return self.state.startswith("Z")


def adopt_orphans() -> bool:
    """Has Linux make this process, and not init, the parent of any descendant that loses its own."""
    try:
        import ctypes

        arguments = [ctypes.c_ulong(value) for value in (1, 0, 0, 0)]
        return bool(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *arguments) == 0)
    except (ImportError, AttributeError, OSError):  # a Python without ctypes, or another system
        return False


def processes_from_proc() -> list[Process]:
    # The /proc of another PID namespace has other numbers, and a signal would reach the wrong process.
    if os.readlink("/proc/self") != str(os.getpid()):
        return []
    processes = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/stat", encoding="utf-8", errors="replace") as file:
                line = file.read()
        except OSError:  # it has just ended
            continue
        # The line is "PID (NAME) STATE PARENT GROUP ...", and the name may hold anything.
        name, _, rest = line.partition(" (")[2].rpartition(") ")
        if rest:
            state, parent, group = rest.split()[:3]
            processes.append(Process(int(pid), int(parent), int(group), state, name))
    return processes


def processes_from_ps() -> list[Process]:
    import subprocess  # slow to import, and Linux does without

    command = ["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "stat=", "-o", "comm="]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", errors="replace") as ps:
        lines = ps.communicate()[0].splitlines()
    processes = []
    for line in lines:
        pid, parent, group, state, *name = line.split()
        if int(pid) != ps.pid:
            processes.append(Process(int(pid), int(parent), int(group), state, " ".join(name)))
    return processes


def find_descendants() -> list[Process]:
    """Our children, the rest of our group, and all below them. A parent comes first, so it can't react to a death."""
    try:
        processes = processes_from_proc() if sys.platform == "linux" else processes_from_ps()
    except OSError:
        return []
    others = {process.pid: process for process in processes if process.pid != os.getpid()}
    children = defaultdict(list)
    for process in others.values():
        children[process.parent].append(process)
    found = children.pop(os.getpid(), [])
    for process in others.values():
        is_orphan = process.parent not in others or others[process.parent].group != process.group
        if process.group == os.getpgrp() and is_orphan and process not in found:
            found.append(process)
    for process in found:  # it grows meanwhile
        found.extend(children.pop(process.pid, []))
    return found


def kill(process: Process) -> bool:
    """False if it belongs to another user, as under sudo."""
    try:
        os.kill(process.pid, signal.SIGKILL)
    except ProcessLookupError:
        pass
    except PermissionError:
        return False
    return True


def warn(text: str) -> None:
    with contextlib.suppress(OSError):  # the disk may be full
        os.write(sys.stdout.fileno(), f"warning: {text}\n".encode())


class Descendants:
    """To be made before the first of them is started."""

    def __init__(self, log: str) -> None:
        self.log = log
        self.adopts = adopt_orphans()
        self.has_children = True
        # Every process that inherits the output shares this lock. See output_is_held().
        with contextlib.suppress(OSError):
            fcntl.flock(sys.stdout, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def reap(self) -> dict[int, int]:
        """The exit codes, by process, of the children that have ended since the last call."""
        exit_codes: dict[int, int] = {}
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                self.has_children = False
                return exit_codes
            if pid == 0:
                return exit_codes
            exit_codes[pid] = os.waitstatus_to_exitcode(status)

    def kill_all(self) -> list[Process]:
        """Returns those that live on. It takes several rounds, since any of them may be starting another."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            self.reap()
            if self.adopts and not self.has_children:
                return []
            found = find_descendants()
            protected = [process for process in found if not kill(process)]
            living = [process for process in found if not process.has_ended]
            if not living and not self.adopts:
                return []
            if (living and living == protected) or time.monotonic() >= deadline:
                return living
            time.sleep(RETRY_SECONDS)

    def output_is_held(self) -> bool:
        """Whether another process still has the notebook's output open: all that shows of an orphan we can't trace."""
        try:
            reopened = os.open(self.log, os.O_WRONLY | os.O_APPEND)
            for stream in (sys.stdout, sys.stderr):
                os.dup2(reopened, stream.fileno())
            fcntl.flock(reopened, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def end(self) -> None:
        """Kills them, and says in the notebook's output what is left."""
        survivors = self.kill_all()
        for process in survivors:
            warn(f"process {process.pid} ({process.name}), which the notebook started, could not be killed")
        if survivors:
            return
        some_are_untraced = self.has_children if self.adopts else self.output_is_held()
        if some_are_untraced:
            warn("a process that the notebook started could not be traced, and may still be running")
