"""The guards that apply to all servers, and the call policy."""

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.keys.saved_keys import SavedKeys
from hermes_desktop.gui.live_widget import LiveWidget
from hermes_desktop.gui.preferences import PreferenceSwitches
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import tr, tr_n, translate
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banner, Notice
from hermes_desktop.gui.widgets.basic import add, column, heading, reading_column
from hermes_desktop.model.keys.of_config import GUARDS, POLICY
from hermes_desktop.model.keys.owner import Owner


class Protection(LiveWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.session)
        self._controller = controller
        self._unenforced = Banner()
        policy = SavedKeys(controller, Owner(), [POLICY], tr("Save the policy?"))
        content = column(self._unenforced, PreferenceSwitches(self.session, GUARDS), spacing=12)
        add(content, heading(translate(POLICY.words.title)), policy, None)
        self.setLayout(column(reading_column(content, (0, 16, 8, 16))))

    def concerns(self, changes: Changes) -> bool:
        return bool(changes.panel or changes.servers or changes.order)

    def refresh(self) -> None:
        count = sum(server.unenforced for server in self.session.servers.values())
        advice = tr_n("It reaches {n} server directly.", "It reaches {n} servers directly.", count)
        route = self._controller.step(tr("Route all"), self._controller.route, None)
        notice = Notice(Tone.WARN, tr("Not enforced for Hermes"), advice, steps=(route,))
        self._unenforced.set(notice if count else None)
