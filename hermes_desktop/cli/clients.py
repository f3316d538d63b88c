"""Commands that deal with other MCP clients and with catalogues."""

from __future__ import annotations

import itertools
from collections.abc import Container
from dataclasses import replace
from typing import TYPE_CHECKING

from hermes_desktop.cli import catalogue
from hermes_desktop.cli.commands import Commands, Options, as_path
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
    worded,
)
from hermes_desktop.control.api import ControlApi
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.views import EditResult

if TYPE_CHECKING:  # Every start loads this module, and few need these.
    from hermes_desktop.model.apps import ImportResult, ImportSource

_CLIENTS = (
    "amp, claude-code, claude-desktop, cline, codex, copilot-cli, cursor, gemini, goose, kilo, "
    "kiro, lm-studio, opencode, qwen, vscode, windsurf or zed"
)


def register(commands: Commands) -> None:
    adding = commands.add("install", "Let another MCP client use the panel's servers", _install)
    adding.add_argument("--undo", action="store_true", help="take the entry out again")
    removing = commands.add("uninstall", "Take our entry out of another client", _install)
    removing.set_defaults(undo=True)
    for parser in (adding, removing):
        parser.add_argument("client", help=_CLIENTS)
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--server", metavar="NAME", help="this server alone")
        which.add_argument("--bridge", action="store_true", help="Hermes' conversations instead")
        which.add_argument(
            "--everything", action="store_true", help="when removing: all our entries for this home"
        )
        parser.add_argument("--name", help="what to call the entry in the client")

    parser = commands.add("import", "Copy servers from other MCP clients", _import)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these servers")
    parser.add_argument("--file", help="read this file instead of looking")
    parser.add_argument("--keyring", action="store_true", help="keep their secrets in the keyring")

    parser = commands.add("search", "Search the catalogue and the MCP Registry", _search)
    parser.add_argument("query")
    parser.add_argument("--cursor", default="", help="go on from an earlier page")
    catalogue.register(commands)


async def _install(api: ControlApi, options: Options) -> int:
    from hermes_desktop.model.apps import AppEntry

    if options.everything and (options.name or not options.undo):
        raise UsageError("--everything goes with uninstall or --undo, and without --name")
    entry = AppEntry(options.server, options.bridge, options.name, options.everything)
    try:
        plan = await api.change_app(options.client, entry, options.undo)
    except PanelError as error:
        if error.message.code is Code.UNKNOWN_APP:
            raise UsageError(str(error)) from None
        raise
    if plan.edit.diff:
        (tell if options.json else show)(plan.edit.diff)
        for note in plan.edit.notes:
            tell(worded(note))
        confirm(f"Change {plan.path}?", options)
        await api.change_app(options.client, entry, options.undo, plan.edit.diff)
    name, app = plan.entry_name, plan.app_title
    done = f"Removed {name} from {app}." if options.undo else f"Added {name} to {app}."
    untold = plan.edit.notes if options.json or not plan.edit.diff else ()
    return report_edit(EditResult(plan.edit.diff, untold), done, options)


async def _import(api: ControlApi, options: Options) -> int:
    sources = await _sources(api, options)
    offered = {draft.name for source in sources for draft in source.drafts}
    if unknown := [name for name in options.names if name not in offered]:
        title, advice = "No server named {names} was found", "There are: {offered}."
        names, offers = ", ".join(unknown), ", ".join(sorted(offered)) or "-"
        raise PanelError(say(title, advice, names=names, offered=offers))
    sources = [_narrowed(source, options.names or offered) for source in sources]
    drafts = [draft for source in sources for draft in source.drafts]
    planned = await api.import_servers(drafts, options.keyring, True)

    async def edit(preview: bool) -> EditResult:
        result = planned if preview else await api.import_servers(drafts, options.keyring)
        return EditResult(result.edit.diff, _notes(sources, result))

    status = await edit_after_preview(edit, f"Imported {', '.join(planned.imported)}.", options)
    unusable = any(note.code is Code.UNUSABLE for note in _notes(sources, planned))
    return 1 if (unusable or (sources and not offered)) and not planned.imported else status


async def _sources(api: ControlApi, options: Options) -> list[ImportSource]:
    if options.file:
        return [await api.read_import(as_path(options.file, options))]
    if not (sources := await api.find_imports(as_path("", options))):
        tell("No other client has servers here. Name a file with --file.")
    return sources


def _narrowed(source: ImportSource, names: Container[str]) -> ImportSource:
    return replace(source, drafts=tuple(each for each in source.drafts if each.name in names))


def _notes(sources: list[ImportSource], result: ImportResult) -> tuple[Message, ...]:
    notes, outcomes = [], iter(result.outcomes)
    for source in sources:
        notes += [_about(source.path, note) for note in source.notes]
        for outcome in itertools.islice(outcomes, len(source.drafts)):
            notes += [_about(source.path, outcome.skipped)] if outcome.skipped else []
            notes += [_about(outcome.name, _with_flag(note)) for note in outcome.notes]
    return tuple({note.text: note for note in (*notes, *result.edit.notes)}.values())


def _with_flag(note: Message) -> Message:
    advice = "With --keyring they go to the keyring instead."
    return replace(note, advice=advice) if note.code is Code.PLAINTEXT else note


def _about(subject: object, note: Message) -> Message:
    return replace(
        note, title="{about}: " + note.title, values=note.values | {"about": str(subject)}
    )


async def _search(api: ControlApi, options: Options) -> int:
    from hermes_desktop.model.apps import OfferPage

    offers = [] if options.cursor else await api.catalogue(options.query)
    page, problem = OfferPage(()), None
    try:
        page = await api.search_registry(options.query, options.cursor)
    except PanelError as error:
        problem = str(error)
        tell(problem)
    offers += page.offers
    rows = list(map(catalogue.offer_json, offers))
    if options.json:
        show_json({"servers": rows, "next_cursor": page.next_cursor, "error": problem})
    elif offers:
        cells = [(o.title, shortened(o.description, 50), catalogue.target(o.draft)) for o in offers]
        show_table(("SERVER", "DESCRIPTION", "RUNS"), cells)
    elif not problem:
        tell("Nothing was found. The registry matches names only, so try one word.")
    if page.next_cursor and not options.json:
        tell(f"There are more: add --cursor {page.next_cursor}")
    return 1 if problem else 0
