"""The fixtures of the tests of reuse, of declared jobs, and of a folder that several machines share."""

import pytest

from continuing import CHAIN
from declared import Shop
from journals import ALL
from machines import edit, new_checkout


@pytest.fixture
def chain(bronze):
    """The project, in which bronze/c needs bronze/b, and that needs bronze/a."""
    bronze.set(depends_on=CHAIN)
    return bronze


@pytest.fixture
def shop(tmp_path, cli, workspace):
    """A bundle whose job runs the notebooks a, b and c in a chain."""
    return Shop(tmp_path / "shop", cli, workspace)


@pytest.fixture
def mine(project):
    """A checkout that has deployed bronze/a, bronze/b and bronze/c."""
    edit(project, *ALL, code="print(1)\n")
    project.run("deploy").expect(0)
    return project


@pytest.fixture
def theirs(mine):
    """Another checkout of that project."""
    return new_checkout(mine, "theirs")
