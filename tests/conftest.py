"""The fixtures that end-to-end tests share."""

import signal

import pytest

from support import Cli, Project
from workspace import TOKEN, Workspace
from workspace.tls import Authority

# A shell's background job ignores SIGINT, and the programs that the tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def speed(request):
    """How much faster than real time a test runs. Set it with `@pytest.mark.speed(n)`."""
    marker = request.node.get_closest_marker("speed")
    return marker.args[0] if marker else 10


@pytest.fixture
def new_workspace(speed):
    """Starts a fake workspace. Any request that breaks the API's rules fails the test."""
    started = []

    def start(**options):
        started.append(Workspace(speed=speed, **options))
        return started[-1]

    yield start
    for workspace in started:
        workspace.stop()
    assert [violation for workspace in started for violation in workspace.violations] == []


@pytest.fixture
def workspace(new_workspace):
    return new_workspace()


@pytest.fixture
def cluster(workspace):
    return workspace.clusters.add("etl-shared")


@pytest.fixture
def new_cli(speed, new_workspace):
    """Gives a way to run the binary, with a home in `folder`, and the workspace's host and token in its environment.

    It asks for `new_workspace` so that the processes end before their workspaces do.
    """
    made = []

    def make(folder, workspace):
        cli = Cli(folder, speed)
        cli.env.update(DATABRICKS_HOST=workspace.url, DATABRICKS_TOKEN=TOKEN)
        made.append(cli)
        return cli

    yield make
    for cli in made:
        cli.close()


@pytest.fixture
def cli(tmp_path, workspace, new_cli):
    """Runs the binary outside any project."""
    return new_cli(tmp_path, workspace)


@pytest.fixture
def project(tmp_path, cli, workspace, cluster):
    return Project(tmp_path / "shop", cli, workspace, cluster)


@pytest.fixture
def bronze(project):
    """The project, with the notebooks bronze/a, bronze/b and bronze/c in the workspace."""
    project.publish("bronze/a", "bronze/b", "bronze/c")
    return project


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    """A private CA, for `new_workspace(tls=authority)`."""
    return Authority(tmp_path_factory.mktemp("authority"))
