import pytest

from tests.support.keyring import keyring  # noqa: F401
from tests.support.provider import running_provider


@pytest.fixture(scope="session")
def shared_provider():
    with running_provider() as provider:
        yield provider


@pytest.fixture
def provider(shared_provider):
    shared_provider.control(reset=True)
    return shared_provider
