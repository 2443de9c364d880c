"""Talking to the workspace: retries, tokens that expire, secrets, TLS and proxies."""

import socket

import pytest

from support import Project
from workspace import CLIENT_ID, CLIENT_SECRET, FOREVER, TOKEN, Behaviour, Response, fails, faults
from workspace.proxy import Proxy
from workspace.tls import Authority

BRONZE = ("--layer", "bronze")
ALL = ["bronze/a", "bronze/b", "bronze/c"]
SERVICE_PRINCIPAL = {
    "DATABRICKS_TOKEN": None,
    "DATABRICKS_CLIENT_ID": CLIENT_ID,
    "DATABRICKS_CLIENT_SECRET": CLIENT_SECRET,
}


@pytest.fixture
def project_on(tmp_path, cli):
    """A project whose host is another workspace."""

    def make(workspace):
        cli.env["DATABRICKS_HOST"] = workspace.url
        project = Project(tmp_path / "other", cli, workspace, workspace.clusters.add("etl-shared"))
        project.publish(*ALL)
        return project

    return make


def following(workspace, request):
    """The next request for the same route, with the same query."""
    same = [each for each in workspace.requests(request.path) if each.query_string == request.query_string]
    return same[same.index(request) + 1]


def test_connections_are_reused(bronze, workspace):
    workspace.runs.default = Behaviour(seconds=2)
    bronze.run(*BRONZE).expect(0)
    before_the_first_submit = workspace.log[: workspace.log.index(workspace.requests("runs/submit")[0])]
    assert len({request.connection for request in workspace.log}) <= len(before_the_first_submit)
    assert len(workspace.log) > 2 * len(before_the_first_submit)


def test_requests_say_who_sends_them(bronze, workspace):
    bronze.run("bronze/a").expect(0)
    assert all(request.headers["User-Agent"].startswith("databricks-run/") for request in workspace.log)


def test_polls_outlast_every_passing_fault(bronze, workspace):
    troubles = [faults.error(), faults.html(503), faults.throttled(2), faults.reset, faults.stall]
    rule = workspace.inject(troubles, "runs/get")
    bronze.run(*BRONZE).expect(0)
    assert len(bronze.submits) == 3
    assert len(rule.hits) == len(troubles)


@pytest.mark.parametrize("route", ["clusters/get", "workspace/list", "runs/submit", "runs/get"])
@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_respected(bronze, workspace, route, status):
    rule = workspace.inject(faults.reply(status, headers={"Retry-After": 2}), route)
    bronze.run(*BRONZE).expect(0)
    assert following(workspace, rule.hits[0]).at - rule.hits[0].at >= 2


def test_retries_back_off(bronze, workspace):
    rule = workspace.inject(faults.error(), "runs/get", times=6)
    bronze.run("bronze/a").expect(0)
    assert rule.hits[-1].at - rule.hits[0].at >= 3


@pytest.mark.parametrize(
    "fault",
    [
        faults.reset,
        faults.lost_reply,
        faults.cut_off,
        faults.cut_json,
        faults.after_effect(faults.html(504)),
        faults.after_effect(faults.html(200)),
        faults.throttled(),
        faults.error(400, "INVALID_STATE", "ClusterNotReadyException: not yet"),
    ],
)
def test_a_resent_submit_has_the_same_token_and_runs_once(bronze, workspace, fault):
    workspace.inject(fault, "runs/submit", skip=1)
    bronze.run(*BRONZE).expect(0)
    assert len(bronze.submits) == 4 and bronze.submits[1] == bronze.submits[2]
    assert bronze.ran == ALL


def test_a_submit_answered_without_a_run_id_may_have_landed(bronze, workspace):
    workspace.inject(faults.after_effect(faults.reply(200, {})), "runs/submit")
    result = bronze.run("bronze/a")
    assert result.code in (0, 4), result.text
    assert len(workspace.runs.all) == 1


def test_a_refusal_after_a_lost_reply_does_not_mean_nothing_ran(bronze, workspace):
    workspace.inject([faults.lost_reply, faults.error(403, "PERMISSION_DENIED")], "runs/submit")
    result = bronze.run("bronze/a", "--json")
    assert (result.code, result.statuses["bronze/a"]) in [(0, "succeeded"), (4, "unknown")], result.text
    assert bronze.ran == ["bronze/a"]


@pytest.mark.speed(300)
def test_a_workspace_that_goes_down_under_a_submit_does_not_mean_nothing_ran(bronze, workspace):
    workspace.inject(faults.lost_reply, "runs/submit")
    workspace.after(lambda _: workspace.stop(), "runs/submit")
    assert bronze.run(*BRONZE, "--json").expect(4).statuses["bronze/a"] == "unknown"


@pytest.mark.speed(300)
def test_when_no_submit_is_ever_answered_the_outcome_is_unknown(bronze, workspace):
    workspace.inject(faults.lost_reply, "runs/submit", times=FOREVER)
    assert bronze.run(*BRONZE, "--json").expect(4).statuses["bronze/a"] == "unknown"
    assert bronze.ran == ["bronze/a"]


@pytest.mark.speed(300)
@pytest.mark.parametrize("fault", [faults.error(), faults.reset, faults.error(403, "PERMISSION_DENIED")])
def test_when_every_poll_fails_the_outcome_is_unknown(bronze, workspace, fault):
    workspace.inject(fault, "runs/get", times=FOREVER, when=lambda _: len(workspace.runs.all) == 2)
    result = bronze.run(*BRONZE, "--json").expect(4)
    _, run = workspace.runs.all
    assert list(result.statuses.values()) == ["succeeded", "unknown", "skipped"]
    assert result.json["notebooks"][1]["run_id"] == run.id
    assert result.json["notebooks"][1]["url"].startswith(workspace.url) and str(run.id) in result.err


@pytest.mark.speed(200)
def test_an_outage_after_the_first_submit_is_waited_out(bronze, workspace):
    workspace.after(lambda _: workspace.outage(300), "runs/submit")
    bronze.run(*BRONZE).expect(0)
    assert bronze.ran == ALL


@pytest.mark.speed(200)
def test_a_first_submit_that_is_throttled_for_minutes_is_waited_out(bronze, workspace):
    rule = workspace.inject(faults.throttled(100), "runs/submit", times=4)
    bronze.run("bronze/a").expect(0, "trying again for up to 10m")
    assert len(rule.hits) == 4 and bronze.ran == ["bronze/a"]


@pytest.mark.parametrize("fault", [faults.reset, faults.html(503), faults.html(200)])
def test_an_outage_before_the_first_submit_is_not_waited_out(bronze, workspace, fault):
    workspace.outage(fault=fault)
    bronze.run(*BRONZE).expect(3, "127.0.0.1")
    assert bronze.submits == [] and len(workspace.requests("clusters/get")) < 15


def test_a_refused_connection_names_the_host(bronze):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"http://127.0.0.1:{closed.getsockname()[1]}"
        bronze.set(host=host)
        bronze.run(*BRONZE, env={"DATABRICKS_HOST": host}).expect(3, host)


@pytest.mark.parametrize(
    "body",
    [
        {"error_code": "PERMISSION_DENIED", "message": "Source IP address is blocked"},
        {"error_code": 403, "message": "Source IP address is blocked"},
        {"error": "Source IP address is blocked"},
        {"detail": "Source IP address is blocked", "status": "403"},
        "PERMISSION_DENIED: Source IP address is blocked",
        "<html><body><pre>Source IP address is blocked</pre></body></html>",
    ],
)
def test_the_reason_is_found_in_every_error_shape(bronze, workspace, body):
    workspace.outage(fault=faults.reply(403, body))
    assert "<pre>" not in bronze.run(*BRONZE).expect(3, "Source IP address is blocked").text


@pytest.mark.parametrize("selection", [BRONZE, ("bronze/a",)])
def test_a_wrong_token_is_refused_without_retries(bronze, workspace, selection):
    bronze.run(*selection, env={"DATABRICKS_TOKEN": "dapi-revoked-token"}).expect(3, "Invalid access token")
    assert len(workspace.requests("clusters/get")) <= 1


@pytest.mark.parametrize(
    "refusal", [Response.of({"error_code": 401, "message": "Token expired"}, 401), Response(403, b"Invalid Token")]
)
def test_an_oauth_token_that_expires_mid_poll_is_replaced(bronze, workspace, refusal):
    workspace.auth.refusal = refusal
    workspace.before(lambda _: workspace.auth.expire(), "runs/get", skip=1)
    bronze.run(*BRONZE, env=SERVICE_PRINCIPAL).expect(0)
    assert len(workspace.auth.issued) == 2
    assert len(bronze.submits) == 3


def test_a_token_for_one_workspace_never_reaches_another(bronze, workspace, new_workspace):
    other = new_workspace()
    bronze.set(host=other.url)
    bronze.run(*BRONZE).expect(2, workspace.url, "DATABRICKS_HOST", other.url, "overlays/dev.yaml")
    assert other.log == workspace.log == []


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(bronze, workspace, new_workspace, status):
    other = new_workspace()
    workspace.outage(fault=faults.redirect(f"{other.url}/api/2.1/clusters/list", status))
    bronze.run(*BRONZE).expect(3, "redirect")
    assert other.log == []


@pytest.mark.parametrize("env", [{}, SERVICE_PRINCIPAL], ids=["token", "service principal"])
@pytest.mark.parametrize("options", [(), ("--json",)])
def test_secrets_are_neither_printed_nor_stored_even_when_echoed(bronze, workspace, env, options):
    def echo(request, handle, clock):
        secret = request.headers["Authorization"] + (CLIENT_SECRET if env else "")
        workspace.runs.script("bronze/b", fails(f"RuntimeError: {secret}"))
        return Response(502, f"upstream rejected {secret}".encode())

    workspace.inject(echo, "runs/get")
    result = bronze.run(*BRONZE, "-v", *options, env=env).expect(1, "runs/submit", "upstream rejected", "RuntimeError")
    stored = "".join(path.read_text(errors="replace") for path in bronze.root.parent.rglob("*") if path.is_file())
    for secret in (TOKEN, CLIENT_SECRET, *workspace.auth.issued):
        assert secret not in result.text + stored


def test_https_with_a_private_authority(new_workspace, project_on, authority):
    project = project_on(new_workspace(tls=authority))
    project.run(*BRONZE, env={"SSL_CERT_FILE": authority.certificate, **SERVICE_PRINCIPAL}).expect(0)
    assert project.ran == ALL


def test_an_untrusted_certificate_is_refused_with_the_fix(new_workspace, project_on, authority):
    project = project_on(new_workspace(tls=authority))
    project.run(*BRONZE).expect(3, "certificate", "SSL_CERT_FILE")
    assert project.workspace.log == []


def test_a_certificate_for_another_host_is_refused(new_workspace, project_on, tmp_path):
    authority = Authority(tmp_path, names="DNS:elsewhere.invalid")
    project = project_on(new_workspace(tls=authority))
    project.run(*BRONZE, env={"SSL_CERT_FILE": authority.certificate}).expect(3, "certificate")
    assert project.workspace.log == []


@pytest.mark.parametrize(("no_proxy", "tunnelled"), [(None, True), ("example.invalid,127.0.0.1", False)])
def test_https_proxy(new_workspace, project_on, authority, no_proxy, tunnelled):
    project = project_on(new_workspace(tls=authority))
    with Proxy(project.workspace) as proxy:
        env = {"SSL_CERT_FILE": authority.certificate, "HTTPS_PROXY": proxy.url, "NO_PROXY": no_proxy}
        project.run(*BRONZE, env=env).expect(0)
    assert bool(proxy.heads) == tunnelled
    assert all(head.startswith(f"CONNECT 127.0.0.1:{project.workspace.port} ") for head in proxy.heads)
    assert TOKEN not in "".join(proxy.heads)


def test_a_token_is_not_sent_to_a_proxy_in_the_clear(bronze, workspace):
    with Proxy(workspace) as proxy:
        bronze.run("bronze/a", env={"http_proxy": proxy.url, "ALL_PROXY": proxy.url}).expect(0)
    assert proxy.heads == []


@pytest.mark.speed(1)
def test_a_slow_workspace_is_waited_for_and_then_known_to_be_slow(cli, workspace):
    workspace.page_size = 1
    workspace.runs.record("first"), workspace.runs.record("second")
    workspace.inject([faults.delayed(11), faults.delayed(11), faults.delayed(6)], "runs/list")
    cli("runs", "list").expect(0, "first", "second")
    assert len(workspace.requests("runs/list")) == 3  # only the first page was asked for twice


@pytest.mark.speed(20)
def test_a_reply_that_drips_is_given_up(cli, workspace):
    workspace.inject(faults.dripping(200), "runs/list", times=FOREVER)
    cli("runs", "list").expect(3, "no answer in time")
    assert len(workspace.requests("runs/list")) == 2


def test_a_reply_of_countless_small_values_is_refused_unparsed(cli, workspace):
    body = b'{"runs":[' + b"1," * 2_000_000 + b"1]}"
    workspace.inject(faults.reply(200, body, {"Content-Type": "application/json"}), "runs/list", times=FOREVER)
    cli("runs", "list").expect(3, "limit of 1000000 values")
    assert cli("api", "get", "/api/2.2/jobs/runs/list").expect(0).out == body.decode() + "\n"
