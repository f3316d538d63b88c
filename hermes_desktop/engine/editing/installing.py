"""Our entries in other apps: what they are called, and what they run."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hermes_desktop.clients import install
from hermes_desktop.clients.known import CLIENTS, ClientApp, config_path, find_client, is_present
from hermes_desktop.clients.own_entries import own_entries
from hermes_desktop.clients.relay_entries import PLAIN_NAMES, OwnEntry
from hermes_desktop.model.apps import AppChange, AppEntry, AppView
from hermes_desktop.model.codes import Code
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.relay_words import option_value
from hermes_desktop.model.views import EditResult
from hermes_desktop.platform.program import own_command

ALL_SERVERS_NAME = "hermes-hub"
"""Short, since clients put it before each tool's name."""
_EARLIER_NAME = "hermes-desktop"


@dataclass(frozen=True)
class AppPlan:
    app: ClientApp
    path: Path
    steps: Sequence[install.Plan]
    change: AppChange


def apps(home: Home, entry: AppEntry, environ: Mapping[str, str]) -> list[AppView]:
    return [_view(home, app, entry, environ) for app in CLIENTS]


def plan(
    home: Home, client: str, entry: AppEntry, remove: bool, environ: Mapping[str, str]
) -> AppPlan:
    found = _AppEntries(home, app := find_client(client), environ)
    if remove:
        names = [each.name for each in found.meant_by(entry)]
        if entry.name and not names and not entry.everything:
            names = [found.checked(entry.name)]
        steps = [install.plan_uninstall(app.id, name, environ) for name in reversed(names)]
        notes = list(found.staying(names))
    elif entry.everything:
        raise PanelError(say("Only a removal can be of every entry", "Say what to offer."))
    else:
        commands = found.commands(entry)
        names, notes = list(commands), list(found.overlaps(entry, list(commands)))
        steps = [install.plan_install(app.id, *each, environ) for each in commands.items()]
    notes += {note.text: note for step in steps for note in step.notes}.values()
    edit = EditResult("".join(step.diff for step in steps), tuple(notes))
    change = AppChange(app.title, ", ".join(names) or _usual_name(entry), str(found.path), edit)
    return AppPlan(app, found.path, steps, change)


def apply(home: Home, planned: AppPlan, shown: str) -> None:
    """Refuses if the change is no longer the one that the user was shown."""
    if planned.change.edit.diff not in ("", shown):
        raise install.changed_meanwhile(planned.app, planned.path)
    for step in planned.steps:
        install.apply(step, home)


def undo(home: Home, made: AppPlan, preview: bool) -> EditResult:
    steps = [install.plan_reversal(step) for step in reversed(made.steps)]
    for step in () if preview else steps:
        install.apply(step, home)
    notes = {note.text: note for step in steps for note in step.notes}
    return EditResult("".join(step.diff for step in steps), tuple(notes.values()))


def command(home: Home, app: ClientApp, entry: AppEntry, choices: Sequence[str]) -> list[str]:
    if entry.bridge:
        return [*own_command(), "mcp", "serve", *home.arguments, *choices]
    target = relay_argument(entry.server) if entry.server else "--all"
    agent = [] if option_value(choices, "--agent") else ["--agent", app.id]
    return [*own_command(), "connect", target, *home.arguments, *choices, *agent]


def relay_argument(server: str) -> str:
    if server.startswith("-"):
        title = "Another app cannot connect to {name}, since that would be taken for an option"
        raise PanelError(say(title, "Rename it so that it does not start with -.", name=server))
    return server


class _AppEntries:
    """The entries of one app, as one home sees them."""

    def __init__(self, home: Home, app: ClientApp, environ: Mapping[str, str]) -> None:
        self._home = home
        self._app = app
        self.path = config_path(app, environ)
        self._servers = install.servers_of(app, self.path)
        self._ours = {each.name: each for each in own_entries(self._servers)}
        self.here = [each for each in self._ours.values() if each.is_for(home)]

    def meant_by(self, entry: AppEntry) -> list[OwnEntry]:
        """A given name picks its entry. Otherwise it is those that offer the same."""
        if entry.everything:
            return self.here
        if entry.name in self._servers:
            named = self._ours.get(entry.name or "")
            return [named] if named and not self._is_elsewhere(named) else []
        # One that names no home may be any home's, so only its name can make it ours.
        usual = (_usual_name(entry), _EARLIER_NAME)
        return [
            each
            for each in self._ours.values()
            if each in self.here or (each.name in usual and not each.names_a_home)
            if _offers(each, entry)
        ]

    def commands(self, entry: AppEntry) -> dict[str, list[str]]:
        """By name, what each entry is to run."""
        fresh = [] if entry.server or entry.bridge else [PLAIN_NAMES]
        choices = {
            each.name: each.choices if _offers(each, entry) else fresh
            for each in self.meant_by(entry)
        } or {self._new_name(entry): fresh}
        return {name: command(self._home, self._app, entry, kept) for name, kept in choices.items()}

    def checked(self, name: str) -> str:
        if name in self._ours and self._is_elsewhere(self._ours[name]):
            title = "The entry {name} in {path} is for another Hermes home, so it was left alone"
            advice = "Change it from that home, or give this one another name."
            raise PanelError(say(title, advice, code=Code.DUPLICATE, name=name, path=self.path))
        return name

    def overlaps(self, entry: AppEntry, names: list[str]) -> Iterator[Message]:
        if entry.name and entry.name not in names:
            title = "It is already there as {name}, and keeps that name"
            yield say(title, "To rename it, remove it first.", name=", ".join(names))
        others = [each.view for each in self.here if each.name not in names]
        twice = [
            each
            for each in others
            if each.bridge == entry.bridge
            if None in (each.server, entry.server) or each.server == entry.server
        ]
        if twice:
            offered = dict.fromkeys(each.server or entry.server or each.name for each in twice)
            yield say(
                "{client} would be offered these twice: {servers}",
                "It also gets them through {entries}. Remove one or the other.",
                client=self._app.title,
                servers=", ".join(offered),
                entries=", ".join(each.name for each in twice),
            )

    def staying(self, removed: list[str]) -> Iterator[Message]:
        if names := ", ".join(each.name for each in self.here if each.name not in removed):
            title = "{client} stays connected through {entries}"
            yield say(title, client=self._app.title, entries=names)

    def _is_elsewhere(self, entry: OwnEntry) -> bool:
        return entry.names_a_home and entry not in self.here

    def _new_name(self, entry: AppEntry) -> str:
        if entry.name:
            return self.checked(entry.name)
        usual = _usual_name(entry)
        if usual not in self._ours:
            return usual  # If it is another program's, the user is told and decides.
        numbered = (f"{usual}-{number}" for number in itertools.count(2))
        return next(name for name in numbered if name not in self._servers)


def _view(home: Home, app: ClientApp, entry: AppEntry, environ: Mapping[str, str]) -> AppView:
    present, restart = is_present(app, environ), not app.follows_changes
    try:
        found = _AppEntries(home, app, environ)
    except PanelError as error:
        return AppView(app.id, app.title, False, present, (), restart, error.message)
    entries = tuple(each.view for each in found.here)
    return AppView(app.id, app.title, bool(found.meant_by(entry)), present, entries, restart)


def _offers(own: OwnEntry, entry: AppEntry) -> bool:
    return (own.view.server, own.view.bridge) == (entry.server or None, entry.bridge)


def _usual_name(entry: AppEntry) -> str:
    return entry.name or entry.server or ("hermes" if entry.bridge else ALL_SERVERS_NAME)
