"""Bytes to text and back, in whatever encoding an editor chose."""

import codecs
from dataclasses import dataclass

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)


@dataclass(frozen=True)
class Encoding:
    name: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.name)
        except UnicodeEncodeError:
            return text.encode()  # The old code page has no room for the new text.


def decode(data: bytes, legacy: str = "cp1252") -> tuple[str, Encoding]:
    """Never fails and loses nothing: encoding the text again gives the same bytes."""
    mark, name = next((each for each in _MARKS if data.startswith(each[0])), (b"", _guess(data)))
    body = data[len(mark) :]
    for candidate in (name, legacy):
        try:
            return body.decode(candidate), Encoding(candidate, mark)
        except UnicodeDecodeError:
            continue
    return body.decode("latin-1"), Encoding("latin-1", mark)


def _guess(data: bytes) -> str:
    zeros = [byte == 0 for byte in data[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else "utf-8"
