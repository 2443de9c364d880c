"""A local Spark session, started when a notebook first uses it."""

from __future__ import annotations

import atexit
import builtins
import fcntl
import importlib.util
import os
import shutil
import sys
from typing import Any, Callable

from .job import CannotRun


def needs_pyspark(what: str) -> CannotRun:
    return CannotRun(
        f"{what} needs PySpark, which {sys.executable} does not have",
        "Install PySpark and Java for the python3 on PATH, or run this notebook in an environment with a workspace.",
    )


class Lazy:
    """Stands for an object that is made on first use."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make

    def __getattr__(self, name: str) -> Any:
        return getattr(self._make(), name)


class Spark:
    def __init__(self, folder: str, namespace: dict[str, Any]) -> None:
        self.folder = folder
        self.namespace = namespace
        self.installed = importlib.util.find_spec("pyspark") is not None
        self.started: Any = None
        self.plain_import = builtins.__import__
        if self.installed:
            namespace.update(spark=Lazy(self.session), sc=Lazy(lambda: self.session().sparkContext))
            builtins.__import__ = self.watch_import

    def watch_import(self, name: str, *arguments: Any, **options: Any) -> Any:
        """PySpark's functions expect a live session, and a notebook's own getOrCreate() must find ours."""
        if name.partition(".")[0] == "pyspark":
            self.session()
        return self.plain_import(name, *arguments, **options)

    def session(self) -> Any:
        if self.started is None:
            builtins.__import__ = self.plain_import
            self.started = self.start()
            for name, value in (("spark", self.started), ("sc", self.started.sparkContext)):
                if isinstance(self.namespace.get(name), Lazy):
                    self.namespace[name] = value
        return self.started

    def start(self) -> Any:
        from pyspark.sql import DataFrame, SparkSession

        if "JAVA_HOME" not in os.environ and not shutil.which("java"):
            raise CannotRun("Spark needs Java, and there is no java on PATH", "Install Java 17, or set JAVA_HOME.")
        # The metastore admits one process at a time. The lock goes when this one does.
        fcntl.flock(os.open(os.path.join(self.folder, "lock"), os.O_RDWR | os.O_CREAT, 0o600), fcntl.LOCK_EX)
        os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
        builder = SparkSession.builder.master("local[*]").enableHiveSupport()
        for key, value in {
            "spark.sql.warehouse.dir": os.path.join(self.folder, "warehouse"),
            "spark.hadoop.javax.jdo.option.ConnectionURL": f"jdbc:derby:{self.folder}/metastore;create=true",
            "spark.driver.extraJavaOptions": f"-Dderby.stream.error.file={os.devnull}",
            "spark.sql.shuffle.partitions": str(os.cpu_count() or 1),
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }.items():
            builder = builder.config(key, value)
        session = builder.getOrCreate()
        session.sparkContext.setLogLevel("ERROR")
        atexit.register(session.stop)
        DataFrame.display = self.namespace["display"]
        return session
