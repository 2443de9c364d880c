"""Runs: submit, get, get-output, export, cancel and list, and the scripts that say what tasks do."""

from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial

from ..export_page import Cell, export_page
from ..job_shapes import SUBMIT, TASK, check_tasks, invalid
from ..protocol import ApiError, Service, Violation, compact, page, route
from ..run_documents import attempt_document, run_document, task_run_document, whole_run_document
from ..shapes import Required
from ..simulation import FOREVER, Attempt, Behaviour, Run, Start, fails
from .auth import USER

HAS_LOGS = ("spark_python_task", "python_wheel_task", "spark_jar_task", "spark_submit_task")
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


def matches(attempt, pattern, where=None):
    """Whether the attempt's notebook path ends in `pattern`, such as "bronze/b" or "bronze/*", or its task key is that.

    With `where`, it must also have received those parameters.
    """
    tail = "/" + pattern.lstrip("/")
    named = attempt.path.endswith(tail) or fnmatchcase(attempt.path, "*" + tail) or fnmatchcase(attempt.key, pattern)
    return named and (not where or where.items() <= attempt.parameters.items())


class Runs(Service):
    name = "runs"

    def __init__(self, workspace):
        super().__init__(workspace)
        self.all = []
        self.default = Behaviour()  # or a function that gives one for an attempt
        self.next_ids = []  # for the next runs, instead of fresh ones
        self.limit = FOREVER  # of the workspace's active runs, past which a one-time run is queued or refused
        self.results_lag = 0  # how long after a task's end its export still lacks the results
        self.listing_delay = 0  # how long a new run stays out of runs/list
        self.order = lambda run: run.created if run.active else run.ended  # of runs/list, descending
        self._scripts = []
        self._stale = {}  # by run id: the documents that its next reads get
        self._by_id = {}
        self._by_token = {}

    def script(self, pattern, *behaviours, where=None):
        """Matching tasks behave so on their next executions; the last repeats. Later scripts win."""
        self._scripts.insert(0, (pattern, where, behaviours, {}))

    def hold(self, pattern, where=None, **behaviour):
        self.script(pattern, Behaviour(seconds=FOREVER, **behaviour), where=where)

    def release(self, pattern="*", **changes):
        """Ends the matching tasks that are under way, as scripted or with `changes` to their behaviour."""
        for run in list(self.all):
            run.finish(lambda attempt: matches(attempt, pattern), **changes)

    def executions(self, pattern="*"):
        """The matching attempts that have got as far as running, in that order. A loop counts as its iterations."""
        with self.workspace.lock:
            for run in self.all:
                run.advance()
            now = self.workspace.clock.now()
            begun = [a for run in self.all for a in run.everything if a.started <= now and not a.iterations]
        return sorted((attempt for attempt in begun if matches(attempt, pattern)), key=lambda attempt: attempt.started)

    def active(self):
        return [run for run in list(self.all) if run.active]

    def start(self, spec, *, created=None, behaviour=None, start=None, **fields):
        """Starts a run of `spec["tasks"]`. `fields`, such as job_id, run_type or trigger, go into its document."""
        with self.workspace.lock:
            run_id = self.next_ids.pop(0) if self.next_ids else self.workspace.new_id()
            fields = {"job_id": self.workspace.new_id(), "run_type": "JOB_RUN", "creator_user_name": USER, **fields}
            created = self.workspace.clock.now() if created is None else created
            choose = (lambda attempt, at: behaviour) if behaviour else self._choose_behaviour
            run = self._by_id[run_id] = Run(self.workspace, run_id, spec, created, choose, fields, start or Start())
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
        attempts = (attempt for run in self.all for attempt in run.everything if attempt.id == run_id)
        found = self._by_id.get(run_id) or next(attempts, None)
        run = found.run if isinstance(found, Attempt) else found
        if not run or run.deleted:
            raise invalid(f"Run {run_id} does not exist.")
        run.advance()
        return found

    def keep_showing(self, run, reads):
        """The next so many runs/get show the run as it is at this moment."""
        self._stale[run.id] = [whole_run_document(run, [attempt_document(each) for each in run.attempts])] * reads

    def _choose_behaviour(self, attempt, at):
        notebook = self.workspace.objects.get(attempt.path)
        if attempt.path.startswith("/") and not (notebook and notebook.type in ("NOTEBOOK", "DESIGNER_FILE")):
            message = f'Unable to access the notebook "{attempt.path}" in the workspace.'
            return fails(message, trace=None, seconds=0, code="RESOURCE_NOT_FOUND", message=message)
        behaviour = self._scripted(attempt)
        behaviour = replace(behaviour, pending=behaviour.pending + self.workspace.compute.acquire(attempt, at))
        if cluster := self.workspace.clusters.all.get(attempt.task.get("existing_cluster_id")):
            wait, running = cluster.demand(at)
            if not running:
                message = f"Cluster {cluster.id} was terminated during the run"
                behaviour = fails(message, trace=None, seconds=0, code="CLUSTER_ERROR", message=message)
            return replace(behaviour, pending=behaviour.pending + wait)
        return behaviour

    def _scripted(self, attempt):
        name = attempt.path or attempt.key
        for pattern, where, behaviours, counts in self._scripts:
            if matches(attempt, pattern, where):
                counts[name] = counts.get(name, 0) + 1
                return behaviours[min(counts[name], len(behaviours)) - 1]
        if attempt.type == "condition_task":
            return Behaviour(seconds=0)
        return self.default(attempt) if callable(self.default) else self.default

    @route("POST", "/api/2.2/jobs/runs/submit", body={**SUBMIT, "job_clusters": [dict]}, limit=35)
    def submit(self, request):
        spec = request.json
        if "job_clusters" in spec:
            raise Violation("Shared job cluster feature is not supported in runs/submit API.")
        check_tasks(spec, TASK)
        token = spec.get("idempotency_token")
        if token and token in self._by_token:
            return {"run_id": self._by_token[token].id}
        for task in spec["tasks"]:
            if "existing_cluster_id" in task:
                self.workspace.clusters.find(task["existing_cluster_id"]).check_takes_runs()
        start = Start(ahead=tuple(self.active()), limit=self.limit) if self.limit < FOREVER else Start()
        if len(start.ahead) >= self.limit and not spec.get("queue", {}).get("enabled"):
            raise ApiError(429, "RESOURCE_EXHAUSTED", "The workspace has reached its limit of active runs.")
        run = self.start(spec, start=start, run_type="SUBMIT_RUN", creator_user_name=request.user)
        return {"run_id": run.id}

    @route(
        "GET",
        "/api/2.2/jobs/runs/get",
        query={"run_id": Required(int), "include_history": bool, "include_resolved_values": bool, "page_token": str},
        limit=100,
    )
    def get(self, request):
        run = self.find(request.query["run_id"])
        size, resolved = min(100, self.workspace.page_size), request.query.get("include_resolved_values")
        if isinstance(run, Attempt):
            attempts, token = page(request, run.iterations, size)
            iterations = [attempt_document(each, resolved) for each in attempts]
            return compact({**task_run_document(run), "iterations": iterations, "next_page_token": token})
        stale = self._stale.get(run.id)
        describe = dict if stale else partial(attempt_document, resolved=resolved)
        document = dict(stale.pop() if stale else whole_run_document(run, run.attempts))
        if not request.query.get("include_history"):
            del document["repair_history"]
        paged = [name for name in ("tasks", "job_clusters", "repair_history") if document.get(name)]
        pages = {name: page(request, document[name], size) for name in paged}
        document.update({name: items for name, (items, _) in pages.items()})
        document["tasks"] = [describe(task) for task in document["tasks"]]
        document["next_page_token"] = next((token for _, token in pages.values() if token), None)
        return compact(document)

    @route("GET", "/api/2.2/jobs/runs/get-output", query={"run_id": Required(int)}, limit=20)
    def get_output(self, request):
        attempt = self.find(request.query["run_id"])
        if isinstance(attempt, Run):
            message = "Retrieving the output of runs with multiple tasks is not supported."
            raise ApiError(400, "INVALID_PARAMETER_VALUE", message)
        output = {"metadata": task_run_document(attempt)}
        if attempt.path:
            output["notebook_output"] = {}
        behaviour = attempt.behaviour
        if attempt.settled and attempt.result == behaviour.result:
            output.update(compact({"error": behaviour.error, "error_trace": behaviour.trace}))
            if attempt.type in HAS_LOGS and behaviour.logs is not None:
                output.update(logs=behaviour.logs, logs_truncated=False)
            if attempt.path and behaviour.exit_value is not None:
                output["notebook_output"] = {"result": behaviour.exit_value, "truncated": False}
        return output

    @route(
        "GET",
        "/api/2.2/jobs/runs/export",
        query={"run_id": Required(int), "views_to_export": {"CODE", "DASHBOARDS", "ALL"}},
        limit=20,
    )
    def export(self, request):
        attempt, clock = self.find(request.query["run_id"]), self.workspace.clock
        if isinstance(attempt, Run):
            raise Violation("Exporting the runs with multiple tasks is not supported.")
        if attempt.type != "notebook_task":
            raise Violation("Only the runs of notebooks can be exported.")
        behaviour = attempt.behaviour
        cells = behaviour.cells
        if not cells and behaviour.error and attempt.result == behaviour.result:
            cells = [Cell("load()", error=behaviour.error, trace=behaviour.trace)]
        has_results = attempt.settled and clock.now() >= attempt.ended + self.results_lag
        content = export_page(cells, clock.epoch_ms(attempt.launched), has_results)
        return {"views": [{"content": content, "name": attempt.path.rpartition("/")[2], "type": "NOTEBOOK"}]}

    @route("POST", "/api/2.2/jobs/runs/cancel", body={"run_id": Required(int)}, limit=10)
    def cancel(self, request):
        run = self.find(request.json["run_id"])
        if isinstance(run, Attempt):
            self._cancel_task(run)
        else:
            run.cancel()
        return {}

    def _cancel_task(self, attempt):
        now = self.workspace.clock.now()
        reading = self.workspace.unconfirmed.cancel_blocked if attempt.life_cycle(now) == "BLOCKED" else "works"
        if reading == "refused":
            raise ApiError(400, "INVALID_STATE", f"Run {attempt.id} has not started, and cannot be cancelled.")
        if reading != "ignored":
            attempt.stop(now, "CANCELED")

    @route("GET", "/api/2.2/jobs/runs/list", query=LIST, limit=30)
    def list_runs(self, request):
        query = request.query
        if query.get("active_only") and query.get("completed_only"):
            raise Violation("active_only and completed_only cannot both be set")
        if not 0 <= query.get("limit", 0) <= 25:
            raise Violation(f"Invalid limit {query['limit']} - it has to be at most 25")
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
            and not run.deleted
            and all(query[key] == run.fields[key] for key in ("job_id", "run_type") if key in query)
            and not query.get("completed_only" if run.active else "active_only")
            and query.get("start_time_from", 0) <= clock.epoch_ms(run.created) <= query.get("start_time_to", FOREVER)
        )
