"""Keeping our entries in other apps right when a server is renamed, removed or brought back.

This comes after the edit of the config, and whatever goes wrong here is only a note.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hermes_desktop.clients import install
from hermes_desktop.clients.known import CLIENTS, ClientApp, config_path
from hermes_desktop.clients.own_entries import latest_first
from hermes_desktop.clients.relay_entries import OwnEntry
from hermes_desktop.engine.editing import installing
from hermes_desktop.engine.editing.removed_entries import RemovedEntries, RemovedEntry
from hermes_desktop.model.apps import AppEntry, ServerMove
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.views import EditResult


@dataclass(frozen=True)
class _Step:
    app: ClientApp
    plan: install.Plan
    note: Message
    removes: RemovedEntry | None = None


@dataclass
class Following:
    home: Home
    move: ServerMove
    steps: list[_Step] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)

    def preview(self) -> EditResult:
        return self._result(self.steps)

    def apply(self) -> EditResult:
        done = []
        for step in self.steps:
            try:
                install.apply(step.plan, self.home)
                done.append(step)
            except PanelError as error:
                self.notes.append(_failure(self.move, step.app, error))
        self._keep_for_undo([step.removes for step in done if step.removes])
        return self._result(done)

    def _keep_for_undo(self, removed: list[RemovedEntry]) -> None:
        move, store = self.move, RemovedEntries(self.home)
        if move.old is None:
            store.pop(move.name)
        elif move.new is None and not move.by_undo and not store.push(move.name, removed):
            title = "Undo will not bring back the entries in other apps"
            self.notes.append(say(title, "Add them again by hand if you undo this."))

    def _result(self, steps: list[_Step]) -> EditResult:
        diff = "".join(step.plan.diff for step in steps).rstrip("\n")
        return EditResult(diff, (*(step.note for step in steps), *self.notes))


def plan(home: Home, move: ServerMove, environ: Mapping[str, str]) -> Following:
    following = Following(home, move)
    lost = RemovedEntries(home).latest(move.name) if move.old is None else []
    for app in CLIENTS:
        path = config_path(app, environ)
        try:
            for removed in reversed([each for each in lost if each.app == app.id]):
                _bring_back(following, app, path, removed, environ)
            for entry in _entries_for(home, move.old, app, path) if move.old else ():
                following.steps.append(_step(move, app, entry, environ))
        except PanelError as error:
            following.notes.append(_failure(move, app, error))
    return following


def _entries_for(home: Home, server: str, app: ClientApp, path: Path) -> list[OwnEntry]:
    return [e for e in latest_first(app, path) if e.view.server == server and e.is_for(home)]


def _step(move: ServerMove, app: ClientApp, entry: OwnEntry, environ: Mapping[str, str]) -> _Step:
    name, restart = entry.name, "Restart {client} for this to take effect."
    if move.new is None:
        note = say("The entry {name} in {client} goes too", restart, name=name, client=app.title)
        removed = RemovedEntry(app.id, name, tuple(entry.choices), entry.is_bare)
        return _Step(app, install.plan_uninstall(app.id, name, environ), note, removed)
    command = entry.command_for(installing.relay_argument(move.new))
    title = "The entry {name} in {client} keeps its name, and leads to {server}"
    note = say(title, restart, name=name, client=app.title, server=move.new)
    return _Step(app, install.plan_install(app.id, name, command, environ), note)


def _bring_back(
    following: Following,
    app: ClientApp,
    path: Path,
    removed: RemovedEntry,
    environ: Mapping[str, str],
) -> None:
    home, server, name = following.home, following.move.name, removed.name
    if _entries_for(home, server, app, path):
        return
    if name in install.servers_of(app, path):
        title = "The entry {name} in {client} does not come back, since that name is taken"
        advice = "Add it again with hermes-desktop install."
        following.notes.append(say(title, advice, name=name, client=app.title))
        return
    # Without the user's own keys, such as a list of tools, it might offer more than it did.
    if not removed.bare:
        title = "The entry {name} in {client} does not come back, since it had keys of your own"
        backup = install.backup_path(path, name)
        note = say(title, "Copy it back from {path}.", name=name, client=app.title, path=backup)
        following.notes.append(note)
        return
    command = installing.command(home, app, AppEntry(server), removed.choices)
    restart = "Restart {client} for this to take effect."
    note = say("The entry {name} in {client} comes back too", restart, name=name, client=app.title)
    following.steps.append(_Step(app, install.plan_install(app.id, name, command, environ), note))


def _failure(move: ServerMove, app: ClientApp, error: PanelError) -> Message:
    return say(
        "An entry for {server} in {client} may be wrong now",
        "Mend the cause, then correct it with hermes-desktop install or uninstall.",
        detail=error.message.text,
        server=move.name,
        client=app.title,
    )
