"""Turning whatever a transport raised into a cause and a next step."""

from hermes_desktop.connection import sdk_compat
from hermes_desktop.connection.transports.base import ServerTransport
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import PanelError, say


def diagnose(error: BaseException, transport: ServerTransport) -> PanelError:
    """A `Halt` if only the user can mend it, else an ordinary error."""
    chain = list(sdk_compat.causes(error))
    for cause in chain:
        if known := transport.recognise(cause):
            return known
    if known := transport.explain_failure(chain):
        return known
    detail = sdk_compat.summary(chain[0])
    if sdk_compat.is_wrong_endpoint(chain[0]):
        advice = "Check the URL: MCP endpoints usually end in /mcp or /sse."
        return PanelError(
            say("That URL is no MCP server", advice, code=Code.ENDPOINT, detail=detail)
        )
    advice = "See the server's log."
    return PanelError(say("The connection failed", advice, code=Code.CONNECTION, detail=detail))
