"""The one way that a call takes: registry, policy, breaker, connection, redaction, history."""

import asyncio
import contextlib
import difflib
import functools
import re
import time
from collections.abc import Iterator

from hermes_desktop.connection.contracts import CallFailed, Halt, MoreScopeNeeded, SessionExpired
from hermes_desktop.engine.calls.server_requests import answer_server
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.servers.connection import Line
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.helpers import CAPABILITY_OF, run_helper
from hermes_desktop.guard import policy
from hermes_desktop.model import limits
from hermes_desktop.model.activity import CallRecord, Outcome
from hermes_desktop.model.changes import Aspect
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.model.views import QuestionKind, WarningKind
from hermes_desktop.rpc.json_lines import nests_deeper
from hermes_desktop.rpc.peer import RpcError

_PAYLOAD_CHARACTERS = 8_000
_OWN_SCHEME = re.compile(r"(?!(?:https?|wss?|s?ftps?):)[a-z][a-z0-9+.-]*:(?://)?", re.IGNORECASE)


class Refused(PanelError):
    """The user's own settings stopped the call before it ran."""


class Call:
    """One request on behalf of a caller. Raises PanelError, or RpcError for an error reply."""

    def __init__(self, server: Server, caller: Caller) -> None:
        self._server = server
        self._context = server.context
        self._caller = caller
        self._tool = ""
        self._loads_page = False
        self._sent_at: float | None = None

    async def tool(self, name: str, arguments: Json) -> Json:
        self._tool = name
        with self._recorded(name, arguments) as record:
            self._check_switches()
            self._check_policy(name, arguments)
            self._server.breaker.check(self._server.name)
            if name in self._server.entry.ask:
                await self._ask_consent(arguments)
            result = await self._through_breaker(
                "tools/call", {"name": name, "arguments": arguments}
            )
            if oversized := policy.oversized_image(self._context.config.policy, result):
                raise Refused(oversized)
            record.append(self._context.redact.deep(result) if result.get("isError") else result)
        return record[0]

    async def request(self, method: str, params: Json) -> Json:
        """Read a resource or fill in a prompt."""
        helper = "read_resource" if method == "resources/read" else "get_prompt"
        arguments: Json = {
            key: params[key] for key in ("uri", "name", "arguments") if key in params
        }
        with self._recorded(helper, arguments) as record:
            self._check_switches()
            self._check_capability(method.partition("/")[0])
            self._check_policy(helper, arguments)
            record.append(await self._through_breaker(method, arguments))
        return record[0]

    async def aside(self, method: str, params: Json) -> Json:
        """A request that runs nothing, so it waits for no turn and is not counted."""
        self._check_switches()
        line = self._server.line_for(self._caller.agent)
        with self._redacted(), line.in_use():
            return await self._send(line, method, params)

    def _check_switches(self) -> None:
        if barrier := self._server.barrier:
            raise Refused(barrier[1])
        if not self._tool:
            return
        inventory = self._server.line_for(self._caller.agent).inventory
        if self._tool in CAPABILITY_OF and not (inventory and self._tool in inventory.tools):
            if inventory:
                self._check_capability(CAPABILITY_OF[self._tool])
        elif not self._server.entry.allows(self._tool):
            advice = "Do not retry. The user can switch it on in Hermes Desktop."
            raise Refused(say("The tool {tool} is switched off", advice, tool=self._tool))
        elif self._server.entry.hold and inventory and inventory.needs_approval(self._tool):
            raise Refused(
                say(
                    "The tool {tool} is held because it is new, changed or flagged",
                    "Do not retry. The user can review and approve it in Hermes Desktop.",
                    code=Code.HELD,
                    tool=self._tool,
                )
            )

    def _check_capability(self, kind: str) -> None:
        if not getattr(self._server.entry, kind):
            title = "`tools.{kind}` is switched off for {server}"
            raise Refused(say(title, kind=kind, server=self._server.name))

    def _check_policy(self, name: str, arguments: Json) -> None:
        config = self._context.config
        if nests_deeper(arguments, limits.CALL_NESTING):
            title = "The arguments are nested more than {levels} levels deep"
            raise Refused(say(title, "Send something flatter.", levels=limits.CALL_NESTING))
        if config.policy_problem:
            raise Refused(config.policy_problem)
        if name == "read_resource" and (own := _OWN_SCHEME.match(str(arguments.get("uri")))):
            # Such a URI is the server's name for something, though a URL may hide in the rest.
            arguments = {**arguments, "uri": "", "rest": own.string[own.end() :]}
        if refusal := policy.refusal(config.policy, self._server.name, name, arguments):
            raise Refused(refusal)
        limited = config.policy.max_page_load_time_seconds or config.policy.max_concurrent_pages
        self._loads_page = bool(limited) and policy.carries_url(arguments)

    async def _ask_consent(self, arguments: Json) -> None:
        answer = await self._context.questions.ask(
            QuestionKind.APPROVAL,
            self._server.name,
            self._tool,
            self._context.redact.deep(arguments, known_only=True),
            self._caller.name,
            self._context.timing.consent,
        )
        if answer is None:
            title = "The tool {tool} needs the user's consent, and nobody answered"
            advice = "Ask the user to open Hermes Desktop before you call it again."
            raise Refused(say(title, advice, code=Code.POLICY, tool=self._tool))
        if answer["action"] != "accept":
            title = "The user declined this call to {tool}"
            raise Refused(say(title, "Do not retry.", code=Code.POLICY, tool=self._tool))

    async def _through_breaker(self, method: str, params: Json) -> Json:
        server, breaker = self._server, self._server.breaker
        self._check_switches()
        line = server.line_for(self._caller.agent)
        with line.in_use():
            async with line.turn(self._caller):
                self._check_switches()  # They may have moved while this call waited.
                trial = breaker.admit(server.name)
                try:
                    with self._counted_as_page():
                        return await self._counted_by_breaker(line, method, params)
                finally:
                    if trial:
                        breaker.end_trial()

    async def _counted_by_breaker(self, line: Line, method: str, params: Json) -> Json:
        restarts = line.supervisor.restarts
        try:
            result = await self._dispatch(line, method, params)
        except CallFailed as failure:
            if line.supervisor.restarts != restarts and failure.message.code is Code.INTERRUPTED:
                title = "{server} was switched off or restarted during the call"
                advice = "It may have run. Check its effect before you repeat it."
                raise PanelError(say(title, advice, server=self._server.name)) from None
            self._server.breaker.failed(failure.message.cleaned(self._context.redact))
            self._server.breaker_changed()
            raise
        except RpcError:
            self._replied()
            raise
        self._replied()
        return result

    def _replied(self) -> None:
        self._server.want_scope(None)
        if self._server.breaker.failures:
            self._server.breaker.reset()
            self._server.breaker_changed()

    async def _dispatch(self, line: Line, method: str, params: Json) -> Json:
        if self._tool:
            await line.supervisor.session()
            self._check_switches()  # A hold is judged on the live list.
            inventory = line.inventory
            assert inventory is not None
            if self._tool in inventory.helpers:
                send = functools.partial(self._send, line)
                return await run_helper(self._tool, params["arguments"], inventory.catalogue, send)
            if self._tool not in inventory.tools:
                raise Refused(unknown_tool(self._server.name, self._tool, list(inventory.tools)))
        return await self._send(line, method, params)

    async def _send(self, line: Line, method: str, params: Json, *, again: bool = True) -> Json:
        session = await line.supervisor.session()
        caller = self._caller
        page_limit = (
            self._context.config.policy.max_page_load_time_seconds if self._loads_page else 0
        )
        seconds = min(self._server.entry.timeout, page_limit or self._server.entry.timeout)
        self._sent_at = time.perf_counter()
        deadline = asyncio.timeout(seconds)
        try:
            async with deadline:
                return await session.request(
                    method,
                    {**params, "_meta": caller.meta} if caller.meta else params,
                    ask=functools.partial(answer_server, line, caller),
                    on_progress=caller.on_progress,
                    log_level=caller.log_level,
                )
        except TimeoutError:
            line.abandon(caller)
            raise _timed_out(seconds, by_policy=seconds == page_limit) from None
        except asyncio.CancelledError:
            line.abandon(caller)
            raise
        except MoreScopeNeeded as error:
            self._server.want_scope(error.message)
            raise
        except (SessionExpired, Halt) as error:
            line.supervisor.give_up(session, error)
            if isinstance(error, Halt) or not again:
                raise
        return await self._send(line, method, params, again=False)

    @contextlib.contextmanager
    def _counted_as_page(self) -> Iterator[None]:
        most = self._context.config.policy.max_concurrent_pages
        if self._loads_page and most and self._context.pages_loading >= most:
            title = "The policy limits calls with a URL to {pages} at a time"
            raise Refused(say(title, "Try again when one has ended.", code=Code.POLICY, pages=most))
        self._context.pages_loading += self._loads_page
        try:
            yield
        finally:
            self._context.pages_loading -= self._loads_page

    @contextlib.contextmanager
    def _redacted(self) -> Iterator[None]:
        redact = self._context.redact
        try:
            yield
        except PanelError as error:
            kind = Refused if isinstance(error, Refused) else PanelError
            raise kind(error.message.cleaned(redact)) from None
        except RpcError as error:
            raise RpcError(error.code, redact(error.message), redact.deep(error.data)) from None

    @contextlib.contextmanager
    def _recorded(self, name: str, arguments: Json) -> Iterator[list[Json]]:
        """Yields a list into which the result goes."""
        result: list[Json] = []
        outcome, error = Outcome.CANCELLED, None
        try:
            with self._redacted():
                yield result
            outcome = Outcome.TOOL_ERROR if result[0].get("isError") else Outcome.OK
        except Refused as refusal:
            outcome, error = Outcome.REFUSED, refusal.message
            if refusal.message.code in (Code.POLICY, Code.HELD):
                self._server.records.complain(refusal.message, WarningKind.REFUSAL, name)
            raise
        except PanelError as failure:
            outcome, error = Outcome.FAILED, failure.message
            raise
        except RpcError as reply:
            outcome, error = Outcome.TOOL_ERROR, server_error(reply)
            raise
        finally:
            self._record(name, outcome, error, (arguments, result[0] if result else None))

    def _record(
        self, name: str, outcome: Outcome, error: Message | None, payloads: tuple[Json, Json | None]
    ) -> None:
        context, server = self._context, self._server
        elapsed = 0 if self._sent_at is None else (time.perf_counter() - self._sent_at) * 1000
        if self._sent_at is not None and outcome is not Outcome.CANCELLED:
            server.recent_call_ms.append(round(elapsed, 2))
        kept = context.config.preferences.record_payloads
        arguments, result = (
            context.redact.excerpt(each, _PAYLOAD_CHARACTERS) if kept and each is not None else ""
            for each in payloads
        )
        cause = error and error.cleaned(lambda text: text[:1000])
        about = (time.time(), self._caller.name, server.name, name[:200], elapsed, outcome)
        context.history.add(
            CallRecord(*about, cause.text if cause else "", arguments, result, cause)
        )
        server.mark(Aspect.STATE | Aspect.ACTIVITY)


def unknown_tool(server: str, tool: str, known: list[str]) -> Message:
    if near := difflib.get_close_matches(tool, known):
        title, advice = "{server} has no tool {tool}", "Did you mean {near}?"
        return say(title, advice, code=Code.UNKNOWN, server=server, tool=tool, near=", ".join(near))
    return say(
        "{server} has no tool {tool}",
        "List its tools again.",
        code=Code.UNKNOWN,
        server=server,
        tool=tool,
    )


def _timed_out(seconds: float, *, by_policy: bool) -> PanelError:
    advice = "The call was cancelled, but it may have run. Check its effect before you repeat it."
    if by_policy:
        title = "The policy allows {seconds} s for a call with a URL"
        return Refused(say(title, advice, code=Code.POLICY, seconds=f"{seconds:g}"))
    title = "The call timed out after {seconds} s"
    return CallFailed(say(title, advice, code=Code.TIMEOUT, seconds=f"{seconds:g}"))


def server_error(error: RpcError) -> Message:
    title = "The server answered with an error ({number}): {text}"
    return say(title, code=Code.REPLY, number=error.code, text=error.message)
