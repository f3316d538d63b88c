"""Where each server stands in the file, in either config form."""

from dataclasses import dataclass

from hermes_desktop.config.read.entry import Defaults, call_timeout, is_routed, read_entry
from hermes_desktop.config.read.entry_keys import FOR_HERMES
from hermes_desktop.config.read.fields import Report
from hermes_desktop.config.yaml.document import load
from hermes_desktop.config.yaml.nodes import Node
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.settings import ServerEntry

OUTSIDE_KEYS = ("enabled", "desktop")
"""Keys that are about the entry, not among the server's own settings."""
_MISTAKEN_KEYS = ("mcpServers", "mcp-servers", "mcpservers", "MCP_SERVERS")
_TEXT_KEYS = ("args", "env", "headers", "client_cert")


@dataclass(frozen=True)
class Place:
    name: str
    path: tuple[str | int, ...]
    node: Node
    line: int
    call_timeout: float | None = None

    @property
    def listed(self) -> bool:
        return isinstance(self.path[-1], int)

    @property
    def for_hermes(self) -> bool:
        return self.path[0] == "mcp_servers"

    @property
    def routed(self) -> bool:
        return is_routed(self.node)

    @property
    def own_path(self) -> tuple[str | int, ...]:
        return (*self.path, "desktop", "server") if self.routed else self.path

    @property
    def own(self) -> Node:
        return (self.node.find("desktop", "server") if self.routed else None) or self.node

    @property
    def entry_keys(self) -> tuple[str, ...]:
        """The keys that are not among the server's own settings."""
        return (*OUTSIDE_KEYS, "name") if self.listed else OUTSIDE_KEYS

    def own_pair(self, root: Node) -> tuple[Node, Node] | None:
        """The name and the settings, if they are typed as a pair right in their container."""
        return (root.find(*self.path[:-1]) or root).own(self.path[-1])

    def entry(self) -> ServerEntry:
        defaults = Defaults(list_form=not self.for_hermes, call_timeout=self.call_timeout)
        return read_entry(self.name, self.node, self.line, defaults)

    def settings(self) -> Json:
        """The server's settings, as a direct entry would hold them."""
        return self.own_settings() | self.kept_outside()

    def kept_outside(self) -> Json:
        """Those that stay beside the relay, for Hermes."""
        members = self.node.members().items() if self.routed else ()
        return {key: value.data() for key, (_, value) in members if key in FOR_HERMES}

    def own_settings(self) -> Json:
        """Those at `own_path`. Where only text makes sense, `010` stays `"010"`."""
        hidden, members = self.entry_keys, self.own.members().items()
        return {key: _as_typed(key, value) for key, (_, value) in members if key not in hidden}


def _as_typed(key: str, node: Node) -> object:
    def text(item: Node) -> object:
        return item.real.text if item.real.kind == "scalar" and not item.is_null else item.data()

    if key in _TEXT_KEYS and node.real.kind == "map":
        return {name: text(value) for name, (_, value) in node.members().items()}
    if key in _TEXT_KEYS and node.real.kind == "list":
        return [text(item) for item in node.real.children]
    if key == "oauth" and (secret := node.find("client_secret")):
        return node.data() | {"client_secret": text(secret)}
    return node.data()


def containers(root: Node) -> list[tuple[str, ...]]:
    """The keys that hold servers, the one that Hermes reads first."""
    paths = [("mcp_servers",), *((key,) for key in _MISTAKEN_KEYS), ("mcp", "servers")]
    return [path for path in paths if (node := root.find(*path)) and not node.is_null]


def places_in(root: Node, container: tuple[str, ...]) -> list[Place]:
    node = (root.find(*container) or Node("scalar")).real
    timeout = call_timeout(root, Report())
    if node.kind == "list":
        return [
            Place(_listed_name(item, index), (*container, index), item, item.line, timeout)
            for index, item in enumerate(node.children)
        ]
    members = node.members().items()
    return [
        Place(name, (*container, name), value, key.line, timeout) for name, (key, value) in members
    ]


def _listed_name(item: Node, index: int) -> str:
    name = item.find("name")
    return (name.real.text if name else "") or f"server-{index + 1}"


def places(root: Node) -> dict[str, Place]:
    found: dict[str, Place] = {}
    for container in containers(root):
        for place in places_in(root, container):
            found.setdefault(place.name, place)
    return found


def locate(text: str, name: str) -> Place:
    place = places(load(text).root).get(name)
    if place is None:
        raise PanelError(
            say(
                "The config has no server named {name}",
                "Check the name against the list of servers.",
                code=Code.UNKNOWN_SERVER,
                name=name,
            )
        )
    return place
