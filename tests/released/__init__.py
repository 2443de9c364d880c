"""What released versions have stored, and the means to put a project and a fake workspace back as they were then."""

import contextlib
import json
import shutil
from dataclasses import asdict
from pathlib import Path

from support import Project
from workspace import FOREVER, Behaviour
from workspace.proxy import Proxy

FOLDER = Path(__file__).parent
# The host is part of what is stored, so it has a fixed name, which a proxy on loopback leads to the fake workspace.
HOST_NAME = "workspace.test"
STATE = ".databricks-run"
# The stored files hold digests of these sources, so they must stay as they are.
SOURCES = {
    "_lib/shared.py": "# Databricks notebook source\nlimit = 1\n",
    "bronze/a.py": "# Databricks notebook source\n# MAGIC %run ../_lib/shared\n",
    "bronze/b.py": "# Databricks notebook source\nimport rules\n",
    "bronze/c.sql": "-- Databricks notebook source\nSELECT 1\n",
    "bronze/rules.py": "LIMIT = 1\n",
    "silver/d.ipynb": json.dumps(
        {
            "cells": [{"cell_type": "code", "metadata": {}, "outputs": [], "source": ["print('hello')"]}],
            "metadata": {},
            "nbformat": 4,
            "nbformat_minor": 5,
        }
    ),
}
LOCAL_SOURCES = {
    "bronze/a.py": "# Databricks notebook source\nprint('a', file=open('ran', 'a'))\n",
    "bronze/b.py": "# Databricks notebook source\nprint('b', file=open('ran', 'a'))\nopen('input')\n",
    "bronze/c.py": "# Databricks notebook source\nprint('c', file=open('ran', 'a'))\n",
}


@contextlib.contextmanager
def project_on_fixed_host(root, cli, workspace, authority):
    """`workspace` serves with a certificate that `authority` has signed for HOST_NAME."""
    workspace.url = f"https://{HOST_NAME}"
    with Proxy(workspace) as proxy:
        cli.env.update(DATABRICKS_HOST=workspace.url, HTTPS_PROXY=proxy.url, SSL_CERT_FILE=authority.certificate)
        project = Project(root, cli, workspace, workspace.clusters.add("etl-shared"))
        project.set(timeout=0)  # the runs that were left going get older by the day
        try:
            yield project
        finally:
            cli.close()  # the proxy waits for its clients


def write_sources(project, sources=SOURCES):
    for name, text in sources.items():
        project.write(f"notebooks/{name}", text)


def describe_workspace(workspace, folder):
    """The objects below `folder` and all runs, as `restore` reads them."""
    return {
        "last_id": workspace.new_id(),
        "objects": [describe_object(item) for item in workspace.objects.under(folder).values()],
        "runs": [describe_run(run, workspace.clock) for run in workspace.runs.all],
    }


def describe_object(item):
    kept = ("path", "type", "id", "created_at", "modified_at", "language", "jupyter")
    return {name: getattr(item, name) for name in kept} | {"content": item.content.decode()}


def describe_run(run, clock):
    run.advance()
    return {
        "id": run.id,
        "start_time": clock.epoch_ms(run.created),
        "fields": run.fields,
        "spec": run.spec,
        "tasks": [describe_attempt(attempt, clock) for attempt in run.attempts],
    }


def describe_attempt(attempt, clock):
    """One that has begun has a behaviour, and one that has ended also has a duration in real seconds."""
    described = {"id": attempt.id}
    if attempt.launched < FOREVER:
        behaviour = asdict(attempt.behaviour)
        described["behaviour"] = {name: behaviour[name] for name in ("result", "error", "trace", "exit_value")}
    if attempt.ended < FOREVER:
        described["seconds"] = round((attempt.ended - attempt.launched) / clock.speed, 3)
    return described


def restore(project, case):
    """Puts the files of the folder `case` in the project, byte for byte, and its objects and runs in the workspace."""
    if (case / "state").exists():
        state = shutil.copytree(case / "state", project.root / STATE)
        for path in (state, *state.rglob("*")):
            path.chmod(0o700 if path.is_dir() else 0o600)
    for name in ("ops.log", "watch.json"):
        if (case / name).exists():
            shutil.copyfile(case / name, project.root / name)
    workspace = project.workspace
    saved = json.loads((case / "workspace.json").read_text())
    while workspace.new_id() < saved["last_id"]:
        pass  # no stored id may be given out again
    for item in saved["objects"]:
        vars(workspace.objects.put_file(item["path"])).update(item, content=item["content"].encode())
    if (case / "manifest.json").exists():
        workspace.objects.put_file(f"{project.folder}/.deploy/manifest.json", (case / "manifest.json").read_bytes())
    for run in saved["runs"]:
        restore_run(workspace, run)


def restore_run(workspace, saved):
    """Its tasks must form a chain."""
    behaviours = [restore_behaviour(workspace, task) for task in saved["tasks"]]
    workspace.runs.next_ids = [saved["id"]]
    created = workspace.clock.moment(saved["start_time"])
    run = workspace.runs.start(saved["spec"], created=created, behaviour=behaviours[0], **saved["fields"])
    by_key = {attempt.key: behaviour for attempt, behaviour in zip(run.attempts, behaviours, strict=True)}
    run.choose_behaviour = lambda attempt, at: by_key[attempt.key]
    for attempt, task in zip(run.attempts, saved["tasks"], strict=True):
        attempt.id = task["id"]


def restore_behaviour(workspace, task):
    if "behaviour" not in task:
        return workspace.runs.default
    return Behaviour(seconds=task.get("seconds", FOREVER) * workspace.clock.speed, **task["behaviour"])
