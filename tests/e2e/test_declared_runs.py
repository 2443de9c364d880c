"""A declared job goes to the server as it is, and means what it means in Databricks."""

import json
import signal
from xml.etree import ElementTree

import pytest

from bundles import DROPPED, NOTIFICATIONS
from declared import DAY, FILES, JOB, JOB_NAME, chain, comparable, condition, edges, loop, notebook, serverless, task
from sharing import GETS, SETS, TAG, most_at_once, run_types
from support import wait_until
from workspace import FOREVER, Behaviour, fails

ON_MAIN = {"job_cluster_key": "main"}
TASK_TYPES = {
    "notebook_task": ({"notebook_path": "/Shared/x", "base_parameters": {"a": "{{job.run_id}}"}}, ON_MAIN),
    "spark_python_task": ({"python_file": "/Shared/main.py", "parameters": ["1", ""]}, {"environment_key": "e"}),
    "python_wheel_task": ({"package_name": "shop", "entry_point": "main", "named_parameters": {"a": "1"}}, ON_MAIN),
    "spark_jar_task": ({"main_class_name": "Main"}, {**ON_MAIN, "libraries": [{"jar": "/Volumes/a/b/c/d.jar"}]}),
    "spark_submit_task": ({"parameters": ["--class", "Main"]}, {"new_cluster": {"spark_version": "15.4"}}),
    "sql_task": ({"warehouse_id": "abc", "query": {"query_id": "q"}}, {}),
    "dbt_task": ({"commands": ["dbt run"], "project_directory": "/Shared/dbt"}, {"environment_key": "e"}),
    "pipeline_task": ({"pipeline_id": "p", "full_refresh": True}, {}),
    "run_job_task": ({"job_id": 2**53 + 1, "job_parameters": {"a": "1"}}, {}),
    "condition_task": ({"op": "GREATER_THAN", "left": "2", "right": "1"}, {}),
    "for_each_task": ({"inputs": "[1]", "task": task("inner", pipeline_task={"pipeline_id": "p"})}, {}),
    "alert_task": ({"alert_id": "a"}, {}),
    "dashboard_task": ({"dashboard_id": "d"}, {}),
    "power_bi_task": ({"connection_resource_name": "c"}, {}),
    "clean_rooms_notebook_task": ({"clean_room_name": "c", "notebook_name": "n"}, {}),
    "dbt_platform_task": ({"dbt_platform_job_id": "7"}, {}),
}


def test_the_job_runs_from_the_checkout_as_one_run_of_a_job_of_ours(shop, workspace):
    result = shop.run("--json").expect(0)
    assert list(result.statuses.items()) == [(key, "succeeded") for key in "abc"]
    assert (result.json["env"], result.json["sent_as"]["mode"]) == ("dev", "saved_job")
    assert [each.path for each in workspace.runs.executions()] == [f"{FILES}/src/{key}" for key in "abc"]
    assert (shop.our_job.settings["name"], run_types(workspace)) == (JOB_NAME, ["JOB_RUN"])
    assert workspace.compute.starts == ["cluster"]


def test_a_job_of_one_task_is_a_saved_job_too(shop, workspace, cluster):
    shop.define(serverless("a", existing_cluster_id=cluster.id))
    shop.run().expect(0)
    assert (shop.ran, run_types(workspace)) == (["a"], ["JOB_RUN"])


def test_each_declared_job_has_one_job_of_ours_which_is_updated_in_place(shop, workspace):
    shop.define(notebook("x"), key="other")
    shop.run().expect(0)
    first = shop.our_job
    shop.command("--job", "other").expect(0)
    shop.define(notebook("a"), notebook("d", "a"))
    shop.run().expect(0)
    names = [job.settings["name"] for job in workspace.jobs.all.values()]
    assert names == [JOB_NAME, JOB_NAME.replace("etl", "other")]
    assert edges(first.settings["tasks"]) == {"a": [], "d": ["a"]}


def test_every_type_of_task_is_sent_as_declared(shop, workspace):
    workspace.objects.put_notebook("/Shared/x")
    limits = {"timeout_seconds": 600, "max_retries": 2, "min_retry_interval_millis": 5, "retry_on_timeout": False}
    tasks = [task(name, **{name: part}, **rest) for name, (part, rest) in TASK_TYPES.items()]
    tasks[0].update(limits, description="The first")
    settings = {
        "description": "All of them",
        "tags": {"team": "data"},
        "timeout_seconds": 3600,
        "queue": {"enabled": True},
        "performance_target": "STANDARD",
        "parameters": DAY,
        "environments": [{"environment_key": "e", "spec": {"environment_version": "3", "dependencies": ["numpy"]}}],
    }
    shop.define(*tasks, **settings)
    assert shop.run("--json").expect(0).statuses == dict.fromkeys(TASK_TYPES, "succeeded")
    assert comparable(shop.our_job.settings) == comparable({**shop.etl, "format": "MULTI_TASK"})


def test_our_copy_is_never_triggered_and_notifies_nobody(shop):
    noisy = {name: {"on_failure": ["ops@example.com"]} for name in NOTIFICATIONS}
    schedule = {"quartz_cron_expression": "0 0 1 * * ?", "timezone_id": "UTC"}
    each = loop("each")
    each["for_each_task"]["task"].update(noisy)
    triggers = {"schedule": schedule, "trigger": {"periodic": {"interval": 1}}, "continuous": {}}
    shop.define(notebook("a", **noisy), each, **noisy, **triggers, edit_mode="UI_LOCKED")
    shop.run().expect(0)
    text = json.dumps(shop.our_job.settings)
    assert [name for name in DROPPED if f'"{name}"' in text] == []
    assert shop.our_job.settings["tags"].keys() == {TAG}


def test_nothing_is_inferred_chained_or_left_out(shop, workspace):
    shop.define(notebook("reader"), notebook("writer"), notebook("99_teardown"), notebook("_setup"))
    shop.edit("reader", "spark.table('shop.orders')\n")
    shop.edit("writer", "spark.range(1).write.saveAsTable('shop.orders')\n")
    shop.run().expect(0)
    assert edges(shop.sent.values()) == edges(shop.etl["tasks"])
    assert most_at_once(workspace.runs.executions()) == 4


def test_two_tasks_may_run_one_notebook(shop):
    twice = [notebook(key, notebook_task={"notebook_path": "src/a.py", "base_parameters": {"n": key}}) for key in "xy"]
    shop.define(*twice)
    assert shop.run("--json").expect(0).statuses == {"x": "succeeded", "y": "succeeded"}
    assert shop.received("n") == ["x x", "y y"]


def test_a_failure_skips_what_needs_it_and_cancels_nothing(shop, workspace):
    shop.define(*chain(), notebook("slow"), notebook("later", "slow"))
    workspace.runs.script("a", fails())
    workspace.runs.script("slow", Behaviour(seconds=4))
    result = shop.run("--json").expect(1)
    assert result.statuses == {"a": "failed", "b": "skipped", "c": "skipped", "slow": "succeeded", "later": "succeeded"}
    failed = next(step for step in result.json["notebooks"] if step["name"] == "a")
    assert "ZeroDivisionError" in failed["error"] and "load()" in failed["trace"]
    assert workspace.requests("runs/cancel") == []


@pytest.mark.parametrize(("day", "taken", "other"), [("1", "yes", "no"), ("2", "no", "yes")])
def test_the_branch_that_a_condition_rules_out_is_excluded(shop, day, taken, other):
    branches = [notebook("yes", "check:true"), notebook("no", "check:false")]
    later = [notebook(f"after_{key}", key) for key in ("yes", "no")]
    join = notebook("join", "after_yes", "after_no", run_if="AT_LEAST_ONE_SUCCESS")
    shop.define(condition("check", left="{{job.parameters.day}}"), *branches, *later, join, parameters=DAY)
    result = shop.run("--param", f"day={day}", "--json").expect(0)
    assert shop.ran == ["check", taken, f"after_{taken}", "join"]
    assert result.statuses == {**dict.fromkeys(shop.ran, "succeeded"), other: "excluded", f"after_{other}": "excluded"}
    assert result.json["status"] == "succeeded"


def test_a_disabled_task_and_an_idle_failure_handler_are_excluded(shop):
    handler = notebook("handler", "a", run_if="AT_LEAST_ONE_FAILED")
    shop.define(notebook("a"), notebook("off", disabled=True), notebook("after", "off"), handler)
    statuses = shop.run("--json").expect(0).statuses
    assert statuses == {"a": "succeeded", **dict.fromkeys(("off", "after", "handler"), "excluded")}


@pytest.mark.parametrize("run_if", ["AT_LEAST_ONE_FAILED", "ALL_FAILED", "ALL_DONE"])
def test_a_failure_that_another_task_handles_is_still_a_failure(shop, workspace, run_if):
    shop.define(notebook("a"), notebook("handler", "a", run_if=run_if))
    workspace.runs.script("a", fails())
    result = shop.run("--json").expect(1)
    assert (result.statuses, result.json["status"]) == ({"a": "failed", "handler": "succeeded"}, "failed")
    assert workspace.runs.all[0].result == "SUCCESS_WITH_FAILURES"


@pytest.mark.parametrize(("behaviour", "code", "after"), [(Behaviour(), 0, "succeeded"), (fails(), 1, "skipped")])
def test_a_loop_is_one_step(shop, workspace, behaviour, code, after):
    shop.define(loop("each"), notebook("after", "each"))
    workspace.runs.script("each_one", behaviour, where={"item": "y"})
    result = shop.run("--json").expect(code)
    assert result.statuses == {"each": "failed" if code else "succeeded", "after": after}
    assert shop.received("item")[:2] == ["each_one x", "each_one y"]


def test_task_values_arrive_under_the_declared_keys(shop, workspace):
    shop.define(notebook("a"), notebook("b", "a"), notebook("c", "a", widgets={"n": "{{tasks.a.values.rows}}"}))
    shop.edit("a", SETS)
    shop.edit("b", GETS)
    shop.run().expect(0)
    _, b, c = workspace.runs.executions()
    assert (b.values_read, c.parameters["n"]) == ({"a.rows": 7}, "7")


@pytest.mark.parametrize(
    "retried",
    [notebook("a", max_retries=2, min_retry_interval_millis=4000), notebook("a", max_retries=-1), serverless("a")],
    ids=["after a pause", "for ever", "serverless, unasked"],
)
def test_a_failure_that_the_server_retries_with_success_is_green(shop, workspace, retried):
    shop.define(retried, notebook("b", "a"))
    workspace.runs.script("a", fails(seconds=1), Behaviour(seconds=2))
    result = shop.run("--json").expect(0)
    assert (result.statuses, shop.ran) == ({"a": "succeeded", "b": "succeeded"}, ["a", "a", "b"])
    first = result.json["notebooks"][0]
    assert (first["attempts"], "error" in first, len(workspace.runs.all)) == (2, False, 1)


def test_retries_are_the_servers_alone(shop, workspace):
    shop.define(notebook("a", max_retries=2, timeout_seconds=1), notebook("b", max_retries=2))
    workspace.runs.hold("a")
    workspace.runs.script("b", fails())
    assert shop.run("--json").expect(1).statuses == {"a": "timed_out", "b": "failed"}
    assert (sorted(shop.ran), len(workspace.runs.all)) == (["a", "b", "b", "b"], 1)


def test_the_jobs_own_time_limit_ends_the_run(shop, workspace):
    shop.define(*chain(), timeout_seconds=3)
    workspace.runs.hold("b")
    assert shop.run("--json").expect(1).statuses == {"a": "succeeded", "b": "timed_out", "c": "skipped"}
    assert [key for key, each in shop.sent.items() if each.get("timeout_seconds")] == []


def test_a_task_without_a_time_limit_gets_none(shop):
    shop.define(notebook("a"))
    shop.run("--no-wait").expect(0)
    assert "timeout_seconds" not in json.dumps(shop.our_job.settings)


def test_no_wait_hands_the_whole_graph_over_and_attach_follows_it(shop, workspace):
    shop.define(*chain(), notebook("beside"), notebook("handler", "c", run_if="ALL_FAILED"))
    workspace.runs.hold("b")
    assert shop.run("--no-wait", "--json").expect(0).json["status"] == "submitted"
    assert edges(shop.sent.values()) == edges(shop.etl["tasks"])
    attached = shop.start("attach", "--json")
    attached.wait_for("Running")
    attached.wait_until(lambda: "b" in shop.ran)
    workspace.runs.release()
    statuses = attached.wait().expect(0).statuses
    assert statuses == {**dict.fromkeys(("a", "b", "c", "beside"), "succeeded"), "handler": "excluded"}


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_cancels_the_run_and_waits_for_that(shop, workspace, number, code):
    shop.define(*chain(), notebook("cleanup", "c", run_if="ALL_DONE"))
    workspace.runs.script("b", Behaviour(seconds=FOREVER, terminating=1))
    process = shop.start(*JOB, "--json")
    process.wait_until(lambda: "b" in shop.ran)
    process.signal(number)
    statuses = process.wait().expect(code).statuses
    assert (statuses["a"], statuses["b"]) == ("succeeded", "canceled")
    assert (workspace.runs.active(), shop.ran) == ([], ["a", "b"])


@pytest.mark.parametrize("left_by", ["a kill", "--no-wait"])
def test_cancel_stops_what_was_left_running(shop, workspace, left_by):
    if left_by == "a kill":
        shop.start_until("b").kill()
    else:
        workspace.runs.hold("b")
        shop.run("--no-wait").expect(0)
        wait_until(lambda: "b" in shop.ran)
    assert shop.command("cancel", "--json").expect(0).statuses["b"] == "canceled"
    assert workspace.runs.active() == []


def test_history_and_the_log_are_kept_in_the_bundle(shop):
    invocation = shop.fail_at("b", "--param", "day=2")
    (listed,) = shop.command("history", "--json", cwd=shop.root / "src").expect(0).json
    assert (listed["id"], listed["env"], listed["parameters"]) == (invocation, "dev", {"day": "2"})
    statuses = shop.command("history", invocation, "--json").statuses
    assert statuses == {"a": "succeeded", "b": "failed", "c": "skipped"}
    fields = (shop.root / "ops.log").read_text().splitlines()[-1].split(" | ")
    assert (fields[2], fields[3], fields[5]) == ("RUN", "dev", "fail")
    assert "etl" in fields[4]


@pytest.mark.parametrize("failures", [0, 1])
def test_the_reports_count_an_excluded_task_as_no_failure(shop, workspace, tmp_path, failures):
    shop.define(condition("check"), notebook("yes", "check:true"), notebook("no", "check:false"))
    workspace.runs.script("yes", fails() if failures else Behaviour())
    junit, page, summary = (tmp_path / name for name in ("junit.xml", "report.html", "summary.md"))
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": summary}
    result = shop.run("--junit", junit, "--html", page, env=github).expect(failures, "Excluded")
    suite = ElementTree.parse(junit).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["3", str(failures), "0", "1"]
    assert [case.get("name") for case in suite.iter("testcase") if case.find("skipped") is not None] == ["no"]
    assert result.text.count("::error") == failures
    assert "excluded" in page.read_text() and "excluded" in summary.read_text().lower()
    assert ("ZeroDivisionError" in page.read_text()) == bool(failures)


def test_a_failed_script_shows_its_error(shop, workspace):
    shop.write("src/main.py", "print(1)\n")
    shop.define(task("script", spark_python_task={"python_file": "src/main.py"}, **ON_MAIN))
    workspace.runs.script("script", fails("KeyError: 'day'"))
    shop.run().expect(1, "KeyError: 'day'")


def test_a_job_that_the_server_refuses_runs_nothing(shop):
    each = loop("each")
    each["for_each_task"]["concurrency"] = 101
    shop.define(each)
    result = shop.run()
    assert result.code != 0 and "concurrency must be" in result.text
    assert shop.ran == []


def test_a_job_of_more_tasks_than_a_page_holds_is_reported_whole(shop, workspace):
    workspace.page_size = 2
    shop.define(*(notebook(f"t{number}") for number in range(7)))
    workspace.runs.script("t6", fails())
    assert list(shop.run("--json").expect(1).statuses.values()) == ["succeeded"] * 6 + ["failed"]


@pytest.mark.parametrize(
    "fields",
    [
        {"depends_on": "a"},
        {"depends_on": ["a"]},
        {"depends_on": {"task_key": "a"}},
        {"notebook_task": "src/b.py"},
        {"notebook_task": {"notebook_path": "src/b.py", "base_parameters": ["x"]}},
    ],
)
def test_a_field_of_the_wrong_shape_is_refused_with_its_line(shop, fields):
    shop.etl["tasks"][1].update(fields)
    shop.save()
    shop.run().expect(2, "databricks.yml:", "this must be")
    assert shop.ran == []
