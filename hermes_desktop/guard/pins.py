"""What the user has seen and approved of each server, kept across restarts."""

import contextlib
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterable, Sequence, Set

import msgspec

from hermes_desktop.guard.difference import compare, completed, tool_name
from hermes_desktop.model.findings import Finding, ToolChange
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.model.settings import Launch
from hermes_desktop.platform.files import Damaged, JsonStore

_FORMAT = 1
_KEPT_APPROVALS = 10


class Replaced(msgspec.Struct, frozen=True):
    """What one approval replaced, so that it can be taken back."""

    time: float
    tools: dict[str, Json | None]
    """None for a tool that was new."""


class _Shape(msgspec.Struct):
    server: str
    tools: list[Json] | msgspec.UnsetType = msgspec.UNSET
    variants: tuple[Json, ...] = ()
    accepted: tuple[str, ...] = ()
    replaced: tuple[Replaced, ...] = ()
    salt: str = ""


class Pins:
    """One file per server. Writing raises `OSError`, or `PanelError` over a newer file.

    A file that cannot be read approves nothing: every tool then counts as new.
    """

    def __init__(self, home: Home) -> None:
        self._home = home
        self._records: dict[str, Json] = {}
        self._faults: dict[str, Message] = {}

    def observe(self, server: str, tools: Sequence[Json]) -> None:
        """Pin the first listing ever as the baseline. Later ones change nothing."""
        if (pinned := self.pinned(server)) is None or self.lacks_unknown_fields(server):
            baseline = _copied(tools if pinned is None else completed(pinned, tools))
            self._records[server] = self._record(server) | {"tools": baseline, "whole": True}
            with contextlib.suppress(OSError):  # With a full disk, it lasts for this run.
                self._update(server)

    def lacks_unknown_fields(self, server: str) -> bool:
        """Earlier releases pinned only the fields that the protocol defines.

        The others are taken from the next listing, as a first listing is.
        """
        return not self._record(server).get("whole") and server not in self._faults

    def unreadable(self, server: str) -> Message | None:
        """Why the user's approvals are not known, until something is approved again."""
        self._record(server)
        return self._faults.get(server)

    def pinned(self, server: str) -> list[Json] | None:
        tools = self._record(server).get("tools")
        return list(tools) if isinstance(tools, list) else None

    def variants(self, server: str) -> list[Json]:
        """Definitions that are approved beside the pinned ones: other processes list them."""
        return list(self._record(server).get("variants", ()))

    def baseline(self, server: str, tools: Sequence[Json]) -> list[Json] | None:
        """The pinned tools, with the variants that are closer to `tools`."""
        pinned, variants = self.pinned(server), self.variants(server)
        if pinned is None or not variants:
            return pinned
        listed, known = ({tool_name(each): each for each in some} for some in (tools, pinned))
        for variant in variants:
            if (name := tool_name(variant)) in listed and (
                name not in known or variant == listed[name]
            ):
                known[name] = variant
        return list(known.values())

    def approve_with_variants(
        self, server: str, tools: Sequence[Json], variants: Sequence[Json], names: Set[str]
    ) -> None:
        """Of each tool in `names`, only this approval can be taken back from now on."""
        before = {tool_name(each): each for each in self.pinned(server) or ()}
        approvals = [
            Replaced(each.time, {k: v for k, v in each.tools.items() if k not in names})
            for each in self.approvals(server)
        ]
        approvals.append(Replaced(time.time(), {name: before.get(name) for name in sorted(names)}))
        kept = msgspec.to_builtins([each for each in approvals if each.tools][-_KEPT_APPROVALS:])
        self._update(server, tools=_copied(tools), variants=_copied(variants), replaced=kept)

    def approvals(self, server: str) -> list[Replaced]:
        return msgspec.convert(self._record(server).get("replaced", []), list[Replaced])

    def take_back(self, server: str, approval: Replaced) -> None:
        def others(tools: Iterable[Json]) -> list[Json]:
            return [each for each in tools if tool_name(each) not in approval.tools]

        self._update(
            server,
            tools=[*others(self.pinned(server) or ()), *filter(None, approval.tools.values())],
            variants=others(self.variants(server)),
            replaced=msgspec.to_builtins([e for e in self.approvals(server) if e != approval]),
        )

    def changes(self, server: str, tools: Sequence[Json]) -> dict[str, ToolChange]:
        pinned = self.baseline(server, tools)
        if pinned is None or pinned == list(tools):
            return {}
        return {change.tool: change for change in compare(pinned, tools)}

    def approve(self, server: str, tools: Sequence[Json], only: str | None = None) -> None:
        """Pin the current definitions, or that one tool's (which may be its removal)."""
        if only is not None:
            others = [tool for tool in self.pinned(server) or () if tool_name(tool) != only]
            tools = others + [tool for tool in tools if tool_name(tool) == only]
        self._update(server, tools=_copied(tools))

    def accept(self, server: str, subject: str, findings: Iterable[Finding]) -> None:
        """Stop warning of these findings, for as long as their text stays exactly the same."""
        accepted = {*self.accepted(server), *finding_keys(subject, findings)}
        self._update(server, accepted=sorted(accepted))

    def unaccepted(
        self, server: str, subject: str, findings: Iterable[Finding]
    ) -> tuple[Finding, ...]:
        findings = tuple(findings)
        if not findings or not (accepted := self.accepted(server)):
            return findings
        keyed = zip(findings, finding_keys(subject, findings), strict=True)
        return tuple(finding for finding, key in keyed if key not in accepted)

    def accepted(self, server: str) -> set[str]:
        """The `finding_keys` of all that was accepted."""
        return set(self._record(server).get("accepted", ()))

    def unaccept(self, server: str, keys: Iterable[str]) -> None:
        self._update(server, accepted=sorted(self.accepted(server).difference(keys)))

    def has_command(self, server: str) -> bool:
        return bool(self._record(server).get("command"))

    def revoke_command(self, server: str) -> None:
        self._update(server, command="")

    def command_approved(self, server: str, launch: Launch) -> bool:
        record = self._record(server)
        return record.get("command") == _command_digest(record.get("salt", ""), launch)

    def approve_command(self, server: str, launch: Launch) -> None:
        # The command may hold a secret; the salt keeps its hash out of any lookup table.
        salt = os.urandom(16).hex()
        self._update(server, salt=salt, command=_command_digest(salt, launch))

    def forget(self, server: str) -> None:
        self._store(server).path.unlink(missing_ok=True)
        self._records.pop(server, None)
        self._faults.pop(server, None)

    def rename(self, old: str, new: str) -> None:
        if old != new:
            self._save(new, self._record(old))
            self.forget(old)

    def _record(self, server: str) -> Json:
        if server not in self._records:
            self._records[server] = self._read(server)
        return self._records[server]

    def _read(self, server: str) -> Json:
        store = self._store(server)
        try:
            if (record := store.read()) is not None:
                msgspec.convert(record, _Shape)
            return record or {}
        except PanelError as error:
            self._faults[server] = error.message
        except (Damaged, msgspec.ValidationError, OSError):
            self._faults[server] = say(
                "The record of what you approved for {server} cannot be read",
                "All its tools count as new. Review and approve them, or restore {path}.",
                server=server,
                path=store.path,
            )
        return {"tools": []}

    def _update(self, server: str, **fields: object) -> None:
        self._save(server, self._record(server) | fields)

    def _save(self, server: str, record: Json) -> None:
        record = record | {"server": server}
        self._home.private_folder("pins")
        store = self._store(server)
        if server in self._faults:
            with contextlib.suppress(Damaged):
                store.read()  # Raises for a newer release's file, which is left alone.
            with contextlib.suppress(OSError):
                shutil.copy(store.path, store.path.with_suffix(".damaged"))
        store.save(record)
        self._records[server] = record
        self._faults.pop(server, None)

    def _store(self, server: str) -> JsonStore:
        return JsonStore(self._home.data / "pins" / f"{_digest(server)[:32]}.json", _FORMAT)


def _copied(tools: Sequence[Json]) -> list[Json]:
    return list(json.loads(json.dumps(list(tools))))


def finding_keys(subject: str, findings: Iterable[Finding]) -> list[str]:
    return [_digest(subject, each.rule, each.path, each.text) for each in findings]


def _command_digest(salt: str, launch: Launch) -> str:
    return _digest(salt, launch.command, launch.args, sorted(launch.env.items()))


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
