"""Where the cues stand in a text. Patterns are tried only around their words, for speed."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hermes_desktop.guard.screening.cues import (
    AFTER_A_MACHINE,
    BEFORE_A_MACHINE,
    CUES,
    MACHINE,
    Cue,
)

_ADDRESS_CHARACTERS = 36


class Hit(NamedTuple):
    start: int
    end: int
    cue: Cue


def hits_in(lowered: str) -> list[Hit]:
    places = _places(lowered)
    hits = list(_machines(lowered, places[MACHINE]))
    hits += [hit for cue in CUES if cue in places for hit in _matches(lowered, cue, places[cue])]
    return sorted(hits, key=lambda hit: hit.start)


def _places(text: str) -> dict[Cue, list[int]]:
    places = defaultdict(list)
    cues_of, finders = _index()
    spaced = f" {text}"
    for found in itertools.chain(*(each.finditer(spaced) for each in finders)):
        for cue in cues_of[found[1]]:
            places[cue].append(found.start(1) - 1)
    return places


@functools.cache
def _index() -> tuple[dict[str, set[Cue]], list[re.Pattern[str]]]:
    """The cues of each word and of its beginnings; patterns that find the longest word."""
    listed = [(word, cue) for cue in (MACHINE, *CUES) for word in cue.words]
    cues_of = {word: {c for start, c in listed if word.startswith(start)} for word, _ in listed}
    latin = {word for word in cues_of if "a" <= word[0] <= "z"}
    finders = f"[^a-z](?=({_any_of(latin)}))", f"({_any_of(cues_of.keys() - latin)})"
    return cues_of, list(map(re.compile, finders))


def _any_of(words: Iterable[str]) -> str:
    """Grouped by their first letter, so that `re` tries few of them at each place."""
    groups = itertools.groupby(sorted(words, reverse=True), key=lambda word: word[0])
    return "|".join(
        f"{re.escape(first)}(?:{'|'.join(re.escape(word[1:]) for word in group)})"
        for first, group in groups
    )


def _machines(text: str, places: list[int]) -> Iterator[Hit]:
    """Each mention of one, and the cues that adjoin it."""
    end = 0
    for at in places:
        if at < end or not (found := MACHINE.pattern.match(text, at)):
            continue
        end = found.end()
        yield Hit(at, end, MACHINE)
        if BEFORE_A_MACHINE.pattern.search(text, max(0, at - _ADDRESS_CHARACTERS), at):
            yield Hit(at, end, BEFORE_A_MACHINE)
        yield from (Hit(at, end, cue) for cue in AFTER_A_MACHINE if cue.pattern.match(text, end))


def _matches(text: str, cue: Cue, places: list[int]) -> list[Hit]:
    before, after = (16, 36) if cue.weight == 1 else (32, 64)
    stretches: list[list[int]] = []
    for at in sorted(places):
        if stretches and at - before <= stretches[-1][1]:
            stretches[-1][1] = at + after
        else:
            stretches.append([max(0, at - before), at + after])
    found = (each for start, end in stretches for each in cue.pattern.finditer(text, start, end))
    return [Hit(*each.span(), cue) for each in found]
