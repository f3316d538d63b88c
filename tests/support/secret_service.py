"""A real Secret Service: gnome-keyring on a D-Bus session of the test's own."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psutil
import secretstorage
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import Proxy, open_dbus_connection

from tests.support.waiting import until

# Without service folders, this bus starts nothing by itself: no second daemon and no prompter.
_BUS = """<busconfig><type>session</type><listen>unix:path={path}</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


class Keyring:
    def __init__(self, folder):
        self.folder = folder
        self.address = f"unix:path={folder}/bus"
        self._daemon = None

    @contextlib.contextmanager
    def connection(self):
        with open_dbus_connection(self.address, auth_timeout=30) as connection:
            yield connection

    def unlock(self):
        """Start the daemon with its password, as logging in does."""
        self.stop()
        until(lambda: not self._is_served())
        folders = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_DATA_HOME"), str(self.folder))
        self._daemon = subprocess.Popen(
            ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"],
            env={"PATH": os.environ["PATH"], "DBUS_SESSION_BUS_ADDRESS": self.address, **folders},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        with self._daemon.stdin as stdin:
            stdin.write(b"test")
        until(self._is_served)
        until(self._is_open)

    def lock(self):
        with self.connection() as connection:
            secretstorage.Collection(connection).lock()

    @contextlib.contextmanager
    def unanswering(self):
        """To its clients, a stopped daemon is like one that waits on a prompt."""
        self._daemon.send_signal(signal.SIGSTOP)
        until(lambda: psutil.Process(self._daemon.pid).status() == psutil.STATUS_STOPPED)
        try:
            yield
        finally:
            self._daemon.send_signal(signal.SIGCONT)

    def items(self):
        with self.connection() as connection:
            found = secretstorage.Collection(connection).get_all_items()
            return {each.get_attributes()["service"]: each.get_secret().decode() for each in found}

    def holds(self, text):
        return any(text in value for value in self.items().values())

    def stop(self):
        if self._daemon:
            self._daemon.kill()
            self._daemon.wait()

    def _is_served(self):
        with self.connection() as connection:
            return Proxy(message_bus, connection).NameHasOwner("org.freedesktop.secrets")[0]

    def _is_open(self):
        with (
            self.connection() as connection,
            contextlib.suppress(secretstorage.ItemNotFoundException),
        ):
            return not secretstorage.Collection(connection).is_locked()
        return False


@contextlib.contextmanager
def private_secret_service():
    folder = Path(tempfile.mkdtemp(prefix="keyring-"))  # Short, for the socket's sake.
    (folder / "bus.conf").write_text(_BUS.format(path=folder / "bus"))
    command = ["dbus-daemon", "--nofork", "--print-address", f"--config-file={folder}/bus.conf"]
    service = Keyring(folder)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as bus:
        try:
            assert bus.stdout.readline()
            service.unlock()
            yield service
        finally:
            service.stop()
            bus.kill()
            shutil.rmtree(folder)
