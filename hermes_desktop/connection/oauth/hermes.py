"""Hermes' own token files, and the Hermes processes that may still be using them."""

import base64
import contextlib
import itertools
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json
from hermes_desktop.platform.in_use import remove_file
from hermes_desktop.platform.launchers import only_launches

_PROGRAM = re.compile(r"hermes(-agent|-acp)?(\.exe|-script\.py)?", re.IGNORECASE)
_PYTHON = re.compile(r"python[\d.]*w?(\.exe)?", re.IGNORECASE)
_MODULE = re.compile(r"(^|[/\\])(hermes_cli|tui_gateway|acp_adapter|gateway[./\\]run|run_agent)\b")
_BOOTSTRAP = re.compile(r"\bimport\b[^\n;]*\bhermes_bootstrap\b")
_ENTRY_POINT = re.compile(r"hermes_cli\.main|acp_adapter\.entry")
_NO_CHAT = ("--run-module", "--print-runtime-command")


@dataclass(frozen=True)
class HermesGrant:
    tokens: Json = field(repr=False)
    client: Json = field(repr=False)
    issuer: str
    written_at: float

    @property
    def access_token(self) -> str:
        return str(self.tokens["access_token"])


class TokenFiles:
    def __init__(self, home: Home, server: str) -> None:
        self.stem = re.sub(r"[^\w-]", "_", server).strip("_")[:128] or "default"
        self.path, self._client, self._metadata = (
            home.path / "mcp-tokens" / f"{self.stem}{ending}"
            for ending in (".json", ".client.json", ".meta.json")
        )

    def read(self) -> HermesGrant | None:
        tokens = _object(self.path)
        if not isinstance(tokens.get("access_token"), str):
            return None
        try:
            written_at = self.path.stat().st_mtime
        except OSError:
            return None
        issuer = str(_object(self._metadata).get("issuer") or tokens.get("hermes_issuer") or "")
        return HermesGrant(tokens, _object(self._client), issuer, written_at)

    def delete(self) -> None:
        # The tokens go last: while they are there, an interrupted takeover is taken up again.
        for path in (self._metadata, self._client, self.path):
            remove_file(path)


def _object(path: Path) -> Json:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def holders(home: Home, server: str, routed_at: float) -> list[int]:
    """The Hermes processes of this home that may still reach `server` by themselves.

    One that started after the routing does not, nor one that has since started our relay for it.
    """
    hermes: dict[int, psutil.Process] = {}
    relays = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            words = process.cmdline()
            if _is_hermes(words):
                hermes[process.pid] = process
            elif ("connect", server) in itertools.pairwise(words):
                relays += [process] if str(home.path) in words else []
    for process in list(hermes.values()):
        with contextlib.suppress(psutil.Error):
            if (parent := hermes.get(process.ppid())) and only_launches(
                parent.cmdline(), process.cmdline()
            ):
                del hermes[parent.pid]
    for relay in relays:
        with contextlib.suppress(psutil.Error):
            nearest = next((each for each in relay.parents() if _is_hermes(each.cmdline())), None)
            hermes.pop(nearest.pid if nearest else 0, None)
    return [pid for pid, process in hermes.items() if _may_hold(process, home, routed_at)]


def _is_hermes(words: Sequence[str]) -> bool:
    if not words:
        return False
    if _PROGRAM.fullmatch(os.path.basename(words[0])):
        return True
    if _PYTHON.fullmatch(os.path.basename(words[0])) and "-c" in words[1:-1]:
        code, *arguments = words[words.index("-c") + 1 :]
        if _starts_hermes(code):
            return not arguments or arguments[0] not in _NO_CHAT
    program = next((word for word in words[1:] if not word.startswith("-")), "")
    return bool(_PYTHON.fullmatch(os.path.basename(words[0]))) and bool(
        _PROGRAM.fullmatch(os.path.basename(program)) or _MODULE.search(program)
    )


def _starts_hermes(code: str) -> bool:
    """Late source installs run their launcher with `python -c`, on Windows as base64."""
    for encoded in re.findall(r"[A-Za-z0-9+/]{40,}={0,2}", code):
        with contextlib.suppress(ValueError):
            code += "\n" + base64.b64decode(encoded).decode()
    return bool(_BOOTSTRAP.search(code) and _ENTRY_POINT.search(code))


def _may_hold(process: psutil.Process, home: Home, routed_at: float) -> bool:
    """In doubt, it does: waiting costs little, and a second refresh costs the grant."""
    try:
        if process.username() != psutil.Process().username() or process.create_time() > routed_at:
            return False
        return _may_use(home, process.environ(), process.cmdline())
    except psutil.AccessDenied:
        return True
    except psutil.Error:
        return False


def _may_use(home: Home, environ: dict[str, str], words: Sequence[str]) -> bool:
    if given := environ.get("HERMES_HOME", "").strip():
        theirs = Home(given)
    elif local := environ.get("LOCALAPPDATA"):
        theirs = Home(Path(local, "hermes"))
    elif account := environ.get("HOME"):
        theirs = Home(Path(account, ".hermes"))
    else:
        return True
    if os.path.realpath(theirs.root) != os.path.realpath(home.root):
        return bool(given) and not os.path.isabs(os.path.expanduser(given))
    # One gateway can serve several profiles, and a retitled process hides its arguments.
    if "gateway" in words or ([*filter(None, words)] == ["hermes"]):
        return True
    if named := re.search(r"\0(?:-p\0|--profile[\0=])([^\0]+)", "\0".join(words)):
        return named[1] == home.profile
    # Without a profile of its own, it took whichever was active when it started.
    return theirs.profile in ("default", home.profile)
