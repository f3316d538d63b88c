"""Launch step: stopping a risky shell command until the user has approved it."""

from collections.abc import Mapping

from hermes_desktop.config.read.variables import expand, references
from hermes_desktop.connection.contracts import Halt
from hermes_desktop.engine.launch.plan import Plan
from hermes_desktop.engine.launch.variables import Variables
from hermes_desktop.guard.pins import Pins
from hermes_desktop.guard.shell import shell_risk
from hermes_desktop.model.messages import Message
from hermes_desktop.model.settings import ServerEntry
from hermes_desktop.model.views import State


class ShellCheck:
    def __init__(self, variables: Variables, pins: Pins) -> None:
        self._variables = variables
        self._pins = pins

    async def __call__(self, plan: Plan) -> Plan:
        if block := self.block(plan.entry, plan.forwarded):
            raise Halt(block, State.BLOCKED)
        return plan

    def block(self, entry: ServerEntry, forwarded: Mapping[str, str]) -> Message | None:
        """Why this command needs approval, judged as it would run but without its secrets."""
        needed = references(entry.launch)
        unset = dict.fromkeys(needed.variables, "")
        variables = unset | self._variables.values(needed.variables, forwarded)
        expanded = expand(entry.launch, variables, dict.fromkeys(needed.secrets, ""))
        risk = shell_risk(entry.launch) or shell_risk(expanded)
        return None if not risk or self._pins.command_approved(entry.name, entry.launch) else risk
