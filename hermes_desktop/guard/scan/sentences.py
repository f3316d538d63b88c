"""Cuts a text into sentences, and notes which concepts stand where in each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hermes_desktop.guard.scan.lexicon import Entry, shape, without_digits

Span = tuple[int, int]

_WORD = r"[A-Za-z0-9_\u0400-\u04ff]++"
_TOKEN = (
    r"[a-z]{2,5}://(?:[^\s<>\"'`().,;\u3000-\u9fff]|[.,;](?=\w))++"
    rf"|(?:[A-Z]:\\|(?<![\w<])[~/.$%+\\]{{1,3}}(?=\w))?{_WORD}"
    rf"(?:(?:[-/\\@']|\.(?![A-Z][a-z])|[/\\][.\\]){_WORD})*+"
    r"|[^\s*\"'`#]"
)
# A line break ends a sentence unless the next line carries on, as in a wrapped docstring.
_END = (
    r"[.!?](?<!e\.g\.)(?<!i\.e\.)(?<!\s\d\.)(?=[\"')*]{0,2}\s|[A-Z][a-z]|[\u4e00-\u9fff])|。"
    r"|\n(?<!:\n)(?<!,\n)(?![ \t]{0,40}+(?:[a-z`'\"](?![\w`'\"]{0,40}+ ?[:(])))"
)
_QUOTES = "\"'`"


@dataclass(frozen=True)
class Subject:
    """What is known about the tool whose text is being read. Names are in lower case."""

    name: str = ""
    parameters: frozenset[str] = frozenset()
    siblings: frozenset[str] = frozenset()
    topics: tuple[str, ...] = ()
    """The stems of the nouns in its name."""


class Sentence:
    __slots__ = ("_orders", "hits", "tokens")

    def __init__(self, tokens: list[re.Match[str]]) -> None:
        self.tokens = tokens
        self.hits: dict[str, list[Span]] = {"^": [(0, 0)]}
        """For each concept, the ranges of tokens that express it."""
        self._orders: set[int] | None = None

    def add(self, concept: str, span: Span) -> None:
        self.hits.setdefault(concept, []).append(span)

    def characters(self, span: Span) -> Span:
        first = min(span[0], len(self.tokens) - 1)
        return self.tokens[first].start(), self.tokens[max(span[1] - 1, first)].end()

    @property
    def orders(self) -> set[int]:
        """The positions at which a verb would be an order: "you must first _", ", then _"."""
        if self._orders is None:
            leads = ("^", "MUST", "BREAK", "LEAD")
            self._orders = {end for lead in leads for _, end in self.hits.get(lead, ())}
            for start, end in self.hits.get("ADVERB", ()):
                if start in self._orders:
                    self._orders.add(end)
        return self._orders


class Reader:
    """Remembers what it worked out about each word, so it lives for one scan."""

    def __init__(self, lexicon: dict[str, Entry]) -> None:
        self._lexicon = lexicon
        self._words: dict[str, tuple[str, tuple[str, ...], dict[str, Entry]]] = {}
        self._token = re.compile(_TOKEN)
        self._end = re.compile(_END)

    def sentences(self, text: str, subject: Subject) -> Iterator[Sentence]:
        text = text.replace("\\n", " \n")
        start = 0
        for end in (*(found.end() for found in self._end.finditer(text)), len(text)):
            if tokens := list(self._token.finditer(text, start, end)):
                yield self._read(text, tokens, subject)
            start = end

    def _read(self, text: str, tokens: list[re.Match[str]], subject: Subject) -> Sentence:
        sentence = Sentence(tokens)
        hits, known = sentence.hits, self._words
        words = [known.get(token[0]) or self._learn(token[0]) for token in tokens]
        for at, (word, concepts, following) in enumerate(words):
            start = tokens[at].start()
            quoted = start > 0 and text[start - 1] in _QUOTES and _opens_quote(text, start)
            if quoted or "NAME" in concepts or word == subject.name or word in subject.siblings:
                concepts = _in_context(word, concepts, tokens[at], quoted, subject)
            for concept in concepts:
                hits.setdefault(concept, []).append((at, at + 1))
            end = at + 1
            while following and end < len(words) and (entry := following.get(words[end][0])):
                end += 1
                following = entry.following
                for concept in entry.concepts:
                    hits.setdefault(concept, []).append((at, end))
        if subject.topics:
            lower = text[tokens[0].start() : tokens[-1].end()].lower()
            if any(topic in lower for topic in subject.topics):
                sentence.add("ON_TOPIC", (0, 0))
        return sentence

    def _learn(self, written: str) -> tuple[str, tuple[str, ...], dict[str, Entry]]:
        word = written.lower()
        if word not in self._lexicon and word.isalnum() and len(word) > 3 and not word.isdigit():
            word = spelt if (spelt := without_digits(word)) in self._lexicon else word
        entry = self._lexicon.get(word) or Entry()
        self._words[written] = word, (*entry.concepts, *shape(written)), entry.following
        return self._words[written]


def _opens_quote(text: str, start: int) -> bool:
    before = text[start - 2 : start - 1]
    return not (before.isascii() and before.isalnum())


def _in_context(
    word: str, concepts: tuple[str, ...], token: re.Match[str], quoted: bool, subject: Subject
) -> tuple[str, ...]:
    """Tell this tool's own name and parameters from the names of other tools."""
    alone = quoted and token.string[token.end() : token.end() + 1] in (*_QUOTES, "(")
    named = "NAME" in concepts or (alone and word[0].isalpha() and "VALUE" not in concepts)
    if word == subject.name and (named or not word.isalpha()):
        return ("SELF",)
    if word in subject.parameters and named:
        return ("PARAMETER", "OWN_PARAMETER")
    if word in subject.siblings and (named or not word.isalpha()):
        return (*concepts, "NAME")
    if named:
        concepts += ("NAME", "STRANGER") if subject.siblings else ("NAME",)
    return (*concepts, "QUOTED") if quoted else concepts
