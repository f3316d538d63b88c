"""An agent's exact list of tools, with the reason for each that is missing."""

from typing import NamedTuple

from hermes_desktop.gui.agents.part import AgentPart
from hermes_desktop.gui.agents.wording import is_offered
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.text import render, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.basic import column, label, row, search_box
from hermes_desktop.gui.widgets.choice import Choice
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.table import Table
from hermes_desktop.gui.widgets.texts import Block
from hermes_desktop.model.messages import Message


class _Seen(NamedTuple):
    server: str
    tool: str
    """Empty for a server whose tools are not known."""
    offered: bool
    asks: bool = False
    why_not: Message | None = None


def _verdict(seen: _Seen) -> Run:
    if not seen.offered:
        return Run(f"⊘ {render(seen.why_not).title if seen.why_not else tr('Missing')}", Tone.WARN)
    return Run(f"● {tr('Offered, and asks first') if seen.asks else tr('Offered')}", Tone.GOOD)


def _cells(seen: _Seen) -> tuple[Run | str, ...]:
    return seen.server, seen.tool or Run(tr("All tools"), Tone.MUTED), _verdict(seen)


class WhatItSees(AgentPart):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._all: list[_Seen] | None = None
        self._search = search_box(tr("Search its list"), self._filter)
        kinds = {"": tr("All tools"), "offered": tr("Offered"), "missing": tr("Missing")}
        self._kind = Choice(tr("Show"), kinds, self._filter)
        self._counts, self._reason = label(muted=True), Block()
        widths = {tr("Server"): 18, tr("Tool"): 27, tr("Offered, or why not"): 55}
        self._view = Table(tr("What it sees"), widths, _cells, lambda seen: seen[:2])
        self._view.chosen.connect(self._show_reason)
        top = row(self._search, self._kind, self._counts)
        content = column(top, self._view, self._reason, margins=(0, 8, 0, 10))
        content.setStretch(1, 1)
        self.setLayout(content)
        self._reason.hide()

    def forget(self) -> None:
        self._all = None
        self._filter()

    async def fetch(self) -> None:
        """Server by server, since one answer with thousands of tools would stall the window."""
        agent, found = self.agent, list[_Seen]()
        for server in agent.servers:
            if server.name not in self.session.servers:
                continue
            tools = await self.session.api.agent_tools(agent.name, server.name)
            found += [_Seen(t.server, t.name, is_offered(t), t.ask, t.refusal) for t in tools]
            if not tools and server.missing:
                found.append(_Seen(server.name, "", False, why_not=server.missing))
        self._all = found
        self._filter()

    def _filter(self) -> None:
        query, kind = self._search.text().strip().casefold(), self._kind.value()
        every = self._all or []
        shown = [
            each
            for each in every
            if (not kind or each.offered == (kind == "offered"))
            and (not query or query in f"{each.server}\n{each.tool}".casefold())
        ]
        self._view.set_items(shown, tr("Loading…") if self._all is None else tr("No tool matches."))
        offered, known = sum(each.offered for each in every), sum(bool(e.tool) for e in every)
        counts = tr("{offered} offered, {missing} missing")
        self._counts.setText(counts.format(offered=f"{offered:,}", missing=f"{known - offered:,}"))

    def _show_reason(self) -> None:
        seen = self._view.current()
        self._reason.setVisible(bool(seen and seen.why_not))
        if seen and seen.why_not:
            title, advice, _ = render(seen.why_not)
            self._reason.set(Run(title, bold=True), f"  {advice}")
