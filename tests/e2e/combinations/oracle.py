"""The four promises, checked against what was executed. The rules are the manual's."""

import signal

from workspace import TOKEN

from .cases import READER, SECRET, SETTER, Work


class Oracle:
    """Call `foresee` before each command, and `check` after it."""

    def __init__(self, pipeline, way):
        self.pipeline, self.way = pipeline, way
        self.executions = way.engine.executions
        self.done = set()  # the Work that the latest invocation has succeeded in, or has reused
        self.sent_with_setter = {}  # by day: the Work in the run that has its task value
        self.cancelled_unseen = set()  # the steps whose latest attempt was cancelled before its code had begun
        self.was_killed = False  # the previous command
        self.unheard_failures = set()  # the Work that had failed in it

    def foresee(self, command):
        """Works out `due`, the Work that the command has to execute, and `refusal`, an exit code and a phrase."""
        self.command, self.refusal = command, None
        self.inherited = self.way.engine.look()
        self.first = len(self.executions)
        if not command.resume:
            self.sent_with_setter = {}
        self._find_due(again=set())
        while lost := self._lost_setters():
            self._find_due(again=lost | set(self.due))
        if self.way.is_declared and not self.way.is_local and command.jobs > 1:
            self.refusal = 2, "-j does not apply"
        elif command.resume and not command.changed and self.done.intersection(self.due):
            self.refusal = 3, "cannot resume"

    def _find_due(self, again):
        self.due = []
        for work in self.command.work:
            if work in again or self._is_due(work):
                self.due.append(work)

    def _can_repair(self, day):
        return {work for work in self.due if work.day == day} <= self.sent_with_setter.get(day, set())

    def _lost_setters(self):
        """A task value lasts for its invocation. In a workspace, that has to repair the run which holds it."""
        lost = set()
        for day in self.command.days if self.way.passes_values else ():
            is_kept = day in self.sent_with_setter if self.way.is_local else self._can_repair(day)
            if Work(READER, day) in self.due and Work(SETTER, day) not in self.due and not is_kept:
                lost.add(Work(SETTER, day))
        return lost

    def _is_due(self, work):
        command = self.command
        if not command.resume:
            return not (command.changed and self._stands(work))
        day_is_finished = len(command.days) > 1 and all(Work(step, work.day) in self.done for step in command.steps)
        return work not in self.done or not (day_is_finished or command.only_remaining or self._stands(work))

    def _stands(self, work):
        """Whether an earlier success may be reused."""
        latest = next((each for each in reversed(self.executions) if each.work.step == work.step), None)
        wanted = work, self.way.versions[work.step], "succeeded"
        if not latest or work.step in self.cancelled_unseen or (latest.work, latest.version, latest.result) != wanted:
            return False
        needs = self.pipeline.before(work.step)
        need_has_run = any(each.work.step in needs and each.ended > latest.began for each in self.executions)
        return not need_has_run and not any(other.step in {work.step, *needs} for other in self.due)

    def _needs(self, work):
        return [need for need in self.due if need.day == work.day and need.step in self.pipeline.before(work.step)]

    @property
    def reachable(self):
        """The due work that no failure among its own needs holds back."""
        return [work for work in self.due if not any(map(self.command.fails_for_good, self._needs(work)))]

    @property
    def executed(self):
        """By this command, or by a run that it has taken over."""
        return self.inherited + self.executions[self.first :]

    def _results(self, work):
        return [each.result for each in self.executed if each.work == work]

    def _with_result(self, result):
        return {each.work for each in self.executed if each.result == result}

    def _reported(self, result, work):
        return result.statuses[self.way.prefix + work.step + f"[day={work.day}]" * (len(self.command.days) > 1)]

    def check(self, result, signalled):
        """`signalled` is the signal that the command was sent, if any."""
        self.way.engine.look()
        self._nothing_is_lost_or_leaked(result)
        if self.refusal:
            result.expect(*self.refusal)
            assert not self.executions[self.first :], "a command that was refused has executed something"
            return
        self.done = set(self.command.work).difference(self.due) | self._with_result("succeeded")
        self._nothing_runs_twice()
        self._the_right_code_runs_in_order()
        if signalled != signal.SIGKILL:
            assert not self.way.engine.look(), "the command has ended, and a step is still running"
            self._green_means_green(result, signalled)
        self._remember(result, signalled)

    def _remember(self, result, signalled):
        for work in {each.work for each in self.executed}:
            self.cancelled_unseen.discard(work.step)
            if work.step == SETTER and not self._can_repair(work.day):
                self.sent_with_setter[work.day] = set(self.due)
        self.was_killed = signalled == signal.SIGKILL
        self.unheard_failures = self._with_result("failed") - self.done if self.was_killed else set()
        if self.executed and not self.was_killed:
            unseen = [work for work in self.due if not self._results(work)]
            self.cancelled_unseen |= {work.step for work in unseen if self._reported(result, work) == "canceled"}

    def _nothing_runs_twice(self):
        for work in {each.work for each in self.executed}:
            results = self._results(work)
            assert work in self.due, f"{work} ran, and was not due"
            assert set(results[:-1]) <= {"failed"}, f"{work} ran again, and had not failed"
            assert len(results) <= 1 + self.command.retries, f"{work} was tried too often"

    def _keeps_to_j(self):
        """A declared job has no limit, and nor has a repair that goes by the edges which its run began with."""
        is_repair = self.command.resume and self.way.passes_values
        has_old_edges = is_repair and not self.way.workspace.unconfirmed.repair_takes_depends_on
        return self.way.is_local or not (self.way.is_declared or has_old_edges)

    def _the_right_code_runs_in_order(self):
        command, executed = self.command, self.executed
        limit = command.jobs if self._keeps_to_j() else len(command.steps)
        for each in self.executions[self.first :]:
            assert each.version == self.way.versions[each.work.step], f"{each} ran other code"
            assert each.has_inputs, f"{each} had a wrong parameter or task value"
            before = [other for other in executed if other.ended <= each.began]
            succeeded = {other.work for other in before if other.result == "succeeded"}
            assert succeeded >= set(self._needs(each.work)), f"{each} began before its needs had succeeded"
            beside = [other for other in executed if other.began <= each.began < other.ended]
            assert len(beside) <= limit, f"too many ran at once: {beside}"
            assert {other.work.day for other in beside} <= {each.work.day}, f"days overlap: {beside}"
            if command.keep_going:
                continue
            earlier_days = {work for work in self.due if work.day < each.work.day}
            assert succeeded >= earlier_days, f"{each} began before the days before it had succeeded"
            failed = {other.work for other in before if other.result == "failed"} - succeeded - {each.work}
            assert not failed or limit > 1 or self.way.is_declared, f"{each} began after {failed} had failed"

    def _green_means_green(self, result, signalled):
        command, is_complete = self.command, self.done == set(self.command.work)
        if command.resume and is_complete and result.code == 2 and (self.was_killed or not self.due):
            result.expect(2, "succeeded")
            return
        if not (signalled and result.code == 128 + signalled):
            result.expect(0 if is_complete else 1)
            self._nothing_is_left_undone()
        elif not self.executed:  # it may not even have planned
            return
        for work in command.work:
            assert self._reported(result, work) in self._true_statuses(work, signalled), f"{work} is reported wrongly"

    def _nothing_is_left_undone(self):
        command = self.command
        if self.unheard_failures - self.done:  # a run that is taken over may end with the failures that it had
            return
        spent = [work for work in self.due if self._results(work) == ["failed"] * (1 + command.retries)]
        assert spent or self.done == set(command.work), "it gave up, though nothing had failed for good"
        for work in self.reachable:
            if command.keep_going or (self.way.is_declared and any(work.day == other.day for other in spent)):
                assert work in self.done or work in spent, f"{work} did not depend on a failure, and was left undone"

    def _true_statuses(self, work, signalled):
        results = self._results(work)
        if work in self.done and self.command.resume and (self.was_killed or signalled):
            return {"succeeded", "reused"}  # it may have ended before the resume had planned
        if work in self.done:
            return {"succeeded" if results else "reused"}
        if work in self.unheard_failures:
            return {"failed", "skipped"}
        last = results[-1] if results else "skipped"
        if signalled:  # it may stop a first attempt or a retry before the code has begun
            return {last, "canceled", "skipped"} if last == "failed" else {last, "canceled"}
        return {last}

    def _nothing_is_lost_or_leaked(self, result):
        for path, text in self.way.written.items():
            assert path.read_text() == text, f"{path} was changed"
        for name, content in [("the output", result.text.encode()), *self.way.stored()]:
            assert SECRET.encode() not in content and TOKEN.encode() not in content, f"{name} holds a secret"
