"""Changes to the config, which take effect before they are reported as done."""

import asyncio
import difflib
import functools
import re
from collections.abc import Iterable, Sequence
from typing import Any

from hermes_desktop.config.edit import edits
from hermes_desktop.config.edit.file import ConfigFile, Edit
from hermes_desktop.config.edit.model_key import dropped_key_note
from hermes_desktop.config.edit.routing import route_if_chosen
from hermes_desktop.config.edit.sandbox_grants import keeping_what_is_typed
from hermes_desktop.config.read.plaintext import plaintext_in
from hermes_desktop.config.read.reader import parse
from hermes_desktop.engine.editing.added_switches import AddedSwitches
from hermes_desktop.engine.editing.labels import setting_label
from hermes_desktop.engine.servers.config_watcher import ConfigWatcher
from hermes_desktop.engine.servers.fleet import Fleet
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.refusals import unknown_tool
from hermes_desktop.model.changes import Aspect
from hermes_desktop.model.helpers import CAPABILITY_OF
from hermes_desktop.model.home import Home
from hermes_desktop.model.keys.owner import Owner
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.model.views import EditResult
from hermes_desktop.platform.program import own_command
from hermes_desktop.vault.redaction import MASK, Redactor

# The lines around a change may hold Hermes' own credentials.
_SECRET_SETTING = re.compile(
    r"""( (?:token|key|password|secret) ["']? :
          (?: [ \t]*\n[-+ ] )? [ \t]+ (?: value:[ \t]+ )? ["']? )  # Perhaps on the next line.
        (?! \$\{ | \[REDACTED\] | [\w-]+:\s ) [^\s,}"']+""",
    re.IGNORECASE | re.VERBOSE,
)


class Editor:
    def __init__(self, home: Home, config: ConfigWatcher, fleet: Fleet, redact: Redactor) -> None:
        self._home = home
        self._config = config
        self._fleet = fleet
        self._redact = redact
        self._added_switches = AddedSwitches(home)
        self._writing = asyncio.Lock()

    async def text(self) -> str:
        """The config as it is on disk."""
        return await asyncio.to_thread(self._config.file.read) or ""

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
        file = file or self._config.file
        if preview:
            return self._result(await asyncio.to_thread(file.preview, edit), notes)
        async with self._writing:
            texts = await asyncio.to_thread(
                file.apply, edit, label, rewrite_backups=rewrite_backups
            )
            await self._config.load()
        return self._result(texts, notes)

    async def undo(self, preview: bool) -> EditResult:
        async with self._writing:
            texts = await asyncio.to_thread(self._config.file.undo, preview)
            await self._config.load()
        return self._result(texts, ())

    async def set_enabled(self, names: Sequence[str], enabled: bool) -> EditResult:
        servers = [self._fleet.server(name) for name in names]
        label = (
            say("Switch {server} on", server=", ".join(names))
            if enabled
            else say("Switch {server} off", server=", ".join(names))
        )
        # Hermes starts no relay for a server that was off when it read the config.
        unseen = [each for each in servers if not each.routed or (enabled and not each.agents)]
        had_switch: dict[str, bool] = {}

        def edit(text: str) -> str:
            had_switch.clear()
            for name in names:
                before = text
                if enabled and self._added_switches.has(name):
                    text = edits.enable_by_default(text, name)
                else:
                    text = edits.set_enabled(text, name, enabled)
                if text != before:
                    had_switch[name] = edits.has_switch(before, name)
            return text

        result = await self.apply(edit, label)
        for name, had in had_switch.items():
            await asyncio.to_thread(self._added_switches.note, name, not (enabled or had))
        return self.with_hint(result, unseen)

    async def set_tools_enabled(self, name: str, tools: Sequence[str], enabled: bool) -> EditResult:
        server = self._fleet.server(name)
        known, hermes = server.known_tools, self._config.current().hermes
        filtered = {
            tool for each in server.entry.filters for tool in (*each.include, *each.exclude)
        }
        for tool in tools:
            if known and tool not in known and tool not in filtered and tool not in CAPABILITY_OF:
                raise PanelError(unknown_tool(name, tool, known))
            if not all(each.can_switch(tool) for each in server.entry.filters):
                title = "A variable in the tools filter decides whether {tool} is on"
                advice = "Change the variable, or write the names in its place."
                raise PanelError(say(title, advice, tool=tool))
        named = tools[0] if len(tools) == 1 else len(tools)
        if enabled:
            label = say("Switch on tools of {server}: {tools}", server=name, tools=named)
        else:
            label = say("Switch off tools of {server}: {tools}", server=name, tools=named)
        # Hermes applies a filter outside the relay by itself, from the config that it last read.
        unseen = not server.routed or (enabled and len(server.entry.filters) > 1)
        result = await self.apply(
            lambda text: edits.set_tools_enabled(text, name, tools, enabled, known, hermes), label
        )
        return self.with_hint(result, [server] if unseen else [])

    async def set_option(self, name: str | None, key: str, value: Any) -> EditResult:
        label = setting_label(
            Owner(name or ""), [f"desktop.{key}" if name else f"mcp.desktop.{key}"]
        )

        def edit(text: str) -> str:
            changed = edits.set_option(text, name, key, value)
            if name is None or key != "sandbox":
                return changed
            in_force = self._fleet.server(name).entry.sandbox
            as_typed = keeping_what_is_typed(text, name, in_force, value)
            return changed if as_typed == value else edits.put_option(text, name, key, as_typed)

        return await self.apply(edit, label)

    async def add(self, name: str, settings: Json, preview: bool) -> EditResult:
        label = say("Add {server}", server=name)

        def edit(text: str) -> str:
            added = edits.add_server(text, name, settings)
            return route_if_chosen(added, name, own_command(), self._home)

        return await self.apply(edit, label, preview=preview)

    async def remove(self, names: Sequence[str], preview: bool) -> EditResult:
        label = say("Remove {server}", server=", ".join(self._fleet.server(n).name for n in names))
        return await self.apply(
            lambda text: functools.reduce(edits.remove_server, names, text), label, preview=preview
        )

    async def import_list_form(self, preview: bool) -> EditResult:
        source = await self.text()
        return await self.apply(
            lambda text: edits.import_list_form(text, source),
            say("Import the mcp.servers list"),
            preview=preview,
            file=ConfigFile(Home(self._home.path)),
        )

    async def stop_auto_reload(self, preview: bool) -> EditResult:
        label = say("Stop Hermes from reloading on each edit")
        return await self.apply(edits.stop_auto_reload, label, preview=preview)

    def with_hint(self, result: EditResult, servers: Sequence[Server]) -> EditResult:
        if not result.diff or not servers or self._config.current().list_form:
            return result
        hint = say("A running Hermes takes this change after /reload-mcp, or when it next starts")
        for server in servers:
            server.hint = hint
            server.mark(Aspect.STATE)
        return EditResult(result.diff, (*result.notes, hint))

    def _result(self, texts: tuple[str, str], notes: Iterable[Message]) -> EditResult:
        redact, name = self._redact, self._home.config.name
        before, after = texts
        notes = (*notes, *filter(None, [dropped_key_note(before, after)]))
        for entry in parse(after).servers.values():
            for secret in plaintext_in(entry):
                redact.learn(secret.value)
        lines = difflib.unified_diff(
            before.splitlines(), after.splitlines(), name, name, n=2, lineterm=""
        )
        diff = _SECRET_SETTING.sub(rf"\1{MASK}", redact("\n".join(lines)))
        return EditResult(diff, tuple(note.cleaned(redact) for note in notes))
