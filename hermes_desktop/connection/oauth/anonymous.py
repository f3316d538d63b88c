"""A server that we have no login for: noticing when it asks for one."""

from collections.abc import AsyncGenerator, Callable

import httpx2
from mcp.client.oauth import AuthorizationRequiredError, Challenge

from hermes_desktop.connection.contracts import RemoteSpec
from hermes_desktop.network.client import http_options

_LOOK_SECONDS = 5


class Anonymous(httpx2.Auth):
    """Changes no request. Raises for a refusal that advertises OAuth, and passes on any other."""

    def __init__(self, spec: RemoteSpec, on_challenge: Callable[[Challenge], None]) -> None:
        self._spec = spec
        self._on_challenge = on_challenge

    async def async_auth_flow(
        self, request: httpx2.Request
    ) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        response = yield request
        challenge = Challenge.from_response(response, self._spec.launch.url)
        if challenge is None:
            return
        has_token = "authorization" in request.headers
        if challenge.resource_metadata_url or (not has_token and await self._publishes_metadata()):
            self._on_challenge(challenge)
            raise AuthorizationRequiredError(
                "The server rejected the token in its headers" if has_token else None,
                reason="token_rejected" if has_token else "no_tokens",
            )

    async def _publishes_metadata(self) -> bool:
        """A server may advertise OAuth at a well-known address alone."""
        launch = self._spec.launch
        url = httpx2.URL(launch.url)
        resource = "/.well-known/oauth-protected-resource"
        places = {
            resource + url.path.rstrip("/"): "authorization_servers",
            resource: "authorization_servers",
            "/.well-known/oauth-authorization-server": "token_endpoint",
        }
        options = http_options(launch.url, launch.tls, self._spec.environ)
        options["timeout"] = _LOOK_SECONDS
        async with httpx2.AsyncClient(**options) as client:
            for path, mark in places.items():
                try:
                    async with client.stream("GET", url.join(path)) as response:
                        start = await anext(response.aiter_bytes(2**16), b"")
                except httpx2.HTTPError:
                    return False
                if response.is_success and f'"{mark}"'.encode() in start:
                    return True
        return False
