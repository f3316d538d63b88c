"""The baseline for connecting: the SDK alone, given the servers as JSON."""

import asyncio
import json
import subprocess
import sys
import time

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main(servers):
    began, tools, all_listed = time.time(), [], asyncio.Barrier(len(servers))

    async def connect(server):
        process = StdioServerParameters(command=server["command"], args=server["args"])
        async with Client(stdio_client(process, errlog=subprocess.DEVNULL)) as client:
            tools.extend((await client.list_tools()).tools)
            if await all_listed.wait() == 0:
                print(began, time.time(), len(tools))

    await asyncio.gather(*map(connect, servers.values()))


if __name__ == "__main__":
    asyncio.run(main(json.loads(sys.argv[1])))
