"""The system's real keyring, apart from the user's own secrets."""

from pathlib import Path

import pytest

from tests.support.system import LINUX, WINDOWS


@pytest.fixture
def keyring(nobodys_account, monkeypatch, tmp_path):
    if WINDOWS:
        from tests.support.credential_manager import CredentialManager

        monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
        yield (manager := CredentialManager(tmp_path))
        manager.clear()
    elif LINUX:
        from tests.support.secret_service import private_secret_service

        with private_secret_service() as service:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", service.address)
            yield service
    else:
        pytest.skip("Only Linux has a private keyring, and tests stay out of the Keychain")


def files_holding(folder, *secrets):
    return [
        str(path)
        for path in Path(folder).rglob("*")
        if path.is_file() and any(secret.encode() in path.read_bytes() for secret in secrets)
    ]
