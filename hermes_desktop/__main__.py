"""The one executable. The relay and the reaper are many and long-lived, so they load little."""

import gc
import os
import sys

from hermes_desktop.platform.program import ASKPASS_VARIABLE

# Start-up makes many lasting objects, and the default would scan them again and again.
GC_THRESHOLD = 20_000


def main() -> int:
    arguments = sys.argv[1:]
    if arguments == ["_reaper"]:
        from hermes_desktop.connection.process.reaper import reap_when_orphaned

        return reap_when_orphaned()
    if arguments == ["_encoder"]:
        from hermes_desktop.guard.screening.encoder import answer_lines

        return answer_lines()
    if len(arguments) == 2 and arguments[0] == "_sample":
        from hermes_desktop.demo.servers import run_sample

        return run_sample(arguments[1])
    if arguments[:1] == ["_attach"]:
        from hermes_desktop.control.attach import attach

        return attach(_run_for_another_machine)
    if len(arguments) == 1 and ASKPASS_VARIABLE in os.environ:
        from hermes_desktop.control.ssh.prompts import ask_the_window

        return ask_the_window(arguments[0])
    if arguments[:1] == ["_doorway"]:
        from hermes_desktop.platform.sandbox.doorway import open_and_become

        return open_and_become(arguments[1:])
    if "connect" in arguments:
        from hermes_desktop.relay import run_plain_command

        if (status := run_plain_command(arguments)) is not None:
            return status
    gc.set_threshold(GC_THRESHOLD)
    if len(arguments) == 3 and arguments[0] == "_service":
        return _run_service(*arguments[1:])
    status = _run_window_or_command(arguments)
    gc.freeze()  # Nor need they be scanned on the way out.
    return status


def _run_window_or_command(arguments: list[str]) -> int:
    from hermes_desktop.cli.window import run_plain_window

    if (status := run_plain_window(arguments)) is not None:
        return status
    from hermes_desktop.cli.main import run

    return run(arguments)


def _run_for_another_machine(arguments: list[str]) -> int:
    from hermes_desktop.cli.main import run

    return run(arguments, arrived=True)


def main_without_console() -> int:
    from hermes_desktop.platform.desktop import run_without_console

    return run_without_console(main)


def _run_service(folder: str, config: str) -> int:
    """Like `service run --detach`, less the parser and collections: agents are waiting."""
    gc.disable()
    from hermes_desktop.platform.processes import leave_parent

    leave_parent()  # Hermes ends a relay's whole family, so the service must be nobody's child.
    from hermes_desktop.model.home import Home
    from hermes_desktop.model.messages import PanelError
    from hermes_desktop.service.process import run_process

    gc.freeze()
    gc.enable()
    try:
        run_process(Home(folder, config), detach=True)
    except (PanelError, OSError) as error:
        from hermes_desktop.cli.console import error_text

        sys.exit(error_text(error))
    return 0


if __name__ == "__main__":
    sys.exit(main())
