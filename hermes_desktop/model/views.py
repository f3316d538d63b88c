"""What front ends are shown. None of it holds a secret. Times are seconds since the epoch."""

from dataclasses import dataclass, field
from enum import StrEnum

from hermes_desktop.model.activity import TracedMessage
from hermes_desktop.model.agents import LiveCall
from hermes_desktop.model.codes import Code
from hermes_desktop.model.findings import ChangeKind, Finding, MalwareReport, Severity, ToolChange
from hermes_desktop.model.installs import LockView
from hermes_desktop.model.messages import Json, Message
from hermes_desktop.model.sandbox import Sandbox
from hermes_desktop.model.settings import Policy, Preferences, Transport


class State(StrEnum):
    DISABLED = "disabled"
    CONNECTING = "connecting"
    CONNECTED = "connected"
    RECONNECTING = "reconnecting"
    NEEDS_LOGIN = "needs_login"
    BLOCKED = "blocked"
    FAILED = "failed"
    INVALID = "invalid"
    IDLE = "idle"


class BreakerState(StrEnum):
    CLOSED = "closed"
    OPEN = "open"
    HALF_OPEN = "half_open"


@dataclass(frozen=True)
class BreakerView:
    state: BreakerState = BreakerState.CLOSED
    failures: int = 0
    threshold: int = 3
    cause: Message | None = None
    trial_at: float | None = None


@dataclass(frozen=True)
class AgentView:
    """All relays of one name."""

    name: str
    since: float


@dataclass(frozen=True)
class LoginView:
    signed_in: bool = False
    issuer: str = ""
    scopes: tuple[str, ...] = ()
    expires_at: float | None = None
    renews: bool = False


@dataclass(frozen=True)
class SamplingView:
    requests: int = 0
    errors: int = 0
    tokens: int = 0


class SecretPlace(StrEnum):
    VAULT = "vault"
    CONFIG = "config"
    """At least one is there in plain text."""
    VARIABLE = "variable"
    """At least one comes from `.env` or the environment."""


@dataclass(frozen=True)
class ServerView:
    name: str
    enabled: bool
    routed: bool
    transport: Transport
    state: State
    problem: Message | None = None
    """Its `code` picks the next step: `entry`, `launcher`, `variable`, `secret` (values: `key`),
    `vault`, `login`, `shell` (can be approved), `malware` (cannot), or another fault to retry."""
    target: str = ""
    """The command line or URL, redacted."""
    executable: str = ""
    """The file that `command` resolved to."""
    protocol: str = ""
    connected_at: float | None = None
    retry_at: float | None = None
    tool_count: int = 0
    """The server's own tools that are enabled."""
    tool_total: int = 0
    token_cost: int = 0
    capabilities: tuple[str, ...] = ()
    breaker: BreakerView = BreakerView()
    agents: tuple[AgentView, ...] = ()
    recent_call_ms: tuple[float, ...] = ()
    login: LoginView | None = None
    malware: MalwareReport | None = None
    sampling: SamplingView = SamplingView()
    share: bool = True
    monitor: bool = True
    hold: bool = False
    hold_flagged: bool = False
    secrets: SecretPlace | None = None
    """The least safe place that holds a secret or the login of it."""
    read_only: bool = False
    offer_routing: bool = False
    """It is direct, although the user has chosen to route new servers."""
    roots_overridden: tuple[str, ...] = ()
    """The agents whose own roots give way to `desktop.roots`."""
    unenforced: bool = False
    """A guard, a lock or a sandbox applies, but Hermes reaches this server directly."""
    hint: Message | None = None
    """What Hermes needs before a change takes effect, such as `/reload-mcp`."""
    sandbox: Sandbox | None = None
    confined: bool = False
    """The sandbox is set, and nothing keeps it from being enforced."""
    lock: LockView = field(default_factory=LockView)


class Effect(StrEnum):
    """Whether a tool counts as reading or as writing, and on whose word."""

    READS_BY_SERVER = "reads_by_server"
    READS_BY_USER = "reads_by_user"
    WRITES_BY_USER = "writes_by_user"
    WRITES_UNMARKED = "writes_unmarked"
    """The server does not mark it as read-only."""
    WRITES_RELABELLED = "writes_relabelled"
    """The server has newly marked it as read-only, and the user has not approved that change."""

    @property
    def writes(self) -> bool:
        return self not in (Effect.READS_BY_SERVER, Effect.READS_BY_USER)


@dataclass(frozen=True)
class ToolView:
    server: str
    name: str
    registered_name: str
    hermes_name: str
    description: str
    enabled: bool
    """Switched on and not barred. It can be called unless it is also held."""
    switched_on: bool = True
    """The server's switch for it; in an agent's list, that agent's switch."""
    barred: bool = False
    """Something else keeps it away, whatever that switch says: the policy, or read-only."""
    held: bool = False
    ask: bool = False
    helper: bool = False
    read_only: bool = False
    """It counts as reading. `effect` says why."""
    effect: Effect = Effect.WRITES_UNMARKED
    destructive: bool = False
    flagged: bool = False
    accepted: bool = False
    """The user has accepted a finding in it."""
    change: ChangeKind | None = None
    """How it differs from its pinned definition."""
    tokens: int = 0
    refusal: Message | None = None
    """Why it is not offered."""


@dataclass(frozen=True)
class ToolDetail:
    tool: ToolView
    definition: Json
    findings: tuple[Finding, ...] = ()
    change: ToolChange | None = None


class WarningKind(StrEnum):
    TOOLS_CHANGED = "tools_changed"
    INJECTION = "injection"
    RESULT = "result"
    MALWARE = "malware"
    CONFIG = "config"
    NAMING = "naming"
    PROTOCOL = "protocol"
    SECRET = "secret"
    REFUSAL = "refusal"
    SAMPLING = "sampling"
    SANDBOX = "sandbox"


@dataclass(frozen=True)
class WarningView:
    id: str
    kind: WarningKind
    message: Message
    server: str | None = None
    tool: str | None = None
    severity: Severity = Severity.LOW
    time: float | None = None
    findings: tuple[Finding, ...] = ()
    changes: tuple[ToolChange, ...] = ()
    acceptable: bool = False
    """`accept` makes it go away. Others last until their cause is mended."""
    now: Message | None = None
    """For a finding or a change: whether it is held, switched off or still offered, and to whom."""

    @property
    def is_dealt_with(self) -> bool:
        """Switching a tool off answers a warning as well as accepting it does."""
        return self.now is not None and self.now.code is Code.OFF


class VaultState(StrEnum):
    UNOPENED = "unopened"
    """Nothing has needed a secret yet, so the keyring has not been asked."""
    READY = "ready"
    LOCKED = "locked"
    MISSING = "missing"


@dataclass(frozen=True)
class VaultView:
    kind: str = "keyring"
    """`keyring`, `file` or `memory`."""
    state: VaultState = VaultState.UNOPENED
    problem: Message | None = None


@dataclass(frozen=True)
class SecretView:
    key: str
    stored: bool
    servers: tuple[str, ...]


@dataclass(frozen=True)
class PanelView:
    home: str
    profile: str
    config_path: str
    config_exists: bool
    first_run: bool
    config_problem: Message | None = None
    """The file does not parse; the last good config keeps running."""
    undo_label: Message | None = None
    hermes_auto_reloads: bool = True
    list_form: bool = False
    paused: bool = False
    vault: VaultView = VaultView()
    policy: Policy = field(default_factory=Policy)
    preferences: Preferences = field(default_factory=Preferences)
    declines_holding: bool = False


class QuestionKind(StrEnum):
    APPROVAL = "approval"
    """May this call run? `payload` is its arguments. Answer `{"action": "accept" | "decline"}`;
    with an acceptance, `remember` can be a `Remember`."""
    FORM = "form"
    """`payload` is a JSON schema. Answer `{"action": "accept", "content": {...}}`, or decline."""
    URL = "url"
    """`payload` is `{"url": ...}`. Accept means that the user agreed to open it."""


@dataclass(frozen=True)
class Question:
    id: str
    kind: QuestionKind
    server: str
    text: str
    """The server's own words, or the tool's name for an approval."""
    payload: Json
    asked_by: str
    asked_at: float
    expires_at: float
    why: Message | None = None
    """For an approval."""
    can_remember: bool = False
    """If not, any yes counts once."""

    @property
    def may_be_hijacked(self) -> bool:
        return self.why is not None and self.why.code is Code.STEERED


@dataclass(frozen=True)
class Progress:
    ticket: str
    progress: float
    total: float | None = None
    message: str = ""


@dataclass(frozen=True)
class Update:
    """What changed. The first updates after `subscribe` add up to a whole snapshot."""

    panel: PanelView | None = None
    order: tuple[str, ...] | None = None
    """Every server's name. One that is missing here is gone, with its tools and warnings."""
    servers: tuple[ServerView, ...] = ()
    tools: dict[str, tuple[ToolView, ...]] = field(default_factory=dict)
    """By server; each replaces that server's whole list. Helper tools come last."""
    warnings: dict[str, tuple[WarningView, ...]] = field(default_factory=dict)
    """By server, likewise. The key "" holds the warnings about no one server."""
    questions: tuple[Question, ...] | None = None
    calls: tuple[LiveCall, ...] | None = None
    """All that are in flight. One that ends within a moment is never shown."""
    agents_changed: bool = False
    """One came or left, or what one gets may have changed."""
    grants_changed: bool = False
    logged: tuple[str, ...] = ()
    """Servers whose log has grown."""
    listings: tuple[str, ...] = ()
    """Servers whose resources or prompts changed."""
    progress: tuple[Progress, ...] = ()
    active: tuple[str, ...] = ()
    """Servers with new calls or happenings."""
    traced: tuple[TracedMessage, ...] = ()


@dataclass(frozen=True)
class LogPage:
    lines: tuple[str, ...]
    cursor: int


@dataclass(frozen=True)
class ListingView:
    resources: tuple[Json, ...] = ()
    resource_templates: tuple[Json, ...] = ()
    prompts: tuple[Json, ...] = ()
    instructions: str = ""


@dataclass(frozen=True)
class EndpointView:
    """`mcp.desktop.model` as typed."""

    base_url: str = ""
    model: str = ""
    has_key: bool = False


@dataclass(frozen=True)
class EditResult:
    diff: str
    """A redacted unified diff; empty when nothing changes."""
    notes: tuple[Message, ...] = ()


@dataclass(frozen=True)
class Departure:
    edit: EditResult
    """Its diff covers the config and the other apps' files."""
    secrets: tuple[str, ...]
    """The keys that Hermes would need in `dotenv`."""
    dotenv: str


@dataclass(frozen=True)
class Diagnosis:
    """One thing that the doctor found."""

    server: str | None
    message: Message
    fault: bool
    """False for a remark that explains something, such as why a tool is not offered."""
    repairable: bool = False


@dataclass(frozen=True)
class Resolution:
    """Which tool a name means."""

    name: str
    server: str | None
    """None for a native tool."""
    tool: str
    steps: tuple[str, ...]


@dataclass(frozen=True)
class ProbeResult:
    """A fresh test connection, which says nothing about the live one."""

    problem: Message | None
    seconds: float
    protocol: str = ""
    executable: str = ""
    tools: tuple[ToolDetail, ...] = ()
    result: Json | None = None
