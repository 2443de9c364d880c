"""Which job `--job` means, which of its tasks run, and what is refused before anything does."""

import pytest

from declared import JOB, chain, condition, edges, loop, notebook, task
from sharing import GETS, SETS, changes


def test_a_job_is_named_by_its_key_or_its_name_from_any_folder_below(shop):
    shop.define(notebook("x"), key="other", name="Other things")
    assert shop.executed_by("--job", "Other things") == shop.executed_by("run", "--job", "other") == ["x"]
    shop.command("--job", "other", cwd=shop.root / "src").expect(0)
    assert len(shop.workspace.jobs.all) == 1
    assert not (shop.root / "src/.databricks-run").exists()


def test_the_bundle_may_be_spelled_yaml(shop):
    (shop.root / "databricks.yml").rename(shop.root / "databricks.yaml")
    assert shop.executed_by(*JOB) == ["a", "b", "c"]


def test_an_unknown_job_or_target_is_refused_with_those_that_exist(shop, workspace):
    shop.command("--job", "elt").expect(2, "elt", "etl")
    shop.run("--env", "prod").expect(2, "databricks.yml", "prod", "dev")
    assert changes(workspace) == []


def test_env_is_the_target_and_var_sets_a_variable(shop):
    shop.define(notebook("a", widgets={"table": "${var.catalog}.${bundle.target}"}))
    targets = {"dev": {"default": True}, "staging": {"variables": {"catalog": "stage"}}}
    shop.save(variables={"catalog": {"default": "main"}}, targets=targets)
    for flags in ([], ["--env", "staging"], ["--var", "catalog=mine"]):
        shop.run(*flags).expect(0)
    assert shop.received("table") == ["a main.dev", "a stage.staging", "a mine.dev"]
    assert len(shop.workspace.jobs.all) == 2
    assert "/shop/staging/files/" in shop.workspace.runs.executions()[1].path


def test_pipeline_runs_the_only_job_or_lists_them(shop):
    assert shop.executed_by("--pipeline") == ["a", "b", "c"]
    shop.define(notebook("x"), key="other")
    shop.command("--pipeline").expect(2, "etl", "other", "--job")


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ((*JOB, "-j", "2"), "-j"),
        ((*JOB, "--separate-runs"), "--separate-runs"),
        ((*JOB, "--layer", "src"), "--layer"),
        (("--jobs", "nightly"), "--job nightly"),
        (("--job", "4"), "--jobs 4"),
        ((*JOB, "--select", "nothing"), "nothing"),
        ((*JOB, "--var", "undeclared=1"), "undeclared"),
        ((*JOB, "--cluster", "etl", "--serverless"), "--serverless"),
    ],
)
def test_what_has_no_meaning_for_a_declared_job_is_refused(shop, workspace, arguments, phrase):
    shop.command(*arguments).expect(2, phrase)
    assert changes(workspace) == []


@pytest.mark.parametrize(
    ("needs", "phrases"),
    [("b", ["cycle", "a", "b"]), ("gone", ["gone", "databricks.yml:5"])],
    ids=["cycle", "unknown"],
)
@pytest.mark.parametrize("command", ["run", "graph"])
def test_a_graph_that_cannot_run_is_refused_with_its_place(shop, workspace, command, needs, phrases):
    shop.declare(f"""
        resources:
          jobs:
            etl:
              tasks:
                - task_key: a
                  notebook_task: {{notebook_path: src/a.py}}
                  depends_on: [{{task_key: {needs}}}]
                - {{task_key: b, notebook_task: {{notebook_path: src/b.py}}, depends_on: [{{task_key: a}}]}}
        """)
    shop.command(command, *JOB).expect(2, "databricks.yml:", *phrases)
    assert changes(workspace) == []


def test_a_task_key_that_is_declared_twice_is_never_sent(shop, workspace):
    shop.write("job.yml", "tasks:\n" + "  - {task_key: a, notebook_task: {notebook_path: src/a.py}}\n" * 2)
    shop.command("--job", "job.yml").expect(2, "job.yml:")
    assert changes(workspace) == []


def test_a_job_without_tasks_is_refused(shop, workspace):
    shop.define()
    shop.run().expect(2, "etl")
    assert changes(workspace) == []


def test_the_plan_has_the_declared_tasks_and_edges_in_an_order_that_can_run(shop):
    shop.define(notebook("a", "z", "m"), notebook("m", "z"), notebook("z"), loop("each", "a"))
    assert list(shop.planned().items()) == [("z", []), ("m", ["z"]), ("a", ["m", "z"]), ("each", ["a"])]


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (("--select", "b"), {"b": []}),
        (("--select", "b+"), {"b": [], "c": ["b"]}),
        (("--select", "+b"), {"a": [], "b": ["a"]}),
        (("--select", "a", "--select", "c"), {"a": [], "c": ["a"]}),
        (("--exclude", "b"), {"a": [], "c": ["a"]}),
        (("--exclude", "b+"), {"a": []}),
        (("b",), {"b": []}),
    ],
)
def test_a_selection_keeps_the_order_through_the_tasks_that_it_cuts(shop, selection, expected):
    assert shop.planned(*selection) == expected
    assert shop.executed_by(*JOB, *selection) == list(expected)
    assert edges(shop.sent.values()) == expected


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (("src/a.py",), ["load_eu", "load_us"]),
        (("--select", "load_*"), ["load_eu", "load_us"]),
        (("--select", "src/each_one.py"), ["each"]),
        (("--select", "src/q.sql"), ["query"]),
        (("--exclude", "src/*.py"), ["query"]),
    ],
)
def test_selectors_match_keys_and_source_files(shop, selection, expected):
    shop.write("src/q.sql", "SELECT 1\n")
    loads = [notebook(key, notebook_task={"notebook_path": "src/a.py"}) for key in ("load_eu", "load_us")]
    shop.define(*loads, loop("each"), task("query", sql_task={"warehouse_id": "w", "file": {"path": "src/q.sql"}}))
    assert sorted(shop.planned(*selection)) == expected


def test_a_path_on_the_command_line_is_relative_to_the_current_folder(shop):
    shop.run("./b.py", cwd=shop.root / "src").expect(0)
    assert shop.ran == ["b"]


@pytest.fixture
def branches(shop):
    """The condition is false."""
    shop.define(
        notebook("first"),
        condition("check", "first", left="0"),
        notebook("yes", "check:true"),
        notebook("no", "check:false"),
        notebook("after_yes", "yes"),
        notebook("join", "after_yes", "no", run_if="AT_LEAST_ONE_SUCCESS"),
        notebook("last", "join"),
    )
    return shop


@pytest.mark.parametrize(("key", "status"), [("no", "succeeded"), ("yes", "excluded"), ("after_yes", "excluded")])
def test_a_selected_task_brings_the_condition_that_gates_it(branches, key, status):
    assert branches.run("--select", key, "--json").expect(0).statuses == {"check": "succeeded", key: status}


def test_a_condition_does_not_gate_what_follows_the_join_of_its_branches(branches):
    assert branches.executed_by(*JOB, "--select", "last") == ["last"]


def test_a_condition_brings_the_condition_that_gates_it(shop):
    shop.define(condition("outer", left="0"), condition("inner", "outer:true"), notebook("a", "inner:true"))
    statuses = shop.run("--select", "a", "--json").expect(0).statuses
    assert statuses == {"outer": "succeeded", "inner": "excluded", "a": "excluded"}


def test_excluding_a_condition_never_lets_what_it_gates_run(branches):
    assert branches.run("--select", "yes", "--exclude", "check").code in (0, 2)
    assert "yes" not in branches.ran


@pytest.mark.parametrize("reads_by", ["code", "an include", "a widget", "a loop", "a condition"])
def test_a_selected_task_brings_the_tasks_whose_values_it_reads(shop, reads_by):
    value = "{{tasks.a.values.rows}}"
    reader = {
        "a widget": [notebook("c", "b", widgets={"n": value})],
        "a loop": [loop("c", "b", inputs=[value])],
        "a condition": [condition("check", "b", left=value), notebook("c", "check:false")],
    }.get(reads_by, [notebook("c", "b")])
    shop.define(notebook("first"), notebook("a", "first"), notebook("b", "a"), *reader)
    shop.edit("a", SETS)
    shop.edit("shared", GETS)
    shop.edit("c", {"code": GETS, "an include": "# MAGIC %run ./shared\n"}.get(reads_by, "pass\n"))
    statuses = shop.run("--select", "c", "--json").expect(0).statuses
    assert statuses == dict.fromkeys(["a", *(each["task_key"] for each in reader)], "succeeded")


def test_a_need_of_a_task_with_a_run_if_cannot_be_cut(shop, workspace):
    shop.define(*chain(), notebook("handler", "b", "c", run_if="AT_LEAST_ONE_FAILED"))
    shop.run("--select", "handler").expect(2, "handler", "run_if")
    shop.run("--exclude", "b").expect(2, "handler", "b", "run_if")
    assert changes(workspace) == []
    assert shop.executed_by(*JOB, "--exclude", "a") == ["b", "c"]


def test_the_default_run_if_may_be_spelled_out(shop):
    shop.define(notebook("a"), notebook("b", "a", run_if="ALL_SUCCESS"))
    assert shop.executed_by(*JOB, "--select", "b") == ["b"]


def test_a_selection_does_not_revive_what_follows_a_disabled_task(shop):
    shop.define(notebook("a", disabled=True), notebook("b", "a"), notebook("c"))
    assert shop.executed_by(*JOB, "--select", "a+", "--select", "c") == ["c"]


@pytest.mark.parametrize("arguments", [JOB, ()], ids=["--job", "bare"])
def test_a_graph_needs_no_workspace(shop, workspace, arguments):
    widgets = {"me": "${workspace.current_user.userName}", "w": "${var.warehouse}"}
    deployed = task("refresh", "check:true", pipeline_task={"pipeline_id": "${resources.pipelines.p.id}"})
    shop.define(notebook("a", widgets=widgets), condition("check", "a"), deployed)
    shop.document["resources"]["pipelines"] = {"p": {"name": "p"}}
    shop.save(variables={"warehouse": {"lookup": {"warehouse": "main"}}})
    shop.command("graph", *arguments).expect(0, "flowchart", '"refresh"', "n1 --> n2")
    offline = {"DATABRICKS_HOST": None, "DATABRICKS_TOKEN": None}
    steps = shop.command("graph", *arguments, "--json", env=offline).expect(0).json["notebooks"]
    assert {step["name"]: step.get("needs") for step in steps} == {"a": None, "check": ["a"], "refresh": ["check"]}
    assert workspace.log == []


def test_a_graph_takes_selectors_and_variables(shop):
    shop.define(*chain(), notebook("d", "${var.after}"))
    shop.save(variables={"after": {"default": "c"}})
    result = shop.command("graph", *JOB, "--var", "after=a", "--select", "+d", "--json").expect(0)
    assert [step["name"] for step in result.json["notebooks"]] == ["a", "d"]
    shop.command("graph", *JOB, "--format", "dot").expect(0, "digraph", "n1 -> n2")


def test_the_plan_says_which_steps_run_deployed_code(shop):
    shop.define(notebook("a"))
    assert "deployed" not in shop.run("--dry-run").expect(0).text
    others = task("refresh", pipeline_task={"pipeline_id": "p"}), task("call", run_job_task={"job_id": 1})
    git = {"git_url": "https://example.com/shop", "git_provider": "gitHub", "git_branch": "main"}
    shop.define(*others, notebook("remote", notebook_task={"notebook_path": "x", "source": "GIT"}), git_source=git)
    lines = [line for line in shop.run("--dry-run").expect(0).text.splitlines() if "checkout" in line]
    assert [key for key in ("refresh", "call", "remote") if not any(key in line for line in lines)] == []
