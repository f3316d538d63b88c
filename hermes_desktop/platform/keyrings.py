"""Which keyring a system has, and how Linux's is reached."""

import os
import socket
import struct
import sys

_MACOS_KEYCHAIN = "keyring.backends.macOS.Keyring"
_NATIVE = {"darwin": _MACOS_KEYCHAIN, "win32": "keyring.backends.Windows.WinVaultKeyring"}
_CREDENTIALS = struct.Struct("3i")


def native_backend() -> str | None:
    """Its name in `keyring`, or None where it is the Secret Service on D-Bus."""
    return _NATIVE.get(sys.platform)


def usual_runtime_folder() -> str:
    """Where the session's bus is when `XDG_RUNTIME_DIR` does not say."""
    folder = ""
    if sys.platform != "win32":
        folder = f"/run/user/{os.getuid()}"
    return folder


def check_bus_owner(link: socket.socket) -> None:
    """Raises PermissionError: a remembered address may since have been taken by another user."""
    if sys.platform == "linux":
        _, user, _ = _CREDENTIALS.unpack(
            link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        )
        if user not in (0, os.getuid()):
            raise PermissionError("the bus is another user's")


def limits_size(backend: str) -> bool:
    """Windows' does, and one that we do not know may."""
    return backend != _MACOS_KEYCHAIN
