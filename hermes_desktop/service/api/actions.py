"""The control API: acting on servers."""

import functools

from hermes_desktop.engine.calls.recording import failure_of
from hermes_desktop.engine.calls.request import tool_call
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.views import ProbeResult, Progress, Update
from hermes_desktop.rpc.peer import RpcError
from hermes_desktop.service.api.base import ApiArea


class Actions(ApiArea):
    async def call(self, server: str, tool: str, arguments: Json, ticket: str = "") -> Json:
        on_progress = functools.partial(self._progressed, ticket) if ticket else None
        caller = Caller("panel", on_progress=on_progress, log_level="info")
        request = tool_call(caller, self._engine.fleet.server(server), tool, arguments)
        try:
            return await self._engine.pipeline.run(request)
        except RpcError as error:
            raise PanelError(failure_of(error)) from None

    def _progressed(self, ticket: str, params: Json) -> None:
        done, total = params.get("progress"), params.get("total")
        if isinstance(done, int | float) and isinstance(total, int | float | None):
            message = str(params.get("message") or "")
            self._push(Update(progress=(Progress(ticket, done, total, message),)))

    async def probe(
        self, server: str, tool: str | None = None, arguments: Json | None = None
    ) -> ProbeResult:
        return await self._engine.prober.probe(
            self._engine.fleet.server(server).entry, tool, arguments
        )

    async def restart(self, server: str) -> None:
        found = self._engine.fleet.server(server)
        if barrier := found.barrier:
            raise PanelError(barrier[1])
        found.restart()
        with found.main.in_use():
            pass

    async def reset_breaker(self, server: str) -> None:
        self._engine.fleet.server(server).reset_breaker()

    async def reload(self) -> list[str]:
        return await self._variables.reload()

    async def approve(self, server: str, tool: str | None = None) -> list[str]:
        return await self._engine.review.approve(self._engine.fleet.server(server), tool)

    async def accept(self, warning_id: str) -> None:
        for server in self._engine.fleet.chosen():
            if await self._engine.review.accept(server, warning_id):
                return
        advice = "The text may have changed since. Look at the warnings again."
        raise PanelError(say("That warning is gone, or cannot be accepted", advice))

    async def answer(self, question_id: str, answer: Json) -> None:
        if self._approvals_only and not self._engine.config.current().preferences.bridge_approvals:
            raise PanelError(
                say(
                    "Answering approvals through the bridge is switched off",
                    "Answer in the window, or allow it there under Settings.",
                    code=Code.BRIDGE,
                )
            )
        self._engine.questions.answer(question_id, answer)

    async def finish_first_run(self) -> None:
        self._engine.panel.finish_first_run()

    async def stop(self) -> None:
        self._stopping.set()
