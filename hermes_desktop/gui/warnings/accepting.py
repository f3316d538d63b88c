"""Accepting a warning, a tool or a command so that it can be taken back."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from hermes_desktop.control.api import ControlApi
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.undoing import Reversal
from hermes_desktop.gui.widgets.basic import add
from hermes_desktop.gui.widgets.texts import Block, CodeView
from hermes_desktop.model.agents import GrantKind, GrantView
from hermes_desktop.model.views import EditResult, ServerView, State, WarningView


async def accept(controller: Controller, warnings: Sequence[WarningView]) -> list[str]:
    """The grants whose revoking undoes it. Only suspicious text and changes leave any.

    All the warnings are about one tool, or one server.
    """
    api, first = controller.session.api, warnings[0]

    async def work() -> None:
        for each in warnings:
            await api.accept(each.id)

    change = tr("Accept the text of {name}") if first.findings else tr("Accept changes of {name}")
    server, tool = first.server or "", first.tool if first.findings else None
    return await _granting(controller, change.format(name=tool or server), server, tool, work)


async def approve_tool(controller: Controller, server: str, tool: str) -> None:
    work = partial(controller.session.api.approve, server, tool)
    await _granting(controller, tr("Approve {name}").format(name=tool), server, tool, work)


async def approve_command(controller: Controller, server: ServerView) -> None:
    name = server.name
    dialog = Dialog(controller.window, tr("Let {server} run this?").format(server=name))
    meaning = tr("It runs with all your rights. Approve it only if you know what it does.")
    add(dialog.body, Block(meaning), CodeView(tr("Command"), server.target))
    change = tr("Approve {name}").format(name=name)

    async def work() -> None:
        await controller.session.api.approve(name)

    dialog.offer(
        tr("Approve"), partial(_granting, controller, change, name, None, work), default=False
    )
    await dialog.ask()


async def unaccept(api: ControlApi, server: str, tool: str) -> None:
    for grant in await _approvals(api, server):
        if _is_text_of(grant, tool):
            await api.revoke(grant.id)


async def _granting(
    controller: Controller,
    change: str,
    server: str,
    tool: str | None,
    work: Callable[[], Awaitable[object]],
) -> list[str]:
    session = controller.session
    waited, earlier = _waiting(session, server), await _approvals(session.api, server)
    await work()
    # More accepted text in one tool joins the grant that it has.
    now = await _approvals(session.api, server)
    made = [each.id for each in now if each not in earlier or _is_text_of(each, tool)]
    settled = waited - _waiting(session, server)

    async def revoke(preview: bool) -> EditResult:
        for grant in () if preview else await _approvals(session.api, server):
            if grant.id in made:
                await session.api.revoke(grant.id)
        return EditResult("")

    if made:
        back = partial(controller.confirm_undo, change, revoke)
        controller.undoing.offer(
            Reversal(change, back, lambda: settled.isdisjoint(_waiting(session, server)))
        )
    return made


async def _approvals(api: ControlApi, server: str) -> list[GrantView]:
    return [g for g in await api.grants() if g.kind is not GrantKind.CONSENT and g.server == server]


def _is_text_of(grant: GrantView, tool: str | None) -> bool:
    return tool is not None and grant.kind is GrantKind.FINDING and grant.tool == tool


def _waiting(session: Session, server: str) -> set[object]:
    """What needs the user's review."""
    warnings, view = session.warnings.get(server, ()), session.servers.get(server)
    return {
        *(each.id for each in warnings if each.findings),
        *(change.tool for each in warnings for change in each.changes),
        *([State.BLOCKED] if view and view.state is State.BLOCKED else []),
    }
