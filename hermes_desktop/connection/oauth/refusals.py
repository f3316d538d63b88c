"""Where a provider's habits stop a sign-in: the cause, and the one setting that gets past it."""

from mcp.client.oauth import OAuthError, PreRegistrationRequiredError

from hermes_desktop.connection import sdk_compat
from hermes_desktop.connection.oauth.steps import SECRET_WANTED
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, say


def refusal(error: OAuthError, detail: str) -> Message | None:
    if names := sdk_compat.mismatched_issuers(error):
        return say(
            "The provider at {listed} calls itself {published}",
            "If both belong to the service that you mean, set oauth.issuer to {published}.",
            code=Code.ENTRY,
            listed=names[0],
            published=names[1],
        )
    if isinstance(error, PreRegistrationRequiredError):
        return _unknown_client(error)
    if error.reason == "pkce_not_advertised":
        title = "The provider does not say that it protects sign-ins with PKCE"
        advice = (
            "If it lists no method and you know that it takes S256, set oauth.assume_pkce: true."
        )
    elif error.reason == "iss_missing":
        title = "The provider's answer does not name its sender, though it promises to"
        advice = "If you trust this server, set oauth.allow_missing_iss: true."
    elif error.reason == SECRET_WANTED:
        title = "The provider may want the client secret that it said not to send"
        advice = "Set oauth.token_endpoint_auth_method: client_secret_post."
    elif error.error_code == "invalid_redirect_uri":
        title = "The provider does not accept the redirect"
        advice = (
            "Set oauth.redirect_host: localhost, or set oauth.redirect_uri to one that it takes."
        )
    else:
        return None
    return say(title, advice, code=Code.ENTRY, detail=detail)


def _unknown_client(error: PreRegistrationRequiredError) -> Message:
    if error.response is not None and error.response.status_code in (401, 403):
        return say(
            "{issuer} admits only clients that it knows",
            "Apply to the provider. Then set oauth.client_name to the name that it approved, or "
            "oauth.client_id and oauth.redirect_port for the client that it gave you.",
            code=Code.ENTRY,
            issuer=error.issuer,
        )
    return say(
        "{issuer} needs a client that you have registered",
        "Register one with the redirect http://127.0.0.1:PORT/callback, then set "
        "oauth.client_id and oauth.redirect_port.",
        code=Code.ENTRY,
        issuer=error.issuer,
    )
