"""Servers to pick from: a bundled list, and the official MCP Registry."""

import http.client
import json
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

import msgspec

from hermes_desktop.clients.registry_entry import Offer, offer_of
from hermes_desktop.model.codes import Code
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.resources import resource

__all__ = ["Offer", "Page", "bundled", "search_registry"]

DEFAULT_REGISTRY = "https://registry.modelcontextprotocol.io"
_OFFICIAL = "io.modelcontextprotocol.registry/official"
_PAGE_SIZE = 30
_SECONDS = 15
_LARGEST_REPLY = 8 * 2**20


@dataclass(frozen=True)
class Page:
    offers: tuple[Offer, ...]
    next_cursor: str = ""


def bundled() -> list[Offer]:
    listed = json.loads(resource("catalogue.json").read_bytes())["servers"]
    return [Offer(e["title"], e["description"], msgspec.convert(e, Draft)) for e in listed]


def search_registry(query: str, environ: Mapping[str, str], cursor: str = "") -> Page:
    """One page of the servers whose name holds `query`. Blocks."""
    base = (environ.get("MCP_REGISTRY_URL") or DEFAULT_REGISTRY).rstrip("/")
    asked = {"search": query.strip(), "version": "latest", "limit": _PAGE_SIZE, "cursor": cursor}
    url = f"{base}/v0.1/servers?{urlencode({key: v for key, v in asked.items() if v})}"
    try:
        return _page(json.loads(_fetch(url, environ)))
    except urllib.error.HTTPError as error:
        error.close()
        title = "The MCP Registry answered with error {status}"
        raise PanelError(say(title, "Try again later.", status=error.code)) from None
    except (OSError, http.client.HTTPException) as error:
        raise PanelError(
            say(
                "The MCP Registry cannot be reached",
                "You may be offline. Check the connection, or pick from the bundled list.",
                code=Code.OFFLINE,
                detail=str(getattr(error, "reason", error)),
            )
        ) from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        advice = "Try again later, and check MCP_REGISTRY_URL if you have set it."
        raise PanelError(say("The MCP Registry's answer cannot be read", advice)) from None


def _page(reply: Json) -> Page:
    offers = []
    for item in reply["servers"] or ():
        status = ((item.get("_meta") or {}).get(_OFFICIAL) or {}).get("status", "active")
        if status != "deleted":
            offers.append(offer_of(item["server"], status))
    return Page(tuple(offers), str((reply.get("metadata") or {}).get("nextCursor") or ""))


def _fetch(url: str, environ: Mapping[str, str]) -> bytes:
    if urlsplit(url).scheme not in ("http", "https"):
        advice = "Give an address that starts with https://, or unset it."
        raise PanelError(say("MCP_REGISTRY_URL is not a web address", advice))
    opener = urllib.request.build_opener(urllib.request.HTTPSHandler(context=_trust(environ)))
    headers = {"Accept": "application/json", "User-Agent": "hermes-desktop"}
    deadline, body = time.monotonic() + _SECONDS, bytearray()
    with opener.open(urllib.request.Request(url, headers=headers), timeout=_SECONDS) as reply:
        while chunk := reply.read1(2**16):
            body += chunk
            if len(body) > _LARGEST_REPLY:
                raise ValueError("the reply is too large")
            if time.monotonic() > deadline:
                raise TimeoutError("timed out")
    return bytes(body)


def _trust(environ: Mapping[str, str]) -> ssl.SSLContext:
    file, folder = environ.get("SSL_CERT_FILE") or None, environ.get("SSL_CERT_DIR") or None
    if file or folder:
        return ssl.create_default_context(cafile=file, capath=folder)
    import truststore  # Python's own list of authorities is empty on many macOS installs.

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
