"""What Explorer and Task Manager show of a program: its icon, name and version."""

import struct
from pathlib import Path

from PyInstaller.utils.win32 import versioninfo
from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from hermes_desktop.model.version import __version__

_SIZES = (16, 20, 24, 32, 48, 64, 256)
_HEADER, _ENTRY = struct.Struct("<3H"), struct.Struct("<4B2H2I")
_ENGLISH, _UNICODE = 0x0409, 1200


def write_icon(drawing: Path, icon: Path) -> None:
    """Qt's own writer would keep one size."""
    pictures = {size: _png(drawing, size) for size in _SIZES}
    index = _HEADER.pack(0, 1, len(pictures))
    offset = _HEADER.size + _ENTRY.size * len(pictures)
    for size, picture in pictures.items():
        index += _ENTRY.pack(size % 256, size % 256, 0, 0, 1, 32, len(picture), offset)
        offset += len(picture)
    icon.write_bytes(index + b"".join(pictures.values()))


def _png(drawing: Path, size: int) -> bytes:
    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(drawing)).render(painter)
    image.save(buffer := QBuffer(), "PNG")
    return bytes(buffer.data().data())


def version_info() -> versioninfo.VSVersionInfo:
    numbers = (*map(int, __version__.split(".")[:3]), 0)
    texts = dict.fromkeys(("FileDescription", "ProductName"), "Hermes Desktop")
    texts |= dict.fromkeys(("FileVersion", "ProductVersion"), __version__)
    strings = [versioninfo.StringStruct(*each) for each in texts.items()]
    table = versioninfo.StringTable(f"{_ENGLISH:04X}{_UNICODE:04X}", strings)
    language = versioninfo.VarStruct("Translation", [_ENGLISH, _UNICODE])
    return versioninfo.VSVersionInfo(
        versioninfo.FixedFileInfo(numbers, numbers),
        [versioninfo.StringFileInfo([table]), versioninfo.VarFileInfo([language])],
    )
