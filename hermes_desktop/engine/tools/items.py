"""The things of a server that a caller can ask for."""

from enum import Enum, auto
from typing import NamedTuple

from hermes_desktop.engine.servers.inventory import INSTRUCTIONS, Inventory
from hermes_desktop.model.helpers import CAPABILITY_OF, READER_OF


class Kind(Enum):
    TOOL = auto()
    HELPER = auto()
    RESOURCE = auto()
    PROMPT = auto()
    LIVE_LIST = auto()
    """The resources or prompts as the server lists them this moment, which nobody has scanned."""
    INSTRUCTIONS = auto()
    SERVER = auto()
    """Nothing in particular, as when the log level is set."""


class Item(NamedTuple):
    kind: Kind
    name: str = ""
    """For a resource its URI, and for a list its capability."""
    capability: str = ""
    """`resources` or `prompts`, if that switch covers it."""
    tool: str = ""
    """Its name in the whitelist and in `desktop.ask`."""

    def subjects(self, inventory: Inventory) -> list[str]:
        """What its findings are filed under."""
        if self.kind is Kind.RESOURCE and (match := inventory.match_resource(self.name)):
            return [f"resource:{name}" for name in match.names]
        if self.kind is Kind.PROMPT:
            return [f"prompt:{self.name}"]
        return [INSTRUCTIONS] if self.kind is Kind.INSTRUCTIONS else []


def tool(name: str, inventory: Inventory | None) -> Item:
    """A server's own tool wins over a helper of the same name."""
    if name in CAPABILITY_OF and not (inventory and name in inventory.tools):
        return Item(Kind.HELPER, name, CAPABILITY_OF[name], name)
    return Item(Kind.TOOL, name, "", name)


def resource(uri: str) -> Item:
    return Item(Kind.RESOURCE, uri, "resources", READER_OF["resources"])


def prompt(name: str) -> Item:
    return Item(Kind.PROMPT, name, "prompts", READER_OF["prompts"])


def live_list(capability: str) -> Item:
    return Item(Kind.LIVE_LIST, capability, capability, READER_OF[capability])
