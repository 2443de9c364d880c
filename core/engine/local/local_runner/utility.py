"""The base of `dbutils` and its parts."""

from __future__ import annotations

from typing import NoReturn

from .job import unsupported


class Utility:
    """What a subclass lacks fails under its full name."""

    _name: str

    def __getattr__(self, attribute: str) -> NoReturn:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        raise unsupported(f"{self._name}.{attribute}")
