"""Whether a process holds something that a second copy of it would need."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil


def holds_lock_or_port(pid: int) -> bool:
    """It or a descendant. File locks can be seen on Linux alone. Blocks."""
    with contextlib.suppress(psutil.Error, OSError):
        if sys.platform != "linux":
            process = psutil.Process(pid)
            return any(_listens(each.pid) for each in (process, *process.children(recursive=True)))
        return any(map(_holds_on_linux, _family(pid)))
    return False


def _family(pid: int) -> Iterator[int]:
    """Asking the kernel is far cheaper than psutil's look at every process."""
    yield pid
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in listing.read_text().split():
                yield from _family(int(child))


def _holds_on_linux(pid: int) -> bool:
    has_socket = False
    for descriptor in Path(f"/proc/{pid}/fd").glob("*"):
        with contextlib.suppress(OSError):
            has_socket = has_socket or os.readlink(descriptor).startswith("socket:")
            lines = Path(f"/proc/{pid}/fdinfo/{descriptor.name}").read_text().splitlines()
            if any(line.startswith("lock:") and " WRITE " in line for line in lines):
                return True
    return has_socket and _listens(pid)


def _listens(pid: int) -> bool:
    with contextlib.suppress(psutil.Error):
        return any(
            each.status == psutil.CONN_LISTEN for each in psutil.Process(pid).net_connections()
        )
    return False
