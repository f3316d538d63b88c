"""What every place that keeps secrets offers, and how it fails."""

from typing import Protocol

from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.views import VaultState


class VaultError(PanelError):
    """The vault as a whole cannot be used."""

    def __init__(self, message: Message, state: VaultState) -> None:
        super().__init__(message)
        self.state = state


class Items(Protocol):
    """Named texts. Every method blocks, and may raise VaultError."""

    def get(self, name: str) -> str | None: ...

    def set(self, name: str, value: str) -> None: ...

    def delete(self, name: str) -> None:
        """A name that is not there is no error."""


class Backend(Items, Protocol):
    def open(self, *, prompt: bool) -> None:
        """Get ready. With `prompt`, the system may ask the user, which can take for ever."""


class MemoryBackend:
    def __init__(self) -> None:
        self._items: dict[str, str] = {}

    def open(self, *, prompt: bool) -> None:
        pass

    def get(self, name: str) -> str | None:
        return self._items.get(name)

    def set(self, name: str, value: str) -> None:
        self._items[name] = value

    def delete(self, name: str) -> None:
        self._items.pop(name, None)


def keyring_locked(detail: str = "") -> VaultError:
    message = say(
        "The keyring is locked",
        "Unlock it, then use Unlock here or run `hermes-desktop secret unlock`.",
        code=Code.VAULT,
        detail=detail,
    )
    return VaultError(message, VaultState.LOCKED)


def keyring_missing(detail: str = "") -> VaultError:
    message = say(
        "No keyring was found",
        "Start one and run `hermes-desktop secret unlock`, or keep secrets in an encrypted file "
        "with `hermes-desktop secret unlock --file`.",
        code=Code.VAULT,
        detail=detail,
    )
    return VaultError(message, VaultState.MISSING)
