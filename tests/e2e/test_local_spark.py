"""The local engine on real PySpark: that of $SPARK_PYTHON, else of this interpreter."""

import os
import sys
from pathlib import Path

import pytest

from local import cells, run, run_one

pytestmark = [pytest.mark.spark, pytest.mark.speed(1)]
SLOW = 600  # a JVM for each notebook


@pytest.fixture(autouse=True)
def spark_on_path(cli):
    cli.env["PATH"] = f"{Path(os.environ.get('SPARK_PYTHON', sys.executable)).parent}{os.pathsep}{cli.env['PATH']}"


def test_tables_outlive_notebooks_and_commands_even_under_parallel_runs(project):
    project.write("overlays/local.yaml", 'databricks: {depends_on: {"bronze/*": []}}\n')
    project.write("notebooks/bronze/doubling.py", "def double(n):\n    return 2 * n\n")
    project.source(
        "bronze/a",
        "from pyspark.sql import functions as F\nfrom doubling import double\n"
        "column = F.udf(double, 'long')(F.col('id')).alias('n')\n"
        "spark.range(4).select(column).write.saveAsTable('numbers')\n",
    )
    project.write(
        "notebooks/bronze/b.sql",
        "-- Databricks notebook source\nCREATE WIDGET TEXT name DEFAULT 'words';\n"
        "CREATE TABLE ${name} (word STRING); -- it's; ${nothing}\nINSERT INTO ${name} VALUES ('a;b'), (:word);\n",
    )
    run(project, "--layer", "bronze", "-j", 2, "--param", "word=it's", timeout=SLOW).expect(0)

    query = "%sql\nSELECT word, (SELECT sum(n) FROM numbers) FROM words ORDER BY word"
    result = "dbutils.notebook.exit([tuple(row) for row in _sqldf.collect()])"
    project.source("silver/c", cells(query, "spark.table('numbers').display()", result))
    project.run("silver/c", environment="local", timeout=SLOW).expect(0, """[('a;b', 12), ("it's", 12)]""", "|6  |")


def test_a_failing_statement_has_its_line(project):
    notebook = run_one(project, "%sql\nSELECT 1;\n\nSELECT * FROM nowhere", code=1, timeout=SLOW)
    assert "TABLE_OR_VIEW_NOT_FOUND" in notebook["error"]
    assert 'File "notebooks/bronze/a.py", line 5' in notebook["trace"]


def test_spark_is_not_started_unless_it_is_used(project):
    code = "import sys\ndef unused():\n    return spark.range(1)\n"
    code += "dbutils.notebook.exit(['spark' in globals(), 'pyspark' in sys.modules])"
    assert run_one(project, code)["result"] == "[True, False]"
