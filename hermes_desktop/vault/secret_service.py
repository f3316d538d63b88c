"""`keyring`'s Secret Service backend, on a bus of our choice and prompting only when asked."""

from contextlib import closing
from typing import Any

import secretstorage
from jeepney.io.blocking import open_dbus_connection
from keyring.backends import SecretService
from secretstorage.util import add_match_rules

from hermes_desktop.platform.keyrings import check_bus_owner
from hermes_desktop.vault.backend import keyring_locked, keyring_missing
from hermes_desktop.vault.bus import Buses

_GREETING_SECONDS = 3


class _OnBus(SecretService.Keyring):
    address = ""

    def get_preferred_collection(self) -> secretstorage.Collection:
        connection = _connect(self.address)
        try:
            collection = secretstorage.Collection(connection)
            if collection.is_locked():
                raise keyring_locked()
        except BaseException:
            connection.close()
            raise
        return collection


def open_secret_service(buses: Buses, *, prompt: bool) -> SecretService.Keyring:
    detail = "No D-Bus session answers."
    for address in buses.candidates():
        try:
            connection = _connect(address)
        except (OSError, ValueError, RuntimeError):
            continue
        with closing(connection):
            if not secretstorage.check_service_availability(connection):
                detail = "The D-Bus session has no Secret Service."
                continue
            buses.worked(address)
            _unlock(connection, prompt)
        keyring = _OnBus()  # type: ignore[no-untyped-call]
        keyring.address = address
        return keyring
    raise keyring_missing(detail)


def _unlock(connection: Any, prompt: bool) -> None:
    try:
        # Where there is no default collection yet, making one prompts too.
        find = secretstorage.get_default_collection if prompt else secretstorage.Collection
        collection = find(connection)
        if prompt and collection.is_locked():
            collection.unlock()
    except (secretstorage.ItemNotFoundException, secretstorage.PromptDismissedException) as error:
        raise keyring_missing("The Secret Service has no default keyring.") from error
    except secretstorage.SecretServiceNotAvailableException as error:
        raise keyring_missing(str(error)) from error
    if collection.is_locked():
        raise keyring_locked()


def _connect(address: str) -> Any:
    connection = open_dbus_connection(address, auth_timeout=_GREETING_SECONDS)
    try:
        check_bus_owner(connection.sock)
        add_match_rules(connection)
    except BaseException:
        connection.close()
        raise
    return connection
