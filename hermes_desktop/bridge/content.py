"""The text and the attachments in a stored message."""

import json
import re
from typing import Any

from hermes_desktop.model.messages import Json

_IN_PARTS = "\0json:"
_MEDIA = re.compile(r"MEDIA:\s*(\S+)")


def text_of(stored: object) -> str:
    if (parts := _parts(stored)) is None:
        return "" if stored is None else str(stored)
    return "\n".join(str(part.get("text") or "") for part in parts if part.get("type") == "text")


def attachments_of(stored: object) -> list[Json]:
    found = [_attachment(part) for part in _parts(stored) or () if part.get("type") != "text"]
    return found + [{"type": "media", "path": path} for path in _MEDIA.findall(text_of(stored))]


def _parts(stored: object) -> list[Json] | None:
    if not isinstance(stored, str) or not stored.startswith(_IN_PARTS):
        return None
    try:
        parts = json.loads(stored.removeprefix(_IN_PARTS))
    except (ValueError, RecursionError):
        return None
    listed = parts if isinstance(parts, list) else [parts]
    return [each if isinstance(each, dict) else {"type": "text", "text": each} for each in listed]


def _attachment(part: Json) -> Json:
    if part.get("type") in ("image", "image_url"):
        place: Any = part.get("image_url") or part.get("url") or part.get("source")
        if url := place.get("url") if isinstance(place, dict) else place:
            return {"type": "image", "url": url}
    return {"type": part.get("type", ""), "data": part}
