"""-j, --changed, --single-run and --no-wait."""

import pytest

from journals import ALL, LAYER, crash_during
from workspace import FOREVER, Behaviour, fails

DIAMOND = {"bronze/a": [], "bronze/b": [], "bronze/c": ["bronze/a"], "silver/d": ["bronze/b", "bronze/c"]}


@pytest.fixture
def diamond(project):
    project.publish(*DIAMOND)
    project.set(depends_on=DIAMOND)
    return project


def changed(project, *arguments):
    before = len(project.ran)
    project.run(*(arguments or ["--pipeline"]), "--changed").expect(0)
    return project.ran[before:]


def test_independent_notebooks_run_together_and_the_rest_wait(diamond):
    diamond.workspace.runs.hold("bronze/b")
    process = diamond.start_until("bronze/c", "--pipeline", "-j", "8")
    assert "silver/d" not in diamond.ran
    diamond.workspace.runs.release("bronze/b")
    lines = [line.split()[1] for line in process.wait().expect(0).out.splitlines() if line.startswith("[")]
    assert lines == list(DIAMOND)


def test_no_more_than_n_run_at_once(project):
    project.publish(*(f"bronze/{number}" for number in range(8)))
    project.set(depends_on={"bronze/*": []}, jobs=3)
    project.workspace.runs.default = Behaviour(seconds=5)
    project.run(*LAYER).expect(0)
    runs = project.workspace.runs.executions()
    assert max(sum(other.started <= run.started < other.ended for other in runs) for run in runs) == 3


def test_the_longest_remaining_path_goes_first_by_the_history(bronze):
    bronze.set(depends_on={"bronze/*": []})
    bronze.workspace.runs.script("bronze/c", Behaviour(seconds=5))
    bronze.run(*LAYER, "-j", "2").expect(0)
    bronze.run(*LAYER, "-j", "2").expect(0)
    assert "bronze/c" not in bronze.ran[:2]
    assert "bronze/c" in bronze.ran[3:5]


def test_after_a_failure_nothing_starts_and_what_runs_finishes(diamond):
    diamond.workspace.runs.hold("bronze/a")
    diamond.workspace.runs.script("bronze/b", fails())
    process = diamond.start("--pipeline", "-j", "8", "--json")
    process.wait_for("bronze/b: FAILED")
    diamond.workspace.runs.release()
    assert list(process.wait().expect(1).statuses.values()) == ["succeeded", "failed", "skipped", "skipped"]


def test_changed_runs_an_edited_notebook_and_what_follows(diamond):
    assert changed(diamond) == list(DIAMOND)
    assert changed(diamond) == []
    diamond.publish("bronze/c", code="print('edited')\n")
    assert changed(diamond) == ["bronze/c", "silver/d"]


def test_changed_sees_parameters_plain_files_and_run_targets(diamond):
    diamond.publish("_lib/shared")
    diamond.publish("bronze/b", code="# MAGIC %run ../_lib/shared\n")
    changed(diamond)
    diamond.publish("_lib/shared", code="import unknown\n")
    assert changed(diamond) == ["bronze/b", "silver/d"]
    diamond.workspace.objects.put_file(f"{diamond.folder}/utils.py", b"limit = 3\n")
    assert changed(diamond) == ["bronze/b", "silver/d"]
    assert changed(diamond, "--pipeline", "--param", "day=2") == list(DIAMOND)


def test_changed_runs_what_is_older_than_its_needs_also_in_another_layer(diamond):
    changed(diamond)
    diamond.run("bronze/a").expect(0)
    assert changed(diamond, "--layer", "silver") == ["silver/d"]


def test_changed_reuses_what_was_run_by_name_unless_the_plain_files_differ(diamond):
    diamond.publish(*DIAMOND, code="import unknown\n")
    changed(diamond)
    diamond.run("bronze/a").expect(0)
    assert changed(diamond) == ["bronze/c", "silver/d"]
    diamond.run("bronze/a").expect(0)
    diamond.workspace.objects.put_file(f"{diamond.folder}/utils.py", b"limit = 3\n")
    assert changed(diamond) == list(DIAMOND)


def test_changed_runs_what_ended_while_its_need_was_still_running(diamond):
    changed(diamond)
    diamond.workspace.runs.hold("bronze/b")
    need = diamond.start("bronze/b")
    need.wait_for("Running bronze/b")
    diamond.run("silver/d").expect(0)
    diamond.workspace.runs.release()
    need.wait().expect(0)
    assert changed(diamond) == ["silver/d"]


def test_changed_goes_by_the_latest_attempt_not_the_latest_success(diamond):
    changed(diamond)
    diamond.workspace.runs.script("silver/d", fails(), Behaviour())
    diamond.run("--layer", "silver").expect(1)
    assert changed(diamond) == ["silver/d"]


def test_changed_with_deploy_compares_what_is_about_to_be_deployed(project):
    project.set(depends_on=DIAMOND)
    for name in DIAMOND:
        project.source(name, "import utils\n")
    project.write("notebooks/utils.py", "limit = 1\n")
    changed(project, "--pipeline", "--deploy")
    assert changed(project, "--pipeline", "--deploy") == []
    project.source("bronze/b", "import utils as edited\n")
    assert changed(project, "--pipeline", "--deploy") == ["bronze/b", "silver/d"]
    project.write("notebooks/utils.py", "limit = 2\n")
    assert changed(project, "--pipeline", "--deploy") == list(DIAMOND)


def needs_sent(project):
    return [[need["task_key"] for need in task.get("depends_on", [])] for task in project.submits[-1]["tasks"]]


def test_a_single_run_is_a_chain_that_a_failure_ends(diamond):
    diamond.workspace.runs.script("bronze/a", Behaviour(exit_value="12 rows"))
    diamond.workspace.runs.script("bronze/b", fails(), Behaviour())
    notebooks = diamond.run("--pipeline", "--single-run", "--json").expect(1).json["notebooks"]
    assert needs_sent(diamond) == [[], ["bronze-a"], ["bronze-b"], ["bronze-c"]]
    assert [notebook["status"] for notebook in notebooks] == ["succeeded", "failed", "skipped", "skipped"]
    assert (notebooks[0]["result"], notebooks[1]["error"]) == ("12 rows", "ZeroDivisionError: division by zero")
    diamond.run("--pipeline", "--single-run", "--resume").expect(0)
    assert needs_sent(diamond) == [[], ["bronze-b"], ["bronze-c"]]


def test_a_single_run_with_jobs_is_the_graph(diamond):
    diamond.workspace.runs.script("bronze/b", fails())
    statuses = diamond.run("--pipeline", "--single-run", "-j", "4", "--keep-going", "--json").expect(1).statuses
    assert needs_sent(diamond) == [[], [], ["bronze-a"], ["bronze-b", "bronze-c"]]
    assert list(statuses.values()) == ["succeeded", "failed", "succeeded", "skipped"]


@pytest.mark.parametrize(("flags", "phrase"), [(["-j", "4"], "--keep-going"), (["--keep-going"], "-j")])
def test_no_wait_refuses_what_needs_the_command_to_stay(diamond, flags, phrase):
    diamond.run("--pipeline", "--no-wait", *flags).expect(2, phrase)
    assert diamond.submits == []


def test_a_single_run_is_followed_past_a_hundred_tasks(project):
    project.publish(*(f"bronze/{number}" for number in range(230)))
    project.workspace.runs.default = Behaviour(seconds=0.01)
    project.workspace.runs.script("bronze/228", fails())
    statuses = project.run(*LAYER, "--single-run", "--json").expect(1, "ZeroDivisionError").statuses
    assert list(statuses.values()) == ["succeeded"] * 228 + ["failed", "skipped"]


def test_a_single_run_goes_on_without_the_command(bronze):
    bronze.workspace.runs.hold("bronze/b")
    crash_during(bronze, "bronze/a", "--single-run")
    bronze.workspace.runs.release()
    attached = bronze.start_until("bronze/b", "attach", environment=None)
    bronze.workspace.runs.release()
    attached.wait().expect(0)
    assert (bronze.ran, len(bronze.submits)) == (ALL, 1)


def test_no_wait_hands_over_to_attach(bronze):
    bronze.workspace.runs.script("bronze/b", fails(seconds=FOREVER))
    result = bronze.run(*LAYER, "--no-wait").expect(0)
    (run,) = bronze.workspace.runs.all
    result.expect(0, run.id, run.url, "databricks-run attach")
    assert bronze.ops_log[-1][-1] == "ok"
    attached = bronze.start_until("bronze/b", "attach", result.out.split()[-1], environment=None)
    bronze.workspace.runs.release()
    attached.wait().expect(1, "ZeroDivisionError")
    assert bronze.ops_log[-1][4:] == ["bronze: 3 notebooks (1 ok, 1 fail)", "fail"]
