"""`display`, for a terminal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .fs import FileInfo
from .job import unsupported

ROWS_SHOWN = 100


def format_table(rows: Sequence[Mapping[Any, Any]]) -> str:
    shown = rows[:ROWS_SHOWN]
    columns = list(dict.fromkeys(column for row in shown for column in row))
    lines = [[str(column) for column in columns], *([str(row.get(column, "")) for column in columns] for row in shown)]
    widths = [max(map(len, cells)) for cells in zip(*lines)]
    table = "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return table if len(rows) == len(shown) else f"{table}\n... and {len(rows) - len(shown)} more rows"


def display(value: Any, *_: object, **__: object) -> None:
    """Prints a Spark DataFrame or a list of dicts as a table, and anything else as print() does."""
    if hasattr(type(value), "sparkSession"):
        if value.isStreaming:
            raise unsupported("display() of a stream")
        value.show(ROWS_SHOWN, truncate=False)
    elif isinstance(value, list) and value and all(isinstance(row, FileInfo) for row in value):
        print(format_table([row._asdict() for row in value]))
    elif isinstance(value, list) and value and all(isinstance(row, Mapping) for row in value):
        print(format_table(value))
    else:
        print(value)
