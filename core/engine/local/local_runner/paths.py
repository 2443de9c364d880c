"""Keeps /Volumes, /Workspace and DBFS below the project. jvm/Files.scala has the same rules for Spark."""

from __future__ import annotations

import builtins
import errno
import functools
import io
import os
import shutil
import sys
from typing import Any, Callable, NamedTuple

STORAGE_VARIABLE = "DATABRICKS_RUN_STORAGE"
# The functions of `os` that take paths.
ONE_PATH = "open stat lstat listdir scandir mkdir rmdir remove unlink chdir access utime chmod chown lchown truncate"
ONE_PATH += " readlink statvfs mkfifo listxattr getxattr setxattr removexattr"
TWO_PATHS = "rename replace link symlink"
# Those that change what a link leads to, and those that would change a link itself.
CHANGE_CONTENT = {"truncate", "chmod", "chown", "utime"}
CHANGE_NAMES = {"mkdir", "rmdir", "remove", "unlink", "rename", "replace", "rmtree"}


def is_below(folder: str, path: str) -> bool:
    """The folder itself counts."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def plain(path: str) -> str:
    """An absolute path without any `..`, which can't lead above the root."""
    return os.path.normpath("/" + path.lstrip("/"))


class Storage(NamedTuple):
    local: str  # all of the local engine's
    dbfs: str  # what stands for dbfs:/, with Volumes and Workspace in it

    def is_ours(self, path: str) -> bool:
        return path.startswith(self.local + "/")

    def in_dbfs(self, path: str) -> str:
        """For dbfs:/PATH."""
        path = plain(path)
        return path if self.is_ours(path) else self.dbfs + path.rstrip("/")

    def on_machine(self, path: str) -> str:
        """For file:/PATH, and for Python's own files."""
        if path.startswith("dbfs:"):
            return self.in_dbfs(path.removeprefix("dbfs:"))
        if not path.startswith("/") or is_installed_python(path):
            return path
        # Both as written and as it ends up, so that ".." leads neither out nor round us.
        for form in ("/" + path.lstrip("/"), plain(path)):
            if is_below("/dbfs", form):
                return self.in_dbfs(form.removeprefix("/dbfs"))
            if is_below("/Volumes", form) or is_below("/Workspace", form):
                return self.in_dbfs(form)
        return path


def is_installed_python(path: str) -> bool:
    """On a Mac the disks are in /Volumes, and Python may be on one of them."""
    homes = (sys.prefix, sys.base_prefix, os.environ.get("DATABRICKS_RUN_SPARK_DIR", ""))
    return any(home.startswith("/Volumes/") and is_below(home, plain(path)) for home in homes)


def replace_function(module: Any, name: str, call: Callable[..., Any]) -> None:
    """From now on module.name(...) is call(the original, ...)."""
    original = getattr(module, name)
    # Not a function, because pathlib keeps these in a class, where a function would become a method.
    replacement = functools.update_wrapper(functools.partial(call, original), original)
    setattr(module, name, replacement)
    for functions in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if original in functions:
            functions.add(replacement)


def opens_to_write(arguments: tuple[Any, ...], options: dict[str, Any]) -> bool:
    """By the mode of open() or the flags of os.open()."""
    mode = arguments[1] if len(arguments) > 1 else options.get("mode", "r")
    flags = options.get("flags", mode)
    return bool(flags & (os.O_WRONLY | os.O_RDWR) if isinstance(flags, int) else set(flags) & set("wax+"))


def refuse_change_behind_link(storage: Storage, path: str, changes_content: bool) -> None:
    """A folder of the machine that is linked into a volume can only be read."""
    real = os.path.abspath(path)
    if not real.startswith(storage.dbfs + "/"):
        return
    changed = real if changes_content else os.path.dirname(real)
    if not is_below(os.path.realpath(storage.dbfs), os.path.realpath(changed)):
        raise PermissionError(errno.EACCES, "a link leads outside the project's local data", path)


def redirect_python(storage: Storage) -> None:
    """For Python's own file functions, all that is built on them, and imports."""

    def redirect(path: Any) -> Any:
        if not isinstance(path, (str, bytes, os.PathLike)):
            return path
        written = os.fsdecode(path)
        real = storage.on_machine(written)
        if real == written:
            return path
        return os.fsencode(real) if isinstance(path, bytes) else real

    def call(paths: int, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        named = {name: redirect(options[name]) for name in options.keys() & {"path", "file", "src", "dst"}}
        leading = [redirect(path) for path in arguments[:paths]]
        verb = function.__name__
        changes_content = opens_to_write(arguments, options) if verb == "open" else verb in CHANGE_CONTENT
        if changes_content or verb in CHANGE_NAMES:
            for path in (*leading, *named.values()):
                if isinstance(path, (str, bytes, os.PathLike)):
                    refuse_change_behind_link(storage, os.fsdecode(path), changes_content)
        return function(*leading, *arguments[paths:], **(options | named))

    def find_modules(folder: str) -> Any:
        if redirect(folder) == folder:
            raise ImportError
        return sys.path_hooks[-1](redirect(folder))

    for module in (builtins, io):
        replace_function(module, "open", functools.partial(call, 1))
    replace_function(shutil, "rmtree", functools.partial(call, 1))  # it names no path when it removes the files
    for count, names in ((1, ONE_PATH), (2, TWO_PATHS)):
        for name in names.split():
            if hasattr(os, name):
                replace_function(os, name, functools.partial(call, count))
    sys.path_hooks.insert(0, find_modules)
