"""The local engine's warm Spark. It needs `databricks-run install-spark`, or `./bootstrap test --all`, to have run.

$DATABRICKS_RUN_BASELINE may name a build of 0.1.0 to compare with, which starts a JVM for each notebook.
"""

import os
import statistics
from pathlib import Path

from harness import Table, measure, sandbox
from support import REPOSITORY

NOTEBOOKS = 12
SPARK_DIR = Path(os.environ.get("DATABRICKS_RUN_SPARK_DIR", REPOSITORY / "build-tools/spark")).resolve()
# Each reads the table of the one before it, and writes its own. It returns how long that took.
NOTEBOOK = """import time
from pyspark.sql import functions as F
began = time.monotonic()
rows = {source}.groupBy((F.col("id") % 100).alias("id")).agg(F.count("*").alias("n"))
rows.write{format}.mode("overwrite").saveAsTable("step{number}")
dbutils.notebook.exit(time.monotonic() - began)
"""
PIPELINE = ["--env", "local", "--json", "--pipeline"]


def write_notebooks(project, table_format):
    project.cli.env["DATABRICKS_RUN_SPARK_DIR"] = SPARK_DIR
    for number in range(NOTEBOOKS):
        source = f'spark.table("step{number - 1}")' if number else "spark.range(1000)"
        code = NOTEBOOK.format(source=source, number=number, format=f'.format("{table_format}")')
        project.source(f"bronze/{number:02}_step", code)


def warm(table_format):
    """The seconds in all, and those that a notebook after the first adds to its own work."""
    with sandbox() as project:
        write_notebooks(project, table_format)
        run = measure(project, *PIPELINE)
    later = run.result.json["notebooks"][1:]
    return run.seconds, statistics.median(one["duration_ms"] / 1000 - float(one["result"]) for one in later)


def cold():
    with sandbox() as project:
        write_notebooks(project, "parquet")
        if baseline := os.environ.get("DATABRICKS_RUN_BASELINE"):
            project.cli.env["PYTHONPATH"] = max(SPARK_DIR.glob("*/packages"))
            return "0.1.0", measure(project, *PIPELINE, program=baseline).seconds
        names = [f"bronze/{number:02}_step" for number in range(NOTEBOOKS)]
        return "A command for each", sum(measure(project, "--env", "local", name).seconds for name in names)


def tables():
    label, slow = cold()
    rows = [[f"{label}, with Parquet tables", f"{slow:.0f} s", "", ""]]
    for table_format in ("parquet", "delta"):
        seconds, added = warm(table_format)
        rows.append(
            [
                f"One warm Spark, with {table_format.title()} tables",
                f"{seconds:.0f} s",
                f"{slow / seconds:.1f}x",
                f"{added:.2f} s",
            ]
        )
    method = f"""Wall time of {NOTEBOOKS} notebooks in a chain, each of which aggregates the table of the one before it
        and writes its own, in a new project and with Spark's start. The first row starts a JVM for each notebook.
        What a notebook adds is its duration less the time of its own Spark calls: the median of all but the first."""
    yield Table("Spark on this machine", method, ["", "In all", "Faster by", "A notebook adds"], rows)
