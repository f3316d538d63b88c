from tests.support.keyring import keyring  # noqa: F401
