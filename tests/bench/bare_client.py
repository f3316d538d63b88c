"""MCP clients that do as little as a client can, so that a gateway's own cost shows."""

import contextlib
import http.client
import itertools
import json
import subprocess
import time

_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "bare", "version": "1"},
}


class _Client:
    def __init__(self):
        self._ids = itertools.count(1)
        self.request("initialize", _HELLO)
        self.notify(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')

    def request(self, method, params):
        """The seconds until the reply had been read, and its result."""
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        line = json.dumps(message).encode() + b"\n"
        started = time.perf_counter()
        for reply in self.exchange(line):
            taken, parsed = time.perf_counter() - started, json.loads(reply)
            if parsed.get("id") == message["id"] and "method" not in parsed:
                return taken, parsed["result"]
        raise EOFError(method)

    def call(self, tool, arguments):
        return self.request("tools/call", {"name": tool, "arguments": arguments})


class _OverPipes(_Client):
    def __init__(self, process):
        self.process = process
        super().__init__()

    def notify(self, line):
        self.process.stdin.write(line)
        self.process.stdin.flush()

    def exchange(self, line):
        self.notify(line)
        return self.process.stdout

    def await_notice(self, method):
        next(line for line in self.process.stdout if json.loads(line).get("method") == method)


class OverHttp(_Client):
    def __init__(self, port):
        self._connection = http.client.HTTPConnection("127.0.0.1", port)
        self._used = time.monotonic()
        self._headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        super().__init__()

    def notify(self, line):
        self.exchange(line)

    def exchange(self, line):
        if time.monotonic() - self._used > 2:  # The server may have closed it by now.
            self._connection.close()
        self._used = time.monotonic()
        self._connection.request("POST", "/mcp", line, self._headers)
        response = self._connection.getresponse()
        if session := response.getheader("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = session
        lines = (each.removeprefix(b"data:").strip() for each in response.read().splitlines())
        return [each for each in lines if each.startswith(b"{")]


@contextlib.contextmanager
def over_pipes(command, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, bufsize=2**20, **pipes, **options) as process:
        try:
            yield _OverPipes(process)
        finally:
            process.stdin.close()
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()
