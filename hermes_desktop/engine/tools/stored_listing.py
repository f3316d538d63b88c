"""A server's last listing, kept between runs, so that a cold start can list its tools."""

import hashlib
import logging
from dataclasses import dataclass, field, fields

import msgspec

from hermes_desktop.engine.servers.inventory import Findings
from hermes_desktop.model.file_names import file_stem
from hermes_desktop.model.home import Home
from hermes_desktop.model.listing import Listing
from hermes_desktop.model.messages import Message, PanelError
from hermes_desktop.model.settings import Launch, OAuthSettings
from hermes_desktop.model.views import WarningView
from hermes_desktop.platform.files import JsonStore

_FORMAT = 1
_ALWAYS_COUNTED = {
    Launch: "transport command args env cwd url headers tls oauth",
    OAuthSettings: "required client_id client_secret scope client_name redirect_host "
    "redirect_port redirect_uri client_metadata_url timeout",
}
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class StoredListing:
    launch: str = ""
    """The `fingerprint` of the launch that gave this listing."""
    scanned_by: str = ""
    """The `scanner_version` that made `findings`."""
    catalogue: Listing | None = None
    """The listing, under its name in the file."""
    findings: Findings = field(default_factory=dict)
    changes: tuple[WarningView, ...] = ()
    """Changes to the tool list that the user has not yet reviewed."""
    declaring: dict[str, "StoredListing"] = field(default_factory=dict)
    """Those of processes that were told of extensions, by what was declared."""


class ListingFile:
    def __init__(self, home: Home, server: str) -> None:
        self._store = JsonStore(home.data / "servers" / f"{file_stem(server)}.json", _FORMAT)
        self.too_new: Message | None = None
        """Set if a newer release wrote the file, which is then left alone."""

    def load(self) -> StoredListing:
        try:
            return msgspec.convert(self._store.load(), StoredListing)
        except PanelError as error:
            self.too_new = error.message
        except (msgspec.ValidationError, OSError):
            pass
        return StoredListing()

    def save(self, stored: StoredListing) -> None:
        if self.too_new:
            return
        try:
            self._store.save(msgspec.to_builtins(stored))
        except OSError as error:
            logger.warning("%s could not be saved: %s", self._store.path, error)


def fingerprint(launch: Launch) -> str:
    return hashlib.sha256(msgspec.json.encode(_counted(launch), order="sorted")).hexdigest()[:16]


def _counted(settings: Launch | OAuthSettings) -> dict[str, object]:
    """Any other field counts only once it is set, so that adding one changes no stored digest."""
    usual, always = type(settings)(), _ALWAYS_COUNTED[type(settings)].split()
    values = {each.name: getattr(settings, each.name) for each in fields(settings)}
    return {
        name: _counted(value) if isinstance(value, OAuthSettings) else value
        for name, value in values.items()
        if name in always or value != getattr(usual, name)
    }
