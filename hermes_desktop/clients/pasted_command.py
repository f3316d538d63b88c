"""Pasted command lines: a server's own, another client's `mcp add`, or a bare URL."""

import contextlib
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace

from hermes_desktop.clients import file_formats
from hermes_desktop.clients.find_servers import Found, find_servers
from hermes_desktop.clients.placeholders import Origin
from hermes_desktop.clients.server_names import RUNNERS, guess_name
from hermes_desktop.clients.substitutions import without_substitutions
from hermes_desktop.model.addresses import is_meant_as_address
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.platform.app_folders import app_folders
from hermes_desktop.platform.commands import split_command_line

_URL = re.compile(r"(?i)(https?|wss?)://\S+")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=.*", re.DOTALL)
_SHELL = re.compile(
    r"""(?P<literal> '[^']*' ) | (?P<quoted> "(?:[^"\\]|\\.)*" ) | \\.
      | (?P<comment> (?<!\S) \#[^\n]* ) | (?P<placeholder> <[A-Za-z][\w -]*\w> )
      | (?P<end> \n | && | ;(?!\S) ) | (?P<operator> \| | (?<!\S) \d?[<>&] )
      | (?P<variable> \$\w+ )""",
    re.VERBOSE | re.DOTALL,
)
_PREPARES = re.compile(
    r"(sudo )?(cd|git|brew|apt(-get)?|curl|mkdir|source|\S+ (tool |pip |-m pip )?(install|i|add)"
    r"|docker (pull|build)|npm run build)( |$)"
)
_END = "\0"
_FOR_THE_CLIENT = ("--workspace", "--global", "--no-oauth")
_OPTIONS = {
    "-t": "type",
    "--transport": "type",
    "--type": "type",
    "--url": "url",
    "--command": "command",
    "--auth": "auth",
    "--connect-timeout": "startup_timeout_sec",
    "--timeout": "timeout",
    "--bearer-token-env-var": "bearer_token_env_var",
    "--description": "description",
    "--include-tools": "includeTools",
    "--exclude-tools": "excludeTools",
    "--preset": "preset",
    "-s": "scope",
    "--scope": "scope",
    "--client-id": "clientId",
    "--callback-port": "callbackPort",
}


def read_commands(text: str, origin: Origin) -> Found:
    drafts: list[Draft] = []
    notes: list[Message] = []
    exported: Json = {}
    for words in _commands(text, origin):
        env = dict(exported)
        words = words[1:] if words[0] in ("export", "env") else words
        while words and _ASSIGNMENT.fullmatch(words[0]):
            name, value = words.pop(0).split("=", 1)
            env[name] = value
        if not words:
            exported = env
            continue
        try:
            client, data = _servers(words, env)
            document = file_formats.Document(data, "JSON")
            found = find_servers(document, replace(origin, client=client), loose=True)
            drafts += found.drafts
            notes += found.notes
        except PanelError as error:
            notes.append(error.message)
    return Found(tuple(drafts), tuple(notes))


def _commands(text: str, origin: Origin) -> list[list[str]]:
    text = re.sub(r"\A`([^`]+)`\Z", r"\1", text.strip().replace(_END, ""))
    text = re.sub(r"(\\|(?<= )[`^])[ \t]*\n(> )?", " ", text)
    text = re.sub(r"(?m)^[ \t]*([$%>❯]|PS[^>\n]*>) ", "", text)
    if re.search(r"(?<!\w)([A-Za-z]:|\.)\\", text):
        text = text.replace("\\", "\\\\")  # Windows paths, not escapes.
    text = without_substitutions(text)
    try:
        commands = [shlex.split(line) for line in _SHELL.sub(_for_shlex, text).split(_END)]
    except ValueError:
        advice = "Paste the whole command, or a JSON, YAML or TOML snippet, or a URL."
        raise PanelError(say("That text has a quote that is never closed", advice)) from None
    home = str(app_folders(origin.environ).home)
    return [
        [re.sub(r"^(\w+=)?~(?=/|$)", lambda found: (found[1] or "") + home, w) for w in words]
        for words in commands
        if words
    ]


def _for_shlex(found: re.Match[str]) -> str:
    kind, text = found.lastgroup, found[0]
    if kind == "operator":
        advice = "Servers start without a shell. Paste the server's command alone."
        raise PanelError(say("The command uses {sign}, which needs a shell", advice, sign=text))
    if kind in ("quoted", "variable"):
        text = re.sub(r"\$PWD\b", "${workspaceFolder}", text)
        return re.sub(r"(?<!\\)\$([A-Za-z_]\w*)", r"${\1}", text).replace("\\$", "$")
    return {"comment": "", "end": _END, "placeholder": text.replace(" ", "_")}.get(kind or "", text)


def _servers(words: list[str], env: Json) -> tuple[str, object]:
    """The client whose units apply, and the servers that this command describes."""
    program, *arguments = words
    if len(words) == 1 and _URL.fullmatch(url := re.sub(r"^<(.*)>$", r"\1", program)):
        return "", [{"url": url}]
    if len(words) == 1 and is_meant_as_address(program):
        advice = "Write it in full, starting with https://, http://, wss:// or ws://."
        raise PanelError(say("That is not a valid address", advice))
    if words[:2] == ["/mcp", "add"]:  # As typed inside Droid.
        return "", [_added(words[2:], "droid")]
    if arguments[:2] == ["mcp", "add"]:
        return program if program == "gemini" else "", [_added(arguments[2:], program)]
    if arguments[:2] == ["mcp", "add-json"] or arguments[:1] == ["--add-mcp"]:
        at = next((at for at, word in enumerate(words) if word.startswith("{")), 0)
        entry = file_formats.parse(words[at], "JSON").data
        named = "add-json" in arguments and words[at - 1] != "add-json"
        return "", [entry | {"name": _json_name(words[3:at])} if named else entry]
    if _PREPARES.match(" ".join(words)):
        advice = "Run it in a terminal, and paste the command that starts the server."
        raise PanelError(say("The {program} command starts no server", advice, program=program))
    plausible = program in RUNNERS or re.search(r"[/\\]|mcp|\.exe$", program)
    if "://" in program or not (plausible or shutil.which(program)):
        advice = "Paste a server's JSON, YAML or TOML, its URL, or a command with its full path."
        raise PanelError(say("A line does not start with a known program", advice))
    entry = {"command": program, "args": arguments, "env": env}
    return "", [entry | {"name": guess_name(entry | {"command": [program]})}]


def _json_name(words: Sequence[str]) -> str:
    pairs = zip(["", *words], words, strict=False)
    return next((w for before, w in pairs if before not in _OPTIONS and w[:1] != "-"), "server")


def _added(words: list[str], client: str) -> Json:
    """The entry that this client's `mcp add` would write."""
    entry: Json = {"env": {}, "headers": {}}
    plain: list[str] = []
    while words:
        word = words.pop(0)
        in_command = len(plain) > 1 and not _URL.fullmatch(plain[1])
        if word in ("--", "--args"):
            plain, words = plain + (words[1:] if words[:1] == ["--"] else words), []
        elif not word.startswith("-") or (
            in_command and not _is_own_option(word, words, plain, client)
        ):
            plain.append(word)
        else:
            _take_option(word, words, entry)
    name, *rest = plain or [""]
    if entry.pop("preset", None) == "codex":
        rest = rest or ["codex", "mcp-server"]
    if rest and not entry.get("command") and not entry.get("url"):
        target, *rest = *_split(rest[0], client), *rest[1:]
        entry["url" if is_meant_as_address(target) else "command"] = target
    if entry.get("auth") == "header":
        del entry["auth"]
        entry["headers"]["Authorization"] = "Bearer <API_KEY>"
    entry.pop("scope", None)
    oauth = {key: entry.pop(key) for key in ("clientId", "callbackPort") if key in entry}
    return entry | {"name": name, "args": rest, "oauth": oauth or None}


def _split(target: str, client: str) -> list[str]:
    """Droid takes a whole command line as one word."""
    if (client == "droid" or target.partition(" ")[0] in RUNNERS) and not os.path.isfile(target):
        with contextlib.suppress(ValueError):
            return (split_command_line(target) if " " in target else []) or [target]
    return [target]


def _is_own_option(word: str, following: list[str], plain: list[str], client: str) -> bool:
    """After the server's command has begun, most options are the server's."""
    if client == "droid" and word.partition("=")[0] in ("--type", "--env"):
        return True
    if word in ("-s", "--scope"):
        return following[:1] in (["user"], ["project"], ["local"])
    return word in ("-e", "--env") and plain[1] not in ("docker", "podman", "node")


def _take_option(word: str, words: list[str], entry: Json) -> None:
    option, joined, value = word.partition("=")
    if joined:
        words.insert(0, value)
    if option in ("-e", "--env"):
        while words and _ASSIGNMENT.fullmatch(words[0]):
            entry["env"].update([words.pop(0).split("=", 1)])
    elif option in ("-H", "--header"):
        while words and (header := re.fullmatch(r"([\w-]+)(?::(?!//)|=)\s*(.*)", words[0])):
            entry["headers"][header[1]] = header[2]
            words.pop(0)
    elif option in _OPTIONS and words:
        value = words.pop(0)
        entry[_OPTIONS[option]] = value.split(",") if option.endswith("-tools") else value
    elif word not in _FOR_THE_CLIENT:
        entry[option] = words.pop(0) if joined else True  # Reported as left out.
