"""The module `databricks_run`, as a script or an Airflow task uses it."""

import datetime
import inspect
import os
import pickle
import re
import signal
import sys

import pytest

import databricks_run
from databricks_run import RunError, _report
from declared import Shop
from support import BINARY, REPOSITORY, Process, wait_until
from workspace import Behaviour, Cell, fails
from workspace.export_page import table

AWKWARD = ["--force", "a b", "$(id) `id` ; 'x' \"y\"", "a=b,c", "line\nbreak", "café", "@file", ""]


@pytest.fixture(autouse=True)
def in_the_project(project, monkeypatch):
    """This process is the script, with the environment that the binary gets in other tests."""
    env = {**project.cli.env, "DATABRICKS_RUN_BINARY": BINARY, "PYTHONPATH": REPOSITORY / "python"}
    monkeypatch.setattr(os, "environ", {name: str(value) for name, value in env.items()})
    monkeypatch.chdir(project.root)


@pytest.fixture
def held_script(bronze, workspace):
    """Starts a script, and returns while its call waits for bronze/b, which is slow to cancel."""

    def start(code, **options):
        workspace.runs.hold("bronze/b", terminating=1)
        prelude = "import databricks_run, signal, threading\n"
        prelude += "def work(): databricks_run.run(env='dev', layer='bronze')\n"
        process = Process([sys.executable, "-c", prelude + code], env=os.environ, **options)
        bronze.cli.processes.append(process)
        process.wait_until(lambda: "bronze/b" in bronze.ran)
        return process

    return start


def statuses(report):
    return {step["name"]: step["status"] for step in report["notebooks"]}


def received(workspace, name):
    return [each.parameters[name] for each in workspace.runs.executions()]


def results(workspace):
    return [run.result for run in workspace.runs.all]


def test_a_run_returns_the_report_and_shows_its_progress(bronze, capsys):
    report = databricks_run.run(env="dev", layer="bronze")
    assert report["status"] == "succeeded" and list(statuses(report)) == bronze.ran != []
    printed = capsys.readouterr()
    assert printed.out == "" and "bronze/c" in printed.err


def test_the_types_have_every_key_of_a_report_with_output(project, workspace):
    project.source("bronze/a")
    cell = Cell("show()", ("hello", table(["n"], [[1]], overflow=True)), title="Show")
    workspace.runs.script("bronze/a", Behaviour(cells=(cell,), queued=0.1, pending=0.1))
    report = databricks_run.run(env="dev", pipeline=True, deploy=True, show_output=True)
    [step] = report["notebooks"]
    text, rows = step["cells"][0]["outputs"]
    assert (text["text"], rows["rows"]) == ("hello", [["1"]]) and step["running_ms"] > 0
    for part, declared in [
        (report, _report.Report),
        (report["deploy"], _report.DeployReport),
        (report["deployed"], _report.Deployed),
        (step, _report.Step),
        (step["cells"][0], _report.Cell),
        (text | rows, _report.Output),
    ]:
        assert part.keys() <= declared.__annotations__.keys()


def test_progress_arrives_while_it_runs(bronze, workspace):
    workspace.runs.hold("bronze/b")

    def log(line):
        if "bronze/b" in line:
            wait_until(lambda: "bronze/b" in bronze.ran)
            workspace.runs.release()

    assert databricks_run.run(env="dev", layer="bronze", log=log, timeout=60)["status"] == "succeeded"


def test_a_failure_raises_with_the_report_and_can_be_resumed(bronze, workspace):
    workspace.runs.script("bronze/b", fails(), Behaviour())
    with pytest.raises(RunError, match="bronze/b: ZeroDivisionError") as caught:
        databricks_run.run(env="dev", pipeline=True)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.exit_code, str(error)) == (1, str(caught.value))
    assert list(statuses(error.report).values()) == ["succeeded", "failed", "skipped"]
    assert list(statuses(databricks_run.resume(error.report["id"])).values()) == ["reused", "succeeded", "succeeded"]


def test_a_mistake_raises_with_the_programs_message(bronze):
    with pytest.raises(RunError, match="prod") as caught:
        databricks_run.run(env="prod", layer="bronze")
    assert (caught.value.exit_code, caught.value.report["status"]) == (2, "failed")


def test_values_arrive_as_they_are(bronze, workspace):
    texts = {f"text{number}": text for number, text in enumerate(AWKWARD)}
    others = {"n": 7, "full": False, "day": datetime.date(2027, 1, 31)}
    databricks_run.run(env="dev", notebook="bronze/a", params={**texts, **others})
    (execution,) = workspace.runs.executions()
    assert execution.parameters == {**texts, "n": "7", "full": "false", "day": "2027-01-31"}


@pytest.mark.parametrize("name", ["--pipeline", "deploy", "-j"])
def test_a_notebooks_name_is_never_an_option_or_a_command(bronze, name):
    bronze.publish(name)
    databricks_run.run(env="dev", notebook=name)
    assert bronze.ran == [name]


@pytest.mark.parametrize("values", ["2027-01-30..2027-01-31", [datetime.date(2027, 1, 30), "2027-01-31"]])
def test_a_backfill(bronze, workspace, values):
    databricks_run.run(env="dev", notebook="bronze/a", each={"day": values})
    assert received(workspace, "day") == ["2027-01-30", "2027-01-31"]


@pytest.mark.parametrize(
    ("keywords", "phrase"),
    [
        ({"select": []}, "select is empty"),
        ({"params": {"a=b": "c"}}, "cannot hold '='"),
        ({"params": {"day": None}}, "'day'.*NoneType"),
        ({"params": "day=1"}, "takes a dict"),
        ({"each": {"day": []}}, "each is empty"),
        ({"each": {"a": "1..2", "b": "1..2"}}, "one key"),
        *(({"each": {"city": [text]}}, "would not arrive") for text in ("a,b", "1..3", "@x", " a")),
        ({"args": "--jobs 2"}, "list of words"),
    ],
)
def test_what_would_be_misread_is_refused(bronze, workspace, keywords, phrase):
    with pytest.raises((TypeError, ValueError), match=phrase):
        databricks_run.run(env="dev", pipeline=True, **keywords)
    assert workspace.log == []


def test_deploying_and_choosing_from_another_folder(project, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in "abc":
        project.source(f"bronze/{name}")
    assert len(databricks_run.deploy(env="dev", project=project.root, dry_run=True)["uploaded"]) == 3
    limit = datetime.timedelta(minutes=2)
    databricks_run.run(env="dev", project=project.root, deploy=True, select=["bronze/a", "bronze/c"], timeout=limit)
    assert project.ran == ["bronze/a", "bronze/c"]
    assert [task["timeout_seconds"] for task in project.tasks] == [120, 120]


def test_a_declared_job(tmp_path, cli, workspace):
    shop = Shop(tmp_path / "bundle", cli, workspace)
    shop.save(variables={"size": {"default": "small"}})
    databricks_run.run(job="etl", project=shop.root, select="b+", variables={"size": "large"})
    assert shop.ran == ["b", "c"]


def test_the_local_engine(project):
    project.source("bronze/a", "dbutils.notebook.exit(dbutils.widgets.get('day'))\n")
    report = databricks_run.run(env="local", pipeline=True, params={"day": "monday"})
    assert [step["result"] for step in report["notebooks"]] == ["monday"]


def test_a_workspace_environment_runs_and_resumes_locally(project, workspace):
    project.source("bronze/a", "1 / 0\n")
    with pytest.raises(RunError, match="ZeroDivisionError") as caught:
        databricks_run.run(env="dev", pipeline=True, local=True)
    project.source("bronze/a", "print('fixed')\n")
    [step] = databricks_run.resume(caught.value.report["id"], show_output=True)["notebooks"]
    assert step["cells"][0]["outputs"] == [{"text": "fixed"}] and workspace.log == []


def test_any_command_and_its_environment(bronze, workspace):
    report = databricks_run.run(env="dev", notebook="bronze/a", environ={"DATABRICKS_RUN_ROLE": "airflow"})
    assert bronze.ops_log[0][1] == "airflow"
    assert databricks_run.command("history", "--", report["id"])["status"] == "succeeded"
    with pytest.raises(RunError, match="DATABRICKS_TOKEN"):
        databricks_run.command("clusters", "list", environ={"DATABRICKS_TOKEN": None})


@pytest.mark.parametrize("function", [databricks_run.run, databricks_run.resume, databricks_run.deploy])
def test_every_keyword_is_an_option(cli, function):
    options = re.findall(r"--([a-z-]+)", cli(function.__name__, "--help").out)
    keywords = set(inspect.signature(function).parameters) - {"id", "params", "variables", "args", "environ", "log"}
    assert keywords <= {option.replace("-", "_") for option in options}


def test_a_program_that_is_missing_is_named(tmp_path):
    os.environ["DATABRICKS_RUN_BINARY"] = str(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        databricks_run.run(env="dev", pipeline=True)


def test_a_program_that_is_killed_is_no_success(project):
    program = project.write("killed", "#!/bin/sh\nprintf '{\"status\": '\nkill -9 $$\n")
    program.chmod(0o755)
    os.environ["DATABRICKS_RUN_BINARY"] = str(program)
    with pytest.raises(RunError, match="without a JSON report") as caught:
        databricks_run.run(env="dev", pipeline=True)
    assert (caught.value.exit_code, caught.value.report["status"]) == (137, "unknown")


def test_control_c_cancels_before_it_is_raised(held_script, workspace):
    process = held_script("work()", terminal=True)
    process.type("\x03")
    process.wait().expect(-signal.SIGINT, "KeyboardInterrupt", "databricks-run resume")
    assert results(workspace) == ["SUCCESS", "CANCELED"]


@pytest.mark.parametrize(("number", "base"), [(signal.SIGTERM, "Exception"), (signal.SIGALRM, "BaseException")])
def test_an_exception_from_a_signal_handler_cancels_and_is_raised(held_script, workspace, number, base):
    handler = f"class Stop({base}): pass\ndef stop(*_): raise Stop('by handler')\nsignal.signal({int(number)}, stop)\n"
    process = held_script(handler + "work()")
    process.signal(number)
    process.wait().expect(1, "Stop: by handler")
    assert results(workspace) == ["SUCCESS", "CANCELED"]


@pytest.mark.parametrize("code", ["work()", "threading.Thread(target=work).start()"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_killing_the_caller_cancels(held_script, bronze, workspace, code, number):
    process = held_script(code)
    os.killpg(process.pid, number)
    wait_until(lambda: bronze.ops_log, "the end of the program")
    assert results(workspace) == ["SUCCESS", "CANCELED"]
    assert bronze.run("history", "--json").json[0]["status"] == "canceled"


def test_a_caller_that_has_died_already_starts_nothing(bronze, workspace):
    bronze.run("--pipeline", env={"DATABRICKS_RUN_CALLER": os.getppid()}).expect(143)
    assert workspace.log == []


def test_a_log_that_fails_cancels(bronze, workspace):
    workspace.runs.hold("bronze/b")

    def log(line):
        if "bronze/b" in line:
            wait_until(lambda: "bronze/b" in bronze.ran)
            raise OSError("the disk is full")

    with pytest.raises(OSError, match="disk is full"):
        databricks_run.run(env="dev", layer="bronze", log=log, timeout=60)
    assert results(workspace) == ["SUCCESS", "CANCELED"]
