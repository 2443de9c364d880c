"""`databricks-run sql --local`: one statement, with its rows in the shape that a SQL warehouse gives them."""

from __future__ import annotations

import json
from typing import Any

from .job import CannotRun, Job

MOST_ROWS = 100_000
TYPE_NAMES = {"integer": "INT"}


def as_texts(frame: Any) -> Any:
    from pyspark.sql import functions

    numbered = frame.toDF(*(f"c{position}" for position in range(len(frame.columns))))
    return numbered.select(
        [
            functions.to_json(name) if "<" in kind else functions.col(name).cast("string")
            for name, kind in numbered.dtypes
        ]
    )


def run_statement(job: Job, statement: dict[str, Any], session: Any) -> None:
    from pyspark.sql import functions

    for kind in ("catalog", "schema"):
        if kind in statement:
            session.sql(f"USE {kind} `{statement[kind].strip('`')}`")
    markers = {}
    for marker, value in job.parameters.items():
        name, _, kind = marker.partition(":")
        markers[name] = session.range(1).select(functions.lit(value).cast(kind)).first()[0] if kind else value
    frame = session.sql(statement["text"], markers or None)
    limit = min(statement["row_limit"] or MOST_ROWS, MOST_ROWS)
    rows = as_texts(frame).take(limit + 1) if frame.columns else []
    if len(rows) > limit and limit != statement["row_limit"]:
        raise CannotRun(f"the result has more than {MOST_ROWS} rows, which is the limit of --local. Select fewer rows.")
    kinds = [(field.name, field.dataType.typeName()) for field in frame.schema]
    columns = [{"name": name, "type_name": TYPE_NAMES.get(kind, kind.upper())} for name, kind in kinds]
    manifest = {"schema": {"columns": columns}, "truncated": len(rows) > limit}
    job.record("rows.json", json.dumps({"manifest": manifest, "result": {"data_array": rows[:limit]}}))
