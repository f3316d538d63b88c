"""The tray icon: overall health, and a switch for each server."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.server_status import state_run
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.text import no_mnemonic, one_line, render, tr, tr_n
from hermes_desktop.gui.theme import LIGHT, Tone
from hermes_desktop.gui.widgets.paint import Run, draw_box, draw_caption
from hermes_desktop.model.messages import Message
from hermes_desktop.model.resources import resource
from hermes_desktop.model.views import BreakerState, State

_FINE = (State.CONNECTED, State.CONNECTING, State.IDLE, State.DISABLED)


def health(session: Session) -> Run:
    if not session.online.is_set():
        return Run(tr("Connecting to the service…"), Tone.BAD)
    servers = [each for each in session.servers.values() if each.enabled]
    ill = sum(s.state not in _FINE or s.breaker.state is not BreakerState.CLOSED for s in servers)
    if ill:
        return Run(tr_n("{n} server needs attention", "{n} servers need attention", ill), Tone.BAD)
    if warnings := len(session.all_warnings()):
        return Run(tr_n("{n} warning", "{n} warnings", warnings), Tone.WARN)
    up = sum(each.state is State.CONNECTED for each in servers)
    return Run(tr("{up} of {all} connected").format(up=up, all=len(servers)), Tone.GOOD)


def _icon(tone: Tone) -> QIcon:
    picture = QIcon(str(resource("icons", "hermes-desktop.svg"))).pixmap(64, 64)
    if tone is not Tone.GOOD and not picture.isNull():
        picture.setDevicePixelRatio(picture.width() / 64)
        badge, face = QRect(26, 26, 38, 38), QFont()
        face.setPixelSize(30)
        face.setBold(True)
        with QPainter(picture) as painter:
            draw_box(painter, badge, 19, LIGHT.ink(tone), QColor(Qt.GlobalColor.white))
            draw_caption(painter, badge, "×" if tone is Tone.BAD else "!", QColor("white"), face)
    return QIcon(picture)


class Tray(QSystemTrayIcon):
    """Qt shows it whenever a tray appears, also later."""

    def __init__(
        self, controller: Controller, show: Callable[[], None], quit: Callable[[], None]
    ) -> None:
        super().__init__(controller.window)
        self._controller, self._session, self._show, self._quit = (
            controller,
            controller.session,
            show,
            quit,
        )
        self._health = Run("")
        self._menu = QMenu(controller.window)
        self._menu.aboutToShow.connect(self._fill)
        self._fill()
        self.setContextMenu(self._menu)
        self.activated.connect(self._activated)
        self.messageClicked.connect(show)
        self._session.changed.connect(self._follow)
        self._session.failed.connect(self._failed)
        self._follow()
        self.show()

    def _follow(self) -> None:
        before, self._health = self._health, health(self._session)
        if before.tone is not self._health.tone:
            self.setIcon(_icon(self._health.tone))
        if before != self._health:
            self.setToolTip(f"Hermes Desktop: {self._health.text}")

    def _fill(self) -> None:
        menu = self._menu
        menu.clear()
        menu.addAction(health(self._session).text).setEnabled(False)
        menu.addAction(tr("Open Hermes Desktop")).triggered.connect(self._show)
        menu.addSeparator()
        for server in self._session.ordered_servers():
            action = menu.addAction(no_mnemonic(f"{server.name} · {state_run(server.state).text}"))
            action.setCheckable(True)
            action.setChecked(server.enabled)
            action.toggled.connect(partial(self._switch, server.name))
        menu.addSeparator()
        menu.addAction(tr("Quit")).triggered.connect(self._quit)

    def _switch(self, server: str, on: bool) -> None:
        self._session.act(lambda api: api.set_enabled(server, on))

    def _activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason is QSystemTrayIcon.ActivationReason.Trigger:
            self._show()

    def _failed(self, problem: Message) -> None:
        if not self._controller.window.isVisible():
            title = one_line(render(problem).title, 160)
            self.showMessage(title, tr("Open Hermes Desktop to see more."))
