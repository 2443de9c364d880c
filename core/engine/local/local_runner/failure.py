"""An exception as the user should see it: in their own files, without the runner's frames."""

from __future__ import annotations

import json
import os
import re
import traceback

from .job import CannotRun, Outcome
from .spark import needs_pyspark

RUNNER = os.path.dirname(os.path.abspath(__file__))


def hide_runner(report: traceback.TracebackException | None) -> None:
    while report:
        report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(RUNNER)]
        report = report.__cause__ or report.__context__


def name_origins(text: str, snapshot: str) -> str:
    """Replaces the paths of files in the snapshot with those of their sources."""
    with open(os.path.join(snapshot, "origins.json"), encoding="utf-8", errors="replace") as file:
        origins = json.load(file)
    copied = re.escape(os.path.join(snapshot, "files", "")) + r"""([^"')\n]*)"""
    return re.sub(copied, lambda path: origins.get(path[1], path[0]), text)


def explain(error: BaseException) -> tuple[str, str]:
    """The message and the hint."""
    if isinstance(error, NameError) and re.match(r"name '(spark|sc)' is not defined", str(error)):
        error = needs_pyspark(str(error).split()[1])
    elif isinstance(error, ModuleNotFoundError) and error.name == "pyspark":
        error = needs_pyspark("import pyspark")
    if isinstance(error, CannotRun):
        return str(error), error.hint
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SystemExit):
        return message, "To end a notebook early and succeed, call dbutils.notebook.exit(value)."
    return message, ""


def describe_failure(error: BaseException, snapshot: str) -> Outcome:
    report = traceback.TracebackException.from_exception(error)
    hide_runner(report)
    trace = "".join(report.format()).replace(f"{__package__}.job.", "").replace(f"{__package__}.dbutils.", "")
    message, hint = explain(error)
    outcome: Outcome = {"error": name_origins(message, snapshot), "trace": name_origins(trace, snapshot)}
    return {**outcome, "hint": hint} if hint else outcome
