"""From an entry as typed to something that may be launched."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from hermes_desktop.config.read.variables import expand, references
from hermes_desktop.connection.contracts import Halt, ProcessSpec, RemoteSpec, Spec
from hermes_desktop.engine.context import Context
from hermes_desktop.engine.launch.executable import child_environment, find_executable
from hermes_desktop.guard.osv import SWITCHED_OFF
from hermes_desktop.guard.packages import find_downloads
from hermes_desktop.guard.shell import shell_risk
from hermes_desktop.model.codes import Code
from hermes_desktop.model.findings import MalwareReport, Verdict
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.settings import Launch, ServerEntry, Tls, Transport
from hermes_desktop.model.views import State

_SHORTEST_SECRET_VARIABLE = 8
_SECRET_NAME = re.compile(r"key|token|secret|pass|auth|cred|cookie|dsn|pat$", re.IGNORECASE)


def variable_values(
    context: Context, names: Sequence[str], forwarded: Mapping[str, str]
) -> dict[str, str]:
    """Raises Halt for one that is unset. Values that could be secrets are learnt for redaction."""
    values = {
        name: forwarded.get(name) or context.variables.environ.get(name, "") for name in names
    }
    if unset := [name for name, value in values.items() if not value]:
        raise Halt(
            say(
                "The variable {names} is not visible to the panel",
                "Give it a value in {dotenv}, or export it and run `hermes-desktop reload`. "
                "An empty value counts as none, and there are no defaults.",
                code=Code.VARIABLE,
                names=", ".join(unset),
                dotenv=context.home.dotenv,
            )
        )
    for name, value in values.items():
        if len(value) >= _SHORTEST_SECRET_VARIABLE and not os.path.exists(value):
            context.redact.learn(value, doubtful=not _SECRET_NAME.search(name))
    return values


def shell_block(
    context: Context, entry: ServerEntry, forwarded: Mapping[str, str]
) -> Message | None:
    """Why this command needs approval, judged as it would run."""
    needed = references(entry.launch)
    known = {**context.variables.environ, **forwarded}
    variables = {name: known.get(name, "") for name in needed.variables}
    expanded = expand(entry.launch, variables, dict.fromkeys(needed.secrets, ""))
    risk = shell_risk(entry.launch) or shell_risk(expanded)
    return None if not risk or context.pins.command_approved(entry.name, entry.launch) else risk


async def expanded_launch(context: Context, launch: Launch, forwarded: Mapping[str, str]) -> Launch:
    await context.variables.complete.wait()
    needed = references(launch)
    variables = variable_values(context, needed.variables, forwarded)
    launch = expand(launch, variables, await context.secrets.resolve(needed.secrets))
    return replace(launch, tls=_anchored(launch.tls, context.home.config.parent))


def _anchored(tls: Tls, folder: Path) -> Tls:
    def path(typed: str) -> str:
        return typed and str(folder / os.path.expanduser(typed))

    verify = path(tls.verify) if isinstance(tls.verify, str) else tls.verify
    return Tls(verify, path(tls.client_cert), path(tls.client_key), tls.key_password)


async def check_malware(context: Context, launch: Launch) -> MalwareReport | None:
    if launch.transport is not Transport.STDIO:
        return None
    if not context.config.preferences.malware_check:
        return MalwareReport(Verdict.NOT_CHECKED, reason=SWITCHED_OFF)
    return await context.malware.check(launch, context.variables.environ)


def depends_on_check(launch: Launch, report: MalwareReport | None) -> bool:
    """Whether switching the malware check, on or off, could change if this server may run."""
    if report and report.reason == SWITCHED_OFF:
        return find_downloads(launch) is not None
    return malware_block(report) is not None


def malware_block(report: MalwareReport | None) -> Message | None:
    if report is None or report.verdict is not Verdict.MALWARE:
        return None
    return say(
        "{package} is known malware ({advisories})",
        "It was not started. Remove this server; if it ever ran here, change your credentials.",
        code=Code.MALWARE,
        detail="\n".join(
            f"{each.id}: {each.summary} ({each.versions})" for each in report.advisories
        ),
        package=report.package,
        advisories=", ".join(each.id for each in report.advisories),
    )


async def prepare(context: Context, entry: ServerEntry, launch: Launch, agent_cwd: str) -> Spec:
    """`launch` is the entry's, expanded."""
    environ = context.variables.environ
    if launch.transport is not Transport.STDIO:
        _check_url(launch.url)
        for name, value in launch.headers.items():
            if not (value.isascii() and value.isprintable() and value == value.strip()):
                title = "The header {name} has a line break, an odd letter or a space at its end"
                advice = "Check the variable or secret that it refers to."
                raise Halt(say(title, advice, code=Code.ENTRY, name=name))
        spec = RemoteSpec(launch, environ)
        return replace(spec, auth=await context.logins.auth_for(entry, spec))
    cwd = _working_directory(context, launch, agent_cwd)
    searched = {**environ, **launch.env}
    executable = find_executable(launch.command, searched, context.home.path, cwd)
    return ProcessSpec(
        executable, launch.args, child_environment(environ, launch.env, executable), str(cwd)
    )


def _working_directory(context: Context, launch: Launch, agent_cwd: str) -> Path:
    if not launch.cwd:
        # A shared server gets an empty folder, so that "." cannot mean the user's whole home.
        return Path(agent_cwd) if os.path.isdir(agent_cwd) else context.home.private_folder("work")
    folder = Path(agent_cwd or context.home.config.parent, os.path.expanduser(launch.cwd))
    if not folder.is_dir():
        advice = "Create it, or correct `cwd`."
        raise Halt(
            say("The folder {folder} does not exist", advice, code=Code.ENTRY, folder=folder)
        )
    return folder


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = (
            parts.scheme in ("http", "https", "ws", "wss") and parts.hostname and parts.port != 0
        )
    except ValueError:
        usable = False
    if not usable:
        advice = "Check the variables and secrets that it refers to."
        raise Halt(
            say("The URL is not valid once expanded", advice, code=Code.ENTRY), State.INVALID
        )
