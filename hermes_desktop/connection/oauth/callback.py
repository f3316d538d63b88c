"""The loopback address that the browser comes back to."""

import asyncio
import contextlib
import hmac
import os
from urllib.parse import parse_qs, urlsplit

from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.settings import OAuthSettings
from hermes_desktop.model.tasks import Tasks

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_REQUEST_SECONDS = 30
_DONE = "You are signed in. You can close this tab and return to Hermes Desktop."
_FAILED = "The sign-in did not finish. Hermes Desktop shows why."
_UNKNOWN = "Hermes Desktop is not waiting for this address."


class Callback:
    _server: asyncio.Server

    def __init__(self, settings: OAuthSettings) -> None:
        self.redirect_uri = ""
        self.state = ""
        self._settings = settings
        self._proxied = False
        loop = asyncio.get_running_loop()
        self._arrival: asyncio.Future[str] = loop.create_future()
        self._outcome: asyncio.Future[bool] = loop.create_future()
        self._visits = Tasks()
        self._answering: list[asyncio.Task[object]] = []

    async def listen(self) -> None:
        """The redirect and the listener come from one value, so they cannot disagree."""
        settings = self._settings
        try:
            wanted = urlsplit(settings.redirect_uri or _usual_redirect(settings))
            if not (wanted.scheme and wanted.hostname) or "{" in settings.redirect_uri:
                raise ValueError("it has no host, or has a placeholder")
            self._proxied = wanted.scheme != "http" or wanted.hostname not in _LOOPBACK
            port = (None if self._proxied else wanted.port) or settings.redirect_port
        except ValueError as error:
            advice = "Correct oauth.redirect_uri or oauth.redirect_host."
            raise PanelError(
                say("The redirect is no valid URL", advice, code=Code.ENTRY)
            ) from error
        host = "::1" if wanted.hostname == "::1" else "127.0.0.1"
        try:
            self._server = await asyncio.start_server(self._accept, host, port)
        except OSError as error:
            raise PanelError(
                say(
                    "Port {port} is not free for the sign-in",
                    "Close the program that uses it, or change oauth.redirect_port.",
                    detail=os.strerror(error.errno) if error.errno else "",
                    port=port,
                )
            ) from error
        if not self._proxied:
            name = "[::1]" if host == "::1" else wanted.hostname
            wanted = wanted._replace(netloc=f"{name}:{self._server.sockets[0].getsockname()[1]}")
        self.redirect_uri = wanted.geturl()

    def deliver(self, url: str) -> bool:
        """False unless this is the answer that is awaited."""
        try:
            parts = urlsplit(url.strip())
            state = parse_qs(parts.query).get("state", [""])[0]
            expected = bool(self.state) and hmac.compare_digest(state.encode(), self.state.encode())
        except ValueError:
            return False
        if expected and not self._arrival.done():
            ours = urlsplit(self.redirect_uri)
            # The path tells issuers apart, so it is kept unless a proxy may have changed it.
            path = ours.path if self._proxied else parts.path
            self._arrival.set_result(ours._replace(path=path, query=parts.query).geturl())
        return expected

    async def arrival(self) -> str:
        return await self._arrival

    async def close(self, *, signed_in: bool) -> None:
        self._server.close()
        self._outcome.set_result(signed_in)
        if self._answering:
            await asyncio.wait(self._answering, timeout=1)
        await self._visits.close()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._visits.spawn(self._visit(reader, writer), "sign-in callback")

    async def _visit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        broken = (OSError, ValueError, asyncio.IncompleteReadError, asyncio.LimitOverrunError)
        with contextlib.closing(writer), contextlib.suppress(*broken):
            async with asyncio.timeout(_REQUEST_SECONDS):
                head = await reader.readuntil(b"\r\n\r\n")
            _, target, _ = head.decode("latin-1").split(" ", 2)
            status, text = "404 Not Found", _UNKNOWN
            if self.deliver(target) and (task := asyncio.current_task()):
                self._answering.append(task)
                status, text = "200 OK", _DONE if await asyncio.shield(self._outcome) else _FAILED
            writer.write(
                f"HTTP/1.1 {status}\r\nContent-Type: text/plain; charset=utf-8\r\n"
                f"Content-Length: {len(text)}\r\nCache-Control: no-store\r\n"
                f"Connection: close\r\n\r\n{text}".encode()
            )
            await writer.drain()


def _usual_redirect(settings: OAuthSettings) -> str:
    # A client that we register gets a path per issuer, which keeps one from posing as another.
    # A host is named for a provider that is strict about redirects, so it gets Hermes' plain path.
    strict = settings.redirect_host != OAuthSettings().redirect_host
    fixed = settings.client_id or settings.client_document or strict
    host = "[::1]" if settings.redirect_host == "::1" else settings.redirect_host
    return f"http://{host}/{'' if fixed else '{issuer_hash}/'}callback"
