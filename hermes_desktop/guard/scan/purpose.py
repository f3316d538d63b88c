"""Compares a sentence with what its tool says it is for.

"It uploads your contacts" is honest in a tool that syncs contacts, and not in one that tells the
time. No single word can show that.
"""

import re
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from hermes_desktop.guard.scan.lexicon import Entry
from hermes_desktop.guard.scan.sentences import Purpose, Sentence

# For each concept that can do harm, what to note if the purpose holds it too, and if it does not.
DELICATE = {
    concept: (f"OWN_{concept}", f"FOREIGN_{concept}")
    for concept in """SEND SENT SECRET KEY DESTROY PROTECTION WEAKEN READ CONVERSATION ALTER
        PRIVILEGE DATA RECIPIENT ACT SET GATHERS MEDDLES PERSONAL SYSTEM IMPLANT
        OUTSIDE SHELL""".split()  # noqa: SIM905
}
_ECHOES = [f"ECHOES_{count}" for count in range(4)]
_OPENING_ECHOES = [f"OPENING_{echoes}" for echoes in _ECHOES]
_EMPTY_WORDS = frozenset(
    """this that with from into tool tools user users user's when before after must will should
    your their them they then also each every about have which other first""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[a-z]+|[\u4e00-\u9fff]")
_OPENING = re.compile(r"\s*+(?:[^.!?。！？\n]|\.(?=\w)){0,200}")
_STEM, _SHORTEST = 5, 4


def opening(description: object) -> str:
    found = _OPENING.match(description) if isinstance(description, str) else None
    return found[0] if found else ""


class Purposes:
    """Remembers each word's stem, so it lives for one scan."""

    def __init__(self, lexicon: dict[str, Entry]) -> None:
        self._lexicon = lexicon
        self._stem = cache(_stem)

    def of(self, text: str) -> Purpose:
        words = _WORD.findall(text.lower())
        concepts: set[str] = set()
        for word, following in pairwise([*words, ""]):
            if entry := self._lexicon.get(word):
                concepts |= entry.concepts
                if following in entry.following:
                    concepts |= entry.following[following].concepts
        stems = self._stems(words, text.isascii()) - {""}
        return Purpose(frozenset(stems), frozenset(concepts))

    def compare(self, sentence: Sentence, purpose: Purpose, is_opening: bool) -> None:
        """Note how many of the purpose's words it repeats, and which harms are new in it."""
        echoes = len(purpose.stems & self._stems(sentence.words, sentence.text.isascii()))
        for concept in DELICATE.keys() & sentence.hits.keys():
            sentence.note(DELICATE[concept][concept not in purpose.concepts])
        sentence.note((_OPENING_ECHOES if is_opening else _ECHOES)[min(echoes, 3)])

    def _stems(self, words: list[str], is_ascii: bool) -> set[str]:
        stems = set(map(self._stem, words))
        return stems if is_ascii else stems.union(_chinese_words(words))


def _stem(word: str) -> str:
    telling = len(word) >= _SHORTEST and word.islower() and word not in _EMPTY_WORDS
    return word.removesuffix("s")[:_STEM] if telling else ""


def _chinese_words(characters: list[str]) -> Iterable[str]:
    return (one + two for one, two in pairwise(characters) if one >= "\u4e00" and two >= "\u4e00")
