"""One notebook that runs as a step for each of several values."""

import pytest

from planning import Plan, job, publish

INGEST = 'spark.range(1).write.saveAsTable("bronze." + dbutils.widgets.get("table"))\n'
ORDERS, CUSTOMERS = "bronze/ingest[table=orders]", "bronze/ingest[table=customers]"


def for_each(project, **values):
    project.set(notebooks={"bronze/ingest": {"for_each": values}})


@pytest.fixture
def shop(project):
    publish(project, {"bronze/ingest": INGEST, "silver/orders": job("bronze.orders", to="silver.orders")})
    for_each(project, table=["orders", "customers"])
    return project


def test_each_value_is_a_step_that_is_analysed_with_that_value(shop):
    graph = shop.run("graph", "--json").expect(0).json["notebooks"]
    needs = [(step["name"], step.get("needs", [])) for step in graph]
    assert needs == [(ORDERS, []), (CUSTOMERS, []), ("silver/orders", [ORDERS])]


def test_several_keys_give_every_combination_as_parameters(shop):
    shop.set(parameters={"table": "${NOT_SET}", "day": "1"})
    publish(shop, {"bronze/ingest": INGEST + 'dbutils.widgets.get("region")\n'})
    for_each(shop, table=["a", "b"], region=["eu", "us"])
    pairs = [(table, region) for table in "ab" for region in ("eu", "us")]
    assert Plan(shop, "--layer", "bronze").order == [f"bronze/ingest[table={t},region={r}]" for t, r in pairs]
    tasks = shop.run("jobs", "create", "--layer", "bronze", "--param", "x=y", "--dry-run").expect(0).json["tasks"]
    assert [task["notebook_task"]["base_parameters"] for task in tasks] == [
        {"table": table, "region": region, "day": "1", "x": "y"} for table, region in pairs
    ]
    assert len({task["task_key"] for task in tasks}) == 4


@pytest.mark.parametrize(
    ("selection", "order"),
    [
        (["bronze/ingest"], [ORDERS, CUSTOMERS]),
        ([CUSTOMERS], [CUSTOMERS]),
        ([ORDERS, "silver/orders", CUSTOMERS], [ORDERS, "silver/orders", CUSTOMERS]),
        ([CUSTOMERS, "bronze/ingest"], [CUSTOMERS, ORDERS]),
        (["--pipeline", "--select", "bronze/ingest"], [ORDERS, CUSTOMERS]),
        (["--pipeline", "--select", ORDERS + "+"], [ORDERS, "silver/orders"]),
        (["--pipeline", "--select", "+silver/orders"], [ORDERS, "silver/orders"]),
        (["--pipeline", "--exclude", ORDERS], [CUSTOMERS, "silver/orders"]),
        (["--layer", "bronze", "--layer", "silver"], [ORDERS, CUSTOMERS, "silver/orders"]),
    ],
)
def test_a_notebook_stands_for_all_its_steps_and_an_id_for_one(shop, selection, order):
    assert Plan(shop, *selection).order == order


@pytest.mark.parametrize("flags", [[], ["--pipeline", "--select"], ["--pipeline", "--exclude"]])
def test_an_unknown_id_is_answered_with_the_real_ones(shop, flags):
    shop.run(*flags, "bronze/ingest[table=x]", "--dry-run").expect(2, "there is no step", CUSTOMERS)


@pytest.mark.parametrize(
    ("values", "phrase"),
    [
        ({"tables": ["a", "b"]}, "Did you mean 'table'?"),
        ({"table": ["a"], "country": ["de", "fr"]}, "does not read 'country'"),
        ({"table": "a,b"}, "Write a list"),
        ({"table": "1..3"}, "Write a list"),
    ],
)
def test_values_that_would_not_arrive_as_meant_are_refused(shop, values, phrase):
    for_each(shop, **values)
    shop.run("--pipeline").expect(2, "overlays/dev.yaml:", phrase)
    assert shop.ran == []


def test_a_setting_for_whole_notebooks_does_not_pass_over_an_id(shop):
    shop.set(skip=[ORDERS])
    shop.run("--pipeline").expect(2, "skip:", "is one step of a for_each")
    shop.set(skip=None, notebooks={**shop.overlay["databricks"]["notebooks"], ORDERS: {"parameters": {"full": "1"}}})
    shop.run("bronze/ingest").expect(2, "notebooks:", "is one step of a for_each")


def test_depends_on_takes_the_notebook_or_an_id(shop):
    shop.set(depends_on={"silver/orders": ["bronze/ingest"]})
    assert Plan(shop).needs["silver/orders"] == [ORDERS, CUSTOMERS]
    shop.set(depends_on={ORDERS: [CUSTOMERS]})
    assert Plan(shop).order[:2] == [CUSTOMERS, ORDERS]
    assert Plan(shop, ORDERS).order == [ORDERS]
    shop.set(depends_on={"silver/orders": ["bronze/ingest[table=x]"]})
    shop.run("--pipeline", "--dry-run").expect(2, "overlays/dev.yaml:", "there is no step")


def test_steps_that_their_whole_layer_needs_do_not_need_each_other(shop):
    publish(shop, {"bronze/check": job()})
    shop.set(depends_on={"bronze/*": ["bronze/ingest"]})
    assert Plan(shop, "--layer", "bronze").needs == {ORDERS: [], CUSTOMERS: [], "bronze/check": [ORDERS, CUSTOMERS]}


@pytest.mark.parametrize(
    ("values", "flags", "phrase"),
    [
        ({"table": []}, [], "no values"),
        ({"table": ["a", ""]}, [], "an empty value"),
        ({"table": ["a", "b", "a"]}, [], "'a' twice"),
        ({"table": ["a"]}, ["--param", "table=b"], "can't give one too"),
        ({f"key{i}": list(range(100)) for i in range(12)}, [], "more than 10000 steps"),
        ({"a": list(range(100)), "b": list(range(100))}, [], "more than 10000 steps"),
    ],
)
def test_bad_values_are_refused_before_anything_starts(shop, values, flags, phrase):
    for_each(shop, **values)
    shop.run("--pipeline", *flags).expect(2, "overlays/dev.yaml:6", phrase)
    assert shop.submits == []


def test_bad_values_do_not_stop_a_run_without_that_notebook(shop):
    for_each(shop, table=[])
    assert Plan(shop, "--pipeline", "--select", "silver").order == ["silver/orders"]


def test_config_shows_the_settings_and_typos_get_a_suggestion(shop):
    shop.set(saved_job={"max_concurrent_runs": 2})
    shop.run("config").expect(0, "for_each.table[1]", "saved_job.max_concurrent_runs", "separate_runs")
    shop.set(notebooks={"bronze/ingest": {"foreach": {"table": ["a"]}}})
    shop.run("--pipeline", "--dry-run").expect(2, "Did you mean 'for_each'?")
    shop.set(notebooks=None, for_each={"table": ["a"]})
    shop.run("--pipeline", "--dry-run").expect(2, "belongs under a notebook's name")
