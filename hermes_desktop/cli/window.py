"""Opening the window. Its first paint does not wait for the command line's parser."""

import contextlib
import importlib.util
import threading
from pathlib import Path

from hermes_desktop.control import launch
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.remote import Place
from hermes_desktop.platform.display import has_display
from hermes_desktop.platform.hermes_home import find_home

_NAME_A_HOME = ("--home", "--profile", "--config")


def run_plain_window(arguments: list[str]) -> int | None:
    """Run the usual spellings. None leaves any other, and every mistake, to the full parser."""
    options = dict(zip(arguments[::2], arguments[1::2], strict=False))
    if 2 * len(options) != len(arguments) or options.keys() - _NAME_A_HOME:
        return None
    if any(value.strip()[:1] in ("", "-") for value in options.values()):
        return None
    if not (has_display() and _has_the_window()):
        return None
    try:
        home = find_home(*map(options.get, _NAME_A_HOME))
    except OSError:
        return None
    try:
        return open_window(home)
    except (PanelError, OSError) as error:
        from hermes_desktop.cli.console import error_text, tell

        tell(error_text(error))
    except KeyboardInterrupt:
        pass
    return 1


def open_window(home: Place, *, in_process: bool = False, screenshot: Path | None = None) -> int:
    need_the_window()
    if isinstance(home, Home) and has_display() and not in_process:
        threading.Thread(target=_start_quietly, args=(home,), daemon=True).start()
    from hermes_desktop.gui.opening import show_last_seen, start_qt

    app = start_qt(may_be_offscreen=screenshot is not None)
    early = show_last_seen(home) if isinstance(home, Home) and screenshot is None else None
    from hermes_desktop.gui.app import run

    return run(app, home, early=early, in_process=in_process, screenshot=screenshot)


def _has_the_window() -> bool:
    return importlib.util.find_spec("hermes_desktop.gui") is not None


def need_the_window() -> None:
    if not _has_the_window():
        advice = "Give a command, or open the window on another machine, with --host."
        raise PanelError(say("This package has no window", advice))


def _start_quietly(home: Home) -> None:
    """The service starts while Qt loads. It launches no server; the window reports a failure."""
    with contextlib.suppress(OSError):
        launch.reach(home, {"role": "status"}).close()
