"""Telling a front end why not. It is apart from `api/`, which may be what fails to load."""

import asyncio

from hermes_desktop.model.messages import Json, Message
from hermes_desktop.rpc.peer import Peer, RequestId, RpcError

_FAILED = 1


def as_reply(why: Message) -> RpcError:
    return RpcError(_FAILED, why.text, why)


async def turn_away(
    streams: tuple[asyncio.StreamReader, asyncio.StreamWriter], why: Message
) -> None:
    async def refuse(method: str, params: Json, request_id: RequestId) -> None:
        raise as_reply(why)

    await Peer(streams, refuse, lambda method, params: None).run()
