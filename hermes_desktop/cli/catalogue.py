"""Commands that list the bundled servers, and add one with its route, lock and sandbox."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

from hermes_desktop.cli.commands import Commands, Options
from hermes_desktop.cli.console import (
    UsageError,
    advised,
    read_hidden,
    shortened,
    show,
    show_json,
    show_table,
    tell,
    worded,
)
from hermes_desktop.cli.install_review import review_lines
from hermes_desktop.cli.installs import add_scripts_option, agrees_to_go_on
from hermes_desktop.cli.secrets import sign_in_at_terminal
from hermes_desktop.control.api import ControlApi
from hermes_desktop.model.drafts import Blank, Draft
from hermes_desktop.model.installs import InstallReview
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.platform.terminal import has_terminal

if TYPE_CHECKING:  # Every start loads this module, and few need these.
    from hermes_desktop.control.adding import Added
    from hermes_desktop.model.apps import Offer, OfferFacts


def register(commands: Commands) -> None:
    group = commands.group("catalogue", "List the bundled servers, or add one")
    parser = group.add("list", "Show the bundled servers by category", _list)
    parser.add_argument("words", nargs="*", metavar="WORD", help="only those that match each")
    parser.add_argument("--category", default="", help="only those whose category holds this")
    group.add("show", "Show what one needs, and its permissions", _show).add_argument("entry")
    parser = group.add("add", "Add one, routed, locked and confined, and connect to it", _add)
    parser.add_argument("entry")
    parser.add_argument("--name", help="what to call the server")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="LABEL=VALUE",
        help="a value that it needs; a secret is asked for, or read from stdin",
    )
    parser.add_argument(
        "--ask",
        action="append",
        default=[],
        metavar="LABEL",
        help="an optional secret to ask for too",
    )
    for guard in ("route", "lock", "sandbox"):
        parser.add_argument(f"--no-{guard}", action="store_true", help=f"do without the {guard}")
    add_scripts_option(parser)
    parser.add_argument("--no-browser", action="store_true", help="only print a sign-in's address")


def offer_json(offer: Offer) -> Json:
    draft, facts = offer.draft, offer.facts
    return {
        "title": offer.title,
        "description": offer.description,
        "name": draft and draft.name,
        "settings": draft and draft.settings,
        "problem": offer.problem and offer.problem.text,
        "blanks": [
            {key: getattr(each, key) for key in ("label", "description", "required", "secret")}
            for each in (_blanks(draft) if draft else ())
        ],
        "category": facts and facts.category,
        "maker": facts and facts.maker,
        "community": facts and facts.community,
        "docs": facts and facts.docs,
        "key_page": (facts and facts.key_page) or None,
        "needs": facts and [each.headline for each in facts.needs],
        "permissions": facts and [each.headline for each in facts.permissions],
        "run": asdict(facts.run) if facts and facts.run else None,
    }


def target(draft: Draft | None) -> str:
    settings = draft.settings if draft else {"url": "-"}
    return settings.get("url") or " ".join([settings["command"], *settings.get("args", ())])


def _blanks(draft: Draft) -> list[Blank]:
    return list({each.label: each for each in draft.blanks}.values())


async def _list(api: ControlApi, options: Options) -> int:
    rows = list(map(offer_json, await api.catalogue(" ".join(options.words))))
    rows = [each for each in rows if options.category.casefold() in each["category"].casefold()]
    if options.json:
        show_json({"servers": rows})
        return 0
    for category, some in itertools.groupby(rows, lambda each: each["category"]):
        cells = [
            (e["name"], e["maker"], "yes" if e["run"] else "no", shortened(e["description"], 60))
            for e in some
        ]
        show_table((category.upper(), "MAKER", "WAS RUN", "DESCRIPTION"), cells)
        show("")
    found = "`hermes-desktop catalogue show NAME` tells more."
    none = "Nothing matches. `hermes-desktop search` asks the MCP Registry too."
    tell(advised(found if rows else none))
    return 0


async def _find(api: ControlApi, name: str) -> tuple[Offer, Draft, OfferFacts]:
    for offer in await api.catalogue():
        if offer.draft and offer.facts and offer.draft.name == name:
            return offer, offer.draft, offer.facts
    advice = "`hermes-desktop catalogue list` shows the names."
    raise PanelError(say("The catalogue has no {name}", advice, name=name))


async def _show(api: ControlApi, options: Options) -> int:
    offer, draft, facts = await _find(api, options.entry)
    if options.json:
        show_json(offer_json(offer))
        return 0
    run = facts.run
    lines = {
        offer.title: offer.description,
        "Maker": facts.maker + (", a community project" if facts.community else ""),
        "Docs": facts.docs,
        "Runs": target(draft),
        "Needs": "; ".join(each.headline for each in facts.needs) or "nothing",
        "Get the key": facts.key_page,
        "Permissions": " ".join(each.headline for each in facts.permissions),
        "Was run": f"version {run.version}; tools: {run.tools}" if run else "no",
    }
    lines |= {b.label: b.description + ("" if b.required else " (optional)") for b in draft.blanks}
    show("\n".join(f"{name}: {words}" for name, words in lines.items() if words))
    return 0


async def _add(api: ControlApi, options: Options) -> int:
    from hermes_desktop.control.adding import (
        Adding,
        answered,
        check_answers,
        with_full_folders,
    )

    offer, listed, facts = await _find(api, options.entry)
    confine = listed.is_confined and not options.no_sandbox
    if confine and (options.no_route or options.no_lock):
        raise UsageError("its sandbox needs the route and the lock: add --no-sandbox to do without")
    answers = _answers(listed, facts, options)
    check_answers(listed, answers)
    answers = await with_full_folders(api, offer, answers)
    draft = answered(listed, options.name or listed.name, answers, confine=confine)
    adding = Adding(draft, route=not options.no_route, lock=offer.lockable and not options.no_lock)
    try:
        added = await adding.run(api, _Terminal(api, options))
    except BaseException:  # Ctrl+C too.
        was_saved = adding.is_saved
        await adding.take_back(api)
        if was_saved:
            tell(f"{adding.name} was taken out of the config again.")
        raise
    return _report(added, options)


def _answers(draft: Draft, facts: OfferFacts, options: Options) -> dict[str, str]:
    blanks = {each.label: each for each in draft.blanks}
    answers = {label: value for label, _, value in (e.partition("=") for e in options.set)}
    if any(label not in blanks for label in (*answers, *options.ask)):
        raise UsageError(f"{draft.name} takes these values: {', '.join(blanks) or 'none'}")
    if typed := [label for label in answers if blanks[label].secret]:
        raise UsageError(f"{typed[0]} is a secret: use --ask {typed[0]}, and type or pipe it")
    wanted = [b for b in blanks.values() if b.required or b.label in options.ask]
    if lacking := [b for b in wanted if not (b.secret or answers.get(b.label))]:
        flags = " ".join(f"--set {each.label}=VALUE" for each in lacking)
        raise UsageError(f"{draft.name} needs {flags}")
    for blank in (each for each in wanted if each.secret):
        if facts.key_page and has_terminal():
            tell(f"Get the key at {facts.key_page}")
        if not (secret := read_hidden(f"{blank.description}: ")).strip():
            advice = "Type it when asked, or pipe it to this command."
            raise PanelError(say("{label} needs a value", advice, label=blank.label))
        answers[blank.label] = secret
    return answers


def _report(added: Added, options: Options) -> int:
    server, notes = added.server, [each.text for each in added.notes]
    if added.review:
        tell("\n".join(review_lines(added.review)))
    guards = {"routed": server.routed, "locked": server.lock.version or None}
    guards["confined"] = server.confined
    if options.json:
        show_json({"server": server.name, "tools": server.tool_total, **guards, "notes": notes})
        return 0
    words = ", ".join(["connected", *(word for word, on in guards.items() if on)])
    outcome = f"{server.name} is {words}. Tools: {server.tool_total}."
    tell("\n".join([outcome, *map(worded, added.notes)]))
    return 0


class _Terminal:
    """The command line's `Guide`."""

    def __init__(self, api: ControlApi, options: Options) -> None:
        self._api, self._options = api, options

    def begins(self, step: Message) -> None:
        tell(step.headline.replace("…", "..."))

    async def agrees(self, review: InstallReview) -> bool:
        return agrees_to_go_on(review, self._options)

    async def sign_in(self, server: str) -> None:
        options = argparse.Namespace(**vars(self._options) | {"server": server, "json": False})
        # Its own report must not come before ours on stdout.
        with contextlib.redirect_stdout(sys.stderr):
            await sign_in_at_terminal(self._api, options)
