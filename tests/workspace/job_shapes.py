"""The shapes of tasks, one-time runs and saved jobs, and the rules that a shape can't express."""

import graphlib
import json
import re

from .protocol import ApiError, Violation
from .shapes import MapOf, Required, check
from .simulation import COMPARISONS, NEEDS_SPARK, RUN_IF

SOURCE = {"WORKSPACE", "GIT"}
NOTIFICATIONS = {"email_notifications": dict, "webhook_notifications": dict, "notification_settings": dict}
TASK_TYPES = {
    "notebook_task": {
        "notebook_path": Required(str),
        "base_parameters": MapOf(str),
        "source": SOURCE,
        "warehouse_id": str,
    },
    "condition_task": {"op": Required(set(COMPARISONS)), "left": Required(str), "right": Required(str)},
    "for_each_task": {"inputs": Required(str), "task": Required(dict), "concurrency": int},
    "spark_python_task": {"python_file": Required(str), "parameters": [str], "source": SOURCE},
    "python_wheel_task": {
        "package_name": Required(str),
        "entry_point": Required(str),
        "parameters": [str],
        "named_parameters": MapOf(str),
    },
    "spark_jar_task": {"main_class_name": str, "parameters": [str], "jar_uri": str, "run_as_repl": bool},
    "spark_submit_task": {"parameters": [str]},
    "sql_task": {
        "warehouse_id": Required(str),
        "parameters": MapOf(str),
        "file": {"path": Required(str), "source": SOURCE},
        "query": {"query_id": Required(str)},
        "alert": dict,
        "dashboard": dict,
    },
    "dbt_task": {
        "commands": Required([str]),
        "source": SOURCE,
        **dict.fromkeys(("catalog", "schema", "profiles_directory", "project_directory", "warehouse_id"), str),
    },
    "pipeline_task": {"pipeline_id": Required(str), "full_refresh": bool},
    "run_job_task": {"job_id": Required(int), "job_parameters": MapOf(str), "pipeline_params": dict},
    **dict.fromkeys(("alert_task", "dashboard_task", "power_bi_task", "clean_rooms_notebook_task"), dict),
    **dict.fromkeys(("dbt_cloud_task", "dbt_platform_task", "gen_ai_compute_task"), dict),
    **dict.fromkeys(("ai_function_task", "ai_runtime_task", "python_operator_task"), dict),
}
TASK = {
    "task_key": Required(re.compile(r"[A-Za-z0-9_-]{1,100}")),
    "description": re.compile(r".{0,1000}", re.DOTALL),
    **TASK_TYPES,
    "depends_on": [{"task_key": Required(str), "outcome": {"true", "false"}}],
    "run_if": set(RUN_IF),
    "existing_cluster_id": str,
    "new_cluster": dict,
    "compute": {"hardware_accelerator": str},
    "environment_key": str,
    "environment_variables_key": str,
    "disabled": bool,
    "libraries": [dict],
    "timeout_seconds": int,
    "max_retries": int,
    "min_retry_interval_millis": int,
    "retry_on_timeout": bool,
    "disable_auto_optimization": bool,
    "health": dict,
    **NOTIFICATIONS,
}
SAVED_TASK = {**TASK, "job_cluster_key": str}
ACCESS = {
    "permission_level": Required({"CAN_VIEW", "CAN_MANAGE_RUN", "CAN_MANAGE", "IS_OWNER"}),
    **dict.fromkeys(("user_name", "group_name", "service_principal_name"), str),
}
NAME = re.compile(r".{0,4096}", re.DOTALL)
TOKEN = re.compile(r".{1,64}")
COMMON = {
    "timeout_seconds": int,
    "queue": {"enabled": Required(bool)},
    "environments": [{"environment_key": Required(str), "spec": dict}],
    "environment_variables": [
        {"environment_variables_key": Required(str), "spec": {"variables": MapOf(str), "files": [str]}}
    ],
    "performance_target": {"PERFORMANCE_OPTIMIZED", "STANDARD", "COST_OPTIMIZED"},
    "duration_target": {"NO_FLEXIBILITY", "4h", "12h", "24h", "72h"},
    "run_as": {"user_name": str, "service_principal_name": str, "group_name": str},
    "git_source": dict,
    "health": dict,
    "budget_policy_id": str,
    "usage_policy_id": str,
    "tags": MapOf(str),
    **NOTIFICATIONS,
}
SUBMIT = {
    **COMMON,
    "run_name": NAME,
    "tasks": Required([TASK]),
    "idempotency_token": TOKEN,
    "access_control_list": [dict],
}
SETTINGS = {
    **COMMON,
    "name": NAME,
    "description": str,
    "tasks": Required([SAVED_TASK]),
    "job_clusters": [
        {
            "job_cluster_key": Required(re.compile(r"[\w-]{1,100}")),
            "new_cluster": dict,
            "serverless_compute": dict,
            "serverless_compute_id": str,
        }
    ],
    "parameters": [{"name": Required(re.compile(r"[\w.-]+")), "default": Required(str)}],
    "max_concurrent_runs": int,
    "schedule": {
        "quartz_cron_expression": Required(str),
        "timezone_id": Required(str),
        "pause_status": {"PAUSED", "UNPAUSED"},
    },
    "trigger": dict,
    "triggers": [dict],
    "parent_path": str,
    "continuous": dict,
    "deployment": dict,
    "edit_mode": {"EDITABLE", "UI_LOCKED"},
    "format": {"MULTI_TASK", "SINGLE_TASK"},
}


def invalid(message):
    """A refusal of what a user may have written, which a client passes on as it is."""
    return ApiError(400, "INVALID_PARAMETER_VALUE", message)


def check_settings(settings):
    check_tasks(settings, SAVED_TASK)
    if not 0 <= settings.get("max_concurrent_runs", 1) <= 1000:
        raise Violation("max_concurrent_runs must be from 0 to 1000")
    if any(len(cluster) != 2 for cluster in settings.get("job_clusters", [])):
        raise Violation("A job cluster is either a new_cluster or serverless")
    if len(settings.get("tags", {})) > 25:
        raise invalid("A job can have at most 25 tags")
    for field, key in (("job_clusters", "job_cluster_key"), ("parameters", "name")):
        keys = [entry[key] for entry in settings.get(field, [])]
        if len(set(keys)) < len(keys):
            raise Violation(f"Each {key} in {field} must be unique")


def check_tasks(spec, task_shape):
    tasks = spec["tasks"]
    graph = {task["task_key"]: [need["task_key"] for need in task.get("depends_on", [])] for task in tasks}
    if not 1 <= len(tasks) <= 1000:
        raise Violation(f"A run takes 1 to 1000 tasks, not {len(tasks)}")
    if len(json.dumps(spec, ensure_ascii=False).encode()) > 10 * 2**20:
        raise invalid("A request cannot exceed 10 MB")
    if len(graph) < len(tasks):
        raise Violation("Task keys must be unique")
    if unknown := {need for needs in graph.values() for need in needs} - graph.keys():
        raise Violation(f"depends_on names unknown tasks {sorted(unknown)}")
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as cycle:
        raise Violation(f"Tasks form a cycle: {cycle.args[1]}") from None
    conditions = {task["task_key"] for task in tasks if "condition_task" in task}
    for task in tasks:
        check_task(task, spec)
        check_needs(task, conditions)
        if "for_each_task" in task:
            check_loop(task["for_each_task"], spec, task_shape)


def check_needs(task, conditions):
    needs = [(need["task_key"], need.get("outcome")) for need in task.get("depends_on", [])]
    if len(set(needs)) < len(needs):
        raise Violation(f"Task {task['task_key']} depends on a task twice")
    for key, outcome in needs:
        if (key in conditions) != (outcome is not None):
            raise Violation(f"A dependency on {key} has an outcome exactly if that task is a condition")


def check_loop(loop, spec, task_shape):
    check(loop["task"], task_shape, "for_each_task.task")
    if "for_each_task" in loop["task"]:
        raise invalid("A for_each_task cannot be nested")
    if not 1 <= loop.get("concurrency", 1) <= 100:
        raise invalid("concurrency must be from 1 to 100")
    check_task(loop["task"], spec)


def check_task(task, spec):
    if len(task.keys() & TASK_TYPES.keys()) != 1:
        raise Violation(f"Task {task['task_key']} must have exactly one type")
    check_compute(task, spec)
    if task.get("timeout_seconds", 0) < 0:
        raise Violation("timeout_seconds cannot be negative")
    notebook = task.get("notebook_task")
    if notebook and "git_source" not in spec and not notebook["notebook_path"].startswith("/"):
        raise Violation(f"Invalid notebook_path: {notebook['notebook_path']}. Only absolute paths are supported.")
    if notebook and notebook.get("source") == "GIT" and notebook["notebook_path"].startswith(("/", "./")):
        raise Violation(f"Invalid notebook_path: {notebook['notebook_path']}. A path in git must be relative.")
    if notebook and len(json.dumps(notebook.get("base_parameters", {}), ensure_ascii=False).encode()) > 2**20:
        raise invalid("base_parameters cannot exceed 1 MB")


def check_compute(task, spec):
    clusters = task.keys() & {"existing_cluster_id", "new_cluster", "job_cluster_key"}
    if len(clusters) > 1:
        raise Violation("Only one of existing_cluster_id, new_cluster and job_cluster_key can be set")
    for key, field in (("environment_key", "environments"), ("job_cluster_key", "job_clusters")):
        if key in task and task[key] not in [entry[key] for entry in spec.get(field, [])]:
            raise Violation(f"{key} {task[key]} is not defined in {field}")
    if task.get("libraries") and task.keys() & NEEDS_SPARK and not clusters:
        raise invalid("Libraries field is not supported for serverless task, please specify libraries in environment.")
    for field in ("policy_id", "instance_pool_id", "spark_version", "node_type_id"):
        check(task.get("new_cluster", {}).get(field, ""), str, f"new_cluster.{field}")
    if task.keys() & NEEDS_SPARK and not clusters and not task.keys() & {"notebook_task", "environment_key"}:
        raise invalid(f"An environment is required for serverless task {task['task_key']}.")
