"""A server asks for a model's answer: the limits, which hold whoever answers."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from hermes_desktop.model.codes import Code
from hermes_desktop.model.deadline import Deadline
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.model.rate import RateWindow
from hermes_desktop.model.settings import SamplingSettings
from hermes_desktop.model.views import SamplingView
from hermes_desktop.rpc.peer import INTERNAL_ERROR, MISSING_CAPABILITY, RpcError

AskAgent = Callable[[Json], Awaitable[Json]]
AskModel = Callable[[Json, str], Awaitable[tuple[Json, int]]]
"""Given the request and a model's name, or "" for the default: the result and its tokens."""
Audit = Callable[[str, Message | None], None]


class Sampler:
    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        self._rate = RateWindow(60)
        self.view = SamplingView()

    async def sample(
        self, params: Json, settings: SamplingSettings, agent: AskAgent | None, model: AskModel
    ) -> Json:
        self.view = replace(self.view, requests=self.view.requests + 1)
        try:
            result, tokens, source = await self._within_limits(params, settings, agent, model)
        except (PanelError, RpcError) as error:
            message = error.message
            if isinstance(message, str):
                message = say("The agent refused the sampling request", detail=message)
            self.view = replace(self.view, errors=self.view.errors + 1)
            self._audit("refused", message)
            if isinstance(error, RpcError):
                raise
            if message.code is Code.NO_MODEL:
                needed: Json = {"requiredCapabilities": {"sampling": {}}}
                raise RpcError(MISSING_CAPABILITY, message.text, needed) from error
            raise RpcError(INTERNAL_ERROR, message.text) from error
        self.view = replace(self.view, tokens=self.view.tokens + tokens)
        self._audit(f"answered by {source} ({result.get('model')}), {tokens} tokens", None)
        return result

    async def _within_limits(
        self, params: Json, settings: SamplingSettings, agent: AskAgent | None, model: AskModel
    ) -> tuple[Json, int, str]:
        self._admit(params, settings)
        cap, asked = settings.max_tokens_cap, params.get("maxTokens") or 0
        params = {**params, "maxTokens": asked if 0 < asked < cap else cap}
        if _tool_rounds(params) >= settings.max_tool_rounds and "tools" in params:
            params["toolChoice"] = {"mode": "none"}
        try:
            async with Deadline(settings.timeout):
                # An agent picks its own model, so it cannot honour a limit on models.
                if agent and not settings.model and not settings.allowed_models:
                    result = await agent(params)
                    return result, _estimated_tokens(params, result), "the agent"
                return (*await model(params, settings.model or _hint(params)), "the endpoint")
        except TimeoutError:
            title = "No model answered within {seconds} s"
            advice = "Raise sampling.timeout for this server."
            raise PanelError(say(title, advice, seconds=f"{settings.timeout:g}")) from None

    def _admit(self, params: Json, settings: SamplingSettings) -> None:
        if not settings.enabled:
            raise PanelError(say("Sampling is switched off for this server"))
        rounds = _tool_rounds(params)
        if rounds > settings.max_tool_rounds or (
            params.get("tools") and not settings.max_tool_rounds
        ):
            raise PanelError(
                say(
                    "Sampling allows {rounds} rounds of tool use",
                    "Raise sampling.max_tool_rounds for this server.",
                    rounds=settings.max_tool_rounds,
                )
            )
        if not self._rate.admit(settings.max_rpm):
            raise PanelError(
                say(
                    "Sampling allows {requests} requests a minute",
                    "Wait, or raise sampling.max_rpm for this server.",
                    requests=settings.max_rpm,
                )
            )


def check_model(model: str, settings: SamplingSettings) -> None:
    if settings.allowed_models and model not in settings.allowed_models:
        raise PanelError(
            say(
                "The model {model} is not allowed",
                "Add it to sampling.allowed_models, or set sampling.model to one of: {allowed}.",
                model=model,
                allowed=", ".join(settings.allowed_models),
            )
        )


def blocks_of(message: Json) -> list[Json]:
    content = message.get("content") or []
    return content if isinstance(content, list) else [content]


def _tool_rounds(params: Json) -> int:
    """The loop's length is read from the conversation, so parallel loops do not add up."""
    return sum(
        any(block.get("type") == "tool_use" for block in blocks_of(message))
        for message in params.get("messages", ())
    )


def _hint(params: Json) -> str:
    hints = (params.get("modelPreferences") or {}).get("hints") or ()
    return next((str(hint["name"]) for hint in hints if hint.get("name")), "")


def _estimated_tokens(params: Json, result: Json) -> int:
    """MCP results carry no usage, so four characters count as a token."""
    messages = [*params.get("messages", ()), result]
    texts = (block.get("text", "") for message in messages for block in blocks_of(message))
    return (sum(map(len, texts)) + len(params.get("systemPrompt", "")) + 3) // 4
