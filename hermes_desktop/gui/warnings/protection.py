"""The guards that apply to all servers, and the call policy."""

import math
import re
from functools import partial

from PySide6.QtWidgets import QLineEdit

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.forms.fields import parse_limit
from hermes_desktop.gui.live_widget import LiveWidget
from hermes_desktop.gui.preferences import PreferenceSwitches
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banner, Notice
from hermes_desktop.gui.widgets.basic import (
    Part,
    add,
    button,
    captioned,
    column,
    heading,
    holder,
    line_edit,
    paragraph,
    row,
    scrolling,
)
from hermes_desktop.gui.widgets.choice import Choice
from hermes_desktop.gui.widgets.pairs import Pairs
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.settings import Policy, ScreenMode


class Protection(LiveWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.session)
        self._controller = controller
        self._loaded: Policy | None = None
        self._unenforced = Banner()
        guards = PreferenceSwitches(self.session, "hold", "hold_flagged", "malware_check")
        modes = {
            ScreenMode.OFF.value: tr("Off"),
            ScreenMode.WARN.value: tr("Warn of orders to the model"),
            ScreenMode.GUARD.value: tr("Warn, and ask before a call that they may have steered"),
        }
        self._screening = Choice(tr("Screen what tools return"), modes, self._set_screening)
        content = column(self._unenforced, guards, captioned(self._screening), spacing=12)
        add(content, *self._policy_fields(), None)
        page = holder(content)
        page.setMaximumWidth(760)
        self.setLayout(column(scrolling(column(page, margins=(0, 16, 8, 16)))))

    def _policy_fields(self) -> list[Part]:
        self._allowed = line_edit(tr("Allowed domains"), tr("Any"))
        self._blocked = line_edit(tr("Blocked domains"), tr("None"))
        self._seconds = line_edit(tr("Page load, seconds"), tr("No limit"))
        self._megabytes = line_edit(tr("Image size, MB"), tr("No limit"))
        self._pages = line_edit(tr("Pages at once"), tr("No limit"))
        self._whitelist = Pairs(tr("Server"), tr("Tools, with commas"), tr("Add a server"))
        self._problem = Banner()
        save = button(tr("Review and save"), lambda: self._controller.start(self._save), "primary")
        domains = tr("For every URL in a call, such as example.com, *.example.org. Blocked wins.")
        return [
            heading(tr("Call policy")),
            row(captioned(self._allowed), captioned(self._blocked)),
            paragraph(domains),
            row(captioned(self._seconds), captioned(self._megabytes), captioned(self._pages)),
            heading(tr("Tool whitelist")),
            paragraph(tr("A server listed here may run only the tools named beside it.")),
            self._whitelist,
            self._problem,
            row(save, button(tr("Discard edits"), self._load), None),
        ]

    def concerns(self, changes: Changes) -> bool:
        return bool(changes.panel or changes.servers or changes.order)

    def refresh(self) -> None:
        if panel := self.session.panel:
            self._unenforced.set(self._unenforced_notice())
            self._screening.set(panel.preferences.screen_results.value)
            if panel.policy != self._loaded:  # Other news must not wipe what is being typed.
                self._load()

    def _set_screening(self) -> None:
        mode = self._screening.value()
        self.session.act(lambda api: api.set_option(None, "screen_results", mode))

    def _unenforced_notice(self) -> Notice | None:
        count = sum(server.unenforced for server in self.session.servers.values())
        advice = tr_n("It reaches {n} server directly.", "It reaches {n} servers directly.", count)
        route = self._controller.step(tr("Route all"), self._controller.route, None)
        notice = Notice(Tone.WARN, tr("Not enforced for Hermes"), advice, steps=(route,))
        return notice if count else None

    def _load(self) -> None:
        policy = self._loaded = self.session.panel.policy if self.session.panel else Policy()
        self._problem.set(None)
        self._allowed.setText(", ".join(policy.allowed_domains))
        self._blocked.setText(", ".join(policy.blocked_domains))
        self._whitelist.set({name: ", ".join(its) for name, its in policy.tool_whitelist.items()})
        for field, limit in (
            (self._seconds, policy.max_page_load_time_seconds),
            (self._megabytes, policy.max_screenshot_size_mb),
            (self._pages, policy.max_concurrent_pages),
        ):
            field.setText(str(limit).removesuffix(".0") if limit else "")

    def _typed(self) -> Policy:
        return Policy(
            {name: _items(tools, ",") for name, tools in self._whitelist.value().items()},
            _items(self._allowed.text(), r"[,\s]"),
            _items(self._blocked.text(), r"[,\s]"),
            _limit(self._seconds),
            _limit(self._megabytes),
            math.ceil(_limit(self._pages)),
        )

    async def _save(self) -> None:
        self._problem.set(None)
        try:
            edit = partial(self.session.api.set_policy, self._typed())
            meaning = tr("It applies at once to every call that passes through Hermes Desktop.")
            await self._controller.change(tr("Save the policy?"), meaning, tr("Save"), edit)
        except PanelError as error:
            self._problem.set(Notice.of(error.message))


def _items(text: str, separator: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in re.split(separator, text) if item.strip())


def _limit(field: QLineEdit) -> float:
    return float(parse_limit(field.text().strip()) or 0)
