"""Every warning, worked out from the present state."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from hermes_desktop.config.edit.routing import has_relative_path
from hermes_desktop.engine.auth.logins import Logins
from hermes_desktop.engine.health.entry_secrets import EntrySecrets
from hermes_desktop.engine.health.exposure import exposure
from hermes_desktop.engine.health.routing_offers import RoutingOffers
from hermes_desktop.engine.health.stray_names import (
    stray_agents,
    stray_asks,
    stray_servers,
    stray_tools,
)
from hermes_desktop.engine.launch.malware import malware_block
from hermes_desktop.engine.servers.config_watcher import ConfigWatcher
from hermes_desktop.engine.servers.fleet import Fleet
from hermes_desktop.engine.servers.incidents import warning_id
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.names import LONGEST_NAME, Names
from hermes_desktop.engine.tools.review import Review
from hermes_desktop.guard.locks import Locks
from hermes_desktop.model.codes import Code
from hermes_desktop.model.findings import Severity
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.views import State, WarningKind, WarningView
from hermes_desktop.vault.redaction import Redactor

_Found = tuple[WarningKind, Message, Severity]


class Warnings:
    def __init__(
        self,
        config: ConfigWatcher,
        fleet: Fleet,
        review: Review,
        names: Names,
        logins: Logins,
        offers: RoutingOffers,
        locks: Locks,
        others: Callable[[], list[Message | None]],
        secrets: EntrySecrets,
        redact: Redactor,
    ) -> None:
        """`others` gives what else is amiss with the panel as a whole."""
        self._fleet = fleet
        self._offers = offers
        self._locks = locks
        self._others = others
        self._config = config
        self._review = review
        self._names = names
        self._logins = logins
        self._redact = redact
        self._secrets = secrets

    def of_file(self) -> list[WarningView]:
        config = self._config.current()
        problems = [each for each in (self._config.problem, config.policy_problem) if each]
        agents = (*config.agents.values(), config.other_agents)
        problems += [rules.problem for rules in agents if rules and rules.problem]
        unsaved = filter(None, [self._config.saving_problem(), *self._others()])
        notes = [*config.notes, *stray_servers(config), *stray_asks(config, self._fleet.chosen())]
        notes += stray_agents(config, (each.name for each in self._fleet.agents))
        return [
            self._standing(
                None,
                WarningKind.SECRET if message.code is Code.PLAINTEXT else WarningKind.CONFIG,
                message,
                severity,
            )
            for severity, messages in (
                (Severity.HIGH, problems),
                (Severity.MEDIUM, unsaved),
                (Severity.LOW, notes),
            )
            for message in messages
        ]

    def of_server(self, server: Server) -> list[WarningView]:
        found = (*_about_the_launch(server), *self._about_settings(server))
        return [
            *(self._standing(server.name, *each) for each in found),
            *self._with_exposure(server, self._review.findings(server)),
            *self._about_names(server),
            *self._with_exposure(server, self._review.changes(server)),
            *server.incidents.by_id.values(),
        ]

    def _with_exposure(self, server: Server, warnings: Iterable[WarningView]) -> list[WarningView]:
        return [replace(w, now=exposure(w, server, self._config.current)) for w in warnings]

    def _about_settings(self, server: Server) -> Iterator[_Found]:
        entry = server.entry
        for note in entry.notes:
            yield WarningKind.CONFIG, note, Severity.LOW
        for stray in stray_tools(entry, self._config.current(), server.inventories()):
            yield WarningKind.CONFIG, stray, Severity.MEDIUM
        for unreadable in self._review.unreadable(server):
            yield WarningKind.CONFIG, unreadable, Severity.MEDIUM
        if lapsed := self._locks.lapsed(entry):
            yield WarningKind.CONFIG, lapsed, Severity.MEDIUM
        if self._offers.stands(server):
            message = say(
                "{server} is not routed, so Hermes reaches it without the panel's guards",
                "Route it, or keep it direct: `hermes-desktop unroute {server}`.",
                code=Code.ROUTE,
                server=server.name,
            )
            yield WarningKind.CONFIG, message, Severity.LOW
        if notice := self._logins.notice(server.name):
            yield WarningKind.SECRET, notice, Severity.LOW
        if secrets := self._secrets.of(server).plain:
            message = say(
                "The config holds secrets of {server} in plain text: {places}",
                "Move them to the keyring, here or with `hermes-desktop secret migrate`.",
                code=Code.PLAINTEXT,
                server=server.name,
                places=", ".join(".".join(map(str, secret.path)) for secret in secrets),
            )
            yield WarningKind.SECRET, message, Severity.MEDIUM

    def _about_names(self, server: Server) -> Iterator[WarningView]:
        inventory = server.inventory()
        for tool in inventory.tools if inventory else ():
            plain, name = self._names.plain(server.name, tool), self._names.name(server.name, tool)
            if name != plain:
                message = _renamed(tool, name, too_long=len(plain) > LONGEST_NAME)
                yield self._standing(server.name, WarningKind.NAMING, message, Severity.LOW, tool)

    def _standing(
        self,
        server: str | None,
        kind: WarningKind,
        message: Message,
        severity: Severity,
        tool: str | None = None,
    ) -> WarningView:
        """One that lasts until its cause is mended."""
        message = message.cleaned(self._redact)
        key = warning_id(server, kind, message.text)
        return WarningView(key, kind, message, server, tool, severity)


def _about_the_launch(server: Server) -> Iterator[_Found]:
    entry, problem = server.entry, server.problem
    if entry.problem:
        yield WarningKind.CONFIG, entry.problem, Severity.MEDIUM
    elif problem and problem.code is Code.SHELL:
        yield WarningKind.CONFIG, problem, Severity.HIGH
    elif problem and problem.code in (Code.SANDBOX, Code.UNLOCKED, Code.LOCK):
        yield WarningKind.CONFIG, problem, Severity.MEDIUM
    for note in server.main.launch_notes if entry.sandbox else ():
        yield WarningKind.CONFIG, note, Severity.MEDIUM
    if malware := malware_block(server.malware):
        yield WarningKind.MALWARE, malware, Severity.HIGH
    if left_out := [
        name
        for each in server.connections
        if each.state is not State.IDLE and (each.agents or each is server.main)
        for name in each.left_out
    ]:
        message = say(
            "{server} starts without the variable {names}, which is not visible to the panel",
            "If it is needed, give it a value in the .env file, "
            "or export it and run `hermes-desktop reload`.",
            code=Code.VARIABLE,
            server=server.name,
            names=", ".join(dict.fromkeys(left_out)),
        )
        yield WarningKind.CONFIG, message, Severity.MEDIUM
    if entry.routed and not server.routed:
        message = say(
            "The relay of {server} leads to another home or server, so switches here miss Hermes",
            "Route it again.",
            server=server.name,
        )
        yield WarningKind.CONFIG, message, Severity.MEDIUM
    if entry.share and not entry.launch.cwd and has_relative_path(entry.launch):
        message = say(
            "{server} has a relative path, and the panel runs it in an empty folder",
            "Write the path in full, or set cwd.",
            server=server.name,
        )
        yield WarningKind.CONFIG, message, Severity.LOW


def _renamed(tool: str, name: str, *, too_long: bool) -> Message:
    if too_long:
        title = "The name of {tool} would pass 64 characters, so it is registered as {name}"
        return say(title, tool=tool, name=name)
    title = "The name of {tool} clashes with another tool's, so it is registered as {name}"
    advice = "Hermes 0.19 keeps only the last of two such tools: switch one off."
    return say(title, advice, tool=tool, name=name)
