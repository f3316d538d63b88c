"""One window per home: a second launch knocks, and the first comes to the front."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterator

from PySide6.QtCore import QLockFile
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from hermes_desktop.model.home import Home

_KNOCK_MS = 1000


@contextlib.contextmanager
def claim(home: Home, on_knock: Callable[[], object]) -> Iterator[bool]:
    """Yields False if another window has this home. That one has then been told."""
    digest = hashlib.sha256(os.fsencode(os.path.realpath(home.data))).hexdigest()
    name = f"hermes-window-{digest[:16]}"
    with contextlib.suppress(OSError):  # The service reports a home that cannot be written.
        home.private_folder()
    lock = QLockFile(str(home.data / "window.lock"))
    lock.setStaleLockTime(0)  # Stale only once its process is gone.
    if not lock.tryLock(0) and lock.error() is QLockFile.LockError.LockFailedError:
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
