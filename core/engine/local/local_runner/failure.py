"""An exception as the user should see it: in their own files, without the runner's frames."""

from __future__ import annotations

import json
import os
import re
import traceback

from .installation import PACKAGES, is_installed, needs_spark
from .job import CannotRun, Job, Outcome

RUNNER = os.path.dirname(os.path.abspath(__file__))


def hide_runner(report: traceback.TracebackException | None) -> None:
    while report:
        report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith((RUNNER, PACKAGES))]
        report = report.__cause__ or report.__context__


def name_origins(text: str, job: Job) -> str:
    """Replaces the paths of files that were copied with those of their sources."""
    if job.statement:
        return text
    with open(os.path.join(job.snapshot, "origins.json"), encoding="utf-8", errors="replace") as file:
        origins = json.load(file)
    copied = re.escape(os.path.join(job.sources, "")) + r"""([^"')\n]*)"""
    return re.sub(copied, lambda path: origins.get(path[1], path[0]), text)


def explain(error: BaseException) -> tuple[str, str]:
    """The message and the hint."""
    if (
        isinstance(error, NameError)
        and re.match(r"name '(spark|sc)' is not defined", str(error))
        and not is_installed()
    ):
        error = needs_spark(str(error).split()[1])
    elif isinstance(error, ModuleNotFoundError) and error.name in ("pyspark", "delta"):
        error = needs_spark(f"import {error.name}")
    if isinstance(error, CannotRun):
        return str(error), error.hint
    # The frames of an error from Java are in the trace.
    message = re.sub(r"\n\t(at |\.\.\. ).*", "", f"{type(error).__name__}: {error}").removesuffix(": ")
    if isinstance(error, SystemExit):
        return message, "To end a notebook early and succeed, call dbutils.notebook.exit(value)."
    return message, ""


def describe_failure(error: BaseException, job: Job) -> Outcome:
    report = traceback.TracebackException.from_exception(error)
    hide_runner(report)
    trace = "".join(report.format()).replace(f"{__package__}.job.", "").replace(f"{__package__}.dbutils.", "")
    message, hint = explain(error)
    outcome: Outcome = {"error": name_origins(message, job), "trace": name_origins(trace, job)}
    return {**outcome, "hint": hint} if hint else outcome
