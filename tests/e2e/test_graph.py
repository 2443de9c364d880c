"""The graph that the sources and depends_on give, what it leaves out, and selecting along it."""

import pytest

from planning import Plan, cells, job, paste, publish
from workspace import fails, faults

OPAQUE = "import ours\nours.load()\n"


@pytest.fixture
def shop(project):
    publish(
        project,
        {
            "bronze/customers": job(to="bronze.customers"),
            "bronze/orders": job(to="bronze.orders"),
            "silver/customers": job("bronze.customers", to="silver.customers"),
            "silver/orders": job("shop.BRONZE.Orders", to="silver.orders"),
            "gold/revenue": job("silver.orders", to="gold.revenue"),
        },
    )
    return project


def test_needs_are_what_a_notebook_reads_with_or_without_jobs(shop):
    expected = {
        "bronze/customers": [],
        "bronze/orders": [],
        "silver/customers": ["bronze/customers"],
        "silver/orders": ["bronze/orders"],
        "gold/revenue": ["silver/orders"],
    }
    assert Plan(shop).needs == Plan(shop, "--pipeline", "-j", "4").needs == expected


def test_keep_going_skips_only_what_follows_from_a_failure(shop):
    shop.workspace.runs.script("bronze/orders", fails())
    shop.run("--pipeline", "--keep-going").expect(1)
    assert shop.ran == ["bronze/customers", "bronze/orders", "silver/customers"]


def test_a_check_that_keeps_a_log_holds_back_later_writes(project):
    logs = {"silver/gate": "ops.run_log", "silver/orders_ok": "ops.dq_results", "silver/validate": "ops.findings"}
    others = {"silver/air_quality": "silver.air_quality", "gold/revenue": "gold.revenue"}
    publish(project, {name: job("bronze.orders", to=table) for name, table in (logs | others).items()})
    assert {name: needs for name, needs in Plan(project).needs.items() if needs} == {"gold/revenue": list(logs)}


def test_a_notebook_that_cannot_be_analysed_keeps_its_place_and_the_plan_says_why(project):
    publish(project, {f"bronze/{name}": OPAQUE if name == "c" else job(to=name) for name in "abcde"})
    needs = list(Plan(project).needs.values())
    assert needs == [[], [], ["bronze/a", "bronze/b"], ["bronze/c"], ["bronze/c"]]
    project.run("--pipeline", "--dry-run", "-j", "4").expect(0, "line 2", "ours")


def test_a_widget_takes_its_value_from_the_parameters(project):
    reader = 'dbutils.widgets.text("source", "x")\nspark.table(dbutils.widgets.get("source"))'
    publish(project, {"bronze/x": job(to="x"), "bronze/y": job(to="y"), "silver/z": reader})
    assert Plan(project).needs["silver/z"] == ["bronze/x"]
    assert Plan(project, "--pipeline", "--param", "source=y").needs["silver/z"] == ["bronze/y"]


def test_a_misspelt_parameter_is_refused(bronze):
    bronze.publish("bronze/b", code='dbutils.widgets.get("run_date")')
    bronze.run("--layer", "bronze", "--param", "run_dte=1").expect(2, "run_dte", "'run_date'", "bronze/b")
    assert bronze.ran == []
    Plan(bronze, "--layer", "bronze", "--param", "run_date=1", "--param", "unrelated=1")
    bronze.publish("bronze/c", code='key = "run_dte"')
    Plan(bronze, "--layer", "bronze", "--param", "run_dte=1")


def test_a_producer_goes_first_and_the_report_says_so(project):
    publish(project, {"gold/facts": job("gold.people", to="gold.facts"), "gold/people": job(to="gold.people")})
    project.run("--layer", "gold").expect(0, "gold/facts runs after gold/people")
    assert project.ran == ["gold/people", "gold/facts"]


@pytest.mark.parametrize(("names", "listed"), [(["gold/1_a", "gold/2_b"], False), (["gold/a", "gold/b"], True)])
def test_numbers_and_pipeline_order_win_over_a_producer_with_a_warning(project, names, listed):
    publish(project, dict(zip(names, [job("gold.people"), job(to="gold.people")], strict=True)))
    project.set(pipeline_order=names if listed else None)
    plan = Plan(project)
    assert plan.order == names
    assert f"{names[0]} reads gold.people" in plan.result.err


def test_a_producer_of_a_partly_unknown_name_gets_a_warning_until_a_parameter_settles_it(project):
    table = "f\"{dbutils.widgets.get('db')}.people\""
    publish(project, {"gold/a": f"spark.table({table})", "gold/b": f"spark.range(1).write.saveAsTable({table})"})
    plan = Plan(project)
    assert plan.order == ["gold/a", "gold/b"]
    assert "runs before gold/b, which may write it" in plan.result.err
    assert Plan(project, "--pipeline", "--param", "db=shop").order == ["gold/b", "gold/a"]


NOT_STEPS = {
    "helper": "def clean(df):\n    return df\n",
    "master": 'for name in ["a", "b"]:\n    dbutils.notebook.run(f"./{name}", 0)\n',
    "run_master": cells("%run ./a", "%run ./b"),
    "teardown": cells("%sql\nDROP SCHEMA IF EXISTS bronze CASCADE"),
}


@pytest.fixture
def steps(project):
    publish(project, {"bronze/a": cells("%run ./helper", job(to="a")), "bronze/b": job(to="b")})
    project.publish("bronze/helper", code=NOT_STEPS["helper"])
    return project


@pytest.mark.parametrize("name", NOT_STEPS)
def test_helpers_masters_and_teardowns_stay_out_unless_named(steps, name):
    steps.publish(f"bronze/{name}", code=NOT_STEPS[name])
    result = steps.run("--layer", "bronze", "--json").expect(0)
    assert steps.ran == ["bronze/a", "bronze/b"]
    reasons = {entry["name"]: entry["reason"] for entry in result.json["left_out"]}
    assert name.removeprefix("run_") in reasons[f"bronze/{name}"]
    assert Plan(steps, f"bronze/{name}").order == Plan(steps, "--select", f"bronze/{name}").order == [f"bronze/{name}"]
    steps.set(pipeline_order=[f"bronze/{name}"])
    assert Plan(steps).order == [f"bronze/{name}"]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        *[(name, cells(NOT_STEPS[name], job(to="log"))) for name in ("helper", "master", "teardown")],
        ("master", 'dbutils.notebook.run("./a", 0, {"day": "1"})'),
        ("master", 'dbutils.notebook.run("./a", 0)\ndbutils.notebook.run("/Shared/other", 0)'),
        ("master", 'dbutils.notebook.run("/Users/me/copy/bronze/a", 0)'),
        ("master", 'spark.sql("CREATE SCHEMA s")\ndbutils.notebook.run("./a", 0)'),
        ("master", 'spark.sql("TRUNCATE TABLE a")\ndbutils.notebook.run("./a", 0)'),
        ("master", cells('%run ./a $day="1"', "%run ./b")),
    ],
)
def test_one_that_might_lose_work_if_left_out_is_refused_with_lines_to_paste(steps, name, code):
    steps.publish(f"bronze/{name}", code=code)
    result = steps.run("--layer", "bronze").expect(2, f"bronze/{name} looks like a {name}")
    assert steps.ran == []
    assert Plan(steps, "--exclude", f"bronze/{name}").order == ["bronze/a", "bronze/b"]
    paste(steps, result, "skip")
    assert Plan(steps).order == ["bronze/a", "bronze/b"]


def test_a_master_that_is_left_out_still_orders_what_cannot_be_analysed(project):
    publish(project, {"bronze/a": OPAQUE, "bronze/b": OPAQUE, "bronze/all": cells("%run ./b", "%run ./a")})
    project.run("--layer", "bronze").expect(0, "bronze/a runs after bronze/b, as in bronze/all")
    assert project.ran == ["bronze/b", "bronze/a"]


def test_a_master_beside_the_layers_does_not_need_a_place(shop):
    shop.publish("main", code='dbutils.notebook.run("./bronze/orders", 0)')
    assert list(Plan(shop).left_out) == ["main"]


def test_a_source_that_cannot_be_fetched_stops_a_layer_but_not_named_notebooks(shop):
    shop.workspace.inject(faults.error(403, "PERMISSION_DENIED", "no access"), "workspace/export", times=100)
    shop.run("--layer", "bronze").expect(3, "analyze: false")
    assert shop.ran == []
    assert Plan(shop, "bronze/orders", "bronze/customers").needs["bronze/customers"] == ["bronze/orders"]


def test_analyze_false_reads_nothing_and_gives_a_chain(shop):
    shop.set(analyze=False)
    plan = Plan(shop)
    assert list(plan.needs.values()) == [[], *([name] for name in plan.order[:-1])]
    assert not shop.workspace.requests("workspace/export")


def test_depends_on_replaces_inference_for_the_notebooks_that_it_covers(project):
    project.publish("bronze/a", "bronze/b", "silver/c", "silver/d", code=OPAQUE)
    project.publish("gold/e", code=job(to="e"))
    project.set(depends_on={"silver/*": ["bronze/*"], "bronze/*": []})
    plan = Plan(project)
    both = ["bronze/a", "bronze/b"]
    assert list(plan.needs.values()) == [[], [], both, both, ["silver/c", "silver/d"]]
    assert list(Plan(project, "--layer", "silver").needs.values()) == [[], []]


def test_a_declared_need_that_comes_later_is_moved_ahead(bronze):
    bronze.set(depends_on={"bronze/*": ["bronze/c"]})
    bronze.run("--layer", "bronze").expect(0, "as depends_on says")
    assert bronze.ran == ["bronze/c", "bronze/a", "bronze/b"]


def test_a_cycle_is_refused_with_its_path(bronze):
    bronze.set(depends_on={"bronze/a": ["bronze/c"], "bronze/b": ["bronze/a"], "bronze/c": ["bronze/b"]})
    bronze.run("--pipeline").expect(2, "bronze/a -> bronze/c -> bronze/b -> bronze/a", "overlays/dev.yaml")


@pytest.mark.parametrize("depends_on", [{"bronze/b": ["bronz/a"]}, {"bronz/a": []}])
def test_a_declaration_that_matches_nothing_is_refused(bronze, depends_on):
    bronze.set(depends_on=depends_on)
    bronze.run("--pipeline").expect(2, "depends_on", "Did you mean 'bronze/a'?")


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (["--select", "silver/orders+"], ["silver/orders", "gold/revenue"]),
        (["--select", "+gold/revenue"], ["bronze/orders", "silver/orders", "gold/revenue"]),
        (["--select", "+silver/customers+"], ["bronze/customers", "silver/customers"]),
        (["--select", "gold", "--select", "*/orders", "--exclude", "silver/*"], ["bronze/orders", "gold/revenue"]),
        (["--exclude", "bronze/orders+"], ["bronze/customers", "silver/customers"]),
        (["--layer", "silver", "--select", "*/orders+"], ["silver/orders"]),
    ],
)
def test_select_and_exclude_follow_the_graph(shop, selection, expected):
    assert Plan(shop, *selection).order == expected


@pytest.mark.parametrize("selection", [["--exclude", "silver/*"], ["--layer", "bronze", "--layer", "gold"]])
def test_a_need_holds_through_a_notebook_that_is_not_selected(shop, selection):
    assert Plan(shop, *selection).needs["gold/revenue"] == ["bronze/orders"]


def test_a_declared_need_holds_through_a_notebook_that_is_skipped_or_not_named(bronze):
    bronze.set(depends_on={"bronze/c": ["bronze/b"], "bronze/b": ["bronze/a"]}, skip=["bronze/b"])
    assert (
        Plan(bronze).needs == Plan(bronze, "bronze/a", "bronze/c").needs == {"bronze/a": [], "bronze/c": ["bronze/a"]}
    )


def test_changed_sees_what_a_layer_needs_from_an_earlier_one(shop):
    shop.run("--pipeline").expect(0)
    shop.run("bronze/orders").expect(0)
    result = shop.run("--layer", "silver", "--changed", "--json").expect(0)
    assert result.statuses == {"silver/customers": "reused", "silver/orders": "succeeded"}


def test_graph_prints_the_pipeline_as_mermaid_dot_or_json(project):
    publish(project, {"bronze/a": job(to="a"), "silver/b_1": job("a"), "gold/c": OPAQUE})
    assert project.run("graph").expect(0).out.splitlines() == [
        "flowchart LR",
        '    n1["bronze/a"]',
        '    n2["silver/b_1"]',
        '    n3{{"gold/c"}}',
        "    n1 --> n2",
        "    n2 --> n3",
    ]
    dot = project.run("graph", "--format", "dot", "--select", "+silver/b_1").expect(0, "digraph", "n1 -> n2")
    assert "gold/c" not in dot.out
    assert project.run("graph", "--json").json["notebooks"][1]["needs"] == ["bronze/a"]
    project.run("graph", "--format", "png").expect(2, "mermaid or dot")
    assert project.ran == project.ops_log == []


def test_names_stay_text_in_a_graph(project):
    project.publish('bronze/a"] <b>&amp; `é` #1;')
    project.run("graph").expect(0, '["bronze/a#34;#93; #60;b#62;#38;amp#59; #96;é#96; #35;1#59;"]')
    project.run("graph", "--format", "dot").expect(0, '[label="bronze/a\\"] <b>&amp;amp; `é` #1;"]')
