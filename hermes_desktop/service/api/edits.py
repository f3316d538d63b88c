"""The control API: editing the config."""

import asyncio
import contextlib
from typing import Any

from hermes_desktop.control.api import Names
from hermes_desktop.engine.editing.renaming import renamed
from hermes_desktop.engine.health.doctor import guards_miss
from hermes_desktop.engine.launch.known_servers import data_notes
from hermes_desktop.model.apps import ServerMove
from hermes_desktop.model.messages import Json, say
from hermes_desktop.model.views import EditResult, EndpointView
from hermes_desktop.service.api.keys import Keys
from hermes_desktop.service.api.server_moves import moves_of_undo, with_other_apps


class Edits(Keys):
    async def set_enabled(self, server: str | list[str], enabled: bool) -> EditResult:
        names = [server] if isinstance(server, str) else server
        return await self._engine.editor.set_enabled(names, enabled)

    async def set_tools_enabled(self, server: str, tools: list[str], enabled: bool) -> EditResult:
        return await self._engine.editor.set_tools_enabled(server, tools, enabled)

    async def set_tool_ask(self, server: str, tool: str, ask: bool) -> EditResult:
        return await self._engine.guard_switches.set_tool_ask(server, tool, ask)

    async def set_option(self, server: str | None, key: str, value: Any) -> EditResult:
        result = await self._engine.editor.set_option(server, key, value)
        found = self._engine.fleet.find(server or "")
        if value and found and self._engine.views.server(found).unenforced:
            return EditResult(result.diff, (*result.notes, guards_miss(found.name)))
        return result

    async def model_endpoint(self) -> EndpointView:
        return await self._engine.endpoint_form.view()

    async def set_model_endpoint(self, base_url: str, model: str, api_key: str = "") -> EditResult:
        return await self._engine.endpoint_form.save(base_url, model, api_key)

    async def add(self, server: str, settings: Json, preview: bool = False) -> EditResult:
        notes = await self._vetted(settings, preview)
        result = await self._engine.editor.add(server, settings, preview)
        return EditResult(result.diff, (*result.notes, *notes))

    async def remove(self, server: str | list[str], preview: bool = False) -> EditResult:
        names = [server] if isinstance(server, str) else list(dict.fromkeys(server))
        result = await self._engine.editor.remove(names, preview)
        for move in (ServerMove(name, None) for name in names):
            result = await with_other_apps(self._engine, self._variables, result, move, preview)
        return result

    async def undo(self, preview: bool = False) -> EditResult:
        moves = await asyncio.to_thread(moves_of_undo, self._engine)
        with contextlib.ExitStack() as stack:
            for move in () if preview else moves:
                stack.enter_context(
                    renamed(self._engine.home, self._engine.locks, move.old, move.new)
                )
            result = await self._engine.editor.undo(preview)
        for move in moves:
            result = await with_other_apps(self._engine, self._variables, result, move, preview)
        return result

    async def route(
        self, names: Names = None, preview: bool = False, folder: str = ""
    ) -> EditResult:
        engine = self._engine
        servers = engine.router.to_route(names)
        entries = [each.entry for each in servers]
        result = await engine.router.route(names, preview)
        notes = await self._route_notes(servers, entries, preview, folder)
        return EditResult(result.diff, (*notes, *result.notes))

    async def unroute(self, names: Names = None, preview: bool = False) -> EditResult:
        engine = self._engine
        result = await engine.router.unroute(names, preview)
        title = "Hermes will start {server} by itself, outside its lock and its sandbox"
        guarded = [
            each for each in engine.fleet.chosen(names) if each.entry.lock or each.entry.sandbox
        ]
        notes = [say(title, server=each.name) for each in guarded if result.diff]
        notes += [n for each in guarded if result.diff for n in data_notes(engine.home, each.entry)]
        result = EditResult(result.diff, (*notes, *result.notes))
        if not preview:
            engine.routing_offers.decline(
                filter(engine.routing_offers.stands, engine.fleet.chosen(names))
            )
        return result

    async def stop_auto_reload(self, preview: bool = False) -> EditResult:
        return await self._engine.editor.stop_auto_reload(preview)
