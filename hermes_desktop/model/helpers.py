"""Four tools that offer a server's resources and prompts to models that only call tools."""

from hermes_desktop.model.listing import Listing
from hermes_desktop.model.messages import Json

_TEXT = {"type": "string"}


def _helper(name: str, description: str, required: str = "", **optional: Json) -> Json:
    properties = {required: _TEXT, **optional} if required else {}
    schema = {
        "type": "object",
        "properties": properties,
        "required": [required] if required else [],
    }
    return {
        "name": name,
        "description": description,
        "inputSchema": schema,
        "annotations": {"readOnlyHint": True},
    }


_HELPERS = {
    "resources": (
        _helper("list_resources", "List the resources of this server."),
        _helper("read_resource", "Read one resource of this server by its URI.", "uri"),
    ),
    "prompts": (
        _helper("list_prompts", "List the prompts of this server."),
        _helper(
            "get_prompt", "Fill in one prompt by its name.", "name", arguments={"type": "object"}
        ),
    ),
}
CAPABILITY_OF = {tool["name"]: kind for kind, tools in _HELPERS.items() for tool in tools}
"""For each helper: `resources` or `prompts`."""
READER_OF = {"resources": "read_resource", "prompts": "get_prompt"}
"""The helper that stands for reading one of these, in settings and in the history."""


def helper_tools(listing: Listing) -> dict[str, Json]:
    """Those that the server has the capability for. Its own tool of the same name wins."""
    own = {tool["name"] for tool in listing.tools}
    return {
        tool["name"]: tool
        for kind, tools in _HELPERS.items()
        for tool in tools
        if kind in listing.capabilities and tool["name"] not in own
    }
