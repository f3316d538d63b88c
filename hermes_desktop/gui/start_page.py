"""What stands in for a page about servers: waiting, a welcome, or the first run's one question."""

from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from PySide6.QtWidgets import (
    QGridLayout,
    QPushButton,
    QSizePolicy,
    QStackedLayout,
    QVBoxLayout,
    QWidget,
)

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.editing import actions as editing
from hermes_desktop.gui.live_widget import LiveWidget
from hermes_desktop.gui.preferences import preference_words
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banner, Notice, Step
from hermes_desktop.gui.widgets.basic import (
    Kind,
    button,
    check_box,
    column,
    holder,
    label,
    page_title,
    paragraph,
    row,
)
from hermes_desktop.gui.widgets.lazy import Lazy
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.texts import Block, CodeView
from hermes_desktop.model.views import State

_Flow = Callable[[Controller], Awaitable[object]]
_W = TypeVar("_W", bound=QWidget)


def _centred(content: QVBoxLayout) -> QVBoxLayout:
    page = holder(content)
    page.setFixedWidth(620)
    return column(None, row(None, page, None), None, margins=(22, 22, 22, 40))


class Welcome(LiveWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.session)
        self._file = Block()
        intro = tr(
            "An MCP server gives Hermes tools, such as reading files or searching the web. "
            "Add one to see its tools, switch them on and off, and be warned when they change."
        )

        def way(text: str, flow: _Flow, icon: str, kind: Kind = "plain") -> QPushButton:
            return button(text, lambda: controller.start(flow, controller), kind, icon)

        known = way(tr("Catalogue"), editing.add_from_catalogue, "catalogue", "primary")
        ways = {
            known: tr("Pick a well-known server. This is the easiest way to start."),
            way(tr("Add a server"), editing.add_server, "add"): tr(
                "Paste a command, an address or a snippet from a server's README."
            ),
            way(tr("Import"), editing.import_from_apps, "import"): tr(
                "Copy the servers that you use in another app, such as Claude or Cursor."
            ),
        }
        grid = QGridLayout()
        grid.setSpacing(12)
        for line, (each, meaning) in enumerate(ways.items()):
            each.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            each.setAccessibleDescription(meaning)
            grid.addWidget(each, line, 0)
            grid.addWidget(paragraph(meaning), line, 1)
        grid.setColumnStretch(1, 1)
        self.setFocusProxy(known)
        self._open = button(tr("Open config"), controller.open_config, "quiet", "file")
        head = page_title(tr("Welcome to Hermes Desktop")), paragraph(intro, muted=False)
        foot = row(self._file, self._open)
        self.setLayout(_centred(column(*head, 4, grid, 8, foot, spacing=12)))

    def concerns(self, changes: Changes) -> bool:
        return changes.panel

    def refresh(self) -> None:
        if panel := self.session.panel:
            empty = tr("No server was found in {path}.")
            absent = tr("There is no {path} yet. Adding a server creates it.")
            words = (empty if panel.config_exists else absent).format(path=panel.config_path)
            self._file.set(Run(words, Tone.MUTED))
            self._open.setVisible(panel.config_exists)


class FirstRun(LiveWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.session)
        self._intro = paragraph(muted=False)
        self._targets = CodeView(tr("What would start"))
        self._controller = controller
        gains = tr(
            "Hermes then reaches its servers through Hermes Desktop. You see and can stop its "
            "calls, it can ask before it writes, and the switches, logins and guards here apply "
            "to it. Servers that you add later are routed too. You see the change first."
        )
        routing = Banner(Notice(Tone.INFO, tr("Routing is recommended"), gains))
        name, meaning = preference_words()["hold_flagged"]
        self._hold = check_box(name)
        self._hold_chosen = False
        self._hold.clicked.connect(self._keep_the_choice)
        route = self._route = button(
            tr("Route all and start"), lambda: controller.start(self._start, True), "primary"
        )
        self.setFocusProxy(route)
        self._direct = button(
            tr("Start without routing"), lambda: controller.start(self._start, False)
        )
        buttons = row(
            route,
            self._direct,
            None,
            button(tr("Not now"), lambda: controller.put_off_start(True)),
        )
        title = self._title = page_title(tr("Start your servers?"))
        hold = column(self._hold, paragraph(meaning), spacing=2)
        content = column(title, self._intro, self._targets, routing, hold, buttons, spacing=12)
        self.setLayout(_centred(content))

    def _keep_the_choice(self) -> None:
        self._hold_chosen = True

    def _any_direct(self) -> bool:
        return not all(each.routed for each in self.session.servers.values())

    async def _start(self, routed: bool) -> None:
        """The session connects the servers once the service knows of the consent."""
        if routed and self._any_direct() and not await self._controller.route_alone(None):
            return
        api, panel = self.session.api, self.session.panel
        try:
            for key, chosen in (("route_new", routed), ("hold_flagged", self._hold.isChecked())):
                if panel and chosen != getattr(panel.preferences, key):
                    await api.set_option(None, key, chosen or None)
            if routed:  # Only now, so that an agent that attaches meanwhile is guarded.
                await self._controller.offer_steady_chats()
        finally:  # A config that cannot be written is reported, and keeps nothing from starting.
            await api.finish_first_run()

    def concerns(self, changes: Changes) -> bool:
        return bool(changes.order or changes.servers)

    def refresh(self) -> None:
        if not self._hold_chosen:
            self._hold.setChecked(not (self.session.panel and self.session.panel.declines_holding))
        # The catalogue has routed and started the first server, so only the defaults are open.
        running = all(each.state is State.CONNECTED for each in self.session.servers.values())
        begun = running and not self._any_direct()
        self._title.setText(tr("For your next servers") if begun else tr("Start your servers?"))
        self._route.setText(tr("Route them too") if begun else tr("Route all and start"))
        self._direct.setText(tr("Leave them direct") if begun else tr("Start without routing"))
        self._intro.setHidden(begun)
        self._targets.setHidden(begun)
        starting = [
            server
            for server in self.session.ordered_servers()
            if server.enabled
            and server.state is not State.INVALID
            and (server.monitor or server.routed)
        ]
        self._intro.setText(
            tr_n(
                "To show its state and tools, Hermes Desktop would start or contact {n} server.",
                "To show their state and tools, Hermes Desktop would start or contact {n} servers.",
                len(starting),
            )
        )
        lines = [(Run(f"{each.name}\n", bold=True), f"  {each.target}\n") for each in starting]
        self._targets.set(*(part for line in lines for part in line))


class PageOrStart(LiveWidget, Generic[_W]):
    def __init__(self, make: Callable[[Controller], _W], controller: Controller) -> None:
        super().__init__(controller.session)
        self._controller = controller
        self._waiting = holder(
            column(None, row(None, label(tr("Loading…"), muted=True), None), None)
        )
        self._welcome = Lazy(lambda: Welcome(controller))
        self._first_run = Lazy(lambda: FirstRun(controller))
        self._real = Lazy(lambda: make(controller))
        self._stack = QStackedLayout()
        for page in (self._waiting, self._welcome, self._first_run, self._real):
            self._stack.addWidget(page)
        review = Step(tr("Review and start"), lambda: controller.put_off_start(False))
        advice = tr("Hermes Desktop has not connected to your servers.")
        banner = Banner(Notice(Tone.INFO, tr("Not started"), advice, steps=(review,)))
        self._not_started = holder(column(banner, margins=(12, 12, 12, 12)))
        layout = column(self._not_started, self._stack, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._not_started.hide()
        controller.start_put_off.connect(self.invalidate)

    def page(self) -> _W:
        self.refresh()
        return self._real.content()

    def concerns(self, changes: Changes) -> bool:
        return changes.panel or changes.order

    def refresh(self) -> None:
        page = self._fitting()
        self._not_started.setVisible(page is self._real and self.session.needs_consent)
        if page is not self._stack.currentWidget():
            self._stack.setCurrentWidget(page)
            self.setFocusProxy(page)
            page.setFocus()

    def _fitting(self) -> QWidget:
        if self.session.panel is None:
            # Built while ssh connects, the page is ready when the list comes.
            return self._real if self.session.host else self._waiting
        if not self.session.servers:
            return self._welcome
        asks = self.session.needs_consent and not self._controller.has_put_off_start
        return self._first_run if asks else self._real
