import subprocess
import sys

LOAD = """
import asyncio, sys
from hermes_desktop.connection import sdk_loading

def loaded():
    return [name for name in ("mcp.client.oauth", "mcp.server") if name in sys.modules]

sdk_loading.leave_out_sdk_server()
asyncio.run(sdk_loading.load_sdk())
print(loaded())
for module in ("connection.transports.remote", "engine.auth.tokens"):
    asyncio.run(sdk_loading.load_with_sdk(f"hermes_desktop.{module}"))
print(loaded())
from mcp import Client
from mcp.client import Client as Same
print(loaded(), Client is Same)
"""


def test_each_part_of_the_sdk_is_loaded_only_once_it_is_needed():
    done = subprocess.run([sys.executable, "-c", LOAD], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [
        "[]",
        "['mcp.client.oauth']",
        "['mcp.client.oauth', 'mcp.server'] True",
    ]
