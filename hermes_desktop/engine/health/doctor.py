"""Explaining what is wrong, and what would mend it."""

import asyncio
import os
import platform
from collections.abc import Iterator
from pathlib import Path

from hermes_desktop.engine.health.hermes_fault import hermes_fault, possible_hermes_fault
from hermes_desktop.engine.health.node_version import old_node
from hermes_desktop.engine.health.relay_repair import needs_repair
from hermes_desktop.engine.health.tool_reasons import about_tools
from hermes_desktop.engine.health.views import Views
from hermes_desktop.engine.health.warnings import Warnings
from hermes_desktop.engine.launch.variables import Variables
from hermes_desktop.engine.servers.config_watcher import ConfigWatcher
from hermes_desktop.engine.servers.fleet import Fleet
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.model.codes import Code
from hermes_desktop.model.findings import Severity
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.version import __version__
from hermes_desktop.model.views import BreakerState, Diagnosis, State, WarningKind
from hermes_desktop.vault.redaction import Redactor

_REPORTED_LOG_LINES = 30


def guards_miss(server: str) -> Message:
    title = "Hermes reaches {server} directly, so the panel's guards miss it"
    return say(title, "Route this server.", server=server)


class Doctor:
    def __init__(
        self,
        home: Home,
        config: ConfigWatcher,
        fleet: Fleet,
        variables: Variables,
        views: Views,
        warnings: Warnings,
        redact: Redactor,
    ) -> None:
        self._home = home
        self._config = config
        self._fleet = fleet
        self._variables = variables
        self._views = views
        self._warnings = warnings
        self._redact = redact

    async def diagnose(self, name: str | None, tool: str | None) -> list[Diagnosis]:
        watcher = object()
        servers = self._fleet.look(watcher, None if name is None else [name])
        try:
            await self._fleet.discovered(servers)
        finally:
            self._fleet.look_away(watcher)
        found = [
            Diagnosis(None, each.message, each.severity is Severity.HIGH)
            for each in self._warnings.of_file()
        ]
        text = None if self._config.problem else await asyncio.to_thread(self._config.file.read)
        for server in servers:
            name = server.name
            if await asyncio.to_thread(needs_repair, text, server.entry, self._home):
                title = "The relay that Hermes starts for {server} has moved or is out of date"
                advice = "Repair it here, or with `hermes-desktop doctor --yes`."
                found.append(Diagnosis(name, say(title, advice, server=name), True, True))
            if too_old := await old_node(server, self._variables.environ, self._home):
                found.append(Diagnosis(name, too_old, True))
            found += self._about(server)
            remarks = about_tools(server, self._views.catalog, tool)
            found += [Diagnosis(name, each, False) for each in remarks]
        return found

    async def report(self) -> str:
        findings = await self.diagnose(None, None)
        python = platform.python_version()
        lines = [
            f"Hermes Desktop {__version__}, Python {python}, {platform.platform()}",
            f"Config: {self._home.config}",
            *(
                f"{'FAULT' if f.fault else 'note'} {f.server or 'config'}: {f.message.text}"
                for f in findings
            ),
        ]
        for server in self._fleet.chosen():
            view = self._views.server(server)
            path = "routed" if view.routed else "direct"
            lines += [
                "",
                f"== {view.name}: {view.state}, {view.transport}, {path}, {view.tool_count} tools",
                view.target,
                *server.log.page().lines[-_REPORTED_LOG_LINES:],
            ]
        text = self._redact("\n".join(lines))
        return text.replace(str(Path.home()) + os.sep, "~" + os.sep) + "\n"

    def _about(self, server: Server) -> Iterator[Diagnosis]:
        name, breaker = server.name, server.breaker.view()
        if problem := server.problem:
            yield Diagnosis(name, problem, True)
        elif server.state is State.CONNECTING:
            yield Diagnosis(name, say("It is still starting", "See its log."), True)
        if unusable := hermes_fault(server, self._config.current()):
            unusable = unusable.cleaned(self._redact)
            yield Diagnosis(name, unusable, True)
        if possible := possible_hermes_fault(server, self._config.current()):
            yield Diagnosis(name, possible, False)
        if breaker.state is not BreakerState.CLOSED and breaker.cause:
            title, advice = "Its breaker is open", "Mend the cause, then reset the breaker."
            yield Diagnosis(name, say(title, advice, detail=breaker.cause.text), True)
        if self._views.server(server).unenforced:
            yield Diagnosis(name, guards_miss(name), False)
        if agents := self._views.server(server).roots_overridden:
            title = "desktop.roots takes the place of the roots of: {agents}"
            yield Diagnosis(name, say(title, agents=", ".join(agents)), False)
        yield from self._from_warnings(server, unusable)

    def _from_warnings(self, server: Server, unusable: Message | None) -> Iterator[Diagnosis]:
        name, problem, warnings = server.name, server.problem, self._warnings.of_server(server)
        if any(each.findings or each.changes for each in warnings):
            title = "Suspicious text or a change of its tools waits for your review"
            yield Diagnosis(name, say(title, "See the warnings."), False)
        for warning in warnings:
            explained = problem is not None and warning.message.title == problem.title
            explained = explained or warning.message == unusable
            for_review = warning.kind in (WarningKind.INJECTION, WarningKind.TOOLS_CHANGED)
            if not explained and not for_review:
                fault = (
                    warning.kind is WarningKind.PROTOCOL or warning.message.code is Code.VARIABLE
                )
                yield Diagnosis(name, warning.message, fault)
