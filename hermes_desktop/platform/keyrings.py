"""Which keyring a system has, and how Linux's is reached."""

import ctypes
import os
import socket
import struct
import sys

_MACOS_KEYCHAIN = "keyring.backends.macOS.Keyring"
_CREDENTIAL_MANAGER = "hermes_desktop.platform.windows.credentials.CredentialManager"
_NATIVE = {"darwin": _MACOS_KEYCHAIN, "win32": _CREDENTIAL_MANAGER}
_CREDENTIALS = struct.Struct("3i")
_SECURITY = "/System/Library/Frameworks/Security.framework/Security"
_KEYCHAIN_REFUSALS = (-128, -25293, -25308)
"""errSecUserCanceled, errSecAuthFailed and errSecInteractionNotAllowed."""


def native_backend() -> str | None:
    """Its name in `keyring`, or None where it is the Secret Service on D-Bus."""
    return _NATIVE.get(sys.platform)


def allow_prompts(allowed: bool) -> None:
    """The Keychain asks about each item that another program stored, again after every Deny."""
    if sys.platform == "darwin":
        ctypes.CDLL(_SECURITY).SecKeychainSetUserInteractionAllowed(ctypes.c_bool(allowed))


def is_keychain_refusal(error: Exception) -> bool:
    """`keyring` wraps the system's status in an error of its own."""
    status = next(iter(error.__cause__.args), None) if error.__cause__ else None
    return sys.platform == "darwin" and status in _KEYCHAIN_REFUSALS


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
