"""One request on its way through the pipeline."""

import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.servers.connection import Connection
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools import items
from hermes_desktop.engine.tools.access import Ask
from hermes_desktop.engine.tools.items import Item, Kind
from hermes_desktop.model.helpers import CAPABILITY_OF, READER_OF
from hermes_desktop.model.messages import Json, Message

CALL_TOOL = "tools/call"
READ_RESOURCE = "resources/read"
GET_PROMPT = "prompts/get"
COMPLETE = "completion/complete"
SUBSCRIBE = "resources/subscribe"
CALLS = (CALL_TOOL, READ_RESOURCE, GET_PROMPT)


@dataclass(eq=False)
class Request:
    caller: Caller
    server: Server
    method: str
    params: Json
    """As MCP has them, with the server's own names."""
    connection: Connection = field(init=False)
    is_call: bool = field(init=False)
    """Any other request runs nothing: it asks nobody, waits for no turn and is not counted."""
    consents: list[Ask] = field(default_factory=list)
    """The questions of gates that the user has said yes to."""
    memo: dict[str, Any] = field(default_factory=dict)
    """What gates have worked out, for when they are asked again."""
    id: str = ""
    """Given when it is first shown."""
    since: float = field(default_factory=time.time)
    asking: bool = False
    cancelled: bool = False
    """By the user, as opposed to its caller."""
    refusal: Message | None = None
    """Why, if it was cancelled by a setting and not by itself."""
    watched: bool = False
    """A window shows its progress, so the server is asked for that."""
    progress: Json = field(default_factory=dict)
    has_turn: bool = False
    sent_at: float | None = None
    rest: Callable[[Callable[[], object]], Awaitable[Json]] | None = None
    """Follows the task that the server made of it, given a check that it is still allowed."""
    cleanup: contextlib.ExitStack | None = None
    """For one that may go on as a task: what ends with it."""

    def __post_init__(self) -> None:
        self.is_call = self.method in CALLS
        self.choose_connection()

    def choose_connection(self) -> None:
        self.connection = self.server.connections.used_by(self.caller.agent)

    @property
    def tool(self) -> str:
        """For a call: the tool, or the helper that does the same."""
        if self.method == CALL_TOOL:
            return str(self.params["name"])
        return READER_OF[self.method.partition("/")[0]]

    @property
    def arguments(self) -> Json:
        """For a call: what that tool or helper is given."""
        return self.params["arguments"] if self.method == CALL_TOOL else self.params

    @property
    def helper(self) -> str | None:
        if self.method != CALL_TOOL or self.params["name"] not in CAPABILITY_OF:
            return None
        item = items.tool(self.tool, self.connection.inventory)
        return item.name if item.kind is Kind.HELPER else None

    def items(self) -> list[Item]:
        """All that it would use. A helper also uses what it reads."""
        if self.method == CALL_TOOL:
            item = items.tool(self.tool, self.connection.inventory)
            reads = item.name in READER_OF.values() and item.name in self._known_helpers()
            return [item, _subject(item.capability, self.arguments)] if reads else [item]
        if self.method == COMPLETE:
            reference = self.params["ref"]
            return [_subject("prompts" if "name" in reference else "resources", reference)]
        capability = self.method.partition("/")[0]
        if capability not in READER_OF:
            return [Item(Kind.SERVER)]
        listing = self.method.endswith("/list")
        return [items.live_list(capability) if listing else _subject(capability, self.params)]

    def _known_helpers(self) -> dict[str, Json]:
        return self.connection.inventory.helpers if self.connection.inventory else {}


def tool_call(caller: Caller, server: Server, tool: str, arguments: Json) -> Request:
    return Request(caller, server, CALL_TOOL, {"name": tool, "arguments": arguments})


def _subject(capability: str, params: Json) -> Item:
    if capability == "resources":
        return items.resource(str(params.get("uri")))
    return items.prompt(str(params.get("name")))
