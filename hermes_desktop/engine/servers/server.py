"""One configured server: its entry, its breaker, and which connections it needs."""

import asyncio
import time
from collections import deque
from dataclasses import replace

from hermes_desktop.config.edit.routing import leads_here
from hermes_desktop.config.read.variables import references
from hermes_desktop.connection.breaker import Breaker
from hermes_desktop.connection.sampling import Sampler
from hermes_desktop.connection.server_log import ServerLog
from hermes_desktop.engine.context import Context
from hermes_desktop.engine.launch.steps import shell_block
from hermes_desktop.engine.servers.callers import Agent
from hermes_desktop.engine.servers.connection import Line, LineKey
from hermes_desktop.engine.tools.inspector import Records
from hermes_desktop.engine.tools.scanning import Inventory
from hermes_desktop.engine.tools.stored_listing import file_stem
from hermes_desktop.model.activity import Happening
from hermes_desktop.model.changes import Aspect
from hermes_desktop.model.findings import MalwareReport
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.settings import ServerEntry
from hermes_desktop.model.views import BreakerState, State, WarningKind

_OWN = LineKey()
_OFFERS_NOTHING = (State.DISABLED, State.INVALID, State.BLOCKED, State.FAILED)


class Server:
    def __init__(self, context: Context, entry: ServerEntry, records: Records) -> None:
        self.context = context
        self.name = entry.name
        self.entry = entry
        self.log = ServerLog(
            context.home.data / "logs" / f"{file_stem(entry.name)}.log",
            context.redact,
            lambda: self.mark(Aspect.LOG),
        )
        self.records = records
        self.records.relaunch(entry.launch)
        self.breaker = Breaker(context.timing.breaker_pause)
        self.sampler = Sampler(self._audit_sampling)
        self.recent_call_ms: deque[float] = deque(maxlen=30)
        self.malware: MalwareReport | None = None
        self.hint: Message | None = None
        self.watchers: set[object] = set()
        self.agents: dict[Agent, Line] = {}
        self.lines = {_OWN: Line(self, _OWN)}
        self._references = references(entry.launch)
        self.routed = leads_here(entry, self.context.home)
        """Whether Hermes really reaches this server through this service."""
        self._block = None if entry.problem else shell_block(context, entry, {})
        self._keeps_roots = False
        self._scope_wanted: Message | None = None
        self._recorded = {"state": str(State.IDLE), "breaker": str(BreakerState.CLOSED)}
        self._breaker_timer: asyncio.TimerHandle | None = None

    @property
    def main(self) -> Line:
        """The connection that the panel shows: the one that agents use, if there are any."""
        return next(iter(self.agents.values()), self.lines[_OWN])

    @property
    def barrier(self) -> tuple[State, Message] | None:
        """What keeps every connection from starting."""
        if not self.entry.enabled:
            advice = "Ask the user to switch it on in Hermes Desktop."
            return State.DISABLED, say("{server} is switched off", advice, server=self.name)
        if self.entry.problem:
            return State.INVALID, self.entry.problem
        return (State.BLOCKED, self._block) if self._block else None

    @property
    def state(self) -> State:
        if barrier := self.barrier:
            return barrier[0]
        short_of_scope = self._scope_wanted and self.main.state is State.CONNECTED
        return State.NEEDS_LOGIN if short_of_scope else self.main.state

    @property
    def problem(self) -> Message | None:
        if not self.entry.enabled:
            return None
        barrier = self.barrier
        problem = barrier[1] if barrier else self.main.supervisor.problem or self._scope_wanted
        return problem.cleaned(self.context.redact) if problem else None

    def offer(self, line: Line | None = None) -> Inventory | None:
        """What is listed, which outlasts a pause in the connection but not its failure."""
        line = line or self.main
        return None if self.barrier or line.state in _OFFERS_NOTHING else line.inventory

    def line_for(self, agent: Agent | None) -> Line:
        if agent is not None and agent in self.agents:
            return self.agents[agent]
        # The panel must not act in an agent's private session.
        return self.lines[_OWN] if self.main.key.owner else self.main

    def variables_for(self, key: LineKey) -> list[str | None]:
        known = self.context.variables.environ
        return [
            dict(key.variables).get(name) or known.get(name) for name in self._references.variables
        ]

    def uses_secret(self, key: str) -> bool:
        return key in self._references.secrets

    def apply(self, entry: ServerEntry) -> bool:
        """Take on a new entry, and the current variables. True if the connection was touched."""
        before, self.entry = self.entry, entry
        self._references = references(entry.launch)
        self.routed = leads_here(entry, self.context.home)
        block, self._block = (
            self._block,
            None if entry.problem else shell_block(self.context, entry, {}),
        )
        if entry.launch != before.launch:
            self.records.relaunch(entry.launch)
            self.malware = None
            for line in self.lines.values():
                line.inventory = self.records.last_inventory
                line.supervisor.probe = self.records.probe
        touched = (
            _connection_settings(entry) != _connection_settings(before) or block != self._block
        )
        self._rekey()
        outdated = [line for line in self.lines.values() if line.has_old_values]
        if touched or outdated:
            self.restart(None if touched else outdated)
            touched = True
        if touched or entry != before:
            self.offer_changed()
        self.settle()
        return touched

    def restart(self, lines: list[Line] | None = None) -> None:
        self._scope_wanted = None
        self.breaker.reset()
        self.breaker_changed()
        if not self.barrier:
            for line in lines or list(self.lines.values()):
                line.restart()

    def attach(self, agent: Agent) -> None:
        self.agents[agent] = self.lines[_OWN]
        self.hint = None if self.routed else self.hint
        self.settle()
        self.agents[agent].supervisor.nudge()

    def detach(self, agent: Agent) -> None:
        self.agents.pop(agent, None)
        self.settle()

    def want_scope(self, why: Message | None) -> None:
        """Offer a sign-in after a call that needed more scope, until a call works again."""
        if why != self._scope_wanted:
            self._scope_wanted = why
            self.settle()

    def note_keeps_roots(self) -> None:
        """It asks for roots between calls, so it keeps them: other roots need another process."""
        if not self._keeps_roots:
            self._keeps_roots = True
            self.settle()

    def settle(self) -> None:
        """Start what is needed now, and let the rest go."""
        shown = (self.main, tuple(self.agents.items()))
        for agent in self.agents:
            key = self._key_for(agent)
            if key not in self.lines:
                self.lines[key] = Line(self, key)
            self.agents[agent] = self.lines[key]
        watched = bool(self.watchers) and (self.routed or self.entry.monitor)
        for key, line in list(self.lines.items()):
            line.agents = [agent for agent, used in self.agents.items() if used is line]
            if self.barrier:
                line.stop()
            elif key == _OWN:
                wanted = bool(line.agents) or (watched and not self.agents)
                line.want(wanted, linger=self.entry.share or not self.agents)
            else:
                line.want(bool(line.agents), linger=key.owner is None)
            self._drop_if_unused(line)
        if shown != (self.main, tuple(self.agents.items())):
            self.offer_changed()
        self._record("state", self.state, self.problem)
        self.mark(Aspect.STATE)

    def offer_changed(self) -> None:
        inventory = self.offer()
        names = [*inventory.tools, *inventory.helpers] if inventory else []
        for other in self.context.names.register(self.name, names):
            self.context.changes.mark(other, Aspect.VIEW)
        self.mark(Aspect.VIEW | Aspect.LISTINGS)

    def line_changed(self, line: Line) -> None:
        self._drop_if_unused(line)
        if self.barrier:  # Then the state of a line shows nowhere.
            return
        self._record("state", self.state, self.problem)
        self.offer_changed()

    def breaker_changed(self) -> None:
        view = self.breaker.view()
        self._record("breaker", view.state, view.cause)
        if self._breaker_timer:
            self._breaker_timer.cancel()
        if view.trial_at is not None:
            wait = max(view.trial_at - time.time(), 0.01)
            self._breaker_timer = asyncio.get_running_loop().call_later(wait, self.breaker_changed)
        self.mark(Aspect.STATE)

    def mark(self, aspect: Aspect) -> None:
        self.context.changes.mark(self.name, aspect)

    def retire(self) -> None:
        """The entry is gone from the config: calls that still hold this server are refused."""
        self.apply(replace(self.entry, enabled=False))

    async def close(self) -> None:
        if self._breaker_timer:
            self._breaker_timer.cancel()
        lines = list(self.lines.values())
        for line in lines:
            line.stop()
        await asyncio.gather(*(line.supervisor.close() for line in lines))

    def _key_for(self, agent: Agent) -> LineKey:
        differing = self.context.variables.differing(self._references.variables, agent.environ)
        own_roots = self._keeps_roots and not self.entry.roots
        return LineKey(
            tuple(differing.items()),
            tuple(str(root.get("uri")) for root in agent.roots) if own_roots else (),
            None if self.entry.share else agent,
        )

    def _drop_if_unused(self, line: Line) -> None:
        if (
            line.key != _OWN
            and line.unused
            and not line.agents
            and self.lines.get(line.key) is line
        ):
            del self.lines[line.key]
            self.context.tasks.spawn(line.supervisor.close(), "close connection")

    def _rekey(self) -> None:
        """Once the panel has an agent's values too, that agent's connection is the shared one."""
        for key, line in list(self.lines.items()):
            differing = self.context.variables.differing(
                self._references.variables, dict(key.variables)
            )
            new = replace(key, variables=tuple(differing.items()))
            displaced = self.lines.get(new)
            if new != key and line.agents and not (displaced and displaced.agents):
                line.key, self.lines[new] = new, self.lines.pop(key)
                if displaced:
                    displaced.stop()
                    self.context.tasks.spawn(displaced.supervisor.close(), "close connection")

    def _record(self, kind: str, value: str, cause: Message | None) -> None:
        if self._recorded[kind] != value:
            self._recorded[kind] = value
            self._happened(kind, value, cause)

    def _happened(self, kind: str, value: str, cause: Message | None) -> None:
        cause = cause and cause.cleaned(self.context.redact)
        self.context.history.add(Happening(time.time(), self.name, kind, str(value), cause))
        self.mark(Aspect.ACTIVITY)

    def _audit_sampling(self, outcome: str, refusal: Message | None) -> None:
        self._happened("sampling", outcome, refusal)
        if refusal:
            self.records.complain(refusal, WarningKind.SAMPLING)
        if refusal or self.entry.sampling.log_level in ("debug", "info"):
            self.log.note(f"Sampling request {outcome}. {refusal.text if refusal else ''}")
        self.mark(Aspect.STATE)


def _connection_settings(entry: ServerEntry) -> tuple[object, ...]:
    """What a connection cannot change once it is open."""
    declared = (
        entry.sampling.enabled,
        bool(entry.sampling.max_tool_rounds),
        entry.elicitation.enabled,
    )
    return entry.launch, entry.enabled, bool(entry.problem), entry.roots, declared
