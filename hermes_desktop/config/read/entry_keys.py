"""Every key of a server's entry, and who acts on it once the server is routed."""

from collections.abc import Iterable

LIFECYCLE_KEYS = ("idle_timeout_seconds", "max_lifetime_seconds")
HONOURED = (
    *("name", "description", "tags", "enabled", "disabled", "desktop"),
    *("tools", "sampling", "elicitation"),
    *("command", "args", "env", "cwd", "url", "headers", "transport", "type", "auth", "oauth"),
    *("ssl_verify", "client_cert", "client_key", "tls", "skip_preflight"),
    *("timeout", "connect_timeout", "keepalive_interval", "lifecycle", *LIFECYCLE_KEYS),
    *("supports_parallel_tool_calls", "auto_restart", "reconnect_on_failure"),
    *("max_reconnect_attempts", "health_check_interval_seconds"),
    *("identity_header", "protocol"),
    # Hermes' cache of a lazy entry would outlive every change under `desktop`, so ours is used.
    *("lazy", "lazy_ignore_ttl"),
)
"""We act on these."""
FOR_HERMES = ("trust", "tool_costs", "spend_limit", "cost_unit", "events")
"""Hermes acts on these itself, and reads them only at the top of an entry."""
KNOWN = (*HONOURED, *FOR_HERMES)


def unknown(keys: Iterable[str]) -> list[str]:
    """A later Hermes may act on these, so routing leaves them in both places."""
    return [key for key in keys if key not in KNOWN]
