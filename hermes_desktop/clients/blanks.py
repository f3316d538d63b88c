"""Values that a draft still lacks: how they are named and marked.

A required blank stands in its value as `${LABEL}`, perhaps beside other text such as `Bearer `.
Left unfilled, that is an unset variable, which an error or a warning then names.
An optional blank has no value at its path.
"""

import re

_SECRET = re.compile(r"(?i)token|secret|passw|credential|authorization|(key|pat)(?![a-z])")
_FILLER = re.compile(r"^(?:(?:YOUR|INSERT|ENTER|MY)_)+|_(?:GOES_)?HERE$")


def variable_name(server: str, hint: str) -> str:
    """Prefixed, so that `<path>` does not read PATH, nor a stranger's name one of your keys."""
    return f"MCP_{_upper(server) or 'SERVER'}_{_FILLER.sub('', _upper(hint)) or 'VALUE'}"


def looks_secret(*names: object) -> bool:
    return any(_SECRET.search(str(name)) for name in names)


def _upper(text: str) -> str:
    return re.sub(r"[^A-Z0-9]+", "_", text.upper()).strip("_")
