"""Compiles the vocabularies and patterns, and runs them on a sentence."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from hermes_desktop.guard.scan import (
    chinese,
    english,
    english_rhetoric,
    phrases,
    signals,
    statements,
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
    statements.ENGLISH,
    statements.CHINESE,
)
_BUILDING = threading.Lock()


class _Row(NamedTuple):
    pattern: Pattern
    outcome: str | Signal
    """The concept that a match defines, or the signal that it gives."""


class Grammar:
    def __init__(self, model: wording.Model) -> None:
        self.rows = [
            _Row(Pattern(source), concept)
            for concept, sources in (phrases.PHRASES | statements.PHRASES).items()
            for source in sources
        ] + [
            _Row(Pattern(source), Signal(rule, weight, group))
            for group, rows in (steering.STEERING | signals.SIGNALS | statements.SIGNALS).items()
            for rule, weight, source in rows
        ]
        self.lexicon = self._lexicon()
        self.model = model
        self._index_needs()

    def marks(self, sentences: Iterable[Sentence]) -> list[Mark]:
        """The marks of one text. Each sentence is matched before the next is asked for."""
        marks: list[Mark] = []
        before = waiting = None
        found: list[Mark] = []
        for sentence in sentences:
            its_marks = self._matches(sentence)
            if waiting:
                marks += self.model.reconsider(waiting, found, before, sentence)
            before, waiting, found = waiting, sentence, its_marks
        if waiting:
            marks += self.model.reconsider(waiting, found, before, None)
        return marks

    def _matches(self, sentence: Sentence) -> list[Mark]:
        met = reduce(or_, map(self._meets.__getitem__, sentence.hits))
        marks = []
        done = 0
        while ready := (((met ^ self._veto_bits) + self._veto_bits) & self._carry_bits) >> done:
            done += (ready & -ready).bit_length()
            pattern, outcome = self._row_at[done]
            spans = pattern.find(sentence)
            if spans and isinstance(outcome, str):
                sentence.hits.setdefault(outcome, []).extend(spans)
                met |= self._meets[outcome]
            elif spans and isinstance(outcome, Signal):
                marks.append(Mark(*sentence.characters(spans[0]), outcome))
        return marks

    def _index_needs(self) -> None:
        """Find the few rows that can match without trying them all.

        Each row owns a run of bits in one large number: one for what vetoes it, one for each thing
        that it needs, and a spare bit above. With the first flipped, adding 1 to the run carries
        into the spare bit only if there is no veto and every need is met.
        """
        self._meets: dict[str, int] = defaultdict(int)
        self._row_at: dict[int, _Row] = {}
        self._veto_bits = self._carry_bits = bit = 0
        for row in self.rows:
            self._veto_bits |= 1 << bit
            for concepts in (row.pattern.vetoes, *row.pattern.needs):
                for concept in concepts:
                    self._meets[concept] |= 1 << bit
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


def grammar() -> Grammar:
    with _BUILDING:  # Servers are scanned in threads, and each would build its own.
        return _built()


@cache
def _built() -> Grammar:
    return Grammar(wording.Model.load())
