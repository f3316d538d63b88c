"""The manual that is shipped with the program, in a window of its own."""

import re
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import (
    QImage,
    QKeySequence,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QFrame, QTextBrowser, QWidget

from hermes_desktop.gui.text import tr
from hermes_desktop.gui.theme import Tone, colors
from hermes_desktop.gui.widgets.basic import button, column, row, rule, search_box
from hermes_desktop.model.resources import manual_folder
from hermes_desktop.platform.browser import open_in_browser, web_host

CONTENTS = "README.md"
_PICTURE_WIDTH = 760


def anchor_of(heading: str) -> str:
    """As GitHub makes it, so that the same links work there and here."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _blocks(document: QTextDocument) -> list[QTextBlock]:
    return [document.findBlockByNumber(number) for number in range(document.blockCount())]


class _Page(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.file = manual_folder() / CONTENTS
        self.setAccessibleName(tr("Manual"))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setOpenLinks(False)
        self.document().setDocumentMargin(22)

    def read(self, file: Path, anchor: str) -> None:
        self.file = file
        # Qt drops all text that follows a tag which is never closed, a comment included.
        self.setMarkdown(re.sub(r"<!--.*?-->", "", file.read_text("utf-8"), flags=re.DOTALL))
        self._style()
        headings = (each for each in _blocks(self.document()) if each.blockFormat().headingLevel())
        if block := next((each for each in headings if anchor_of(each.text()) == anchor), None):
            self.setTextCursor(QTextCursor(block))
            top = self.document().documentLayout().blockBoundingRect(block).top()
            self.verticalScrollBar().setValue(round(top))

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        picture = QImage(str(self.file.parent / QUrl(name).path()))
        width = min(picture.width(), round(_PICTURE_WIDTH * self.devicePixelRatioF()))
        fitted = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        fitted.setDevicePixelRatio(max(width / _PICTURE_WIDTH, 1))
        return fitted

    def _style(self) -> None:
        """Qt sets Markdown tight, and its links in a blue that a dark page swallows."""
        edit = QTextCursor(self.document())
        edit.beginEditBlock()  # Otherwise each change in a cell lays its whole table out again.
        link = QTextCharFormat()
        link.setForeground(colors().ink(Tone.INFO))
        for block in _blocks(self.document()):
            cursor, shape = QTextCursor(block), block.blockFormat()
            if shape.headingLevel():
                shape.setTopMargin(18)
                shape.setBottomMargin(6)
            elif shape.nonBreakableLines():
                shape.setBackground(colors().fill(Tone.MUTED))
            cursor.setBlockFormat(shape)
            for span in block.textFormats():
                if span.format.isAnchor():
                    cursor.setPosition(block.position() + span.start)
                    end = block.position() + span.start + span.length
                    cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
                    cursor.mergeCharFormat(link)
        for table in self.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                lines = table.format()
                lines.setCellPadding(5)
                lines.setBorderBrush(colors().fill(Tone.MUTED))
                table.setFormat(lines)
        edit.endEditBlock()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.PaletteChange:
            self._style()


class Manual(QDialog):
    """It stays open beside the main window, so that its steps can be followed."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Help"))
        self.resize(860, 600)
        self._page = _Page()
        self._page.anchorClicked.connect(self._follow)
        self._trail: list[tuple[Path, int]] = []
        self._back = button(tr("Back"), self._go_back, icon="back")
        self._back.setShortcut(QKeySequence(QKeySequence.StandardKey.Back))
        contents = button(tr("Contents"), self.show_page, icon="catalogue")
        self._search = search_box(tr("Find on this page"), lambda: self._find(anew=True))
        self._search.returnPressed.connect(self._find)
        top = row(self._back, contents, self._search, margins=(12, 10, 12, 10))
        self.setLayout(column(top, rule(), self._page, spacing=0))

    def show_page(self, name: str = "") -> None:
        self._go(manual_folder() / (name or CONTENTS), "")
        self.show()
        self.raise_()
        self.activateWindow()

    def _follow(self, link: QUrl) -> None:
        file = self._page.file.parent / link.path() if link.path() else self._page.file
        if web_host(link.toString()):
            open_in_browser(link.toString())
        elif file.is_file():
            self._go(file, link.fragment())

    def _go(self, file: Path, anchor: str) -> None:
        if self.isVisible():
            self._trail.append((self._page.file, self._page.verticalScrollBar().value()))
        self._read(file, anchor)

    def _go_back(self) -> None:
        file, scrolled = self._trail.pop()
        self._read(file, "")
        self._page.verticalScrollBar().setValue(scrolled)

    def _read(self, file: Path, anchor: str) -> None:
        self._page.read(file, anchor)
        self._page.setFocus()
        self._back.setEnabled(bool(self._trail))

    def _find(self, anew: bool = False) -> None:
        if anew or not self._page.find(self._search.text()):
            self._page.moveCursor(QTextCursor.MoveOperation.Start)
            self._page.find(self._search.text())
