"""Our entry in other apps: what it is called, and what it runs."""

from collections.abc import Mapping
from dataclasses import replace

from hermes_desktop.clients import install
from hermes_desktop.clients.known import CLIENTS, find_client
from hermes_desktop.model.apps import AppChange, AppEntry, AppView
from hermes_desktop.model.home import Home
from hermes_desktop.model.views import EditResult
from hermes_desktop.platform.program import own_command


def apps(entry: AppEntry, environ: Mapping[str, str]) -> list[AppView]:
    return [
        AppView(app.id, app.title, install.is_installed(app.id, _name(entry), environ))
        for app in CLIENTS
    ]


def plan(
    home: Home, app: str, entry: AppEntry, remove: bool, environ: Mapping[str, str]
) -> install.Plan:
    if remove:
        return install.plan_uninstall(app, _name(entry), environ)
    verb = ["mcp", "serve"] if entry.bridge else ["connect", entry.server or "--all"]
    agent = [] if entry.bridge else ["--agent", find_client(app).id]
    command = [*own_command(), *verb, *home.arguments, *agent]
    return install.plan_install(app, _name(entry), command, environ)


def apply(home: Home, planned: install.Plan, shown: str) -> None:
    """Refuses if the change is no longer the one that the user was shown."""
    install.apply(replace(planned, diff=shown), home)


def described(app: str, entry: AppEntry, planned: install.Plan) -> AppChange:
    edit = EditResult(planned.diff, planned.notes)
    return AppChange(find_client(app).title, _name(entry), str(planned.path), edit)


def _name(entry: AppEntry) -> str:
    return entry.name or entry.server or ("hermes" if entry.bridge else "hermes-desktop")
