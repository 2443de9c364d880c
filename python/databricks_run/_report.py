"""The program's JSON documents. They are plain dicts, in which empty keys are left out."""

from __future__ import annotations

from typing import Any, TypedDict


class Output(TypedDict, total=False):
    """A text or a table."""

    text: str
    columns: list[str]
    rows: list[list[str | None]]
    truncated: bool


class Cell(TypedDict, total=False):
    number: int
    iteration: int
    title: str
    code: str
    duration_ms: int
    failed: bool
    error: str
    outputs: list[Output]


class Step(TypedDict, total=False):
    name: str
    path: str
    status: str
    needs: list[str]
    run_id: int
    url: str
    attempts: int
    duration_ms: int
    queued_ms: int
    starting_ms: int
    running_ms: int
    result: str
    error: str
    trace: str
    barrier: str
    cells: list[Cell]
    note: str
    missing: bool


class Deployed(TypedDict, total=False):
    """Where the code that ran came from."""

    by: str
    at: str
    commit: str
    dirty: bool
    unfinished: bool


class DeployReport(TypedDict, total=False):
    env: str
    status: str
    error: str
    workspace_path: str
    uploaded: list[str]
    removed: list[str]
    saved: list[str]
    left: list[str]
    unchanged: int


class Report(TypedDict, total=False):
    id: str
    env: str
    status: str
    error: str
    started_at: str
    duration_ms: int
    cluster: dict[str, str]
    sent_as: dict[str, str]
    notebooks: list[Step]
    left_out: list[dict[str, str]]
    notes: list[str]
    deploy: DeployReport
    deployed: Deployed


class RunError(Exception):
    """The program did not exit with 0. `report` is what it printed, and `exit_code` says what kind of failure it is."""

    def __init__(self, message: str, exit_code: int, report: Any) -> None:
        super().__init__(message, exit_code, report)  # all of them, so that it can be pickled
        self.exit_code = exit_code
        self.report: Report = report

    def __str__(self) -> str:
        return str(self.args[0])
