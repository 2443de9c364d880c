"""Which credential is used for which host, and that none goes astray."""

import pytest

from workspace import CLIENT_ID, CLIENT_SECRET, TOKEN

NO_VARIABLES = {"DATABRICKS_HOST": None, "DATABRICKS_TOKEN": None}


@pytest.fixture
def shop(project):
    project.publish("bronze/a")
    return project


def write_profiles(cli, text, encoding="utf-8"):
    (cli.home / ".databrickscfg").write_bytes(text.encode(encoding))


def used(project, *flags, **variables):
    """The one token that a run sends."""
    project.workspace.log.clear()
    project.run("bronze/a", *flags, env=variables).expect(0)
    (header,) = {request.headers["Authorization"] for request in project.workspace.requests("api/*")}
    return header.removeprefix("Bearer ")


def resolved(cli, key, **variables):
    (row,) = [row for row in cli("config", "--json", env=variables).expect(0).json["settings"] if row["key"] == key]
    return row.get("value") or row["error"]


def test_profile_then_file_then_variables_then_the_profile_for_the_host(shop, cli, workspace, new_workspace):
    for name in ("of-flag", "of-setting", "of-file", "of-host"):
        workspace.auth.allow(name)
    profiles = {"DEFAULT": new_workspace().url, "host": workspace.url, "flag": workspace.url, "setting": workspace.url}
    write_profiles(cli, "".join(f"[{name}]\nhost = {url}\ntoken = of-{name}\n" for name, url in profiles.items()))
    assert used(shop, **NO_VARIABLES) == "of-host"
    assert used(shop, **NO_VARIABLES, DATABRICKS_CONFIG_PROFILE="flag") == "of-flag"
    assert used(shop) == TOKEN
    shop.write("config/credentials.yaml", "databricks: {token: of-file}\n")
    assert used(shop) == "of-file"
    shop.set(profile="setting")
    assert used(shop) == "of-setting"
    assert used(shop, "--profile", "flag") == "of-flag"


def test_a_token_for_one_workspace_never_reaches_another(shop, workspace, new_workspace):
    other = new_workspace()
    result = shop.run("bronze/a", env={"DATABRICKS_HOST": other.url})
    result.expect(2, workspace.url, "config/project.yaml:", other.url, "DATABRICKS_HOST")
    assert workspace.log == other.log == []


@pytest.mark.parametrize("ending", ["", "\r"])
def test_a_token_keeps_its_host_when_the_file_only_refers_to_it(shop, workspace, new_workspace, ending):
    shop.write("config/credentials.yaml", "databricks:\n  token: ${DATABRICKS_TOKEN}\n")
    other = new_workspace()
    variables = {"DATABRICKS_HOST": other.url, "DATABRICKS_TOKEN": TOKEN + ending}
    shop.run("bronze/a", env=variables).expect(2, other.url, workspace.url)
    assert workspace.log == other.log == []


def test_a_credential_for_another_host_is_passed_over(shop, cli, new_workspace):
    other = new_workspace()
    shop.write("config/credentials.yaml", f"databricks: {{host: '{other.url}', token: of-the-other}}\n")
    write_profiles(cli, f"[other]\nhost = {other.url}\ntoken = of-the-other\n")
    assert used(shop) == TOKEN
    shop.run("bronze/a", "--profile", "other").expect(0, "profile [other]", other.url)
    shop.run("bronze/a", "--profile", "other", env=NO_VARIABLES).expect(2, "[other]", "credentials.yaml", other.url)
    assert other.log == []


def test_a_credential_that_is_passed_over_needs_no_variable(shop, new_workspace):
    other = new_workspace()
    shop.write("config/credentials.yaml", f"databricks:\n  host: {other.url}\n  token: ${{NOT_SET}}\n")
    assert used(shop) == TOKEN
    shop.run("bronze/a", env=NO_VARIABLES).expect(2, "credentials.yaml", other.url)


def test_an_azure_secret_that_happens_to_be_set_is_for_azure_hosts_only(shop, cli, workspace, new_workspace):
    entra = new_workspace()
    cli.env.update(ARM_CLIENT_ID="id", ARM_CLIENT_SECRET="secret", ARM_TENANT_ID="t", AZURE_AUTHORITY_HOST=entra.url)
    write_profiles(cli, f"[mine]\nhost = {workspace.url}\ntoken = {TOKEN}\n")
    assert used(shop, **NO_VARIABLES) == TOKEN
    assert entra.log == []


def test_a_profiles_token_is_not_sent_to_the_host_in_the_variables(cli, workspace, new_workspace):
    other = new_workspace()
    write_profiles(cli, f"[DEFAULT]\nhost = {other.url}\ntoken = {TOKEN}\n")
    cli("doctor", env={"DATABRICKS_TOKEN": None}).expect(2, other.url, workspace.url)
    cli("doctor", env={"DATABRICKS_HOST": None}).expect(2, "no workspace is named")
    assert workspace.log == other.log == []
    cli("doctor", "--profile", "DEFAULT").expect(0, other.url)
    assert workspace.log == []


@pytest.mark.parametrize("where", ["project", "overlay", "variable"])
def test_with_several_hosts_the_file_must_name_its_own(shop, workspace, new_workspace, where):
    block = {"databricks": {"host": "${PROD_HOST}" if where == "variable" else new_workspace().url}}
    shop.config["environments"]["prod"] = {} if where == "overlay" else {"platforms": block}
    shop.save()
    if where == "overlay":
        shop.write("overlays/prod.yaml", f"databricks: {{host: '{block['databricks']['host']}'}}\n")
    shop.write("config/credentials.yaml", f"databricks:\n  token: {TOKEN}\n")
    shop.run("bronze/a", env=NO_VARIABLES).expect(2, "config/credentials.yaml:1", "'prod'", "Add `host:")
    assert workspace.log == []
    shop.write("config/credentials.yaml", f"databricks:\n  token: {TOKEN}\n  host: {workspace.url}/\n")
    assert used(shop, **NO_VARIABLES) == TOKEN


def test_an_environment_that_follows_the_variable_counts_as_another_host(shop, workspace, new_workspace):
    shop.config["platforms"] = {}
    shop.config["environments"]["sandbox"] = {}
    shop.set(host=workspace.url)
    shop.write("config/credentials.yaml", "databricks:\n  token: of-the-sandbox\n")
    shop.run("bronze/a", env={"DATABRICKS_HOST": new_workspace().url}).expect(2, "'sandbox'", "Add `host:")
    assert workspace.log == []


def test_two_workspaces_on_one_host_are_told_apart(shop, workspace):
    shop.set(host=f"{workspace.url}/?o=11")
    shop.run("bronze/a", env={"DATABRICKS_HOST": f"{workspace.url}/?o=22"}).expect(2, "?o=11", "?o=22")
    shop.run("bronze/a").expect(0)
    assert {request.headers["X-Databricks-Workspace-Id"] for request in workspace.log} == {"11"}


def test_a_default_profile_without_a_host_serves_no_workspace(shop, cli, workspace):
    write_profiles(cli, f"[DEFAULT]\ntoken = {TOKEN}\n")
    shop.run("bronze/a", env=NO_VARIABLES).expect(2, "there is no credential for")
    assert workspace.log == []


def test_the_default_profile_serves_outside_a_project(cli, workspace):
    write_profiles(cli, f"[__settings__]\ndefault_profile = mine\n[mine]\nhost = {workspace.url}\ntoken = {TOKEN}\n")
    cli("doctor", env=NO_VARIABLES).expect(0, "profile [mine]")
    (cli.home / ".databrickscfg").rename(cli.home / "other.cfg")
    cli("doctor", env={**NO_VARIABLES, "DATABRICKS_CONFIG_FILE": "~/other.cfg"}).expect(0, "other.cfg")


def test_what_is_missing_is_named(shop, cli, workspace):
    shop.run("bronze/a", env=NO_VARIABLES).expect(2, workspace.url, "DATABRICKS_TOKEN", "databricks auth login")
    write_profiles(cli, "[staging]\n")
    shop.run("bronze/a", "--profile", "stagin").expect(2, ".databrickscfg", "Did you mean 'staging'?")
    client = {"DATABRICKS_CLIENT_ID": CLIENT_ID, "DATABRICKS_CLIENT_SECRET": CLIENT_SECRET}
    shop.run("bronze/a", env=client).expect(2, "both a token and a client_secret")
    assert used(shop, **client, DATABRICKS_AUTH_TYPE="pat") == TOKEN
    shop.run("bronze/a", env={**NO_VARIABLES, "DATABRICKS_CLIENT_ID": "x"}).expect(2, "DATABRICKS_CLIENT_SECRET")
    shop.run("bronze/a", env={"DATABRICKS_AUTH_TYPE": "basic"}).expect(2, "'basic' is not supported", "oauth-m2m")


@pytest.mark.parametrize(
    "spelling", ["{}/", " {} \r", "{}/?o=123#notebook/456", "{}/browse/folders/7?o=123", "{upper}"]
)
def test_a_host_pasted_from_the_browser_works(shop, workspace, spelling):
    host = spelling.format(workspace.url, upper=workspace.url.upper())
    assert used(shop, DATABRICKS_HOST=host, DATABRICKS_TOKEN=f" {TOKEN}\r\n") == TOKEN


@pytest.mark.parametrize(
    ("host", "cause"),
    [
        ("http://workspace.invalid", "plain http"),
        ("http://127.0.0.1.invalid", "plain http"),
        ("https://me:hunter2@workspace.invalid", "user name or password"),
        ('"https://workspace.invalid"', "no quotes"),
        ("https://<your-workspace>", "not a workspace's URL"),
    ],
)
def test_an_unusable_host_is_refused(cli, host, cause):
    message = resolved(cli, "login", DATABRICKS_HOST=host)
    assert "DATABRICKS_HOST" in message and cause in message and "hunter2" not in message


@pytest.mark.parametrize("token", [f"{TOKEN}\r\nX-Extra: 1", f"Bearer {TOKEN}", f"{TOKEN}\u200b"])
def test_a_token_with_stray_characters_is_refused_unseen(shop, workspace, token):
    assert TOKEN not in shop.run("bronze/a", env={"DATABRICKS_TOKEN": token}).expect(2, "stray character").text
    assert workspace.log == []


PROFILES = {
    "the CLI's own": "; The profile in DEFAULT is a fallback.\n[DEFAULT]\n\n[dev]\nhost  = {host}\ntoken = {token}\n",
    "BOM and CRLF": "\ufeff[dev]\r\nhost = {host}\r\ntoken = {token}\r\n",
    "case and spaces": "[ Dev ] # mine\n  HOST={host}  \n\tToken : {token} ; until May",
    "no-break spaces": "[dev]\nhost\u00a0= {host}\ntoken =\u00a0{token}\n",
    "quotes": "[dev]\nhost = \"{host}\"\ntoken = '{token}'\n",
}


@pytest.mark.parametrize("text", PROFILES.values(), ids=PROFILES)
def test_profiles_as_people_save_them(shop, cli, workspace, text):
    token = workspace.auth.allow("a#b;c=\\n" + "x" * 900)
    write_profiles(cli, text.format(host=workspace.url, token=token))
    assert used(shop, "--profile", "dev", **NO_VARIABLES) == token


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        (f"[dev]\ntoken {TOKEN}\n", "utf-8", ":2: write this line as"),
        (f"token = {TOKEN}\n", "utf-8", ":1: this is in no profile"),
        (f"[dev]\n[dev]\ntoken = {TOKEN}\n", "utf-8", ":2: an earlier profile"),
        (f"[dev]\ntoken = {TOKEN}\n", "utf-16", ":1: this is not UTF-8"),
    ],
)
def test_a_damaged_profile_file_is_located_but_never_quoted(shop, cli, text, encoding, cause):
    write_profiles(cli, text, encoding)
    assert TOKEN not in shop.run("bronze/a", "--profile", "dev").expect(2, f".databrickscfg{cause}").text
    assert used(shop) == TOKEN  # it is not read unless it is needed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"databricks:\n  token:{TOKEN}\n", "a space after each colon"),
        (f"databricks: {{token:{TOKEN}}}\n", "a space after"),
        (f"databricks:\n\ttoken: {TOKEN}\n", "Indent with spaces"),
        (f"databricks:\n  token: '{TOKEN}\n", "quotes"),
        (f"databricks:\n  Token: {TOKEN}\n", "Did you mean 'token'?"),
        (f"databricks:\ntoken: {TOKEN}\n", "indented under `databricks:`"),
        (f"{TOKEN}\n", "`key: value`"),
    ],
)
def test_a_damaged_credentials_file_is_located_but_never_quoted(shop, text, cause):
    shop.write("config/credentials.yaml", text)
    assert TOKEN not in shop.run("bronze/a").expect(2, "config/credentials.yaml:", cause).text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_credentials_file_from_windows(shop, encoding):
    shop.write("config/credentials.yaml", f"databricks:\r\n  token: {TOKEN} \r\n".encode(encoding))
    assert used(shop, **NO_VARIABLES) == TOKEN
