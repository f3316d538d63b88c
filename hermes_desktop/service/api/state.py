"""The control API: reading state and activity."""

from hermes_desktop.control.api import Names
from hermes_desktop.engine.health import views
from hermes_desktop.engine.health.warnings import server_warnings
from hermes_desktop.model.activity import CallBucket, CallQuery, CallRecord, Happening
from hermes_desktop.model.changes import Aspect
from hermes_desktop.model.views import (
    ListingView,
    LogPage,
    PanelView,
    QuestionKind,
    ServerView,
    ToolDetail,
    ToolView,
    Update,
    WarningView,
)
from hermes_desktop.service.api.base import Desk
from hermes_desktop.service.api.publisher import Publisher


class StateDesk(Desk):
    async def ping(self) -> None:
        pass

    async def subscribe(self, answers_questions: bool = False) -> None:
        if self._publisher:
            self._publisher.close()
        self._publisher = Publisher(self._engine, self._push)
        if answers_questions:
            self._context.questions.add_answerer(self, frozenset(QuestionKind))

    async def watch_approvals(self) -> None:
        if not self._approvals_only:
            self._approvals_only = True
            self._context.changes.listeners.append(self._push_approvals)
            self._context.questions.add_answerer(self, frozenset({QuestionKind.APPROVAL}))
        self._push_approvals("", Aspect.QUESTIONS)

    def _push_approvals(self, server: str, aspect: Aspect) -> None:
        if Aspect.QUESTIONS in aspect:
            questions = self._context.questions.open
            self._push(
                Update(questions=tuple(q for q in questions if q.kind is QuestionKind.APPROVAL))
            )

    def leave(self) -> None:
        if self._approvals_only:
            self._context.changes.listeners.remove(self._push_approvals)
        super().leave()

    async def look(self, names: Names = None, wait: bool = False) -> None:
        servers = self._engine.look(self, names)
        if wait:
            await self._engine.discovered(servers)

    async def panel(self) -> PanelView:
        return self._engine.panel()

    async def servers(self) -> list[ServerView]:
        return [views.server_view(server) for server in self._engine.servers.values()]

    async def tools(self, server: str | None = None) -> list[ToolView]:
        servers = self._engine.chosen(None if server is None else [server])
        return [tool for each in servers for tool in views.tool_views(each)]

    async def tool(self, server: str, name: str) -> ToolDetail:
        found = self._engine.server(server)
        return views.tool_detail(found, name, found.offer())

    async def listings(self, server: str) -> ListingView:
        return views.listings(self._engine.server(server))

    async def warnings(self) -> list[WarningView]:
        servers = self._engine.servers.values()
        return self._engine.file_warnings() + [w for each in servers for w in server_warnings(each)]

    async def logs(self, server: str, after: int = 0) -> LogPage:
        return self._engine.server(server).log.page(after)

    async def calls(self, query: CallQuery) -> list[CallRecord]:
        return await self._context.history.calls(query)

    async def call_buckets(self, query: CallQuery, seconds: float) -> list[CallBucket]:
        return await self._context.history.buckets(query, seconds)

    async def usage(self, since: float = 0) -> dict[str, dict[str, int]]:
        return await self._context.history.usage(since)

    async def timeline(self, server: str = "", kind: str = "") -> list[Happening]:
        return await self._context.history.timeline(server, kind)

    async def clear_activity(self) -> None:
        await self._context.history.clear()

    async def trace(self, on: bool) -> None:
        self._publisher = self._publisher or Publisher(self._engine, self._push)
        self._publisher.trace(on)
