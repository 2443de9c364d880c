"""A notebook's way to start the warm Spark, which must outlive it, though all that a notebook starts is killed."""

from __future__ import annotations

import os
import signal
from typing import NamedTuple

from .job import Job

# The descriptors that the engine hands over come before this one; see __main__.py.
FIRST_OF_OUR_OWN = 6


class Starter(NamedTuple):
    """The pipes to a process outside the notebook's family, which ends when they are closed."""

    requests: int
    replies: int

    def start_spark(self) -> None:
        """Returns once Spark counts as running, or could not be started."""
        os.write(self.requests, b"!")
        os.read(self.replies, 1)

    def close(self) -> None:
        os.close(self.requests)
        os.close(self.replies)


def serve(job: Job, requests: int, replies: int) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # no zombies
    while os.read(requests, 1):
        from .server import keep_spark

        if os.fork() == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.close(requests)
            keep_spark(job, replies)
            return


def fork_starter(job: Job) -> Starter:
    """To be called before this process adopts orphans."""
    requested, requests = os.pipe()
    replies, replied = os.pipe()
    starter = Starter(requests, replies)
    if child := os.fork():
        os.waitpid(child, 0)
        os.close(requested)
        os.close(replied)
        return starter
    try:
        os.setsid()
        starter.close()
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in range(FIRST_OF_OUR_OWN):
            os.dup2(nothing, descriptor)
        if os.fork() == 0:
            serve(job, requested, replied)
    finally:
        os._exit(0)
