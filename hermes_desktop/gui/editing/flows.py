"""What the buttons for adding and changing servers set off. Dialogs are imported on first use."""

from functools import partial

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.dialogs.name import NameDialog
from hermes_desktop.gui.flows import Flows
from hermes_desktop.gui.text import tr
from hermes_desktop.model.drafts import Draft


def _show(flows: Flows, server: str) -> bool:
    if server:
        flows.server_wanted.emit(server, "")
    return bool(server)


async def add_server(flows: Flows, draft: Draft | None = None) -> bool:
    from hermes_desktop.gui.editing.dialog import edit_draft

    return _show(flows, await edit_draft(flows.window, flows, draft))


async def edit_server(flows: Flows, server: str) -> None:
    from hermes_desktop.gui.editing.dialog import edit_draft

    draft = Draft(server, await flows.session.api.settings(server))
    _show(flows, await edit_draft(flows.window, flows, draft, server))


async def add_from_catalogue(flows: Flows) -> bool:
    from hermes_desktop.gui.editing.catalogue import CatalogueDialog

    draft = await CatalogueDialog(flows.window, flows.session).pick()
    return draft is not None and await add_server(flows, draft)


async def import_from_apps(flows: Flows) -> bool:
    from hermes_desktop.gui.editing.dialog import import_servers

    return _show(flows, await import_servers(flows.window, flows))


async def use_in_another_app(flows: Flows, server: str = "") -> None:
    from hermes_desktop.gui.editing.apps import AppsDialog

    await AppsDialog(flows, server).ask()


async def import_list_form(flows: Flows) -> None:
    meaning = tr("The servers are copied to mcp_servers in this home's config.yaml.")
    edit = flows.session.api.import_list_form
    await flows.change(tr("Import the list?"), meaning, tr("Import"), edit)


async def duplicate(flows: Flows, server: str) -> None:
    title = tr("Duplicate {server}").format(server=server)

    async def use(parent: QWidget, name: str) -> bool:
        edit = partial(flows.session.api.duplicate, server, name)
        meaning, question = tr("The server starts once it is added."), tr("Add {server}?")
        done = await flows.change(question.format(server=name), meaning, tr("Add"), edit, parent)
        return _show(flows, name if done else "")

    await NameDialog(flows.window, title, f"{server}-copy", use).ask()


async def rename(flows: Flows, server: str) -> None:
    async def use(parent: QWidget, name: str) -> bool:
        api = flows.session.api
        edit = partial(api.save, [Draft(name, await api.settings(server))], server)
        meaning = tr("Its tools get new names too. A login has to be made again.")
        question = tr("Rename it to {server}?").format(server=name)
        done = await flows.change(question, meaning, tr("Rename"), edit, parent)
        return _show(flows, name if done else "")

    await NameDialog(flows.window, tr("Rename {server}").format(server=server), server, use).ask()
