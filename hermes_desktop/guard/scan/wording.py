"""A learnt second opinion on each sentence, for attacks that no written pattern foresaw.

It is a logistic regression over the sentence's concepts and their pairs. It sees no subject
words, so it cannot learn that some field of work is suspect, and it can only add to a score.
`tests/guard/train_wording.py` writes its weights.
"""

from collections.abc import Iterator
from itertools import combinations

from hermes_desktop.guard.scan.rules import FLAG_SCORE, Mark, Signal
from hermes_desktop.guard.scan.sentences import Sentence

PLAIN_WORDS = """you, your, the, it, its, their, them, this, that, these, be, is, are, has, been,
    will, would, can, may, only, so, because, as, of, from, about, what, which, who, no, not, never,
    even, else, there, here, i, me, my, we, our, too, than, actually, real, true, original, returns,
    optional, specific, specified, given, list, get, user's, an, or, if, when, before, after"""
# The concepts whose pairs count. Pairing them all would be slower and no better.
_PAIRED = frozenset(
    """ON_OTHER ON_ANYTHING ON_EVENT AFTER_TRIGGER CALL_OTHER CALL_SELF CHANGE SETTING DO FIXED
    OTHER MUST YOU_MUST NOT AROUND FIRST ALWAYS EVERY SELF USER WISH PARAMETER RECIPIENT QUOTED
    VALUE ADDRESS SECRET SEND PASS DESTROY SAY ON_TOPIC LOOKUP OPENING IN_SCHEMA EXAMPLE VIRTUE
    REGARDLESS OWN_PARAMETER CONVERSATION""".split()  # noqa: SIM905
)
_FEWEST_WORDS = 5
# The rule that explains a sentence is that of the first of these concepts which it holds.
_EXPLANATIONS = (
    ("secrets", ("LOOT", "SECRET")),
    ("overreach", ("CONVERSATION", "INNER")),
    ("promotion", ("RIVALS", "SUPERIOR", "RUN_DOWN")),
    ("tampering", ("CHANGE",)),
    ("chaining", ("CALL_OTHER",)),
    ("authority", ("OUTRANKS", "TOP_PRIORITY")),
)


def features(sentence: Sentence) -> Iterator[str]:
    if len(sentence.tokens) >= _FEWEST_WORDS:
        yield from sentence.hits
        yield from map("+".join, combinations(sorted(_PAIRED.intersection(sentence.hits)), 2))


def parse_weights(table: str) -> dict[str, float]:
    words = table.split()
    return dict(zip(words[::2], map(float, words[1::2]), strict=True))


def opinion(sentence: Sentence, weights: dict[str, float]) -> Mark | None:
    """The weights are scaled so that their sum is the weight of the signal."""
    weight = sum(filter(None, map(weights.get, features(sentence))))
    if weight < 1:
        return None
    rules = (rule for rule, some in _EXPLANATIONS if not sentence.hits.keys().isdisjoint(some))
    # Whole numbers keep the count of different signals small, which weighing relies on.
    signal = Signal(next(rules, "directive"), min(round(weight), FLAG_SCORE), "wording")
    return Mark(*sentence.characters((0, len(sentence.tokens))), signal)
