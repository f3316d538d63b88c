"""One desktop notification for each new serious warning."""

import asyncio
import contextlib
import os

from PySide6.QtCore import QObject, QSettings
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from hermes_desktop.gui.session import Changes, Session
from hermes_desktop.gui.text import one_line, render, tr, tr_n
from hermes_desktop.model.findings import Severity

_REMEMBERED = 5000
_MOST_AT_ONCE = 3
_SERVICE = "org.freedesktop.Notifications"
_SIGNATURE = "susssasa{sv}i"


class Notifier(QObject):
    def __init__(self, session: Session, state: QSettings, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._state = session, state
        self._tray: QSystemTrayIcon | None = None
        stored = state.value("notified")
        self._told = dict.fromkeys(stored.split("\n") if isinstance(stored, str) else ())
        session.changed.connect(self._changed)

    def _changed(self, changes: Changes) -> None:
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
            self._show(tr_n("{n} new warning", "{n} new warnings", len(fresh)))
        else:
            for warning in fresh:
                self._show(one_line(render(warning.message).title, 160))

    def _show(self, title: str) -> None:
        # Foreign text goes in the title alone: a notification's body may be read as markup.
        body = tr("Review it on the Warnings page of Hermes Desktop.")
        if QSystemTrayIcon.isSystemTrayAvailable():
            self._tray = self._tray or QSystemTrayIcon(QApplication.windowIcon(), self)
            self._tray.show()
            self._tray.showMessage(title, body, QSystemTrayIcon.MessageIcon.Warning)
        elif address := os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
            self._session.spawn(asyncio.to_thread(_send, address, title, body))


def _send(address: str, title: str, body: str) -> None:
    """Blocks. With no bus or no notification daemon, the rail's badge has to do.

    QtDBus can send Notify's unsigned integer only after an introspection that holds the GIL, and
    so freezes the window. jeepney comes with keyring wherever there is a session bus.
    """
    with contextlib.suppress(ImportError, OSError, ValueError, RuntimeError):
        from jeepney import DBusAddress, new_method_call
        from jeepney.io.blocking import open_dbus_connection

        daemon = DBusAddress("/org/freedesktop/Notifications", _SERVICE, _SERVICE)
        values: tuple[object, ...] = (
            "Hermes Desktop",
            0,
            "dialog-warning",
            title,
            body,
            [],
            {},
            -1,
        )
        with open_dbus_connection(address) as bus:
            bus.send_and_get_reply(new_method_call(daemon, "Notify", _SIGNATURE, values), timeout=2)
