"""The user's approval of a command, a changed tool or a finding."""

import asyncio
from collections.abc import Callable

from hermes_desktop.engine.health.warnings import injection_warning
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.scanning import Inventory, reviewed
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.views import State


async def approve(server: Server, tool: str | None) -> list[str]:
    """Approve one tool, or all that waits. Returns what that was."""
    problem = server.problem
    if server.state is State.BLOCKED and problem and tool is None:
        if problem.code is not Code.SHELL:
            raise PanelError(problem)
        await _store(
            server, lambda: server.context.pins.approve_command(server.name, server.entry.launch)
        )
        if not server.apply(server.entry):
            server.restart()
        return ["command"]
    if (inventory := server.main.inventory) is None:
        return []
    if tool and tool not in inventory.tools and tool not in inventory.changes:
        raise PanelError(say("{server} has no tool {tool}", server=server.name, tool=tool))
    subjects = [each for each in inventory.open_findings if tool is None or each == f"tool:{tool}"]
    changed = [each for each in inventory.changes if tool in (None, each)]
    await _store(server, lambda: _approve_all(server, inventory, changed, subjects))
    unreviewed = server.main.inventory.changes if server.main.inventory else {}
    server.records.drop_changes(
        lambda warning: not any(change.tool in unreviewed for change in warning.changes)
    )
    for incident in list(server.records.incidents.values()):
        if incident.message.code is Code.HELD and tool in (None, incident.tool):
            del server.records.incidents[incident.id]
    server.offer_changed()
    flagged = (server.context.redact.known(each.removeprefix("tool:")) for each in subjects)
    return list(dict.fromkeys([*changed, *flagged]))


async def accept(server: Server, warning_id: str) -> bool:
    """False if this server has no such warning that can be accepted."""
    accepted = bool(server.records.incidents.pop(warning_id, None))
    accepted = accepted or await _accept_finding(server, warning_id)
    accepted = accepted or await _accept_change(server, warning_id)
    if accepted:
        server.offer_changed()
    return accepted


async def _accept_finding(server: Server, warning_id: str) -> bool:
    if inventory := server.main.inventory:
        for subject, findings in inventory.open_findings.items():
            if injection_warning(server, subject, findings).id == warning_id:
                await _store(server, lambda: _approve_all(server, inventory, [], [subject]))  # noqa: B023 - awaited at once
                return True
    return False


async def _accept_change(server: Server, warning_id: str) -> bool:
    warnings = server.records.tool_changes
    ids = [warning.id for warning in warnings]
    if warning_id not in ids:
        return False
    index = ids.index(warning_id)
    # A tool that changed again afterwards has not been seen in its present form.
    later = {change.tool for warning in warnings[index + 1 :] for change in warning.changes}
    seen = [change.tool for change in warnings[index].changes if change.tool not in later]
    if inventory := server.main.inventory:
        await _store(server, lambda: _approve_all(server, inventory, seen, []))
    server.records.drop_changes(lambda warning: warning.id == warning_id)
    return True


def _approve_all(
    server: Server, inventory: Inventory, tools: list[str], subjects: list[str]
) -> None:
    pins, name = server.context.pins, server.name
    if tools:
        kept = [each for each in pins.pinned(name) or () if each["name"] not in tools]
        pins.approve(
            name, kept + [inventory.tools[each] for each in tools if each in inventory.tools]
        )
    for subject in subjects:
        pins.accept(name, subject, inventory.open_findings[subject])


async def _store(server: Server, write: Callable[[], None]) -> None:
    try:
        await asyncio.to_thread(write)
    except OSError as error:
        title, advice = "The approval could not be saved", "Free some disk space and try again."
        raise PanelError(say(title, advice, detail=str(error))) from error
    pins = server.context.pins
    for line in server.lines.values():
        if line.inventory:
            line.inventory = reviewed(
                server.name, line.inventory.catalogue, line.inventory.findings, pins
            )
    server.records.last_inventory = server.main.inventory
