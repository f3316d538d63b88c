import json
import sqlite3
from contextlib import closing

import pytest

from hermes_desktop.bridge.reader import Reader
from hermes_desktop.model.messages import PanelError
from tests.bridge.parts import hermes_storage, serving, serving_as_hermes

PHOTO = {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}
INDEX = {
    "_README": "not a conversation",
    "k": {"session_id": "s", "platform": "slack", "origin": {"chat_id": "C1", "chat_name": "Ops"}},
}


def fill(storage):
    storage.begin("old", "a")
    storage.append_message("old", "user", "before the reset")
    storage.end_session("old", "session_reset")
    storage.begin("one", "a")
    storage.begin("two", "b", "discord", "Kites")
    storage.begin("ended", "c")
    storage.end_session("ended", "session_reset")
    storage.create_session("terminal", "cli")
    parts = [{"type": "text", "text": "叶子 🌿"}, PHOTO, {"type": "file", "file": {"id": 1}}]
    for role, content in (
        *(("system", "rules"), ("user", parts), ("tool", "output"), ("assistant", None)),
        *(("assistant", "See MEDIA: /a.png " + "long " * 500), ("user", [PHOTO])),
    ):
        storage.append_message("one", role, content)
    storage.append_message("two", "user", "kept")
    storage.rewind_to_message("two", storage.append_message("two", "user", "undone"))


def write_index(home):
    (home.path / "sessions").mkdir(exist_ok=True)
    (home.path / "sessions" / "sessions.json").write_text(json.dumps(INDEX))


@pytest.mark.slow
async def test_names_parameters_and_answers_are_those_of_hermes(home):
    with hermes_storage(home) as storage:
        fill(storage)
    lists = ({}, {"platform": "Discord"}, {"search": "KITE"}, {"limit": 0}, {"platform": "none"})
    calls = [
        *(("conversations_list", each) for each in lists),
        *(("conversation_get", {"session_key": key}) for key in "abc"),
        *(("messages_read", {"session_key": k, "limit": n}) for k in "abc" for n in (1, 999)),
        *(("attachments_fetch", {"session_key": "a", "message_id": str(n)}) for n in range(1, 10)),
        ("channels_list", {}),
        ("permissions_list_open", {}),
    ]
    before = (home.path / "state.db").read_bytes()

    async def answers(tools):
        listed = (await tools.client.list_tools()).tools
        given = [await getattr(tools, name)(**arguments) for name, arguments in calls]
        parameters = {
            (tool.name, name, schema.get("default"))
            for tool in listed
            for name, schema in tool.input_schema["properties"].items()
        }
        return len(listed), parameters, ["error" if "error" in each else each for each in given]

    async with serving(home, options={"mode": "legacy"}) as tools:
        count, parameters, ours = await answers(tools)
        fuller = await tools.messages_read(session_key="a", with_attachments=True)
    assert (home.path / "state.db").read_bytes() == before
    assert [each["attachments"] for each in fuller["messages"]] == [2, 1, 1]
    assert (count, ours[0]["count"]) == (10, 2)
    async with serving_as_hermes(home) as tools:
        parameters.remove(("messages_read", "with_attachments", False))
        assert (count, parameters, ours) == await answers(tools)


@pytest.mark.slow
def test_a_writer_is_not_waited_for_and_an_unknown_schema_is_named(home):
    with hermes_storage(home) as storage:
        fill(storage)
    reader = Reader(home)
    with closing(sqlite3.connect(home.path / "state.db", timeout=0)) as writer:
        writer.execute("UPDATE schema_version SET version = 99")
        assert "note" not in reader.messages("b", 5, False)
        writer.commit()
        newer = reader.messages("b", 5, False)
        assert (newer["count"], "schema 99" in newer["note"]) == (1, True)
        writer.execute("ALTER TABLE messages RENAME COLUMN role TO speaker")
    with pytest.raises(PanelError, match="schema 99"):
        reader.conversations(None, None, 5)


def test_an_empty_home_has_nothing_and_gains_no_file(home):
    assert Reader(home).conversations(None, None, 5) == {"count": 0, "conversations": []}
    assert list(home.path.iterdir()) == []


def test_sessions_json_stands_in_for_a_missing_damaged_or_older_database(home):
    write_index(home)
    reader, path = Reader(home), home.path / "state.db"
    assert reader.conversation("k")["display_name"] == "Ops"
    with pytest.raises(PanelError, match=r"state\.db is missing"):
        reader.messages("k", 5, False)
    path.write_text("not a database" * 100)
    listed = reader.conversations(None, None, 5)
    assert (listed["count"], "cannot be read" in listed["note"]) == (1, True)
    path.unlink()
    with closing(sqlite3.connect(path)) as older:
        older.executescript("""
            CREATE TABLE sessions (id, source, started_at);
            CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp);
            INSERT INTO messages VALUES (1, 's', 'user', 'hello', 5.0)""")
    assert reader.messages("k", 5, False)["messages"][0]["content"] == "hello"


def test_channels_come_from_the_directory_or_else_the_conversations(home):
    write_index(home)
    directory = home.path / "channel_directory.json"
    directory.write_text("{ half written")
    assert [each["target"] for each in Reader(home).channels(None)["channels"]] == ["slack:C1"]
    platforms = {"slack": [{"id": "C2:9", "name": "n", "type": "group"}], "other": [{"id": "1"}]}
    directory.write_text(json.dumps({"platforms": platforms}))
    assert Reader(home).channels("Slack")["channels"] == [
        {"target": "slack:C2:9", "platform": "slack", "name": "n", "chat_type": "group"}
    ]
