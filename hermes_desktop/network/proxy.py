"""Which proxy a URL is reached through."""

import ipaddress
import re
import urllib.request
from collections.abc import Mapping
from urllib.parse import SplitResult, urlsplit

from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.network.variables import is_network_variable

# GNOME writes `socks`. With `socks5h`, every library leaves looking up names to the proxy.
_SOCKS = ("socks", "socks5", "socks5h")
_SOCKS_PORT = 1080


class UnusableProxy(PanelError):
    pass


def proxy_for(url: str, environ: Mapping[str, str]) -> str | None:
    """By `environ`, or by the system's settings if it has none. Loopback is never proxied.

    Raises UnusableProxy, but only for a URL that would go through it.
    """
    parts = urlsplit(url)
    if _is_loopback(parts.hostname or ""):
        return None
    proxies = _settings(environ) or urllib.request.getproxies()
    if any(_exempts(each, parts) for each in re.findall(r"[^,\s]+", proxies.get("no", ""))):
        return None
    for kind in (parts.scheme.replace("ws", "http"), "all"):
        if proxy := proxies.get(kind, "").strip():
            return _usable(proxy, kind)
    return None


def _settings(environ: Mapping[str, str]) -> dict[str, str]:
    return {
        name.lower().removesuffix("_proxy"): value
        for name, value in sorted(environ.items())  # So that a name in lower case wins.
        if value and name.lower().endswith("_proxy") and is_network_variable(name)
    }


def _usable(proxy: str, kind: str) -> str:
    try:
        parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
        port = parts.port
    except ValueError:
        raise _unusable(kind) from None  # The cause may quote a password.
    if not parts.hostname or parts.scheme not in ("http", "https", *_SOCKS):
        raise _unusable(kind)
    if parts.scheme in _SOCKS:
        return f"socks5h://{parts.netloc}" + ("" if port else f":{_SOCKS_PORT}")
    return f"{parts.scheme}://{parts.netloc}"


def _unusable(kind: str) -> UnusableProxy:
    return UnusableProxy(
        say(
            "The proxy in {variable} cannot be used",
            "Write it as http://HOST:PORT or socks5://HOST:PORT, or list this host in NO_PROXY.",
            code=Code.NETWORK,
            variable=f"{kind.upper()}_PROXY",
        )
    )


def _exempts(listed: str, url: SplitResult) -> bool:
    try:
        addresses = ipaddress.ip_network(listed, strict=False)
        return ipaddress.ip_address(url.hostname or "") in addresses
    except ValueError:
        host, names = url.netloc.rpartition("@")[2], {"no": listed.replace("*.", ".")}
        if not re.search(r":\d+$", host) and re.search(r":\d+$", listed):
            host += ":443" if url.scheme in ("https", "wss") else ":80"
        return bool(urllib.request.proxy_bypass_environment(host, names))  # type: ignore[attr-defined]


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
