"""What can go wrong on the way to a remote server, as a cause and a next step."""

import socket
import ssl

import httpx2

from hermes_desktop.connection.contracts import Halt
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, PanelError, say


def network_failure(chain: list[BaseException]) -> Message | None:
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
        if isinstance(cause, httpx2.ProxyError):
            advice = "Check the proxy's address and kind, or list this host in NO_PROXY."
            return say("The proxy did not connect", advice, code=Code.NETWORK, detail=str(cause))
        if isinstance(cause, socket.gaierror):
            return say(
                "The host was not found", "Check the URL and your network.", code=Code.NETWORK
            )
        if isinstance(cause, ConnectionRefusedError):
            advice = "Start the server, or check the host and port in its URL."
            return say("The connection was refused", advice, code=Code.REFUSED)
    return None


def refused(status: int) -> PanelError:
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
