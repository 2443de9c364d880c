"""`init` gets a newcomer to a first green run, and overwrites nothing."""

import subprocess

import pytest

from workspace import USER

NOTEBOOK = "# Databricks notebook source\nprint('hello')\n"
NO_LOGIN = {"DATABRICKS_HOST": None, "DATABRICKS_TOKEN": None}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_an_empty_folder_gets_the_example_which_runs(cli, workspace):
    cli("init", "--project", "new").expect(0, "config/project.yaml", "cd ", "--env local --pipeline")
    cli("--env", "local", "--pipeline", cwd=cli.cwd / "new", env=NO_LOGIN).expect(0)
    assert workspace.log == []


def test_notebooks_and_a_token_are_enough_for_a_green_run(cli, workspace, cluster):
    write(cli.cwd, {"etl/silver/b.py": NOTEBOOK, "etl/bronze/a.py": NOTEBOOK})
    result = cli("init").expect(0, "2 notebooks in etl", "--env dev --pipeline --deploy")
    assert cli.env["DATABRICKS_TOKEN"] not in str(contents(cli.cwd)) + result.text
    cli("--env", "local", "--pipeline").expect(0)
    run = cli.start("--env", "dev", "--pipeline", "--deploy", terminal=True)
    run.wait_for("Which one?")
    run.type("1\n")
    run.wait().expect(0)
    ran = [attempt.path.removeprefix("/Workspace") for attempt in workspace.runs.executions()]
    assert ran == [f"/Users/{USER}/elsewhere/bronze/a", f"/Users/{USER}/elsewhere/silver/b"]


def test_without_a_login_it_says_what_to_export(cli):
    write(cli.cwd, {"bronze/a.py": NOTEBOOK})
    cli("init", env=NO_LOGIN).expect(0, "export DATABRICKS_HOST")
    cli("--env", "dev", "--pipeline", "--deploy", "--serverless").expect(0)


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["01_load.py", "02_clean.py"], ["01_load", "02_clean"]),
        (["src/bronze/a.py"], ["bronze/a"]),
        (["notebooks/bronze/a.py", "notebooks/gold/b.py", "scratch/try.py"], ["bronze/a", "gold/b"]),
        (['a "b": ${c} #d/bronze/a.py', ".ipynb_checkpoints/old.py"], ["bronze/a"]),
    ],
)
def test_the_notebooks_folder_is_found(cli, files, names):
    write(cli.cwd, dict.fromkeys(files, NOTEBOOK))
    cli("init", env=NO_LOGIN).expect(0)
    assert list(cli("--env", "local", "--pipeline", "--dry-run", "--json").expect(0).statuses) == names


def test_with_notebooks_at_the_top_the_projects_own_files_are_not_deployed(cli, workspace):
    write(cli.cwd, {"bronze/a.py": NOTEBOOK, "venv/pyvenv.cfg": "", "venv/lib/demo.py": NOTEBOOK})
    cli("init").expect(0, "1 notebook in this folder")
    cli("deploy", "--env", "dev").expect(0, "bronze/a")
    for request in workspace.requests("POST workspace*"):
        assert not any(word in f"{request.path} {request.json}" for word in ("/venv", "/overlays", "/config"))


def test_nothing_is_overwritten(cli):
    mine = {"bronze/a.py": NOTEBOOK, "overlays/dev.yaml": "# mine\n", ".gitignore": "*.log"}
    write(cli.cwd, mine)
    assert cli("init", "--json").expect(0).json["kept"] == ["overlays/dev.yaml"]
    after = contents(cli.cwd)
    assert mine.items() <= after.items()
    cli("init").expect(0, "a project already")
    assert contents(cli.cwd) == after


@pytest.mark.parametrize("ignores", [{}, {".gitignore": "*.log"}, {".gitignore": "", "config/.gitignore": "*.log"}])
def test_git_ignores_the_credentials(cli, ignores):
    write(cli.cwd, ignores)
    cli("init").expect(0)
    subprocess.run(["git", "init", "-q"], cwd=cli.cwd, check=True)
    subprocess.run(["git", "check-ignore", "-q", "config/credentials.yaml"], cwd=cli.cwd, check=True)


def test_plain_scripts_are_not_buried_under_the_example(cli):
    write(cli.cwd, {"notebooks/load.py": "print('no header')\n"})
    cli("init").expect(2, "notebooks/load.py", "Databricks notebook source")
    assert list(contents(cli.cwd)) == ["notebooks/load.py"]


def deployed(workspace, folder=f"/Users/{USER}/elsewhere"):
    return [name for name in workspace.objects.under(folder) if not name.startswith(".deploy/")]


def test_what_lies_beside_the_notebooks_is_deployed_with_them(cli, workspace):
    beside = {"data/rates.csv": "", "requirements.txt": "", "src/rules.py": ""}
    beside |= {"overlays/regions.yaml": "", "patches/fix.diff": "", "patches/2027/fix.diff": ""}
    write(cli.cwd, {"notebooks/bronze/a.py": NOTEBOOK, "notebooks/silver/b.py": NOTEBOOK, ".env": "", **beside})
    write(cli.cwd, {"patches/prod/notebooks/rates.csv": ""})
    cli("init").expect(0, "whole folder")
    result = cli("--env", "dev", "--layer", "bronze", "--deploy", "--serverless", "--json").expect(0)
    assert result.statuses == {"bronze/a": "succeeded"}
    assert set(deployed(workspace)) == {"notebooks/bronze/a", "notebooks/silver/b", *beside}


def test_a_readme_is_no_reason_to_deploy_everything(cli, workspace):
    write(cli.cwd, {"notebooks/bronze/a.py": NOTEBOOK, "README.md": "", "LICENSE": ""})
    cli("init").expect(0)
    cli("deploy", "--env", "dev").expect(0)
    assert deployed(workspace) == ["bronze/a"]


def test_stray_files_beside_the_notebooks_do_not_stop_the_deploy(cli, workspace):
    write(cli.cwd, dict.fromkeys([f"notebooks/bronze/{name}.py" for name in "abcde"], NOTEBOOK))
    write(cli.cwd, {"old/empty [1].ipynb": "", "old/x.py": NOTEBOOK, "old/x.sql": "-- Databricks notebook source\n"})
    (cli.cwd / "result").symlink_to("/nowhere")
    cli("init").expect(0, "old/empty [1].ipynb", "old/x.sql", "result")
    cli("deploy", "--env", "dev").expect(0)
    assert [name for name in deployed(workspace) if not name.startswith("notebooks/")] == ["old/x"]


@pytest.mark.parametrize("layers", ["", "notebooks/"])
def test_a_notebook_may_be_called_config(cli, workspace, layers):
    write(cli.cwd, dict.fromkeys(["config.py", f"{layers}bronze/a.py", f"{layers}bronze/b.py"], NOTEBOOK))
    cli("init").expect(0)
    cli("--env", "dev", "--layer", "bronze", "--deploy", "--serverless").expect(0)
    assert "config" in deployed(workspace)


def test_a_colleague_deploys_to_their_own_folder(cli, workspace):
    write(cli.cwd, {"bronze/a.py": NOTEBOOK})
    cli("init").expect(0)
    assert USER not in str(contents(cli.cwd))
    workspace.auth.allow("dapi-of-a-colleague", user="colleague@example.com")
    cli("deploy", "--env", "dev", env={"DATABRICKS_TOKEN": "dapi-of-a-colleague"}).expect(0)
    assert (deployed(workspace), deployed(workspace, "/Users/colleague@example.com/elsewhere")) == ([], ["bronze/a"])


@pytest.mark.parametrize("sign", ["a remote", "the workspace"])
def test_the_folder_is_never_the_repositorys_git_folder(cli, workspace, sign):
    write(cli.cwd, {"bronze/a.py": NOTEBOOK})
    if sign == "a remote":
        subprocess.run("git init -q && git remote add origin ../origin", shell=True, cwd=cli.cwd, check=True)
    else:
        workspace.objects.put_git_folder(f"/Users/{USER}/elsewhere")
    cli("init").expect(0)
    cli("deploy", "--env", "dev").expect(0)
    assert deployed(workspace, f"/Users/{USER}/elsewhere-dev") == ["bronze/a"]


def test_an_ignored_copy_of_the_notebooks_does_not_decide_where_the_layers_are(cli):
    write(cli.cwd, {"etl/bronze/a.py": NOTEBOOK, "build/lib/etl/bronze/a.py": NOTEBOOK, ".gitignore": "build/\n"})
    cli("init", env=NO_LOGIN).expect(0, "1 notebook in etl")
    assert list(cli("--env", "local", "--pipeline", "--dry-run", "--json").expect(0).statuses) == ["bronze/a"]


def test_a_stray_file_is_excluded_whatever_its_name_holds(cli):
    write(cli.cwd, {"notebooks/a.py": NOTEBOOK, "notebooks/b.py": NOTEBOOK, "old\\copy [1].ipynb": "{"})
    cli("init").expect(0, "is under `exclude`")
    assert cli("deploy", "--env", "dev", "--json").expect(0).json["uploaded"] == ["notebooks/a", "notebooks/b"]
