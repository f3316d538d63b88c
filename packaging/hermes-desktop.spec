# PyInstaller recipe for all three systems: one folder with one executable.
import runpy
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules

root = Path(SPECPATH).parent
runpy.run_path(str(root / "packaging" / "compile_translations.py"))
analysis = Analysis(
    [str(root / "hermes_desktop" / "__main__.py")],
    pathex=[str(root)],
    datas=[(str(root / "resources"), "hermes_desktop/resources")],
    # Much is imported on first use, to start quickly.
    hiddenimports=[*collect_submodules("hermes_desktop"), *collect_submodules("keyring.backends")],
    excludes=["tkinter", "mypy", "pytest", "hypothesis", "setuptools", "babel", "rich", "pygments"],
)
# It keeps its console, since the relay and the command line speak through stdin and stdout.
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="hermes-desktop",
    console=True,
    hide_console="hide-early" if sys.platform == "win32" else None,
)
folder = COLLECT(program, analysis.binaries, analysis.datas, name="hermes-desktop")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Hermes Desktop.app",
        bundle_identifier="local.hermes-desktop",
        info_plist={
            "LSBackgroundOnly": False,
            "LSMinimumSystemVersion": "14.0",
            "NSHighResolutionCapable": True,
            "NSLocalNetworkUsageDescription": "To reach MCP servers on your network.",
        },
    )
