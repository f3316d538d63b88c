"""What the buttons for a server's lock set off, and how a lock is worded."""

from collections.abc import Awaitable, Callable
from functools import partial

from hermes_desktop.control.api import ControlApi
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.text import tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.undoing import Reversal
from hermes_desktop.gui.widgets.banner import Notice
from hermes_desktop.gui.widgets.texts import Block
from hermes_desktop.model.installs import Release
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.views import EditResult, ServerView


async def install(controller: Controller, server: str, version: str = "") -> None:
    before = _version(controller, server)
    if not await _install(controller, server, version):
        return
    if not before:
        change = tr("Lock {server}").format(server=server)
        _offer_undo(controller, server, change, lambda api: api.unlock(server))
    elif before != _version(controller, server):
        change = tr("Update {server}").format(server=server)
        _offer_undo(controller, server, change, lambda api: api.roll_back(server))


async def roll_back(controller: Controller, server: str) -> None:
    controller.session.edited.emit(await controller.session.api.roll_back(server))
    change = tr("Roll back {server}").format(server=server)
    _offer_undo(controller, server, change, lambda api: api.roll_back(server))


async def unlock(controller: Controller, server: str) -> None:
    version = _version(controller, server)
    dialog = Dialog(controller.window, tr("Unlock {server}?").format(server=server))
    meaning = tr("It then runs whatever its registry offers at each start.")
    dialog.body.addWidget(Block(meaning))
    dialog.offer(tr("Unlock"), lambda: controller.session.api.unlock(server), default=False)
    if await dialog.ask() and version:
        # Its install is deleted, so that version is fetched, checked and reviewed again.
        again = partial(_install, controller, server, version)
        change = tr("Unlock {server}").format(server=server)
        controller.undoing.offer(Reversal(change, again, _as_it_is(controller, server)))


async def _install(controller: Controller, server: str, version: str) -> bool:
    from hermes_desktop.gui.dialogs.install import InstallDialog

    if made := await InstallDialog(controller.window, controller.session, server, version).run():
        controller.session.edited.emit(made)
    return made is not None


def _version(controller: Controller, server: str) -> str:
    view = controller.session.servers.get(server)
    return view.lock.version if view else ""


def _as_it_is(controller: Controller, server: str) -> Callable[[], bool]:
    version = _version(controller, server)
    return lambda: _version(controller, server) == version


def _offer_undo(
    controller: Controller,
    server: str,
    change: str,
    inverse: Callable[[ControlApi], Awaitable[EditResult]],
) -> None:
    async def edit(preview: bool) -> EditResult:
        return EditResult("") if preview else await inverse(controller.session.api)

    back = partial(controller.confirm_undo, change, edit)
    controller.undoing.offer(Reversal(change, back, _as_it_is(controller, server)))


async def look_for_update(controller: Controller, server: str) -> None:
    controller.told.emit(Notice(Tone.MUTED, tr("Asking the registry…")))
    for found in await controller.session.api.updates([server]):
        if problem := found.malware or found.problem:
            raise PanelError(problem)
        title = available(found.newer) if found.newer else tr("{server} is up to date")
        controller.told.emit(
            Notice(Tone.GOOD, title if found.newer else title.format(server=server))
        )


def offer_lock(controller: Controller, name: str) -> None:
    server = controller.session.servers.get(name)
    if server and server.lock.can_be_made:
        title = tr("Lock {server}?").format(server=name)
        advice = tr("It then keeps the version that you approved, and starts faster.")
        lock = controller.step(tr("Lock"), install, controller, name)
        controller.told.emit(Notice(Tone.INFO, title, advice, steps=(lock,)))


def update_notice(server: ServerView, controller: Controller) -> Notice | None:
    if (newer := server.lock.newer) is None:
        return None
    days = newer.age_days
    age = "" if days is None else tr_n("Published {n} day ago.", "Published {n} days ago.", days)
    review = controller.step(tr("Review update"), install, controller, server.name, newer.version)
    return Notice(Tone.INFO, available(newer), age, steps=(review,))


def available(release: Release) -> str:
    return tr("Version {version} is available").format(version=release.version)
