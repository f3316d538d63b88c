"""Gate: the access rule, for every item that a request would use."""

from collections.abc import Callable

from hermes_desktop.engine.calls.request import Request
from hermes_desktop.engine.tools.access import ALLOW, Ask, Deny, Verdict, access
from hermes_desktop.engine.tools.catalog import facts_of
from hermes_desktop.model.settings import Config


class AccessGate:
    def __init__(self, config: Callable[[], Config]) -> None:
        self._config = config

    def __call__(self, request: Request) -> Verdict:
        facts = facts_of(request.server, request.connection)
        strictest: Verdict = ALLOW
        for item in request.items():
            verdict = access(request.caller, facts, item, self._config())
            if isinstance(verdict, Deny):
                return verdict
            if isinstance(verdict, Ask):
                strictest = verdict
        return strictest
