"""Commands for warnings, scans and approvals."""

import re
from collections.abc import Iterable
from pathlib import Path

from hermes_desktop.cli.commands import Commands, Options, run_with_service
from hermes_desktop.cli.console import (
    UsageError,
    advised,
    marked_difference,
    shortened,
    show,
    show_json,
    tell,
    worded,
)
from hermes_desktop.cli.tool_file import read_tools
from hermes_desktop.control.api import ControlApi
from hermes_desktop.model.findings import ChangeKind, Finding, ToolChange
from hermes_desktop.model.messages import Json
from hermes_desktop.model.remote import Place
from hermes_desktop.model.views import WarningKind, WarningView


def register(commands: Commands) -> None:
    parser = commands.add("warnings", "Show what needs a look", _warnings)
    parser.add_argument("--accept", metavar="ID", help="accept one warning")

    parser = commands.local("scan", "Scan tools for injected instructions", _scan)
    parser.add_argument("server", nargs="?")
    parser.add_argument("--file", type=Path, metavar="TOOLS.jsonl", help="scan these definitions")

    parser = commands.add(
        "approve", "Approve a blocked command, or changed and flagged tools", _approve
    )
    parser.add_argument("server")
    parser.add_argument("--tool", help="only this tool")


async def _warnings(api: ControlApi, options: Options) -> int:
    await api.look(None, True)
    if options.accept:
        await api.accept(options.accept)
        where = "`hermes-desktop trust list` shows the text and changes that you have accepted."
        tell(f"Done. {advised(where)}")
    warnings = await api.warnings()
    if options.json:
        show_json({"warnings": list(map(_warning_json, warnings))})
        return 0
    for warning in warnings:
        show(f"{warning.id}  {warning.severity}  {warning.kind}  {warning.server or 'config'}")
        lines = worded(warning.message).splitlines()
        lines += [worded(warning.now)] if warning.now else []
        for each in warning.changes:
            if each.kind is ChangeKind.CHANGED:
                lines += [f"{each.tool}:", *(f"  {line}" for line in _by_line(each))]
        show("\n".join(f"    {line}" for line in lines))
    if not warnings:
        tell("No warnings.")
    return 0


def _warning_json(warning: WarningView) -> Json:
    return {
        "id": warning.id,
        "kind": warning.kind,
        "server": warning.server,
        "tool": warning.tool,
        "message": "\n".join(each.text for each in (warning.message, warning.now) if each),
        "now": warning.now.text if warning.now else None,
        "severity": warning.severity,
        "findings": list(map(_finding_json, warning.findings)),
        "changes": [
            {"tool": c.tool, "kind": c.kind, "difference": marked_difference(c)}
            for c in warning.changes
        ],
    }


def _by_line(change: ToolChange) -> list[str]:
    """A mark never spans the end of a line."""
    text = re.sub(r"\n(-\]|\+\})", "\\1\n", marked_difference(change))
    return text.replace("-]\n{+", "-]{+").splitlines()


def _finding_json(finding: Finding) -> Json:
    fields = ("rule", "severity", "path", "excerpt", "start", "end", "reason")
    return {field: getattr(finding, field) for field in fields}


def _scan(home: Place, options: Options) -> int:
    if not options.file:
        return run_with_service(home, options, _scan_servers)
    if options.server:
        raise UsageError("give a server or --file, not both")
    from hermes_desktop.guard.scan import scan_tools

    tools = read_tools(options.file)
    # The rows may come from many servers, so none is context for another.
    found = zip(tools, scan_tools(tools, context=False), strict=True)
    return _report(
        ({"name": tool["name"]} | _verdict(findings) for tool, findings in found), options
    )


async def _scan_servers(api: ControlApi, options: Options) -> int:
    await api.look([options.server] if options.server else None, True)
    results = [
        {"server": tool.server, "name": tool.name}
        | _verdict((await api.tool(tool.server, tool.name)).findings)
        for tool in await api.tools(options.server)
        if not tool.helper
    ]
    results += [
        {"server": each.server, "name": each.message.values["name"] or "instructions"}
        | _verdict(each.findings)
        for each in await api.warnings()
        if each.kind is WarningKind.INJECTION
        and each.tool is None
        and options.server in (None, each.server)
    ]
    for server in await api.servers():
        if options.server in (None, server.name) and not server.protocol:
            tell(f"{server.name} is {server.state}, so it was not scanned.")
    return _report(results, options)


def _verdict(findings: tuple[Finding, ...]) -> Json:
    flagged = any(finding.serious for finding in findings)
    return {"flagged": flagged, "findings": list(map(_finding_json, findings))}


def _report(scanned: Iterable[Json], options: Options) -> int:
    results = list(scanned)
    if options.json:
        show_json({"results": results})
        return 0
    for result in results:
        if result["findings"]:
            name = "/".join(filter(None, (result.get("server"), result["name"])))
            show(f"{name}{' (flagged)' if result['flagged'] else ''}")
        for each in result["findings"]:
            show(f"    {each['severity']}  {each['rule']}  {each['path']}: {each['reason']}")
            show(f"        {shortened(each['excerpt'], 200)}")
    show(f"{sum(result['flagged'] for result in results)} of {len(results)} flagged.")
    return 0


async def _approve(api: ControlApi, options: Options) -> int:
    await api.look([options.server], True)
    approved = await api.approve(options.server, options.tool)
    for server in await api.servers():
        if server.name == options.server and approved == ["command"]:
            tell(f"This command may now run: {server.target}")
    if options.json:
        show_json({"approved": approved})
    else:
        tell(
            f"Approved: {', '.join(approved)}." if approved else "Nothing was waiting for approval."
        )
    return 0
