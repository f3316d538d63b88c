"""What protects a server from its own faults and from others, and what to add next."""

from enum import StrEnum

from hermes_desktop.model.settings import Transport
from hermes_desktop.model.views import SecretPlace, ServerView


class Guard(StrEnum):
    """In the order in which they are best added: the others need routing."""

    ROUTED = "routed"
    KEYRING = "keyring"
    HELD = "held"
    LOCKED = "locked"
    CONFINED = "confined"


class Cover(StrEnum):
    ON = "on"
    PARTLY = "partly"
    """Flagged tools are held, but new and changed ones are not."""
    VARIABLE = "variable"
    """A secret is out of the config, but in `.env` or the environment and not in the keyring."""
    OFF = "off"
    BYPASSED = "bypassed"
    """It is set, but Hermes reaches the server directly."""
    NOT_APPLICABLE = "not_applicable"


def protection(server: ServerView) -> dict[Guard, Cover]:
    def cover(on: object, otherwise: Cover = Cover.OFF) -> Cover:
        return (Cover.ON if server.routed else Cover.BYPASSED) if on else otherwise

    def unless(pointless: object) -> Cover:
        return Cover.NOT_APPLICABLE if pointless else Cover.OFF

    partly = Cover.PARTLY if server.hold_flagged and server.routed else Cover.OFF
    outside = (
        Cover.VARIABLE if server.secrets is SecretPlace.VARIABLE else unless(not server.secrets)
    )
    return {
        Guard.ROUTED: cover(server.routed),
        Guard.KEYRING: cover(server.secrets is SecretPlace.VAULT, outside),
        Guard.HELD: cover(server.hold, partly),
        Guard.LOCKED: cover(server.lock.version, unless(server.lock.refusal)),
        Guard.CONFINED: cover(server.confined, unless(server.transport is not Transport.STDIO)),
    }


def next_guard(server: ServerView) -> Guard | None:
    covers = protection(server).items()
    return next((guard for guard, cover in covers if cover in (Cover.OFF, Cover.PARTLY)), None)
