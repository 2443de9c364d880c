"""Where a notebook's relative paths and imports lead."""

from __future__ import annotations

import builtins
import contextlib
import fcntl
import io
import json
import os
import shutil
import sys
from typing import Any, Callable

from .job import CannotRun, Job
from .paths import opens_to_write, redirect_python, replace_function


def copy_to_workspace(job: Job) -> None:
    """Once for a snapshot, does for the plain files in /Workspace what a deploy does. What notebooks wrote stays."""
    folder = job.storage.in_dbfs(job.workspace_path)
    done = os.path.join(job.snapshot, "copied")
    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(job.tables, "copied.txt"), "a+", encoding="utf-8") as earlier:
        fcntl.flock(earlier, fcntl.LOCK_EX)
        if os.path.exists(done):
            return
        with open(os.path.join(job.snapshot, "origins.json"), encoding="utf-8", errors="replace") as file:
            copies = {os.path.join(job.workspace_path, name): name for name in json.load(file)}
        earlier.seek(0)
        for path in set(earlier.read().splitlines()) - set(copies):
            with contextlib.suppress(FileNotFoundError):
                os.remove(job.storage.in_dbfs(path))
        earlier.truncate(0)
        earlier.writelines(path + "\n" for path in copies)
        for name in copies.values():
            copy = os.path.join(folder, name)
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            # Python would take a module that was edited within a second for the one that it has compiled.
            shutil.rmtree(os.path.join(os.path.dirname(copy), "__pycache__"), ignore_errors=True)
            os.replace(shutil.copy(os.path.join(job.snapshot, "files", name), done + ".new"), copy)
        os.mkdir(done)


def settle_in(job: Job) -> None:
    """Sets the working directory, and brings the plain files beside the notebook in reach."""
    copy_to_workspace(job)
    beside = os.path.join(job.sources, os.path.dirname(job.script or job.notebook))
    for folder in (beside, os.path.join(job.dbfs, "Volumes")):
        os.makedirs(folder, exist_ok=True)
    os.chdir(beside if job.like_workspace else job.data)
    sys.path[:1] = [beside, job.sources]
    # For the processes that the notebook starts.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [beside, job.sources, os.environ.get("PYTHONPATH")]))
    redirect_python(job.storage)
    if not job.like_workspace:
        SourceView(os.getcwd(), beside, job.sources).install()


class SourceView:
    """In a workspace open("rates.csv") finds the file beside the notebook, so it must from the data folder too."""

    def __init__(self, data: str, beside: str, root: str) -> None:
        self.data, self.beside, self.root = data, beside, root
        self.listdir = os.listdir

    def install(self) -> None:
        in_os = [(os, name) for name in ("open", "stat", "lstat", "listdir", "scandir")]
        for module, name in [(builtins, "open"), (io, "open"), *in_os]:
            replace_function(module, name, self.call)

    def call(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        path = arguments[0] if arguments and options.get("dir_fd") is None else None
        name = os.fspath(path) if isinstance(path, os.PathLike) else path
        source = self.find(name) if isinstance(name, str) else None
        if source and os.path.isfile(source) and opens_to_write(arguments, options):
            raise CannotRun(
                f"the local engine cannot write to {name}, which is one of the sources",
                "The change would be lost when the command ends. Use another name, or `exclude` the file.",
            )
        return function(source, *arguments[1:], **options) if source else function(*arguments, **options)

    def find(self, path: str) -> str | None:
        """The source that the path means, if any."""
        name = os.path.normpath(path.removeprefix(self.data + os.sep))
        source = os.path.normpath(os.path.join(self.beside, name))
        if os.path.isabs(name) or name == os.curdir or not source.startswith(self.root + os.sep):
            return None
        if not os.access(source, os.F_OK) or os.getcwd() != self.data:
            return None
        if os.path.isfile(source) or name.startswith(os.pardir):
            return source
        # A notebook that finds a folder may go on to write into it, and that must land among the data.
        if not os.access(name, os.F_OK):
            os.makedirs(name, exist_ok=True)
        return None if self.listdir(name) else source
