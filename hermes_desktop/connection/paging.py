"""Following a paged list to its end."""

from collections.abc import Awaitable, Callable

from mcp import types
from mcp.client.session import ClientSession
from pydantic import BaseModel, ValidationError

from hermes_desktop.connection.contracts import Halt
from hermes_desktop.connection.dispatcher import SessionDispatcher
from hermes_desktop.model import limits
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, say

Page = tuple[list[Json], str | None]


def as_json(model: BaseModel | None) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True) if model else {}


async def all_pages(fetch: Callable[[str | None], Awaitable[Page]]) -> tuple[Json, ...]:
    items: list[Json] = []
    cursor = None
    for _ in range(limits.LIST_PAGES):
        page, cursor = await fetch(cursor)
        items += page
        if len(items) > limits.LIST_ITEMS:
            break
        if not cursor:
            return tuple(items)
    raise Halt(
        say(
            "The server's list goes past {items} entries or {pages} pages",
            "Set the server up to offer less.",
            code=Code.LIMIT,
            items=limits.LIST_ITEMS,
            pages=limits.LIST_PAGES,
        )
    )


async def all_tools(sdk: ClientSession, dispatcher: SessionDispatcher) -> tuple[Json, ...]:
    async def page(cursor: str | None) -> Page:
        params = types.PaginatedRequestParams(cursor=cursor) if cursor else None
        result = await sdk.list_tools(params=params)
        return [as_json(tool) for tool in result.tools], result.next_cursor

    try:
        tools = await all_pages(page)
    except ValidationError:
        # Checking each tool alone is slow, so it is kept for servers that need it.
        dispatcher.sift_tools = True
        tools = await all_pages(page)
    return tuple({tool["name"]: tool for tool in tools}.values())
