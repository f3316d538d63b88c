"""One tool: what a model reads of it, and why it is flagged."""

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui import evidence
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.forms.schema import mapping
from hermes_desktop.gui.live_widget import Fetcher
from hermes_desktop.gui.text import as_json, render, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.try_it.runner import Request, Runners
from hermes_desktop.gui.warnings.accepting import accept, approve_tool, unaccept
from hermes_desktop.gui.widgets.banner import Banner, Notice, Step
from hermes_desktop.gui.widgets.basic import add, button, clear, column, heading, row, scrolling
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.switch import Option
from hermes_desktop.gui.widgets.texts import Block
from hermes_desktop.model.findings import ChangeKind
from hermes_desktop.model.messages import Message
from hermes_desktop.model.views import Effect, ToolDetail, ToolView, WarningKind, WarningView


def _request(detail: ToolDetail) -> Request:
    tool, schema = detail.tool, mapping(detail.definition.get("inputSchema"))
    return Request(tool.server, tool.name, tool.name, schema, tr("Run"), tool.destructive)


def _effect(effect: Effect) -> tuple[Run, str]:
    why = {
        Effect.READS_BY_SERVER: tr("The server marks it as read-only."),
        Effect.READS_BY_USER: tr("You have said so."),
        Effect.WRITES_BY_USER: tr("You have said so."),
        Effect.WRITES_UNMARKED: tr("The server does not mark it as read-only."),
        Effect.WRITES_RELABELLED: tr(
            "The server has newly marked it as read-only, and you have not accepted that change."
        ),
    }[effect]
    counts = tr("Counts as writing") if effect.writes else tr("Counts as reading")
    return Run(counts, bold=True), f" · {why}"


class ToolDetails(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._session = controller, controller.session
        self._runners = Runners(controller)
        self._tool: ToolView | None = None
        self._detail: ToolDetail | None = None
        self._fetcher = Fetcher(self._session, self._fetch, self._show_failure)
        self._title, self._names = Block(scale=1.15), Block(mono=True)
        self._description, self._schema = Block(), Block(mono=True)
        self._banner = Banner()
        self._evidence, self._change = column(), column()
        self._switch_off_button = button(tr("Switch tool off"), self._switch_off, "primary")
        self._accept = button(tr("Accept this text"), self._accept_text)
        self._effect = Block()
        self._correct = button("", self._correct_effect, "quiet")
        self._accepted = Banner()
        meaning = tr("Each call waits for your consent, and is refused without it.")
        self._ask = Option(tr("Ask me first"), meaning, self._set_ask)
        content = column(column(self._title, self._names, spacing=3), margins=(18, 15, 4, 12))
        add(content, self._banner, heading(tr("Description")), self._description, self._evidence)
        add(content, row(self._switch_off_button, self._accept, None, spacing=6), self._change)
        add(content, self._accepted, heading(tr("Try it")), self._runners, 6, self._ask)
        add(content, heading(tr("Reading or writing")), self._effect, row(self._correct, None))
        add(content, heading(tr("Input schema")), self._schema, None)
        self._area = scrolling(content)
        self._area.setAccessibleName(tr("Tool details"))
        self.setLayout(column(self._area))
        self.setMinimumWidth(280)
        self._area.hide()

    def present(self, tool: ToolView | None) -> None:
        before, self._tool = self._tool, tool
        self._area.setVisible(tool is not None)
        if tool is None:
            return
        if before is None or (before.server, before.name) != (tool.server, tool.name):
            self._area.verticalScrollBar().setValue(0)
            self._show_detail(ToolDetail(tool, {}))
        hermes = tr("In Hermes 0.19: {name}").format(name=tool.hermes_name)
        self._title.set(Run(tool.name, bold=True))
        self._names.set(Run(f"{tool.registered_name}\n{hermes}", Tone.MUTED))
        self._banner.set(self._hold_notice(tool))
        self._switch_off_button.setVisible(
            tool.switched_on and (tool.flagged or tool.change is not None)
        )
        self._accept.setVisible(bool(self._acceptable(tool)))
        self._accepted.set(self._accepted_notice(tool))
        self._ask.set(tool.ask)
        self._effect.set(*_effect(tool.effect))
        self._correct.setText(
            tr("Count it as reading") if tool.effect.writes else tr("Count it as writing")
        )
        self._correct.setVisible(not tool.helper)
        self._fetcher.request()

    async def _fetch(self) -> None:
        if tool := self._tool:
            detail = await self._session.api.tool(tool.server, tool.name)
            if tool is self._tool and detail != self._detail:
                self._show_detail(detail)

    def _show_failure(self, problem: Message) -> None:
        self._banner.set(Notice.of(problem))

    def _show_detail(self, detail: ToolDetail) -> None:
        self._detail = detail
        self._runners.present(_request(detail) if detail.definition else None)
        places = evidence.by_place(detail.findings)
        text = str(detail.definition.get("description") or detail.tool.description)
        described = evidence.highlighted(text, places.pop(("description", text), []))
        self._description.set(*described or [Run(tr("None given."), Tone.MUTED)])
        schema = as_json(detail.definition.get("inputSchema")) if detail.definition else ""
        self._schema.set(Run(schema, Tone.MUTED))
        clear(self._evidence)
        clear(self._change)
        add(self._evidence, *evidence.passages(places))
        if detail.findings:
            serious = any(each.serious for each in detail.findings)
            title = tr("Why it is flagged") if serious else tr("Worth a look")
            add(self._evidence, heading(title), Block(*evidence.reasons(detail.findings)))
        if detail.change and detail.change.kind is ChangeKind.CHANGED:
            changed = Block(*evidence.difference(detail.change))
            add(self._change, heading(tr("What changed")), changed)

    def _hold_notice(self, tool: ToolView) -> Notice | None:
        if not tool.enabled:
            why = Step(
                tr("Why?"), lambda: self._controller.doctor_wanted.emit(tool.server, tool.name)
            )
            if tool.barred:
                # The refusal words only the first objection, and a switch or a hold comes first.
                first = tool.switched_on and not tool.held
                reason = render(tool.refusal).title if tool.refusal and first else ""
                server = self._session.servers.get(tool.server)
                read_only = server and server.read_only and tool.effect.writes
                title = tr("Barred by read-only") if read_only else tr("Barred by policy")
                return Notice(Tone.WARN, title, reason, steps=(why,))
            return Notice(Tone.MUTED, tr("Not offered to agents"), steps=(why,))
        if not tool.held:
            return None
        controller = self._controller
        approve = controller.step(tr("Approve"), approve_tool, controller, tool.server, tool.name)
        return Notice(Tone.WARN, tr("Held"), tr("Refused until you approve it."), steps=(approve,))

    def _accepted_notice(self, tool: ToolView) -> Notice | None:
        undo = Step(
            tr("Undo"), lambda: self._session.act(lambda api: unaccept(api, tool.server, tool.name))
        )
        words = tr("You have accepted suspicious text in this tool.")
        return Notice(Tone.MUTED, "", words, steps=(undo,)) if tool.accepted else None

    def _correct_effect(self) -> None:
        if tool := self._tool:
            writes = not tool.effect.writes
            self._session.act(lambda api: api.set_tool_writes(tool.server, tool.name, writes))

    def _acceptable(self, tool: ToolView) -> list[WarningView]:
        return [
            each
            for each in self._session.warnings.get(tool.server, ())
            if each.kind is WarningKind.INJECTION and each.tool == tool.name and each.acceptable
        ]

    def _accept_text(self) -> None:
        if warnings := self._acceptable(self._tool) if self._tool else []:
            self._controller.start(accept, self._controller, warnings)

    def _switch_off(self) -> None:
        if tool := self._tool:
            self._session.act(lambda api: api.set_tools_enabled(tool.server, [tool.name], False))

    def _set_ask(self, ask: bool) -> None:
        if tool := self._tool:
            self._session.act(lambda api: api.set_tool_ask(tool.server, tool.name, ask))
