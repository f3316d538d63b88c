"""What the desktop expects of a program with a window."""

import contextlib
import ctypes
import io
import sys
from collections.abc import Callable

APP_ID = "HermesDesktop.Window"
"""Windows groups taskbar buttons and notifications by it. A shortcut should carry it too."""
_ANY_PROCESS = -1
_ERROR_ICON = 0x10


def has_mac_habits() -> bool:
    """A menu bar for the whole screen, a Dock, and one-colour tray icons that open their menu."""
    return sys.platform == "darwin"


def introduce_app() -> None:
    """Or Windows would show the window and its notifications as Python's."""
    if sys.platform == "win32":
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID(APP_ID)


def offer_the_foreground() -> None:
    """Windows lets another process come to the front only if the one just started allows it."""
    if sys.platform == "win32":
        ctypes.windll.user32.AllowSetForegroundWindow(_ANY_PROCESS)


def run_without_console(main: Callable[[], int]) -> int:
    """Where there is no stderr, what a failed run says is shown in a box."""
    if sys.stderr is not None:
        return main()
    with contextlib.redirect_stderr(io.StringIO()) as said:
        status = _status_of(main)
    if status:
        _show_failure("\n".join(said.getvalue().splitlines()[-12:]))
    return status


def _status_of(main: Callable[[], int]) -> int:
    try:
        return main()
    except SystemExit as end:
        return int(bool(end.code))
    except Exception as error:  # noqa: BLE001 - nobody would see it otherwise
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
        return 1


def _show_failure(text: str) -> None:
    if sys.platform == "win32":
        ctypes.windll.user32.MessageBoxW(None, text, "Hermes Desktop", _ERROR_ICON)
