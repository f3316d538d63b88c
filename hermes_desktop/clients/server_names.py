"""A likely name for a server that comes without one."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from hermes_desktop.model.messages import Json

RUNNERS = (
    *("npx", "uvx", "uv", "pipx", "bunx", "bun", "pnpm", "pnpx", "yarn", "npm", "deno", "node"),
    *("python", "python3", "py", "docker", "podman", "dnx", "cmd", "env", "java", "go", "dotnet"),
    *("tsx", "mcp-remote"),
)
_VERBS = ("run", "dlx", "exec", "tool", "x", "/c")
_TAKE_A_VALUE = (
    *("-e", "--env", "-v", "--volume", "--mount", "-p", "--package", "--from", "--with", "--spec"),
    *("--python", "--name", "--network", "--env-file", "--directory", "--project", "-w", "-u"),
    *("--workdir", "--user", "--platform", "--pull", "--entrypoint"),
)
_NOISE = (
    *("mcp", "server", "servers", "modelcontextprotocol", "index", "main", "dist", "build"),
    *("src", "bin", "www", "api", "cli", "app"),
)


def guess_name(entry: Json) -> str:
    for key in ("url", "httpUrl", "serverUrl"):
        if isinstance(entry.get(key), str):
            return name_from(entry[key])
    command, arguments = entry.get("command"), entry.get("args")
    words = command if isinstance(command, list) else str(command).split()
    return _from_words([*map(str, words + (arguments if isinstance(arguments, list) else []))])


def name_from(text: str) -> str:
    """From a URL, a path, or the name of a package or image."""
    if "://" in text:
        try:
            host = urlsplit(text).hostname or ""
        except ValueError:
            host = ""
        parts = host.split(".")[:-1] if re.search(r"\.[a-z]", host) else ["local"]
    else:
        text = re.sub(r"(?<=.)(@|==|:(?![/\\]))[^/\\]*$|\.(py|[cm]?js|ts|exe|cmd|jar)$", "", text)
        parts = re.split(r"[/\\]", text)
    for part in reversed(parts):
        if words := [word for word in re.findall(r"[^\W_]+", part.lower()) if word not in _NOISE]:
            return "-".join(words)[:60]
    return "server"


def _from_words(words: Sequence[str]) -> str:
    for before, word in zip(["", *words], words, strict=False):
        program = re.sub(r"^.+[/\\]|\.(exe|cmd)$|@latest$", "", word)
        if not (word.startswith("-") or before in _TAKE_A_VALUE or program in RUNNERS + _VERBS):
            return name_from(word)
    return "server"
