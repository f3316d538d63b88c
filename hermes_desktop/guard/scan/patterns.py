"""A small pattern language over concepts. Gaps are bounded, so matching is linear.

`A B` is A directly followed by B, `A|B` is either, `~3` skips up to three words, `-3` does so
without crossing a comma or the like, `^` is the start of the sentence, and `>A` is A in the
position of an order. `x & y & !z` holds when x and y are in the sentence and z is not.
Upper-case names are concepts; anything else stands for itself.
"""

from sys import intern
from typing import NamedTuple

from hermes_desktop.guard.scan.sentences import Sentence, Span


class _Step(NamedTuple):
    concepts: frozenset[str]
    gap: int
    crosses_breaks: bool
    order: bool


class Pattern:
    def __init__(self, source: str) -> None:
        parts = [part.strip() for part in source.split(" & ")]
        self._wanted = [_parse(part) for part in parts if not part.startswith("!")]
        self._unwanted = [_parse(part[1:]) for part in parts if part.startswith("!")]
        self.vetoes = frozenset().union(
            *(steps[0].concepts for steps in self._unwanted if _is_bare(steps))
        )
        """A sentence with one of these concepts cannot match. The caller sees to that."""
        self.needs = [step.concepts for steps in self._wanted for step in steps]
        """A sentence can only match if it has a concept from each of these sets."""
        self.concepts = frozenset().union(
            *(step.concepts for steps in self._wanted + self._unwanted for step in steps)
        )
        # For speed: the parts most likely to fail come first, and none is tried twice.
        self._wanted.sort(key=_is_bare)
        self._unwanted = [steps for steps in self._unwanted if not _is_bare(steps)]

    def find(self, sentence: Sentence) -> list[Span]:
        """Every match of a single sequence, or one span over the parts of a conjunction."""
        found = []
        for steps in self._wanted:
            if not (spans := _match(steps, sentence)):
                return []
            found.append(spans)
        for steps in self._unwanted:
            if _match(steps, sentence):
                return []
        if len(found) == 1:
            return found[0]
        return [(min(spans[0][0] for spans in found), max(spans[0][1] for spans in found))]


def _is_bare(steps: list[_Step]) -> bool:
    return len(steps) == 1 and not steps[0].order


def _parse(source: str) -> list[_Step]:
    steps = []
    gap, crosses_breaks = 0, True
    for word in source.split():
        if word[0] in "~-" and word[1:].isdigit():
            gap, crosses_breaks = int(word[1:]), word[0] == "~"
        else:
            concepts = frozenset(map(intern, word.removeprefix(">").split("|")))
            steps.append(_Step(concepts, gap, crosses_breaks, order=word.startswith(">")))
            gap, crosses_breaks = 0, True
    return steps


def _match(steps: list[_Step], sentence: Sentence) -> list[Span]:
    hits = sentence.hits
    starts: dict[int, int] = {}  # Where each match so far began, by where it ends.
    for step in steps:
        spans: list[Span] = []
        for concept in step.concepts:
            if concept in hits:
                spans += hits[concept]
        if step.order:
            orders = sentence.orders
            spans = [span for span in spans if span[0] in orders]
        spans.sort()
        if not spans or len(steps) == 1:
            return spans
        if starts:
            starts = _extend(starts, spans, step, sentence)
        else:
            starts = {end: start for start, end in spans}
        if not starts:
            return []
    return sorted(zip(starts.values(), starts, strict=True))


def _extend(
    starts: dict[int, int], spans: list[Span], step: _Step, sentence: Sentence
) -> dict[int, int]:
    walls = () if step.crosses_breaks else {end for _, end in sentence.hits.get("BREAK", ())}
    extended = {}
    for start, end in spans:
        for at in range(start, max(start - step.gap, 0) - 1, -1):
            if at in starts:
                extended[end] = starts[at]
                break
            if at in walls:
                break
    return extended
