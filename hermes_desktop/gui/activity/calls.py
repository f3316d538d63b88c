"""Calls, newest first: those of all servers with plots, or those of one."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtGui import QResizeEvent

from hermes_desktop.gui.activity.base import RecordView
from hermes_desktop.gui.activity.export import exported
from hermes_desktop.gui.activity.live import LiveCalls
from hermes_desktop.gui.activity.periods import DAY, HOUR, periods
from hermes_desktop.gui.activity.plots import PlotsWithTime
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.files import ask_for_file, write_file
from hermes_desktop.gui.server_choice import ServerChoice
from hermes_desktop.gui.server_widget import ServerPart
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import client_name, milliseconds, tr, tr_n, worded
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Notice
from hermes_desktop.gui.widgets.basic import (
    add,
    button,
    column,
    fill_height,
    paragraph,
    row,
    search_box,
)
from hermes_desktop.gui.widgets.choice import Choice
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.plot import SLOTS
from hermes_desktop.gui.widgets.table import Figure, Table, moment_cell
from hermes_desktop.gui.widgets.texts import CodeView
from hermes_desktop.model.activity import CallQuery, CallRecord, Outcome
from hermes_desktop.model.views import ServerView

_ALL_CALLS = 1_000_000
_ROOM_FOR_PLOTS = 400


def outcome_run(outcome: Outcome) -> Run:
    shape, word, tone = {
        Outcome.OK: ("●", tr("Done"), Tone.GOOD),
        Outcome.TOOL_ERROR: ("▲", tr("Tool error"), Tone.WARN),
        Outcome.FAILED: ("✕", tr("Failed"), Tone.BAD),
        Outcome.REFUSED: ("⊘", tr("Refused"), Tone.BAD),
        Outcome.CANCELLED: ("○", tr("Cancelled"), Tone.MUTED),
    }[outcome]
    return Run(f"{shape} {word}", tone)


class CallsView(RecordView):
    def __init__(self, controller: Controller, *, server: str | None = None) -> None:
        super().__init__(controller)
        self.server = server
        self._clients: set[str] = set()
        self._make_filters()
        widths = {tr("When"): 17, tr("Agent"): 14, tr("Server"): 16, tr("Tool"): 27}
        widths |= {tr("Outcome"): 19, tr("Took"): 12}
        self.view = Table(tr("Calls"), widths, _cells)
        self.view.set_items((), tr("Loading…"))
        self.view.chosen.connect(self._show_details)
        self._details, self._more = CodeView(tr("Details of the call")), paragraph()
        self._details.set_height_in_lines(5)
        self._export = button(tr("Export"), lambda: controller.start(self._save), icon="export")
        self._plots = PlotsWithTime() if server is None else None
        self._live = LiveCalls(controller)
        self._live.resized.connect(self._fit_plots)
        content = column(spacing=10, margins=(0, 10, 0, 10))
        if self._plots:
            filters = self._server, self._client, self._outcome, self._period
            self._search.setMinimumWidth(140)
            for each in filters:
                each.setMinimumWidth(132)
            add(content, row(self._search, *filters, self._export), self._live, self._plots)
        else:
            self.view.hide_column(2)
            add(content, row(self._search, self._outcome, self._export), self._live)
        add(content, self.problem, fill_height(self.view, 90), self._more, self._details)
        self.setLayout(content)
        self._details.hide()
        self._more.hide()

    def _make_filters(self) -> None:
        outcomes = {each.value: outcome_run(each).text for each in Outcome}
        self._search = search_box(tr("Search calls"), self.invalidate)
        self._server = ServerChoice(self.session, self.invalidate)
        self._client = Choice(tr("Agent"), {"": tr("All agents")}, self.invalidate)
        self._outcome = Choice(tr("Outcome"), {"": tr("Any outcome")} | outcomes, self.invalidate)
        self._period = Choice(
            tr("Period"), periods(HOUR, 7 * DAY) | {"": tr("Any time")}, self.invalidate
        )
        self._period.set("")

    def follows(self, changes: Changes) -> bool:
        return super().follows(changes) if self.server is None else self.server in changes.active

    def concerns(self, changes: Changes) -> bool:
        if changes.calls:
            self._offer_agents(call.agent for call in self.session.calls)
        return super().concerns(changes)

    def refresh(self) -> None:
        self._live.narrow(self._query())
        super().refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_plots()

    def _fit_plots(self) -> None:
        """On a small screen they give way to the calls in flight."""
        if self._plots:
            self._plots.setVisible(
                self.height() - self._live.sizeHint().height() >= _ROOM_FOR_PLOTS
            )

    def _offer_agents(self, names: Iterable[str]) -> None:
        self._clients.update(names)
        known = {name: client_name(name) for name in sorted(self._clients)}
        self._client.offer({"": tr("All agents")} | known)

    def show_nothing(self) -> None:
        self.view.set_items((), "")

    def _query(self) -> CallQuery:
        outcome, period = self._outcome.value(), self._period.value()
        return CallQuery(
            self.server or self._server.value(),
            self._client.value(),
            Outcome(outcome) if outcome else None,
            self._search.text().strip(),
            time.time() - int(period) if period else 0,
        )

    async def fetch(self) -> None:
        self._server.refresh()
        query, server = self._query(), self.server
        calls = await self.session.api.calls(query)
        if server != self.server:
            return
        attached = (agent for each in self.session.servers.values() for agent in each.agents)
        self._offer_agents([*(call.client for call in calls), *(each.name for each in attached)])
        none = tr("No calls yet. An agent's calls appear here once their server is routed.")
        unfiltered = query == CallQuery(server or "")
        self.view.set_items(calls, none if unfiltered else tr("No call matches."))
        self._export.setEnabled(bool(calls))
        more = tr("These are the newest {count}. Export saves all that match.")
        self._more.setText(more.format(count=query.limit))
        self._more.setVisible(len(calls) == query.limit)
        if self._plots:
            since = query.since or await self._first_call(query)
            span = (time.time() - since) / SLOTS
            self._plots.set(await self.session.api.call_buckets(query, span), since, span)

    async def _first_call(self, query: CallQuery) -> float:
        buckets = await self.session.api.call_buckets(query, 600)
        return min([time.time() - 600, *(each.start for each in buckets[:1])])

    def _show_details(self) -> None:
        call = self.view.current()
        self._details.setVisible(call is not None)
        if call is None:
            return
        parts = {
            tr("Error"): worded(call.cause) or call.error,
            tr("Arguments"): call.arguments,
            tr("Result"): call.result,
        }
        runs = [Run(f"{call.server} · {call.tool} · {client_name(call.client)}", bold=True)]
        for title, text in parts.items():
            runs += [Run(f"\n{title}  ", Tone.MUTED), Run(text)] if text else []
        if not call.arguments:
            runs.append(Run("\n" + tr("Arguments and result were not kept."), Tone.MUTED))
        self._details.set(*runs)

    async def _save(self) -> None:
        if path := await ask_for_file(self, tr("Export the calls that match"), "calls.csv"):
            calls = await self.session.api.calls(replace(self._query(), limit=_ALL_CALLS))
            await write_file(path, await asyncio.to_thread(exported, calls))
            title = tr_n("Exported {n} call", "Exported {n} calls", len(calls))
            self.controller.told.emit(Notice(Tone.GOOD, title, str(path)))


def _cells(call: CallRecord) -> tuple[Run | str, ...]:
    spent = call.milliseconds
    took = Figure(milliseconds(spent) if spent else "", amount=spent)
    when = moment_cell(call.time)
    return when, client_name(call.client), call.server, call.tool, outcome_run(call.outcome), took


class CallsTab(ServerPart):
    def __init__(self, controller: Controller, name: str) -> None:
        super().__init__(controller, name)
        self._calls = CallsView(controller, server=name)
        self.setLayout(column(self._calls))

    def forget(self) -> None:
        self._calls.server = self.name
        self._calls.view.set_items((), tr("Loading…"))
        self._calls.invalidate()

    def present(self, server: ServerView) -> None:
        """The view inside follows the service by itself."""
