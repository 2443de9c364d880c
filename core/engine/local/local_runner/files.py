"""Where a notebook's relative paths and imports lead."""

from __future__ import annotations

import builtins
import functools
import io
import os
import sys
from typing import Any, Callable

from .job import CannotRun, Job


def settle_in(job: Job) -> None:
    """Makes the data folder the working directory, with the plain files beside the notebook in reach."""
    root = os.path.join(job.snapshot, "files")
    beside = os.path.join(root, os.path.dirname(job.notebook))
    os.makedirs(beside, exist_ok=True)
    os.chdir(job.data)
    sys.path[:1] = [beside, root]
    # For the processes that the notebook starts, Spark's workers among them.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [beside, root, os.environ.get("PYTHONPATH")]))
    SourceView(os.getcwd(), beside, root).install()


def opens_to_write(arguments: tuple[Any, ...], options: dict[str, Any]) -> bool:
    """By the mode of open() or the flags of os.open()."""
    mode = arguments[1] if len(arguments) > 1 else options.get("mode", "r")
    flags = options.get("flags", mode)
    return bool(flags & (os.O_WRONLY | os.O_RDWR) if isinstance(flags, int) else set(flags) & set("wax+"))


class SourceView:
    """In a workspace open("rates.csv") finds the file beside the notebook, so it must here too."""

    def __init__(self, data: str, beside: str, root: str) -> None:
        self.data, self.beside, self.root = data, beside, root
        self.listdir = os.listdir

    def install(self) -> None:
        in_os = [(os, name) for name in ("open", "stat", "lstat", "listdir", "scandir")]
        for module, name in [(builtins, "open"), (io, "open"), *in_os]:
            plain = getattr(module, name)
            # Not a function, because pathlib keeps these in a class, where a function would become a method.
            redirected = functools.update_wrapper(functools.partial(self.call, plain), plain)
            setattr(module, name, redirected)
            for functions in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
                if plain in functions:
                    functions.add(redirected)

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
