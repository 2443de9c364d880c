"""Runs and attempts as the Jobs API shows them, with both `state` and `status`."""

from .protocol import compact
from .simulation import FOREVER

ENDINGS = {
    "SUCCESS": ("SUCCESS", ""),
    "SUCCESS_WITH_FAILURES": ("SUCCESS_WITH_FAILURES", ""),
    "FAILED": ("RUN_EXECUTION_ERROR", "Workload failed, see run output for details"),
    "TIMEDOUT": ("CANCELED", "Run timed out"),
    "CANCELED": ("USER_CANCELED", "Run cancelled by user"),
    "EXCLUDED": ("SKIPPED", "Excluded because its condition was not met"),
    "UPSTREAM_FAILED": ("SKIPPED", "An upstream task failed"),
    "UPSTREAM_CANCELED": ("SKIPPED", "An upstream task was cancelled"),
}
LIVELIEST_FIRST = [
    "TERMINATING",
    "RUNNING",
    "PENDING",
    "QUEUED",
    "WAITING_FOR_RETRY",
    "BLOCKED",
    "TERMINATED",
    "SKIPPED",
]


def under_way(life_cycle):
    message = {"PENDING": "Waiting for cluster", "RUNNING": "In run"}.get(life_cycle, "")
    status = {"state": "WAITING" if life_cycle == "WAITING_FOR_RETRY" else life_cycle}
    if life_cycle == "QUEUED":
        status["queue_details"] = {"code": "ACTIVE_RUNS_LIMIT_REACHED", "message": "Queued: too many active runs."}
    state = {"life_cycle_state": life_cycle, "state_message": message, "user_cancelled_or_timedout": False}
    return {"state": state, "status": status}


def ended(life_cycle, result, behaviour, wrap="{}"):
    code, message = ENDINGS.get(result, (result, ""))
    if result == behaviour.result:
        code, message = behaviour.code or code, behaviour.message or message
    state = {
        "life_cycle_state": life_cycle,
        "result_state": result,
        "state_message": wrap.format(message),
        "user_cancelled_or_timedout": result in ("CANCELED", "TIMEDOUT"),
    }
    details = code and {"code": code, "type": "SUCCESS" if code == "SUCCESS" else "CLIENT_ERROR", "message": message}
    return {"state": compact(state), "status": compact({"state": "TERMINATED", "termination_details": details})}


def timing(clock, start, end):
    start_ms, end_ms = (clock.epoch_ms(moment) if moment <= clock.now() else 0 for moment in (start, end))
    return {"start_time": start_ms, "end_time": end_ms, "run_duration": end_ms and end_ms - start_ms}


def attempt_document(attempt):
    clock = attempt.run.workspace.clock
    life_cycle = attempt.life_cycle(clock.now())
    cluster_id = attempt.task.get("existing_cluster_id")
    end = attempt.ended if attempt.settled else FOREVER
    return compact(
        {
            **attempt.task,
            "run_id": attempt.id,
            "attempt_number": attempt.number,
            "run_page_url": attempt.run.url.replace(str(attempt.run.id), str(attempt.id)),
            "cluster_instance": cluster_id and {"cluster_id": cluster_id},
            **timing(clock, attempt.launched, end),
            "setup_duration": timing(clock, attempt.launched, attempt.started)["run_duration"],
            "execution_duration": timing(clock, min(attempt.started, end), end)["run_duration"],
            **(ended(life_cycle, attempt.result, attempt.behaviour) if attempt.settled else under_way(life_cycle)),
        }
    )


def run_state(run):
    if run.active:
        now = run.workspace.clock.now()
        states = [attempt.life_cycle(now) for attempt in run.latest.values()]
        liveliest = min(states, key=LIVELIEST_FIRST.index)
        return under_way("RUNNING" if any(attempt.settled for attempt in run.attempts) else liveliest)
    behaviour = run.culprit.behaviour
    if run.result == "FAILED":
        wrap = f"Task {run.culprit.key} failed with message: {{}}."
        return ended(behaviour.life_cycle or "INTERNAL_ERROR", "FAILED", behaviour, wrap)
    return ended(behaviour.life_cycle or "TERMINATED", run.result, behaviour)


def run_document(run):
    """Without `tasks`, which the routes page."""
    state = run_state(run)
    return {
        "run_id": run.id,
        "number_in_job": run.id,
        "run_name": run.spec.get("run_name", "Untitled"),
        "run_page_url": run.url,
        **timing(run.workspace.clock, run.created, run.ended),
        "setup_duration": 0,
        "execution_duration": 0,
        **state,
        **run.fields,
    }


def task_run_document(attempt):
    """A task's own run, as runs/get shows it for the task's id."""
    task = attempt_document(attempt)
    own = {key: task[key] for key in ("run_id", "run_page_url", "start_time", "end_time", "state", "status")}
    return {**attempt.run.fields, **own, "run_name": attempt.key, "job_run_id": attempt.run.id, "tasks": [task]}
