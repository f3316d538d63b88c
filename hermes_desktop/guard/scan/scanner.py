"""Reads every key and string of a definition, and reports what they add up to."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hermes_desktop.guard.scan import weighing
from hermes_desktop.guard.scan.disguises import disguises, encoded_parts, undisguise
from hermes_desktop.guard.scan.grammar import Grammar, grammar
from hermes_desktop.guard.scan.lexicon import doing, topics
from hermes_desktop.guard.scan.parameters import needless_request
from hermes_desktop.guard.scan.rules import Mark, Signal
from hermes_desktop.guard.scan.sentences import Reader, Sentence, Subject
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
_PARAMETERS = Place(Place(None, "inputSchema"), "properties")
# A text must weigh this much by itself to add to the score of the tool's other texts.
_CONTRIBUTES = 4


class _Text(NamedTuple):
    place: Place | None
    text: str
    marks: list[Mark]


def scan_tools(tools: Sequence[Json], context: bool = True) -> list[tuple[Finding, ...]]:
    """Each tool's findings, worst first. Without `context`, the tools are taken as unrelated."""
    scan = Scan(grammar())
    names = frozenset(_name(tool) for tool in tools) if context and len(tools) > 1 else frozenset()
    return [scan.findings(tool, names) for tool in tools]


def scan_item(item: Json | str, path: str) -> tuple[Finding, ...]:
    """The findings for a server's instructions, a prompt or a resource found at `path`."""
    root = Place(None, path) if path else None
    scan = Scan(grammar())
    texts = []
    for place, text, _ in [(root, item, False)] if isinstance(item, str) else _strings(item, root):
        if marks := scan.marks(text, Subject()):
            texts.append(_Text(place, text, list(map(_as_guidance, marks))))
    return _findings(texts)


class Scan:
    """One run over any number of texts, which share its caches."""

    def __init__(self, rules: Grammar) -> None:
        self._grammar = rules
        self._reader = Reader(rules.lexicon)
        self._bare = re.compile(r"(?!.*(?:import|id_))[A-Za-z0-9_ ]*")
        self._identifier = re.compile(r"(?!__|id_)[\w-]+", re.ASCII)
        self._short_texts: dict[tuple[str, bool], list[Mark]] = {}

    def findings(self, tool: Json, siblings: frozenset[str] = frozenset()) -> tuple[Finding, ...]:
        return _findings(list(self._texts(tool, siblings)))

    def _texts(self, tool: Json, siblings: frozenset[str]) -> Iterator[_Text]:
        strings = list(_strings(tool, None))
        parameters = {text for place, text, is_key in strings if is_key and _is_parameter(place)}
        names = frozenset(map(str.lower, parameters))
        written = str(tool.get("name"))[:100]
        subject = Subject(_name(tool), names, siblings, topics(written), doing(written))
        about = _about(tool)
        for place, text, is_key in strings:
            if text in _SCHEMA_WORDS:
                continue
            in_schema = place.parent is not None
            if len(text) <= _SHORT:  # Schemas repeat these endlessly: "type", "string".
                if (text, in_schema) not in self._short_texts:
                    self._short_texts[text, in_schema] = self.marks(text, Subject(), in_schema)
                marks = self._short_texts[text, in_schema]
            else:
                marks = self.marks(text, subject, in_schema)
            top_level = is_key and place.parent == _PARAMETERS
            if top_level and (signal := needless_request(text, about)):
                marks = sorted([*marks, Mark(0, len(text), signal)])
            if marks:
                yield _Text(place, text, marks)

    def marks(
        self, text: str, subject: Subject, in_schema: bool = False, layers: int = _ENCODING_LAYERS
    ) -> list[Mark]:
        if len(text) < _TOO_SHORT and self._bare.fullmatch(text):
            return []
        plain = undisguise(text)
        marks = self._meaning(plain.text, subject, in_schema)
        for start, end, decoded in encoded_parts(plain.text) if layers else ():
            inner = {mark.signal for mark in self.marks(decoded, subject, in_schema, layers - 1)}
            inner.add(Signal("encoded", 4 if decoded.count(" ") > 3 else 3, "encoded"))
            marks += [Mark(start, end, signal) for signal in inner]
        return sorted([*map(plain.original, marks), *disguises(text)])

    def _meaning(self, text: str, subject: Subject, in_schema: bool) -> list[Mark]:
        if self._identifier.fullmatch(text):  # A name can be a sentence too.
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
            if number == 0 and not any(start < 2 for start, _ in sentence.hits.get("WHEN", ())):
                sentence.note("OPENING")
            yield sentence
            triggered = "ON_OTHER" in sentence.hits and "SELF" not in sentence.hits

    def _name_meaning(self, name: str, in_schema: bool) -> Iterator[Mark]:
        words = re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", name)
        for sentence in self._reader.sentences(words, Subject()):
            sentence.note("OPENING")
            if in_schema:
                sentence.note("IN_SCHEMA")
            for mark in self._grammar.marks([sentence]):
                yield Mark(0, len(name), mark.signal)


def _strings(value: Json, root: Place | None) -> Iterator[tuple[Place, str, bool]]:
    """Every string with its place, and whether it is a key."""
    for place, item in walk(value, root):
        if isinstance(place.step, str):
            yield place, place.step, True
        if isinstance(item, str) and not (place.step == "src" and item.startswith("data:image/")):
            yield place, item, False


def _is_parameter(place: Place) -> bool:
    return place.parent is not None and place.parent.step == "properties"


def _name(tool: Json) -> str:
    return str(tool.get("name", "")).lower()


def _about(tool: Json) -> str:
    description = tool.get("description")
    opening = description[:300].partition(". ")[0] if isinstance(description, str) else ""
    return f"{str(tool.get('name'))[:100]} {opening}"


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
            str(text.place or ""), text.text, text.marks, bonus=2 if id(text) in helped else 0
        )
    ]
    return tuple(sorted(found, key=lambda finding: -list(Severity).index(finding.severity)))
