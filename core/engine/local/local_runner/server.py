"""The warm Spark of an environment, which runs for as long as a command or a notebook needs it.

In the folder of the tables, these locks go with the processes that hold them, however those end:

  users      shared by the commands and the notebooks. Spark ends once it is free.
  starting   held by the notebook that is looking for Spark, or starting it
  lock       held by Spark, since its metastore admits one process
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
import traceback
from collections.abc import Callable

from .installation import class_path, find_java
from .job import USER, CannotRun, Job

POLL_SECONDS = 0.02
STOP_PATIENCE_SECONDS = 5
LOG_SHOWN = 2000
# What Spark's own launcher opens to it.
OPENED_PACKAGES = (
    "java.lang java.lang.invoke java.lang.reflect java.io java.net java.nio java.util java.util.concurrent "
    "java.util.concurrent.atomic jdk.internal.ref sun.nio.ch sun.nio.cs sun.security.action sun.util.calendar"
)
JAVA_OPTIONS = [
    "-XX:+IgnoreUnrecognizedVMOptions",
    "--sun-misc-unsafe-memory-access=allow",
    "--enable-native-access=ALL-UNNAMED",
    *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES.split()),
    "-Dio.netty.tryReflectionSetAccessible=true",
    "-Dfile.encoding=UTF-8",
    "-Xss16m",
    # On small data, the optimizing compiler costs more time than it saves.
    "-XX:TieredStopAtLevel=1",
    "-XX:ReservedCodeCacheSize=256m",
    "-XX:+UseParallelGC",
]
# A notebook gets its own errors, and they may hold secrets. Without an appender, Spark would use its own settings.
LOG_SETTINGS = """rootLogger.level = off
rootLogger.appenderRef.nowhere.ref = nowhere
appender.nowhere.type = Null
appender.nowhere.name = nowhere
"""


def spark_settings(job: Job) -> dict[str, str]:
    return {
        "spark.master": "local[*]",
        "spark.app.name": "databricks-run",
        # This machine only, and only those who know the secret.
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.authenticate": "true",
        "spark.ui.enabled": "false",
        # As on Databricks.
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension,databricksrun.Extension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.sources.default": "delta",
        "spark.sql.legacy.keepCommandOutputSchema": "true",
        "spark.databricks.delta.allowArbitraryProperties.enabled": "true",
        # Where things are kept.
        "spark.sql.warehouse.dir": f"file:{job.tables}/warehouse",
        "spark.hadoop.javax.jdo.option.ConnectionURL": f"jdbc:derby:{job.tables}/metastore;create=true",
        "spark.hadoop.hive.exec.scratchdir": f"file:{job.scratch}/hive",
        "spark.hadoop.fs.defaultFS": "dbfs:///",
        "spark.hadoop.fs.dbfs.impl": "databricksrun.Dbfs",
        "spark.hadoop.fs.file.impl": "databricksrun.MachineFiles",
        "spark.delta.logStore.class": "io.delta.storage.LocalLogStore",
        "spark.sql.streaming.checkpointFileManagerClass": "databricksrun.Checkpoints",
        "spark.python.daemon.module": f"{__package__}.worker",
        # For small data.
        "spark.sql.shuffle.partitions": str(os.cpu_count() or 1),
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.sql.codegen.cache.maxEntries": "2000",
        "spark.python.sql.dataFrameDebugging.enabled": "false",
    }


def java_command(job: Job) -> list[str]:
    from .install import build_extension

    ours = {
        "local": job.local,
        "dbfs": job.dbfs,
        "catalogs": job.catalogs,
        "sessions": job.sessions,
        "address": f"{job.scratch}/address",
        "env": job.env,
        "user": USER,
    }
    properties = {
        **spark_settings(job),
        **{f"databricksrun.{name}": value for name, value in ours.items()},
        "java.io.tmpdir": job.scratch,
        "log4j2.configurationFile": f"{job.scratch}/log4j2.properties",
        "derby.stream.error.file": os.devnull,
    }
    options = [*JAVA_OPTIONS, *(f"-D{name}={value}" for name, value in properties.items())]
    return [find_java(), *options, "-cp", class_path() + os.pathsep + build_extension(), "databricksrun.Server"]


def lock(job: Job, name: str, how: int) -> int:
    descriptor = os.open(os.path.join(job.tables, name), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, how)
    except BlockingIOError:
        os.close(descriptor)
        raise
    return descriptor


def prepare_folders(job: Job) -> None:
    shutil.rmtree(job.scratch, ignore_errors=True)
    os.makedirs(job.sessions)
    with open(f"{job.scratch}/log4j2.properties", "w", encoding="utf-8") as file:
        file.write(LOG_SETTINGS)


def run_java(job: Job, running: int) -> bool:
    """Whether it has ended in good order."""
    environment = {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1"}
    for name in ("SPARK_HOME", "SPARK_LOCAL_DIRS"):  # those of another Spark
        environment.pop(name, None)
    java = subprocess.Popen(
        java_command(job),
        stdin=subprocess.PIPE,
        cwd=job.data,
        env=environment,
        pass_fds=[running],
        start_new_session=True,
    )

    def end_when_unused() -> None:
        lock(job, "users", fcntl.LOCK_EX)  # and it is kept, so that the next user waits until all is cleared away
        if java.stdin:
            java.stdin.close()
        time.sleep(STOP_PATIENCE_SECONDS)
        java.kill()

    threading.Thread(target=end_when_unused, daemon=True).start()
    java.wait()
    with contextlib.suppress(OSError):
        os.killpg(java.pid, signal.SIGKILL)  # its Python workers
    return java.returncode == 0


def keep_spark(job: Job, replies: int) -> None:
    """Runs Spark, in a process that does nothing else. `replies` is told once that can be seen, or has failed."""
    try:
        running = lock(job, "lock", fcntl.LOCK_EX | fcntl.LOCK_NB)
        log = os.open(job.spark_log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        os.dup2(log, 1)
        os.dup2(log, 2)
        prepare_folders(job)
    finally:
        os.write(replies, b"!")
        os.close(replies)
    try:
        if run_java(job, running):
            os.remove(job.spark_log)  # a UDF may have printed a secret
    except Exception:
        traceback.print_exc()
    shutil.rmtree(job.scratch, ignore_errors=True)


def is_running(job: Job) -> bool:
    try:
        os.close(lock(job, "lock", fcntl.LOCK_SH | fcntl.LOCK_NB))
    except BlockingIOError:
        return True
    return False


def wait_for_address(job: Job) -> tuple[int, str]:
    while is_running(job):
        with contextlib.suppress(FileNotFoundError), open(f"{job.scratch}/address", encoding="utf-8") as file:
            port, token = file.read().split()
            return int(port), token
        time.sleep(POLL_SECONDS)
    with open(job.spark_log, encoding="utf-8", errors="replace") as file:
        raise CannotRun(f"Spark could not start:\n{file.read(LOG_SHOWN)}", f"All that it said is in {file.name}.")


def open_session(job: Job, start_spark: Callable[[], None]) -> tuple[int, str]:
    """Has Spark make a session that lasts as long as this process. Returns the port and the token of its gateway."""
    find_java()
    lock(job, "users", fcntl.LOCK_SH)
    starting = lock(job, "starting", fcntl.LOCK_EX)
    try:
        if not is_running(job):
            start_spark()
        port, token = wait_for_address(job)
    finally:
        os.close(starting)
    connection = socket.create_connection(("127.0.0.1", port))
    connection.sendall(f"{token}{job.session_prefix}{os.getpid()}\n".encode())
    with connection.makefile() as reply:
        gateway_port = int(reply.readline())
    connection.detach()
    return gateway_port, token
