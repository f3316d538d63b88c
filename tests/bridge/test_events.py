import asyncio
import shutil

import pytest

from hermes_desktop.bridge.database import Database
from hermes_desktop.bridge.events import CAPACITY, Events
from hermes_desktop.bridge.tail import Tail
from tests.bridge.parts import hermes_storage, serving


def contents(messages):
    return [each["content"] for each in messages]


@pytest.fixture
def storage(home):
    with hermes_storage(home) as storage:
        storage.begin("one", "a")
        storage.append_message("one", "user", "history")
        yield storage


@pytest.fixture
def tail(home, storage):
    tail = Tail(home)
    assert tail.read() == []
    return tail


@pytest.mark.slow
async def test_each_message_that_hermes_stores_comes_once_and_in_order(home, storage):
    def write():
        storage.begin("two", "b")
        storage.create_session("terminal", "cli")
        for number in range(60):
            # Clocks step back and stand still; the order is that of storing.
            session, time = ("one", "two")[number % 2], 100 - number // 3
            storage.append_message(session, "user", str(number), timestamp=time)
            storage.append_message(session, "tool", "no event")
            storage.append_message("terminal", "user", "no conversation")

    async with serving(home) as tools:
        waiting = asyncio.create_task(tools.events_wait(timeout_ms=60_000))
        assert await tools.events_poll() == {"events": [], "next_cursor": 0}
        assert (await tools.conversations_list())["count"] == 1
        assert not waiting.done()
        writing = asyncio.create_task(asyncio.to_thread(write))
        events = [(await waiting)["event"]]
        while len(events) < 60:
            events.append((await tools.events_wait(after_cursor=events[-1]["cursor"]))["event"])
        await writing
        assert contents(events) == [str(number) for number in range(60)]
        assert events[0] == {
            "cursor": 1,
            "type": "message",
            "session_key": "a",
            "role": "user",
            "content": "0",
            "timestamp": "100.0",
            "message_id": "2",
        }
        assert (await tools.events_poll(after_cursor=60))["events"] == []
        assert (await tools.events_poll(session_key="b", limit=200))["events"] == events[1::2]


@pytest.mark.slow
def test_a_retry_a_compaction_or_a_rotation_replays_nothing(storage, tail):
    storage.append_message("one", "assistant", "answer")
    assert contents(tail.read()) == ["answer"]
    storage.replace_messages("one", storage.get_messages("one")[:1])
    storage.append_message("one", "assistant", "retried")
    assert contents(tail.read()) == ["retried"]
    kept = [{"role": "user", "content": "history"}, {"role": "assistant", "content": "just now"}]
    storage.append_message("one", **kept[1])
    storage.archive_and_compact("one", kept)
    assert contents(tail.read()) == ["just now"]
    storage.append_message("one", "user", "history")
    assert contents(tail.read()) == ["history"]
    storage.end_session("one", "compression")
    storage.create_session("child", "telegram", parent_session_id="one")
    for message in (*kept, {"role": "assistant", "content": "goes on"}):
        storage.append_message("child", **message)
    assert [(each["session_key"], each["content"]) for each in tail.read()] == [("a", "goes on")]


@pytest.mark.slow
def test_a_photo_is_an_event_and_a_quiet_database_is_not_queried(storage, tail, monkeypatch):
    storage.append_message("one", "user", [{"type": "image_url", "image_url": {"url": "u"}}])
    assert [(each["content"], each["attachments"]) for each in tail.read()] == [("", 1)]
    monkeypatch.delattr(Database, "snapshot")
    assert tail.read() == []


@pytest.mark.slow
@pytest.mark.not_on_windows("Windows lets nobody replace a database that the bridge has open")
def test_a_database_that_appears_later_is_new_and_one_put_back_is_history(home):
    tail, path = Tail(home), home.path / "state.db"
    assert tail.read() == []
    with hermes_storage(home) as storage:
        storage.begin("one", "a")
        storage.append_message("one", "user", "first")
    assert contents(tail.read()) == ["first"]
    for each in home.path.glob("state.db*"):
        shutil.copy(each, home.path / "copy")
        (home.path / "copy").replace(each)
    assert (path.exists(), tail.read()) == (True, [])
    with hermes_storage(home) as storage:
        storage.append_message("one", "user", "second")
    assert contents(tail.read()) == ["second"]


async def test_a_reader_that_fell_behind_or_ran_ahead_is_told():
    events = Events()
    for _ in range(CAPACITY + 7):
        events.add("message", {"session_key": "a"})
    page = events.poll(2, None, 3)
    assert (page["missed"], page["events"][0]["cursor"], page["next_cursor"]) == (5, 8, 10)
    assert "missed" not in events.poll(7, None, 3)
    assert (await events.wait(0, None, 0))["missed"] == 7
    assert events.poll(7, "b", 3) == {"events": [], "next_cursor": CAPACITY + 7}
    assert "ahead" in events.poll(5000, None, 3)["note"]
    assert await events.wait(7, "b", 0) == {"event": None, "reason": "timeout"}
