import contextlib
import json
import os
import subprocess

import pytest

from hermes_desktop.demo.stage import demo_home
from tests.support.panel import PROGRAM, cli, cli_json, running_panel, text_of, write_config
from tests.support.provider import browse, sign_in
from tests.support.system import python_program
from tests.support.waiting import eventually, until

IN_MEMORY = {"desktop": {"vault": "memory"}}


@contextlib.contextmanager
def login(home, *flags, stdin=subprocess.PIPE, **environment):
    command = [PROGRAM, "--home", str(home.path), "login", "cloud", *flags]
    pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | environment, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.slow
def test_login_opens_the_browser_and_says_panel_only(keyring, provider, home, tmp_path):
    write_config(home, {"cloud": provider.entry()})
    opened, draft = tmp_path / "opened", str(tmp_path / "draft")
    source = f"import os, pathlib, sys\npathlib.Path({draft!r}).write_text(sys.argv[1])\n"
    browser = python_program(
        tmp_path / "browser", source + f"os.rename({draft!r}, {str(opened)!r})"
    )
    listed = cli_json(home, "list", "--wait", BROWSER=str(browser))
    assert (listed["servers"][0]["state"], opened.exists()) == ("needs_login", False)

    with login(home, "--json", BROWSER=str(browser)) as process:
        until(opened.exists)
        browse(opened.read_text().strip())
        assert process.wait() == 0  # With its stdin still open.
        assert "panel only" in process.stderr.read()
        assert json.load(process.stdout)["issuer"] == provider.issuer

    assert text_of(cli_json(home, "call", "cloud", "whoami")) == "user may read"
    assert cli_json(home, "logout", "cloud") == {"server": "cloud", "revoked": True}
    assert "no login" in cli(home, "logout", "cloud", status=1).stderr


@pytest.mark.slow
@pytest.mark.not_on_windows("It types into a POSIX pseudo-terminal")
def test_on_a_terminal_login_offers_routing_and_takes_a_pasted_address(provider, home):
    write_config(home, {"cloud": provider.entry()}, mcp=IN_MEMORY)
    keyboard, terminal = os.openpty()
    with login(home, "--no-browser", stdin=terminal) as process:
        os.write(keyboard, b"y\n")
        final = browse(process.stdout.readline().strip(), come_back=False)
        os.write(keyboard, f"something else\n{final}\n".encode())
        said = process.stderr.read()
        assert process.wait() == 0
    os.close(keyboard)
    os.close(terminal)

    assert "Route it first?" in said
    assert "not the end of this sign-in" in said
    assert "panel only" not in said
    [server] = cli_json(home, "list", "--wait")["servers"]
    assert (server["routed"], server["state"]) == (True, "connected")


async def test_the_demo_has_a_server_to_sign_in_to_without_a_keyring():
    with demo_home() as home:
        async with running_panel(home, look=False) as panel:
            await panel.look(["tracker"], True)
            assert (await panel.server("tracker")).state == "needs_login"

            async def is_up():
                with contextlib.suppress(Exception):
                    return await panel.start_login("tracker")

            await eventually(is_up)
            await sign_in(panel, "tracker")

            assert "release plan" in await panel.text("tracker", "list_tasks")
            assert (await panel.panel()).vault.kind == "memory"
            assert await panel.logout("tracker")
