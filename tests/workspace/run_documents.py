"""Runs and attempts as the Jobs API shows them, with both `state` and `status`."""

from .protocol import compact
from .simulation import FOREVER, Behaviour

ENDINGS = {
    "SUCCESS": ("SUCCESS", ""),
    "SUCCESS_WITH_FAILURES": ("SUCCESS_WITH_FAILURES", ""),
    "FAILED": ("RUN_EXECUTION_ERROR", "Workload failed, see run output for details"),
    "TIMEDOUT": ("CANCELED", "Run timed out"),
    "CANCELED": ("USER_CANCELED", "Run cancelled by user"),
    "EXCLUDED": ("SKIPPED", "Excluded because its condition was not met"),
    "DISABLED": ("DISABLED", "The task is disabled"),
    "MAXIMUM_CONCURRENT_RUNS_REACHED": ("MAX_CONCURRENT_RUNS_EXCEEDED", "The job has too many active runs"),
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


def under_way(life_cycle, queue_code="ACTIVE_RUNS_LIMIT_REACHED"):
    message = {"PENDING": "Waiting for cluster", "RUNNING": "In run"}.get(life_cycle, "")
    status = {"state": "WAITING" if life_cycle == "WAITING_FOR_RETRY" else life_cycle}
    if life_cycle == "QUEUED":
        status["queue_details"] = {"code": queue_code, "message": "Queued: too many active runs."}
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


def shown_task(attempt):
    """The task's settings, as a run shows them."""
    task = {key: value for key, value in attempt.task.items() if key != "disabled"}
    if not attempt.run.workspace.unconfirmed.runs_show_descriptions:
        task.pop("description", None)
    if attempt.outcome and attempt.settled:
        task["condition_task"] = {**task["condition_task"], "outcome": attempt.outcome}
    if attempt.iterations:
        results = [iteration.result for iteration in attempt.iterations if iteration.settled]
        counts = {
            "total_iterations": len(attempt.iterations),
            "completed_iterations": len(results),
            "succeeded_iterations": results.count("SUCCESS"),
            "failed_iterations": results.count("FAILED"),
        }
        task["for_each_task"] = {**task["for_each_task"], "stats": {"task_run_stats": counts}}
    return task


def resolved_values(attempt):
    shown = ("base_parameters", "named_parameters", "job_parameters", "parameters", "left", "right", "commands")
    values = compact({name: value for name, value in (attempt.resolved or {}).items() if name in shown})
    return values and {attempt.type: values}


def attempt_document(attempt, resolved=False):
    clock = attempt.run.workspace.clock
    life_cycle = attempt.life_cycle(clock.now())
    cluster_id = attempt.task.get("existing_cluster_id")
    end = attempt.ended if attempt.settled else FOREVER
    left_queue = min(attempt.launched + attempt.behaviour.queued, attempt.started, end)
    return compact(
        {
            **shown_task(attempt),
            "resolved_values": resolved_values(attempt) if resolved else None,
            "run_id": attempt.id,
            "attempt_number": attempt.number,
            "run_page_url": attempt.run.url.replace(str(attempt.run.id), str(attempt.id)),
            "cluster_instance": cluster_id and {"cluster_id": cluster_id},
            **timing(clock, attempt.launched, end),
            "queue_duration": timing(clock, attempt.launched, left_queue)["run_duration"] or None,
            "setup_duration": timing(clock, left_queue, attempt.started)["run_duration"],
            "execution_duration": timing(clock, min(attempt.started, end), end)["run_duration"],
            **(ended(life_cycle, attempt.result, attempt.behaviour) if attempt.settled else under_way(life_cycle)),
        }
    )


def run_state(run):
    if run.skipped:
        return ended("SKIPPED", run.result, Behaviour())
    if run.active and run.queued:
        return under_way("QUEUED", "MAX_CONCURRENT_RUNS_REACHED")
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


def repair_history(run):
    """An entry for the original run, and one for each repair."""
    clock, entries = run.workspace.clock, []
    starts = [run.created, *(repair.at for repair in run.repairs)]
    states = [*(repair.state_before for repair in run.repairs), run_state(run)]
    ends = [*(repair.ended_before for repair in run.repairs), run.ended]
    for index, (start, end, state) in enumerate(zip(starts, ends, states, strict=True)):
        times = timing(clock, start, end)
        entries.append(
            {
                **({"type": "REPAIR", "id": run.repairs[index - 1].id} if index else {"type": "ORIGINAL"}),
                "start_time": times["start_time"],
                "end_time": times["end_time"],
                "task_run_ids": [attempt.id for attempt in run.attempts if attempt.repair == index],
                **state,
            }
        )
    return entries


def whole_run_document(run, tasks):
    """All that runs/get can show, before it is paged."""
    return {
        **run_document(run),
        "tasks": tasks,
        "job_clusters": run.spec.get("job_clusters"),
        "repair_history": repair_history(run),
    }


def task_run_document(attempt):
    """A task's own run, as runs/get shows it for the task's id."""
    task = attempt_document(attempt)
    own = {key: task[key] for key in ("run_id", "run_page_url", "start_time", "end_time", "state", "status")}
    return {**attempt.run.fields, **own, "run_name": attempt.key, "job_run_id": attempt.run.id, "tasks": [task]}
