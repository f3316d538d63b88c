"""OAuth logins, by server."""

from typing import TYPE_CHECKING, Any

from hermes_desktop.connection.contracts import Prepared
from hermes_desktop.model.settings import ServerEntry
from hermes_desktop.model.views import LoginView

if TYPE_CHECKING:
    from hermes_desktop.engine.context import Context


class Logins:
    def __init__(self, context: "Context") -> None:
        self._context = context

    def view(self, entry: ServerEntry) -> LoginView | None:
        return LoginView() if entry.launch.oauth.required else None

    async def auth_for(self, entry: ServerEntry, prepared: Prepared) -> Any:
        """The `httpx2.Auth` for a remote server, if any. Raises Halt."""
        return None

    async def close(self) -> None:
        pass
