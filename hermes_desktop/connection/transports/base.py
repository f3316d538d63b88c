"""What every transport offers a session."""

import asyncio

from hermes_desktop.model import limits
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, PanelError, say


class ServerTransport:
    """What a transport has seen beside the messages. Its `open` yields their dispatcher."""

    def __init__(self) -> None:
        self.error_status: int | None = None
        """Set while the latest POST was answered with an HTTP error."""
        self.lost_session = False
        """Set while the latest POST got a 5xx which said that the session is unknown."""
        self.needs_health_check = asyncio.Event()
        """Set when the server may be gone, to ask for a health check."""
        self.request_was_read = True
        """False if the server ended without reading a request."""

    def recognise(self, cause: BaseException) -> PanelError | None:
        """What an exception means, if it says so itself."""
        return cause if isinstance(cause, PanelError) else None

    def explain_failure(self, chain: list[BaseException]) -> PanelError | None:
        """What the transport makes of exceptions, none of which it recognises."""
        message = self.explain_end()
        return PanelError(message) if message else None

    def explain_end(self) -> Message | None:
        """Why the other side went away, if the transport knows."""
        return None

    def last_stderr(self) -> str:
        """The most telling of the server's last lines, if it is a local one."""
        return ""

    async def is_exclusive(self) -> bool:
        """Whether the server holds a lock or a port here, which a second copy would need."""
        return False

    def note_activity(self) -> None:
        """A call has begun or ended."""


def oversized() -> Message:
    return say(
        "The server sent a message of more than {megabytes} MB",
        "Ask the tool for less at a time.",
        code=Code.LIMIT,
        megabytes=limits.MESSAGE_BYTES // 2**20,
    )
