"""Four tools that offer a server's resources and prompts to models that only call tools."""

import json
from collections.abc import Awaitable, Callable

from hermes_desktop.model.listing import Listing
from hermes_desktop.model.messages import Json, PanelError, say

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


def helper_tools(catalogue: Listing) -> dict[str, Json]:
    """Those that the server has the capability for. Its own tool of the same name wins."""
    own = {tool["name"] for tool in catalogue.tools}
    return {
        tool["name"]: tool
        for kind, tools in _HELPERS.items()
        for tool in tools
        if kind in catalogue.capabilities and tool["name"] not in own
    }


async def run_helper(
    name: str, arguments: Json, catalogue: Listing, send: Callable[[str, Json], Awaitable[Json]]
) -> Json:
    if name == "list_resources":
        templates = list(catalogue.resource_templates)
        return _data({"resources": list(catalogue.resources), "resourceTemplates": templates})
    if name == "list_prompts":
        return _data({"prompts": list(catalogue.prompts)})
    if name == "read_resource":
        result = await send("resources/read", {"uri": _required(arguments, "uri")})
        return {"content": [{"type": "resource", "resource": each} for each in result["contents"]]}
    given = arguments.get("arguments")
    values = {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in (given.items() if isinstance(given, dict) else ())
    }
    result = await send("prompts/get", {"name": _required(arguments, "name"), "arguments": values})
    return _data({key: result[key] for key in ("description", "messages") if key in result})


def _required(arguments: Json, key: str) -> str:
    if not isinstance(value := arguments.get(key), str):
        raise PanelError(say("The argument {key} is missing", "Give it as text.", key=key))
    return value


def _data(data: Json) -> Json:
    text = json.dumps(data, ensure_ascii=False)
    return {"content": [{"type": "text", "text": text}], "structuredContent": data}
