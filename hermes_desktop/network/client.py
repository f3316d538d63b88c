"""HTTP clients that follow the user's TLS and proxy settings. Importing this loads `httpx2`."""

import contextlib
import ssl
from collections.abc import Iterator, Mapping
from typing import Any

import httpx2

from hermes_desktop.model.settings import Tls
from hermes_desktop.network.proxy import UnusableProxy, proxy_for
from hermes_desktop.network.tls import tls_context

# Callers have their own deadlines, and streams are quiet for hours.
_TIMEOUT = httpx2.Timeout(30, read=None, pool=None)


def http_options(url: str, tls: Tls, environ: Mapping[str, str]) -> dict[str, Any]:
    """Arguments for an `httpx2` client of this URL's host. Blocks; raises PanelError."""
    return {**_route(url, tls_context(tls, environ), environ), "timeout": _TIMEOUT}


def client_for_any_host(trust: ssl.SSLContext, environ: Mapping[str, str]) -> httpx2.AsyncClient:
    """It picks the proxy anew for each request."""
    return httpx2.AsyncClient(transport=_ByHost(trust, environ), trust_env=False)


@contextlib.contextmanager
def socks_failures(proxy: str | None) -> Iterator[None]:
    """httpx2 lets its SOCKS library's errors through. This makes them its own."""
    if not (proxy and proxy.startswith("socks")):
        yield
        return
    from socksio import SOCKSError

    try:
        yield
    except SOCKSError as error:
        raise httpx2.ProxyError(f"SOCKS: {error}") from error


def _route(url: str, trust: ssl.SSLContext, environ: Mapping[str, str]) -> dict[str, Any]:
    # Not this process's own variables, which may lack the login shell's.
    return {"verify": trust, "proxy": proxy_for(url, environ), "trust_env": False}


class _ByHost(httpx2.AsyncBaseTransport):
    def __init__(self, trust: ssl.SSLContext, environ: Mapping[str, str]) -> None:
        self._trust = trust
        self._environ = environ
        self._opened = contextlib.AsyncExitStack()

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            route = _route(str(request.url), self._trust, self._environ)
        except UnusableProxy as error:  # The SDK expects only httpx2's own errors.
            raise httpx2.ProxyError(str(error)) from error
        transport = await self._opened.enter_async_context(httpx2.AsyncHTTPTransport(**route))
        with socks_failures(route["proxy"]):
            return await transport.handle_async_request(request)

    async def aclose(self) -> None:
        await self._opened.aclose()
