"""The keys that belong to no one server or agent."""

from hermes_desktop.model.keys.key import Key, Kind, Section
from hermes_desktop.model.messages import say
from hermes_desktop.model.settings import VAULTS

SERVICE = Section(
    say("Service"),
    (
        Key(
            "mcp.desktop.route_new",
            Kind.FLAG,
            say(
                "Route new servers",
                "A server that you add here is routed. For one added elsewhere, you are asked.",
            ),
            "false",
        ),
        Key(
            "mcp.desktop.keep_running",
            Kind.FLAG,
            say(
                "Keep the service running",
                "Otherwise it ends ten minutes after the last window, command or agent has left.",
            ),
            "false",
        ),
        Key(
            "mcp.desktop.bridge_approvals",
            Kind.FLAG,
            say(
                "Answer approvals through the bridge",
                "An app that uses the bridge may then consent to calls in your place.",
            ),
            "false",
        ),
        Key(
            "mcp.desktop.record_payloads",
            Kind.FLAG,
            say("Keep arguments and results", "They are kept in the Hermes home, secrets masked."),
            "false",
        ),
    ),
)
GUARDS = Section(
    say("Guards"),
    (
        Key(
            "mcp.desktop.hold",
            Kind.FLAG,
            say(
                "Hold changes on all servers",
                "New, changed and flagged tools are hidden from agents until you approve them.",
            ),
            "false",
        ),
        Key(
            "mcp.desktop.hold_flagged",
            Kind.FLAG,
            say(
                "Hold flagged tools",
                "A tool with suspicious text is hidden from agents until you approve it.",
            ),
            "false",
        ),
        Key(
            "mcp.desktop.malware_check",
            Kind.FLAG,
            say(
                "Check packages for malware",
                "Before npx, uvx or pipx starts a package, its name and version are sent to OSV.",
            ),
            "true",
        ),
        Key(
            "mcp.desktop.screen_results",
            Kind.CHOICE,
            say(
                "Screen what tools return",
                "Looks in each result for orders that are aimed at the model.",
            ),
            "warn",
            choices=("off", "warn", "guard"),
        ),
    ),
)
SAMPLING = Section(
    say(
        "Sampling",
        "An OpenAI-compatible endpoint that answers servers which ask for a model. Left "
        "empty, Hermes' own base_url is used. The key goes to the keyring.",
    ),
    (
        Key(
            "mcp.desktop.model.base_url",
            Kind.TEXT,
            say("Base URL", "Its address, such as http://127.0.0.1:8080/v1."),
            say("As in Hermes"),
        ),
        Key(
            "mcp.desktop.model.model",
            Kind.TEXT,
            say("Model", "The name of the model that answers."),
            say("As in Hermes"),
        ),
        Key(
            "mcp.desktop.model.api_key",
            Kind.SECRET,
            say("API key", "It is removed when the address moves to another host."),
        ),
    ),
)
POLICY = Section(
    say("Call policy", "It applies at once to every call that passes through Hermes Desktop."),
    (
        Key(
            "mcp.security.url_filters.allowed_domains",
            Kind.NAMES,
            say(
                "Allowed domains",
                "Every URL in a call must lead to one of these, such as example.com or "
                "*.example.org.",
            ),
            say("Any"),
        ),
        Key(
            "mcp.security.url_filters.blocked_domains",
            Kind.NAMES,
            say(
                "Blocked domains",
                "A call with a URL that leads to one of these is refused. Blocked wins.",
            ),
            say("None"),
        ),
        Key(
            "mcp.security.resource_limits.max_page_load_time_seconds",
            Kind.NUMBER,
            say(
                "Page load, seconds",
                "How long a call that carries a URL may take. 0 means no limit.",
            ),
            "0",
        ),
        Key(
            "mcp.security.resource_limits.max_screenshot_size_mb",
            Kind.NUMBER,
            say("Image size, MB", "A larger image in a result is refused. 0 means no limit."),
            "0",
        ),
        Key(
            "mcp.security.resource_limits.max_concurrent_pages",
            Kind.NUMBER,
            say(
                "Pages at once",
                "How many calls that carry a URL may run together. 0 means no limit.",
            ),
            "0",
        ),
        Key(
            "mcp.security.tool_whitelist",
            Kind.NAMES,
            say("Tool whitelist", "A server listed here may run only the tools named beside it."),
            table=(say("Server", "Add a server"), say("Tools, with commas")),
        ),
    ),
)
_GENERAL = Section(
    say("Secrets and Hermes"),
    (
        Key(
            "mcp.desktop.vault",
            Kind.CHOICE,
            say(
                "Where secrets are kept",
                "The system's keyring, an encrypted file, or memory alone. Stored secrets do not "
                "move.",
            ),
            "keyring",
            choices=VAULTS,
        ),
        Key(
            "mcp.auto_reload_on_config_change",
            Kind.FLAG,
            say("Hermes reloads after each edit", "An open chat then reconnects all its servers."),
            "true",
        ),
        Key(
            "timeouts.mcp.tool_call",
            Kind.NUMBER,
            say(
                "Usual call timeout, seconds",
                "For each server that has no call timeout of its own.",
            ),
            say("120, or 300 if routed"),
        ),
        Key(
            "mcp.desktop.model.default",
            Kind.TEXT,
            say(
                "Model (other spelling)",
                "Hermes' spelling of the sampling model's name. It wins over the other.",
            ),
        ),
    ),
)
_LIST_FORM = Section(
    say(
        "Servers listed under mcp.servers",
        "Some configs hold their servers in a list under mcp.servers, and not under mcp_servers. "
        "These settings apply only to those.",
    ),
    (
        Key(
            "mcp.enabled",
            Kind.FLAG,
            say("Listed servers are on", "Switched off, none of them starts."),
            "true",
        ),
        Key(
            "mcp.connection_timeout_seconds",
            Kind.NUMBER,
            say(
                "Their connect timeout, seconds",
                "For each one that has no connect timeout of its own.",
            ),
            "60",
        ),
    ),
)
_PYTHON = Section(
    say(
        "Python API", "These decide which tool a name means in a program that uses the Python API."
    ),
    (
        Key(
            "mcp.tool_prefix",
            Kind.TEXT,
            say("Tool prefix", "The first part of each MCP tool's full name."),
            "mcp",
        ),
        Key(
            "tool_resolution.overrides",
            Kind.TEXT,
            say("Overrides", "Makes a name mean the tool beside it."),
            table=(say("Name", "Add a row"), say("Tool")),
        ),
        Key(
            "tool_resolution.disabled_native_tools",
            Kind.NAMES,
            say(
                "Native tools that are off",
                "The program's own tools that give way to an MCP tool of the same name.",
            ),
            say("None"),
        ),
        Key(
            "tools.enabled",
            Kind.NAMES,
            say("Only these toolsets", "Only their tools are registered."),
            say("All"),
        ),
        Key(
            "tools.disabled",
            Kind.NAMES,
            say("All toolsets but these", "Their tools are not registered."),
            say("None"),
        ),
    ),
)

FURTHER = (POLICY, _GENERAL, _LIST_FORM, _PYTHON)
GLOBAL_SECTIONS = (SERVICE, GUARDS, SAMPLING, *FURTHER)
