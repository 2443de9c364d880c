"""Asks a workspace what the Jobs API's documentation leaves open, and prints the answers. `smoke` runs this.

databricks-run is built to work whatever they are. Most have a switch in tests/workspace/unconfirmed.py.
"""

import argparse
import base64
import json
import subprocess
import time

NOTEBOOKS = {"quick": "print(1)", "slow": "import time\ntime.sleep(30)", "broken": "print(1 / 0)"}
JOBS = "/api/2.2/jobs"


class Refused(Exception):
    pass


class Workspace:
    def __init__(self, binary, folder, cluster):
        self.binary = binary
        self.folder = f"{folder}/questions"
        self.compute = {"existing_cluster_id": cluster} if cluster else {"disable_auto_optimization": True}

    def call(self, method, path, *options):
        done = subprocess.run([self.binary, "api", method, path, *options], capture_output=True, text=True)
        if done.returncode:
            raise Refused(" ".join(done.stderr.split()))
        return json.loads(done.stdout or "{}")

    def post(self, path, /, **body):
        return self.call("POST", path, "--data", json.dumps(body))

    def put_notebooks(self):
        self.post("/api/2.0/workspace/mkdirs", path=self.folder)
        for name, code in NOTEBOOKS.items():
            content = base64.b64encode(code.encode()).decode()
            path = f"{self.folder}/{name}"
            self.post("/api/2.0/workspace/import", path=path, format="SOURCE", language="PYTHON", content=content)

    def task(self, key, notebook, after=None, **fields):
        needs = {"depends_on": [{"task_key": after}]} if after else {}
        notebook_task = {"notebook_path": f"{self.folder}/{notebook}"}
        return {
            "task_key": key,
            "notebook_task": notebook_task,
            "timeout_seconds": 1200,
            **self.compute,
            **needs,
            **fields,
        }

    def get(self, run_id):
        return self.call("GET", f"{JOBS}/runs/get", "--query", f"run_id={run_id}", "--query", "include_history=true")

    def wait(self, run_id, until):
        while not until(run := self.get(run_id)):
            time.sleep(1)
        return run

    def wait_for_end(self, run_id, repairs=0):
        return self.wait(run_id, lambda run: has_ended(run) and count_repairs(run) >= repairs)


def has_ended(run):
    return run["state"]["life_cycle_state"] in ("TERMINATED", "SKIPPED", "INTERNAL_ERROR")


def count_repairs(run):
    return sum(entry["type"] == "REPAIR" for entry in run.get("repair_history", []))


def attempts(run, key):
    return [task for task in run.get("tasks", []) if task["task_key"] == key]


def results(run, key):
    return [task["state"].get("result_state") for task in attempts(run, key)]


def answer(question, text):
    words = {True: "yes", False: "no"}
    print(f"  {question}: {words.get(text, text)}", flush=True)


def ask_of_a_one_time_run(workspace):
    tasks = [
        workspace.task("first", "slow", description="A description"),
        workspace.task("blocked", "quick", after="first"),
        workspace.task("later", "quick", after="first"),
        workspace.task("retried", "broken", max_retries=1),
    ]
    run_id = workspace.post(f"{JOBS}/runs/submit", run_name="databricks-run smoke test", tasks=tasks)["run_id"]
    (blocked,) = attempts(workspace.wait(run_id, lambda run: attempts(run, "blocked")), "blocked")
    refusal = None
    try:
        workspace.post(f"{JOBS}/runs/cancel", run_id=blocked["run_id"])
    except Refused as error:
        refusal = f"refused ({error})"
    run = workspace.wait_for_end(run_id)
    answer("Cancelling a blocked task", refusal or ("ignored" if "SUCCESS" in results(run, "blocked") else "works"))
    answer("A one-time run honours max_retries", len(attempts(run, "retried")) > 1)
    answer("A run shows its tasks' descriptions", "description" in attempts(run, "first")[0])
    first, later = (attempts(run, key)[0].get("setup_duration", 0) / 1000 for key in ("first", "later"))
    answer("Set-up of a run's first task, and of a later one", f"{first:.0f} s and {later:.0f} s")
    answer("A one-time run can be repaired", try_repair(workspace, run_id, 1, rerun_tasks=["retried"]))


def try_repair(workspace, run_id, number, **body):
    try:
        workspace.post(f"{JOBS}/runs/repair", run_id=run_id, **body)
    except Refused as error:
        return f"no ({error})"
    workspace.wait_for_end(run_id, repairs=number)
    return "yes"


def job_settings(workspace, behind):
    tasks = [workspace.task("good", "quick"), workspace.task("bad", "broken"), workspace.task("last", "quick", behind)]
    return {"name": "databricks-run smoke test", "tasks": tasks}


def ask_of_a_saved_job(workspace, job_id):
    run_id = workspace.post(f"{JOBS}/run-now", job_id=job_id)["run_id"]
    workspace.wait_for_end(run_id)
    workspace.post(f"{JOBS}/reset", job_id=job_id, new_settings=job_settings(workspace, behind="good"))
    repair_id = workspace.post(f"{JOBS}/runs/repair", run_id=run_id, rerun_tasks=["last"])["repair_id"]
    at_once = workspace.get(run_id)
    answer(
        "Just after a repair, the run still shows its old end", has_ended(at_once) and len(results(at_once, "last")) < 2
    )
    run = workspace.wait_for_end(run_id, repairs=1)
    answer("A repair takes the job's changed depends_on", "SUCCESS" in results(run, "last"))
    numbers = {task.get("attempt_number", 0) for task in attempts(run, "last")}
    answer("A repaired task that had been skipped gets the next attempt_number", len(numbers) > 1)
    again = try_repair(workspace, run_id, 2, rerun_tasks=["good"], latest_repair_id=repair_id)
    answer("A task that had succeeded can be repaired", again)
    run = workspace.wait_for_end(workspace.post(f"{JOBS}/run-now", job_id=job_id, only=["good"])["run_id"])
    answer("A task that `only` leaves out", ", ".join(map(str, results(run, "bad"))) or "is not in the run")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("folder", help="a scratch folder in the workspace")
    parser.add_argument("-c", "--cluster", metavar="ID")
    parser.add_argument("--serverless", action="store_true")
    options = parser.parse_args()
    workspace = Workspace(options.binary, options.folder, options.cluster)
    print("== How this workspace behaves. Any answer passes.", flush=True)
    try:
        workspace.put_notebooks()
        ask_of_a_one_time_run(workspace)
        job_id = workspace.post(f"{JOBS}/create", **job_settings(workspace, behind="bad"))["job_id"]
        try:
            ask_of_a_saved_job(workspace, job_id)
        finally:
            workspace.post(f"{JOBS}/delete", job_id=job_id)
    except Refused as error:
        raise SystemExit(f"FAILED: {error}. Left: {options.folder}") from None


if __name__ == "__main__":
    main()
