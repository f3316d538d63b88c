"""The options in the arguments of an entry that runs our relay, and a notice for it."""

HERMES_AGENT = "hermes"
CAUTION = "hermes-desktop/caution"
"""Tells a relay that its agent has read something suspect. It says so to the next service."""


def option_words(arguments: object, option: str) -> list[str]:
    """The option and its value as typed, in one word or two. Empty if it has no value."""
    words = list(map(str, arguments)) if isinstance(arguments, list | tuple) else []
    for at, word in reversed(list(enumerate(words))):
        name, equals, value = word.partition("=")
        if name == option:
            value = value if equals else "".join(words[at + 1 : at + 2])
            if not value.strip() or (not equals and value.startswith("-")):
                return []
            return [word] if equals else [word, value]
    return []


def option_value(arguments: object, option: str) -> str | None:
    words = option_words(arguments, option)
    return words[-1].removeprefix(f"{option}=") if words else None
