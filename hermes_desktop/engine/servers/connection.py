"""One connection to a server, with those who use it. Most servers have only one."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hermes_desktop.connection.contracts import Halt, ProcessSpec, Spec
from hermes_desktop.connection.process.reaper import Reaper
from hermes_desktop.connection.server_log import ServerLog
from hermes_desktop.connection.supervisor import Supervisor
from hermes_desktop.engine.calls.server_requests import answer_server
from hermes_desktop.engine.launch import steps
from hermes_desktop.engine.servers.callers import Agent, Caller
from hermes_desktop.engine.tools.scanning import Inventory
from hermes_desktop.model.listing import Listing
from hermes_desktop.model.messages import Json, Message
from hermes_desktop.model.settings import ServerEntry, Transport
from hermes_desktop.model.views import State

if TYPE_CHECKING:
    from hermes_desktop.engine.servers.server import Server

_AFTERMATH_SECONDS = 60


@dataclass(frozen=True)
class LineKey:
    """What sets a connection apart from the panel's own, which has the empty key."""

    variables: tuple[tuple[str, str], ...] = ()
    roots: tuple[str, ...] = ()
    owner: Agent | None = None


class Line:
    def __init__(self, server: "Server", key: LineKey) -> None:
        self.server = server
        self.key = key
        self.agents: list[Agent] = []
        self.executable = ""
        self.inventory: Inventory | None = server.records.last_inventory
        self.supervisor = Supervisor(self, server.context.timing, probe=server.records.probe)
        self._turn = asyncio.Lock()
        self._in_flight: list[Caller] = []
        self._abandoned: dict[Agent | None, float] = {}
        self._values: list[str | None] | None = None
        self._users = 0
        self._wanted = False
        self._asleep = False
        self._used_at = self._left_at = 0.0
        self._timer: asyncio.TimerHandle | None = None

    @property
    def entry(self) -> ServerEntry:
        return self.server.entry

    @property
    def log(self) -> ServerLog:
        return self.server.log

    @property
    def reaper(self) -> Reaper:
        return self.server.context.reaper

    @property
    def state(self) -> State:
        return self.supervisor.state

    @property
    def unused(self) -> bool:
        return not self._wanted and not self._users and self.state is State.IDLE

    @property
    def has_old_values(self) -> bool:
        """Whether a variable has changed since its latest start."""
        started = self._values is not None and self.state is not State.IDLE
        return started and self._values != self.server.variables_for(self.key)

    def want(self, wanted: bool, *, linger: bool = True) -> None:
        if self._wanted and not wanted:
            self._left_at = time.monotonic()
        if not wanted and not linger:
            self._left_at = self._used_at = -self.server.context.timing.linger
        self._wanted = wanted
        if wanted and not self._asleep:
            self.supervisor.start()
        self._plan_stop()

    def restart(self) -> None:
        self._asleep, self._values = False, None
        if self._wanted or self.state is not State.IDLE:
            self.supervisor.restart()

    def stop(self) -> None:
        self._wanted = self._asleep = False
        self.supervisor.stop()
        self._plan_stop()

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Wake the connection and keep it up."""
        self._users += 1
        self._asleep = False
        self.supervisor.start()
        try:
            yield
        finally:
            self._users -= 1
            self._used_at = time.monotonic()
            if self._timer is None:
                self._plan_stop()

    @contextlib.asynccontextmanager
    async def turn(self, caller: Caller) -> AsyncIterator[None]:
        """Wait for this caller's turn, and count it as in flight."""
        async with contextlib.nullcontext() if self.entry.parallel_calls else self._turn:
            self._in_flight.append(caller)
            try:
                yield
            finally:
                self._in_flight.remove(caller)

    def abandon(self, caller: Caller) -> None:
        """The server may go on with a call that we gave up, and ask things on its behalf."""
        self._abandoned[caller.agent] = time.monotonic() + _AFTERMATH_SECONDS

    def sole_caller(self) -> Caller | None:
        """Who a server's request must be for, if that is beyond doubt."""
        now = time.monotonic()
        self._abandoned = {who: until for who, until in self._abandoned.items() if until > now}
        suspects = {caller.agent for caller in self._in_flight} | set(self._abandoned)
        if self._in_flight and len(suspects) == 1:
            return self._in_flight[0]
        return self.key.owner.between_calls if self.key.owner else None

    @property
    def quiet(self) -> bool:
        return not self._in_flight

    def _stop_time(self) -> float | None:
        connected_at = self.supervisor.connected_at
        times = []
        if not self._wanted:
            times.append(max(self._left_at, self._used_at) + self.server.context.timing.linger)
        if connected_at is not None and self.entry.launch.transport is Transport.STDIO:
            began = time.monotonic() - (time.time() - connected_at)
            if self.entry.idle_timeout:
                times.append(max(began, self._used_at) + self.entry.idle_timeout)
            if self.entry.max_lifetime:
                times.append(began + self.entry.max_lifetime)
        return min(times, default=None)

    def _plan_stop(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if self.state is State.IDLE or self._users or (due := self._stop_time()) is None:
            return
        if (wait := due - time.monotonic()) > 0:
            self._timer = asyncio.get_running_loop().call_later(wait, self._plan_stop)
        else:
            self._asleep = self._wanted
            self.supervisor.stop()

    async def prepare(self) -> Spec:
        context = self.server.context
        await context.variables.complete.wait()
        forwarded, self._values = dict(self.key.variables), self.server.variables_for(self.key)
        launch = await steps.expanded_launch(context, self.entry.launch, forwarded)
        self.server.malware = await steps.check_malware(context, launch)
        if block := (
            steps.malware_block(self.server.malware)
            or steps.shell_block(context, self.entry, forwarded)
        ):
            raise Halt(block, State.BLOCKED)
        agent_cwd = self.key.owner.cwd if self.key.owner else ""
        spec = await steps.prepare(context, self.entry, launch, agent_cwd)
        if isinstance(spec, ProcessSpec):
            self.executable = spec.executable
            self.log.note(f"Starting {spec.executable}")
        return spec

    async def listed(self, catalogue: Listing) -> None:
        self.inventory = await self.server.records.take_stock(catalogue, self.inventory)
        self.server.offer_changed()

    async def ask(self, method: str, params: Json, key: str) -> Json:
        return await answer_server(self, self.sole_caller(), method, params, key)

    def notified(self, method: str, params: Json) -> None:
        caller = self.sole_caller()
        if method == "notifications/message":
            self.log.record([f"[{params.get('level')}] {params.get('data')}"])
            if caller and caller.on_log:
                caller.on_log(params)
            # With several agents, nobody can tell whose work a stray message speaks of.
            elif self.quiet and not self._abandoned and len(self.agents) == 1:
                self.agents[0].notify(method, params)
        elif method == "notifications/resources/updated":
            for agent in self.agents:
                if any(str(params.get("uri")).startswith(uri) for uri in agent.subscriptions):
                    agent.notify(method, params)
        elif method == "notifications/elicitation/complete" and caller and caller.agent:
            caller.agent.notify(method, params)

    def complain(self, message: Message) -> None:
        self.server.records.complain(message)

    def traced(self, direction: str, method: str, payload: Any) -> None:
        for tracer in self.server.context.tracers:
            tracer(self.entry.name, direction, method, payload)

    def state_changed(self) -> None:
        if self.state is State.CONNECTED:
            self._plan_stop()
        self.server.line_changed(self)
