"""The workspace itself: finds the services, and takes each request through faults, checks and its route."""

import contextlib
import importlib
import itertools
import json
import math
import pkgutil
import threading
import traceback
from collections import defaultdict, deque
from functools import partial
from urllib.parse import unquote

from . import faults, services, shapes
from .clock import Clock
from .protocol import ApiError, Response, Service, Violation
from .server import Server
from .unconfirmed import Unconfirmed


def service_classes():
    for module in pkgutil.iter_modules(services.__path__):
        importlib.import_module(f"{services.__name__}.{module.name}")
    return Service.__subclasses__()


class Workspace:
    """Serves from construction until `stop()`, or the end of a `with` block. `tls` is a tls.Authority."""

    def __init__(self, speed=1, latency=0, tls=None, port=0, realistic=False):
        self.clock = Clock(speed)
        self.latency = latency  # of a round trip: half before handling, half after
        self.realistic = realistic  # compute takes as long to start as services/compute.py says
        self.unconfirmed = Unconfirmed()
        self.id = 1234567890123456
        self.page_size = math.inf  # lower it to make every listing page early
        self.rate_limited = True
        self.lock = threading.RLock()
        self.log = []
        self.violations = []
        self._ids = itertools.count(2**53 + 1, 2)  # odd, so that no double can hold one
        self._rules = []
        self._recent = defaultdict(deque)
        self._routes = []
        for service_class in service_classes():
            self._add(service_class(self))
        self._server = Server(self._answer, self.clock, tls and tls.server_context(), port)
        self.port = self._server.port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """From now on connections are refused."""
        if not self.clock.stopped.is_set():
            self.clock.stopped.set()
            self._server.stop()

    def new_id(self):
        return next(self._ids)

    def requests(self, pattern="*"):
        """The requests received so far that match, such as "runs/submit", faulted ones included."""
        return [request for request in list(self.log) if request.matches(pattern)]

    def inject(self, fault, on="*", **when):
        """Applies a fault from faults.py to matching requests, by default to the next one only. See faults.Rule."""
        rule = faults.Rule(fault, on, **when)
        self._rules.append(rule)
        return rule

    def before(self, hook, on="*", **when):
        """Calls `hook(request)` when a request has arrived but has had no effect yet."""
        return self.inject(faults.before(hook), on, **when)

    def after(self, hook, on="*", **when):
        """Calls `hook(request)` when a request has had its effect but has not been answered yet."""
        return self.inject(faults.after(hook), on, **when)

    def outage(self, seconds=math.inf, fault=faults.reset):
        """Fails every request from now, for that long or until the returned rule's `end()`."""
        until = self.clock.now() + seconds
        return self.inject(fault, times=math.inf, when=lambda request: request.at < until)

    def _add(self, service):
        setattr(self, service.name, service)
        for name, member in vars(type(service)).items():
            self._routes += [(route, getattr(service, name)) for route in getattr(member, "routes", [])]

    def _answer(self, request):
        self.clock.sleep(self.latency / 2)
        route, handler = self._find(request)
        request.query = shapes.parse_query(request.query_string, route.query if route else {})
        if request.headers.get_content_type() == "application/json":
            with contextlib.suppress(ValueError):
                request.json = json.loads(request.body.decode())
        with self.lock:
            request.at = self.clock.now()
            self.log.append(request)
        response = self._apply(list(self._rules), request, partial(self._handle, request, route, handler))
        self.clock.sleep(self.latency / 2)
        request.status = response.status
        return response

    def _find(self, request):
        for route, handler in self._routes:
            if route.method == request.method and (match := route.pattern.fullmatch(request.path)):
                return route, partial(handler, **{name: unquote(text) for name, text in match.groupdict().items()})
        return None, None

    def _apply(self, rules, request, handle):
        """Rules wrap one another, oldest outermost; one that a request never reaches does not count it."""
        for index, rule in enumerate(rules):
            with self.lock:
                fault = rule.pick(request)
            if fault:
                return fault(request, partial(self._apply, rules[index + 1 :], request, handle), self.clock)
        return handle()

    def _handle(self, request, route, handler):
        try:
            with self.lock:
                self._admit(request, route)
                reply = handler(request)
                if reply is None:
                    return Response()
                return reply if isinstance(reply, Response) else Response.of(reply)
        except ApiError as error:
            if isinstance(error, Violation):
                self.violations.append(f"{request.method} {request.path}: {error}")
            return error.response
        except Exception:
            self.violations.append(f"the fake itself failed on {request.path}:\n{traceback.format_exc()}")
            return Response(500)

    def _admit(self, request, route):
        if not route:
            raise Violation(f"No API found for '{request.method} {request.path}'", 404, "ENDPOINT_NOT_FOUND")
        if not route.public:
            request.user = self.auth.identify(request)
        if route.limit and self.rate_limited:
            self._count(route)
        shapes.check(request.query, route.query, "query")
        if route.body is None:
            if request.body and request.json != {}:
                raise Violation("This route takes no body", code="MALFORMED_REQUEST")
        elif route.body is not bytes:
            if request.json is None:
                raise Violation("The body must be UTF-8 JSON, sent as application/json", code="MALFORMED_REQUEST")
            shapes.check(request.json, route.body, "body")

    def _count(self, route):
        recent, now = self._recent[route.method, route.pattern], self.clock.now()
        while recent and recent[0] <= now - route.per:
            recent.popleft()
        if len(recent) >= route.limit:
            raise ApiError(429, "REQUEST_LIMIT_EXCEEDED", "Too many requests. Please wait a moment and try again.")
        recent.append(now)
