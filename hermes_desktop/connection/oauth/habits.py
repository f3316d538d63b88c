"""What well-known providers need beyond the standard. Each rule holds for one provider's hosts."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Habits:
    assume_pkce: bool = False
    """It takes S256, and its metadata does not say so."""
    omits_iss: bool = False
    """Its metadata promises `iss` in the callback, and none comes."""
    auth_method: str = ""
    """The only way to authenticate that it takes from a client that registers itself."""
    scopes: tuple[str, ...] = ()
    """For when neither the user nor the server names any."""
    authorization_params: dict[str, str] = field(default_factory=dict)


ENTRA = Habits(assume_pkce=True)
COGNITO = Habits(assume_pkce=True)
FIGMA = Habits(omits_iss=True, auth_method="client_secret_post", scopes=("mcp:connect",))
# Without these it gives no refresh token, or one at the first sign-in only.
GOOGLE = Habits(authorization_params={"access_type": "offline", "prompt": "consent"})

_BY_HOST = (
    (r"login\.microsoftonline\.(?:com|us)", ENTRA),
    (r"cognito-idp\.[a-z]{2}(?:-[a-z]+)+-\d\.amazonaws\.com", COGNITO),
    (r"(?:(?:api|mcp|www)\.)?figma\.com", FIGMA),
    (r"accounts\.google\.com", GOOGLE),
)


def habits_of(issuer: str) -> Habits:
    """`issuer` is where the metadata came from, never a name that the metadata claims."""
    host = urlsplit(issuer).hostname or ""
    return next((each for hosts, each in _BY_HOST if re.fullmatch(hosts, host)), Habits())
