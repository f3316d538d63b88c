"""The tray icon: overall health, waiting questions, the pause, and a switch for each server."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.question_words import waiting_count
from hermes_desktop.gui.server_status import state_run
from hermes_desktop.gui.session import Session, on_host
from hermes_desktop.gui.text import no_mnemonic, one_line, render, tr, tr_n
from hermes_desktop.gui.theme import LIGHT, Tone
from hermes_desktop.gui.widgets.paint import Run, draw_box, draw_caption
from hermes_desktop.model.messages import Message
from hermes_desktop.model.needs import in_trouble
from hermes_desktop.model.resources import resource
from hermes_desktop.model.views import State
from hermes_desktop.platform.desktop import has_mac_habits


def health(session: Session) -> Run:
    if not session.online.is_set():
        return Run(tr("Connecting to the service…"), Tone.BAD)
    if session.paused:
        return Run(tr("All calls are paused"), Tone.WARN)
    servers = [each for each in session.servers.values() if each.enabled]
    ill = sum(map(in_trouble, servers))
    if ill:
        return Run(tr_n("{n} server needs attention", "{n} servers need attention", ill), Tone.BAD)
    if warnings := session.open_warnings():
        return Run(tr_n("{n} warning", "{n} warnings", warnings), Tone.WARN)
    up = sum(each.state is State.CONNECTED for each in servers)
    return Run(tr("{up} of {all} connected").format(up=up, all=len(servers)), Tone.GOOD)


def _badge(session: Session) -> Run:
    if waiting := len(session.questions):
        return Run(str(waiting) if waiting < 10 else "9+", Tone.INFO)
    tone = health(session).tone
    marks = {Tone.BAD: "×", Tone.WARN: "II" if session.paused else "!"}
    return Run(marks.get(tone, ""), tone)


def _icon(mark: Run) -> QIcon:
    if has_mac_habits():
        return _mask(mark.text)
    picture = QIcon(str(resource("icons", "hermes-desktop.svg"))).pixmap(64, 64)
    if mark.text and not picture.isNull():
        picture.setDevicePixelRatio(picture.width() / 64)
        badge, face = QRect(26, 26, 38, 38), QFont()
        face.setPixelSize(30 if len(mark.text) == 1 else 22)
        face.setBold(True)
        with QPainter(picture) as painter:
            draw_box(painter, badge, 19, LIGHT.ink(mark.tone), QColor(Qt.GlobalColor.white))
            draw_caption(painter, badge, mark.text, QColor("white"), face)
    return QIcon(picture)


def _mask(mark: str) -> QIcon:
    """macOS paints it in the menu bar's own colour, so the mark is cut out in place of ours."""
    picture, face = QPixmap(64, 64), QFont()
    picture.fill(Qt.GlobalColor.transparent)
    face.setPixelSize(42 if len(mark) < 2 else 32)
    face.setBold(True)
    with QPainter(picture) as painter:
        draw_box(painter, box := QRect(4, 4, 56, 56), 13, QColor("black"))
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationOut)
        draw_caption(painter, box, mark or "H", QColor("black"), face)
    icon = QIcon(picture)
    icon.setIsMask(True)
    return icon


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
        self._badge = Run("")
        self._menu = QMenu(controller.window)
        self._menu.aboutToShow.connect(self._fill)
        self._fill()
        self.setContextMenu(self._menu)
        self.activated.connect(self._activated)
        self.messageClicked.connect(self._come_forward)
        self._session.changed.connect(self._follow)
        self._session.failed.connect(self._failed)
        self._follow()
        self.show()

    def _follow(self) -> None:
        before, self._badge = self._badge, _badge(self._session)
        if before != self._badge:
            self.setIcon(_icon(self._badge))
        waiting = len(self._session.questions)
        news = [*([waiting_count(waiting)] if waiting else []), health(self._session).text]
        if (tip := f"Hermes Desktop: {on_host(self._session, ' · '.join(news))}") != self.toolTip():
            self.setToolTip(tip)

    def _come_forward(self) -> None:
        if self._session.questions:
            self._controller.inbox_wanted.emit()
        self._show()

    def _fill(self) -> None:
        menu = self._menu
        menu.clear()
        menu.addAction(on_host(self._session, health(self._session).text)).setEnabled(False)
        menu.addAction(tr("Open Hermes Desktop")).triggered.connect(self._show)
        if waiting := len(self._session.questions):
            menu.addAction(waiting_count(waiting)).triggered.connect(self._come_forward)
        paused = self._session.paused
        pause = menu.addAction(tr("Resume calls") if paused else tr("Pause all calls"))
        pause.triggered.connect(lambda: self._controller.set_paused(not paused))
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
        if reason is QSystemTrayIcon.ActivationReason.Trigger and not has_mac_habits():
            self._come_forward()

    def _failed(self, problem: Message) -> None:
        if not self._controller.window.isVisible():
            title = one_line(render(problem).title, 160)
            self.showMessage(title, tr("Open Hermes Desktop to see more."))
