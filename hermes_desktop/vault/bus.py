"""Where the D-Bus session may be. Hermes starts our relay without its address."""

import contextlib
from collections.abc import Callable, Mapping
from urllib.parse import quote

from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from hermes_desktop.platform.files import JsonStore
from hermes_desktop.platform.keyrings import usual_runtime_folder

ADDRESS = "DBUS_SESSION_BUS_ADDRESS"
_FORMAT = 1


class Buses:
    def __init__(self, home: Home, environ: Callable[[], Mapping[str, str]]) -> None:
        self._environ = environ
        self._store = JsonStore(home.data / "bus.json", _FORMAT)
        self._working = ""
        self._offered = ""

    def offer(self, environ: Mapping[str, str]) -> bool:
        """Note a front end's bus, which may be of a later login than ours. True if it is new."""
        before, self._offered = self._offered, environ.get(ADDRESS) or self._offered
        return self._offered != before

    def candidates(self) -> list[str]:
        environ = self._environ()
        runtime = environ.get("XDG_RUNTIME_DIR") or usual_runtime_folder()
        standard = f"unix:path={quote(f'{runtime}/bus')}"
        known = (self._working, environ.get(ADDRESS, ""), self._offered, self._remembered())
        addresses = (each for listed in (*known, standard) for each in listed.split(";"))
        # Other kinds would start a bus, or cross a network.
        return list(dict.fromkeys(each for each in addresses if each.startswith("unix:")))

    def worked(self, address: str) -> None:
        if address != self._working:
            self._working = address
            with contextlib.suppress(OSError):
                self._store.save({"address": address})

    def _remembered(self) -> str:
        try:
            return str(self._store.load().get("address", ""))
        except (OSError, PanelError):
            return ""
