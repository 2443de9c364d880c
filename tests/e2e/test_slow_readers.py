"""A reader who does not read holds up neither the work nor a signal, and loses nothing."""

import contextlib
import os
import pty
import select
import signal
import termios

import pytest

from support import Capture, wait_until
from watching import LISTENING, ended_run, listening_port, send, told, webhook
from workspace import FOREVER, Behaviour, fails

BRONZE = ("--layer", "bronze")
LONG_RESULT = "\n".join(["x" * 1900] * 40)  # more than a pipe holds, and all of it is shown
STREAMS = pytest.mark.parametrize("streams", [["stdout"], ["stderr"], ["stdout", "stderr"]], ids="+".join)


class Pipe:
    """A pipe that nobody reads until told to."""

    def __init__(self):
        self.reader, self.writer = os.pipe()
        self.capture = None

    def fill(self):
        os.set_blocking(self.writer, False)
        with contextlib.suppress(BlockingIOError):
            while True:
                os.write(self.writer, b"\0" * 4096)
        os.set_blocking(self.writer, True)
        return self

    def to(self, streams):
        return dict.fromkeys(streams, self.writer)

    def is_full(self):
        return not select.select([], [self.writer], [], 0)[1]

    def read(self):
        """All that is written until the command ends."""
        if not self.capture:
            os.close(self.writer)
            self.capture = Capture(self.reader)
        wait_until(lambda: not self.capture.thread.is_alive(), "the end of the output")
        return str(self.capture).lstrip("\0")


@pytest.fixture
def pipe(cli):
    pipe = Pipe()
    yield pipe
    cli.close()
    pipe.read()


def interrupt(process, number=signal.SIGINT):
    process.signal(number)
    return process.wait().expect(128 + number)


def test_a_signal_cancels_after_a_result_has_filled_the_pipe(bronze, workspace, pipe):
    workspace.runs.script("bronze/a", Behaviour(exit_value=LONG_RESULT))
    workspace.runs.hold("bronze/b")
    process = bronze.start_until("bronze/b", *BRONZE, stdout=pipe.writer)
    process.wait_until(pipe.is_full)
    assert os.get_blocking(pipe.writer)
    assert "cancel" in interrupt(process).err.lower()
    assert [run.result for run in workspace.runs.all] == ["SUCCESS", "CANCELED"]
    assert [line[-1] for line in bronze.ops_log] == ["fail"]


@STREAMS
@pytest.mark.parametrize("flags", [[], ["--json", "--verbose"]], ids=["text", "json"])
def test_a_signal_cancels_whichever_stream_is_blocked(bronze, workspace, pipe, streams, flags):
    workspace.runs.hold("bronze/b")
    interrupt(bronze.start_until("bronze/b", *BRONZE, *flags, **pipe.fill().to(streams)), signal.SIGTERM)
    assert [run.result for run in workspace.runs.all] == ["SUCCESS", "CANCELED"]
    assert [line[-1] for line in bronze.ops_log] == ["fail"]


def test_a_signal_cancels_on_a_stopped_terminal(bronze, workspace):
    workspace.runs.hold("bronze/b")
    keyboard, screen = pty.openpty()
    termios.tcflow(screen, termios.TCOOFF)  # as Ctrl-S does
    interrupt(bronze.start_until("bronze/b", *BRONZE, stdout=screen, stderr=screen))
    os.close(screen)
    os.close(keyboard)
    assert [run.result for run in workspace.runs.all] == ["SUCCESS", "CANCELED"]
    assert [line[-1] for line in bronze.ops_log] == ["fail"]


@pytest.mark.parametrize("blocking", [True, False], ids=["blocking", "non-blocking"])
def test_the_pipeline_goes_on_and_a_late_reader_gets_everything_in_order(bronze, workspace, pipe, blocking):
    workspace.runs.script("bronze/c", fails("KeyError"))
    for name in "ab":
        workspace.runs.script(f"bronze/{name}", Behaviour(exit_value=LONG_RESULT.replace("x", name)))
    os.set_blocking(pipe.fill().writer, blocking)
    process = bronze.start(*BRONZE, "--verbose", **pipe.to(["stdout", "stderr"]))
    process.wait_until(lambda: bronze.ops_log, "the pipeline's end")
    assert process.running
    text = pipe.read()
    process.wait().expect(1)
    assert text.count("a" * 1900) == text.count("b" * 1900) == 40
    # The first and the last are on standard error, and the rest on standard output.
    marks = ["runs/get-output", "a" * 1900, "b" * 1900, "=== SUMMARY ===", "To continue from here"]
    assert sorted(marks, key=text.index) == marks


@STREAMS
def test_a_signal_ends_the_wait_at_the_end(bronze, pipe, streams):
    process = bronze.start(*BRONZE, "--verbose", **pipe.fill().to(streams))
    process.wait_until(lambda: bronze.ops_log, "the pipeline's end")
    interrupt(process)
    assert [line[-1] for line in bronze.ops_log] == ["ok"]


def test_a_reader_who_keeps_up_gets_a_long_document_after_a_signal(bronze, workspace):
    workspace.runs.script("bronze/a", Behaviour(exit_value=LONG_RESULT * 4))
    workspace.runs.hold("bronze/b")
    result = interrupt(bronze.start_until("bronze/b", *BRONZE, "--json"))
    assert result.json["notebooks"][0]["result"] == LONG_RESULT * 4


def test_a_job_run_is_cancelled(project, workspace, pipe):
    workspace.jobs.add("nightly")
    workspace.runs.hold("*")
    process = project.start("jobs", "run", "nightly", **pipe.fill().to(["stdout", "stderr"]))
    process.wait_until(lambda: workspace.requests("runs/get"))
    interrupt(process)
    assert workspace.runs.all[0].result == "CANCELED"
    assert [line[-1] for line in project.ops_log] == ["fail"]


def test_an_update_is_stopped(project, workspace, pipe):
    pipeline = workspace.pipelines.add("orders")
    pipeline.hold()
    process = project.start("pipelines", "start", "orders", **pipe.fill().to(["stdout", "stderr"]))
    process.wait_until(lambda: pipeline.updates)
    interrupt(process)
    assert pipeline.updates[0].state == "CANCELED"
    assert [line[-1] for line in project.ops_log] == ["fail"]


def test_a_statement_is_cancelled(cli, workspace, pipe):
    workspace.sql.add_warehouse("small", "RUNNING")
    workspace.sql.answer("slow", seconds=FOREVER)
    process = cli.start("sql", "slow", "--verbose", **pipe.fill().to(["stdout", "stderr"]))
    process.wait_until(lambda: workspace.sql.statements)
    interrupt(process)
    assert workspace.sql.statements[0].state == "CANCELED"


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_rows_are_fetched_no_faster_than_they_are_read_and_a_signal_ends_that(cli, workspace, pipe, form):
    workspace.sql.add_warehouse("small", "RUNNING")
    workspace.sql.answer("SELECT", {"text": "STRING"}, [["x" * 2**17]] * 20, chunk_rows=1)
    process = cli.start("sql", "SELECT 1", "--format", form, stdout=pipe.writer)
    process.wait_until(pipe.is_full)
    interrupt(process).expect(130, "before all of standard output was read")
    assert len(workspace.requests("cloud-storage/results")) < 10


def test_watch_keeps_an_event_that_was_not_written_and_still_answers_webhooks(cli, workspace, pipe, tmp_path):
    job, state = workspace.jobs.add("nightly"), tmp_path / "watch.json"
    cli("watch", "--once", "--state", state).expect(0)
    run = ended_run(workspace, job)
    process = cli.start("watch", "--state", state, "--listen", 0, env=LISTENING, stdout=pipe.fill().writer)
    process.wait_until(lambda: "runSucceeded" in state.read_text())
    assert send(listening_port(process), webhook(run.id)) < 300
    interrupt(process)
    assert pipe.read() == ""
    assert told(cli("watch", "--once", "--state", state).expect(0).out) == [("runSucceeded", run.id)]
