"""How a run unfolds. Nothing ticks: a run catches up with the clock whenever it is looked at."""

import math
from dataclasses import dataclass, replace

FOREVER = math.inf


@dataclass(frozen=True)
class Behaviour:
    """What one execution of a notebook does. With `seconds=FOREVER` it runs until released, cancelled or timed out."""

    seconds: float = 0.2
    result: str | None = "SUCCESS"  # any text, or None for a run that ends without one
    error: str | None = None
    trace: str | None = None
    exit_value: str | None = None
    code: str | None = None  # termination code, if not the usual one for the result
    message: str | None = None  # state message, likewise
    life_cycle: str | None = None  # the run's final life cycle state, likewise
    queued: float = 0  # time spent QUEUED, and then
    pending: float = 0  # PENDING, before it runs
    terminating: float = 0  # time spent TERMINATING after a cancel or the time limit
    ignores_limit: bool = False  # the server fails to enforce timeout_seconds


def fails(error="ZeroDivisionError: division by zero", **rest):
    trace = f"Traceback (most recent call last)\nFile <command-1>, line 1\n----> 1 load()\n{error}"
    return Behaviour(**{"result": "FAILED", "error": error, "trace": trace, **rest})


def is_success(result):
    return result in ("SUCCESS", "EXCLUDED")


def is_failure(result):
    return not is_success(result)


RUN_IF = {
    "ALL_SUCCESS": lambda results: all(map(is_success, results)),
    "NONE_FAILED": lambda results: not any(map(is_failure, results)),
    "AT_LEAST_ONE_SUCCESS": lambda results: "SUCCESS" in results,
    "ALL_FAILED": lambda results: all(map(is_failure, results)),
    "AT_LEAST_ONE_FAILED": lambda results: any(map(is_failure, results)),
    "ALL_DONE": lambda results: True,
}


class Attempt:
    """One entry of a run's `tasks[]`. Its moments are in simulated seconds, and FOREVER while unknown."""

    def __init__(self, run, task, number=0, not_before=-FOREVER):
        self.id = run.workspace.new_id()
        self.run = run
        self.task = task
        self.number = number
        self.not_before = not_before
        self.key = task["task_key"]
        self.path = task.get("notebook_task", {}).get("notebook_path", "")
        self.parameters = task.get("notebook_task", {}).get("base_parameters", {})
        self.behaviour = Behaviour()
        self.result = None
        self.launched = self.started = self.stopping = self.ended = FOREVER
        self.settled = False  # its end has passed, and the run has acted on it

    def launch(self, at, behaviour):
        self.behaviour, self.result = behaviour, behaviour.result
        self.launched = at
        self.started = at + behaviour.queued + behaviour.pending
        self.ended = self.started + behaviour.seconds
        if not behaviour.ignores_limit:
            self.stop(min(at + (self.task.get("timeout_seconds") or FOREVER), self.run.deadline), "TIMEDOUT")

    def stop(self, at, result):
        if at < min(self.stopping, self.ended):
            self.result, self.stopping, self.ended = result, at, at + self.behaviour.terminating
            self.launched = min(self.launched, at)
            if at < self.started:
                self.started = FOREVER

    def life_cycle(self, now):
        if self.settled:
            return "TERMINATED" if self.started < FOREVER or self.result in ("CANCELED", "TIMEDOUT") else "SKIPPED"
        if now >= self.stopping:
            return "TERMINATING"
        if now >= self.started:
            return "RUNNING"
        if now >= self.launched:
            return "QUEUED" if now < self.launched + self.behaviour.queued else "PENDING"
        return "WAITING_FOR_RETRY" if self.number else "BLOCKED"

    def wants_retry(self):
        allowed = self.task.get("max_retries", 0)
        retried = self.result == "FAILED" or (self.result == "TIMEDOUT" and self.task.get("retry_on_timeout"))
        return retried and (allowed == -1 or self.number < allowed)


class Run:
    """`spec` is the body of a runs/submit. `fields` are added to what runs/get and runs/list show."""

    def __init__(self, workspace, run_id, spec, created, choose_behaviour, fields):
        self.workspace = workspace
        self.id = run_id
        self.spec = spec
        self.created = self.listed = created
        self.deadline = created + (spec.get("timeout_seconds") or FOREVER)
        self.choose_behaviour = choose_behaviour
        self.fields = fields
        self.attempts = [Attempt(self, task) for task in spec["tasks"]]
        self.latest = {attempt.key: attempt for attempt in self.attempts}
        self.repairs = []
        self.canceled_at = self.ended = FOREVER
        self._launch_ready(created)

    @property
    def url(self):
        return f"{self.workspace.url}/?o={self.workspace.id}#job/{self.fields['job_id']}/run/{self.id}"

    @property
    def active(self):
        self.advance()
        return self.ended == FOREVER

    @property
    def culprit(self):
        """The attempt that decides the run's result."""
        attempts = sorted(self.latest.values(), key=lambda attempt: attempt.ended)
        return next((attempt for attempt in attempts if is_failure(attempt.result)), attempts[0])

    @property
    def result(self):
        if self.active:
            return None
        if len(self.latest) == 1:
            return self.culprit.result
        if self.canceled_at < FOREVER:
            return "CANCELED"
        if is_success(self.culprit.result):
            return "SUCCESS"
        needed = {need["task_key"] for task in self.spec["tasks"] for need in task.get("depends_on", [])}
        if all(is_success(attempt.result) for key, attempt in self.latest.items() if key not in needed):
            return "SUCCESS_WITH_FAILURES"
        return "TIMEDOUT" if self.ended >= self.deadline else "FAILED"

    def advance(self):
        with self.workspace.lock:
            now = self.workspace.clock.now()
            while self.ended == FOREVER:
                unsettled = [attempt for attempt in self.latest.values() if not attempt.settled]
                first = min(unsettled, key=lambda attempt: attempt.ended, default=None)
                if not first:
                    self.ended = max(attempt.ended for attempt in self.attempts)
                elif first.ended <= now:
                    self._settle(first)
                else:
                    break

    def cancel(self):
        with self.workspace.lock:
            if self.active:
                self.canceled_at = min(self.canceled_at, self.workspace.clock.now())
                for attempt in self.latest.values():
                    attempt.stop(self.canceled_at, "CANCELED")

    def finish(self, only=lambda attempt: True, **changes):
        """Ends what is under way now, as scripted or with `changes` to its behaviour."""
        with self.workspace.lock:
            self.advance()
            now = self.workspace.clock.now()
            for attempt in filter(only, self.latest.values()):
                if attempt.launched <= now < attempt.ended:
                    attempt.behaviour = replace(attempt.behaviour, **changes)
                    if now < attempt.stopping:
                        attempt.result, attempt.started = attempt.behaviour.result, min(attempt.started, now)
                    attempt.ended = now

    def repair(self, behaviour=None):
        """Runs again the tasks that did not succeed, under the same run id."""
        with self.workspace.lock:
            assert not self.active, "only a finished run can be repaired"
            now = self.workspace.clock.now()
            self.repairs.append({"id": self.workspace.new_id(), "start_time": self.workspace.clock.epoch_ms(now)})
            self.canceled_at = self.ended = self.deadline = FOREVER
            if behaviour:
                self.choose_behaviour = lambda attempt, at: behaviour
            for attempt in list(self.latest.values()):
                if is_failure(attempt.result):
                    self._again(attempt, now)
            self._launch_ready(now)

    def _again(self, attempt, not_before):
        self.latest[attempt.key] = Attempt(self, attempt.task, attempt.number + 1, not_before)
        self.attempts.append(self.latest[attempt.key])

    def _settle(self, attempt):
        attempt.settled = True
        if attempt.wants_retry() and attempt.ended < min(self.canceled_at, self.deadline):
            self._again(attempt, attempt.launched + attempt.task.get("min_retry_interval_millis", 0) / 1000)
        self._launch_ready(attempt.ended)

    def _launch_ready(self, at):
        for attempt in self.latest.values():
            if attempt.launched < FOREVER:
                continue
            needs = [self.latest[need["task_key"]] for need in attempt.task.get("depends_on", [])]
            if not all(need.settled for need in needs):
                continue
            results = [need.result for need in needs]
            if not needs or RUN_IF[attempt.task.get("run_if", "ALL_SUCCESS")](results):
                launch = max(at, attempt.not_before)
                attempt.launch(launch, self.choose_behaviour(attempt, launch))
            else:
                unmet = "UPSTREAM_FAILED" if any(map(is_failure, results)) else "EXCLUDED"
                attempt.stop(at, "UPSTREAM_CANCELED" if "CANCELED" in results else unmet)
