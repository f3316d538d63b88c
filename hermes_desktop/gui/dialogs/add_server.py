"""Adding a server from a name and a command line or URL."""

import re
import shlex
import sys

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.dialogs.change import confirm_change
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.widgets.basic import add, captioned, label, line_edit, paragraph
from hermes_desktop.gui.widgets.pairs import Pairs
from hermes_desktop.model.messages import Json, PanelError, say

_URL = re.compile(r"(https?|wss?)://", re.IGNORECASE)


class AddServerDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, tr("Add a server"), width=600)
        self._session = session
        self.added = ""
        self._name = line_edit(tr("Name"), "time")
        self._target = line_edit(tr("Command line or URL"), "uvx mcp-server-time")
        self._caption = label()
        self._pairs = Pairs(tr("Key"), tr("Value"), tr("Add a row"))
        advice = tr("For a secret, write ${keyring:KEY} and set KEY on the Secrets page.")
        add(self.body, captioned(self._name), captioned(self._target))
        add(self.body, self._caption, self._pairs, paragraph(advice), None)
        self.offer(tr("Preview"), self._add)
        self._target.textChanged.connect(self._name_the_rows)
        self._name_the_rows()
        self._name.setFocus()

    def _name_the_rows(self) -> None:
        remote = _URL.match(self._target.text().strip())
        self._caption.setText(tr("Headers") if remote else tr("Environment variables"))

    async def _add(self) -> bool:
        name = self._name.text().strip()
        if not name:
            raise PanelError(say("The server needs a name", "Type one, such as github."))
        settings = _entry(self._target.text().strip(), self._pairs.value())
        result = await confirm_change(
            self,
            tr("Add {server}?").format(server=name),
            tr("The server starts once it is added."),
            tr("Add server"),
            lambda preview: self._session.api.add(name, settings, preview),
        )
        if result is not None:
            self.added = name
            self._session.edited.emit(result)
        return result is not None


def _entry(target: str, pairs: dict[str, str]) -> Json:
    if not target:
        raise PanelError(say("There is nothing to connect to", "Type a command line or a URL."))
    if _URL.match(target):
        entry: Json = {"url": target, "headers": pairs}
    else:
        command, *arguments = _split(target)
        entry = {"command": command, "args": arguments, "env": pairs}
    return {key: value for key, value in entry.items() if value}


def _split(command_line: str) -> list[str]:
    words = shlex.shlex(command_line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""  # A backslash is part of a path there.
    try:
        return list(words)
    except ValueError:
        raise PanelError(
            say("The command line is unfinished", "Close its quote, or drop the last backslash.")
        ) from None
