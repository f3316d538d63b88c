"""The service's address: a socket for this user alone, recorded under the home."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from hermes_desktop.control.launch import ADDRESS_FILE, API_VERSION, read_address
from hermes_desktop.model import limits
from hermes_desktop.model.home import Home
from hermes_desktop.model.version import __version__
from hermes_desktop.platform import local_socket
from hermes_desktop.platform.files import write_atomically

_LONGEST_SOCKET_PATH = 100
_FOLDER_PREFIX = "hermes-desktop-socket-"


@contextlib.asynccontextmanager
async def listening(home: Home, token: str, handler: "local_socket.Handler") -> AsyncIterator[None]:
    """Call this only while holding the home's lock: it clears what a crashed service left."""
    _clear(home)
    address = {
        "format": "1",
        "version": __version__,
        "api": str(API_VERSION),
        "pid": str(os.getpid()),
    }
    try:
        server, where = await local_socket.listen(
            handler, lambda: _socket_path(home), token, limits.MESSAGE_BYTES
        )
        with contextlib.closing(server):
            write_atomically(home.data / ADDRESS_FILE, json.dumps(address | where).encode())
            yield
    finally:
        if is_ours(home):
            _clear(home)


def is_ours(home: Home) -> bool:
    """False once the home was deleted, or another service has taken it since."""
    return (read_address(home) or {}).get("pid") == str(os.getpid())


def _socket_path(home: Home) -> str:
    path = str(home.data / "service.sock")
    if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH:
        return path
    short = None if len(tempfile.gettempdir()) < 50 else "/tmp"
    return os.path.join(tempfile.mkdtemp(prefix=_FOLDER_PREFIX, dir=short), "service.sock")


def _clear(home: Home) -> None:
    folder = Path((read_address(home) or {}).get("socket", "")).parent
    if folder.name.startswith(_FOLDER_PREFIX):
        shutil.rmtree(folder, ignore_errors=True)
    for name in (ADDRESS_FILE, "service.sock"):
        (home.data / name).unlink(missing_ok=True)
