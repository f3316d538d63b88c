"""What can be done to servers and to tools, for their menus and the palette."""

from collections.abc import Callable, Sequence
from functools import partial

from hermes_desktop.gui import locking
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.editing import actions as editing
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.widgets.menus import Command, copying
from hermes_desktop.model.settings import Transport
from hermes_desktop.model.views import ServerView, State, ToolView


def can_restart(server: ServerView) -> bool:
    return server.enabled and server.state is not State.INVALID


def switch_servers(session: Session, servers: Sequence[ServerView], on: bool) -> None:
    if names := [each.name for each in servers if each.enabled != on]:
        session.act(lambda api: api.set_enabled(names, on))


def restart_servers(session: Session, servers: Sequence[ServerView]) -> None:
    for server in filter(can_restart, servers):
        session.act(partial(lambda name, api: api.restart(name), server.name))


def switch_tools(session: Session, tools: Sequence[ToolView], on: bool) -> None:
    """All are of one server."""
    if names := [each.name for each in tools if each.switched_on != on]:
        session.act(lambda api: api.set_tools_enabled(tools[0].server, names, on))


def server_commands(controller: Controller, servers: Sequence[ServerView]) -> list[Command | None]:
    session, start = controller.session, controller.start
    direct = [each.name for each in servers if not each.routed]
    routed = [each.name for each in servers if each.routed]
    shared = switching(partial(switch_servers, session, servers), [s.enabled for s in servers])
    shared += _those_that_apply(
        (
            any(map(can_restart, servers)),
            Command(tr("Restart"), partial(restart_servers, session, servers), "restart"),
        ),
        (direct, Command(tr("Route"), partial(start, controller.route, *direct), "route")),
        (routed, Command(tr("Stop routing"), partial(start, controller.unroute, *routed), "undo")),
    )
    own = _for_one(controller, servers[0]) if len(servers) == 1 else []
    remove = partial(start, controller.remove, *(each.name for each in servers))
    return [*shared, *own, None, Command(tr("Remove"), remove, "remove")]


def _for_one(controller: Controller, server: ServerView) -> list[Command | None]:
    name, start = server.name, controller.start
    lockable = server.lock.can_be_made
    signed_out = server.login and not server.login.signed_in
    first_steps = _those_that_apply(
        (lockable, Command(tr("Lock"), partial(start, locking.install, controller, name), "lock")),
        (signed_out, Command(tr("Sign in"), partial(start, controller.sign_in, name), "secrets")),
        (
            server.login and server.login.signed_in,
            Command(tr("Sign out"), partial(start, controller.sign_out, name), "secrets"),
        ),
        (
            server.transport is Transport.STDIO,
            Command(
                tr("Lock and sandbox"), partial(controller.permissions_wanted.emit, name), "lock"
            ),
        ),
    )
    edits = [
        Command(text, partial(start, flow, controller, name), icon)
        for text, flow, icon in (
            (tr("Edit"), editing.edit_server, "edit"),
            (tr("Duplicate"), editing.duplicate, "copy"),
            (tr("Rename"), editing.rename, "edit"),
            (tr("Connect an app to it"), editing.use_in_another_app, "apps"),
        )
    ]
    diagnose = Command(tr("Diagnose"), partial(controller.doctor_wanted.emit, name, ""), "doctor")
    return [*first_steps, None, *edits, diagnose]


def tool_commands(controller: Controller, tools: Sequence[ToolView]) -> list[Command | None]:
    switch, names = partial(switch_tools, controller.session, tools), [each.name for each in tools]
    diagnose = partial(controller.doctor_wanted.emit, tools[0].server, names[0])
    return [
        *switching(switch, [each.switched_on for each in tools]),
        copying(tr("Copy name"), "\n".join(names)),
        *_those_that_apply((len(tools) == 1, Command(tr("Diagnose"), diagnose, "doctor"))),
    ]


def switching(switch: Callable[[bool], object], states: Sequence[bool]) -> list[Command]:
    return _those_that_apply(
        (not all(states), Command(tr("Switch on"), partial(switch, True), "power")),
        (any(states), Command(tr("Switch off"), partial(switch, False), "power")),
    )


def _those_that_apply(*choices: tuple[object, Command]) -> list[Command]:
    return [command for applies, command in choices if applies]
