"""The SDK's OAuth errors, as a cause and a next step."""

import contextlib
import ssl
from collections.abc import Iterator

from mcp.client.oauth import (
    AuthorizationRequiredError,
    OAuthError,
    OAuthUnavailableError,
)

from hermes_desktop.connection import sdk_compat
from hermes_desktop.connection.contracts import Halt, MoreScopeNeeded
from hermes_desktop.connection.oauth.refusals import refusal
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.views import State

_LONGEST_DESCRIPTION = 2_000
_MENDED_BY_LOGIN = ("new_token_rejected", "scope_not_granted", "too_many_authorizations")


def login_needed(detail: str = "") -> Halt:
    advice = "Use Sign in, or run `hermes-desktop login` with the server's name."
    return Halt(say("Sign-in needed", advice, code=Code.LOGIN, detail=detail), State.NEEDS_LOGIN)


def connection_failure(error: OAuthError) -> PanelError:
    """For an error met while using a login."""
    if known := _known_failure(error):
        return known
    if error.reason == "insufficient_scope":
        needed = login_needed("The server wants more permissions than this login has.")
        return MoreScopeNeeded(needed.message, needed.state)
    if isinstance(error, AuthorizationRequiredError) or error.reason in _MENDED_BY_LOGIN:
        return login_needed("" if error.reason == "no_tokens" else _detail(error))
    advice = "Try again, or sign in anew."
    return PanelError(say("Authorization failed", advice, code=Code.LOGIN, detail=_detail(error)))


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """For signing in and out."""
    try:
        yield
    except OAuthError as error:
        raise _known_failure(error) or PanelError(_sign_in_failure(error)) from error


def _known_failure(error: OAuthError) -> PanelError | None:
    for cause in sdk_compat.causes(error):
        if isinstance(cause, PanelError):
            return Halt(cause.message) if cause.message.code is Code.VAULT else cause
        if isinstance(cause, ssl.SSLCertVerificationError):
            title = "The certificate of the server or its provider is not trusted"
            advice = "For a private CA, set ssl_verify to its certificate file."
            return PanelError(say(title, advice, code=Code.CERTIFICATE, detail=_detail(error)))
    if isinstance(error, OAuthUnavailableError):
        title = "The sign-in provider cannot be reached"
        advice = "Check your network, or try again later."
        return PanelError(say(title, advice, code=Code.NETWORK, detail=_detail(error)))
    if message := refusal(error, _detail(error)):
        return Halt(message)
    if error.error_code == "invalid_client" and not isinstance(error, AuthorizationRequiredError):
        title = "The provider does not accept this client"
        advice = "Check oauth.client_id and oauth.client_secret."
        return Halt(say(title, advice, code=Code.CREDENTIALS, detail=_detail(error)))
    if error.reason == "insecure_server_url":
        title = "OAuth needs HTTPS, except on this machine"
        return Halt(say(title, "Use an https URL.", code=Code.ENTRY, detail=_detail(error)))
    return None


def _sign_in_failure(error: OAuthError) -> Message:
    detail = _detail(error)
    if error.reason == "access_denied":
        return say("Access was denied", "Sign in again, and allow it.", detail=detail)
    if error.reason == "metadata_not_found":
        advice = "Check its URL, or give it a token in its headers."
        return say("The server offers no OAuth sign-in", advice, detail=detail)
    if error.reason == "issuer_not_listed":
        advice = "If you expected that, sign out first."
        return say("The server now names another provider", advice, detail=detail)
    return say("The sign-in failed", "Any earlier login is kept. Try again.", detail=detail)


def _detail(error: OAuthError) -> str:
    # Whole or not at all: it is redacted later, and a cut could leave half a secret.
    description = error.description or ""
    said = f": {description}" if 0 < len(description) <= _LONGEST_DESCRIPTION else ""
    return sdk_compat.without_advice_for_programmers(error) + said
