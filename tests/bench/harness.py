"""What benchmarks are written with. Each bench_NAME.py has a function `tables()` that yields Tables."""

import contextlib
import sys
import tempfile
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from support import BINARY, Cli, Process, Project, Result
from workspace import TOKEN, Workspace

LATENCY = 0.05
LAUNCHER = Path(__file__).with_name("launcher.py")


@dataclass
class Table:
    title: str
    method: str  # a paragraph: what was run, and what was counted
    columns: list
    rows: list

    def markdown(self):
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        table = "".join("| " + " | ".join(map(str, cells)) + " |\n" for cells in lines)
        return f"## {self.title}\n\n{table}\n{wrap(self.method)}\n"


@dataclass
class Measurement:
    seconds: float
    megabytes: float  # peak resident memory
    result: Result


def wrap(paragraph):
    return textwrap.fill(" ".join(paragraph.split()), 120, break_on_hyphens=False)


@contextlib.contextmanager
def sandbox(latency=LATENCY, speed=1, realistic=False):
    """A support.Project with a fake workspace of its own. Both run `speed` times faster than real time."""
    if speed != 1 and b"DATABRICKS_RUN_CLOCK_SPEED" not in BINARY.read_bytes():
        sys.exit(f"{BINARY} cannot speed up its clock. Build it with -DADJUSTABLE_CLOCK=ON.")
    with tempfile.TemporaryDirectory() as folder, Workspace(speed, latency, realistic=realistic) as workspace:
        cli = Cli(Path(folder), speed)
        cli.env.update(DATABRICKS_HOST=workspace.url, DATABRICKS_TOKEN=TOKEN, G_SLICE=None)
        yield Project(Path(folder) / "shop", cli, workspace, workspace.clusters.add("etl-shared"))
        assert not workspace.violations, workspace.violations


def measure(project, *arguments, program=BINARY, code=0):
    """Runs the binary, or another program, in the project. The arguments are passed as given."""
    env = {name: str(value) for name, value in project.cli.env.items() if value is not None}
    with tempfile.NamedTemporaryFile("r") as figures:
        command = [sys.executable, "-I", "-S", LAUNCHER, figures.name, program, *arguments]
        result = Process(list(map(str, command)), env=env, cwd=project.root).wait(timeout=None).expect(code)
        seconds, peak = map(float, figures.read().split())
    return Measurement(seconds, peak / 1e6, result)


def sdk_client(workspace):
    from databricks.sdk import WorkspaceClient  # slow to import, and not every benchmark needs it

    return WorkspaceClient(host=workspace.url, token=TOKEN, auth_type="pat")


def timed(work):
    """How many seconds `work()` takes."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def concurrently(contestants, stagger=0.2):
    """Runs `{key: function}` at once, for work that mostly sleeps, and gives `{key: result}`.

    Starts are staggered, so that they do not compete for the processor.
    """
    with ThreadPoolExecutor(len(contestants)) as pool:
        futures = {}
        for key, contestant in contestants.items():
            futures[key] = pool.submit(contestant)
            time.sleep(stagger)
        return {key: future.result() for key, future in futures.items()}
