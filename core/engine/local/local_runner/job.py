"""What the engine asks for, and the answer that it gets."""

from __future__ import annotations

import json
import os
from typing import Any, NamedTuple, Union

from .paths import Storage

Outcome = dict[str, Union[str, int]]

LONGEST_TEXT = 5 * 1024 * 1024  # of a result, as on Databricks
USER = "local@example.com"


def write_whole(path: str, text: str) -> None:
    """Whole or not at all, and durably."""
    with open(path + ".new", "w", encoding="utf-8", errors="replace") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    os.replace(path + ".new", path)


class Job(NamedTuple):
    # Where things are.
    folder: str  # this run's; see process.h
    snapshot: str  # see snapshot.h
    local: str  # this and the next three: see storage.h
    data: str
    tables: str
    dbfs: str
    env: str
    root: str  # the sources' folder in a workspace, or else the project's name
    # Whether it was written for a workspace, where a notebook starts in its own folder and the time is UTC.
    like_workspace: bool

    # What to run: a notebook, a Python file, or a statement of `sql --local`.
    notebook: str = ""
    script: str = ""
    statement: dict[str, Any] | None = None
    parameters: dict[str, str] = {}
    arguments: list[str] = []
    timeout_ms: int = 0  # 0: none
    task_key: str = ""
    values: str = ""  # the folder of the task values that it shares with others
    declared: dict[str, Any] | None = None  # for a task of a declared job; see declared.py
    spark_conf: dict[str, str] | None = None

    @property
    def storage(self) -> Storage:
        return Storage(self.local, self.dbfs)

    @property
    def workspace_path(self) -> str:
        if not self.root.startswith("/"):
            return f"/Workspace/Repos/{USER}/{self.root}"
        return "/Workspace" + self.root.removeprefix("/Workspace").replace("/Users/~", f"/Users/{USER}")

    @property
    def sources(self) -> str:
        """The folder of the plain files that it uses."""
        if self.like_workspace:
            return self.storage.in_dbfs(self.workspace_path)
        return os.path.join(self.snapshot, "files")

    @property
    def catalogs(self) -> str:
        """It has an empty folder for each catalog."""
        return os.path.join(self.tables, "catalogs")

    @property
    def spark_log(self) -> str:
        return os.path.join(self.tables, "spark.log")

    @property
    def scratch(self) -> str:
        """The warm Spark's, for as long as that runs."""
        return os.path.join(self.tables, "running")

    @property
    def sessions(self) -> str:
        """It has a file for each session that Spark has not yet ended."""
        return os.path.join(self.scratch, "sessions")

    @property
    def session_prefix(self) -> str:
        return os.path.basename(self.folder) + "."

    def record(self, name: str, text: str) -> None:
        """Writes a file of the run's folder."""
        write_whole(os.path.join(self.folder, name), text)

    def record_outcome(self, name: str, outcome: Outcome) -> None:
        # A NUL would end the engine's C string.
        safe = {
            key: value[:LONGEST_TEXT].replace("\0", "\ufffd") if isinstance(value, str) else value
            for key, value in outcome.items()
        }
        self.record(name, json.dumps(safe, ensure_ascii=False))


class CannotRun(Exception):
    """The notebook asks for something that this engine does not have."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


def unsupported(what: str) -> CannotRun:
    return CannotRun(f"the local engine cannot run {what}", "Run this notebook in an environment with a workspace.")
