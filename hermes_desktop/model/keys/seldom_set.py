"""The keys of a server's entry that few people need."""

from hermes_desktop.model.keys.key import Key, Kind, Section, Side
from hermes_desktop.model.messages import say

REQUESTS = Section(
    say(
        "Sampling and questions",
        "A server may ask a model for text, which is called sampling. It may also ask you "
        "a question.",
    ),
    (
        Key(
            "sampling.enabled",
            Kind.FLAG,
            say("Allow sampling", "Lets the server ask your model for text."),
            "true",
        ),
        Key(
            "sampling.model",
            Kind.TEXT,
            say("Sampling model", "The model that answers, whichever the server asks for."),
        ),
        Key(
            "sampling.allowed_models",
            Kind.NAMES,
            say("Allowed models", "A request for any other model is refused."),
            say("Any"),
        ),
        Key(
            "sampling.max_tokens_cap",
            Kind.NUMBER,
            say("Tokens in one answer", "The longest answer that the server can get."),
            "4096",
        ),
        Key(
            "sampling.max_rpm",
            Kind.NUMBER,
            say("Requests a minute", "More sampling requests than this are refused."),
            "10",
        ),
        Key(
            "sampling.max_tool_rounds",
            Kind.NUMBER,
            say("Tool rounds", "How many times in a row the model may answer with tool calls."),
            "5",
        ),
        Key(
            "sampling.timeout",
            Kind.NUMBER,
            say("Sampling timeout, seconds", "How long the model may take."),
            "30",
        ),
        Key(
            "sampling.log_level",
            Kind.CHOICE,
            say("Sampling log", "With warning, only refused requests are logged."),
            "info",
            choices=("debug", "info", "warning"),
        ),
        Key(
            "elicitation.enabled",
            Kind.FLAG,
            say("Allow questions", "Lets the server ask you to fill in a form."),
            "true",
        ),
        Key(
            "elicitation.timeout",
            Kind.NUMBER,
            say("Question timeout, seconds", "How long a question waits for you."),
            "300",
        ),
    ),
)
HERMES = Section(
    say(
        "For Hermes alone",
        "Hermes acts on these itself, and other agents are not bound by them. All but the "
        "last need a Hermes newer than 0.19.",
    ),
    (
        Key(
            "trust",
            Kind.CHOICE,
            say(
                "Trust",
                "With untrusted, Hermes asks before each tool that is not marked as read-only.",
            ),
            "full",
            choices=("full", "untrusted"),
        ),
        Key(
            "tool_costs",
            Kind.COST,
            say(
                "Tool costs", "What one call of a tool costs: a number, or the least and the most."
            ),
            table=(say("Tool", "Add a tool"), say("Cost")),
        ),
        Key(
            "spend_limit",
            Kind.NUMBER,
            say(
                "Spending limit",
                "Hermes asks before one chat spends more on this server. 0 means no limit.",
            ),
            "0",
        ),
        Key(
            "cost_unit",
            Kind.TEXT,
            say("Unit of cost", "The word that Hermes shows after a cost."),
            "credits",
        ),
        Key(
            "events",
            Kind.FLAG,
            say("Event tools", "Adds three tools that subscribe to the server's webhooks."),
            "false",
        ),
        Key(
            "lazy_ignore_ttl",
            Kind.FLAG,
            say(
                "Keep an expired tool list",
                "For a server that starts on first use. The panel's own list never expires.",
            ),
            "false",
        ),
        Key(
            "skip_preflight",
            Kind.FLAG,
            say(
                "Skip the preflight",
                "Hermes does not probe the address before it connects. The panel never does.",
            ),
            "false",
            side=Side.REMOTE,
        ),
    ),
)
SPELLINGS = Section(
    say(
        "Notes and other spellings",
        "Entries from other apps may have these. Where two keys mean the same, the usual one wins.",
    ),
    (
        Key(
            "description", Kind.TEXT, say("Description", "A note for yourself. Nothing acts on it.")
        ),
        Key("tags", Kind.NAMES, say("Tags", "Labels for yourself. Nothing acts on them.")),
        Key(
            "disabled",
            Kind.FLAG,
            say("Switched off", "The opposite of enabled."),
            "false",
            needs_routing=True,
        ),
        Key("type", Kind.TEXT, say("Type", "Another spelling of transport."), needs_routing=True),
        Key(
            "auto_restart",
            Kind.FLAG,
            say(
                "Restart by itself",
                "Switched off, it leaves no reconnect attempts, whatever their number.",
            ),
            "true",
            needs_routing=True,
        ),
        Key(
            "reconnect_on_failure",
            Kind.FLAG,
            say(
                "Reconnect on failure",
                "Switched off, it leaves no reconnect attempts, whatever their number.",
            ),
            "true",
            needs_routing=True,
        ),
        Key(
            "health_check_interval_seconds",
            Kind.NUMBER,
            say(
                "Health check interval (other spelling)", "Another spelling of keepalive_interval."
            ),
            needs_routing=True,
        ),
        Key(
            "lifecycle.idle_timeout_seconds",
            Kind.NUMBER,
            say("Idle timeout (lifecycle)", "Another spelling of idle_timeout_seconds."),
        ),
        Key(
            "lifecycle.max_lifetime_seconds",
            Kind.NUMBER,
            say("Longest life (lifecycle)", "Another spelling of max_lifetime_seconds."),
        ),
        Key(
            "tls.verify",
            Kind.TEXT,
            say("Check the certificate (other spelling)", "Another spelling of ssl_verify."),
            "true",
            or_flag=say("With this CA file"),
            side=Side.REMOTE,
            needs_routing=True,
        ),
        Key(
            "tls.cert_path",
            Kind.TEXT,
            say(
                "CA file (other spelling)",
                "The file of the authority that signed the server's certificate.",
            ),
            side=Side.REMOTE,
            needs_routing=True,
        ),
        Key(
            "tls.client_cert",
            Kind.TEXT,
            say("Client certificate (other spelling)", "Another spelling of client_cert."),
            side=Side.REMOTE,
            needs_routing=True,
        ),
        Key(
            "tls.client_key",
            Kind.TEXT,
            say("Client key (other spelling)", "Another spelling of client_key."),
            side=Side.REMOTE,
            needs_routing=True,
        ),
    ),
)
