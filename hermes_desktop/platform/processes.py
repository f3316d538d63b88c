"""Starting and ending background processes. The relay imports this, so it loads little."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def creation_flags(*, own_group: bool = False) -> int:
    """For `subprocess`: no console window, and with `own_group` no share in our Ctrl-C."""
    if sys.platform == "win32":
        import subprocess

        group = subprocess.CREATE_NEW_PROCESS_GROUP if own_group else 0
        return subprocess.CREATE_NO_WINDOW | group
    return 0


def leave_parent() -> None:
    """Go on as nobody's child. Call this early: on Windows, the program starts over."""
    if sys.platform == "win32":
        from hermes_desktop.platform.windows.detaching import continue_in_a_copy

        continue_in_a_copy()
    elif os.fork():
        os._exit(0)


def resting_folder() -> str | None:
    """Where a background process should run, if it would be in the way elsewhere.

    Windows cannot delete or rename a working folder, and the program's own is in use anyway.
    """
    return os.path.dirname(sys.executable) if sys.platform == "win32" else None


def kill(pid: int) -> None:
    import signal

    if sys.platform == "win32":
        os.kill(pid, signal.SIGTERM)
    else:
        os.kill(pid, signal.SIGKILL)


def on_stop_signal(stop: Callable[[], None]) -> None:
    """Have the running event loop call `stop` when the system asks this process to end."""
    if sys.platform != "win32":
        import asyncio
        import signal

        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, stop)
