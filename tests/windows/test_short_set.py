"""The product's main paths on Windows, through its installed programs."""

import asyncio
import json
import os
import subprocess
from pathlib import Path

import psutil
import pytest
from mcp import Client, StdioServerParameters
from PySide6.QtGui import QImage

from hermes_desktop.gui import theme
from hermes_desktop.model.home import Home
from tests.support.keyring import files_holding
from tests.support.panel import cli, cli_json, read_config, text_of, write_config
from tests.support.provider import browse, running_provider
from tests.support.servers import installed, is_alive
from tests.support.system import PROGRAM
from tests.support.waiting import eventually

SECRET = "MARKED-sécret & 密钥 %PATH%"


@pytest.fixture
def home(tmp_path):
    (folder := tmp_path / "Zoë's 文档 & more").mkdir()
    yield Home(folder)
    cli(Home(folder), "service", "stop")


def as_hermes_would(entry):
    """The SDK puts what it starts in a job, and ends that job when it leaves."""
    environ = os.environ | entry.get("env", {})
    return Client(StdioServerParameters(command=entry["command"], args=entry["args"], env=environ))


async def test_a_routed_npm_server_answers_has_its_secret_and_ends_with_all_its_family(
    keyring, home
):
    server = {"command": "npx", "args": ["--offline", "mcp-server-everything", "stdio"]}
    server |= {"cwd": installed("node"), "env": {"TOKEN": "${keyring:token}"}}
    write_config(home, {"npm": server | {"connect_timeout": 120}})
    cli(home, "secret", "set", "token", stdin=SECRET + "\n")
    cli(home, "route", "npm", "--yes")
    assert keyring.holds("MARKED")

    async with as_hermes_would(read_config(home)["mcp_servers"]["npm"]) as agent:
        assert (await agent.call_tool("echo", {"message": "你好"})).content[0].text == "Echo: 你好"
        service = psutil.Process(cli_json(home, "service", "status")["pid"])
        family = [each for each in service.children(recursive=True) if each.name() == "node.exe"]
        assert len(family) >= 2  # npx, and the server that it starts.
        assert {each.environ()["TOKEN"] for each in family} == {SECRET}
        await asyncio.to_thread(cli, home, "disable", "npm")
        await eventually(lambda: not any(is_alive(each.pid) for each in family))
    cli(home, "service", "stop")
    assert files_holding(home.path, "MARKED") == []


def test_a_login_completes_and_its_tokens_are_in_credential_manager(keyring, home):
    with running_provider() as provider:
        write_config(home, {"cloud": provider.entry()})
        command = [PROGRAM, *home.arguments, "login", "cloud", "--no-browser"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes) as login:
            browse(login.stdout.readline().strip())
            assert login.wait() == 0
        cli(home, "service", "stop")
        assert text_of(cli_json(home, "call", "cloud", "whoami")) == "user may read"
        cli(home, "service", "stop")
        assert provider.latest["access_token"] in json.dumps(keyring.items())
        assert files_holding(home.path, *provider.tokens()) == []


def test_the_demo_opens_from_the_program_without_a_console_and_leaves_nothing(tmp_path):
    (temporary := tmp_path / "temp").mkdir()
    picture = Path(os.environ.get("DEMO_SCREENSHOT") or tmp_path / "demo.png")
    window = Path(PROGRAM).with_name("hermes-desktop-window.exe")
    looks = {"QT_QPA_PLATFORM": "windows", "HERMES_DESKTOP_THEME": "light"}
    environ = os.environ | looks | dict.fromkeys(("TEMP", "TMP"), str(temporary))
    subprocess.run([window, "--demo", "--screenshot", picture], env=environ, check=True)
    image = QImage(str(picture))
    colours = {image.pixelColor(300, y).name() for y in range(image.height())}
    assert theme.LIGHT.info_fill in colours  # The selected server.
    assert list(temporary.iterdir()) == []
