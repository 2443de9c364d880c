"""The part of `dbutils` that needs no workspace, and `display`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from .job import unsupported

ROWS_SHOWN = 100


class NotebookExit(BaseException):
    """Carries the value of dbutils.notebook.exit() past the notebook's own `except Exception`."""


class InputWidgetNotDefined(Exception):
    pass


class Utility:
    """What a subclass lacks fails under its full name."""

    _name: str

    def __getattr__(self, attribute: str) -> NoReturn:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        raise unsupported(f"{self._name}.{attribute}")


class Widgets(Utility):
    _name = "dbutils.widgets"

    def __init__(self, parameters: Mapping[str, str]) -> None:
        self.parameters = dict(parameters)
        self.defaults: dict[str, str] = {}

    def text(self, name: str, defaultValue: str, label: str | None = None) -> None:
        if not isinstance(defaultValue, str):
            raise TypeError(f"the default of the widget {name!r} must be a string, not {defaultValue!r}")
        self.defaults.setdefault(name, defaultValue)

    def dropdown(self, name: str, defaultValue: str, choices: Sequence[str], label: str | None = None) -> None:
        self.text(name, defaultValue)

    combobox = multiselect = dropdown

    def getAll(self) -> dict[str, str]:
        return {**self.defaults, **self.parameters}

    def get(self, name: str) -> str:
        values = self.getAll()
        if name not in values:
            raise InputWidgetNotDefined(f"no widget is named {name!r}: define it, or pass --param {name}=VALUE")
        return values[name]

    def getArgument(self, name: str, defaultValue: str | None = None) -> str:
        return self.get(name) if defaultValue is None else self.getAll().get(name, defaultValue)

    def remove(self, name: str) -> None:
        self.defaults.pop(name, None)

    def removeAll(self) -> None:
        self.defaults.clear()


class NotebookUtility(Utility):
    _name = "dbutils.notebook"

    def exit(self, value: object) -> NoReturn:
        raise NotebookExit(str(value))


class DBUtils(Utility):
    _name = "dbutils"

    def __init__(self, parameters: Mapping[str, str]) -> None:
        self.widgets = Widgets(parameters)
        self.notebook = NotebookUtility()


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
        value.show(ROWS_SHOWN, truncate=False)
    elif isinstance(value, list) and value and all(isinstance(row, Mapping) for row in value):
        print(format_table(value))
    else:
        print(value)
