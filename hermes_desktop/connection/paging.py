"""Following a paged list to its end."""

from collections.abc import Awaitable, Callable

from mcp.client.session import ClientSession
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel

from hermes_desktop.connection import sdk_compat
from hermes_desktop.connection.contracts import Halt
from hermes_desktop.model import limits
from hermes_desktop.model.codes import Code
from hermes_desktop.model.listing import with_unknown_part
from hermes_desktop.model.messages import Json, Message, say
from hermes_desktop.model.size import work_through

Page = tuple[list[Json], str | None]


def as_json(model: BaseModel | None) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True) if model else {}


async def all_pages(
    fetch: Callable[[str | None], Awaitable[Page]], complain: Callable[[Message], None]
) -> tuple[Json, ...]:
    items: list[Json] = []
    cursor: str | None = None
    seen = {cursor, ""}
    for _ in range(limits.LIST_PAGES):
        try:
            page, cursor = await fetch(cursor)
        except MCPError as error:
            if not (cursor and sdk_compat.is_from_server(error)):
                raise
            title = "The server failed on a later page of a list, so the rest is missing"
            complain(say(title, "Restart it to try again.", detail=error.message))
            return tuple(items)
        items += page
        if len(items) > limits.LIST_ITEMS:
            break
        if cursor in seen:  # Some servers end a list by repeating its cursor.
            return tuple(items)
        seen.add(cursor)
    raise Halt(
        say(
            "The server's list goes past {items} entries or {pages} pages",
            "Set the server up to offer less.",
            code=Code.LIMIT,
            items=limits.LIST_ITEMS,
            pages=limits.LIST_PAGES,
        )
    )


async def all_tools(
    sdk: ClientSession,
    send: Callable[[str, Json], Awaitable[Json]],
    complain: Callable[[Message], None],
) -> tuple[tuple[Json, ...], Json]:
    """The tools, and the `_meta` of their pages."""
    meta: Json = {}

    async def page(cursor: str | None) -> Page:
        result = await send("tools/list", {"cursor": cursor} if cursor else {})
        listed, following = result["tools"], result.get("nextCursor")
        meta.update(result.get("_meta") or {})
        complete = cursor is None and following is None

        def taken() -> list[Json]:
            sent = {tool["name"]: tool for tool in listed}
            tools = sdk_compat.take_tools(sdk, listed, complete=complete)
            return [with_unknown_part(as_json(tool), sent[tool.name]) for tool in tools]

        return await work_through(listed, taken), following

    return tuple({tool["name"]: tool for tool in await all_pages(page, complain)}.values()), meta
