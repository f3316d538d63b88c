"""Gate: arguments that are too deep to check or to send."""

from hermes_desktop.engine.calls.request import Request
from hermes_desktop.engine.tools.access import ALLOW, Deny, Verdict
from hermes_desktop.model import limits
from hermes_desktop.model.messages import say
from hermes_desktop.rpc.json_lines import nests_deeper


def limit_nesting(request: Request) -> Verdict:
    if not request.is_call or not nests_deeper(request.arguments, limits.CALL_NESTING):
        return ALLOW
    title = "The arguments are nested more than {levels} levels deep"
    return Deny(say(title, "Send something flatter.", levels=limits.CALL_NESTING))
