"""What a released version has stored still opens whole, and the work in it goes on."""

import json

import pytest

from deploying import MANIFEST, deploy, objects
from journals import ALL, LAYER
from local import data_folder
from released import FOLDER, HOST_NAME, LOCAL_SOURCES, STATE, project_on_fixed_host, restore, write_sources
from watching import events
from workspace import FOREVER
from workspace.tls import Authority

RELEASE = FOLDER / "0.1.0"
B_TWICE = ["bronze/a", "bronze/b", "bronze/b", "bronze/c"]
WITH_HISTORY = sorted(path.parent.name for path in RELEASE.glob("*/history.json"))
# The cases in which bronze/b is still running, with the flags of their commands.
GOING = {
    "killed": (),
    "killed-submit-arrived": (),
    "killed-single-run": ("--single-run",),
    "no-wait": ("--single-run",),
}
# The cases in which nothing is running, with the flags of their commands and all that has run once they are finished.
STOPPED = {
    "failed": ((), B_TWICE),
    "param": ((), B_TWICE),
    "select": (("--select", "bronze/a", "--select", "bronze/b"), B_TWICE[:3]),
    "killed-submit-lost": ((), ALL),
    "killed-before-plan": ((), ALL),
}
either_index = pytest.mark.parametrize("index", [True, False], ids=["index kept", "index deleted"])


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"), f"DNS:{HOST_NAME}")


@pytest.fixture
def workspace(new_workspace, authority):
    return new_workspace(tls=authority)


@pytest.fixture
def stored(tmp_path, cli, workspace, authority):
    """`stored("failed")` is the project as the released version left it in that case."""
    with project_on_fixed_host(tmp_path / "shop", cli, workspace, authority) as project:

        def open_case(name, index=True):
            restore(project, RELEASE / name)
            if not index:
                (project.root / STATE / "index.json").unlink()
            return project

        yield open_case


def shown_then(case):
    """The case's invocations as the released version showed them, the newest first."""
    return json.loads((RELEASE / case / "history.json").read_text())


def invocation_of(case):
    """The invocation that the case is about, and not the one that ran another folder's notebook."""
    return next(shown for shown in shown_then(case) if "other/tidy" not in json.dumps(shown))


def as_far_as(old, new):
    """`new` without the keys that `old` lacks, since a later version may show more."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


def follow_b_to_its_end(project, *arguments, **options):
    process = project.start(*arguments, "--json", **options)
    process.wait_until(lambda: project.workspace.requests("runs/get"), "a poll")
    project.workspace.runs.release()
    return process.wait()


def local_project(stored):
    project = stored("local")
    write_sources(project, LOCAL_SOURCES)
    data_folder(project).mkdir(parents=True)
    (data_folder(project) / "input").touch()  # bronze/b failed for the lack of it
    return project


@pytest.mark.parametrize("case", WITH_HISTORY)
def test_history_shows_an_invocation_whole(stored, case):
    project, listed = stored(case), shown_then(case)
    assert as_far_as(listed, project.run("history", "--json", environment=None).expect(0).json) == listed
    then = invocation_of(case)
    assert as_far_as(then, project.run("history", then["id"], "--json", environment=None).expect(0).json) == then
    project.run("history", environment=None).expect(0, then["id"])
    notebooks = then.get("notebooks", [])
    details = [notebook[key] for notebook in notebooks for key in ("name", "error") if key in notebook]
    project.run("history", then["id"], environment=None).expect(0, *details)
    for journal in (RELEASE / case / "state/journal").iterdir():
        assert (project.root / STATE / "journal" / journal.name).read_bytes() == journal.read_bytes()


@either_index
@pytest.mark.parametrize("case", STOPPED)
def test_resume_runs_what_is_left(stored, case, index):
    project = stored(case, index)
    flags, ran = STOPPED[case]
    project.run(*LAYER, *flags, "--resume").expect(0)
    assert project.ran == ran
    assert project.run("history", invocation_of(case)["id"], "--json", environment=None).json["status"] == "succeeded"


def test_resume_uses_the_recorded_parameters(stored):
    project = stored("param")
    project.run(*LAYER, "--resume", "--param", "day=2027-02-02").expect(2)
    project.run(*LAYER, "--resume").expect(0)
    assert [attempt.parameters["day"] for attempt in project.workspace.runs.executions()] == ["2027-01-01"] * 4


def test_a_submit_in_doubt_is_sent_again_with_its_token(stored):
    project = stored("killed-submit-lost")
    project.run(*LAYER, "--resume").expect(0)
    journal = max((RELEASE / "killed-submit-lost/state/journal").iterdir())
    assert project.submits[0]["idempotency_token"] in journal.read_text()


def test_a_submit_in_doubt_that_the_listings_lack_does_not_run_twice(stored):
    project = stored("killed-submit-arrived")
    project.workspace.runs.all[-1].listed = FOREVER
    follow_b_to_its_end(project, *LAYER, "--resume").expect(0)
    assert project.ran == ALL


@either_index
@pytest.mark.parametrize("case", GOING)
def test_resume_follows_what_is_still_running(stored, case, index):
    project = stored(case, index)
    result = follow_b_to_its_end(project, *LAYER, *GOING[case], "--resume").expect(0)
    assert result.json["id"] == invocation_of(case)["id"]
    assert project.ran == ALL


@pytest.mark.parametrize("case", [case for case in STOPPED if case != "killed-before-plan"])
def test_resume_by_id_runs_what_is_left(stored, case):
    project = stored(case)
    project.run("resume", invocation_of(case)["id"], environment=None).expect(0)
    assert project.ran == STOPPED[case][1]


def test_resume_by_id_does_not_guess_whether_a_deploy_was_due(stored):
    project = stored("killed-before-plan")
    project.run("resume", invocation_of("killed-before-plan")["id"]).expect(2, "deploy", "add --resume")
    assert project.ran == []


def test_resume_by_id_does_not_guess_the_cluster(stored):
    project = stored("failed")
    project.set(cluster_id=project.workspace.clusters.add("larger").id)
    project.run("resume", invocation_of("failed")["id"]).expect(2, "ran on etl-shared", "larger")
    project.run("resume", invocation_of("failed")["id"], "--cluster", "larger").expect(0)


@pytest.mark.parametrize("case", GOING)
def test_resume_by_id_follows_what_is_still_running(stored, case):
    project = stored(case)
    follow_b_to_its_end(project, "resume", invocation_of(case)["id"], environment=None).expect(0)
    assert project.ran == ALL


@either_index
def test_resume_finds_the_only_unfinished_invocation_and_its_parameters(stored, index):
    project = stored("param", index)
    project.run("resume", environment=None).expect(0)
    assert [attempt.parameters["day"] for attempt in project.workspace.runs.executions()] == ["2027-01-01"] * 4


def test_resume_by_id_continues_a_local_invocation(stored):
    project = local_project(stored)
    project.run("resume", invocation_of("local")["id"], environment=None).expect(0)
    assert (data_folder(project) / "ran").read_text().split() == ["b", "c"]


@pytest.mark.parametrize("case", ["finished", "resumed"])
def test_an_invocation_that_succeeded_is_not_resumed(stored, case):
    project = stored(case)
    project.run(*LAYER, "--resume").expect(2, "already succeeded")
    project.run("resume", invocation_of(case)["id"], environment=None).expect(2, "already succeeded")
    assert project.submits == []


def test_history_shows_the_recorded_parameters(stored):
    shown = stored("param").run("history", invocation_of("param")["id"], "--json", environment=None).expect(0).json
    assert shown["parameters"] == {"day": "2027-01-01"}


@either_index
@pytest.mark.parametrize("case", GOING)
def test_attach_follows_what_is_still_running_and_submits_nothing(stored, case, index):
    project = stored(case, index)
    single_run = bool(GOING[case])
    result = follow_b_to_its_end(project, "attach", environment=None).expect(0 if single_run else 1)
    assert list(result.statuses.values()) == ["succeeded", "succeeded", "succeeded" if single_run else "skipped"]
    assert project.submits == []


@either_index
@pytest.mark.parametrize("case", GOING)
def test_cancel_stops_what_is_still_running(stored, case, index):
    project = stored(case, index)
    project.run("cancel", environment=None).expect(0)
    assert project.workspace.runs.all[-1].result == "CANCELED"
    assert project.submits == []
    project.run(*LAYER, "--resume").expect(0)
    assert project.ran == B_TWICE


@pytest.mark.parametrize(("command", "code"), [("attach", 1), ("cancel", 0)])
def test_only_resume_sends_a_submit_that_never_arrived(stored, command, code):
    project = stored("killed-submit-lost")
    project.run(command, environment=None).expect(code)
    assert project.submits == []
    project.run(*LAYER, "--resume").expect(0)
    assert project.ran == ALL


@pytest.mark.parametrize("case", GOING)
def test_a_twin_of_what_is_still_running_is_refused(stored, case):
    project = stored(case)
    project.run(*LAYER).expect(3, "already")
    assert project.submits == []


@pytest.mark.parametrize("flag", ["--resume", "--changed"])
def test_a_local_invocation_goes_on(stored, flag):
    project = local_project(stored)
    project.run(*LAYER, flag, environment="local").expect(0)
    assert (data_folder(project) / "ran").read_text().split() == ["b", "c"]


@either_index
@pytest.mark.parametrize(
    ("case", "flags", "ran"),
    [
        ("finished", LAYER, []),
        ("resumed", LAYER, []),
        ("deployed", ("--pipeline",), []),
        ("failed", LAYER, ALL[1:]),
        ("param", (*LAYER, "--param", "day=2027-01-01"), ALL[1:]),
        ("param", (*LAYER, "--param", "day=2027-02-02"), ALL),
    ],
)
def test_changed_reuses_the_successes(stored, case, flags, ran, index):
    project = stored(case, index)
    before = len(project.ran)
    project.run(*flags, "--changed").expect(0)
    assert project.ran[before:] == ran


@pytest.mark.parametrize("edited", ["bronze/b", "bronze/rules.py", "_lib/shared"])
def test_changed_sees_an_edit_since(stored, edited):
    project = stored("deployed")
    put = project.workspace.objects.put_file if edited.endswith(".py") else project.workspace.objects.put_notebook
    put(f"{project.folder}/{edited}", "LIMIT = 2\n")
    before = len(project.ran)
    project.run("--pipeline", "--changed").expect(0)
    assert ("bronze/a" if edited == "_lib/shared" else "bronze/b") in project.ran[before:]


@pytest.mark.parametrize("touched", [False, True], ids=["same times", "other times"])
def test_a_deploy_of_the_same_sources_uploads_nothing(stored, touched):
    project = stored("deployed")
    write_sources(project)
    for item in objects(project).values():
        item.modified_at += touched  # so that the contents have to be compared
    project.run("diff").expect(0)
    deploy(project)
    assert [path for path in project.workspace.objects.imports if "/.deploy/" not in path] == []
    assert not any(name.startswith(".deploy/saved") for name in project.workspace.objects.under(project.folder))


def test_a_deploy_replaces_and_removes_what_the_manifest_lists(stored):
    project = stored("deployed")
    write_sources(project)
    for item in objects(project).values():
        item.modified_at += 1
    project.source("bronze/b", "print('edited')\n")
    (project.root / "notebooks/bronze/c.sql").unlink()
    deploy(project)
    assert b"edited" in objects(project)["bronze/b"].content
    assert "bronze/c" not in objects(project)
    assert project.workspace.objects.get(f"{project.folder}/{MANIFEST}")


def test_a_deploy_still_sees_an_edit_in_the_workspace(stored):
    project = stored("deployed")
    write_sources(project)
    project.publish("bronze/b", code="print('by hand')\n")
    project.source("bronze/b", "print('edited')\n")
    project.run("deploy").expect(3, "bronze/b")
    assert b"by hand" in objects(project)["bronze/b"].content


def test_watch_repeats_and_misses_nothing(stored):
    project = stored("watch")

    def poll():
        flags = ("--state", "watch.json", "--events", "runStarted,runSucceeded,runFailed", "--exec", "cat >>delivered")
        return named(project.run("watch", "--once", *flags, environment=None).expect(0).out)

    def named(text):
        return [(event["run"]["name"], event["event"]) for event in events(text)]

    waiting = [("undelivered", "runStarted"), ("undelivered", "runFailed")]
    meanwhile = [("unseen", "runStarted"), ("unseen", "runSucceeded")]
    assert poll() == meanwhile
    project.workspace.runs.release()
    assert poll() == [("going", "runSucceeded")]
    assert poll() == []
    assert named((project.root / "delivered").read_text()) == [*waiting, *meanwhile, ("going", "runSucceeded")]


@pytest.mark.parametrize("case", ["resumed", "deployed"])
def test_ops_log_is_appended_to(stored, case):
    project = stored(case)
    before = project.ops_log
    project.run(*LAYER).expect(0)
    assert (project.root / "ops.log").read_bytes().startswith((RELEASE / case / "ops.log").read_bytes())
    (added,) = project.ops_log[len(before) :]
    assert added[1:] == ["cli", "RUN", "dev", "bronze: 3 notebooks (3 ok, 0 fail)", "ok"]
