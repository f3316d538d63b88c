"""Changes to the config, which take effect before they are reported as done."""

import asyncio
import difflib
import re
from collections.abc import Iterable, Sequence
from typing import Any

from hermes_desktop.config.edit import edits, routing
from hermes_desktop.config.edit.file import ConfigFile, Edit
from hermes_desktop.config.read.plaintext import plaintext_in
from hermes_desktop.config.read.reader import parse
from hermes_desktop.engine.calls.pipeline import unknown_tool
from hermes_desktop.engine.engine import Engine
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.helpers import CAPABILITY_OF
from hermes_desktop.model.changes import Aspect
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.model.settings import Policy
from hermes_desktop.model.views import EditResult
from hermes_desktop.platform.program import own_command
from hermes_desktop.vault.redaction import MASK

# The lines around a change may hold Hermes' own credentials.
_SECRET_SETTING = re.compile(
    r"""((?:token|key|password|secret)["']?:\s+["']?)(?!\$\{|\[REDACTED\])[^\s,}"']+""",
    re.IGNORECASE,
)


class Editor:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._writing = asyncio.Lock()

    async def apply(
        self,
        edit: Edit,
        label: Message,
        *,
        preview: bool = False,
        notes: Iterable[Message] = (),
        rewrite_backups: Edit | None = None,
        file: ConfigFile | None = None,
    ) -> EditResult:
        file = file or self._engine.file
        if preview:
            return self._result(await asyncio.to_thread(file.preview, edit), notes)
        async with self._writing:
            texts = await asyncio.to_thread(
                file.apply, edit, label, rewrite_backups=rewrite_backups
            )
            await self._engine.load()
        return self._result(texts, notes)

    async def undo(self, preview: bool) -> EditResult:
        async with self._writing:
            texts = await asyncio.to_thread(self._engine.file.undo, preview)
            await self._engine.load()
        return self._result(texts, ())

    async def set_enabled(self, name: str, enabled: bool) -> EditResult:
        server = self._engine.server(name)
        label = (
            say("Switch {server} on", server=name)
            if enabled
            else say("Switch {server} off", server=name)
        )
        # Hermes starts no relay for a server that was off when it read the config.
        unseen = not server.routed or (enabled and not server.agents)
        result = await self.apply(lambda text: edits.set_enabled(text, name, enabled), label)
        return self.with_hint(result, [server] if unseen else [])

    async def set_tools_enabled(self, name: str, tools: Sequence[str], enabled: bool) -> EditResult:
        server = self._engine.server(name)
        known = list(server.main.inventory.tools) if server.main.inventory else []
        filtered = {
            tool for each in server.entry.filters for tool in (*each.include, *each.exclude)
        }
        for tool in tools:
            if known and tool not in known and tool not in filtered and tool not in CAPABILITY_OF:
                raise PanelError(unknown_tool(name, tool, known))
        named = tools[0] if len(tools) == 1 else len(tools)
        if enabled:
            label = say("Switch on tools of {server}: {tools}", server=name, tools=named)
        else:
            label = say("Switch off tools of {server}: {tools}", server=name, tools=named)
        # Hermes applies a filter outside the relay by itself, from the config that it last read.
        unseen = not server.routed or (enabled and len(server.entry.filters) > 1)
        result = await self.apply(
            lambda text: edits.set_tools_enabled(text, name, tools, enabled, known), label
        )
        return self.with_hint(result, [server] if unseen else [])

    async def set_tool_ask(self, name: str, tool: str, ask: bool) -> EditResult:
        others = [each for each in self._engine.server(name).entry.ask if each != tool]
        return await self.set_option(name, "ask", [*others, tool] if ask else others or None)

    async def set_option(self, name: str | None, key: str, value: Any) -> EditResult:
        label = say("Set {key}", key=key if name is None else f"{name}.desktop.{key}")
        return await self.apply(lambda text: edits.set_option(text, name, key, value), label)

    async def set_policy(self, policy: Policy, preview: bool) -> EditResult:
        label = say("Change the call policy")
        return await self.apply(lambda text: edits.set_policy(text, policy), label, preview=preview)

    async def add(self, name: str, settings: Json, preview: bool) -> EditResult:
        label = say("Add {server}", server=name)
        return await self.apply(
            lambda text: edits.add_server(text, name, settings), label, preview=preview
        )

    async def remove(self, name: str, preview: bool) -> EditResult:
        self._engine.server(name)
        label = say("Remove {server}", server=name)
        return await self.apply(
            lambda text: edits.remove_server(text, name), label, preview=preview
        )

    async def route(self, names: Sequence[str] | None, preview: bool) -> EditResult:
        chosen = self._engine.chosen(names)
        # "All" passes over entries that are broken; naming one gives its error.
        servers = [each for each in chosen if not each.routed and (names or not each.entry.problem)]

        def edit(text: str) -> str:
            for server in servers:
                text = routing.route(text, server.name, own_command(), self._engine.context.home)
            return text

        notes = [note for server in servers for note in routing.routing_notes(server.entry)]
        label = say("Route {servers}", servers=", ".join(server.name for server in servers))
        result = await self.apply(edit, label, preview=preview, notes=notes)
        return result if preview else self.with_hint(result, servers)

    async def unroute(self, names: Sequence[str] | None, preview: bool) -> EditResult:
        servers = [server for server in self._engine.chosen(names) if server.entry.routed]

        def edit(text: str) -> str:
            for server in servers:
                text = routing.unroute(text, server.name)
            return text

        notes = [note for server in servers for note in routing.unrouting_notes(server.entry)]
        notes += [
            say(
                "Hermes would have to sign in to {name} again",
                "Add auth: oauth to its entry, and run hermes mcp login {name} afterwards.",
                name=server.name,
            )
            for server in servers
            if self._engine.context.logins.has_login(server.name)
            and not server.entry.launch.oauth.required
        ]
        label = say("Unroute {servers}", servers=", ".join(server.name for server in servers))
        result = await self.apply(edit, label, preview=preview, notes=notes)
        return result if preview else self.with_hint(result, servers)

    async def stop_auto_reload(self, preview: bool) -> EditResult:
        label = say("Stop Hermes from reloading on each edit")
        return await self.apply(edits.stop_auto_reload, label, preview=preview)

    def with_hint(self, result: EditResult, servers: Sequence[Server]) -> EditResult:
        if not result.diff or not servers or self._engine.context.config.list_form:
            return result
        hint = say("A running Hermes takes this change after /reload-mcp, or when it next starts")
        for server in servers:
            server.hint = hint
            server.mark(Aspect.STATE)
        return EditResult(result.diff, (*result.notes, hint))

    def _result(self, texts: tuple[str, str], notes: Iterable[Message]) -> EditResult:
        redact, name = self._engine.context.redact, self._engine.context.home.config.name
        before, after = texts
        for entry in parse(after).servers.values():
            for secret in plaintext_in(entry):
                redact.learn(secret.value)
        lines = difflib.unified_diff(
            before.splitlines(), after.splitlines(), name, name, n=2, lineterm=""
        )
        diff = _SECRET_SETTING.sub(rf"\1{MASK}", redact("\n".join(lines)))
        return EditResult(diff, tuple(note.cleaned(redact) for note in notes))
