"""What waits for the user's review, and their approval of a command, a change or a finding."""

import asyncio
from collections.abc import Callable, Iterator

from hermes_desktop.engine.servers.incidents import warning_id
from hermes_desktop.engine.servers.inventory import INSTRUCTIONS, Inventory
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.inspector import Inspector
from hermes_desktop.engine.tools.stored_listing import ListingFile
from hermes_desktop.guard.pins import Pins
from hermes_desktop.model.changes import Aspect
from hermes_desktop.model.codes import Code
from hermes_desktop.model.findings import Finding, Severity
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.model.views import State, WarningKind, WarningView
from hermes_desktop.vault.redaction import Redactor

_RANK = list(Severity)


class Review:
    def __init__(self, home: Home, pins: Pins, redact: Redactor, saving: Tasks) -> None:
        self._home = home
        self._pins = pins
        self._redact = redact
        self._saving = saving
        self._inspectors: dict[str, Inspector] = {}

    def new_inspector(self, server: str) -> Inspector:
        file = ListingFile(self._home, server)
        self._inspectors[server] = Inspector(server, self._pins, self._redact, file, self._saving)
        return self._inspectors[server]

    def findings(self, server: Server) -> Iterator[WarningView]:
        if inventory := server.inventory():
            for subject, findings in inventory.open_findings.items():
                yield self._injection_warning(server.name, subject, findings)

    def changes(self, server: Server) -> tuple[WarningView, ...]:
        return self._inspectors[server.name].change_warnings

    def unreadable(self, server: Server) -> list[Message]:
        """Why what is stored about it cannot be used."""
        faults = (self._pins.unreadable(server.name), self._inspectors[server.name].too_new)
        return [each for each in faults if each]

    async def approve(self, server: Server, tool: str | None) -> list[str]:
        """Approve one tool, or all that waits. Returns what that was."""
        if server.state is State.BLOCKED and server.problem and tool is None:
            if server.problem.code is not Code.SHELL:
                raise PanelError(server.problem)
            await self._approve_command(server)
            return ["command"]
        if (inventory := server.main.inventory) is None:
            return []
        if tool and tool not in inventory.tools and tool not in inventory.changes:
            raise PanelError(say("{server} has no tool {tool}", server=server.name, tool=tool))
        subjects = [each for each in inventory.open_findings if not tool or each == f"tool:{tool}"]
        changed = [each for each in inventory.changes if tool in (None, each)]
        await self._approve_all(server, inventory, changed, subjects)
        unreviewed = server.main.inventory.changes if server.main.inventory else {}
        self._inspectors[server.name].drop_change_warnings(
            lambda warning: not any(change.tool in unreviewed for change in warning.changes)
        )
        for incident in list(server.incidents.by_id.values()):
            if incident.message.code is Code.HELD and tool in (None, incident.tool):
                del server.incidents.by_id[incident.id]
        server.listing_changed()
        flagged = (self._redact.known(each.removeprefix("tool:")) for each in subjects)
        return list(dict.fromkeys([*changed, *flagged]))

    async def accept(self, server: Server, warning: str) -> bool:
        """False if this server has no such warning that can be accepted."""
        accepted = bool(server.incidents.by_id.pop(warning, None))
        accepted = accepted or await self._accept_finding(server, warning)
        accepted = accepted or await self._accept_change(server, warning)
        if accepted:
            server.listing_changed()
        return accepted

    async def unaccept(self, server: Server, keys: list[str]) -> None:
        await self._store(server, lambda: self._pins.unaccept(server.name, keys))
        server.listing_changed()

    async def revoke_command(self, server: Server) -> None:
        await self._store(server, lambda: self._pins.revoke_command(server.name))
        if not server.apply(server.entry):
            server.restart()

    async def _approve_command(self, server: Server) -> None:
        await self._store(
            server, lambda: self._pins.approve_command(server.name, server.entry.launch)
        )
        if not server.apply(server.entry):
            server.restart()

    async def _accept_finding(self, server: Server, warning: str) -> bool:
        if inventory := server.main.inventory:
            for subject, findings in inventory.open_findings.items():
                if warning_id(server.name, subject, findings) == warning:
                    await self._approve_all(server, inventory, [], [subject])
                    return True
        return False

    async def _accept_change(self, server: Server, warning: str) -> bool:
        warnings = self.changes(server)
        ids = [each.id for each in warnings]
        if warning not in ids:
            return False
        index = ids.index(warning)
        # A tool that changed again afterwards has not been seen in its present form.
        later = {change.tool for each in warnings[index + 1 :] for change in each.changes}
        seen = [change.tool for change in warnings[index].changes if change.tool not in later]
        if inventory := server.main.inventory:
            await self._approve_all(server, inventory, seen, [])
        self._inspectors[server.name].drop_change_warnings(lambda each: each.id == warning)
        return True

    async def _approve_all(
        self, server: Server, inventory: Inventory, tools: list[str], subjects: list[str]
    ) -> None:
        pins, name = self._pins, server.name

        def write() -> None:
            if tools:
                kept = [each for each in pins.pinned(name) or () if each.get("name") not in tools]
                present = [inventory.tools[each] for each in tools if each in inventory.tools]
                pins.approve(name, kept + present)
            for subject in subjects:
                pins.accept(name, subject, inventory.open_findings[subject])

        await self._store(server, write)

    async def _store(self, server: Server, write: Callable[[], None]) -> None:
        try:
            await asyncio.to_thread(write)
        except OSError as error:
            title, advice = "The approval could not be saved", "Free some disk space and try again."
            raise PanelError(say(title, advice, detail=str(error))) from error
        inspector = self._inspectors[server.name]
        for connection in server.connections:
            if before := connection.inventory:
                connection.inventory = inspector.reviewed(before.listing, before.findings)
        inspector.review_again()
        server.mark(Aspect.GRANTS)

    def _injection_warning(
        self, server: str, subject: str, findings: tuple[Finding, ...]
    ) -> WarningView:
        kind, _, name = subject.partition(":")
        worst = max(findings, key=lambda finding: _RANK.index(finding.severity))
        if subject == INSTRUCTIONS:
            title = "The instructions of {server} hold suspicious text"
        elif kind == "tool":
            title = "The tool {name} holds suspicious text"
        elif kind == "prompt":
            title = "The prompt {name} holds suspicious text"
        else:
            title = "The resource {name} holds suspicious text"
        reason = worst.reason.replace("{", "{{").replace("}", "}}")
        shown = self._redact.known(name)
        return WarningView(
            warning_id(server, subject, findings),
            WarningKind.INJECTION,
            say(title, reason, detail=worst.excerpt[:300], server=server, name=shown),
            server,
            name if kind == "tool" else None,
            worst.severity,
            findings=findings,
            acceptable=True,
        )
