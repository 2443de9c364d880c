"""Logins that fetch a token: OAuth, OIDC, Azure and other tools' sessions, against stand-ins on loopback."""

import base64
import json
import math
import os
import signal
import sys
from urllib.parse import parse_qsl

import pytest

from workspace import CLIENT_ID, CLIENT_SECRET, TOKEN, USER, Behaviour, Response, faults
from workspace.services.auth import ACCOUNT_ID

AZURE_DATABRICKS = "2ff814a6-3304-4ab8-85cb-cd0e6f879c1d"
EXCHANGE = {
    "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
    "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
    "scope": "all-apis",
}


@pytest.fixture
def shop(project, cli):
    """A project with one notebook, and no personal token."""
    del cli.env["DATABRICKS_TOKEN"]
    project.publish("bronze/a")
    return project


@pytest.fixture
def oauth(shop, cli):
    cli.env.update(DATABRICKS_CLIENT_ID=CLIENT_ID, DATABRICKS_CLIENT_SECRET=CLIENT_SECRET)
    return shop


def serve(server, on, answer):
    """Answers those requests with the document that `answer(request)` gives."""
    server.inject(lambda request, *_: Response.of(answer(request)), on, times=math.inf)


def form(request):
    return dict(parse_qsl(request.body.decode()))


def forms(server, on="oidc/v1/token"):
    return [form(request) for request in server.requests(on)]


def expire_during_the_run(workspace):
    workspace.runs.script("bronze/a", Behaviour(seconds=3))
    workspace.before(lambda _: workspace.auth.expire(), "runs/get")


@pytest.fixture
def federated(shop, workspace):
    serve(workspace, "oidc/v1/token", lambda _: workspace.auth.issue(CLIENT_ID))
    return shop


@pytest.fixture
def tool(cli, tmp_path):
    """Puts a program on PATH that prints a document, and returns a function that gives its calls."""
    folder, log = tmp_path / "bin", tmp_path / "calls"
    folder.mkdir()
    cli.env["PATH"] = f"{folder}{os.pathsep}{cli.env['PATH']}"

    def install(name, document, failure=None):
        (folder / name).write_text(
            f"#!{sys.executable}\nimport json, os, sys\n"
            f"print(json.dumps([sys.argv[1:], dict(os.environ)]), file=open({str(log)!r}, 'a'))\n"
            f"print({json.dumps(document)!r})\nsys.exit({failure!r})\n"
        )
        (folder / name).chmod(0o755)
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    return install


def test_a_service_principal_gets_one_token_for_all_requests(shop, workspace):
    shop.write("config/credentials.yaml", f"databricks: {{client_id: {CLIENT_ID}, client_secret: {CLIENT_SECRET}}}\n")
    text = shop.run("--layer", "bronze", "-v").expect(0).text
    (token,) = workspace.auth.issued
    assert token not in text and CLIENT_SECRET not in text
    assert {request.user for request in workspace.requests("api/*")} == {CLIENT_ID}


@pytest.mark.parametrize("refusal", [Response.of({"error": "expired"}, 401), Response(403, b"Invalid Token")])
def test_a_token_that_expires_mid_poll_is_replaced_and_the_same_run_followed(oauth, workspace, refusal):
    workspace.auth.refusal = refusal
    expire_during_the_run(workspace)
    oauth.run("bronze/a").expect(0)
    assert len(workspace.auth.issued) == 2
    assert len(workspace.requests("runs/submit")) == 1


def test_a_token_is_renewed_before_it_ends(oauth, workspace):
    # The tokens outlast what they claim, so only the client's own clock can have asked for another.
    serve(workspace, "oidc/v1/token", lambda _: {**workspace.auth.issue(CLIENT_ID), "expires_in": "6"})
    workspace.runs.script("bronze/a", Behaviour(seconds=10))
    oauth.run("bronze/a").expect(0)
    assert len(workspace.auth.issued) > 1
    assert {request.status for request in workspace.log if ".deploy" not in request.query_string} == {200}


def test_a_failed_early_renewal_leaves_the_old_token_in_use(oauth, workspace):
    workspace.inject(faults.error(), "oidc/v1/token", skip=1, times=math.inf)
    serve(workspace, "oidc/v1/token", lambda _: {**workspace.auth.issue(CLIENT_ID), "expires_in": 2})
    workspace.runs.script("bronze/a", Behaviour(seconds=5))
    oauth.run("bronze/a").expect(0)
    assert len(workspace.requests("oidc/v1/token")) > len(workspace.auth.issued) == 1


def test_a_token_endpoint_that_stumbles_is_asked_again(oauth, workspace):
    workspace.inject([faults.reset, faults.html()], "oidc/v1/token")
    oauth.run("bronze/a").expect(0)
    assert len(workspace.requests("oidc/v1/token")) == 3


def test_requests_that_wait_for_a_failing_login_share_its_attempts(oauth, workspace):
    names = [f"bronze/n{number}" for number in range(15)]
    workspace.inject(faults.error(), "oidc/v1/token", times=math.inf)
    oauth.run(*names).expect(3, "oidc/v1/token")
    assert len(workspace.requests("oidc/v1/token")) < 2 * len(names)


@pytest.mark.speed(1)
def test_missing_permissions_cause_no_storm_of_renewals(oauth, workspace):
    names = [f"bronze/n{number}" for number in range(60)]
    oauth.publish(*names)
    workspace.inject(faults.error(403, "PERMISSION_DENIED", "no"), "workspace/get-status", times=math.inf)
    oauth.run(*names, "--dry-run")
    assert len(workspace.requests("workspace/get-status")) >= 60
    assert len(workspace.auth.issued) < 10


def test_a_wrong_secret_is_tried_once_and_hidden_even_if_echoed(oauth, workspace):
    basic = base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
    echo = faults.reply(401, {"error": "invalid_client", "error_description": f"bad {CLIENT_SECRET} in {basic}"})
    workspace.inject(echo, "oidc/v1/token", times=math.inf)
    text = oauth.run("--layer", "bronze", "-v").expect(3, "cannot log in", "DATABRICKS_CLIENT_SECRET", "expired").text
    assert CLIENT_SECRET not in text and basic not in text
    assert len(workspace.requests("oidc/v1/token")) == 1


def test_a_token_endpoint_on_another_host_gets_no_secret(oauth, workspace, new_workspace):
    other = new_workspace()
    serve(workspace, "oauth-authorization-server", lambda _: {"token_endpoint": f"{other.url}/oidc/v1/token"})
    oauth.run("bronze/a").expect(3, other.url, "no secret was sent")
    assert other.log == []


@pytest.mark.parametrize("reply", [{}, {"access_token": "abcdefgh\r\nX-Extra: 1"}])
def test_a_reply_without_a_usable_token_is_refused(oauth, workspace, reply):
    serve(workspace, "oidc/v1/token", lambda _: reply)
    oauth.run("bronze/a").expect(3, "no usable token")
    assert workspace.requests("api/*") == []


def test_oidc_from_a_variable(federated, workspace):
    federated.run("bronze/a", env={"DATABRICKS_OIDC_TOKEN": "first.json.web-token"}).expect(0)
    renamed = {"DATABRICKS_OIDC_TOKEN_ENV": "CI_JWT", "CI_JWT": "second.json.web-token"}
    federated.run("bronze/a", env={**renamed, "DATABRICKS_CLIENT_ID": CLIENT_ID}).expect(0)
    assert forms(workspace) == [
        {**EXCHANGE, "subject_token": "first.json.web-token"},
        {**EXCHANGE, "subject_token": "second.json.web-token", "client_id": CLIENT_ID},
    ]
    assert all("Authorization" not in request.headers for request in workspace.requests("oidc/*"))


def test_oidc_from_a_file_that_is_rotated(federated, workspace, tmp_path):
    path = tmp_path / "jwt"
    path.write_text("first.json.web-token\n")
    workspace.after(lambda _: path.write_text("second.json.web-token\n"), "runs/submit")
    expire_during_the_run(workspace)
    federated.run("bronze/a", env={"DATABRICKS_OIDC_TOKEN_FILEPATH": path}).expect(0)
    assert [sent["subject_token"] for sent in forms(workspace)] == ["first.json.web-token", "second.json.web-token"]


@pytest.mark.parametrize("audience", [None, "my audience"])
def test_oidc_from_github(federated, workspace, new_workspace, audience):
    github = new_workspace()
    serve(github, "id-token", lambda _: {"value": f"json.web-token.{len(github.log)}"})
    expire_during_the_run(workspace)
    variables = {
        "DATABRICKS_CLIENT_ID": CLIENT_ID,
        "DATABRICKS_TOKEN_AUDIENCE": audience,
        "ACTIONS_ID_TOKEN_REQUEST_URL": f"{github.url}/id-token?api-version=2.0",
        "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "token-of-the-job",
    }
    federated.run("bronze/a", env=variables).expect(0)
    query = {"api-version": "2.0", "audience": audience or f"{workspace.url}/oidc/v1/token"}
    assert dict(parse_qsl(github.log[0].query_string)) == query
    assert github.log[0].headers["Authorization"] == "Bearer token-of-the-job"
    assert [sent["subject_token"] for sent in forms(workspace)] == ["json.web-token.1", "json.web-token.2"]


def test_github_oidc_names_the_missing_permission(shop):
    shop.run("bronze/a", env={"DATABRICKS_AUTH_TYPE": "github-oidc"}).expect(2, "id-token: write")


def test_an_azure_service_principal(shop, workspace, new_workspace):
    def issue(request):
        if form(request)["resource"] == AZURE_DATABRICKS:
            return {**workspace.auth.issue(CLIENT_ID), "expires_in": "3599"}
        return {"access_token": "management-token", "expires_in": "3599"}

    entra = new_workspace()
    serve(entra, "my-tenant/oauth2/token", issue)
    expire_during_the_run(workspace)
    variables = {"ARM_CLIENT_ID": CLIENT_ID, "ARM_CLIENT_SECRET": "s3cret&=+~value", "ARM_TENANT_ID": "my-tenant"}
    variables.update(AZURE_AUTHORITY_HOST=entra.url, DATABRICKS_AUTH_TYPE="azure-client-secret")
    shop.run("bronze/a", env=variables).expect(0)
    assert forms(entra, "token")[1] == {
        "grant_type": "client_credentials",
        "client_id": CLIENT_ID,
        "client_secret": "s3cret&=+~value",
        "resource": AZURE_DATABRICKS,
    }
    assert {request.headers["X-Databricks-Azure-SP-Management-Token"] for request in workspace.log} == {
        "management-token"
    }


def test_a_session_of_the_databricks_cli(shop, cli, workspace, new_workspace, tool):
    token = workspace.auth.issue(USER)["access_token"]
    calls = tool("databricks", {"access_token": token, "expiry": "2099-01-01T01:00:00.123456789+01:00"})
    (cli.home / ".databrickscfg").write_text(f"[mine]\nhost = {workspace.url}\nauth_type = databricks-cli\n")
    assert token not in shop.run("bronze/a", "-v").expect(0).text
    shop.write("config/credentials.yaml", "databricks:\n  token: ${MY_TOKEN}\n")
    others = {"DATABRICKS_HOST": new_workspace().url, "DATABRICKS_TOKEN": "of-someone-else", "MY_TOKEN": "unused"}
    shop.run("bronze/a", "--profile", "mine", env=others).expect(0)
    assert [arguments for arguments, _ in calls()] == [["auth", "token", "--profile", "mine"]] * 2
    assert [name for name in others if name in calls()[1][1]] == []


def test_a_session_of_the_azure_cli(shop, workspace, tool):
    calls = tool("az", {"accessToken": workspace.auth.issue(USER)["access_token"], "expires_on": 4_000_000_000})
    shop.run("bronze/a", env={"DATABRICKS_AUTH_TYPE": "azure-cli", "ARM_TENANT_ID": "mine"}).expect(0)
    ((arguments, _),) = calls()
    assert " ".join(arguments) == f"account get-access-token --resource {AZURE_DATABRICKS} --output json --tenant mine"


def test_the_azure_cli_is_the_last_resort_for_an_azure_host_only(cli, tool):
    tool("az", {})
    for host, chosen in (("adb-1.2.azuredatabricks.net", True), ("azuredatabricks.net.invalid", False)):
        result = cli("config", env={"DATABRICKS_HOST": host, "DATABRICKS_TOKEN": None}).expect(0)
        assert ("azure-cli" in result.out) == chosen


@pytest.mark.parametrize(
    ("name", "login", "fix"),
    [("databricks", "databricks-cli", "databricks auth login"), ("az", "azure-cli", "az login")],
)
def test_a_tool_that_is_logged_out_or_missing_gets_its_fix(shop, cli, tool, name, login, fix):
    tool(name, {"access_token": "never-to-be-shown"}, failure="the session has ended")
    result = shop.run("bronze/a", env={"DATABRICKS_AUTH_TYPE": login}).expect(3, "the session has ended", fix)
    assert "never-to-be-shown" not in result.text
    shop.run("bronze/a", env={"DATABRICKS_AUTH_TYPE": login, "PATH": cli.home}).expect(3, f"cannot run `{name}`", fix)


@pytest.fixture
def hanging(shop, cli, tmp_path):
    """A Databricks CLI that never answers. It is the file in which that one writes its process id."""
    program, mark = tmp_path / "databricks", tmp_path / "pid"
    program.write_text(f"#!/bin/sh\necho $$ > '{mark}.new'; mv '{mark}.new' '{mark}'; exec sleep 100\n")
    program.chmod(0o755)
    cli.env.update(DATABRICKS_AUTH_TYPE="databricks-cli", DATABRICKS_CLI_PATH=program)
    return mark


@pytest.mark.speed(1)
def test_a_signal_ends_a_tool_that_hangs(shop, hanging):
    run = shop.start("bronze/a")
    run.wait_until(hanging.exists)
    run.signal(signal.SIGTERM)
    run.wait().expect(143)
    with pytest.raises(ProcessLookupError):
        os.kill(int(hanging.read_text()), 0)


@pytest.mark.speed(100)
def test_a_tool_that_hangs_is_given_up_on(shop, hanging):
    shop.run("bronze/a").expect(3, "no answer within a minute")


def test_a_scoped_secret_is_told_to_name_its_scopes(oauth, workspace):
    workspace.auth.scopes = {"jobs", "workspace"}
    assert "expired" not in oauth.run("bronze/a").expect(3, "'all-apis'", "DATABRICKS_SCOPES").text
    oauth.run("bronze/a", env={"DATABRICKS_SCOPES": "jobs, workspace,jobs"}).expect(0)
    assert forms(workspace)[-1]["scope"] == "jobs workspace"


def test_a_group_is_assumed_or_else_refused(oauth, workspace):
    group = {"DATABRICKS_GROUP_ID": "77"}
    oauth.run("bronze/a", env=group).expect(0)
    serve(workspace, "oidc/v1/token", lambda _: workspace.auth.issue(CLIENT_ID))
    others = {**group, "DATABRICKS_CLIENT_SECRET": None}
    oauth.run("bronze/a", env={**others, "DATABRICKS_OIDC_TOKEN": "a.jwt.token"}).expect(0)
    assert [each["assume_group"] for each in forms(workspace)] == ["77", "77"]
    write_profile(oauth.cli, workspace, token=TOKEN)
    oauth.run("bronze/a", env={**others, "DATABRICKS_CLIENT_ID": None}).expect(2, "pat login cannot act as a group")


def write_profile(cli, workspace, **keys):
    lines = "".join(f"{key} = {value}\n" for key, value in {"host": workspace.url, **keys}.items())
    (cli.home / ".databrickscfg").write_text(f"[DEFAULT]\n{lines}")


@pytest.mark.parametrize("place", ["profile", "credentials.yaml"])
def test_scopes_stand_beside_their_secret(shop, cli, workspace, place):
    workspace.auth.scopes = {"jobs", "workspace"}
    keys = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET, "scopes": "jobs,workspace"}
    if place == "profile":
        write_profile(cli, workspace, **keys)
    else:
        shop.write("config/credentials.yaml", json.dumps({"databricks": keys}))
    shop.run("bronze/a").expect(0)


@pytest.mark.parametrize("place", ["host", "variables"])
def test_a_unified_host_with_a_workspace_id_that_is_no_number(oauth, workspace, place):
    workspace.auth.unified_id = "Ws-7f3A"
    if place == "host":
        oauth.set(host=f"{workspace.url}/jobs?w=Ws-7f3A&a={ACCOUNT_ID}")
    env = {"DATABRICKS_WORKSPACE_ID": "Ws-7f3A", "DATABRICKS_ACCOUNT_ID": ACCOUNT_ID} if place == "variables" else {}
    oauth.run("bronze/a", env=env).expect(0)
    assert len(workspace.requests(f"oidc/accounts/{ACCOUNT_ID}/v1/token")) == 1


def test_a_unified_host_asks_for_the_account(oauth, workspace):
    workspace.auth.unified_id = "1"
    oauth.run("bronze/a").expect(2, "DATABRICKS_ACCOUNT_ID")


@pytest.mark.parametrize("fault", [faults.error(404, "NOT_FOUND"), faults.html(200), faults.redirect(), faults.error()])
def test_a_host_that_does_not_describe_itself_has_the_usual_login(oauth, workspace, fault):
    workspace.inject(fault, "databricks-config", times=math.inf)
    oauth.run("bronze/a").expect(0)


@pytest.mark.parametrize("key", ["databricks_id_token_filepath", "oidc_token_filepath", "oidc_token_env"])
def test_a_profile_names_its_id_token_as_either_sdk_does(federated, cli, workspace, tmp_path, key):
    (tmp_path / "jwt").write_text("an-id-token\n")
    write_profile(cli, workspace, **{key: "CI_JWT" if key == "oidc_token_env" else tmp_path / "jwt"})
    federated.run("bronze/a", env={"CI_JWT": "an-id-token"}).expect(0)
    assert forms(workspace) == [{**EXCHANGE, "subject_token": "an-id-token"}]


@pytest.mark.parametrize("command", ["bronze/a", "doctor"])
@pytest.mark.parametrize(
    "env", [{}, {"DATABRICKS_CLIENT_SECRET": None, "DATABRICKS_TOKEN": TOKEN}], ids=["oauth", "pat"]
)
def test_a_blocked_address_gets_advice_about_the_network(oauth, workspace, command, env):
    workspace.auth.blocks_address = True
    assert "expired" not in oauth.run(command, env=env).expect(3, "IP ACL", "VPN").text
    assert len(workspace.requests("v1/token")) <= 2
