"""Accepting a warning so that it can be taken back."""

from hermes_desktop.control.api import ControlApi
from hermes_desktop.model.agents import GrantKind, GrantView
from hermes_desktop.model.views import WarningView


async def _accepted_in(
    api: ControlApi, server: str | None, kind: GrantKind = GrantKind.FINDING
) -> list[GrantView]:
    return [g for g in await api.grants() if g.kind is kind and g.server == server]


async def accept(api: ControlApi, warning: WarningView) -> list[str]:
    """The grants whose revoking undoes it. Only suspicious text and changes leave any."""
    if not warning.findings:
        earlier = {each.id for each in await _accepted_in(api, warning.server, GrantKind.CHANGE)}
        await api.accept(warning.id)
        now = await _accepted_in(api, warning.server, GrantKind.CHANGE)
        return [each.id for each in now if each.id not in earlier]
    before = await _accepted_in(api, warning.server)
    await api.accept(warning.id)
    return [
        grant.id
        for grant in await _accepted_in(api, warning.server)
        if grant.tool == warning.tool and (warning.tool or grant not in before)
    ]


async def unaccept(api: ControlApi, server: str, tool: str) -> None:
    for grant in await _accepted_in(api, server):
        if grant.tool == tool:
            await api.revoke(grant.id)
