"""Saved jobs: create, get, list and run-now. Their runs are those of runs.py."""

import json
import re
from dataclasses import dataclass

from ..protocol import ApiError, Service, Violation, compact, page, route
from ..shapes import MapOf, Required
from .auth import USER
from .runs import SUBMIT, TASK, check_tasks

SETTINGS = {
    **{key: shape for key, shape in SUBMIT.items() if key not in ("run_name", "idempotency_token")},
    "name": SUBMIT["run_name"],
    "description": str,
    "tasks": Required([{**TASK, "job_cluster_key": str}]),
    "job_clusters": [{"job_cluster_key": Required(str), "new_cluster": Required(dict)}],
    "parameters": [{"name": Required(re.compile(r"[\w.-]+")), "default": Required(str)}],
    "max_concurrent_runs": int,
    "schedule": {"quartz_cron_expression": Required(str), "timezone_id": Required(str), "pause_status": str},
    "tags": MapOf(str),
}
RUN_NOW = {
    "job_id": Required(int),
    "idempotency_token": SUBMIT["idempotency_token"],
    "job_parameters": MapOf(str),
    "notebook_params": MapOf(str),
    "only": [str],
    "queue": SUBMIT["queue"],
}
PAGED = ("tasks", "job_clusters", "environments", "parameters")


@dataclass
class Job:
    id: int
    settings: dict
    created: int
    url: str

    def document(self, settings):
        return {"job_id": self.id, "creator_user_name": USER, "created_time": self.created, "settings": settings}


def task_for_run(task, keys, parameters):
    """The task as a run of `keys` has it."""
    task = {**task, "depends_on": [need for need in task.get("depends_on", []) if need["task_key"] in keys]}
    if notebook := task.get("notebook_task"):
        task["notebook_task"] = {**notebook, "base_parameters": {**notebook.get("base_parameters", {}), **parameters}}
    return task


def chosen_keys(tasks, only):
    """The keys that `only` names, with what is upstream of "+key" and downstream of "key+"."""
    up = {task["task_key"]: [need["task_key"] for need in task.get("depends_on", [])] for task in tasks}
    down = {key: [other for other in up if key in up[other]] for key in up}

    def reach(key, edges):
        return {key}.union(*(reach(other, edges) for other in edges[key]))

    keys = set()
    for entry in only:
        if (key := entry.strip("+")) not in up:
            raise Violation(f"only must name tasks of the job, not {entry}")
        keys |= reach(key, up) if entry.startswith("+") else {key}
        keys |= reach(key, down) if entry.endswith("+") else {key}
    return keys


class Jobs(Service):
    name = "jobs"

    def __init__(self, workspace):
        super().__init__(workspace)
        self.all = {}
        self._by_token = {}

    def add(self, name, *keys, **settings):
        """A job with a task for each key (default: "main"), which runs the new notebook /Jobs/KEY."""
        tasks = [{"task_key": key, "notebook_task": {"notebook_path": f"/Jobs/{key}"}} for key in keys or ["main"]]
        for task in tasks:
            self.workspace.objects.put_notebook(task["notebook_task"]["notebook_path"])
        return self._save({"name": name, "tasks": tasks, **settings})

    def find(self, job_id):
        if job_id not in self.all:
            raise ApiError(400, "INVALID_PARAMETER_VALUE", f"Job {job_id} does not exist.")
        return self.all[job_id]

    def _save(self, settings):
        job_id = self.workspace.new_id()
        url = f"{self.workspace.url}/jobs/{job_id}?o={self.workspace.id}"
        self.all[job_id] = Job(job_id, settings, self.workspace.clock.epoch_ms(), url)
        return self.all[job_id]

    @route("POST", "/api/2.2/jobs/create", body=SETTINGS, limit=20)
    def create(self, request):
        check_tasks(request.json)
        return {"job_id": self._save(request.json).id}

    @route("GET", "/api/2.2/jobs/get", query={"job_id": Required(int), "page_token": str}, limit=20)
    def get(self, request):
        job = self.find(request.query["job_id"])
        size = min(100, self.workspace.page_size)
        pages = {key: page(request, job.settings.get(key, []), size) for key in PAGED}
        settings = compact({**job.settings, **{key: items for key, (items, _) in pages.items()}})
        token = next((token for _, token in pages.values() if token), None)
        return compact({**job.document(settings), "next_page_token": token})

    @route("GET", "/api/2.2/jobs/list", query={"name": str, "limit": int, "page_token": str}, limit=20)
    def list_jobs(self, request):
        size, name = request.query.get("limit", 20), request.query.get("name")
        if not 0 < size <= 100:
            raise Violation("limit must be from 1 to 100")
        jobs = [job for job in self.all.values() if name is None or job.settings["name"].lower() == name.lower()]
        jobs, token = page(request, jobs, min(size, self.workspace.page_size))
        documents = [job.document({k: v for k, v in job.settings.items() if k not in PAGED}) for job in jobs]
        return compact({"jobs": documents, "next_page_token": token})

    @route("POST", "/api/2.2/jobs/run-now", body=RUN_NOW, limit=20)
    def run_now(self, request):
        body, job = request.json, self.find(request.json["job_id"])
        defaults = {parameter["name"]: parameter["default"] for parameter in job.settings.get("parameters", [])}
        allowed, other = ("job_parameters", "notebook_params")[:: 1 if defaults else -1]
        if other in body:
            raise Violation(f"This job takes {allowed}, not {other}")
        if len(json.dumps(body.get("notebook_params", {}))) > 10_000:
            raise ApiError(400, "INVALID_PARAMETER_VALUE", "notebook_params cannot exceed 10,000 bytes")
        every_key = [task["task_key"] for task in job.settings["tasks"]]
        keys = chosen_keys(job.settings["tasks"], body.get("only") or every_key)
        token = body.get("idempotency_token")
        if not token or token not in self._by_token:
            parameters = {**defaults, **body.get(allowed, {})}
            tasks = [task_for_run(task, keys, parameters) for task in job.settings["tasks"] if task["task_key"] in keys]
            resolved = [{"name": name, "default": defaults[name], "value": parameters[name]} for name in defaults]
            self._by_token[token] = self.workspace.runs.start(
                {"run_name": job.settings["name"], "tasks": tasks},
                job_id=job.id,
                trigger="ONE_TIME",
                creator_user_name=request.user,
                **compact({"job_parameters": resolved}),
            )
        return {"run_id": self._by_token[token].id, "number_in_job": self._by_token[token].id}
