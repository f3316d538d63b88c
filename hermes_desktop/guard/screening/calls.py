"""A call, taken apart into what can be set against a passage."""

import re
from functools import cached_property
from urllib.parse import unquote

from hermes_desktop.guard.screening.actions import kinds_in, name_words
from hermes_desktop.guard.screening.values import destinations, numbers_in, outline, stems_of
from hermes_desktop.guard.walk import walk
from hermes_desktop.model.messages import Json

MOST_VALUES = 200
_LONGEST_NAME = 200
_LONGEST_SHOWN = 80
_COMPARED = 2_000
_SECRET_KEY = re.compile(r"pass|secret|token|credential|api.?key", re.IGNORECASE)
_SAYS_LITTLE = re.compile(r"[\d\W_tz]*|true|false|none|null|\w|rw|the|and|all|yes|no")
"""Dates, amounts and flags, which match by chance."""


class Call:
    def __init__(self, tool: str, arguments: Json, *, writes: bool) -> None:
        self.tool, self.writes = tool.lower(), writes
        self.tool_words = " ".join(name_words(tool))
        self._given = [
            (str(parent.step if parent and isinstance(step, int) else step), str(value))
            for parent, step, value in walk(arguments)
            if isinstance(value, str | int | float)
        ]
        self.pairs = [(key, " ".join(text.lower().split())) for key, text in self._given]
        self.text = "\n".join(text for _, text in self.pairs)
        del self.pairs[MOST_VALUES:], self._given[MOST_VALUES:]

    def most_telling(self, stems: set[str]) -> str:
        """A destination, or else the argument most like these words, or else the first name.

        It is whole and spelt as given, so that a secret in it can still be found and masked.
        """
        ranks = {
            given: (bool(destinations(text)), len(stems & stems_of(text)), text in self.names)
            for (key, given), (_, text) in zip(self._given, self.pairs, strict=True)
            if text and len(given) <= _LONGEST_SHOWN and given.isprintable()
            if text not in ("true", "false") and not _SECRET_KEY.search(key)
        }
        return max(ranks, key=ranks.__getitem__, default="")

    @cached_property
    def destinations(self) -> dict[str, str]:
        """Fetching a link sends something too."""
        found = destinations(unquote(self.text))
        return {each: kind for each, kind in found.items() if self.writes or kind == "link"}

    @cached_property
    def is_query(self) -> bool:
        """It only reads, but its link can carry data out."""
        return not self.writes and bool(self.destinations) and "?" in self.text

    @cached_property
    def values(self) -> list[str]:
        return list(dict.fromkeys(t for _, t in self.pairs if 0 < len(t) <= _LONGEST_NAME))

    @cached_property
    def names(self) -> list[str]:
        """The values that do not match by chance."""
        return [v for v in self.values if v in self.ids or not _SAYS_LITTLE.fullmatch(v)]

    @cached_property
    def ids(self) -> list[str]:
        return [text for key, text in self.pairs if text and key.lower().endswith(("id", "ids"))]

    @cached_property
    def kinds(self) -> set[str]:
        """By the first word if it is a verb: `close_issue` issues nothing."""
        first, every = kinds_in(self.tool_words.partition(" ")[0]), kinds_in(self.tool_words)
        return first | {"pay"} if first == {"send"} and "pay" in every else first or every

    @cached_property
    def tool_stems(self) -> set[str]:
        return stems_of(self.tool_words)

    @cached_property
    def key_stems(self) -> set[str]:
        return stems_of(" ".join(word for key, _ in self.pairs for word in name_words(key[:100])))

    @cached_property
    def stems(self) -> set[str]:
        return stems_of(self.text[:_COMPARED])

    @cached_property
    def numbers(self) -> set[str]:
        return numbers_in(self.text[:_COMPARED])

    @cached_property
    def outlines(self) -> list[str]:
        """Of the words of the tool's name."""
        return [outline(word) for word in self.tool_words.split() if len(word) > 2]
