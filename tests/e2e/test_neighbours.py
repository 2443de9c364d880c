"""Other commands, full disks and closed pipes."""

import os
import resource

import pytest

from journals import ALL, LAYER, journals, records
from support import wait_until


def test_twenty_commands_at_once_keep_the_log_and_the_journals_whole(bronze):
    bronze.workspace.rate_limited = False
    processes = [bronze.start(*LAYER, "--param", f"day={day}") for day in range(20)]
    for process in processes:
        process.wait().expect(0)
    assert [line[1:] for line in bronze.ops_log] == [
        ["cli", "RUN", "dev", "bronze: 3 notebooks (3 ok, 0 fail)", "ok"]
    ] * 20
    assert [records(path)[-1]["end"]["status"] for path in journals(bronze)] == ["succeeded"] * 20
    assert len(bronze.ran) == 60


def test_of_twenty_identical_commands_one_runs(bronze):
    bronze.workspace.rate_limited = False
    bronze.workspace.runs.hold("bronze/a")
    processes = [bronze.start(*LAYER) for _ in range(20)]
    (winner,) = wait_for_one_left(processes)
    winner.wait_for("Running bronze/a")
    bronze.workspace.runs.release()
    assert sorted(process.wait().code for process in processes) == [0] + [3] * 19
    bronze.run(*LAYER, "--resume").expect(2, "already succeeded")
    assert bronze.ran == ALL


def wait_for_one_left(processes):
    wait_until(lambda: sum(process.running for process in processes) <= 1, "the twins to be refused")
    return [process for process in processes if process.running]


@pytest.mark.parametrize("room", [0, 400, 1200, 1700, 2200, 3000, 4000])
def test_a_full_disk_starts_nothing_unrecorded_and_leaves_nothing_running(bronze, room):
    result = bronze.run(*LAYER, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert "cannot write" in result.err
    assert result.code == (3 if not bronze.ran else 0 if bronze.ran == ALL else 1), result.text
    assert bronze.workspace.runs.active() == []
    if bronze.ran:
        resumed = bronze.run(*LAYER, "--resume")
        resumed.expect(2 if "already succeeded" in resumed.err else 0)  # the short last line may have found room
        assert bronze.ran == ALL


def test_a_project_that_cannot_be_written_to_runs_nothing(bronze):
    bronze.write(".databricks-run", "in the way, even for root")
    bronze.run(*LAYER).expect(3, ".databricks-run", "must be writable")
    assert bronze.workspace.log == []


def test_an_unwritable_ops_log_is_reported_without_changing_the_verdict(bronze):
    (bronze.root / "ops.log").mkdir()
    bronze.run(*LAYER).expect(0, "cannot write", "ops.log")


def test_a_closed_pipe_is_an_error_that_abandons_no_run(bronze):
    reader, writer = os.pipe()
    os.close(reader)
    bronze.run(*LAYER, stdout=writer).expect(1, "cannot write to standard output")
    os.close(writer)
    assert bronze.ran == ALL
    assert bronze.ops_log[-1][-1] == "ok"


def test_the_report_never_goes_to_what_took_the_place_of_a_closed_stream(bronze):
    bronze.run(*LAYER, preexec_fn=lambda: (os.close(0), os.close(1))).expect(1, "cannot write to standard output")
    assert bronze.ran == ALL
