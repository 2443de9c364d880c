"""What the tests of `--job` share: a bundle that is written from Python values, and what the workspace got."""

import copy
import json
import re

from bundles import NOTEBOOK, OURS, THEIRS, Bundle
from sharing import JOB_CLUSTER, TAG
from workspace import USER, Behaviour, fails

JOB = ("--job", "etl")
JOB_NAME = f"databricks-run shop dev etl ({USER})"
FILES = f"{OURS}/files"
UPLOADED = f"{OURS}/artifacts/.internal"
MAIN = {"job_cluster_key": "main", "new_cluster": JOB_CLUSTER}
OUR_DESCRIPTION = r"(^Sent by databricks-run)?( \(\S+\))? \[dbr-[^]]*\]$"
DAY = [{"name": "day", "default": "1"}]


def task(key, *needs, **fields):
    """A need is a task's key, or "KEY:OUTCOME" for a condition."""
    depends_on = [dict(zip(("task_key", "outcome"), need.split(":"), strict=False)) for need in needs]
    return {"task_key": key, **({"depends_on": depends_on} if needs else {}), **fields}


def notebook(key, *needs, widgets=None, **fields):
    """Runs src/KEY.py on the job cluster "main", unless `fields` say otherwise. None removes a field."""
    part = {"notebook_path": f"src/{key}.py", **({"base_parameters": widgets} if widgets else {})}
    fields = {"notebook_task": part, "job_cluster_key": "main", **fields}
    return task(key, *needs, **{name: value for name, value in fields.items() if value is not None})


def serverless(key, *needs, **fields):
    return notebook(key, *needs, job_cluster_key=None, **fields)


def condition(key, *needs, left="1"):
    """True if `left` is "1"."""
    return task(key, *needs, condition_task={"op": "EQUAL_TO", "left": left, "right": "1"})


def loop(key, *needs, inputs=("x", "y")):
    inner = notebook(f"{key}_one", widgets={"item": "{{input}}"})
    return task(key, *needs, for_each_task={"inputs": json.dumps(inputs), "task": inner})


def chain():
    return [notebook("a"), notebook("b", "a"), notebook("c", "b")]


def with_inner(tasks):
    return [*tasks, *(each["for_each_task"]["task"] for each in tasks if "for_each_task" in each)]


def edges(tasks):
    """Each task's needs, in the form that `task` takes."""
    return {each["task_key"]: sorted(":".join(need.values()) for need in each.get("depends_on", [])) for each in tasks}


def comparable(settings):
    """A job without what makes our copy ours: its name, our tags, its limit on runs, and compute that no task uses."""
    job = copy.deepcopy(settings)
    for name in ("name", "max_concurrent_runs"):
        job.pop(name, None)
    job["tags"] = {name: value for name, value in job.get("tags", {}).items() if name != TAG}
    job["tasks"].sort(key=lambda each: each["task_key"])
    for name, key in (("job_clusters", "job_cluster_key"), ("environments", "environment_key")):
        used = {each.get(key) for each in with_inner(job["tasks"])}
        job[name] = [entry for entry in job.get(name, []) if entry[key] in used]
    for each in job["tasks"]:
        each["description"] = re.sub(OUR_DESCRIPTION, "", each.get("description", ""))
    return job


class Shop(Bundle):
    """The bundle "shop", with the job "etl". After changing `document` or `etl`, call `save()`."""

    def __init__(self, root, cli, workspace):
        super().__init__(root, cli)
        self.workspace = workspace
        self.document = {"bundle": {"name": "shop"}, "targets": {"dev": {}}, "resources": {"jobs": {}}}
        self.define(*chain())

    @property
    def etl(self):
        return self.document["resources"]["jobs"]["etl"]

    def define(self, *tasks, key="etl", **settings):
        """Declares a job, and writes the notebooks that it lacks."""
        everything = with_inner(tasks)
        for each in everything:
            path = each.get("notebook_task", {}).get("notebook_path", "")
            if path.startswith("src/") and not (self.root / path).exists():
                self.write(path, NOTEBOOK)
        if any(each.get("job_cluster_key") == "main" for each in everything):
            settings = {"job_clusters": [copy.deepcopy(MAIN)], **settings}
        self.document["resources"]["jobs"][key] = {"tasks": list(tasks), **settings}
        self.save()

    def save(self, **sections):
        self.document.update(sections)
        self.write("databricks.yml", json.dumps(self.document, indent=2))

    def edit(self, key, code="print('edited')\n"):
        self.write(f"src/{key}.py", f"# Databricks notebook source\n{code}")

    def leave_state(self, **jobs):
        """Writes the state that `bundle deploy` would have left, had it made these jobs of the workspace."""
        state = {f"resources.jobs.{key}": {"__id__": str(job.id), "state": job.settings} for key, job in jobs.items()}
        document = {"state_version": 2, "lineage": "one", "serial": 1, "state": state}
        self.workspace.objects.put_file(f"{THEIRS}/state/resources.json", json.dumps(document))

    def command(self, *arguments, **options):
        return self.cli(*arguments, **{"cwd": self.root, **options})

    def run(self, *arguments, **options):
        return self.command(*JOB, *arguments, **options)

    def start(self, *arguments, **options):
        return self.cli.start(*arguments, **{"cwd": self.root, **options})

    def start_until(self, key, *arguments):
        """Starts the job, and returns while the task `key` runs. It runs until it is released."""
        self.workspace.runs.hold(key)
        process = self.start(*JOB, *arguments)
        process.wait_until(lambda: key in self.ran, f"{key} ran")
        return process

    def fail_at(self, key, *arguments):
        """Runs the job so that the task `key` fails, this once. Returns the invocation's id."""
        self.workspace.runs.script(key, fails(), Behaviour())
        return self.run(*arguments, "--json").expect(1).json["id"]

    def executed_by(self, *arguments):
        """The keys of the tasks that a successful command executes, sorted."""
        before = len(self.ran)
        self.command(*arguments).expect(0)
        return sorted(self.ran[before:])

    def changed(self, *arguments):
        return self.executed_by(*JOB, "--changed", *arguments)

    def planned(self, *arguments):
        """Each step's needs, as a dry run gives them."""
        steps = self.run(*arguments, "--dry-run", "--json").expect(0).json["notebooks"]
        return {step["name"]: sorted(step.get("needs", [])) for step in steps}

    @property
    def ran(self):
        return [attempt.key for attempt in self.workspace.runs.executions()]

    def received(self, parameter):
        """Each execution as its key and the parameter's value, such as "a 1"."""
        return [f"{each.key} {each.parameters.get(parameter)}" for each in self.workspace.runs.executions()]

    @property
    def our_job(self):
        (job,) = [job for job in self.workspace.jobs.all.values() if TAG in job.settings.get("tags", {})]
        return job

    @property
    def sent(self):
        """The tasks of our job, by key."""
        return {each["task_key"]: each for each in self.our_job.settings["tasks"]}

    @property
    def deployed(self):
        return sorted(name for name in self.workspace.objects.under(FILES) if not name.startswith(".deploy/"))
