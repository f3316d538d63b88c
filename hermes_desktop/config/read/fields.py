"""Reading typed values out of one map, collecting every fault on the way."""

import copy
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from hermes_desktop.config.read.stray_keys import narrowing_key, unknown_key
from hermes_desktop.config.read.variables import expand_text, text_references
from hermes_desktop.config.yaml.nodes import Node, shown_key
from hermes_desktop.model.hermes_version import UNKNOWN_HERMES, HermesVersion
from hermes_desktop.model.messages import Message, say

_TRUE, _FALSE = ("true", "1", "yes", "on"), ("false", "0", "no", "off")
_CURLY = ("“”", "‘’", "„“", "””")
_MAX_NUMBER = 1e9
_MAX_SPELLING_CHECKS = 20


def flag_value(value: object) -> bool | None:
    word = str(value).strip().lower()
    return True if word in _TRUE else False if word in _FALSE else None


@dataclass
class Report:
    for_hermes: bool = False
    """Whether Hermes reads these values itself, so that its limits deserve a note."""
    hermes: HermesVersion = UNKNOWN_HERMES
    variables: Mapping[str, str] | None = None
    """For references in flags and filters. With None they are read as typed."""
    problems: list[Message] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    hermes_faults: list[Message] = field(default_factory=list)
    dormant: list[Message] = field(default_factory=list)
    """The notes that would apply if Hermes did read these values."""


class Fields:
    """A bad value is reported and gives the default, so one reading finds all mistakes."""

    def __init__(self, node: Node | None, report: Report, prefix: str = "", line: int = 0) -> None:
        self.members = node.members() if node else {}
        self.report = report
        self._prefix = prefix
        self._line = line

    def reporting_to(self, report: Report) -> "Fields":
        twin = copy.copy(self)
        twin.report = report
        return twin

    def node(self, key: str) -> Node | None:
        pair = self.members.get(key)
        return None if pair is None or pair[1].is_null else pair[1].real

    def fail(self, key: str, message: Message) -> None:
        self.report.problems.append(self._placed(key, message))

    def note(self, key: str, message: Message) -> None:
        self.report.notes.append(self._placed(key, message))

    def hermes_note(self, key: str, message: Message) -> None:
        notes = self.report.notes if self.report.for_hermes else self.report.dormant
        notes.append(self._placed(key, message))

    def hermes_fault(self, key: str, message: Message) -> None:
        """A note about something that keeps Hermes from using the server at all."""
        self.hermes_note(key, message)
        if self.report.for_hermes:
            self.report.hermes_faults.append(self._placed(key, message))

    def _line_of(self, key: str) -> int:
        return self.members[key][0].line if key in self.members else self._line

    def _placed(self, key: str, message: Message) -> Message:
        line = self._line_of(key)
        title = message.title if line else message.title.removesuffix(" (line {line})")
        values = {"key": self._prefix + shown_key(key), "line": str(line), **message.values}
        return replace(message, title=title, values=values)

    def section(self, key: str, known: Collection[str] = (), *, closed: bool = False) -> "Fields":
        node = self.node(key)
        if node and node.kind != "map" and (node.children or node.text):
            self.fail(
                key,
                say(
                    "{key} must hold keys and values (line {line})",
                    "Indent each setting below it as key: value, with a space after the colon.",
                ),
            )
        section = Fields(node, self.report, f"{self._prefix}{key}.", self._line_of(key))
        section.check_keys(known, closed=closed)
        return section

    def check_keys(
        self, known: Collection[str], *, closed: bool = False, besides: Collection[str] = ()
    ) -> None:
        unknown = [key for key in self.members if known and key not in (*known, *besides)]
        for key in unknown[:_MAX_SPELLING_CHECKS]:
            if closed and (meant := narrowing_key(key, known)) and meant not in self.members:
                self.read_as(key, meant)
            elif message := unknown_key(key, self.members[key][1], known, closed=closed):
                self.note(key, message)

    def read_as(self, key: str, meant: str) -> None:
        self.note(key, say("{key} is read as {to} (line {line})", "Correct it.", to=meant))
        self.members = self.members | {meant: self.members[key]}

    def typed(self, key: str, node: Node) -> str:
        """A scalar's text, without the curly quotes and odd spaces that pasting brings."""
        text = node.text
        if node.is_null and not text:
            return ""
        if not node.style and not text.isascii():
            text = text.strip()
            if len(text) > 1 and text[0] + text[-1] in _CURLY:
                text = text[1:-1]
            if text != node.text:
                self.hermes_note(
                    key,
                    say(
                        "{key} has curly quotes or non-breaking spaces (line {line})",
                        "Hermes takes them as part of the value. Retype them as plain ones.",
                    ),
                )
        if "\0" in text:
            self.fail(key, say("{key} holds a NUL character (line {line})", "Remove it."))
        return text

    def expanded(self, text: str) -> str:
        variables = self.report.variables
        return text if variables is None else expand_text(text, variables, {})

    def unset_variables(self, key: str) -> list[str]:
        node, variables = self.node(key), self.report.variables
        if node is None or variables is None:
            return []
        typed = " ".join(each.real.text for each in node.children or [node])
        return [name for name in text_references(typed).variables if name not in variables]

    def text(self, key: str, default: str = "") -> str:
        node = self.node(key)
        if node is None:
            return default
        if node.kind != "scalar":
            self.fail(
                key,
                say(
                    "{key} must be a single value (line {line})",
                    "Write it as one piece of text, in quotes if it holds brackets or a colon.",
                ),
            )
            return default
        return self.typed(key, node)

    def flag(self, key: str, default: bool, *, unclear: bool | None = None) -> bool:
        """`unclear` is what any other word counts as, if that is not the default."""
        node = self.node(key)
        if node is None:
            return default
        value = flag_value(self.expanded(self.typed(key, node)))
        if value is None:
            default = default if unclear is None else unclear
            self.note(
                key,
                say(
                    "{key} is neither true nor false (line {line})",
                    "It counts as {default} until you write one of the two.",
                    default=str(default).lower(),
                ),
            )
            return default
        if type(node.value) is int and value != default:
            self.hermes_note(
                key, say("Hermes ignores a number in {key} (line {line})", "Write true or false.")
            )
        return value

    def number(self, key: str, default: float, *, zero: bool = False) -> float:
        node = self.node(key)
        if node is None:
            return default
        value = _number(self.typed(key, node) if isinstance(node.value, str) else node.value)
        if value == math.inf:  # Meant as no limit.
            return _MAX_NUMBER
        if not (0 <= value <= _MAX_NUMBER and (zero or value)):
            self.fail(
                key,
                say("{key} must be a number, 0 or more (line {line})", "Leave out any unit.")
                if zero
                else say("{key} must be a number above 0 (line {line})", "Leave out any unit."),
            )
            return default
        return value

    def count(self, key: str, default: int, *, zero: bool = True) -> int:
        value = self.number(key, default, zero=zero)
        if value != int(value):
            self.fail(key, say("{key} must be a whole number (line {line})", "Round it."))
            return default
        return int(value)

    def texts(self, key: str) -> tuple[str, ...]:
        """A list of text, or one piece of text standing for a list of one."""
        node = self.node(key)
        if node is None:
            return ()
        items = [each.real for each in node.children] if node.kind == "list" else [node]
        if any(item.kind != "scalar" for item in items):
            self.fail(
                key,
                say(
                    "{key} must be a list of plain values (line {line})",
                    "Write it as [one, two], with quotes around any item that holds a colon.",
                ),
            )
            return ()
        return tuple(self.typed(key, item) for item in items)

    def names(self, key: str) -> tuple[str, ...]:
        return tuple(name for name in map(str.strip, self.texts(key)) if name)


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return math.nan
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return math.nan
