"""One desktop notification for each question, new serious warning and change of health."""

import asyncio
import os
import time

from PySide6.QtCore import QObject, QSettings
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from hermes_desktop.gui.question_words import question_title, waiting_count
from hermes_desktop.gui.session import Changes, Session, on_host
from hermes_desktop.gui.text import one_line, render, tr, tr_n
from hermes_desktop.model.agents import PANEL_CALLER
from hermes_desktop.model.findings import Severity
from hermes_desktop.model.views import BreakerState, ServerView, State
from hermes_desktop.platform.notifications import notify_over_dbus

_REMEMBERED = 5000
_MOST_AT_ONCE = 3
_QUIET_SECONDS = 300


def wants_notifications(state: QSettings) -> bool:
    return bool(state.value("notifications") != "off")


def _health(server: ServerView) -> str | None:
    """A title with `{server}` in it. Every retry has the same one."""
    if server.state is State.CONNECTED:
        closed = server.breaker.state is BreakerState.CLOSED
        return tr("{server} works again") if closed else tr("The breaker of {server} is open")
    return {
        State.RECONNECTING: tr("{server} lost its connection"),
        State.FAILED: tr("{server} has failed"),
        State.NEEDS_LOGIN: tr("{server} needs a sign-in"),
        State.BLOCKED: tr("{server} is blocked"),
        State.INVALID: tr("The entry of {server} is invalid"),
    }.get(server.state)


class Notifier(QObject):
    def __init__(self, session: Session, state: QSettings, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._state, self._window = session, state, parent
        self._asked: set[str] = set()
        self.tray: QSystemTrayIcon | None = None
        self._health: dict[str, str] = {}
        self._said_at: dict[str, float] = {}
        stored = state.value("notified")
        self._told = dict.fromkeys(stored.split("\n") if isinstance(stored, str) else ())
        session.changed.connect(self._changed)

    def _changed(self, changes: Changes) -> None:
        self._tell_health(changes)
        self._tell_warnings(changes)
        if changes.questions:
            self._tell_questions()

    def _tell_questions(self) -> None:
        waiting = self._session.questions
        fresh = [each for each in waiting if each.id not in self._asked]
        self._asked = {each.id for each in waiting}
        if QApplication.activeWindow():  # Try it shows the questions of its own call.
            fresh = [each for each in fresh if each.asked_by != PANEL_CALLER]
        if fresh:
            QApplication.alert(self._window)
            title = question_title(fresh[0]) if len(fresh) == 1 else waiting_count(len(waiting))
            self._show(one_line(title, 160), tr("Answer in the Inbox of Hermes Desktop."))

    def _tell_health(self, changes: Changes) -> None:
        titles, now = [], time.monotonic()
        for name in changes.servers & self._session.servers.keys():
            server, before = self._session.servers[name], self._health.get(name)
            if not server.enabled:
                self._health.pop(name, None)
            elif (health := _health(server)) and health != before:
                self._health[name], title = health, health.format(server=one_line(name, 60))
                # A server that keeps dropping and coming back is mentioned once in a while.
                if before and now - self._said_at.get(title, -_QUIET_SECONDS) >= _QUIET_SECONDS:
                    self._said_at[title] = now
                    titles.append(title)
        if len(titles) > _MOST_AT_ONCE:
            titles = [tr_n("{n} server changed state", "{n} servers changed state", len(titles))]
        for title in titles:
            self._show(title, tr("Open Hermes Desktop to see more."))

    def _tell_warnings(self, changes: Changes) -> None:
        body = tr("Review it on the Warnings page of Hermes Desktop.")
        fresh = [
            warning
            for server in changes.warnings
            for warning in self._session.warnings.get(server, ())
            if warning.severity is not Severity.LOW and warning.id not in self._told
        ]
        if not fresh:
            return
        self._told.update(dict.fromkeys(warning.id for warning in fresh))
        self._state.setValue("notified", "\n".join(list(self._told)[-_REMEMBERED:]))
        if len(fresh) > _MOST_AT_ONCE:
            self._show(tr_n("{n} new warning", "{n} new warnings", len(fresh)), body)
        else:
            for warning in fresh:
                self._show(one_line(render(warning.message).title, 160), body)

    def _show(self, title: str, body: str) -> None:
        # Foreign text goes in the title alone: a notification's body may be read as markup.
        if not wants_notifications(self._state):
            return
        title = on_host(self._session, title)
        if self.tray and QSystemTrayIcon.isSystemTrayAvailable():
            self.tray.showMessage(title, body, QSystemTrayIcon.MessageIcon.Warning)
        elif address := os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
            self._session.spawn(asyncio.to_thread(notify_over_dbus, address, title, body))
