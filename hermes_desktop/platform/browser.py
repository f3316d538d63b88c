"""Opening a web page that a server named."""

import contextlib
import threading
from urllib.parse import urlsplit

from hermes_desktop.model.messages import PanelError, say


def web_host(url: str) -> str:
    """The host of an http(s) URL, or "" for anything else."""
    try:
        # Browsers read a backslash as a slash, and the host shown must be the one they reach.
        parts = urlsplit(url.replace("\\", "/"))
    except ValueError:
        return ""
    is_web = url.lower().startswith(("http://", "https://")) and url.isprintable()
    return (parts.hostname or "") if is_web else ""


def open_in_browser(url: str) -> None:
    if not web_host(url):
        raise PanelError(say("This is not a web address", "Only http and https links are opened."))
    # A browser named in BROWSER blocks until it exits, which must not hold up quitting.
    threading.Thread(target=_open, args=(url,), name="browser", daemon=True).start()


def _open(url: str) -> None:
    import webbrowser  # Late, since every command loads this module.

    with contextlib.suppress(webbrowser.Error):  # Callers show the address to copy.
        webbrowser.open(url)
