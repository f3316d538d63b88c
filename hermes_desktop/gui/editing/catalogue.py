"""Picking a server from the bundled list or from the MCP Registry."""

import asyncio

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.editing.entry import typed_from
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.text import render, tr, translate
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.basic import add, button, fill_height, progress_bar, row, search_box
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.gui.widgets.texts import CodeView
from hermes_desktop.model.apps import Offer
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.messages import PanelError


class CatalogueDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, tr("Catalogue"), width=720, height=560)
        self._session = session
        self._bundled: list[Offer] = []
        self._found: list[Offer] = []
        self._cursor = ""
        self._picked: Draft | None = None
        self._asking: asyncio.Task[None] | None = None
        self._search = search_box(tr("Search the catalogue"), self._new_query)
        self._ask = button(tr("Search the MCP Registry"), self._start_asking)
        self._search.returnPressed.connect(self._start_asking)
        self._bar = progress_bar(tr("Progress"))
        self._view = RowList(tr("Offers"), lambda offer: offer.title, self._row)
        self._view.chosen.connect(self._show_details)
        self._details = CodeView(tr("Details"))
        self._details.set_height_in_lines(4)
        add(self.body, row(self._search, self._ask), self._bar)
        add(self.body, fill_height(self._view, 110), self._details)
        self._use = self.offer(tr("Use this server"), self._take, default=False)
        self._view.doubleClicked.connect(self._use.click)
        self._view.actioned.connect(self._use.click)
        self._bar.hide()
        self._search.setFocus()
        self.attempt(self._load)

    async def pick(self) -> Draft | None:
        await self.ask()
        return self._picked

    async def _load(self) -> None:
        self._bundled = await self._session.api.catalogue()
        self._list("")

    def _row(self, offer: Offer) -> Row:
        known = offer in self._bundled
        words = translate(offer.description) if known else offer.description
        chips = () if known else (Run(tr("registry"), Tone.MUTED),)
        action = tr("Use") if offer.draft else ""
        return Row(offer.title, (Run(words, Tone.MUTED),), chips, None, action, dimmed=not action)

    def _new_query(self) -> None:
        if self._asking:
            self._asking.cancel()
        self._found, self._cursor = [], ""
        self._list(tr("Nothing in the bundled list matches. Try the MCP Registry."))

    def _list(self, none: str) -> None:
        query = self._search.text().strip().casefold()
        known = [each for each in self._bundled if query in self._row(each).summary.casefold()]
        self._view.placeholder = none
        self._view.set_items(list({each.title: each for each in known + self._found}.values()))
        self._ask.setText(tr("More results") if self._cursor else tr("Search the MCP Registry"))
        self._show_details()

    def _start_asking(self) -> None:
        if self._asking is None or self._asking.done():
            self._asking = self.attempt(self._ask_registry)

    async def _ask_registry(self) -> None:
        self._bar.show()
        try:
            page = await self._session.api.search_registry(self._search.text(), self._cursor)
        finally:
            self._bar.hide()
        self._found, self._cursor = [*self._found, *page.offers], page.next_cursor
        self._list(tr("Nothing was found. The registry matches names only, so try one word."))
        if page.offers:
            self._view.choose(page.offers[0].title)

    def _show_details(self) -> None:
        offer = self._view.current()
        self._use.setEnabled(offer is not None)
        if offer is None:
            self._details.set()
            return
        target = (
            typed_from(offer.draft.settings).target if offer.draft else render(offer.problem).title
        )
        doubt = tr("Anyone can publish to the registry. Check who made this before you run it.")
        warning = "" if offer in self._bundled else f"{doubt}\n"
        self._details.set(f"{target}\n", Run(warning, Tone.WARN), *self._row(offer).subtitle)

    async def _take(self) -> None:
        offer = self._view.current()
        if offer.draft is None:
            raise PanelError(offer.problem)
        self._picked = offer.draft
