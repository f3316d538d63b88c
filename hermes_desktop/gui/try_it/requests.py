"""Resources and prompts as requests with a form."""

import re
from urllib.parse import quote

from hermes_desktop.gui.forms.schema import mapping, sequence
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.try_it.runner import Request
from hermes_desktop.model.messages import Json

_EXPRESSION = re.compile(r"\{([+#./;?&]?)([^{}]*)\}")


def resource_request(server: str, definition: Json) -> Request:
    if "uriTemplate" not in definition:
        uri = str(definition.get("uri"))
        return Request(server, "read_resource", uri, {}, tr("Read"), False, lambda _: {"uri": uri})
    template = str(definition["uriTemplate"])
    signs = {name: sign for sign, names in _EXPRESSION.findall(template) for name in _names(names)}
    schema = {
        "properties": {name: {"type": "string"} for name in signs},
        "required": [name for name, sign in signs.items() if sign in ("", "+")],
    }

    def arguments(values: Json) -> Json:
        return {"uri": expand(template, values)}

    return Request(server, "read_resource", template, schema, tr("Read"), False, arguments)


def prompt_request(server: str, definition: Json) -> Request:
    name = str(definition.get("name"))
    declared = [mapping(each) for each in sequence(definition.get("arguments"))]
    schema = {
        "properties": {
            str(each.get("name")): {"type": "string", "description": each.get("description") or ""}
            for each in declared
        },
        "required": [str(each.get("name")) for each in declared if each.get("required")],
    }

    def arguments(values: Json) -> Json:
        return {"name": name, "arguments": values}

    return Request(server, "get_prompt", name, schema, tr("Get prompt"), False, arguments)


def _names(listed: str) -> list[str]:
    return [re.sub(r"\*$|:\d+$", "", each) for each in listed.split(",")]


def expand(template: str, values: Json) -> str:
    """RFC 6570, for text values and without its modifiers."""

    def one(found: re.Match[str]) -> str:
        sign = found[1]
        safe = ":/?#[]@!$&'()*+,;=%" if sign in ("+", "#") else ""
        parts = [
            (f"{name}=" if sign in (";", "?", "&") else "") + quote(str(values[name]), safe)
            for name in _names(found[2])
            if name in values
        ]
        between = {"": ",", "+": ",", "#": ",", "?": "&"}.get(sign, sign)
        return sign.strip("+") + between.join(parts) if parts else ""

    return _EXPRESSION.sub(one, template)
