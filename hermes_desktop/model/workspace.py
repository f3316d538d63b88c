"""The placeholders that stand for an agent's folder. Every relay imports this."""

import os

WORKSPACE_NAMES = ("workspaceFolder", "workspaceFolderBasename")
"""They travel like variables, so agents in different folders get different processes."""


def workspace_values(folder: str) -> dict[str, str]:
    return dict(zip(WORKSPACE_NAMES, (folder, os.path.basename(folder)), strict=True))
