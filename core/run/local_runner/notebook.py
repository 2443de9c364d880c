"""Runs a notebook's cells, and those of the notebooks that it includes, in one namespace."""

from __future__ import annotations

import atexit
import io
import json
import linecache
import os
import posixpath
import re
import shlex
import sys
import types
from collections.abc import Callable
from typing import Any

from . import sql
from .dbutils import DBUtils, NotebookExit, display
from .failure import describe_failure
from .files import settle_in
from .job import CannotRun, Job, Outcome, unsupported
from .spark import Spark

# Databricks executes nothing of these either.
PROSE = {"md", "md-sandbox", "skip"}
# Stands in for workspace_path where there is none, so that no path can climb out of the sources.
UNNAMED_ROOT = "/local sources"


def remember_source(file: str, line: int, text: str) -> None:
    """Traces show the text that ran, which transforms and the notebook's format set apart from the file's."""
    cache: dict[str, Any] = linecache.cache
    lines = cache.setdefault(file, (0, None, [], file))[2]
    new = [part + "\n" for part in text.split("\n")]
    lines.extend(["\n"] * (line - 1 - len(lines)))
    lines[line - 1 : line - 1 + len(new)] = new


def call_at(file: str, line: int, function: Callable[..., None], *arguments: object) -> None:
    """Calls the function from that line of the file, so that a cell that is not Python has its place in a trace."""
    exec(compile("\n" * (line - 1) + "call()", file, "exec"), {"call": lambda: function(*arguments)})


def without_workspace(path: str) -> str:
    return re.sub(r"^/Workspace(?=/|$)", "", path)


class Interpreter:
    def __init__(self, job: Job, namespace: dict[str, Any]) -> None:
        self.job = job
        self.namespace = namespace
        self.dbutils = DBUtils(job.parameters)
        self.spark = Spark(job.tables, namespace)
        self.stack: list[str] = []  # the notebook, and those that it is including
        namespace.update(dbutils=self.dbutils, display=display, displayHTML=print)

    def staged(self, name: str) -> str:
        return os.path.join(self.job.stage, "notebooks", name + ".json")

    def run(self, name: str) -> None:
        if name in self.stack:
            raise CannotRun("%run goes round in a cycle: " + " -> ".join([*self.stack, name]))
        with open(self.staged(name), encoding="utf-8", errors="replace") as file:
            notebook = json.load(file)
        if "error" in notebook:
            raise CannotRun(f"{notebook['file']}: {notebook['error']}")
        self.stack.append(name)
        for cell in notebook["cells"]:
            self.run_cell(notebook["file"], max(cell["line"], 1), cell["magic"], cell["text"])
        self.stack.pop()

    def run_cell(self, file: str, line: int, magic: str, text: str) -> None:
        remember_source(file, line, text)
        if magic == "python":
            self.run_python(file, line, text)
        elif magic == "sql":
            for offset, statement in sql.statements(text):
                call_at(file, line + offset, sql.run_statement, statement, self.spark, self.dbutils.widgets)
        elif magic == "run":
            call_at(file, line, self.include, text)
        elif magic not in PROSE:
            call_at(file, line, self.refuse, f"%{magic} cells")

    def run_python(self, file: str, line: int, text: str) -> None:
        try:
            code = compile("\n" * (line - 1) + text, file, "exec", dont_inherit=True)
        except SyntaxError as error:
            error.text = linecache.getline(file, error.lineno or line)
            if command := re.match(r"\s*([%!]+[\w./-]+)", error.text):
                call_at(file, error.lineno or line, self.refuse, command[1])
            raise
        exec(code, self.namespace)

    def refuse(self, what: str) -> None:
        raise unsupported(what) from None

    def include(self, text: str) -> None:
        """%run PATH $widget="value" ..."""
        words = shlex.split(re.sub(r"(?m)^\s*#.*", "", text))
        if not words:
            raise CannotRun("%run needs the path of a notebook")
        for word in words[1:]:
            if not (argument := re.fullmatch(r"\$([^=]+)=(.*)", word, re.DOTALL)):
                raise CannotRun(
                    f"%run {words[0]} is followed by {word!r}",
                    'A %run stands alone in its cell. Quote a path that has spaces; pass widgets as $name="value".',
                )
            self.dbutils.widgets.parameters[argument[1]] = argument[2]
        self.run(self.resolve(words[0]))

    def resolve(self, target: str) -> str:
        root = without_workspace(self.job.workspace_path) or UNNAMED_ROOT
        path = posixpath.join(root, posixpath.dirname(self.stack[-1]), without_workspace(target))
        name = posixpath.normpath(path).removeprefix(root + "/")
        for candidate in (name, re.sub(r"\.(py|sql|ipynb)$", "", name)):
            if not posixpath.isabs(candidate) and os.path.isfile(self.staged(candidate)):
                return candidate
        raise CannotRun(
            f"%run {target}: there is no such notebook among the local sources",
            "A relative path starts at the notebook's folder, and an absolute one must lie under workspace_path.",
        )


def run_notebook(job: Job) -> Outcome:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    # A real module, since pickle and dataclasses look a class up by its module's name.
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    atexit.register(vars(module).clear)  # closes, and so flushes, the files that the notebook left open
    try:
        settle_in(job)
        Interpreter(job, vars(module)).run(job.notebook)
    except NotebookExit as ending:
        return {"status": "succeeded", "result": str(ending)}
    except BaseException as error:
        return {"status": "failed", **describe_failure(error, job.stage)}
    return {"status": "succeeded"}
