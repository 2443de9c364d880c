"""Where things go: `pipeline_folder` for a whole repository, and `~` for each person's own folder."""

import pytest

from deploying import HEADER, contents, deploy
from workspace import USER

RUN_SHARED = "# MAGIC %run ../../shared/setup\n\n# COMMAND ----------\n\n"


@pytest.fixture
def whole(project):
    """The sources are the whole project, and the layers are in notebooks/."""
    project.config["scopes"]["notebooks"]["path"] = "."
    project.config["platforms"]["databricks"]["pipeline_folder"] = "notebooks"
    project.save()
    project.source("bronze/a", RUN_SHARED + "from src.rules import RATE\ndbutils.notebook.exit(f'{RATE} {name}')\n")
    project.source("silver/b")
    project.write("shared/setup.py", HEADER + "name = 'shop'\n")
    project.write("src/rules.py", "RATE = 7\n")
    project.overlay["exclude"] = ["/config", "/overlays"]
    project.save()
    return project


def test_names_are_relative_to_the_pipelines_folder(whole):
    result = whole.run("--pipeline", "--deploy", "--json").expect(0)
    assert list(result.statuses) == ["bronze/a", "silver/b"]
    assert list(contents(whole)) == ["notebooks/bronze/a", "notebooks/silver/b", "shared/setup", "src/rules.py"]
    whole.run("--layer", "bronze").expect(0)
    whole.run("--notebook", "silver/b").expect(0)
    assert whole.ran == ["notebooks/bronze/a", "notebooks/silver/b"] * 2


def test_the_local_engine_reaches_what_lies_beside_the_pipelines_folder(whole):
    result = whole.run("--layer", "bronze", "--json", environment="local").expect(0)
    assert [(step["name"], step["result"]) for step in result.json["notebooks"]] == [("bronze/a", "7 shop")]


@pytest.mark.parametrize(("file", "text"), [("src/rules.py", "RATE = 8\n"), ("shared/setup.py", HEADER + "name = 1\n")])
def test_a_change_beside_the_pipelines_folder_counts(whole, file, text):
    whole.run("--layer", "bronze", "--deploy").expect(0)
    assert whole.run("--layer", "bronze", "--changed", "--json").expect(0).statuses == {"bronze/a": "reused"}
    whole.write(file, text)
    result = whole.run("--layer", "bronze", "--changed", "--deploy", "--json").expect(0)
    assert result.statuses == {"bronze/a": "succeeded"}


@pytest.mark.parametrize("folder", ["../x", "/notebooks", ".deploy", "notebook"])
def test_a_wrong_pipeline_folder_is_refused(whole, folder):
    whole.set(pipeline_folder=folder)
    whole.run("--pipeline", "--deploy").expect(2, "pipeline_folder", folder)
    assert contents(whole) == {}


def test_our_own_config_folder_gives_way_to_a_notebook_of_that_name(whole):
    whole.overlay["exclude"] = None
    whole.save()
    whole.write("config.py", HEADER)
    assert "config" in deploy(whole)["uploaded"]


def test_the_tilde_is_the_home_of_whoever_is_logged_in(project, workspace):
    project.set(workspace_path="~/shop")
    project.source("bronze/a")
    workspace.auth.allow("dapi-of-a-colleague", user="colleague@example.com")
    project.run("--pipeline", "--deploy").expect(0)
    project.run("--pipeline", "--deploy", "--changed", env={"DATABRICKS_TOKEN": "dapi-of-a-colleague"}).expect(0)
    assert project.ran == [f"/Users/{USER}/shop/bronze/a", "/Users/colleague@example.com/shop/bronze/a"]
    project.run("doctor").expect(0, f"/Users/{USER}/shop")
    project.run("workspace", "list", "bronze").expect(0, f"/Users/{USER}/shop/bronze/a")
    project.run("diff").expect(0)
