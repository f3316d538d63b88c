"""The demo's agents: small MCP clients behind real relays."""

import contextlib
import itertools
import json
import subprocess
import threading

from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json
from hermes_desktop.platform.processes import creation_flags
from hermes_desktop.platform.program import own_command, own_environment

_PAUSE_SECONDS = 20


class SampleAgent:
    """Its methods block."""

    def __init__(self, home: Home, name: str, environ: dict[str, str]) -> None:
        self._relay = subprocess.Popen(
            [*own_command(), "connect", "--all", *home.arguments, "--agent", name, "--plain-names"],
            env=own_environment(environ),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=creation_flags(),
        )
        self._ids = itertools.count(1)
        self._closed = threading.Event()
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
        self._request("initialize", hello | {"clientInfo": {"name": name, "version": "1"}})

    def call(self, tool: str, arguments: Json) -> None:
        self._request("tools/call", {"name": tool, "arguments": arguments})

    def keep_calling(self, tool: str, arguments: Json) -> None:
        """In the background, so that there is always a question to try the answers on."""

        def work() -> None:
            self.call(tool, arguments)
            while not self._closed.wait(_PAUSE_SECONDS):
                self.call(tool, arguments)

        threading.Thread(target=work, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._relay.kill()
        self._relay.wait()

    def _request(self, method: str, params: Json) -> None:
        assert self._relay.stdin is not None
        assert self._relay.stdout is not None
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        with contextlib.suppress(OSError):  # The demo is ending.
            self._relay.stdin.write(json.dumps(request).encode() + b"\n")
            self._relay.stdin.flush()
            for line in self._relay.stdout:
                if json.loads(line).get("id") == request["id"]:
                    return
