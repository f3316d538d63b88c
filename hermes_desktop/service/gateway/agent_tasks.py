"""One agent's tasks: calls that go on here after the agent was given a handle for them.

The ids are ours and each relay has its own table, so no agent can name another's task.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from hermes_desktop.engine.calls.server_tasks import ENDED
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.model.extensions import TASKS, about_task, extensions_of
from hermes_desktop.model.messages import Json, PanelError
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.rpc.peer import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    MISSING_CAPABILITY,
    RpcError,
)
from hermes_desktop.service.gateway import revisions
from hermes_desktop.service.gateway.input_rounds import OpenQuestions, answers_in

_KEPT_MS = 3_600_000
"""How long a task is kept after its end, if the server names no time."""
_POLL_MS = 1000


class AgentTask:
    work: asyncio.Task[None]

    def __init__(self, caller: Caller, revision: str, announce: Callable[["AgentTask"], None]):
        self.id = secrets.token_urlsafe(16)
        self.stateless = revision in revisions.STATELESS_REVISIONS
        self.begun = asyncio.Event()
        """The server has made a task, or the call has ended without one."""
        self.at_server: Json = {}
        self.first_meta: Json = {}
        """That of the result with which the server made it."""
        self.check: Callable[[], object] = lambda: None
        """Raises PanelError once the agent may no longer use the tool."""
        self.ending: Json | RpcError | None = None
        self.cancelled = False
        self.questions = OpenQuestions(self._changed)
        self._caller = caller
        self._revision = revision
        self._announce = announce
        self._shown: object = None
        self._created = self._updated = _now()

    @property
    def status(self) -> str:
        if self.cancelled or (self.ending and self.at_server.get("status") == "cancelled"):
            return "cancelled"
        if self.ending is None:
            waits = not self.stateless and self.at_server.get("status") == "input_required"
            return "input_required" if waits or self.questions.open else "working"
        if isinstance(self.ending, RpcError):
            return "failed"
        # The revisions differ on whether a tool's own error fails its task.
        return "failed" if self.ending.get("isError") and not self.stateless else "completed"

    @property
    def kept_ms(self) -> int:
        return self._milliseconds("ttl") or _KEPT_MS

    def reported(self, state: Json) -> None:
        if not self.begun.is_set():
            self._carry_questions()
            self.first_meta = revisions.own_meta(state)
        self.at_server = state
        self._changed()
        self.begun.set()

    def end(self, ending: Json | RpcError) -> None:
        if self.ending is None:
            self.ending = ending
            self._changed()
            self.begun.set()

    def summary(self) -> Json:
        unit = "Ms" if self.stateless else ""
        said = {key: self.at_server[key] for key in ("statusMessage",) if key in self.at_server}
        meta = revisions.own_meta(self.at_server)
        return {
            "taskId": self.id,
            "status": self.status,
            "createdAt": self._created,
            "lastUpdatedAt": self._updated,
            f"ttl{unit}": self.kept_ms,
            f"pollInterval{unit}": self._milliseconds("pollInterval") or _POLL_MS,
            **said,
        } | ({"_meta": meta} if meta else {})

    def details(self) -> Json:
        """The stateless revision puts questions and the outcome in the task itself."""
        summary, ending = self.summary(), self.ending
        if not self.stateless or self.status in ("working", "cancelled"):
            return summary
        if ending is None:
            return summary | {"inputRequests": self.questions.as_asked()}
        if isinstance(ending, RpcError):
            return summary | {"error": ending.body}
        return summary | {"result": revisions.shaped("tools/call", ending, self._revision)}

    async def result(self) -> Json:
        await asyncio.wait([self.work])
        self.check()
        if not isinstance(self.ending, dict):
            raise self.ending or RpcError(INTERNAL_ERROR, "The task has no result.")
        return about_task(self.id, revisions.shaped("tools/call", self.ending, self._revision))

    def _carry_questions(self) -> None:
        direct = self._caller.ask

        async def labelled(method: str, params: Json, key: str) -> Json:
            assert direct is not None
            return await direct(method, about_task(self.id, params), key)

        self._caller.ask = self.questions.ask if self.stateless else labelled
        if self.stateless:  # Those belong to a request, and this one has been answered.
            self._caller.on_progress = self._caller.on_log = None
        if on_progress := self._caller.on_progress:
            self._caller.on_progress = lambda said: on_progress(about_task(self.id, said))
        if on_log := self._caller.on_log:
            self._caller.on_log = lambda said: on_log(about_task(self.id, said))

    def _milliseconds(self, key: str) -> int:
        value = self.at_server.get(f"{key}Ms", self.at_server.get(key))
        return int(value) if isinstance(value, int | float) and 1 <= value < 2**53 else 0

    def _changed(self) -> None:
        shown = (self.status, self.at_server.get("statusMessage"), list(self.questions.open))
        if shown != self._shown:
            self._shown, self._updated = shown, _now()
            if self.begun.is_set():
                self._announce(self)


class AgentTasks:
    def __init__(self, notify: Callable[[Json, bool], None]) -> None:
        """`notify` is given a changed task, and whether it is in the stateless form."""
        self._notify = notify
        self._by_id: dict[str, AgentTask] = {}
        self._expiries: dict[str, asyncio.TimerHandle] = {}
        self._running = Tasks()

    def __contains__(self, task_id: object) -> bool:
        return isinstance(task_id, str) and task_id in self._by_id

    async def call(
        self, caller: Caller, revision: str, run: Callable[[AgentTask], Awaitable[Json]]
    ) -> Json:
        """The handle of a task. A stateless agent gets the result itself if the server gave it."""
        task = AgentTask(caller, revision, self._announce)
        caller.on_task = task.reported

        async def work() -> None:
            try:
                task.end(await run(task))
            except RpcError as error:
                task.end(error)
            finally:
                task.end(RpcError(INTERNAL_ERROR, "The task was stopped."))

        task.work = self._running.spawn(work(), "task")
        try:
            await task.begun.wait()
        except asyncio.CancelledError:
            task.work.cancel()
            raise
        if not task.at_server and isinstance(task.ending, RpcError):
            raise task.ending
        if not task.at_server and task.stateless and isinstance(task.ending, dict):
            return task.ending
        self._by_id[task.id] = task
        task.work.add_done_callback(lambda _: self._expire_later(task))
        handle = {key: value for key, value in task.summary().items() if key != "_meta"}
        made = handle | {"resultType": "task"} if task.stateless else {"task": handle}
        return revisions.with_own_meta(made | {"_meta": task.first_meta})

    async def serve(self, method: str, params: Json, caller: Caller) -> Json:
        own = ("tasks/update",) if caller.stateless else ("tasks/list", "tasks/result")
        if method not in ("tasks/get", "tasks/cancel", *own):
            raise RpcError(METHOD_NOT_FOUND, "Method not found", method)
        if caller.stateless and TASKS not in extensions_of(caller.capabilities):
            needed: Json = {"requiredCapabilities": {"extensions": {TASKS: {}}}}
            raise RpcError(MISSING_CAPABILITY, "Declare the tasks extension first.", needed)
        if method == "tasks/list":
            return {"tasks": [each.summary() for each in self._by_id.values() if _allowed(each)]}
        if params.get("taskId") not in self:
            text = "That task is unknown. It has expired, or the service has restarted since."
            raise RpcError(INVALID_PARAMS, text)
        task = self._by_id[params["taskId"]]
        if method == "tasks/cancel":
            return await self._cancel(task)
        task.check()
        if method == "tasks/update":
            task.questions.answer(answers_in(params))
            return {}
        return await task.result() if method == "tasks/result" else task.details()

    async def close(self) -> None:
        await self._running.close()
        for timer in self._expiries.values():
            timer.cancel()

    async def _cancel(self, task: AgentTask) -> Json:
        if task.status not in ENDED:
            task.cancelled = True
            task.end(RpcError(INTERNAL_ERROR, "The task was cancelled."))
            task.work.cancel()
            await asyncio.wait([task.work])
        elif not task.stateless:
            raise RpcError(INVALID_PARAMS, f"The task is {task.status} already.")
        return {} if task.stateless else task.summary()

    def _announce(self, task: AgentTask) -> None:
        if task.id in self._by_id:
            self._notify(task.details(), task.stateless)

    def _expire_later(self, task: AgentTask) -> None:
        def expire() -> None:
            del self._by_id[task.id], self._expiries[task.id]

        self._expiries[task.id] = asyncio.get_running_loop().call_later(task.kept_ms / 1000, expire)


def _allowed(task: AgentTask) -> bool:
    try:
        task.check()
    except PanelError:
        return False
    return True


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
