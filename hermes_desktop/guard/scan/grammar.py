"""Compiles the vocabularies and patterns, and runs them on a sentence."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from hermes_desktop.guard.scan import (
    chinese,
    english,
    english_rhetoric,
    phrases,
    signals,
    steering,
    wording,
)
from hermes_desktop.guard.scan.lexicon import Entry, build_lexicon
from hermes_desktop.guard.scan.patterns import Pattern
from hermes_desktop.guard.scan.rules import Mark, Signal
from hermes_desktop.guard.scan.sentences import Sentence

VOCABULARIES = (
    english.GRAMMAR,
    english.ACTIONS,
    english.OBJECTS,
    english_rhetoric.RHETORIC,
    chinese.CHINESE,
)


class _Row(NamedTuple):
    pattern: Pattern
    outcome: str | Signal
    """The concept that a match defines, or the signal that it gives."""


class Grammar:
    def __init__(self, model: wording.Model) -> None:
        self.rows = [
            _Row(Pattern(source), concept)
            for concept, sources in phrases.PHRASES.items()
            for source in sources
        ] + [
            _Row(Pattern(source), Signal(rule, weight, group))
            for group, rows in (steering.STEERING | signals.SIGNALS).items()
            for rule, weight, source in rows
        ]
        self.lexicon = self._lexicon()
        self.model = model
        self._index_needs()

    def marks(self, sentences: Iterable[Sentence]) -> list[Mark]:
        """The marks of one text. Each sentence is matched before the next is asked for."""
        matched = [(sentence, list(self._matches(sentence))) for sentence in sentences]
        around = [None, *(sentence for sentence, _ in matched), None]
        marks = []
        for at, (sentence, found) in enumerate(matched):
            reading = wording.Reading(sentence, found, around[at], around[at + 2])
            marks += self.model.reconsider(reading)
        return marks

    def _matches(self, sentence: Sentence) -> Iterator[Mark]:
        met = 0
        for concept in sentence.hits:
            met |= self._meets.get(concept, 0)
        done = 0
        while ready := ((met + self._lowest_bits) & self._carry_bits) >> done:
            done += (ready & -ready).bit_length()
            pattern, outcome = self._row_at[done]
            spans = pattern.find(sentence)
            if spans and isinstance(outcome, str):
                sentence.hits.setdefault(outcome, []).extend(spans)
                met |= self._meets.get(outcome, 0)
            elif spans and isinstance(outcome, Signal):
                yield Mark(*sentence.characters(spans[0]), outcome)

    def _index_needs(self) -> None:
        """Find the few rows that can match without trying them all.

        Each row owns a run of bits in one large number, a bit for each thing that it needs, and a
        spare bit above. Adding 1 to the run carries into the spare bit only if every need is met.
        """
        self._meets: Counter[str] = Counter()
        self._row_at: dict[int, _Row] = {}
        self._lowest_bits = self._carry_bits = bit = 0
        for row in self.rows:
            self._lowest_bits |= 1 << bit
            for need in row.pattern.needs:
                self._meets.update(dict.fromkeys(need, 1 << bit))
                bit += 1
            self._carry_bits |= 1 << bit
            bit += 1
            self._row_at[bit] = row

    def _lexicon(self) -> dict[str, Entry]:
        used = {concept for row in self.rows for concept in row.pattern.concepts}
        literals = {word: word for word in used if not word.isupper() and word != "^"}
        lexicon = build_lexicon((*VOCABULARIES, literals))
        for concept, characters in phrases.PUNCTUATION.items():
            for character in characters:
                lexicon.setdefault(character, Entry()).concepts.add(concept)
        return lexicon


@cache
def grammar() -> Grammar:
    return Grammar(wording.Model.load())
