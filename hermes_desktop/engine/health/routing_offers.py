"""Offering to route the direct servers of someone who has chosen routing."""

import contextlib
from collections.abc import Callable, Iterable
from functools import cached_property

from hermes_desktop.engine.servers.server import Server
from hermes_desktop.model.changes import Aspect
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.settings import Config
from hermes_desktop.platform.files import JsonStore

_FORMAT = 1


class RoutingOffers:
    """A declined offer is not noted in the config, so that unrouting gives back the same text."""

    def __init__(self, home: Home, config: Callable[[], Config]) -> None:
        self._store = JsonStore(home.data / "kept-direct.json", _FORMAT)
        self._config = config

    def stands(self, server: Server) -> bool:
        config, entry = self._config(), server.entry
        routable = entry.enabled and not (entry.routed or entry.problem or config.list_form)
        return config.preferences.route_new and routable and server.name not in self._declined

    def decline(self, servers: Iterable[Server]) -> None:
        if not (servers := list(servers)):
            return
        for server in servers:
            self._declined.add(server.name)
            server.mark(Aspect.VIEW)
        with contextlib.suppress(OSError, PanelError):  # Then it is offered again after a restart.
            self._store.load()
            self._store.save(dict.fromkeys(self._declined, True))

    @cached_property
    def _declined(self) -> set[str]:
        try:
            return set(self._store.load())
        except (OSError, PanelError):
            return set()
