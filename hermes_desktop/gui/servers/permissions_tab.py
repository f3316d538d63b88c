"""Which code a server runs, and what it may see: its lock and its sandbox."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QLayout, QPushButton

from hermes_desktop.gui import locking
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.editing.actions import edit_server
from hermes_desktop.gui.live_widget import Fetcher
from hermes_desktop.gui.server_widget import ServerPart
from hermes_desktop.gui.text import render, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banner, Notice
from hermes_desktop.gui.widgets.basic import (
    add,
    button,
    clear,
    column,
    heading,
    holder,
    line_edit,
    paragraph,
    row,
    scrolling,
)
from hermes_desktop.gui.widgets.choice import Choice
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.switch import Option
from hermes_desktop.gui.widgets.texts import Block, Line
from hermes_desktop.model.installs import LockView
from hermes_desktop.model.sandbox import Sandbox
from hermes_desktop.model.settings import Transport
from hermes_desktop.model.views import ServerView


class PermissionsTab(ServerPart):
    def __init__(self, controller: Controller, name: str) -> None:
        super().__init__(controller, name)
        self._sandbox = Sandbox()
        self._named: list[str] = []
        self._shown: object = None
        self._asked_for: object = None
        self._proposer = Fetcher(self.session, self._fetch_named, self.session.failed.emit)
        self._lock, self._lock_buttons = Block(), row()
        self._confine = Option(
            tr("Confine in a sandbox"),
            tr("It gets the system's programs, its own project and home, and what you grant."),
            lambda on: self._save(Sandbox() if on else None),
        )
        self._remote = paragraph(tr("A remote server runs elsewhere, so it cannot be confined."))
        self._mistake = Banner()
        self._grants = holder(self._grant_controls())
        content = column(heading(tr("Version")), self._lock, self._lock_buttons, spacing=8)
        add(content, heading(tr("Sandbox")), self._remote, self._mistake, self._confine)
        add(content, self._grants, None)
        content.setContentsMargins(0, 8, 8, 14)
        self.setLayout(column(scrolling(content)))

    def _grant_controls(self) -> QLayout:
        self._folders, self._hosts = column(spacing=4), column(spacing=4)
        self._folder = line_edit(tr("Folder"), "~/notes")
        self._host = line_edit(tr("Host"), "api.example.com")
        self._host.returnPressed.connect(self._add_host)
        kinds = {"off": tr("Off"), "hosts": tr("Only these hosts"), "on": tr("On")}
        self._network = Choice(tr("Network"), kinds, self._pick_network)
        self._network.setMinimumContentsLength(16)
        self._host_adder = holder(row(self._host, button(tr("Allow host"), self._add_host)))
        read = button(tr("Let it read"), partial(self._add_folder, False))
        write = button(tr("Let it write"), partial(self._add_folder, True))
        controls = column(heading(tr("Folders")), self._folders, row(self._folder, read, write))
        add(
            controls,
            heading(tr("Network")),
            row(self._network, None),
            self._hosts,
            self._host_adder,
        )
        return controls

    def forget(self) -> None:
        self._named = []
        self._folder.clear()
        self._host.clear()

    def present(self, server: ServerView) -> None:
        if (about := (server.name, server.target, server.sandbox)) != self._asked_for:
            self._asked_for = about
            self._proposer.request()
        self._sandbox = sandbox = server.sandbox or Sandbox()
        local, on = server.transport is Transport.STDIO, server.sandbox is not None
        self._confine.set(on)
        self._confine.setVisible(local or on)
        self._remote.setVisible(not local)
        # Its grants cannot be read, so they cannot be shown, and a click must not wipe them.
        edit = self.controller.step(tr("Correct it"), edit_server, self.controller, self.name)
        self._mistake.set(Notice.of(sandbox.problem, Tone.BAD, edit) if sandbox.problem else None)
        self._confine.setEnabled(not sandbox.problem)
        self._grants.setVisible(local and on and not sandbox.problem)
        listed = isinstance(sandbox.network, tuple)
        self._network.set("hosts" if listed else "on" if sandbox.network else "off")
        self._host_adder.setVisible(listed)
        # Rows are built afresh, which must not happen under the pointer for other news.
        if (shown := (server.name, server.lock, sandbox, self._named)) != self._shown:
            self._shown = shown
            self._present_lock(server.lock)
            self._present_grants(sandbox)

    def _present_lock(self, lock: LockView) -> None:
        controller, name = self.controller, self.name
        steps = []
        if lock.version:
            locked = tr("Locked at {version}").format(version=lock.version)
            self._lock.set(Run(f"● {locked}", Tone.GOOD, bold=True))
            steps = [(tr("Check for updates"), locking.look_for_update)]
        elif lock.refusal:
            self._lock.set(Run(". ".join(render(lock.refusal)[:2]), Tone.MUTED))
        else:
            self._lock.set(tr("Not locked: it runs whatever its registry offers at each start."))
        if lock.can_be_made:
            steps.append((tr("Lock"), locking.install))
        if lock.has_record:
            steps.append((tr("Unlock"), locking.unlock))
        buttons = [button(*controller.step(text, flow, controller, name)) for text, flow in steps]
        if lock.previous:
            back = tr("Roll back to {version}").format(version=lock.previous)
            buttons.insert(
                1,
                button(
                    back, partial(self.controller.start, locking.roll_back, self.controller, name)
                ),
            )
        clear(self._lock_buttons)
        add(self._lock_buttons, *buttons, None)

    def _present_grants(self, sandbox: Sandbox) -> None:
        clear(self._folders)
        clear(self._hosts)
        for folders, words in (
            (sandbox.read, tr("reads")),
            (sandbox.write, tr("reads and writes")),
        ):
            for each in folders:
                add(self._folders, _line(each, words, self._remover(each)))
        for each in self._named:
            read = self._named_button(tr("Read"), each, sandbox.with_folder(each, writable=False))
            write = self._named_button(tr("Write"), each, sandbox.with_folder(each, writable=True))
            add(self._folders, _line(each, tr("in its entry, but not granted"), read, write))
        for each in sandbox.hosts:
            add(self._hosts, _line(each, "", self._remover(each)))

    def _remover(self, item: str) -> QPushButton:
        return self._named_button(tr("Remove"), item, self._sandbox.without(item))

    def _named_button(self, verb: str, item: str, result: Sandbox) -> QPushButton:
        made = button(verb, lambda: self._save(result), "quiet")
        made.setAccessibleName(f"{verb} {item}")
        return made

    async def _fetch_named(self) -> None:
        named = await self.session.api.named_folders(name := self.name)
        if name == self.name:
            self._named = named
            self.invalidate()

    def _pick_network(self) -> None:
        kind, hosts = self._network.value(), self._sandbox.hosts
        self._save(replace(self._sandbox, network=hosts if kind == "hosts" else kind == "on"))

    def _add_folder(self, writable: bool) -> None:
        if folder := self._folder.text().strip():
            self._save(self._sandbox.with_folder(folder, writable=writable), self._folder.clear)

    def _add_host(self) -> None:
        if host := self._host.text().strip():
            self._save(self._sandbox.with_host(host), self._host.clear)

    def _save(self, sandbox: Sandbox | None, then: Callable[[], None] = lambda: None) -> None:
        async def save(name: str) -> object:
            try:
                result = await self.session.api.set_sandbox(name, sandbox)
            finally:
                self.invalidate()
            then()
            return result

        self.session.spawn(save(self.name))


def _line(item: str, words: str, *buttons: QPushButton) -> QLayout:
    line = row(Line(item, Run(words and f" · {words}", Tone.MUTED)), *buttons)
    line.setStretch(0, 1)
    return line
