import pytest

from tests.support.keyring import keyring  # noqa: F401


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.windows_only, append=False)
