"""The messages that Hermes has stored since we last looked."""

import sqlite3
from dataclasses import dataclass

from hermes_desktop.bridge import conversations
from hermes_desktop.bridge.content import attachments_of, text_of
from hermes_desktop.bridge.database import Database, Snapshot
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json

_LONGEST_TEXT = 500


@dataclass(frozen=True)
class _Session:
    key: str
    rewritten: bool = False
    """None of the rows that it had is left, so its new rows may be copies of them."""
    folded: frozenset[tuple[str, str]] = frozenset()
    """The roles and contents that a compaction has set aside."""


class Tail:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._database = Database(home.path / "state.db")
        self._version: object = None
        self._file: tuple[int, int] | None = None
        # In a database that does not exist yet, everything will be new.
        self._last_id: int | None = None if (home.path / "state.db").exists() else 0
        self._newest: dict[str, float] = {}

    def read(self) -> list[Json]:
        """Blocks. Runs no query while nothing has been committed."""
        # Forgotten until this read succeeds: after a failure, a new connection counts afresh.
        known, self._version = self._version, None
        if (version := self._database.version()) == known:
            self._version = known
            return []
        with self._database.snapshot() as view:
            if view is None:
                found, self._last_id, self._file = [], 0, None
            else:
                found = self._advance(view)
        self._version = version
        return found

    def _advance(self, view: Snapshot) -> list[Json]:
        last_id = view.execute("SELECT coalesce(max(id), 0) FROM messages").fetchone()[0]
        if self._last_id is None or self._file not in (None, self._database.identity):
            # What a file holds when we first see it, or when a backup is put back, is history.
            newest = "SELECT max(timestamp) FROM messages WHERE session_id = sessions.id"
            rows = view.execute(f"SELECT id, ({newest}) FROM sessions")
            found, self._newest = [], {session: time for session, time in rows if time}
        else:
            found = self._since(view, self._last_id)
        self._last_id, self._file = last_id, self._database.identity
        return found

    def _since(self, view: Snapshot, last_id: int) -> list[Json]:
        found, newest = [], {}
        sessions: dict[str, _Session] = {}
        for row in view.execute(
            f"""SELECT id, session_id, role, content, timestamp,
                    {view.column("messages.active", "1")} AS active
                FROM messages WHERE id > ? AND +role IN ('user', 'assistant') ORDER BY id""",
            (last_id,),
        ):
            name = row["session_id"]
            if name not in sessions:
                sessions[name] = self._session(view, name, last_id)
            session = sessions[name]
            if session.key and not self._is_copy(row, session) and (event := _event(row)):
                found.append({"session_key": session.key, **event})
                newest[name] = row["timestamp"]
        self._newest |= newest
        return found

    def _is_copy(self, row: sqlite3.Row, session: _Session) -> bool:
        """A retry or a compaction stores old messages again, under new ids."""
        if not session.rewritten:
            return False
        old = row["timestamp"] <= self._newest.get(row["session_id"], 0)
        return bool(old or (row["active"] and (row["role"], row["content"]) in session.folded))

    def _session(self, view: Snapshot, name: str, last_id: int) -> _Session:
        column = view.column
        # Compression may go on in a child session, which gets its parent's key only later.
        row = view.execute(
            f"""SELECT coalesce({column("sessions.session_key")},
                    {column("sessions.session_key", alias="parent")}), parent.id
                FROM sessions LEFT JOIN sessions AS parent
                    ON parent.id = {column("sessions.parent_session_id")}
                    AND {column("sessions.end_reason", alias="parent")} = 'compression'
                    AND {column("sessions.ended_at", alias="parent")} <= sessions.started_at
                WHERE sessions.id = ?""",
            (name,),
        ).fetchone()
        key, parent = row or (None, None)
        indexed = () if key else conversations.indexed(self._home)
        key = key or next((e["session_key"] for e in indexed if e["session_id"] == name), "")
        kept = f"session_id = ? AND {column('messages.active', '1')} = 1 AND id <= ?"
        if (
            not key
            or view.execute(f"SELECT 1 FROM messages WHERE {kept}", (name, last_id)).fetchone()
        ):
            return _Session(key)
        folded = view.execute(
            f"""SELECT role, content FROM messages WHERE role IN ('user', 'assistant') AND
                (session_id = ? OR session_id = ? AND {column("messages.compacted", "0")})""",
            (parent, name),
        )
        return _Session(key, True, frozenset((role, content) for role, content in folded))


def _event(row: sqlite3.Row) -> Json | None:
    text, attached = text_of(row["content"]), len(attachments_of(row["content"]))
    if not text and not attached:
        return None
    return {
        "role": row["role"],
        "content": text[:_LONGEST_TEXT],
        "timestamp": str(row["timestamp"]),
        "message_id": str(row["id"]),
        **({} if text else {"attachments": attached}),
    }
