"""Noticing a server that reports a session which it has lost under a misleading HTTP status."""

import re
from collections.abc import AsyncIterator

import httpx2

_PEEKED_BYTES = 2_000
_SAYS_SO = re.compile(
    rb"session[^\n]{0,80}(not[ _]?found|expired|unknown|invalid|terminated|not exist)"
    rb"|(unknown|invalid|expired|no valid|no such|no active)[ _](mcp.)?session",
    re.IGNORECASE,
)


async def denies_session(response: httpx2.Response) -> bool:
    """Whether a 401 or 5xx says that our session is unknown. Its body can still be read."""
    request, status = response.request, response.status_code
    if request.method != "POST" or "mcp-session-id" not in request.headers:
        return False
    about_token = "error=" in response.headers.get("www-authenticate", "")
    if (status < 500 and status != 401) or about_token:
        return False
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = body = _Peeked(response.stream)
    return bool(_SAYS_SO.search(await body.peek()))


class _Peeked(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream
        self._chunks = aiter(stream)
        self._start = b""

    async def peek(self) -> bytes:
        self._start = await anext(self._chunks, b"")
        return self._start[:_PEEKED_BYTES]

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield self._start
        async for chunk in self._chunks:
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
