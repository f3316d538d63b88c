"""Signing in to a server through the browser."""

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from hermes_desktop.control.sign_in import signing_in
from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.text import tr, worded
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banner, Notice
from hermes_desktop.gui.widgets.basic import add, button, column, label, line_edit, paragraph, row
from hermes_desktop.platform.browser import open_in_browser


class LoginPane(QWidget):
    def __init__(self, dialog: Dialog, session: Session, server: str, *, routed: bool) -> None:
        """`dialog` shows the failures."""
        super().__init__()
        self._session, self._server = session, server
        self._status = paragraph(muted=False)
        self._url = line_edit(tr("Sign-in address"))
        self._url.setReadOnly(True)
        self._copy = button(tr("Copy"), self._copy_url)
        self._final = line_edit(tr("The browser's final address"), "http://127.0.0.1:…/callback?…")
        self._final.returnPressed.connect(lambda: dialog.attempt(self._paste))
        self._finish = button(tr("Finish"), lambda: dialog.attempt(self._paste))
        self.setLayout(body := column(spacing=10))
        if not routed:
            advice = tr("Hermes connects to this server separately, and will not use this login.")
            add(body, Banner(Notice(Tone.INFO, tr("Panel only"), advice)))
        if session.panel and session.panel.vault.kind == "memory":
            advice = tr("Secrets and logins are forgotten when the service stops.")
            add(body, Banner(Notice(Tone.INFO, tr("Tokens are kept in memory only"), advice)))
        add(body, self._status, label(tr("If no browser opened, go to this address:")))
        add(body, row(self._url, self._copy))
        pasting = tr("If the browser is on another machine, paste the address where it ended up:")
        add(body, paragraph(pasting, muted=False), row(self._final, self._finish))

    async def sign_in(self, *, remote: bool) -> None:
        self._show_url("")
        self._status.setText(tr("Asking the server where to sign in…"))
        try:
            api, waiting = self._session.api, tr("Waiting for you to sign in, in the browser…")
            async with signing_in(api, self._server, remote=remote) as (url, must_paste):
                open_in_browser(url)
                self._show_url(url)
                self._final.setFocus()
                self._status.setText(worded(must_paste) or waiting)
                await api.await_login(self._server)
        finally:
            self._show_url("")
            self._status.setText(tr("The sign-in did not finish."))

    def _show_url(self, url: str) -> None:
        self._url.setText(url)
        self._url.setCursorPosition(0)
        for control in (self._copy, self._final, self._finish):
            control.setEnabled(bool(url))

    def _copy_url(self) -> None:
        QGuiApplication.clipboard().setText(self._url.text())

    async def _paste(self) -> None:
        await self._session.api.paste_login(self._server, self._final.text().strip())


class LoginDialog(Dialog):
    def __init__(
        self, parent: QWidget, session: Session, server: str, *, routed: bool, remote: bool
    ) -> None:
        super().__init__(parent, tr("Sign in to {server}").format(server=server), width=600)
        self._pane, self._remote = LoginPane(self, session, server, routed=routed), remote
        add(self.body, self._pane, None)
        self._again = button(tr("Try again"), lambda: self.attempt(self._sign_in), "primary")
        self.buttons.addWidget(self._again)
        self._again.hide()
        self.attempt(self._sign_in)

    async def _sign_in(self) -> None:
        self._again.hide()
        try:
            await self._pane.sign_in(remote=self._remote)
            self.accept()
        finally:
            self._again.show()
