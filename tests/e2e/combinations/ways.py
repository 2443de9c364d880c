"""The ways of running a pipeline. In each, a step that has begun goes on until the test ends it."""

import itertools
import json
import math
import os
import re
import shutil
import signal
from dataclasses import dataclass, field

from declared import Shop, notebook
from local import is_alive
from sharing import JOB_CLUSTER, read_as
from support import wait_until
from workspace import FOREVER, Behaviour

from .cases import READER, SECRET, SETTER, Work

# Only the local engine executes this. The fake workspace just reads the version.
SOURCE = """# Databricks notebook source
VERSION = {version}
import json, os, time
day, token = dbutils.widgets.get("day"), dbutils.widgets.get("api_token")
{task_values}
with open("{gates}/begun", "a") as log:
    log.write(json.dumps(["{step}", day, VERSION, token, value, os.getppid()]) + "\\n")
gate = "{gates}/" + str(os.getppid())
while not os.path.islink(gate):
    time.sleep(0.005)
assert os.readlink(gate) == "succeeded"
"""
TASK_VALUES = {
    SETTER: 'value = day\ndbutils.jobs.taskValues.set("day", dbutils.widgets.get("day"))',
    READER: f'value = dbutils.jobs.taskValues.get(taskKey="{SETTER}", key="day")',
}


@dataclass(eq=False)
class Execution:
    """One time that a step's code ran, as the fake workspace or the notebook itself tells it."""

    work: Work
    version: int
    has_inputs: bool  # the secret parameter, and any task value of its own day
    began: float
    ended: float = math.inf
    result: str = "running"  # or as in the report: "succeeded", "failed" or "canceled"
    handle: object = field(default=None, repr=False)

    def __repr__(self):
        return f"{self.work} v{self.version} {self.result} {self.began:.2f}..{self.ended:.2f}"


class OnWorkspace:
    """Sees and ends the executions of the fake workspace."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.executions = []
        workspace.runs.default = self._begin

    def _begin(self, attempt):
        work = Work(attempt.path.rpartition("/")[2], attempt.parameters.get("day"))
        version = int(re.search(rb"VERSION = (\d+)", self.workspace.objects.get(attempt.path).content)[1])
        has_inputs = attempt.parameters.get("api_token") == SECRET
        self.executions.append(Execution(work, version, has_inputs, self.workspace.clock.now(), handle=attempt))
        return Behaviour(seconds=FOREVER)

    def look(self):
        """Returns the executions that are under way."""
        with self.workspace.lock:
            self.workspace.runs.active()
            for each in self.executions:
                each.has_inputs &= set(each.handle.values_read.values()) <= {each.work.day}
                if each.handle.settled:
                    each.ended = each.handle.ended
                    each.result = {"SUCCESS": "succeeded"}.get(each.handle.result, each.handle.result.lower())
            return [each for each in self.executions if each.result == "running"]

    def may_end(self, execution):
        """A step lasts until a poll, so that what the command starts beside it is seen beside it."""
        return any(request.at > execution.began for request in self.workspace.requests("runs/get"))

    def end(self, execution, result):
        changes = {"result": "FAILED", "error": "AssertionError"} if result == "failed" else {}
        execution.handle.run.finish(lambda attempt: attempt is execution.handle, **changes)
        self.look()


class OnThisMachine:
    """Sees and ends the notebooks of the local engine. Each is known by the process that supervises it."""

    def __init__(self, gates):
        self.gates = gates
        self.executions = []
        self.moments = itertools.count()
        gates.mkdir()
        (gates / "begun").touch()

    def look(self):
        for line in (self.gates / "begun").read_text().split("\n")[len(self.executions) : -1]:
            step, day, version, token, value, pid = json.loads(line)
            has_inputs = (token, value) == (SECRET, day)
            self.executions.append(Execution(Work(step, day), version, has_inputs, next(self.moments), handle=pid))
        for each in self.executions:
            if each.result == "running" and not is_alive(each.handle):
                each.ended, each.result = next(self.moments), "canceled"
        return [each for each in self.executions if each.result == "running"]

    def may_end(self, execution):
        return True

    def end(self, execution, result):
        execution.ended, execution.result = next(self.moments), result
        os.symlink(result, self.gates / str(execution.handle))
        wait_until(lambda: not is_alive(execution.handle), "a notebook's end")

    def close(self):
        for each in self.look():
            os.kill(each.handle, signal.SIGTERM)


class Way:
    """A project with the case's pipeline, set up to run in the case's way."""

    def __init__(self, case, project):
        self.project, self.workspace, self.root = project, project.workspace, project.root
        self.is_declared, self.is_local = "declared" in case.way, "local" in case.way
        self.passes_values = "task-values" in case.way
        self.gates = project.root.parent / "gates"
        self.engine = OnThisMachine(self.gates) if self.is_local else OnWorkspace(self.workspace)
        self.runs_checkout = self.is_declared or self.is_local or "deploy" in case.features
        self.versions = dict.fromkeys(case.pipeline.needs, 0)  # of the code that should run
        self.written = {}  # by path in the checkout
        if self.is_declared:
            self._declare_job(case.pipeline.needs)
        else:
            self._set_up_folder(case.way, case.pipeline.needs)
        read_as(self.workspace, case.readings())
        self.target += ["--local"] * self.is_local
        for step in self.versions:
            self._write(step, 0)
        # Where we deploy, the workspace has a record of each command. A folder is tried with and without that.
        self.is_on_record = not self.is_local and (self.runs_checkout or case.random.random() < 0.5)
        if not self.is_declared and not self.is_local:
            self._publish()

    def _declare_job(self, needs):
        self.root = self.root.parent / "bundle"
        self.target, self.prefix, self.sources = ["--job", "etl"], "", self.root / "src"
        parameters = [{"name": name, "default": "none"} for name in ("day", "api_token")]
        tasks = [notebook(step, *needs[step]) for step in needs]
        Shop(self.root, self.project.cli, self.workspace).define(*tasks, parameters=parameters)

    def _set_up_folder(self, way, needs):
        self.target, self.prefix = ["--env", "dev", "--pipeline"], "bronze/"
        self.sources = self.root / "notebooks/bronze"
        self.sources.mkdir(parents=True)
        self.project.set(depends_on={f"bronze/{step}": [f"bronze/{need}" for need in needs[step]] for step in needs})
        if way == "single-run":
            self.target.append("--single-run")
        if way == "serverless":
            self.project.set(cluster_id=None, serverless=True)
        if way in ("job-cluster", "task-values"):
            self.project.set(cluster_id=None, new_cluster=JOB_CLUSTER)

    def _publish(self):
        if self.is_on_record:
            self.project.run("deploy").expect(0)
        else:
            for step in self.versions:
                self.project.publish(f"bronze/{step}", code=self._source(step, 0))

    def _source(self, step, version):
        task_values = TASK_VALUES[step] if self.passes_values and step in TASK_VALUES else "value = day"
        return SOURCE.format(step=step, version=version, gates=self.gates, task_values=task_values)

    def _write(self, step, version):
        path = self.sources / f"{step}.py"
        self.written[path] = self._source(step, version)
        path.write_text(self.written[path])

    def edit(self, step):
        """Without a deploy the edit is made in the workspace, and the checkout gets one that must not run."""
        self.versions[step] += 1
        self._write(step, self.versions[step] if self.runs_checkout else 99)
        if not self.runs_checkout:
            self.project.publish(f"bronze/{step}", code=self._source(step, self.versions[step]))

    def forget(self):
        """Makes this a fresh checkout."""
        shutil.rmtree(self.root / ".databricks-run")

    def start(self, *arguments):
        return self.project.cli.start(*arguments, cwd=self.root)

    def stored(self):
        """The name and content of each file in the checkout, the home folder and the workspace."""
        paths = [path for top in (self.root, self.project.cli.home) for path in top.rglob("*") if path.is_file()]
        in_workspace = self.workspace.objects.under("/").items()
        return [(path, path.read_bytes()) for path in paths] + [(name, item.content) for name, item in in_workspace]
