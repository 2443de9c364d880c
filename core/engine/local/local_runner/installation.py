"""Where install.py puts Spark. All projects of a user share it."""

from __future__ import annotations

import os
import shutil

from .job import CannotRun

SPARK, DELTA = "4.2.0", "4.4.1"
CACHE = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "databricks-run")
HOME = os.path.join(os.environ.get("DATABRICKS_RUN_SPARK_DIR") or CACHE, f"spark-{SPARK}-delta-{DELTA}")
PACKAGES = os.path.join(HOME, "packages")


def is_installed() -> bool:
    return os.path.isdir(PACKAGES)


def needs_spark(what: str) -> CannotRun:
    return CannotRun(f"{what} needs Spark, which is not installed. Install it with: databricks-run install-spark")


def class_path() -> str:
    return os.pathsep.join(os.path.join(PACKAGES, jars, "*") for jars in ("pyspark/jars", "delta-jars"))


def find_java() -> str:
    home = os.environ.get("JAVA_HOME")
    if java := shutil.which("java", path=os.path.join(home, "bin") if home else None):
        return java
    raise CannotRun(
        f"Spark needs Java, and there is no java {'in JAVA_HOME' if home else 'on PATH'}",
        "Install Java 17 or 21, as with `apt-get install default-jre-headless` or `brew install openjdk@21`.",
    )
