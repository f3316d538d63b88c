"""Which proxy a URL is reached through."""

import ipaddress
import urllib.request
from collections.abc import Mapping
from urllib.parse import urlsplit

from hermes_desktop.network.variables import is_network_variable


def proxy_for(url: str, environ: Mapping[str, str]) -> str | None:
    """By `environ`, or by the system's settings if it has none. Loopback is never proxied."""
    parts = urlsplit(url)
    if _is_loopback(parts.hostname or ""):
        return None
    proxies = _settings(environ) or urllib.request.getproxies()
    if _is_exempt(parts.netloc.rpartition("@")[2], proxies.get("no", "")):
        return None
    proxy = proxies.get(parts.scheme.replace("ws", "http")) or proxies.get("all")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"


def _settings(environ: Mapping[str, str]) -> dict[str, str]:
    return {
        name.lower().removesuffix("_proxy"): value
        for name, value in sorted(environ.items())  # So that a name in lower case wins.
        if value and name.lower().endswith("_proxy") and is_network_variable(name)
    }


def _is_exempt(host: str, no_proxy: str) -> bool:
    listed = {"no": no_proxy.replace("*.", ".")}
    return bool(urllib.request.proxy_bypass_environment(host, listed))  # type: ignore[attr-defined]


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
