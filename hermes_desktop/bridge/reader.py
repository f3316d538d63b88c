"""The answers of the tools that only read."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator

from hermes_desktop.bridge import conversations
from hermes_desktop.bridge.content import attachments_of, text_of
from hermes_desktop.bridge.database import Database, Snapshot
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json, PanelError, say

_LISTED = (
    *("session_key", "session_id", "platform", "chat_type", "display_name", "chat_name"),
    *("user_name", "updated_at"),
)
_SEARCHED = ("display_name", "chat_name", "session_key")
_LONGEST_TEXT = 2000


class Reader:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._database = Database(home.path / "state.db")

    def conversations(self, platform: str | None, search: str | None, limit: int) -> Json:
        def matches(each: Json) -> bool:
            texts = (str(each[key] or "").casefold() for key in _SEARCHED)
            wanted = (search or "").casefold()
            return _is_on(platform, each["platform"]) and any(wanted in text for text in texts)

        everything, note = self._everything()
        found = itertools.islice(filter(matches, everything), limit)
        listed = [{key: each[key] for key in _LISTED} for each in found]
        return {"count": len(listed), "conversations": listed, **note}

    def conversation(self, key: str) -> Json:
        everything, note = self._everything(key)
        return _pick(everything, key) | note

    def messages(self, key: str, limit: int, with_attachments: bool) -> Json:
        session, total = self.conversation(key)["session_id"], 0
        last: deque[Json] = deque(maxlen=limit)
        with self._database.snapshot() as view:
            for number, role, stored, timestamp in _rows(view, session):
                text = text_of(stored)
                attached = len(attachments_of(stored)) if with_attachments else 0
                if text or attached:
                    total += 1
                    message = {"id": str(number), "role": role, "content": text[:_LONGEST_TEXT]}
                    more = {"attachments": attached} if attached else {}
                    last.append({**message, "timestamp": timestamp, **more})
        counts = {"count": len(last), "total_in_session": total}
        return {"session_key": key, **counts, "messages": list(last), **self._note()}

    def attachments(self, key: str, message_id: str) -> Json:
        session = self.conversation(key)["session_id"]
        with self._database.snapshot() as view:
            rows = list(_rows(view, session, message_id))
        if not rows:
            advice = "Take an id from messages_read."
            raise PanelError(say("Message not found: {id}", advice, id=message_id))
        found = attachments_of(rows[0][2])
        return {"message_id": message_id, "count": len(found), "attachments": found}

    def channels(self, platform: str | None) -> Json:
        directory = conversations.read_object(self._home.path / "channel_directory.json")
        platforms = directory.get("platforms")
        if platforms and isinstance(platforms, dict):
            found = [
                _channel(name, each.get("id"), each.get("name"), each.get("type"))
                for name, listed in platforms.items()
                for each in (listed if isinstance(listed, list) else ())
                if isinstance(each, dict)
            ]
        else:
            by_target: Json = {}
            for each in (each for each in self._everything()[0] if each["chat_id"]):
                channel = _channel(
                    *map(each.get, ("platform", "chat_id", "display_name", "chat_type"))
                )
                by_target.setdefault(channel["target"], channel)
            found = list(by_target.values())
        found = [each for each in found if _is_on(platform, each["platform"])]
        return {"count": len(found), "channels": found}

    def _everything(self, key: str | None = None) -> tuple[Iterable[Json], Json]:
        """The conversations (with `key`, at least that one), and a note for the answer."""
        try:
            with self._database.snapshot() as view:
                found = conversations.stored(view, key) if view else iter(())
                if first := next(found, None):
                    return itertools.chain([first], found), self._note()
                if view and key is not None and next(conversations.stored(view), None):
                    return (), self._note()
        except PanelError as error:
            if indexed := conversations.indexed(self._home):
                return indexed, {"note": f"This comes from sessions.json. {error}"}
            raise
        return conversations.indexed(self._home), self._note()

    def _note(self) -> Json:
        return {"note": self._database.note.text} if self._database.note else {}


def _pick(everything: Iterable[Json], key: str) -> Json:
    for each in everything:
        if each["session_key"] == key:
            return each
    advice = "Take a session_key from conversations_list."
    raise PanelError(say("Conversation not found: {key}", advice, key=key))


def _rows(
    view: Snapshot | None, session: str, message_id: str | None = None
) -> Iterator[tuple[int, str, object, float]]:
    if view is None:
        advice = "Check that this is the home that Hermes uses."
        raise PanelError(say("Hermes has stored no messages here: state.db is missing", advice))
    chosen = "role IN ('user', 'assistant')" if message_id is None else "id = :id"
    return view.execute(
        f"""SELECT id, role, content, timestamp FROM messages
            WHERE session_id = :session AND {view.column("messages.active", "1")} = 1 AND {chosen}
            ORDER BY id""",
        {"session": str(session), "id": message_id},
    )


def _channel(platform: object, chat: object, name: object, kind: object) -> Json:
    target = f"{platform}:{chat}" if chat else platform
    return {"target": target, "platform": platform, "name": name or "", "chat_type": kind or ""}


def _is_on(wanted: str | None, platform: object) -> bool:
    return not wanted or str(platform).casefold() == wanted.casefold()
