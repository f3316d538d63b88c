"""What the Python API hands out."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from hermes_desktop.model.messages import Json


@dataclass(frozen=True)
class ServerStatus:
    name: str
    state: str
    """As on the command line: `connected`, `reconnecting`, `failed` and so on."""
    error: str | None
    tool_count: int
    breaker: str


@dataclass(frozen=True)
class Event:
    kind: str
    """`state` when a server's status changed, `tools` when its list did, or `removed`."""
    server: str


@dataclass(frozen=True)
class Result:
    """A call's outcome. A failure is a result too, since the model should read it."""

    content: list[Json]
    """MCP content blocks, as sent: text, images, audio, resources and links."""
    structured: Any = None
    is_error: bool = False

    @property
    def text(self) -> str:
        return "\n".join(block["text"] for block in self.content if block["type"] == "text")

    def to_json(self) -> str:
        """`{"result": text}` or `{"error": text}`, plus `structuredContent` and `attachments`."""
        body: Json = {"error" if self.is_error else "result": self.text}
        if self.structured is not None:
            body["structuredContent"] = self.structured
        if attachments := [block for block in self.content if block["type"] != "text"]:
            body["attachments"] = attachments
        return json.dumps(body, ensure_ascii=False)


@dataclass(frozen=True)
class Tool:
    name: str
    server: str | None
    """None for a native tool."""
    schema: Json
    """An item for the `tools` list of an OpenAI-style request."""
    handler: Callable[[Mapping[str, Any]], str] = field(repr=False, compare=False)
    """Calls the tool and returns `Result.to_json()`. It blocks, so not on the manager's loop."""
    is_available: Callable[[], bool] = field(repr=False, compare=False)
