"""A stateful, strict stand-in for a Databricks workspace, served on loopback.

Durations are in simulated seconds, which pass `speed` times faster than real ones; timestamps in replies are real.
Each module in services/ adds routes and an attribute, such as `workspace.runs`.
"""

from . import faults
from .core import Workspace
from .export_page import Cell
from .protocol import ApiError, Request, Response
from .services.auth import CLIENT_ID, CLIENT_SECRET, TOKEN, USER
from .simulation import FOREVER, Behaviour, fails

__all__ = [
    "CLIENT_ID",
    "CLIENT_SECRET",
    "FOREVER",
    "TOKEN",
    "USER",
    "ApiError",
    "Behaviour",
    "Cell",
    "Request",
    "Response",
    "Workspace",
    "fails",
    "faults",
]
