"""What any installed copy must be able to do, far from the checkout."""

import json
import subprocess
from pathlib import Path

from tests.support.panel import read_config, text_of, write_config
from tests.support.servers import puppet

ROOT = Path(__file__).parents[2]


def assert_it_works(program, home):
    def run(*arguments):
        return subprocess.run(
            [program, *arguments], cwd=home.path, capture_output=True, text=True, check=True
        )

    run("--demo", "--screenshot", "demo.png")
    assert (home.path / "demo.png").stat().st_size > 30_000
    write_config(home, {"p": puppet()})
    run("route", "p", "--yes", *home.arguments)
    run("service", "stop", *home.arguments)
    relay = read_config(home)["mcp_servers"]["p"]
    assert relay["command"] == str(program)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": home.path}
    with subprocess.Popen([relay["command"], *relay["args"]], **pipes) as process:
        for method, params in (
            ("initialize", {"protocolVersion": "2025-11-25"}),
            ("tools/call", {"name": "echo", "arguments": {"text": "routed"}}),
        ):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=process.stdin, flush=True)
            reply = json.loads(process.stdout.readline())
    assert text_of(reply["result"]) == "routed"
    run("service", "stop", *home.arguments)
