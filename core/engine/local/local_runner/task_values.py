"""dbutils.jobs.taskValues. Each task of an invocation has a file, so a resume finds the values again."""

from __future__ import annotations

import contextlib
import json
import os
from typing import Any

from .job import Job, write_whole
from .utility import Utility

LARGEST_VALUE = 48 * 1024  # as on Databricks


class TaskValues(Utility):
    _name = "dbutils.jobs.taskValues"

    def __init__(self, job: Job) -> None:
        self._job = job

    def _file(self, task_key: str) -> str:
        return os.path.join(self._job.values, task_key.replace("/", "%") + ".json")

    def _read(self, task_key: str) -> dict[str, Any]:
        with contextlib.suppress(FileNotFoundError), open(self._file(task_key), encoding="utf-8") as file:
            return dict(json.load(file))
        return {}

    def forget(self) -> None:
        """Removes what an earlier try of this task has set."""
        if self._read(self._job.task_key):
            os.remove(self._file(self._job.task_key))

    def set(self, key: str, value: Any) -> None:
        if len(json.dumps(value).encode()) > LARGEST_VALUE:
            raise ValueError(f"the task value {key!r} is larger than 48 KiB")
        os.makedirs(self._job.values, exist_ok=True)
        write_whole(self._file(self._job.task_key), json.dumps({**self._read(self._job.task_key), key: value}))

    def get(self, taskKey: str, key: str, default: Any = None, debugValue: Any = None) -> Any:
        """`debugValue` is for a notebook that is run by hand, outside any job."""
        values = self._read(taskKey)
        if key not in values and default is None:
            raise ValueError(f"the task {taskKey!r} has set no value {key!r} in this run")
        return values.get(key, default)


class Jobs(Utility):
    _name = "dbutils.jobs"

    def __init__(self, job: Job) -> None:
        self.taskValues = TaskValues(job)
