"""The control API, declared once: the service implements it and the client mirrors it.

Every method raises `PanelError`. With `preview=True` an edit is shown and not made.
"""

from __future__ import annotations

import functools
import importlib
from typing import TYPE_CHECKING, Any, Protocol, get_type_hints

from hermes_desktop.model.activity import (
    CallBucket,
    CallQuery,
    CallRecord,
    CostPoint,
    Happening,
)
from hermes_desktop.model.agents import AgentSummary, GrantView, LiveCall
from hermes_desktop.model.codes import Code
from hermes_desktop.model.drafts import Draft, SettingPath
from hermes_desktop.model.installs import InstallReview, UpdateView
from hermes_desktop.model.keys.owner import Owner, Remark
from hermes_desktop.model.messages import Json, Message, say
from hermes_desktop.model.sandbox import Sandbox
from hermes_desktop.model.views import (
    Departure,
    Diagnosis,
    EditResult,
    EndpointView,
    ListingView,
    LogPage,
    PanelView,
    ProbeResult,
    Question,
    Resolution,
    SecretView,
    ServerView,
    ToolDetail,
    ToolView,
    WarningView,
)

if TYPE_CHECKING:
    from hermes_desktop.model.apps import (
        AppChange,
        AppEntry,
        AppView,
        ImportResult,
        ImportSource,
        Offer,
        OfferPage,
    )

Names = list[str] | None
"""Server names; None means all."""


def other_version(service: int, client: int) -> Message:
    if service < client:
        title = "The running service is from an older Hermes Desktop"
        advice = "End it with `hermes-desktop service stop`, then try again."
    else:
        title = "The running service is from a newer Hermes Desktop"
        advice = "Close this program, and start the newer one."
    return say(title, advice, code=Code.SERVICE)


class StateApi(Protocol):
    async def ping(self) -> int | None:
        """The version of the API. Version 1 did not tell it."""

    async def subscribe(self, answers_questions: bool = False) -> None:
        """Push `Update`s to this client. The whole snapshot has arrived when this returns."""

    async def watch_approvals(self) -> None:
        """Push only `Update.questions`, and only approvals, which then wait for this client too.

        From now on its `answer` is refused unless `mcp.desktop.bridge_approvals` is on.
        """

    async def look(self, names: Names = None, wait: bool = False) -> None:
        """Connect these servers, until ten minutes after this client leaves.

        With `wait`, return once none is `connecting`, or after 120 s.
        """

    async def panel(self) -> PanelView: ...

    async def profiles(self) -> dict[str, str]:
        """The home of each Hermes profile, this one included."""

    async def old_window_state(self) -> str:
        """The text of `window.ini`, if an earlier release's window left one in the home."""

    async def servers(self) -> list[ServerView]: ...

    async def tools(self, server: str | None = None) -> list[ToolView]: ...

    async def tool(self, server: str, name: str) -> ToolDetail: ...

    async def listings(self, server: str) -> ListingView: ...

    async def warnings(self) -> list[WarningView]: ...

    async def logs(self, server: str, after: int = 0) -> LogPage: ...


class ActionApi(Protocol):
    async def call(self, server: str, tool: str, arguments: Json, ticket: str = "") -> Json:
        """The MCP result. `Progress` carries the ticket. Cancelling this cancels the call."""

    async def probe(
        self, server: str, tool: str | None = None, arguments: Json | None = None
    ) -> ProbeResult: ...

    async def restart(self, server: str) -> None:
        """Connect afresh, now. This is also Retry."""

    async def reset_breaker(self, server: str) -> None: ...

    async def reload(self) -> list[str]:
        """Read the config and the variables again. Returns the servers that this touched."""

    async def approve(self, server: str, tool: str | None = None) -> list[str]:
        """Approve a blocked command, and changed or flagged tools. Returns what was approved."""

    async def accept(self, warning_id: str) -> None: ...

    async def answer(self, question_id: str, answer: Json) -> None: ...

    async def finish_first_run(self) -> None: ...

    async def stop(self) -> None:
        """End the service."""


class EditApi(Protocol):
    async def set_enabled(self, server: str | list[str], enabled: bool) -> EditResult:
        """Several are switched in one edit."""

    async def set_tools_enabled(
        self, server: str, tools: list[str], enabled: bool
    ) -> EditResult: ...

    async def set_tool_ask(self, server: str, tool: str, ask: bool) -> EditResult: ...

    async def set_option(self, server: str | None, key: str, value: Any) -> EditResult:
        """Set a key of an entry's `desktop`, or without a server, of `mcp.desktop`."""

    async def model_endpoint(self) -> EndpointView: ...

    async def set_model_endpoint(self, base_url: str, model: str, api_key: str = "") -> EditResult:
        """One edit. A key goes to the vault; with none, the old one stays unless the host moves."""

    async def key_values(self, owner: Owner) -> Json:
        """The owner's keys as typed, in the shape of the config, with secrets as `[REDACTED]`."""

    async def check_keys(self, owner: Owner, values: Json) -> list[Remark]:
        """What the config's reader would say after `set_keys`."""

    async def set_keys(self, owner: Owner, values: Json, preview: bool = False) -> EditResult:
        """One edit. `values` is by path, and None removes a key. A secret goes to the vault."""

    async def check_draft(self, draft: Draft, replacing: str | None = None) -> list[Remark]:
        """What the config's reader would say of the draft once it is saved."""

    async def add(self, server: str, settings: Json, preview: bool = False) -> EditResult:
        """Add an entry; `settings` is in the shape of the config file."""

    async def remove(self, server: str | list[str], preview: bool = False) -> EditResult:
        """Several are removed in one edit."""

    async def undo(self, preview: bool = False) -> EditResult: ...

    async def route(
        self, names: Names = None, preview: bool = False, folder: str = ""
    ) -> EditResult:
        """The preview also starts each server both ways, and notes what differs.

        The edit repeats those notes and starts nothing. `folder` is where Hermes is taken to run;
        by default, the user's home.
        """

    async def unroute(self, names: Names = None, preview: bool = False) -> EditResult: ...

    async def stop_auto_reload(self, preview: bool = False) -> EditResult:
        """Write `mcp.auto_reload_on_config_change: false`."""


class AgentApi(Protocol):
    """A change acts at once. Its notes say if the agent needs a restart to see it."""

    async def agents(self, look_for_apps: bool = True) -> list[AgentSummary]:
        """Attached, installed, or named in the config. Apps' files are read again if asked."""

    async def agent_tools(self, agent: str, server: str | None = None) -> list[ToolView]:
        """As `tools`, but `enabled` and `refusal` say what that agent gets."""

    async def set_agent_server(self, agent: str, server: str, enabled: bool) -> EditResult: ...

    async def set_agent_tools(
        self, agent: str, server: str, tools: list[str], enabled: bool
    ) -> EditResult: ...

    async def set_agent_read_only(self, agent: str, on: bool) -> EditResult: ...

    async def set_agent_asks(self, agent: str, before_writes: bool) -> EditResult: ...

    async def set_tool_writes(self, server: str, tool: str, writes: bool) -> EditResult:
        """Correct what a tool counts as. Agreeing with the server removes the correction."""

    async def pending(self) -> list[Question]:
        """The calls that wait for consent."""

    async def grants(self) -> list[GrantView]: ...

    async def revoke(self, grant_id: str) -> None: ...

    async def running_calls(self) -> list[LiveCall]: ...

    async def cancel(self, call_id: str) -> None:
        """The server is told, and the caller gets an answer that says so."""

    async def set_paused(self, paused: bool) -> None:
        """While paused, every new or queued call is refused. Running ones go on."""

    async def keep_direct(self, server: str) -> None:
        """Decline the offer to route it."""


class SecretApi(Protocol):
    async def secrets(self) -> list[SecretView]: ...

    async def set_secret(self, key: str, value: str) -> None: ...

    async def reveal_secret(self, key: str) -> str:
        """The one way in which a stored value leaves the service. The timeline notes each use."""

    async def remove_secret(self, key: str) -> None: ...

    async def migrate_secrets(self, names: Names = None, preview: bool = False) -> EditResult:
        """Move plaintext secrets into the vault, and route the entries that held them."""

    async def unlock_vault(self, passphrase: str | None = None) -> None:
        """Try the keyring again; or with a passphrase, open or create the encrypted file."""

    async def start_login(self, server: str, elsewhere: bool = False) -> str:
        """Listen for the callback and return the URL, which the front end opens.

        With `elsewhere`, the front end listens in our place, and uses `paste_login`.
        """

    async def await_login(self, server: str) -> None:
        """Wait until the login is done. Cancelling this abandons the login."""

    async def paste_login(self, server: str, url: str) -> None:
        """Hand over the browser's final URL, for a machine that the callback cannot reach."""

    async def logout(self, server: str) -> bool:
        """Delete the tokens. Returns whether the provider confirmed revoking them."""


class ActivityApi(Protocol):
    async def calls(self, query: CallQuery) -> list[CallRecord]:
        """Newest first."""

    async def call_buckets(self, query: CallQuery, seconds: float) -> list[CallBucket]:
        """The matching calls, summed over spans of that length. Empty spans are left out."""

    async def costs(self, since: float) -> list[CostPoint]:
        """Oldest first, from the one that held at that time."""

    async def usage(self, since: float = 0) -> dict[str, dict[str, int]]:
        """How often each tool of each server was called."""

    async def timeline(self, server: str = "", kind: str = "") -> list[Happening]:
        """Newest first."""

    async def clear_activity(self) -> None: ...

    async def trace(self, on: bool) -> None:
        """Receive redacted protocol messages in `Update.traced`. They are never stored."""


class UpkeepApi(Protocol):
    async def settings(self, server: str) -> Json:
        """The server's own settings as typed, with each plaintext secret as `[REDACTED]`."""

    async def save(
        self, drafts: list[Draft], replacing: str | None = None, preview: bool = False
    ) -> EditResult:
        """Add servers, or with `replacing`, change or rename one. Masked values are kept."""

    async def secret_paths(self, draft: Draft) -> tuple[SettingPath, ...]:
        """The values of a draft that belong in the keyring."""

    async def try_draft(self, draft: Draft, replacing: str | None = None) -> ProbeResult:
        """Connect to a server that is not saved yet, and scan its tools."""

    async def duplicate(self, server: str, name: str, preview: bool = False) -> EditResult: ...

    async def import_list_form(self, preview: bool = False) -> EditResult:
        """Copy this file's `mcp.servers` list to `mcp_servers` of the home's `config.yaml`."""

    async def diagnose(self, server: str | None = None, tool: str | None = None) -> list[Diagnosis]:
        """Connect, and say what is wrong. With `tool`, also why it is or is not offered."""

    async def repair(self, preview: bool = False) -> EditResult:
        """Mend what `diagnose` calls repairable: routed entries that point at a moved program."""

    async def leave_panel(self, move_secrets: bool, preview: bool = False) -> Departure:
        """Unroute all, and take our settings and entries out of the config and the other apps.

        With `move_secrets`, those that servers need go to `.env`. An error says what is left.
        """

    async def report(self) -> str:
        """A redacted text to attach to a bug report."""

    async def resolve(self, name: str) -> Resolution: ...


class OtherAppsApi(Protocol):
    """Paths start at the user's home. Drafts come masked, and last for this connection."""

    async def find_imports(self, folder: str) -> list[ImportSource]:
        """The files of the known apps, and of the project in `folder`, that have servers."""

    async def read_import(self, path: str) -> ImportSource: ...

    async def read_pasted(self, text: str) -> ImportSource:
        """At least one draft. A lone one is for editing, so it comes back as it was sent."""

    async def clashes(self, names: list[str]) -> list[bool]:
        """For each name, whether a server or an earlier name has it."""

    async def import_servers(
        self, drafts: list[Draft], keyring: bool, preview: bool = False
    ) -> ImportResult:
        """Add those that can be added, in one edit."""

    async def apps(self, entry: AppEntry) -> list[AppView]: ...

    async def change_app(
        self, app: str, entry: AppEntry, remove: bool, shown: str | None = None
    ) -> AppChange:
        """Preview adding or removing our entry. Given that preview's diff as `shown`, do it."""

    async def undo_app_change(self, shown: str, preview: bool = False) -> EditResult:
        """Take back the `change_app` that this connection made with `shown`."""

    async def full_folder(self, path: str) -> str:
        """The path of a folder that exists on the service's machine, with `~` spelt out."""

    async def catalogue(self, query: str = "") -> list[Offer]:
        """The bundled servers that match."""

    async def search_registry(self, query: str, cursor: str = "") -> OfferPage: ...


class InstallApi(Protocol):
    async def stage_install(self, server: str, version: str = "") -> InstallReview:
        """Install beside the running server, and go on until the user must decide something.

        Without a version: the locked one again, or else what the entry asks for. The install is
        dropped if a step fails or is cancelled, or when this client leaves.
        """

    async def continue_install(self, ticket: str, agreed: bool) -> InstallReview:
        """Answer what the review's stage asks. Without agreement, scripts are skipped."""

    async def finish_install(self, ticket: str) -> EditResult:
        """Switch to it. For an update, this also approves the tools that the review showed."""

    async def discard_install(self, ticket: str) -> None: ...

    async def roll_back(self, server: str) -> EditResult: ...

    async def unlock(self, server: str) -> EditResult: ...

    async def updates(self, names: Names = None, only_if_due: bool = False) -> list[UpdateView]:
        """One for each locked server. `only_if_due` spares a registry asked in the last day."""

    async def set_sandbox(self, server: str, sandbox: Sandbox | None) -> EditResult: ...

    async def allow_host(self, server: str, host: str) -> EditResult: ...

    async def named_folders(self, server: str) -> list[str]:
        """Those that its entry names and its sandbox lacks."""


class ControlApi(
    StateApi,
    ActionApi,
    EditApi,
    AgentApi,
    SecretApi,
    ActivityApi,
    UpkeepApi,
    OtherAppsApi,
    InstallApi,
    Protocol,
):
    pass


@functools.cache
def declared_types(method: str) -> dict[str, Any]:
    """By parameter, and under `return`. Those about other apps are loaded late: few need them."""
    late = hasattr(OtherAppsApi, method)
    names = vars(importlib.import_module("hermes_desktop.model.apps")) if late else None
    return get_type_hints(getattr(ControlApi, method), localns=names)
