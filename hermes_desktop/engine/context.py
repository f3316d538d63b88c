"""What all servers of one engine share."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from hermes_desktop.connection.process.reaper import Reaper
from hermes_desktop.engine.auth.logins import Logins
from hermes_desktop.engine.calls.history import History
from hermes_desktop.engine.calls.questions import Questions
from hermes_desktop.engine.launch.variables import Variables
from hermes_desktop.engine.secrets.store import Secrets
from hermes_desktop.engine.tools.names import Names
from hermes_desktop.guard.osv import MalwareCheck
from hermes_desktop.guard.pins import Pins
from hermes_desktop.model.changes import Changes
from hermes_desktop.model.home import Home
from hermes_desktop.model.settings import Config
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.model.timing import Timing
from hermes_desktop.vault.redaction import Redactor

if TYPE_CHECKING:
    from hermes_desktop.engine.servers.server import Server

Tracer = Callable[[str, str, str, Any], None]
"""Given the server, the kind of message, its method and its body."""


class Context:
    def __init__(self, home: Home, environ: Mapping[str, str], timing: Timing) -> None:
        self.home = home
        self.timing = timing
        self.config = Config()
        self.tasks = Tasks()
        self.changes = Changes()
        self.redact = Redactor()
        self.variables = Variables(home, environ)
        self.reaper = Reaper()
        self.names = Names()
        self.pins = Pins(home)
        self.malware = MalwareCheck(home)
        self.history = History(home)
        self.questions = Questions(self.changes)
        self.servers: Callable[[], Iterable[Server]] = tuple
        self.secrets = Secrets(self)
        self.logins = Logins(self)
        self.tracers: list[Tracer] = []
        self.pages_loading = 0
        """Calls in flight that carry a URL."""
