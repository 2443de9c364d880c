"""Runs Databricks notebooks from Python, by calling the `databricks-run` program.

    report = databricks_run.run(env="dev", layer="bronze", params={"date": "2027-01-31"})

A call returns the program's JSON report, and raises RunError unless the program exits with 0. If the call is
interrupted, or the calling process is killed, what is running is cancelled.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, cast

from ._arguments import FilePath, Value, to_arguments, to_text
from ._program import Log, call, program_path, to_stderr
from ._report import DeployReport, Report, RunError, Step

__all__ = ["DeployReport", "Report", "RunError", "Step", "command", "deploy", "program_path", "resume", "run"]


def run(
    *,
    env: str | None = None,
    pipeline: bool = False,
    layer: str | Iterable[str] | None = None,
    notebook: str | Iterable[str] | None = None,
    job: FilePath | None = None,
    select: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] | None = None,
    params: Mapping[str, Value] | None = None,
    variables: Mapping[str, Value] | None = None,
    each: Mapping[str, str | Iterable[Value]] | None = None,
    changed: bool = False,
    resume: bool = False,
    deploy: bool = False,
    force: bool = False,
    dry_run: bool = False,
    jobs: int | None = None,
    retries: int | None = None,
    keep_going: bool = False,
    timeout: int | str | timedelta | None = None,
    cluster: str | None = None,
    serverless: bool = False,
    separate_runs: bool = False,
    single_run: bool = False,
    local: bool = False,
    no_start: bool = False,
    no_wait: bool = False,
    show_output: bool = False,
    junit: FilePath | None = None,
    html: FilePath | None = None,
    project: FilePath | None = None,
    profile: str | None = None,
    role: str | None = None,
    args: Sequence[str] = (),
    environ: Mapping[str, str | None] | None = None,
    log: Log | None = to_stderr,
) -> Report:
    """Runs notebooks, a layer, the pipeline or a declared job. Each keyword is the option of that name in --help.

    `params` is --param, and `variables` is --var. `each` has one key, with a list of values or with a text such as
    "2027-01-01..2027-01-31". `args` are further words for the command line. See `command` for `environ` and `log`.
    """
    return cast(Report, _call_with_keywords(["run"], **locals()))


def resume(
    id: str | None = None,
    *,
    env: str | None = None,
    params: Mapping[str, Value] | None = None,
    variables: Mapping[str, Value] | None = None,
    changed: bool = False,
    only_remaining: bool = False,
    deploy: bool = False,
    force: bool = False,
    dry_run: bool = False,
    jobs: int | None = None,
    retries: int | None = None,
    keep_going: bool = False,
    timeout: int | str | timedelta | None = None,
    cluster: str | None = None,
    serverless: bool = False,
    separate_runs: bool = False,
    no_start: bool = False,
    show_output: bool = False,
    junit: FilePath | None = None,
    html: FilePath | None = None,
    project: FilePath | None = None,
    profile: str | None = None,
    role: str | None = None,
    args: Sequence[str] = (),
    environ: Mapping[str, str | None] | None = None,
    log: Log | None = to_stderr,
) -> Report:
    """Continues the invocation with the `id` of a report, or else the only unfinished one."""
    return cast(Report, _call_with_keywords(["resume"], **locals()))


def deploy(
    *,
    env: str,
    force: bool = False,
    dry_run: bool = False,
    project: FilePath | None = None,
    profile: str | None = None,
    role: str | None = None,
    args: Sequence[str] = (),
    environ: Mapping[str, str | None] | None = None,
    log: Log | None = to_stderr,
) -> DeployReport:
    """Makes the workspace folder match the local sources."""
    return cast(DeployReport, _call_with_keywords(["deploy"], **locals()))


def command(
    *words: Value | FilePath, environ: Mapping[str, str | None] | None = None, log: Log | None = to_stderr
) -> Any:
    """Runs any command with --json, and returns what it printed: `command("history", "--env", "dev")`.

    `environ` adds to this process's environment variables, and None removes one. `log` is given each line of progress.
    """
    texts = [to_text("a word of the command", word) for word in words]
    end_of_options = texts.index("--") if "--" in texts else len(texts)
    texts.insert(end_of_options, "--json")
    return call(texts, environ or {}, log)


def _call_with_keywords(words: list[str], *, args: Sequence[str], id: str | None = None, **keywords: Any) -> Any:
    if isinstance(args, str):
        raise TypeError(f"args takes a list of words, such as {args.split()}")
    environ, log = keywords.pop("environ"), keywords.pop("log")
    operands = [] if id is None else ["--", id]
    return command(*words, *to_arguments(keywords), *args, *operands, environ=environ, log=log)
