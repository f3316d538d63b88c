"""A server and its provider on one loopback port, with whichever habits a test gives them."""

import base64
import contextlib
import hashlib
import json
import re
import secrets
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2

from tests.connection.test_transports import minimal_server

OAUTH = "/.well-known/oauth-authorization-server"
OPENID = "/.well-known/openid-configuration"


@dataclass
class OddProvider:
    """In the addresses, `{origin}` stands for its own."""

    listed: str | None = "{origin}"
    """None: the server publishes no resource metadata."""
    issuer: str = "{origin}"
    iss: str | None = "{issuer}"
    metadata_at: str = OAUTH
    redirected_from: str = ""
    metadata: dict = field(default_factory=dict)
    approved_names: tuple = ()
    wants_secret: bool = False
    """It hands out a secret, says `none` whatever was asked for, and then wants the secret."""
    wants_offline: bool = False
    wants_scope: str = ""
    redirects: str = ".*"
    open_until_called: bool = False

    def __post_init__(self):
        self.origin = ""
        self.registered, self.grants, self.agents = [], [], set()
        self.asked, self.access, self.refresh = {}, "", ""

    @property
    def url(self):
        return f"{self.origin}/mcp"

    def named(self, text):
        return text.replace("{issuer}", self.issuer).replace("{origin}", self.origin)

    def answer(self, request, body):
        _, _, path, query, _ = urlsplit(request.path)
        if path == "/mcp":
            return self.serve(request, body)
        if path == "/authorize":
            return self.authorize(dict(parse_qsl(query)))
        self.agents.add(request.headers["User-Agent"])
        if not request.headers["User-Agent"]:
            return 403, "Forbidden"
        if path == "/register":
            return self.register(json.loads(body))
        if path == "/token":
            return self.token(dict(parse_qsl(body)), request.headers["Authorization"])
        return self.publish(path)

    def serve(self, request, body):
        if request.command != "POST":
            return 405, ""
        message = json.loads(body)
        signed_in = self.access and request.headers["Authorization"] == f"Bearer {self.access}"
        if signed_in or (self.open_until_called and message["method"] != "tools/call"):
            status, _, text = minimal_server(request, message)
            return status, text
        return 401, "", {"WWW-Authenticate": "Bearer"}

    def publish(self, path):
        if path == "/.well-known/oauth-protected-resource/mcp" and self.listed:
            return 200, {"resource": self.url, "authorization_servers": [self.named(self.listed)]}
        if path == self.redirected_from:
            return 307, "", {"Location": self.metadata_at}
        if path != self.metadata_at:
            return 404, ""
        return 200, {
            "issuer": self.named(self.issuer),
            "authorization_endpoint": f"{self.origin}/authorize",
            "token_endpoint": f"{self.origin}/token",
            "registration_endpoint": f"{self.origin}/register",
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none", "client_secret_post"],
            "authorization_response_iss_parameter_supported": True,
            **self.metadata,
        }

    def register(self, client):
        self.registered.append(client)
        if self.approved_names and client["client_name"] not in self.approved_names:
            return 403, "Forbidden"
        secret = {"client_secret": "issued", "token_endpoint_auth_method": "none"}
        return 201, client | {"client_id": "registered"} | (secret if self.wants_secret else {})

    def authorize(self, asked):
        self.asked = asked
        if not re.fullmatch(self.redirects, asked["redirect_uri"]):
            return 400, {"error": "invalid_redirect_uri"}
        if self.wants_scope not in asked.get("scope", ""):
            return 400, {"error": "invalid_scope"}
        answer = {"code": "granted", "state": asked["state"]}
        answer |= {"iss": self.named(self.iss)} if self.iss else {}
        return 302, "", {"Location": f"{asked['redirect_uri']}?{urlencode(answer)}"}

    def token(self, form, header):
        if self.wants_secret and form.get("client_secret") != "issued":
            return 400, {"error": "invalid_request"}
        if form["grant_type"] == "refresh_token":
            valid = form["refresh_token"] == self.refresh
        else:
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            valid = base64.urlsafe_b64encode(digest).decode()[:-1] == self.asked["code_challenge"]
        if not valid:
            return 400, {"error": "invalid_grant"}
        self.grants.append(form | {"authorization": header})
        self.access, self.refresh = secrets.token_hex(), secrets.token_hex()
        offline = (self.asked.get("access_type"), self.asked.get("prompt"))
        renews = not self.wants_offline or offline == ("offline", "consent")
        tokens = {"access_token": self.access, "token_type": "Bearer", "expires_in": 3599}
        return 200, tokens | ({"refresh_token": self.refresh} if renews else {})


@contextlib.contextmanager
def odd_provider(**habits):
    provider = OddProvider(**habits)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
            self.reply(*provider.answer(self, body))

        do_POST = do_DELETE = do_GET

        def reply(self, status, body, headers=None):
            text = body if isinstance(body, str) else json.dumps(body)
            kind = "application/json" if text.startswith("{") else "text/plain"
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                for name, value in {"Content-Type": kind, **(headers or {})}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        provider.origin = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield provider
        finally:
            server.shutdown()


def visit(url):
    """The browser. Returns the last page."""
    return httpx2.get(url, follow_redirects=True, trust_env=False, timeout=30)
