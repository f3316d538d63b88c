"""Calls, errors and context cost over time."""

import time

from hermes_desktop.gui.activity.base import RecordView
from hermes_desktop.gui.activity.periods import DAY, HOUR, periods
from hermes_desktop.gui.activity.plots import Plots
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import about_tokens, clock, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.basic import column, heading, row
from hermes_desktop.gui.widgets.choice import Choice
from hermes_desktop.gui.widgets.plot import SLOTS, Plot
from hermes_desktop.model.activity import CallQuery, CostPoint


def cost_by_slot(points: list[CostPoint], since: float, span: float, now: int) -> dict[int, float]:
    """A cost holds until the next one. Before the first, nothing is known."""
    changes = {min(max(int((p.time - since) / span), 0), SLOTS): p.tokens for p in points}
    changes[SLOTS] = now
    slots, cost = {}, 0.0
    for slot in range(min(changes), SLOTS + 1):
        slots[slot] = cost = changes.get(slot, cost)
    return slots


class Trends(RecordView):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._period = Choice(tr("Period"), periods(HOUR, 30 * DAY), self._choose)
        self._period.setMinimumWidth(140)
        self._period.set(str(controller.state.value("overview/period", DAY)))
        self._cost = Plot(tr("Context cost"), Tone.INFO, lambda n: f"{n:,.0f}", bars=False)
        self._plots = Plots(self._cost)
        top = row(heading(tr("Over time")), None, self._period)
        self.setLayout(column(top, self.problem, self._plots, spacing=6))

    def follows(self, changes: Changes) -> bool:
        return bool(changes.tools) or super().follows(changes)

    def _choose(self) -> None:
        self.controller.state.setValue("overview/period", self._period.value())
        self.invalidate()

    async def fetch(self) -> None:
        api, period = self.session.api, int(self._period.value())
        since, span = time.time() - period, period / SLOTS
        self._plots.set(await api.call_buckets(CallQuery(since=since), span), since, span)
        points = await api.costs(since)
        now = sum(each.token_cost for each in self.session.servers.values() if each.enabled)
        figure = about_tokens(now)
        self._cost.set(cost_by_slot(points, since, span, now), figure, clock(since))
