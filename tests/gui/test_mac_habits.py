import asyncio

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from hermes_desktop.gui import app
from hermes_desktop.gui.desktop.tray import Tray
from hermes_desktop.platform import desktop
from tests.gui.driver import window_on
from tests.support.servers import puppet
from tests.support.system import pretend_macos


async def test_the_menu_bar_the_tray_and_the_dock(home, monkeypatch):
    pretend_macos(monkeypatch, desktop)
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)
    async with window_on(home, {"one": puppet()}) as user:
        window = user.root
        [menu] = window.menuBar().actions()
        roles = {each.menuRole(): each.text() for each in menu.menu().actions()}
        assert roles.pop(QAction.MenuRole.NoRole)
        assert roles == {
            QAction.MenuRole.PreferencesRole: "Settings",
            QAction.MenuRole.QuitRole: "Quit",
        }
        staying = asyncio.create_task(app._stay(window, None))
        tray = await user.until(lambda: window.findChild(Tray))
        assert tray.icon().isMask()
        window.close()
        tray.activated.emit(QSystemTrayIcon.ActivationReason.Trigger)
        assert not window.isVisible()
        QApplication.instance().applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
        assert window.isVisible()
        staying.cancel()
