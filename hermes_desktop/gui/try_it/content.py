"""Picking the text and the pictures out of a result. Any part of it may be malformed."""

import base64
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from PySide6.QtCore import QBuffer, QByteArray, QSize, Qt
from PySide6.QtGui import QImage, QImageReader

from hermes_desktop.gui.forms.schema import mapping, sequence
from hermes_desktop.model.messages import Json

_MOST_PICTURES = 8
_LARGEST = QSize(2400, 2400)
# Not SVG, which can name files of this computer.
_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


@dataclass(frozen=True)
class Picture:
    data: bytes
    kind: str
    image: QImage


@dataclass(frozen=True)
class Content:
    result: Json
    text: str
    pictures: tuple[Picture, ...]


def read_content(result: Json, *, prompt: bool = False) -> Content:
    """Blocks while it decodes pictures."""
    texts: list[str] = []
    pictures: list[Picture] = []
    for block in _messages(result) if prompt else map(mapping, sequence(result.get("content"))):
        part = mapping(block.get("resource")) or block
        encoded = part.get("data") or part.get("blob")
        if isinstance(part.get("text"), str):
            texts.append(part["text"])
        elif len(pictures) < _MOST_PICTURES and (picture := _picture(encoded)):
            pictures.append(picture)
        else:
            facts = block.get("type"), part.get("mimeType"), part.get("uri")
            texts.append(f"⟨{' · '.join(str(each) for each in facts if each)}⟩")
    return Content(result, "\n".join(texts), tuple(pictures))


def _messages(result: Json) -> Iterator[Json]:
    messages = sequence(mapping(result.get("structuredContent")).get("messages"))
    for message in map(mapping, messages):
        yield {"text": f"[{message.get('role')}]"}
        yield mapping(message.get("content"))
    if not messages:
        yield from map(mapping, sequence(result.get("content")))


def _picture(encoded: object) -> Picture | None:
    data = b""
    with contextlib.suppress(ValueError):
        data = base64.b64decode(encoded) if isinstance(encoded, str) else b""
    kind = next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), None)
    if kind is None:
        return None
    buffer = QBuffer()
    buffer.setData(QByteArray(data))
    reader = QImageReader(buffer, kind.encode())
    size = reader.size()
    if size.boundedTo(_LARGEST) != size:
        reader.setScaledSize(size.scaled(_LARGEST, Qt.AspectRatioMode.KeepAspectRatio))
    image = reader.read()
    return None if image.isNull() else Picture(data, kind, image)
