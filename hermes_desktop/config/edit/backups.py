"""The texts before and after each edit, newest last, for undo."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from hermes_desktop.model.encoding import Encoding
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError
from hermes_desktop.platform.files import JsonStore
from hermes_desktop.platform.in_use import remove_file

KEPT = 50
_FORMAT = 1


@dataclass(frozen=True)
class Backup:
    path: Path
    label: Message
    before: str
    after: str
    encoding: Encoding | None
    """That of the file at the time. Backups of earlier versions lack it."""

    def save(self) -> None:
        data = asdict(self)
        del data["path"]
        JsonStore(self.path, _FORMAT).save(data)

    def discard(self) -> None:
        remove_file(self.path)

    def rewritten(self, rewrite: Callable[[str], str]) -> "Backup | None":
        """None if the rewrite cannot handle it, or leaves nothing to undo."""
        try:
            backup = replace(self, before=rewrite(self.before), after=rewrite(self.after))
        except PanelError:
            return None
        return backup if backup.before != backup.after else None


class Backups:
    def __init__(self, home: Home) -> None:
        self._folder = home.data / "backups"

    def latest(self) -> Backup | None:
        return next(filter(None, map(_read, reversed(self._paths()))), None)

    def next_path(self) -> Path:
        paths = self._paths()
        return self._folder / f"{int(paths[-1].stem) + 1 if paths else 1:08d}.json"

    def trim(self) -> None:
        for path in self._paths()[:-KEPT]:
            remove_file(path)

    def rewrite(self, rewrite: Callable[[str], str], spared: Path | None) -> None:
        """Whatever cannot be rewritten is deleted, so that no old text stays behind."""
        for path in self._paths():
            if path == spared:
                continue
            try:
                backup = _read(path)
                if backup and (backup := backup.rewritten(rewrite)):
                    backup.save()
                    continue
            except (PanelError, OSError):
                pass
            remove_file(path)
        for leftover in (*self._folder.glob("*.damaged"), *self._folder.glob(".*.json.*")):
            remove_file(leftover)

    def _paths(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]" * 8 + ".json"))


def _read(path: Path) -> Backup | None:
    data = JsonStore(path, _FORMAT).load()
    try:
        encoding = Encoding(**data["encoding"]) if data.get("encoding") else None
        return Backup(path, Message(**data["label"]), data["before"], data["after"], encoding)
    except (KeyError, TypeError):
        return None
