"""The connections of one server, and which agent uses which."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace

from hermes_desktop.engine.launch.variables import Variables
from hermes_desktop.engine.servers.callers import Agent
from hermes_desktop.engine.servers.connection import Connection, ConnectionKey, Parent
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.model.views import State

_OWN = ConnectionKey()


class Pool:
    def __init__(
        self,
        server: Parent,
        new_connection: Callable[[Parent, ConnectionKey], Connection],
        variables: Variables,
        closing: Tasks,
    ) -> None:
        self._server = server
        self._new_connection = new_connection
        self._variables = variables
        self._closing = closing
        self._by_key = {_OWN: new_connection(server, _OWN)}
        self.by_agent: dict[Agent, Connection] = {}
        self.keeps_roots = False
        """The server asks for roots between calls, so other roots need another process."""
        self._handshakes = False
        """As last seen. The connection that showed it may be gone."""
        self._runs_once = False
        """A process for other extensions and the shared one were in each other's way."""

    def __iter__(self) -> Iterator[Connection]:
        return iter(list(self._by_key.values()))

    @property
    def main(self) -> Connection:
        """The one that the panel shows: that of agents, if there are any."""
        used = self.by_agent.values()
        return min(used, key=lambda each: bool(each.key.extensions), default=self._by_key[_OWN])

    def used_by(self, agent: Agent | None) -> Connection:
        if agent is not None and agent in self.by_agent:
            return self.by_agent[agent]
        # The panel must not act in an agent's private session.
        return self._by_key[_OWN] if self.main.key.owner else self.main

    def attach(self, agent: Agent) -> None:
        self.by_agent[agent] = self._by_key[_OWN]

    def settle(self, *, barred: bool, watched: bool) -> None:
        """Give each agent its connection. Start what is needed now, and let the rest go."""
        concerns_anyone = any(agent.declared for agent in self.by_agent)
        self._runs_once = concerns_anyone and (self._runs_once or self._twins_collide())
        for agent in self.by_agent:
            if (key := self._key_for(agent)) not in self._by_key:
                self._by_key[key] = self._new_connection(self._server, key)
            self.by_agent[agent] = self._by_key[key]
        for connection in self:
            connection.agents = [each for each, used in self.by_agent.items() if used is connection]
            if barred:
                connection.stop()
            elif connection.key == _OWN:
                wanted = bool(connection.agents) or (watched and not self.by_agent)
                linger = self._server.entry.share or not self.by_agent
                connection.want(wanted, linger=linger, watched=watched)
            else:
                in_the_way = self._runs_once and connection.key.extensions
                linger = connection.key.owner is None and not in_the_way
                connection.want(bool(connection.agents), linger=linger)
            self.drop_if_unused(connection)

    def drop_if_unused(self, connection: Connection) -> None:
        key = connection.key
        if key != _OWN and connection.unused and self._by_key.get(key) is connection:
            del self._by_key[key]
            self._closing.spawn(connection.supervisor.close(), "close connection")

    def rekey(self) -> None:
        """Once the panel has an agent's values too, that agent's connection is the shared one."""
        for key, connection in list(self._by_key.items()):
            differing = self._variables.differing(self._server.variable_names, dict(key.variables))
            new = replace(key, variables=tuple(differing.items()))
            displaced = self._by_key.get(new)
            if new != key and connection.agents and not (displaced and displaced.agents):
                connection.key, self._by_key[new] = new, self._by_key.pop(key)
                if displaced:
                    displaced.stop()
                    self._closing.spawn(displaced.supervisor.close(), "close connection")

    def _key_for(self, agent: Agent) -> ConnectionKey:
        entry = self._server.entry
        differing = self._variables.differing(self._server.variable_names, agent.environ)
        own_roots = self.keeps_roots and not entry.roots
        return ConnectionKey(
            tuple(differing.items()),
            tuple(str(root.get("uri")) for root in agent.roots) if own_roots else (),
            None if entry.share else agent,
            tuple(self._variables.surroundings(entry.launch, agent.surroundings).items()),
            self._extensions_for(agent),
            self._by_key[_OWN].folder_for(agent),
        )

    def _extensions_for(self, agent: Agent) -> str:
        """A stateless server is told with each request, so one process serves all."""
        if not agent.declared or self._runs_once:
            return ""
        if known := next((each.inventory for each in self if each.inventory), None):
            self._handshakes = not known.listing.is_stateless
        return json.dumps(agent.declared, sort_keys=True) if self._handshakes else ""

    def _twins_collide(self) -> bool:
        return any(
            State.CONNECTED in (each.state, twin.state) and (each.cannot_start or twin.cannot_start)
            for key, each in self._by_key.items()
            if key.extensions and (twin := self._by_key.get(replace(key, extensions="")))
        )
