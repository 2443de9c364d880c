"""A task of a declared job: what the server would fill in and hand to it."""

from __future__ import annotations

import datetime
import json
import os
import re
from typing import Any

from .job import USER, CannotRun, Job, unsupported
from .task_values import TaskValues

# The dynamic value references that Databricks knows. Other text in braces stays as it is.
REFERENCE = re.compile(
    r"\{\{\s*((?:job|task|tasks|workspace|backfill|secrets)[./][^}]*?|job_id|run_id|parent_run_id|task_key|start_\w+)\s*\}\}"
)
# What a bundle leaves as written when it is resolved without a workspace.
UNRESOLVED = re.compile(r"\$\{((?:workspace|resources|var)\.[^}]*)\}")


def time_values(milliseconds: int) -> dict[str, object]:
    time = datetime.datetime.fromtimestamp(milliseconds // 1000, datetime.timezone.utc)
    return {
        **{part: getattr(time, part) for part in ("year", "month", "day", "hour", "minute", "second")},
        "iso_date": time.date(),
        "iso_datetime": time.strftime("%Y-%m-%dT%H:%M:%S"),
        "iso_weekday": time.isoweekday(),
        "is_weekday": str(time.isoweekday() <= 5).lower(),
        "timestamp_ms": milliseconds,
    }


class Task:
    def __init__(self, job: Job, declared: dict[str, Any]) -> None:
        self.job = job
        self.declared = declared
        self.settings = declared["task"]
        started = declared["started_at"]  # which also serves as the run's id
        times = time_values(started)
        self.known: dict[str, object] = {
            **{f"job.{when}.{part}": value for when in ("start_time", "trigger.time") for part, value in times.items()},
            **dict.fromkeys(("job.run_id", "task.run_id", "run_id", "parent_run_id", "start_time"), started),
            **dict.fromkeys(("job.id", "job_id", "workspace.id"), 0),
            **dict.fromkeys(("task.name", "task_key"), job.task_key),
            "job.name": declared["name"],
            "job.trigger.type": "one_time",
            "start_date": times["iso_date"],
            "workspace.current_user.userName": USER,
            "workspace.current_user.short_name": USER.partition("@")[0],
            "workspace.current_user.domain_friendly_name": USER.partition("@")[0],
            "workspace.file_path": job.workspace_path,
            "workspace.root_path": os.path.dirname(job.workspace_path),
        }

    def look_up(self, reference: re.Match[str]) -> str:
        name = reference[1]
        parts = [part.strip("`") for part in name.split(".", 3)]
        if name in self.known:
            return self.fill_in(str(self.known[name]))
        if (parameter := name.removeprefix("job.parameters.").strip("`")) in self.declared["job_parameters"]:
            return self.fill_in(self.declared["job_parameters"][parameter])
        if len(parts) == 4 and parts[0] == "tasks" and parts[2] == "values":
            value = TaskValues(self.job).get(parts[1], parts[3])
            return value if isinstance(value, str) else json.dumps(value)
        if reference[0].startswith("$"):
            raise CannotRun(f"only a workspace can resolve {reference[0]}", "Give the value with --param or --var.")
        raise unsupported(f"a task with the reference {reference[0]}")

    def fill_in(self, value: object) -> str:
        return REFERENCE.sub(self.look_up, UNRESOLVED.sub(self.look_up, str(value)))

    def fill_in_each(self, values: dict[str, object]) -> dict[str, str]:
        return {name: self.fill_in(value) for name, value in values.items()}

    def widgets(self) -> dict[str, str]:
        """A job's parameter wins over a notebook's."""
        base = self.settings["notebook_task"].get("base_parameters", {})
        return self.fill_in_each({**base, **self.declared["widgets"], **self.declared["job_parameters"]})

    def arguments(self) -> list[str]:
        return [self.fill_in(word) for word in self.settings["spark_python_task"].get("parameters", [])]

    def cluster_setting(self, name: str) -> dict[str, str]:
        return self.fill_in_each(self.declared.get("cluster", {}).get(name, {}))


def fill_in_task(job: Job, declared: dict[str, Any]) -> Job:
    """The job with the task's parameters and Spark settings. It also sets the task's environment variables."""
    task = Task(job, declared)
    variables = {**task.cluster_setting("spark_env_vars"), **declared.get("variables", {})}
    os.environ.update({name: value for name, value in variables.items() if not name.startswith("PYSPARK_")})
    job = job._replace(declared=None, spark_conf=task.cluster_setting("spark_conf"))
    if job.script:
        return job._replace(arguments=task.arguments())
    return job._replace(parameters=task.widgets())
