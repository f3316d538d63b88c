"""Adding variables to the end of Hermes' `.env`. The bytes that are there stay."""

import contextlib
import itertools
import re
from collections.abc import Mapping
from pathlib import Path

from hermes_desktop.config.read.variables import decode_dotenv, parse_dotenv
from hermes_desktop.model.encoding import Encoding
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.platform.environment import merged
from hermes_desktop.platform.files import write_atomically
from hermes_desktop.platform.privacy import make_private

_BARE = re.compile(r"[\w.+/=:@-]+", re.ASCII)
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})


class DotenvFile:
    def __init__(self, path: Path, environ: Mapping[str, str]) -> None:
        self.path = path
        self._environ = environ
        self._before = self._read()
        self._present = parse_dotenv(self._before)
        self._added: dict[str, str] = {}

    def name_for(self, label: str, value: str) -> str:
        """The variable that will hold this value. One that means something else is never taken."""
        stem = "MCP_" + (re.sub(r"[^A-Z0-9]+", "_", label.upper()).strip("_") or "SECRET")
        # Hermes strips other letters from a variable whose name ends in _KEY, _TOKEN or _SECRET.
        stem += "" if value.isascii() else "_VALUE"
        names = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
        known = merged(self._environ, self._present, self._added)
        name = next(each for each in names if known.get(each, value) == value)
        if name not in self._present:
            self._added[name] = value
        return name

    def extended(self) -> bytes:
        """The new content. Raises unless it reads back as meant."""
        text, encoding = decode_dotenv(self._before) if self._before else ("", Encoding())
        newline = "\r\n" if "\r\n" in text else "\n"
        text += newline if text and not text.endswith("\n") else ""
        text += "".join(f"{name}={_quoted(value)}{newline}" for name, value in self._added.items())
        with contextlib.suppress(UnicodeEncodeError):
            if parse_dotenv(data := encoding.encode(text)) == self._present | self._added:
                return data
        advice = "Check that it is UTF-8 and that each of its quotes is closed."
        raise PanelError(say("The secrets cannot be added to {path}", advice, path=self.path))

    def write(self) -> None:
        data = self.extended() if self._added else None
        with contextlib.suppress(FileNotFoundError):
            make_private(self.path)  # First, since the new content takes over the file's mode.
        if data and not write_atomically(self.path, data, still_wanted=self._unchanged):
            raise PanelError(say("{path} changed in the meantime", "Try again.", path=self.path))

    def _unchanged(self) -> bool:
        return self._read() == self._before

    def _read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""


def _quoted(value: str) -> str:
    if _BARE.fullmatch(value):
        return value
    # python-dotenv expands `${` within any quotes, and misreads a backslash before the last one.
    # `${:-TEXT}` stands for TEXT there.
    text = value.translate(_ESCAPES).replace("${", "${:-$}{")
    return '"' + text + ("${:-}" if value.endswith("\\") else "") + '"'
