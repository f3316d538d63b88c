"""The catalogue's right side: what one server is, and what it takes to add it."""

from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QLineEdit, QWidget

from hermes_desktop.control.adding import (
    Adding,
    answered,
    check_answers,
    folder_labels,
    with_full_folders,
)
from hermes_desktop.control.api import ControlApi
from hermes_desktop.gui.editing.entry import typed_from
from hermes_desktop.gui.editing.offer_list import description
from hermes_desktop.gui.files import pick_folder
from hermes_desktop.gui.text import one_line, render, tooltip, tr, tr_n, translate
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banner, Notice
from hermes_desktop.gui.widgets.basic import (
    Part,
    add,
    button,
    captioned,
    check_box,
    column,
    fill_height,
    line_edit,
    row,
    rule,
    scrolling,
)
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.texts import Block
from hermes_desktop.model.apps import Offer, OfferFacts
from hermes_desktop.model.drafts import Blank, Draft
from hermes_desktop.model.messages import Message
from hermes_desktop.platform.browser import open_in_browser, web_host


class OfferForm(QWidget):
    entered = Signal()

    def __init__(self, offer: Offer, taken: Sequence[str], *, local: bool) -> None:
        """`taken` has the names of the servers that there are. With `local`, they run here."""
        super().__init__()
        self._local = local
        self._offer, self._draft = offer, offer.draft or Draft("", {})
        self._name = line_edit(tr("Name"))
        self._name.setText(_free_name(self._draft.name, taken))
        self._fields: dict[str, QLineEdit] = {}
        self._route = check_box(tr("Route: Hermes reaches it through the guards here"))
        self._lock = check_box(tr("Lock: check it for malware, and keep this version"))
        self._confine = check_box(tr("Confine: give it only the permissions above"))
        details = column(*_details(offer), spacing=6, margins=(0, 0, 8, 0))
        self.setLayout(whole := column(fill_height(scrolling(details), 160)))
        if offer.draft:
            add(details, 4, *self._inputs())
            add(whole, rule(), self._guards())
        add(details, None)
        for field in (self._name, *self._fields.values()):
            field.returnPressed.connect(self.entered)

    def focus_first_blank(self) -> None:
        """Or else the first answer, which is likelier to need mending than the name."""
        fields = [*self._fields.values(), self._name]
        next((each for each in fields if not each.text()), fields[0]).setFocus()

    def has_answers(self) -> bool:
        return any(self._answers().values())

    async def draft(self, api: ControlApi) -> Draft:
        """As far as it is filled in."""
        return self._with(await with_full_folders(api, self._offer, self._answers()))

    async def adding(self, api: ControlApi) -> Adding:
        check_answers(self._draft, self._answers())
        route, lock = self._route.isChecked(), self._lock.isChecked()
        return Adding(await self.draft(api), route=route, lock=lock)

    def _with(self, answers: dict[str, str]) -> Draft:
        return answered(self._draft, self._name.text(), answers, confine=self._confine.isChecked())

    def _answers(self) -> dict[str, str]:
        return {label: field.text() for label, field in self._fields.items()}

    def _inputs(self) -> Iterator[Part]:
        for blank in {each.label: each for each in self._draft.blanks}.values():
            yield self._field(blank)
        yield captioned(self._name)

    def _field(self, blank: Blank) -> QLayout:
        facts = self._offer.facts
        hints = [tr("Required") if blank.required else tr("Optional")]
        hints += [tr("kept in the keyring")] if blank.secret else []
        hints += [facts.examples[blank.label]] if facts and blank.label in facts.examples else []
        name = translate(blank.description) if facts else one_line(blank.label)
        self._fields[blank.label] = field = line_edit(name, " · ".join(hints), secret=blank.secret)
        field.textChanged.connect(self._follow)
        if self._local and blank.label in folder_labels(self._offer):
            return captioned(field, button(tr("Browse…"), partial(pick_folder, field), icon="file"))
        parts = captioned(field)
        if blank.description and not facts:
            parts.insertWidget(1, Block(Run(blank.description, Tone.MUTED), scale=0.9))
        return parts

    def _guards(self) -> QLayout:
        applies = {
            self._route: True,
            self._lock: self._offer.lockable,
            self._confine: self._draft.is_confined,
        }
        for box, on in applies.items():
            box.setChecked(on)
        self._confine.toggled.connect(self._follow)
        self._follow()
        return column(*(box for box, on in applies.items() if on), spacing=4)

    def _follow(self) -> None:
        """A sandbox takes a route and a lock, and a secret in the keyring takes a route."""
        confined = self._confine.isChecked()
        routed = confined or bool(self._with(self._answers()).to_vault)
        for box, forced in ((self._route, routed), (self._lock, confined)):
            box.setChecked(forced or box.isChecked())
            box.setEnabled(not forced)
            box.setToolTip(tooltip(tr("Its sandbox or its secret needs this.") if forced else ""))


def _free_name(name: str, taken: Sequence[str]) -> str:
    names = (name, *(f"{name}-{number}" for number in range(2, len(taken) + 2)))
    return next(each for each in names if each not in taken)


def _details(offer: Offer) -> Iterator[Part]:
    yield Block(Run(offer.title, bold=True), *_maker(offer.facts), scale=1.1)
    yield Block(description(offer))
    if offer.draft:
        yield Block(Run(typed_from(offer.draft.settings).target, Tone.MUTED), scale=0.9, mono=True)
    if offer.facts:
        yield from _facts(offer.facts)
        return
    doubt = tr("Anyone can publish to the registry. Check who made this before you run it.")
    yield Banner(Notice.of(offer.problem) if offer.problem else Notice(Tone.WARN, "", doubt))
    for note in offer.draft.notes if offer.draft else ():
        yield Banner(Notice.of(note, Tone.INFO))


def _maker(facts: OfferFacts | None) -> list[Run]:
    if facts is None:
        return []
    words = tr("by {maker}, a community project") if facts.community else tr("by {maker}")
    return [Run("  " + words.format(maker=facts.maker), Tone.MUTED)]


def _facts(facts: OfferFacts) -> Iterator[Part]:
    yield _fact(tr("Needs"), _joined(" · ", facts.needs) or tr("Nothing"))
    yield _fact(tr("Permissions"), _joined(" ", facts.permissions))
    if run := facts.run:
        listed = tr_n(
            "Version {version} started and listed {n} tool.",
            "Version {version} started and listed {n} tools.",
            run.tools,
        )
        yield _fact(tr("Was run"), listed.format(version=run.version), Tone.GOOD)
    else:
        yield _fact(tr("Not run"), tr("This entry follows its maker's docs."), Tone.WARN)
    links = {tr("Get the key at {host}"): facts.key_page, tr("Docs"): facts.docs}
    yield row(*(_link(words, url) for words, url in links.items() if url), None)


def _joined(between: str, messages: Sequence[Message]) -> str:
    return between.join(render(each).title for each in messages)


def _fact(name: str, words: str, tone: Tone = Tone.PLAIN) -> QWidget:
    return Block(Run(f"{name}  ", tone, bold=True), words)


def _link(words: str, url: str) -> QWidget:
    made = button(words.format(host=web_host(url)), partial(open_in_browser, url))
    made.setToolTip(tooltip(url))
    return made
