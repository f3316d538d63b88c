"""What a server says it has."""

from dataclasses import dataclass, field

from hermes_desktop.model.messages import Json


@dataclass(frozen=True)
class Listing:
    protocol: str = ""
    capabilities: Json = field(default_factory=dict)
    instructions: str = ""
    tools: tuple[Json, ...] = ()
    resources: tuple[Json, ...] = ()
    resource_templates: tuple[Json, ...] = ()
    prompts: tuple[Json, ...] = ()
