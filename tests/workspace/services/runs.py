"""Runs: submit, get, get-output, cancel and list, and the scripts that say what notebooks do."""

import graphlib
import json
import re
from dataclasses import replace
from fnmatch import fnmatchcase

from ..protocol import ApiError, Service, Violation, compact, page, route
from ..run_documents import attempt_document, run_document, task_run_document
from ..shapes import MapOf, Required
from ..simulation import FOREVER, RUN_IF, Attempt, Behaviour, Run, fails
from .auth import USER

NOTIFICATIONS = {"email_notifications": dict, "webhook_notifications": dict, "notification_settings": dict}
TASK = {
    "task_key": Required(re.compile(r"[A-Za-z0-9_-]{1,100}")),
    "description": str,
    "notebook_task": Required(
        {
            "notebook_path": Required(str),
            "base_parameters": MapOf(str),
            "source": {"WORKSPACE", "GIT"},
            "warehouse_id": str,
        }
    ),
    "depends_on": [{"task_key": Required(str), "outcome": str}],
    "run_if": set(RUN_IF),
    "existing_cluster_id": str,
    "new_cluster": dict,
    "environment_key": str,
    "libraries": [dict],
    "timeout_seconds": int,
    "max_retries": int,
    "min_retry_interval_millis": int,
    "retry_on_timeout": bool,
    "disable_auto_optimization": bool,
    "health": dict,
    **NOTIFICATIONS,
}
SUBMIT = {
    "run_name": re.compile(r".{0,4096}", re.DOTALL),
    "tasks": Required([TASK]),
    "timeout_seconds": int,
    "idempotency_token": re.compile(r".{1,64}"),
    "queue": {"enabled": Required(bool)},
    "environments": [{"environment_key": Required(str), "spec": dict}],
    "performance_target": {"PERFORMANCE_OPTIMIZED", "STANDARD"},
    "run_as": {"user_name": str, "service_principal_name": str, "group_name": str},
    "access_control_list": [dict],
    "git_source": dict,
    "health": dict,
    "budget_policy_id": str,
    "usage_policy_id": str,
    **NOTIFICATIONS,
}
LIST = {
    "job_id": int,
    "active_only": bool,
    "completed_only": bool,
    "run_type": {"JOB_RUN", "SUBMIT_RUN", "WORKFLOW_RUN"},
    "start_time_from": int,
    "start_time_to": int,
    "expand_tasks": bool,
    "limit": int,
    "page_token": str,
}


def check_tasks(spec):
    tasks = spec["tasks"]
    graph = {task["task_key"]: [need["task_key"] for need in task.get("depends_on", [])] for task in tasks}
    if not 1 <= len(tasks) <= 1000:
        raise Violation(f"A run takes 1 to 1000 tasks, not {len(tasks)}")
    if len(graph) < len(tasks):
        raise Violation("Task keys must be unique")
    if unknown := {need for needs in graph.values() for need in needs} - graph.keys():
        raise Violation(f"depends_on names unknown tasks {sorted(unknown)}")
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as cycle:
        raise Violation(f"Tasks form a cycle: {cycle.args[1]}") from None
    for task in tasks:
        check_task(task, spec)


def check_task(task, spec):
    notebook = task.get("notebook_task")
    if "existing_cluster_id" in task and "new_cluster" in task:
        raise Violation("Only one of existing_cluster_id and new_cluster can be set")
    environments = [entry["environment_key"] for entry in spec.get("environments", [])]
    if "environment_key" in task and task["environment_key"] not in environments:
        raise Violation(f"Environment {task['environment_key']} is not defined")
    if task.get("timeout_seconds", 0) < 0:
        raise Violation("timeout_seconds cannot be negative")
    if notebook and "git_source" not in spec and not notebook["notebook_path"].startswith("/"):
        raise Violation(f"Invalid notebook_path: {notebook['notebook_path']}. Only absolute paths are supported.")
    if notebook and len(json.dumps(notebook.get("base_parameters", {}), ensure_ascii=False).encode()) > 2**20:
        raise ApiError(400, "INVALID_PARAMETER_VALUE", "base_parameters cannot exceed 1 MB")


def names(pattern, path):
    """Whether a notebook's path ends in `pattern`, such as "bronze/b" or "bronze/*"."""
    tail = "/" + pattern.lstrip("/")
    return path.endswith(tail) or fnmatchcase(path, "*" + tail)


class Runs(Service):
    name = "runs"

    def __init__(self, workspace):
        super().__init__(workspace)
        self.all = []
        self.default = Behaviour()
        self.next_ids = []  # for the next runs, instead of fresh ones
        self.listing_delay = 0  # how long a new run stays out of runs/list
        self.order = lambda run: run.created if run.active else run.ended  # of runs/list, descending
        self._scripts = []
        self._by_id = {}
        self._by_token = {}

    def script(self, pattern, *behaviours):
        """Matching notebooks behave so on their next executions; the last repeats. Later scripts win."""
        self._scripts.insert(0, (pattern, behaviours, {}))

    def hold(self, pattern, **behaviour):
        self.script(pattern, Behaviour(seconds=FOREVER, **behaviour))

    def release(self, pattern="*", **changes):
        """Ends the matching notebooks that are under way, as scripted or with `changes` to their behaviour."""
        for run in list(self.all):
            run.finish(lambda attempt: names(pattern, attempt.path), **changes)

    def executions(self, pattern="*"):
        """The attempts that have got as far as running a matching notebook, in that order."""
        with self.workspace.lock:
            for run in self.all:
                run.advance()
            now = self.workspace.clock.now()
            found = [a for run in self.all for a in run.attempts if a.started <= now and names(pattern, a.path)]
        return sorted(found, key=lambda attempt: attempt.started)

    def active(self):
        return [run for run in list(self.all) if run.active]

    def start(self, spec, *, created=None, behaviour=None, **fields):
        """Starts a run of `spec["tasks"]`. `fields`, such as job_id, run_type or trigger, go into its document."""
        with self.workspace.lock:
            run_id = self.next_ids.pop(0) if self.next_ids else self.workspace.new_id()
            fields = {"job_id": self.workspace.new_id(), "run_type": "JOB_RUN", "creator_user_name": USER, **fields}
            created = self.workspace.clock.now() if created is None else created
            choose = (lambda attempt, at: behaviour) if behaviour else self._choose_behaviour
            run = self._by_id[run_id] = Run(self.workspace, run_id, spec, created, choose, fields)
            run.listed += self.listing_delay
            self.all.append(run)
            if token := spec.get("idempotency_token"):
                self._by_token[token] = run
            return run

    def record(self, name="nightly", *, start_time=None, end_time=None, behaviour=None, listed=True, **fields):
        """Adds a job run with any times, in epoch ms. Without an end it goes on until its `finish()` or `cancel()`.

        With `listed=False`, runs/list leaves it out until `reveal(run)`.
        """
        clock = self.workspace.clock
        created = clock.moment(start_time or end_time or clock.epoch_ms() - 1)
        seconds = FOREVER if end_time is None else clock.moment(end_time) - created
        spec = {"run_name": name, "tasks": [{"task_key": "main", "notebook_task": {"notebook_path": "/Jobs/main"}}]}
        with self.workspace.lock:
            run = self.start(
                spec, created=created, behaviour=replace(behaviour or self.default, seconds=seconds), **fields
            )
            run.listed = created if listed else FOREVER
        return run

    def reveal(self, run):
        run.listed = run.created

    def find(self, run_id):
        """The Run, or the Attempt, with this id."""
        attempts = (attempt for run in self.all for attempt in run.attempts if attempt.id == run_id)
        found = self._by_id.get(run_id) or next(attempts, None)
        if not found:
            raise ApiError(400, "INVALID_PARAMETER_VALUE", f"Run {run_id} does not exist.")
        (found.run if isinstance(found, Attempt) else found).advance()
        return found

    def _choose_behaviour(self, attempt, at):
        notebook = self.workspace.objects.get(attempt.path)
        if attempt.path.startswith("/") and not (notebook and notebook.type == "NOTEBOOK"):
            message = f'Unable to access the notebook "{attempt.path}" in the workspace.'
            return fails(message, trace=None, seconds=0, code="RESOURCE_NOT_FOUND", message=message)
        behaviour = self._scripted(attempt.path)
        if cluster := self.workspace.clusters.all.get(attempt.task.get("existing_cluster_id")):
            wait, running = cluster.demand(at)
            if not running:
                message = f"Cluster {cluster.id} was terminated during the run"
                behaviour = fails(message, trace=None, seconds=0, code="CLUSTER_ERROR", message=message)
            return replace(behaviour, pending=behaviour.pending + wait)
        return behaviour

    def _scripted(self, path):
        for pattern, behaviours, counts in self._scripts:
            if names(pattern, path):
                counts[path] = counts.get(path, 0) + 1
                return behaviours[min(counts[path], len(behaviours)) - 1]
        return self.default

    @route("POST", "/api/2.2/jobs/runs/submit", body=SUBMIT, limit=35)
    def submit(self, request):
        spec = request.json
        check_tasks(spec)
        token = spec.get("idempotency_token")
        if token and token in self._by_token:
            return {"run_id": self._by_token[token].id}
        for task in spec["tasks"]:
            if "existing_cluster_id" in task:
                self.workspace.clusters.find(task["existing_cluster_id"]).check_takes_runs()
        run = self.start(spec, run_type="SUBMIT_RUN", creator_user_name=request.user)
        return {"run_id": run.id}

    @route(
        "GET",
        "/api/2.2/jobs/runs/get",
        query={"run_id": Required(int), "include_history": bool, "include_resolved_values": bool, "page_token": str},
        limit=100,
    )
    def get(self, request):
        run = self.find(request.query["run_id"])
        if isinstance(run, Attempt):
            return task_run_document(run)
        document = run_document(run)
        attempts, token = page(request, run.attempts, min(100, self.workspace.page_size))
        document.update(tasks=[attempt_document(attempt) for attempt in attempts], next_page_token=token)
        if request.query.get("include_history"):
            original = {"type": "ORIGINAL", "start_time": document["start_time"]}
            document["repair_history"] = [original] + [{"type": "REPAIR", **repair} for repair in run.repairs]
        return compact(document)

    @route("GET", "/api/2.2/jobs/runs/get-output", query={"run_id": Required(int)}, limit=20)
    def get_output(self, request):
        attempt = self.find(request.query["run_id"])
        if isinstance(attempt, Run):
            message = "Retrieving the output of runs with multiple tasks is not supported."
            raise ApiError(400, "INVALID_PARAMETER_VALUE", message)
        output = {"metadata": task_run_document(attempt), "notebook_output": {}}
        behaviour = attempt.behaviour
        if attempt.settled and attempt.result == behaviour.result:
            output.update(compact({"error": behaviour.error, "error_trace": behaviour.trace}))
            if behaviour.exit_value is not None:
                output["notebook_output"] = {"result": behaviour.exit_value, "truncated": False}
        return output

    @route("POST", "/api/2.2/jobs/runs/cancel", body={"run_id": Required(int)}, limit=10)
    def cancel(self, request):
        run = self.find(request.json["run_id"])
        if isinstance(run, Attempt):
            run.stop(self.workspace.clock.now(), "CANCELED")
        else:
            run.cancel()
        return {}

    @route("GET", "/api/2.2/jobs/runs/list", query=LIST, limit=30)
    def list_runs(self, request):
        query = request.query
        if query.get("active_only") and query.get("completed_only"):
            raise Violation("active_only and completed_only cannot both be set")
        if not 0 <= query.get("limit", 0) < 25:
            raise Violation(f"Invalid limit {query['limit']} - it has to be less than 25")
        runs = [run for run in self.all if self._is_listed(run, query)]
        runs.sort(key=self.order, reverse=True)
        runs, token = page(request, runs, min(query.get("limit", 20) or 25, self.workspace.page_size))
        documents = [run_document(run) for run in runs]
        if query.get("expand_tasks"):
            for run, document in zip(runs, documents, strict=True):
                document["tasks"] = [attempt_document(attempt) for attempt in run.attempts[:100]]
                document.update(compact({"has_more": len(run.attempts) > 100 or None}))
        return compact({"runs": documents, "next_page_token": token})

    def _is_listed(self, run, query):
        clock = self.workspace.clock
        return (
            run.listed <= clock.now()
            and all(query[key] == run.fields[key] for key in ("job_id", "run_type") if key in query)
            and not query.get("completed_only" if run.active else "active_only")
            and query.get("start_time_from", 0) <= clock.epoch_ms(run.created) <= query.get("start_time_to", FOREVER)
        )
