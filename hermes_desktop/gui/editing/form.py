"""The fields of one server."""

import contextlib
import re
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from hermes_desktop.gui.editing import entry
from hermes_desktop.gui.editing.more_settings import MoreSettings
from hermes_desktop.gui.forms.schema import mapping, sequence
from hermes_desktop.gui.keys.controls import help_of, title_of
from hermes_desktop.gui.keys.field import Field, remark_runs
from hermes_desktop.gui.keys.sheet import Sheet
from hermes_desktop.gui.live_widget import Fetcher
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.text import one_line, tr, translate
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banners, Notice
from hermes_desktop.gui.widgets.basic import (
    add,
    captioned,
    check_box,
    clear,
    column,
    line_edit,
    paragraph,
    row,
)
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.pairs import Pairs
from hermes_desktop.gui.widgets.texts import Block
from hermes_desktop.model.drafts import Draft, SettingPath, fill, strings
from hermes_desktop.model.keys.key import Kind, Side
from hermes_desktop.model.keys.of_server import SERVER_SECTIONS
from hermes_desktop.model.keys.owner import NAME, Remark
from hermes_desktop.model.keys.values import SANDBOX, as_edit, place_of, with_values
from hermes_desktop.model.messages import Json, Message, PanelError, say

_TARGET_KEYS = ("command", "args", "url")


def unfilled(draft: Draft) -> tuple[Message, ...]:
    return tuple(
        say(
            "{server} still needs a value for {name}",
            "It does not start until you edit it, or set that variable.",
            server=draft.name,
            name=name,
        )
        for name in draft.missing
    )


def _is_row(path: SettingPath) -> bool:
    return len(path) > 1 and path[0] in ("env", "headers")


def _permissions(sandbox: Json) -> str:
    network = sandbox.get("network")
    hosts = ", ".join(map(str, network)) if isinstance(network, list) else ""
    granted = filter(None, map(sandbox.get, ("read", "write")))  # As typed, so maybe no lists.
    folders = ", ".join(str(each) for given in granted for each in sequence(given) or [given])
    return tr("Folders: {folders}. Network: {network}.").format(
        folders=one_line(re.sub(r"[${}]", "", folders)) or tr("None"),
        network=one_line(hosts) or (tr("On") if network else tr("Off")),
    )


class ServerForm(QWidget):
    edited = Signal()

    def __init__(self, session: Session, replacing: str | None = None) -> None:
        """With `replacing`, it edits that saved server, and `draft` is what `save` takes for it."""
        super().__init__()
        self._session, self._replacing = session, replacing
        self._checker = Fetcher(session, self._check, self._cannot_check)
        self._sheet = sheet = Sheet(self, SERVER_SECTIONS)
        self._loaded = Draft("", {})
        self._answers: dict[str, QLineEdit] = {}
        self._offered: dict[SettingPath, bool] = {}
        self._ticked: dict[SettingPath, bool] = {}
        self.name = line_edit(tr("Name"), "time")
        self._target = line_edit(tr("Command line or URL"), "uvx mcp-server-time")
        self._confine, self._permissions = check_box(tr("Confine in a sandbox")), paragraph()
        self._pairs = Pairs(tr("Key"), tr("Value"), tr("Add a row"))
        self._notes, self._said, self._more = Banners(), Block(scale=0.9), MoreSettings(sheet)
        self._blanks, self._secrets = column(), column(spacing=5)
        reached = tr("The command that starts a local server, or the address of a remote one.")
        self._fields = name, target, rows = (
            Field(self.name, tr("Name"), tr("Agents see it before each tool's name."), [NAME]),
            Field(self._target, self._target.accessibleName(), reached, _TARGET_KEYS),
            Field(self._pairs, "", "", ["env", "headers"]),
        )
        last = row(*map(sheet.field, ("cwd", "auth", "timeout")))
        for place in range(3):
            last.setStretch(place, 1)
        content = column(self._notes, name, target, self._blanks, rows, self._secrets, last)
        add(content, self._confine, self._permissions, self._said, self._more)
        self.setLayout(content)
        self._said.hide()
        self._confine.toggled.connect(lambda on: sheet.put(SANDBOX, "true" if on else ""))
        texts = self.name.textChanged, self._target.textChanged
        for signal in (*texts, self._pairs.changed, sheet.changed, self._more.changed):
            signal.connect(self._follow)
        self.load(self._loaded)

    def load(self, draft: Draft) -> None:
        self._loaded, self._ticked, self._offered = draft, {}, {}
        self._sheet.load(draft.settings)
        self._more.load(draft.settings)
        clear(self._secrets)
        self._ask_for_blanks(draft)
        typed = entry.typed_from(draft.settings)
        self.name.setText(draft.name)
        self._target.setText(typed.target)
        self._target.setCursorPosition(0)
        self._pairs.set(typed.pairs)
        self._pairs.conceal({str(path[-1]) for path in draft.to_vault})
        offered = mapping(draft.settings.get("desktop")).get("sandbox") and not self._replacing
        for part in (self._confine, self._permissions):
            part.setHidden(not offered)
        self._notes.set([Notice.of(note, Tone.INFO) for note in draft.notes])
        self._follow()

    def is_empty(self) -> bool:
        return not (self.name.text() or self._target.text())

    def is_edited(self) -> bool:
        """Since it was loaded."""
        try:
            typed = entry.Typed(self._target.text().strip(), self._pairs.value())
        except PanelError:
            return True
        keys = self._sheet.changes() or any(map(self._sheet.is_broken, self._sheet.keys))
        rest = keys or self._more.removals() or self._ticked
        loaded = self._loaded.name, entry.typed_from(self._loaded.settings)
        return bool(rest) or (self.name.text().strip(), typed) != loaded

    def stop_checking(self) -> None:
        self._checker.abandon()

    async def draft(self) -> Draft:
        draft = self._filled()
        if not draft.name:
            raise PanelError(say("The server needs a name", "Type one, such as github."))
        self._refuse_faults(await self._remarks(draft))
        ticked = [path for path, on in (await self._keyring_choices(draft)).items() if on]
        chosen = tuple(dict.fromkeys((*ticked, *self._typed_secrets(draft))))
        if self._replacing:
            draft = replace(draft, settings=as_edit(self._loaded.settings, draft.settings))
        return replace(draft, to_vault=chosen, notes=unfilled(draft), blanks=())

    def _refuse_faults(self, remarks: list[Remark]) -> None:
        """A sandbox that was left alone only keeps the server from starting, as it did before."""
        touched = any(path.startswith(SANDBOX) for path in self._sheet.changes())
        for each in remarks:
            if each.blocks and (touched or not each.path.startswith(SANDBOX)):
                self._sheet.reveal(each.path)
                raise PanelError(each.message)

    def _typed_secrets(self, draft: Draft) -> list[SettingPath]:
        """These go to the keyring whatever they look like, unless they are references."""
        keys, texts = self._sheet.keys, dict(strings(draft.settings))
        secret = [place_of(keys[p]) for p in self._sheet.changes() if keys[p].kind is Kind.SECRET]
        return [path for path in secret if path in texts]

    def _with_fields(self, settings: Json) -> Json:
        changes = self._more.removals() | self._sheet.changes()
        if "command" in self._loaded.settings and "command" not in settings:
            changes[SANDBOX] = None
        return with_values(settings, changes)

    def _filled(self) -> Draft:
        typed = entry.Typed(self._target.text().strip(), self._pairs.value())
        settings = self._with_fields(entry.settings_from(typed, self._loaded.settings))
        blanks = entry.relocated(self._loaded.blanks, settings)
        # A value that came marked as a secret stays one, wherever editing has moved it.
        earlier = dict(strings(self._loaded.settings))
        secrets = {earlier.get(path) for path in self._loaded.to_vault}
        marked = tuple(path for path, text in strings(settings) if text in secrets)
        answers = {blank: self._answers[blank.label].text().strip() for blank in blanks}
        name = self.name.text().strip()
        return fill(Draft(name, settings, (), blanks, marked, self._loaded.original), answers)

    async def _keyring_choices(self, draft: Draft) -> dict[SettingPath, bool]:
        rows = [
            path
            for path, text in strings(draft.settings)
            if _is_row(path) and text and "${" not in text
        ]
        secrets = await self._session.api.secret_paths(draft)
        defaults = dict.fromkeys(rows, False) | dict.fromkeys(secrets, True)
        always = self._typed_secrets(draft)
        return {p: self._ticked.get(p, on) for p, on in defaults.items() if p not in always}

    def _ask_for_blanks(self, draft: Draft) -> None:
        clear(self._blanks)
        self._answers = {}
        for blank in {each.label: each for each in draft.blanks}.values():
            hint = tr("Required") if blank.required else tr("Optional")
            field = line_edit(one_line(blank.label), hint, secret=blank.secret)
            field.textChanged.connect(self._follow)
            self._answers[blank.label] = field
            parts = captioned(field)
            if blank.description:
                meaning = Run(translate(blank.description), Tone.MUTED)
                parts.insertWidget(1, Block(meaning, scale=0.9))
            self._blanks.addLayout(parts)

    def _follow(self) -> None:
        self.edited.emit()
        remote = entry.is_remote(self._target.text().strip(), self._loaded.settings)
        key = self._sheet.keys["headers" if remote else "env"]
        self._fields[2].word(title_of(key), help_of(key))
        same_side = remote == bool(self._loaded.settings.get("url"))
        self._sheet.set_side(Side.REMOTE if remote else Side.LOCAL, keeps_others=same_side)
        with QSignalBlocker(self._confine):
            self._confine.setChecked(self._sheet.typed(SANDBOX) not in ("", "false"))
        with contextlib.suppress(PanelError):
            options = mapping(self._with_fields(self._loaded.settings).get("desktop"))
            self._permissions.setText(_permissions(mapping(options.get("sandbox"))))
        self._checker.request()

    async def _check(self) -> None:
        try:
            draft = self._filled()
        except PanelError:
            await self._check_the_rest()
            return
        await self._remarks(draft)
        choices = await self._keyring_choices(draft)
        with contextlib.suppress(PanelError):
            if draft == self._filled():  # Otherwise another check follows.
                self._offer_keyring(choices)

    async def _check_the_rest(self) -> None:
        """While the line or the rows make no entry. An empty line is no mistake yet."""
        own, target = [], self._target.text().strip()
        for path, read in (
            ("env", self._pairs.value),
            ("command", lambda: target and entry.settings_from(entry.Typed(target), {})),
        ):
            try:
                read()
            except PanelError as error:
                own.append(Remark(path, error.message, True))
        draft = Draft(self.name.text().strip(), self._with_fields(self._loaded.settings))
        found = await self._session.api.check_draft(draft, self._replacing)
        self._show([*own, *(each for each in found if each.path not in _TARGET_KEYS)])

    async def _remarks(self, draft: Draft) -> list[Remark]:
        found = await self._session.api.check_draft(draft, self._replacing)
        marks = [f"${{{label}}}" for label in draft.missing]  # Each has a field of its own.
        return self._show([r for r in found if not any(m in r.message.headline for m in marks)])

    def _cannot_check(self, problem: Message) -> None:
        self._show([Remark("", problem, True)])

    def _show(self, remarks: list[Remark]) -> list[Remark]:
        remarks = self._sheet.remark(remarks)
        for field in self._fields:
            field.remark(remarks)
        self._said.set(*remark_runs([each for each in remarks if not each.path]))
        self._said.setVisible(bool(self._said.runs))
        return remarks

    def _offer_keyring(self, choices: dict[SettingPath, bool]) -> None:
        self._pairs.conceal({str(path[-1]) for path, on in choices.items() if on})
        if choices == self._offered:
            return
        self._offered = choices
        clear(self._secrets)
        for path, on in choices.items():
            place = str(path[1]) if _is_row(path) else ".".join(map(str, path))
            box = check_box(tr("Keep {name} in the keyring").format(name=one_line(place, 32)))
            box.setChecked(on)
            box.toggled.connect(partial(self._tick, path))
            self._secrets.addWidget(box)

    def _tick(self, path: SettingPath, on: bool) -> None:
        self._ticked[path] = self._offered[path] = on
        self._follow()
