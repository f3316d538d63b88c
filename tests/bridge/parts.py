"""Real Hermes' storage code, and the bridge as a client reaches it."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

from mcp import Client, StdioServerParameters

from tests.support.hermes import hermes_environment
from tests.support.panel import PROGRAM
from tests.support.servers import installed_program


class Storage:
    def __init__(self, process):
        self._process = process

    def __getattr__(self, method):
        def call(*arguments, **named):
            print(json.dumps([method, arguments, named]), file=self._process.stdin, flush=True)
            return json.loads(self._process.stdout.readline())

        return call

    def begin(self, session, key, platform="telegram", name="Garden"):
        origin = {"platform": platform, "chat_id": key, "chat_name": name, "user_name": "gardener"}
        self.create_session(session, platform)
        self.record_gateway_session_peer(
            session,
            source=platform,
            session_key=key,
            chat_id=key,
            chat_type="dm",
            display_name=name,
            origin_json=json.dumps(origin),
        )


@contextlib.contextmanager
def hermes_storage(home):
    command = [installed_program("hermes", "python"), "-P", Path(__file__).with_name("storage.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=hermes_environment(home), **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        yield Storage(process)


class Tools:
    """Each attribute calls the tool of that name, and gives its JSON."""

    def __init__(self, client):
        self.client = client

    def __getattr__(self, tool):
        async def call(**arguments):
            result = await self.client.call_tool(tool, arguments)
            (block,) = result.content
            assert result.structured_content == {"result": block.text}, block.text
            return json.loads(block.text)

        return call


@contextlib.asynccontextmanager
async def serving(home, program=None, options=None, **environment):
    command, *arguments = program or [PROGRAM, *home.arguments]
    launch = StdioServerParameters(
        command=command, args=[*arguments, "mcp", "serve"], env=os.environ | environment
    )
    async with Client(launch, **options or {}) as client:
        yield Tools(client)


def serving_as_hermes(home):
    program = [installed_program("hermes", "hermes")]
    return serving(home, program, {"mode": "legacy"}, **hermes_environment(home))
