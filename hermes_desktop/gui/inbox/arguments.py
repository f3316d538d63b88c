"""A call's arguments for a person to read, with nothing left out."""

import json
import re
from collections.abc import Iterator
from typing import Any

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.text import tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banner, Notice, Step
from hermes_desktop.gui.widgets.basic import column
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.texts import CodeView
from hermes_desktop.model.messages import Json

_LONG_VALUE = 300
_RUN_LENGTH = 2000
_PART_LENGTH = 30_000
_PART_RUNS = 2000
_PLAIN_NAME = re.compile(r"[\w.$@-]+")


def argument_runs(arguments: Json) -> Iterator[Run]:
    """An outline. Long arguments come last, so that they push no short one out of sight."""
    ordered = sorted(arguments.items(), key=lambda each: len(str(each[1])) > _LONG_VALUE)
    levels = [_members(dict(ordered))]
    while levels:
        if (member := next(levels[-1], None)) is None:
            levels.pop()
            continue
        (name, value), indent = member, "  " * (len(levels) - 1)
        yield Run(f"{indent}{name}", Tone.INFO, bold=True)
        if value and isinstance(value, dict | list):
            yield Run("\n")
            levels.append(_members(value))
        else:
            yield from _value(value, indent)


def _members(value: Json | list[Any]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        return ((f"[{number}]", each) for number, each in enumerate(value, 1))
    return (
        (name if _PLAIN_NAME.fullmatch(name) else json.dumps(name, ensure_ascii=False), each)
        for name, each in value.items()
    )


def _value(value: Any, indent: str) -> Iterator[Run]:
    if not isinstance(value, str):
        yield Run(f"  {json.dumps(value)}\n")
    elif "\n" not in value:
        yield from (Run("  “", Tone.MUTED), Run(value), Run("”\n", Tone.MUTED))
    else:
        for line in value.split("\n"):  # The bar keeps a line from posing as another argument.
            yield from (Run(f"\n{indent}  │ ", Tone.MUTED), Run(line))
        yield Run("\n")


def _parts(runs: Iterator[Run]) -> Iterator[list[Run]]:
    """Laying out megabytes at once would freeze the window."""
    part, length = list[Run](), 0
    for run in runs:
        for start in range(0, len(run.text), _RUN_LENGTH):
            if length >= _PART_LENGTH or len(part) >= _PART_RUNS:
                yield part
                part, length = [], 0
            part.append(Run(run.text[start : start + _RUN_LENGTH], run.tone, run.bold))
            length += len(part[-1].text)
    yield part


class Arguments(QWidget):
    def __init__(self, arguments: Json) -> None:
        super().__init__()
        self._unread = _parts(argument_runs(arguments))
        self._read = [next(self._unread)]
        self._view, self._pager = CodeView(tr("Arguments")), Banner()
        self.setLayout(column(self._pager, self._view))
        self._show(0)

    def _show(self, index: int) -> None:
        if index + 1 == len(self._read) and (more := next(self._unread, None)):
            self._read.append(more)
        self._view.set(*self._read[index] or [Run(tr("None"), Tone.MUTED)])
        if len(self._read) > 1:
            last = index + 1 == len(self._read)
            title = tr("Part {number}").format(number=index + 1)
            advice = tr("This is the last one.") if last else tr("The arguments go on after this.")
            steps = (
                Step(tr("Previous part"), lambda: self._show(max(index - 1, 0))),
                Step(tr("Next part"), lambda: self._show(index if last else index + 1)),
            )
            self._pager.set(Notice(Tone.WARN, title, advice, steps=steps))
