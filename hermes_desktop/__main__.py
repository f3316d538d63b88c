"""The one executable. The relay and the reaper are many and long-lived, so they load little."""

import gc
import sys

# Start-up makes many lasting objects, and the default would scan them again and again.
GC_THRESHOLD = 20_000


def main() -> int:
    arguments = sys.argv[1:]
    if arguments == ["_reaper"]:
        from hermes_desktop.connection.process.reaper import reap_when_orphaned

        return reap_when_orphaned()
    if len(arguments) == 2 and arguments[0] == "_sample":
        from hermes_desktop.demo.servers import run_sample

        return run_sample(arguments[1])
    if "connect" in arguments:
        from hermes_desktop.relay import run_plain_command

        if (status := run_plain_command(arguments)) is not None:
            return status
    gc.set_threshold(GC_THRESHOLD)
    from hermes_desktop.cli.main import run

    status = run(arguments)
    gc.freeze()  # Nor need they be scanned on the way out.
    return status


if __name__ == "__main__":
    sys.exit(main())
