"""An `mcp.servers` item in the spelling that Hermes reads."""

from hermes_desktop.config.read.fields import flag_value
from hermes_desktop.config.read.server_places import Place
from hermes_desktop.config.yaml.nodes import Node
from hermes_desktop.model.messages import Json
from hermes_desktop.model.settings import Launch, Transport

_RESPELT = (
    *("name", "transport", "type", "command", "args", "url", "env", "headers"),
    *("tls", "ssl_verify", "client_cert", "client_key", "health_check_interval_seconds"),
)


def hermes_settings(place: Place, root: Node) -> Json:
    """Keys with no counterpart, such as `auto_restart`, are kept: they apply once routed."""
    entry, typed = place.entry(), place.node.data()
    settings = _launch_settings(entry.launch)
    if typed.get("health_check_interval_seconds"):
        settings["keepalive_interval"] = entry.keepalive_interval
    timeout = root.find("mcp", "connection_timeout_seconds")
    if timeout and type(timeout.real.value) in (int, float) and timeout.real.value > 0:
        settings["connect_timeout"] = timeout.real.value
    settings.update((key, value) for key, value in typed.items() if key not in _RESPELT)
    switch = root.find("mcp", "enabled")
    if not entry.enabled or (switch and flag_value(switch.data()) is False):
        settings["enabled"] = False
    return settings


def _launch_settings(launch: Launch) -> Json:
    tls = launch.tls
    named = launch.transport in (Transport.SSE, Transport.WEBSOCKET)
    with_password = [tls.client_cert, tls.client_key, tls.key_password]
    settings = {
        "command": launch.command,
        "args": list(launch.args),
        "env": launch.env,
        "url": launch.url,
        "transport": launch.transport.value if named else "",
        "headers": launch.headers,
        "client_cert": with_password if tls.key_password else tls.client_cert,
        "client_key": "" if tls.key_password else tls.client_key,
    }
    verify = {} if tls.verify is True else {"ssl_verify": tls.verify}
    return {**{key: value for key, value in settings.items() if value}, **verify}
