"""--local: a workspace's environment on this machine, with its volumes and `dbutils`. None of this needs Spark."""

import shutil

import pytest

from local import cells, dbfs_folder, run_here, run_one
from support import REPOSITORY

pytestmark = pytest.mark.speed(1)


def test_it_has_the_environments_parameters_and_a_history_of_its_own(project, workspace):
    project.set(parameters={"catalog": "shop_dev"})
    assert run_here(project, "dbutils.notebook.exit(dbutils.widgets.get('catalog'))")["result"] == "shop_dev"
    assert project.run("bronze/a", "--local", "--changed", "--json").expect(0).statuses == {"bronze/a": "reused"}
    assert workspace.requests() == []
    project.run("bronze/a", "--deploy", "--changed").expect(0)
    assert project.ran == ["bronze/a"]


@pytest.mark.parametrize("environment", [None, "dev"])
def test_resume_stays_on_this_machine(project, workspace, environment):
    project.source("bronze/a", "dbutils.fs.put('/tmp/once', 'x')")
    project.source("silver/b", "open('/dbfs/fixed')")
    project.run("--pipeline", "--local").expect(1)
    (dbfs_folder(project) / "fixed").touch()
    resumed = project.run("resume", "--json", environment=environment).expect(0)
    assert resumed.statuses == {"bronze/a": "reused", "silver/b": "succeeded"}
    project.run("history", resumed.json["id"], environment=environment).expect(0, "silver/b")
    assert workspace.requests() == []
    project.run("history", env={"DATABRICKS_TOKEN": ""}).expect(0, resumed.json["id"])


def test_compute_flags_are_refused(project):
    project.source("bronze/a")
    project.run("bronze/a", "--local", "--serverless").expect(2, "--serverless needs a workspace, and --local")


def test_a_notebook_starts_in_its_own_folder_of_the_workspace(project):
    project.write("notebooks/lib/rates.py", "EURO = 7\n")
    old = project.write("notebooks/bronze/old.txt", "x")
    code = """import os, subprocess, sys, time
path = dbutils.notebook.entry_point.getDbutils().notebook().getContext().notebookPath().get()
assert os.path.samefile(os.getcwd(), os.path.dirname('/Workspace' + path)) and time.tzname[0] == 'UTC'
sys.path.append('/Workspace/Shared/shop/lib')
import rates
open('log.txt', 'a').write('x')
files = subprocess.check_output('ls', text=True).split()
dbutils.notebook.exit(f"{path} {rates.EURO} {files} {open('log.txt').read()}")"""
    assert run_here(project, code, env={"TZ": "EST5"})["result"] == "/Shared/shop/bronze/a 7 ['log.txt', 'old.txt'] x"
    old.unlink()
    project.write("notebooks/lib/rates.py", "EURO = 8\n")
    assert run_here(project, code)["result"] == "/Shared/shop/bronze/a 8 ['log.txt'] xx"


def test_python_and_dbutils_see_the_same_files_below_the_project(project):
    code = """import glob, os, pathlib, shutil
inbox = '/Volumes/shop/raw/inbox'
dbutils.fs.put(f'dbfs:{inbox}/a.txt', 'città')
pathlib.Path(inbox, 'deep').mkdir()
shutil.copy(f'{inbox}/a.txt', f'{inbox}/deep/b.txt')
os.rename(src=f'{inbox}/a.txt', dst='/dbfs/a.txt')
dbutils.fs.cp(inbox, '/mnt/copy', recurse=True)
dbutils.fs.mv('/a.txt', '/mnt/copy/')
assert glob.glob('/dbfs/mnt/*/*/*') == ['/dbfs/mnt/copy/deep/b.txt']
assert dbutils.fs.head('file:/dbfs/mnt/copy/a.txt') == 'città'
assert dbutils.fs.rm(inbox, True) and not dbutils.fs.rm(inbox, True)
dbutils.notebook.exit([(file.path, file.name, file.size, file.isDir()) for file in dbutils.fs.ls('/mnt/copy')])"""
    listed = [("dbfs:/mnt/copy/a.txt", "a.txt", 6, False), ("dbfs:/mnt/copy/deep/", "deep/", 0, True)]
    notebook = run_here(project, code)
    assert notebook["result"] == str(listed)
    files = [path for path in dbfs_folder(project).rglob("*") if path.is_file()]
    assert sorted(str(path.relative_to(dbfs_folder(project))) for path in files) == [
        "mnt/copy/a.txt",
        "mnt/copy/deep/b.txt",
    ]


@pytest.mark.parametrize(
    ("removal", "code"),
    [
        ("dbutils.fs.rm('{}', True)", 0),
        ("dbutils.fs.rm('dbfs:/" + "../" * 20 + "{}', True)", 0),
        ("%fs rm -r {}", 0),
        ("import shutil\nshutil.rmtree('/dbfs{}', ignore_errors=True)", 0),
        ("import shutil\nshutil.rmtree('/Volumes/" + "../" * 20 + "{}', ignore_errors=True)", 0),
        ("dbutils.fs.rm('file:{}', True)", 1),
        ("dbutils.fs.mv('file:{}', '/taken', True)", 1),
    ],
)
def test_a_removal_does_not_reach_the_machines_folders(project, removal, code):
    kept = project.write("precious/kept.txt", "x")
    notebook = run_here(project, removal.format(kept.parent), code=code)
    assert kept.exists() and (code == 0 or "outside the project's local data" in notebook["error"])


@pytest.mark.parametrize(
    "change",
    [
        "rm('/in/link/sub', True)",
        "mv('/in/link/sub/kept.txt', '/taken')",
        "put('/in/link/sub/kept.txt', 'y', True)",
        "cp('/new', '/in', True)",
    ],
)
def test_a_link_does_not_lead_a_change_to_the_machines_folders(project, change):
    kept = project.write("precious/sub/kept.txt", "x")
    setup = f"""import os
dbutils.fs.put('/new/link/sub/kept.txt', 'y')
dbutils.fs.mkdirs('/in')
os.symlink('{kept.parent.parent}', '/dbfs/in/link')
assert dbutils.fs.head('/in/link/sub/kept.txt') == 'x'"""
    notebook = run_here(project, setup, f"dbutils.fs.{change}", code=1)
    assert kept.read_text() == "x" and "outside the project's local data" in notebook["error"]


def test_a_link_does_not_lead_pythons_own_changes_there_either(project):
    kept = project.write("precious/sub/kept.txt", "x")
    code = f"""import os, pathlib, shutil
os.chdir('/Volumes')
os.symlink('{kept.parent.parent}', 'link')
os.symlink('{kept}', 'file')
for change in (
    lambda: open('/Volumes/file', 'w'),
    lambda: pathlib.Path('link/sub/new.txt').write_text('y'),
    lambda: os.remove('/Volumes/link/sub/kept.txt'),
    lambda: shutil.rmtree('/Volumes/link/sub'),
    lambda: shutil.move('/Volumes/link/sub', '/Volumes/moved'),
):
    try:
        change()
    except PermissionError:
        continue
    raise AssertionError(change.__code__.co_firstlineno)
os.makedirs('/Volumes/link/sub', exist_ok=True)
assert open('/Volumes/file').read() == 'x'
os.remove('/Volumes/link')"""
    run_here(project, code)
    assert [path.read_text() for path in kept.parent.iterdir()] == ["x"]


def test_a_notebook_finds_no_login_for_a_real_workspace(project, workspace):
    names = ("DATABRICKS_HOST", "DATABRICKS_CONFIG_PROFILE", "DATABRICKS_CONFIG_FILE")
    project.source("bronze/a", f"import os\ndbutils.notebook.exit(str([os.getenv(name) for name in {names}]))")
    login = dict(zip(names, (workspace.url, "prod", "profiles"), strict=True))
    project.run("bronze/a", "--local", env=login).expect(0, "[None, None, '/dev/null']")


@pytest.mark.parametrize(
    ("cell", "named"),
    [
        ("dbutils.fs.ls('/Volumes/a/b/c')", "FileNotFoundException: No such file or directory /Volumes/a/b/c"),
        ("dbutils.fs.ls('s3://bucket/raw')", "cannot reach s3://bucket/raw"),
        ("dbutils.fs.put('/a', '1')\ndbutils.fs.put('/a', '2')", "already exists"),
        ("dbutils.fs.put('/d/a', '1')\ndbutils.fs.rm('/d')", "not empty"),
        ("dbutils.fs.put('/d/a', '1')\ndbutils.fs.mv('/d', '/d/e', True)", "into itself"),
        ("dbutils.fs.put('/d/a', '1')\ndbutils.fs.cp('/d', '/d/e', True)", "into itself"),
        ("dbutils.fs.rm('')", "all of dbfs:/"),
        ("dbutils.secrets.get('shop', 'api-key')", "Set the variable DATABRICKS_RUN_SECRET_SHOP_API_KEY"),
        ("dbutils.jobs.taskValues.get(str(len('')), 'rows', debugValue=1)", "has set no value 'rows'"),
    ],
)
def test_mistakes_are_named(project, cell, named):
    assert named in run_here(project, cell, code=1)["error"]


def test_a_secret_comes_from_a_variable_and_is_not_stored(project):
    code = "key = dbutils.secrets.get(scope='shop', key='api-key')\nprint(key)\ndbutils.notebook.exit([key, len(key)])"
    notebook = run_here(project, code, env={"DATABRICKS_RUN_SECRET_SHOP_API_KEY": "hunter2-hunter2"})
    assert notebook["result"] == "['[redacted]', 15]"
    assert not any(
        b"hunter2" in path.read_bytes() for path in (project.root / ".databricks-run").rglob("*") if path.is_file()
    )


def test_a_launched_notebook_has_its_own_variables_and_widgets(project):
    project.source(
        "_jobs/double", "assert 'mine' not in globals()\ndbutils.notebook.exit(2 * int(dbutils.widgets.get('n')))"
    )
    project.source("_jobs/slow", "import time\ntime.sleep(120)")
    code = """mine = [dbutils.notebook.run('../_jobs/double', 60, {'n': '4'})]
mine.append(dbutils.notebook.run('/Shared/shop/_jobs/double', 0, {'n': '5'}))
for path, seconds in [('../_jobs/double', 60), ('../_jobs/slow', 1)]:
    try:
        dbutils.notebook.run(path, seconds)
    except Exception as error:
        mine.append(error)
dbutils.notebook.exit(mine)"""
    result = run_here(project, code, flags=["--param", "n=1"])["result"]
    assert result.startswith("['8', '10', ") and "no widget is named" in result and "slow TIMEDOUT" in result


def test_task_values_outlast_a_failure_and_belong_to_one_invocation(project):
    setter = "from databricks.sdk.runtime import dbutils\ndbutils.jobs.taskValues.set('rows', {'n': 3})"
    reader = "dbutils.notebook.exit(dbutils.jobs.taskValues.get('count', 'rows')['n'] + {})"
    project.source("bronze/count", setter)
    project.source("silver/use", reader.format("mistake"))
    project.run("--pipeline", "--local").expect(1)
    project.source("silver/use", reader.format(1))
    resumed = project.run("resume", "--json").expect(0)
    assert resumed.statuses["bronze/count"] == "reused" and resumed.json["notebooks"][1]["result"] == "4"
    project.source("silver/use", reader.format(2))
    changed = project.run("--pipeline", "--local", "--changed", "--json").expect(0)
    assert changed.statuses["bronze/count"] == "succeeded" and changed.json["notebooks"][1]["result"] == "5"


def test_pip_only_checks_and_a_restart_forgets_variables(project):
    texts = ["before = 1", "%pip install -q pytest", "%load_ext autoreload\n%autoreload 2", "x = 1\n%restart_python"]
    assert run_one(project, *texts, "dbutils.notebook.exit('before' in globals())")["result"] == "False"
    notebook = run_one(project, "%pip install pytest==0.0.1", code=1)
    assert "%pip install pytest==0.0.1 asks for packages" in notebook["error"]


def test_files_brings_data_in_and_out(project, workspace):
    source = project.write("orders.csv", "1,2\n")
    project.run("files", "put", source, "/Volumes/shop/raw/inbox", "--local").expect(0)
    project.run("files", "put", source, "/Volumes/shop/raw/inbox/", "--local").expect(3, "--overwrite")
    project.run("files", "put", source, "/Volumes/shop/raw/inbox/../x", "--local").expect(2, "without '..'")
    project.source("bronze/a", cells("dbutils.fs.cp('/Volumes/shop/raw/inbox/orders.csv', '/out/copy.csv')"))
    project.run("bronze/a", "--local").expect(0)
    [entry] = project.run("files", "list", "dbfs:/out", "--local", "--json").expect(0).json
    assert (entry["name"], entry["file_size"]) == ("copy.csv", 4)
    assert project.run("files", "get", "/out/copy.csv", "-", "--local").expect(0).out == "1,2\n"
    project.run("files", "delete", "/out/", "--local").expect(3, "not empty")
    project.run("files", "delete", "/out/copy.csv", "--local").expect(0)
    project.run("files", "get", "/out/copy.csv", "--local").expect(3, "No such file")
    assert workspace.requests() == []


def test_sql_without_spark_names_the_command(project):
    project.run("sql", "SELECT 1", "--local").expect(1, "databricks-run install-spark")


def test_a_jar_that_is_not_the_published_one_is_not_installed(cli, tmp_path):
    jar = tmp_path / "mirror/io/delta/delta-spark_4.2_2.13/4.4.1/delta-spark_4.2_2.13-4.4.1.jar"
    jar.parent.mkdir(parents=True)
    jar.write_text("damaged")
    java = tmp_path / "jdk/bin/java"
    java.parent.mkdir(parents=True)
    env = {"JAVA_HOME": tmp_path / "jdk", "DATABRICKS_RUN_MAVEN_URL": (tmp_path / "mirror").as_uri()}
    cli("install-spark", env=env).expect(3, "Spark needs Java")
    for version, named in [("11.0.2", "needs Java 17"), ("17.0.2", "its SHA-256 differs")]:
        java.write_text(f"#!/bin/sh\necho 'openjdk version \"{version}\"' >&2\n")
        java.chmod(0o755)
        cli("install-spark", env=env).expect(3, named)
    assert not list(cli.home.rglob("packages"))


@pytest.mark.speed(10)
def test_the_spark_example_is_planned_in_order_and_runs_in_a_workspace(cli, workspace):
    shutil.copytree(REPOSITORY / "examples/lakehouse", cli.cwd, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    plan = cli("--env", "dev", "--pipeline", "--local", "--dry-run", "--json").expect(0).json["notebooks"]
    needs = {notebook["name"]: set(notebook.get("needs", [])) for notebook in plan}
    assert needs["bronze/02_stations"] == {"bronze/01_landing"} and "bronze/02_rides" in needs["silver/rides"]
    cli("--env", "dev", "--pipeline", "--deploy").expect(0, "Succeeded: 5")


def test_an_environment_block_is_no_part_of_the_first_cell(project):
    project.source("_shared/names", "word = 'found'")
    block = '# /// script\n# [tool.databricks.environment]\n# environment_version = "2"\n# ///\n'
    block += "# MAGIC %run ../_shared/names"
    assert run_here(project, block, "dbutils.notebook.exit(word)")["result"] == "found"


def test_a_pipeline_folder_has_the_rest_of_the_repository_around_it(project):
    project.set(pipeline_folder="etl")
    project.write("notebooks/src/rates.py", "EURO = 7\n")
    project.source("conf/names", "word = 'found'")
    project.source("etl/bronze/a", cells("%run ../../conf/names", "from src.rates import EURO\nprint(word, EURO)"))
    project.run("--layer", "bronze", "--local").expect(0, "found 7")
