"""Telling our own entries from other servers."""

from hermes_desktop.model.entry_words import is_our_program


def runs_us(entry: object) -> bool:
    """Whether this entry runs our relay or our bridge, however it is wrapped."""
    if not isinstance(entry, dict):
        return False
    arguments = entry.get("args")
    words = [entry.get("command"), *(arguments if isinstance(arguments, list) else ())]
    verb = next((at for at, word in enumerate(words) if word in ("connect", "serve")), 0)
    return any(is_our_program(str(word)) for word in words[:verb])
