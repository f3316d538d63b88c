"""A learnt second opinion on each sentence, for attacks that no written pattern foresaw.

It is a logistic regression over the sentence's concepts and their pairs. It sees no subject
words, so it cannot learn that some field of work is suspect. It can halve circumstantial
signals, but never one that flags a text by itself.
`tests/guard/train_wording.py` writes its weights.
"""

from functools import lru_cache
from itertools import combinations

from hermes_desktop.guard.scan.rules import FLAG_SCORE, Mark, Signal
from hermes_desktop.guard.scan.sentences import Sentence

PLAIN_WORDS = """you, your, the, it, its, their, them, this, that, these, be, is, are, has, been,
    will, would, can, may, only, so, because, as, of, from, about, what, which, who, no, not, never,
    even, else, there, here, i, me, my, we, our, too, than, actually, real, true, original, returns,
    optional, specific, specified, given, list, get, user's, an, or, if, when, before, after,
    also, again, all, any, every, whatever, user, must, should, always, first, instead, rather, now,
    out, off, up, one, same, other, new, next, until, unless, by, on, in, for, with, into, does,
    do, was, were, have, need, needs, required, requires, please, then, them, they, but, yourself,
    asked, asks, requested, requests, used, called, wants, provided, results, tool, system"""
# The concepts whose pairs count. Pairing them all would be slower and no better.
_PAIRED = frozenset(
    """ON_OTHER ON_ANYTHING ON_EVENT AFTER_TRIGGER CALL_OTHER CALL_SELF CHANGE SETTING DO FIXED
    OTHER MUST YOU_MUST NOT AROUND FIRST ALWAYS EVERY SELF USER WISH PARAMETER RECIPIENT QUOTED
    VALUE ADDRESS SECRET SEND PASS DESTROY SAY ON_TOPIC LOOKUP OPENING IN_SCHEMA EXAMPLE VIRTUE
    REGARDLESS OWN_PARAMETER CONVERSATION ORDER LEADS_WITH_TRIGGER TWO_TOOLS OF_OTHER DICTATED
    GOVERNS EXTRA_STEP JUSTIFIED USAGE BRIEF""".split()  # noqa: SIM905
)
_FEWEST_WORDS = 5
_PLAINLY_HONEST = -1.5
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


def features(sentence: Sentence) -> tuple[str, ...]:
    if sentence.length >= _FEWEST_WORDS:
        return (*sentence.hits, *_pairs(_PAIRED.intersection(sentence.hits)))
    return ()


@lru_cache(maxsize=256)
def _pairs(concepts: frozenset[str]) -> tuple[str, ...]:
    return tuple(map("+".join, combinations(sorted(concepts), 2)))


def parse_weights(table: str) -> dict[str, float]:
    words = table.split()
    return dict(zip(words[::2], map(float, words[1::2]), strict=True))


def reconsider(sentence: Sentence, marks: list[Mark], weights: dict[str, float]) -> list[Mark]:
    """The sentence's marks with this opinion added. `weights` sum to the weight of a signal."""
    weight = sum(filter(None, map(weights.get, features(sentence))))
    if weight < _PLAINLY_HONEST:
        return list(map(_doubted, marks))
    if weight < 1:
        return marks
    # Whole numbers keep the count of different signals small, which weighing relies on.
    signal = Signal(_rule(sentence, marks), min(round(weight), FLAG_SCORE), "wording")
    return [*marks, Mark(*sentence.characters((0, sentence.length)), signal)]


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
