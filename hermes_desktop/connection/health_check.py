"""Finding out whether the server of an open session still answers."""

import contextlib

from mcp.shared.exceptions import MCPError
from pydantic import ValidationError

from hermes_desktop.connection import sdk_compat
from hermes_desktop.connection.contracts import SessionExpired
from hermes_desktop.connection.results import is_reply
from hermes_desktop.connection.session import ENDED_BY_SERVER, Session
from hermes_desktop.model.codes import Code
from hermes_desktop.model.deadline import Deadline
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.tasks import within

_HEALTH_SECONDS = 30
_PING_SECONDS = 10


class HealthCheck:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._answers_pings = True

    async def run(self) -> None:
        """Raise unless the server answers. Any reply will do, even "method not found"."""
        try:
            async with Deadline(_HEALTH_SECONDS):
                await self._ping()
        except MCPError as error:
            if await self._session.is_gone(error):
                raise SessionExpired(ENDED_BY_SERVER) from error
            if not is_reply(error) and not sdk_compat.is_unparsed_reply(error):
                raise
        except ValidationError:
            pass
        except TimeoutError:
            if self._session.busy:
                return
            title = "The server stopped answering"
            raise PanelError(say(title, "See its log.", code=Code.TIMEOUT)) from None

    async def _ping(self) -> None:
        session = self._session
        if self._answers_pings:
            with contextlib.suppress(TimeoutError):
                ping = session.send("server/discover" if session.modern else "ping", {})
                await within(ping, _PING_SECONDS)
                return
        await session.send("tools/list", {})
        self._answers_pings = False
