"""The page that runs/export gives for a notebook task. Its format is undocumented; this follows public exports."""

import base64
import json
from dataclasses import dataclass
from urllib.parse import quote


@dataclass(frozen=True)
class Cell:
    """`outputs` are printed texts, or results as the page has them, such as `table(...)`."""

    code: str
    outputs: tuple = ()
    seconds: float = 0.1
    title: str = ""
    error: str | None = None
    trace: str | None = None


def table(columns, rows, overflow=False):
    schema = [{"name": name, "type": '"string"', "metadata": "{}"} for name in columns]
    return {"type": "table", "schema": schema, "data": rows, "overflow": overflow}


def command(cell, start, skipped):
    results = [
        {"type": "ansi", "name": "stdout", "data": each} if isinstance(each, str) else each for each in cell.outputs
    ]
    fields = {
        "command": cell.code,
        "commandTitle": cell.title,
        "state": "finished",
        "errorSummary": None,
        "error": None,
    }
    if cell.code.startswith("%md"):
        return {**fields, "results": None, "startTime": 0, "finishTime": 0}
    if skipped:
        return {**fields, "results": {"type": "raw", "data": "Command skipped"}, "startTime": 0, "finishTime": 0}
    if cell.error:
        fields.update(state="error", errorSummary=cell.error, error=cell.trace)
    finish = start + round(cell.seconds * 1000)
    return {**fields, "results": {"type": "listResults", "data": results}, "startTime": start, "finishTime": finish}


def page_of(model):
    encoded = base64.b64encode(quote(json.dumps(model)).encode()).decode()
    return f"<!DOCTYPE html>\n<html><head><script>var __DATABRICKS_NOTEBOOK_MODEL = '{encoded}';</script></head></html>"


def export_page(cells, start, with_results=True):
    commands, skipped = [], False
    for index, cell in enumerate(cells):
        commands.append({**command(cell, start, skipped), "position": 1 + index / 2})
        start = commands[-1]["finishTime"] or start
        skipped = skipped or bool(cell.error)
        if not with_results:
            commands[-1].update(results=None, state="finished", errorSummary=None, error=None)
    return page_of({"version": "NotebookV1", "commands": commands[::-1]})  # only `position` gives the order
