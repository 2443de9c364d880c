"""What a notebook does with dbutils.jobs.taskValues, found in its source without running it.

Only calls in Python with literal keys count. A value is a literal or `dbutils.widgets.get("name")`; any other
expression stands for itself, as text.
"""

import ast
import posixpath
import re

RUN_MAGIC = re.compile(rb"^# MAGIC %run\s+\"?([^\s\"]+)", re.MULTILINE)
ARGUMENTS = {"set": ("key", "value"), "get": ("taskKey", "key", "default", "debugValue")}


class MissingValue(Exception):
    """The ValueError that `get` raises in the notebook."""


def sources(objects, path, seen):
    """The notebook's code, after that of the notebooks that it includes with %run."""
    notebook = objects.get(path)
    if not notebook or notebook.path in seen:
        return
    seen.add(notebook.path)
    for target in RUN_MAGIC.findall(notebook.content):
        included = posixpath.join(posixpath.dirname(path), target.decode(errors="replace"))
        yield from sources(objects, posixpath.normpath(included), seen)
    yield notebook.content


def calls(node, caught=False):
    """Yields ("set" or "get", the arguments by name, whether an `except` surrounds the call)."""
    for child in ast.iter_child_nodes(node):
        guarded = isinstance(node, ast.Try) and bool(node.handlers) and child in node.body
        yield from calls(child, caught or guarded)
    if isinstance(node, ast.Call) and (match := re.search(r"taskValues\.(set|get)$", ast.unparse(node.func))):
        arguments = dict(zip(ARGUMENTS[match[1]], node.args, strict=False))
        yield match[1], arguments | {keyword.arg: keyword.value for keyword in node.keywords}, caught


def calls_of(attempt):
    for source in sources(attempt.run.workspace.objects, attempt.path, set()):
        if b"taskValues" in source:
            try:
                tree = ast.parse(source)
            except SyntaxError:
                continue
            yield from calls(tree)


def evaluate(node, attempt):
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("widgets.get") and node.args:
        return attempt.parameters.get(evaluate(node.args[0], attempt))
    try:
        return ast.literal_eval(node)
    except ValueError:
        return ast.unparse(node)


def read(attempt, task, key, *default):
    if task not in attempt.run.latest:
        raise MissingValue(f"ValueError: Task key does not exist in run: {task}")
    values = attempt.values_set if task == attempt.key else attempt.run.values.get(task, {})
    if key not in values and not default:
        raise MissingValue(f'ValueError: No task values with key "{key}" were found for task "{task}"')
    attempt.values_read[f"{task}.{key}"] = values[key] if key in values else default[0]


def exchange(attempt, behaviour):
    """Fills in the attempt's `values_set` and `values_read`, as scripted and as its source says."""
    attempt.values_set.update(behaviour.sets or {})
    for task, key in behaviour.gets:
        read(attempt, task, key)
    for verb, nodes, caught in calls_of(attempt) if attempt.path else ():
        keys = [nodes.get(name) for name in ARGUMENTS[verb] if name in ("taskKey", "key")]
        if not all(isinstance(key, ast.Constant) for key in keys):
            continue
        if verb == "set":
            attempt.values_set.setdefault(keys[0].value, evaluate(nodes["value"], attempt))
            continue
        default = [evaluate(nodes["default"], attempt)] if "default" in nodes else []
        try:
            read(attempt, keys[0].value, keys[1].value, *default)
        except MissingValue:
            if not caught:
                raise
