"""Runs a notebook's cells, and those of the notebooks that it includes, in one namespace."""

from __future__ import annotations

import atexit
import io
import json
import linecache
import os
import re
import shlex
import sys
import tokenize
import types
from collections.abc import Callable
from typing import Any, NamedTuple

from . import sql
from .dbutils import DBUtils, NotebookExit
from .display import display
from .failure import describe_failure
from .files import settle_in
from .job import CannotRun, Job, Outcome, unsupported
from .spark import Spark
from .starter import Starter

# Databricks executes nothing of these either.
PROSE = {"md", "md-sandbox", "skip"}
# These take the rest of their line. Those that run_line_magic() does not name only matter to someone at the keyboard.
LINE_MAGICS = {"pip", "fs", "restart_python", "load_ext", "reload_ext", "autoreload", "matplotlib"}


class Cell(NamedTuple):
    magic: str
    text: str
    file: str
    line: int
    target: str = ""  # of a %run: the notebook's name
    arguments: str = ""  # and what follows its path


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


def refuse(what: str) -> None:
    raise unsupported(what) from None


def refuse_stray_magic(mark: str) -> None:
    raise CannotRun(
        f"the local engine cannot run {mark} in the middle of a Python cell",
        "Give it a cell of its own, with the line `# COMMAND ----------` before it and after it.",
    )


def check_comments(cell: Cell) -> None:
    """To Python "# MAGIC %run ./load" is a comment, and the work that it names would be skipped in silence."""
    if "# MAGIC %" not in cell.text:
        return
    for token in tokenize.generate_tokens(io.StringIO(cell.text).readline):
        magic = token.type == tokenize.COMMENT and re.match(r"# MAGIC %([\w-]+)", token.line)
        if magic and magic[1] not in {*PROSE, "python"}:
            call_at(cell.file, cell.line + token.start[0] - 1, refuse_stray_magic, f"%{magic[1]}")


class Interpreter:
    def __init__(self, job: Job, starter: Starter | None, namespace: dict[str, Any]) -> None:
        self.job = job
        self.namespace = namespace
        self.dbutils = DBUtils(job, starter, self.restart)
        self.spark = Spark(job, starter, namespace)
        self.stack: list[str] = []  # the notebook, and those that it is including
        namespace.update(
            dbutils=self.dbutils, display=display, displayHTML=print, getArgument=self.dbutils.widgets.getArgument
        )
        self.spark.provide_modules()
        self.given = dict(namespace)
        self.restart_is_due = False

    def restart(self) -> None:
        """After this cell the notebook's variables are gone, as when Databricks restarts Python."""
        self.restart_is_due = True

    def run_job(self) -> None:
        if self.job.statement:
            from .statement import run_statement

            run_statement(self.job, self.job.statement, self.spark.session("sql --local"))
        elif self.job.script:
            self.run_script(os.path.join(self.job.sources, self.job.script))
        else:
            self.run(self.job.notebook)

    def run_script(self, path: str) -> None:
        sys.argv = [path, *self.job.arguments]
        with open(path, "rb") as file:
            code = compile(file.read(), path, "exec", dont_inherit=True)
        self.namespace["__file__"] = path
        try:
            exec(code, self.namespace)
        except SystemExit as ending:
            if ending.code not in (None, 0):
                raise CannotRun(f"{self.job.script} ended with sys.exit({ending.code!r})") from None

    def load(self, name: str) -> list[Cell]:
        path = os.path.join(self.job.snapshot, "notebooks", name + ".json")
        if os.path.isabs(name) or not os.path.isfile(path):
            raise CannotRun(
                f"there is no notebook {name} among the local sources",
                "A %run path starts at the notebook's folder or, if it is absolute, lies under workspace_path.",
            )
        with open(path, encoding="utf-8", errors="replace") as file:
            cells = json.load(file)
        if isinstance(cells, str):
            raise CannotRun(cells)
        return [Cell(**cell) for cell in cells]

    def run(self, name: str) -> None:
        if name in self.stack:
            raise CannotRun("%run goes round in a cycle: " + " -> ".join([*self.stack, name]))
        self.stack.append(name)
        for cell in self.load(name):
            self.run_cell(cell)
            if self.restart_is_due:
                self.namespace.clear()
                self.namespace.update(self.given)
                self.restart_is_due = False
        self.stack.pop()

    def run_cell(self, cell: Cell) -> None:
        remember_source(cell.file, cell.line, cell.text)
        self.spark.share_modules()
        if cell.magic == "python":
            self.run_python(cell)
        elif cell.magic == "sql":
            for offset, statement in sql.statements(cell.text):
                call_at(cell.file, cell.line + offset, sql.run_statement, statement, self.spark, self.dbutils.widgets)
        elif cell.magic == "run":
            call_at(cell.file, cell.line, self.include, cell)
        elif cell.magic in LINE_MAGICS:
            self.run_python(cell._replace(text=f"%{cell.magic} {cell.text.lstrip()}"))
        elif cell.magic not in PROSE:
            call_at(cell.file, cell.line, refuse, f"%{cell.magic} cells")

    def run_line_magic(self, name: str, rest: str) -> None:
        from . import magics

        if name == "pip":
            magics.run_pip(self.job, rest)
        elif name == "fs":
            magics.run_fs(self.dbutils.fs, rest)
        elif name == "restart_python":
            self.restart()

    def run_python(self, cell: Cell) -> None:
        try:
            code = compile("\n" * (cell.line - 1) + cell.text, cell.file, "exec", dont_inherit=True)
        except SyntaxError as error:
            line = error.lineno or cell.line
            error.text = linecache.getline(cell.file, line)
            lines = cell.text.split("\n")
            command = re.match(r"(\s*)([%!]+([\w./-]+))(.*)", "".join(lines[line - cell.line :][:1]))
            if not command:
                raise
            if command[3] not in LINE_MAGICS:
                call_at(cell.file, line, refuse, command[2])
            self.namespace["_line_magic"] = self.run_line_magic
            lines[line - cell.line] = f"{command[1]}_line_magic({command[3]!r}, {command[4]!r})"
            code = None
        if code is None:
            self.run_python(cell._replace(text="\n".join(lines)))
            return
        check_comments(cell)
        exec(code, self.namespace)

    def include(self, cell: Cell) -> None:
        """%run PATH $widget="value" ..."""
        for word in shlex.split(cell.arguments, comments=True):
            if not (argument := re.fullmatch(r"\$([^=]+)=(.*)", word, re.DOTALL)):
                raise CannotRun(
                    f"%run {cell.target} is followed by {word!r}",
                    'A %run stands alone in its cell. Quote a path that has spaces; pass widgets as $name="value".',
                )
            self.dbutils.widgets.parameters[argument[1]] = argument[2]
        self.run(cell.target)


def run_notebook(job: Job, starter: Starter | None) -> Outcome:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    # A real module, since pickle and dataclasses look a class up by its module's name.
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    atexit.register(vars(module).clear)  # closes, and so flushes, the files that the notebook left open
    try:
        if job.declared:
            from .declared import fill_in_task

            job = fill_in_task(job, job.declared)
        if not job.statement:
            settle_in(job)
        Interpreter(job, starter, vars(module)).run_job()
    except NotebookExit as ending:
        return {"status": "succeeded", "result": str(ending)}
    except BaseException as error:
        return {"status": "failed", **describe_failure(error, job)}
    return {"status": "succeeded"}
