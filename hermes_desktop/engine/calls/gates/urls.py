"""Gates: the policy's rules for calls that carry a URL."""

from collections.abc import Callable, Iterable

from hermes_desktop.engine.calls.request import SUBSCRIBE, Request
from hermes_desktop.engine.tools.access import ALLOW, Deny, Verdict
from hermes_desktop.guard.policy import carries_url, resource_arguments, url_refusal
from hermes_desktop.model.codes import Code
from hermes_desktop.model.helpers import READER_OF
from hermes_desktop.model.messages import Json, say
from hermes_desktop.model.settings import Config, Policy


class HostGate:
    def __init__(self, config: Callable[[], Config]) -> None:
        self._config = config

    def __call__(self, request: Request) -> Verdict:
        policy = self._config().policy
        judged_by, refusal = request.memo.get("hosts", (None, None))
        if judged_by is None or judged_by != policy:
            refusal = url_refusal(policy, _searched_for_urls(request))
            request.memo["hosts"] = (policy, refusal)
        return Deny(refusal) if refusal else ALLOW


class PageCountGate:
    def __init__(self, config: Callable[[], Config], in_flight: Iterable[Request]) -> None:
        self._config = config
        self._in_flight = in_flight

    def __call__(self, request: Request) -> Verdict:
        policy = self._config().policy
        most = policy.max_concurrent_pages
        limited = (most or policy.max_page_load_time_seconds) and _loads_page(request)
        if not (limited and most and request.has_turn):
            return ALLOW
        sent = (each for each in self._in_flight if each.sent_at and each is not request)
        if sum(map(_loads_page, sent)) < most:
            return ALLOW
        title = "The policy limits calls with a URL to {pages} at a time"
        return Deny(say(title, "Try again when one has ended.", code=Code.POLICY, pages=most))


def page_seconds(request: Request, policy: Policy) -> float:
    """How long the policy lets this request take, or 0 if it does not say."""
    seconds = policy.max_page_load_time_seconds
    return seconds if seconds and _loads_page(request) else 0


def _loads_page(request: Request) -> bool:
    if "page" not in request.memo:
        request.memo["page"] = request.is_call and carries_url(_searched_for_urls(request))
    return bool(request.memo["page"])


def _searched_for_urls(request: Request) -> Json:
    if not request.is_call and request.method != SUBSCRIBE:
        return {}
    reads = request.tool == READER_OF["resources"]
    return resource_arguments(request.arguments) if reads else request.arguments
