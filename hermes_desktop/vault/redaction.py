"""Keeping credentials out of errors, logs, history and exports."""

import json
import re
from typing import Any
from urllib.parse import quote, quote_plus

MASK = "[REDACTED]"
_SHORTEST_SECRET = 4
_VALUE = r"""(?!\$\{|\[REDACTED\])[^\s&,;"']+"""
_SHAPES = re.compile(
    rf"""
      (?P<bearer> \bBearer \s+ | \bAuthorization["']?:\s*["']?Basic \s+ ) {_VALUE}
    | (?P<named> (?:token|key|password|passwd|secret) = ["']? ) {_VALUE}
    | (?P<quoted> (?:token|api_?key|password|secret) ["'] \s{{0,4}} : \s{{0,4}} ["'] ) {_VALUE}
    | (?P<userinfo> :// [^\s/:@]{{0,200}} : ) (?!\$\{{) [^\s/@]{{1,500}} (?=@)
    | (?<![a-z0-9]) (?-i: gh[pousr]_ | github_pat_ | sk- | xox[abprs]- ) [\w-]+
    """,
    re.IGNORECASE | re.VERBOSE,
)


class Redactor:
    """Masks what looks like a credential, and every secret that it has been told."""

    def __init__(self) -> None:
        self._known: tuple[str, ...] = ()

    def learn(self, secret: str) -> None:
        spellings = {secret, quote(secret, safe=""), quote_plus(secret), json.dumps(secret)[1:-1]}
        # Logs are redacted a line at a time, so each line of a key file counts too.
        spellings.update(line.strip() for line in secret.splitlines() if len(line.strip()) > 12)
        known = {*self._known, *(each for each in spellings if len(each) >= _SHORTEST_SECRET)}
        self._known = tuple(sorted(known, key=len, reverse=True))

    def forget(self, secret: str) -> None:
        """For a token that has long been replaced."""
        spellings = {secret, quote(secret, safe=""), quote_plus(secret)}
        self._known = tuple(each for each in self._known if each not in spellings)

    def __call__(self, text: str) -> str:
        return _SHAPES.sub(_mask, self.known(text))

    def known(self, text: str) -> str:
        """Mask known secrets only, for text in which `key=value` is ordinary prose."""
        for secret in self._known:
            text = text.replace(secret, MASK)
        return text

    def deep(self, value: Any, *, known_only: bool = False) -> Any:
        """Redact every string of a JSON value."""
        if known_only and not self._known:
            return value
        if isinstance(value, str):
            return self.known(value) if known_only else self(value)
        if isinstance(value, dict):
            return {
                self.known(key): self.deep(item, known_only=known_only)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.deep(item, known_only=known_only) for item in value]
        return value


def _mask(match: re.Match[str]) -> str:
    return (match[match.lastgroup] if match.lastgroup else "") + MASK
