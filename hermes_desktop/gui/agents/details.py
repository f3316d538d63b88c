"""The selected agent: its figures, its two guards, and what it gets."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QTabWidget, QWidget

from hermes_desktop.gui.agents.part import EditAgent
from hermes_desktop.gui.agents.rules import Rules
from hermes_desktop.gui.agents.sees import WhatItSees
from hermes_desktop.gui.agents.switches import Switches
from hermes_desktop.gui.agents.wording import presence
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.editing.apps import change_app
from hermes_desktop.gui.text import about_tokens, clock, tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banners, Notice
from hermes_desktop.gui.widgets.basic import button, column, fill_height, paragraph, row
from hermes_desktop.gui.widgets.card import Card
from hermes_desktop.gui.widgets.menus import Command, copying
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.switch import Option
from hermes_desktop.gui.widgets.texts import Line
from hermes_desktop.model.agents import AgentSummary
from hermes_desktop.model.apps import AppEntry
from hermes_desktop.model.relay_words import HERMES_AGENT


class AgentDetails(QWidget):
    def __init__(self, controller: Controller, edit: EditAgent) -> None:
        super().__init__()
        self._edit = edit
        self._controller, self._session = controller, controller.session
        self._agent = AgentSummary("", "")
        self._title, self._banners = Line(scale=1.54), Banners()
        self._connect = button(tr("Connect"), lambda: self._change_app(remove=False), "primary")
        self._disconnect = button(tr("Disconnect"), lambda: self._change_app(remove=True))
        self._restart = paragraph(
            tr("After a change it may need a restart to list the right tools.")
        )
        self._since, self._last = Card(tr("Attached")), Card(tr("Last call"))
        self._count, self._cost = Card(tr("Tools")), Card(tr("Context cost"))
        self._read_only = Option(
            tr("Read-only"), tr("It gets no tool that writes."), self._set_read_only
        )
        self._asks = Option(tr("Ask before writes"), tr("Each waits for your yes."), self._set_asks)
        self._parts = Switches(controller, edit), WhatItSees(controller), Rules(controller)
        tabs = QTabWidget()
        tabs.tabBar().setAccessibleName(tr("Sections of the agent"))
        tabs.addTab(self._parts[0], tr("Servers and tools"))
        tabs.addTab(self._parts[1], tr("What it sees"))
        tabs.addTab(self._parts[2], tr("Rules"))
        top = row(self._title, None, self._connect, self._disconnect)
        self.setLayout(
            column(
                column(top, self._restart, spacing=4),
                row(self._since, self._last, self._count, self._cost, spacing=10),
                self._banners,
                row(self._read_only, self._asks, spacing=28),
                fill_height(tabs, 220),
                spacing=13,
            )
        )

    def present(self, agent: AgentSummary) -> None:
        self._agent = agent
        self._title.set(Run(agent.title, bold=True))
        self._connect.setVisible(bool(agent.app) and not (agent.connected or agent.attached))
        self._disconnect.setVisible(bool(agent.app) and agent.connected)
        self._restart.setVisible(agent.needs_restart)
        state = presence(agent)
        self._since.value.set(Run(state.text, state.tone, bold=agent.attached))
        never = Run(tr("No calls yet"), Tone.MUTED)
        self._last.value.set(Run(clock(agent.last_call), bold=True) if agent.last_call else never)
        self._count.value.set(Run(f"{agent.tool_count:,}", bold=True))
        self._cost.value.set(Run(about_tokens(agent.token_cost), bold=True))
        self._banners.set(self._notices(agent))
        self._read_only.set(agent.read_only)
        self._asks.set(agent.asks_before_writes)
        for part in self._parts:
            part.select(agent)

    def commands(self) -> list[Command | None]:
        """For the context menu of the agent that is shown."""
        agent = self._agent
        guards = (
            (tr("Read-only"), self._set_read_only, agent.read_only),
            (tr("Ask before writes"), self._set_asks, agent.asks_before_writes),
        )
        buttons = (each for each in (self._connect, self._disconnect) if not each.isHidden())
        return [
            *(Command(text, partial(put, not on), checked=on) for text, put, on in guards),
            None,
            *(Command(each.text(), each.click, "apps") for each in buttons),
            copying(tr("Copy name"), agent.name),
        ]

    def _notices(self, agent: AgentSummary) -> list[Notice]:
        controller, found = self._controller, []
        if agent.problem:
            found.append(Notice.of(agent.problem))
        direct = sum(each.enabled and not each.routed for each in self._session.servers.values())
        if agent.name == HERMES_AGENT and direct:
            title = tr_n(
                "It reaches {n} server directly.", "It reaches {n} servers directly.", direct
            )
            advice = tr("The settings here apply to routed servers only.")
            route = controller.step(tr("Route all"), controller.route, None)
            found.append(Notice(Tone.WARN, title, advice, steps=(route,)))
        elif agent.app and not (agent.connected or agent.attached):
            advice = tr("This is what it would get once you connect it.")
            found.append(Notice(Tone.MUTED, tr("Not connected"), advice))
        return found

    def _change_app(self, *, remove: bool) -> None:
        controller, entry = self._controller, AppEntry(everything=remove)
        controller.start(change_app, controller.window, controller, self._agent.app, entry, remove)

    def _set_read_only(self, on: bool) -> None:
        name = self._agent.name
        self._edit(
            name, lambda api: api.set_agent_read_only(name, on), partial(replace, read_only=on)
        )

    def _set_asks(self, on: bool) -> None:
        name = self._agent.name
        amend = partial(replace, asks_before_writes=on)
        self._edit(name, lambda api: api.set_agent_asks(name, on), amend)
