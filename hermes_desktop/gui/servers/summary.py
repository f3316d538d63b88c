"""The top of a server's page: name, chips, cards and banners."""

from statistics import median

from PySide6.QtWidgets import QSizePolicy

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.editing import actions as editing
from hermes_desktop.gui.server_status import (
    breaker_meaning,
    is_counting_down,
    state_run,
    trial_countdown,
)
from hermes_desktop.gui.server_widget import ServerPart
from hermes_desktop.gui.servers.commands import can_restart, server_commands
from hermes_desktop.gui.servers.notices import notices
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import about_tokens, client_name, clock, milliseconds, tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banners, Notice
from hermes_desktop.gui.widgets.basic import button, column, explain, icon_button, paragraph, row
from hermes_desktop.gui.widgets.card import Card, Sparkline
from hermes_desktop.gui.widgets.menus import pop_up_below
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.texts import Chips, Line
from hermes_desktop.model.views import BreakerState, ServerView, State

_MOST_NAMED = 2


class Summary(ServerPart):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._title, self._chips = Line(scale=1.54), Chips()
        self._restart = button(tr("Restart"), self.restart, icon="restart")
        edit = button(
            tr("Edit"),
            lambda: controller.start(editing.edit_server, controller, self.name),
            icon="edit",
        )
        self._more = icon_button(tr("More"), self._open_menu, "more")
        self._direct = paragraph(
            tr("Hermes connects to this server separately. This is the panel's own connection.")
        )
        self._sparkline = Sparkline()
        self._connection = Card(tr("Connection"))
        self._breaker = Card(tr("Breaker"))
        explain(self._breaker, breaker_meaning())
        self._latency = Card(tr("Median call"), self._sparkline)
        self._cost = Card(tr("Context cost"))
        self._banners = Banners()
        # The chips get the room that the name leaves.
        self._chips.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        top = row(self._title, self._chips, self._restart, edit, self._more, spacing=8)
        top.setStretch(1, 1)
        cards = row(self._connection, self._breaker, self._latency, self._cost, spacing=10)
        head = column(top, self._direct, spacing=4)
        self.setLayout(column(head, cards, self._banners, spacing=13))

    def _open_menu(self) -> None:
        if server := self.session.servers.get(self.name):
            pop_up_below(self._more, server_commands(self.controller, [server]))

    def restart(self) -> None:
        name = self.name
        self.session.act(lambda api: api.restart(name))

    def concerns(self, changes: Changes) -> bool:
        return changes.panel or self.name in changes.servers | changes.warnings

    def present(self, server: ServerView) -> None:
        self._title.set(Run(server.name, bold=True))
        self._chips.set(*_chips(server))
        self._restart.setEnabled(can_restart(server))
        self._direct.setVisible(server.enabled and not server.routed)
        self._connection.value.set(_connection(server))
        self._breaker.value.set(*_breaker(server))
        self._breaker.value.setToolTip(self._breaker.toolTip())
        calls = server.recent_call_ms
        quiet = Run(tr("No calls yet"), Tone.MUTED)
        self._latency.value.set(Run(milliseconds(median(calls)), bold=True) if calls else quiet)
        self._sparkline.set(calls)
        cost = Run(about_tokens(server.token_cost), bold=True)
        self._cost.value.set(cost if server.token_cost else Run(tr("None"), Tone.MUTED))
        self._banners.set(notices(server, self.controller))
        self.count_down(is_counting_down(server))


def _chips(server: ServerView) -> list[Run]:
    words = [server.transport.value, tr("routed") if server.routed else tr("direct")]
    if server.read_only:
        words.append(tr("read-only"))
    if server.lock.version:
        words.append(tr("locked"))
    if server.confined:
        words.append(tr("confined"))
    names = [client_name(agent.name) for agent in server.agents]
    if len(names) > _MOST_NAMED:
        words.append(tr_n("used by {n} agent now", "used by {n} agents now", len(names)))
    elif names:
        words.append(tr("used by {agents} now").format(agents=", ".join(names)))
    return [Run(word, Tone.MUTED) for word in words]


def _connection(server: ServerView) -> Run:
    if server.state is State.CONNECTED and server.connected_at:
        # A time of day stays true with no timer running.
        since = tr("Up since {time}").format(time=clock(server.connected_at))
        return Run(f"● {since}", Tone.GOOD, bold=True)
    return state_run(server.state, bold=True)


def _breaker(server: ServerView) -> list[Run]:
    breaker = server.breaker
    if breaker.state is BreakerState.CLOSED:
        count = tr("{failures} of {limit}").format(
            failures=breaker.failures, limit=breaker.threshold
        )
        return [Run(tr("Closed"), bold=True), Run(f" · {count}")]
    if left := trial_countdown(server):
        return [Run(f"■ {tr('Open')}", Tone.BAD, bold=True), Run(f" · {left}")]
    return [Run(f"◧ {tr('Half open')}", Tone.WARN, bold=True)]


class Hint(ServerPart):
    """It follows a click on a switch, so it goes below the tools and moves none of them."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._banners = Banners()
        self._banners.setContentsMargins(0, 8, 0, 10)
        self.setLayout(column(self._banners))

    def present(self, server: ServerView) -> None:
        self._banners.set([Notice.of(server.hint, Tone.INFO)] if server.hint else [])
