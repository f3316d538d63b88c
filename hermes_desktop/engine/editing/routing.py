"""Putting the relay between Hermes and its servers, and taking it out again."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from hermes_desktop.config.edit import routing
from hermes_desktop.config.edit.bulk_routing import route_all, unroute_all
from hermes_desktop.config.edit.file import Edit
from hermes_desktop.config.read.variables import expand
from hermes_desktop.engine.auth.logins import Logins
from hermes_desktop.engine.editing.editor import Editor
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.servers.fleet import Fleet
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.access import Reason
from hermes_desktop.engine.tools.catalog import Catalog
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.settings import Config, ServerEntry
from hermes_desktop.model.views import EditResult
from hermes_desktop.platform.program import own_command


class Router:
    def __init__(
        self, home: Home, config: Callable[[], Config], fleet: Fleet, editor: Editor, logins: Logins
    ) -> None:
        self._home = home
        self._config = config
        self._fleet = fleet
        self._editor = editor
        self._logins = logins

    def to_route(self, names: Sequence[str] | None) -> list[Server]:
        """Without names, it skips entries that cannot be routed. Naming one gives its error."""
        direct = [each for each in self._fleet.chosen(names) if not each.routed]
        return [e for e in direct if names or not (e.entry.problem or routing.name_problem(e.name))]

    async def route(self, names: Sequence[str] | None, preview: bool) -> EditResult:
        servers = self.to_route(names)
        direct = [each.name for each in self._fleet.chosen(names) if not each.routed]

        def edit(text: str) -> str:
            return route_all(text, [each.name for each in servers], own_command(), self._home)

        notes = [note for server in servers for note in routing.routing_notes(server.entry)]
        notes += filter(None, map(routing.name_problem, direct))
        notes += [
            say("{name} is left direct, because its entry is invalid", detail=why.text, name=name)
            for name in direct
            if (why := self._fleet.server(name).entry.problem)
        ]
        notes += routing.secret_source_notes(self._config(), [each.entry for each in servers])
        label = say("Route {servers}", servers=", ".join(server.name for server in servers))
        result = await self._editor.apply(edit, label, preview=preview, notes=notes)
        return result if preview else self._editor.with_hint(result, servers)

    async def unroute(self, names: Sequence[str] | None, preview: bool) -> EditResult:
        servers = [server for server in self._fleet.chosen(names) if server.entry.routed]
        edit, notes = self.unrouting(servers, {})
        notes = self.released_tools(servers) + notes
        notes += [
            say(
                "Hermes will have to sign in to {name} again",
                "Add auth: oauth to its entry, and run hermes mcp login {name} afterwards.",
                name=name,
            )
            for name in self.unmarked_logins(servers)
        ]
        label = say("Unroute {servers}", servers=", ".join(server.name for server in servers))
        result = await self._editor.apply(edit, label, preview=preview, notes=notes)
        return result if preview else self._editor.with_hint(result, servers)

    def unrouting(
        self, servers: Sequence[Server], moved: Mapping[str, str]
    ) -> tuple[Edit, list[Message]]:
        """The edit, and what Hermes would lack. `moved` has what will stand for some secrets."""
        hermes = self._config().hermes
        tools = {server.name: server.known_tools for server in servers}

        def edit(text: str) -> str:
            return unroute_all(text, tools, hermes)

        entries = [replace(s.entry, launch=expand(s.entry.launch, {}, moved)) for s in servers]
        notes = [note for entry in entries for note in routing.unrouting_notes(entry, hermes)]
        return edit, [*notes, *_unenforced(entries)]

    def released_tools(self, servers: Sequence[Server]) -> list[Message]:
        """Hermes knows nothing of holds, so it gets each held tool that is switched on."""
        panel, notes = Catalog(Caller("panel"), self._config), []
        for server in servers:
            held = [
                tool.definition["name"]
                for tool in panel.judged_tools(server)
                if not tool.helper
                and Reason.HELD in tool.verdict.reasons
                and Reason.SWITCHED_OFF not in tool.verdict.reasons
            ]
            if held:
                title = "Hermes would get these held tools of {name}: {tools}"
                advice = "Switch off any that you distrust."
                notes.append(say(title, advice, name=server.name, tools=", ".join(held)))
        return notes

    def unmarked_logins(self, servers: Sequence[Server]) -> list[str]:
        """Those with a login whose entry lacks `auth: oauth`, without which Hermes makes none."""
        signed_in = (each for each in servers if self._logins.has_login(each.name))
        return [each.name for each in signed_in if not each.entry.launch.oauth.required]


def _unenforced(entries: Sequence[ServerEntry]) -> list[Message]:
    names = ", ".join(each.name for each in entries if each.hold or each.hold_flagged or each.ask)
    title = "Hermes would call the tools of {names} without holds or asking first"
    return [say(title, "Those bind it only for routed servers.", names=names)] if names else []
