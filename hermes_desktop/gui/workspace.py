"""What fills the main window: its rail, pages and news, and the ways between them."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QKeySequence,
    QPaintEvent,
    QShortcut,
)
from PySide6.QtWidgets import (
    QLineEdit,
    QStackedWidget,
    QWidget,
)

from hermes_desktop.gui import pages
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.desktop.hosts import Hosts, HostSwitch
from hermes_desktop.gui.help.actions import open_manual
from hermes_desktop.gui.link_state import Veil, load_glyphs
from hermes_desktop.gui.main_menu import MainMenu
from hermes_desktop.gui.rail import Rail, RailButton
from hermes_desktop.gui.secrets_page import SecretsPage
from hermes_desktop.gui.session import Changes, Session, on_host
from hermes_desktop.gui.standing_notices import StandingNotices
from hermes_desktop.gui.start_page import PageOrStart
from hermes_desktop.gui.status_bar import StatusBar
from hermes_desktop.gui.text import one_line, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banners, Notice, Step
from hermes_desktop.gui.widgets.basic import column, row
from hermes_desktop.gui.widgets.lazy import Lazy
from hermes_desktop.gui.widgets.menus import Command
from hermes_desktop.gui.widgets.slow_bar import SlowBar
from hermes_desktop.gui.window import MainWindow
from hermes_desktop.model.messages import Message
from hermes_desktop.model.remote import Place
from hermes_desktop.model.views import EditResult

_W = TypeVar("_W", bound=QWidget)
_GOOD_NEWS_MS = 6000
_MOST_NOTES = 3
_NUMBERED_PAGES = ("servers", "warnings", "activity", "secrets", "doctor", "settings")
"""An earlier release stored the open page as its number."""


class Workspace(QWidget):
    def __init__(self, window: MainWindow, session: Session, home: Place, hosts: Hosts) -> None:
        super().__init__(window)
        self._window, self.session, self.state = window, session, window.state
        self.painted = asyncio.Event()
        self.controller = controller = Controller(window, session, self.state, home)
        window.controller = controller
        self._menu = MainMenu(window, controller)
        machine = HostSwitch(controller, hosts)
        search = Command(tr("Search"), partial(controller.start, self._search), "search", "Ctrl+P")
        manual = Command(
            tr("Help"), partial(controller.start, open_manual, controller), "help", "F1"
        )
        self._rail = Rail(self._menu, machine, search, manual)
        self._stack = QStackedWidget()
        self._buttons: dict[QWidget, RailButton] = {}
        self._going: list[Command] = []
        self._add_pages()
        moving = (
            search._replace(text=tr("Search everything")),
            Command(tr("Find on this page"), self._find, keys="Ctrl+F"),
            Command(tr("Switch machine"), machine.open_menu, "machine", "Ctrl+Shift+H"),
        )
        self._menu.fill(self._going, moving, Command(tr("Quit"), window.quit, "power", "Ctrl+Q"))
        QShortcut(QKeySequence("F10"), window).activated.connect(self._rail.open_menu)
        self._lay_out()
        self._connect()
        self._open(self._remembered_page())
        if session.host:
            Veil(self._stack, session)
            load_glyphs()

    def _add_pages(self) -> None:
        add = self._add_page
        self._overview = add("overview", tr("Overview"), lambda c: PageOrStart(pages.overview, c))
        self._servers = add("servers", tr("Servers"), lambda c: PageOrStart(pages.servers, c))
        self._agents = add("agents", tr("Agents"), pages.agents)
        self._inbox = add("inbox", tr("Inbox"), pages.inbox)
        self._warnings = add("warnings", tr("Warnings"), pages.warnings)
        add("activity", tr("Activity"), pages.activity)
        add("secrets", tr("Secrets"), SecretsPage)
        self._doctor = add("doctor", tr("Doctor"), pages.doctor)
        self._settings = add("settings", tr("Settings"), pages.settings)

    def _remembered_page(self) -> QWidget:
        stored = str(self.state.value("page", ""))
        name = {str(n): each for n, each in enumerate(_NUMBERED_PAGES)}.get(stored, stored)
        return next((page for page in self._buttons if page.objectName() == name), self._overview)

    def _add_page(self, name: str, title: str, make: Callable[[Controller], _W]) -> Lazy[_W]:
        """Give a page its place in the rail, the menu and the shortcuts."""
        page = Lazy(lambda: make(self.controller))
        page.setObjectName(name)
        self._stack.addWidget(page)
        keys = f"Ctrl+{len(self._going) + 1}"
        self._going.append(Command(title, lambda: self._open(page), name, keys))
        self._buttons[page] = self._rail.add_page(self._going[-1])
        return page

    def _lay_out(self) -> None:
        self._standing, self._passing = StandingNotices(self.controller), Banners()
        for banners in (self._standing, self._passing):
            banners.setContentsMargins(12, 10, 12, 10)
        # News goes below the page, so that it never moves a switch from under the pointer.
        middle = column(self._standing, self._stack, self._passing, spacing=0)
        middle.setStretch(1, 1)
        frame = row(self._rail, middle, spacing=0)
        frame.setStretch(1, 1)
        self.setLayout(frame)
        self._window.setStatusBar(StatusBar(self.controller))
        self.session.busy.connect(SlowBar(self._stack).count)
        self._window.setWindowTitle(on_host(self.session, "Hermes Desktop"))

    def take_over(self) -> None:
        """Fill the window, in place of what it showed while this was loading."""
        if self._window.centralWidget() is not self:
            self._window.setCentralWidget(self)
            self._open(self._remembered_page())

    def _connect(self) -> None:
        self._fade = QTimer(self, singleShot=True, interval=_GOOD_NEWS_MS)
        self._fade.timeout.connect(self._tell)
        self.session.changed.connect(self._changed)
        self.session.failed.connect(self._failed)
        self.session.edited.connect(self._edited)
        controller = self.controller
        controller.told.connect(self._tell)
        controller.server_wanted.connect(self._reveal)
        controller.permissions_wanted.connect(
            lambda server: self._visit(self._servers).page().show_permissions(server)
        )
        controller.changes_wanted.connect(lambda of: self._visit(self._warnings).show_changes(of))
        controller.warning_wanted.connect(lambda key: self._visit(self._warnings).reveal(key))
        controller.agent_wanted.connect(lambda name: self._visit(self._agents).reveal(name))
        controller.setting_wanted.connect(lambda key: self._visit(self._settings).reveal(key))
        controller.question_wanted.connect(lambda key: self._visit(self._inbox).show_questions(key))
        controller.doctor_wanted.connect(lambda *of: self._visit(self._doctor).examine(*of))
        controller.inbox_wanted.connect(self._open_inbox)
        self._buttons[self._inbox].clicked.connect(self._open_inbox)

    def _open_inbox(self) -> None:
        self._visit(self._inbox).show_questions()

    def _reveal(self, server: str, tool: str) -> None:
        self._visit(self._servers).page().reveal(server, tool)

    async def _search(self) -> None:
        from hermes_desktop.gui.palette.dialog import search_everything

        await search_everything(self.controller, self._menu.commands())

    def _visit(self, page: Lazy[_W]) -> _W:
        self._open(page)
        return page.content()

    def _open(self, page: QWidget) -> None:
        self._stack.setCurrentWidget(page)
        self._buttons[page].setChecked(True)
        self.state.setValue("page", page.objectName())
        page.setFocus()

    def _find(self) -> None:
        boxes = self._stack.findChildren(QLineEdit, "search")
        for box in sorted(boxes, key=lambda each: each.mapTo(self, QPoint()).x()):
            if box.isVisible() and not box.hasFocus():
                box.setFocus(Qt.FocusReason.ShortcutFocusReason)
                box.selectAll()
                return

    def _changed(self, changes: Changes) -> None:
        self._buttons[self._warnings].set_badge(self.session.open_warnings())
        self._buttons[self._inbox].set_badge(len(self.session.questions))

    def _failed(self, problem: Message) -> None:
        self._tell(Notice.of(problem, Tone.BAD, *self._window.steps_for(problem)))

    def _edited(self, result: EditResult) -> None:
        # A server's page shows its own hint.
        hints = [each.hint for each in self.session.servers.values() if self._servers.isVisible()]
        notes = [note for note in result.notes if note not in hints]
        self._tell(*(Notice.of(note, Tone.INFO) for note in notes[:_MOST_NOTES]))

    def _tell(self, *notices: Notice) -> None:
        """Replace the news. Only good news leaves by itself."""
        dismiss = Step(tr("Dismiss"), self._tell)
        self._passing.set([notice.offering(dismiss) for notice in notices])
        for notice in notices:  # A screen reader would not notice a banner that takes no focus.
            words = f"{notice.title}. {notice.advice}"
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, one_line(words)))
        self._fade.stop()
        if notices and all(notice.tone is Tone.GOOD for notice in notices):
            self._fade.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.painted.set()
