"""The part of `dbutils` that needs no workspace."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

from .fs import FileSystem
from .job import USER, CannotRun, Job
from .starter import Starter
from .task_values import Jobs
from .utility import Utility


class NotebookExit(BaseException):
    """Carries the value of dbutils.notebook.exit() past the notebook's own `except Exception`."""


class InputWidgetNotDefined(Exception):
    pass


class Widgets(Utility):
    _name = "dbutils.widgets"

    def __init__(self, parameters: Mapping[str, str]) -> None:
        self.parameters = dict(parameters)
        self.defaults: dict[str, str] = {}

    def text(self, name: str, defaultValue: str, label: str | None = None) -> None:
        if not isinstance(defaultValue, str):
            raise TypeError(f"the default of the widget {name!r} must be a string, not {defaultValue!r}")
        self.defaults.setdefault(name, defaultValue)

    def dropdown(self, name: str, defaultValue: str, choices: Sequence[str], label: str | None = None) -> None:
        self.text(name, defaultValue)

    combobox = multiselect = dropdown

    def getAll(self) -> dict[str, str]:
        return {**self.defaults, **self.parameters}

    def get(self, name: str) -> str:
        values = self.getAll()
        if name not in values:
            raise InputWidgetNotDefined(f"no widget is named {name!r}: define it, or pass --param {name}=VALUE")
        return values[name]

    def getArgument(self, name: str, defaultValue: str | None = None) -> str:
        return self.get(name) if defaultValue is None else self.getAll().get(name, defaultValue)

    def remove(self, name: str) -> None:
        self.defaults.pop(name, None)

    def removeAll(self) -> None:
        self.defaults.clear()


class Present:
    """What the notebook's context gives is one of Scala's options."""

    def __init__(self, value: str) -> None:
        self.value = value

    def get(self) -> str:
        return self.value

    def getOrElse(self, otherwise: object) -> str:
        return self.value

    def isDefined(self) -> bool:
        return True


class Context(Utility):
    """Stands for each link of dbutils.notebook.entry_point.getDbutils().notebook().getContext()."""

    _name = "dbutils.notebook.entry_point.getDbutils().notebook().getContext()"

    def __init__(self, job: Job) -> None:
        self._job = job

    def getContext(self) -> Context:
        return self

    getDbutils = notebook = getContext

    def notebookPath(self) -> Present:
        return Present(f"{self._job.workspace_path}/{self._job.notebook}".removeprefix("/Workspace"))

    def userName(self) -> Present:
        return Present(USER)


class NotebookUtility(Utility):
    _name = "dbutils.notebook"

    def __init__(self, job: Job, starter: Starter | None) -> None:
        self._job, self._starter = job, starter
        self.entry_point = Context(job)

    def exit(self, value: object) -> NoReturn:
        raise NotebookExit(str(value))

    def run(self, path: str, timeout_seconds: float = 0, arguments: Mapping[str, object] | None = None) -> str | None:
        from .launch import launch

        return launch(self._job, self._starter, path, timeout_seconds, arguments or {})


class Secrets(Utility):
    _name = "dbutils.secrets"

    def get(self, scope: str, key: str) -> str:
        # runner.c hides the values of the variables that start like this.
        variable = re.sub("[^A-Z0-9]", "_", f"DATABRICKS_RUN_SECRET_{scope}_{key}".upper())
        if variable not in os.environ:
            raise CannotRun(f"there is no secret {key!r} in the scope {scope!r}. Set the variable {variable} to it.")
        return os.environ[variable]

    def getBytes(self, scope: str, key: str) -> bytes:
        return os.fsencode(self.get(scope, key))


class Library(Utility):
    _name = "dbutils.library"

    def __init__(self, restart: Callable[[], None]) -> None:
        self.restartPython = restart


class DBUtils(Utility):
    _name = "dbutils"

    def __init__(self, job: Job, starter: Starter | None, restart: Callable[[], None]) -> None:
        self.widgets = Widgets(job.parameters)
        self.notebook = NotebookUtility(job, starter)
        self.entry_point = self.notebook.entry_point
        self.fs = FileSystem(job.storage)
        self.secrets = Secrets()
        self.jobs = Jobs(job)
        self.library = Library(restart)
