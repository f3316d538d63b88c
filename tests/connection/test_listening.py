import asyncio
import contextlib
from types import SimpleNamespace

import pytest

from hermes_desktop.connection import session
from hermes_desktop.connection.contracts import RemoteSpec
from hermes_desktop.model.settings import Launch, Transport


async def test_the_wait_before_listening_again_grows_and_starts_over_after_a_healthy_stretch(
    monkeypatch,
):
    stretches, waits, clock = [0] * 8 + [600, 0], [], SimpleNamespace(now=0)

    @contextlib.asynccontextmanager
    async def listen(*arguments, **wanted):
        if not stretches:
            raise asyncio.CancelledError
        clock.now += stretches.pop(0)
        yield None  # Reading from it fails, as from a broken stream.

    async def sleep(seconds):
        waits.append(seconds)
        clock.now += seconds

    listener = session.Session(None, RemoteSpec(Launch(Transport.HTTP), {}), lambda kind: None)
    listener.modern, listener._sdk = True, None
    monkeypatch.setattr(session, "listen", listen)
    monkeypatch.setattr(session, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(session, "time", SimpleNamespace(monotonic=lambda: clock.now))

    with pytest.raises(asyncio.CancelledError):
        await listener.follow_changes(frozenset(["a://b"]))

    assert waits == [1, 2, 4, 8, 16, 32, 60, 60, 1, 2]
