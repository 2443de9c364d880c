"""The wheel, on a system that has only glibc 2.34 and Python. .ci/check-wheel runs this, and names the three paths."""

import os
import re
import sys
import zipfile
from pathlib import Path

import pytest

from support import REPOSITORY, Cli, Process, Project
from workspace import TOKEN

WHEEL = Path(os.environ["WHEEL"])
OLD_SYSTEM = Path(os.environ["OLD_SYSTEM"])  # a conda environment: a sysroot, the oldest Python, and bubblewrap
INSTALLERS = Path(os.environ["INSTALLERS"])  # a folder with pip, pipx and uv

BUNDLES = {
    "Debian and Ubuntu": "/etc/ssl/certs/ca-certificates.crt",
    "RHEL 9": "/etc/pki/tls/certs/ca-bundle.crt",
    "RHEL 10": "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "SUSE": "/etc/ssl/ca-bundle.pem",
}


def run(*command, env=os.environ, **options):
    return Process(list(map(str, command)), env={name: str(value) for name, value in env.items()}, **options).wait(600)


class Root:
    """An empty file system with glibc, Python and `folder`. It has no shell, no compiler and no /etc."""

    def __init__(self, folder):
        self.folder = folder
        self.venv = folder / "venv"
        (self.glibc,) = OLD_SYSTEM.glob("*/sysroot/lib64")

    def run(self, *command, cwd="/", files=None, **env):
        mounts = {"/lib64": self.glibc, "/lib": self.glibc, OLD_SYSTEM: OLD_SYSTEM, WHEEL: WHEEL, **(files or {})}
        words = ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", self.folder, self.folder]
        for place, source in mounts.items():
            words += ["--ro-bind", source, place]
        for name, value in {"HOME": self.folder, "PATH": f"{self.venv}/bin", **env}.items():
            words += ["--setenv", name, value]
        return run(OLD_SYSTEM / "bin/bwrap", *words, "--chdir", cwd, *command, env={})


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = Root(tmp_path_factory.mktemp("root"))
    root.run(root.glibc / "libc.so.6").expect(0, "version 2.34")
    root.run(OLD_SYSTEM / "bin/python", "-m", "venv", root.venv).expect(0)
    root.run("pip", "install", "--no-index", WHEEL).expect(0)
    return root


@pytest.fixture
def over_tls(root, tmp_path, new_workspace, authority):
    """Runs a command in the root, in a project whose workspace is reached by HTTPS. Gives the workspace too."""
    workspace = new_workspace(tls=authority)
    project = Project(root.folder / tmp_path.name, Cli(tmp_path), workspace, workspace.clusters.add("etl"))
    project.publish("bronze/a")
    login = {"DATABRICKS_HOST": workspace.url, "DATABRICKS_TOKEN": TOKEN}
    return lambda *command, **options: root.run(*command, cwd=project.root, **login, **options), project


RUN = ("databricks-run", "--env", "dev", "bronze/a")


def test_the_example_runs(root):
    folder = root.folder / "example"
    folder.mkdir()
    root.run("databricks-run", "init", cwd=folder).expect(0)
    root.run("databricks-run", "--env", "local", "--pipeline", cwd=folder).expect(0, "in sales")


def test_it_loads_only_glibc_and_its_own_libraries(root):
    loaded = root.run("databricks-run", LD_TRACE_LOADED_OBJECTS=1, LD_LIBRARY_PATH=OLD_SYSTEM / "lib").expect(0).out
    folders = {os.path.dirname(os.path.normpath(path)) for path in re.findall(r"=> (\S+)", loaded)}
    assert folders - {"/lib64", "/lib"} == {f"{root.venv}/libexec/databricks-run"}


@pytest.mark.parametrize("system", BUNDLES)
def test_it_finds_the_systems_certificates(over_tls, authority, system):
    in_project, project = over_tls
    in_project(*RUN, files={BUNDLES[system]: authority.certificate}).expect(0)
    assert project.ran == ["bronze/a"]


@pytest.mark.parametrize("system", [None, "RHEL 9"])
def test_it_trusts_nothing_else(over_tls, system):
    in_project, project = over_tls
    files = {BUNDLES[system]: OLD_SYSTEM / "ssl/cacert.pem"} if system else {}
    in_project(*RUN, files=files).expect(3, "certificate", "SSL_CERT_FILE")
    assert project.workspace.log == []


def test_the_module_calls_its_own_program(root, over_tls, authority):
    in_project, _ = over_tls
    script = "import databricks_run; print(databricks_run.run(env='dev', layer='bronze')['status'])"
    options = {"files": {"/ca.pem": authority.certificate}, "SSL_CERT_FILE": "/ca.pem", "PATH": "/nowhere"}
    assert in_project(root.venv / "bin/python", "-c", script, **options).expect(0).out == "succeeded\n"


def test_every_library_comes_with_its_licence_and_its_source():
    with zipfile.ZipFile(WHEEL) as wheel:
        files = {Path(name).name: name for name in wheel.namelist()}
        rows = [line.split() for line in wheel.read(files["sources.txt"]).decode().splitlines()]
    assert {library for library, _, _ in rows} == {name for name in files if ".so" in name}
    assert all(f"{package}.copyright" in files and "=" in source for _, package, source in rows)
    assert {"LICENSE", "LGPL-2.1", "LGPL-3", "GPL-3", "Apache-2.0", "py.typed"} <= set(files)


def check_installed(program):
    assert program.read_bytes().startswith(b"\x7fELF"), "a launcher would slow every start"
    run(program, "--version").expect(0, f"databricks-run {WHEEL.name.split('-')[1]}")


@pytest.mark.parametrize("installer", ["pipx install", "uv tool install --offline"])
def test_installing_it_as_a_tool(tmp_path, installer):
    name, *words = installer.split()
    places = {"PIPX_HOME": "pipx", "PIPX_BIN_DIR": "bin", "PIPX_MAN_DIR": "man", "UV_TOOL_DIR": "uv"}
    places.update(UV_TOOL_BIN_DIR="bin", UV_CACHE_DIR="cache", XDG_DATA_HOME="data")
    env = {**os.environ, "UV_PYTHON": sys.executable, **{key: tmp_path / place for key, place in places.items()}}
    run(INSTALLERS / name, *words, WHEEL, env=env).expect(0)
    check_installed(tmp_path / "bin/databricks-run")


@pytest.mark.parametrize("source", [WHEEL, REPOSITORY], ids=["wheel", "checkout"])
def test_installing_it_into_a_folder(tmp_path, source):
    run(INSTALLERS / "pip", "install", "--target", tmp_path, source).expect(0)
    check_installed(tmp_path / "bin/databricks-run")
    script = "import databricks_run; print(databricks_run.program_path())"
    run(sys.executable, "-c", script, env={"PYTHONPATH": tmp_path}).expect(0, tmp_path / "bin/databricks-run")
