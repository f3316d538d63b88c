"""The config file, parsed. Strings are as typed: `${...}` references are not yet expanded."""

from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase

from hermes_desktop.model.entry_words import NO_TOOL, is_pattern
from hermes_desktop.model.hermes_version import UNKNOWN_HERMES, HermesVersion
from hermes_desktop.model.installs import Lock
from hermes_desktop.model.messages import Message
from hermes_desktop.model.sandbox import Sandbox
from hermes_desktop.model.selection import EVERYTHING, Selection

NOTHING = Selection()
ALL = Selection([EVERYTHING])
VAULTS = ("keyring", "file", "memory")
OAUTH_METHODS = ("none", "client_secret_post", "client_secret_basic")
OAUTH_APPLICATION_TYPES = ("native", "web")


class Transport(StrEnum):
    STDIO = "stdio"
    HTTP = "http"
    SSE = "sse"
    WEBSOCKET = "websocket"


class Handshake(StrEnum):
    """An entry's `protocol`."""

    AUTO = "auto"
    STATELESS = "stateless"
    LEGACY = "legacy"


@dataclass(frozen=True)
class Tls:
    verify: bool | str = True
    """Whether to check the server's certificate, or the path of a CA file."""
    client_cert: str = ""
    client_key: str = ""
    key_password: str = field(default="", repr=False)


@dataclass(frozen=True)
class OAuthSettings:
    required: bool = False
    """`auth: oauth`. Without it, a login is offered only after a 401 that advertises OAuth."""
    client_id: str = ""
    client_secret: str = field(default="", repr=False)
    scope: str = ""
    client_name: str = ""
    redirect_host: str = "127.0.0.1"
    redirect_port: int = 0
    redirect_uri: str = ""
    client_metadata_url: str = ""
    timeout: float = 300
    token_endpoint_auth_method: str = ""
    application_type: str = ""
    user_agent: str = ""
    cimd: bool = True
    flow: str = ""
    issuer: str = ""
    """What the provider calls itself, where the server lists it under another address."""
    assume_pkce: bool = False
    allow_missing_iss: bool = False

    @property
    def client_document(self) -> str:
        return self.client_metadata_url if self.cimd else ""


@dataclass(frozen=True)
class Launch:
    """How to reach a server. A change to any of this needs a new connection."""

    transport: Transport = Transport.STDIO
    command: str = ""
    args: tuple[str, ...] = field(default=(), repr=False)
    env: dict[str, str] = field(default_factory=dict, repr=False)
    cwd: str = ""
    url: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    tls: Tls = Tls()
    oauth: OAuthSettings = OAuthSettings()
    identity_name: str = ""
    """The name in `identity_header`; empty without one."""
    identity_value: str | None = field(default=None, repr=False)
    """None stands for the profile's name."""


@dataclass(frozen=True)
class ToolFilter:
    include: tuple[str, ...] = ()
    """Empty means no such filter."""
    exclude: tuple[str, ...] = ()
    resources: bool = True
    prompts: bool = True
    patterns: bool = True
    """False where Hermes takes every item for an exact name."""
    by_variable: tuple[str, ...] = ()
    """The items that were typed as references, which no switch can change."""

    @classmethod
    def as_read_by(
        cls, hermes: HermesVersion, include: tuple[str, ...] | None, exclude: tuple[str, ...]
    ) -> "ToolFilter":
        """`include` is None if the key is absent. In doubt, an empty one allows no tool."""
        if include == () and hermes.empty_include_means_none is not False:
            include = (NO_TOOL,)
        return cls(include or (), exclude, patterns=hermes.matches_patterns is not False)

    def is_pattern(self, item: str) -> bool:
        return self.patterns and is_pattern(item)

    def covers(self, item: str, tool: str) -> bool:
        return item == tool or (self.is_pattern(item) and fnmatchcase(tool, item))

    def can_switch(self, tool: str) -> bool:
        return not any(self.include or self.covers(item, tool) for item in self.by_variable)

    def allows(self, tool: str) -> bool:
        listed = any(self.covers(item, tool) for item in self.include or self.exclude)
        return listed if self.include else not listed


@dataclass(frozen=True)
class SamplingSettings:
    enabled: bool = True
    model: str = ""
    max_tokens_cap: int = 4096
    timeout: float = 30
    max_rpm: int = 10
    max_tool_rounds: int = 5
    allowed_models: tuple[str, ...] = ()
    log_level: str = "info"


@dataclass(frozen=True)
class ElicitationSettings:
    enabled: bool = True
    timeout: float = 300


@dataclass(frozen=True)
class ServerEntry:
    """One server. For a routed entry these are the server's own settings, not the relay's."""

    name: str
    line: int = field(default=0, compare=False)
    """An edit above it moves this, and changes nothing of the server."""
    enabled: bool = True
    launch: Launch = field(default_factory=Launch)
    problem: Message | None = None
    """Set when the entry is invalid; the other fields then hold what could be read."""
    notes: tuple[Message, ...] = ()
    hermes_fault: Message | None = None
    """The note that says why Hermes cannot use this direct entry, though the panel can."""
    unknown_keys: tuple[str, ...] = ()
    relay: tuple[str, ...] = ()
    """The outer command and arguments of a routed entry; empty for a direct one."""
    filters: tuple[ToolFilter, ...] = ()
    """All of them apply: a routed entry can have one inside and one outside."""
    timeout: float = 120
    connect_timeout: float = 60
    keepalive_interval: float = 180
    idle_timeout: float = 0
    max_lifetime: float = 0
    parallel_calls: bool = False
    lazy: bool = False
    """An agent gets the stored listing, and the server starts at its first request."""
    handshake: Handshake = Handshake.AUTO
    reconnects: int = 5
    """Attempts after a drop. 0 means that a dropped server stays down."""
    sampling: SamplingSettings = SamplingSettings()
    elicitation: ElicitationSettings = ElicitationSettings()
    share: bool = True
    monitor: bool = True
    hold: bool = False
    """`desktop.hold`, or else the global `mcp.desktop.hold`."""
    hold_flagged: bool = False
    """`mcp.desktop.hold_flagged`, unless the entry has a `hold` of its own."""
    ask: Selection = NOTHING
    """`desktop.ask`: the tools that need the user's consent."""
    read_only: bool = False
    reads: Selection = NOTHING
    writes: Selection = NOTHING
    """With `reads`, the user's corrections to the server's annotations."""
    roots: tuple[str, ...] = ()
    """`desktop.roots`: folders or URIs."""
    sandbox: Sandbox | None = None
    lock: Lock | None = None
    """Not from the config: the engine adds it."""

    @property
    def routed(self) -> bool:
        return bool(self.relay)

    @property
    def resources(self) -> bool:
        return all(each.resources for each in self.filters)

    @property
    def prompts(self) -> bool:
        return all(each.prompts for each in self.filters)

    def allows(self, tool: str) -> bool:
        return all(each.allows(tool) for each in self.filters)


@dataclass(frozen=True)
class AgentTools:
    """What one agent may use of one server. Unlike in `ToolFilter`, both lists apply."""

    include: Selection = ALL
    exclude: Selection = NOTHING
    resources: bool = True
    prompts: bool = True

    def allows(self, tool: str) -> bool:
        return self.include.covers(tool) and not self.exclude.covers(tool)


@dataclass(frozen=True)
class AgentRules:
    """One agent under `mcp.desktop.agents`. They only narrow what a server's settings allow."""

    typed_name: str = ""
    servers: Selection = ALL
    tools: dict[str, AgentTools] = field(default_factory=dict)
    """By server."""
    read_only: bool = False
    ask: Selection = NOTHING
    problem: Message | None = None
    """Set when they cannot be read. The agent then gets nothing."""


@dataclass(frozen=True)
class Policy:
    """`mcp.security`. A limit of 0 means none."""

    tool_whitelist: dict[str, tuple[str, ...]] = field(default_factory=dict)
    allowed_domains: tuple[str, ...] = ()
    blocked_domains: tuple[str, ...] = ()
    max_page_load_time_seconds: float = 0
    max_screenshot_size_mb: float = 0
    max_concurrent_pages: int = 0


@dataclass(frozen=True)
class ModelEndpoint:
    """An OpenAI-compatible endpoint that answers sampling requests."""

    base_url: str = ""
    api_key: str = field(default="", repr=False)
    model: str = ""


class ScreenMode(StrEnum):
    OFF = "off"
    WARN = "warn"
    GUARD = "guard"


@dataclass(frozen=True)
class Preferences:
    """Our global settings: each field is the key of that name under `mcp.desktop`."""

    hold: bool = False
    hold_flagged: bool = False
    malware_check: bool = True
    keep_running: bool = False
    record_payloads: bool = False
    bridge_approvals: bool = False
    route_new: bool = False
    screen_results: ScreenMode = ScreenMode.WARN
    vault: str = "keyring"
    """`keyring`, `file` (encrypted with a passphrase) or `memory`."""


@dataclass(frozen=True)
class ToolResolution:
    """How a host program's tool names resolve; used by the Python API and `resolve`."""

    prefix: str = "mcp"
    overrides: dict[str, str] = field(default_factory=dict)
    disabled_native_tools: tuple[str, ...] = ()
    enabled_toolsets: tuple[str, ...] = ()
    disabled_toolsets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Config:
    servers: dict[str, ServerEntry] = field(default_factory=dict)
    notes: tuple[Message, ...] = ()
    """Warnings about the file as a whole."""
    policy: Policy = field(default_factory=Policy)
    policy_problem: Message | None = None
    """Set when `mcp.security` cannot be read. Calls are then refused, not let through."""
    agents: dict[str, AgentRules] = field(default_factory=dict)
    """By `agent_key`."""
    other_agents: AgentRules | None = None
    """For every agent that `agents` lacks; set only when that section cannot be read."""
    preferences: Preferences = Preferences()
    declines_holding: bool = field(default=False, compare=False)
    """`mcp.desktop.hold_flagged` is written as false. Only the first run's offer heeds that."""
    model: ModelEndpoint = ModelEndpoint()
    resolution: ToolResolution = field(default_factory=ToolResolution)
    hermes_auto_reloads: bool = True
    """`mcp.auto_reload_on_config_change`."""
    secret_sources: tuple[str, ...] = ()
    """Those that Hermes is set to read, under `secrets`."""
    hermes: HermesVersion = UNKNOWN_HERMES
    """The release that this file was read for."""
    list_form: bool = False
    """The servers come from an `mcp.servers` list, which Hermes 0.19 does not read."""

    def rules_of(self, agent: str) -> AgentRules | None:
        return self.agents.get(agent, self.other_agents) if agent else None
