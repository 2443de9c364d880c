"""`watch --exec`, `--post` and `--listen`."""

import contextlib
import json
import signal
import socket
import threading

import pytest

from support import wait_until
from watching import LISTENING, PASSWORD, Receiver, basic, ended_run, events, listening_port, send, told, webhook
from workspace import TOKEN, fails
from workspace.protocol import Response


@pytest.fixture
def job(workspace):
    return workspace.jobs.add("nightly")


@pytest.fixture
def watch(cli):
    """The arguments of a watcher that has had its first poll."""
    cli("watch", "--once", "--state", "watch.json").expect(0)
    return ["watch", "--state", "watch.json"]


@pytest.fixture
def receiver():
    receiver = Receiver()
    yield receiver
    receiver.server.stop()


@pytest.fixture
def listener(cli, workspace, job):
    """A watcher of the job that is past its first poll, and is a long way from its second."""
    process = cli.start("watch", "--job", job.id, "--listen", 0, "--interval", "1d", env=LISTENING)
    process.port = listening_port(process)
    process.wait_for("Watching job")
    return process


def connect(listener):
    return socket.create_connection(("127.0.0.1", listener.port), timeout=60)


def contents(path):
    return path.read_text() if path.exists() else ""


def test_a_command_gets_the_event_on_its_input_and_no_credential(cli, workspace, job, watch):
    ended_run(workspace, job, name="$(touch injected) `touch injected`\n" + "x" * 100_000)
    result = cli(*watch, "--once", "--exec", "cat > got; env > env; echo chatter", env=LISTENING).expect(0)
    assert contents(cli.cwd / "got") == result.out
    assert "chatter" in result.err
    environment = contents(cli.cwd / "env")
    assert "PATH=" in environment
    assert not any(text in environment for text in (TOKEN, PASSWORD, "runSucceeded"))
    assert not (cli.cwd / "injected").exists()


def test_a_failed_delivery_is_kept_for_the_next_run_and_repeats_nothing_else(cli, workspace, job, watch, receiver):
    runs = [ended_run(workspace, job) for _ in range(3)]
    deliver = ["--once", "--post", receiver.url, "--exec", "test -e mended && cat >> got"]
    first = cli(*watch, *deliver).expect(1, "--exec failed", "keeps 3 undelivered events")
    assert cli(*watch, "--once").expect(0, "until --exec is given again").out == ""
    (cli.cwd / "mended").touch()
    assert cli(*watch, *deliver).expect(0).out == ""
    assert cli(*watch, *deliver).expect(0).out == ""
    assert told(first.out) == [("runSucceeded", run.id) for run in runs]
    assert events(contents(cli.cwd / "got")) == receiver.accepted == events(first.out)


def test_an_event_that_is_never_taken_makes_way_and_is_kept(cli, workspace, job, watch, receiver):
    refused, *others = [ended_run(workspace, job) for _ in range(3)]
    receiver.answer = lambda request: Response(422 if str(refused.id).encode() in request.body else 200)
    for _ in range(8):
        cli(*watch, "--once", "--post", receiver.url).expect(1, "keeps 3 undelivered")
    cli(*watch, "--once", "--post", receiver.url).expect(1, "keeps 1 undelivered")
    receiver.answer = lambda request: Response(200)
    cli(*watch, "--once", "--post", receiver.url).expect(0)
    assert [event["run"]["id"] for event in receiver.accepted] == [run.id for run in (*others, refused)]


def test_a_command_that_hangs_holds_up_nothing_and_is_killed_with_its_children(cli, workspace, job, watch):
    first = ended_run(workspace, job)
    hang = "if mkfifo alive; then sleep 600 > alive & wait; else cat >> got; fi"
    process = cli.start(*watch, "--interval", 1, "--exec", hang, "--timeout", 20)
    process.wait_until((cli.cwd / "alive").exists)
    with open(cli.cwd / "alive") as held_open_by_the_grandchild:
        second = ended_run(workspace, job)
        process.wait_for(str(second.id))
        assert held_open_by_the_grandchild.read() == ""
    process.wait_for("killed after 20s")
    process.wait_until(lambda: len(told(contents(cli.cwd / "got"))) == 2)
    assert told(contents(cli.cwd / "got")) == [("runSucceeded", first.id), ("runSucceeded", second.id)]


def test_a_post_is_tried_until_it_is_taken_and_carries_no_credential(cli, workspace, job, watch, receiver):
    replies = [Response(500), Response(404), Response(302, headers={"Location": "/elsewhere"})]
    receiver.answer = lambda request: replies.pop(0) if replies else Response(204)
    for _ in range(2):
        ended_run(workspace, job)
    process = cli.start(*watch, "--post", f"{receiver.url}?key=hidden", "-v")
    process.wait_until(lambda: len(receiver.accepted) == 2)
    process.signal(signal.SIGTERM)
    result = process.wait().expect(143, "HTTP 500", "trying again in 1s")
    assert receiver.accepted == events(result.out)
    assert {(request.method, request.path) for request in receiver.requests} == {("POST", "/hooks/secret-path")}
    for request in receiver.requests:
        assert request.headers["Content-Type"] == "application/json"
        assert "Authorization" not in request.headers and TOKEN not in str(request.headers)
    assert not any(secret in result.text + contents(cli.cwd / "watch.json") for secret in ("secret-path", "hidden"))


def test_a_login_in_the_url_is_sent_and_never_shown(cli, workspace, job, receiver):
    ended_run(workspace, job)
    receiver.answer = lambda request: Response(401)
    result = cli("watch", "--test", "-v", "--post", receiver.url.replace("//", "//n8n:hunter2@")).expect(1, "HTTP 401")
    assert receiver.requests[0].headers["Authorization"] == basic("n8n", "hunter2")["Authorization"]
    assert "hunter2" not in result.text


@pytest.mark.speed(1)
@pytest.mark.parametrize("stop, deliveries", [(signal.SIGKILL, 2), (signal.SIGTERM, 1)])
def test_a_delivery_under_way_is_finished_or_repeated(cli, workspace, job, watch, receiver, stop, deliveries):
    def stop_it_first(request):
        if len(receiver.requests) == 1:
            started.wait()
            process.signal(stop)
        return Response(200)

    receiver.answer, started = stop_it_first, threading.Event()
    ended_run(workspace, job)
    process = cli.start(*watch, "--post", receiver.url)
    started.set()
    process.wait()
    assert cli(*watch, "--once", "--post", receiver.url).expect(0).out == ""
    assert len(receiver.requests) == deliveries


def test_polling_waits_while_too_much_is_undelivered(cli, workspace, job, watch):
    path = cli.cwd / "watch.json"
    saved = json.loads(path.read_text())
    path.write_text(json.dumps({**saved, "pending": {"exec": [{"event": "runFailed"}] * 10_000}}))
    run = ended_run(workspace, job)
    assert cli(*watch, "--once", "--exec", "false").expect(1, "not polling", "keeps 10000").out == ""
    assert told(cli(*watch, "--once").expect(0).out) == [("runSucceeded", run.id)]


def test_a_silent_receiver_is_given_up_on(cli, workspace, job):
    ended_run(workspace, job)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        cli("watch", "--test", "--post", url, "--timeout", 2).expect(1, "no answer in time", "1 event went undelivered")


def test_a_webhook_triggers_a_fetch_and_is_believed_in_nothing(workspace, job, listener):
    failed, last = ended_run(workspace, job, behaviour=fails(), listed=False), ended_run(workspace, job, listed=False)
    foreign = ended_run(workspace, workspace.jobs.add("other"))
    ancient = workspace.runs.record(job_id=job.id, end_time=workspace.clock.epoch_ms() - 60_000)
    task = last.attempts[0].id
    for run_id in (foreign.id, ancient.id, 404, task, failed.id, str(failed.id)):
        assert send(listener.port, webhook(run_id)) == 200
    assert send(listener.port, webhook(task, "jobs.on_failure", parent_run_id=last.id)) == 200
    listener.wait_until(lambda: len(told(listener.out)) == 2)
    assert told(listener.out) == [("runFailed", failed.id), ("runSucceeded", last.id)]
    assert len(workspace.requests("runs/list")) == 3


def test_polling_finds_what_no_webhook_named_and_repeats_nothing(cli, workspace, job, watch):
    process = cli.start(*watch, "--listen", "127.0.0.1:0", "--interval", 1, env=LISTENING)
    named = ended_run(workspace, job, listed=False)
    assert send(listening_port(process), webhook(named.id)) == 200
    process.wait_for(str(named.id))
    workspace.runs.reveal(named)
    unnamed = ended_run(workspace, job)
    process.wait_until(lambda: len(told(process.out)) == 2)
    assert told(process.out) == [("runSucceeded", named.id), ("runSucceeded", unnamed.id)]


def test_a_webhook_that_is_ahead_of_the_api_gets_a_second_look(workspace, job, listener):
    run = workspace.runs.record(job_id=job.id)
    workspace.after(lambda request: run.finish(), "runs/get")
    assert send(listener.port, webhook(run.id)) == 200
    assert listener.wait_until(lambda: told(listener.out)) == [("runSucceeded", run.id)]


def test_the_listener_refuses_what_is_not_an_authenticated_webhook(workspace, job, listener):
    run = ended_run(workspace, job)
    for headers in ({}, basic(password="wrong"), basic(password=PASSWORD + "x"), basic(user="other")):
        assert send(listener.port, None, headers) == 401
    assert send(listener.port, None, method="GET") == 405
    assert send(listener.port, None, {**basic(), "Content-Length": 65537}) == 413
    with pytest.raises(ConnectionError):
        send(listener.port, iter([b" " * 70_000, b'{"run": {"run_id": %d}}' % run.id]))
    for payload in ("", "not json", "[" * 5000, {}, webhook("1&job_id=2"), webhook(-1), webhook(2**63), webhook(1.5)):
        assert send(listener.port, payload) == 400
    assert workspace.requests("runs/get") == []
    assert send(listener.port, webhook(run.id)) == 200
    listener.wait_for("runSucceeded")
    listener.signal(signal.SIGINT)
    assert PASSWORD not in listener.wait().expect(130).text


def test_idle_and_trickling_connections_are_closed(listener):
    def is_closed(connection):
        try:
            connection.send(b"x")
        except ConnectionError:
            return True
        return False

    with connect(listener) as idle, connect(listener) as trickling:
        trickling.send(b"POST /")
        wait_until(lambda: is_closed(trickling))
        assert idle.recv(1) == b""
    assert send(listener.port, "") == 400


@pytest.mark.speed(1)
def test_connections_past_the_limit_are_not_served(listener):
    with contextlib.ExitStack() as stack:
        first, *_, extra = [stack.enter_context(connect(listener)) for _ in range(129)]
        extra.settimeout(0.5)
        with contextlib.suppress(ConnectionError, TimeoutError):  # it is hung up on, or left waiting
            extra.send(b"GET / HTTP/1.0\r\n\r\n")
            assert extra.recv(100) == b""
        first.send(b"GET / HTTP/1.0\r\n\r\n")
        assert b" 401 " in first.recv(100)


def test_listening_needs_a_password_and_a_free_port(cli):
    cli("watch", "--listen", 0).expect(2, "DATABRICKS_RUN_WEBHOOK_PASSWORD")
    cli("watch", "--listen", "65536", env=LISTENING).expect(2, "PORT or HOST:PORT")
    cli("watch", "--listen", 0, "--pipeline", "p", env=LISTENING).expect(2, "jobs only")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        cli("watch", "--listen", taken.getsockname()[1], env=LISTENING).expect(3, "cannot listen on")
