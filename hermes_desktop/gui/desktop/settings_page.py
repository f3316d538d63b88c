"""Settings of the window and of the service."""

from PySide6.QtWidgets import QLayout, QWidget

from hermes_desktop.gui import theme
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.desktop.leaving import leave
from hermes_desktop.gui.desktop.sampling import SamplingEndpoint
from hermes_desktop.gui.desktop.setting_titles import window_titles
from hermes_desktop.gui.keys.field import bring_into_view
from hermes_desktop.gui.keys.saved_keys import SavedKeys
from hermes_desktop.gui.live_widget import Fetcher, LiveWidget
from hermes_desktop.gui.notify import wants_notifications
from hermes_desktop.gui.preferences import PreferenceSwitches
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import tr, translate
from hermes_desktop.gui.widgets.basic import (
    add,
    button,
    captioned,
    column,
    heading,
    page_title,
    paragraph,
    reading_column,
    row,
)
from hermes_desktop.gui.widgets.choice import Choice
from hermes_desktop.gui.widgets.switch import Option
from hermes_desktop.model.keys.of_config import FURTHER, GUARDS, SAMPLING, SERVICE
from hermes_desktop.model.keys.owner import Owner
from hermes_desktop.model.messages import say
from hermes_desktop.platform.autostart import autostart


class SettingsPage(LiveWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.session)
        self._controller, self._state, self._autostart = (
            controller,
            controller.state,
            autostart(controller.home),
        )
        titles = window_titles()
        self._notify = Option(
            titles["window.notifications"],
            tr("For each question and serious warning, and when a server goes down or comes back."),
            self._set_notifications,
        )
        meaning = tr("Opens this window when you log in to the computer.")
        self._login = Option(titles["window.autostart"], meaning, self._set_autostart)
        service, guards = (PreferenceSwitches(self.session, each) for each in (SERVICE, GUARDS))
        self._further = SavedKeys(controller, Owner(), FURTHER, tr("Save the settings?"))
        self._sampling = SamplingEndpoint(controller)
        self._homes = {controller.profile: controller.home}
        self._fetcher = Fetcher(self.session, self._fetch, self.session.failed.emit)
        content = column(page_title(tr("Settings")), self._choices(titles), spacing=12)
        add(content, self._notify, self._login)
        for section, part in ((SERVICE, service), (GUARDS, guards), (SAMPLING, self._sampling)):
            add(content, heading(translate(section.words.title)), part)
        add(content, heading(tr("More settings")), self._further)
        add(content, heading(tr("Before you uninstall")), self._way_out(), None)
        area = reading_column(content, (22, 22, 22, 18))
        area.setAccessibleName(tr("Settings"))
        self.setLayout(column(area))
        self.setFocusProxy(self._theme)
        own = self._theme, self._language, self._profile, self._notify, self._login
        self._parts: dict[str, QWidget] = dict(zip(titles, own, strict=True))
        self._parts |= service.parts | guards.parts

    def reveal(self, key: str) -> None:
        """Scroll to a control of `setting_titles` and focus it. Show the page first."""
        if part := self._parts.get(key):
            bring_into_view(part, part)
        for sheet in (self._sampling.sheet, self._further.sheet):
            sheet.reveal(key)

    def _choices(self, titles: dict[str, str]) -> QLayout:
        themes = {"": tr("As the system"), "light": tr("Light"), "dark": tr("Dark")}
        # Each language goes by its own name, so that it can be found from any other.
        languages = {"": tr("As the system"), "en": "English", "zh_CN": "简体中文"}
        self._theme = Choice(titles["window.theme"], themes, self._set_theme)
        self._language = Choice(titles["window.language"], languages, self._set_language)
        self._profile = Choice(titles["window.profile"], {}, self._set_profile)
        self._theme.set(str(self._state.value("theme", "")))
        self._language.set(str(self._state.value("language", "")))
        return row(*map(captioned, (self._theme, self._language, self._profile)), spacing=12)

    def _way_out(self) -> QLayout:
        meaning = tr(
            "Makes Hermes and other apps work without this program. Shows the change first."
        )
        controller = self._controller
        action = button(tr("Leave Hermes Desktop…"), lambda: controller.start(leave, controller))
        layout = row(paragraph(meaning), action, spacing=16)
        layout.setStretch(0, 1)
        return layout

    def concerns(self, changes: Changes) -> bool:
        return changes.panel

    def refresh(self) -> None:
        self._show_profiles()
        self._notify.set(wants_notifications(self._state))
        self._login.set(self._autostart.is_on())
        self._fetcher.request()

    async def _fetch(self) -> None:
        self._homes = await self._controller.profiles()
        self._show_profiles()
        if self.session.panel and not self.session.panel.config_problem:
            await self._sampling.load()

    def _show_profiles(self) -> None:
        self._profile.offer({name: name for name in self._homes})
        self._profile.set(self._controller.profile)

    def _set_theme(self) -> None:
        self._state.setValue("theme", self._theme.value())
        theme.choose(self._theme.value())

    def _set_language(self) -> None:
        if self._language.value() != self._state.value("language", ""):
            self._state.setValue("language", self._language.value())
            self._controller.reopen_wanted.emit(self._controller.home)

    def _set_profile(self) -> None:
        home = self._homes.get(self._profile.value(), self._controller.home)
        self.refresh()
        if home is not self._controller.home:
            self._controller.reopen_wanted.emit(home)

    def _set_notifications(self, on: bool) -> None:
        self._state.setValue("notifications", "on" if on else "off")
        self._notify.set(on)

    def _set_autostart(self, on: bool) -> None:
        try:
            self._autostart.set(on)
        except OSError as error:
            advice = "Check the disk's space and the file's permissions."
            title = "Starting at login could not be changed"
            self.session.failed.emit(say(title, advice, detail=str(error)))
        self._login.set(self._autostart.is_on())
