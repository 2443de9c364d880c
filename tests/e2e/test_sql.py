"""`sql`: statements, their parameters and their rows."""

import csv
import io
import random
import signal
import socket
import subprocess

import pytest

from workspace import FOREVER, faults

EXECUTE = "POST sql/statements"
BOTH_WAYS = pytest.mark.parametrize("way", [[], ["--inline"]], ids=["links", "inline"])


@pytest.fixture(autouse=True)
def warehouse(workspace):
    return workspace.sql.add_warehouse("small", "STOPPED")


@pytest.fixture
def numbers(workspace):
    """Any SELECT gives 0 to 9, in four chunks. This is their CSV."""
    workspace.sql.answer("SELECT", {"n": "INT"}, [[str(n)] for n in range(10)], chunk_rows=3)
    return "n\n" + "".join(f"{n}\n" for n in range(10))


def parse_csv(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_rows_are_a_table(cli, workspace):
    workspace.sql.answer("SELECT", {"id": "INT", "name": "STRING"}, [["1", "café\x1b[2J"], ["200", None]], seconds=1)
    assert cli("sql", "SELECT 1").expect(0).out == "id   name\n1    café\n200  NULL\n"


def test_a_long_table_loses_no_row(cli, workspace):
    workspace.sql.answer("SELECT", {"n": "INT", "m": "INT"}, [[str(n), "x"] for n in range(40_000)])
    lines = cli("sql", "SELECT 1").expect(0).out.splitlines()
    assert [line.split() for line in lines[1:]] == [[str(n), "x"] for n in range(40_000)]


def test_parameters_are_bound_not_pasted(cli, workspace):
    text, hostile = "SELECT * FROM t WHERE a = :a AND n = :n AND e = :e", "x'; DROP TABLE t; --=1"
    cli("sql", text, "--param", f"a={hostile}", "--param", "n:INT=007", "--param", "e=").expect(0)
    (statement,) = workspace.sql.statements
    assert statement.text == text
    assert statement.body["parameters"] == [
        {"name": "a", "value": hostile},
        {"name": "n", "type": "INT", "value": "007"},
        {"name": "e", "value": ""},
    ]


def test_a_statement_comes_from_a_file_or_standard_input(cli, workspace):
    (cli.cwd / "q.sql").write_bytes(b"\xef\xbb\xbf-- why\r\nSELECT 1\r\n")
    (cli.cwd / "wide.sql").write_text("SELECT 1", encoding="utf-16")
    cli("sql", "--file", "q.sql").expect(0)
    cli("sql", "--file", "-", input="SELECT 2").expect(0)
    cli("sql", "--file", "wide.sql").expect(2, "not UTF-8")
    cli("sql", "--file", "-", input=" \n").expect(2, "empty")
    cli("sql", "SELECT 3", "--file", "q.sql").expect(2, "either")
    cli("sql", "SELECT 3", "--format", "xml").expect(2, "table, csv or json")
    cli("sql", "SELECT 3", "--format", "csv", "--json").expect(2, "contradicts")
    assert [statement.text for statement in workspace.sql.statements] == ["-- why\r\nSELECT 1\r\n", "SELECT 2"]


def test_standard_input_may_be_a_socket(cli, workspace):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b"SELECT 2")
        ours.shutdown(socket.SHUT_WR)
        cli("sql", "--file", "-", stdin=theirs).expect(0)
    assert workspace.sql.statements[0].text == "SELECT 2"


def test_the_warehouse_is_the_option_else_the_setting_and_never_a_guess(project, workspace, warehouse):
    large = workspace.sql.add_warehouse("large")
    project.run("sql", "SELECT 1").expect(2, "--warehouse", warehouse, large)
    project.set(warehouse_id=large, catalog="shop", schema="gold")
    project.run("sql", "SELECT 1").expect(0)
    project.run("sql", "SELECT 1", "--warehouse", "small", "--schema", "raw").expect(0)
    project.run("sql", "SELECT 1", "--warehouse", f"{workspace.url}/sql/warehouses/{warehouse}").expect(0)
    sent = [
        [statement.body[key] for key in ("warehouse_id", "catalog", "schema")] for statement in workspace.sql.statements
    ]
    assert sent == [[large, "shop", "gold"], [warehouse, "shop", "raw"], [warehouse, "shop", "gold"]]


def test_changes_are_logged_without_their_text_and_queries_are_not(project, workspace):
    project.run("sql", " select 1").expect(0)
    project.run("sql", "DELETE FROM t WHERE secret = 'hunter2'").expect(0, "succeeded")
    assert [line[2:] for line in project.ops_log] == [
        ["SQL", "dev", f"statement {workspace.sql.statements[1].id}", "ok"]
    ]


def test_a_failed_statement_gives_the_warehouses_message(cli, workspace):
    workspace.sql.answer("nope", error="[TABLE_OR_VIEW_NOT_FOUND] nope")
    assert "TABLE_OR_VIEW_NOT_FOUND" in cli("sql", "SELECT * FROM nope", "--json").expect(1).json["error"]


def test_csv_is_safe_in_a_spreadsheet_and_numbers_stay_numbers(cli, workspace):
    formulas = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "-"]
    plain = ["-5", "+1.5", "-1.0E-10", "-Infinity", "a=b", 'say "hi", twice\nover', "x;=1", "007"]
    workspace.sql.answer("SELECT", {"=name": "STRING"}, [[text] for text in formulas + plain])
    out = cli("sql", "SELECT 1", "--format", "csv").expect(0).out
    assert parse_csv(out) == [["'" + text] for text in ["=name", *formulas]] + [[text] for text in plain]
    assert "\n-5\n" in out and '\n"x;=1"\n' in out


def test_csv_tells_null_from_empty_and_has_no_blank_line(cli, workspace):
    workspace.sql.answer("two", {"a": "STRING", "b": "STRING"}, [[None, ""], ["null", None]])
    workspace.sql.answer("one", {"a": "STRING"}, [[None]])
    assert cli("sql", "two", "--format", "csv").out == 'a,b\n,""\nnull,\n'
    assert cli("sql", "one", "--format", "csv").out == 'a\n""\n'


@BOTH_WAYS
def test_json_has_exact_values_and_keeps_repeated_columns(cli, workspace, way):
    columns = [("id", "LONG"), ("id", "STRING"), ("id_2", "DECIMAL"), ("x", "DOUBLE"), ("ok", "BOOLEAN")]
    rows = [[str(2**63 - 1), "007", "1.10", "1.0E-3", "true"], [None, "", None, "NaN", "false"]]
    workspace.sql.answer("SELECT", columns, rows)
    assert cli("sql", "SELECT 1", "--json", *way).expect(0).json == [
        {"id": 2**63 - 1, "id_3": "007", "id_2": "1.10", "x": 0.001, "ok": True},
        {"id": None, "id_3": "", "id_2": None, "x": "NaN", "ok": False},
    ]


def test_any_text_survives(cli, workspace):
    generator, alphabet = random.Random(1), 'a ,;"\\/[]\n\r\t\b\f\0\x1b\x7fé日😀\u2028'
    rows = [["x" + "".join(generator.choices(alphabet, k=generator.randrange(9))) for _ in "ab"] for _ in range(500)]
    workspace.sql.answer("SELECT", {"a": "STRING", "b": "STRING"}, rows, chunk_rows=200)
    assert [list(row.values()) for row in cli("sql", "SELECT 1", "--format", "json").expect(0).json] == rows
    assert parse_csv(cli("sql", "SELECT 1", "--format", "csv").expect(0).out)[1:] == rows


def test_an_inline_value_is_not_cut_at_a_nul(cli, workspace):
    workspace.sql.answer("SELECT", {"a": "STRING"}, [["a\0b\\u0000"]])
    assert cli("sql", "SELECT 1", "--json", "--inline").expect(0).json == [{"a": "a\ufffdb\\u0000"}]


def test_rows_pass_through_the_folder_that_tmpdir_names(cli, numbers):
    cli("sql", "SELECT 1", env={"TMPDIR": cli.cwd / "missing"}).expect(1, "TMPDIR", "sql get")


def test_no_rows_is_a_header_or_an_empty_array(cli, workspace):
    workspace.sql.answer("SELECT", {"n": "INT"})
    assert cli("sql", "SELECT 1", "--format", "csv").expect(0).out == "n\n"
    assert cli("sql", "SELECT 1", "--json").expect(0).json == cli("sql", "VACUUM t", "--json").expect(0).json == []
    assert cli("sql", "VACUUM t").expect(0).out == ""


@BOTH_WAYS
def test_every_chunk_arrives_once_through_a_bad_network(cli, workspace, numbers, way):
    workspace.inject([faults.cut_off, faults.reset, faults.error(503)], "cloud-storage/results", skip=1)
    workspace.inject([faults.cut_json, faults.throttled()], "result/chunks/*")
    assert cli("sql", "SELECT 1", "--format", "csv", *way).expect(0).out == numbers
    assert len(workspace.sql.statements) == 1


@BOTH_WAYS
def test_chunks_that_only_the_manifest_counts_arrive_too(cli, workspace, numbers, way):
    workspace.sql.answer("SELECT", {"n": "INT"}, [[str(n)] for n in range(10)], chunk_rows=3, chained=False)
    assert cli("sql", "SELECT 1", "--format", "csv", *way).expect(0).out == numbers
    workspace.inject(faults.reply(200, {}), "result/chunks/2")
    cli("sql", "SELECT 1", "--format", "csv", *way).expect(1, "chunk 2 of the result is missing")


def test_a_result_past_the_inline_limit_needs_one_execution(cli, workspace):
    workspace.sql.answer("SELECT", {"text": "STRING"}, [["x" * 2**20]] * 34)
    with open(cli.cwd / "out.csv", "wb") as out:
        cli("sql", "SELECT 1", "--format", "csv", stdout=out).expect(0)
    assert (cli.cwd / "out.csv").stat().st_size == len("text\n") + 34 * (2**20 + 1)
    assert len(workspace.sql.statements) == 1


def test_a_workspace_that_has_links_turned_off_gives_the_rows_itself(cli, workspace, numbers):
    refusal = faults.error(400, "BAD_REQUEST", "The EXTERNAL_LINKS disposition is disabled.")
    workspace.inject(refusal, EXECUTE)
    assert cli("sql", "SELECT 1", "--format", "csv").expect(0).out == numbers
    assert [statement.inline for statement in workspace.sql.statements] == [True]


def test_an_expired_link_is_renewed(cli, workspace, numbers):
    workspace.before(lambda request: workspace.sql.links.clear(), "cloud-storage/results", skip=2)
    assert cli("sql", "SELECT 1", "--format", "csv").expect(0).out == numbers


@pytest.mark.speed(50)
@pytest.mark.parametrize("trouble", ["none", "expired", "unreachable"])
def test_links_are_never_printed(cli, workspace, numbers, trouble):
    if trouble == "expired":
        workspace.before(lambda request: workspace.sql.links.clear(), "cloud-storage/results", times=100)
    if trouble == "unreachable":
        workspace.inject(faults.reset, "cloud-storage/results", times=100)
    result = cli("sql", "SELECT 1", "-v").expect({"none": 0, "expired": 1, "unreachable": 4}[trouble])
    text = result.text + cli("sql", "cancel", workspace.sql.statements[0].id, "--json").expect(0).text
    assert workspace.requests("cloud-storage/results")
    assert not any(secret in text for secret in ("cloud-storage/results", "signature", "decryption-key"))


@pytest.mark.parametrize("fault", [faults.cut_json, faults.reply(200, b"[]"), faults.reply(200, b'[["1","2"]]')])
def test_a_damaged_chunk_fails_and_the_rows_can_be_fetched_again(cli, workspace, numbers, fault):
    workspace.inject(fault, "cloud-storage/results", skip=1)
    result = cli("sql", "SELECT 1", "--json").expect(1, "incomplete")
    assert not result.out.rstrip().endswith("]")
    (statement,) = workspace.sql.statements
    assert f"sql get {statement.id}" in result.err
    assert cli("sql", "get", statement.id, "--format", "csv").expect(0).out == numbers


@pytest.mark.parametrize("limit", [["--row-limit", 5], ["--byte-limit", 40]])
def test_truncation_is_said(cli, numbers, limit):
    assert len(cli("sql", "SELECT 1", "--json", *limit).expect(0, "truncated").json) == 5


def test_truncation_that_nobody_asked_for_is_a_failure(cli, workspace, numbers):
    workspace.after(lambda request: setattr(workspace.sql.statements[0], "truncated", True), EXECUTE)
    cli("sql", "SELECT 1").expect(1, "truncated")


def test_a_closed_pipe_ends_the_download(cli, workspace):
    workspace.sql.answer("SELECT", {"text": "STRING"}, [["x" * 2**17]] * 3, chunk_rows=1)
    with subprocess.Popen(["true"], stdin=subprocess.PIPE) as reader:
        reader.wait()
        cli("sql", "SELECT 1", "--format", "csv", stdout=reader.stdin).expect(1, "cannot write")
    assert len(workspace.requests("cloud-storage/results")) == 1


@pytest.mark.parametrize("fault", [faults.lost_reply, faults.error(503)])
def test_a_statement_is_never_resent_blindly(cli, workspace, fault):
    workspace.inject(fault, EXECUTE)
    cli("sql", "INSERT INTO t VALUES (1)").expect(4, "unknown", "query history")
    assert len(workspace.requests(EXECUTE)) == 1


@pytest.mark.speed(2)
def test_a_signal_or_the_timeout_cancels_the_statement(cli, workspace):
    workspace.sql.answer("slow", seconds=FOREVER)
    process = cli.start("sql", "slow")
    process.wait_until(lambda: workspace.sql.statements)
    process.signal(signal.SIGINT)
    process.wait().expect(130, workspace.sql.statements[0].id)
    cli("sql", "slow", "--timeout", 1).expect(1, "timed out")
    assert [statement.state for statement in workspace.sql.statements] == ["CANCELED", "CANCELED"]


def test_a_statement_is_left_going_and_then_fetched_or_cancelled(cli, workspace):
    workspace.sql.answer("slow", {"n": "INT"}, [["42"]], seconds=FOREVER)
    first, second = (cli("sql", "slow", "--no-wait", "--json").expect(0).json["statement_id"] for _ in range(2))
    cli("sql", "get", first).expect(4, "still RUNNING", "--wait")
    waiting = cli.start("sql", "get", first, "--wait")
    cli("sql", "cancel", second).expect(0, "CANCELED")
    cli("sql", "get", second).expect(1, "CANCELED")
    workspace.sql.find(first).finish()
    waiting.wait().expect(0, "42")
    cli("sql", "get", "no/such").expect(3, "not found")


def test_a_marker_cannot_be_bound_twice_under_different_types(cli, workspace):
    cli("sql", "SELECT :day", "--param", "day=1", "--param", "day:INT=2").expect(2, "'day' twice")
    assert workspace.log == []
