"""What the buttons for adding and changing servers set off. Dialogs are imported on first use."""

from functools import partial

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.locking import offer_lock
from hermes_desktop.gui.text import tr
from hermes_desktop.model.drafts import Draft


def _show(controller: Controller, server: str) -> bool:
    if server:
        controller.server_wanted.emit(server, "")
    return bool(server)


async def add_server(controller: Controller, draft: Draft | None = None) -> bool:
    from hermes_desktop.gui.editing.dialog import edit_draft

    offer_lock(controller, added := await edit_draft(controller.window, controller, draft))
    return _show(controller, added)


async def edit_server(controller: Controller, server: str) -> None:
    from hermes_desktop.gui.editing.dialog import edit_draft

    draft = Draft(server, await controller.session.api.settings(server))
    _show(controller, await edit_draft(controller.window, controller, draft, server))


async def add_from_catalogue(controller: Controller) -> bool:
    from hermes_desktop.gui.editing.catalogue import CatalogueDialog

    dialog = CatalogueDialog(controller.window, controller)
    if draft := await dialog.pick():
        return await add_server(controller, draft)
    return _show(controller, dialog.added)


async def import_from_apps(controller: Controller) -> bool:
    from hermes_desktop.gui.editing.dialog import import_servers

    return _show(controller, await import_servers(controller.window, controller))


async def use_in_another_app(controller: Controller, server: str = "") -> None:
    from hermes_desktop.gui.editing.apps import AppsDialog

    await AppsDialog(controller, server).ask()


async def import_list_form(controller: Controller) -> None:
    meaning = tr("The servers are copied to mcp_servers in this home's config.yaml.")
    edit = controller.session.api.import_list_form
    await controller.change(tr("Import the list?"), meaning, tr("Import"), edit)


async def duplicate(controller: Controller, server: str) -> None:
    from hermes_desktop.gui.editing.name import NameDialog

    title = tr("Duplicate {server}").format(server=server)

    async def use(parent: QWidget, name: str) -> bool:
        edit = partial(controller.session.api.duplicate, server, name)
        meaning, question = tr("The server starts once it is added."), tr("Add {server}?")
        done = await controller.change(
            question.format(server=name), meaning, tr("Add"), edit, parent
        )
        return _show(controller, name if done else "")

    await NameDialog(controller, title, f"{server}-copy", use).ask()


async def rename(controller: Controller, server: str) -> None:
    from hermes_desktop.gui.editing.name import NameDialog

    async def use(parent: QWidget, name: str) -> bool:
        api = controller.session.api
        edit = partial(api.save, [Draft(name, await api.settings(server))], server)
        meaning = tr("Its tools get new names too. A login has to be made again.")
        question = tr("Rename it to {server}?").format(server=name)
        done = await controller.change(question, meaning, tr("Rename"), edit, parent)
        return _show(controller, name if done else "")

    title = tr("Rename {server}").format(server=server)
    await NameDialog(controller, title, server, use, replacing=server).ask()
