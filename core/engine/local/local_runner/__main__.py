"""Runs the notebook in a child and watches over it, so that an outcome is left even if it hangs or crashes."""

from __future__ import annotations

import json
import os
import signal
import sys
import time

from .job import Job, Outcome
from .notebook import run_notebook

# The descriptors that the engine hands over: a pipe whose closing wakes it, and the locks of the run and its snapshot.
ALIVE, RUN_LOCK, SNAPSHOT_LOCK = 3, 4, 5
OUTPUT_LIMIT_MB = 256
CHECK_SECONDS = 0.2


class Supervisor:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.started = time.monotonic()

    def elapsed_ms(self) -> int:
        return int((time.monotonic() - self.started) * 1000)

    def conclude(self, outcome: Outcome) -> None:
        """Ends the whole process group, this process and whatever the notebook left running included."""
        signal.setitimer(signal.ITIMER_REAL, 0)
        try:
            self.job.record_outcome("outcome.json", {**outcome, "duration_ms": self.elapsed_ms()})
        finally:
            os.killpg(os.getpgrp(), signal.SIGKILL)

    def check_limits(self, *_: object) -> None:
        if 0 < self.job.timeout_ms <= self.elapsed_ms():
            self.conclude({"status": "timed_out"})
        if os.fstat(sys.stdout.fileno()).st_size > OUTPUT_LIMIT_MB * 1024 * 1024:
            self.conclude({"status": "failed", "error": f"it printed more than the limit of {OUTPUT_LIMIT_MB} MB"})

    def verdict(self, exit_code: int) -> Outcome:
        try:
            with open(os.path.join(self.job.folder, "verdict.json"), encoding="utf-8") as file:
                return dict(json.load(file))
        except FileNotFoundError:
            ending = f"exited with code {exit_code}" if exit_code >= 0 else f"died ({signal.strsignal(-exit_code)})"
            return {"status": "failed", "error": f"Python {ending} before the notebook's end"}

    def watch(self, child: int) -> None:
        signal.signal(signal.SIGALRM, self.check_limits)
        signal.setitimer(signal.ITIMER_REAL, CHECK_SECONDS, CHECK_SECONDS)
        _, status = os.waitpid(child, 0)
        self.conclude(self.verdict(os.waitstatus_to_exitcode(status)))


def main() -> None:
    job = Job(**json.load(sys.stdin))
    for descriptor in (ALIVE, RUN_LOCK, SNAPSHOT_LOCK):
        os.set_inheritable(descriptor, False)
    job.record("group", str(os.getpgrp()))
    if child := os.fork():
        Supervisor(job).watch(child)
    else:
        os.close(ALIVE)
        os.close(SNAPSHOT_LOCK)
        notebook = os.getpid()
        outcome = run_notebook(job)
        if os.getpid() == notebook:  # a process that it forked does not speak for it
            job.record_outcome("verdict.json", outcome)


# Not again in the children of a notebook that uses multiprocessing.
if __name__ == "__main__":
    main()
