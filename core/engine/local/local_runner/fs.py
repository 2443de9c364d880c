"""dbutils.fs, on the folders that stand for volumes and DBFS."""

from __future__ import annotations

import os
import shutil
from typing import NamedTuple

from .job import CannotRun
from .paths import Storage, is_below, plain
from .utility import Utility

HEAD_BYTES = 65536


class FileInfo(NamedTuple):
    path: str
    name: str
    size: int
    modificationTime: int

    def isDir(self) -> bool:
        return self.name.endswith("/")

    def isFile(self) -> bool:
        return not self.isDir()


def split_scheme(path: str) -> tuple[str, str]:
    scheme, colon, rest = os.fspath(path).partition(":")
    if not colon or "/" in scheme:
        return "dbfs", plain(os.fspath(path))
    if scheme not in ("dbfs", "file"):
        raise CannotRun(f"the local engine cannot reach {path}", "Bring the data in with `files put --local`.")
    return scheme, plain(rest)


class FileSystem(Utility):
    _name = "dbutils.fs"

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def _real(self, path: str) -> str:
        scheme, name = split_scheme(path)
        return self._storage.in_dbfs(name) if scheme == "dbfs" else self._storage.on_machine(name)

    def _existing(self, path: str) -> str:
        if not os.path.exists(self._real(path)):
            # Notebooks look for the name of Java's exception.
            raise FileNotFoundError(f"java.io.FileNotFoundException: No such file or directory {path}")
        return self._real(path)

    def _to_change(self, path: str) -> str:
        """Notebooks pass single files to Python by way of /tmp. All else of the machine's can only be read,
        also where a link leads to it."""
        real = self._real(path)
        is_ours = self._storage.is_ours(real)
        allowed = self._storage.local if is_ours else "/tmp"
        if is_below(os.path.realpath(allowed), os.path.realpath(real)) and (is_ours or not os.path.isdir(real)):
            return real
        raise CannotRun(f"the local engine does not change {path}, which is outside the project's local data")

    def _to_remove(self, path: str) -> str:
        if self._real(path) == self._storage.dbfs:  # as when a widget is empty
            raise CannotRun(f"the local engine does not remove {path!r}, which is all of dbfs:/ with every volume")
        return self._to_change(path)

    def ls(self, dir: str) -> list[FileInfo]:
        scheme, name = split_scheme(dir)
        real = self._existing(dir)
        names = [os.path.join(name, entry) for entry in sorted(os.listdir(real))] if os.path.isdir(real) else [name]
        return [self._describe(f"{scheme}:{name}") for name in names]

    def _describe(self, path: str) -> FileInfo:
        status = os.stat(self._real(path))
        slash = "/" if os.path.isdir(self._real(path)) else ""
        size = 0 if slash else status.st_size
        return FileInfo(path + slash, os.path.basename(path) + slash, size, int(status.st_mtime * 1000))

    def head(self, file: str, maxBytes: int = HEAD_BYTES, max_bytes: int | None = None) -> str:
        with open(self._existing(file), "rb") as opened:
            return opened.read(maxBytes if max_bytes is None else max_bytes).decode(errors="replace")

    def mkdirs(self, dir: str) -> bool:
        if not os.path.isdir(self._real(dir)):
            os.makedirs(self._to_change(dir), exist_ok=True)
        return True

    def put(self, file: str, contents: str, overwrite: bool = False) -> bool:
        real = self._to_change(file)
        if os.path.exists(real) and not overwrite:
            raise FileExistsError(f"org.apache.hadoop.fs.FileAlreadyExistsException: {file} already exists")
        os.makedirs(os.path.dirname(real), exist_ok=True)
        with open(real, "wb") as opened:
            opened.write(contents.encode())
        return True

    def rm(self, dir: str, recurse: bool = False) -> bool:
        real = self._to_remove(dir)
        if not os.path.lexists(real):
            return False
        if os.path.islink(real) or not os.path.isdir(real):
            os.remove(real)
        elif recurse:
            shutil.rmtree(real)
        else:
            os.rmdir(real)
        return True

    def cp(self, source: str, dest: str, recurse: bool = False) -> bool:
        real = self._existing(source)
        if os.path.isdir(real):
            if not recurse:
                raise IsADirectoryError(f"Cannot copy directory unless recurse is set to true: {source}")
            if is_below(real, self._real(dest)):
                raise OSError(f"Cannot copy {source} into itself")
            self.mkdirs(dest)
            for name in os.listdir(real):  # one by one, since any of them may lead through a link
                self.cp(f"{source}/{name}", f"{dest}/{name}", recurse)
            return True
        into_folder = os.path.isdir(self._real(dest)) or dest.endswith("/")
        target = self._to_change(f"{dest}/{os.path.basename(real)}" if into_folder else dest)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        shutil.copyfile(real, target)
        return True

    def mv(self, source: str, dest: str, recurse: bool = False) -> bool:
        real = self._to_remove(source)
        if is_below(real, self._real(dest)):
            raise OSError(f"Cannot move {source} into itself")
        return self.cp(source, dest, recurse) and self.rm(source, recurse)
