"""The process that launch.py starts for a notebook."""

from __future__ import annotations

import json
import sys

from .job import Job
from .notebook import run_notebook
from .starter import Starter


def main() -> None:
    request = json.load(sys.stdin)
    outcome = run_notebook(Job(**request["job"]), request["starter"] and Starter(*request["starter"]))
    with open(request["answer"], "w", encoding="utf-8") as answer:
        json.dump(outcome, answer)


if __name__ == "__main__":
    main()
