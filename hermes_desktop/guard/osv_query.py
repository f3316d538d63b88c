"""One blocking query to OSV. Imported on first use, because HTTP and TLS are slow to load."""

import http.client
import json
import ssl
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator, Mapping

from hermes_desktop.guard.hosts import is_loopback
from hermes_desktop.guard.packages import Package
from hermes_desktop.model.findings import Advisory
from hermes_desktop.model.messages import Json

SOME_VERSIONS = "some versions"
ALL_VERSIONS = "all versions"

_LARGEST_REPLY = 32 * 2**20
_MOST_VERSIONS_SHOWN = 12


class BadAnswerError(Exception):
    """OSV was reached, but its reply says nothing about the package."""


def query(
    endpoint: str, package: Package, environ: Mapping[str, str], seconds: float
) -> tuple[Advisory, ...]:
    """The package's malware advisories. Raises `BadAnswerError`, or what the network raises."""
    found: dict[str, Advisory] = {}
    try:
        for record in _records(endpoint, package, environ, seconds):
            if record["id"].startswith("MAL-") and not record.get("withdrawn"):
                summary = str(record.get("summary") or "")
                found[record["id"]] = Advisory(record["id"], summary, _versions(record, package))
    except (urllib.error.HTTPError, ValueError, TypeError, KeyError, AttributeError) as error:
        if not found:
            raise BadAnswerError from error
    except (OSError, http.client.HTTPException):
        if not found:  # A later page that fails does not undo what an earlier one said.
            raise
    return tuple(found.values())


def _records(
    endpoint: str, package: Package, environ: Mapping[str, str], seconds: float
) -> Iterator[Json]:
    deadline = time.monotonic() + seconds
    opener = _opener(endpoint, environ)
    body: Json = {"package": {"name": package.name, "ecosystem": package.ecosystem}}
    if package.version:
        body["version"] = package.version
    headers = {"Content-Type": "application/json", "User-Agent": "hermes-desktop"}
    while (remaining := deadline - time.monotonic()) > 0:
        request = urllib.request.Request(endpoint, json.dumps(body).encode(), headers)
        with opener.open(request, timeout=remaining) as reply:
            page = json.loads(reply.read(_LARGEST_REPLY))
        yield from page.get("vulns") or ()
        if not page.get("next_page_token"):
            return
        body["page_token"] = page["next_page_token"]
    raise TimeoutError


def _opener(endpoint: str, environ: Mapping[str, str]) -> urllib.request.OpenerDirector:
    url = urllib.parse.urlsplit(endpoint)
    handlers: list[urllib.request.BaseHandler] = [
        urllib.request.ProxyHandler(_proxies(url.scheme, url.hostname or "", environ))
    ]
    if url.scheme == "https":
        handlers.append(urllib.request.HTTPSHandler(context=_trust(environ)))
    return urllib.request.build_opener(*handlers)


def _trust(environ: Mapping[str, str]) -> ssl.SSLContext:
    file, folder = environ.get("SSL_CERT_FILE") or None, environ.get("SSL_CERT_DIR") or None
    if file or folder:
        return ssl.create_default_context(cafile=file, capath=folder)
    import truststore  # Python's own list of authorities is empty on many macOS installs.

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _proxies(scheme: str, host: str, environ: Mapping[str, str]) -> dict[str, str]:
    """From `environ`, not this process's own, which may lack the login shell's settings."""

    def setting(name: str) -> str:
        return environ.get(name) or environ.get(name.upper()) or ""

    exempt = [entry.strip().lstrip("*.").lower() for entry in setting("no_proxy").split(",")]
    direct = setting("no_proxy") == "*" or any(f".{host}".endswith(f".{each}") for each in exempt)
    proxy = setting(f"{scheme}_proxy") or setting("all_proxy")
    return {scheme: proxy} if proxy and not direct and not is_loopback(host) else {}


def _versions(record: Json, package: Package) -> str:
    try:
        listed = list(dict.fromkeys(_affected(record)))
    except (TypeError, AttributeError):
        listed = []
    if ALL_VERSIONS in listed:
        return ALL_VERSIONS
    shown = ", ".join(listed[:_MOST_VERSIONS_SHOWN] + ["…"] * (len(listed) > _MOST_VERSIONS_SHOWN))
    if package.version:
        return shown or package.version
    # Asked without a version, OSV also matches advisories for versions that would not be run.
    return f"{SOME_VERSIONS} ({shown})" if shown else SOME_VERSIONS


def _affected(record: Json) -> Iterator[str]:
    for affected in record.get("affected") or ():
        yield from map(str, affected.get("versions") or ())
        for span in affected.get("ranges") or ():
            yield from _ranges(span.get("events") or [])


def _ranges(events: list[Json]) -> Iterator[str]:
    start = None
    for event in events:
        if "introduced" in event:
            start = event["introduced"]
        elif "fixed" in event or "last_affected" in event:
            end = f"<{event['fixed']}" if "fixed" in event else f"<={event['last_affected']}"
            yield end if start in ("0", None) else f">={start} {end}"
            start = None
    if start is not None:
        yield ALL_VERSIONS if start == "0" else f">={start}"
