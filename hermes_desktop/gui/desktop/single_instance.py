"""One window per home: a second launch knocks, and the first comes to the front."""

import contextlib
from collections.abc import Callable, Iterator

from PySide6.QtCore import QLockFile
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from hermes_desktop.gui.desktop.window_state import state_file, window_lock
from hermes_desktop.model.remote import Place
from hermes_desktop.platform.desktop import offer_the_foreground

_KNOCK_MS = 1000


@contextlib.contextmanager
def claim(home: Place, on_knock: Callable[[], object]) -> Iterator[bool]:
    """Yields False if another window has this home. That one has then been told."""
    name, lock = f"hermes-window-{state_file(home).stem}", window_lock(home)
    if not lock.tryLock(0) and lock.error() is QLockFile.LockError.LockFailedError:
        offer_the_foreground()
        knock = QLocalSocket()
        knock.connectToServer(name)
        knock.waitForConnected(_KNOCK_MS)
        knock.close()
        yield False
        return
    door = QLocalServer()

    def answer() -> None:
        while door.hasPendingConnections():
            door.nextPendingConnection().deleteLater()
        on_knock()

    door.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
    door.newConnection.connect(answer)
    QLocalServer.removeServer(name)
    door.listen(name)
    try:
        yield True
    finally:
        door.close()
        lock.unlock()
