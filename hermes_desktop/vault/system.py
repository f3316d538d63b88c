"""The operating system's keyring. `keyring` is slow to load, so that waits for the first use."""

import contextlib
import hashlib
import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from hermes_desktop.model.codes import Code
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import say
from hermes_desktop.model.views import VaultState
from hermes_desktop.platform.keyrings import (
    allow_prompts,
    is_keychain_refusal,
    limits_size,
    native_backend,
)
from hermes_desktop.platform.real_path import real_path
from hermes_desktop.vault.backend import VaultError, keyring_locked, keyring_missing
from hermes_desktop.vault.bus import Buses
from hermes_desktop.vault.chunks import WINDOWS_LIMIT, Chunked

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

_ACCOUNT = "hermes-desktop"
_NO_PROTECTION = ("keyrings.alt.", "plaintext", ".null.", ".fail.", ".chainer.")


class SystemKeyring:
    _items: Chunked

    def __init__(self, home: Home, environ: Callable[[], Mapping[str, str]], buses: Buses) -> None:
        self._space = hashlib.sha256(os.fsencode(real_path(home.path))).hexdigest()[:16]
        self._environ = environ
        self._buses = buses

    def open(self, *, prompt: bool) -> None:
        # Never `keyring`'s own choice, which may be a plugin that writes plain files.
        named = self._environ().get("PYTHON_KEYRING_BACKEND") or native_backend()
        if named and any(mark in named.lower() for mark in _NO_PROTECTION):
            raise keyring_missing(f"PYTHON_KEYRING_BACKEND={named} does not protect secrets.")
        if named and ".SecretService." not in named:
            allow_prompts(prompt)
            limit = WINDOWS_LIMIT if limits_size(named) else None
            self._items = Chunked(_Entries(_load(named), self._space), limit)
            return
        with _explained():
            from hermes_desktop.vault.secret_service import open_secret_service

            service = open_secret_service(self._buses, prompt=prompt)
        self._items = Chunked(_Entries(service, self._space), None)

    def get(self, name: str) -> str | None:
        return self._items.get(name)

    def set(self, name: str, value: str) -> None:
        self._items.set(name, value)

    def delete(self, name: str) -> None:
        self._items.delete(name)


class _Entries:
    def __init__(self, keyring: "KeyringBackend", space: str) -> None:
        self._keyring = keyring
        self._space = space

    def get(self, name: str) -> str | None:
        with _explained():
            return self._keyring.get_password(self._service(name), _ACCOUNT)

    def set(self, name: str, value: str) -> None:
        with _explained():
            self._keyring.set_password(self._service(name), _ACCOUNT, value)

    def delete(self, name: str) -> None:
        if self.get(name) is not None:
            with _explained():
                self._keyring.delete_password(self._service(name), _ACCOUNT)

    def _service(self, name: str) -> str:
        # Windows keeps one credential per service, and ignores the case of its name.
        return f"hermes-desktop/{self._space}/{name}/{zlib.crc32(name.encode()):08x}"


def _load(name: str) -> "KeyringBackend":
    from keyring.core import load_keyring

    try:
        return load_keyring(name)
    except Exception as error:
        raise keyring_missing(f"{name}: {error}") from error


def _keychain_refused() -> VaultError:
    message = say(
        "The Keychain did not allow access",
        "Use Unlock here or run `hermes-desktop secret unlock`, and choose Always Allow. "
        "A service that was started over SSH cannot ask: stop it, and open the window.",
        code=Code.VAULT,
    )
    return VaultError(message, VaultState.LOCKED)


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    from keyring.errors import KeyringLocked

    try:
        yield
    except VaultError:
        raise
    except Exception as error:  # Each platform has errors of its own.
        if is_keychain_refusal(error):
            raise _keychain_refused() from error
        if isinstance(error, KeyringLocked):
            raise keyring_locked() from error
        message = say(
            "The keyring failed",
            "Check that it is running and unlocked, then run `hermes-desktop secret unlock`.",
            code=Code.VAULT,
            detail=f"{type(error).__name__}: {error}",
        )
        raise VaultError(message, VaultState.LOCKED) from error
