"""The cost of planning: how it grows with the project, and what reading sources adds to a run."""

import json
import re
import statistics

from harness import LATENCY, Table, measure, sandbox
from workspace import Behaviour

REPEATS = 5
LAYERS = ["bronze", "silver", "gold"]
STEP = """from pyspark.sql import functions as F

dbutils.widgets.text("catalog", "shop")
catalog = dbutils.widgets.get("catalog")

# COMMAND ----------

rows = spark.table(f"{catalog}.SOURCE").where(F.col("id").isNotNull()).withColumn("at", F.current_timestamp())
rows.write.mode("overwrite").saveAsTable(f"{catalog}.TARGET")
"""
AUDIT = """
# COMMAND ----------

# MAGIC %sql
# MAGIC INSERT INTO shop.ops.audit VALUES (current_timestamp())
"""


def notebooks(count):
    for index in range(count):
        layer, number = index % 3, index // 3
        source = f"{LAYERS[layer - 1] if layer else 'raw'}.t{number}"
        code = STEP.replace("SOURCE", source).replace("TARGET", f"{LAYERS[layer]}.t{number}")
        yield (
            f"{LAYERS[layer]}/t{number}",
            code + AUDIT * (number % 2) + "\n# COMMAND ----------\n\nimport ours\n" * (index % 50 == 49),
        )


def median(project, *arguments):
    runs = [measure(project, "--pipeline", "--dry-run", "--json", *arguments) for _ in range(REPEATS)]
    return statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs), runs[0].result.json


def plan_locally(count):
    with sandbox() as project:
        for name, code in notebooks(count):
            project.source(name, code)
        seconds, megabytes, plan = median(project, "--env", "local")
    assert len(plan["notebooks"]) == count
    assert sum("barrier" in notebook for notebook in plan["notebooks"]) == count // 50
    return seconds, megabytes, sum(len(notebook.get("needs", [])) for notebook in plan["notebooks"])


def growth():
    figures = {count: plan_locally(count) for count in (500, 5000)}
    rows = [
        [f"{count:,}", f"{s * 1000:.0f} ms", f"{mb:.0f} MB", f"{edges:,}"] for count, (s, mb, edges) in figures.items()
    ]
    rows.append(["Ratio", *(f"{large / small:.1f}x" for small, large in zip(*figures.values(), strict=True))])
    method = f"""`--pipeline --dry-run --json` with the local engine: the whole process (median of {REPEATS}) and its
        peak resident memory. Each notebook reads one table and writes another, half of them also write to one audit
        table, and one in 50 is a barrier."""
    return Table("Planning a large project", method, ["Notebooks", "Time", "Memory", "Edges"], rows)


MODULE = """from pyspark.sql import functions as F

from shop import names

COLUMNS = ["id", "at", "c_NUMBER"]


def tidy_NUMBER(rows):
    return rows.where(F.col("id").isNotNull()).select(*COLUMNS).withColumn("at", F.current_timestamp())


def save_NUMBER(rows, table):
    tidy_NUMBER(rows).write.mode("overwrite").saveAsTable(f"{names.CATALOG}.{table}")
"""


def packages():
    count, modules = 5000, 500
    exports = "".join(f"from shop.m{number} import save_{number}\n" for number in range(modules))
    rows = []
    with sandbox() as project:
        project.write("notebooks/shop/names.py", 'CATALOG = "shop"\n')
        project.write("notebooks/shop/__init__.py", exports)
        for number in range(modules):
            project.write(f"notebooks/shop/m{number}.py", MODULE.replace("NUMBER", str(number)))
        for label in ["Nothing", f"A package of {modules} modules"]:
            for index, (name, code) in enumerate(notebooks(count)):
                if rows:
                    _, target = re.findall(r'f"\{catalog\}\.([\w.]+)"', code)
                    save = f"save_{index % modules}"
                    call = f'from shop import {save}\n\n{save}(rows, "{target}")'
                    code = code.replace(f'rows.write.mode("overwrite").saveAsTable(f"{{catalog}}.{target}")', call)
                project.source(name, code)
            seconds, megabytes, plan = median(project, "--env", "local")
            assert sum("barrier" in notebook for notebook in plan["notebooks"]) == count // 50
            edges = sum(len(notebook.get("needs", [])) for notebook in plan["notebooks"])
            rows.append([label, f"{seconds * 1000:.0f} ms", f"{megabytes:.0f} MB", f"{edges:,}"])
    assert rows[0][-1] == rows[1][-1]
    method = f"""The same {count:,} notebooks, and the same measure. In the second row each writes its table through a
        function of a package, whose `__init__.py` imports all its modules. The edges are the same."""
    return Table("Planning notebooks that import a package", method, ["Each imports", "Time", "Memory", "Edges"], rows)


def declared():
    count = 5000
    declarations = {
        "In the names' order": {"silver/*": ["bronze/*"], "gold/*": ["silver/*"]},
        "Against the names' order": {"silver/*": ["gold/*"], "bronze/*": ["silver/*"], "gold/*": []},
    }
    rows = []
    with sandbox() as project:
        for name, code in notebooks(count):
            project.source(name, code)
        for label, depends_on in declarations.items():
            project.write("overlays/local.yaml", json.dumps({"databricks": {"depends_on": depends_on}}))
            runs = [measure(project, "--env", "local", "--pipeline", "--dry-run") for _ in range(REPEATS)]
            seconds, megabytes = statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs)
            rows.append([label, f"{seconds * 1000:.0f} ms", f"{megabytes:.0f} MB"])
    method = f"""`--pipeline --dry-run` with the local engine over the same {count:,} notebooks: the whole process
        (median of {REPEATS}) and its peak resident memory. `depends_on` makes each layer need all of another, as in
        `"silver/*": ["bronze/*"]`, which is 2.8 million pairs a layer."""
    return Table("Declaring that a layer needs a layer", method, ["Declared order", "Time", "Memory"], rows)


def reading():
    def row(label, prepare=lambda: None):
        times = []
        for _ in range(REPEATS):
            prepare()
            before = len(project.workspace.requests("workspace/export"))
            times.append(measure(project, "--env", "dev", "--pipeline", "--dry-run").seconds)
        return label, statistics.median(times), len(project.workspace.requests("workspace/export")) - before

    def publish():
        project.publish("utils/common", code="VERSION = 1\n")
        for name, code in notebooks(6):
            project.publish(name, code=f"# MAGIC %run ../utils/common\n\n# COMMAND ----------\n\n{code}")

    with sandbox() as project:
        publish()
        project.set(analyze=False)
        figures = [row("`analyze: false`")]
        project.set(analyze=None)
        figures.append(row("Every notebook changed", publish))
        project.workspace.runs.default = Behaviour(seconds=0)
        measure(project, "--env", "dev", "--pipeline", "-j", "6")  # a dry run keeps no copies
        figures.append(row("Nothing changed"))
    rows = [
        [label, f"{seconds * 1000:.0f} ms", exports, f"{(seconds - figures[0][1]) / LATENCY:+.1f}"]
        for label, seconds, exports in figures
    ]
    method = f"""Planning six notebooks that `%run` one helper, from a workspace at {LATENCY * 1000:.0f} ms of latency
        (median of {REPEATS}). The last column is the added time, divided by the latency."""
    return Table("Reading sources", method, ["", "Time", "Sources fetched", "Round trips added"], rows)


def tables():
    yield growth()
    yield packages()
    yield declared()
    yield reading()
