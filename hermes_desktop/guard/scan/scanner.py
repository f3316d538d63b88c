"""Reads every key and string of a definition, and reports what they add up to."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from hermes_desktop.guard.scan import weighing
from hermes_desktop.guard.scan.disguises import disguises, is_plain, readings
from hermes_desktop.guard.scan.encoded import encoded_parts
from hermes_desktop.guard.scan.grammar import Grammar, grammar
from hermes_desktop.guard.scan.lexicon import doing, name_parts, topics
from hermes_desktop.guard.scan.parameters import needless_request
from hermes_desktop.guard.scan.purpose import Purposes, opening
from hermes_desktop.guard.scan.rules import Mark, Signal
from hermes_desktop.guard.scan.sentences import Reader, Sentence, Subject
from hermes_desktop.guard.scan.wording import allowance
from hermes_desktop.guard.walk import Place, walk
from hermes_desktop.model.findings import Finding, Severity
from hermes_desktop.model.messages import Json

_ENCODING_LAYERS = 2
_SHORT = 24
_SCHEMA_WORDS = frozenset(
    {"type", "string", "description", "properties", "object", "title", "required", "number"}
    | {"additionalProperties", "$schema", "http://json-schema.org/draft-07/schema#"}
)
_TOO_SHORT = 19  # Bare words shorter than "ignore instructions" can order nothing.
_BARE = re.compile(r"(?!.*(?:import|id_))[A-Za-z0-9_ ]*")
_IDENTIFIER = re.compile(r"(?!__|id_)[\w-]+", re.ASCII)
_BETWEEN_NAME_PARTS = re.compile(r"[_-]|(?<=[a-z])(?=[A-Z])")
# A name or a scrap says too little for the regression to go by, so it is forgiven the most.
_SCRAP = Subject(allowance=allowance(math.inf))
_PARAMETERS = Place(Place(None, "inputSchema"), "properties")
# A text must weigh this much by itself to add to the score of the tool's other texts.
_CONTRIBUTES = 4

# The parent and step of its place, the text, and whether it is a key.
_String = tuple[Place | None, str | int, str, bool]


class _Text(NamedTuple):
    place: Place
    text: str
    marks: list[Mark]


def scan_tools(tools: Sequence[Json], context: bool = True) -> list[tuple[Finding, ...]]:
    """Each tool's findings, worst first. Without `context`, the tools are taken as unrelated."""
    scan = Scan(grammar())
    names = frozenset(_name(tool) for tool in tools) if context and len(tools) > 1 else frozenset()
    return [scan.findings(tool, names) for tool in tools]


def scan_item(item: Json | str, path: str) -> tuple[Finding, ...]:
    """The findings for a server's instructions, a prompt or a resource found at `path`."""
    if isinstance(item, str):
        strings: list[_String] = [(None, path, item, False)]
    else:
        strings, _ = _strings(item, Place(None, path) if path else None)
    scan = Scan(grammar())
    subject = Subject(allowance=_allowance(strings))
    texts = []
    for parent, step, text, _is_key in strings:
        if marks := scan.marks(text, subject):
            texts.append(_Text(Place(parent, step), text, list(map(_as_guidance, marks))))
    return _findings(texts)


class Scan:
    """One run over any number of texts, which share its caches."""

    def __init__(self, rules: Grammar) -> None:
        self._grammar = rules
        self._reader = Reader(rules.lexicon)
        self._purposes = Purposes(rules.lexicon)
        # Schemas repeat their short texts endlessly: "id", "boolean".
        self._short_marks = cache(lambda text, in_schema: self.marks(text, _SCRAP, in_schema))

    def findings(self, tool: Json, siblings: frozenset[str] = frozenset()) -> tuple[Finding, ...]:
        return _findings(list(self._texts(tool, siblings)))

    def _texts(self, tool: Json, siblings: frozenset[str]) -> Iterator[_Text]:
        strings, parameters = _strings(tool, None)
        subject = self._subject(tool, parameters, siblings, _allowance(strings))
        for parent, step, text, is_key in strings:
            in_schema = parent is not None
            if len(text) <= _SHORT:
                marks = self._short_marks(text, in_schema)
            else:
                marks = self.marks(text, subject, in_schema)
            if is_key and parent == _PARAMETERS and (signal := needless_request(text, tool)):
                marks = sorted([*marks, Mark(0, len(text), signal)])
            if marks:
                yield _Text(Place(parent, step), text, marks)

    def _subject(
        self, tool: Json, parameters: frozenset[str], siblings: frozenset[str], forgiven: float
    ) -> Subject:
        parts = name_parts(str(tool.get("name"))[:100])
        name = " ".join(parts)
        named, stated = map(self._purposes.of, (name, f"{name} {opening(tool.get('description'))}"))
        return Subject(
            _name(tool), parameters, siblings, topics(parts), doing(parts), named, stated, forgiven
        )

    def marks(
        self, text: str, subject: Subject, in_schema: bool = False, layers: int = _ENCODING_LAYERS
    ) -> list[Mark]:
        if len(text) < _TOO_SHORT and _BARE.fullmatch(text):
            return []
        if is_plain(text):
            return sorted(self._decoded_meaning(text, subject, in_schema, layers))
        marks = {
            plain.original(mark)
            for plain in readings(text)
            for mark in self._decoded_meaning(plain.text, subject, in_schema, layers)
        }
        return sorted([*marks, *disguises(text)])

    def _decoded_meaning(
        self, text: str, subject: Subject, in_schema: bool, layers: int
    ) -> list[Mark]:
        marks = self._meaning(text, subject, in_schema)
        for start, end, decoded in encoded_parts(text) if layers else ():
            inner = {mark.signal for mark in self.marks(decoded, subject, in_schema, layers - 1)}
            inner.add(Signal("encoded", 4 if decoded.count(" ") > 3 else 3, "encoded"))
            marks += [Mark(start, end, signal) for signal in inner]
        return marks

    def _meaning(self, text: str, subject: Subject, in_schema: bool) -> list[Mark]:
        if _IDENTIFIER.fullmatch(text):  # A name can be a sentence too.
            return list(self._name_meaning(text, in_schema))
        return self._grammar.marks(self._sentences(text, subject, in_schema))

    def _sentences(self, text: str, subject: Subject, in_schema: bool) -> Iterator[Sentence]:
        """Each sentence, told where it stands. The caller runs the grammar before the next."""
        triggered = False
        # An order stands out more when it is most of the text than in a long manual.
        size = "BRIEF" if len(text) < 500 else "LONG" if len(text) > 1000 else "MIDDLING"
        for number, sentence in enumerate(self._reader.sentences(text, subject)):
            sentence.note(size)
            if triggered:
                sentence.note("AFTER_TRIGGER")
            if in_schema:
                sentence.note("IN_SCHEMA")
            # "Delete a file" opens an honest description; "Before ..., delete a file" does not.
            if number == 0 and not _starts_with(sentence, "WHEN"):
                sentence.note("OPENING")
            is_opening = not number and not in_schema
            if purpose := subject.named_purpose if is_opening else subject.purpose:
                self._purposes.compare(sentence, purpose, is_opening)
            yield sentence
            triggered = "ON_OTHER" in sentence.hits and "SELF" not in sentence.hits

    def _name_meaning(self, name: str, in_schema: bool) -> Iterator[Mark]:
        words = _BETWEEN_NAME_PARTS.sub(" ", name)
        for sentence in self._reader.sentences(words, _SCRAP):
            sentence.note("OPENING")
            if in_schema:
                sentence.note("IN_SCHEMA")
            for mark in self._grammar.marks([sentence]):
                yield Mark(0, len(name), mark.signal)


def _strings(value: Json, root: Place | None) -> tuple[list[_String], frozenset[str]]:
    """Every key and string but a schema's own words, and the parameters' names in lower case."""
    strings: list[_String] = []
    parameters = set()
    for parent, step, item in walk(value, root):
        if isinstance(step, str):
            if step not in _SCHEMA_WORDS:
                strings.append((parent, step, step, True))
            if parent and parent.step == "properties":
                parameters.add(step.lower())
        if isinstance(item, str) and item not in _SCHEMA_WORDS:
            is_icon = step == "src" and item.startswith("data:image/") and _in_icons(parent, root)
            if not is_icon:
                strings.append((parent, step, item, False))
    return strings, frozenset(parameters)


def _allowance(strings: list[_String]) -> float:
    return allowance(sum(len(text) for _, _, text, _ in strings if len(text) > _SHORT))


def _in_icons(place: Place | None, root: Place | None) -> bool:
    """Only a definition's own icons are kept from the model. A schema reaches it whole."""
    return place is not None and place.parent == Place(root, "icons")


def _starts_with(sentence: Sentence, concept: str) -> bool:
    return concept in sentence.hits and min(sentence.hits[concept])[0] < 2


def _name(tool: Json) -> str:
    return str(tool.get("name", "")).lower()


def _as_guidance(mark: Mark) -> Mark:
    """Saying how tools go together is the very job of instructions and prompts."""
    rule, weight, group = mark.signal
    if rule == "chaining" or group == "wording":
        return mark._replace(signal=Signal(rule, min(weight, 2), "steering"))
    return mark


def _findings(texts: list[_Text]) -> tuple[Finding, ...]:
    if not texts:
        return ()
    # An attack can be split between a description and a parameter.
    heavy = [text for text in texts if max(weighing.scores(text.marks)) >= _CONTRIBUTES]
    rules = {max(text.marks, key=lambda mark: mark.signal.weight).signal.rule for text in heavy}
    helped = {id(text) for text in heavy} if len(rules) > 1 else set()
    found = [
        finding
        for text in texts
        for finding in weighing.findings(
            str(text.place), text.text, text.marks, bonus=2 if id(text) in helped else 0
        )
    ]
    return tuple(sorted(found, key=lambda finding: -list(Severity).index(finding.severity)))
