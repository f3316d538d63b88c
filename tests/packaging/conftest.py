import os

import pytest

from tests.support.system import WINDOWS


@pytest.fixture
def without_python(monkeypatch):
    """On Windows, a bundle could otherwise find a library that it lacks in Python's folders."""
    if WINDOWS:
        monkeypatch.setenv("PATH", os.path.join(os.environ["SYSTEMROOT"], "System32"))
        monkeypatch.delenv("WINEPATH", raising=False)
