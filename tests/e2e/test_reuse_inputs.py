"""When a success still stands: what goes into a step, and which edits of it count as a change."""

import re

import pytest

from continuing import (
    both_ways,
    changed,
    expect_both_commands,
    fail_at,
    resume,
)
from journals import ALL, LAYER, journals
from local import data_folder
from workspace import FOREVER, Behaviour, fails, faults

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
