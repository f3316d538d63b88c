"""A form, its Run button, and the result."""

import asyncio
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QScrollArea, QSizePolicy, QWidget

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.forms.form import SchemaForm
from hermes_desktop.gui.inbox.question import answer_over
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import as_json, milliseconds, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.try_it.content import read_content
from hermes_desktop.gui.try_it.result import ResultView
from hermes_desktop.gui.widgets.banner import Banner, Notice
from hermes_desktop.gui.widgets.basic import (
    add,
    button,
    column,
    explain,
    holder,
    progress_bar,
    row,
    scrolling,
)
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.texts import Block, CodeView, Line
from hermes_desktop.model.agents import PANEL_CALLER
from hermes_desktop.model.messages import Json, PanelError
from hermes_desktop.model.views import Progress, Question, QuestionKind

_KEPT_RUNNERS = 6
_STEPS = 1000
_ROOM_FOR_BOTH = 520


@dataclass(frozen=True)
class Request:
    server: str
    tool: str
    title: str
    schema: Json
    verb: str
    destructive: bool = False
    arguments: Callable[[Json], Json] = field(default=dict, compare=False)
    """Turns what was filled in into the call's arguments."""


class Runner(QWidget):
    def __init__(self, controller: Controller, request: Request) -> None:
        super().__init__()
        self.request = request
        self.task: asyncio.Task[None] | None = None
        self._controller, self._ticket = controller, ""
        self._form = SchemaForm(request.schema)
        self._run = button(request.verb, self._start_or_cancel, "primary")
        self._form.buttons.insertWidget(0, self._run)
        self._form.offer_json(request.tool not in ("read_resource", "get_prompt"))
        self._widen = button(
            tr("Open in a wide view"), lambda: controller.start(self._side_by_side)
        )
        explain(self._widen, tr("Shows the arguments and the result side by side."))
        self._bar, self._news, self._problem = progress_bar(tr("Progress")), Line(), Banner()
        self._result: ResultView | None = None
        self._asking = Banner()
        self._output_box = column(self._widen, self._asking, self._bar, self._news, self._problem)
        self._output_box.addStretch(0)
        self._output = holder(self._output_box)
        self._input = holder(column(self._form, None, spacing=0))
        self._box = column(self._input, self._output)
        self.setLayout(self._box)
        self.lent = False
        self._set_running(False)
        controller.session.progressed.connect(self._progressed)
        controller.session.changed.connect(self._changed)

    @property
    def running(self) -> bool:
        return self.task is not None and not self.task.done()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """The result goes beside the arguments where both fit, else under them."""
        if self.lent:
            return
        beside = self.width() >= _ROOM_FOR_BOTH
        ways, policies = QBoxLayout.Direction, QSizePolicy.Policy
        self._box.setDirection(ways.LeftToRight if beside else ways.TopToBottom)
        self._box.setSpacing(16 if beside else 8)
        for part, share in ((self._input, 4), (self._output, 5)):
            # Two least widths in a row would keep the pane from ever getting narrow again.
            part.setSizePolicy(
                policies.Ignored if beside else policies.Preferred, policies.Preferred
            )
            self._box.setStretchFactor(part, share if beside else 0)
        self._widen.setHidden(beside)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif not self.running:
            self._start_or_cancel()

    def _start_or_cancel(self) -> None:
        if self.task and self.running:
            self.task.cancel()
        else:
            self.task = self._controller.session.tasks.spawn(self._attempt(), "call by hand")

    async def _attempt(self) -> None:
        self._problem.set(None)
        try:
            arguments = self.request.arguments(self._form.value())
            if not self.request.destructive or await self._confirm(arguments):
                await self._call(arguments)
        except PanelError as error:
            self._problem.set(Notice.of(error.message))
        except asyncio.CancelledError:
            self._problem.set(Notice(Tone.MUTED, tr("Cancelled"), tr("The call may have run.")))
            raise
        finally:
            self._set_running(False)
        QTimer.singleShot(30, self, self._bring_into_sight)  # Once it has been laid out.

    async def _call(self, arguments: Json) -> None:
        request, self._ticket, started = self.request, uuid.uuid4().hex, time.monotonic()
        self._set_running(True)
        if self._result:
            self._result.hide()
        api = self._controller.session.api
        result = await api.call(request.server, request.tool, arguments, self._ticket)
        took = milliseconds((time.monotonic() - started) * 1000)
        content = await asyncio.to_thread(read_content, result, prompt=request.tool == "get_prompt")
        verdict = Run("● " + tr("Done in {time}").format(time=took), Tone.GOOD, bold=True)
        if result.get("isError"):
            verdict = Run(f"▲ {tr('The tool reported an error')}", Tone.WARN, bold=True)
        if self._result is None:
            self._result = ResultView(self._controller)
            self._output_box.insertWidget(
                self._output_box.indexOf(self._problem) + 1, self._result, 1
            )
        self._result.present(content, verdict)
        self._result.show()

    async def _confirm(self, arguments: Json) -> bool:
        dialog = Dialog(self._form.window(), tr("Run {tool}?").format(tool=self.request.tool))
        meaning = tr("The server marks this tool as destructive. It runs for real.")
        add(dialog.body, Block(meaning), CodeView(tr("Arguments"), as_json(arguments)))
        dialog.offer(tr("Run it"), None, default=False)
        return await dialog.ask()

    def _set_running(self, running: bool) -> None:
        again = self._result is not None and self.request.verb == tr("Run")
        self._run.setText(
            tr("Cancel") if running else tr("Run again") if again else self.request.verb
        )
        self._bar.setRange(0, 0)
        self._news.set(Run(tr("Running…"), Tone.MUTED))
        self._bar.setVisible(running)
        self._news.setVisible(running)
        self._asking.set(None)

    def _changed(self, changes: Changes) -> None:
        if not (changes.questions and self.running):
            return
        answer = self._controller.step(tr("Answer"), self._answer)
        waits = Notice(Tone.INFO, tr("Your call waits for an answer"), steps=(answer,))
        self._asking.set(waits if self._question() else None)
        if self._asking.notice:
            QTimer.singleShot(30, self, self._bring_into_sight)

    def _question(self) -> Question | None:
        for each in reversed(self._controller.session.questions):
            ours = (each.asked_by, each.server) == (PANEL_CALLER, self.request.server)
            if ours and (each.kind is not QuestionKind.APPROVAL or each.text == self.request.tool):
                return each
        return None

    async def _answer(self) -> None:
        if question := self._question():
            await answer_over(self._form.window(), self._controller.session, question)

    def _progressed(self, progress: Progress) -> None:
        if progress.ticket != self._ticket or not self.running:
            return
        count = f"{progress.progress:g}"
        if progress.total:
            self._bar.setRange(0, _STEPS)
            self._bar.setValue(round(_STEPS * min(max(progress.progress / progress.total, 0), 1)))
            count += f" / {progress.total:g}"
        self._news.set(Run(f"{count}  {progress.message}", Tone.MUTED))

    def _bring_into_sight(self) -> None:
        above = self._output.parentWidget()
        while above is not None and not isinstance(above, QScrollArea):
            above = above.parentWidget()
        if above is not None and self._output.isVisible():
            above.ensureWidgetVisible(self._output, 0, 8)

    async def _side_by_side(self) -> None:
        """Lend the form and the result to a wide dialog."""
        dialog = Dialog(self.window(), self.request.title, width=940, height=580)
        dialog.cancel.setText(tr("Close"))
        self.lent = True
        self._widen.hide()
        left = scrolling(column(self._input, margins=(0, 0, 8, 0)))
        right = column(self._output, spacing=0)
        right.setStretch(0, 1)
        panes = row(left, right, spacing=16)
        panes.setStretch(0, 2)
        panes.setStretch(1, 3)
        add(dialog.body, panes)
        self._run.setFocus()

        def take_back() -> None:
            add(self._box, self._input, self._output)
            self.lent = False
            self._arrange()
            self._run.setFocus()

        dialog.finished.connect(take_back)
        await dialog.ask()


class Runners(QWidget):
    """Shows one runner, and keeps those used lately, so that looking elsewhere loses nothing."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._runners: list[Runner] = []
        self._box = column()
        self.setLayout(self._box)

    def present(self, request: Request | None) -> None:
        wanted = next((each for each in self._runners if each.request == request), None)
        others = [each for each in self._runners if each is not wanted]
        used = [each for each in others if each.task][-_KEPT_RUNNERS:]
        self._runners = [each for each in others if each in used or each.running or each.lent]
        for each in others:
            each.hide()
            if each not in self._runners:
                each.deleteLater()
        if request is not None:
            if wanted is None:
                wanted = Runner(self._controller, request)
                self._box.addWidget(wanted)
            self._runners.append(wanted)
            wanted.show()
