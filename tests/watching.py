"""What the tests and the benchmark of `watch` share: reading events, sending webhooks and receiving posts."""

import base64
import http.client
import json
import re

from workspace.clock import Clock
from workspace.protocol import Response
from workspace.server import Server

PASSWORD = "correct horse:battery"
LISTENING = {"DATABRICKS_RUN_WEBHOOK_PASSWORD": PASSWORD}


def events(text):
    """The whole lines of JSON in a text."""
    return [json.loads(line) for line in text.split("\n")[:-1]]


def told(text):
    """Each event as its name and the id of its run or update."""
    return [(event["event"], event.get("run", event.get("update"))["id"]) for event in events(text)]


def ended_run(workspace, job, **options):
    """A run that has started and ended just now."""
    run = workspace.runs.record(job_id=job.id, **options)
    run.finish()
    return run


def listening_port(process):
    return int(process.wait_until(lambda: re.search(r"http://127\.0\.0\.1:(\d+)\n", process.err))[1])


def basic(user="databricks", password=PASSWORD):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


def send(port, payload, headers=None, method="POST"):
    """Sends a webhook to our own listener, and returns the status."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        body = json.dumps(payload) if isinstance(payload, dict) else payload
        connection.request(method, "/", body, basic() if headers is None else headers)
        return connection.getresponse().status
    finally:
        connection.close()


def webhook(run_id, event_type="jobs.on_success", **run):
    return {"event_type": event_type, "workspace_id": 1, "run": {"run_id": run_id, **run}, "job": {"job_id": 1}}


class Receiver:
    """Takes `--post`. `answer(request)` gives each reply."""

    def __init__(self):
        self.requests = []
        self.accepted = []
        self.answer = lambda request: Response(200, b"thanks")
        self.server = Server(self._receive, Clock(speed=1))
        self.url = f"http://127.0.0.1:{self.server.port}/hooks/secret-path"

    def _receive(self, request):
        self.requests.append(request)
        response = self.answer(request)
        if response.status < 300:
            self.accepted.append(json.loads(request.body))
        return response
