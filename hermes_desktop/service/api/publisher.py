"""Gathering the engine's changes into `Update`s for one subscriber."""

import asyncio
import itertools
import time
from collections.abc import Callable
from typing import Any

import msgspec

from hermes_desktop.engine.engine import Engine
from hermes_desktop.model.activity import TracedMessage
from hermes_desktop.model.changes import PANEL, Aspect
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.model.views import ToolView, Update

_GATHER_SECONDS = 0.05
_TOOLS_PER_UPDATE = 500
_TRACED_PER_UPDATE = 100
_TRACED_CHARACTERS = 4_000


class Publisher:
    def __init__(self, engine: Engine, send: Callable[[Update], None]) -> None:
        self._engine = engine
        self._send = send
        self._dirty = dict.fromkeys(engine.fleet.by_name, Aspect.VIEW)
        self._dirty[PANEL] = Aspect.VIEW | Aspect.QUESTIONS | Aspect.CALLS
        self._sent: dict[tuple[str, Aspect], object] = {}
        self._traced: list[TracedMessage] = []
        self._tools_due: dict[str, None] = {}
        self._sending = Tasks()
        self._sender: asyncio.Task[None] | None = None
        self._numbers = itertools.count(1)
        self._timer: asyncio.TimerHandle | None = None
        engine.changes.listeners.append(self._changed)
        engine.live.watchers.add(self)

    def close(self) -> None:
        self._engine.changes.listeners.remove(self._changed)
        self._engine.live.watchers.discard(self)
        self.trace(False)
        self._sending.cancel()
        if self._timer:
            self._timer.cancel()

    def trace(self, on: bool) -> None:
        tracers = self._engine.traces.listeners
        if self._trace in tracers:
            tracers.remove(self._trace)
        if on:
            tracers.append(self._trace)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        dirty, self._dirty = self._dirty, {}
        panel = dirty.pop(PANEL, Aspect(0))
        dirty = {
            name: aspect for name, aspect in dirty.items() if name in self._engine.fleet.by_name
        }
        if (dirty or panel or self._traced) and (news := self._overview(dirty, panel)) != Update():
            self._send(news)
        self._tools_due |= {name: None for name, aspect in dirty.items() if Aspect.TOOLS in aspect}
        if self._tools_due and (self._sender is None or self._sender.done()):
            self._sender = self._sending.spawn(self._send_tools(), "publish tools")

    async def flushed(self) -> None:
        self.flush()
        if self._sender and not self._sender.done():
            await asyncio.wait([self._sender])

    def _overview(self, dirty: dict[str, Aspect], panel: Aspect) -> Update:
        engine = self._engine

        def having(aspect: Aspect) -> tuple[str, ...]:
            return tuple(name for name, changed in dirty.items() if aspect & changed)

        warnings = {
            name: tuple(self._engine.warnings.of_server(engine.fleet.by_name[name]))
            for name in having(Aspect.WARNINGS)
        }
        if Aspect.WARNINGS in panel or having(Aspect.LISTINGS):
            warnings[PANEL] = tuple(engine.warnings.of_file())
            self._sent = {
                key: sent
                for key, sent in self._sent.items()
                if key[0] in (PANEL, *engine.fleet.by_name)
            }
        calls = engine.live.listed() if Aspect.CALLS in panel else None
        tools_changed = bool(having(Aspect.TOOLS)) or Aspect.TOOLS in panel
        traced, self._traced = tuple(self._traced), []
        return Update(
            panel=engine.panel.view() if Aspect.STATE in panel else None,
            order=tuple(engine.fleet.by_name) if Aspect.STATE in panel else None,
            servers=tuple(
                self._engine.views.server(engine.fleet.by_name[name])
                for name in having(Aspect.STATE)
            ),
            warnings={
                name: each
                for name, each in warnings.items()
                if self._is_news(name, Aspect.WARNINGS, each)
            },
            questions=engine.questions.open if Aspect.QUESTIONS in panel else None,
            calls=calls
            if calls is not None and self._is_news(PANEL, Aspect.CALLS, calls)
            else None,
            agents_changed=tools_changed or Aspect.AGENTS in panel,
            grants_changed=Aspect.GRANTS in panel or bool(having(Aspect.GRANTS | Aspect.LISTINGS)),
            logged=having(Aspect.LOG),
            listings=having(Aspect.LISTINGS),
            active=having(Aspect.ACTIVITY) + ((PANEL,) if Aspect.ACTIVITY in panel else ()),
            traced=traced,
        )

    async def _send_tools(self) -> None:
        """In portions, so that the window never stalls on one huge message."""
        portion = {}
        while self._tools_due:
            del self._tools_due[name := next(iter(self._tools_due))]
            if (server := self._engine.fleet.find(name)) is None:
                continue
            tools = tuple(await self._engine.views.tools(server))
            if self._is_news(name, Aspect.TOOLS, tools):
                portion[name] = tools
            if sum(map(len, portion.values())) >= _TOOLS_PER_UPDATE:
                self._send_portion(portion)
                portion = {}
                await asyncio.sleep(0)
        self._send_portion(portion)

    def _send_portion(self, portion: dict[str, tuple[ToolView, ...]]) -> None:
        """A server may have been removed meanwhile."""
        if present := {k: tools for k, tools in portion.items() if k in self._engine.fleet.by_name}:
            self._send(Update(tools=present))

    def _is_news(self, name: str, aspect: Aspect, value: object) -> bool:
        digest = hash(msgspec.json.encode(value))
        known, self._sent[name, aspect] = self._sent.get((name, aspect)), digest
        return known != digest

    def _changed(self, server: str, aspect: Aspect) -> None:
        self._dirty[server] = self._dirty.get(server, aspect) | aspect
        self._flush_soon()

    def _trace(self, server: str, kind: str, method: str, body: Any) -> None:
        if len(self._traced) < _TRACED_PER_UPDATE:
            text = self._engine.redact.excerpt(body, _TRACED_CHARACTERS)
            self._traced.append(
                TracedMessage(next(self._numbers), time.time(), server, kind, method, text)
            )
            self._flush_soon()

    def _flush_soon(self) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_GATHER_SECONDS, self.flush)
