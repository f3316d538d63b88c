"""Running the four helper tools."""

import json
from collections.abc import Awaitable, Callable

from hermes_desktop.engine.calls.request import GET_PROMPT, READ_RESOURCE, Request
from hermes_desktop.engine.tools.catalog import Catalog
from hermes_desktop.model.messages import Json, PanelError, say


async def run_helper(
    request: Request, catalog: Catalog, send: Callable[[str, Json], Awaitable[Json]]
) -> Json:
    server, arguments = request.server, request.arguments
    if request.tool == "list_resources":
        templates = catalog.resource_templates(server)
        return _data({"resources": catalog.resources(server), "resourceTemplates": templates})
    if request.tool == "list_prompts":
        return _data({"prompts": catalog.prompts(server)})
    if request.tool == "read_resource":
        result = await send(READ_RESOURCE, {"uri": _required(arguments, "uri")})
        return {"content": [{"type": "resource", "resource": each} for each in result["contents"]]}
    given = arguments.get("arguments")
    values = {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in (given.items() if isinstance(given, dict) else ())
    }
    result = await send(GET_PROMPT, {"name": _required(arguments, "name"), "arguments": values})
    return _data({key: result[key] for key in ("description", "messages") if key in result})


def _required(arguments: Json, key: str) -> str:
    if not isinstance(value := arguments.get(key), str):
        raise PanelError(say("The argument {key} is missing", "Give it as text.", key=key))
    return value


def _data(data: Json) -> Json:
    text = json.dumps(data, ensure_ascii=False)
    return {"content": [{"type": "text", "text": text}], "structuredContent": data}
