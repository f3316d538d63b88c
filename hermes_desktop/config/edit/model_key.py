"""The sampling model's key belongs to one origin, and never follows the address to another."""

import re
from contextlib import suppress

from hermes_desktop.config.read.fields import Fields, Report
from hermes_desktop.config.yaml import splice
from hermes_desktop.config.yaml.document import load
from hermes_desktop.model.messages import Message, PanelError, say

_SECTION = ("mcp", "desktop", "model")
# Not urlsplit: a reference may stand for any part, and may itself hold a colon or a slash.
_ORIGIN = re.compile(r"(?:([A-Za-z]+)://)?((?:\$\{[^{}]*\}|[^/?#\\:]|:(?://)?)*)")
_USUAL_PORTS = {"http": ":80", "https": ":443"}


def without_stray_key(before: str, after: str) -> str:
    """`after`, less the key if it is still the old one while the origin is not."""
    (old_origin, old_key), (origin, key) = _endpoint(before), _endpoint(after)
    if not key or key != old_key or origin == old_origin:
        return after
    section = load(after).root.find(*_SECTION)
    if section and "api_key" in section.inherited():
        return splice.put(after, (*_SECTION, "api_key"), "")
    return splice.prune(after, (*_SECTION, "api_key"), 0)


def dropped_key_note(before: str, after: str) -> Message | None:
    """What to tell the user, if the change between these texts took the key with it."""
    with suppress(PanelError):
        (old_origin, old_key), (origin, key) = _endpoint(before), _endpoint(after)
        if old_key and not key and origin != old_origin:
            return say(
                "The model's API key was removed, because its address now leads elsewhere",
                "If the new address needs a key, set model.api_key.",
            )
    return None


def _endpoint(text: str) -> tuple[tuple[str, str], str]:
    section = Fields(load(text).root.find(*_SECTION), Report())
    return _origin(section.text("base_url").strip()), section.text("api_key")


def _origin(address: str) -> tuple[str, str]:
    """Scheme, then host and port. References count as typed, since their values can change."""
    found = _ORIGIN.match(address)
    assert found  # Every part of the pattern is optional.
    scheme, host = (found[1] or "").lower(), found[2].rpartition("@")[2]
    return scheme, host if "${" in host else host.lower().removesuffix(_USUAL_PORTS.get(scheme, ""))
