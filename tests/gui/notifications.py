"""A notification daemon on a private session bus, which keeps what it is sent."""

import contextlib
import subprocess
import threading
from unittest import mock

from tests.support.system import LINUX

if LINUX:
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
    return _on_a_bus(folder) if LINUX else _stand_in()


@contextlib.contextmanager
def _stand_in():
    """Without a bus, and with no tray for an offscreen window, only the titles are seen."""
    titles = []
    sender = "hermes_desktop.gui.notify.notify_over_dbus"
    with mock.patch(sender, lambda _, title, body: titles.append(title)):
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
