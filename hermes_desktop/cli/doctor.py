"""Commands that explain: `doctor` and `resolve`."""

from pathlib import Path

import msgspec

from hermes_desktop.cli.commands import Commands, Options
from hermes_desktop.cli.console import UsageError, agrees, show, show_json, tell, worded
from hermes_desktop.control.api import ControlApi
from hermes_desktop.platform.files import write_atomically
from hermes_desktop.platform.terminal import has_terminal


def register(commands: Commands) -> None:
    parser = commands.add("doctor", "Find faults and say how to mend them; --yes repairs", _doctor)
    parser.add_argument("server", nargs="?")
    parser.add_argument("--tool", help="say why this tool of the server is or is not offered")
    parser.add_argument("--report", type=Path, metavar="FILE", help="also write a redacted report")

    commands.add("resolve", "Show which tool a name means, and why", _resolve).add_argument("name")


async def _doctor(api: ControlApi, options: Options) -> int:
    if options.tool and not options.server:
        raise UsageError("--tool needs a server")
    found = await api.diagnose(options.server, options.tool)
    if any(each.repairable for each in found) and (options.yes or has_terminal()):
        tell((await api.repair(True)).diff)
        if options.yes or agrees("Repair these entries?"):
            await api.repair()
            tell("Repaired.")
            found = await api.diagnose(options.server, options.tool)
    if options.report:
        write_atomically(options.report, (await api.report()).encode())
    faults = sum(each.fault for each in found)
    if options.json:
        rows = [
            {"server": each.server, "fault": each.fault, "message": each.message.text}
            for each in found
        ]
        show_json({"ok": not faults, "findings": rows})
    else:
        for each in found:
            text = worded(each.message).replace("\n", "\n       ")
            show(f"{'FAULT' if each.fault else 'note '}  {each.server or 'config'}: {text}")
        show(f"Faults found: {faults}." if faults else "No faults found.")
    return 1 if faults else 0


async def _resolve(api: ControlApi, options: Options) -> int:
    await api.look(None, True)
    resolution = await api.resolve(options.name)
    if options.json:
        show_json(msgspec.to_builtins(resolution))
    else:
        for number, step in enumerate(resolution.steps, 1):
            show(f"{number}. {step}")
        show(f"{resolution.name}: the tool {resolution.tool} of {resolution.server}")
    return 0
