"""Which conversations there are: from the database, or else from `sessions.json`."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from hermes_desktop.bridge.database import Snapshot
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json

_OPTIONAL = (
    *("session_key", "chat_id", "chat_type", "thread_id", "display_name", "origin_json"),
    *("input_tokens", "output_tokens", "ended_at"),
)


def stored(view: Snapshot, key: str | None = None) -> Iterator[Json]:
    """Newest first. A conversation is the latest session of its key, unless that has ended."""
    if view.column("sessions.session_key") == "NULL":
        return
    optional = ", ".join(f"{view.column(f'sessions.{name}')} AS {name}" for name in _OPTIONAL)
    rows = view.execute(
        f"""SELECT id, source, started_at, {optional}, coalesce(
                (SELECT max(timestamp) FROM messages WHERE session_id = sessions.id), started_at
            ) AS updated_at
            FROM sessions
            WHERE session_key {"> ''" if key is None else "= :key"}
            AND ended_at IS NULL AND rowid = (
                SELECT rowid FROM sessions AS other WHERE other.session_key = sessions.session_key
                ORDER BY started_at DESC, rowid DESC LIMIT 1
            )
            ORDER BY updated_at DESC""",
        {"key": key},
    ).fetchall()
    for row in rows:
        times = {"created_at": _iso(row["started_at"]), "updated_at": _iso(row["updated_at"])}
        entry = {**row, **times, "session_id": row["id"], "platform": row["source"]}
        yield _conversation(row["session_key"], entry, _object(row["origin_json"]) or entry)


def indexed(home: Home) -> list[Json]:
    """Newest first."""
    found = [
        _conversation(key, entry, entry["origin"] if isinstance(entry.get("origin"), dict) else {})
        for key, entry in read_object(home.path / "sessions" / "sessions.json").items()
        if not key.startswith("_") and isinstance(entry, dict)
    ]
    return sorted(found, key=lambda each: str(each["updated_at"]), reverse=True)


def read_object(path: Path) -> Json:
    """Empty if the file is missing or damaged: Hermes writes these files afresh."""
    try:
        return _object(path.read_bytes())
    except OSError:
        return {}


def _conversation(key: str, entry: Mapping[str, Any], origin: Mapping[str, Any]) -> Json:
    read, written = entry.get("input_tokens") or 0, entry.get("output_tokens") or 0
    return {
        "session_key": key,
        "session_id": entry.get("session_id") or "",
        "platform": entry.get("platform") or origin.get("platform") or "",
        "chat_type": entry.get("chat_type") or origin.get("chat_type") or "",
        "display_name": entry.get("display_name") or origin.get("chat_name") or "",
        "chat_name": origin.get("chat_name", ""),
        "user_name": origin.get("user_name", ""),
        "updated_at": entry.get("updated_at") or "",
        "chat_id": origin.get("chat_id", ""),
        "thread_id": origin.get("thread_id"),
        "created_at": entry.get("created_at") or "",
        "input_tokens": read,
        "output_tokens": written,
        "total_tokens": entry.get("total_tokens") or read + written,
    }


def _object(text: str | bytes | None) -> Json:
    with contextlib.suppress(ValueError, TypeError, RecursionError):
        if isinstance(value := json.loads(text or "{}"), dict):
            return value
    return {}


def _iso(seconds: Any) -> str:
    try:
        return datetime.fromtimestamp(seconds).isoformat()
    except (TypeError, ValueError, OverflowError, OSError):
        return ""
