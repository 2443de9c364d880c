"""Gives commands as a user would, steers their steps, and has the oracle check each command."""

import signal
import threading
from dataclasses import replace

from support import wait_until

from .oracle import Oracle


class User:
    """It prints what happens, which pytest shows if the test fails."""

    def __init__(self, case, way):
        self.case, self.way, self.engine = case, way, way.engine
        self.oracle = Oracle(case.pipeline, way)
        self.invocation = None  # the latest
        self.process = self.signalled = None  # of the latest command
        self.signalling = threading.Lock()

    def edit(self, step):
        print("edit", step)
        self.way.edit(step)

    def run(self, command, unlucky=False):
        """An unlucky command meets the case's failures and signal."""
        self.oracle.foresee(command)
        if unlucky and not self.oracle.refusal:
            command = self.case.with_bad_luck(command, self.oracle.due)
            self.oracle.foresee(command)
        arguments = command.arguments(self.way.target, self.way.prefix, self.invocation)
        print("$", *arguments, f"\ndue: {self.oracle.due}, failures: {command.failures}, stop: {command.stop}")
        try:
            result = self._steer(command, arguments)
        finally:
            print(*self.oracle.executed, sep="\n")
        print(f"{result.err}exit {result.code}\n")
        self.oracle.check(result, self.signalled)
        if not command.resume:
            self.invocation = result.json.get("id") if result.out else self._latest_in_history()
        return result

    def resume(self, command):
        """Resumes until all is done. If a success no longer stands, it takes one of the two ways that it is offered."""
        chance, oracle = self.case.random, self.oracle
        command = replace(command, resume=chance.choice(["by flag", "by id"]))
        # What a killed command has left may still be running, and then an edit would be refused.
        if oracle.executed and not oracle.was_killed:
            self.edit(chance.choice([*command.steps, *(work.step for work in oracle.command.failures)]))
            if self.way.is_on_record and not command.only_remaining and chance.random() < 0.25:
                print("fresh checkout")
                self.way.forget()
                command.resume = "by flag"
        if command.only_remaining:  # an option of `resume` alone
            command.resume = "by id"
        # The failures that a signal has forestalled come now.
        unlucky = not oracle.was_killed and (self.signalled or (self.case.is_large and chance.random() < 0.5))
        result = self.run(command, unlucky)
        if oracle.refusal:
            command = replace(command, resume="by id", **{chance.choice(["changed", "only_remaining"]): True})
            result = self.run(command, unlucky)
        if result.code not in (0, 2):
            self.resume(command)

    def cancel(self):
        self.way.start("cancel", self.invocation).wait().expect(0)
        assert not self.engine.look(), "`cancel` has left a step running"

    def _latest_in_history(self):
        return self.way.start("history", "--json").wait().expect(0).json[0]["id"]

    def _steer(self, command, arguments):
        """Runs the command. Until a signal is due, it ends one execution after another, in any order."""
        workspace, stop, rule = self.way.workspace, command.stop, None
        with self.signalling:
            if stop and stop.request:
                rule = workspace.before(lambda _: self._signal(stop), skip=stop.request - 1)
            self.process, self.signalled = self.way.start(*arguments), None
        while not self.oracle.refusal:
            wait_until(lambda: self.signalled or self._may_end() or not self.process.running, "a step's beginning")
            if self.signalled or not self.process.running:
                break
            if stop and len(self.oracle.executed) >= min(stop.execution, len(self.oracle.reachable)):
                self._signal(stop)
            else:
                self._end_one(command, self._may_end())
        result = self.process.wait()
        if rule:
            rule.end()
        if self.signalled == signal.SIGKILL:
            wait_until(lambda: all(request.status for request in workspace.requests()), "the last request's effect")
            for _ in range(self.case.order.randint(0, 3)):  # the run goes on unwatched
                self._end_one(command, self.engine.look())
        return result

    def _may_end(self):
        return [each for each in self.engine.look() if self.engine.may_end(each)]

    def _end_one(self, command, candidates):
        if not candidates:
            return
        execution = self.case.order.choice(candidates)
        tries = sum(each.work == execution.work for each in self.oracle.executed)
        fails = tries <= command.failures.get(execution.work, 0)
        self.engine.end(execution, "failed" if fails else "succeeded")
        if command.stop and fails and tries > command.retries and not command.keep_going:
            self._signal(command.stop)

    def _signal(self, stop):
        with self.signalling:
            if not self.signalled:
                self.signalled = stop.number
                self.process.signal(stop.number)
