"""`spark`, which is connected when a notebook first uses it."""

from __future__ import annotations

import builtins
import os
import sys
import types
from typing import Any, Callable

from .installation import PACKAGES, needs_spark
from .job import Job
from .starter import Starter


class Lazy:
    """Stands for an object that is made on first use."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make

    def __getattr__(self, name: str) -> Any:
        return getattr(self._make(), name)


class SessionBuilder:
    """DatabricksSession.builder. Whatever workspace it is told to use, it gives the local session."""

    def __init__(self, spark: Spark) -> None:
        self.getOrCreate = self.create = spark.session

    def __getattr__(self, name: str) -> Callable[..., SessionBuilder]:
        return lambda *_, **__: self


def provide_module(name: str, **members: object) -> None:
    sys.modules[name] = types.ModuleType(name)
    vars(sys.modules[name]).update(members)


class Spark:
    def __init__(self, job: Job, starter: Starter | None, namespace: dict[str, Any]) -> None:
        """There is no starter unless Spark is installed."""
        self.job = job
        self.starter = starter
        self.namespace = namespace
        self.started: Any = None
        self.plain_import = builtins.__import__
        builtins.__import__ = self.watch_import
        if starter:
            sys.path.insert(2, PACKAGES)  # after the notebook's folder and the top of the sources
            namespace.update(spark=Lazy(self.session), sc=Lazy(lambda: self.session().sparkContext))
            namespace.update(table=lambda name: self.session().table(name), sql=lambda text: self.session().sql(text))

    def provide_modules(self) -> None:
        """Code outside a notebook gets `spark` and `dbutils` from these. The real ones would look for a workspace."""
        names = {name: value for name, value in self.namespace.items() if not name.startswith("_")}
        provide_module("databricks.sdk.runtime", **names)
        provide_module("databricks.connect", DatabricksSession=types.SimpleNamespace(builder=SessionBuilder(self)))
        provide_module("pyspark.dbutils", DBUtils=lambda *_: names["dbutils"])

    def watch_import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        """PySpark's functions expect a live session, and a notebook's own getOrCreate() must find ours."""
        if level == 0 and name.partition(".")[0] == "pyspark":
            if not self.starter:
                raise ModuleNotFoundError("No module named 'pyspark'", name="pyspark")
            self.session()
        return self.plain_import(name, globals, locals, fromlist, level)

    def session(self, needed_by: str = "this notebook") -> Any:
        if not self.starter:
            raise needs_spark(needed_by)
        if self.started is None:
            builtins.__import__ = self.plain_import
            from .session import start_session

            self.started = start_session(self.job, self.starter)
            for name, value in (("spark", self.started), ("sc", self.started.sparkContext)):
                if isinstance(self.namespace.get(name), Lazy):
                    self.namespace[name] = value
            self.share_modules()
        return self.started

    def share_modules(self) -> None:
        """Lets a UDF import what the notebook can."""
        if self.started is not None:
            folders = [self.job.storage.on_machine(os.fspath(folder)) for folder in sys.path]
            self.started.sparkContext.environment["PYTHONPATH"] = os.pathsep.join([*folders, self.job.snapshot])
