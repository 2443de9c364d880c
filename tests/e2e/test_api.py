"""`api`: any request to the workspace, and to nowhere else."""

import pytest

from workspace import TOKEN, faults

LIST = "/api/2.1/clusters/list"
MKDIRS = "/api/2.0/workspace/mkdirs"


def test_a_get_takes_queries_and_headers_and_prints_the_reply(project, workspace, cluster):
    queries = ["--query", "filter_by.cluster_states=RUNNING", "--query", "filter_by.cluster_states=a&b= c"]
    result = project.run("api", "get", f"{LIST}?page_size=5", *queries, "--header", "X-Trace: a=b").expect(0)
    assert result.json["clusters"] == [cluster.document()]
    (request,) = workspace.requests()
    assert request.query == {"page_size": 5, "filter_by.cluster_states": ["RUNNING", "a&b= c"]}
    assert request.headers["X-Trace"] == "a=b"
    assert project.ops_log == []


def test_a_body_comes_from_the_option_a_file_or_standard_input(project, workspace):
    project.write("body.json", '\ufeff{"path": "/b"}\r\n')
    for data in ('{"path": "/a"}', "@body.json", "@-"):
        project.run("api", "POST", MKDIRS, "--data", data, input='{"path": "/c"}').expect(0)
    assert [request.json["path"] for request in workspace.requests()] == ["/a", "/b", "/c"]
    assert project.ops_log[0][2:] == ["API", "dev", f"POST {MKDIRS}", "ok"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["FETCH", LIST],
        ["POST", MKDIRS, "--data", "{path: /a}"],
        ["POST", MKDIRS, "--data", "@missing.json"],
        ["GET", LIST, "--query", "page_size"],
        ["GET", LIST, "--header", "X-A: 1\r\nX-B: 2"],
        ["GET", LIST, "--header", "authorization: Bearer other"],
    ],
)
def test_bad_input_sends_nothing(cli, workspace, arguments):
    cli("api", *arguments).expect(2)
    assert workspace.requests() == []


def test_it_talks_to_the_workspace_only(cli, workspace, new_workspace):
    other = new_workspace()
    address = other.url.removeprefix("http://")
    for start in (other.url, f"//{address}", f"@{address}", f"{workspace.url}@{address}"):
        cli("api", "GET", start + LIST).expect(2, "the only host")
    workspace.inject(faults.redirect(other.url + LIST), "clusters/list")
    cli("api", "GET", LIST).expect(3, "redirected")
    cli("api", "GET", workspace.url + LIST).expect(0)
    assert other.requests() == []


def test_an_error_or_a_login_page_is_a_failure(cli, workspace):
    cli("api", "GET", "/api/2.2/jobs/get?job_id=1").expect(3, "Job 1 does not exist")
    workspace.inject(faults.html(200, "Sign in"), times=2)
    cli("api", "GET", LIST).expect(3, "not JSON")
    cli("api", "POST", MKDIRS, "--data", "{}").expect(4, "not JSON")


def test_only_reads_are_resent(cli, workspace):
    workspace.inject(faults.lost_reply, "clusters/list")
    workspace.inject(faults.lost_reply, "mkdirs")
    cli("api", "GET", LIST).expect(0)
    cli("api", "POST", MKDIRS, "--data", '{"path": "/a"}').expect(4, "unknown")
    assert len(workspace.requests("mkdirs")) == 1


def test_a_reply_that_echoes_the_token_does_not_print_it(cli, workspace):
    workspace.inject(faults.reply(200, {"seen": TOKEN}))
    assert cli("api", "GET", LIST).expect(0).json == {"seen": "[redacted]"}


def test_other_content_is_passed_through_and_delete_asks_on_a_terminal(cli, workspace):
    workspace.files.put("/Volumes/a/b/c/two words", b"plain\0text")
    path = "/api/2.0/fs/files/Volumes/a/b/c/two words"
    assert cli("api", "GET", path).expect(0).out == "plain\0text"
    process = cli.start("api", "DELETE", path, terminal=True)
    process.wait_for("[y/N]")
    process.type("\n")
    process.wait().expect(3)
    assert cli("api", "DELETE", path, "--json").expect(0).json == workspace.files.all == {}
