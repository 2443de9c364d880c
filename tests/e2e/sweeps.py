"""Tests that repeat a trial: for many seeds, or with a fault at each request of a command in turn.

By default they try a fixed sample of one in eight. DATABRICKS_RUN_TEST_EFFORT=8, which `./bootstrap test --all` sets,
leaves nothing out, and a higher effort adds seeds.
"""

import itertools
import math
import os
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

from support import PATIENCE
from workspace.protocol import Hangup

EFFORT = int(os.environ.get("DATABRICKS_RUN_TEST_EFFORT", "1"))
FULL_EFFORT = 8
AT_ONCE = 4


def seeds(count):
    """The seeds of a test that has `count` of them at full effort."""
    return range(math.ceil(count * EFFORT / FULL_EFFORT))


def assert_share(outcomes, least):
    """Asserts that such a share of the outcomes is true, unless they are only a sample, where chance would decide."""
    assert EFFORT < FULL_EFFORT or sum(outcomes) >= least * len(outcomes)


def moments():
    """Counts 0, 1, 2 and so on, or a sample of those. Each test has a sample of its own."""
    stride = math.ceil(FULL_EFFORT / EFFORT)
    return itertools.count(zlib.crc32(os.environ["PYTEST_CURRENT_TEST"].encode()) % stride, stride)


def at_each_request(count, trial):
    """Calls `trial(skip)` for the moments of a command that makes `count` requests, several at a time."""
    with ThreadPoolExecutor(AT_ONCE) as pool:
        assert list(pool.map(trial, itertools.takewhile(lambda skip: skip < count, moments())))


def disturb(project, arguments, skip, fault):
    """Runs the command, and calls `fault(process, handle)` for the request after the first `skip`.

    Returns the result, and a description of what happened for a failed assertion.
    """
    started = threading.Event()

    def hit(request, handle, clock):
        started.wait(PATIENCE)
        return fault(process, handle)

    rule = project.workspace.inject(hit, skip=skip)
    process = project.start(*arguments)
    started.set()
    result = process.wait()
    rule.end()
    return result, f"at {[request.path for request in rule.hits]}: exit {result.code}\n{result.text}"


def kill(arrives):
    """A fault for `disturb` that kills the command, after or before the request has had its effect."""

    def fault(process, handle):
        if arrives:
            handle()
        process.kill()
        raise Hangup

    return fault
