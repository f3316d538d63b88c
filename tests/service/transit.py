"""What the tests of extensions, tasks, batches and links share."""

import json
import sys
from pathlib import Path

import pytest

from tests.support import carrier as carrier_server
from tests.support.panel import text_of
from tests.support.servers import entry

TASKS = {"extensions": {"io.modelcontextprotocol/tasks": {}}}
APPS = {"extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}}}
both_ways = pytest.mark.parametrize(("target", "prefix"), [("s", ""), ("--all", "mcp_s_")])


def carrier(*arguments, **settings):
    return entry([sys.executable, "-S", carrier_server.__file__, *map(str, arguments)], **settings)


def stateless_server():
    return entry([sys.executable, str(Path(__file__).parents[1] / "conformance" / "subject.py")])


def stateless(can):
    """The params that make one request stateless."""
    meta = {"protocolVersion": "2026-07-28", "clientCapabilities": can}
    return {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}}


async def result(agent, method, **params):
    reply = await agent.request(method, **params)
    assert "result" in reply, reply
    return reply["result"]


def data_of(outcome):
    return json.loads(text_of(outcome))
