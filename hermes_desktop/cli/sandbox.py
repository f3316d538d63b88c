"""The command that shows and changes what a confined server is given."""

from dataclasses import replace

from hermes_desktop.cli.commands import Commands, Options, as_path
from hermes_desktop.cli.console import UsageError, report_edit, show, show_json, worded
from hermes_desktop.control.api import ControlApi
from hermes_desktop.model.sandbox import Sandbox
from hermes_desktop.model.views import ServerView


def register(commands: Commands) -> None:
    parser = commands.add("sandbox", "Show or change a server's permissions", _sandbox)
    parser.add_argument("server")
    parser.add_argument("switch", nargs="?", type=str.lower, choices=("on", "off"))
    parser.add_argument(
        "--network", type=str.lower, choices=("on", "off"), help="let it reach every host, or none"
    )
    for flag, value, meaning in (
        ("--read", "DIR", "let it read this folder"),
        ("--write", "DIR", "let it read and write this folder"),
        ("--allow", "HOST", "let it reach this host, and no others but those allowed so"),
        ("--revoke", "DIR|HOST", "take a folder or a host away"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=value, help=meaning)


async def _sandbox(api: ControlApi, options: Options) -> int:
    named = await api.named_folders(options.server)
    server = next(each for each in await api.servers() if each.name == options.server)
    edits = options.network or options.read or options.write or options.allow or options.revoke
    if not (edits or options.switch):
        return _show(server, named, options)
    if edits and options.switch == "off":
        raise UsageError("`off` takes no folders, hosts or network")
    wanted = None if options.switch == "off" else _changed(server.sandbox or Sandbox(), options)
    result = await api.set_sandbox(server.name, wanted)
    done = f"{server.name} is no longer confined, and its grants are gone; `undo` restores them."
    if wanted:
        named = await api.named_folders(server.name)
        done = "\n".join((f"{server.name} is confined.", _grants(wanted), *_proposal(named)))
    return report_edit(result, done, options)


def _changed(sandbox: Sandbox, options: Options) -> Sandbox:
    if options.network or (options.allow and sandbox.network is True):
        sandbox = replace(sandbox, network=options.network == "on")
    for item in options.revoke:
        if (rest := _without(sandbox, item, options)) == sandbox:
            raise UsageError(f"{item} is not granted; `sandbox {options.server}` shows what is")
        sandbox = rest
    for folder in (*options.read, *options.write):
        typed = folder if folder.startswith(("~", "${")) else as_path(folder, options)
        rest = _without(sandbox, folder, options)
        sandbox = rest.with_folder(typed, writable=folder in options.write)
    for host in options.allow:
        sandbox = sandbox.with_host(host)
    return sandbox


def _without(sandbox: Sandbox, item: str, options: Options) -> Sandbox:
    """A folder goes however it is spelt."""
    for folder in (*sandbox.read, *sandbox.write):
        if as_path(folder, options).rstrip("/") == as_path(item, options).rstrip("/"):
            sandbox = sandbox.without(folder)
    return sandbox.without(item)


def _grants(sandbox: Sandbox) -> str:
    network = "on" if sandbox.network is True else ", ".join(sandbox.hosts) or "off"
    read, write = (", ".join(each) or "-" for each in (sandbox.read, sandbox.write))
    return f"Reads: {read}\nReads and writes: {write}\nNetwork: {network}"


def _proposal(named: list[str]) -> list[str]:
    return [
        f"Its entry names these, which --read or --write would grant: {', '.join(named)}"
    ] * bool(named)


def _show(server: ServerView, named: list[str], options: Options) -> int:
    sandbox = server.sandbox or Sandbox()
    if options.json:
        given = {"read": sandbox.read, "write": sandbox.write, "network": sandbox.network}
        show_json({"sandbox": server.confined, **given, "proposed": named})
    elif server.sandbox and not server.confined and server.problem:
        show(worded(server.problem))
    else:
        state = _grants(sandbox) if server.sandbox else f"{server.name} is not confined."
        show("\n".join((state, *_proposal(named))))
    return 0
