"""What the local engine makes of notebooks."""

import json
import shutil
import sys

import pytest

from local import cells, data_folder, run, run_one
from support import REPOSITORY
from workspace import TOKEN

pytestmark = pytest.mark.speed(1)


def test_a_layer_runs_without_a_workspace_and_shares_its_data_folder(project, workspace):
    project.source("bronze/a", "f = open('rows.txt', 'w')\nf.write('42')  # never closed\n")
    project.source("silver/deep/b", "dbutils.notebook.exit(open('rows.txt').read())\nraise ValueError\n")
    report = run(project, "--pipeline").expect(0).json
    assert [notebook.get("result") for notebook in report["notebooks"]] == [None, "42"]
    assert (data_folder(project) / "rows.txt").read_text() == "42"
    assert run(project, "silver/deep/b").expect(0).json["notebooks"][0]["result"] == "42"
    assert workspace.requests() == []


@pytest.mark.parametrize("value", ["007", "a=b,c", "città\n\\n", ""])
def test_a_parameter_wins_over_a_default_and_arrives_unchanged(project, value):
    code = "dbutils.widgets.text('v', 'x')\ndbutils.widgets.dropdown('w', 'y', ['y'])\n"
    code += "dbutils.notebook.exit(ascii([dbutils.widgets.get('v'), dbutils.widgets.get('w')]))"
    assert run_one(project, code, flags=["--param", f"v={value}"], env={"LANG": "C"})["result"] == ascii([value, "y"])


def test_an_unknown_widget_is_named(project):
    assert "--param day=VALUE" in run_one(project, "dbutils.widgets.get('day')", code=1)["error"]


def test_run_includes_relative_to_each_notebook_and_passes_widgets(project):
    project.source("_shared/outer one", cells("%run ./inner", "word = base + dbutils.widgets.get('tail')"))
    project.source("_shared/inner", "base = 'in'\n")
    include = '%run "../_shared/outer one" $tail="cl uded"'
    assert run_one(project, "%md\n# Title", include, "dbutils.notebook.exit(word)")["result"] == "incl uded"


def test_an_absolute_run_path_lies_under_workspace_path(project):
    project.write("overlays/local.yaml", "databricks: {workspace_path: /Shared/shop}\n")
    project.source("_shared/names", "word = 'found'\n")
    include = "%run /Workspace/Shared/shop/_shared/names"
    assert run_one(project, include, "dbutils.notebook.exit(word)")["result"] == "found"


def test_a_trace_shows_the_users_files_and_lines_only(project):
    project.write("notebooks/bronze/maths.py", "def invert(x):\n    return 1 / x\n")
    project.source("_shared/tools", "import maths\ndef check():\n    maths.invert(0)\n")
    notebook = run_one(project, "%run ../_shared/tools", "x = 1\ncheck()", code=1)
    assert notebook["error"] == "ZeroDivisionError: division by zero"
    assert [line.strip() for line in notebook["trace"].splitlines() if "File " in line] == [
        'File "notebooks/bronze/a.py", line 7, in <module>',
        'File "notebooks/_shared/tools.py", line 4, in check',
        'File "notebooks/bronze/maths.py", line 2, in invert',
    ]
    assert "    maths.invert(0)\n" in notebook["trace"]


def test_a_syntax_error_has_its_line(project):
    trace = run_one(project, "x = 1", "y = 2\nif y:: pass", code=1)["trace"]
    assert 'File "notebooks/bronze/a.py", line 7' in trace and "if y:: pass" in trace


def test_a_jupyter_notebook_fails_by_cell(project):
    sources = [("markdown", "# Title"), ("code", "x = 0"), ("code", "y = 1\ny / x")]
    document = {"nbformat": 4, "cells": [{"cell_type": kind, "source": text} for kind, text in sources]}
    project.write("notebooks/bronze/a.ipynb", json.dumps(document))
    assert 'a.ipynb, cell 3", line 2' in run(project, "bronze/a").expect(1).json["notebooks"][0]["trace"]


@pytest.mark.parametrize(
    ("cell", "named"),
    [
        ("%sh\ntouch made", "%sh"),
        ("%pip install x", "%pip"),
        ("%scala\nval x = 1", "%scala"),
        ("x = 1\n!touch made", "!touch"),
        ("x = 1\n%timeit x", "%timeit"),
        ("x = 1\n# MAGIC %run ./b", "%run in the middle of a Python cell"),
        ("# Tidy up\n# MAGIC %sql\n# MAGIC DROP TABLE t", "%sql in the middle of a Python cell"),
        ("dbutils.fs.mounts()", "dbutils.fs.mounts"),
        ("dbutils.secrets.listScopes()", "dbutils.secrets.listScopes"),
        ("dbutils.notebook.run('b', 0)", "no notebook bronze/b"),
        ("%run ./missing", "bronze/missing"),
        ("%run ../../../outside", "outside"),
        ("%run ./a", "bronze/a -> bronze/a"),
        ("%sql\nSELECT 1", "%sql cell needs Spark"),
        ("spark.range(1)", "'spark' needs Spark"),
        ("from pyspark.sql import functions", "databricks-run install-spark"),
        ("import sys\nsys.exit(0)", "SystemExit"),
        ("import os\nos._exit(0)", "exited with code 0"),
        ("import os\nos.kill(os.getpid(), 9)", "died"),
        ("import os\nos.killpg(0, 9)", "was killed"),
    ],
)
def test_what_cannot_run_fails_by_name(project, tmp_path, cell, named):
    python = tmp_path / "bin/python3"  # one that has only the standard library
    python.parent.mkdir()
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    python.chmod(0o755)
    notebook = run_one(project, cell, "open('made', 'w')", code=1, env={"PATH": python.parent})
    assert notebook["status"] == "failed" and named in notebook["error"]
    assert not (data_folder(project) / "made").exists()


def test_an_r_notebook_is_not_taken_for_python(project):
    project.write("notebooks/bronze/a.r", "# Databricks notebook source\nprint(1)\n")
    assert "%r cells" in run(project, "bronze/a").expect(1).json["notebooks"][0]["error"]


def test_transforms_patches_and_plain_files_are_as_deployed(project):
    project.write("overlays/local.yaml", "transforms: [{pattern: shop_prod, replace: shop_local}]\n")
    project.write("notebooks/bronze/beside.py", "NAME = 'shop_prod.beside'\n")
    project.write("notebooks/lib/top.py", "NAME = 'original'\n")
    project.write("patches/local/notebooks/lib/top.py", "NAME = 'patched'\n")
    project.write("notebooks/bronze/rates.csv", "1.10")
    project.write("notebooks/seeds/one.txt", "seed")
    code = """import beside, glob, lib.top, os, pathlib
assert os.path.exists('rates.csv') and os.path.isfile(os.path.abspath('rates.csv'))
seeds = [pathlib.Path(path).read_text() for path in glob.glob('../seeds/*.txt')]
dbutils.notebook.exit(' '.join(['shop_prod', beside.NAME, lib.top.NAME, open('rates.csv').read(), *seeds]))"""
    assert run_one(project, code)["result"] == "shop_local shop_local.beside patched 1.10 seed"
    assert not list((project.root / "notebooks").rglob("__pycache__"))


def test_data_can_be_written_into_a_folder_that_the_sources_have_too(project):
    project.write("notebooks/bronze/input/seed.txt", "seed")
    code = """import os
assert os.path.isdir('input') and os.listdir('input') == ['seed.txt']
os.makedirs('input/out')
open('input/out/copy.txt', 'w').write(open('input/seed.txt').read())"""
    run_one(project, code)
    assert (data_folder(project) / "input/out/copy.txt").read_text() == "seed"


@pytest.mark.parametrize(
    "write", ["open('rates.csv', 'a')", "open('rates.csv', mode='r+')", "os.open('rates.csv', os.O_RDWR)"]
)
def test_a_write_to_a_source_file_is_not_lost_in_silence(project, write):
    project.source("bronze/a", "pass")
    next(project.root.rglob("a.py")).with_name("rates.csv").write_text("1")
    read = "import os\nopen('rates.csv', 'rb')\nos.open('rates.csv', os.O_RDONLY, mode=0o777)"
    notebook = run_one(project, read, write, code=1)
    assert "cannot write to rates.csv" in notebook["error"] and write in notebook["trace"]


def test_a_magic_line_in_a_string_is_only_text(project):
    assert "%sql" in run_one(project, 'dbutils.notebook.exit("""\n# MAGIC %sql\n""")')["result"]


def test_a_relative_pythonpath_starts_where_the_command_was_typed(project):
    project.write("lib/rates.py", "euro = 7\n")
    assert (
        run_one(project, "import rates\ndbutils.notebook.exit(rates.euro)", env={"PYTHONPATH": "lib"})["result"] == "7"
    )


def test_a_forked_process_does_not_decide_the_outcome(project):
    assert "code 3" in run_one(project, "import os\nif os.fork():\n    os.wait()\n    os._exit(3)", code=1)["error"]


def test_the_standard_library_works_as_in_a_script(project):
    code = """import dataclasses, os, pickle, shutil
@dataclasses.dataclass
class Row:
    n: int
os.makedirs('one/two')
os.symlink('nowhere', 'one/two/f')
shutil.copytree('one', 'copy', symlinks=True)
shutil.rmtree('one')
dbutils.notebook.exit([pickle.loads(pickle.dumps(Row(3))), os.listdir(), os.listdir('copy/two')])"""
    assert run_one(project, code)["result"] == "[Row(n=3), ['copy'], ['f']]"


def test_exit_is_not_swallowed_and_odd_characters_survive(project):
    code = "try:\n    dbutils.notebook.exit('a\\0b\\ud800c')\nexcept Exception:\n    pass"
    assert run_one(project, code)["result"] == "a\ufffdb?c"


def test_output_is_shown_up_to_a_limit_and_logged_whole(project):
    project.source("bronze/a", "print('first' + 'x' * 200_000)\ndisplay([{'sku': 'ESP', 'bags': 12}])\n")
    result = project.run("bronze/a", environment="local").expect(0, "sku  bags", "ESP  12")
    assert len(result.out) < 100_000
    [log] = (project.root / ".databricks-run/local/runs").glob("*/output.log")
    assert log.read_text().startswith("first") and str(log) in result.text


def test_endless_output_fails_the_notebook(project):
    code = "import os, time\nos.ftruncate(1, 300 * 2**20)\ntime.sleep(120)"
    assert "limit of 256 MB" in run_one(project, code, code=1)["error"]


def test_notebooks_get_no_credentials_and_parameters_are_not_stored(project):
    project.write("overlays/local.yaml", "databricks: {parameters: {key: hunter2-hunter2}}\n")
    assert TOKEN not in run_one(project, "import os\ndbutils.notebook.exit(dict(os.environ))")["result"]
    stored = [path.read_bytes() for path in (project.root / ".databricks-run").rglob("*") if path.is_file()]
    assert not any(b"hunter2" in content for content in stored)


def test_without_python_nothing_runs(project, tmp_path):
    project.source("bronze/a")
    run(project, "bronze/a", env={"PATH": tmp_path}).expect(3, "needs python3 on PATH")


def test_a_python_that_cannot_start_fails_with_what_it_said(project, tmp_path):
    python = tmp_path / "python3"
    python.write_text("#!/bin/sh\necho no such version >&2\nexit 127\n")
    python.chmod(0o755)
    project.source("bronze/a")
    project.run("bronze/a", environment="local", env={"PATH": tmp_path}).expect(1, "could not start", "no such version")


@pytest.fixture
def example(cli):
    for folder in ("overlays", "notebooks"):
        shutil.copytree(REPOSITORY / folder, cli.cwd / folder)
    (cli.cwd / "config").mkdir()
    shutil.copy(REPOSITORY / "config/project.yaml", cli.cwd / "config")
    return cli


@pytest.mark.parametrize("jobs", [1, 4])
def test_the_example_ends_in_a_sales_report(example, jobs):
    example("-e", "local", "--pipeline", "-j", jobs).expect(0, "Succeeded: 8", "EUR 69,514.90 in sales", "Decaf")


def test_the_example_has_a_real_graph(example):
    plan = example("-e", "local", "--pipeline", "--dry-run", "--json").expect(0).json["notebooks"]
    needs = {notebook["name"]: set(notebook.get("needs", [])) for notebook in plan}
    assert needs["bronze/products"] == set()
    assert needs["silver/customers"] == {"bronze/customers"}
    assert needs["silver/orders"] == {"bronze/orders", "bronze/products"}
    assert needs["gold/report"] == {"gold/by_country", "gold/by_product"}


@pytest.mark.speed(10)
@pytest.mark.parametrize("environment", ["dev", "prod"])
def test_the_example_deploys_and_runs_in_a_workspace(example, workspace, environment):
    example("-e", environment, "--pipeline", "--deploy", env={"DATABRICKS_USER_PATH": "/Workspace/Shared"}).expect(0)
    (submit,) = workspace.requests("runs/submit")
    tasks = [task["notebook_task"] for task in submit.json["tasks"]]
    assert len(tasks) == 8 and tasks[-1]["notebook_path"].endswith("/coffee/gold/report")
    assert tasks[0]["base_parameters"] == {"folder": f"/Volumes/main/default/coffee/{environment}"}
