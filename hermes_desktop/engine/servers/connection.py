"""One connection to a server, with those who use it. Most servers have only one."""

import asyncio
import hashlib
import json
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from hermes_desktop.connection.contracts import ProcessSpec, Spec
from hermes_desktop.connection.process.reaper import Reaper
from hermes_desktop.connection.server_log import ServerLog
from hermes_desktop.connection.supervisor import Supervisor
from hermes_desktop.engine.launch.launcher import Launcher
from hermes_desktop.engine.launch.plan import Plan
from hermes_desktop.engine.launch.variables import Variables
from hermes_desktop.engine.servers.callers import Agent
from hermes_desktop.engine.servers.incidents import Incidents
from hermes_desktop.engine.servers.inventory import Inspects, Inventory, Origin
from hermes_desktop.engine.servers.turns import Turns
from hermes_desktop.engine.servers.unscanned import Unscanned
from hermes_desktop.model.findings import MalwareReport
from hermes_desktop.model.listing import Listing
from hermes_desktop.model.messages import Json, Message, say
from hermes_desktop.model.settings import ServerEntry, Transport
from hermes_desktop.model.signal import Signal
from hermes_desktop.model.timing import Timing
from hermes_desktop.model.views import State

Traces = Signal[str, str, str, Any]
"""Each protocol message: its server, its kind, its method and its body."""
GIVES_WAY = say(
    "Hermes and the panel cannot both run this server, so the panel starts it only for a call",
    "Route it to let them share one process.",
)


@dataclass(frozen=True)
class ConnectionKey:
    """What sets a connection apart from the panel's own, which has the empty key."""

    variables: tuple[tuple[str, str], ...] = ()
    roots: tuple[str, ...] = ()
    owner: Agent | None = None
    surroundings: tuple[tuple[str, str], ...] = ()
    extensions: str = ""
    """What its agents declare, as JSON."""
    folder: str = ""
    """The agent's, if a relative `cwd` starts from there."""

    @property
    def origin(self) -> Origin:
        place = (("folder", self.folder),) if self.folder else ()
        declared = self.extensions and hashlib.sha256(self.extensions.encode()).hexdigest()[:16]
        return Origin(self.variables + self.surroundings + place, declared)


class Parent(Protocol):
    """What a connection needs from its server."""

    entry: ServerEntry
    log: ServerLog
    inspector: Inspects
    incidents: Incidents
    variable_names: tuple[str, ...]
    routed: bool

    @property
    def agents(self) -> list[Agent]: ...

    def settle(self) -> None: ...

    def listing_changed(self) -> None: ...

    def connection_changed(self, connection: "Connection") -> None: ...

    async def asked(
        self, connection: "Connection", method: str, params: Json, key: str
    ) -> Json: ...

    def notified(self, connection: "Connection", method: str, params: Json) -> None: ...


class Connection:
    def __init__(
        self,
        server: Parent,
        key: ConnectionKey,
        *,
        launcher: Launcher,
        variables: Variables,
        reaper: Reaper,
        timing: Timing,
        traces: Traces,
    ) -> None:
        self._server = server
        self._launcher = launcher
        self._variables = variables
        self._linger = timing.linger
        self._aftermath = timing.aftermath
        self._traces = traces
        self.key = key
        self.reaper = reaper
        self.agents: list[Agent] = []
        self.turns = Turns()
        self.supervisor = Supervisor(self, timing)
        self.executable = ""
        self.malware: MalwareReport | None = None
        self.left_out: tuple[str, ...] = ()
        self.launch_notes: tuple[Message, ...] = ()
        self._inventory: Inventory | None = None
        self._values: dict[str, str] | None = None
        self.gives_way = False
        """A second copy that is in Hermes' way, and so runs only while it is used."""
        self.stands_aside = False
        """A trial of this server is running, so only a call or an agent starts this copy."""
        self._users = 0
        self._wanted = False
        self._asleep = False
        self._has_run = False
        """Since it was last started on purpose."""
        self._used_at = self._left_at = self._connected_at = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self.relaunch()

    @property
    def entry(self) -> ServerEntry:
        return self._server.entry

    @property
    def log(self) -> ServerLog:
        return self._server.log

    @property
    def inventory(self) -> Inventory | None:
        """An earlier scanner's findings cannot decide a hold, so nothing is listed on them."""
        unfit = isinstance(self._inventory, Unscanned) and self.entry.hold
        return None if unfit else self._inventory

    @inventory.setter
    def inventory(self, inventory: Inventory | None) -> None:
        self._inventory = inventory

    @property
    def declared(self) -> Json:
        return dict(json.loads(self.key.extensions or "{}"))

    @property
    def borrows_listing(self) -> bool:
        return not self._server.inspector.has_seen(self.key.origin)

    @property
    def cannot_start(self) -> bool:
        never_ran = self.state is State.RECONNECTING and not self._has_run
        return never_ran or self.state is State.FAILED

    @property
    def state(self) -> State:
        return self.supervisor.state

    @property
    def is_free(self) -> bool:
        """Connected, with no call to wait for."""
        return (
            self.supervisor.state is State.CONNECTED
            and not self.turns.lock.locked
            and not self.turns.left_behind
        )

    @property
    def is_second_copy(self) -> bool:
        local = self.entry.launch.transport is Transport.STDIO
        return local and not self._server.routed and not self.agents

    @property
    def _is_aside(self) -> bool:
        return self.stands_aside and not self.agents

    @property
    def unused(self) -> bool:
        return not (self._wanted or self._users or self.agents) and self.state is State.IDLE

    @property
    def has_old_values(self) -> bool:
        """Whether a variable has changed since its latest start."""
        started = self._values is not None and self.state is not State.IDLE
        return started and self._values != self._current_values()

    def relaunch(self) -> None:
        """Forget what was learnt of another command or URL."""
        self.left_out, self.gives_way = (), False
        known = self._server.inspector.expected(self.key.origin)
        self.inventory, self.malware = known, None
        if isinstance(known, Unscanned):
            known.rescan.add_done_callback(self._rescanned)
        # A server that is known to use the handshake is spared the probe.
        self.supervisor.probe = known is None or known.listing.is_stateless

    def _rescanned(self, _: object) -> None:
        if isinstance(self._inventory, Unscanned):
            self.inventory = self._server.inspector.expected(self.key.origin)
            self._server.listing_changed()

    def want(self, wanted: bool, *, linger: bool = True, watched: bool = False) -> None:
        if self._wanted and not wanted:
            self._left_at = time.monotonic()
        if not wanted and not linger:
            self._left_at = self._used_at = -self._linger
        self._wanted = wanted
        waits_for_use = self.entry.lazy and self._inventory is not None and not watched
        if wanted and not (self._asleep or waits_for_use or self._is_aside):
            self.supervisor.start()
        self._plan_stop()

    def give_way(self) -> None:
        if self.is_second_copy and not self.gives_way:
            self.gives_way = True
            self.log.note(GIVES_WAY.text)
            if self.state is State.CONNECTED:
                self._plan_stop()

    def restart(self) -> None:
        self._asleep, self._values = False, None
        if (self._wanted and not self._is_aside) or self.state is not State.IDLE:
            self.supervisor.restart()

    def stop(self) -> None:
        self._wanted = self._asleep = False
        self.supervisor.stop()
        self._plan_stop()

    def in_use(self) -> AbstractContextManager[None]:
        """Wake the connection and keep it up."""
        return self

    def __enter__(self) -> None:
        self._users += 1
        self._asleep = False
        self.supervisor.start()

    def __exit__(self, *_: object) -> None:
        self._users -= 1
        self._used_at = time.monotonic()
        if self._timer is None or self.gives_way:
            self._plan_stop()

    async def ready_for_call(self) -> None:
        """A server that does one thing at a time may still be working on a call that was given up.

        The next call's time must not run meanwhile, and its failure would not be the server's.
        """
        await self.supervisor.ready()
        if self.turns.left_behind and not self.entry.parallel_calls:
            await self.supervisor.caught_up(self._aftermath)
            await self.supervisor.ready()
        self.turns.left_behind = False

    def folder_for(self, agent: Agent) -> str:
        """The `folder` of this agent's key. Hermes has a relay for each server."""
        entry, alone = self.entry, agent.server is not None
        there = self._launcher.starts_at(entry.launch, agent.cwd, may_be_hermes=alone)
        return agent.cwd if there and entry.share else ""

    def plan(self) -> Plan:
        """Where the launch steps start."""
        agent_cwd = self.key.owner.cwd if self.key.owner else self.key.folder
        forwarded, surroundings = dict(self.key.variables), dict(self.key.surroundings)
        return Plan(self.entry, self.entry.launch, forwarded, agent_cwd, surroundings)

    async def prepare(self) -> Spec:
        await self._variables.complete.wait()
        self._values = self._current_values()
        spec = await self._launcher.prepare(self.plan(), self._stepped)
        if isinstance(spec, ProcessSpec):
            self.executable = spec.executable
            self.log.note(f"Starting {spec.executable}")
        return spec

    async def listed(self, listing: Listing) -> None:
        inspector = self._server.inspector
        self.inventory = await inspector.inspect(listing, self._inventory, self.key.origin)
        self._server.listing_changed()

    async def ask(self, method: str, params: Json, key: str) -> Json:
        return await self._server.asked(self, method, params, key)

    def notified(self, method: str, params: Json) -> None:
        self._server.notified(self, method, params)

    def complain(self, message: Message) -> None:
        self._server.incidents.add(message)

    def traced(self, direction: str, method: str, payload: Any) -> None:
        if self._traces.listeners:
            self._traces.emit(self.entry.name, direction, method, payload)

    def state_changed(self) -> None:
        if self.state in (State.CONNECTING, State.CONNECTED):
            self._has_run = self.state is State.CONNECTED
        if self.state is State.CONNECTED:
            self._connected_at = time.monotonic()
            self._plan_stop()
        self._server.connection_changed(self)
        asyncio.get_running_loop().call_soon(self._reconsider_extensions)

    def _reconsider_extensions(self) -> None:
        """Whether an agent's extensions get it a process depends on how the server behaves."""
        has_news = self.state is State.CONNECTED or self.cannot_start
        if has_news and any(agent.declared for agent in self._server.agents):
            self._server.settle()

    def _stepped(self, plan: Plan) -> None:
        self.malware = plan.malware or self.malware
        self.left_out, self.launch_notes = plan.left_out, plan.notes

    def _current_values(self) -> dict[str, str]:
        return self._variables.values(self._server.variable_names, dict(self.key.variables))

    def _stop_time(self) -> float | None:
        entry, times = self.entry, []
        if not self._wanted:
            times.append(max(self._left_at, self._used_at) + self._linger)
        limited = self.gives_way or entry.idle_timeout or entry.max_lifetime
        if limited and self.state is State.CONNECTED and entry.launch.transport is Transport.STDIO:
            began = self._connected_at
            if self.gives_way and self.is_second_copy:
                times.append(began)
            if entry.idle_timeout:
                times.append(max(began, self._used_at) + entry.idle_timeout)
            if entry.max_lifetime:
                times.append(began + entry.max_lifetime)
        return min(times) if times else None

    def _plan_stop(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if self._users or (due := self._stop_time()) is None or self.state is State.IDLE:
            return
        if (wait := due - time.monotonic()) > 0:
            self._timer = asyncio.get_running_loop().call_later(wait, self._plan_stop)
        else:
            self._asleep = self._wanted
            self.supervisor.stop()
