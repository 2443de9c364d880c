"""How a run unfolds. Nothing ticks: a run catches up with the clock whenever it is looked at."""

import json
import math
import operator
from dataclasses import dataclass, field, replace

from . import references, task_values

FOREVER = math.inf
NEEDS_SPARK = {
    "notebook_task",
    "spark_python_task",
    "python_wheel_task",
    "spark_jar_task",
    "spark_submit_task",
    "dbt_task",
}
COMPARISONS = {
    "EQUAL_TO": operator.eq,
    "NOT_EQUAL": operator.ne,
    "GREATER_THAN": lambda left, right: float(left) > float(right),
    "GREATER_THAN_OR_EQUAL": lambda left, right: float(left) >= float(right),
    "LESS_THAN": lambda left, right: float(left) < float(right),
    "LESS_THAN_OR_EQUAL": lambda left, right: float(left) <= float(right),
}


@dataclass(frozen=True)
class Behaviour:
    """What one execution of a task does. With `seconds=FOREVER` it runs until released, cancelled or timed out."""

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
    cells: tuple = ()  # a notebook's, as export_page.Cell; if it fails and has none, one that holds its error
    logs: str | None = None  # what a script, wheel or JAR task printed
    outcome: str | None = None  # of a condition, instead of what its operands give
    sets: dict | None = None  # task values, besides those that the notebook's source sets
    gets: tuple = ()  # the (task key, key) of values that it reads, likewise


def fails(error="ZeroDivisionError: division by zero", **rest):
    trace = f"Traceback (most recent call last)\nFile <command-1>, line 1\n----> 1 load()\n{error}"
    return Behaviour(**{"result": "FAILED", "error": error, "trace": trace, **rest})


def is_success(result):
    return result in ("SUCCESS", "EXCLUDED", "DISABLED")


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


def unmet(task, needs):
    """The result of a task that does not run, given the settled attempts that it depends on; None if it runs."""
    rule = task.get("run_if", "ALL_SUCCESS")
    results, other_branch = [], False
    for need, attempt in zip(task.get("depends_on", []), needs, strict=True):
        ruled_out = attempt.result == "SUCCESS" and need.get("outcome") != attempt.outcome
        results.append("EXCLUDED" if ruled_out else attempt.result)
        other_branch |= ruled_out
    if task.get("disabled") or "DISABLED" in results:
        return "DISABLED"
    if not needs:
        return None
    if set(results) == {"EXCLUDED"}:
        return "EXCLUDED"
    if RUN_IF[rule](results):
        return "EXCLUDED" if other_branch and rule == "ALL_SUCCESS" else None
    if rule in ("ALL_FAILED", "AT_LEAST_ONE_FAILED"):
        return "EXCLUDED"
    return "UPSTREAM_CANCELED" if {"CANCELED", "UPSTREAM_CANCELED"} & set(results) else "UPSTREAM_FAILED"


class Attempt:
    """One entry of a run's `tasks[]`, or of a loop's `iterations[]`.

    Its moments are in simulated seconds, and FOREVER while unknown.
    """

    def __init__(self, run, task, number=0, not_before=-FOREVER):
        self.id = run.workspace.new_id()
        self.run = run
        self.task = task
        self.number = number
        self.retries = 0  # since the run's start or its latest repair
        self.repair = len(run.repairs)  # how many repairs came before it
        self.not_before = not_before
        self.key = task["task_key"]
        self.type = next(name for name in task if name.endswith("_task"))
        self.path = task.get("notebook_task", {}).get("notebook_path", "")
        self.resolved = None  # its part of the task, such as `notebook_task`, as received when it is launched
        self.job_parameters = {}
        self.values_set = {}
        self.values_read = {}  # by "TASK.KEY"
        self.outcome = None  # of a condition
        self.iterations = []  # of a loop, retries included
        self.parent = self.input = None  # of an iteration
        self.behaviour = Behaviour()
        self.result = None
        self.launched = self.started = self.stopping = self.ended = FOREVER
        self.settled = False  # its end has passed, and the run has acted on it

    @property
    def parameters(self):
        """What the code received: a notebook's widgets, or another task's named or positional parameters."""
        part = self.resolved or self.task[self.type]
        names = ("base_parameters", "named_parameters", "job_parameters", "parameters")
        return next((part[name] for name in names if name in part), {})

    @property
    def serverless(self):
        on_cluster = self.task.keys() & {"existing_cluster_id", "new_cluster", "job_cluster_key"}
        on_warehouse = "warehouse_id" in self.task.get("notebook_task", {})
        return self.type in NEEDS_SPARK and not on_cluster and not on_warehouse

    def receive(self):
        """Expands the task's references, and lays the run's parameters over its own."""
        self.job_parameters = references.expand(self.run.job_parameters, self)
        part = dict(self.task[self.type])
        part.pop("task", None)  # each iteration of a loop expands its own
        if self.type == "notebook_task":
            part["base_parameters"] = {**part.get("base_parameters", {}), **self.run.notebook_params}
        part = references.expand(part, self)
        named = {"notebook_task": "base_parameters", "sql_task": "parameters", "run_job_task": "job_parameters"}
        name = "named_parameters" if "named_parameters" in part else named.get(self.type)
        if name:
            part[name] = {**part.get(name, {}), **self.job_parameters}
        self.resolved = part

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
        return "WAITING_FOR_RETRY" if self.retries else "BLOCKED"

    def wants_retry(self):
        allowed = self.task.get("max_retries", 0)
        if self.run.fields["run_type"] == "SUBMIT_RUN" and not self.run.workspace.unconfirmed.one_time_retries:
            allowed = 0
        if self.run.job and self.serverless and not self.task.get("disable_auto_optimization"):
            allowed = allowed or 1  # a saved serverless job retries unasked
        retried = self.result == "FAILED" or (self.result == "TIMEDOUT" and self.task.get("retry_on_timeout"))
        return retried and (allowed == -1 or self.retries < allowed)


@dataclass
class Start:
    """How run-now starts a run of a saved job."""

    job: object = None
    job_parameters: dict = field(default_factory=dict)
    notebook_params: dict = field(default_factory=dict)
    ahead: tuple = ()  # the job's active runs
    limit: float = FOREVER  # max_concurrent_runs
    queue: bool = True  # at the limit it waits, or else is skipped


@dataclass
class Repair:
    id: int
    at: float
    ended_before: float  # when the run had ended, and
    state_before: dict  # in which state


class Run:
    """`spec` is the body of a runs/submit, or a job's settings. `fields` are added to what runs/get and list show."""

    def __init__(self, workspace, run_id, spec, created, choose_behaviour, fields, start):
        self.workspace = workspace
        self.id = run_id
        self.spec = spec
        self.created = self.listed = created
        self.deadline = created + (spec.get("timeout_seconds") or FOREVER)
        self.choose_behaviour = choose_behaviour
        self.fields = fields
        self.start = start
        self.job, self.job_parameters, self.notebook_params = start.job, start.job_parameters, start.notebook_params
        self.values = {}  # task values, by task key and then by key
        self.repairs = []
        self.deleted = False  # with its job
        self.queued = len(start.ahead) >= start.limit
        self.skipped = self.queued and not start.queue
        self.attempts = [] if self.skipped else [Attempt(self, task) for task in spec["tasks"]]
        self.latest = {attempt.key: attempt for attempt in self.attempts}
        self.canceled_at = FOREVER
        self.ended = created if self.skipped else FOREVER
        if not self.queued:
            self._launch_ready(created)

    @property
    def everything(self):
        """All attempts, with the iterations of loops."""
        return [each for attempt in self.attempts for each in (attempt, *attempt.iterations)]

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
        if self.skipped:
            return "MAXIMUM_CONCURRENT_RUNS_REACHED"
        if len(self.latest) == 1:
            return self.culprit.result
        if self.canceled_at < FOREVER:
            return "CANCELED"
        if is_success(self.culprit.result):
            return "SUCCESS"
        needed = {need["task_key"] for each in self.latest.values() for need in each.task.get("depends_on", [])}
        if all(is_success(attempt.result) for key, attempt in self.latest.items() if key not in needed):
            return "SUCCESS_WITH_FAILURES"
        return "TIMEDOUT" if self.ended >= self.deadline else "FAILED"

    def advance(self):
        with self.workspace.lock:
            now = self.workspace.clock.now()
            if self.queued and self.ended == FOREVER:
                self._leave_queue()
            while self.ended == FOREVER:
                unsettled = [attempt for attempt in self.everything if not attempt.settled]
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
                for attempt in self.everything:
                    attempt.stop(self.canceled_at, "CANCELED")

    def limit(self, seconds):
        """Takes a new timeout_seconds while under way."""
        self.deadline = max(self.created + (seconds or FOREVER), self.workspace.clock.now())
        for attempt in self.everything:
            if attempt.launched < FOREVER:
                attempt.stop(self.deadline, "TIMEDOUT")

    def finish(self, only=lambda attempt: True, **changes):
        """Ends what is under way now, as scripted or with `changes` to its behaviour."""
        with self.workspace.lock:
            self.advance()
            now = self.workspace.clock.now()
            for attempt in filter(only, self.everything):
                if attempt.launched <= now < attempt.ended and not attempt.iterations:
                    attempt.behaviour = replace(attempt.behaviour, **changes)
                    if now < attempt.stopping:
                        attempt.result, attempt.started = attempt.behaviour.result, min(attempt.started, now)
                    attempt.ended = now

    def repair(self, behaviour=None, tasks=None, state=None):
        """Runs `tasks` again under the same run id; by default those that did not succeed, as they were."""
        with self.workspace.lock:
            assert not self.active, "only a finished run can be repaired"
            now = self.workspace.clock.now()
            self.repairs.append(Repair(self.workspace.new_id(), now, self.ended, state or {}))
            self.canceled_at = self.ended = FOREVER
            self.deadline = now + (self.spec.get("timeout_seconds") or FOREVER)
            self.queued = False
            if behaviour:
                self.choose_behaviour = lambda attempt, at: behaviour
            for task in tasks or [attempt.task for attempt in self.latest.values() if is_failure(attempt.result)]:
                last = self.latest[task["task_key"]]
                counts = last.resolved is not None or self.workspace.unconfirmed.skip_counts_as_attempt
                self._add(Attempt(self, task, last.number + counts))
            self._launch_ready(now)

    def _add(self, attempt):
        if attempt.parent:
            attempt.parent.iterations.append(attempt)
        else:
            self.latest[attempt.key] = attempt
            self.attempts.append(attempt)

    def _leave_queue(self):
        ends = sorted(run.ended for run in self.start.ahead if not run.active)
        too_many = len(self.start.ahead) - self.start.limit
        if len(ends) > too_many:
            self.queued = False
            self._launch_ready(ends[too_many])

    def _settle(self, attempt):
        attempt.settled = True
        if attempt.result == "SUCCESS" and not attempt.parent:
            self.values[attempt.key] = attempt.values_set
        for iteration in attempt.iterations:
            iteration.stop(attempt.ended, "CANCELED")
        if attempt.wants_retry() and attempt.ended < min(self.canceled_at, self.deadline):
            pause = attempt.task.get("min_retry_interval_millis", 0) / 1000
            retry = Attempt(self, attempt.task, attempt.number + 1, attempt.launched + pause)
            retry.retries, retry.parent, retry.input = attempt.retries + 1, attempt.parent, attempt.input
            self._add(retry)
        gap = self.workspace.compute.overheads.gap
        if attempt.parent:
            self._iterate(attempt.parent, attempt.ended + gap)
        elif not self.queued:
            self._launch_ready(attempt.ended, gap)

    def _launch_ready(self, at, gap=0):
        for attempt in self.latest.values():
            if attempt.launched < FOREVER:
                continue
            needs = [self.latest[need["task_key"]] for need in attempt.task.get("depends_on", [])]
            if not all(need.settled for need in needs):
                continue
            if result := unmet(attempt.task, needs):
                attempt.stop(at, result)
            else:
                self._launch(attempt, at + gap)

    def _launch(self, attempt, at):
        at = max(at, attempt.not_before)
        try:
            attempt.receive()
            behaviour = self._decide(attempt, at)
        except (references.BadReference, ValueError) as error:
            attempt.resolved = attempt.task[attempt.type]
            behaviour = fails(str(error), trace=None, seconds=0, code="INVALID_RUN_CONFIGURATION", message=str(error))
        attempt.launch(at, behaviour)
        if attempt.iterations:
            self._iterate(attempt, at)

    def _decide(self, attempt, at):
        """What the attempt will do. A ValueError says that a loop's inputs or a condition's operands are unusable."""
        part = attempt.resolved
        if attempt.type == "for_each_task":
            inputs = json.loads(part["inputs"])
            if not isinstance(inputs, list):
                raise ValueError("The inputs of a for_each_task must be a JSON array")
            for value in inputs:
                iteration = Attempt(self, attempt.task["for_each_task"]["task"])
                iteration.parent, iteration.input = attempt, value
                self._add(iteration)
            return Behaviour(seconds=FOREVER if inputs else 0)
        behaviour = self.choose_behaviour(attempt, at)
        if attempt.type == "condition_task":
            attempt.outcome = behaviour.outcome or json.dumps(COMPARISONS[part["op"]](part["left"], part["right"]))
        try:
            task_values.exchange(attempt, behaviour)
        except task_values.MissingValue as error:
            return fails(str(error), seconds=0, queued=behaviour.queued, pending=behaviour.pending)
        return behaviour

    def _iterate(self, loop, at):
        """Launches as many of a loop's iterations as it allows at once, and ends it after the last."""
        unsettled = [iteration for iteration in loop.iterations if not iteration.settled]
        waiting = [iteration for iteration in unsettled if iteration.launched == FOREVER]
        room = loop.resolved.get("concurrency", 1) - (len(unsettled) - len(waiting))
        for iteration in waiting[: max(room, 0)]:
            self._launch(iteration, at)
        if not unsettled and at < loop.stopping:
            final = [iteration for iteration in loop.iterations if not iteration.wants_retry()]
            loop.result = "SUCCESS" if all(is_success(iteration.result) for iteration in final) else "FAILED"
            loop.ended = at
