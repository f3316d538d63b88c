"""Servers that depart from the protocol in ways that real ones do."""

import contextlib
import json

from tests.support.model import http_stand_in

OBJECT = {"type": "object"}
ODD_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"tools": [], "resources": True, "prompts": {"listChanged": "yes"}},
    "serverInfo": {"name": "php", "version": 2},
}
LOOSE_TOOLS = [
    {
        "name": "any_of",
        "inputSchema": OBJECT,
        "outputSchema": {"anyOf": [OBJECT, {"type": "null"}]},
    },
    {"name": "no_output", "inputSchema": OBJECT, "outputSchema": {}},
    {"name": "php", "inputSchema": OBJECT | {"properties": []}, "annotations": []},
    {
        "name": "sloppy",
        "description": 42,
        "inputSchema": {
            "type": ["object", "null"],
            "properties": {"text": {"type": "string"}},
            "required": ["text", None],
        },
        "annotations": {"readOnlyHint": "true", "title": {"en": "Sloppy"}},
    },
]


class HttpServer:
    """A handshake-era server with one tool, `echo`. Override `refuse` or `reply` for a quirk."""

    def __init__(self):
        self.calls, self.headers, self.session = [], [], "first"

    def refuse(self, headers, request):
        return None

    def reply(self, request, result):
        return "application/json", json.dumps(
            {"jsonrpc": "2.0", "id": request["id"], "result": result}
        )

    def answer(self, handler, request):
        self.headers.append(handler.headers)
        if refusal := self.refuse(handler.headers, request):
            return refusal
        if "id" not in request:
            return 202, "text/plain", ""
        if (result := self._result(request["method"], request.get("params", {}))) is None:
            return 200, *error(request, -32601, "Method not found")
        return 200, *self.reply(request, result), {"Mcp-Session-Id": self.session}

    def _result(self, method, params):
        if method == "tools/call":
            self.calls.append(text := params["arguments"].get("text", ""))
            return {"content": [{"type": "text", "text": text}]}
        return {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "quirky", "version": "1"},
            },
            "tools/list": {"tools": [{"name": "echo", "inputSchema": OBJECT}]},
            "ping": {},
        }.get(method)

    @contextlib.contextmanager
    def running(self):
        with http_stand_in(self.answer) as url:
            yield f"{url}/mcp"


def error(request, code, message):
    body = {"jsonrpc": "2.0", "id": request.get("id"), "error": {"code": code, "message": message}}
    return "application/json", json.dumps(body)


class Restarting(HttpServer):
    """Set `session` to restart it. It then answers the old session with `status`."""

    def __init__(self, in_json, status=400, text="Bad Request"):
        super().__init__()
        self._in_json, self._status, self._text = in_json, status, text

    def refuse(self, headers, request):
        if headers.get("Mcp-Session-Id", self.session) == self.session:
            return None
        as_json = error(request, -32000, "Bad Request: Server not initialized")
        return self._status, *(as_json if self._in_json else ("text/plain", self._text))


class Fussy(HttpServer):
    """Insists on the version header with `initialize`, or refuses it there."""

    def __init__(self, wants_header):
        super().__init__()
        self._wants_header = wants_header

    def refuse(self, headers, request):
        wrong = ("MCP-Protocol-Version" in headers) != self._wants_header
        return (400, "text/plain", "Bad") if request["method"] == "initialize" and wrong else None


class Moved(HttpServer):
    def __init__(self, to):
        super().__init__()
        self._to = to

    def refuse(self, headers, request):
        return 307, "text/plain", "", {"Location": self._to}


class CutsEmoji(HttpServer):
    def __init__(self, as_events):
        super().__init__()
        self._as_events = as_events

    def reply(self, request, result):
        kind, body = super().reply(request, result)
        body = body.replace("HALF", "\\ud83d")
        return ("text/event-stream", f"data: {body}\n\n") if self._as_events else (kind, body)
