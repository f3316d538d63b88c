"""Commands that deal with other MCP clients and with catalogues. They import their work late."""

import functools
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hermes_desktop.cli.commands import Commands, Options, run_with_service
from hermes_desktop.cli.console import (
    UsageError,
    confirm,
    edit_after_preview,
    report_edit,
    shortened,
    show,
    show_json,
    show_table,
    tell,
)
from hermes_desktop.control.api import ControlApi
from hermes_desktop.model.codes import Code
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.views import EditResult
from hermes_desktop.platform.program import own_command

if TYPE_CHECKING:
    from hermes_desktop.clients.importing import Source

_CLIENTS = "claude-desktop, claude-code, cursor, vscode, codex, gemini, windsurf or zed"


def register(commands: Commands) -> None:
    adding = commands.local("install", "Let another MCP client use the panel's servers", _install)
    adding.add_argument("--undo", action="store_true", help="take the entry out again")
    removing = commands.local("uninstall", "Take our entry out of another client", _install)
    removing.set_defaults(undo=True)
    for parser in (adding, removing):
        parser.add_argument("client", help=_CLIENTS)
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--server", metavar="NAME", help="this server alone")
        which.add_argument("--bridge", action="store_true", help="Hermes' conversations instead")
        parser.add_argument("--name", help="what to call the entry in the client")

    parser = commands.local("import", "Copy servers from other MCP clients", _import)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these servers")
    parser.add_argument("--file", type=Path, help="read this file instead of looking")
    parser.add_argument("--keyring", action="store_true", help="keep their secrets in the keyring")

    parser = commands.local("search", "Search the catalogue and the MCP Registry", _search)
    parser.add_argument("query")
    parser.add_argument("--cursor", default="", help="go on from an earlier page")


def _install(home: Home, options: Options) -> int:
    from hermes_desktop.clients import install
    from hermes_desktop.clients.known import find_client

    try:
        app = find_client(options.client)
    except PanelError as error:
        raise UsageError(str(error)) from None
    name = options.name or options.server or ("hermes" if options.bridge else "hermes-desktop")
    if options.undo:
        plan = install.plan_uninstall(app.id, name, os.environ)
    else:
        plan = install.plan_install(app.id, name, _our_command(home, options), os.environ)
    if plan.diff:
        (tell if options.json else show)(plan.diff)
        confirm(f"Change {plan.path}?", options)
        install.apply(plan, home)
    done = f"Removed {name} from {app.title}." if options.undo else f"Added {name} to {app.title}."
    return report_edit(EditResult(plan.diff, plan.notes), done, options)


def _our_command(home: Home, options: Options) -> list[str]:
    async def check_server(api: ControlApi, options: Options) -> int:
        await api.logs(options.server)  # Refuses an unknown name, and suggests the nearest.
        return 0

    if options.server:
        run_with_service(home, options, check_server)
    verb = ["mcp", "serve"] if options.bridge else ["connect", options.server or "--all"]
    return [*own_command(), *verb, *home.arguments]


def _import(home: Home, options: Options) -> int:
    sources = _sources(options)
    offered = {draft.name for source in sources for draft in source.drafts}
    if unknown := [name for name in options.names if name not in offered]:
        title, advice = "No server named {names} was found", "There are: {offered}."
        names, offers = ", ".join(unknown), ", ".join(sorted(offered)) or "-"
        raise PanelError(say(title, advice, names=names, offered=offers))

    async def save(api: ControlApi, options: Options) -> int:
        drafts, notes = await _choose(api, sources, home, options)

        async def edit(preview: bool) -> EditResult:
            result = await api.save(drafts, None, preview) if drafts else EditResult("")
            return EditResult(
                result.diff, tuple({n.text: n for n in (*notes, *result.notes)}.values())
            )

        done = f"Imported {', '.join(draft.name for draft in drafts)}."
        status = await edit_after_preview(edit, done, options)
        failed = any(note.code is Code.UNUSABLE for note in notes) or (sources and not offered)
        return 1 if failed and not drafts else status

    return run_with_service(home, options, save)


def _sources(options: Options) -> list["Source"]:
    from hermes_desktop.clients import importing
    from hermes_desktop.config.edit.edits import import_list_form

    if options.file:
        source = importing.read_file(options.file, respell=functools.partial(import_list_form, ""))
        if source.problem:
            raise PanelError(source.problem)
        return [source]
    if not (sources := importing.discover(os.environ, Path.cwd())):
        tell("No other client has servers here. Name a file with --file.")
    return sources


async def _choose(
    api: ControlApi, sources: list["Source"], home: Home, options: Options
) -> tuple[list[Draft], list[Message]]:
    listed = (await api.panel()).list_form
    taken = {server.name for server in await api.servers() if not listed}
    drafts: list[Draft] = []
    notes: list[Message] = []
    for source in sources:
        remarks = (*source.notes, *filter(None, [source.problem]))
        notes += [_about(source.path, note) for note in remarks]
        for draft in source.drafts:
            if options.names and draft.name not in options.names:
                continue
            ready = replace(_with_vault(draft) if options.keyring else draft, notes=())
            if refusal := await _refusal(api, ready, taken):
                notes.append(_about(source.path, refusal))
                continue
            taken.add(draft.name)
            drafts.append(ready)
            notes += [_about(draft.name, note) for note in (*draft.notes, *_advice(ready, home))]
    return drafts, notes


async def _refusal(api: ControlApi, draft: Draft, taken: set[str]) -> Message | None:
    """Asked for each draft, so that one bad entry does not keep the others out."""
    if draft.name in taken:
        return say("{name} was skipped: there is a server of that name", name=draft.name)
    try:
        await api.save([draft], None, True)
    except PanelError as error:
        if error.message.code is Code.SERVICE:
            raise
        return say(
            "{name} was skipped", code=Code.UNUSABLE, detail=error.message.text, name=draft.name
        )
    return None


def _with_vault(draft: Draft) -> Draft:
    from hermes_desktop.config.read.plaintext import find_plaintext

    paths = (secret.path for secret in find_plaintext(draft.name, draft.settings))
    return replace(draft, to_vault=tuple(dict.fromkeys(paths)))


def _advice(draft: Draft, home: Home) -> list[Message]:
    notes = [
        say("It needs a value for {name}", "Set that in {file}.", name=name, file=home.dotenv)
        for name in dict.fromkeys(blank.label for blank in draft.blanks if blank.required)
    ]
    if not draft.to_vault and _with_vault(draft).to_vault:
        advice = "With --keyring they go to the keyring instead."
        notes.append(say("Its secrets are copied as plain text", advice))
    return notes


def _about(subject: object, note: Message) -> Message:
    return replace(
        note, title="{about}: " + note.title, values=note.values | {"about": str(subject)}
    )


def _search(home: Home, options: Options) -> int:
    from hermes_desktop.clients import catalogue

    wanted = options.query.lower()
    known = [] if options.cursor else catalogue.bundled()
    offers = [each for each in known if wanted in f"{each.title} {each.description}".lower()]
    page, problem = catalogue.Page(()), None
    try:
        page = catalogue.search_registry(options.query, os.environ, options.cursor)
    except PanelError as error:
        problem = str(error)
        tell(problem)
    offers += page.offers
    rows = [
        {
            "title": offer.title,
            "description": offer.description,
            "name": offer.draft and offer.draft.name,
            "settings": offer.draft and offer.draft.settings,
            "problem": offer.problem and offer.problem.text,
        }
        for offer in offers
    ]
    if options.json:
        show_json({"servers": rows, "next_cursor": page.next_cursor, "error": problem})
    elif offers:
        cells = [(o.title, shortened(o.description, 50), _target(o.draft)) for o in offers]
        show_table(("SERVER", "DESCRIPTION", "RUNS"), cells)
    elif not problem:
        tell("Nothing was found. The registry matches names only, so try one word.")
    if page.next_cursor and not options.json:
        tell(f"There are more: add --cursor {page.next_cursor}")
    return 1 if problem else 0


def _target(draft: Draft | None) -> str:
    settings = draft.settings if draft else {"url": "-"}
    return settings.get("url") or " ".join([settings["command"], *settings.get("args", ())])
