"""The links in error -32042, which the user must visit before the request can work."""

from typing import Any

from hermes_desktop.model.messages import Json

VISIT_FIRST = -32042


def links_in(data: Any) -> list[Json]:
    """The entries of an error's data that have a URL."""
    listed = data.get("elicitations") if isinstance(data, dict) else None
    return [
        each
        for each in (listed if isinstance(listed, list) else ())
        if isinstance(each, dict) and isinstance(each.get("url"), str)
    ]
