"""The service's address: a socket for this user alone, recorded under the home."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from hermes_desktop.control.launch import ADDRESS_FILE, API_VERSION, SOCKET_FILE, read_address
from hermes_desktop.model import limits
from hermes_desktop.model.home import Home
from hermes_desktop.model.version import __version__
from hermes_desktop.platform import local_socket
from hermes_desktop.platform.files import write_atomically
from hermes_desktop.platform.in_use import remove_file
from hermes_desktop.platform.spare_folder import existing_spare, scratch_folder, spare_folder

_LONGEST_SOCKET_PATH = 100
_FOLDER_PREFIX = "hermes-desktop-socket-"


@contextlib.asynccontextmanager
async def listening(
    home: Home, token: str, handler: "local_socket.Handler", holds_home: Callable[[], bool]
) -> AsyncIterator[Callable[[], None]]:
    """Call this only while holding the home's lock: it clears what a crashed service left.

    Yields a function that records the address again if it has been damaged.
    """
    _clear(home)
    try:
        server, where = await local_socket.listen(
            handler, lambda: _socket_path(home), token, limits.MESSAGE_BYTES
        )
        about = {"version": __version__, "api": str(API_VERSION), "pid": str(os.getpid())}
        address = {"format": "1", **about, **where}

        def mend() -> None:
            if (read_address(home) or {}).get("pid") != address["pid"] and holds_home():
                with contextlib.suppress(OSError):
                    _record(home, address)

        with contextlib.closing(server):
            _record(home, address)
            yield mend
    finally:
        if holds_home():
            _clear(home)


def _record(home: Home, address: dict[str, str]) -> None:
    data = json.dumps(address).encode()
    try:
        write_atomically(scratch_folder(home) / ADDRESS_FILE, data)
    except OSError:  # A quota, which nothing shows beforehand.
        write_atomically(spare_folder(home) / ADDRESS_FILE, data)


def _socket_path(home: Home) -> str:
    path = str(scratch_folder(home) / SOCKET_FILE)
    if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH:
        return path
    short = None if len(tempfile.gettempdir()) < 50 else "/tmp"
    return os.path.join(tempfile.mkdtemp(prefix=_FOLDER_PREFIX, dir=short), SOCKET_FILE)


def _clear(home: Home) -> None:
    folder = Path((read_address(home) or {}).get("socket", "")).parent
    if folder.name.startswith(_FOLDER_PREFIX):
        shutil.rmtree(folder, ignore_errors=True)
    for place in filter(None, (home.data_folder, existing_spare(home))):
        for name in (ADDRESS_FILE, SOCKET_FILE):
            with contextlib.suppress(OSError):
                remove_file(os.path.join(place, name))
