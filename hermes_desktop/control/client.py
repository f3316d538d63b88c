"""The client side of the control API."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from typing import Any, Self, cast

import msgspec

from hermes_desktop.control import launch
from hermes_desktop.control.api import ControlApi, declared_types, other_version
from hermes_desktop.control.environment import ASK_FOR_VARIABLES, named_variables, session_variables
from hermes_desktop.model import limits
from hermes_desktop.model.codes import Code
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.model.tasks import Tasks, within
from hermes_desktop.model.views import Update
from hermes_desktop.rpc.peer import METHOD_NOT_FOUND, Peer, RequestId, RpcError

OnUpdate = Callable[[Update], None]
_ANSWER_SECONDS = 20
_MISSED_BEATS = 3
_STOPPED = say(
    "The service stopped before it answered",
    "What you asked for may have run. Check, then try again.",
    code=Code.SERVICE,
)
logger = logging.getLogger(__name__)


class Client:
    def __init__(
        self,
        streams: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        on_update: OnUpdate | None,
        variables: Callable[[list[str]], dict[str, str]] = named_variables,
        cut_short: Message = _STOPPED,
        carrier: contextlib.AsyncExitStack | None = None,
    ) -> None:
        """`cut_short` is the failure of a request that gets no answer."""
        self.note: Message | None = None
        """Something about the link that the user should hear once."""
        self._variables = variables
        self._unanswered = 0
        self._carrier = carrier or contextlib.AsyncExitStack()
        self._on_update = on_update
        self._writer = streams[1]
        self._peer = Peer(streams, self._answer, self._notified)
        self.api = cast(ControlApi, _Requests(self._peer, cut_short))
        self._tasks = Tasks()
        self._running = self._tasks.spawn(self._peer.run(), "control client")

    def beat_every(self, seconds: float) -> None:
        """Show that we are there, and end a link that has gone silent."""

        async def beat() -> None:
            while self._unanswered < _MISSED_BEATS:
                self._unanswered += 1
                self._tasks.spawn(ping(), "ping")
                await asyncio.sleep(seconds)
            self._running.cancel()

        async def ping() -> None:
            with contextlib.suppress(PanelError):
                await self.api.ping()
                self._unanswered = 0

        self._tasks.spawn(beat(), "heartbeat")

    async def wait_closed(self) -> None:
        await asyncio.wait([self._running])

    async def close(self) -> None:
        self._writer.close()
        await self._tasks.close()
        await self._carrier.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _answer(self, method: str, params: Json, request_id: RequestId) -> Json:
        if method != ASK_FOR_VARIABLES:
            raise RpcError(METHOD_NOT_FOUND, "Method not found")
        return self._variables(params["names"])

    def _notified(self, method: str, params: Json) -> None:
        self._unanswered = 0  # On a slow link, a ping may wait behind many updates.
        if method == "update" and self._on_update:
            try:
                self._on_update(msgspec.convert(params, Update))
            except Exception:
                logger.exception("An update could not be shown")


async def connect(home: Home, *, start: bool = True, on_update: OnUpdate | None = None) -> Client:
    greeting: dict[str, object] = {"role": "control", "environ": session_variables()}
    try:
        link = await asyncio.to_thread(
            launch.reach if start else launch.dial_living, home, greeting
        )
    except OSError as error:
        raise PanelError(
            say(
                "The service could not start",
                "Check that {folder} can be written to, then try again.",
                code=Code.SERVICE,
                detail=str(error),
                folder=home.data,
            )
        ) from error
    if link is None:
        advice = "Start it with `hermes-desktop service start`."
        raise PanelError(say("The service is not running", advice, code=Code.SERVICE))
    streams = await asyncio.open_connection(sock=link, limit=2 * limits.MESSAGE_BYTES)
    async with contextlib.AsyncExitStack() as on_failure:
        client = await on_failure.enter_async_context(Client(streams, on_update))
        try:
            version = await within(client.api.ping(), _ANSWER_SECONDS) or 1
        except TimeoutError:
            advice = "End it with `hermes-desktop service stop`, then try again."
            raise PanelError(
                say("The service does not answer", advice, code=Code.SERVICE)
            ) from None
        if version != launch.API_VERSION:
            raise PanelError(other_version(version, launch.API_VERSION))
        on_failure.pop_all()
    return client


class _Requests:
    """Turns each method of `ControlApi` into a request, typed by its declaration."""

    def __init__(self, peer: Peer, cut_short: Message) -> None:
        self._peer, self._cut_short = peer, cut_short

    def __getattr__(self, method: str) -> Callable[..., Awaitable[Any]]:
        hints = dict(declared_types(method))
        returns = hints.pop("return")

        async def send(*positional: Any, **named: Any) -> Any:
            params = dict(zip(hints, positional, strict=False)) | named
            try:
                return msgspec.convert(await self._peer.request(method, params), returns)
            except RpcError as error:
                raise PanelError(_message_of(error)) from None
            except ConnectionError as error:
                raise PanelError(self._cut_short) from error

        return send


def _message_of(error: RpcError) -> Message:
    if isinstance(error.data, dict):
        return msgspec.convert(error.data, Message)
    return say("The service refused the request", detail=error.message)
