"""Calls, errors and their mean time, plotted side by side."""

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.text import clock, milliseconds, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.basic import row
from hermes_desktop.gui.widgets.plot import SLOTS, Plot
from hermes_desktop.model.activity import CallBucket


def _count(amount: float) -> str:
    return f"{amount:,.0f}"


def _by_slot(buckets: list[CallBucket], since: float, span: float) -> dict[int, CallBucket]:
    return {min(round(each.start / span) - int(since / span), SLOTS): each for each in buckets}


class Plots(QWidget):
    """Calls and errors, beside a third plot that its owner fills."""

    def __init__(self, third: Plot) -> None:
        super().__init__()
        self._calls = Plot(tr("Calls"), Tone.INFO, _count, bars=True)
        self._errors = Plot(tr("Errors"), Tone.BAD, _count, bars=True)
        self.setLayout(row(self._calls, self._errors, third, spacing=10))

    def set(self, buckets: list[CallBucket], since: float, span: float) -> None:
        slots, start = _by_slot(buckets, since, span), clock(since)
        calls, errors = sum(each.calls for each in buckets), sum(each.errors for each in buckets)
        self._calls.set({slot: each.calls for slot, each in slots.items()}, _count(calls), start)
        self._errors.set({slot: each.errors for slot, each in slots.items()}, _count(errors), start)


class PlotsWithTime(Plots):
    def __init__(self) -> None:
        super().__init__(third := Plot(tr("Mean time"), Tone.INFO, milliseconds, bars=False))
        self._time = third

    def set(self, buckets: list[CallBucket], since: float, span: float) -> None:
        super().set(buckets, since, span)
        calls = sum(each.calls for each in buckets)
        spent = sum(each.calls * each.mean_milliseconds for each in buckets)
        means = {slot: b.mean_milliseconds for slot, b in _by_slot(buckets, since, span).items()}
        self._time.set(means, milliseconds(spent / calls) if calls else "", clock(since))
