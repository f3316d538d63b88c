"""What buttons set off, when it takes a dialog or more than one request."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QByteArray, QObject, QSettings, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QSplitter, QWidget

from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.dialogs.change import Edit, checked_preview, confirm_change
from hermes_desktop.gui.dialogs.login import LoginDialog
from hermes_desktop.gui.dialogs.secret import PassphraseDialog, RevealDialog, SecretDialog
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.undoing import Undoing
from hermes_desktop.gui.widgets.banner import Notice, Step
from hermes_desktop.gui.widgets.basic import add, button
from hermes_desktop.gui.widgets.texts import Block
from hermes_desktop.model.home import Home
from hermes_desktop.model.remote import Place, Remote
from hermes_desktop.model.views import EditResult, VaultState


class Controller(QObject):
    server_wanted = Signal(str, str)
    """Show this server, and this tool unless it is ""."""
    permissions_wanted = Signal(str)
    changes_wanted = Signal(str)
    warning_wanted = Signal(str)
    agent_wanted = Signal(str)
    setting_wanted = Signal(str)
    question_wanted = Signal(str)
    start_put_off = Signal()
    doctor_wanted = Signal(str, str)
    inbox_wanted = Signal()
    activity_cleared = Signal()
    apps_changed = Signal()
    reopen_wanted = Signal(object)
    """Build the window afresh, on this home."""
    secrets_changed = Signal()
    told = Signal(Notice)

    def __init__(self, window: QWidget, session: Session, state: QSettings, home: Place) -> None:
        super().__init__(window)
        self.session, self.state, self.home = session, state, home
        self.remote = home if isinstance(home, Remote) else None
        self.window = window
        self.undoing = Undoing(self, session)
        self.has_put_off_start = False
        self._running: set[object] = set()

    def start(self, flow: Callable[..., Awaitable[object]], *arguments: object) -> None:
        """Run one of the methods below. A double click must not open two dialogs."""

        async def run() -> object:
            try:
                return await flow(*arguments)
            finally:
                self._running.discard(flow)

        if flow not in self._running:
            self._running.add(flow)
            self.session.spawn(run())

    def step(self, text: str, flow: Callable[..., Awaitable[object]], *arguments: object) -> Step:
        return Step(text, partial(self.start, flow, *arguments))

    def remembered(self, name: str, splitter: QSplitter) -> QSplitter:
        """Keep the place of its divider from one run to the next."""
        key, state = f"dividers/{name}", self.state
        if isinstance(stored := state.value(key), QByteArray):
            splitter.restoreState(stored)
        splitter.splitterMoved.connect(lambda: state.setValue(key, splitter.saveState()))
        return splitter

    @property
    def profile(self) -> str:
        return self.session.panel.profile if self.session.panel else self.home.profile

    async def profiles(self) -> dict[str, Place]:
        folders, remote = await self.session.api.profiles(), self.remote
        others: dict[str, Place] = {
            name: replace(remote, profile=name, config="") if remote else Home(folder)
            for name, folder in folders.items()
        }
        return others | {self.profile: self.home}

    def put_off_start(self, put_off: bool) -> None:
        self.has_put_off_start = put_off
        self.start_put_off.emit()

    def open_config(self) -> None:
        path = self.session.panel.config_path if self.session.panel else ""
        if self.remote:
            title = tr("The config file is on {host}").format(host=self.remote.destination)
            self.told.emit(
                Notice(Tone.INFO, title, tr("Edit it there. Changes show here at once."), path)
            )
        elif path and not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            advice = tr("Open {path} in an editor.").format(path=path)
            self.told.emit(Notice(Tone.WARN, tr("The config file could not be opened"), advice))

    def reload(self) -> None:
        async def run() -> None:
            touched = await self.session.api.reload()
            advice = tr("Changed: {servers}.").format(servers=", ".join(touched))
            self._done(tr("Reloaded"), advice if touched else tr("No server has changed."))

        self.session.spawn(run())

    def set_paused(self, paused: bool) -> None:
        self.session.act(lambda api: api.set_paused(paused))

    def allow_host(self, server: str, host: str) -> None:
        self.session.act(lambda api: api.allow_host(server, host))

    def keep_direct(self, server: str) -> None:
        self.session.act(lambda api: api.keep_direct(server))

    async def remove(self, *servers: str) -> None:
        one = tr("Its entry leaves the config file. Undo brings it back."), tr("Remove server")
        more = tr("Their entries leave the config file. Undo brings them back."), tr("Remove all")
        meaning, verb = one if len(servers) == 1 else more
        title = tr("Remove {server}?").format(server=", ".join(servers))
        await self.change(title, meaning, verb, partial(self.session.api.remove, list(servers)))

    async def undo(self) -> None:
        if reversal := self.undoing.reversal:
            await self.undoing.take_back(reversal)
        else:
            await self.confirm_undo(self.undoing.change, self.session.api.undo)

    async def confirm_undo(self, change: str, edit: Edit) -> bool:
        return await self.change(tr("Undo the last change?"), change, tr("Undo"), edit)

    async def route(self, server: str | None, *more: str) -> bool:
        if routed := await self.route_alone(server, *more):
            await self.offer_steady_chats()
        return routed

    async def route_alone(self, server: str | None, *more: str) -> bool:
        edit = partial(self.session.api.route, [server, *more] if server else None)
        server = server and ", ".join((server, *more))
        if (preview := await checked_preview(self.window, edit)) is None:
            return False
        return await self.change(
            tr("Route {server}?").format(server=server) if server else tr("Route all servers?"),
            tr(
                "Hermes then connects through Hermes Desktop, so that the switches, logins and "
                "guards here are the ones it has. You can switch this back at any time."
            ),
            tr("Route"),
            edit,
            preview=preview,
        )

    async def offer_steady_chats(self) -> None:
        if self.session.panel and self.session.panel.hermes_auto_reloads:
            await self.stop_auto_reload()

    async def unroute(self, *servers: str) -> None:
        await self.change(
            tr("Stop routing {server}?").format(server=", ".join(servers)),
            tr("Hermes then connects to it by itself."),
            tr("Stop routing"),
            partial(self.session.api.unroute, list(servers)),
        )

    async def stop_auto_reload(self) -> None:
        await self.change(
            tr("Keep open chats connected?"),
            tr(
                "After each edit of this file, an open Hermes chat reconnects all its servers. "
                "Routed servers do not need that. Direct ones will need /reload-mcp after an edit."
            ),
            tr("Turn auto-reload off"),
            self.session.api.stop_auto_reload,
        )

    async def migrate_secrets(self, server: str | None) -> None:
        await self.change(
            tr("Move secrets out of the config file?"),
            tr("Hermes cannot read a keyring, so the servers that held them are also routed."),
            tr("Move secrets"),
            partial(self.session.api.migrate_secrets, [server] if server else None),
        )
        self.secrets_changed.emit()

    async def sign_in(self, server: str) -> None:
        known = self.session.servers.get(server)
        routed = bool(known and known.routed)
        if not routed:
            wants_routing = await self._ask_about_routing(server)
            if wants_routing is None or (wants_routing and not await self.route(server)):
                return
            routed = wants_routing
        if await LoginDialog(
            self.window, self.session, server, routed=routed, remote=bool(self.remote)
        ).ask():
            advice = "" if routed else tr("This login is for the panel only.")
            self._done(tr("Signed in to {server}").format(server=server), advice)

    async def sign_out(self, server: str) -> None:
        revoked = await self.session.api.logout(server)
        doubt = tr("The tokens are deleted here, but the provider did not confirm revoking them.")
        self._done(tr("Signed out of {server}").format(server=server), "" if revoked else doubt)

    async def set_secret(self, key: str) -> None:
        await SecretDialog(self.window, self.session, key).ask()
        self.secrets_changed.emit()

    async def reveal_secret(self, key: str) -> None:
        await RevealDialog(self.window, key, await self.session.api.reveal_secret(key)).ask()

    async def remove_secret(self, key: str) -> None:
        dialog = Dialog(self.window, tr("Remove {key}?").format(key=key))
        add(dialog.body, Block(tr("Its value is deleted for good. Servers that use it stop.")))
        dialog.offer(
            tr("Remove secret"), lambda: self.session.api.remove_secret(key), default=False
        )
        await dialog.ask()
        self.secrets_changed.emit()

    async def unlock(self, over: QWidget) -> None:
        vault = self.session.panel.vault if self.session.panel else None
        if vault and vault.kind == "file":
            creating = vault.state is VaultState.MISSING
            await PassphraseDialog(over, self.session, creating=creating).ask()
        else:
            await self.session.api.unlock_vault()
        self.secrets_changed.emit()

    async def use_encrypted_file(self, over: QWidget) -> None:
        await PassphraseDialog(over, self.session, creating=True).ask()
        self.secrets_changed.emit()

    def vault_steps(self, dialog: Dialog | None = None) -> tuple[Step, ...]:
        """Steps that are offered in a dialog run over it, so that its input stays."""

        def step(text: str, flow: Callable[[QWidget], Awaitable[None]]) -> Step:
            if dialog is None:
                return self.step(text, flow, self.window)
            return Step(text, partial(dialog.attempt, partial(flow, dialog)))

        vault = self.session.panel.vault if self.session.panel else None
        if vault and vault.kind == "keyring" and vault.state is VaultState.MISSING:
            return (
                step(tr("Try again"), self.unlock),
                step(tr("Use an encrypted file"), self.use_encrypted_file),
            )
        return (step(tr("Unlock"), self.unlock),)

    async def _ask_about_routing(self, server: str) -> bool | None:
        dialog = Dialog(self.window, tr("Should Hermes use this login too?"))
        meaning = tr(
            "Hermes connects to {server} separately. A login made here reaches it only if the "
            "server is routed through Hermes Desktop."
        )
        add(dialog.body, Block(meaning.format(server=server)))
        answers: list[bool] = []

        def choose(routing: bool) -> None:
            answers.append(routing)
            dialog.accept()

        first = button(tr("Route first"), partial(choose, True), "primary")
        add(dialog.buttons, button(tr("Panel only"), partial(choose, False)), first)
        first.setFocus()
        await dialog.ask()
        return answers[0] if answers else None

    async def change(
        self,
        title: str,
        meaning: str,
        verb: str,
        edit: Edit,
        over: QWidget | None = None,
        *,
        preview: EditResult | None = None,
    ) -> bool:
        result = await confirm_change(over or self.window, title, meaning, verb, edit, preview)
        if result is not None:
            self.session.edited.emit(result)
        return result is not None

    def _done(self, title: str, advice: str) -> None:
        self.told.emit(Notice(Tone.GOOD, title, advice))
