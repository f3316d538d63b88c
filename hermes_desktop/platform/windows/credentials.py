"""Credential Manager, as a backend of `keyring`."""

import contextlib

from keyring.backends.Windows import WinVaultKeyring
from keyring.errors import PasswordDeleteError


class CredentialManager(WinVaultKeyring):
    def set_password(self, service: str, username: str, password: str) -> None:
        """`keyring` keeps the value that it replaces under a second name. That must not stay."""
        super().set_password(service, username, password)  # type: ignore[no-untyped-call]
        with contextlib.suppress(PasswordDeleteError):
            self.delete_password(f"{username}@{service}", username)  # type: ignore[no-untyped-call]
