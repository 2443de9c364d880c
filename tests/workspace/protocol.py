"""What a service module is written with: requests, replies, errors, routes and paging."""

import base64
import json
import re
from dataclasses import dataclass, field
from email.message import Message
from fnmatch import fnmatchcase


@dataclass(eq=False)
class Request:
    method: str
    path: str  # as sent, still escaped
    query_string: str
    headers: Message
    body: bytes
    connection: int  # the same for requests that shared a socket
    at: float = 0  # when it arrived, in simulated seconds
    query: dict = field(default_factory=dict)  # typed by the route's shape
    json: object = None  # the parsed body, if it is JSON
    user: str | None = None
    status: int | None = None  # None until answered, and for a dropped connection

    def matches(self, pattern):
        """Whether this is, for example, "runs/get", "POST pipelines/*/updates" or "*"."""
        method, _, tail = pattern.rpartition(" ")
        return method in ("", self.method) and fnmatchcase(self.path, "*/" + tail.lstrip("/"))


@dataclass
class Response:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    send_only: int | None = None  # hang up after this many bytes of the body
    drip: tuple | None = None  # (bytes, seconds): the body goes out in pieces of that size, so far apart

    @classmethod
    def of(cls, document, status=200, headers=None):
        return cls(status, json.dumps(document).encode(), {"Content-Type": "application/json", **(headers or {})})


class Hangup(Exception):
    """Resets the connection instead of answering."""


class ApiError(Exception):
    """A refusal that a correct client can meet."""

    def __init__(self, status, code, message, **extra):
        super().__init__(message)
        self.response = Response.of({"error_code": code, "message": message, **extra}, status)


class Violation(ApiError):
    """A request that no correct client sends. It is refused, and fails the test."""

    def __init__(self, message, status=400, code="INVALID_PARAMETER_VALUE"):
        super().__init__(status, code, message)


class Service:
    """Subclasses hold a service's state and routes, and appear as `workspace.<name>`."""

    name: str

    def __init__(self, workspace):
        self.workspace = workspace


@dataclass
class Route:
    method: str
    pattern: re.Pattern
    query: dict
    body: object
    limit: int | None
    per: float
    public: bool


def route(method, path, *, query=None, body=None, limit=None, per=1, public=False):
    """Serves a method of a Service as `handler(request, **path_parameters)`, under the workspace's lock.

    In `path`, `{id}` is one segment and `{path...}` the rest. `query` and `body` are shapes (see shapes.py); with
    `body=bytes` the handler reads `request.body` itself. `limit` requests are allowed in `per` seconds.
    The handler returns a JSON document, a Response, or None for an empty reply.
    """
    pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", re.sub(r"\{(\w+)\.\.\.\}", r"(?P<\1>.*)", path))

    def decorate(handler):
        added = Route(method, re.compile(pattern), query or {}, body, limit, per, public)
        handler.routes = [*getattr(handler, "routes", []), added]
        return handler

    return decorate


def compact(document):
    """The API leaves out what is empty."""
    return {key: value for key, value in document.items() if value not in (None, [], {})}


def page(request, items, size):
    """The page of `items` that the request's page_token names, and the next token or None."""
    start = 0
    if token := request.query.get("page_token"):
        try:
            start = int(base64.b64decode(token, validate=True)[3:])
        except ValueError:
            raise Violation(f"Invalid page token {token!r}") from None
    end = start + size
    # The prefix encodes as "++//", so a client that forgets to escape the token is caught.
    following = base64.b64encode(b"\xfb\xef\xff%d" % end).decode() if end < len(items) else None
    return items[start:end], following
