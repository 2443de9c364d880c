"""Checks bodies and query strings against shapes.

A shape is a type (`str`, `int`, `bool`, or `dict` for any object), a set of allowed strings, a regular expression,
`[shape]`, `MapOf(shape)`, or `{field: shape}`, where fields are optional unless `Required(shape)`.
"""

import re
from dataclasses import dataclass
from urllib.parse import parse_qs

from .protocol import Violation


@dataclass
class Required:
    shape: object


@dataclass
class MapOf:
    shape: object


def check(value, shape, where):
    if isinstance(shape, Required):
        check(value, shape.shape, where)
    elif isinstance(shape, dict):
        check_fields(value, shape, where)
    elif isinstance(shape, MapOf):
        check(value, dict, where)
        for key, item in value.items():
            check(item, shape.shape, f"{where}.{key}")
    elif isinstance(shape, list):
        check(value, list, where)
        for index, item in enumerate(value):
            check(item, shape[0], f"{where}[{index}]")
    elif isinstance(shape, (set, re.Pattern)):
        check(value, str, where)
        if not (value in shape if isinstance(shape, set) else shape.fullmatch(value)):
            raise Violation(f"{where} cannot be {value!r}")
    elif type(value) is not shape:
        raise Violation(f"{where} must be {shape.__name__}, not {value!r}", code="MALFORMED_REQUEST")


def check_fields(value, fields, where):
    check(value, dict, where)
    if unknown := value.keys() - fields.keys():
        raise Violation(f"{where} has unknown fields {sorted(unknown)}")
    for name, shape in fields.items():
        if name in value:
            check(value[name], shape, f"{where}.{name}")
        elif isinstance(shape, Required):
            raise Violation(f"Missing required field: {where}.{name}")


def parse_query(query_string, fields):
    """The query's values, typed as `fields` says where they can be; `check` reports the rest."""
    found = parse_qs(query_string, keep_blank_values=True)
    return {name: typed(texts, fields.get(name)) for name, texts in found.items()}


def typed(texts, shape):
    if isinstance(shape, Required):
        return typed(texts, shape.shape)
    if isinstance(shape, list) or len(texts) > 1:
        return texts
    if shape is int and re.fullmatch(r"-?\d+", texts[0]):
        return int(texts[0])
    if shape is bool:
        return {"true": True, "false": False}.get(texts[0], texts[0])
    return texts[0]
