"""What one connection lists, scanned and compared with what the user has approved."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol
from urllib.parse import unquote

from hermes_desktop.guard.grants import definition_digest
from hermes_desktop.model.findings import Finding, ToolChange
from hermes_desktop.model.helpers import helper_tools
from hermes_desktop.model.listing import Listing
from hermes_desktop.model.messages import Json
from hermes_desktop.model.settings import Launch
from hermes_desktop.rpc.json_lines import encode_line

INSTRUCTIONS = "instructions"
_SCHEME_AND_HOST = re.compile(r"^[^:/]*:(//[^/?]*)?")
Findings = dict[str, tuple[Finding, ...]]
"""By subject: `tool:NAME`, `prompt:NAME`, `resource:NAME` or `instructions`."""


class Origin(NamedTuple):
    """What a connection has from its agent. With anything else, a server may list other tools."""

    values: tuple[tuple[str, str], ...] = ()
    declared: str = ""
    """A digest of the extensions that its handshake declares, if any."""


class ResourceMatch(NamedTuple):
    closeness: float
    """A listed URI beats any template, and a longer fixed start beats a shorter one."""
    names: list[str]


@dataclass(frozen=True)
class Inventory:
    listing: Listing
    findings: Findings = field(default_factory=dict)
    """All that the scan found."""
    open_findings: Findings = field(default_factory=dict)
    """Those that the user has not accepted."""
    changes: dict[str, ToolChange] = field(default_factory=dict)

    @cached_property
    def tools(self) -> dict[str, Json]:
        return {tool["name"]: tool for tool in self.listing.tools}

    @cached_property
    def helpers(self) -> dict[str, Json]:
        return helper_tools(self.listing)

    @cached_property
    def tokens(self) -> dict[str, int]:
        """An estimate: a quarter of the size of what the model is shown."""
        shown = ("name", "description", "inputSchema")
        return {
            name: len(encode_line([tool.get(key) for key in shown])) // 4
            for name, tool in (self.tools | self.helpers).items()
        }

    def definition(self, tool: str) -> Json:
        return self.tools.get(tool) or self.helpers.get(tool, {})

    def digest(self, tool: str) -> str:
        """Of its definition; empty for a tool that is not listed."""
        if tool not in self._digests and (definition := self.definition(tool)):
            self._digests[tool] = definition_digest(definition)
        return self._digests.get(tool, "")

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {}

    def waits(self, tool: str) -> bool:
        """Whether the user has yet to review it."""
        return tool in self.changes or f"tool:{tool}" in self.open_findings

    def flagged(self, subject: str) -> bool:
        return any(finding.serious for finding in self.open_findings.get(subject, ()))

    def match_resource(self, uri: str) -> ResourceMatch | None:
        """The listed resources or templates that a URI stands for."""
        if uri in self._names_by_uri:
            return ResourceMatch(float("inf"), self._names_by_uri[uri])
        if (uri := _plain(uri)) in self._names_by_plain_uri:
            return ResourceMatch(len(uri) + 1, self._names_by_plain_uri[uri])
        starts = [start for start in self._names_by_start if uri.startswith(_plain(start))]
        if not starts:
            return None
        start = max(starts, key=len)
        return ResourceMatch(len(start), self._names_by_start[start])

    @cached_property
    def _names_by_uri(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for each in self.listing.resources + self.listing.resource_templates:
            names.setdefault(uri_of(each), []).append(str(each.get("name")))
        return names

    @cached_property
    def _names_by_plain_uri(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for uri, found in self._names_by_uri.items():
            names.setdefault(_plain(uri), []).extend(found)
        return names

    @cached_property
    def _names_by_start(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for each in self.listing.resource_templates:
            names.setdefault(uri_of(each).partition("{")[0], []).append(str(each.get("name")))
        return names


def _plain(uri: str) -> str:
    """Without what a server may ignore: the fragment, escapes, and the case of scheme and host."""
    return _SCHEME_AND_HOST.sub(lambda found: found[0].lower(), unquote(uri.partition("#")[0]))


def uri_of(resource: Json) -> str:
    return str(resource.get("uri") or resource.get("uriTemplate") or "")


class Inspects(Protocol):
    """Makes the inventories of one server."""

    def expected(self, origin: Origin) -> Inventory | None:
        """What a connection can be expected to list, if that is known."""

    def has_seen(self, origin: Origin) -> bool:
        """False if `expected` is only what a process without the extensions lists."""

    def relaunch(self, launch: Launch) -> None: ...

    async def inspect(
        self, listing: Listing, previous: Inventory | None, origin: Origin
    ) -> Inventory: ...
