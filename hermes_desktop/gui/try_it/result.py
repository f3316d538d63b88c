"""A result as text, as a tree and as pictures. Only the start of a long text is laid out."""

import asyncio

import msgspec
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QTabWidget, QTreeView, QWidget

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.files import ask_for_file, write_file
from hermes_desktop.gui.text import tr, visible
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.try_it.content import Content, Picture
from hermes_desktop.gui.try_it.tree import JsonModel
from hermes_desktop.gui.widgets.banner import Notice
from hermes_desktop.gui.widgets.basic import button, column, holder, paragraph, row
from hermes_desktop.gui.widgets.choice import Choice
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.texts import CodeView, Line

_SHOWN_CHARACTERS = 30_000
_TEXT_TAB, _JSON_TAB, _IMAGE_TAB = range(3)


class PictureView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.setAccessibleName(tr("Image"))

    def paintEvent(self, event: QPaintEvent) -> None:
        size = self.image.size()
        fitted = size.scaled(size.boundedTo(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRect(0, 0, fitted.width(), fitted.height()), self.image)


class ResultView(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._content = Content({}, "", ())
        self._verdict = Line()
        self._text = CodeView(tr("Result as text"))
        self._text.setPlaceholderText(tr("The result has no text."))
        self._cut = paragraph(tr("Only the start is shown. Save keeps all of it."))
        self._model, self._tree = JsonModel(self), QTreeView()
        self._tree.setAccessibleName(tr("Result as a tree"))
        self._tree.setModel(self._model)
        self._tree.setUniformRowHeights(True)
        self._tree.setFrameShape(QFrame.Shape.NoFrame)
        self._tree.setIndentation(14)
        self._tree.setColumnWidth(0, 170)
        self._picture = PictureView()
        self._which = Choice(tr("Which image"), {}, self._show_picture)
        pictures = column(self._which, self._picture, margins=(0, 8, 0, 0))
        pictures.setStretch(1, 1)
        self._tabs = QTabWidget()
        self._tabs.tabBar().setAccessibleName(tr("Views of the result"))
        self._tabs.addTab(holder(column(self._text, self._cut, margins=(0, 8, 0, 0))), tr("Text"))
        self._tabs.addTab(self._tree, tr("JSON"))
        self._tabs.addTab(holder(pictures), tr("Image"))
        save = button(tr("Save"), lambda: controller.start(self._save), "quiet")
        self.setLayout(column(row(self._verdict, None, save), self._tabs, spacing=0))
        self.setMinimumHeight(240)

    def present(self, content: Content, verdict: Run) -> None:
        before, self._content = self._content, content
        self._verdict.set(verdict)
        self._text.set(visible(content.text, _SHOWN_CHARACTERS))
        self._cut.setVisible(len(content.text) > _SHOWN_CHARACTERS)
        self._model.show(content.result)
        for number in range(min(self._model.rowCount(), 4)):
            self._tree.expand(self._model.index(number, 0))
        self._which.offer({str(n): str(n + 1) for n in range(len(content.pictures))})
        self._which.setVisible(len(content.pictures) > 1)
        self._tabs.setTabVisible(_IMAGE_TAB, bool(content.pictures))
        self._show_picture()
        if _best_view(content) != _best_view(before) or not before.result:
            self._tabs.setCurrentIndex(_best_view(content))

    def _chosen_picture(self) -> Picture | None:
        pictures = self._content.pictures
        return pictures[self._which.currentIndex()] if pictures else None

    def _show_picture(self) -> None:
        picture = self._chosen_picture()
        self._picture.image = picture.image if picture else QImage()
        self._picture.update()

    async def _save(self) -> None:
        """Saves the whole of the view that is in front."""
        content, picture, view = self._content, self._chosen_picture(), self._tabs.currentIndex()
        suffix = ("txt", "json", picture.kind if picture else "")[view]

        def encode() -> bytes:
            if view == _IMAGE_TAB and picture:
                return picture.data
            if view == _JSON_TAB:
                return msgspec.json.format(msgspec.json.encode(content.result))
            return content.text.encode()

        if path := await ask_for_file(self, tr("Save the result"), f"result.{suffix}"):
            await write_file(path, await asyncio.to_thread(encode))
            self._controller.told.emit(Notice(Tone.GOOD, tr("Saved"), str(path)))


def _best_view(content: Content) -> int:
    return _IMAGE_TAB if content.pictures else _TEXT_TAB if content.text else _JSON_TAB
