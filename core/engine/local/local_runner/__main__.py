"""Runs the notebook in a child and watches over it, so that an outcome is left even if it hangs or crashes."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import sys
import time

from .descendants import Descendants, warn
from .installation import is_installed
from .job import Job, Outcome
from .notebook import run_notebook
from .starter import fork_starter
from .task_values import TaskValues

# The descriptors that the engine hands over: a pipe whose closing wakes it, and the locks of the run and its snapshot.
ALIVE, RUN_LOCK, SNAPSHOT_LOCK = 3, 4, 5
OUTPUT_LIMIT_MB = 256
CHECK_SECONDS = 0.2
SESSION_PATIENCE_SECONDS = 10
SESSION_POLL_SECONDS = 0.005
# The engine asks for a stop with SIGURG (see process.c). The others may come from a user, or from the notebook.
STOP_SIGNALS = {signal.SIGURG, signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
AWAITED_SIGNALS = {signal.SIGCHLD, signal.SIGALRM, *STOP_SIGNALS}


class Supervisor:
    def __init__(self, job: Job, notebook: int, descendants: Descendants) -> None:
        self.job = job
        self.notebook = notebook
        self.descendants = descendants
        self.started = time.monotonic()

    def elapsed_ms(self) -> int:
        return int((time.monotonic() - self.started) * 1000)

    def broken_limit(self) -> Outcome | None:
        if 0 < self.job.timeout_ms <= self.elapsed_ms():
            return {"status": "timed_out"}
        if os.fstat(sys.stdout.fileno()).st_size > OUTPUT_LIMIT_MB * 1024 * 1024:
            return {"status": "failed", "error": f"it printed more than the limit of {OUTPUT_LIMIT_MB} MB"}
        return None

    def verdict(self, exit_code: int) -> Outcome:
        try:
            with open(os.path.join(self.job.folder, "verdict.json"), encoding="utf-8") as file:
                return dict(json.load(file))
        except FileNotFoundError:
            ending = f"exited with code {exit_code}" if exit_code >= 0 else f"died ({signal.strsignal(-exit_code)})"
            return {"status": "failed", "error": f"Python {ending} before the notebook's end"}

    def watch(self) -> Outcome | None:
        """Waits for the notebook's end. A run that is stopped has no outcome: the engine knows why it stopped it."""
        for number in AWAITED_SIGNALS:
            signal.signal(number, lambda *_: None)  # some systems drop an ignored signal even while it is blocked
        signal.setitimer(signal.ITIMER_REAL, CHECK_SECONDS, CHECK_SECONDS)
        while True:
            if signal.sigwait(AWAITED_SIGNALS) in STOP_SIGNALS:
                return None
            exit_codes = self.descendants.reap()
            if self.notebook in exit_codes:
                return self.verdict(exit_codes[self.notebook])
            if outcome := self.broken_limit():
                return outcome

    def has_spark_session(self) -> bool:
        with contextlib.suppress(FileNotFoundError):
            return any(name.startswith(self.job.session_prefix) for name in os.listdir(self.job.sessions))
        return False

    def wait_for_spark(self) -> None:
        """Spark ends a notebook's work when the notebook has gone. Until then it might still change a table."""
        deadline = time.monotonic() + SESSION_PATIENCE_SECONDS
        while self.has_spark_session():
            if time.monotonic() >= deadline:
                warn("Spark has not yet stopped what the notebook had under way")
                return
            time.sleep(SESSION_POLL_SECONDS)

    def supervise(self) -> None:
        try:
            outcome = self.watch()
            duration_ms = self.elapsed_ms()
        finally:
            # Before the outcome is written, since the engine then starts the next notebook.
            self.descendants.end()
            self.wait_for_spark()
        if outcome:
            self.job.record_outcome("outcome.json", {**outcome, "duration_ms": duration_ms})


def keep_run_lock_from_forks() -> None:
    """A daemon that escaped with the lock would make the run count as still going."""
    held = [RUN_LOCK]

    def close_once() -> None:
        if held:
            with contextlib.suppress(OSError):  # the notebook has closed it already
                os.close(held.pop())

    os.register_at_fork(after_in_child=close_once)


def main() -> None:
    job = Job(**json.load(sys.stdin))
    for descriptor in (ALIVE, RUN_LOCK, SNAPSHOT_LOCK):
        os.set_inheritable(descriptor, False)
    if job.like_workspace:
        os.environ["TZ"] = "UTC"
        time.tzset()
    starter = fork_starter(job) if is_installed() else None
    descendants = Descendants(os.path.join(job.folder, "output.log"))
    # The engine can ask for a stop as soon as it knows the group, so from then on no signal may be missed.
    inherited_mask = signal.pthread_sigmask(signal.SIG_BLOCK, AWAITED_SIGNALS)
    job.record("group", str(os.getpgrp()))
    if child := os.fork():
        try:
            Supervisor(job, child, descendants).supervise()
        finally:
            os.killpg(os.getpgrp(), signal.SIGKILL)
    else:
        signal.pthread_sigmask(signal.SIG_SETMASK, inherited_mask)
        os.close(ALIVE)
        os.close(SNAPSHOT_LOCK)
        keep_run_lock_from_forks()
        notebook = os.getpid()
        TaskValues(job).forget()
        outcome = run_notebook(job, starter)
        if os.getpid() == notebook:  # a process that it forked does not speak for it
            job.record_outcome("verdict.json", outcome)


# Not again in the children of a notebook that uses multiprocessing.
if __name__ == "__main__":
    main()
