"""What the tests of deploy and diff share."""

import itertools
import json
import shutil
import subprocess

from support import Project

HEADER = "# Databricks notebook source\n"
MANIFEST = ".deploy/manifest.json"
WRITES = ("workspace/import", "workspace/delete", "workspace/mkdirs")
_checkouts = itertools.count()


def objects(project):
    """What is in the workspace folder, apart from the deploy's own state."""
    found = project.workspace.objects.under(project.folder)
    return {name: item for name, item in found.items() if not name.startswith(".deploy/")}


def contents(project):
    return {name: item.content.decode().removeprefix(HEADER) for name, item in objects(project).items()}


def state(project, prefix):
    """The files under .deploy/ whose names start so."""
    found = project.workspace.objects.under(f"{project.folder}/.deploy")
    return {name: item for name, item in found.items() if name.startswith(prefix)}


def writes(project):
    return [request for request in project.workspace.requests() if any(map(request.matches, WRITES))]


def sources(project, notebooks):
    """Replaces the local sources with these Python notebooks, given as {name: code}."""
    shutil.rmtree(project.root / "notebooks", ignore_errors=True)
    for name, code in notebooks.items():
        project.source(name, code)
    return project


def checkout(project, notebooks, folder=None):
    """A fresh checkout of the project at another commit."""
    root = project.root.with_name(f"checkout{next(_checkouts)}")
    return sources(Project(root, project.cli, project.workspace, project.cluster, folder or project.folder), notebooks)


def deploy(project, *flags):
    return project.run("deploy", "--json", *flags).expect(0).json


def git(project, *arguments):
    """Runs git in the project, and gives what it prints."""
    command = ["git", "-c", "user.name=Tester", "-c", "user.email=tester@example.com", *arguments]
    env = {name: str(project.cli.env[name]) for name in ("HOME", "PATH")}
    return subprocess.run(command, cwd=project.root, env=env, check=True, capture_output=True, text=True).stdout.strip()


def sent_to(name):
    """Selects the imports whose path holds `name`, for a fault's `when`."""
    return lambda request: name.encode() in request.body.partition(b'name="content"')[0]


def jupyter(*cells, **metadata):
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": cell.splitlines(True)} for cell in cells]
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}, indent=1)
