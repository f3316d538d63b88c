"""One blocking request for JSON, bounded in time and size. HTTP and TLS load on first use."""

import json
import time
from collections.abc import Iterable, Mapping
from typing import Any

from hermes_desktop.model.messages import Json
from hermes_desktop.model.settings import Tls

USER_AGENT = "hermes-desktop"

_MOST_REDIRECTS = 10
# Uncompressed, so that the limit on what arrives is also a limit on memory.
_HEADERS = {
    "Accept": "application/json",
    "Accept-Encoding": "identity",
    "User-Agent": USER_AGENT,
}


class HttpStatusError(ValueError):
    def __init__(self, status: int) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status


def fetch_json(
    url: str,
    environ: Mapping[str, str],
    *,
    seconds: float,
    most_bytes: int,
    body: Json | None = None,
) -> Any:
    """GET, or POST `body`. Raises OSError if no answer comes, and ValueError for a useless one."""
    import httpx2

    from hermes_desktop.network.client import http_options, socks_failures
    from hermes_desktop.network.proxy import UnusableProxy
    from hermes_desktop.network.tls import UnreadableCertificate

    deadline = time.monotonic() + seconds
    try:
        method = "GET" if body is None else "POST"
        request = httpx2.Request(method, url, headers=_HEADERS, json=body)
        # A client for each hop, since a redirect may lead to a host with another proxy.
        for _ in range(_MOST_REDIRECTS + 1):
            request.extensions["timeout"] = httpx2.Timeout(_time_left(deadline)).as_dict()
            try:
                options = http_options(str(request.url), Tls(), environ)
                client = httpx2.Client(**options)
            except (UnusableProxy, ValueError) as error:
                raise OSError("the proxy setting cannot be used") from error
            with client, socks_failures(options["proxy"]):
                response = client.send(request, stream=True)
                if response.is_success:
                    return json.loads(_read(response.iter_raw(), most_bytes, deadline))
            if response.next_request is None:
                break
            request = response.next_request
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise OSError(str(error) or type(error).__name__) from error
    except UnreadableCertificate as error:
        raise OSError(f"SSL_CERT_FILE: {error.message.detail}") from error
    raise HttpStatusError(response.status_code)


def _read(chunks: Iterable[bytes], most_bytes: int, deadline: float) -> bytearray:
    body = bytearray()
    for chunk in chunks:
        body += chunk
        if len(body) > most_bytes:
            raise ValueError("the reply is too large")
        _time_left(deadline)
    return body


def _time_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return left
