"""Whatever part of a declared job is sent, each task in it runs exactly when it would have in the whole job."""

import random
from types import SimpleNamespace

import pytest

from declared import JOB, condition, notebook
from workspace import Behaviour, fails
from workspace.simulation import unmet

pytestmark = pytest.mark.speed(100)
RULES = ["ALL_SUCCESS"] * 6 + ["NONE_FAILED", "AT_LEAST_ONE_SUCCESS", "ALL_FAILED", "AT_LEAST_ONE_FAILED", "ALL_DONE"]


def optional_step():
    return [
        notebook("probe"),
        condition("wanted", "probe", left="0"),
        notebook("optional", "wanted:true"),
        notebook("load"),
    ]


@pytest.mark.parametrize("rule", ["ALL_SUCCESS", "NONE_FAILED"])
def test_a_join_runs_though_its_only_live_need_is_reused(shop, rule):
    shop.define(*optional_step(), notebook("publish", "optional", "load", run_if=rule))
    shop.run().expect(0)
    shop.edit("probe")
    shop.edit("publish")
    assert "publish" in shop.changed()


def test_a_join_runs_and_is_repaired_though_its_only_live_need_is_excluded(shop):
    shop.define(*optional_step(), notebook("publish", "optional", "load"))
    shop.fail_at("publish", "--exclude", "load")
    assert shop.executed_by("resume") == ["publish"]
    assert "load" not in shop.ran


def test_what_follows_a_failure_handler_is_not_cut_loose_from_it(shop):
    shop.define(notebook("a"), notebook("alert", "a", run_if="AT_LEAST_ONE_FAILED"), notebook("rollback", "alert"))
    assert "rollback can't run without alert" in shop.run("--exclude", "alert").expect(2).err
    assert shop.ran == []


def test_a_task_behind_two_false_conditions_stays_ruled_out(shop):
    gates = [condition("one", left="0"), condition("two", left="0")]
    shop.define(*gates, notebook("x", "one:true"), notebook("y", "two:true"), notebook("z", "x", "y"))
    assert "z" not in shop.executed_by(*JOB, "--select", "z")


@pytest.mark.parametrize("flags", [[], ["--changed"], ["--only-remaining"]])
def test_the_join_of_an_if_and_its_else_is_resumed_alone(shop, flags):
    branches = [condition("c"), notebook("x", "c:true"), notebook("y", "c:false")]
    shop.define(*branches, notebook("join", "x", "y", run_if="AT_LEAST_ONE_SUCCESS"))
    shop.fail_at("join")
    assert shop.executed_by("resume", *flags) == ["join"]


def test_a_run_whose_only_task_is_disabled_is_no_failure(shop):
    shop.define(notebook("a"), notebook("z", disabled=True))
    assert shop.executed_by(*JOB, "--select", "z") == []


def random_job(chance):
    tasks = []
    for number in range(chance.randint(5, 8)):
        earlier = chance.sample(tasks, min(len(tasks), chance.choice([0, 1, 1, 1, 2, 2])))
        needs = [
            each["task_key"] + (chance.choice([":true", ":false"]) if "condition_task" in each else "")
            for each in earlier
        ]
        if number != 1 and chance.random() < 0.3:
            tasks.append(condition(f"c{number}", *needs, left=chance.choice("01")))
        else:
            tasks.append(notebook(f"n{number}", *needs))
        if needs:
            tasks[-1]["run_if"] = chance.choice(RULES)
        if chance.random() < 0.03:
            tasks[-1]["disabled"] = True
    return tasks


def notebooks_of_whole_job(tasks, failing=()):
    """Those that run if all of the job is sent."""
    ended = {}
    for each in tasks:
        key = each["task_key"]
        result = unmet(each, [ended[need["task_key"]] for need in each.get("depends_on", [])])
        outcome = {"0": "false", "1": "true"}.get(each.get("condition_task", {}).get("left"))
        ended[key] = SimpleNamespace(result=result or ("FAILED" if key in failing else "SUCCESS"), outcome=outcome)
    return {key for key, task in ended.items() if task.result in ("SUCCESS", "FAILED") and key.startswith("n")}


def notebooks_run_by(shop, *arguments, codes=(0,)):
    """None if the command was refused."""
    before = len(shop.ran)
    result = shop.command(*arguments)
    assert result.code in codes, result.text
    ran = [key for key in shop.ran[before:] if key.startswith("n")]
    assert len(ran) == len(set(ran))
    return None if result.code == 2 else set(ran)


@pytest.mark.parametrize("seed", range(12))
def test_parts_of_a_random_job_run_as_in_the_whole(shop, workspace, seed):
    chance = random.Random(seed)
    tasks = random_job(chance)
    shop.define(*tasks)
    notebooks = [each["task_key"] for each in tasks if "notebook_task" in each]
    wanted = notebooks_of_whole_job(tasks)

    for failing in chance.sample(sorted(wanted), min(len(wanted), 1)):
        workspace.runs.script(failing, fails(), Behaviour())
        first = notebooks_run_by(shop, *JOB, codes=[1])
        assert first == notebooks_of_whole_job(tasks, {failing})
        resumed = notebooks_run_by(shop, "resume", *chance.choice([[], ["--only-remaining"], ["--changed"]]))
        assert wanted - (first - {failing}) <= resumed <= wanted

    assert notebooks_run_by(shop, *JOB) == wanted
    edited = set(chance.sample(notebooks, min(len(notebooks), 2)))
    for key in sorted(edited):
        shop.edit(key)
    assert edited & wanted <= notebooks_run_by(shop, *JOB, "--changed") <= wanted

    chosen = chance.sample(notebooks, min(len(notebooks), 2))
    ran = notebooks_run_by(shop, *JOB, *(f"--select={key}" for key in chosen), codes=[0, 2])
    assert ran is None or set(chosen) & wanted <= ran <= wanted
