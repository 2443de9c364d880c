"""Dynamic value references, such as {{job.parameters.day}}, as the server expands them when a task is launched."""

import json
import re
from datetime import UTC, datetime

REFERENCE = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")
PART = re.compile(r"`([^`]*)`|([^.`]+)")


class BadReference(Exception):
    """A name that does not exist in a namespace that does."""


def expand(value, attempt):
    """`value` with the references in all of its strings replaced."""
    if isinstance(value, dict):
        return {key: expand(item, attempt) for key, item in value.items()}
    if isinstance(value, list):
        return [expand(item, attempt) for item in value]
    if isinstance(value, str):
        return REFERENCE.sub(lambda match: resolve(match, attempt), value)
    return value


def resolve(match, attempt):
    namespace, *names = [quoted or plain for quoted, plain in PART.findall(match[1])] or [""]
    if namespace not in NAMESPACES or (namespace == "input" and not attempt.parent):
        return match[0]
    found = NAMESPACES[namespace](attempt)
    for name in names:
        if not isinstance(found, dict) or name not in found:
            raise BadReference(f"Unable to resolve the reference {match[0]}: there is no '{name}'")
        found = found[name]
    return found if isinstance(found, str) else json.dumps(found)


def time_names(epoch_ms):
    moment = datetime.fromtimestamp(epoch_ms / 1000, UTC)
    return {
        **{name: getattr(moment, name) for name in ("year", "month", "day", "hour", "minute", "second")},
        "iso_date": moment.date().isoformat(),
        "iso_datetime": moment.strftime("%Y-%m-%dT%H:%M:%S"),
        "iso_weekday": moment.isoweekday(),
        "is_weekday": moment.isoweekday() <= 5,
        "timestamp_ms": epoch_ms,
    }


def job_names(attempt):
    run = attempt.run
    started = time_names(run.workspace.clock.epoch_ms(run.created))
    return {
        "id": run.fields["job_id"],
        "name": run.spec.get("run_name", "Untitled"),
        "run_id": run.id,
        "repair_count": len(run.repairs),
        "start_time": started,
        "trigger": {"type": "one_time", "time": started},
        "parameters": attempt.job_parameters,
    }


def task_names(attempt):
    return {
        "name": attempt.key,
        "run_id": attempt.id,
        "execution_count": attempt.number + 1,
        "notebook_path": attempt.path,
    }


def other_task_names(attempt):
    run, names = attempt.run, {}
    for key, other in run.latest.items():
        names[key] = {**task_names(other), "values": run.values.get(key, {})}
        if other.settled:
            code = other.behaviour.code or ("RunExecutionError" if other.result == "FAILED" else "")
            names[key].update(result_state=str(other.result).lower(), error_code=code)
    return names


NAMESPACES = {
    "job": job_names,
    "task": task_names,
    "tasks": other_task_names,
    "workspace": lambda attempt: {"id": attempt.run.workspace.id, "url": attempt.run.workspace.url},
    "input": lambda attempt: attempt.input,
}
