"""Commands that lock a server's install, update it and roll it back."""

import argparse
import sys
from dataclasses import replace

from hermes_desktop.cli.commands import Commands, Options
from hermes_desktop.cli.console import (
    advised,
    agrees,
    confirm,
    error_text,
    show,
    show_json,
    show_table,
    tell,
    worded,
)
from hermes_desktop.cli.install_review import review_json, review_lines
from hermes_desktop.control.api import ControlApi
from hermes_desktop.model.installs import InstallReview, InstallStage, Release, UpdateView
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.views import EditResult, ServerView
from hermes_desktop.platform.terminal import has_terminal


def register(commands: Commands) -> None:
    parser = commands.add(
        "lock", "Install an npx or uvx server, and keep it at that version", _lock
    )
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("server", nargs="?")
    which.add_argument("--all", action="store_true", help="every server that can be locked")
    add_scripts_option(parser)
    commands.add("unlock", "Start a server through npx or uvx again", _unlock).add_argument(
        "server"
    )
    commands.add("updates", "Show newer versions of the locked servers", _updates)
    parser = commands.add(
        "update", "Review a newer version of a locked server, and switch", _update
    )
    parser.add_argument("server")
    parser.add_argument("--to", metavar="VERSION", default="", help="this one, not the latest")
    add_scripts_option(parser)
    commands.add("rollback", "Go back to the version before", _roll_back).add_argument("server")


def add_scripts_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-scripts", action="store_true", help="run no install script")


async def _lock(api: ControlApi, options: Options) -> int:
    if not options.all:
        return _report([await _lock_one(api, options.server, options)], [], options)
    done, failed = [], []
    for server in await api.servers():
        if server.lock.refusal:
            tell(f"{server.name}: {server.lock.refusal.headline}.")
        elif not server.lock.version:
            try:
                done.append(await _lock_one(api, server.name, options))
            except PanelError as error:
                tell(f"{server.name}: {error_text(error)}")
                failed.append({"server": server.name, "error": str(error)})
    return _report(done, failed, options)


def _report(done: list[Json], failed: list[Json], options: Options) -> int:
    if options.json:
        show_json({"locked": done, "failed": failed})
    elif not (done or failed):
        tell("There is nothing to lock.")
    return 1 if failed else 0


async def _lock_one(api: ControlApi, server: str, options: Options) -> Json:
    review = await _staged(api, server, "", options)
    tell("\n".join(review_lines(replace(review, changes=()))))
    notes = _tell_notes(
        f"Locked {server} at {review.version}.", await api.finish_install(review.ticket)
    )
    return review_json(review) | {"notes": notes}


async def _update(api: ControlApi, options: Options) -> int:
    server = await _locked(api, options.server)
    if not (version := options.to.removeprefix("v").removeprefix("latest")):
        (found,) = await api.updates([server.name])
        if found.problem:
            raise PanelError(found.problem)
        version = found.newer.version if found.newer else found.locked
    if version == server.lock.version:
        tell(f"{server.name} is at {version} already.")
        if options.json:
            show_json({"server": server.name, "locked": version, "changed": False})
        return 0
    review = await _staged(api, server.name, version, options)
    (tell if options.json else show)("\n".join(review_lines(review)))
    sys.stdout.flush()
    confirm(f"Switch {server.name} to {review.version}?", options)
    done = advised(
        f"{server.name} is now at {review.version}. `hermes-desktop rollback` goes back."
    )
    notes = _tell_notes(done, await api.finish_install(review.ticket))
    if options.json:
        show_json(review_json(review) | {"changed": True, "notes": notes})
    return 0


async def _staged(api: ControlApi, server: str, version: str, options: Options) -> InstallReview:
    tell(f"Installing {server}...")
    review = await api.stage_install(server, version)
    while review.stage is not InstallStage.READY:
        review = await api.continue_install(review.ticket, agrees_to_go_on(review, options))
    return review


def agrees_to_go_on(review: InstallReview, options: Options) -> bool:
    """Put the question of an install that is not ready."""
    if review.stage is InstallStage.SCRIPTS:
        return _agrees_to_scripts(review, options)
    return _agrees_to_secrets(review, options)


def _agrees_to_scripts(review: InstallReview, options: Options) -> bool:
    tell(f"These packages want to run code in order to install: {', '.join(review.scripts)}.")
    if options.no_scripts or options.yes:
        return not options.no_scripts
    if not has_terminal():
        advice = "Run it again with --yes to allow that, or with --no-scripts to do without."
        raise PanelError(say("Nothing was changed", advice))
    return agrees("Let them?")


def _agrees_to_secrets(review: InstallReview, options: Options) -> bool:
    assert review.conditions is not None
    failure = worded(review.failure) if review.failure else ""
    tell(f"{worded(review.conditions)} That failed: {failure}")
    confirm("Start it with its real settings and secrets?", options)
    return True


async def _locked(api: ControlApi, name: str) -> ServerView:
    await api.logs(name)  # Raises for a name that is not there.
    server = next(each for each in await api.servers() if each.name == name)
    if not server.lock.version:
        advice = "Lock it first: `hermes-desktop lock {server}`."
        raise PanelError(server.lock.refusal or say("{server} is not locked", advice, server=name))
    return server


async def _unlock(api: ControlApi, options: Options) -> int:
    name = options.server
    had = any(each.name == name and each.lock.has_record for each in await api.servers())
    _tell_notes(f"Unlocked {name}." if had else f"{name} is not locked.", await api.unlock(name))
    if options.json:
        show_json({"server": name, "locked": None, "changed": had})
    return 0


async def _roll_back(api: ControlApi, options: Options) -> int:
    result = await api.roll_back(options.server)
    version = (await _locked(api, options.server)).lock.version
    notes = _tell_notes(f"{options.server} is back at {version}.", result)
    if options.json:
        show_json({"server": options.server, "locked": version, "notes": notes})
    return 0


async def _updates(api: ControlApi, options: Options) -> int:
    views = await api.updates()
    newer = [(each, each.newer) for each in views if each.newer and not each.problem]
    problems = {each.server: bad for each in views if (bad := each.malware or each.problem)}
    failed = {server: problem.text for server, problem in problems.items()}
    for server, problem in problems.items():
        tell(f"{server}: {worded(problem)}")
    if options.json:
        errors = [{"server": server, "error": text} for server, text in failed.items()]
        show_json({"updates": [_update_json(*each) for each in newer], "failed": errors})
    elif newer:
        rows = [(view.server, view.locked, new.version, _age(new)) for view, new in newer]
        show_table(("SERVER", "LOCKED", "LATEST", "AGE"), rows)
    elif not failed:
        tell("All locked servers are up to date." if views else "No server is locked.")
    return 1 if failed else 0


def _update_json(view: UpdateView, newer: Release) -> Json:
    known = {"latest": newer.version, "published": newer.published, "age_days": newer.age_days}
    return {"server": view.server, "locked": view.locked, **known}


def _age(release: Release) -> str:
    days = release.age_days
    return "unknown" if days is None else "1 day" if days == 1 else f"{days} days"


def _tell_notes(done: str, result: EditResult) -> list[str]:
    notes = [each.text for each in result.notes]
    tell("\n".join((done, *map(worded, result.notes))))
    return notes
