"""The engine for async programs."""

import asyncio
import contextlib
import functools
import inspect
import json
import os
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable, Mapping
from dataclasses import replace
from typing import Any, Self, TypeVar

from hermes_desktop._api.schemas import parameters
from hermes_desktop._api.values import Event, Result, ServerStatus, Tool
from hermes_desktop.config.read.reader import parse_entry
from hermes_desktop.engine.calls.recording import failure_of
from hermes_desktop.engine.calls.request import tool_call
from hermes_desktop.engine.engine import Engine
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.tools import resolution
from hermes_desktop.engine.tools.catalog import Catalog
from hermes_desktop.model.changes import PANEL, Aspect
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.settings import Config, ServerEntry
from hermes_desktop.model.views import BreakerState, Resolution, State
from hermes_desktop.platform.hermes_home import find_home
from hermes_desktop.rpc.peer import RpcError

Arguments = Mapping[str, Any]
Place = str | os.PathLike[str] | None
_T = TypeVar("_T")


class Manager:
    """Connects the servers of a config, and calls their tools. Use it as `async with`."""

    _engine: Engine
    _loop: asyncio.AbstractEventLoop

    def __init__(
        self, home: Place = None, *, config: Place = None, label_descriptions: bool = False
    ) -> None:
        """`label_descriptions` starts each description with `[MCP:<server>]`."""
        self._home = find_home(home and os.fspath(home), config=config and os.fspath(config))  # type: ignore[arg-type]
        self._label = label_descriptions
        self._caller = Caller("python", has_toolsets=True)
        self._unsaved: dict[str, ServerEntry | None] = {}
        self._natives: dict[str, tuple[Json, Callable[..., Any]]] = {}
        self._registered: dict[str, resolution.Registered] | None = None
        self._running = False

    async def __aenter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        self._engine = Engine(self._home)
        self._engine.config.amend = self._amended
        self._engine.changes.listeners.append(self._changed)
        async with contextlib.AsyncExitStack() as on_failure:
            on_failure.push_async_callback(self._engine.close)
            await self._engine.start()
            if self._engine.config.problem:
                raise PanelError(self._engine.config.problem)
            await self._engine.fleet.discovered(self._engine.fleet.look(self, None))
            on_failure.pop_all()
        self._running = True
        return self

    async def __aexit__(self, *_: object) -> None:
        self._running = False
        self._engine.changes.mark(PANEL, Aspect.STATE)  # This ends `events`.
        await self._engine.close()

    async def add_server(self, name: str, settings: Mapping[str, Any]) -> ServerStatus:
        """Connect one more server, given as in the config. The file is not changed."""
        entry = parse_entry(name, dict(settings))
        if entry.problem:
            raise PanelError(entry.problem)
        if not name.strip():
            raise PanelError(say("The server needs a name"))
        if name in self._live.fleet.by_name:
            raise PanelError(
                say("There is a server named {server} already", "Remove it first.", server=name)
            )
        self._unsaved[name] = entry
        await self.reload()
        return self._status(name)

    async def remove_server(self, name: str) -> None:
        """Disconnect a server for the life of this manager. The file is not changed."""
        self._live.fleet.server(name)
        self._unsaved[name] = None
        await self._live.config.load()

    async def reload(self) -> list[str]:
        """Read the config again. Returns the servers that were added, removed or restarted."""
        self._live.variables.learn(os.environ, override=True)
        touched = await self._live.config.reload()
        await self._live.fleet.discovered(self._live.fleet.chosen())
        return touched

    def servers(self) -> list[ServerStatus]:
        return list(map(self._status, self._live.fleet.by_name))

    def tools(self, prefix: str = "") -> list[Tool]:
        """Native tools first, then those of each server. Only what may be called is listed."""
        disabled = self._live.config.current().resolution.disabled_native_tools
        found = {
            name: (None, definition)
            for name, (definition, _) in self._natives.items()
            if name not in disabled
        }
        ours = {
            name: (each.server, each.definition)
            for name, each in self._registry.items()
            if name not in found
        }
        return [
            self._tool(name, *origin)
            for name, origin in (found | ours).items()
            if name.startswith(prefix)
        ]

    def toolsets(self) -> dict[str, list[str]]:
        """The tools of each server that has any, under `mcp-<server>` and under `<server>`."""
        names: dict[str, list[str]] = {}
        for name, each in self._registry.items():
            names.setdefault(each.server, []).append(name)
        return names | {f"mcp-{server}": list(tools) for server, tools in names.items()}

    def register_native(
        self,
        name: str,
        function: Callable[..., Any],
        description: str = "",
        schema: Mapping[str, Any] | None = None,
    ) -> None:
        """Add a tool of the host program. `function` takes the arguments as keywords."""
        definition = {"name": name, "description": description, "inputSchema": dict(schema or {})}
        self._natives[name] = (definition, function)

    def resolve(self, name: str) -> Resolution:
        """The tool that a name means, and the steps that led there. Raises PanelError."""
        rules = self._live.config.current().resolution
        return resolution.resolve(rules, self._registry, name, self._natives)

    async def call(self, name: str, arguments: Arguments | None = None) -> Result:
        engine = self._live
        try:
            plain = _as_json(arguments)
            target = self.resolve(name)
            if target.server is None:
                return await self._call_native(target.tool, arguments or {})
            server = engine.fleet.server(target.server)
            sent = await engine.pipeline.run(tool_call(self._caller, server, target.tool, plain))
        except (PanelError, RpcError) as error:
            return _text_result(failure_of(error).for_model, is_error=True)
        return Result(sent["content"], sent.get("structuredContent"), bool(sent.get("isError")))

    async def call_batch(self, calls: Iterable[tuple[str, Arguments]]) -> list[Result]:
        """Results in order. Calls to one server overlap only if it allows parallel calls."""
        return list(await asyncio.gather(*(self.call(*each) for each in calls)))

    async def events(self) -> AsyncGenerator[Event]:
        """Changes from the first `anext` on. Those that come faster than they are read merge."""
        changed = asyncio.Event()

        def listener(server: str, aspect: Aspect) -> None:
            changed.set()

        listeners, known = self._live.changes.listeners, self._summary()
        listeners.append(listener)
        try:
            while await changed.wait() and self._running:
                changed.clear()
                before, known = known, self._summary()
                for (kind, server), value in known.items():
                    if before.get((kind, server)) != value:
                        yield Event(kind, server)
                for kind, server in before.keys() - known.keys():
                    if kind == "state":
                        yield Event("removed", server)
        finally:
            listeners.remove(listener)

    @property
    def _live(self) -> Engine:
        if not self._running:
            raise RuntimeError("Use the manager inside its `with` block.")
        return self._engine

    @property
    def _registry(self) -> dict[str, resolution.Registered]:
        if self._registered is None:
            engine = self._live
            catalog = Catalog(self._caller, engine.config.current)
            self._registered = resolution.registry(engine.fleet.chosen(), catalog, engine.names)
        return self._registered

    def _changed(self, server: str, aspect: Aspect) -> None:
        if Aspect.TOOLS in aspect or server == PANEL:
            self._registered = None

    def _amended(self, config: Config) -> Config:
        entries = {**config.servers, **self._unsaved}.items()
        hold, flagged = config.preferences.hold, config.preferences.hold_flagged
        # This program is the agent, so `monitor: false` must not keep a server from it.
        servers = {
            name: replace(
                entry,
                monitor=True,
                hold=entry.hold or (hold and name in self._unsaved),
                hold_flagged=entry.hold_flagged or (flagged and name in self._unsaved),
            )
            for name, entry in entries
            if entry
        }
        return replace(config, servers=servers)

    def _status(self, name: str) -> ServerStatus:
        server = self._live.fleet.server(name)
        view = self._live.views.server(server)
        # The view's state is the one for Hermes. Here the host program is the agent.
        error = server.problem.text if server.problem else None
        return ServerStatus(
            name, str(server.state), error, view.tool_count, str(view.breaker.state)
        )

    def _summary(self) -> dict[tuple[str, str], object]:
        summary: dict[tuple[str, str], object] = {
            ("state", each.name): each for each in self.servers()
        }
        for name in self._live.fleet.by_name:
            summary["tools", name] = [
                each.definition for each in self._registry.values() if each.server == name
            ]
        return summary

    def _tool(self, name: str, server: str | None, definition: Json) -> Tool:
        label = f"[MCP:{server}] " if server and self._label else ""
        function = {
            "name": name,
            "description": label + definition.get("description", ""),
            "parameters": parameters(definition["inputSchema"]),
        }
        schema = {"type": "function", "function": function}
        return Tool(
            name,
            server,
            schema,
            functools.partial(self._handle, name),
            functools.partial(self._is_available, name),
        )

    def _handle(self, name: str, arguments: Arguments) -> str:
        return self._wait_for(self.call(name, arguments)).to_json()

    def _is_available(self, name: str) -> bool:
        def check() -> bool:
            if name in self._natives or name not in self._registry:
                return name in self._natives
            server = self._engine.fleet.server(self._registry[name].server)
            return (
                server.state in (State.CONNECTED, State.IDLE)
                and server.breaker.state is not BreakerState.OPEN
            )

        return self._running and (check() if self._on_own_loop() else self._on_loop(check))

    def _on_loop(self, function: Callable[[], _T]) -> _T:
        """All state belongs to the loop, which is what makes other threads safe."""

        async def run() -> _T:
            return function()

        return self._wait_for(run())

    def _wait_for(self, work: Coroutine[Any, Any, _T]) -> _T:
        if self._on_own_loop() or not self._running:
            work.close()
            self._live  # noqa: B018 - raises if it has been closed
            raise RuntimeError("This would block the manager's own loop. Await `call` here.")
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C, so that the server hears of it.

    def _on_own_loop(self) -> bool:
        try:
            return asyncio.get_running_loop() is self._loop
        except RuntimeError:
            return False

    async def _call_native(self, name: str, arguments: Arguments) -> Result:
        function = self._natives[name][1]
        try:
            value = await asyncio.to_thread(functools.partial(function, **arguments))
            value = await value if inspect.isawaitable(value) else value
            return _text_result(value if isinstance(value, str) else json.dumps(value))
        except Exception as error:  # noqa: BLE001 - the model reads it, as with any tool's error
            return _text_result(
                self._engine.redact(f"{type(error).__name__}: {error}"), is_error=True
            )


def _as_json(arguments: object) -> Json:
    """Models do send a list or a string here."""
    if arguments is None:
        return {}
    with contextlib.suppress(TypeError, ValueError, RecursionError):
        if isinstance(arguments, Mapping):
            # Encoding refuses broken Unicode, and reading back leaves only plain types.
            return dict(json.loads(json.dumps(dict(arguments), ensure_ascii=False).encode()))
    raise PanelError(say("The arguments are no JSON object, so nothing was run"))


def _text_result(text: str, *, is_error: bool = False) -> Result:
    return Result([{"type": "text", "text": text}], is_error=is_error)
