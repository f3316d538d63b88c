"""Not waiting for an answer to `server/discover` from a server that ignores what it does not know.

A server that has answered a later request has read the earlier one.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.types import METHOD_NOT_FOUND

from hermes_desktop.model.messages import Json
from hermes_desktop.model.tasks import Tasks

# Most servers answer before the first is sent. The second is for those that ignore a ping too.
_FOLLOW_UPS = (("ping", 0.2), ("tools/list", 1.0))
_GRACE_SECONDS = 0.3


async def unless_ignored(
    discovery: Callable[[], Awaitable[Json]], send: Callable[[str], Awaitable[Json]]
) -> Json:
    tasks, outcome = Tasks(), asyncio.timeout(None)

    async def follow_up(method: str, delay: float) -> None:
        await asyncio.sleep(delay)
        try:
            await send(method)
        except ConnectionClosedError:
            return
        except MCPError:
            pass
        await asyncio.sleep(_GRACE_SECONDS)
        if not outcome.expired():
            outcome.reschedule(0)

    for method, delay in _FOLLOW_UPS:
        tasks.spawn(follow_up(method, delay), "follow up")
    try:
        with contextlib.suppress(TimeoutError):
            async with outcome:
                return await discovery()
    finally:
        tasks.cancel()
    raise MCPError(METHOD_NOT_FOUND, "Method not found")
