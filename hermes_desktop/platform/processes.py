"""Starting and ending background processes. The relay imports this, so it loads little."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_IS_THE_CHILD = "HERMES_DESKTOP_DETACHED"
_MOST_FILES = 10_240
"""OPEN_MAX of macOS, above which it may refuse."""


def creation_flags(*, own_group: bool = False) -> int:
    """For `subprocess`: no console window, and with `own_group` no share in our Ctrl-C."""
    if sys.platform == "win32":
        import subprocess

        group = subprocess.CREATE_NEW_PROCESS_GROUP if own_group else 0
        return subprocess.CREATE_NO_WINDOW | group
    return 0


def leave_parent() -> None:
    """Go on as nobody's child. Call this early: except on Linux, the program starts over."""
    if sys.platform == "win32":
        from hermes_desktop.platform.windows.detaching import continue_in_a_copy

        continue_in_a_copy()
    elif sys.platform == "darwin":  # Its frameworks, the Keychain's too, crash after a bare fork.
        _continue_in_a_child()
    elif os.fork():
        os._exit(0)


def _continue_in_a_child() -> None:
    import subprocess

    from hermes_desktop.platform.program import own_command, own_environment

    if not os.environ.pop(_IS_THE_CHILD, None):
        environ = own_environment({**os.environ, _IS_THE_CHILD: "1"})
        _child = subprocess.Popen([*own_command(), *sys.argv[1:]], env=environ)
        os._exit(0)  # With the child still referred to, or Python would warn that it runs.


def allow_many_files() -> None:
    """macOS allows 256 unless asked, and each server takes three and each relay one."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _MOST_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_FILES)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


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
