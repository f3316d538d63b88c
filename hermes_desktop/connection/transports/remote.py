"""The network transports: Streamable HTTP, SSE and WebSocket."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any

import httpx2
from mcp.client.oauth import OAuthError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.dispatcher import Dispatcher

from hermes_desktop.connection.contracts import Halt, RemoteSpec
from hermes_desktop.connection.oauth.failures import connection_failure
from hermes_desktop.connection.transports.base import ServerTransport
from hermes_desktop.connection.transports.http_client import WatchedClient
from hermes_desktop.connection.transports.peer_dispatcher import PeerDispatcher
from hermes_desktop.connection.transports.remote_failures import network_failure, refused
from hermes_desktop.connection.transports.stand_ins import StandIns
from hermes_desktop.model import limits
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.settings import Transport
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.network.client import http_options
from hermes_desktop.network.proxy import proxy_for
from hermes_desktop.network.tls import UnreadableCertificate, tls_context
from hermes_desktop.rpc import batches
from hermes_desktop.rpc.peer import decode_message
from hermes_desktop.rpc.slices import LONG_BYTES

_GOODBYE_SECONDS = 3


class RemoteTransport(ServerTransport):
    def __init__(self, spec: RemoteSpec) -> None:
        super().__init__()
        self._spec = spec

    def recognise(self, cause: BaseException) -> PanelError | None:
        if isinstance(cause, UnreadableCertificate):
            return Halt(cause.message)
        if isinstance(cause, OAuthError):
            return connection_failure(cause)
        return super().recognise(cause)

    def explain_failure(self, chain: list[BaseException]) -> PanelError | None:
        if message := network_failure(chain):
            return PanelError(message)
        return refused(self.error_status) if self.error_status else None

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[Dispatcher[Any]]:
        spec, launch = self._spec, self._spec.launch
        if launch.transport is Transport.WEBSOCKET:
            async with self._websocket(spec) as dispatcher:
                yield dispatcher
            return
        client = WatchedClient(
            self,
            stand_ins := StandIns(),
            headers=launch.headers,
            auth=spec.auth,
            **await asyncio.to_thread(http_options, launch.url, launch.tls, spec.environ),
        )
        if launch.transport is Transport.SSE:
            async with sse_client(
                launch.url,
                httpx_client_factory=lambda headers=None, timeout=None, auth=None: client,
                max_sse_event_size=limits.MESSAGE_BYTES,
            ) as streams:
                yield stand_ins.dispatcher(streams)
            return
        async with (
            client,
            streamable_http_client(
                launch.url,
                http_client=client,
                max_sse_event_size=limits.MESSAGE_BYTES,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            try:
                yield stand_ins.dispatcher(streams)
            finally:
                client.timeout = httpx2.Timeout(_GOODBYE_SECONDS)

    @contextlib.asynccontextmanager
    async def _websocket(self, spec: RemoteSpec) -> AsyncIterator[Dispatcher[Any]]:
        from websockets import ConnectionClosed, InvalidStatus, Subprotocol
        from websockets.asyncio.client import connect

        launch = spec.launch
        secure = launch.url.lower().startswith("wss:")
        try:
            link = await connect(
                launch.url,
                subprotocols=[Subprotocol("mcp")],
                additional_headers=launch.headers,
                max_size=limits.MESSAGE_BYTES,
                open_timeout=None,
                close_timeout=_GOODBYE_SECONDS,
                proxy=proxy_for(launch.url, spec.environ),
                ssl=tls_context(launch.tls, spec.environ) if secure else None,
            )
        except InvalidStatus as error:
            self.error_status = error.response.status_code
            raise
        outbox: asyncio.Queue[bytes | bytearray] = asyncio.Queue()
        dispatcher = PeerDispatcher(outbox.put_nowait)

        async def receive() -> None:
            with contextlib.suppress(ConnectionClosed):
                while True:
                    frame = await link.recv(decode=False)
                    if len(frame) > LONG_BYTES:
                        await dispatcher.receive_long(frame, _messages_in)
                    else:
                        for message in _messages_in(frame):
                            dispatcher.receive(message)
                    await asyncio.sleep(0)  # `recv` does not yield while frames are waiting.
            dispatcher.hang_up()

        async def send() -> None:
            with contextlib.suppress(ConnectionClosed):
                while True:
                    await link.send((await outbox.get()).rstrip(b"\n"), text=True)

        pumps = Tasks()
        pumps.spawn(receive(), "websocket in")
        pumps.spawn(send(), "websocket out")
        try:
            yield dispatcher
        finally:
            await pumps.close()
            await link.close()


def _messages_in(frame: bytes, *, sliced: bool = False) -> list[Any]:
    try:
        return batches.members(frame, sliced=sliced) or [decode_message(frame, sliced=sliced)]
    except ValueError:
        return []
