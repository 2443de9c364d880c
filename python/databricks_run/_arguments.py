"""Turns keywords into the program's options, so that no value can be taken for anything but a value."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import Any, Union

Value = Union[str, int, float, bool, date]
FilePath = Union[str, "os.PathLike[str]"]

PAIR_OPTIONS = {"params": "--param", "variables": "--var"}


def to_text(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return str.__str__(value)  # of an enum's member, its value and not its name
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):
        return str(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return str(math.ceil(value.total_seconds()))
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise TypeError(f"{name} must be a text, a number, a bool or a date, not {type(value).__name__}")


def to_arguments(keywords: Mapping[str, Any]) -> list[str]:
    arguments = []
    for name, value in keywords.items():
        option = "--" + name.replace("_", "-")
        if value is None or value is False:
            continue
        if value is True:
            arguments.append(option)
        elif name in PAIR_OPTIONS:
            arguments += [f"{PAIR_OPTIONS[name]}={_pair(name, *pair)}" for pair in _items(name, value)]
        elif name == "each":
            arguments.append(f"--each={_backfill(value)}")
        else:
            arguments += [f"{option}={to_text(name, one)}" for one in _one_or_more(name, value)]
    return arguments


def _one_or_more(name: str, value: object) -> list[object]:
    if isinstance(value, (str, bytes)) or not isinstance(value, Iterable):
        return [value]
    values = list(value)
    if not values and name != "exclude":
        # Leaving the option out would run more than was asked for: `select=[]` would be everything.
        raise ValueError(f"{name} is empty. Name at least one, or pass None.")
    return values


def _items(name: str, mapping: object) -> list[tuple[object, object]]:
    if not isinstance(mapping, Mapping):
        raise TypeError(f"{name} takes a dict, not {type(mapping).__name__}")
    return list(mapping.items())


def _pair(name: str, key: object, value: object) -> str:
    text = to_text(f"a key of {name}", key)
    if "=" in text:
        raise ValueError(f"a key of {name} cannot hold '=': {text!r}")
    return f"{text}={to_text(f'{name}[{text!r}]', value)}"


def _backfill(each: object) -> str:
    items = _items("each", each)
    if len(items) != 1:
        raise ValueError('each takes one key, as in each={"day": "2027-01-01..2027-01-31"}')
    key, values = items[0]
    if isinstance(values, str):
        return _pair("each", key, values)
    texts = [to_text("a value of each", value) for value in _one_or_more("each", values)]
    for text in texts:
        if "," in text or ".." in text or text.startswith("@") or text != text.strip():
            raise ValueError(
                f"each: the value {text!r} would not arrive as it is. A listed value has no ',' or '..', no '@' at "
                'its start, and no spaces around it. Put the values in a file, one on each line, and pass "@FILE".'
            )
    return _pair("each", key, ",".join(texts))
