"""A server that works for the panel, but cannot work for Hermes."""

from hermes_desktop.engine.servers.server import Server
from hermes_desktop.model.codes import Code
from hermes_desktop.model.hermes_version import OWN_TOOLSETS
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.settings import Config


def hermes_fault(server: Server, config: Config) -> Message | None:
    entry = server.entry
    if server.barrier or config.list_form:
        # Hermes goes on using a server that is switched off with another app's word.
        fault = entry.hermes_fault
        return fault if fault and fault.values.get("key") == "disabled" else None
    if config.hermes.lets_servers_share_toolset_names is False and (clash := _name_clash(server)):
        return clash
    if entry.routed:
        return None
    if entry.hermes_fault or not server.main.supervisor.fell_back_to_sse:
        return entry.hermes_fault
    return say(
        "{server} speaks only SSE, which Hermes does not try unless it is told to",
        "Add transport: sse to its entry, or route this server.",
        code=Code.ROUTE,
        server=server.name,
    )


def possible_hermes_fault(server: Server, config: Config) -> Message | None:
    """One that depends on a version which we cannot tell."""
    unknown = config.hermes.in_sight and config.hermes.lets_servers_share_toolset_names is None
    return _name_clash(server) if unknown and not server.barrier else None


def _name_clash(server: Server) -> Message | None:
    if server.name not in OWN_TOOLSETS:
        return None
    return say(
        "Hermes has a toolset of its own named {server}, which hides this server's tools",
        "Rename the server. Hermes 0.19 has this fault, and 0.23 does not.",
        server=server.name,
    )
