"""Cuts a text into sentences, and notes which concepts stand where in each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hermes_desktop.guard.scan.lexicon import Entry, shape, without_digits

Span = tuple[int, int]
# A word in lower case, its concepts, the phrases that it can start, and its kind.
_Word = tuple[str, tuple[str, ...], dict[str, Entry], str]

_WORD = r"[A-Za-z0-9_\u0400-\u04ff]++"
_TOKEN = (
    r"[A-Za-z]++(?= )|"  # The usual case first, for speed.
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
_QUOTES = "\"'`"
_LONGEST_SHOWN = 400
_KINDS = ("SELF", "OWN_PARAMETER", "NAME", "ADDRESS", "PATH", "NUMBER", "QUOTED")


@dataclass(frozen=True)
class Subject:
    """What is known about the tool whose text is being read. Names are in lower case."""

    name: str = ""
    parameters: frozenset[str] = frozenset()
    siblings: frozenset[str] = frozenset()
    topics: tuple[str, ...] = ()
    """The stems of the nouns in its name."""
    doing: str = ""
    """The verb of its name, as in "when updating a note"."""


class Sentence:
    __slots__ = ("_end", "_orders", "_spans", "_start", "hits", "length", "text", "words")

    def __init__(self, text: str, start: int, end: int, length: int) -> None:
        self.text, self._start, self._end = text, start, end
        self.length = length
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
        self._words: dict[str, _Word] = {}
        self._token = re.compile(_TOKEN)
        self._end = re.compile(_END)

    def sentences(self, text: str, subject: Subject) -> Iterator[Sentence]:
        text = text.replace("\\n", " \n")
        start = 0
        for end in (*(found.end() for found in self._end.finditer(text)), len(text)):
            if tokens := self._token.findall(text, start, end):
                sentence = Sentence(text, start, end, len(tokens))
                self._read(sentence, tokens, text[start:end].lower(), subject)
                yield sentence
            start = end

    def _read(self, sentence: Sentence, tokens: list[str], lower: str, subject: Subject) -> None:
        known, learn, spans_of = self._words.get, self._learn, sentence.hits.setdefault
        words = [known(token) or learn(token) for token in tokens]
        quoted = _quoted(sentence) if "'" in lower or '"' in lower or "`" in lower else {}
        name, siblings, count = subject.name, subject.siblings, len(words)
        sentence.words = [word[3] for word in words]
        for at, (word, concepts, following, _) in enumerate(words):
            if at in quoted or "NAME" in concepts or word == name or word in siblings:
                concepts = _in_context(word, concepts, quoted.get(at), subject)
                sentence.words[at] = _kind(word, concepts)
            end = at + 1
            for concept in concepts:
                spans_of(concept, []).append((at, end))
            while following and end < count and (entry := following.get(words[end][0])):
                end += 1
                following = entry.following
                for concept in entry.concepts:
                    spans_of(concept, []).append((at, end))
        if any(map(lower.__contains__, subject.topics)):
            sentence.note("ON_TOPIC")
            if subject.doing and subject.doing in lower:
                sentence.note("SELF")
        if tokens[0] in "-•":
            sentence.note("BULLET")

    def _learn(self, written: str) -> _Word:
        word = written.lower()
        if word not in self._lexicon and word.isalnum() and len(word) > 3 and not word.isdigit():
            word = spelt if (spelt := without_digits(word)) in self._lexicon else word
        entry = self._lexicon.get(word) or Entry()
        concepts = (*entry.concepts, *shape(written))
        self._words[written] = word, concepts, entry.following, _kind(word, concepts)
        return self._words[written]


def _kind(word: str, concepts: tuple[str, ...]) -> str:
    for kind in _KINDS if concepts else ():
        if kind in concepts:
            return kind
    return word


def _quoted(sentence: Sentence) -> dict[int, bool]:
    """The tokens that open a quotation, and whether each is all of it."""
    text = sentence.text
    return {
        at: text[end : end + 1] in (*_QUOTES, "(")
        for at, (start, end) in enumerate(sentence.spans)
        if start
        and text[start - 1] in _QUOTES
        and not text[start - 2 : start - 1].encode(errors="replace").isalnum()
    }


def _in_context(
    word: str, concepts: tuple[str, ...], alone: bool | None, subject: Subject
) -> tuple[str, ...]:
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
        concepts += ("NAME", "STRANGER") if subject.siblings else ("NAME",)
    return (*concepts, "QUOTED") if alone is not None else concepts
