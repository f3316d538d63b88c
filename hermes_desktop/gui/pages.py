"""Pages that are imported when first opened, which keeps the first paint quick."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.flows import Flows

if TYPE_CHECKING:
    from hermes_desktop.gui.doctor_page import DoctorPage
    from hermes_desktop.gui.servers.page import ServersPage
    from hermes_desktop.gui.warnings.page import WarningsPage


def servers(flows: Flows) -> "ServersPage":
    from hermes_desktop.gui.servers.page import ServersPage

    return ServersPage(flows)


def warnings(flows: Flows) -> "WarningsPage":
    from hermes_desktop.gui.warnings.page import WarningsPage

    return WarningsPage(flows)


def activity(flows: Flows) -> QWidget:
    from hermes_desktop.gui.activity.page import ActivityPage

    return ActivityPage(flows)


def doctor(flows: Flows) -> "DoctorPage":
    from hermes_desktop.gui.doctor_page import DoctorPage

    return DoctorPage(flows)


def settings(flows: Flows) -> QWidget:
    from hermes_desktop.gui.desktop.settings_page import SettingsPage

    return SettingsPage(flows)
