"""Where a notebook's relative paths and imports lead."""

from __future__ import annotations

import builtins
import functools
import io
import os
import sys
from typing import Any, Callable

from .job import Job


def settle_in(job: Job) -> None:
    """Makes the data folder the working directory, with the plain files beside the notebook in reach."""
    root = os.path.join(job.snapshot, "files")
    beside = os.path.join(root, os.path.dirname(job.notebook))
    os.makedirs(beside, exist_ok=True)
    os.chdir(job.data)
    sys.path[:1] = [beside, root]
    # For the processes that the notebook starts, Spark's workers among them.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [beside, root, os.environ.get("PYTHONPATH")]))
    show_sources(os.getcwd(), beside, root)


def show_sources(data: str, beside: str, root: str) -> None:
    """In a workspace open("rates.csv") finds the file beside the notebook, so it must here too."""

    def locate(path: Any) -> Any:
        name = os.fspath(path) if isinstance(path, os.PathLike) else path
        if not isinstance(name, str):
            return path
        name = name.removeprefix(data + os.sep)
        if os.path.isabs(name) or os.getcwd() != data:
            return path
        source = os.path.normpath(os.path.join(beside, name))
        if not source.startswith(root + os.sep):
            return path
        # A folder of data, unlike a file, hides a folder of sources that has its name.
        found = os.path.isfile(source) or (os.path.isdir(source) and not os.access(name, os.F_OK))
        return source if found else path

    class Redirected:
        """Not a function, because pathlib keeps these in a class, where a function would become a method."""

        def __init__(self, function: Callable[..., Any]) -> None:
            self.function = function
            functools.update_wrapper(self, function)

        def __call__(self, *arguments: Any, **options: Any) -> Any:
            if arguments and options.get("dir_fd") is None:
                arguments = (locate(arguments[0]), *arguments[1:])
            return self.function(*arguments, **options)

    for module, name in ((builtins, "open"), (io, "open"), (os, "stat"), (os, "listdir"), (os, "scandir")):
        setattr(module, name, Redirected(getattr(module, name)))
