"""Telling our own entries from other servers."""

import re

_PROGRAM = re.compile(r"(?i)(^|[/\\])hermes[-_ ]desktop([-_.@=][^/\\]*|[/\\]__main__\.py)?$")


def runs_us(entry: object) -> bool:
    """Whether this entry runs our relay or our bridge, however it is wrapped."""
    if not isinstance(entry, dict):
        return False
    arguments = entry.get("args")
    words = [entry.get("command"), *(arguments if isinstance(arguments, list) else ())]
    verb = next((at for at, word in enumerate(words) if word in ("connect", "serve")), 0)
    return any(_PROGRAM.search(str(word)) for word in words[:verb])
