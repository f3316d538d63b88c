"""A direct server that works for the panel, but cannot work for Hermes."""

from hermes_desktop.engine.servers.server import Server
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.settings import Config


def hermes_fault(server: Server, config: Config) -> Message | None:
    entry = server.entry
    if entry.routed or server.barrier or config.list_form:
        return None
    if entry.hermes_fault or not server.main.supervisor.fell_back_to_sse:
        return entry.hermes_fault
    return say(
        "{server} speaks only SSE, which Hermes does not try unless it is told to",
        "Add transport: sse to its entry, or route this server.",
        code=Code.ROUTE,
        server=server.name,
    )
