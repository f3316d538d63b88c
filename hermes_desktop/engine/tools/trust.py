"""All that the user has said yes to for longer than one call, and taking it back."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Iterator

from hermes_desktop.engine.servers.fleet import Fleet
from hermes_desktop.engine.servers.incidents import warning_id
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.review import Review
from hermes_desktop.guard.grants import Grant, Grants
from hermes_desktop.guard.pins import Pins, finding_keys
from hermes_desktop.model.agents import GrantKind, GrantView, Remember
from hermes_desktop.model.changes import PANEL, Aspect, Changes
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.model.views import State, WarningKind
from hermes_desktop.vault.redaction import Redactor

_Revocable = tuple[GrantView, Callable[[], Awaitable[None]]]


class Trust:
    def __init__(
        self,
        grants: Grants,
        pins: Pins,
        review: Review,
        fleet: Fleet,
        changes: Changes,
        redact: Redactor,
        saving: Tasks,
    ) -> None:
        self._grants = grants
        self._pins = pins
        self._review = review
        self._fleet = fleet
        self._changes = changes
        self._redact = redact
        self._saving = saving
        self._writing = asyncio.Lock()

    def listed(self) -> list[GrantView]:
        return [view for view, _ in self._all()]

    async def revoke(self, grant_id: str) -> None:
        for view, revoke in self._all():
            if view.id == grant_id:
                return await revoke()
        advice = "`hermes-desktop trust list` shows them all."
        raise PanelError(say("There is no grant {id}", advice, id=grant_id))

    def grant(self, agent: str, server: Server, tool: str, definition: str, how: Remember) -> None:
        lasting = how is Remember.ALWAYS
        self._grants.add(agent, server.name, tool, definition, lasting=lasting)
        self._announce({server.name})
        if lasting:
            self._saving.spawn(self._save_or_warn(server), "save grants")

    async def revoke_consents(self, unwanted: Callable[[Grant], bool]) -> None:
        if self._drop(unwanted):
            try:
                await self._save()
            except OSError as error:
                title = "The grant is revoked, but that could not be saved"
                advice = "Mend this, and check the grants once the service has restarted."
                raise PanelError(say(title, advice, detail=str(error))) from error

    def end_session(self, agent: str) -> None:
        self._drop(lambda grant: grant.agent == agent and not grant.lasting)

    def drop_lapsed(self, name: str, aspect: Aspect) -> None:
        """`access` goes by the definition anyway. This keeps a change back from reviving one."""
        if Aspect.LISTINGS not in aspect or not (server := self._fleet.find(name)):
            return
        connected = (each for each in server.connections if each.state is State.CONNECTED)
        live = [each.inventory for each in connected if each.inventory]

        def lapsed(grant: Grant) -> bool:
            known = {each.digest(grant.tool) for each in live} - {""}
            return grant.server == name and bool(known) and grant.definition not in known

        if server.grants and self._drop(lapsed):
            self._saving.spawn(self._save_or_warn(server), "save grants")

    def _drop(self, unwanted: Callable[[Grant], bool]) -> bool:
        """True if the file is out of date now."""
        dropped = self._grants.drop(unwanted)
        self._announce({each.server for each in dropped})
        return any(each.lasting for each in dropped)

    def _announce(self, servers: set[str]) -> None:
        for server in servers:
            self._changes.mark(server, Aspect.TOOLS)
            self._changes.mark(PANEL, Aspect.GRANTS)

    async def _save(self) -> None:
        async with self._writing:
            await asyncio.to_thread(self._grants.save, [g for g in self._grants if g.lasting])
        self._changes.mark(PANEL, Aspect.WARNINGS)

    async def _save_or_warn(self, server: Server) -> None:
        try:
            await self._save()
        except (OSError, PanelError) as error:
            title = "Your consent could not be saved, so it lasts only until the service ends"
            advice = "Check the disk's space and the file's permissions."
            server.incidents.add(say(title, advice, detail=str(error)), WarningKind.CONFIG)

    def _all(self) -> Iterator[_Revocable]:
        for grant in self._grants:
            what = say("Always allowed") if grant.lasting else say("Allowed for this session")
            yield (
                GrantView(
                    grant.id,
                    GrantKind.CONSENT,
                    grant.server,
                    what,
                    grant.tool,
                    grant.agent,
                    grant.time,
                ),
                functools.partial(self.revoke_consents, grant.__eq__),
            )
        for server in self._fleet.chosen():
            yield from self._findings(server)
            yield from self._accepted_changes(server)
            if self._pins.has_command(server.name):
                key, what = warning_id(server.name, "command"), say("Its blocked command may run")
                revoke = functools.partial(self._review.revoke_command, server)
                yield GrantView(key, GrantKind.COMMAND, server.name, what), revoke

    def _accepted_changes(self, server: Server) -> Iterator[_Revocable]:
        for approval in self._pins.approvals(server.name):
            names = list(approval.tools)
            view = GrantView(
                warning_id(server.name, "change", approval.time),
                GrantKind.CHANGE,
                server.name,
                say("A change of tools was accepted", detail=", ".join(names)[:300]),
                names[0] if len(names) == 1 else None,
                time=approval.time,
            )
            yield view, functools.partial(self._review.take_back, server, approval)

    def _findings(self, server: Server) -> Iterator[_Revocable]:
        left = self._pins.accepted(server.name)
        inventory = server.main.inventory
        for subject, findings in inventory.findings.items() if inventory and left else ():
            keys = finding_keys(subject, findings)
            if accepted := [
                found for found, key in zip(findings, keys, strict=True) if key in left
            ]:
                kind, _, name = self._redact.known(subject).partition(":")
                title, excerpt = "Suspicious text in {name} was accepted", accepted[0].excerpt[:300]
                view = GrantView(
                    warning_id(server.name, "accepted", subject),
                    GrantKind.FINDING,
                    server.name,
                    say(title, detail=excerpt, name=name or kind),
                    name if kind == "tool" else None,
                )
                yield view, functools.partial(self._review.unaccept, server, keys)
                left.difference_update(keys)
        if left:
            what = say("Suspicious text that is not listed at present was accepted")
            view = GrantView(
                warning_id(server.name, "accepted"), GrantKind.FINDING, server.name, what
            )
            yield view, functools.partial(self._review.unaccept, server, list(left))
