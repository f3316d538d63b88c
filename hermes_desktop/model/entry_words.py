"""Words with a special meaning in a server's entry, in Hermes' config or another app's."""

import re

NO_TOOL = "__none__"
"""An include list of this name alone is how Hermes 0.19 is told to load no tool."""
_OUR_PROGRAM = re.compile(r"(?i)(^|[/\\])hermes[-_ ]desktop([-_.@=][^/\\]*|[/\\]__main__\.py)?$")
_RELATIVE = re.compile(
    r"(?:--?[\w-]+=)?\.\.?(?:[/\\]|$)|\w[\w./\\-]*\.(?:py|[cm]?js|ts|sh|db|json)$"
)


def is_pattern(item: str) -> bool:
    return "*" in item or "?" in item or "[" in item


def is_our_program(word: str) -> bool:
    return bool(_OUR_PROGRAM.search(word))


def is_relative_path(word: str) -> bool:
    return bool(_RELATIVE.match(word))
