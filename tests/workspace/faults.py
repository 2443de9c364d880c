"""What can go wrong with a request, for `Workspace.inject`.

A fault is a function `(request, handle, clock) -> Response`. The request takes effect only if it calls `handle()`.
"""

import itertools
import math
import random

from .protocol import Hangup, Response


class Rule:
    """Which requests get a fault.

    Of those that match `on` and `when(request)`, the first `skip` pass, and the next `times` are hit. A list of faults
    is used in turn, by default once each. With `rate`, that share is hit for ever, by seeded choice from the list.
    """

    def __init__(self, fault, on, *, skip=0, times=None, when=None, rate=None, seed=0):
        self.faults = fault if isinstance(fault, list) else [fault]
        self.turns = itertools.cycle(self.faults)
        self.on = on
        self.when = when
        self.skip = skip
        self.times = (len(self.faults) if rate is None else math.inf) if times is None else times
        self.rate = rate
        self.random = random.Random(seed)
        self.hits = []

    def end(self):
        self.times = 0

    def pick(self, request):
        if len(self.hits) >= self.times or not request.matches(self.on) or (self.when and not self.when(request)):
            return None
        if self.skip > 0:
            self.skip -= 1
            return None
        if self.rate is not None and self.random.random() >= self.rate:
            return None
        self.hits.append(request)
        return next(self.turns) if self.rate is None else self.random.choice(self.faults)


def reset(request, handle, clock):
    """The connection drops before the request has any effect."""
    raise Hangup


def lost_reply(request, handle, clock):
    """The request takes effect, and then the connection drops."""
    handle()
    raise Hangup


def stall(request, handle, clock):
    """The request has no effect, and the socket stays silent."""
    clock.sleep(math.inf)
    raise Hangup


def cut_off(request, handle, clock):
    """The request takes effect, and the connection closes halfway through the reply."""
    response = handle()
    response.send_only = len(response.body) // 2
    return response


def cut_json(request, handle, clock):
    """The request takes effect, and a complete HTTP reply holds half of the JSON."""
    response = handle()
    response.body = response.body[: len(response.body) // 2]
    return response


def delayed(seconds):
    """The request takes effect at once, and the reply comes late."""

    def fault(request, handle, clock):
        response = handle()
        clock.sleep(seconds)
        return response

    return fault


def dripping(per_second):
    """The request takes effect, and a megabyte of reply comes at so many bytes a second."""

    def fault(request, handle, clock):
        response = handle()
        response.body += b" " * 2**20
        response.drip = per_second, 1
        return response

    return fault


def reply(status, body=b"", headers=None):
    """Answers with this instead: a JSON document, text or bytes."""

    def fault(request, handle, clock):
        if isinstance(body, (bytes, str)):
            return Response(status, body.encode() if isinstance(body, str) else body, dict(headers or {}))
        return Response.of(body, status, headers)

    return fault


def error(status=500, code="INTERNAL_ERROR", message="The service failed to handle the request."):
    return reply(status, {"error_code": code, "message": message})


def throttled(retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": retry_after}
    return reply(429, {"error_code": "REQUEST_LIMIT_EXCEEDED", "message": "Too many requests."}, headers)


def html(status=503, reason="Service Unavailable"):
    page = f"<html><head><title>Error {status}</title></head><body><pre>{reason}</pre></body></html>"
    return reply(status, page, {"Content-Type": "text/html"})


def redirect(location="/login.html?error=private-link-validation-error", status=302):
    return reply(status, headers={"Location": location})


def after_effect(other):
    """The request takes effect, and is then answered by another fault, as by a gateway that gave up."""

    def fault(request, handle, clock):
        response = handle()
        return other(request, lambda: response, clock)

    return fault


def before(hook):
    def fault(request, handle, clock):
        hook(request)
        return handle()

    return fault


def after(hook):
    def fault(request, handle, clock):
        response = handle()
        hook(request)
        return response

    return fault


BAD_NETWORK = [reset, lost_reply, stall, cut_off, cut_json, throttled(1), error(), html(), after_effect(html(504))]
