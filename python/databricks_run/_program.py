"""Finds the program and runs it to its end, or stops it."""

from __future__ import annotations

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ._report import RunError

Log = Callable[[str], object]

NAME = "databricks-run"
MOST_ERRORS_SHOWN = 5


def program_path() -> str:
    """$DATABRICKS_RUN_BINARY, else the program that was installed with this module, else its name, for PATH."""
    if chosen := os.environ.get("DATABRICKS_RUN_BINARY"):
        return chosen
    site = os.path.dirname(os.path.dirname(__file__))
    # After `pip install --target`, bin is beside the package. Otherwise that is in PREFIX/lib/python3.N/site-packages.
    for prefix in (".", "../../.."):
        path = os.path.normpath(os.path.join(site, prefix, "bin", NAME))
        if os.path.isfile(path):
            return path
    return NAME


def to_stderr(line: str) -> None:
    print(line, file=sys.stderr)


class Execution(threading.Thread):
    """One run of the program. A signal handler's exception never reaches this thread, so it cannot lose the process."""

    def __init__(self, arguments: list[str], environ: Mapping[str, str | None]) -> None:
        super().__init__(name=NAME, daemon=True)
        self.command = [program_path(), *arguments]
        # Given our id, the program takes our death for a SIGTERM.
        merged = {**os.environ, **environ, "DATABRICKS_RUN_CALLER": str(os.getpid())}
        self.environ = {name: value for name, value in merged.items() if value is not None}
        self.output = b""
        self.failure: Exception | None = None
        self.process: subprocess.Popen[bytes] | None = None
        self._is_stopped = False
        self._starting = threading.Lock()
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._has_ended = False

    def run(self) -> None:
        try:
            with self._starting:
                if self._is_stopped:
                    return
                # In a session of its own it gets a Ctrl-C only from us. Twice would end its wait for the cancel.
                self.process = subprocess.Popen(
                    self.command,
                    env=self.environ,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                )
            self._read_to_end(self.process)
        except Exception as failure:
            self.failure = failure
        finally:
            self._has_ended = True
            self._lines.put(None)

    def _read_to_end(self, process: subprocess.Popen[bytes]) -> None:
        def read_progress() -> None:
            for line in process.stderr or ():
                self._lines.put(line.decode(errors="replace").rstrip("\n"))

        with process:
            reader = threading.Thread(target=read_progress, daemon=True)
            reader.start()
            self.output = b"".join(process.stdout or ())
            reader.join()

    def progress(self) -> Iterator[str]:
        """The lines of standard error that have not been given yet, until the program ends."""
        while not (self._has_ended and self._lines.empty()):
            if (line := self._lines.get()) is not None:
                yield line

    def stop(self) -> bool:
        """Has the program cancel its runs. False if it has not started, which it then never does."""
        with self._starting:
            self._is_stopped = True
        if self.process:
            self.process.terminate()
        return self.process is not None


def call(arguments: list[str], environ: Mapping[str, str | None], log: Log | None) -> Any:
    execution = Execution(arguments, environ)
    last_line = ""
    try:
        execution.start()
        for last_line in execution.progress():
            if log:
                log(last_line)
    except BaseException:
        _cancel(execution, log)
        raise
    if not execution.process or execution.failure:
        raise execution.failure or AssertionError("the program did not start")
    return _outcome(execution.process.returncode, execution.output, last_line)


def _cancel(execution: Execution, log: Log | None) -> None:
    if not execution.stop():
        return
    try:
        for line in execution.progress():
            with contextlib.suppress(Exception):  # the log may be what failed
                if log:
                    log(line)
    except BaseException:
        execution.stop()  # as for a second Ctrl-C, it sends its cancels and does not wait for their confirmation
        raise


def _outcome(status: int, output: bytes, last_line: str) -> Any:
    exit_code = status if status >= 0 else 128 - status
    text = output.decode(errors="replace")
    try:
        report = json.loads(text) if text or exit_code else None
    except ValueError:
        message = f"{NAME} ended with exit code {exit_code} and without a JSON report. {last_line}".strip()
        raise RunError(message, exit_code, {"status": "unknown", "error": message}) from None
    if exit_code == 0:
        return report
    fields = report if isinstance(report, dict) else {}
    errors = [f"{step['name']}: {step['error']}" for step in fields.get("notebooks", ()) if "error" in step]
    summary = fields.get("error") or f"{NAME} ended with exit code {exit_code}. {last_line}".strip()
    raise RunError("\n".join([str(summary), *errors[:MOST_ERRORS_SHOWN]]), exit_code, report)
