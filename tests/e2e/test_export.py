"""`export`: what is staged, which statements run, and what is left behind."""

import json
import os
import signal
import subprocess
import sys

import pytest

from local import spark_packages
from workspace import FOREVER, fails, faults

TABLE = "ops.monitoring.runs"
VOLUME = "ops.monitoring.databricks_run_staging"
EXECUTIONS = [
    {"id": "1", "finished": True, "startedAt": "2027-01-02T09:30:00.250Z", "waitTill": None, "data": {"n": [1, "é"]}},
    {"id": "2", "finished": False, "startedAt": "2027-01-02T10:30:00+01:00", "waitTill": None, "data": [{}]},
]
ROWS = [
    {**EXECUTIONS[0], "data": '{"n":[1,"é"]}'},
    {**EXECUTIONS[1], "startedAt": "2027-01-02T09:30:00.000Z", "data": "[{}]"},
]
AWKWARD = r"""
{"id": 9007199254740993, "at": "2027-01-02 09:30:00.123456", "mixed": 1.10, "score": 1, "ok": true, "ID": "a\u0000b"}
{"id": -1, "at": "0987-01-02T09:30:00-08:00", "mixed": "x'\"\\\n\u2028", "score": 2.5e3, "day": "2027-01-02"}
{"it's a `key`, \\ ${x}.y": {"deep": [9007199254740993]}, "huge": 123456789012345678901234567890, "": "", "value": "v"}
{"record": 1, "doneAt": null}
"""
READ_ON_SPARK = """
import json, sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
spark = spark.config("spark.sql.session.timeZone", "Asia/Tokyo").getOrCreate()
frame = spark.sql(sys.argv[1])
rows = frame.selectExpr("to_json(struct(*), map('timeZone', 'UTC', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS'))")
print(json.dumps({"types": dict(frame.dtypes), "rows": [json.loads(row[0]) for row in rows.collect()]}))
"""


@pytest.fixture(autouse=True)
def warehouse(workspace):
    """A warehouse that creates the volumes it is told to, and needs the staged file to be there."""

    def create_volume(request):
        name = request.json["statement"].split()[-1]
        workspace.catalog.add("volumes", name[1:-1].replace("`.`", ".").replace("``", "`"))

    workspace.sql.answer("^CREATE VOLUME", effect=create_volume)
    workspace.sql.answer("^CREATE OR REPLACE", effect=lambda _: None if workspace.files.all else "[PATH_NOT_FOUND]")
    return workspace.sql.add_warehouse("shared")


@pytest.fixture
def export(cli):
    def run(text=None, *arguments, table=TABLE):
        text = json.dumps(EXECUTIONS) if text is None else text
        (cli.cwd / "in.json").write_bytes(text.encode() if isinstance(text, str) else text)
        return cli("export", "--table", table, "--from", "in.json", *arguments)

    return run


def statements(workspace):
    return [statement.text for statement in workspace.sql.statements]


def staged(workspace):
    [upload] = workspace.requests("PUT fs/files/*")
    return upload.body


def staged_rows(workspace):
    return [json.loads(line) for line in staged(workspace).splitlines()]


def test_it_creates_what_is_missing_replaces_the_table_at_once_and_cleans_up(workspace, export):
    assert export(None, "--json").expect(0).json == {"status": "succeeded", "table": TABLE, "rows": 2}
    schema, volume, replace = statements(workspace)
    assert schema == "CREATE SCHEMA IF NOT EXISTS `ops`.`monitoring`"
    assert volume == "CREATE VOLUME IF NOT EXISTS `ops`.`monitoring`.`databricks_run_staging`"
    assert replace.startswith("CREATE OR REPLACE TABLE `ops`.`monitoring`.`runs` USING DELTA AS SELECT")
    assert "`id` STRING, `finished` BOOLEAN, `startedAt` TIMESTAMP, `waitTill` TIMESTAMP, `data` STRING" in replace
    assert workspace.requests("PUT fs/files/*")[0].path.removeprefix("/api/2.0/fs/files") in replace
    assert workspace.files.all == {}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(EXECUTIONS, indent=2),
        "".join(json.dumps(record) + "\n" for record in EXECUTIONS),
        "".join("\ufeff" + json.dumps(record) + "\r\n\r\n" for record in EXECUTIONS),
        json.dumps({"data": EXECUTIONS[:1], "nextCursor": "MTIz"}, indent=1) + json.dumps({"data": EXECUTIONS[1:]}),
        json.dumps([{"data": EXECUTIONS, "nextCursor": "MTIz"}, {"data": [], "nextCursor": None}]),
    ],
    ids=["array", "lines", "windows", "pages", "array of pages"],
)
def test_every_layout_gives_the_same_rows(workspace, export, text):
    assert export(text).expect(0, f"Replaced {TABLE} with 2 rows").err == ""
    assert staged_rows(workspace) == ROWS


def test_standard_input_works(cli, workspace):
    cli("export", "--table", TABLE, "--from", "-", input=json.dumps(EXECUTIONS)).expect(0)
    assert staged_rows(workspace) == ROWS


def test_numbers_that_are_named_as_times_and_look_like_them_become_timestamps(workspace, export):
    records = [
        {"start_time": 1798882200250, "end_time": 0, "createdAt": 1798882200.5, "run_id": 1798882200250, "cpu_time": 7},
        {"start_time": "2027-01-02T09:30:00Z", "end_time": 1798882200000, "createdAt": 1798882200, "cpu_time": 2e9},
    ]
    export(json.dumps(records)).expect(0)
    types = "`start_time` TIMESTAMP, `end_time` TIMESTAMP, `createdAt` TIMESTAMP, `run_id` BIGINT, `cpu_time` DOUBLE"
    assert types in statements(workspace)[-1]
    at = "2027-01-02T09:30:00.{:03}Z".format
    assert staged_rows(workspace) == [
        {**records[0], "start_time": at(250), "end_time": None, "createdAt": at(500)},
        {**records[1], "start_time": at(0), "end_time": at(0), "createdAt": at(0)},
    ]


def test_the_default_is_the_projects_run_history(bronze, workspace):
    bronze.set(catalog="ops", schema="monitoring")
    bronze.run("export", "--table", "runs").expect(2, "run history has no records")
    workspace.runs.script("bronze/b", fails())
    documents = [bronze.run(name, "--json").json for name in ("bronze/a", "bronze/b")]
    bronze.run("export", "--table", "runs").expect(0, TABLE)
    rows = staged_rows(workspace)
    assert [(row["id"], row["status"]) for row in rows] == [(each["id"], each["status"]) for each in documents]
    assert documents[1]["notebooks"][0].pop("cells")  # what a notebook printed is never stored
    assert [json.loads(row["notebooks"]) for row in rows] == [each["notebooks"] for each in documents]
    assert "`started_at` TIMESTAMP, `duration_ms` BIGINT" in statements(workspace)[-1]
    assert bronze.ops_log[-1][2:] == ["EXPORT", "dev", f"{TABLE}: 2 rows", "ok"]


def test_a_fresh_checkout_exports_what_has_run_elsewhere(mine, theirs, workspace):
    ids = [each.run("bronze/a", "--json").expect(0).json["id"] for each in (mine, mine, theirs)]
    outage = workspace.inject(faults.error(503, "TEMPORARILY_UNAVAILABLE", "Later."), "workspace/export", times=FOREVER)
    assert theirs.run("export", "--table", TABLE).code != 0 and statements(workspace) == []
    outage.end()
    theirs.run("export", "--table", TABLE).expect(0, "3 rows")
    assert sorted(row["id"] for row in staged_rows(workspace)) == sorted(ids)


def test_names_stay_names(workspace, export):
    export(None, "--volume", "`in-box`", table="my-cat.`a``b`.x`;DROP--y").expect(0)
    assert statements(workspace)[1].endswith(" `my-cat`.`a``b`.`in-box`")
    assert statements(workspace)[2].startswith("CREATE OR REPLACE TABLE `my-cat`.`a``b`.`x``;DROP--y` USING")


@pytest.mark.parametrize("table", ["runs", "a.b.c.d", "a..c", "a.b.my table", "a.b/c.d"])
def test_a_wrong_name_sends_nothing(workspace, export, table):
    export(table=table).expect(2, "--table")
    assert workspace.log == []


@pytest.mark.parametrize(
    "text, phrase",
    [
        ("", "has no records"),
        ('{"data": [], "nextCursor": null}', "has no records"),
        ('{"data": [{"id": 1}], "nextCursor": "MTIz"}', "only a part"),
        ('{"id": 1}\n{"id": 2,\n{"id": 3}\n', "in.json:2"),
        ("id,status\n1,ok\n", "in.json:1"),
        ("[1, 2]", "other than objects"),
        ("[" * 100_000 + "]" * 100_000, "in.json:1"),
        ('{"id": 1}'.encode("utf-16"), "UTF-8"),
        (json.dumps({f"key{n}": n for n in range(5000)}), "more than 1000"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_bad_input_is_named_and_sends_nothing(workspace, export, text, phrase):
    export(text).expect(2, phrase)
    assert workspace.log == []


def test_no_right_to_create_is_needed_where_everything_exists(workspace, export):
    workspace.sql.answer("IF NOT EXISTS", error="PERMISSION_DENIED: User does not have CREATE SCHEMA")
    export().expect(3, "needs CREATE VOLUME", "User does not have CREATE SCHEMA")
    workspace.catalog.add("volumes", VOLUME)
    assert export().expect(0).err == ""


def test_a_missing_volume_permission_is_named(workspace, export):
    workspace.files.read_only.add(VOLUME)
    export().expect(3, "GRANT READ VOLUME, WRITE VOLUME ON VOLUME `ops`.`monitoring`.`databricks_run_staging`")
    assert not any("TABLE" in text for text in statements(workspace))


@pytest.mark.parametrize("error, about_volume", [("User does not have READ VOLUME", True), ("Disk is full", False)])
def test_a_failed_statement_cleans_up(workspace, export, error, about_volume):
    workspace.sql.answer("^CREATE OR REPLACE", error=error)
    assert ("GRANT READ VOLUME" in export().expect(1, error).err) == about_volume
    assert len(statements(workspace)) == 3
    assert workspace.files.all == {}


def test_a_statement_in_doubt_is_not_sent_again(workspace, export):
    workspace.inject(faults.lost_reply, "POST sql/statements", skip=2)
    export().expect(4, "unknown")
    assert len(statements(workspace)) == 3
    assert workspace.files.all == {}


def test_removing_the_file_is_tried_again_and_a_failure_names_it(workspace, export):
    workspace.inject([faults.error(), faults.lost_reply], "DELETE fs/files/*")
    assert export().expect(0).err == ""
    workspace.inject(faults.error(), "DELETE fs/files/*", times=FOREVER)
    result = export()
    [path] = workspace.files.all
    result.expect(0, f"{path} may be left behind")


@pytest.mark.parametrize("during", ["PUT fs/files/*", "POST sql/statements"])
def test_an_interruption_cancels_and_cleans_up(cli, workspace, during):
    def interrupt(request):
        cli.processes[-1].signal(signal.SIGINT)

    workspace.sql.answer("^CREATE OR REPLACE", seconds=FOREVER)
    workspace.after(interrupt, during, when=lambda request: b"IF NOT EXISTS" not in request.body)
    cli("export", "--table", TABLE, "--from", "-", input=json.dumps(EXECUTIONS)).expect(130)
    assert [statement.state for statement in workspace.sql.statements[2:]] == ["CANCELED"] * ("sql" in during)
    assert workspace.files.all == {}


@pytest.mark.spark
def test_real_spark_reads_the_staged_file(workspace, export, tmp_path):
    export(AWKWARD, table="ops.it's[1].runs").expect(0)
    path = workspace.requests("PUT fs/files/*")[0].path.rpartition("/")[2]
    folder = tmp_path / "Volumes/ops/it's[1]/databricks_run_staging"
    folder.mkdir(parents=True)
    (folder / path).write_bytes(staged(workspace))
    query = statements(workspace)[-1].partition(" USING DELTA AS ")[2].replace("/Volumes", f"{tmp_path}/Volumes")
    env = {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "PYTHONPATH": str(spark_packages())}
    spark = subprocess.run(
        [sys.executable, "-c", READ_ON_SPARK, query], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert spark.returncode == 0, spark.stderr
    table = json.loads(spark.stdout.splitlines()[-1])
    odd = "it's_a_`key`__\\_$_x__y"
    assert table["types"] == {
        **dict.fromkeys(["mixed", "ID_2", "day", odd, "huge", "_", "value"], "string"),
        **{"id": "bigint", "record": "bigint", "at": "timestamp", "doneAt": "timestamp"},
        **{"score": "double", "ok": "boolean"},
    }
    assert table["rows"] == [
        {
            "id": 2**53 + 1,
            "at": "2027-01-02 09:30:00.123456",
            "mixed": "1.10",
            "score": 1,
            "ok": True,
            "ID_2": "a\ufffdb",
        },
        {"id": -1, "at": "0987-01-02 17:30:00.000000", "mixed": "x'\"\\\n\u2028", "score": 2500, "day": "2027-01-02"},
        {odd: '{"deep":[9007199254740993]}', "huge": "123456789012345678901234567890", "_": "", "value": "v"},
        {"record": 1},
    ]
