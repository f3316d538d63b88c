"""A notification daemon on a private session bus, which keeps what it is sent."""

import contextlib
import subprocess
import threading
from unittest import mock

from tests.support.system import WINDOWS

if not WINDOWS:
    from jeepney import HeaderFields, new_method_return
    from jeepney.bus_messages import message_bus
    from jeepney.io.blocking import open_dbus_connection

NAME = "org.freedesktop.Notifications"
BUS = """<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


def _answer(connection, titles):
    with contextlib.suppress(OSError):
        while True:
            message = connection.receive()
            fields = message.header.fields
            if fields.get(HeaderFields.signature) == "susssasa{sv}i":
                titles.append(message.body[3])
                connection.send(new_method_return(message, "u", (len(titles),)))


def notification_daemon(folder):
    """Yields the bus's address and the list of titles received."""
    return _stand_in() if WINDOWS else _on_a_bus(folder)


@contextlib.contextmanager
def _stand_in():
    """Windows has no bus, and an offscreen window no tray, so only the choice of titles is seen."""
    titles = []
    with mock.patch("hermes_desktop.gui.notify._send", lambda _, title, body: titles.append(title)):
        yield "none", titles


@contextlib.contextmanager
def _on_a_bus(folder):
    (folder / "bus.conf").write_text(BUS)
    command = ["dbus-daemon", f"--config-file={folder / 'bus.conf'}", "--print-address"]
    titles = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bus:
        try:
            address = bus.stdout.readline().strip()
            connection = open_dbus_connection(address)
            connection.send_and_get_reply(message_bus.RequestName(NAME))
            thread = threading.Thread(target=_answer, args=(connection, titles), daemon=True)
            thread.start()
            yield address, titles
        finally:
            bus.terminate()
    thread.join()
    connection.close()
