"""One try at a server: connect, list, then keep the lists fresh until the connection ends."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from hermes_desktop.connection.contracts import (
    LIST_KINDS,
    Halt,
    Owner,
    ProcessSpec,
    RemoteSpec,
    Spec,
)
from hermes_desktop.connection.diagnosis import diagnose
from hermes_desktop.connection.health_check import HealthCheck
from hermes_desktop.connection.sdk_loading import load_with_sdk
from hermes_desktop.connection.session import Session
from hermes_desktop.model.codes import Code
from hermes_desktop.model.deadline import Deadline
from hermes_desktop.model.listing import Listing
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.settings import Handshake, Launch, Transport
from hermes_desktop.model.tasks import Tasks, happens, within
from hermes_desktop.rpc.peer import RpcError

_HANDSHAKE_REVISION = "2025-11-25"
_SIDE_LIST_SECONDS = 3
_REFRESH_GAP_SECONDS = 0.25


class Attempt:
    session: Session

    def __init__(
        self,
        owner: Owner,
        on_connected: Callable[[bool], None],
        subscriptions: Callable[[], frozenset[str]],
        probe: bool,
    ) -> None:
        self._owner = owner
        self._subscriptions = subscriptions
        self._on_connected = on_connected
        self._stale: set[str] = set()
        self._refresh_wanted = asyncio.Event()
        self._end: asyncio.Future[PanelError] = asyncio.get_running_loop().create_future()
        self._subscribed: frozenset[str] = frozenset()
        self._tasks = Tasks()
        self._listener = Tasks()
        self._handshake_done = False
        self._handshake = owner.entry.handshake
        self.probe = (
            probe if self._handshake is Handshake.AUTO else self._handshake is Handshake.STATELESS
        )
        self.began: float | None = None
        self.was_used = False
        self.fell_back_to_sse = False

    @property
    def dying(self) -> bool:
        return self._end.done() or self.session.ended.is_set()

    def abort(self, error: PanelError) -> None:
        if not self._end.done():
            self._end.set_result(error)

    async def run(self, *, patient: bool) -> PanelError:
        """Returns why it ended. With `patient`, the other kind of handshake is tried at once."""
        try:
            spec = await self._owner.prepare()
            if isinstance(spec, RemoteSpec):  # HTTP and OAuth take 10 MB, which many never need.
                await load_with_sdk("hermes_desktop.connection.transports.remote")
        except Halt as halt:
            return halt
        error = await self._try(spec)
        if self._handshake_done or isinstance(error, Halt) or _is_cancelled():
            return error
        refused = self.session.transport.error_status in (400, 404, 405)
        if refused and isinstance(spec, RemoteSpec) and spec.launch.transport is Transport.HTTP:
            for launch in _other_ways(spec.launch):
                self.fell_back_to_sse = launch.transport is Transport.SSE
                second = await self._try(replace(spec, launch=launch))
                if self._handshake_done or _is_cancelled():
                    return second
            return error
        if self._handshake is Handshake.LEGACY:
            return error
        if self.session.transport.request_was_read and error.message.code in (
            Code.CRASH,
            Code.TIMEOUT,
            Code.CONNECTION,
        ):
            self.probe = not self.probe
            if patient:
                error = await self._try(spec)
                self.probe = self.probe if self._handshake_done else not self.probe
        return error

    async def _try(self, spec: Spec) -> PanelError:
        session = self.session = Session(self._owner, spec, self._mark_stale)
        # The stateless revision has no SSE or WebSocket form.
        probe = self.probe and (
            isinstance(spec, ProcessSpec) or spec.launch.transport is Transport.HTTP
        )
        deadline = Deadline(self._owner.entry.connect_timeout)
        try:
            async with deadline, session.open(probe=probe):
                self._handshake_done = True
                try:
                    listing = await self._first_lists()
                    deadline.lift()
                    await self._owner.listed(listing)
                    self.probe = session.modern
                    return await self._serve(listing)
                finally:
                    await self._listener.close()
                    await self._tasks.close()
        except Exception as error:  # noqa: BLE001 - whatever a server causes is a failed attempt
            if self._end.done() and not self._end.cancelled():
                return self._end.result()
            return self._timed_out() if deadline.expired() else diagnose(error, session.transport)

    def _timed_out(self) -> PanelError:
        return PanelError(
            say(
                "The server did not answer within {seconds} s",
                "See its log, or raise connect_timeout.",
                code=Code.TIMEOUT,
                detail=self.session.transport.last_stderr(),
                seconds=f"{self._owner.entry.connect_timeout:g}",
            )
        )

    async def _first_lists(self) -> Listing:
        self._listener.spawn(self.session.follow_changes(frozenset()), "listen")
        await happens(self.session.listening, _SIDE_LIST_SECONDS)
        self._stale.clear()
        listing = await self.session.relist(self.session.blank_listing(), "tools")
        for kind in ("resources", "prompts"):
            try:
                async with Deadline(_SIDE_LIST_SECONDS):
                    listing = await self.session.relist(listing, kind)
            except Exception:  # noqa: BLE001 - the tools must not wait; the refresh reports it
                self._mark_stale(kind)
        # Some servers add tools just after the handshake; that is no change worth a warning.
        if "tools" in self._stale:
            self._stale.discard("tools")
            listing = await self.session.relist(listing, "tools")
        return listing

    async def _serve(self, listing: Listing) -> PanelError:
        if self._owner.is_second_copy and await self.session.transport.is_exclusive():
            self._owner.give_way()
        await self._resubscribe()
        self.began = time.monotonic()
        self._owner.log.note(f"Connected with protocol {listing.protocol}.")
        self._tasks.spawn(self._refresh(listing), "refresh")
        self._tasks.spawn(self._watch_health(), "health")
        self._tasks.spawn(self._watch_stream(), "stream")
        self._on_connected(self.probe)
        return await self._end

    async def subscribe(self, uris: frozenset[str]) -> None:
        before, self._subscribed = self._subscribed, uris
        if before == uris:
            return
        if self.session.modern:
            self._listener.cancel()
            self._listener.spawn(self.session.follow_changes(uris), "listen")
            return
        requests = [
            self.session.request(f"resources/{method}", {"uri": uri})
            for method, changed in (("subscribe", uris - before), ("unsubscribe", before - uris))
            for uri in changed
        ]
        # All are sent, so that one refusal costs no other subscription.
        for outcome in await asyncio.gather(*requests, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome

    async def _resubscribe(self) -> None:
        """Agents go on subscribing while we connect, so this repeats until it has caught up."""
        while (wanted := self._subscriptions()) != self._subscribed:
            with contextlib.suppress(RpcError, PanelError, TimeoutError):
                await within(self.subscribe(wanted), self._owner.entry.connect_timeout)

    def _mark_stale(self, kind: str) -> None:
        if kind in LIST_KINDS:
            self._stale.add(kind)
            self._refresh_wanted.set()

    async def _refresh(self, listing: Listing) -> None:
        """The only task that relists, so refreshes never overlap."""
        while await self._refresh_wanted.wait():
            self._refresh_wanted.clear()
            started = time.monotonic()
            kinds, self._stale = self._stale, set()
            for kind in sorted(kinds, key=LIST_KINDS.index):
                try:
                    async with Deadline(self._owner.entry.connect_timeout):
                        fresh = await self.session.relist(listing, kind)
                except Exception as error:  # noqa: BLE001 - the last good list stays
                    cause = diagnose(error, self.session.transport).message.text
                    self._owner.log.note(f"Listing {kind} failed: {cause}")
                    continue
                if fresh != listing:
                    listing = fresh
                    await self._owner.listed(listing)
            # A server that never stops changing gets a bounded share of our time.
            await asyncio.sleep(max(_REFRESH_GAP_SECONDS, min(time.monotonic() - started, 2)))

    async def _watch_stream(self) -> None:
        await self.session.ended.wait()
        closed = say("The server closed the connection", "See its log.", code=Code.CONNECTION)
        self.abort(PanelError(self.session.transport.explain_end() or closed))

    async def _watch_health(self) -> None:
        needed, check = self.session.transport.needs_health_check, HealthCheck(self.session)
        while True:
            await happens(needed, self._owner.entry.keepalive_interval)
            # A server that works on one thread cannot answer while it is busy with a call.
            if self.session.busy and not needed.is_set():
                continue
            needed.clear()
            try:
                await check.run()
            except Exception as error:  # noqa: BLE001 - any failure means that it is gone
                self.abort(diagnose(error, self.session.transport))
                return


def _other_ways(launch: Launch) -> Iterator[Launch]:
    """For an address that has refused our first POST."""
    # Some servers insist on the header even with `initialize`, and some refuse it there.
    yield replace(launch, headers={"MCP-Protocol-Version": _HANDSHAKE_REVISION, **launch.headers})
    yield replace(launch, transport=Transport.SSE)  # From before Streamable HTTP.


def _is_cancelled() -> bool:
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0
