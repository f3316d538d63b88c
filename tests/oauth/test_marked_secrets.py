import asyncio
import contextlib
import os
import sys

import psutil
import pytest

from hermes_desktop.control import launch
from hermes_desktop.control.client import connect
from hermes_desktop.model.activity import CallQuery
from hermes_desktop.model.messages import PanelError
from tests.support.agents import raw_agent
from tests.support.keyring import files_holding
from tests.support.panel import Panel, write_config
from tests.support.provider import CLIENT_SECRET, sign_in
from tests.support.servers import puppet

pytestmark = pytest.mark.slow
COMPLAINING = "import os, sys; sys.exit('cannot use %s or %s' % (os.environ['VALUE'], sys.argv[1]))"
KEYS = ("env", "arg", "header", "url")


class Recording:
    """The control API, keeping every reply and error."""

    def __init__(self, api):
        self.api, self.seen = api, []

    def __getattr__(self, method):
        async def call(*arguments):
            try:
                self.seen.append(reply := await getattr(self.api, method)(*arguments))
            except PanelError as error:
                self.seen.append(reply := error.message)
            return reply

        return call


def our_command_lines(home):
    lines = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if str(home.path) in (words := process.cmdline()):
                lines.append(words)
    return lines


async def test_planted_secrets_are_in_no_file_log_command_line_or_reply(keyring, provider, home):
    loud = ["-c", COMPLAINING, "${keyring:arg}"]
    servers = {
        "local": puppet(env={"VALUE": "${keyring:env}", "API_TOKEN": "MARKED-typed"}),
        "loud": {"command": sys.executable, "args": loud, "env": {"VALUE": "${keyring:env}"}},
        "header": {"url": provider.url, "headers": {"Authorization": "Bearer ${keyring:header}"}},
        "address": {"url": provider.origin + "/${keyring:url}"},
        "cloud": provider.entry(oauth={"client_id": "private", "client_secret": CLIENT_SECRET}),
    }
    write_config(home, servers, mcp={"desktop": {"record_payloads": True}})
    updates = []
    async with await connect(home, on_update=updates.append) as client:
        panel = Panel(home, recording := Recording(client.api), updates)
        await panel.subscribe()
        await panel.trace(True)
        for key in KEYS:
            await panel.set_secret(key, f"MARKED-{key}")
        await panel.route()
        await panel.migrate_secrets()
        await sign_in(panel, "cloud")
        provider.reject_tokens()
        await panel.call("cloud", "blurt", {})
        for tool in ("fail", "error"):
            await panel.call("local", tool, {"text": "MARKED-env and MARKED-typed"})
        await panel.look(None, True)
        async with raw_agent(home, "local") as agent:
            assert (await agent.data("info"))["env"]["VALUE"] == "MARKED-env"
            command_lines = our_command_lines(home)
        for name in servers:
            await asyncio.gather(panel.logs(name), panel.listings(name), panel.probe(name))
        for method in ("servers", "panel", "tools", "warnings", "secrets", "timeline"):
            await getattr(panel, method)()
        await panel.calls(CallQuery())
    launch.stop_service(home)

    marks = ("MARKED", *provider.tokens())
    shown = repr((recording.seen, updates, command_lines)).replace("WRITES_UNMARKED", "")
    assert "cannot use [REDACTED] or [REDACTED]" in shown
    assert "Failed with [REDACTED]" in shown
    assert len(command_lines) >= 2
    assert [shown[max(0, at - 200) : at + 50] for m in marks if (at := shown.find(m)) >= 0] == []
    assert files_holding(home.path, *marks) + files_holding(os.environ["HOME"], *marks) == []


async def test_secrets_reach_a_server_in_its_url_and_headers(keyring, provider, start):
    panel = await start({"cloud": provider.entry()})
    await sign_in(panel, "cloud")
    await panel.set_secret("url", provider.url.removeprefix("http://"))
    await panel.set_secret("token", provider.latest["access_token"])

    headers = {"Authorization": "Bearer ${keyring:token}"}
    await panel.add("typed", {"url": "http://${keyring:url}", "headers": headers})

    assert await panel.text("typed", "whoami") == "user may read"
