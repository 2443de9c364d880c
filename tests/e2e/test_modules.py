"""The project's own modules and plain files: what they mean for the graph, for --changed, and for what is left out."""

import pytest

from continuing import changed
from planning import Plan, job, publish

HEADER = "# Databricks notebook source\n"
SAVE = "def save(df, name):\n    df.write.saveAsTable(f'silver.{name}')\n"
STEPS = {
    "bronze/a": "from shop.io import save\nsave(spark.table('raw.a'), 'a')\n",
    "bronze/b": "import rules\nspark.range(rules.LIMIT).write.saveAsTable('silver.b')\n",
    "bronze/c": "open('limits.yaml').read()\n" + job(to="silver.c"),
    "silver/d": job("silver.a", to="gold.d"),
}
FILES = {
    "shop/__init__.py": "",
    "shop/io.py": SAVE,
    "bronze/rules.py": "LIMIT = 1\n",
    "bronze/limits.yaml": "limit: 1\n",
    "unused.py": "",
}


def put(project, name, text):
    project.workspace.objects.put_file(f"{project.folder}/{name}", text.encode())


@pytest.fixture
def shop(project):
    publish(project, STEPS)
    for name, text in FILES.items():
        put(project, name, text)
    return project


def test_what_a_module_writes_orders_its_importer(shop):
    plan = Plan(shop)
    assert plan.barriers == {}
    assert plan.needs == {"bronze/a": [], "bronze/b": [], "bronze/c": [], "silver/d": ["bronze/a"]}


def test_a_module_as_windows_saves_it_is_read_the_same(shop):
    put(shop, "shop/io.py", "\ufeff" + SAVE.replace("\n", "\r\n"))
    plan = Plan(shop)
    assert (plan.barriers, plan.needs["silver/d"]) == ({}, ["bronze/a"])


@pytest.mark.parametrize("options", [[], ["--deploy"]], ids=["as deployed", "with a deploy"])
def test_changed_runs_only_the_users_of_an_edited_file(project, options):
    def save(name, text):
        return project.write(f"notebooks/{name}", text) if options else put(project, name, text)

    for name, code in STEPS.items():
        project.source(name, code) if options else project.publish(name, code=code)
    for name, text in FILES.items():
        save(name, text)
    changed(project, "--pipeline", *options)
    for name, users in [
        ("unused.py", []),
        ("shop/io.py", ["bronze/a", "silver/d"]),
        ("bronze/limits.yaml", ["bronze/c"]),
    ]:
        save(name, FILES[name] + "# edited\n")
        assert changed(project, "--pipeline", *options) == users


def test_a_new_module_that_hides_another_counts_as_a_change(shop):
    changed(shop, "--pipeline")
    put(shop, "bronze/shop/__init__.py", "")
    put(shop, "bronze/shop/io.py", SAVE)
    assert changed(shop, "--pipeline") == ["bronze/a", "silver/d"]


@pytest.mark.parametrize(
    "code",
    [
        "import outer\n",
        "dbutils.notebook.run('../_lib/child', 0)\n",
        "# MAGIC %sh python ../inner.py\n",
    ],
    ids=["through a module", "through a launch", "through the shell"],
)
def test_a_module_that_is_used_indirectly_counts(project, code):
    publish(project, {"bronze/a": code, "_lib/child": "import outer\n"})
    put(project, "outer.py", "import inner\n")
    put(project, "inner.py", "LIMIT = 1\n")
    changed(project, "--pipeline")
    assert changed(project, "--pipeline") == []
    put(project, "inner.py", "LIMIT = 2\n")
    assert changed(project, "--pipeline") == ["bronze/a"]


def test_every_file_counts_where_the_settings_install_one(shop):
    shop.set(task={"libraries": [{"requirements": f"{shop.folder}/requirements.txt"}]})
    changed(shop, "--pipeline")
    put(shop, "requirements.txt", "arrow\n")
    assert changed(shop, "--pipeline") == list(STEPS)


def test_a_module_is_fetched_once_and_then_kept(shop):
    changed(shop, "--pipeline")
    Plan(shop)
    paths = [request.query["path"] for request in shop.workspace.requests("workspace/export")]
    assert paths.count(f"{shop.folder}/shop/io.py") == 1


def test_a_module_that_cannot_be_read_is_a_barrier(shop):
    put(shop, "shop/io.py", SAVE + "#" * 2_000_000)
    assert "shop/io.py, which could not be read" in Plan(shop).barriers["bronze/a"]


def test_the_dry_run_names_the_costly_imports_and_the_line_that_lifts_them(project):
    project.set(harmless_imports=["known"])
    publish(project, {f"bronze/{name}": "import known, geocoder\n" + job(to=name) for name in "ab"})
    project.publish("bronze/c", code="import fuzzy\n" + job(to="c"))
    out = project.run("--pipeline", "--dry-run").expect(0).out
    assert "geocoder (2 notebooks), fuzzy (1 notebook)" in out
    assert "  harmless_imports: [known, geocoder, fuzzy]\n" in out
    project.set(harmless_imports=["known", "geocoder", "fuzzy"])
    assert not any(Plan(project).needs.values())
    assert "harmless_imports" not in project.run("--pipeline", "--dry-run").expect(0).out


def test_pipeline_sources_and_plain_sql_files_are_named_as_left_out(project):
    project.publish("bronze/a")
    project.publish("bronze/flow", code="import dlt\n@dlt.table\ndef t():\n    return spark.range(1)\n")
    project.publish("silver/live", code="CREATE OR REFRESH STREAMING TABLE t AS SELECT 1", language="SQL")
    put(project, "silver/plain.py", "from pyspark import pipelines as dp\n")
    put(project, "gold/report.sql", "SELECT 1")
    put(project, "shop/queries/q.sql", "SELECT 1")
    put(project, "bronze/module.py", "")
    plan = Plan(project)
    assert plan.order == ["bronze/a"]
    assert sorted(plan.left_out) == ["bronze/flow", "gold/report.sql", "silver/live", "silver/plain.py"]
    assert sum("declarative pipeline" in reason for reason in plan.left_out.values()) == 3


def test_a_file_with_cells_but_no_header_stops_the_selections_that_would_hold_it(project):
    project.publish("bronze/a", "silver/b")
    put(project, "silver/c.py", f"# A note\n{HEADER}x = 1\n\n# COMMAND ----------\n\ny = 2\n")
    assert "silver/c.py has cell separators" in project.run("--pipeline").expect(2).err
    assert project.ran == []
    assert Plan(project, "--layer", "bronze").order == ["bronze/a"]
    assert Plan(project, "--pipeline", "--exclude", "silver/*").order == ["bronze/a"]
    project.set(skip=["silver/c"])
    assert Plan(project).result.err == ""
