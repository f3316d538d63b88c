"""The registry of tool names: `mcp_<server>_<tool>`, unique and at most 64 characters."""

import hashlib
import re
from collections.abc import Iterable

from hermes_desktop.engine.servers.fleet import Fleet
from hermes_desktop.model.changes import Aspect, Changes

LONGEST_NAME = 64
_CLIENT_PREFIX = 18
"""The most that VS Code puts before a name. Other clients add less for our usual entry."""
_DIGEST = len("_01234567")
_UNSAFE = re.compile(r"[^A-Za-z0-9_]")


def hermes_name(server: str, tool: str) -> str:
    """As Hermes 0.19 spells it."""
    return f"mcp__{_UNSAFE.sub('_', server)}__{_UNSAFE.sub('_', tool)}"


class Names:
    def __init__(self, prefix: str = "mcp", longest: int = LONGEST_NAME) -> None:
        self.prefix = prefix
        self._longest = longest
        self._unprefixed: Names | None = None
        self._tools: dict[str, dict[str, str]] = {}
        self._claims: dict[str, set[tuple[str, str]]] = {}
        self._stems: dict[str, set[tuple[str, str]]] = {}
        """By what is left of a name before a digest."""
        # A contested name is retired: whoever remembers it must not reach the other tool.
        self._contested: set[str] = set()

    def unprefixed(self) -> "Names":
        """The same tools as `<server>_<tool>`, with room for a client's own prefix."""
        if self._unprefixed is None:
            self._unprefixed = Names("", LONGEST_NAME - _CLIENT_PREFIX)
            for server, tools in self._tools.items():
                self._unprefixed.register(server, tools)
        return self._unprefixed

    def register(self, server: str, tools: Iterable[str]) -> set[str]:
        """Replace a server's tools. Returns the other servers whose names changed."""
        for tool, plain in self._tools.pop(server, {}).items():
            for index, key in ((self._claims, plain), (self._stems, self._stem(plain))):
                index[key].discard((server, tool))
                if not index[key]:
                    del index[key]
        self._tools[server] = {tool: self.plain(server, tool) for tool in tools}
        if self._unprefixed:
            self._unprefixed.register(server, self._tools[server])
        renamed: set[str] = set()
        for tool, plain in self._tools[server].items():
            self._stems.setdefault(self._stem(plain), set()).add((server, tool))
            claims = self._claims.setdefault(plain, set())
            claims.add((server, tool))
            if len(claims) > 1:
                self._contested.add(plain)
                renamed.update(owner for owner, _ in claims)
        return renamed - {server}

    def follow(self, fleet: Fleet, changes: Changes) -> None:
        """Keep each server's tools registered, whichever of its connections lists them."""

        def changed(name: str, aspect: Aspect) -> None:
            if Aspect.LISTINGS in aspect:
                lists = fleet.by_name[name].inventories() if name in fleet.by_name else []
                tools = (tool for each in lists for tool in (*each.tools, *each.helpers))
                for other in self.register(name, tools):
                    changes.mark(other, Aspect.VIEW)

        changes.listeners.append(changed)

    def plain(self, server: str, tool: str) -> str:
        return _UNSAFE.sub("_", "_".join(filter(None, (self.prefix, server, tool))))

    def name(self, server: str, tool: str) -> str:
        plain = self._tools.get(server, {}).get(tool) or self.plain(server, tool)
        if len(plain) <= self._longest and plain not in self._contested:
            return plain
        digest = hashlib.sha256(f"{server}\0{tool}".encode()).hexdigest()[:8]
        return f"{self._stem(plain)}_{digest}"

    def resolve(self, name: str) -> tuple[str, str] | None:
        """The server and tool, if exactly one has this registered name."""
        claims = self._claims.get(name, set())
        if re.search(r"_[0-9a-f]{8}$", name):
            claims = claims | self._stems.get(name[:-_DIGEST], set())
        found = [claim for claim in claims if self.name(*claim) == name]
        return found[0] if len(found) == 1 else None

    def _stem(self, plain: str) -> str:
        return plain[: self._longest - _DIGEST]
