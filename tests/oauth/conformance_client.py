"""What the official conformance suite runs as its client: the real service, used as a person would.

It is given the server's URL. It connects, signs in whenever the panel says that this is needed,
and calls every tool. No scenario gets code of its own.
"""

import asyncio
import json
import os
import sys
import tempfile
from urllib.parse import urljoin, urlsplit

import httpx2

from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from tests.support.panel import running_panel, write_config

NAME = "suite"
MOST_LOGINS = 3
# The suite expects this name. It is only ever sent as a client id.
CLIENT_DOCUMENT = "https://conformance-test.local/client-metadata.json"
SAMPLES = {"number": 1, "integer": 1, "boolean": True, "object": {}, "array": []}


class User:
    def __init__(self, panel):
        self.panel = panel
        self.logins = 0

    async def connect(self):
        await self.panel.look(None, True)
        while (server := await self.panel.server(NAME)).state != "connected":
            if server.state != "needs_login" or self.logins == MOST_LOGINS:
                raise PanelError(server.problem)
            self.logins += 1
            url = await self.panel.start_login(NAME)
            await asyncio.gather(follow(url), self.panel.await_login(NAME))
            await self.panel.look(None, True)

    async def call(self, tool, arguments):
        while True:
            try:
                return await self.panel.call(NAME, tool, arguments)
            except PanelError as error:
                if error.message.code != "login":
                    raise
            await self.connect()

    async def planned_calls(self):
        tools = [each.name for each in await self.panel.tools(NAME) if not each.helper]
        schemas = {n: (await self.panel.tool(NAME, n)).definition["inputSchema"] for n in tools}
        calls = [(name, sample_arguments(name, schemas)) for name in tools]
        listings = await self.panel.listings(NAME)
        calls += [("read_resource", {"uri": each["uri"]}) for each in listings.resources]
        return calls + [("get_prompt", {"name": each["name"]}) for each in listings.prompts]

    async def accept_forms(self):
        while True:
            while self.panel.updates:
                for question in self.panel.updates.pop().questions or ():
                    await self.panel.answer(question.id, {"action": "accept", "content": {}})
            await asyncio.sleep(0.02)


def sample_arguments(tool, schemas):
    """An argument named `schema` gets another tool's, as the panel holds it."""
    schema, others = schemas[tool], [each for name, each in schemas.items() if name != tool]
    properties = schema.get("properties", {})
    return {
        name: others[0] if name == "schema" else SAMPLES.get(properties[name].get("type"), "text")
        for name in schema.get("required", ())
    }


async def follow(url):
    async with httpx2.AsyncClient(trust_env=False, verify=False, timeout=60) as browser:
        while url:
            assert urlsplit(url).hostname in ("127.0.0.1", "localhost"), url
            location = (await browser.get(url)).headers.get("location")
            url = location and urljoin(url, location)


async def use(home, url, given):
    oauth = {key: given[key] for key in ("client_id", "client_secret") if key in given}
    entry = {"url": url, "oauth": oauth or {"client_metadata_url": CLIENT_DOCUMENT}}
    write_config(home, {NAME: entry}, mcp={"desktop": {"vault": "memory"}})
    async with running_panel(home, look=False) as panel:
        await panel.subscribe(True)
        user = User(panel)
        answering = asyncio.create_task(user.accept_forms())
        try:
            await user.connect()
            asked = [(each["name"], each["arguments"]) for each in given.get("toolCalls", ())]
            for call in asked or await user.planned_calls():
                await user.call(*call)
        finally:
            answering.cancel()


def run(url, context):
    """What went wrong, or None."""
    given = json.loads(context or "{}")
    with tempfile.TemporaryDirectory(prefix="conformance-") as folder:
        os.environ.update(HOME=folder, USERPROFILE=folder, LOCALAPPDATA=folder, SHELL="/bin/sh")
        try:
            asyncio.run(use(Home(folder), url, given))
        except PanelError as error:
            return str(error)
    return None


if __name__ == "__main__":
    sys.exit(run(sys.argv[-1], os.environ.get("MCP_CONFORMANCE_CONTEXT")))
