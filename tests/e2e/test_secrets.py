"""No secret reaches an output, a file or another host, and no control character a terminal."""

import base64
import re

import pytest

from continuing import fail_at, resume
from journals import LAYER, journals
from workspace import CLIENT_ID, CLIENT_SECRET, TOKEN, Behaviour, Cell, fails, faults

OAUTH = {"DATABRICKS_TOKEN": None, "DATABRICKS_CLIENT_ID": CLIENT_ID, "DATABRICKS_CLIENT_SECRET": CLIENT_SECRET}
BASIC = base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
EVERYWHERE = ("-v", "--junit", "report.xml", "--html", "report.html")


def assert_no_secret(project, result):
    files = {str(path): path.read_text() for path in project.root.rglob("*") if path.is_file()}
    for place, text in {"the output": result.text, **files}.items():
        for secret in (TOKEN, CLIENT_SECRET, BASIC, *project.workspace.auth.issued):
            assert secret not in text, place


def files_with(project, secret):
    return [path.name for path in project.root.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]


def echo(status, shape):
    return lambda request, *rest: faults.reply(status, shape(request.headers["Authorization"]))(request, *rest)


@pytest.mark.parametrize("login", [{}, OAUTH], ids=["token", "oauth"])
@pytest.mark.parametrize("route", ["workspace/list", "runs/submit", "runs/get"])
@pytest.mark.parametrize(
    "shape",
    [lambda secret: {"message": f"bad {secret}"}, "<html><pre>{}</pre>".format, "x" * 990 + "{}"],
    ids=["json", "html", "long"],
)
def test_a_server_that_echoes_the_credential_leaks_nothing(bronze, login, route, shape):
    bronze.workspace.inject(echo(400, getattr(shape, "format", shape)), route, times=99)
    result = bronze.run(*LAYER, *EVERYWHERE, env=login)
    assert result.code in (3, 4)
    assert "dapi" not in result.text
    assert_no_secret(bronze, result)


def test_a_token_endpoint_that_echoes_the_secret_leaks_nothing(bronze):
    bronze.workspace.inject(
        echo(401, lambda basic: {"error_description": f"{basic} {CLIENT_SECRET}"}), "v1/token", times=9
    )
    assert_no_secret(bronze, bronze.run(*LAYER, *EVERYWHERE, env=OAUTH).expect(3, "[redacted]"))


@pytest.mark.parametrize("output", [(), ("--json",)])
def test_a_notebook_that_holds_the_token_leaks_nothing(bronze, output):
    bronze.publish("bronze/a", code=f"token = '{TOKEN}'\n")
    bronze.workspace.runs.script("bronze/a", Behaviour(exit_value=f"used {TOKEN}"))
    bronze.workspace.runs.script("bronze/b", fails(f"HTTPError: {TOKEN} was refused"))
    assert_no_secret(bronze, bronze.run(*LAYER, *EVERYWHERE, *output).expect(1, "[redacted] was refused"))


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(bronze, new_workspace, status):
    other = new_workspace()
    bronze.workspace.inject(faults.redirect(f"{other.url}/api/2.0/workspace/list", status), times=99)
    bronze.run(*LAYER).expect(3, "redirected")
    assert other.log == []


def test_a_plain_http_proxy_never_sees_the_credential(bronze, new_workspace):
    proxy = new_workspace()
    bronze.run("bronze/a", env={"http_proxy": proxy.url, "ALL_PROXY": proxy.url}).expect(0)
    assert proxy.log == []


@pytest.mark.parametrize("command", [LAYER, (*LAYER, "--json"), ("history",)])
def test_control_characters_from_the_server_are_not_printed(bronze, command):
    nasty = "\x1b]0;title\x07\x1b[31mred\x1b[0m\x9b2J\r\x08\x7f"
    bronze.publish(f"bronze/0{nasty}")
    bronze.workspace.runs.default = fails(f"Error: {nasty}", message=nasty)
    text = bronze.run(*LAYER).text + bronze.run(*command).text
    assert "Error: ]0;titlered" in text
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text)


def test_an_oversized_reply_is_refused_once(bronze):
    rule = bronze.workspace.inject(faults.reply(200, b" " * (33 << 20)), "workspace/list", times=9)
    bronze.run(*LAYER).expect(3, "limit of 32 MB")
    assert len(rule.hits) == len({request.query["path"] for request in rule.hits})


def test_a_reply_nested_without_end_is_an_error(bronze):
    bronze.workspace.inject(faults.reply(200, b"[" * 1_000_000), "workspace/list", times=99)
    bronze.run(*LAYER).expect(3, "not JSON")


PASSWORD = "correct-horse"
SECRET_PARAMETERS = [
    *(f"{key}={PASSWORD}" for key in ("db_password", "pwd", "DB_PASS", "aws-secret-key", "privateKey")),
    f"url=postgres://etl:{PASSWORD}@db/shop",
    f"url=jdbc:sqlserver://db;user=etl;password={PASSWORD};encrypt=true",
    f"url=https://files/a.csv?sv=1&sig={PASSWORD}",
]


@pytest.mark.parametrize("parameter", SECRET_PARAMETERS)
def test_a_password_in_a_parameter_is_not_recorded_and_a_resume_asks_for_it(bronze, parameter):
    key, value = parameter.split("=", 1)
    invocation = fail_at(bronze, "bronze/b", *LAYER, "--param", parameter)
    assert files_with(bronze, PASSWORD) == []
    assert PASSWORD not in bronze.run("history").expect(0, f"{key}=[redacted]").text
    resume(bronze, invocation).expect(2, f"--param {key}")
    resume(bronze, invocation, "--param", parameter).expect(0)
    assert bronze.workspace.runs.executions()[-1].parameters == {key: value}


def test_parameters_that_only_look_like_secrets_are_recorded(bronze):
    keys = ("partition_key", "primary_key", "account_key", "secret_scope", "token_table", "first_pass", "pageToken")
    parameters = dict.fromkeys(keys, "customer_id") | {
        "reset_password": "false",
        "source": "abfss://raw@shop.dfs.core.windows.net/orders",
        "url": "https://db:8443/users/me@example.com?page=2",
    }
    flags = [f"--param={key}={value}" for key, value in parameters.items()]
    invocation = fail_at(bronze, "bronze/b", *LAYER, *flags)
    assert bronze.run("history", invocation, "--json").json["parameters"] == parameters
    resume(bronze, invocation).expect(0)


def test_a_password_in_a_url_is_not_shown_from_a_journal_or_the_settings(bronze):
    url = f"postgres://etl:{PASSWORD}@db/shop"
    bronze.run("bronze/a", "--param", "url=PLACEHOLDER").expect(0)
    (journal,) = journals(bronze)
    journal.write_text(journal.read_text().replace("PLACEHOLDER", url))
    bronze.set(parameters={"url": url})
    for command in (("history",), ("history", journal.stem), ("history", "--json"), ("config",)):
        assert PASSWORD not in bronze.run(*command).expect(0, "postgres://etl:[redacted]@db/shop").text


@pytest.mark.parametrize("ending", ["raise ValueError(said)", "dbutils.notebook.exit(said)"])
def test_a_local_run_leaves_no_secret_parameter_on_disk(project, ending):
    said = "said = ' '.join(dbutils.widgets.get(key) for key in ('header', 'db_password'))\n"
    # The first secret that it prints lies across two of the blocks in which its log is read.
    project.source("bronze/a", f"{said}print('x' * 65530 + said)\n{ending}\n")
    parameters = ("--param", f"header={TOKEN}", "--param", f"db_password={PASSWORD}")
    result = project.run(*LAYER, *parameters, environment="local")
    assert "[redacted] [redacted]" in result.text
    assert files_with(project, TOKEN) == files_with(project, PASSWORD) == []


def test_a_secret_parameter_is_hidden_in_what_a_run_says_and_printed(bronze):
    said = f"{PASSWORD} was refused"
    bronze.workspace.runs.script("bronze/a", Behaviour(exit_value=f"used {PASSWORD}"))
    bronze.workspace.runs.script("bronze/b", fails(said, message=said, cells=[Cell("go()", [f"trying {PASSWORD}"])]))
    result = bronze.run(*LAYER, "--param", f"db_password={PASSWORD}", *EVERYWHERE).expect(1, "[redacted] was refused")
    logs = bronze.run("logs").expect(0, "trying [redacted]")
    output = bronze.run("runs", "output", str(bronze.workspace.runs.all[-1].id)).expect(0, "trying [redacted]")
    assert PASSWORD not in result.text + logs.text + output.text and files_with(bronze, PASSWORD) == []


@pytest.mark.parametrize("padding", ["", "x" * 85], ids=["whole", "cut short"])
def test_a_plan_does_not_quote_a_secret(project, padding):
    project.overlay["transforms"] = [{"pattern": "XX", "replace": "${DB_PASSWORD}"}]
    project.save()
    project.source("bronze/a", f"# MAGIC %run /Shared/{padding}/XX/setup\n")
    project.source("bronze/b", f"spark.table(f'{padding[35:]}{{dbutils.widgets.get(\"token\")}}_{{len(spark)}}')\n")
    secret = PASSWORD * 3
    flags = ("--deploy", "--dry-run", "--json", "--param", f"token={secret[::-1]}")
    result = project.run(*LAYER, *flags, env={"DB_PASSWORD": secret}).expect(0)
    assert ["[redacted]" in step["barrier"] for step in result.json["notebooks"]] == [True, True]
    assert PASSWORD not in result.text and PASSWORD[::-1] not in result.text


@pytest.mark.parametrize("parameter", [f"api_key={PASSWORD}", f"url=postgres://etl:{PASSWORD}@db/shop"])
def test_a_secret_is_refused_where_it_would_become_part_of_an_id(bronze, parameter):
    key, value = parameter.split("=", 1)
    assert PASSWORD not in bronze.run(*LAYER, "--each", parameter).expect(2, "looks like a secret").text
    assert files_with(bronze, PASSWORD) == []
    bronze.set(notebooks={"bronze/a": {"for_each": {key: [value]}}})
    assert PASSWORD not in bronze.run(*LAYER).expect(2, "looks like a secret").text
    assert bronze.ran == []
