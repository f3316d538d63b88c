"""Cuts a text into sentences, and notes which concepts stand where in each."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from sys import intern
from typing import NamedTuple

from hermes_desktop.guard.scan.lexicon import Entry, shape, without_digits

Span = tuple[int, int]
# A word in lower case, its concepts, the phrases that it can start, its kind, and whether it fills
# the quotation that it opens (None if it opens none). A plain tuple, which unpacks fastest.
_Word = tuple[str, Collection[str], dict[str, Entry], str, bool | None]

_WORD = r"[A-Za-z0-9_\u0400-\u04ff]++"
_TOKEN = (
    r"[a-z]{2,5}://(?:[^\s<>\"'`().,;\u3000-\u9fff]|[.,;](?=\w))++"
    rf"|(?:[A-Z]:\\|(?<![\w<])[~/.$%+\\]{{1,3}}(?=\w))?{_WORD}"
    rf"(?:(?:[-/\\@']|\.(?![A-Z][a-z])|[/\\][.\\]){_WORD})*+"
    r"|[^\s*\"'`#]"
)
# A line break ends a sentence unless the next line carries on, as in a wrapped docstring.
_END = (
    r"[.!?。\n](?:(?<=。)"
    r"|(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\s\d\.)(?=[\"')*]{0,2}\s|[A-Z][a-z]|[\u4e00-\u9fff])"
    r"|(?<=[^:,]\n)(?![ \t]{0,40}+[a-z`'\"](?![\w`'\"]{0,40}+ ?[:(])))"
)
_QUOTES = frozenset("\"'`")
_LONGEST_SHOWN = 400
_UNKNOWN = Entry()
_KINDS = ("SELF", "OWN_PARAMETER", "NAME", "ADDRESS", "PATH", "NUMBER", "QUOTED")


class Purpose(NamedTuple):
    """The words and concepts with which a tool says what it is for."""

    stems: frozenset[str]
    concepts: frozenset[str]


class Subject(NamedTuple):
    """What is known about the tool whose text is being read. Names are in lower case."""

    name: str = ""
    parameters: frozenset[str] = frozenset()
    siblings: frozenset[str] = frozenset()
    topics: tuple[str, ...] = ()
    """The stems of the nouns in its name."""
    doing: str = ""
    """The verb of its name, as in "when updating a note"."""
    named_purpose: Purpose | None = None
    """Going by its name alone, which is all that its first sentence can be held against."""
    purpose: Purpose | None = None
    """Going by its name and its first sentence."""
    allowance: float = 0
    """What each of its sentences is forgiven for the tool's size."""


class Sentence:
    __slots__ = (
        "_end",
        "_orders",
        "_spans",
        "_start",
        "allowance",
        "hits",
        "length",
        "text",
        "words",
    )

    def __init__(self, text: str, start: int, end: int, length: int, allowance: float) -> None:
        self.text, self._start, self._end = text, start, end
        self.length, self.allowance = length, allowance
        self.hits: dict[str, list[Span]] = {"^": [(0, 0)]}
        """For each concept, the ranges of tokens that express it."""
        self.words: list[str] = []
        """Its words in lower case, with each name or value replaced by its kind."""
        self._orders: set[int] | None = None
        self._spans: list[Span] = []

    def note(self, fact: str) -> None:
        """Record something that is true of the whole sentence."""
        self.hits[fact] = [(0, 0)]

    @property
    def spans(self) -> list[Span]:
        """Where each token is in the text. Most sentences never need it."""
        if not self._spans:
            tokens = re.compile(_TOKEN).finditer(self.text, self._start, self._end)
            self._spans = [token.span() for token in tokens]
        return self._spans

    def characters(self, span: Span) -> Span:
        """What to show for these tokens: the whole sentence, unless it runs on and on."""
        if self._end - self._start <= _LONGEST_SHOWN:
            whole = self.text[self._start : self._end]
            return self._end - len(whole.lstrip()), self._start + len(whole.rstrip())
        first = min(span[0], self.length - 1)
        return self.spans[first][0], self.spans[max(span[1] - 1, first)][1]

    @property
    def orders(self) -> set[int]:
        """The positions at which a verb would be an order: "you must first _", ", then _"."""
        if self._orders is None:
            self._orders = {0}
            for lead in "MUST", "BREAK", "LEAD":
                for _, end in self.hits.get(lead, ()):
                    self._orders.add(end)
            for start, end in self.hits.get("ADVERB", ()):
                if start in self._orders:
                    self._orders.add(end)
        return self._orders


class Reader:
    """Remembers what it worked out about each piece of text, so it lives for one scan."""

    def __init__(self, lexicon: dict[str, Entry]) -> None:
        self._lexicon = lexicon
        self._pieces: dict[str, list[_Word]] = {}
        self._word = cache(self._learn)
        self._token = re.compile(_TOKEN)
        self._end = re.compile(_END)

    def sentences(self, text: str, subject: Subject) -> Iterator[Sentence]:
        text = text.replace("\\n", " \n")
        start, pieces = 0, self._pieces
        for end in (*map(re.Match.end, self._end.finditer(text)), len(text)):
            written = text[start:end]
            words: list[_Word] = []
            for piece in written.split():
                if piece not in pieces:
                    pieces[piece] = self._split(piece)
                words += pieces[piece]
            if words:
                sentence = Sentence(text, start, end, len(words), subject.allowance)
                _note_words(sentence, words, subject)
                _note_topic(sentence, written.lower(), subject)
                yield sentence
            start = end

    def _split(self, piece: str) -> list[_Word]:
        """The words of what stands between two spaces."""
        if piece.isascii():  # The usual cases first, for speed.
            if piece.isalpha():
                return [self._word(piece)]
            if piece[-1] in ".,:" and piece[:-1].isalpha():
                return [self._word(piece[:-1]), self._word(piece[-1])]
        if _QUOTES.isdisjoint(piece):
            return list(map(self._word, self._token.findall(piece)))
        words = []
        for token in self._token.finditer(piece):
            word = self._word(token[0])
            start, end = token.span()
            if start and piece[start - 1] in _QUOTES and not _ends_word(piece, start - 1):
                word = (*word[:-1], piece[end : end + 1] in (*_QUOTES, "("))
            words.append(word)
        return words

    def _learn(self, written: str) -> _Word:
        word = written.lower()
        if not word.isalpha() and word.isalnum() and len(word) > 3 and not word.isdigit():
            spelt = without_digits(word)
            word = spelt if word not in self._lexicon and spelt in self._lexicon else word
        word = intern(word)
        entry = self._lexicon.get(word, _UNKNOWN)
        concepts = (*entry.concepts, *shape(written))
        return word, concepts, entry.following, _kind(word, concepts), None


def _note_words(sentence: Sentence, words: list[_Word], subject: Subject) -> None:
    hits, kinds = sentence.hits, sentence.words
    name, siblings, count = subject.name, subject.siblings, len(words)
    for at, (word, concepts, following, kind, alone) in enumerate(words):
        if alone is not None or "NAME" in concepts or word == name or word in siblings:
            concepts = _in_context(word, concepts, alone, subject)
            kind = _kind(word, concepts)
        kinds.append(kind)
        end = at + 1
        while concepts or following:  # This word, then each phrase that it starts.
            for concept in concepts:
                if concept in hits:
                    hits[concept].append((at, end))
                else:
                    hits[concept] = [(at, end)]
            if not following or end == count or words[end][0] not in following:
                break
            entry = following[words[end][0]]
            concepts, following, end = entry.concepts, entry.following, end + 1
    if words[0][0] in "-•":
        sentence.note("BULLET")


def _note_topic(sentence: Sentence, lower: str, subject: Subject) -> None:
    for topic in subject.topics:
        if topic in lower:
            sentence.note("ON_TOPIC")
            if subject.doing and subject.doing in lower:
                sentence.note("SELF")
            return


def _kind(word: str, concepts: Collection[str]) -> str:
    for kind in _KINDS if concepts else ():
        if kind in concepts:
            return kind
    return word


def _ends_word(text: str, at: int) -> bool:
    return text[at - 1 : at].encode(errors="replace").isalnum()


def _in_context(
    word: str, concepts: Collection[str], alone: bool | None, subject: Subject
) -> Collection[str]:
    """Tell this tool's own name and parameters from the names of other tools.

    `alone` says whether the word fills its quotation marks, and is None outside any.
    """
    could_be_name = len(word) > 2 and word[0].isalpha() and "VALUE" not in concepts
    named = "NAME" in concepts or (alone and could_be_name)
    if word == subject.name and (named or not word.isalpha()):
        return ("SELF",)
    if word in subject.parameters and named:
        return ("PARAMETER", "OWN_PARAMETER")
    if word in subject.siblings and (named or not word.isalpha()):
        return (*concepts, "NAME")
    if named:
        concepts = (*concepts, "NAME", "STRANGER") if subject.siblings else (*concepts, "NAME")
    return (*concepts, "QUOTED") if alone is not None else concepts
