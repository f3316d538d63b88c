"""What to say about a key that nothing reads: it is misspelt, unknown or in the wrong place."""

import difflib
from collections.abc import Collection, Iterable

from hermes_desktop.config.yaml.nodes import Node
from hermes_desktop.model.messages import Message, say

_IGNORED = "The key {key} is ignored (line {line})"
_SYNONYMS = {
    "environment": "env",
    "arguments": "args",
    "cmd": "command",
    "httpurl": "url",
    "serverurl": "url",
    "allowedtools": "tools",
    "disabledtools": "tools",
}
_GUARD_PLACES = {
    "ask": "mcp_servers.NAME.desktop.ask",
    "hold": "mcp_servers.NAME.desktop.hold, mcp.desktop.hold",
    "read_only": "mcp_servers.NAME.desktop.read_only, mcp.desktop.agents.NAME.read_only",
    **{key: f"mcp_servers.NAME.desktop.{key}" for key in ("reads", "writes", "sandbox")},
    "screen_results": "mcp.desktop.screen_results",
    "agents": "mcp.desktop.agents",
    "malware_check": "mcp.desktop.malware_check",
    **{key: f"mcp_servers.NAME.tools.{key}" for key in ("include", "exclude")},
    **{key: f"mcp.security.{key}" for key in ("tool_whitelist", "url_filters", "resource_limits")},
    **{key: f"mcp.security.url_filters.{key}" for key in ("allowed_domains", "blocked_domains")},
    **{
        key: f"mcp.security.resource_limits.{key}"
        for key in ("max_page_load_time_seconds", "max_screenshot_size_mb", "max_concurrent_pages")
    },
}
_NARROWING = ("read_only", "writes", "agents")
_GUARD_SECTIONS = ("desktop", "security")
_COMMON_WORDS = ("include", "exclude", "agents", "sandbox")
"""Hermes may use these too."""


def nearest(word: str, known: Iterable[str], cutoff: float = 0.74) -> str | None:
    squeezed = {each.replace("_", ""): each for each in known}
    typed = word[:60].lower().replace("_", "").replace("-", "").strip()
    close = difflib.get_close_matches(_SYNONYMS.get(typed, typed), squeezed, n=1, cutoff=cutoff)
    return squeezed[close[0]] if close else None


def narrowing_key(key: str, known: Collection[str]) -> str | None:
    """What a misspelt key means, if that can only take tools away, and so is safe to guess."""
    meant = None if key in _GUARD_PLACES or "." in key else nearest(key, known)
    return meant if meant in _NARROWING else None


def unknown_key(key: str, value: Node, known: Collection[str], *, closed: bool) -> Message | None:
    """Hermes allows unknown keys. In a `closed` section every key should have an effect."""
    if key in _GUARD_PLACES:
        return _belongs_elsewhere(key)
    if "." not in key and (meant := nearest(key, known, 0.6 if closed else 0.74)):
        return say(_IGNORED, "Did you mean {to}?", to=meant)
    if not value.shared and (guard := _guard_in(key, value)):
        return _belongs_elsewhere(guard)
    return say(_IGNORED, "Use one of: {known}.", known=", ".join(known)) if closed else None


def hermes_key(key: str, value: Node) -> Message | None:
    """For a key at the top, where Hermes has sections of its own that we do not know."""
    if value.shared:
        return None  # A template, which counts where it is used.
    ours = key in _GUARD_SECTIONS or nearest(key, ("mcp", *_GUARD_SECTIONS), 0.6) or "." in key
    guard = key if key in _GUARD_PLACES else _guard_in(key, value) if ours else None
    if guard is None or guard in _COMMON_WORDS:
        return None
    title = "The {guard} setting at {key} is ignored (line {line})"
    return say(title, "It counts at: {places}.", guard=guard, places=_GUARD_PLACES[guard])


def _belongs_elsewhere(guard: str) -> Message:
    return say(_IGNORED, "It counts at: {places}.", places=_GUARD_PLACES[guard])


def _guard_in(key: str, value: Node, depth: int = 2) -> str | None:
    """The guard that this key names, as `desktop.ask` does, or that stands just below it."""
    if (last := key.rpartition(".")[2]) in _GUARD_PLACES:
        return last
    members = value.members().items() if depth else ()
    return next(filter(None, (_guard_in(k, v, depth - 1) for k, (_, v) in members)), None)
