"""Declarative pipelines, their updates and their event logs. An update's state and events follow from the clock."""

import operator
import re
import uuid
from datetime import UTC, datetime
from fnmatch import fnmatchcase

from ..protocol import ApiError, Service, Violation, compact, page, route
from ..simulation import FOREVER
from .auth import USER

PAGING = {"max_results": int, "page_token": str}
LISTING = {**PAGING, "filter": str, "order_by": [str]}
START = {
    "cause": {"API_CALL", "USER_ACTION"},
    "full_refresh": bool,
    "refresh_selection": [str],
    "full_refresh_selection": [str],
    "reset_checkpoint_selection": [str],
    "validate_only": bool,
}
COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}
EXCEPTION = {
    "class_name": "org.apache.spark.sql.AnalysisException",
    "message": "[TABLE_OR_VIEW_NOT_FOUND] The table `raw`.`orders` cannot be found.",
    "error_class": "TABLE_OR_VIEW_NOT_FOUND",
    "sql_state": "42P01",
    "stack": [{"declaring_class": "orders", "method_name": "load", "file_name": "orders.py", "line_number": 12}],
}


def iso(epoch_ms):
    return datetime.fromtimestamp(epoch_ms / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def condition(clause):
    """One clause of an event filter, as a test of an event."""
    if match := re.fullmatch(r"level in \((.*)\)", clause, re.IGNORECASE):
        return lambda event: event["level"] in re.findall(r"'(\w+)'", match[1])
    if match := re.fullmatch(r"(level|id|update_id) *= *'([\w-]+)'", clause):
        return lambda event: {**event, **event["origin"]}.get(match[1]) == match[2]
    if match := re.fullmatch(r"timestamp *([<>]=?|=) *'([\dT:.-]+Z)'", clause):
        time = datetime.fromisoformat
        return lambda event: COMPARISONS[match[1]](time(event["timestamp"]), time(match[2]))
    raise Violation(f"Unsupported filter: {clause}")


class Update:
    """Its moments are in simulated seconds."""

    def __init__(self, pipeline, created, seconds, result, exceptions, options):
        self.id = str(uuid.uuid4())
        self.pipeline = pipeline
        self.clock = pipeline.workspace.clock
        self.created = created
        self.running = created + min(seconds / 2, 0.1)
        self.ended = created + seconds
        self.result = result
        self.exceptions = exceptions
        self.options = options

    @property
    def timeline(self):
        """The (moment, state) pairs so far."""
        steps = [(self.created, "WAITING_FOR_RESOURCES"), (self.running, "RUNNING")]
        steps = [step for step in steps if step[0] <= self.ended] + [(self.ended, self.result)]
        return [step for step in steps if step[0] <= self.clock.now()]

    @property
    def state(self):
        return self.timeline[-1][1]

    @property
    def active(self):
        return self.clock.now() < self.ended

    def finish(self, result=None):
        if self.active:
            self.ended, self.result = self.clock.now(), result or self.result

    def document(self):
        ids = {"pipeline_id": self.pipeline.id, "update_id": self.id}
        created = self.clock.epoch_ms(self.created)
        return {**ids, "state": self.state, "cause": "API_CALL", "creation_time": created, **self.options}

    def events(self):
        yield self._event(self.created, "create_update", "Update started by API_CALL.", {"cause": "API_CALL"})
        for at, state in self.timeline:
            event = self._event(at, "update_progress", f"Update {self.id[:6]} is {state}.", {"state": state})
            if state == "FAILED":
                event.update(level="ERROR", error={"fatal": True, "exceptions": self.exceptions})
            yield event

    def _event(self, at, kind, message, details):
        return {
            "id": str(uuid.uuid5(uuid.UUID(self.id), message)),
            "timestamp": iso(self.clock.epoch_ms(at)),
            "level": "INFO",
            "event_type": kind,
            "message": message,
            "origin": {"pipeline_id": self.pipeline.id, "pipeline_name": self.pipeline.name, "update_id": self.id},
            "details": {kind: details},
        }


class Pipeline:
    """`seconds`, `result` and `exceptions` say how its next updates go."""

    def __init__(self, workspace, name, spec):
        self.workspace = workspace
        self.id = str(uuid.uuid4())
        self.name = name
        self.url = f"{workspace.url}/pipelines/{self.id}?o={workspace.id}"
        self.spec = {"id": self.id, "name": name, **spec}
        self.seconds, self.result, self.exceptions = 0.2, "COMPLETED", [EXCEPTION]
        self.updates = []
        self.other_events = []

    def start(self, seconds=None, result=None, *, created_ms=None, **options):
        """Adds an update, also in the past. With `seconds=FOREVER` it goes on until its `finish()`."""
        clock = self.workspace.clock
        created = clock.now() if created_ms is None else clock.moment(created_ms)
        seconds = self.seconds if seconds is None else seconds
        with self.workspace.lock:
            self.updates.append(Update(self, created, seconds, result or self.result, self.exceptions, options))
            return self.updates[-1]

    def hold(self):
        self.seconds = FOREVER

    @property
    def active(self):
        return next((update for update in self.updates if update.active), None)

    @property
    def newest_first(self):
        return sorted(self.updates, key=lambda update: update.created, reverse=True)

    def events(self):
        events = [event for update in self.updates for event in update.events()] + self.other_events
        return sorted(events, key=lambda event: event["timestamp"])

    def document(self):
        latest = [update.document() for update in self.newest_first[:5]]
        latest = [
            {key: u[key] for key in ("update_id", "state")} | {"creation_time": iso(u["creation_time"])} for u in latest
        ]
        state = "RUNNING" if self.active else "IDLE"
        fields = {"pipeline_id": self.id, "name": self.name, "state": state, "creator_user_name": USER}
        return compact({**fields, "latest_updates": latest})


class Pipelines(Service):
    name = "pipelines"

    def __init__(self, workspace):
        super().__init__(workspace)
        self.all = {}
        self._searches = {}  # an event page's token carries its query

    def add(self, name, **spec):
        pipeline = Pipeline(self.workspace, name, spec)
        self.all[pipeline.id] = pipeline
        return pipeline

    def find(self, pipeline_id):
        if pipeline_id not in self.all:
            raise ApiError(404, "RESOURCE_DOES_NOT_EXIST", f"The specified pipeline {pipeline_id} was not found.")
        return self.all[pipeline_id]

    def _page(self, request, items, most):
        size = request.query.get("max_results", 25)
        if not 0 < size <= most:
            raise Violation(f"max_results must be from 1 to {most}")
        return page(request, items, min(size, self.workspace.page_size))

    @route("GET", "/api/2.0/pipelines", query=LISTING, limit=150)
    def list_pipelines(self, request):
        like = re.fullmatch(r"name LIKE '([^']*)'", request.query.get("filter", "name LIKE '%'"))
        if not like:
            raise Violation(f"Unsupported filter: {request.query['filter']}")
        pattern = like[1].replace("%", "*").replace("_", "?")
        pipelines, token = self._page(request, [p for p in self.all.values() if fnmatchcase(p.name, pattern)], 100)
        return compact({"statuses": [pipeline.document() for pipeline in pipelines], "next_page_token": token})

    @route("GET", "/api/2.0/pipelines/{pipeline_id}", limit=150)
    def get(self, request, pipeline_id):
        pipeline = self.find(pipeline_id)
        return {**pipeline.document(), "spec": pipeline.spec}

    @route("POST", "/api/2.0/pipelines/{pipeline_id}/updates", body=START, limit=50)
    def start_update(self, request, pipeline_id):
        pipeline = self.find(pipeline_id)
        if active := pipeline.active:
            message = f"An active update '{active.id}' already exists for pipeline '{pipeline.id}'."
            raise ApiError(409, "INVALID_STATE_TRANSITION", message)
        return {"update_id": pipeline.start(**request.json).id}

    @route("POST", "/api/2.0/pipelines/{pipeline_id}/stop", limit=50)
    def stop(self, request, pipeline_id):
        if active := self.find(pipeline_id).active:
            active.ended, active.result = min(active.ended, self.workspace.clock.now() + 0.5), "CANCELED"
        return {}

    @route("GET", "/api/2.0/pipelines/{pipeline_id}/updates", query=PAGING, limit=150)
    def list_updates(self, request, pipeline_id):
        updates, token = self._page(request, self.find(pipeline_id).newest_first, 100)
        return compact({"updates": [update.document() for update in updates], "next_page_token": token})

    @route("GET", "/api/2.0/pipelines/{pipeline_id}/updates/{update_id}", limit=150)
    def get_update(self, request, pipeline_id, update_id):
        for update in self.find(pipeline_id).updates:
            if update.id == update_id:
                return {"update": update.document()}
        raise ApiError(404, "RESOURCE_DOES_NOT_EXIST", f"The specified update {update_id} was not found.")

    @route("GET", "/api/2.0/pipelines/{pipeline_id}/events", query=LISTING, limit=150)
    def list_events(self, request, pipeline_id):
        query = request.query
        if "page_token" in query:
            if query.keys() - PAGING.keys():
                raise Violation("page_token may be combined only with max_results")
            search, _, query["page_token"] = query["page_token"].partition(".")
            if search not in self._searches:
                raise Violation("Invalid page token")
        else:
            search = uuid.uuid4().hex
            self._searches[search] = self._search(self.find(pipeline_id), query)
        events, token = self._page(request, self._searches[search], 1000)
        return compact({"events": events, "next_page_token": token and f"{search}.{token}"})

    def _search(self, pipeline, query):
        order = query.get("order_by", ["timestamp desc"])
        if order not in (["timestamp asc"], ["timestamp desc"]):
            raise Violation(f"Unsupported order {order}")
        tests = [condition(clause.strip()) for clause in query["filter"].split(" AND ")] if "filter" in query else []
        events = [event for event in pipeline.events() if all(test(event) for test in tests)]
        return events if order == ["timestamp asc"] else events[::-1]
