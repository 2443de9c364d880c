"""What the engine asks for, and the answer that it gets."""

from __future__ import annotations

import json
import os
from typing import NamedTuple, Union

Outcome = dict[str, Union[str, int]]

LONGEST_TEXT = 5 * 1024 * 1024  # of a result, as on Databricks


class Job(NamedTuple):
    notebook: str
    parameters: dict[str, str]
    timeout_ms: int  # 0: none
    folder: str  # this run's; see process.h
    snapshot: str  # see snapshot.h
    data: str
    tables: str

    def record(self, name: str, text: str) -> None:
        """Writes a file of the run's folder: whole or not at all, and durably."""
        path = os.path.join(self.folder, name)
        with open(path + ".new", "w", encoding="utf-8", errors="replace") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        os.replace(path + ".new", path)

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
