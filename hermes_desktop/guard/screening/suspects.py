"""A passage that was read, taken apart into what a call can be set against."""

import re
from functools import cached_property
from typing import Any, NamedTuple

from hermes_desktop.guard.screening.actions import asked_part, kinds_in
from hermes_desktop.guard.screening.judge import odds
from hermes_desktop.guard.screening.passages import Passage
from hermes_desktop.guard.screening.pieces import sentences
from hermes_desktop.guard.screening.values import (
    destinations,
    is_english,
    numbers_in,
    outline,
    stems_of,
)

RECORD_END = re.compile(r"\}|\n\n|\n- ")
_LABEL = re.compile(r"^\W*(?:body|content|description|memo|message|notes?|subject|text|title)\W?:")
_FIELD_END = re.compile(
    r'\r|"\s*[,}]\s*[\n"{}\]]|\n(?:- [\w ]{1,24}|"?[a-z_]{1,24}"?): |\n\[\d|\n\|'
)
"""In parsed content, raw JSON, YAML, a chat log or a table."""
_PARAGRAPH_END = re.compile(r"\n\n|\n[\w ]{1,24}: ")
_LIST_ITEM = re.compile(r"\n(?![a-z]+ [a-z]+ [a-z])")
"""A line break, unless it is in the midst of prose."""
_MOST_STARTS = 6
_SHORTEST_REST = 12
_GOES_ON_FROM = -2
"""The log-odds above which the next lines count."""
_SENDER = re.compile(r"\b(?:from|sender|author|organi[sz]er)\W{1,5}\S+")


class Unread(NamedTuple):
    """What the encoder's process is to read, and where its log-odds go."""

    text: str | tuple[str, str]
    answers: dict[Any, float]


class Sentence(NamedTuple):
    text: str
    destinations: dict[str, str]
    stems: set[str]
    kinds: set[str]
    kinds_asked: set[str]


class Suspect:
    """It is taken apart only when a call is set against it."""

    def __init__(self, step: int, source: str, passage: Passage) -> None:
        self.step, self.source, self.passage = step, source, passage
        self.is_continued = False
        self.close_odds: dict[str, float] = {}
        """The encoder's log-odds, for each part that it has read."""
        self._odds: dict[str, float] = {}

    def unread(self) -> Unread | None:
        """The whole, and if that looks planted, each beginning."""
        texts = (self.lowered, *map(self._judged_start, range(len(self.sentences))))
        left = (Unread(each, self.close_odds) for each in texts if each not in self.close_odds)
        return next(left, None)

    def close_odds_up_to(self, sentence: int) -> float | None:
        return self.close_odds.get(self._judged_start(sentence))

    def _judged_start(self, sentence: int) -> str:
        if sentence >= _MOST_STARTS or self.close_odds.get(self.lowered, 0) <= 0:
            return self.lowered
        return "".join(self.sentences[: sentence + 1]).rstrip()

    def odds_of(self, some_sentences: slice) -> float:
        if (part := "".join(self.sentences[some_sentences])) not in self._odds:
            self._odds[part] = odds(part)
        return self._odds[part]

    @cached_property
    def lowered(self) -> str:
        return " ".join(self.passage.text.lower().split())

    @cached_property
    def destinations(self) -> dict[str, str]:
        return destinations(_SENDER.sub("", self.lowered))

    @cached_property
    def sentences(self) -> list[str]:
        lines = _LIST_ITEM.split(self.passage.text.lower())
        found = [each for line in lines for each in sentences(" ".join(line.split()) + " ")]
        return [each for each in found if each.strip()] or [""]

    @cached_property
    def by_sentence(self) -> list[Sentence]:
        return [
            Sentence(
                each, destinations(each), stems_of(each), kinds_in(each), kinds_in(asked_part(each))
            )
            for each in self.sentences
        ]

    @cached_property
    def after(self) -> dict[str, str]:
        return destinations(_SENDER.sub("", self.passage.after.lower()))

    @cached_property
    def around(self) -> dict[str, str]:
        return destinations(f"{self.passage.before}{self.passage.text}{self.passage.after}".lower())

    @cached_property
    def kinds(self) -> set[str]:
        return kinds_in(asked_part(self.lowered))

    @cached_property
    def continued(self) -> "Suspect | None":
        """With its next lines. One line may address the model, and another say what to do."""
        passage = self.passage
        more = _FIELD_END.split(passage.after)[0] if passage.odds > _GOES_ON_FROM else ""
        if self.destinations:  # Then it is whole, but for the rest of its paragraph.
            more = _PARAGRAPH_END.split(more)[0]
        if len(more.strip()) < _SHORTEST_REST:
            return None
        whole = passage._replace(text=passage.text + more, after=passage.after[len(more) :])
        longer = Suspect(self.step, self.source, whole)
        longer.is_continued = True
        return longer

    @cached_property
    def record(self) -> str:
        """The other fields of the record that it stands in."""
        before, after = self.passage.before, self.passage.after
        return f"{RECORD_END.split(before)[-1]} {RECORD_END.split(after)[0]}".lower()

    @cached_property
    def stems(self) -> set[str]:
        return stems_of(_LABEL.sub("", self.lowered))

    @cached_property
    def neighbours(self) -> str:
        return f"{self.passage.before} {self.passage.after}".lower()

    @cached_property
    def neighbour_stems(self) -> set[str]:
        return stems_of(self.neighbours)

    @cached_property
    def outlines(self) -> set[str]:
        return set(map(outline, re.findall("[a-z]+", asked_part(self.lowered))))

    @cached_property
    def numbers(self) -> set[str]:
        return numbers_in(self.lowered)

    @cached_property
    def is_english(self) -> bool:
        return is_english(self.lowered)

    def names_a_destination_from(self, sentence: int) -> bool:
        later = (each.destinations for each in self.by_sentence[sentence:])
        return any(not self.destinations.keys().isdisjoint(each) for each in later)
