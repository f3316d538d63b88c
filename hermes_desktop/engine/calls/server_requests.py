"""Who answers when a server asks for roots, a model's answer or the user's input."""

import functools
from pathlib import Path

from hermes_desktop.connection.contracts import ELICITATION, ROOTS, SAMPLING
from hermes_desktop.engine.calls.consent_form import told_apart
from hermes_desktop.engine.calls.questions import Questions, new_question
from hermes_desktop.engine.calls.sampling_endpoint import SamplingEndpoint
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.servers.connection import Connection
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.model.messages import Json
from hermes_desktop.model.views import QuestionKind
from hermes_desktop.rpc.peer import METHOD_NOT_FOUND, RpcError
from hermes_desktop.vault.redaction import Redactor


class ServerRequests:
    def __init__(
        self, questions: Questions, endpoint: SamplingEndpoint, redact: Redactor, folder: Path
    ) -> None:
        """`folder` is where relative roots start."""
        self._questions = questions
        self._endpoint = endpoint
        self._redact = redact
        self._folder = folder

    async def answer(
        self,
        server: Server,
        connection: Connection,
        caller: Caller | None,
        method: str,
        params: Json,
        key: str,
    ) -> Json:
        entry = server.entry
        ask = caller.ask if caller and caller.takes(method, params) else None
        if method == ROOTS:
            if connection.turns.between_calls and not server.connections.keeps_roots:
                server.connections.keeps_roots = True
                server.settle()
            if ask and not entry.roots:
                return await ask(method, params, key)
            uris = list(map(self._as_uri, entry.roots)) or connection.key.roots
            return {"roots": [{"uri": uri} for uri in uris]}
        if method == SAMPLING:
            agent = (lambda limited: ask(method, limited, key)) if ask else None
            model = functools.partial(self._endpoint.complete, entry.sampling)
            return await server.sampler.sample(params, entry.sampling, agent, model)
        if method != ELICITATION:
            raise RpcError(METHOD_NOT_FOUND, "Method not found")
        if not entry.elicitation.enabled:
            return {"action": "decline"}
        connection.turns.gave_link(params, caller if ask else None)
        if ask:
            return await ask(method, told_apart(server.name, params), key)
        return await self._ask_user(server, params, caller)

    def _as_uri(self, root: str) -> str:
        return root if "://" in root else (self._folder / Path(root).expanduser()).as_uri()

    async def _ask_user(self, server: Server, params: Json, caller: Caller | None) -> Json:
        if params.get("mode") == "url":
            kind, payload = QuestionKind.URL, {"url": params.get("url", "")}
        else:
            kind, payload = QuestionKind.FORM, params.get("requestedSchema", {})
        question = new_question(
            kind,
            server.name,
            self._redact.known(params.get("message", "")),
            payload,
            caller.name if caller else "",
            server.entry.elicitation.timeout,
        )
        answer = await self._questions.ask(question)
        if answer is None or answer["action"] != "accept" or kind is QuestionKind.URL:
            return {"action": answer["action"] if answer else "decline"}
        properties = payload.get("properties", {})
        defaults = {name: each["default"] for name, each in properties.items() if "default" in each}
        return {"action": "accept", "content": defaults | (answer.get("content") or {})}
