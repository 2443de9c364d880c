"""The local engine on real Spark. The tests of a process share one project, since Spark is slow to start."""

import json
import shutil
import signal
import socket
import tarfile
import types
from pathlib import Path

import pytest

from local import SPARK_DIR, cells, dbfs_folder, is_alive, run_here
from support import REPOSITORY, Cli, Project, wait_until

pytestmark = [pytest.mark.spark, pytest.mark.speed(1)]
SLOW = 900
EXAMPLE = REPOSITORY / "examples/lakehouse"
HOLD = "import os, time\nopen('/dbfs/holding', 'w')\nwhile not os.path.exists('/dbfs/released'):\n    time.sleep(0.1)"
ROWS = "def rows(query):\n    return sorted(map(tuple, spark.sql(query).collect()))"


def new_project(folder):
    cli = Cli(folder)
    cli.env["DATABRICKS_RUN_SPARK_DIR"] = SPARK_DIR
    nowhere = types.SimpleNamespace(url="${DATABRICKS_HOST}", id="0102-030405-abcd1234")
    return Project(folder / "shop", cli, nowhere, nowhere)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A command that waits keeps Spark warm for the others."""
    project = new_project(tmp_path_factory.mktemp("spark"))
    project.source("hold", HOLD)
    holder = project.start("hold", "--local")
    holder.wait_until((dbfs_folder(project) / "holding").exists)
    yield project
    (dbfs_folder(project) / "released").touch()
    holder.wait().expect(0)
    project.cli.close()


def check(project, *texts, **options):
    """Runs cells that assert for themselves, and in which rows(query) gives sorted tuples."""
    return run_here(project, ROWS, *texts, timeout=SLOW, **options)


def sql(project, *arguments):
    return project.run("sql", "--local", *arguments, timeout=SLOW)


def test_the_example_gives_the_same_tables_twice_and_in_parallel(project):
    shutil.rmtree(project.root / "notebooks")
    shutil.copytree(EXAMPLE / "notebooks", project.root / "notebooks")
    query = """SELECT station AS name, rides AS n, minutes FROM {0}.bikes.station_usage
        UNION ALL SELECT 'ride', ride_id, minutes FROM {0}.bikes.rides ORDER BY name, n"""
    expected = "name,n,minutes\nHarbour,2,42\nOld Town,2,33\nride,1,12\nride,2,30\nride,3,25\nride,4,8\n"
    for catalog, jobs in [("main", 1), ("main", 1), ("workspace", 4)]:
        project.run("--pipeline", "--local", "--param", f"catalog={catalog}", "-j", jobs, timeout=SLOW).expect(0)
        assert sql(project, query.format(catalog), "--format", "csv").expect(0).out == expected


def test_each_catalog_has_its_own_schemas(project):
    setup = """%sql
CREATE CATALOG `shop-a`; CREATE CATALOG IF NOT EXISTS shop_b;
CREATE SCHEMA `shop-a`.sales; CREATE SCHEMA shop_b.sales;
CREATE TABLE `shop-a`.sales.orders USING parquet AS SELECT 'a' AS mark;
USE CATALOG shop_b;
CREATE TABLE sales.orders USING parquet AS
  SELECT 'b' AS mark, named_struct('sales', named_struct('orders', 7)) AS shop_b;
CREATE VIEW sales.marks AS WITH all_orders AS (SELECT * FROM sales.orders) SELECT mark FROM all_orders;
CREATE FUNCTION sales.all_marks() RETURNS TABLE RETURN SELECT mark FROM sales.orders;
CREATE FUNCTION sales.last_mark() RETURNS STRING RETURN '' || (SELECT max(mark) FROM sales.orders);
GRANT SELECT ON TABLE sales.orders TO `account users`;
USE CATALOG `shop-a`; USE SCHEMA sales"""
    code = """assert rows('SELECT current_catalog(), current_schema()') == [('shop-a', 'sales')]
assert rows('SELECT current_user()') == [('local@example.com',)]
assert rows('SELECT (SELECT mark FROM orders), mark FROM shop_b.sales.marks') == [('a', 'b')]
assert rows('SELECT sales.orders.mark, "shop_b.sales.orders" FROM sales.orders') == [('a', 'shop_b.sales.orders')]
assert rows('SELECT shop_b.sales.orders FROM IDENTIFIER("shop_b." || "sales.orders")') == [(7,)]
assert rows('SELECT mark, shop_b.sales.last_mark() FROM shop_b.sales.all_marks()') == [('b', 'b')]
same = 'SELECT 1 FROM shop_b.sales.orders WHERE Shop_B.sales.orders.mark = sales.orders.mark'
assert rows(f'SELECT sales.orders.* FROM sales.orders WHERE NOT EXISTS ({same})') == [('a',)]
from pyspark.sql.functions import current_catalog, current_schema
current = spark.range(1).select(current_catalog(), current_schema()).first()
assert current.asDict() == {'current_catalog()': 'shop-a', 'current_schema()': 'sales'}
assert rows("SELECT mark FROM IDENTIFIER(current_schema() || '.orders')") == [('a',)]
assert rows('SHOW SCHEMAS IN shop_b') == [('default',), ('sales',)]
assert rows("SHOW CATALOGS LIKE 'shop-*'") == [('shop-a',)]
assert spark.catalog.tableExists('shop_b.sales.marks') and not spark.catalog.tableExists('sales.marks')
assert spark.catalog.databaseExists('shop_b.sales') and not spark.catalog.databaseExists('main.sales')
assert [table.name for table in spark.catalog.listTables('sales')] == ['orders']
spark.sql('DROP CATALOG shop_b CASCADE')
assert spark.table('sales.orders').count() == 1"""
    log = Path(check(project, setup, code)["url"].removeprefix("file://"))
    assert "GRANT was passed over" in log.read_text()
    sql(project, "SELECT * FROM shop_b.sales.orders").expect(1, "no catalog 'shop_b'", "CREATE CATALOG `shop_b`")


def test_a_dropped_schema_takes_its_volumes_along(project):
    make = "%sql\nCREATE SCHEMA main.raw; CREATE VOLUME main.raw.inbox"
    put = "dbutils.fs.put('/Volumes/main/raw/inbox/old.csv', '1')"
    drop = "%sql\nDROP SCHEMA IF EXISTS main.raw"
    notebook = check(project, make, put, f"{drop} CASCADE", make, put, drop, code=1)
    assert "SCHEMA_NOT_EMPTY" in notebook["error"]


def test_only_what_tunes_or_governs_is_passed_over(project):
    setup = """%sql
CREATE TABLE pets (owner STRING) CLUSTER BY AUTO TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
ALTER TABLE pets OWNER TO `account users`;
ALTER TABLE pets RENAME COLUMN owner TO holder"""
    notebook = check(project, setup, "assert spark.table('pets').columns == ['holder']")
    assert "CLUSTER BY AUTO was passed over" in Path(notebook["url"].removeprefix("file://")).read_text()


def test_a_task_has_its_clusters_settings(project):
    settings = {"shop.region": "north", "spark.master": "local", "spark.databricks.sql.initial.catalog.name": "main"}
    task = {"task_key": "a", "notebook_task": {"notebook_path": "notebooks/bronze/a.py"}}
    cluster = {"spark_version": "16.4.x-scala2.12", "spark_conf": settings}
    project.write("job.json", json.dumps({"name": "job", "tasks": [{**task, "new_cluster": cluster}]}))
    project.source("bronze/a", "print(spark.conf.get('shop.region', 'none'), spark.catalog.currentCatalog())")
    project.run("--job", "job.json", "--local", timeout=SLOW).expect(0, "north main")


def test_delta_tables_work_as_on_databricks(project):
    setup = """%sql
CREATE OR REPLACE TABLE main.default.items (
  id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 5) PRIMARY KEY, doc STRING,
  size INT GENERATED ALWAYS AS (length(doc)));
INSERT INTO main.default.items (doc) VALUES ('{"a": [1]}');
ALTER TABLE main.default.items ALTER COLUMN doc SET NOT NULL"""
    code = """from delta.tables import DeltaTable
DeltaTable.forName(spark, 'main.default.items').update(set={'doc': 'replace(doc, "1", "23")'})
assert rows('SELECT id, doc:a[0]::int, size FROM main.default.items') == [(5, 23, 11)]
assert rows('SELECT schema_of_json(doc) FROM main.default.items') == [('STRUCT<a: ARRAY<BIGINT>>',)]
assert ('UPDATE',) in spark.sql('DESCRIBE HISTORY main.default.items').select('operation').collect()"""
    notebook = check(project, setup, code, "%sql\nINSERT INTO main.default.items (doc) VALUES (NULL)", code=1)
    assert "NOT NULL" in notebook["error"] and "INSERT INTO" in notebook["trace"]


def test_a_session_leaves_nothing_to_the_next(project):
    changes = "%sql\nCREATE TEMP VIEW mine AS SELECT 1; USE CATALOG main; SET spark.sql.ansi.enabled = false"
    check(project, changes, "spark.stop()")
    code = """from pyspark.sql import SparkSession
assert SparkSession.builder.getOrCreate() is spark and not spark.catalog.tableExists('mine')
assert spark.catalog.currentCatalog() == 'workspace' and spark.conf.get('spark.sql.ansi.enabled') == 'true'"""
    check(project, code)


def test_spark_its_workers_and_python_see_the_same_files(project):
    kept = project.write("precious/kept.txt", "x")
    project.write("notebooks/bronze/reading.py", "def read(path):\n    return open(path).read()\n")
    code = f"""from pyspark.sql import functions as F
from reading import read
dbutils.fs.put('/Volumes/main/default/in/a b.txt', 'hello')
by_worker = F.udf(read)(F.lit('/Volumes/main/default/in/a b.txt'))
found = spark.read.text('dbfs:/Volumes/main/default/in').select('_metadata.file_path', by_worker)
assert found.collect() == [('dbfs:/Volumes/main/default/in/a%20b.txt', 'hello')], found.collect()
assert spark.read.csv('file:/Volumes/main/default/in/a b.txt').collect() == [('hello',)]
seen = []
stream = spark.readStream.text('/Volumes/main/default/in').writeStream.option('checkpointLocation', '/checkpoints/a')
stream.foreachBatch(lambda batch, _: seen.extend(batch.collect())).trigger(availableNow=True).start().awaitTermination()
assert seen == [('hello',)]
spark.range(1).write.mode('overwrite').csv('{kept.parent}')"""
    notebook = check(project, code, f"spark.range(1).write.mode('overwrite').csv('file:{kept.parent}')", code=1)
    assert "outside the project's local data" in notebook["error"] and kept.exists()
    (dbfs_folder(project) / "link").symlink_to(project.root)
    notebook = check(project, "spark.range(1).write.mode('overwrite').csv('/link/precious')", code=1)
    assert "outside the project's local data" in notebook["error"] and kept.exists()
    assert list((dbfs_folder(project) / kept.parent.relative_to("/")).glob("*.csv"))


def test_a_cancel_stops_the_notebooks_work_in_spark(project):
    code = """import time
def endless(rows):
    open('/dbfs/working', 'w').write(str(__import__('os').getpid()))
    time.sleep(600)
sc.parallelize([1], 1).foreachPartition(endless)"""
    project.source("bronze/a", code)
    command = project.start("bronze/a", "--local")
    mark = dbfs_folder(project) / "working"
    worker = int(wait_until(lambda: mark.exists() and mark.read_text() or not command.running, timeout=SLOW))
    command.signal(signal.SIGINT)
    command.wait().expect(130)
    wait_until(lambda: not is_alive(worker), "the end of Spark's worker")
    assert sql(project, "SELECT 1 AS n", "--json").expect(0).json == [{"n": 1}]


def test_only_those_with_the_token_get_a_session(project):
    check(project, "spark.version")
    running = project.root / ".databricks-run/local/tables/dev/running"
    port, token = (running / "address").read_text().split()
    with socket.create_connection(("127.0.0.1", int(port))) as connection:
        connection.sendall(b"x" * len(token))
        assert connection.recv(1) == b""
    assert (project.root / ".databricks-run").stat().st_mode & 0o077 == 0


def test_sql_takes_parameters_and_gives_typed_rows(project):
    query = "SELECT :n + id AS n, :word AS word, array(id) AS ids, NULL AS none FROM range(3) ORDER BY id"
    result = sql(project, query, "--param", "n:INT=4", "--param", "word=it's", "--row-limit", 1, "--json")
    assert result.expect(0, "truncated").json == [{"n": 4, "word": "it's", "ids": "[0]", "none": None}]


def test_sql_cells_read_widgets(project):
    query = "%sql\nCREATE WIDGET TEXT name DEFAULT 'words'; -- it's; ${nothing}\nSELECT 'a;b' AS ${name}, :word"
    notebook = check(
        project, query, "dbutils.notebook.exit([_sqldf.columns[0], *_sqldf.first()])", flags=["--param", "word=it's"]
    )
    assert notebook["result"] == str(["words", "a;b", "it's"])


@pytest.mark.parametrize(
    ("cell", "named"),
    [
        ("%sql\nSELECT 1;\nSELECT * FROM nowhere", "TABLE_OR_VIEW_NOT_FOUND"),
        ("%sql\nSELECT 1;\nCOPY INTO t FROM '/in' FILEFORMAT = CSV", "cannot run COPY INTO"),
        ("x = 1\n\nspark.readStream.format('cloudFiles')", "cannot run Auto Loader"),
    ],
)
def test_a_failure_has_its_name_and_its_line(project, cell, named):
    notebook = run_here(project, cell, code=1, timeout=SLOW)
    assert named in notebook["error"] and 'File "notebooks/bronze/a.py", line 4' in notebook["trace"]


def test_spark_is_not_started_unless_it_is_used(tmp_path):
    project = new_project(tmp_path)
    code = "import sys\ndbutils.notebook.exit(['spark' in globals(), 'pyspark' in sys.modules])"
    assert run_here(project, code)["result"] == "[True, False]"
    assert not list(project.root.rglob("starting"))


def test_released_tables_open_and_spark_ends_with_a_killed_commands_notebook(tmp_path):
    """Two things, since each needs a Spark of its own."""
    project = new_project(tmp_path)
    with tarfile.open(REPOSITORY / "tests/released/0.1.0-tables.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian's Python 3.11 has none
        archive.extractall(project.root / ".databricks-run/local")
    code = """pid = spark._jvm.java.lang.ProcessHandle.current().pid()
spark.sql("INSERT INTO shop.orders VALUES (3, 'c')")
spark.range(1).write.mode('overwrite').saveAsTable('replaced')
spark.sql('CONVERT TO DELTA numbers')
spark.range(2, 3).write.mode('append').saveAsTable('numbers')
dbutils.notebook.exit([pid, rows('FROM numbers'), rows('FROM workspace.shop.late'), rows('FROM words'),
    rows('FROM replaced'), spark.read.parquet('out/plain').count()])"""
    project.source("bronze/a", cells(ROWS, HOLD, code))
    command = project.start("bronze/a", environment="local")
    dbfs = project.root / ".databricks-run/local/dbfs/local"
    command.wait_until((dbfs / "holding").exists)
    command.kill()
    (dbfs / "released").touch()
    [notebook] = project.run("attach", "--json", environment=None, timeout=SLOW).expect(0).json["notebooks"]
    java, _, tables = notebook["result"][1:].partition(", ")
    assert tables == "[(0,), (1,), (2,)], [(2, 'b'), (3, 'c')], [('one',)], [(0,)], 3]"
    wait_until(lambda: not is_alive(int(java)), "the end of Spark")
