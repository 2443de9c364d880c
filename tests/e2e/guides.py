"""Follows a guide as its reader would, and gives the fake workspace a way to run the guides' notebooks.

In a guide, a ```console block has commands after `$ `, each with its output, in which a line of `...` stands for any
lines. A block that opens like ```python file=NAME is saved as NAME. Other blocks are not run.
"""

import io
import posixpath
import re
from functools import partial
from types import SimpleNamespace

from support import BINARY, Process
from workspace import Behaviour, Cell

BLOCK = re.compile(r"^```(?:console|\w+ file=(?P<file>\S+))\n(?P<body>.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (?P<command>.*)\n(?P<shown>(?:(?!\$ ).*\n)*)", re.MULTILINE)
INVOCATION_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
PROGRESS = re.compile(r"^\d+/\d+ done\b.*\n", re.MULTILINE)  # printed only when a run is slow
SHOWN_IDS = ["20270131-093000-250a1f", "20270131-094500-7be403", "20270131-101500-c19d52", "20270131-103000-08e6ab"]
# What differs from one run to the next, and is not compared.
VARYING = re.compile(
    r"\b(\d+[hm] )*\d+(\.\d)?[sm]\b"  # durations
    r"|\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?(\.\d+)?Z?"  # moments
    r"|(?<=commit )[0-9a-f]+|\d{10,}|\S*/python3\b"
)


def matches(shown, printed):
    def steady(text):
        return re.sub(" +", " ", VARYING.sub("*", text))

    lines = steady(shown).splitlines()
    pattern = "".join(r"(.*\n)*?" if line.strip() == "..." else re.escape(line) + "\n" for line in lines)
    return re.fullmatch(pattern, steady(printed)) is not None


class Reader:
    """Someone at a shell in `folder`."""

    def __init__(self, folder, cli, workspace):
        self.folder = folder
        self.cli = cli
        self.shown_as = {workspace.url: "https://example.cloud.databricks.com", str(folder.parent): "/home/me"}
        self.unused_ids = iter(SHOWN_IDS)
        folder.mkdir()
        cli.env["PATH"] = f"{BINARY.parent}:{cli.env['PATH']}"

    def follow(self, guide):
        """Returns the guide's text, with what was printed in place of each output that does not match."""
        return BLOCK.sub(self._follow_block, guide)

    def save(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def type(self, command):
        """Returns what the command printed, with the ids and addresses that the guides show."""
        for real, shown in self.shown_as.items():
            command = command.replace(shown, real)
        env = {name: str(value) for name, value in self.cli.env.items()}
        self.cli.processes.append(Process(["bash", "-c", f"exec 2>&1; {command}"], cwd=self.folder, env=env))
        result = self.cli.processes[-1].wait(timeout=900)
        printed = PROGRESS.sub("", result.out)
        assert (result.code != 0) == bool(re.search("^error:", printed, re.MULTILINE)), f"{command}\n{result}"
        for real in INVOCATION_ID.findall(printed):
            if real not in self.shown_as:
                self.shown_as[real] = next(self.unused_ids)
        for real, shown in self.shown_as.items():
            printed = printed.replace(real, shown)
        return "".join(line.rstrip() + "\n" for line in printed.splitlines())

    def _follow_block(self, block):
        if block["file"]:
            self.save(block["file"], block["body"])
            return block[0]
        return f"```console\n{COMMAND.sub(self._follow_command, block['body'])}```"

    def _follow_command(self, step):
        printed = self.type(step["command"])
        return step[0] if matches(step["shown"], printed) else f"$ {step['command']}\n{printed}"


class NotebookExit(Exception):
    pass


def execute(attempt, volumes):
    """The Behaviour of a notebook in plain Python, found by running it. The folder `volumes` stands for /Volumes."""
    widgets = {name: value.replace("/Volumes", str(volumes)) for name, value in attempt.parameters.items()}

    def leave(result):
        raise NotebookExit(result)

    dbutils = SimpleNamespace(
        widgets=SimpleNamespace(text=widgets.setdefault, get=widgets.__getitem__), notebook=SimpleNamespace(exit=leave)
    )
    names = {"dbutils": dbutils}

    def cells_of(path):
        source = attempt.run.workspace.objects.get(path).content.decode().partition("\n")[2]
        return [cell.strip().replace("# MAGIC ", "") for cell in source.split("# COMMAND ----------")]

    def run_cell(code):
        if code.startswith("%run "):
            for cell in cells_of(posixpath.normpath(posixpath.join(attempt.path, "..", code.split()[1]))):
                run_cell(cell)
        elif not code.startswith("%md"):
            exec(code, names)

    cells = []
    for code in cells_of(attempt.path):
        output = io.StringIO()
        names["print"] = partial(print, file=output)
        try:
            run_cell(code)
        except NotebookExit as result:
            return Behaviour(cells=(*cells, Cell(code, (output.getvalue(),))), exit_value=str(result))
        except Exception as failure:
            error = f"{type(failure).__name__}: {failure}"
            cells.append(Cell(code, (output.getvalue(),), error=error, trace=error))
            return Behaviour(cells=tuple(cells), result="FAILED", error=error, trace=error)
        cells.append(Cell(code, (output.getvalue(),)))
    return Behaviour(cells=tuple(cells))
