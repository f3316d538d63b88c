"""The demo's server to sign in to: an HTTP server on loopback that is its own OAuth provider."""

import os
import secrets
import sys
import threading
import time

from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from mcp.types import ToolAnnotations
from pydantic import AnyHttpUrl
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response

_SCOPES = ["tasks"]
_TOKEN_SECONDS = 600
_CONSENT = """<!doctype html><meta charset="utf-8"><title>Sample tracker</title>
<body style="font: 1rem system-ui; max-width: 28rem; margin: 4rem auto">
<h1>Sample tracker</h1>
<p>Let Hermes Desktop read your tasks? This is part of the demo, and needs no account.</p>
<form method="post"><button name="answer" value="allow">Allow</button>
<button name="answer" value="deny">Deny</button></form>"""


class _Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._clients: dict[str, OAuthClientInformationFull] = {}
        self._asking: dict[str, tuple[str, AuthorizationParams]] = {}
        self._codes: dict[str, AuthorizationCode] = {}
        self._access: dict[str, AccessToken] = {}
        self._refresh: dict[str, RefreshToken] = {}

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        return self._clients.get(client_id)

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        self._clients[client_info.client_id] = client_info

    async def authorize(
        self, client: OAuthClientInformationFull, params: AuthorizationParams
    ) -> str:
        ticket = secrets.token_urlsafe()
        self._asking[ticket] = client.client_id, params
        return f"{self._origin}/consent/{ticket}"

    async def consent(self, request: Request) -> Response:
        if (ticket := request.path_params["ticket"]) not in self._asking:
            return PlainTextResponse("This sign-in is over. Start another.", 404)
        if request.method != "POST":
            return HTMLResponse(_CONSENT)
        client_id, params = self._asking.pop(ticket)
        answer = {"error": "access_denied"}
        if (await request.form()).get("answer") == "allow":
            answer = {"code": secrets.token_urlsafe()}
            self._codes[answer["code"]] = AuthorizationCode(
                code=answer["code"],
                scopes=_SCOPES,
                expires_at=time.time() + _TOKEN_SECONDS,
                client_id=client_id,
                **params.model_dump(exclude={"state", "scopes"}),
            )
        back = construct_redirect_uri(str(params.redirect_uri), state=params.state, **answer)
        return RedirectResponse(back, 303)

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        return self._codes.pop(authorization_code, None)

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return self._issue(client.client_id)

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> RefreshToken | None:
        return self._refresh.get(refresh_token)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        await self.revoke_token(refresh_token)
        return self._issue(client.client_id)

    async def load_access_token(self, token: str) -> AccessToken | None:
        return self._access.get(token)

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        self._access = {k: v for k, v in self._access.items() if v.client_id != token.client_id}
        self._refresh = {k: v for k, v in self._refresh.items() if v.client_id != token.client_id}

    def _issue(self, client_id: str) -> OAuthToken:
        access, refresh = secrets.token_urlsafe(), secrets.token_urlsafe()
        self._access[access] = AccessToken(
            token=access,
            client_id=client_id,
            scopes=_SCOPES,
            expires_at=int(time.time()) + _TOKEN_SECONDS,
            resource=f"{self._origin}/mcp",
        )
        self._refresh[refresh] = RefreshToken(token=refresh, client_id=client_id, scopes=_SCOPES)
        return OAuthToken(
            access_token=access,
            refresh_token=refresh,
            expires_in=_TOKEN_SECONDS,
            scope=" ".join(_SCOPES),
        )


def _tracker(origin: str) -> MCPServer:
    provider = _Provider(origin)
    auth = AuthSettings(
        issuer_url=AnyHttpUrl(origin),
        resource_server_url=AnyHttpUrl(f"{origin}/mcp"),
        validate_token_resource=True,
        required_scopes=_SCOPES,
        client_registration_options=ClientRegistrationOptions(enabled=True, default_scopes=_SCOPES),
        revocation_options=RevocationOptions(enabled=True),
    )
    server = MCPServer("tracker", auth_server_provider=provider, auth=auth, log_level="WARNING")
    server.custom_route("/consent/{ticket}", ["GET", "POST"])(provider.consent)

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def list_tasks() -> list[str]:
        """List your open tasks"""
        return ["Review the release plan", "Renew the certificate"]

    return server


def run_tracker() -> int:
    """Serve on `PORT` until stdin closes, so that it cannot outlive the demo."""

    def leave_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=leave_with_parent, daemon=True).start()
    port = int(os.environ["PORT"])
    _tracker(f"http://127.0.0.1:{port}").run("streamable-http", host="127.0.0.1", port=port)
    return 0
