"""Writes bundles, and compares what we resolve with what the Databricks CLI does."""

import json
import subprocess
import textwrap

from support import OFFICIAL_CLI_SETTINGS, PATIENCE
from workspace import USER

NOTEBOOK = "# Databricks notebook source\nprint('hello')\n"
HOME = f"/Workspace/Users/{USER}"
OURS = f"{HOME}/.databricks-run/shop/dev"
THEIRS = f"{HOME}/.bundle/shop/dev"
NOTIFICATIONS = ["email_notifications", "webhook_notifications", "notification_settings", "health"]
DROPPED = [*NOTIFICATIONS, "schedule", "trigger", "triggers", "continuous", "deployment", "edit_mode", "parent_path"]


class Bundle:
    """The bundle "shop", with the notebook src/a.py. Its only target is "dev", unless a test declares its own."""

    def __init__(self, root, cli):
        self.root, self.cli = root, cli
        self.write("src/a.py", NOTEBOOK)

    def write(self, name, text=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    def declare(self, text="", task=None):
        """Writes databricks.yml. `task` is the members of the one task of a job "etl", in YAML's flow style."""
        text = textwrap.dedent(text).lstrip("\n")
        if task:
            text += f"\nresources: {{jobs: {{etl: {{tasks: [{{task_key: a, {task}}}]}}}}}}\n"
        targets = "" if "targets:" in text else "targets: {dev: {}}\n"
        self.write("databricks.yml", f"{text}\nbundle: {{name: shop}}\n{targets}")

    def show(self, *arguments, **options):
        return self.cli("jobs", "show", *arguments, **{"cwd": self.root, **options})

    def job(self, *arguments, **options):
        return self.show(*arguments, **options).expect(0).json

    def task(self, *arguments, **options):
        return self.job(*arguments, **options)["tasks"][0]

    def details(self, *arguments, **options):
        return self.job("--details", *arguments, **options)

    def git(self, *arguments):
        identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
        command = ["git", *identity, *arguments]
        env = environment(self.cli)
        return subprocess.run(
            command, cwd=self.root, env=env, check=True, capture_output=True, text=True
        ).stdout.strip()


def environment(cli):
    return {name: str(value) for name, value in cli.env.items()}


def official(cli, root, *arguments, env=None):
    """Runs `databricks bundle ...` against the fake workspace, and lets it contact nothing else."""
    return subprocess.run(
        ["databricks", "bundle", *arguments],
        cwd=root,
        env={**environment(cli), **OFFICIAL_CLI_SETTINGS, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


def as_our_copy(validated, key, details):
    """A job of `bundle validate -o json`, with the changes that our copy is meant to have."""
    text = json.dumps(validated["resources"]["jobs"][key])
    for path in ("file_path", "artifact_path", "root_path"):
        text = text.replace(validated["workspace"][path], details[path])
    job = json.loads(text)
    for name in (*DROPPED, "permissions", "lifecycle"):
        job.pop(name, None)
    for task in job.get("tasks", []):
        for name in NOTIFICATIONS:
            task.pop(name, None)
            task.get("for_each_task", {}).get("task", {}).pop(name, None)
    for parameter in job.get("parameters", []):
        parameter.setdefault("default", "")  # the CLI adds it when it sends the job
    return job
