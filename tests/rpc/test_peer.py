"""The peer's shortcuts must not change what a message does, however it arrives."""

import asyncio
import contextlib
import json
import socket

import pytest

from hermes_desktop.rpc.peer import Peer


def line(**message):
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def request(number, method="echo"):
    return line(id=number, method=method, params={"n": number})


def cancel(number):
    return line(method="notifications/cancelled", params={"requestId": number})


class Link:
    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer
        self.started = asyncio.Queue()
        self.release = asyncio.Event()

    async def handle(self, method, params, request_id):
        self.started.put_nowait(request_id)
        if method == "wait":
            await self.release.wait()
        return params

    async def send(self, *chunks):
        for chunk in chunks:
            self.writer.write(chunk)
            for _ in range(3):  # So that the peer reads each by itself.
                await asyncio.sleep(0)

    async def answered(self, count=1):
        return [json.loads(await self.reader.readline())["result"]["n"] for _ in range(count)]


@pytest.fixture
async def link():
    near, far = [await asyncio.open_connection(sock=each) for each in socket.socketpair()]
    link = Link(*near)
    running = asyncio.create_task(Peer(far, link.handle, lambda method, params: None).run())
    for number in (-1, -2):  # The shortcuts begin once a line has passed and a task is idle.
        await link.send(request(number))
        assert await link.answered() == [await link.started.get()]
    yield link
    link.writer.close()
    with contextlib.suppress(ConnectionError):
        await running


async def test_lines_are_taken_in_order_wherever_they_are_cut(link):
    both = request(1) + request(2)
    for cut in range(1, len(both)):
        await link.send(both[:cut], both[cut:], request(3))
        assert await link.answered(3) == [1, 2, 3]


async def test_a_waiting_request_holds_up_no_other(link):
    await link.send(request(1, "wait"), request(2))
    assert await link.answered() == [2]
    link.release.set()
    assert await link.answered() == [1]


async def test_a_late_cancellation_spares_the_next_request(link):
    await link.send(request(1))
    assert await link.answered() == [1]
    await link.send(request(2, "wait"), cancel(1))
    link.release.set()
    assert await link.answered() == [2]


@pytest.mark.parametrize("together", [True, False])
async def test_a_cancelled_request_gets_no_answer_and_the_next_one_does(link, together):
    chunks = [request(1, "wait"), cancel(1), request(2)]
    await link.send(*([b"".join(chunks)] if together else chunks))
    link.release.set()
    await link.send(request(3))
    assert await link.answered(2) == [2, 3]
