"""What a server says it has."""

from dataclasses import dataclass, field

from hermes_desktop.model.messages import Json

_TOOL_FIELDS = (
    *("name", "title", "description", "inputSchema", "outputSchema"),
    *("annotations", "icons", "execution", "_meta"),
)
_HINTS = ("title", "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")


@dataclass(frozen=True)
class Listing:
    protocol: str = ""
    capabilities: Json = field(default_factory=dict)
    instructions: str = ""
    tools: tuple[Json, ...] = ()
    resources: tuple[Json, ...] = ()
    resource_templates: tuple[Json, ...] = ()
    prompts: tuple[Json, ...] = ()
    identity: Json = field(default_factory=dict)
    """Its `serverInfo`."""
    greeting_meta: Json = field(default_factory=dict)
    tools_meta: Json = field(default_factory=dict)

    @property
    def is_stateless(self) -> bool:
        return self.protocol >= "2026"

    @property
    def remarks(self) -> Json:
        """What it says beside its lists. That is scanned and held with its instructions."""
        parts = {
            "serverInfo": self.identity,
            "experimental": self.capabilities.get("experimental"),
            "greeting": self.greeting_meta,
            "tools": self.tools_meta,
        }
        return {key: part for key, part in parts.items() if part}


def known_part(tool: Json) -> Json:
    """A tool less the fields and annotations that the protocol does not define."""
    known = {key: value for key, value in tool.items() if key in _TOOL_FIELDS}
    if isinstance(hints := known.get("annotations"), dict):
        known["annotations"] = {key: value for key, value in hints.items() if key in _HINTS}
    return known


def with_unknown_part(known: Json, sent: Json) -> Json:
    whole = known | {key: value for key, value in sent.items() if key not in _TOOL_FIELDS}
    if isinstance(hints := sent.get("annotations"), dict):
        unknown = {key: value for key, value in hints.items() if key not in _HINTS}
        whole["annotations"] = known.get("annotations", {}) | unknown
    return whole
