"""Writing our entry into another client's file, and taking it out again."""

import contextlib
import difflib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock
from tomlkit.exceptions import TOMLKitError

from hermes_desktop.clients import file_formats, jsonc, toml_edit, yaml_edit
from hermes_desktop.clients.entry_shapes import flat
from hermes_desktop.clients.known import ClientApp, config_path, find_client
from hermes_desktop.clients.relay_entries import runs_us
from hermes_desktop.model.codes import Code
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.platform.app_folders import THIS_PLATFORM
from hermes_desktop.platform.files import write_atomically
from hermes_desktop.platform.in_use import remove_file

_ATTEMPTS = 3
_EDITORS = {"JSON": jsonc, "TOML": toml_edit, "YAML": yaml_edit}


@dataclass(frozen=True)
class _Change:
    """What an entry is to run. With None, it is to be removed."""

    app: ClientApp
    path: Path
    name: str
    command: Sequence[str] | None
    earlier: Json | None = None
    """The whole entry, if it is being put back as it was."""

    def entry(self, old: Json | None) -> Json | None:
        """Keys that the user added to our entry stay."""
        if self.earlier is not None:
            return self.earlier
        return None if self.command is None else self.app.shape.entry(self.name, self.command, old)

    @property
    def backup(self) -> Path:
        return backup_path(self.path, self.name)


@dataclass(frozen=True)
class Plan:
    path: Path
    diff: str
    """Our entry alone, since the lines around it may hold secrets. Empty if nothing changes."""
    notes: tuple[Message, ...] = ()
    change: _Change | None = field(default=None, repr=False)
    replaces: Json | None = field(default=None, repr=False)


def plan_install(
    client: str,
    name: str,
    command: Sequence[str],
    environ: Mapping[str, str],
    platform: str = THIS_PLATFORM,
) -> Plan:
    app = find_client(client)
    return _plan(_Change(app, config_path(app, environ, platform), name, command))


def plan_uninstall(
    client: str, name: str, environ: Mapping[str, str], platform: str = THIS_PLATFORM
) -> Plan:
    app = find_client(client)
    return _plan(_Change(app, config_path(app, environ, platform), name, None))


def plan_reversal(made: Plan) -> Plan:
    """Put one entry back as it was, and keep whatever else has changed in the file since."""
    if (change := made.change) is None:
        return made
    if servers_of(change.app, change.path).get(change.name) != change.entry(made.replaces):
        title = "The entry {name} in {path} has been edited since"
        advice = "Nothing was changed. Correct it there."
        raise PanelError(say(title, advice, code=Code.UNDO, name=change.name, path=change.path))
    command = None if made.replaces is None else ()
    return _plan(replace(change, command=command, earlier=made.replaces))


def backup_path(path: Path, name: str) -> Path:
    return path.with_name(f"{path.name}.before-{quote(name, safe='')}.bak")


def servers_of(app: ClientApp, path: Path) -> Json:
    """Every entry in the app's file. Raises PanelError if that cannot be understood."""
    text = file_formats.unicode_text(file_formats.read_bytes(path) or b"", path)
    return dict(_document(app, path, text).get(app.key) or {})


def apply(plan: Plan, home: Home) -> None:
    """Make the change on the file as it is now, provided that it is still the one shown."""
    if plan.change is None:
        return
    try:
        with FileLock(home.private_folder() / "clients.lock", timeout=30):
            if any(_attempt(plan.change, plan.diff) for _ in range(_ATTEMPTS)):
                return
    except OSError as error:
        raise _unwritable(plan.path, error.strerror or "") from error
    raise changed_meanwhile(plan.change.app, plan.path)


def changed_meanwhile(app: ClientApp, path: Path) -> PanelError:
    advice = "Nothing was written. Close {client}, then try again."
    return PanelError(say("{path} changed in the meantime", advice, path=path, client=app.title))


class _File:
    """One version of the client's file; `data` is None if there is no file."""

    def __init__(self, change: _Change, data: bytes | None) -> None:
        self._change = change
        self._editor = _EDITORS[change.app.syntax]
        self._place = (change.app.key, change.name)
        self.data = data
        self._text = file_formats.unicode_text(data or b"", change.path)
        self._rest, self.entry = self._split(self._text)

    def changed(self) -> bytes:
        wanted = self._change.entry(self.entry)
        return self._without_entry() if wanted is None else self.with_entry(wanted)

    def with_entry(self, wanted: Json) -> bytes:
        text = self._text
        with contextlib.suppress(TOMLKitError, PanelError):
            if self.entry is None:
                text = self._editor.put(text, self._place, wanted)
            for key, value in wanted.items():
                if self.entry is not None and self.entry.get(key) != value:
                    text = self._editor.put(text, (*self._place, key), value)
            for key in (self.entry or {}).keys() - wanted.keys():
                text = self._editor.remove(text, (*self._place, key))
        return self._checked(text, wanted)

    def _without_entry(self) -> bytes:
        text = self._text
        with contextlib.suppress(TOMLKitError, PanelError):
            text = self._editor.remove(text, self._place)
        return self._checked(text, None)

    def _split(self, text: str) -> tuple[Json, Any]:
        """Everything else, and our entry."""
        key, name = self._place
        data = _document(self._change.app, self._change.path, text)
        servers = dict(data.get(key) or {})
        entry = servers.pop(name, None)
        return data | {key: servers}, entry

    def _checked(self, text: str, entry: Json | None) -> bytes:
        with contextlib.suppress(PanelError, UnicodeEncodeError):
            if self._split(text) == (self._rest, entry):
                return text.encode()  # Claude Desktop drops a file with a byte order mark.
        raise PanelError(
            say(
                "{path} cannot be edited without changing something else in it",
                "Nothing was written. Edit the entry {name} by hand.",
                path=self._change.path,
                name=self._change.name,
            )
        )


def _document(app: ClientApp, path: Path, text: str) -> Json:
    try:
        data = file_formats.parse(text, app.syntax).data
    except PanelError as error:
        title, advice = "{path} does not parse, so it was left alone", "Mend it first."
        raise PanelError(say(title, advice, detail=error.message.text, path=path)) from None
    if data is None and app.syntax == "YAML":
        return {}  # It is empty, or all comments.
    if not isinstance(data, dict) or not isinstance(data.get(app.key) or {}, dict):
        title = "{path} has no table of servers under {key}, so it was left alone"
        raise PanelError(say(title, "Mend it first.", path=path, key=app.key))
    return data


def _plan(change: _Change) -> Plan:
    file = _File(change, file_formats.read_bytes(change.path))
    if not (diff := _diff(change, file)):
        return Plan(change.path, "")
    file.changed()
    if file.data is not None and not os.access(change.path, os.W_OK):
        raise _unwritable(change.path, "")
    title, notes = change.app.title, []
    if not change.path.parent.is_dir():
        advice = "The file will be created all the same."
        notes.append(say("{client} does not seem to be installed", advice, client=title))
    if change.command is not None and file.data is not None and _original(change, file) is None:
        notes.append(say("A copy of the file is kept as {path}", path=change.backup))
    notes.append(say("Restart {client} for this to take effect", client=title))
    return Plan(change.path, diff, tuple(notes), change, file.entry)


def _diff(change: _Change, file: _File) -> str:
    old = file.entry
    if old is not None and not runs_us(old):
        raise PanelError(
            say(
                "The entry {name} in {path} is not one of ours, so it was left alone",
                "Rename or remove it there, or give ours another name.",
                code=Code.DUPLICATE,
                name=change.name,
                path=change.path,
            )
        )
    new = change.entry(old)
    names = (str(change.path), str(change.path))
    lines = difflib.unified_diff(_shown(change, old), _shown(change, new), *names, n=99)
    return "".join(f"@@ {change.app.key} @@\n" if each[0] == "@" else each for each in lines)


def _shown(change: _Change, entry: Json | None) -> list[str]:
    if entry is None:
        return []
    app = change.app
    masked = {k: v if app.shape.is_ours(k, v) else "[REDACTED]" for k, v in flat(entry).items()}
    if app.syntax != "JSON":
        text: str = _EDITORS[app.syntax].put("", (app.key, change.name), masked)
        return text.splitlines(keepends=True)
    lines = json.dumps({change.name: masked}, indent=2, ensure_ascii=False).splitlines(True)
    return lines[1:-1]


def _original(change: _Change, file: _File) -> _File | None:
    """The file from before our entry, if nothing else has changed since."""
    if file.entry is not None and change.app.shape.is_bare(file.entry):
        with contextlib.suppress(PanelError):
            earlier = _File(change, file_formats.read_bytes(change.backup))
            if earlier.entry is None and earlier.with_entry(file.entry) == file.data:
                return earlier
    return None


def _attempt(change: _Change, shown: str) -> bool:
    file = _File(change, file_formats.read_bytes(change.path))
    if (diff := _diff(change, file)) != shown:
        return not diff
    original = _original(change, file)
    if change.command is None and original:
        if restored := _write(change.path, file.data, original.data):
            remove_file(change.backup)
        return restored
    data = file.changed()
    if original is None:
        remove_file(change.backup)  # A new file is private, whatever the old one was.
        if file.data is not None:
            write_atomically(change.backup, file.data)
    return _write(change.path, file.data, data)


def _write(path: Path, before: bytes | None, after: bytes | None) -> bool:
    def unchanged() -> bool:
        return file_formats.read_bytes(path) == before

    if after is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        return write_atomically(path, after, still_wanted=unchanged)
    if still := unchanged():
        remove_file(path.resolve())
    return still


def _unwritable(path: Path, detail: str) -> PanelError:
    advice = "Check the disk's space and the file's permissions."
    return PanelError(say("{path} cannot be written", advice, detail=detail, path=path))
