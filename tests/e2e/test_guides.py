"""The guides' commands print what the guides show.

With DATABRICKS_RUN_RECORD=1, an output that differs is replaced in its guide. Shorten it again with lines of `...`.
"""

import os
import shutil
from functools import partial

import pytest

from guides import Reader, execute, matches
from local import SPARK_DIR
from support import REPOSITORY

GUIDES = REPOSITORY / "docs/guides"


@pytest.fixture
def reader(tmp_path, cli, workspace):
    workspace.runs.default = partial(execute, volumes=tmp_path / "volumes")
    cli.env.update(PYTHONPATH=REPOSITORY / "python", PYTHONUNBUFFERED=1)
    return Reader(tmp_path / "project", cli, workspace)


@pytest.fixture
def deployed(reader):
    """A reader who has the example project in the workspace."""
    reader.type("databricks-run init && databricks-run deploy --env dev")
    return reader


def follow(reader, name):
    guide = (GUIDES / name).read_text()
    assert "```console\n$ " in guide
    followed = reader.follow(guide)
    if os.environ.get("DATABRICKS_RUN_RECORD"):
        (GUIDES / name).write_text(followed)
    else:
        assert guide == followed, "If the new output is right, record it with DATABRICKS_RUN_RECORD=1"


def test_the_first_run(reader):
    follow(reader, "first-run.md")


def test_a_bundle(reader):
    for name in ("ingest", "transform", "publish"):
        reader.save(f"src/{name}.py", "# Databricks notebook source\nday = dbutils.widgets.get('day')\n")
    follow(reader, "bundle.md")


@pytest.mark.parametrize("name", ["resume.md", "backfill.md", "python.md"])
def test_a_guide_that_uses_the_example(deployed, name):
    follow(deployed, name)


def test_a_release(reader):
    reader.type("databricks-run init && git init -q && git add .")
    reader.type("git -c user.name=me -c user.email=me@example.com commit -qm Start")
    follow(reader, "ci.md")


@pytest.mark.spark
@pytest.mark.speed(1)
def test_a_local_run(reader):
    example = REPOSITORY / "examples/lakehouse"
    shutil.copytree(example, reader.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    reader.cli.env.update(DATABRICKS_RUN_SPARK_DIR=SPARK_DIR, DATABRICKS_HOST="", DATABRICKS_TOKEN="")
    follow(reader, "local.md")


def test_only_times_and_what_is_left_out_may_differ():
    shown = "a ... SUCCESS (1m 05s)\n...\nFailed: 0\n"
    assert matches(shown, "a ... SUCCESS (0.2s)\nb\nc\nFailed: 0\n")
    assert not matches(shown, "a ... FAILED (0.2s)\nFailed: 0\n")
    assert not matches(shown, "a ... SUCCESS (0.2s)\nFailed: 1\n")
    assert not matches(shown, "a ... SUCCESS (0.2s)\nFailed: 0\nwarning: more\n")
