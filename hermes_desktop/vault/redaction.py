"""Keeping credentials out of errors, logs, history and exports."""

import json
import re
from typing import Any
from urllib.parse import quote, quote_plus

import msgspec

from hermes_desktop.model.size import is_large, start_of

MASK = "[REDACTED]"
_SHORTEST_SECRET = 4
_SEEN_PER_SHOWN = 4
_WINDOW = 8_000
_LONGEST_LEAD = 1_000
"""How much of a credential must be seen to know it for one."""
_UNMISTAKABLE = re.compile(r"(?=.*\d).{10}|.{16}", re.DOTALL)
_VALUE = r"""(?!\$\{|\[REDACTED\])[^\s&,;"']+"""
_CHALLENGE = r"(?:realm|scope|error\w{0,12}|resource\w{0,9}|authorization_uri)="
"""After "Bearer", these ask for a token."""
_SHAPES = re.compile(
    rf"""
      (?P<bearer> \bBearer \s+ (?!{_CHALLENGE}) | \bAuthorization["']?:\s*["']?Basic \s+ ) {_VALUE}
    | (?P<named> (?:token|key|password|passwd|secret) = ["']? ) {_VALUE}
    | (?P<quoted> (?:token|api_?key|password|secret) \\?["'] \s{{0,4}} : \s{{0,4}} \\?["'] )
        (?!\$\{{|\[REDACTED\]) (?: [^"'\\\n] | \\(?!["']) )+
    | (?P<userinfo> :// [^\s/:@]{{0,200}} : ) (?!\$\{{) [^\s/@]{{1,500}} (?=@)
    | (?<![a-z0-9]) (?-i: gh[pousr]_ | github_pat_ | sk- | xox[abprs]- ) [\w-]+
    """,
    re.IGNORECASE | re.VERBOSE,
)


class Redactor:
    """Masks what looks like a credential, and every secret that it has been told."""

    def __init__(self) -> None:
        self._known: tuple[str, ...] = ()
        self._unmistakable: tuple[str, ...] = ()

    def learn(self, secret: str, *, doubtful: bool = False) -> None:
        """`doubtful` is for a value that may be a mere setting."""
        if not doubtful and _UNMISTAKABLE.match(secret) and secret not in self._unmistakable:
            self._unmistakable = tuple(sorted((*self._unmistakable, secret), key=len, reverse=True))
        spellings = _spellings(secret)
        # Logs are redacted a line at a time, so each line of a key file counts too.
        spellings.update(line.strip() for line in secret.splitlines() if len(line.strip()) > 12)
        known = {*self._known, *(each for each in spellings if len(each) >= _SHORTEST_SECRET)}
        self._known = tuple(sorted(known, key=len, reverse=True))

    def forget(self, secret: str) -> None:
        """For a token that has long been replaced."""
        spellings = _spellings(secret)
        self._known = tuple(each for each in self._known if each not in spellings)
        self._unmistakable = tuple(each for each in self._unmistakable if each != secret)

    def __call__(self, text: str) -> str:
        text = _without(self._known, text)
        return _SHAPES.sub(_mask, text) if len(text) <= _WINDOW else _masked_in_windows(text)

    def known(self, text: str) -> str:
        """For text that must keep its meaning, where a password like "postgres" is also a word."""
        return _without(self._unmistakable, text)

    def excerpt(self, value: Any, characters: int) -> str:
        """The start of a JSON value as redacted text."""
        if is_large(value):  # Keep as much as `beginning` may look at.
            value = start_of(value, _SEEN_PER_SHOWN * characters + sum(map(len, self._known)) + 1)
        return self.beginning(msgspec.json.encode(value).decode(errors="ignore"), characters)

    def beginning(self, text: str, characters: int) -> str:
        """The redacted start of a text of any size. A plain cut could leave half a secret."""
        end = _SEEN_PER_SHOWN * characters
        for secret in self._known if len(text) > end else ():
            reach = len(secret) - 1
            if (start := text.find(secret, max(0, end - reach), end + reach)) >= 0:
                end = start + len(secret)
        return self(text[:end])[:characters]

    def deep(self, value: Any, *, known_only: bool = False) -> Any:
        """Redact every string of a JSON value."""
        if known_only and not self._unmistakable:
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


def _spellings(secret: str) -> set[str]:
    """As a URL, JSON or Python's repr would write it, also inside JSON once more."""
    once = {json.dumps(secret, ensure_ascii=each)[1:-1] for each in (True, False)} | {
        repr(secret)[1:-1]
    }
    twice = {json.dumps(each, ensure_ascii=False)[1:-1] for each in once}
    return {secret, quote(secret, safe=""), quote_plus(secret), *once, *twice}


def _without(secrets: tuple[str, ...], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return text


def _masked_in_windows(text: str) -> str:
    """One search of megabytes would hold the interpreter's lock for seconds, even in a thread."""
    pieces, done, at = [], 0, 0
    while at < len(text):
        near = _SHAPES.search(text, at, at + _WINDOW + _LONGEST_LEAD)
        if near is None or near.start() >= at + _WINDOW:
            at += _WINDOW
        elif found := _SHAPES.match(text, near.start()):
            pieces += [text[done : found.start()], _mask(found)]
            done = at = found.end()
        else:
            at = near.start() + 1
    return "".join([*pieces, text[done:]])


def _mask(match: re.Match[str]) -> str:
    return (match[match.lastgroup] if match.lastgroup else "") + MASK
