"""Sending plain text through the installed `hermes send`."""

import asyncio
import contextlib
import json
import os
import re
import shutil
import sys
from pathlib import Path

from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.platform.commands import THIS_SYSTEM
from hermes_desktop.platform.processes import creation_flags
from hermes_desktop.vault.redaction import Redactor

_SECONDS = 120
_WORD_JOINER = "\u2060"
# Hermes drops its [[directives]] from a text, which could join the two halves of a tag.
_COMMANDS = re.compile(
    r"(?<=MEDIA)(?=:)|(?i:(?<=media)(?=:\s*(?:[^\w\s]|\w:)))"
    r"|(?<=\[)(?=\[(?:as_document|audio_as_voice))"
)


def as_plain_text(message: str) -> str:
    """Break each tag that Hermes would obey, with a character that does not show."""
    return _COMMANDS.sub(_WORD_JOINER, message)


async def send(home: Home, target: str, message: str) -> Json:
    if not target.strip() or not message.strip():
        raise PanelError(say("Both a target and a message are required"))
    if "\0" in target:
        raise PanelError(say("That is not a target", "Take one from channels_list."))
    # Without this, Hermes would follow active_profile away from the home that we read.
    pinned = ["-p", "default"] if home.root == home.path else []
    command = [_find_hermes(home), *pinned, "send", f"--to={target}", "--json", "--file", "-"]
    try:
        output, complaint = await _run(home, command, as_plain_text(message))
    except TimeoutError:
        advice = "The message may have been sent. Check before you send it again."
        raise PanelError(say("Hermes did not finish sending in time", advice)) from None
    except OSError as error:
        advice = "Check that it runs in a terminal."
        raise PanelError(
            say("{program} could not be started", advice, detail=str(error), program=command[0])
        ) from error
    for start in re.finditer(r"^\{", output, re.MULTILINE):
        with contextlib.suppress(ValueError):
            return dict(json.JSONDecoder().raw_decode(output, start.start())[0])
    advice = "Check that `hermes send --help` works; older releases lack it."
    detail = Redactor()((complaint or output).strip())[-500:]
    raise PanelError(say("Hermes did not confirm the message", advice, detail=detail))


async def _run(home: Home, command: list[str], body: str) -> tuple[str, str]:
    pipe = asyncio.subprocess.PIPE
    environ = {**os.environ, "HERMES_HOME": str(home.path), "PYTHONIOENCODING": "utf-8"}
    process = await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, stderr=pipe, env=environ, creationflags=creation_flags()
    )
    try:
        async with asyncio.timeout(_SECONDS):
            output, complaint = await process.communicate(body.encode(errors="replace"))
    finally:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
    return output.decode(errors="replace"), complaint.decode(errors="replace")


def _find_hermes(home: Home) -> str:
    """Desktop clients start us with a short PATH, so the usual places are tried too."""
    # On Windows a .cmd or .bat would run through a shell, so only the .exe will do.
    name = f"hermes{THIS_SYSTEM.native_suffix}"
    usual = (
        Path.home() / ".local" / "bin",
        home.root / "hermes-agent" / "venv" / THIS_SYSTEM.venv_scripts,
        Path(sys.executable).parent,
        *("/opt/homebrew/bin", "/usr/local/bin"),
    )
    if found := shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(str, usual))):
        return found
    raise PanelError(
        say(
            "Sending needs Hermes Agent, and its `hermes` command was not found",
            "Install hermes-agent, or add its folder to PATH in this server's entry.",
        )
    )
