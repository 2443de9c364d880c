"""`files`: listing, downloading, uploading and deleting in volumes."""

import random
import signal

import pytest

from workspace import faults

VOLUME = "/Volumes/shop/raw/inbox"
PATH = f"{VOLUME}/new/a #1?é%20.bin"
CONTENT = random.Random(1).randbytes(300_000)


@pytest.fixture(autouse=True)
def files(workspace):
    workspace.files.put(PATH, CONTENT)
    return workspace.files.all


def local_files(cli):
    return {path.name: path.read_bytes() for path in cli.cwd.iterdir()}


def test_a_folder_is_listed(cli, workspace):
    workspace.page_size = 1
    workspace.files.put(f"{VOLUME}/b.csv", b"12345")
    assert [line.split()[:2] for line in cli("files", "list", f"dbfs:{VOLUME}/").expect(0).out.splitlines()] == [
        ["NAME", "BYTES"],
        ["b.csv", "5"],
        ["new/"],
    ]
    assert [entry["path"] for entry in cli("files", "list", f"{VOLUME}/new", "--json").json] == [PATH]
    cli("files", "list", PATH).expect(3, f"cannot list the folder {PATH}")


@pytest.mark.parametrize("path", ["/Workspace/a/b/c/d", "/Volumes/shop", f"{VOLUME}/../../../../../../jobs/list"])
def test_only_paths_in_volumes_are_taken(cli, workspace, path):
    cli("files", "delete", path).expect(2, "volume")
    assert workspace.requests() == []


def test_a_download_goes_to_a_file_a_folder_or_standard_output(cli, tmp_path):
    cli("files", "get", PATH, "named").expect(0, "named")
    cli("files", "get", PATH).expect(0)
    assert local_files(cli) == {"named": CONTENT, "a #1?é%20.bin": CONTENT}
    with open(tmp_path / "piped", "wb") as out:
        cli("files", "get", PATH, "-", stdout=out).expect(0)
    assert (tmp_path / "piped").read_bytes() == CONTENT


def test_a_download_replaces_only_a_file_that_was_named(cli):
    mine = cli.cwd / "a #1?é%20.bin"
    mine.write_bytes(b"mine")
    cli("files", "get", PATH).expect(3, "--overwrite")
    assert mine.read_bytes() == b"mine"
    cli("files", "get", PATH, "--overwrite").expect(0)
    assert mine.read_bytes() == CONTENT


def test_a_replaced_file_keeps_its_privacy_and_its_links(cli):
    (cli.cwd / "private").touch(0o600)
    (cli.cwd / "link").symlink_to("private")
    cli("files", "get", PATH, "link").expect(0)
    assert (cli.cwd / "link").is_symlink() and (cli.cwd / "private").read_bytes() == CONTENT
    assert (cli.cwd / "private").stat().st_mode & 0o777 == 0o600


def test_a_download_that_is_cut_off_is_tried_again(cli, workspace):
    workspace.inject(faults.cut_off, "fs/files/*")
    cli("files", "get", PATH, "copy").expect(0)
    assert local_files(cli) == {"copy": CONTENT}


def test_a_download_that_fails_leaves_the_old_file_and_nothing_else(cli, workspace):
    (cli.cwd / "copy").write_bytes(b"old")
    cli("files", "get", f"{VOLUME}/missing", "copy").expect(3, "not found")
    workspace.inject(faults.html(200, "Sign in"))
    cli("files", "get", PATH, "copy").expect(3, "a web page came instead")
    workspace.inject(faults.cut_off, "fs/files/*", times=1000)
    cli("files", "get", PATH, "copy").expect(3)
    assert cli("files", "get", PATH, "-").expect(3).out == ""
    assert local_files(cli) == {"copy": b"old"}


def test_an_interrupted_download_leaves_nothing(cli, workspace):
    workspace.inject(faults.stall, "fs/files/*", times=1000)
    process = cli.start("files", "get", PATH, "copy")
    process.wait_until(workspace.requests)
    assert "copy" not in local_files(cli)
    process.signal(signal.SIGINT)
    process.wait().expect(130)
    assert local_files(cli) == {}


def test_an_upload_goes_to_a_path_or_into_a_folder_and_is_logged(project, files):
    source = project.write("b.bin", CONTENT)
    for target in (f"{VOLUME}/named", f"{VOLUME}/new/", VOLUME):
        project.run("files", "put", source, target).expect(0)
    paths = [f"{VOLUME}/named", f"{VOLUME}/new/b.bin", f"{VOLUME}/b.bin"]
    assert files == dict.fromkeys([PATH, *paths], CONTENT)
    assert [line[2:] for line in project.ops_log] == [["PUT", "dev", path, "ok"] for path in paths]


def test_an_upload_creates_the_folder_if_the_server_does_not(cli, workspace, files):
    (cli.cwd / "b").write_bytes(b"bbb")
    workspace.inject(faults.error(404, "NOT_FOUND", "No such directory."), "PUT fs/files/*")
    cli("files", "put", "b", f"{VOLUME}/x/y/").expect(0)
    assert (len(workspace.requests("PUT fs/directories/*/x/y")), files[f"{VOLUME}/x/y/b"]) == (1, b"bbb")
    cli("files", "put", "b", "/Volumes/shop/raw/nowhere/x/").expect(3, "does not exist")


def test_an_upload_replaces_only_when_told_to(cli, files):
    (cli.cwd / "empty").touch()
    cli("files", "put", "empty", PATH).expect(3, "--overwrite")
    cli("files", "put", "missing", PATH, "--overwrite").expect(2, "missing")
    cli("files", "put", ".", PATH, "--overwrite").expect(2, "not a regular file")
    assert files[PATH] == CONTENT
    cli("files", "put", "empty", PATH, "--overwrite").expect(0)
    assert files[PATH] == b""


def test_an_upload_is_resent_only_if_that_is_harmless(cli, workspace, files):
    (cli.cwd / "b").write_bytes(b"bbb")
    workspace.inject(faults.lost_reply, "PUT fs/files/*", times=2)
    cli("files", "put", "b", VOLUME).expect(4, "unknown")
    cli("files", "put", "b", PATH, "--overwrite").expect(0)
    assert (len(workspace.requests()), files[PATH]) == (3, b"bbb")


def test_a_file_past_the_limit_is_refused_at_once(cli, workspace):
    with open(cli.cwd / "sparse", "wb") as sparse:
        sparse.truncate(5 * 2**30 + 1)
    cli("files", "put", "sparse", VOLUME).expect(2, "5 GiB")
    assert workspace.requests() == []


def test_a_missing_grant_is_named(cli, workspace):
    workspace.files.read_only.add("shop.raw.inbox")
    cli("files", "delete", PATH).expect(3, "This needs WRITE VOLUME")


def test_deleting_survives_a_lost_reply_but_a_missing_file_is_an_error(cli, workspace, files):
    workspace.inject([faults.error(503), faults.lost_reply], "DELETE fs/files/*")
    cli("files", "delete", PATH).expect(0, "Deleted")
    assert files == {}
    cli("files", "delete", PATH).expect(3, "not found")


def test_deleting_asks_on_a_terminal(cli, files):
    for reply, code in (("n\n", 3), ("\x03", 130), ("y\n", 0)):
        assert PATH in files
        process = cli.start("files", "delete", PATH, terminal=True)
        process.wait_for("[y/N]")
        process.type(reply)
        process.wait().expect(code)
    assert files == {}


def test_a_folder_is_deleted_only_when_empty(project, workspace):
    project.run("files", "delete", f"{VOLUME}/new/").expect(3, "not empty")
    project.run("files", "delete", PATH).expect(0)
    project.run("files", "delete", f"{VOLUME}/new/", "--yes", terminal=True).expect(0)
    assert workspace.files.folders == set()
    assert [(line[2], line[-1]) for line in project.ops_log] == [("DELETE", "fail"), ("DELETE", "ok"), ("DELETE", "ok")]
