"""The fixture that the tests of declared jobs share."""

import pytest

from declared import Shop


@pytest.fixture
def shop(tmp_path, cli, workspace):
    """A bundle whose job runs the notebooks a, b and c in a chain."""
    return Shop(tmp_path / "shop", cli, workspace)
