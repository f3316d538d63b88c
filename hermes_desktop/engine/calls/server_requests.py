"""Who answers when a server asks for roots, a model's answer or the user's input."""

import functools
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hermes_desktop.config.read.variables import expand_text, text_references
from hermes_desktop.connection.contracts import ELICITATION, ROOTS, SAMPLING
from hermes_desktop.connection.sampling import check_model
from hermes_desktop.engine.launch.steps import variable_values
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.views import QuestionKind
from hermes_desktop.rpc.peer import METHOD_NOT_FOUND, RpcError

if TYPE_CHECKING:
    from hermes_desktop.engine.servers.connection import Line
    from hermes_desktop.engine.servers.server import Server


async def answer_server(
    line: "Line", caller: Caller | None, method: str, params: Json, key: str
) -> Json:
    server = line.server
    ask = caller.ask if caller and caller.takes(method, params) else None
    if method == ROOTS:
        if line.quiet:
            server.note_keeps_roots()
        if ask and not server.entry.roots:
            return await ask(method, params, key)
        return {"roots": [{"uri": uri} for uri in _configured_roots(server) or line.key.roots]}
    if method == SAMPLING:
        agent = (lambda limited: ask(method, limited, key)) if ask else None
        model = functools.partial(_ask_model, server)
        return await server.sampler.sample(params, server.entry.sampling, agent, model)
    if method != ELICITATION:
        raise RpcError(METHOD_NOT_FOUND, "Method not found")
    if not server.entry.elicitation.enabled:
        return {"action": "decline"}
    return await (ask(method, params, key) if ask else _ask_user(server, params, caller))


def _configured_roots(server: "Server") -> list[str]:
    base = server.context.home.config.parent
    return [
        root if "://" in root else (base / Path(root).expanduser()).as_uri()
        for root in server.entry.roots
    ]


async def _ask_user(server: "Server", params: Json, caller: Caller | None) -> Json:
    if params.get("mode") == "url":
        kind, payload = QuestionKind.URL, {"url": params.get("url", "")}
    else:
        kind, payload = QuestionKind.FORM, params.get("requestedSchema", {})
    answer = await server.context.questions.ask(
        kind,
        server.name,
        server.context.redact.known(params.get("message", "")),
        payload,
        caller.name if caller else "",
        server.entry.elicitation.timeout,
    )
    if answer is None or answer["action"] != "accept" or kind is QuestionKind.URL:
        return {"action": answer["action"] if answer else "decline"}
    properties = payload.get("properties", {})
    defaults = {name: each["default"] for name, each in properties.items() if "default" in each}
    return {"action": "accept", "content": defaults | (answer.get("content") or {})}


async def _ask_model(server: "Server", params: Json, wanted: str) -> tuple[Json, int]:
    from hermes_desktop.connection.chat_model import complete

    context = server.context
    endpoint = context.config.model
    model = wanted or endpoint.model
    if not endpoint.base_url or not model:
        raise PanelError(
            say(
                "No model is set up to answer this server's sampling requests",
                "Set base_url, model and api_key under mcp.desktop.model in the config.",
                code=Code.NO_MODEL,
            )
        )
    check_model(model, server.entry.sampling)
    needed = text_references(f"{endpoint.base_url} {endpoint.api_key}")
    values = (
        variable_values(context, needed.variables, {}),
        await context.secrets.resolve(needed.secrets),
    )
    base_url, api_key = (
        expand_text(text, *values) for text in (endpoint.base_url, endpoint.api_key)
    )
    if len(api_key) >= 8:
        context.redact.learn(api_key)
    endpoint = replace(endpoint, base_url=base_url, api_key=api_key, model=model)
    try:
        return await complete(endpoint, params, context.variables.environ, context.redact)
    except PanelError as error:  # The server will read this, and the key is not its business.
        raise PanelError(error.message.cleaned(context.redact)) from None
