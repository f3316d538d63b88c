"""Agents share a connection, so it subscribes to all that any of them wants."""

from hermes_desktop.engine.calls.request import Request
from hermes_desktop.engine.servers.callers import Agent
from hermes_desktop.engine.servers.connection import Connection
from hermes_desktop.model.codes import Code
from hermes_desktop.model.deadline import Deadline
from hermes_desktop.model.messages import Json, PanelError, say


async def subscribe(request: Request) -> Json:
    """The pipeline calls this, once the gates have let the request through."""
    assert request.caller.agent is not None
    request.caller.agent.subscriptions.add((request.server.name, request.params["uri"]))
    await bring_in_step(request.connection)
    return {}


def subscribers(connection: Connection, uri: str) -> list[Agent]:
    """An update may name a part of what was subscribed to."""
    return [agent for agent in connection.agents if uri.startswith(_uris(agent, connection))]


async def bring_in_step(connection: Connection) -> None:
    wanted = frozenset(uri for agent in connection.agents for uri in _uris(agent, connection))
    seconds = connection.entry.timeout
    try:
        async with Deadline(seconds):
            await connection.supervisor.subscribe(wanted)
    except TimeoutError:
        title = "The call timed out after {seconds} s"
        raise PanelError(say(title, code=Code.TIMEOUT, seconds=f"{seconds:g}")) from None


def _uris(agent: Agent, connection: Connection) -> tuple[str, ...]:
    return tuple(uri for server, uri in agent.subscriptions if server == connection.entry.name)
