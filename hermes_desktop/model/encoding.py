"""A file's bytes to text and back, in whatever encoding an editor chose."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

# Each with the bytes that its smallest character takes.
_UNICODE = {
    **dict.fromkeys(("ascii", "utf-8", "utf-8-sig"), 1),
    **dict.fromkeys(("utf-16", "utf-16-le", "utf-16-be"), 2),
    **dict.fromkeys(("utf-32", "utf-32-le", "utf-32-be"), 4),
}
UNDECODED = re.compile("[\udc80-\udcff]")
"""Stands in the text for a byte that the encoding does not define."""
_MARK = re.compile("(\ufeff|ï»¿)?")


@dataclass(frozen=True)
class Encoding:
    name: str = "utf-8"
    mark: str = ""
    """The byte order mark, which is no part of the text."""

    def encode(self, text: str) -> bytes:
        """Raises UnicodeEncodeError if the encoding has no room for a character."""
        return (self.mark + text).encode(self.name, "surrogateescape")


def decode(
    data: bytes, code_page: str = "utf-8", never: Iterable[str] = ()
) -> tuple[str, Encoding]:
    """Never fails and loses nothing: encoding the text again gives the same bytes.

    `code_page` is for a file that is not Unicode. It is one and not several, because a letter
    or two cannot tell them apart.
    """
    # `chardet.detect` is this, and then guesses the language with 23 MB of models that it keeps.
    from chardet import EncodingEra
    from chardet.pipeline.orchestrator import _run_pipeline_core

    candidates = (name for name, size in _UNICODE.items() if not len(data) % size)
    found = _run_pipeline_core(
        data * 2,  # Else a last letter such as é passes for the start of a cut-off UTF-8 one.
        EncodingEra.ALL,
        max_bytes=len(data) * 2 + 1,
        include_encodings=frozenset((code_page, *candidates)) - frozenset(never),
        no_match_encoding=code_page,
    )
    name = _codec(found[0].encoding, data)
    text = data.decode(name, "surrogateescape")
    body = _MARK.sub("", text, count=1)
    return body, Encoding(name, text[: len(text) - len(body)])


def _codec(name: str | None, data: bytes) -> str:
    """The name under which Python writes it back alike: with this byte order, and no own mark."""
    if name in ("utf-16", "utf-32"):
        return f"{name}-le" if data[0] == 0xFF else f"{name}-be"
    return "utf-8" if name is None or name in ("ascii", "utf-8-sig") else name
