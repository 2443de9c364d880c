"""How local files become workspace objects, and what is refused before any upload."""

import json
import os

import pytest

from deploying import HEADER, contents, deploy, jupyter, objects, writes
from workspace import TOKEN


def refused(project, *phrases):
    project.run("deploy").expect(2, *phrases)
    assert writes(project) == []
    assert project.ops_log == []


def test_the_header_or_jupyter_format_makes_a_notebook_and_the_rest_stay_files(project):
    project.source("load")
    project.write("notebooks/utils.py", "def f(): pass\n")
    project.write("notebooks/x.ipynb", jupyter("print(1)"))
    project.write("notebooks/q.SQL", "-- Databricks notebook source\nSELECT 1\n")
    project.write("notebooks/deep/er/s.scala", "// Databricks notebook source\nval x = 1\n")
    project.write("notebooks/01 plot (é) v1.2.r", HEADER + "x <- 1\n")
    project.write("notebooks/empty.txt", "")
    project.write("notebooks/data.zip", bytes(range(256)))
    project.run("deploy").expect(0, "8 uploaded, 0 removed, 0 unchanged")
    assert {name: item.language for name, item in objects(project).items()} == {
        "load": "PYTHON",
        "x": "PYTHON",
        "q": "SQL",
        "deep/er/s": "SCALA",
        "01 plot (é) v1.2": "R",
        "utils.py": None,
        "empty.txt": None,
        "data.zip": None,
    }
    assert objects(project)["data.zip"].content == bytes(range(256))
    assert deploy(project)["unchanged"] == 8


@pytest.mark.parametrize("start", ["\ufeff", "\r\n \r\n  ", "\ufeff\r\n"])
def test_a_notebook_saved_on_windows_deploys_like_the_clean_one(project, start):
    project.write("notebooks/a.py", f"{start}# Databricks notebook source \r\nprint('é')\r\n")
    project.write("notebooks/j.ipynb", "\ufeff" + jupyter("print(1)").replace("\n", "\r\n"))
    config = project.root / "config/project.yaml"
    config.write_bytes(b"\xef\xbb\xbf" + config.read_bytes().replace(b"\n", b"\r\n"))
    deploy(project)
    assert objects(project)["a"].content.decode() == HEADER + "print('é')\n"
    assert objects(project)["j"].type == "NOTEBOOK"
    project.run("diff").expect(0)
    project.source("a", "print('é')\n")
    project.write("notebooks/j.ipynb", jupyter("print(1)"))
    assert deploy(project)["uploaded"] == []


@pytest.mark.parametrize(
    "text", ["# databricks Notebook source\nx\n", "#Databricks  notebook\u00a0source\nx\n", f"{HEADER[:-1]}\rx\r"]
)
def test_a_header_typed_by_hand_or_with_other_line_ends_makes_a_notebook(project, text):
    project.write("notebooks/a.py", text)
    project.write("notebooks/b.py", "# Databricks notebook source files use this\n")
    assert deploy(project)["uploaded"] == ["a", "b.py"]
    assert objects(project)["a"].content.decode() == HEADER + "x\n"


def test_transforms_apply_in_order_after_the_catalog_and_only_to_text(project):
    project.overlay["_base_catalog"] = "base"
    project.overlay["transforms"] = [{"pattern": "dev.*", "replace": "one"}, {"pattern": "one", "replace": "one two"}]
    project.set(catalog="dev")
    project.source("a", "base.* base.x\n")
    project.write("notebooks/latin.csv", b"caf\xe9,base\n")
    project.write("notebooks/model.bin", b"\x00\x01base")
    deploy(project)
    assert {name: item.content for name, item in objects(project).items()} == {
        "a": HEADER.encode() + b"one two dev.x\n",
        "latin.csv": b"caf\xe9,dev\n",
        "model.bin": b"\x00\x01base",
    }


def test_a_transform_finds_every_match_in_a_large_file(project):
    project.overlay["transforms"] = [{"pattern": "shop_prod", "replace": "dev"}, {"pattern": "v,d", "replace": "-"}]
    project.save()
    text = "shop_prod,shop_prod,shop_é" * 30_000
    project.write("notebooks/big.csv", text)
    deploy(project)
    assert contents(project) == {"big.csv": text.replace("shop_prod", "dev").replace("v,d", "-")}


def test_a_transform_leaves_a_jupyter_notebook_valid(project):
    project.overlay["transforms"] = [{"pattern": '"cells"\nx', "replace": 'r"C:\\d"\ny'}]
    project.save()
    project.write("notebooks/j.ipynb", jupyter('a = "cells"\nx = 1'))
    deploy(project)
    assert json.loads(objects(project)["j"].content)["cells"][0]["source"] == ['a = r"C:\\d"\n', "y = 1"]


def test_excludes_and_hidden_files_are_left_out_and_patches_go_in_as_they_are(project):
    project.overlay.update(exclude=["_setup/*", "*.md", "scratch"], transforms=[{"pattern": "prod", "replace": "dev"}])
    project.save()
    for name in ("a", "b", "_setup/deep/c", "gold/scratch/d", ".hidden/e", "gold/.f"):
        project.source(name, "prod\n")
    project.write("notebooks/gold/README.md", "")
    project.write("notebooks/__pycache__/utils.pyc", "")
    project.write("patches/dev/notebooks/b.py", HEADER + "patched prod\n")
    project.write("patches/dev/notebooks/gold/new.txt", "added prod\n")
    project.write("patches/other/notebooks/a.py", HEADER + "not for dev\n")
    deploy(project)
    assert contents(project) == {"a": "dev\n", "b": "patched prod\n", "gold/new.txt": "added prod\n"}


def test_credentials_and_state_stay_out_when_the_sources_are_the_whole_project(project):
    project.config["scopes"]["notebooks"]["path"] = "."
    project.save()
    project.source("a")
    secret = project.write("config/credentials.yaml", "fabric: {secret: hush-hush}\n")
    for copy in ("config/credentials.yaml~", "config/Copy of Credentials.prod.yml", "credentials.yaml", "ci.cfg"):
        project.write(copy, secret.read_text())
    project.cli.env["DATABRICKS_CONFIG_FILE"] = "ci.cfg"
    project.source("config/credentials", "dbutils.secrets.get('a', 'b')\n")
    project.write(".databricks-run/journal/1.jsonl", "hush-hush")
    (project.root / "notebooks/soft.yaml").symlink_to(secret)
    (project.root / "notebooks/hard.yaml").hardlink_to(secret)
    (project.root / "notebooks/settings").symlink_to(secret.parent)
    (project.root / "notebooks/state").symlink_to(project.root / ".databricks-run/journal")
    deploy(project)
    assert deploy(project)["uploaded"] == []  # though ops.log has appeared
    assert {"notebooks/a", "notebooks/config/credentials"} <= set(objects(project))
    assert not [request for request in writes(project) if b"hush-hush" in request.body]


@pytest.mark.parametrize("padding", [0, 65536 - 30], ids=["at the start", "across two blocks"])
def test_a_file_that_holds_the_token_is_refused(project, padding):
    project.source("a")
    project.write("notebooks/env.sh", "#" * padding + f"\nDATABRICKS_TOKEN={TOKEN}\n")
    refused(project, "env.sh holds the credential")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("load.sql", "-- Databricks notebook source\n"),
        ("load.ipynb", jupyter("1")),
        ("load", "a plain file"),
        ("load/inner.txt", ""),
    ],
)
def test_clashing_names_are_refused(project, name, content):
    project.source("load")
    project.write(f"notebooks/{name}", content)
    refused(project, "clash", "load.py", f"notebooks/{name}", "`sync.exclude`")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("huge.py", HEADER.encode() + b"#" * 10 * 2**20, "10 MB"),
        ("grows.py", HEADER + "shop_prod" * 2**20, "10 MB"),
        ("wide.py", HEADER.encode("utf-16"), "UTF-16"),
        ("wide.sql", "-- Databricks notebook source\r\n".encode("utf-16-be"), "UTF-16"),
        ("wide.ipynb", jupyter("1").encode("utf-16"), "UTF-16"),
        ("wide.txt", "use shop_prod".encode("utf-16"), "UTF-16"),
        ("latin.py", HEADER.encode() + b"caf\xe9", "UTF-8"),
        ("merged.ipynb", "<<<<<<< HEAD\n" + jupyter("1"), "not a valid Jupyter notebook"),
    ],
    ids=lambda value: value if len(value) < 15 else "",
)
def test_a_file_that_would_not_arrive_as_meant_is_refused(project, name, content, cause):
    project.overlay["transforms"] = [{"pattern": "shop_prod", "replace": "shop_development"}]
    project.save()
    project.source("a")
    project.write(f"notebooks/{name}", content)
    refused(project, name, cause)


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("../../overlays/dev.yaml", "out of"),
        ("../../config", "out of"),
        ("../.env", "out of"),
        ("..", "loops"),
        ("link", "loop"),
    ],
)
def test_a_link_that_leads_out_or_loops_is_refused_unless_excluded(project, target, cause):
    project.source("bronze/a")
    project.write("notebooks/.env", "")
    (project.root / "notebooks/bronze/link").symlink_to(target)
    refused(project, "bronze/link", cause)
    project.overlay["exclude"] = ["link"]
    project.save()
    assert deploy(project)["uploaded"] == ["bronze/a"]


def test_links_within_the_sources_are_followed(project):
    project.source("common/a")
    (project.root / "notebooks/bronze").symlink_to("common")
    assert deploy(project)["uploaded"] == ["bronze/a", "common/a"]


def test_a_pipe_among_the_sources_is_refused_rather_than_read(project):
    project.source("a")
    os.mkfifo(project.root / "notebooks/pipe")
    refused(project, "notebooks/pipe")


def test_a_name_that_is_not_text_is_refused(project):
    project.source("two\nlines")
    refused(project, "lines.py", "Rename")


def test_missing_or_empty_sources_are_an_error(project):
    refused(project, "missing")
    project.write("notebooks/.gitkeep", "")
    refused(project, "empty")


@pytest.mark.parametrize("command", ["deploy", "diff"])
def test_a_local_environment_has_nothing_to_deploy_to(project, command):
    project.source("a")
    project.run(command, environment="local").expect(2, "engine: local")
    project.run(command, environment=None).expect(2, "--env")
