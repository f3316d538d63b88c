"""Asking for a file, and saving to one."""

import asyncio
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from hermes_desktop.gui.text import tr
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.platform.files import write_atomically


async def ask_for_file(parent: QWidget, title: str, save_as: str = "") -> Path | None:
    """A file to read, or with `save_as` as the suggested name, one to write."""
    dialog = QFileDialog(parent.window(), title)
    # Qt's own Chinese table lacks these two.
    dialog.setLabelText(QFileDialog.DialogLabel.LookIn, tr("Folder:"))
    dialog.setLabelText(QFileDialog.DialogLabel.FileType, tr("File type:"))
    if save_as:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(save_as).suffix)
        dialog.selectFile(save_as)
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    closed = asyncio.Event()
    dialog.finished.connect(lambda: closed.set())
    dialog.open()
    try:
        await closed.wait()
        chosen = dialog.selectedFiles() if dialog.result() else []
        return Path(chosen[0]) if chosen else None
    finally:
        dialog.hide()
        dialog.deleteLater()


async def write_file(path: Path, data: bytes) -> None:
    try:
        await asyncio.to_thread(write_atomically, path, data)
    except OSError as error:
        why = error.strerror or ""
        raise PanelError(
            say("{path} could not be written", "Pick another folder.", path=path, detail=why)
        ) from None
