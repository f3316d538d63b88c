"""Launch step: checking a remote server's URL and headers once they are expanded."""

from urllib.parse import urlsplit

from hermes_desktop.connection.contracts import Halt
from hermes_desktop.engine.launch.plan import Plan
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import say
from hermes_desktop.model.views import State


async def check_address(plan: Plan) -> Plan:
    if not _is_usable(plan.launch.url):
        title = "The URL is not valid once expanded"
        advice = "Check the variables and secrets that it refers to."
        raise Halt(say(title, advice, code=Code.ENTRY), State.INVALID)
    for name, value in plan.launch.headers.items():
        if not (value.isascii() and value.isprintable() and value == value.strip()):
            title = "The header {name} has a line break, an odd letter or a space at its end"
            advice = "Check the variable or secret that it refers to."
            raise Halt(say(title, advice, code=Code.ENTRY, name=name))
    return plan


def _is_usable(url: str) -> bool:
    try:
        parts = urlsplit(url)
        web = parts.scheme in ("http", "https", "ws", "wss")
        return web and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
