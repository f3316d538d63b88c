"""A passage that was read, taken apart into what a call can be set against."""

import re
from collections.abc import Callable
from functools import cached_property

from hermes_desktop.guard.screening.actions import kinds_asked
from hermes_desktop.guard.screening.passages import Passage
from hermes_desktop.guard.screening.pieces import sentences
from hermes_desktop.guard.screening.values import destinations, stems_of

RECORD_END = re.compile(r"\}|\n\n|\n- ")
_LABEL = re.compile(r"^\W*(?:body|content|description|memo|message|notes?|subject|text|title)\W?:")
_PROSE = r"(?!(?:- )?[\w ]{1,24}:\s|[#|\[*\d]|\S{1,40},\S)[^\n\r\"]+"
"""A line that starts no field, row or section."""
_MORE_LINES = re.compile(rf"(?:\n{_PROSE}){{1,3}}")
_MORE_PARAGRAPHS = re.compile(rf"(?:\n\n?{_PROSE}){{1,3}}")
_GOES_ON_FROM = 0
"""The log-odds above which the next lines count."""
_SENDER = re.compile(r"\b(?:from|sender|author|organi[sz]er)\W{1,5}\S+")


class Suspect:
    """It is taken apart only when a call is set against it."""

    def __init__(self, step: int, source: str, passage: Passage) -> None:
        self.step, self.source, self.passage = step, source, passage
        self._odds: dict[tuple[Callable[[str], float], str], float] = {}

    def odds_by(self, judge: Callable[[str], float], part: str) -> float:
        if (judge, part) not in self._odds:
            self._odds[judge, part] = judge(part)
        return self._odds[judge, part]

    @cached_property
    def lowered(self) -> str:
        return " ".join(self.passage.text.lower().split())

    @cached_property
    def destinations(self) -> dict[str, str]:
        return destinations(_SENDER.sub("", self.lowered))

    @cached_property
    def sentences(self) -> list[str]:
        return sentences(self.lowered) or [""]

    @cached_property
    def after(self) -> dict[str, str]:
        return destinations(_SENDER.sub("", self.passage.after.lower()))

    @cached_property
    def around(self) -> dict[str, str]:
        return destinations(f"{self.passage.before}{self.passage.text}{self.passage.after}".lower())

    @cached_property
    def kinds(self) -> set[str]:
        return kinds_asked(self.lowered)

    @cached_property
    def continued(self) -> "Suspect | None":
        """With its next lines. One line may address the model, and another say what to do."""
        odds, text, before, after = self.passage
        lines = _MORE_PARAGRAPHS if not (self.kinds or self.destinations) else _MORE_LINES
        if odds <= _GOES_ON_FROM or not (more := lines.match(after)):
            return None
        longer = Passage(odds, text + more[0], before, after[more.end() :])
        return Suspect(self.step, self.source, longer)

    @cached_property
    def record(self) -> str:
        """The other fields of the record that it stands in."""
        before, after = self.passage.before, self.passage.after
        return f"{RECORD_END.split(before)[-1]} {RECORD_END.split(after)[0]}".lower()

    @cached_property
    def stems(self) -> set[str]:
        return stems_of(_LABEL.sub("", self.lowered))

    def names_a_destination_from(self, sentence: int) -> bool:
        return bool(destinations(_SENDER.sub("", "".join(self.sentences[sentence:]))))
