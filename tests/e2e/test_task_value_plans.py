"""How task values order a plan, and which task keys they lead to."""

import pytest

from planning import Plan, publish

SETS = 'dbutils.jobs.taskValues.set("rows", 1)\n'
READS_ANY = 'dbutils.jobs.taskValues.get(dbutils.widgets.get("task"), "rows")\n'


def reads(key):
    return f'dbutils.jobs.taskValues.get(taskKey="{key}", key="rows", default=0, debugValue=0)\n'


def keys(project, *flags):
    tasks = project.run("jobs", "create", "--pipeline", "--dry-run", *flags).expect(0).json["tasks"]
    return [task["task_key"] for task in tasks]


@pytest.mark.parametrize("key", ["ingest", "01_ingest", "bronze-01_ingest"])
def test_the_setter_is_needed_and_gets_the_key_that_is_asked_for(project, key):
    publish(project, {"bronze/01_ingest": SETS, "bronze/02_other": SETS, "silver/report": reads(key)})
    plan = Plan(project)
    assert (plan.needs["silver/report"], plan.barriers) == (["bronze/01_ingest"], {})
    assert keys(project) == [key, "bronze-02_other", "silver-report"]


def test_the_setter_is_moved_first_whatever_depends_on_says(project):
    publish(project, {"bronze/a": reads("z"), "bronze/z": SETS})
    project.set(depends_on={"bronze/a": []})
    assert list(Plan(project).needs.items()) == [("bronze/z", []), ("bronze/a", ["bronze/z"])]
    project.run("--pipeline", "--dry-run").expect(0, "bronze/a runs after bronze/z, whose task values it reads")


@pytest.mark.parametrize("analyze", [True, False])
def test_a_parameter_that_refers_to_a_task_needs_it(project, analyze):
    project.publish("bronze/ingest", "silver/report")
    project.set(analyze=analyze, notebooks={"silver/report": {"parameters": {"n": "run {{tasks.ingest.run_id}}"}}})
    assert Plan(project).needs["silver/report"] == ["bronze/ingest"]
    assert keys(project) == ["ingest", "silver-report"]
    project.run("silver/report", "--dry-run").expect(2, "the task 'ingest' (the parameter n)")


def test_an_unknown_key_is_refused_with_the_setting_that_fixes_it(project):
    publish(project, {"bronze/ingest": SETS, "silver/report": reads("load")})
    project.run("--pipeline").expect(2, "(line 2)", '"bronze/ingest": {task_key: "load"}')
    assert project.submits == []
    project.set(notebooks={"bronze/ingest": {"task_key": "load"}})
    assert keys(project) == ["load", "silver-report"]


@pytest.mark.parametrize(("key", "phrase"), [("a b", "letters, digits"), ("silver-report", "only one step")])
def test_a_task_key_must_be_valid_and_unique(project, key, phrase):
    project.publish("bronze/ingest", "silver/report")
    project.set(notebooks={"bronze/ingest": {"task_key": key}})
    project.run("--pipeline", "--dry-run").expect(2, "overlays/dev.yaml:5", phrase)


@pytest.mark.parametrize(
    ("others", "selection", "phrase"),
    [
        ({"bronze/ingest": SETS}, ["--layer", "silver"], "bronze/ingest is not selected"),
        ({"bronze/ingest": SETS}, ["--pipeline", "--exclude", "bronze"], "bronze/ingest is not selected"),
        ({"bronze/ingest": SETS}, ["silver/report"], "no selected notebook has that name"),
        ({"gold/ingest": SETS}, ["--pipeline"], "gold/ingest runs after it"),
        ({"bronze/ingest": SETS, "silver/ingest": SETS}, ["--pipeline"], "any of bronze/ingest, silver/ingest"),
        ({"bronze/1_ingest": SETS, "silver/a": reads("1_ingest")}, ["--pipeline"], "a task has only one key"),
    ],
)
def test_a_value_that_cannot_arrive_is_refused_unless_the_error_is_caught(project, others, selection, phrase):
    publish(project, {**others, "silver/report": reads("ingest")})
    project.run(*selection, "--dry-run").expect(2, phrase)
    publish(project, {"silver/report": f"try:\n    {reads('ingest')}except Exception:\n    pass\n"})
    project.run(*selection, "--dry-run").expect(0, phrase, "catches the error")


def test_of_two_namesakes_the_one_that_sets_the_value_is_meant(project):
    publish(project, {"bronze/orders": SETS, "silver/orders": reads("orders")})
    assert keys(project) == ["orders", "silver-orders"]
    project.run("--layer", "silver", "--dry-run").expect(2, "bronze/orders is not selected")


def test_a_reader_of_its_own_value_needs_nothing(project):
    publish(project, {"bronze/a": SETS, "bronze/b": SETS + reads("b")})
    assert Plan(project).needs["bronze/b"] == []
    assert keys(project) == ["bronze-a", "b"]


def test_a_key_that_cannot_be_worked_out_needs_every_earlier_setter(project):
    setters = ["bronze/a", "bronze/b", "silver/b"]
    publish(project, {**dict.fromkeys(setters, SETS), "bronze/c": "pass\n", "gold/r": READS_ANY, "gold/z": SETS})
    assert Plan(project).needs["gold/r"] == setters
    assert keys(project) == ["a", "bronze-b", "bronze-c", "silver-b", "gold-r", "gold-z"]
    assert Plan(project, "--pipeline", "--param", "task=a").needs["gold/r"] == ["bronze/a"]


def test_many_setters_are_all_needed_by_a_key_that_cannot_be_worked_out(project):
    setters = [f"bronze/{i}" for i in range(40)]
    publish(project, dict.fromkeys(setters, READS_ANY + SETS))
    assert Plan(project).upstream["bronze/39"] == set(setters[:-1])


def test_the_local_engine_only_warns(project):
    project.source("silver/report", reads("ingest"))
    project.run("--pipeline", "--dry-run", environment="local").expect(0, "the task 'ingest'")
