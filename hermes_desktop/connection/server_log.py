"""One server's log: its stderr and our remarks, redacted, in memory and in a bounded file."""

import contextlib
import itertools
import re
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from hermes_desktop.model import limits
from hermes_desktop.model.rate import RateWindow
from hermes_desktop.model.views import LogPage
from hermes_desktop.vault.redaction import Redactor

_KEPT_LINES = 2_000
_FILE_BYTES = 2**20
_ANSI = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_TELLING = re.compile(
    r"error|exception|fatal|panic|fail|denied|missing|not found|cannot|can't|invalid|required",
    re.IGNORECASE,
)
_STACK_FRAME = re.compile(r'\s+(at |File "|\^|~)')


class ServerLog:
    def __init__(self, path: Path, redact: Redactor, on_growth: Callable[[], None]) -> None:
        self._path = path
        self._redact = redact
        self._on_growth = on_growth
        self._lines: deque[str] | None = None
        self._count = 0
        self._rate = RateWindow(1)
        self._dropping = False

    def note(self, text: str) -> None:
        """Log a remark of our own."""
        self._append([f"[panel] {line}" for line in text.splitlines()])

    def record(self, lines: list[str]) -> bool:
        """Log the server's words. False if it is flooding and some were dropped."""
        kept = list(
            itertools.takewhile(lambda _: self._rate.admit(limits.LOG_LINES_PER_SECOND), lines)
        )
        self._append(kept)
        was_dropping, self._dropping = self._dropping, len(kept) < len(lines)
        if self._dropping and not was_dropping:
            self.note("The server is flooding its log, so lines are being dropped.")
        return not self._dropping

    def page(self, after: int = 0) -> LogPage:
        lines = self._loaded()
        # A cursor from before the service restarted can lie in the future.
        fresh = self._count - after if after <= self._count else len(lines)
        return LogPage(
            tuple(itertools.islice(lines, max(0, len(lines) - fresh), None)), self._count
        )

    def clean(self, line: str) -> str:
        return self._redact.beginning(_ANSI.sub("", line), limits.LOG_LINE_CHARACTERS)

    def _append(self, lines: list[str]) -> None:
        if not lines:
            return
        stamp = time.strftime("%Y-%m-%d %H:%M:%S")
        stamped = [f"{stamp} {self.clean(line)}" for line in lines]
        self._loaded().extend(stamped)
        self._count += len(stamped)
        with contextlib.suppress(OSError):  # A full disk must not stop the server.
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._path.open("a", encoding="utf-8", errors="replace") as file:
                file.write("\n".join(stamped) + "\n")
                full = file.tell() > _FILE_BYTES
            if full:
                self._path.replace(self._path.with_suffix(".old"))
        self._on_growth()

    def _loaded(self) -> deque[str]:
        if self._lines is None:
            self._lines = deque(maxlen=_KEPT_LINES)
            with contextlib.suppress(OSError):
                self._lines.extend(self._path.read_text("utf-8", "replace").splitlines())
            self._count = len(self._lines)
        return self._lines


def telling_lines(stderr: list[str], most: int = 5) -> str:
    """The lines most likely to say why a process failed."""
    lines = [line for line in stderr if line.strip() and not _STACK_FRAME.match(line)]
    telling = {index for index, line in enumerate(lines) if _TELLING.search(line)}
    chosen = sorted(telling | {len(lines) - 1})[-most:] if telling else range(len(lines))[-most:]
    return "\n".join(lines[index].strip() for index in chosen)
