"""Handing what a server sends of its own accord to the one whom it concerns."""

import functools
from collections.abc import Callable

from hermes_desktop.engine.calls.results import OutputKind, ResultFilters
from hermes_desktop.engine.calls.server_requests import ServerRequests
from hermes_desktop.engine.calls.subscriptions import subscribers
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.servers.connection import Connection
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools import items
from hermes_desktop.engine.tools.catalog import Catalog
from hermes_desktop.model.extensions import about_task, related_task
from hermes_desktop.model.messages import Json
from hermes_desktop.model.settings import Config
from hermes_desktop.model.size import is_large

LOG_MESSAGE = "notifications/message"
_TASK_NOTICES = ("notifications/tasks/status", "notifications/tasks")


class ServerInbox:
    def __init__(
        self, requests: ServerRequests, filters: ResultFilters, config: Callable[[], Config]
    ) -> None:
        self._requests = requests
        self._filters = filters
        self._config = config

    async def asked(
        self, server: Server, connection: Connection, method: str, params: Json, key: str
    ) -> Json:
        caller = connection.turns.asked_of(connection.key.owner, task := related_task(params))
        answer = await self._requests.answer(server, connection, caller, method, params, key)
        return about_task(task, answer) if isinstance(task, str) else answer

    def notified(self, server: Server, connection: Connection, method: str, params: Json) -> None:
        turns = connection.turns
        if method in _TASK_NOTICES:
            if task := turns.tasks.get(str(params.get("taskId"))):
                task.notified(params)
            return
        caller = turns.sole_caller(connection.key.owner, related_task(params))
        if method == LOG_MESSAGE:
            self._logged(connection, caller, params)
            return
        agents = []
        if method == "notifications/resources/updated":
            item = items.resource(str(params.get("uri")))
            agents = [
                agent
                for agent in subscribers(connection, item.name)
                if Catalog(Caller(agent.name, agent), self._config).allows(server, item)
            ]
        elif method == "notifications/elicitation/complete":
            visitor = turns.visitors.pop(str(params.get("elicitationId")), None)
            agents = [each] if (each := visitor or (caller and caller.agent)) else []
        for agent in agents:
            agent.notify(method, self._filters.apply(server.name, OutputKind.NOTICE, params))

    def _logged(self, connection: Connection, caller: Caller | None, params: Json) -> None:
        @functools.cache
        def filtered() -> Json:
            return self._filters.apply(connection.entry.name, OutputKind.LOG, params)

        shown = filtered() if is_large(params) else params  # The filters cut it.
        connection.log.record([f"[{shown.get('level')}] {shown.get('data')}"])
        if caller and caller.on_log:
            caller.on_log(filtered())
        # With several agents, nobody can tell whose work a stray message speaks of.
        elif len(connection.agents) == 1 and not connection.turns.suspects():
            connection.agents[0].notify(LOG_MESSAGE, filtered())
