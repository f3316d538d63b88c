"""The other MCP clients that we know, and where each keeps its servers."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.relay_words import HERMES_AGENT
from hermes_desktop.platform.app_folders import THIS_PLATFORM, app_folders, as_apps_see_it


@dataclass(frozen=True)
class ClientApp:
    id: str
    title: str
    key: str = "mcpServers"
    """The top-level key that holds its servers."""
    aliases: tuple[str, ...] = ()
    project_file: str = ""
    typed: bool = False
    """Its local entries carry `type: stdio`."""
    program: str = ""
    """Its command, if it puts one on the PATH."""
    follows_changes: bool = False
    """It is known to list tools again after `tools/list_changed`."""


CLIENTS: tuple[ClientApp, ...] = (
    ClientApp("claude-desktop", "Claude Desktop", aliases=("claude",)),
    ClientApp(
        "claude-code",
        "Claude Code",
        project_file=".mcp.json",
        typed=True,
        program="claude",
        follows_changes=True,
    ),
    ClientApp("cursor", "Cursor", project_file=".cursor/mcp.json", program="cursor"),
    ClientApp(
        "vscode",
        "VS Code",
        "servers",
        ("code", "copilot"),
        ".vscode/mcp.json",
        typed=True,
        program="code",
        follows_changes=True,
    ),
    ClientApp(
        "codex", "Codex", "mcp_servers", ("codex-cli",), ".codex/config.toml", program="codex"
    ),
    ClientApp(
        "gemini",
        "Gemini CLI",
        project_file=".gemini/settings.json",
        program="gemini",
        follows_changes=True,
    ),
    ClientApp("windsurf", "Windsurf", aliases=("devin", "codeium"), program="windsurf"),
    ClientApp(
        "zed",
        "Zed",
        "context_servers",
        project_file=".zed/settings.json",
        program="zed",
        follows_changes=True,
    ),
)
_AGENTS = {
    "hermes-agent": HERMES_AGENT,  # Hermes 0.19 says `mcp`, as any user of the SDK does.
    "claude-ai": "claude-desktop",
    "claude-code": "claude-code",
    "cursor-vscode": "cursor",
    "visual studio code": "vscode",
    "visual studio code - insiders": "vscode",
    "codex-mcp-client": "codex",
    "codex": "codex",
    "gemini-cli-mcp-client": "gemini",
    "windsurf-client": "windsurf",
    "windsurf": "windsurf",
    "zed": "zed",
}


def find_client(name: str) -> ClientApp:
    for app in CLIENTS:
        if _letters(name) in map(_letters, (app.id, app.title, *app.aliases)):
            return app
    raise PanelError(
        say(
            "There is no client named {name}",
            "Pick one of: {clients}.",
            code=Code.UNKNOWN_APP,
            name=name,
            clients=", ".join(app.id for app in CLIENTS),
        )
    )


def agent_name(client_info_name: str) -> str | None:
    """The agent that sends this `clientInfo.name`, if we know it."""
    return _AGENTS.get(client_info_name.lower())


def config_path(app: ClientApp, environ: Mapping[str, str], platform: str = THIS_PLATFORM) -> Path:
    """The file to write: the first that exists, else the first whose folder does."""
    paths = _user_files(app, environ, platform)
    packaged = (path for path in paths if "LocalCache" in path.parts and os.path.isdir(path.parent))
    present = (path for path in paths if os.path.isfile(path))
    awaited = (path for path in paths if os.path.isdir(path.parent))
    return next(packaged, None) or next(present, None) or next(awaited, paths[0])


def is_present(app: ClientApp, environ: Mapping[str, str], platform: str = THIS_PLATFORM) -> bool:
    """Whether the app has left its file or its folder, or has its command on the PATH."""
    import shutil  # Late, since the service loads this module as it starts.

    home = app_folders(environ, platform).home
    traces = (
        path if path.parent == home else path.parent for path in _user_files(app, environ, platform)
    )
    return any(map(os.path.exists, traces)) or bool(
        app.program and shutil.which(app.program, path=environ.get("PATH", ""))
    )


def readable_paths(
    app: ClientApp, environ: Mapping[str, str], platform: str = THIS_PLATFORM
) -> list[Path]:
    """Every file of this user that may hold the client's servers."""
    paths = _user_files(app, environ, platform)
    if app.id == "vscode":
        folder, home = paths[0].parent, app_folders(environ, platform).home
        copilot = Path(as_apps_see_it(environ).get("COPILOT_HOME") or home / ".copilot")
        paths += sorted(folder.glob("profiles/*/mcp.json"))
        paths += [folder / "settings.json", copilot / "mcp-config.json"]
    return paths


def _user_files(app: ClientApp, environ: Mapping[str, str], platform: str) -> list[Path]:
    folders = app_folders(environ, platform)
    home = folders.home

    def folder(variable: str, usual: Path) -> Path:
        return Path(as_apps_see_it(environ).get(variable) or usual)

    named = [folders.support / name for name in folders.spellings("Claude")]
    claude = [*folders.of_store_app("Claude"), *named]
    return {
        "claude-desktop": [each / "claude_desktop_config.json" for each in claude],
        "claude-code": [folder("CLAUDE_CONFIG_DIR", home) / ".claude.json"],
        "cursor": [home / ".cursor" / "mcp.json"],
        "vscode": [folders.support / "Code" / "User" / "mcp.json"],
        "codex": [folder("CODEX_HOME", home / ".codex") / "config.toml"],
        "gemini": [home / ".gemini" / "settings.json"],
        "windsurf": [
            home / ".codeium" / "windsurf" / "mcp_config.json",
            folders.dotted / "devin" / "mcp_config.json",
        ],
        "zed": [folders.dotted_folder("Zed") / "settings.json"],
    }[app.id]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
