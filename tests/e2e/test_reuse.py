"""When a success still stands: the one rule of --changed and of a resume."""

import re

import pytest

from continuing import (
    CHAIN,
    both_ways,
    changed,
    expect_both_commands,
    fail_at,
    latest_id,
    ran_with,
    resume,
    shift_times,
    warnings,
)
from journals import ALL, LAYER, journals
from local import data_folder
from support import Project, to_yaml
from workspace import FOREVER, Behaviour, fails, faults

PIPELINE = ("--pipeline",)
JOB_CLUSTER = {"spark_version": "15.4.x-scala2.12", "node_type_id": "i3.xlarge", "num_workers": 2}
RUN_CHILD = "dbutils.notebook.run('../_lib/child', 60)\n"
# A notebook's code, and what goes into it. The last of those is the one that gets edited.
INPUTS = {
    "a module": ("import rules\n", {"bronze/rules.py": "LIMIT = 1\n"}),
    "a module's module": ("import rules\n", {"bronze/rules.py": "import limits\n", "bronze/limits.py": "LIMIT = 1\n"}),
    "a package": (
        "from lib.rules import LIMIT\n",
        {"bronze/lib/__init__.py": "", "bronze/lib/rules.py": "LIMIT = 1\n"},
    ),
    "a module on sys.path": ("import sys\nsys.path.append('../src')\nimport rules\n", {"src/rules.py": "LIMIT = 1\n"}),
    "a module by a computed name": (
        "import importlib\nimportlib.import_module(dbutils.widgets.get('name'))\n",
        {"bronze/rules.py": "LIMIT = 1\n"},
    ),
    "a file that it opens": ("limits = open('limits.yaml').read()\n", {"bronze/limits.yaml": "limit: 1\n"}),
    "a file in dbfs:/Workspace": (
        "spark.read.csv('dbfs:/Workspace/Shared/shop/rates.csv')\n",
        {"rates.csv": "1\n"},
    ),
    "a plot's style": (
        "import matplotlib.pyplot as plt\nplt.style.use('./house.mplstyle')\n",
        {"bronze/house.mplstyle": "font.size: 9\n"},
    ),
    "requirements": ("# MAGIC %pip install -r ../requirements.txt\n", {"requirements.txt": "arrow==1.3.0\n"}),
    "a %run target's target": (
        "# MAGIC %run ../_lib/outer\n",
        {"_lib/outer": "# MAGIC %run ./inner\n", "_lib/inner": "limit = 1\n"},
    ),
    "a %run target's module": (
        "# MAGIC %run ../_lib/shared\n",
        {"_lib/shared": "import rules\n", "bronze/rules.py": "LIMIT = 1\n"},
    ),
    "a child": (RUN_CHILD, {"_lib/child": "limit = 1\n"}),
    "a child's child": (RUN_CHILD, {"_lib/child": "dbutils.notebook.run('./inner', 60)\n", "_lib/inner": "x = 1\n"}),
    "a child's %run target": (RUN_CHILD, {"_lib/child": "# MAGIC %run ./inner\n", "_lib/inner": "limit = 1\n"}),
    "a %run target's child": ("# MAGIC %run ../_lib/shared\n", {"_lib/shared": RUN_CHILD, "_lib/child": "x = 1\n"}),
}
# The same, where the code that runs may be out of sight.
HIDDEN_INPUTS = {
    "a child by a computed name": (
        "dbutils.notebook.run(dbutils.widgets.get('child'), 60)\n",
        {"_lib/child": "x = 1\n"},
    ),
    "a child in another folder": (
        "dbutils.notebook.run('/Shared/common/child', 60)\n",
        {"/Shared/common/child": "1\n"},
    ),
    "a %run target in another folder": ("# MAGIC %run /Shared/common/shared\n", {"/Shared/common/shared": "x = 1\n"}),
}


@pytest.fixture
def chain(bronze):
    bronze.set(depends_on=CHAIN)
    return bronze


def put(project, name, text):
    """A name with an extension is a plain file, and any other a notebook."""
    objects = project.workspace.objects
    path = name if name.startswith("/") else f"{project.folder}/{name}"
    (objects.put_file if "." in name else objects.put_notebook)(path, text)


def give_inputs(project, notebook, kind):
    """Returns the name and the text of the input to edit."""
    code, inputs = (INPUTS | HIDDEN_INPUTS)[kind]
    for name, text in {notebook: code, **inputs}.items():
        put(project, name, text)
    return list(inputs.items())[-1]


def add_environment(project, name, folder=None, **settings):
    project.config["environments"][name] = {"platforms": {"databricks": {"workspace_path": folder or project.folder}}}
    project.save()
    project.write(f"overlays/{name}.yaml", to_yaml({"databricks": settings or project.overlay["databricks"]}))


@pytest.mark.parametrize("kind", INPUTS | HIDDEN_INPUTS)
def test_changed_runs_a_notebook_whose_input_was_edited(chain, kind):
    name, text = give_inputs(chain, "bronze/b", kind)
    chain.run(*LAYER).expect(0)
    put(chain, name, text + "edited\n")
    assert changed(chain)[-2:] == ["bronze/b", "bronze/c"]


@pytest.mark.parametrize("kind", INPUTS)
def test_a_resume_does_not_reuse_a_notebook_whose_input_was_edited(chain, kind):
    name, text = give_inputs(chain, "bronze/a", kind)
    invocation = fail_at(chain, "bronze/b")
    put(chain, name, text + "edited\n")
    expect_both_commands(chain.run(*LAYER, "--resume"), invocation, "bronze/a")
    chain.run(*LAYER, "--resume", "--changed").expect(0)
    assert chain.ran == ["bronze/a", "bronze/b", *ALL]


@pytest.mark.parametrize("kind", ["a module", "a file that it opens", "a child's child", "a %run target's target"])
def test_inputs_that_stay_the_same_are_no_reason_to_run(chain, kind):
    give_inputs(chain, "bronze/b", kind)
    chain.run(*LAYER).expect(0)
    assert changed(chain) == []


@pytest.mark.parametrize("kind", HIDDEN_INPUTS)
def test_a_resume_reuses_a_notebook_whose_code_is_partly_out_of_sight(chain, kind):
    give_inputs(chain, "bronze/a", kind)
    fail_at(chain, "bronze/b")
    chain.run(*LAYER, "--resume").expect(0)
    assert chain.ran == ["bronze/a", "bronze/b", "bronze/b", "bronze/c"]


def test_changed_never_reuses_a_notebook_that_cannot_be_read(chain):
    chain.run(*LAYER).expect(0)
    chain.publish("bronze/c", code="print('edited')\n")
    denied = faults.error(403, "PERMISSION_DENIED", "No permission to read.")
    chain.workspace.inject(
        denied, "workspace/export", when=lambda request: "bronze/c" in request.query["path"], times=9
    )
    assert changed(chain, "bronze/c") == changed(chain, "bronze/c") == ["bronze/c"]


RUN_ANY = "dbutils.notebook.run('../_lib/' + dbutils.widgets.get('child'), 60)\n"
RUN_HIDDEN = "# MAGIC %run /Shared/hidden/setup\n\n# COMMAND ----------\n\n"
# The code of a step, and that of the notebook _lib/child before and after an edit.
EDITED_CHILDREN = {
    "it gains a computed launch": (RUN_CHILD, "x = 1\n", RUN_ANY),
    "beside a computed launch": (RUN_CHILD + RUN_ANY, "x = 1\n", "x = 2\n"),
    "beside a missing child": (RUN_CHILD + "dbutils.notebook.run('/Shared/hidden/x', 60)\n", "x = 1\n", "x = 2\n"),
    "its own name is computed": (RUN_ANY, "x = 1\n", "x = 2\n"),
    "it includes what is out of sight": (RUN_CHILD, RUN_HIDDEN + "x = 1\n", RUN_HIDDEN + "x = 2\n"),
}


@pytest.mark.parametrize("selection", [LAYER, ALL], ids=["layer", "by name"])
@pytest.mark.parametrize("kind", EDITED_CHILDREN)
def test_a_resume_sees_an_edited_child_though_some_code_is_out_of_sight(chain, kind, selection):
    code, before, after = EDITED_CHILDREN[kind]
    put(chain, "bronze/a", code)
    put(chain, "_lib/child", before)
    invocation = fail_at(chain, "bronze/b", *selection)
    put(chain, "_lib/child", after)
    expect_both_commands(resume(chain, invocation), invocation, "bronze/a")
    resume(chain, invocation, "--changed").expect(0)
    assert chain.ran[2:] == ALL


def test_a_child_that_is_deleted_is_a_change(chain):
    name, _ = give_inputs(chain, "bronze/a", "a child")
    invocation = fail_at(chain, "bronze/b")
    chain.workspace.objects.remove(f"{chain.folder}/{name}")
    resume(chain, invocation).expect(3, "bronze/a launches")


def test_a_computed_launch_stands_when_a_step_is_fixed_and_falls_when_a_child_is(project):
    project.source("bronze/a", RUN_ANY)
    project.source("bronze/b")
    project.source("_lib/child")
    invocation = fail_at(project, "bronze/b", *LAYER, "--deploy")
    project.source("bronze/b", "print('fixed')\n")
    assert resume(project, invocation, "--deploy", "--dry-run", "--json").statuses["bronze/a"] == "reused"
    project.source("_lib/child", "print('fixed')\n")
    resume(project, invocation, "--deploy").expect(3, "bronze/a launches")


def test_a_resume_sees_an_edit_beside_a_run_target_that_cannot_be_read(chain):
    put(chain, "bronze/a", "# MAGIC %run ../_lib/outer\n")
    put(chain, "_lib/outer", "# MAGIC %run ./locked\n")
    put(chain, "_lib/locked", "x = 1\n")
    denied = faults.error(403, "PERMISSION_DENIED", "No permission to read.")
    chain.workspace.inject(
        denied, "workspace/export", when=lambda request: "locked" in request.query["path"], times=FOREVER
    )
    invocation = fail_at(chain, "bronze/b", *ALL)
    resume(chain, invocation, "--dry-run").expect(0)
    put(chain, "_lib/outer", "# MAGIC %run ./locked\n\n# COMMAND ----------\n\nx = 2\n")
    resume(chain, invocation).expect(3, "bronze/a has changed")


@pytest.mark.parametrize("edited", ["_lib/child", "bronze/a"])
def test_a_journal_without_a_digest_of_the_children_goes_by_their_times(chain, edited):
    give_inputs(chain, "bronze/a", "a child")
    invocation = fail_at(chain, "bronze/b")
    (journal,) = journals(chain)
    text, count = re.subn(r'"launched":"\w+",', "", journal.read_text())
    assert count
    journal.write_text(text)
    (chain.root / ".databricks-run/index.json").unlink(missing_ok=True)
    put(chain, edited, RUN_CHILD)  # for bronze/a, that is the same content again
    resume(chain, invocation).expect(3 if edited == "_lib/child" else 0)


IMPORTS = "import os, site, sys\nfrom pathlib import Path\n"
OUT_OF_SIGHT = [
    "sys.path.append('/Workspace/Shared/common')",
    "sys.path.append('../../common')",
    "sys.path.insert(0, os.path.abspath('../..'))",
    "sys.path.insert(0, os.path.join(os.getcwd(), '..', '..', 'common'))",
    "sys.path.extend(['../src', '../.vendor'])",
    "sys.path.append(f'/Workspace/Users/{os.environ[\"USER\"]}/common')",
    "sys.path.append(dbutils.widgets.get('modules'))",
    "sys.path += ['/Workspace/Shared/common']",
    "folders = sys.path; folders += ['/Workspace/Shared/common']",
    "from sys import path; path += ['/Workspace/Shared/common']",
    "sys.path[:0] = ['/Workspace/Shared/common']",
    "site.addsitedir('/Volumes/shop/code/common')",
    "exec(open('../.conf/rules.py').read())",
    "exec(Path('/Workspace/Shared/common/rules.py').read_text())",
    "limits = open('../.conf/limits.yaml').read()",
    "\n# COMMAND ----------\n\n# MAGIC %run /Shared/hidden/setup",
]
IN_SIGHT = [
    "sys.path.append('../src')",
    "sys.path.append('/Workspace/Shared/shop')",
    "sys.path.insert(0, os.path.abspath('..'))",
    "sys.path.append(os.path.dirname(os.getcwd()))",
    "sys.path.append(os.path.join(os.getcwd(), '..', 'src'))",
    "sys.path.append(str(Path.cwd().parent))",
    "sys.path.append(f'../src/{os.environ[\"VERSION\"]}')",
    "rows = open('/Volumes/shop/raw/.staging/rows.csv').read()",
    "limits = open('../.limits').read()",
]


def test_changed_runs_what_takes_code_from_where_no_edit_would_show(project):
    lines = {f"bronze/n{number}": line for number, line in enumerate(OUT_OF_SIGHT + IN_SIGHT)}
    for name, line in lines.items():
        put(project, name, f"{IMPORTS}{line}\n")
    project.set(depends_on={"bronze/*": []})
    project.run(*LAYER).expect(0)
    assert {lines[name] for name in changed(project)} == set(OUT_OF_SIGHT)


def test_changed_runs_a_notebook_whose_child_imports_from_outside(chain):
    put(chain, "bronze/c", RUN_CHILD)
    put(chain, "_lib/child", f"{IMPORTS}{OUT_OF_SIGHT[0]}\nimport rules\n")
    chain.run(*LAYER).expect(0)
    assert changed(chain) == ["bronze/c"]


def test_changed_runs_what_may_use_a_file_that_has_no_time(chain):
    name, _ = give_inputs(chain, "bronze/c", "requirements")
    file = chain.workspace.objects.get(f"{chain.folder}/{name}")
    file.modified_at = None
    chain.run(*LAYER).expect(0)
    file.content = file.content.replace(b"1.3", b"1.4")
    assert changed(chain) == ["bronze/c"]


def test_a_module_that_is_deleted_is_a_change(chain):
    name, _ = give_inputs(chain, "bronze/a", "a module")
    fail_at(chain, "bronze/b")
    chain.workspace.objects.remove(f"{chain.folder}/{name}")
    chain.run(*LAYER, "--resume").expect(3, "bronze/a")
    assert len(chain.ran) == 2


@both_ways
def test_a_fixed_module_that_the_resume_deploys_runs_all_that_import_it(project, by_id):
    for name in ALL[:2]:
        project.source(name, "import rules\n")
    project.write("notebooks/bronze/rules.py", "LIMIT = 0\n")
    invocation = fail_at(project, "bronze/b", *LAYER, "--deploy")
    project.write("notebooks/bronze/rules.py", "LIMIT = 1\n")
    resume(project, invocation, "--changed", "--deploy", by_id=by_id).expect(0)
    assert project.ran == ALL[:2] * 2


def test_a_resume_that_is_refused_deploys_nothing(project):
    for name in ALL:
        project.source(name, "import rules\n")
    project.write("notebooks/bronze/rules.py", "LIMIT = 0\n")
    fail_at(project, "bronze/b", *LAYER, "--deploy")
    project.write("notebooks/bronze/rules.py", "LIMIT = 1\n")
    project.run(*LAYER, "--resume", "--deploy").expect(3, "bronze/a")
    assert project.workspace.objects.get(f"{project.folder}/bronze/rules.py").content == b"LIMIT = 0\n"


def test_the_local_engine_runs_again_what_imports_a_fixed_module(project):
    project.source("bronze/a", "import rules\nprint(rules.LIMIT, file=open('limits', 'a'))\n")
    project.source("bronze/b", "import rules\n1 / rules.LIMIT\n")
    project.write("notebooks/bronze/rules.py", "LIMIT = 0\n")
    project.run(*LAYER, environment="local").expect(1, "ZeroDivisionError")
    project.write("notebooks/bronze/rules.py", "LIMIT = 1\n")
    project.run(*LAYER, "--resume", "--changed", environment="local").expect(0)
    assert (data_folder(project) / "limits").read_text().split() == ["0", "1"]


def test_a_resume_of_named_notebooks_sees_an_edited_module(bronze):
    name, text = give_inputs(bronze, "bronze/a", "a module")
    fail_at(bronze, "bronze/b", "bronze/a", "bronze/b")
    put(bronze, name, text + "edited\n")
    bronze.run("bronze/a", "bronze/b", "--resume", "--changed").expect(0)
    assert bronze.ran == ALL[:2] * 2


def test_only_remaining_runs_what_is_left_whatever_has_changed(chain):
    invocation = fail_at(chain, "bronze/b")
    chain.publish("bronze/a", code="print('edited')\n")
    expect_both_commands(resume(chain, invocation), invocation, "bronze/a")
    resume(chain, invocation, "--only-remaining").expect(0)
    assert chain.ran == ["bronze/a", "bronze/b", "bronze/b", "bronze/c"]
    assert changed(chain) == ALL, "the edited bronze/a has still never run"


@pytest.mark.parametrize(
    "settings",
    [
        {"task": {"libraries": [{"pypi": {"package": "arrow==1.3.0"}}]}},
        {"submit": {"run_as": {"user_name": "etl@example.com"}}},
    ],
    ids=["libraries", "run_as"],
)
def test_a_tasks_settings_go_into_it(chain, settings):
    chain.run(*LAYER).expect(0)
    chain.set(**settings)
    assert changed(chain) == ALL


def test_compute_and_limits_do_not_go_into_a_task(chain):
    fail_at(chain, "bronze/b")
    chain.set(cluster_id=chain.workspace.clusters.add("larger").id, timeout="2h", retries=2)
    chain.run(*LAYER, "--resume").expect(0)
    assert chain.ran == ["bronze/a", "bronze/b", "bronze/b", "bronze/c"]
    assert changed(chain, *LAYER, "--serverless", "--timeout", "5h") == []


@pytest.mark.parametrize("notebook_times", [True, False], ids=["listed with times", "listed without"])
def test_the_same_content_uploaded_again_is_no_change(chain, notebook_times):
    chain.workspace.objects.notebook_times = notebook_times
    fail_at(chain, "bronze/c")
    chain.publish(*ALL)
    chain.run(*LAYER, "--resume").expect(0)
    chain.publish(*ALL)
    assert changed(chain) == []
    assert chain.ran == [*ALL, "bronze/c"]


def write_table(table, *reads):
    frames = [f"spark.table('shop.{name}')" for name in reads] or ["spark.range(1)"]
    return "".join(f"{frame}.write.mode('append').saveAsTable('shop.{table}')\n" for frame in frames)


@pytest.fixture
def gold_failed(project):
    """Silver reads a table that nothing writes yet."""
    project.source("bronze/orders", write_table("bronze.orders"))
    project.source("silver/sales", write_table("silver.sales", "bronze.orders", "bronze.returns"))
    project.source("gold/report", write_table("gold.report", "silver.sales"))
    invocation = fail_at(project, "gold/report", *PIPELINE, "--deploy")
    project.source("bronze/returns", write_table("bronze.returns"))
    return invocation


@both_ways
def test_a_new_need_runs_what_needs_it_again(project, gold_failed, by_id):
    resume(project, gold_failed, "--changed", "--deploy", by_id=by_id, selection=PIPELINE).expect(0)
    assert project.ran[3:] == ["bronze/returns", "silver/sales", "gold/report"]


def test_a_plain_resume_refuses_a_new_need(project, gold_failed):
    result = project.run(*PIPELINE, "--resume", "--deploy")
    expect_both_commands(result, gold_failed, "silver/sales", "bronze/returns")
    assert len(project.ran) == 3


def test_a_new_notebook_that_no_success_needs_just_runs(chain):
    fail_at(chain, "bronze/b")
    chain.publish("bronze/d")
    chain.set(depends_on=CHAIN | {"bronze/d": ["bronze/c"]})
    chain.run(*LAYER, "--resume").expect(0)
    assert chain.ran[2:] == ["bronze/b", "bronze/c", "bronze/d"]


def test_a_success_falls_when_the_failure_turns_out_to_be_its_need(bronze):
    bronze.set(depends_on={"bronze/*": []})
    fail_at(bronze, "bronze/a", *LAYER, "--keep-going")
    bronze.set(depends_on={"bronze/a": [], "bronze/b": ["bronze/a"], "bronze/c": []})
    bronze.run(*LAYER, "--resume").expect(3, "bronze/b")
    bronze.run(*LAYER, "--resume", "--changed").expect(0)
    assert bronze.ran[3:] == ["bronze/a", "bronze/b"]


@pytest.mark.parametrize(
    ("ending", "flags", "again"),
    [(Behaviour(), (), ALL[1:]), (fails(), (), ALL), (Behaviour(), ("--param", "day=2"), ALL)],
    ids=["succeeded", "failed", "with other parameters"],
)
def test_a_resume_sees_that_another_command_has_run_the_first_notebook_since(chain, ending, flags, again):
    invocation = fail_at(chain, "bronze/c")
    chain.workspace.runs.script("bronze/a", ending, Behaviour())
    chain.run("bronze/a", *flags)
    expect_both_commands(chain.run(*LAYER, "--resume"), invocation, "bronze/a")
    chain.run(*LAYER, "--resume", "--changed").expect(0)
    assert chain.ran[4:] == again


def test_a_resume_sees_that_a_need_outside_its_selection_has_run_since(project):
    project.publish("bronze/a", "silver/b", "silver/c")
    project.set(depends_on={"bronze/a": [], "silver/b": ["bronze/a"], "silver/c": ["silver/b"]})
    invocation = fail_at(project, "silver/c", "--layer", "silver")
    project.run(*LAYER).expect(0)
    expect_both_commands(project.run("--layer", "silver", "--resume"), invocation, "silver/b")
    project.run("--layer", "silver", "--resume", "--changed").expect(0)
    assert project.ran[3:] == ["silver/b", "silver/c"]


def test_changed_goes_by_the_latest_attempt_whatever_its_parameters(chain):
    for day in (1, 2, 1):
        assert changed(chain, *LAYER, "--param", f"day={day}") == ALL


def test_a_resume_with_changed_does_not_reuse_another_days_work(chain):
    fail_at(chain, "bronze/b", *LAYER, "--param", "day=1")
    chain.run("bronze/a", "bronze/b", "--param", "day=2").expect(0)
    chain.run(*LAYER, "--resume", "--changed").expect(0)
    assert ran_with(chain, "day")[4:] == ["a 1", "b 1", "c 1"]


@pytest.mark.parametrize("flags", [(), ("--changed",)])
def test_what_today_has_not_run_is_not_reused_from_yesterday(bronze, flags):
    bronze.set(depends_on={"bronze/*": []})
    bronze.run(*LAYER).expect(0)
    fail_at(bronze, "bronze/b")
    bronze.run(*LAYER, "--resume", *flags).expect(0)
    assert bronze.ran[5:] == ["bronze/b", "bronze/c"]


def test_a_resume_with_changed_after_a_failed_preflight_runs_everything(bronze):
    bronze.run(*LAYER).expect(0)
    outage = bronze.workspace.outage()
    bronze.run(*LAYER).expect(3)
    outage.end()
    bronze.run(*LAYER, "--resume", "--changed").expect(0)
    assert bronze.ran == ALL * 2


def test_an_invocation_that_began_with_changed_goes_on_reusing(bronze):
    bronze.run(*LAYER).expect(0)
    bronze.publish("bronze/c", code="print('edited')\n")
    outage = bronze.workspace.outage()
    bronze.run(*LAYER, "--changed").expect(3)
    outage.end()
    resume(bronze, latest_id(bronze)).expect(0)
    assert bronze.ran == [*ALL, "bronze/c"]


@pytest.mark.parametrize(
    ("gone", "left"), [("bronze/b", "bronze/c"), ("bronze/c", "bronze/b")], ids=["failed", "never started"]
)
@pytest.mark.parametrize("flag", ["--changed", "--only-remaining"])
def test_an_unfinished_notebook_that_is_deleted_is_named(bronze, gone, left, flag):
    invocation = fail_at(bronze, "bronze/b")
    bronze.workspace.objects.remove(f"{bronze.folder}/{gone}")
    bronze.run(*LAYER, "--resume").expect(3, gone)
    assert len(bronze.ran) == 2
    assert gone in warnings(resume(bronze, invocation, flag).expect(0))
    assert bronze.ran[2:] == [left]


def test_the_only_notebook_left_being_deleted_is_not_green(bronze):
    fail_at(bronze, "bronze/c")
    bronze.workspace.objects.remove(f"{bronze.folder}/bronze/c")
    bronze.run(*LAYER, "--resume").expect(3, "bronze/c")
    bronze.run(*LAYER, "--resume").expect(3, "bronze/c")  # the refusal has not made it forget


def test_a_failed_notebook_that_is_renamed_out_of_the_plan_is_named(project):
    for name in ALL:
        project.source(name)
    fail_at(project, "bronze/b", *LAYER, "--deploy")
    (project.root / "notebooks/bronze/b.py").unlink()
    project.source("bronze/_old/b")
    project.run(*LAYER, "--resume", "--deploy").expect(3, "bronze/b")
    assert len(project.ran) == 2


def test_environments_that_share_a_folder_share_no_success(project):
    project.publish("bronze/a")
    for name in ("stage", "prod"):
        add_environment(project, name, new_cluster=JOB_CLUSTER | {"spark_env_vars": {"TARGET": name}})
    assert changed(project, environment="stage") == ["bronze/a"]
    assert changed(project, environment="prod") == ["bronze/a"]
    assert changed(project, environment="stage") == changed(project, environment="prod") == []


def test_a_resume_does_not_take_another_environments_success_for_its_own(chain):
    add_environment(chain, "prod")
    fail_at(chain, "bronze/b", environment="prod")
    chain.run(*LAYER).expect(0)
    chain.run(*LAYER, "--resume", environment="prod").expect(0)
    assert chain.ran[5:] == ["bronze/b", "bronze/c"]


def test_an_environment_that_moves_to_another_folder_takes_no_success_along(chain):
    invocation = fail_at(chain, "bronze/b")
    chain.folder = "/Workspace/Shared/moved"
    chain.config["environments"]["dev"]["platforms"]["databricks"]["workspace_path"] = chain.folder
    chain.save()
    chain.publish(*ALL)
    chain.workspace.runs.script("bronze/b", Behaviour())
    assert resume(chain, invocation).code in (2, 3)
    assert changed(chain) == ALL


def test_an_environment_that_moves_to_another_workspace_takes_no_success_along(chain, new_workspace):
    invocation = fail_at(chain, "bronze/b")
    other = new_workspace()
    moved = Project(chain.root, chain.cli, other, other.clusters.add("etl-shared"))
    moved.cli.env["DATABRICKS_HOST"] = other.url
    moved.publish(*ALL)
    assert resume(moved, invocation).code in (2, 3)
    assert changed(moved) == ALL


def run_with_an_edit_in_between(project, name, text, *flags, code=0):
    """Edits `name` while bronze/a runs, and restores it once the command has ended."""
    project.workspace.runs.script("bronze/a", Behaviour(seconds=FOREVER), Behaviour())
    process = project.start_until("bronze/a", *LAYER, *flags)
    put(project, name, text + "edited\n")
    project.workspace.runs.release()
    process.wait().expect(code)
    put(project, name, text)


@pytest.mark.parametrize("flags", [(), ("--single-run",)], ids=["separate runs", "single run"])
def test_a_version_that_never_ran_is_not_reused(chain, flags):
    run_with_an_edit_in_between(chain, "bronze/c", "print('hello')\n", *flags)
    assert changed(chain) == ["bronze/c"]


@pytest.mark.parametrize("kind", ["a module", "a %run target's target", "a child"])
def test_a_version_of_an_input_that_never_ran_is_not_reused(chain, kind):
    run_with_an_edit_in_between(chain, *give_inputs(chain, "bronze/c", kind))
    assert "bronze/c" in changed(chain)


def test_a_resume_does_not_reuse_a_version_that_never_ran(chain):
    chain.workspace.runs.script("bronze/c", fails(), Behaviour())
    run_with_an_edit_in_between(chain, "bronze/b", "print('hello')\n", code=1)
    chain.run(*LAYER, "--resume").expect(3, "bronze/b")
    chain.run(*LAYER, "--resume", "--changed").expect(0)
    assert chain.ran[3:] == ["bronze/b", "bronze/c"]


def test_an_edit_that_is_undone_while_it_runs_is_not_reused(chain):
    chain.workspace.runs.script("bronze/[ac]", Behaviour(seconds=FOREVER), Behaviour())
    process = chain.start_until("bronze/a", *LAYER)
    chain.publish("bronze/c", code="print('edited')\n")
    chain.workspace.runs.release("bronze/a")
    process.wait_until(lambda: "bronze/c" in chain.ran)
    chain.publish("bronze/c")
    chain.workspace.runs.release()
    process.wait().expect(0)
    assert changed(chain) == ["bronze/c"]


def step_clock_back_during_the_last_command(project):
    shift_times(journals(project)[-1], -30_000, first_line=1)


def test_a_clock_that_steps_back_in_a_run_does_not_hide_its_failure(chain):
    chain.run(*LAYER).expect(0)
    fail_at(chain, "bronze/b")
    step_clock_back_during_the_last_command(chain)
    assert changed(chain) == ["bronze/b", "bronze/c"]


def test_a_clock_that_steps_back_does_not_hide_that_a_need_has_run_since(chain):
    chain.run(*LAYER).expect(0)
    chain.run("bronze/a").expect(0)
    step_clock_back_during_the_last_command(chain)
    assert changed(chain) == ["bronze/b", "bronze/c"]


def test_a_clock_that_steps_back_does_not_hide_a_run_with_other_parameters(chain):
    chain.run(*LAYER, "--param", "day=1").expect(0)
    chain.run(*LAYER, "--param", "day=2").expect(0)
    step_clock_back_during_the_last_command(chain)
    assert changed(chain, *LAYER, "--param", "day=1") == ALL


def test_a_resume_of_an_older_invocation_is_the_latest_attempt(bronze):
    first = fail_at(bronze, "bronze/a", "bronze/a", "--param", "day=1")
    bronze.run("bronze/a", "--param", "day=2").expect(0)
    resume(bronze, first).expect(0)
    (bronze.root / ".databricks-run/index.json").unlink(missing_ok=True)
    assert changed(bronze, *LAYER, "--select", "bronze/a", "--param", "day=2") == ["bronze/a"]
