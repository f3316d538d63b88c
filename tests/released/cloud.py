"""A loopback server for the stored login, whose provider is long gone. Also a one-page registry."""

import contextlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.released.stored import HOME, KEYRING

_RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "cloud", "version": "1"},
    },
    "ping": {},
    "tools/call": {"content": [{"type": "text", "text": "signed in"}]},
}


def _stored_tools():
    [listing] = (HOME / "desktop" / "servers").glob("cloud-*.json")
    return json.loads(listing.read_bytes())["data"]["catalogue"]["tools"]


def _stored_token():
    return re.search(r'access_token\W+: \\+"([\w-]+)', KEYRING.read_text("utf-8"))[1]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if "/servers" in self.path:
            return self._send(200, {"servers": [], "metadata": {"nextCursor": "more"}})
        return self._send(405, {})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.headers["authorization"] != f"Bearer {_stored_token()}":
            return self._send(401, {})
        if "id" not in (request := json.loads(body)):
            return self._send(202, {})
        outcome = {"error": {"code": -32601, "message": "Method not found"}}
        results = _RESULTS | {"tools/list": {"tools": _stored_tools()}}
        if request["method"] in results:
            outcome = {"result": results[request["method"]]}
        return self._send(200, {"jsonrpc": "2.0", "id": request["id"], **outcome})

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        """Requests are not logged."""


@contextlib.contextmanager
def running_cloud():
    """Yields its origin."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
