"""A failure's text is readable whatever the server made of it, and an output that is missing is mentioned."""

import html

import pytest

from workspace import FOREVER, Behaviour, Response, fails, faults

FRAMES = "".join(f"\tat org.apache.spark.Job{n}.run(Job.scala:{n})\n" for n in range(250))
LINE = '----> 1 rows.write.saveAsTable("a<b")'
CAUSE = "Caused by: java.io.IOException: the disk's full"
TRACE = f"<command-7> in <module>()\n{LINE}\nPy4JJavaError: Job aborted.\n{FRAMES}{CAUSE}\n{FRAMES}"
MARKUPS = {
    "plain": str,
    "escapes": lambda text: "".join(f"\x1b[0;31m\x1b]8;;file:x\x1b\\{line}\x1b[0m\n" for line in text.splitlines()),
    "html": lambda text: "".join(f'<span class="ansi-red-fg">{html.escape(n)}</span>\n' for n in text.splitlines()),
    "html with breaks": lambda text: '<div class="ansiout">' + html.escape(text).replace("\n", "<br/>") + "</div>",
}


@pytest.mark.parametrize("markup", MARKUPS)
def test_the_notebooks_line_and_the_cause_survive_hundreds_of_java_frames(bronze, workspace, markup):
    write = MARKUPS[markup]
    workspace.runs.default = fails(write("Py4JJavaError: Job aborted."), trace=write(TRACE))
    out = bronze.run("bronze/a").expect(1, "FAILED — Py4JJavaError: Job aborted.\n").out
    for line in ("<command-7> in <module>()", LINE, CAUSE, "\t(247 more Java frames)"):
        assert f"      {line}\n" in out
    assert len(out.splitlines()) < 50
    assert bronze.run("bronze/a", "--json").json["notebooks"][0]["trace"].strip() == TRACE.strip()


def test_a_cause_in_the_middle_of_a_long_trace_is_kept(bronze, workspace):
    plan = "+- Project [id]\n" * 300
    workspace.runs.default = fails(trace=f"{plan}{LINE}\n{plan}{CAUSE}\n{plan}the end")
    assert len(bronze.run("bronze/a").expect(1, LINE, CAUSE, "the end", "lines left out").out.splitlines()) < 200


def test_markup_that_a_plain_trace_quotes_stays(bronze, workspace):
    line = "----> 1 displayHTML('<b>a &amp; b</b>')"
    workspace.runs.default = fails(trace=f"Traceback\n{line}")
    bronze.run("bronze/a").expect(1, line)


@pytest.mark.parametrize(
    "fault",
    [faults.error(403, "PERMISSION_DENIED", "No."), faults.reply(200, b" " * 33 * 2**20)],
    ids=["refused", "too large"],
)
def test_an_output_that_cannot_be_had_is_mentioned_and_changes_no_verdict(bronze, workspace, fault):
    workspace.inject(fault, "runs/get-output", times=FOREVER)
    workspace.runs.script("bronze/b", fails())
    result = bronze.run("bronze/a", "bronze/b", "--json")
    result.expect(1, "bronze/a: its result is missing", "bronze/b: its error and trace are missing")
    assert result.statuses == {"bronze/a": "succeeded", "bronze/b": "failed"}


def test_a_truncated_result_is_mentioned(bronze, workspace):
    workspace.runs.default = Behaviour(exit_value="abc")
    truncated = Response.of({"notebook_output": {"result": "ab", "truncated": True}})
    workspace.inject(lambda *_: truncated, "runs/get-output")
    bronze.run("bronze/a").expect(0, "Result: ab", "has truncated it")


@pytest.mark.parametrize(("language", "code"), [("PYTHON", "rows = [{}]"), ("SQL", "INSERT INTO t VALUES ({}1)")])
def test_a_cell_of_pasted_data_is_a_barrier_and_not_parsed(bronze, language, code):
    bronze.publish("bronze/b", code=code.format("1," * 300_000), language=language)
    notebooks = bronze.run("--layer", "bronze", "--dry-run", "--json").expect(0).json["notebooks"]
    assert [notebook["name"] for notebook in notebooks if "barrier" in notebook] == ["bronze/b"]
