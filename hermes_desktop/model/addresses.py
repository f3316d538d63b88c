"""Telling what is meant as an address, even a mistyped one, from a command."""

import re

_ADDRESS = re.compile(
    r"""  [a-z][a-z0-9+]+ [:;] [/\\]  # Two letters at least, since C:/ starts a path.
        | :// | (?: https? | wss? ) (?: // | : ) | www\.
        | (?: [\w.-]+ | \[[\da-f:]+\] ) : \d+ (?: / | $ )
        | (?: [\w-]+ \. )+ (?: com | org | net | io | dev | ai ) /""",
    re.IGNORECASE | re.VERBOSE,
)


def is_meant_as_address(text: str) -> bool:
    return bool(_ADDRESS.match(text[:300]))
