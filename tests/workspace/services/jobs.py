"""Saved jobs: create, get, list, reset, delete, permissions, run-now and repair. Their runs are those of runs.py."""

import copy
import json
from dataclasses import dataclass, field

from ..job_shapes import ACCESS, COMMON, SETTINGS, TOKEN, check_settings, invalid
from ..protocol import ApiError, Service, Violation, compact, page, route
from ..run_documents import run_state
from ..shapes import MapOf, Required
from ..simulation import Run, Start, is_failure
from .auth import USER

JOB_ID = {"job_id": Required(int)}
PARAMETERS = {"job_parameters": MapOf(str), "notebook_params": MapOf(str)}
RUN_NOW = {
    **JOB_ID,
    **PARAMETERS,
    "idempotency_token": TOKEN,
    "only": [str],
    "queue": COMMON["queue"],
    "performance_target": COMMON["performance_target"],
}
REPAIR = {
    **PARAMETERS,
    "run_id": Required(int),
    "rerun_tasks": [str],
    "rerun_all_failed_tasks": bool,
    "rerun_dependent_tasks": bool,
    "latest_repair_id": int,
    "performance_target": COMMON["performance_target"],
}
LIST = {"name": str, "limit": int, "expand_tasks": bool, "page_token": str}
PAGED = ("tasks", "job_clusters", "environments", "parameters")


@dataclass
class Job:
    id: int
    settings: dict
    created: int
    url: str
    creator: str
    access: list = field(default_factory=list)  # what was granted, besides the creator's ownership

    def document(self, settings):
        owner = {"creator_user_name": self.creator, "run_as_user_name": self.creator}
        return {"job_id": self.id, **owner, "created_time": self.created, "settings": settings}

    def listed(self, expanded):
        settings = {name: value for name, value in self.settings.items() if name not in PAGED}
        arrays = {name: self.settings[name] for name in PAGED if expanded and name in self.settings}
        document = self.document({**settings, **{name: items[:100] for name, items in arrays.items()}})
        has_more = any(len(items) > 100 for items in arrays.values())
        return compact({**document, "run_as_user_name": None, "has_more": has_more or None})

    def grant(self, entries):
        for entry in entries:
            if len(entry) != 2:
                raise Violation("An entry of access_control_list names exactly one user, group or service principal")
            self.access = [old for old in self.access if principal(old) != principal(entry)] + [entry]

    def parameters(self, body):
        """The job parameters and the notebook parameters of a start or a repair. Nothing carries over between them."""
        defaults = {parameter["name"]: parameter["default"] for parameter in self.settings.get("parameters", [])}
        if defaults and "notebook_params" in body:
            raise Violation("This job takes job_parameters, not notebook_params")
        if not defaults and "job_parameters" in body:
            raise Violation("This job takes notebook_params, not job_parameters")
        if len(json.dumps(body.get("notebook_params", {}))) > 10_000:
            raise invalid("notebook_params cannot exceed 10,000 bytes")
        return {**defaults, **body.get("job_parameters", {})}, body.get("notebook_params", {})

    def spec(self, keys, body):
        """The current settings, as a run of the tasks `keys` has them."""
        spec = copy.deepcopy(self.settings)
        spec["tasks"] = [task for task in spec["tasks"] if task["task_key"] in keys]
        for task in spec["tasks"]:
            task["depends_on"] = [need for need in task.get("depends_on", []) if need["task_key"] in keys]
        overrides = {name: body[name] for name in ("queue", "performance_target") if name in body}
        return {**spec, "run_name": spec.get("name", "Untitled"), **overrides}


def principal(entry):
    return {name: value for name, value in entry.items() if name != "permission_level"}


def chosen_keys(tasks, only):
    """The keys that `only` names, with what is upstream of "+key" and downstream of "key+"."""
    up = {task["task_key"]: [need["task_key"] for need in task.get("depends_on", [])] for task in tasks}
    down = {key: [] for key in up}
    for key, needs in up.items():
        for need in needs:
            down[need].append(key)

    def reach(key, edges):
        found = [key]
        for each in found:
            found += [other for other in edges[each] if other not in found]
        return set(found)

    keys = set()
    for entry in only:
        if (key := entry.strip("+")) not in up:
            raise Violation(f"only must name tasks of the job, not {entry}")
        keys |= reach(key, up) if entry.startswith("+") else {key}
        keys |= reach(key, down) if entry.endswith("+") else {key}
    return keys


def keys_to_repair(run, tasks, body):
    """The keys that a repair asks for, among the job's current `tasks`."""
    asked = body.get("rerun_tasks", [])
    if bool(asked) == bool(body.get("rerun_all_failed_tasks")):
        raise Violation("Exactly one of rerun_tasks and rerun_all_failed_tasks must be set")
    if len(set(asked)) < len(asked):
        raise Violation("rerun_tasks has duplicate keys")
    asked = asked or [key for key, attempt in run.latest.items() if is_failure(attempt.result)]
    if not asked:
        raise invalid(f"Run {run.id} has no failed tasks.")
    if unknown := set(asked) - {task["task_key"] for task in tasks}:
        raise invalid(f"The tasks {sorted(unknown)} are not in both the run and its job.")
    succeeded = [key for key in asked if run.latest[key].result == "SUCCESS"]
    if succeeded and not run.workspace.unconfirmed.repairs_succeeded:
        raise invalid(f"The tasks {succeeded} have succeeded, and cannot be repaired.")
    return chosen_keys(tasks, [f"{key}+" for key in asked]) if body.get("rerun_dependent_tasks") else set(asked)


def show_parameters(run):
    defaults = {parameter["name"]: parameter["default"] for parameter in run.spec.get("parameters", [])}
    values = [{"name": name, "default": defaults[name], "value": run.job_parameters[name]} for name in defaults]
    overriding = compact({"notebook_params": run.notebook_params})
    run.fields = compact({**run.fields, "job_parameters": values, "overriding_parameters": overriding})


class Jobs(Service):
    name = "jobs"

    def __init__(self, workspace):
        super().__init__(workspace)
        self.all = {}
        self._by_token = {}

    def add(self, name, *keys, creator=USER, **settings):
        """A job with a task for each key (default: "main"), which runs the new notebook /Jobs/KEY."""
        tasks = [{"task_key": key, "notebook_task": {"notebook_path": f"/Jobs/{key}"}} for key in keys or ["main"]]
        for task in tasks:
            self.workspace.objects.put_notebook(task["notebook_task"]["notebook_path"])
            task["disable_auto_optimization"] = True
        return self._save({"name": name, "tasks": tasks, **settings}, creator)

    def remove(self, job):
        """Deletes a job, which ends its runs and hides them. They stay in `runs.all` and `runs.executions()`."""
        with self.workspace.lock:
            del self.all[job.id]
            for run in self.runs(job):
                run.cancel()
                run.deleted = True

    def runs(self, job):
        return [run for run in self.workspace.runs.all if run.fields["job_id"] == job.id]

    def find(self, job_id):
        if job_id not in self.all:
            raise invalid(f"Job {job_id} does not exist.")
        return self.all[job_id]

    def _save(self, settings, creator):
        job_id = self.workspace.new_id()
        url = f"{self.workspace.url}/jobs/{job_id}?o={self.workspace.id}"
        self.all[job_id] = Job(job_id, settings, self.workspace.clock.epoch_ms(), url, creator)
        return self.all[job_id]

    @route("POST", "/api/2.2/jobs/create", body={**SETTINGS, "access_control_list": [ACCESS]}, limit=20)
    def create(self, request):
        settings = copy.deepcopy(request.json)
        access = settings.pop("access_control_list", [])
        check_settings(settings)
        job = self._save(settings, request.user)
        job.grant(access)
        return {"job_id": job.id}

    @route("POST", "/api/2.2/jobs/reset", body={**JOB_ID, "new_settings": Required(SETTINGS)}, limit=20)
    def reset(self, request):
        job, settings = self.find(request.json["job_id"]), copy.deepcopy(request.json["new_settings"])
        check_settings(settings)
        kept = {"run_as": job.settings.get("run_as")}  # the one setting that stays if it is left out
        job.settings = {**compact(kept), **settings}
        for run in self.runs(job):
            if run.active and not run.repairs:
                run.limit(settings.get("timeout_seconds"))  # the one setting that reaches runs under way
        return {}

    @route("POST", "/api/2.2/jobs/delete", body=JOB_ID, limit=10)
    def delete(self, request):
        self.remove(self.find(request.json["job_id"]))
        return {}

    @route("GET", "/api/2.0/permissions/jobs/{job_id}")
    @route("PATCH", "/api/2.0/permissions/jobs/{job_id}", body={"access_control_list": Required([ACCESS])})
    def permissions(self, request, job_id):
        job = self.find(int(job_id))
        if request.method == "PATCH":
            job.grant(request.json["access_control_list"])
        entries = [
            {
                **principal(entry),
                "all_permissions": [{"permission_level": entry["permission_level"], "inherited": False}],
            }
            for entry in [{"user_name": job.creator, "permission_level": "IS_OWNER"}, *job.access]
        ]
        return {"object_id": f"/jobs/{job.id}", "object_type": "job", "access_control_list": entries}

    @route("GET", "/api/2.2/jobs/get", query={"job_id": Required(int), "page_token": str}, limit=20)
    def get(self, request):
        job = self.find(request.query["job_id"])
        size = min(100, self.workspace.page_size)
        pages = {key: page(request, job.settings.get(key, []), size) for key in PAGED}
        settings = compact({**job.settings, **{key: items for key, (items, _) in pages.items()}})
        token = next((token for _, token in pages.values() if token), None)
        return compact({**job.document(settings), "next_page_token": token})

    @route("GET", "/api/2.2/jobs/list", query=LIST, limit=20)
    def list_jobs(self, request):
        size, name = request.query.get("limit", 20), request.query.get("name")
        if not 0 < size <= 100:
            raise Violation("limit must be from 1 to 100")
        jobs = [
            job for job in self.all.values() if name is None or job.settings.get("name", "").lower() == name.lower()
        ]
        jobs, token = page(request, jobs, min(size, self.workspace.page_size))
        documents = [job.listed(request.query.get("expand_tasks")) for job in jobs]
        return compact({"jobs": documents, "next_page_token": token})

    @route("POST", "/api/2.2/jobs/run-now", body=RUN_NOW, limit=20)
    def run_now(self, request):
        job, token = self.find(request.json["job_id"]), request.json.get("idempotency_token")
        run = self._by_token.get(token) if token else None
        if run and run.deleted:
            raise invalid(f"The run that was started with the idempotency token {token} has been deleted.")
        if not run:
            run = self._by_token[token] = self.start(job, request.json, request.user)
        return {"run_id": run.id, "number_in_job": run.id}

    def start(self, job, body=None, user=USER):
        """Starts a run of the job, as run-now does for `body`."""
        body, tasks = body or {}, job.settings["tasks"]
        spec = job.spec(chosen_keys(tasks, body.get("only") or [task["task_key"] for task in tasks]), body)
        start = Start(
            job,
            *job.parameters(body),
            ahead=tuple(run for run in self.runs(job) if run.active),
            limit=spec.get("max_concurrent_runs", 1),
            queue=spec.get("queue", {"enabled": True})["enabled"] and spec.get("max_concurrent_runs") != 0,
        )
        run = self.workspace.runs.start(spec, start=start, job_id=job.id, trigger="ONE_TIME", creator_user_name=user)
        show_parameters(run)
        return run

    def _check_repairable(self, run, body):
        if not isinstance(run, Run):
            raise Violation("A repair takes the id of a job's run, not of a task")
        if not run.job:
            raise invalid(f"Run {run.id} is a one-time run, and cannot be repaired.")
        if len(run.latest) < 2:
            raise invalid("Only runs with two or more tasks can be repaired.")
        if body.get("latest_repair_id") != (run.repairs[-1].id if run.repairs else None):
            raise invalid(f"latest_repair_id is not that of the latest repair of run {run.id}.")
        if not run.active:
            return
        if any(not run.latest[key].settled for key in body.get("rerun_tasks", []) if key in run.latest):
            raise ApiError(400, "INVALID_STATE", f"Run {run.id} has tasks to repair that are in progress.")
        raise Violation("The API would repair the finished tasks of an active run, which we never mean to ask for")

    @route("POST", "/api/2.2/jobs/runs/repair", body=REPAIR, limit=5)
    def repair(self, request):
        body, unconfirmed = request.json, self.workspace.unconfirmed
        run = self.workspace.runs.find(body["run_id"])
        self._check_repairable(run, body)
        spec = run.job.spec(run.latest.keys(), body)
        if not unconfirmed.repair_takes_depends_on:
            for task in spec["tasks"]:
                task["depends_on"] = run.latest[task["task_key"]].task["depends_on"]
        keys = keys_to_repair(run, spec["tasks"], body)
        parameters = run.job.parameters(body)
        self.workspace.runs.keep_showing(run, unconfirmed.stale_reads_after_repair)
        state = run_state(run)
        run.spec, (run.job_parameters, run.notebook_params) = spec, parameters
        show_parameters(run)
        run.repair(tasks=[task for task in spec["tasks"] if task["task_key"] in keys], state=state)
        return {"repair_id": run.repairs[-1].id}
