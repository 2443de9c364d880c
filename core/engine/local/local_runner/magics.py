"""%fs and %pip."""

from __future__ import annotations

import os
import shlex
import sys

from .display import display
from .fs import FileSystem
from .job import CannotRun, Job, unsupported


def run_fs(fs: FileSystem, line: str) -> None:
    """%fs rm -r PATH is dbutils.fs.rm(PATH, True)."""
    verb, *words = shlex.split(line, comments=True) or ["help"]
    paths = [word for word in words if not word.startswith("-")]
    display(getattr(fs, verb)(*paths, *([True] if paths != words else [])))


def run_pip(job: Job, line: str) -> None:
    """The packages belong to whoever owns this Python, so they are only checked for."""
    import subprocess

    verb, *words = shlex.split(line, comments=True) or [""]
    if verb != "install":
        raise unsupported(f"%pip {verb}")
    wanted = [job.storage.on_machine(word) for word in words if word != "--force-reinstall"]
    check = [sys.executable, "-m", "pip", "install", "--dry-run", "--no-index", "--quiet", "--report", "-", *wanted]
    environment = {**os.environ, "PIP_BREAK_SYSTEM_PACKAGES": "1", "PIP_FIND_LINKS": ""}  # a dry run breaks none
    answer = subprocess.run(check, capture_output=True, text=True, env=environment, check=False)
    if answer.returncode != 0 or '"install": []' not in answer.stdout:
        print(answer.stderr, end="")
        raise CannotRun(
            f"%pip install {shlex.join(words)} asks for packages that {sys.executable} does not have",
            f"The local engine installs nothing by itself. Run: {sys.executable} -m pip install {shlex.join(words)}",
        )
