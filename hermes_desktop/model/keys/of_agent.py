"""The keys of an agent's rules."""

from hermes_desktop.model.keys.key import Key, Kind, Section
from hermes_desktop.model.messages import say

ON_ALL_SERVERS = Section(
    say("On all servers"),
    (
        Key(
            "servers",
            Kind.NAMES,
            say(
                "Servers that it gets",
                "Names or patterns. An item that starts with ! is an exception.",
            ),
            say("All"),
        ),
        Key(
            "read_only",
            Kind.FLAG,
            say("Read-only", "It gets no tool that writes."),
            "false",
        ),
        Key(
            "ask",
            Kind.NAMES,
            say(
                "Ask before these tools",
                "Each call waits for your yes. Give names, patterns, or the word writes.",
            ),
            say("None"),
        ),
    ),
)
ON_ONE_SERVER = Section(
    say("On one server"),
    (
        Key(
            "include",
            Kind.NAMES,
            say("Only these tools", "Names, or patterns such as get_*."),
            say("All"),
        ),
        Key(
            "exclude",
            Kind.NAMES,
            say("All tools but these", "These are taken away, even if the list above has them."),
            say("None"),
        ),
        Key(
            "resources",
            Kind.FLAG,
            say("Offer resources", "Lets it list and read the server's resources."),
            "true",
        ),
        Key(
            "prompts",
            Kind.FLAG,
            say("Offer prompts", "Lets it list and fetch the server's prompts."),
            "true",
        ),
    ),
)
