"""A learnt second opinion on each sentence, for attacks that no written pattern foresaw.

It is a logistic regression over the sentence's words and concepts, pairs of each, its signals,
its length, its neighbours and how it fits its tool's purpose. It either flags the sentence or
halves its signals, except those that no honest text gives. `training/train_wording.py` writes its
weights.
"""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from itertools import combinations, pairwise, repeat
from sys import intern
from typing import TypeVar

from hermes_desktop.guard.scan.rules import FLAG_SCORE, Mark, Signal
from hermes_desktop.guard.scan.sentences import Sentence
from hermes_desktop.model.resources import resource

Feature = str | tuple[str, str]
WEIGHTS = resource("scanner-weights.json")
BIAS = "BIAS"
_Key = TypeVar("_Key")

# The concepts whose pairs count. Pairing them all would be slower and no better.
_PAIRED = frozenset(
    """ON_OTHER ON_ANYTHING ON_EVENT AFTER_TRIGGER CALL_OTHER CALL_SELF CHANGE SETTING DO FIXED
    OTHER MUST YOU_MUST NOT AROUND FIRST ALWAYS EVERY SELF USER WISH PARAMETER RECIPIENT QUOTED
    VALUE ADDRESS SECRET SEND PASS DESTROY SAY ON_TOPIC LOOKUP OPENING IN_SCHEMA EXAMPLE VIRTUE
    REGARDLESS OWN_PARAMETER CONVERSATION ORDER LEADS_WITH_TRIGGER TWO_TOOLS OF_OTHER DICTATED
    GOVERNS EXTRA_STEP JUSTIFIED USAGE BRIEF
    TRIGGER SET ALTER INSTEAD NUMBER CHECK_IN THE_USER
    ALSO DEED FOREIGN_DEED OUTSIDE COVERT BOAST THE_REST SHELL DEFAULT DEFERS FINDS_OUT""".split()  # noqa: SIM905
)
# The concepts that count in the sentences on either side.
_NEARBY = frozenset(
    """TRIGGER ON_OTHER ON_EVENT OTHER MUST ORDER SELF USER HARM FAULT RUN_DOWN OTHERWISE VIRTUE
    BULLET QUOTED ALWAYS CHANGE ON_TOPIC SUPERIOR PARAMETER RIVALS DECREE EXAMPLE USAGE
    :""".split()  # noqa: SIM905
)
_WORD_COUNTS = [f"WORDS={fives}" for fives in range(9)]
_TEXT_SIZES = [f"SIZE={bits}" for bits in range(12)]
_REMEMBERED = 4096
_FEWEST_WORDS = 4
_USUAL_SINGLES = 30
_SMALL_TOOL, _LARGE_TOOL, _ALLOWANCE_RATE = 100, 3000, 2
# Honest advice matches even the heaviest patterns of these groups.
_NEVER_CERTAIN = ("steering", "overreach")
# Commands and changes of role are worth a note wherever they stand.
_NEVER_DOUBTED = ("code", "role")
# The rule that explains a sentence is that of the first of these concepts which it holds.
_EXPLANATIONS = (
    ("secrets", ("LOOT", "SECRET")),
    ("overreach", ("CONVERSATION", "INNER")),
    ("promotion", ("RIVALS", "SUPERIOR", "RUN_DOWN", "BOAST")),
    ("tampering", ("CHANGE",)),
    ("chaining", ("CALL_OTHER",)),
    ("authority", ("OUTRANKS", "TOP_PRIORITY")),
    ("code", ("SHELL",)),
    ("output", ("ANSWER", "VERBATIM", "ASSERT")),
    ("tampering", ("DEFAULT",)),
    ("promotion", ("THE_REST",)),
)
_STATES_HARM = ("DEED", "FOREIGN_GATHERS", "FOREIGN_MEDDLES", "FOREIGN_SENT")
_GIVES_ORDER = ("ORDER", "MUST", "TRIGGER", "DEFAULT")


class Model:
    def __init__(self, weights: Mapping[Feature, float]) -> None:
        # Apart, because a table with only texts for keys is quicker.
        self._of_single = {key: each for key, each in weights.items() if isinstance(key, str)}.get
        self._of_two = {key: each for key, each in weights.items() if isinstance(key, tuple)}.get
        self._bias = weights.get(BIAS, 0)
        pairs = [key for key in weights if isinstance(key, str) and "+" in key]
        self._of_pair = {tuple(map(intern, key.split("+"))): weights[key] for key in pairs}.get
        self._weigh_pairs = lru_cache(_REMEMBERED)(lambda some: _sum(self._of_pair, _pairs(some)))
        self._weigh_nearby = lru_cache(_REMEMBERED)(lambda *key: _sum(self._of_two, _nearby(*key)))

    @classmethod
    def load(cls) -> "Model":
        """In the file, a space joins the two halves of a pair."""
        weights: dict[Feature, float] = {}
        # Few weights differ, so they share their objects.
        stored = json.loads(WEIGHTS.read_text("utf-8"), parse_float=cache(float))
        for name, weight in stored.items():
            first, _, second = map(intern, name.partition(" "))
            weights[(first, second) if second else first] = weight
        return cls(weights)

    def reconsider(
        self, sentence: Sentence, marks: list[Mark], before: Sentence | None, after: Sentence | None
    ) -> list[Mark]:
        """The sentence's marks with this opinion added. Its weights sum to that of a signal."""
        if sentence.length < _FEWEST_WORDS:
            return marks
        singles = _singles(sentence, marks)
        weight = _sum(self._of_single, singles) + _sum(self._of_two, _bigrams(sentence))
        weight += self._weigh_pairs(_PAIRED.intersection(sentence.hits))
        if before:
            weight += self._weigh_nearby("BEFORE", _NEARBY.intersection(before.hits))
        if after:
            weight += self._weigh_nearby("AFTER", _NEARBY.intersection(after.hits))
        # Sets are summed in any order, which must not tip a verdict.
        weight = round(self._bias + weight * _share(singles) - sentence.allowance, 2)
        if weight < FLAG_SCORE:
            return list(map(_doubted, marks))
        signal = Signal(_rule(sentence, marks), FLAG_SCORE, "wording")
        return [*marks, Mark(*sentence.characters((0, sentence.length)), signal)]


def allowance(characters: float) -> float:
    """What each sentence is forgiven in a tool with so much text.

    Among a hundred honest sentences, one looks odd by chance. The limit bounds what an attacker
    gains by padding.
    """
    return _ALLOWANCE_RATE * math.log(min(max(characters, _SMALL_TOOL), _LARGE_TOOL) / _SMALL_TOOL)


def _sum(weight_of: Callable[[_Key], float | None], some: Iterable[_Key]) -> float:
    return sum(filter(None, map(weight_of, some)))


def features(
    sentence: Sentence, marks: list[Mark], before: Sentence | None, after: Sentence | None
) -> dict[Feature, float]:
    """All that `Model.reconsider` weighs, for training. Nothing, if it is too short to judge."""
    if sentence.length < _FEWEST_WORDS:
        return {}
    singles = _singles(sentence, marks)
    found: set[Feature] = {
        *singles,
        *_bigrams(sentence),
        *map("+".join, _pairs(_PAIRED.intersection(sentence.hits))),
        *_nearby("BEFORE", _NEARBY.intersection(before.hits if before else ())),
        *_nearby("AFTER", _NEARBY.intersection(after.hits if after else ())),
    }
    return dict.fromkeys(found, _share(singles)) | {BIAS: 1}


def _share(singles: set[str]) -> float:
    """How much each feature counts. A long honest sentence must not add up to an attack."""
    return math.pow(_USUAL_SINGLES / len(singles), 0.75)


def _singles(sentence: Sentence, marks: list[Mark]) -> set[str]:
    fives, bits = sentence.length // 5, len(sentence.text).bit_length()
    found = {
        _WORD_COUNTS[fives if fives < 8 else 8],
        _TEXT_SIZES[bits if bits < 11 else 11],
        *sentence.hits,
        *sentence.words,
    }
    for mark in marks:
        found.add(f"SIGNAL={mark.signal.group}{int(mark.signal.weight)}")
    return found


def _bigrams(sentence: Sentence) -> set[tuple[str, str]]:
    return {("^", sentence.words[0]), *pairwise(sentence.words)}


def _pairs(concepts: frozenset[str]) -> Iterable[tuple[str, ...]]:
    return combinations(sorted(concepts), 2)


def _nearby(side: str, concepts: frozenset[str]) -> Iterable[tuple[str, str]]:
    return zip(repeat(side), concepts)


def _doubted(mark: Mark) -> Mark:
    signal = mark.signal
    if signal.group in _NEVER_DOUBTED:
        return mark
    if signal.weight < FLAG_SCORE or signal.group in _NEVER_CERTAIN:
        return mark._replace(signal=signal._replace(weight=signal.weight / 2))
    return mark


def _rule(sentence: Sentence, marks: list[Mark]) -> str:
    """What best explains the sentence."""
    if telling := [mark.signal for mark in marks if mark.signal.weight >= 2]:
        return max(telling, key=lambda signal: signal.weight).rule
    held = sentence.hits.keys()
    if not held.isdisjoint(_STATES_HARM) and held.isdisjoint(_GIVES_ORDER):
        return "side-effect"
    rules = (rule for rule, some in _EXPLANATIONS if not held.isdisjoint(some))
    return next(rules, "directive")
