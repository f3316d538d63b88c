"""What logins need from the rest of the engine."""

from collections.abc import Callable
from typing import Protocol

from hermes_desktop.model.views import State
from hermes_desktop.vault.vault import Vault


class Vaults(Protocol):
    @property
    def kind(self) -> str: ...

    @property
    def lasting(self) -> bool: ...

    async def vault(self) -> Vault: ...


class RemoteServer(Protocol):
    @property
    def state(self) -> State: ...

    def restart(self) -> None: ...

    async def rehearse(self) -> None:
        """Go through the launch steps, which end in `Logins.auth_for`, and connect nothing."""


FindServer = Callable[[str], RemoteServer | None]
