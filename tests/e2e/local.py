"""What the tests of the local engine share."""

import os
from pathlib import Path

from support import REPOSITORY

# Where `./bootstrap test --all` has `install-spark` put it.
SPARK_DIR = Path(os.environ.get("DATABRICKS_RUN_SPARK_DIR", REPOSITORY / "build-tools/spark")).resolve()


def spark_packages():
    return max(SPARK_DIR.glob("*/packages"))


def cells(*texts):
    """A notebook's body. A cell that starts with % is a magic one."""
    marked = ["\n".join(f"# MAGIC {line}" for line in text.split("\n")) if text[0] == "%" else text for text in texts]
    return "\n\n# COMMAND ----------\n\n".join(marked) + "\n"


def run(project, *arguments, **options):
    return project.run(*arguments, "--json", environment="local", **options)


def run_one(project, *texts, code=0, flags=(), **options):
    """Runs the cells as the notebook bronze/a, and returns its entry in the report."""
    project.source("bronze/a", cells(*texts))
    return run(project, "bronze/a", *flags, **options).expect(code).json["notebooks"][0]


def data_folder(project):
    return project.root / ".databricks-run/local/data/local"


def is_alive(pid):
    """A process that has ended is not alive, even if nobody has reaped it yet."""
    try:
        os.kill(pid, 0)
        return not Path("/proc").is_dir() or Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (ProcessLookupError, FileNotFoundError):
        return False


def run_here(project, *texts, code=0, flags=(), **options):
    """run_one() for the workspace environment `dev`, with --local."""
    project.source("bronze/a", cells(*texts))
    return project.run("bronze/a", "--local", "--json", *flags, **options).expect(code).json["notebooks"][0]


def dbfs_folder(project):
    return project.root / ".databricks-run/local/dbfs/dev"
