"""The least that a gateway on asyncio can do: parse each line, and write it again."""

import asyncio
import os
import subprocess
import sys

import msgspec


async def main():
    loop, ended = asyncio.get_running_loop(), asyncio.Event()

    def carry(source, target):
        if not (lines := os.read(source, 2**16)):
            ended.set()
        for line in lines.splitlines():
            os.write(target, msgspec.json.encode(msgspec.json.decode(line)) + b"\n")

    with subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for source, target in ((0, server.stdin.fileno()), (server.stdout.fileno(), 1)):
            loop.add_reader(source, carry, source, target)
        await ended.wait()
        server.kill()


if __name__ == "__main__":
    asyncio.run(main())
