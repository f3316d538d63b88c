"""A socket for this user alone: a file, or on Windows a loopback port and a token.

The relay imports this to connect, so what only a listener needs is loaded on use.
"""

from __future__ import annotations

import os
import socket
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import Server, StreamReader, StreamWriter
    from collections.abc import Awaitable, Callable

    Handler = Callable[[StreamReader, StreamWriter], Awaitable[None] | None]

Address = dict[str, str]


def new_token() -> str:
    """Any user can reach a loopback port, so there clients must prove who they are."""
    import secrets

    return secrets.token_hex(16) if sys.platform == "win32" else ""


async def listen(
    handler: Handler, path: Callable[[], str], token: str, limit: int
) -> tuple[Server, Address]:
    """`path` is asked for only where sockets are files. `limit` bounds a line, in bytes."""
    import asyncio

    if sys.platform == "win32":
        from hermes_desktop.platform.windows.identity import start_time

        door = socket.socket()
        door.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
        door.bind(("127.0.0.1", 0))
        server = await asyncio.start_server(handler, sock=door, limit=limit)
        address = {"port": str(door.getsockname()[1]), "token": token}
        address |= {"pid": str(os.getpid()), "started": start_time(os.getpid()) or ""}
    else:
        server = await asyncio.start_unix_server(handler, file := path(), limit=limit)
        os.chmod(file, 0o600)
        address = {"socket": file}
    return server, address


def connect(address: Address) -> socket.socket:
    """Raises OSError, or KeyError or ValueError for an address that `listen` did not give."""
    if sys.platform == "win32":
        link = socket.socket()
    else:
        link = socket.socket(socket.AF_UNIX)
    try:
        if sys.platform == "win32":
            _check_listener(address)  # Windows takes two seconds to refuse a connection.
            link.connect(("127.0.0.1", int(address["port"])))
            _check_listener(address)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        elif os.stat(address["socket"]).st_uid == os.getuid():
            link.connect(address["socket"])
        else:
            raise PermissionError("the socket is another user's")
    except BaseException:
        link.close()
        raise
    return link


def await_exit(address: Address, seconds: float = 5) -> None:
    """On Windows, a listener that has hung up still holds its log and its program's files."""
    if sys.platform == "win32" and address.get("pid") != str(os.getpid()):
        import contextlib
        import time

        deadline = time.monotonic() + seconds
        with contextlib.suppress(OSError, KeyError, ValueError):
            while time.monotonic() < deadline:
                _check_listener(address)
                time.sleep(0.02)


def _check_listener(address: Address) -> None:
    """Once the listener has died, anyone can take its port, and would be sent our secrets."""
    if sys.platform == "win32":
        from hermes_desktop.platform.windows.identity import start_time

        if start_time(int(address["pid"])) != address["started"]:
            raise ConnectionRefusedError("the process that listened there has ended")
