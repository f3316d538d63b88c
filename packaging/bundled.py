"""Where the bundle's programs start."""

import os
import sys

from hermes_desktop.__main__ import main, main_without_console

LOAD_LIBRARY_SEARCH_DEFAULT_DIRS = 0x1000


def keep_libraries_from_servers(libraries: str) -> None:
    """PyInstaller offers our DLLs in ways that children inherit, so they would load and hold them.

    Every program does this, since a front end hands its PATH to the service.
    """
    import ctypes

    folders = os.environ.get("PATH", "").split(os.pathsep)
    ours = {libraries, *(each for each in folders if each.startswith(libraries))}
    for folder in filter(os.path.isdir, ours):
        os.add_dll_directory(folder)
    ctypes.windll.kernel32.SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
    ctypes.windll.kernel32.SetDllDirectoryW(None)
    os.environ["PATH"] = os.pathsep.join(each for each in folders if each not in ours)


if sys.platform == "win32":
    keep_libraries_from_servers(sys._MEIPASS)
    if sys.argv[1:2] == ["_setup"]:
        import installer_steps

        sys.exit(installer_steps.main(sys.argv[2:]))
sys.exit(main() if sys.stderr else main_without_console())
