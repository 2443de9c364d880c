"""SQL cells: their statements, and the widgets that those define and read."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from .dbutils import Widgets
from .display import display
from .spark import Spark
from .sql_words import TOKEN

CREATE_WIDGET = re.compile(r"""CREATE\s+WIDGET\s+\w+\s+`?(\w+)`?\s+DEFAULT\s+(["'])(.*?)\2""", re.I | re.DOTALL)
REMOVE_WIDGET = re.compile(r"REMOVE\s+WIDGET\s+`?(\w+)", re.I)


def statements(text: str) -> Iterator[tuple[int, str]]:
    """Each statement, from its first word on, and the number of lines before it."""
    start = None
    for token in TOKEN.finditer(text):
        if token[0] == ";" and start is not None:
            yield text.count("\n", 0, start), text[start : token.start()]
            start = None
        elif token[0] != ";" and start is None and not token["blank"]:
            start = token.start()
    if start is not None:
        yield text.count("\n", 0, start), text[start:]


def substitute(statement: str, session: Any, widgets: Widgets) -> str:
    """Fills in ${name}. Left to itself, Spark would take an unknown name for an empty string."""

    def value(reference: re.Match[str]) -> str:
        name = reference[1]
        set_in_sql = name not in widgets.getAll() and session.conf.get(name, None) is not None
        return reference[0] if set_in_sql else widgets.get(name)

    tokens = ("\n" if token[0].startswith("--") else token[0] for token in TOKEN.finditer(statement))
    return re.sub(r"\$\{([\w.]+)\}", value, "".join(tokens))


def run_statement(statement: str, spark: Spark, widgets: Widgets) -> None:
    if widget := CREATE_WIDGET.match(statement):
        widgets.text(widget[1], widget[3])
    elif widget := REMOVE_WIDGET.match(statement):
        widgets.remove(widget[1])
    else:
        session = spark.session("a %sql cell")
        tokens = [token[0] for token in TOKEN.finditer(statement)]
        named = {after.strip("`") for before, after in zip(tokens, tokens[1:]) if before == ":"}
        markers = {name: value for name, value in widgets.getAll().items() if name in named}
        frame = session.sql(substitute(statement, session, widgets), args=markers or None)
        if frame.columns:
            display(frame)
            spark.namespace["_sqldf"] = frame
