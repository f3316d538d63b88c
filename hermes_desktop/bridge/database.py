"""Hermes' `state.db`, read-only."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from hermes_desktop.model.messages import Message, PanelError, say

KNOWN_SCHEMA = 22
_NEEDED = frozenset(
    {"sessions.id", "sessions.source", "sessions.started_at", "messages.id", "messages.role"}
    | {"messages.session_id", "messages.content", "messages.timestamp"}
)
_BUSY_SECONDS = 2


class Snapshot:
    """One consistent view of the database."""

    def __init__(self, connection: sqlite3.Connection, columns: frozenset[str]) -> None:
        self.execute = connection.execute
        self._columns = columns

    def column(self, name: str, otherwise: str = "NULL", alias: str = "") -> str:
        """SQL for `table.column`, which an older Hermes may not have had."""
        if name not in self._columns:
            return otherwise
        return f"{alias}.{name.partition('.')[2]}" if alias else name


class Database:
    """Opens the file when it appears, and again when it is replaced. Any thread may use it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._columns: tuple[int, frozenset[str]] = (-1, frozenset())
        self.identity: tuple[int, int] | None = None
        self.note: Message | None = None

    def version(self) -> object:
        """Differs after a commit, also one that is still in the write-ahead log."""
        with self._opened() as connection:
            changes = connection and connection.execute("PRAGMA data_version").fetchone()[0]
            return self.identity, changes

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[Snapshot | None]:
        """None while Hermes has stored nothing. Keep it short: it holds back checkpoints."""
        with self._opened() as connection:
            if connection is None:
                yield None
                return
            connection.execute("BEGIN")
            try:
                columns = self._checked_columns(connection)
                yield Snapshot(connection, columns) if columns else None
            finally:
                connection.rollback()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self.identity, self._columns = None, None, (-1, frozenset())

    @contextlib.contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection | None]:
        with self._lock:
            try:
                yield self._current()
            except (sqlite3.Error, OSError) as error:
                self.close()
                advice = "Try again. If this lasts, check the file's permissions and run Hermes."
                raise PanelError(
                    say("{path} cannot be read", advice, detail=str(error), path=self._path)
                ) from error

    def _current(self) -> sqlite3.Connection | None:
        try:
            status = self._path.stat()
        except FileNotFoundError:
            self.close()
            return None
        if self.identity != (status.st_dev, status.st_ino):
            self.close()
            self._connection = sqlite3.connect(
                f"{self._path.as_uri()}?mode=ro",
                uri=True,
                timeout=_BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            self._connection.row_factory = sqlite3.Row
            self._connection.text_factory = lambda data: data.decode(errors="replace")
            self.identity = (status.st_dev, status.st_ino)
        return self._connection

    def _checked_columns(self, connection: sqlite3.Connection) -> frozenset[str]:
        layout = connection.execute("PRAGMA schema_version").fetchone()[0]
        if layout != self._columns[0]:
            rows = connection.execute(
                "SELECT t.name || '.' || c.name FROM sqlite_master t, pragma_table_info(t.name) c"
                " WHERE t.name IN ('sessions', 'messages', 'schema_version')"
            )
            self._columns = (layout, frozenset(row[0] for row in rows))
        columns, version = self._columns[1], None
        if "schema_version.version" in columns:
            version = connection.execute("SELECT max(version) FROM schema_version").fetchone()[0]
        if layout and not columns >= _NEEDED:
            raise PanelError(
                say(
                    "{path} has schema {version}, which this Hermes Desktop cannot read",
                    "It knows schema {known}. Upgrade Hermes Desktop.",
                    detail=f"Missing: {', '.join(sorted(_NEEDED - columns))}",
                    path=self._path,
                    version=version or "unknown",
                    known=KNOWN_SCHEMA,
                )
            )
        self.note = _newer(version) if isinstance(version, int) and version > KNOWN_SCHEMA else None
        return columns


def _newer(version: int) -> Message:
    return say(
        "Hermes' database has schema {version}, and this Hermes Desktop knows {known}",
        "Answers may be incomplete. Upgrade Hermes Desktop.",
        version=version,
        known=KNOWN_SCHEMA,
    )
