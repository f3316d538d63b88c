"""Turning whatever a transport raised into a cause and a next step."""

import socket
import ssl
from collections.abc import Iterator

from mcp.client.oauth import OAuthError

from hermes_desktop.connection.contracts import Halt
from hermes_desktop.connection.transports.base import Wire
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.views import State


def causes(error: BaseException) -> Iterator[BaseException]:
    """`error` and all behind it. The SDK nests failures in groups and chains."""
    pending, seen = [error], set()
    while pending:
        if id(current := pending.pop(0)) in seen:
            continue
        seen.add(id(current))
        if isinstance(current, BaseExceptionGroup):
            pending.extend(current.exceptions)
            continue
        yield current
        if behind := current.__cause__ or current.__context__:
            pending.append(behind)


def diagnose(error: BaseException, wire: Wire) -> PanelError:
    """A `Halt` if only the user can mend it, else an ordinary error."""
    chain = list(causes(error))
    for cause in chain:
        if isinstance(cause, PanelError):
            return cause
        if isinstance(cause, OAuthError):
            return _oauth_failure(cause)
    if message := wire.explain_end() or _network_failure(chain):
        return PanelError(message)
    if wire.error_status:
        return _refused(wire.error_status)
    detail = str(chain[0]) or type(chain[0]).__name__
    if "validation error" in detail:  # The rest lists each way in which it is not MCP.
        detail = detail.partition(":")[0].partition("\n")[0]
    if detail.startswith(("Unexpected content type", "Redirect to", "Failed to parse JSON")):
        advice = "Check the URL: MCP endpoints usually end in /mcp or /sse."
        return PanelError(
            say("That URL is no MCP server", advice, code=Code.ENDPOINT, detail=detail)
        )
    advice = "See the server's log."
    return PanelError(say("The connection failed", advice, code=Code.CONNECTION, detail=detail))


def login_needed(detail: str = "") -> Halt:
    advice = "Use Sign in, or run `hermes-desktop login` with the server's name."
    return Halt(say("Sign-in needed", advice, code=Code.LOGIN, detail=detail), State.NEEDS_LOGIN)


def _oauth_failure(error: OAuthError) -> PanelError:
    from hermes_desktop.connection.oauth.failures import connection_failure

    return connection_failure(error)


def _network_failure(chain: list[BaseException]) -> Message | None:
    for cause in chain:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return say(
                "The server's certificate is not trusted",
                "For a private CA, set ssl_verify to its certificate file.",
                code=Code.CERTIFICATE,
                detail=str(cause),
            )
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLWantReadError):
            return say(
                "The TLS handshake failed",
                "Check whether the URL should start with http, or the server wants a client_cert.",
                code=Code.CERTIFICATE,
                detail=str(cause),
            )
        if isinstance(cause, socket.gaierror):
            return say(
                "The host was not found", "Check the URL and your network.", code=Code.NETWORK
            )
        if isinstance(cause, ConnectionRefusedError):
            advice = "Start the server, or check the host and port in its URL."
            return say("The connection was refused", advice, code=Code.REFUSED)
    return None


def _refused(status: int) -> PanelError:
    if status in (401, 403):
        return Halt(
            say(
                "The server rejected the credentials (HTTP {status})",
                "Check the token in its headers.",
                code=Code.CREDENTIALS,
                status=status,
            )
        )
    if status in (400, 404, 405):
        return PanelError(
            say(
                "That URL is no MCP server (HTTP {status})",
                "Check the path and the transport: MCP endpoints usually end in /mcp or /sse.",
                code=Code.ENDPOINT,
                status=status,
            )
        )
    advice = "Try again later."
    return PanelError(
        say("The server answered HTTP {status}", advice, code=Code.HTTP, status=status)
    )
