"""A scripted OpenAI-compatible endpoint on loopback."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextlib.contextmanager
def http_stand_in(answer, tls=None, page=None):
    """Serve POSTs with `answer(handler, body) -> (status, content type, text)`. Yields the URL.

    A GET gets `page`, if there is one.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.reply(*answer(self, body))

        def do_GET(self):
            self.reply(200 if page else 405, "text/plain", page or "")

        def do_DELETE(self):
            self.reply(200, "text/plain", "")

        def reply(self, status, kind, text, headers=None):
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                for name, value in {"Content-Type": kind, **(headers or {})}.items():
                    self.send_header(name, value)
                self.send_header("Content-Length", str(len(text.encode())))
                self.end_headers()
                self.wfile.write(text.encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def tool_call(name, /, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"index": 0, "id": "call", "type": "function", "function": function}]}


@contextlib.contextmanager
def scripted_model(reply):
    """`reply(request)` gives the assistant's message. Yields the base URL and the requests."""
    requests = []

    def answer(handler, request):
        if not handler.path.endswith("/chat/completions"):
            return 404, "text/plain", ""
        requests.append(request | {"authorization": handler.headers["Authorization"]})
        message = {"role": "assistant", "content": None, **reply(request)}
        for call in message.get("tool_calls", ()):
            call["id"] = f"call-{len(requests)}"
        choice = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        body = {"id": "chat", "model": request["model"], "usage": {"total_tokens": 7}}
        if not request.get("stream"):
            body["choices"] = [choice | {"message": message}]
            return 200, "application/json", json.dumps(body)
        body["choices"] = [choice | {"delta": message}]
        return 200, "text/event-stream", f"data: {json.dumps(body)}\n\ndata: [DONE]\n\n"

    with http_stand_in(answer) as url:
        yield f"{url}/v1", requests
