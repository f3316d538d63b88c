"""The other MCP clients that we know, and where each keeps its servers."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hermes_desktop.model.messages import PanelError, say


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


CLIENTS: tuple[ClientApp, ...] = (
    ClientApp("claude-desktop", "Claude Desktop", aliases=("claude",)),
    ClientApp("claude-code", "Claude Code", project_file=".mcp.json", typed=True),
    ClientApp("cursor", "Cursor", project_file=".cursor/mcp.json"),
    ClientApp("vscode", "VS Code", "servers", ("code", "copilot"), ".vscode/mcp.json", typed=True),
    ClientApp("codex", "Codex", "mcp_servers", ("codex-cli",), ".codex/config.toml"),
    ClientApp("gemini", "Gemini CLI", project_file=".gemini/settings.json"),
    ClientApp("windsurf", "Windsurf", aliases=("devin", "codeium")),
    ClientApp("zed", "Zed", "context_servers", project_file=".zed/settings.json"),
)


def find_client(name: str) -> ClientApp:
    for app in CLIENTS:
        if _letters(name) in map(_letters, (app.id, app.title, *app.aliases)):
            return app
    raise PanelError(
        say(
            "There is no client named {name}",
            "Pick one of: {clients}.",
            name=name,
            clients=", ".join(app.id for app in CLIENTS),
        )
    )


def user_home(environ: Mapping[str, str], platform: str = sys.platform) -> Path:
    return Path(environ.get("USERPROFILE" if platform == "win32" else "HOME") or Path.home())


def config_path(app: ClientApp, environ: Mapping[str, str], platform: str = sys.platform) -> Path:
    """The file to write: the first that exists, else the first whose folder does."""
    paths = _user_files(app, environ, platform)
    packaged = (path for path in paths if "LocalCache" in path.parts and path.parent.is_dir())
    present = (path for path in paths if path.is_file())
    awaited = (path for path in paths if path.parent.is_dir())
    return next(packaged, None) or next(present, None) or next(awaited, paths[0])


def readable_paths(
    app: ClientApp, environ: Mapping[str, str], platform: str = sys.platform
) -> list[Path]:
    """Every file of this user that may hold the client's servers."""
    paths = _user_files(app, environ, platform)
    if app.id == "vscode":
        folder = paths[0].parent
        copilot = Path(environ.get("COPILOT_HOME") or user_home(environ, platform) / ".copilot")
        paths += sorted(folder.glob("profiles/*/mcp.json"))
        paths += [folder / "settings.json", copilot / "mcp-config.json"]
    return paths


def _user_files(app: ClientApp, environ: Mapping[str, str], platform: str) -> list[Path]:
    home = user_home(environ, platform)

    def folder(variable: str, usual: Path) -> Path:
        return Path(environ.get(variable) or usual)

    if platform == "win32":
        support = dotted = folder("APPDATA", home / "AppData" / "Roaming")
    elif platform == "darwin":
        support, dotted = home / "Library" / "Application Support", home / ".config"
    else:
        support = dotted = folder("XDG_CONFIG_HOME", home / ".config")
    claude = [support / "Claude", support / "claude"]
    if platform == "win32":
        packages = folder("LOCALAPPDATA", home / "AppData" / "Local") / "Packages"
        stores = sorted(packages.glob("Claude_*"))
        claude = [*(each / "LocalCache" / "Roaming" / "Claude" for each in stores), claude[0]]
    return {
        "claude-desktop": [each / "claude_desktop_config.json" for each in claude],
        "claude-code": [folder("CLAUDE_CONFIG_DIR", home) / ".claude.json"],
        "cursor": [home / ".cursor" / "mcp.json"],
        "vscode": [support / "Code" / "User" / "mcp.json"],
        "codex": [folder("CODEX_HOME", home / ".codex") / "config.toml"],
        "gemini": [home / ".gemini" / "settings.json"],
        "windsurf": [
            home / ".codeium" / "windsurf" / "mcp_config.json",
            dotted / "devin" / "mcp_config.json",
        ],
        "zed": [dotted / ("Zed" if platform == "win32" else "zed") / "settings.json"],
    }[app.id]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
