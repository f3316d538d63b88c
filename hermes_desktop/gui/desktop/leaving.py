"""The way out: one question about secrets, then the whole change."""

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.widgets.basic import add, check_box, paragraph
from hermes_desktop.gui.widgets.texts import Block
from hermes_desktop.model.views import Departure, EditResult


async def leave(controller: Controller) -> None:
    api = controller.session.api
    plain = await api.leave_panel(False, True)
    move = await _ask_about_secrets(controller, plain) if plain.secrets else False
    if move is None:
        return

    async def edit(preview: bool) -> EditResult:
        return (await api.leave_panel(move, preview)).edit

    await controller.change(
        tr("Leave Hermes Desktop?"),
        tr("Hermes then connects to its servers by itself, and other apps lose our entries."),
        tr("Leave"),
        edit,
        preview=None if move else plain.edit,
    )
    controller.secrets_changed.emit()


async def _ask_about_secrets(controller: Controller, departure: Departure) -> bool | None:
    dialog = Dialog(controller.window, tr("Give Hermes the secrets too?"))
    meaning = tr("Hermes cannot read the keyring. Its servers need these secrets in {path}.")
    box, answers = check_box(tr("Write them there as plain text")), list[bool]()

    async def answer() -> None:
        answers.append(box.isChecked())

    add(
        dialog.body,
        Block(meaning.format(path=departure.dotenv)),
        paragraph(", ".join(departure.secrets)),
        box,
    )
    dialog.offer(tr("Continue"), answer)
    return answers[0] if await dialog.ask() else None
