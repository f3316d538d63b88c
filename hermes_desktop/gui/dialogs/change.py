"""Showing an edit of the config file before it is made."""

from collections.abc import Awaitable, Callable

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.text import render, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banner, Notice
from hermes_desktop.gui.widgets.basic import column, fill_height, paragraph, progress_bar, scrolling
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.texts import Block, CodeView
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message
from hermes_desktop.model.views import EditResult

Edit = Callable[[bool], Awaitable[EditResult]]
"""Takes `preview`."""


class ChangeDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, meaning: str, preview: EditResult) -> None:
        super().__init__(parent, title, width=680)
        self.body.addWidget(Block(meaning))
        banners = [Banner(Notice(_tone(note), *render(note))) for note in preview.notes]
        if len(banners) > 2:
            self.body.addWidget(fill_height(scrolling(column(*banners)), 220), 1)
        else:
            self.body.addLayout(column(*banners))
        if preview.diff:
            view = CodeView(tr("The change to the config file"), *_coloured(preview.diff))
            lines = min(preview.diff.count("\n") + 3, max(22 - 4 * len(banners), 11))
            view.setMinimumHeight(lines * view.fontMetrics().lineSpacing() + 12)
            self.body.addWidget(view, 2)
        else:
            self.body.addWidget(paragraph(tr("The config file stays as it is.")))


def _tone(note: Message) -> Tone:
    return Tone.WARN if note.code is Code.TRIAL else Tone.INFO


def _coloured(diff: str) -> list[Run]:
    tones = {"+": Tone.GOOD, "-": Tone.BAD, "@": Tone.INFO}
    return [Run(f"{line}\n", tones.get(line[:1], Tone.MUTED)) for line in diff.splitlines()]


async def checked_preview(parent: QWidget, edit: Edit) -> EditResult | None:
    """A preview that starts servers, and so may take a while. None if the user gives up."""
    dialog, made = Dialog(parent, tr("Checking servers")), list[EditResult]()
    meaning = tr("Each server is started, to compare its tools with those that Hermes gets.")
    progress = progress_bar(tr("Checking servers"))
    dialog.body.addWidget(Block(meaning))
    dialog.body.addWidget(progress)
    progress.show()

    async def check() -> None:
        try:
            made.append(await edit(True))
        finally:
            progress.hide()
        dialog.accept()

    dialog.attempt(check)
    return made[0] if await dialog.ask() else None


async def confirm_change(
    parent: QWidget,
    title: str,
    meaning: str,
    verb: str,
    edit: Edit,
    preview: EditResult | None = None,
) -> EditResult | None:
    """Preview `edit`, and make it if the user agrees. The result holds only notes not yet shown."""
    preview = preview or await edit(True)
    made: list[EditResult] = []

    async def apply() -> None:
        made.append(await edit(False))

    dialog = ChangeDialog(parent, title, meaning, preview)
    dialog.offer(verb, apply)
    await dialog.ask()
    if not made:
        return None
    return EditResult(made[0].diff, tuple(n for n in made[0].notes if n not in preview.notes))
