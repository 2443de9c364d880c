"""What a step printed: in the run's reports, from `logs`, and from `runs output`."""

import json
import shutil
import signal
from xml.etree import ElementTree

import pytest

from declared import Shop, condition, loop, notebook, task
from journals import LAYER, journals
from workspace import FOREVER, TOKEN, Behaviour, Cell, fails, faults
from workspace.export_page import page_of, table

ROWS = table(["country", "orders"], [["DE", 12], ["日本", None], [{"a": [1]}, 9007199254740993]], overflow=True)
LOAD = [
    Cell("%md\n# Orders"),
    Cell("import os", seconds=2),
    Cell("rows = read()\nprint(len(rows))", ["read 12 rows\n"], seconds=65, title="Read the orders"),
    Cell("%sql\nSELECT * FROM orders", [ROWS], seconds=3),
]
LOAD_TEXT = """\
--- cell 2 (import os), 2s ---
--- cell 3 (Read the orders), 1m 05s ---
read 12 rows
--- cell 4 (SELECT * FROM orders), 3s ---
country    orders
DE         12
日本       NULL
{"a":[1]}  9007199254740993
(the table has more)
"""
ERROR = "KeyError: 'day'"
BROKEN = [
    Cell("count()", ["".join(f"line {n}\n" for n in range(100))]),
    Cell("print('about to')\nrow['day']", ["about to\n"], error=ERROR, trace=f"in the cell\n{ERROR}"),
    Cell("never_reached()"),
]
HOSTILE = '\x1b]0;title\x07\x1b[2J<img src=x onerror="alert(1)"> ]]>\n::error::injected ##[error]too'


@pytest.fixture
def shop(bronze):
    """bronze/a prints and succeeds, and bronze/b prints and fails."""
    bronze.workspace.runs.script("bronze/a", Behaviour(cells=LOAD, exit_value="done"))
    bronze.workspace.runs.script("bronze/b", fails(ERROR, cells=BROKEN))
    return bronze


def indented(text):
    return "".join(f"      {line}\n" for line in text.splitlines())


def exports(workspace):
    return workspace.requests("runs/export")


def as_export(content):
    return faults.reply(200, {"views": [{"content": content}]})


def test_a_failure_shows_its_cell_and_the_last_of_its_output(shop, workspace):
    out = shop.run(*LAYER).expect(1).out
    assert indented("  line 99\n  about to\nFailed in cell 2:\n  print('about to')") in out
    assert "Slowest" not in out  # no cell took a second
    assert "line 81\n" in out and "line 80\n" not in out
    assert "never_reached" not in out and "read 12 rows" not in out
    assert len(exports(workspace)) == 1
    command = out.partition("Logs: databricks-run ")[2].splitlines()[0]
    shop.run(*command.split(), environment=None).expect(0, "line 0\n", "FAILED ---", "in the cell")


def test_a_run_that_succeeds_fetches_nothing(bronze, workspace):
    bronze.run(*LAYER).expect(0)
    assert exports(workspace) == []


@pytest.mark.parametrize("flags", [(), ("--single-run",)])
def test_show_output_shows_every_step_in_order(shop, flags):
    out = shop.run(*LAYER, "--show-output", *flags).expect(1).out
    assert out.index(indented(LOAD_TEXT)) < out.index("[2/3]") < out.index("line 0\n") < out.index("[3/3]")
    assert "Slowest: cell 3 (Read the orders), 1m 05s; cell 4 (SELECT * FROM orders), 3s; cell 2" in out


def test_the_json_report_has_the_cells_and_the_split_of_the_time(bronze, workspace):
    workspace.runs.default = Behaviour(queued=2, pending=3, seconds=1, cells=LOAD)
    (step,) = bronze.run("bronze/a", "--json", "--show-output").expect(0).json["notebooks"]
    assert [step[f"{part}_ms"] for part in ("queued", "starting", "running")] == pytest.approx([200, 300, 100], abs=2)
    assert [cell["duration_ms"] for cell in step["cells"]] == [2000, 65000, 3000]
    assert step["cells"][2]["outputs"][0]["rows"][1] == ["日本", None]


@pytest.mark.speed(2)
def test_a_step_that_waited_says_for_how_long(bronze, workspace):
    workspace.runs.script("bronze/a", Behaviour(queued=1, pending=2))
    assert bronze.run(*LAYER).expect(0, "Time: queued 0.5s, starting 1s, running 0.1s\n").out.count("Time:") == 1


def test_logs_takes_a_step_or_shows_all_that_ran(shop):
    shop.run(*LAYER).expect(1)
    for name in ("bronze/a", "a", "bronze/a.py"):
        assert shop.run("logs", name, environment=None).expect(0).out.partition("\n")[2] == LOAD_TEXT + "Result: done\n"
    assert shop.run("logs", "--json").expect(0).statuses == {"bronze/a": "succeeded", "bronze/b": "failed"}
    shop.run("logs", "bronze/c").expect(2, "no step 'bronze/c' has run", "bronze/a, bronze/b")


def test_logs_finds_the_latest_run_of_the_step_unless_given_an_id(bronze, workspace):
    bronze.run("logs").expect(2, "nothing has been run")
    workspace.runs.script("bronze/a", *(Behaviour(cells=[Cell("go()", [text])]) for text in ("first", "second")))
    first = bronze.run("bronze/a", "--json").json["id"]
    bronze.run("bronze/a").expect(0)
    bronze.run("bronze/b").expect(0)
    bronze.run("logs", "bronze/a").expect(0, "\nsecond\n")
    bronze.run("logs", "bronze/a", "--id", first).expect(0, "\nfirst\n")


def test_logs_from_a_fresh_checkout_shows_what_another_machine_ran(project, workspace):
    project.source("bronze/a")
    workspace.runs.default = Behaviour(cells=LOAD)
    project.run(*LAYER, "--deploy").expect(0)
    shutil.rmtree(project.root / ".databricks-run")
    project.run("logs", "a").expect(0, LOAD_TEXT)


def test_logs_of_a_reused_step_are_those_of_its_success(shop):
    shop.run(*LAYER).expect(1)
    shop.run(*LAYER, "--changed").expect(1, "REUSED")
    shop.run("logs", "a").expect(0, "SUCCESS in an earlier run", LOAD_TEXT)


def test_logs_and_attach_find_the_output_of_a_run_that_nobody_followed(shop, workspace):
    workspace.runs.hold("bronze/a", cells=LOAD)
    shop.run("bronze/a", "--no-wait").expect(0)
    shop.run("logs").expect(0, "no results yet")
    workspace.runs.release()
    shop.run("logs").expect(0, LOAD_TEXT)
    for _ in ("while the journal is open", "once it has ended"):
        shop.run("attach", "--show-output").expect(0, indented(LOAD_TEXT))


def test_runs_output_shows_the_cells_and_keeps_a_lone_result_for_scripts(shop, cli, workspace):
    shop.run(*LAYER, "--single-run").expect(1)
    (run,) = workspace.runs.all
    assert LOAD_TEXT in cli("runs", "output", run.id).expect(0, "about to").out
    alone = cli("runs", "output", run.attempts[0].id).expect(0, LOAD_TEXT)
    assert alone.out == "done\n"
    assert len(cli("runs", "output", run.attempts[0].id, "--json").json["cells"]) == 3


def test_the_local_engine_gives_all_that_it_kept(project):
    project.source("bronze/a", "print('first')\nprint('filler\\n' * 20000)\nprint('last')\n")
    project.run("bronze/a", environment="local").expect(0)
    project.run("logs", "a", environment=None).expect(0, "\nfirst\n", "\nlast\n")
    for log in (project.root / ".databricks-run").rglob("output.log"):
        log.unlink()
    project.run("logs", environment=None).expect(3, "no longer on this machine")


def test_each_kind_of_result_is_shown_as_text(bronze, workspace):
    results = [
        {"type": "html", "data": '<div class="ansiout">it&#39;s old\n</div>'},
        {"type": "mimeBundle", "data": {"text/plain": "a frame", "text/html": "<table>"}},
        {"type": "mimeBundle", "data": {"text/plain": "<Figure>", "image/png": "AAAA"}},
        {"type": "htmlSandbox", "data": "<script>draw()</script>"},
        {"type": "hologram"},
        {"type": "exit", "data": "bye"},
        "10%\r50%\r100%\r\n",
    ]
    workspace.runs.default = Behaviour(cells=[Cell("show()", results)])
    shown = "it's old\na frame\n[an image]\n[HTML]\n[output of another kind]\n100%\n"
    bronze.run("bronze/a", "--show-output").expect(0, indented(shown) + "\n=== SUMMARY")


@pytest.mark.speed(4)
def test_results_that_lag_behind_the_run_are_waited_for(shop, workspace):
    workspace.runs.results_lag = 2
    shop.run("bronze/b").expect(1, "about to")
    workspace.runs.results_lag = FOREVER
    shop.run("bronze/b").expect(1, "no results yet", "Traceback")


TROUBLES = {
    "refused": faults.error(403, "PERMISSION_DENIED", "No."),
    "failing": faults.error(),
    "late": faults.stall,
    "huge": faults.reply(200, b" " * 33 * 2**20),
    "countless values": as_export(page_of({"commands": [], "data": [1] * 1_100_000})),
    "another page": as_export("<html>A new format</html>"),
    "another model": as_export(page_of({"cells": []})),
    "no views": faults.reply(200, {}),
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_page_that_cannot_be_had_costs_only_the_output(shop, workspace, trouble):
    workspace.inject(TROUBLES[trouble], "runs/export", times=FOREVER)
    shop.run("bronze/a", "--show-output").expect(0, "The output is missing", "Result: done")


def test_logs_fails_if_it_has_no_output_to_show(shop, workspace):
    workspace.inject(TROUBLES["refused"], "runs/export", times=FOREVER)
    shop.run("bronze/b").expect(1, "The output is missing: No.", "Traceback")
    shop.run("logs").expect(3, "The output is missing: No.", "Traceback")


@pytest.mark.speed(1)
def test_no_step_waits_for_a_page_and_a_signal_then_changes_no_verdict(bronze, workspace):
    stalled = workspace.inject(faults.stall, "runs/export", times=FOREVER)
    process = bronze.start(*LAYER, "--show-output")
    process.wait_until(lambda: len(stalled.hits) == 3 and bronze.ops_log)
    assert "[1/3]" not in process.out
    process.signal(signal.SIGINT)
    assert process.wait().expect(0, "Succeeded: 3").out.count("it was not waited for") == 3


def test_output_stays_text_in_every_report_and_secrets_are_hidden(bronze, workspace):
    password = "hunter2-hunter2"
    text = f"{HOSTILE} {TOKEN[:9]}\x1b[1m{TOKEN[9:]} {password}"
    cell = Cell(text, [text, table([text], [[text], ["::error::in a table"]])], title=text, error="boom", trace=text)
    workspace.runs.default = fails(cells=[cell])
    summary = bronze.write("summary.md", "")
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": summary}
    flags = ("--show-output", "--html", "report.html", "--junit", "junit.xml", "--param", f"db_password={password}")
    printed = bronze.run("bronze/a", *flags, env=env).expect(1, "<img src=x").text
    files = "".join((bronze.root / name).read_text() for name in ("report.html", "junit.xml", "summary.md"))
    assert password not in printed + files

    printed += bronze.run("logs", env=env).expect(0, "injected").text
    printed += bronze.run("runs", "output", workspace.runs.all[0].id, env=env).expect(0, "injected").text
    commands = [line for line in printed.splitlines() if line.lstrip().startswith("::") or "##[" in line]
    assert [command.partition("::")[2][:20] for command in commands] == ["error title=bronze/a"]
    assert TOKEN not in printed + files and "\x1b" not in printed + files and "<img" not in files
    assert (
        '<img src=x onerror="alert(1)"> ]]>' in ElementTree.parse(bronze.root / "junit.xml").find(".//system-out").text
    )
    assert all("injected" not in path.read_text() for path in journals(bronze))


def test_a_page_keeps_the_end_of_a_long_output(bronze, workspace):
    long_table = table(["n"], [[n] for n in range(20_000)])
    workspace.runs.default = Behaviour(cells=[Cell("a()", [long_table, "the start" + "é" * 200_000 + "the end"])])
    bronze.run("bronze/a", "--html", "report.html").expect(0)
    page = (bronze.root / "report.html").read_text()
    assert "the end" in page and "the start" not in page and "Earlier output is left out" in page
    assert len(page) < 50_000
    bronze.run("logs").expect(0, "the start", "\n19999\n")


def test_a_long_table_keeps_its_titles_and_does_not_push_out_the_text_before_it(bronze, workspace):
    outputs = ["what matters", table(["amount"], [[n] for n in range(20_000)])]
    workspace.runs.default = fails(cells=[Cell("a()", outputs, error=ERROR)])
    bronze.run("bronze/a").expect(1, indented("  what matters\n  amount\n  0"), "  9\n        (the table has more)")


@pytest.fixture
def job(tmp_path, cli, workspace):
    shop = Shop(tmp_path / "job", cli, workspace)
    shop.write("src/script.py", "print(1)\n")
    script = task("script", "check:true", spark_python_task={"python_file": "src/script.py"}, job_cluster_key="main")
    shop.define(notebook("a"), condition("check", "a"), script, loop("each", "a"))
    workspace.runs.script("a", Behaviour(cells=LOAD))
    workspace.runs.script("script", Behaviour(logs="from the script\n"))
    workspace.runs.script("each_one", Behaviour(cells=[Cell("one()", ["fine"])]), fails(ERROR, cells=BROKEN))
    return shop


def test_a_declared_job_shows_the_output_of_notebooks_scripts_and_loops(job):
    result = job.run("--show-output", "--html", "report.html")
    result.expect(1, indented(LOAD_TEXT), "from the script", "iteration 1, cell 1 (one())", "Failed in iteration 2")
    assert "missing" not in result.text
    job.command("logs", "script").expect(0, "\nfrom the script\n")
    job.command("logs", "each").expect(0, "fine", "about to")
    job.command("runs", "output", job.workspace.runs.all[0].id).expect(0, LOAD_TEXT, "from the script", "about to")
    graph = ElementTree.fromstring("<svg" + (job.root / "report.html").read_text().split("<svg")[1].split("</div>")[0])
    assert sorted(title.text for title in graph.iter("title")) == ["a", "check", "each", "script"]
    assert len(graph.findall("path")) == 3 and graph.find("text").text == "true"


def test_of_a_long_loop_only_the_iterations_that_failed_are_read(job, workspace):
    job.define(task("each", for_each_task={**loop("each")["for_each_task"], "inputs": json.dumps(list(range(120)))}))
    workspace.runs.script("each_one", Behaviour(seconds=0))
    workspace.runs.script("each_one", fails(ERROR, cells=BROKEN), where={"item": "110"})
    job.run().expect(1, "Failed in iteration 111")
    assert len(exports(workspace)) == 1
