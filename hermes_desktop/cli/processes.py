"""Commands that start and stop the window and the service."""

import argparse
import contextlib

from hermes_desktop.cli import user_unit, window
from hermes_desktop.cli.commands import Commands, Options
from hermes_desktop.cli.console import advised, show, show_json, tell
from hermes_desktop.control import launch
from hermes_desktop.model.home import Home
from hermes_desktop.model.remote import Place
from hermes_desktop.platform.processes import leave_parent


def register(commands: Commands) -> None:
    service = commands.group("service", "Start, stop or ask after the background service")
    parser = service.at_home("start", "Start the service", _start)
    parser.add_argument("--stay", action="store_true", help="do not end it when it is idle")
    service.at_home("stop", "Stop the service and its servers", _stop)
    service.at_home("status", "Say whether the service runs", _status)
    parser = service.at_home("run", "Run the service in the foreground", _run)
    parser.add_argument("--detach", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--stay", action="store_true", help="do not end it when it is idle")
    user_unit.register(service)


def open_window(home: Place, options: Options) -> int:
    return window.open_window(home, in_process=options.in_process, screenshot=options.screenshot)


def open_demo(options: Options) -> int:
    window.need_the_window()
    from hermes_desktop.demo.script import Script
    from hermes_desktop.demo.stage import demo_home, demo_host
    from hermes_desktop.gui.app import run
    from hermes_desktop.gui.desktop.window_state import forget
    from hermes_desktop.gui.opening import start_qt

    with demo_home() as temporary, contextlib.ExitStack() as afterwards:
        afterwards.callback(forget, temporary)
        afterwards.callback(forget, far := afterwards.enter_context(demo_host(temporary)))
        script = afterwards.enter_context(contextlib.closing(Script(temporary)))
        return run(
            start_qt(may_be_offscreen=options.screenshot is not None),
            temporary,
            in_process=options.in_process,
            screenshot=options.screenshot,
            skip_first_run=True,
            on_ready=script.play,
            sample_hosts=(far,),
        )


def _start(home: Home, options: Options) -> int:
    launch.reach(home, {"role": "stay" if options.stay else "status"}).close()
    return _status(home, options)


def _stop(home: Home, options: Options) -> int:
    stopped = launch.stop_service(home)
    if options.json:
        show_json({"running": False, "pid": None})
    else:
        tell("The service has stopped." if stopped else "The service was not running.")
    return 0


def _status(home: Home, options: Options) -> int:
    pid = launch.running_pid(home)
    if options.json:
        show_json({"running": pid is not None, "pid": pid})
    else:
        show(f"The service is running as process {pid}." if pid else "The service is not running.")
    return 0


def _run(home: Home, options: Options) -> int:
    if options.detach:
        leave_parent()
    from hermes_desktop.service.process import run_process

    if run_process(home, detach=options.detach, stay=options.stay) or options.detach:
        return 0
    tell(advised("Another service holds this home. Stop it with `hermes-desktop service stop`."))
    return 1
