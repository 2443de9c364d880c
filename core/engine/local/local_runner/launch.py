"""dbutils.notebook.run(): another notebook, in a process and a Spark session of its own."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping

from .job import Job
from .starter import Starter


class WorkflowException(Exception):
    pass


def find_notebook(job: Job, path: str) -> str:
    """Its name among the sources, or else an absolute path."""
    whole = path if path.startswith("/Workspace/") else "/Workspace" + path
    if not path.startswith("/"):
        whole = os.path.join(job.workspace_path, os.path.dirname(job.notebook), path)
    return os.path.normpath(whole).removeprefix(job.workspace_path + "/")


def launch(job: Job, starter: Starter | None, path: str, seconds: float, arguments: Mapping[str, object]) -> str | None:
    parameters = {name: str(value) for name, value in arguments.items()}
    child = job._replace(notebook=find_notebook(job, path), script="", parameters=parameters)
    sys.stdout.flush()
    with tempfile.TemporaryFile("w+", encoding="utf-8") as answer:
        request = json.dumps({"job": child._asdict(), "starter": starter, "answer": answer.fileno()})
        try:
            subprocess.run(
                [sys.executable, "-X", "utf8", "-m", f"{__package__}.launched"],
                input=request.encode(),
                cwd=job.snapshot,
                pass_fds=[answer.fileno(), *(starter or ())],
                timeout=seconds or None,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise WorkflowException(f"{path} TIMEDOUT after {seconds} seconds") from None
        answer.seek(0)
        outcome = json.loads(answer.read() or '{"error": "Python ended before the notebook\'s end"}')
    if outcome.get("status") != "succeeded":
        print(outcome.get("trace", ""), file=sys.stderr)
        raise WorkflowException(f"{path} FAILED: {outcome['error']}")
    result: str | None = outcome.get("result")
    return result
