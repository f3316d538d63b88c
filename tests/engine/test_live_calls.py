"""The beat on which watchers hear of calls in flight."""

import asyncio
from unittest.mock import Mock

from hermes_desktop.engine.calls import live
from tests.support.waiting import eventually


async def test_the_beat_ends_with_the_engine(monkeypatch):
    monkeypatch.setattr(live, "_TICK_SECONDS", 0)
    calls = live.LiveCalls(changes := Mock())
    calls.watchers.add("window")
    calls.add(Mock())
    await eventually(lambda: changes.mark.called)
    calls.close()
    changes.reset_mock()
    for _ in range(3):
        await asyncio.sleep(0)
    assert not changes.mark.called
