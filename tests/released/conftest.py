import sys

import pytest

from tests.released.cloud import running_cloud
from tests.released.program import Program
from tests.released.stored import restore
from tests.support.keyring import keyring  # noqa: F401


def pytest_itemcollected(item):
    if "run" in item.fixturenames:
        why = "The release never ran on Windows: its home needs `sh` and the Secret Service"
        item.add_marker(pytest.mark.not_on_windows(why))


@pytest.fixture
def python():
    """The interpreter of the copy under test."""
    return sys.executable


@pytest.fixture
def run(python, home, keyring, monkeypatch):  # noqa: F811
    """The program, on a copy of the released home. Its service has not started yet."""
    program = Program(python, home.path)
    with running_cloud() as origin:
        monkeypatch.setenv("MCP_REGISTRY_URL", origin)
        restore(program, keyring, origin)
        yield program
