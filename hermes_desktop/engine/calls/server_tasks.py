"""Following a server's task to its end, in either revision's way.

So a task is one long call to the rest of the pipeline, and its result leaves like any other.
"""

import asyncio
import contextlib
import functools
from collections.abc import Callable

from hermes_desktop.connection.contracts import Ask, CallFailed
from hermes_desktop.engine.calls.request import CALL_TOOL, Request
from hermes_desktop.model import extensions
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.tasks import Tasks, happens, within
from hermes_desktop.rpc.peer import INTERNAL_ERROR, MISSING_CAPABILITY, RpcError

ENDED = ("completed", "failed", "cancelled")
_POLL_MS = 1000
_FASTEST_POLL_MS = 50
_MISSED_POLLS = 5
_LAST_WORD_SECONDS = 2


def task_wish(request: Request, capabilities: Json) -> Json:
    """What to add to a call, for a server of 2025-11-25 that makes a task only if asked."""
    inventory, caller = request.connection.inventory, request.caller
    if "tasks" not in capabilities or request.method != CALL_TOOL or inventory is None:
        return {}
    support = extensions.task_support(inventory.tools.get(request.tool, {}))
    wanted = support == "required" or (support == "optional" and caller.on_task)
    return {"task": caller.task} if wanted and extensions.takes_task_calls(capabilities) else {}


def needs_tasks(error: RpcError) -> bool:
    """Whether a stateless server turned a call away for want of the extension."""
    needed = error.data.get("requiredCapabilities") if isinstance(error.data, dict) else None
    missing = extensions.extensions_of(needed)
    return error.code == MISSING_CAPABILITY and extensions.TASKS in missing


class ServerTask:
    def __init__(
        self, request: Request, created: Json, ask: Ask, on_status: Callable[[Json], None]
    ) -> None:
        self._request = request
        self._connection = request.connection
        self._stateless = "task" not in created
        self._state: Json = created.get("task", created)
        self._meta = created.get("_meta")
        self._id: str = self._state["taskId"]
        self._ask = ask
        self._on_status = on_status
        self._news = asyncio.Event()
        self._asked: set[str] = set()
        self._failure: PanelError | RpcError | None = None
        self._chores = Tasks()
        self.caller = request.caller
        self.names_itself = False

    @property
    def needs_input(self) -> bool:
        return self._state.get("status") == "input_required"

    async def outcome(self, check: Callable[[], object]) -> Json:
        """`check` raises once the call is no longer allowed."""
        self._connection.turns.tasks[self._id] = self
        try:
            self._on_status(self._state | ({"_meta": self._meta} if self._meta else {}))
            result = await (self._polled(check) if self._stateless else self._awaited(check))
        except BaseException:
            await self._give_up()
            raise
        finally:
            self._connection.turns.tasks.pop(self._id, None)
            await self._chores.close()
        return result

    def notified(self, state: Json) -> None:
        self._take(state)
        self._news.set()

    async def _awaited(self, check: Callable[[], object]) -> Json:
        """`tasks/result` is sent at once, since the server's questions travel with it."""

        async def fetch() -> Json | PanelError | RpcError:
            try:
                return await self._send("tasks/result", waits=True)
            except (PanelError, RpcError) as error:
                return error

        async def watch() -> None:
            while self._state.get("status") not in ENDED:
                await asyncio.sleep(self._interval)
                with contextlib.suppress(PanelError, RpcError):  # The result tells of those.
                    self._take(await self._send("tasks/get"))

        fetching = self._chores.spawn(fetch(), "task result")
        fetching.add_done_callback(lambda _: self._news.set())
        if self.caller.on_task:
            self._chores.spawn(watch(), "task status")
        while not fetching.done():
            await self._pause()
            check()
        if self.caller.on_task:  # What the server says of the finished task.
            with contextlib.suppress(PanelError, RpcError, TimeoutError):
                self._take(await within(self._send("tasks/get"), _LAST_WORD_SECONDS))
        if not isinstance(ending := fetching.result(), dict):
            raise ending
        return ending

    async def _polled(self, check: Callable[[], object]) -> Json:
        missed = 0
        while True:
            check()
            try:
                self._take(state := await self._send("tasks/get"))
            except CallFailed:  # A stateless server's task outlasts a connection.
                if (missed := missed + 1) > _MISSED_POLLS:
                    raise
            else:
                missed = 0
                if state.get("status") in ENDED:
                    return _ending(state)
                self._take_questions(state.get("inputRequests"))
            await self._pause()
            if self._failure:
                raise self._failure

    def _take_questions(self, questions: object) -> None:
        for key, question in questions.items() if isinstance(questions, dict) else ():
            if key not in self._asked and isinstance(question, dict):
                self._asked.add(key)
                self._chores.spawn(self._answer(key, question), "task question")

    async def _answer(self, key: str, question: Json) -> None:
        try:
            answer = await self._ask(str(question.get("method")), question.get("params") or {}, key)
            await self._send("tasks/update", inputResponses={key: answer})
        except (PanelError, RpcError) as error:
            self._failure = error
        self._news.set()

    def _take(self, state: Json) -> None:
        if (status := self._state.get("status")) not in ENDED or state.get("status") == status:
            self._state = state
            self._on_status(state)

    @property
    def _interval(self) -> float:
        asked = self._state.get("pollIntervalMs", self._state.get("pollInterval"))
        return max(asked if isinstance(asked, int | float) else _POLL_MS, _FASTEST_POLL_MS) / 1000

    async def _pause(self) -> None:
        await happens(self._news, self._interval)
        self._news.clear()

    async def _send(self, method: str, *, waits: bool = False, **params: Json) -> Json:
        session = await self._connection.supervisor.session()
        declared: Json = extensions.extensions_of(self.caller.capabilities) | {extensions.TASKS: {}}
        send = functools.partial(
            session.request, method, {"taskId": self._id, **params}, extensions=declared
        )
        seconds = self._connection.entry.timeout
        try:
            return await (send() if waits else within(send(), seconds))
        except TimeoutError:
            title = "The call timed out after {seconds} s"
            raise CallFailed(say(title, code=Code.TIMEOUT, seconds=f"{seconds:g}")) from None

    async def _give_up(self) -> None:
        """A remote task outlives an agent that leaves, as it would directly."""
        agent, pool = self.caller.agent, self._request.server.connections
        left = agent is not None and agent not in pool.by_agent
        if self._state.get("status") in ENDED or (left and self._connection.entry.launch.url):
            return
        with contextlib.suppress(PanelError, RpcError, TimeoutError):
            await within(self._send("tasks/cancel"), _LAST_WORD_SECONDS)


def _ending(state: Json) -> Json:
    if isinstance(result := state.get("result"), dict):
        return result
    if isinstance(error := state.get("error"), dict) and isinstance(error.get("code"), int):
        raise RpcError(error["code"], str(error.get("message", "")), error.get("data"))
    text = state.get("statusMessage") or f"The task is {state['status']}, and has no result."
    raise RpcError(INTERNAL_ERROR, str(text))
