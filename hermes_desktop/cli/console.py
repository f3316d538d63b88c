"""Talking to a terminal: results on stdout, messages on stderr, and server text kept harmless."""

import argparse
import contextlib
import getpass
import json
import re
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import replace

from hermes_desktop.model.findings import ChangeKind, ToolChange
from hermes_desktop.model.invisible import SPELLED_OUT, read_tags
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.model.views import EditResult
from hermes_desktop.platform.terminal import has_terminal

HOST: ContextVar[str | None] = ContextVar("host", default=None)
_PROGRAM = "`hermes-desktop "
_LONGEST_INPUT = 2**20
_MARKS = {ChangeKind.ADDED: "{{+{}+}}", ChangeKind.REMOVED: "[-{}-]", None: "{}"}
_HIDDEN = re.compile(SPELLED_OUT)


class UsageError(Exception):
    """The command line is wrong: exit status 2."""


def visible(text: str) -> str:
    """Spell out what a terminal would obey or hide."""
    return _HIDDEN.sub(_spell_out, text.replace("\r\n", "\n"))


def _spell_out(match: re.Match[str]) -> str:
    return f"<hidden: {read_tags(match[0])}>" if match["tags"] else ascii(match[0])[1:-1]


def show(text: str) -> None:
    print(visible(text))


def tell(text: str) -> None:
    print(visible(text), file=sys.stderr)


def advised(own_words: str) -> str:
    """A command that is advised must not act on this computer when it is pasted."""
    host = HOST.get()
    return own_words.replace(_PROGRAM, f"{_PROGRAM}--host {host} ") if host else own_words


def worded(message: Message) -> str:
    """For a person to read. Its values and detail may be a server's words, which stay whole."""
    doubled = {ord(brace): brace * 2 for brace in "{}"}
    advice = message.advice.replace(_PROGRAM, advised(_PROGRAM).translate(doubled))
    return replace(message, advice=advice).text


def show_json(data: object) -> None:
    print(json.dumps(data, indent=2))


def show_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [[visible(" ".join(str(cell).split())) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def shortened(text: str, most: int = 80) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 3] + "..."


def confirm(question: str, options: argparse.Namespace, refusal: Message | None = None) -> None:
    """Return if the user agrees; else raise."""
    refusal = refusal or say("Nothing was changed")
    if options.yes:
        return
    if not has_terminal():
        raise PanelError(replace(refusal, advice="Run it again with --yes to go ahead."))
    if not agrees(question):
        raise PanelError(refusal)


def agrees(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def marked_difference(change: ToolChange) -> str:
    return "".join(_MARKS[piece.kind].format(piece.text) for piece in change.difference)


def report_edit(result: EditResult, done: str, options: argparse.Namespace) -> int:
    if options.json:
        notes = [note.text for note in result.notes]
        show_json({"changed": bool(result.diff), "diff": result.diff, "notes": notes})
        return 0
    tell(done if result.diff else "Nothing to change.")
    for note in result.notes:
        tell(worded(note))
    return 0


async def edit_after_preview(
    edit: Callable[[bool], Awaitable[EditResult]], done: str, options: argparse.Namespace
) -> int:
    """Show the change, ask, then make it. `edit` takes whether to preview."""
    planned = await edit(True)
    if not planned.diff:
        return report_edit(planned, done, options)
    (tell if options.json else show)(planned.diff)
    for note in planned.notes:
        tell(worded(note))
    confirm("Make this change?", options)
    made = await edit(False)
    notes = (
        made.notes if options.json else [note for note in made.notes if note not in planned.notes]
    )
    return report_edit(EditResult(made.diff, tuple(notes)), done, options)


def json_object(text: str) -> Json:
    """An argparse type."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"this is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError('give a JSON object, such as {"name": "value"}')
    return value


def error_text(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path and its permissions."
    return worded(error.message) if isinstance(error, PanelError) else str(error)


def report_done(text: str, data: Json, options: argparse.Namespace) -> int:
    if options.json:
        show_json(data)
    else:
        tell(text)
    return 0


def moment(seconds: float) -> str:
    return time.strftime("%m-%d %H:%M:%S", time.localtime(seconds))


def read_hidden(prompt: str) -> str:
    if has_terminal():
        with contextlib.suppress(EOFError):
            return getpass.getpass(prompt)
        return ""
    try:
        text = sys.stdin.buffer.read(_LONGEST_INPUT).decode("utf-8-sig")
    except UnicodeDecodeError:
        advice = "Give it as UTF-8, or encode it as Base64."
        raise PanelError(say("The input is not text", advice)) from None
    return text.removesuffix("\r\n" if text.endswith("\r\n") else "\n")
