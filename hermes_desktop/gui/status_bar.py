"""The foot of the window: counts, the offer to undo, and whose home this is."""

from PySide6.QtWidgets import QSizePolicy, QStatusBar

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.secrets_page import vault_status
from hermes_desktop.gui.session import on_host
from hermes_desktop.gui.text import one_line, tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.basic import button, holder, label, row
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.texts import Line
from hermes_desktop.model.views import State


class StatusBar(QStatusBar):
    """Undo is offered here because it then moves nothing: a banner would, at every switch."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._session, self._undoing = controller.session, controller.undoing
        self._counts, self._place = label(scale=0.93, muted=True), label(scale=0.93, muted=True)
        self._change = Line(scale=0.93)
        self._undo = button(
            tr("Undo change"), lambda: controller.start(controller.undo), "quiet", "undo"
        )
        self._undo.setObjectName("slim")
        offer = holder(row(None, self._change, self._undo, None, spacing=4))
        offer.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        offer.setFixedHeight(self.fontMetrics().height() + 6)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(12, 0, 12, 0)
        self.addWidget(self._counts)
        self.addWidget(offer, 1)
        self.addPermanentWidget(self._place)
        self._session.changed.connect(self._refresh)
        self._undoing.changed.connect(self._offer_undo)
        self._offer_undo()
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        panel = session.panel if session.online.is_set() else None
        if panel is None:
            lost = session.link_problem and session.host
            doing = tr("Not connected") if lost else tr("Connecting to the service…")
            self._counts.setText(on_host(session, doing))
            return
        servers = session.servers.values()
        up = sum(server.state is State.CONNECTED for server in servers)
        agents = len({agent.name for server in servers for agent in server.agents})
        connected = tr("{up} of {all} connected").format(up=up, all=len(servers))
        attached = tr_n("{n} agent attached", "{n} agents attached", agents)
        self._counts.setText(f"{connected} · {attached}")
        profile = tr("Profile: {name}").format(name=one_line(panel.profile, 40))
        self._place.setText(f"{profile} · {vault_status(panel.vault)}")

    def _offer_undo(self) -> None:
        """A change from before the window opened is left to the menu."""
        change = self._undoing.change if self._undoing.is_news else ""
        words = tr("Last change: {change}").format(change=change) if change else ""
        self._change.set(Run(words, Tone.PLAIN))
        self._undo.setVisible(bool(change))
        self._undo.setAccessibleDescription(one_line(change))
