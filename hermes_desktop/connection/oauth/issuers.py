"""A provider that the server lists under one address, and that calls itself by another."""

import asyncio
import json
from collections.abc import Callable
from urllib.parse import unquote_plus, urlencode, urlsplit

import httpx2
from mcp.client.oauth import AuthorizationServerMetadata

_LOOK_SECONDS = 30
_LARGEST_METADATA = 2**18
_ENDPOINTS = ("authorization_endpoint", "token_endpoint")


def same_issuer(one: str, other: str) -> bool:
    return one.rstrip("/") == other.rstrip("/")


def is_origin_of(listed: str, published: str) -> bool:
    parts = urlsplit(listed)
    return same_issuer(published, f"{parts.scheme}://{parts.netloc}")


async def vouched_by_origin(
    provider: AuthorizationServerMetadata, new_client: Callable[[], httpx2.AsyncClient]
) -> bool:
    """Whether the host's own well-known folder, with no redirect, gives these endpoints.

    A tenant may control what lies under its path, and so must not pass for the whole host.
    """
    listed = urlsplit(provider.issuer)
    path = f"/.well-known/oauth-authorization-server{listed.path.rstrip('/')}"
    url = f"{listed.scheme}://{listed.netloc}{path}"
    try:
        async with (
            asyncio.timeout(_LOOK_SECONDS),
            new_client() as client,
            client.stream("GET", url, headers={"Accept": "application/json"}) as response,
        ):
            document = json.loads(await anext(response.aiter_bytes(_LARGEST_METADATA), b""))
    except (httpx2.HTTPError, TimeoutError, ValueError):
        return False
    return (
        response.is_success
        and isinstance(document, dict)
        and is_origin_of(provider.issuer, str(document.get("issuer")))
        and all(document.get(each) == getattr(provider, each) for each in _ENDPOINTS)
    )


def with_listed_issuer(callback_url: str, listed: str, published: str) -> str:
    """The SDK knows the provider by its listed address alone. Any other `iss` stays as it came."""
    page, _, query = callback_url.partition("?")
    pairs = [
        urlencode({"iss": listed}) if unquote_plus(pair) == f"iss={published}" else pair
        for pair in query.split("&")
    ]
    return f"{page}?{'&'.join(pairs)}"
