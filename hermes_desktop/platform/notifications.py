"""A notification on a Linux desktop that has no tray."""

import contextlib

_SERVICE = "org.freedesktop.Notifications"
_SIGNATURE = "susssasa{sv}i"


def notify_over_dbus(address: str, title: str, body: str) -> None:
    """Blocks. With no bus or no notification daemon, nothing is shown.

    QtDBus can send Notify's unsigned integer only after an introspection that holds the GIL, and
    so freezes the window. jeepney comes with keyring wherever there is a session bus.
    """
    with contextlib.suppress(ImportError, OSError, ValueError, RuntimeError):
        from jeepney import DBusAddress, new_method_call
        from jeepney.io.blocking import open_dbus_connection

        daemon = DBusAddress("/org/freedesktop/Notifications", _SERVICE, _SERVICE)
        icon = "dialog-warning"
        values: tuple[object, ...] = ("Hermes Desktop", 0, icon, title, body, [], {}, -1)
        with open_dbus_connection(address) as bus:
            bus.send_and_get_reply(new_method_call(daemon, "Notify", _SIGNATURE, values), timeout=2)
