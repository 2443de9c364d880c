"""The public library, through its example."""

import re
import signal
import subprocess

from journals import ALL
from support import BINARY, REPOSITORY, Process
from workspace import fails


def start(project, *arguments):
    env = {name: str(value) for name, value in project.cli.env.items()}
    project.cli.processes.append(Process([BINARY.parent / "tests/run_layer", *arguments], env=env, cwd=project.root))
    return project.cli.processes[-1]


def test_it_runs_a_layer_with_parameters_and_events_and_prints_nothing_itself(bronze):
    result = start(bronze, "dev", "bronze", "2027-01-31").wait().expect(0)
    assert (sorted(result.out.splitlines()), result.err) == ([f"{name}: succeeded" for name in ALL], "")
    assert bronze.tasks[0]["notebook_task"]["base_parameters"] == {"date": "2027-01-31"}
    assert bronze.ops_log[-1][-1] == "ok"


def test_its_results_are_the_exit_codes_and_the_command_can_resume_its_work(bronze):
    start(bronze, "staging", "bronze", "1").wait().expect(2, "staging")
    start(bronze, "dev", "bronz", "1").wait().expect(2, "bronze")
    bronze.workspace.runs.script("bronze/b", fails())
    start(bronze, "dev", "bronze", "1").wait().expect(1, "bronze/b: failed")
    assert bronze.run("--layer", "bronze", "--resume", "--json").statuses["bronze/a"] == "reused"


def test_it_cancels(bronze):
    bronze.workspace.runs.hold("bronze/b")
    process = start(bronze, "dev", "bronze", "1")
    process.wait_until(lambda: "bronze/b" in bronze.ran)
    process.signal(signal.SIGINT)
    process.wait().expect(130, "bronze/b: canceled")
    assert bronze.workspace.runs.active() == []


def test_it_exports_what_its_header_declares_and_nothing_else():
    (library,) = [*BINARY.parent.glob("libdatabricks_run.so"), *BINARY.parent.glob("libdatabricks_run.dylib")]
    symbols = subprocess.run(["nm", "-g", "--defined-only", library], capture_output=True, text=True, check=True).stdout
    header = (REPOSITORY / "core/databricks_run.h").read_text()
    exported = {line.split()[-1].removeprefix("_") for line in symbols.splitlines()}
    assert {name for name in exported if "asan" not in name} == set(re.findall(r"\b(databricks_run_\w+)\(", header))
