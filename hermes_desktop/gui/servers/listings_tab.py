"""A server's resources, and its prompts."""

from dataclasses import dataclass

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.live_widget import Fetcher
from hermes_desktop.gui.server_widget import ServerPart
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import as_json, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.try_it.requests import prompt_request, resource_request
from hermes_desktop.gui.try_it.runner import Request, Runners
from hermes_desktop.gui.widgets.basic import column, scrolling, side_by_side
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.gui.widgets.texts import Block
from hermes_desktop.model.messages import Json
from hermes_desktop.model.views import ListingView, ServerView, State


@dataclass(frozen=True)
class Listed:
    key: str
    row: Row
    definition: Json


def _listed(definition: Json, chip: str = "") -> Listed:
    name = str(definition.get("name", ""))
    address = str(definition.get("uri") or definition.get("uriTemplate") or "")
    subtitle = Run(address or str(definition.get("description") or ""), Tone.MUTED)
    chips = (Run(chip, Tone.MUTED),) if chip else ()
    return Listed(address or name, Row(name, (subtitle,), chips), definition)


class _ListingTab(ServerPart):
    def __init__(self, controller: Controller, name: str, title: str, none: str) -> None:
        super().__init__(controller, name)
        self._none = none
        self._state: State | None = None
        self._fetcher = Fetcher(self.session, self._fetch, self.session.failed.emit)
        self.view = RowList(title, lambda each: each.key, lambda each: each.row)
        self.view.setMinimumWidth(240)
        self.view.chosen.connect(self._show_details)
        self._title, self._description, self._raw = Block(scale=1.15), Block(), Block(mono=True)
        self._runners = Runners(controller)
        parts = self._title, self._description, self._runners, self._raw
        details = column(*parts, None, margins=(18, 15, 4, 12))
        panes = side_by_side(self.view, scrolling(details), (300, 435))
        self.setLayout(column(controller.remembered(type(self).__name__, panes)))

    def pick(self, listings: ListingView) -> list[Listed]:
        raise NotImplementedError

    def request(self, definition: Json) -> Request:
        raise NotImplementedError

    def forget(self) -> None:
        self.view.set_items(())

    def concerns(self, changes: Changes) -> bool:
        server = self.session.servers.get(self.name)
        return self.name in changes.listings or bool(server and server.state is not self._state)

    def present(self, server: ServerView) -> None:
        self._state = server.state
        self.view.placeholder = tr("Loading…")
        self._fetcher.request()

    async def _fetch(self) -> None:
        name = self.name
        listed = self.pick(await self.session.api.listings(name))
        if name == self.name:
            connected = self._state is State.CONNECTED
            self.view.placeholder = self._none if connected else tr("The server is not connected.")
            self.view.set_items(list({each.key: each for each in listed}.values()))
            self._show_details()

    def _show_details(self) -> None:
        current = self.view.current()
        self._runners.present(self.request(current.definition) if current else None)
        definition = dict(current.definition) if current else {}
        self._title.set(Run(str(definition.pop("name", "")), bold=True))
        self._description.set(str(definition.pop("description", None) or ""))
        self._raw.set(Run(as_json(definition) if definition else "", Tone.MUTED))


class ResourcesTab(_ListingTab):
    def __init__(self, controller: Controller, name: str) -> None:
        super().__init__(controller, name, tr("Resources"), tr("This server has no resources."))

    def pick(self, listings: ListingView) -> list[Listed]:
        templates = [_listed(each, tr("template")) for each in listings.resource_templates]
        return [_listed(each) for each in listings.resources] + templates

    def request(self, definition: Json) -> Request:
        return resource_request(self.name, definition)


class PromptsTab(_ListingTab):
    def __init__(self, controller: Controller, name: str) -> None:
        super().__init__(controller, name, tr("Prompts"), tr("This server has no prompts."))

    def pick(self, listings: ListingView) -> list[Listed]:
        return [_listed(each) for each in listings.prompts]

    def request(self, definition: Json) -> Request:
        return prompt_request(self.name, definition)
