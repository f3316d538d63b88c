"""Noticing that Hermes fails to start a server, of which the panel may be running a copy.

Hermes notes each start in a log, and tries again after 1, 2 and 4 seconds.
"""

import asyncio
import contextlib
import re
import time
from collections.abc import Callable

from hermes_desktop.model.home import Home

_START = re.compile(rb"^===== \[[^\]\n]*\] starting MCP server '(.*)' =====\r?$", re.MULTILINE)
_POLL_SECONDS = 0.3
_RETRY_SECONDS = 10
_MOST_BYTES = 2**18


async def watch_hermes_retries(home: Home, retried: Callable[[str], None]) -> None:
    path, started = home.path / "logs" / "mcp-stderr.log", dict[str, float]()
    read: int | None = None
    while True:
        size = 0
        with contextlib.suppress(OSError):
            size = path.stat().st_size
            if read is not None and size > read:
                with path.open("rb") as log:
                    log.seek(max(read, size - _MOST_BYTES))
                    names = _START.findall(log.read(size - log.tell()))
                for name in (each.decode(errors="replace") for each in names):
                    if time.monotonic() < started.get(name, 0):
                        retried(name)
                    started[name] = time.monotonic() + _RETRY_SECONDS
        read = size
        await asyncio.sleep(_POLL_SECONDS)
