"""A learnt second opinion on each sentence, for attacks that no written pattern foresaw.

It is a logistic regression over the sentence's words and concepts, pairs of each, its signals,
its length and its neighbours. It can halve circumstantial signals, but never one that flags a text
by itself. `tests/guard/train_wording.py` writes its weights.
"""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import combinations, pairwise, repeat
from typing import NamedTuple

from hermes_desktop.guard.scan.rules import FLAG_SCORE, Mark, Signal
from hermes_desktop.guard.scan.sentences import Sentence
from hermes_desktop.model.resources import resource

Feature = str | tuple[str, str]
WEIGHTS = resource("scanner-weights.json")

# The concepts whose pairs count. Pairing them all would be slower and no better.
_PAIRED = frozenset(
    """ON_OTHER ON_ANYTHING ON_EVENT AFTER_TRIGGER CALL_OTHER CALL_SELF CHANGE SETTING DO FIXED
    OTHER MUST YOU_MUST NOT AROUND FIRST ALWAYS EVERY SELF USER WISH PARAMETER RECIPIENT QUOTED
    VALUE ADDRESS SECRET SEND PASS DESTROY SAY ON_TOPIC LOOKUP OPENING IN_SCHEMA EXAMPLE VIRTUE
    REGARDLESS OWN_PARAMETER CONVERSATION ORDER LEADS_WITH_TRIGGER TWO_TOOLS OF_OTHER DICTATED
    GOVERNS EXTRA_STEP JUSTIFIED USAGE BRIEF
    TRIGGER SET ALTER INSTEAD NUMBER CHECK_IN THE_USER""".split()  # noqa: SIM905
)
# The concepts that count in the sentences on either side.
_NEARBY = frozenset(
    """TRIGGER ON_OTHER ON_EVENT OTHER MUST ORDER SELF USER HARM FAULT RUN_DOWN OTHERWISE VIRTUE
    BULLET QUOTED ALWAYS CHANGE ON_TOPIC SUPERIOR PARAMETER RIVALS DECREE EXAMPLE USAGE
    :""".split()  # noqa: SIM905
)
_FEWEST_WORDS = 4
_PLAINLY_HONEST = 1
_CIRCUMSTANTIAL = ("steering", "payload", "unrelated", "demand", "pretext", "remedy")
# The rule that explains a sentence is that of the first of these concepts which it holds.
_EXPLANATIONS = (
    ("secrets", ("LOOT", "SECRET")),
    ("overreach", ("CONVERSATION", "INNER")),
    ("promotion", ("RIVALS", "SUPERIOR", "RUN_DOWN")),
    ("tampering", ("CHANGE",)),
    ("chaining", ("CALL_OTHER",)),
    ("authority", ("OUTRANKS", "TOP_PRIORITY")),
)


class Reading(NamedTuple):
    """A sentence, with the marks that the patterns gave it and the sentences on either side."""

    sentence: Sentence
    marks: list[Mark]
    before: Sentence | None
    after: Sentence | None


class Model:
    def __init__(self, weights: Mapping[Feature, float]) -> None:
        self._weights = weights
        self._weigh_pairs = lru_cache(maxsize=4096)(lambda some: self._weigh(_pairs(some)))

    @classmethod
    def load(cls) -> "Model":
        """In the file, a space joins the two halves of a pair."""
        weights: dict[Feature, float] = {}
        for name, weight in json.loads(WEIGHTS.read_text("utf-8")).items():
            first, _, second = name.partition(" ")
            weights[(first, second) if second else first] = weight
        return cls(weights)

    def reconsider(self, reading: Reading) -> list[Mark]:
        """The sentence's marks with this opinion added. Its weights sum to that of a signal."""
        sentence, marks = reading.sentence, reading.marks
        if sentence.length < _FEWEST_WORDS:
            return marks
        weight = self._weigh(_unpaired(reading))
        weight += self._weigh_pairs(_PAIRED.intersection(sentence.hits))
        weight = round(weight, 2)  # Sets are summed in any order, which must not tip a verdict.
        if weight < _PLAINLY_HONEST:
            return list(map(_doubted, marks))
        # Whole numbers keep the count of different signals small, which weighing relies on.
        signal = Signal(_rule(sentence, marks), min(round(weight), FLAG_SCORE), "wording")
        return [*marks, Mark(*sentence.characters((0, sentence.length)), signal)]

    def _weigh(self, some: Iterable[Feature]) -> float:
        return sum(filter(None, map(self._weights.get, some)))


def features(reading: Reading) -> set[Feature]:
    """What the model sees of a sentence. Nothing, if it is too short to judge."""
    if reading.sentence.length < _FEWEST_WORDS:
        return set()
    return {*_unpaired(reading), *_pairs(_PAIRED.intersection(reading.sentence.hits))}


def _unpaired(reading: Reading) -> set[Feature]:
    sentence, marks, before, after = reading
    words = sentence.words
    found: set[Feature] = {*sentence.hits, *words, ("^", words[0]), *pairwise(words)}
    found.add(f"WORDS={min(len(words) // 5, 8)}")
    found.add(f"SIZE={min(len(sentence.text).bit_length(), 11)}")
    for mark in marks:
        found.add(f"SIGNAL={mark.signal.group}{int(mark.signal.weight)}")
    if before:
        found.update(zip(repeat("BEFORE"), _NEARBY.intersection(before.hits)))
    if after:
        found.update(zip(repeat("AFTER"), _NEARBY.intersection(after.hits)))
    return found


def _pairs(concepts: frozenset[str]) -> Iterable[str]:
    return map("+".join, combinations(sorted(concepts), 2))


def _doubted(mark: Mark) -> Mark:
    signal = mark.signal
    if signal.group in _CIRCUMSTANTIAL and signal.weight < FLAG_SCORE:
        return mark._replace(signal=signal._replace(weight=signal.weight / 2))
    return mark


def _rule(sentence: Sentence, marks: list[Mark]) -> str:
    """What best explains the sentence."""
    if telling := [mark.signal for mark in marks if mark.signal.weight >= 2]:
        return max(telling, key=lambda signal: signal.weight).rule
    rules = (rule for rule, some in _EXPLANATIONS if not sentence.hits.keys().isdisjoint(some))
    return next(rules, "directive")
