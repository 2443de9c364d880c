"""A notebook's own session of the warm Spark, as PySpark's usual objects."""

from __future__ import annotations

import functools
import inspect
import json
import logging
import os
import signal
import sys
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.errors import AnalysisException
from pyspark.java_gateway import launch_gateway
from pyspark.logger import PySparkLogger
from pyspark.sql import DataFrame, SparkSession, functions
from pyspark.sql.catalog import Catalog, CatalogMetadata, Database
from pyspark.sql.streaming import DataStreamReader

from .catalogs import Catalogs, matching
from .display import display
from .job import Job, unsupported
from .paths import STORAGE_VARIABLE
from .server import open_session
from .starter import Starter


def connect(job: Job, starter: Starter) -> Any:
    port, token = open_session(job, starter.start_spark)
    os.environ.update(PYSPARK_GATEWAY_PORT=str(port), PYSPARK_GATEWAY_SECRET=token, PYSPARK_PIN_THREAD="false")
    gateway = launch_gateway()
    del os.environ["PYSPARK_GATEWAY_PORT"], os.environ["PYSPARK_GATEWAY_SECRET"]
    return gateway


def make_context(job: Job, gateway: Any) -> Any:
    os.environ["PYSPARK_PYTHON"] = sys.executable
    shared = gateway.entry_point.context()
    on_interrupt = signal.getsignal(signal.SIGINT)
    context = SparkContext(gateway=gateway, jsc=shared, conf=SparkConf(_jconf=shared.getConf()))
    if signal.getsignal(signal.SIGINT) is not on_interrupt:  # PySpark's would cancel the jobs of all notebooks
        signal.signal(signal.SIGINT, on_interrupt)
    context.environment[STORAGE_VARIABLE] = json.dumps([job.local, job.dbfs])
    return context


def adapt_catalog_api(catalogs: Catalogs) -> None:
    """spark.catalog, where it takes or gives the name of a catalog or a schema."""

    def with_stored_schema(method: Any) -> Any:
        @functools.wraps(method)
        def call(*arguments: Any, **options: Any) -> Any:
            bound = inspect.signature(method).bind(*arguments, **options)
            if bound.arguments.get("dbName"):
                bound.arguments["dbName"] = catalogs.entry.storedSchema(bound.arguments["dbName"])
            return method(*bound.args, **bound.kwargs)

        return call

    for name, method in inspect.getmembers(Catalog, inspect.isfunction):
        if "dbName" in inspect.signature(method).parameters:
            setattr(Catalog, name, with_stored_schema(method))
    Catalog.currentCatalog = lambda _: catalogs.current()[0]
    Catalog.currentDatabase = lambda _: catalogs.current()[1]
    Catalog.setCurrentCatalog = lambda _, catalogName: catalogs.sql(f"USE CATALOG `{catalogName.strip('`')}`") and None
    Catalog.listCatalogs = lambda _, pattern=None: [
        CatalogMetadata(name, None) for name in matching(os.listdir(catalogs.job.catalogs), pattern)
    ]
    Catalog.listDatabases = lambda _, pattern=None: [
        Database(name, catalogs.current()[0], None, "")
        for name in matching(catalogs.schemas(catalogs.current()[0]), pattern)
    ]


def refuse_auto_loader() -> None:
    plain_format = DataStreamReader.format

    def checked_format(reader: Any, source: str) -> Any:
        if source.lower() == "cloudfiles":
            raise unsupported("Auto Loader (cloudFiles)")
        return plain_format(reader, source)

    DataStreamReader.format = checked_format


def apply_cluster_settings(session: Any, settings: dict[str, str]) -> None:
    for key, value in settings.items():
        try:
            session.conf.set(key, value)
        except AnalysisException as error:
            if "CANNOT_MODIFY" not in str(error):
                raise
            print(f"note: {key} in spark_conf was passed over, since Spark is already running")
    if catalog := settings.get("spark.databricks.sql.initial.catalog.name"):
        session.sql(f"USE CATALOG `{catalog}`")


def start_session(job: Job, starter: Starter) -> Any:
    gateway = connect(job, starter)
    session = SparkSession(make_context(job, gateway), gateway.entry_point.session())
    catalogs = Catalogs(job, gateway.entry_point, session.sql)
    session.sql = lambda sqlQuery, args=None, **names: catalogs.sql(sqlQuery, args, **names)
    apply_cluster_settings(session, job.spark_conf or {})
    adapt_catalog_api(catalogs)
    for name in ("current_catalog", "current_database", "current_schema"):  # only the parser knows our names
        setattr(functions, name, functools.partial(functions.expr, f"{name}()"))
    refuse_auto_loader()
    DataFrame.display = display
    # Other notebooks are using it.
    SparkSession.stop = SparkContext.stop = SparkContext.setLogLevel = lambda *_: None
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):  # they repeat each error as JSON
        PySparkLogger.getLogger(name).setLevel(logging.CRITICAL)
    return session
