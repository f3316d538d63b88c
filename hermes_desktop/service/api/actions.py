"""The control API: acting on servers."""

import functools

from hermes_desktop.engine.calls.pipeline import Call, server_error
from hermes_desktop.engine.health.probe import probe
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.tools import review
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.views import ProbeResult, Progress, QuestionKind, Update
from hermes_desktop.rpc.peer import RpcError
from hermes_desktop.service.api.base import Desk


class ActionDesk(Desk):
    async def call(self, server: str, tool: str, arguments: Json, ticket: str = "") -> Json:
        on_progress = functools.partial(self._progressed, ticket) if ticket else None
        caller = Caller("panel", on_progress=on_progress, log_level="info")
        try:
            return await Call(self._engine.server(server), caller).tool(tool, arguments)
        except RpcError as error:
            raise PanelError(server_error(error)) from None

    def _progressed(self, ticket: str, params: Json) -> None:
        done, total = params.get("progress"), params.get("total")
        if isinstance(done, int | float) and isinstance(total, int | float | None):
            message = self._context.redact(str(params.get("message") or ""))
            self._push(Update(progress=(Progress(ticket, done, total, message),)))

    async def probe(
        self, server: str, tool: str | None = None, arguments: Json | None = None
    ) -> ProbeResult:
        return await probe(self._context, self._engine.server(server).entry, tool, arguments or {})

    async def restart(self, server: str) -> None:
        found = self._engine.server(server)
        if barrier := found.barrier:
            raise PanelError(barrier[1])
        found.restart()
        with found.main.in_use():
            pass

    async def reset_breaker(self, server: str) -> None:
        found = self._engine.server(server)
        found.breaker.reset()
        found.breaker_changed()

    async def reload(self) -> list[str]:
        return await self._engine.reload(self._environ)

    async def approve(self, server: str, tool: str | None = None) -> list[str]:
        return await review.approve(self._engine.server(server), tool)

    async def accept(self, warning_id: str) -> None:
        for server in list(self._engine.servers.values()):
            if await review.accept(server, warning_id):
                return
        advice = "The text may have changed since. Look at the warnings again."
        raise PanelError(say("That warning is gone, or cannot be accepted", advice))

    async def answer(self, question_id: str, answer: Json) -> None:
        if self._approvals_only and not self._context.config.preferences.bridge_approvals:
            raise PanelError(
                say(
                    "Answering approvals through the bridge is switched off",
                    "Answer in the window, or allow it there under Settings.",
                    code=Code.BRIDGE,
                )
            )
        question = self._context.questions.answer(question_id, answer)
        if (
            question.kind is QuestionKind.APPROVAL
            and answer["action"] == "accept"
            and answer.get("always")
        ):
            await self._editor.set_tool_ask(question.server, question.text, False)

    async def finish_first_run(self) -> None:
        self._engine.finish_first_run()

    async def stop(self) -> None:
        self._stopping.set()
