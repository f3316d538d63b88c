"""The secrets that `${keyring:KEY}` refers to."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hermes_desktop.connection.contracts import Halt
from hermes_desktop.model.messages import say
from hermes_desktop.model.views import VaultView

if TYPE_CHECKING:
    from hermes_desktop.engine.context import Context


class Secrets:
    def __init__(self, context: "Context") -> None:
        self._context = context

    def view(self) -> VaultView:
        return VaultView(self._context.config.preferences.vault)

    async def resolve(self, keys: Sequence[str]) -> dict[str, str]:
        """The values, which the redactor then knows. Raises Halt."""
        for key in keys:
            raise Halt(say("The secret {key} is not stored", code="secret", key=key))
        return {}

    async def close(self) -> None:
        pass
