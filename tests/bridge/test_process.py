import json
import subprocess

from tests.support.panel import PROGRAM

HELLO = {
    "protocolVersion": "2024-11-05",
    "capabilities": {},
    "clientInfo": {"name": "old", "version": "1"},
}


def test_it_logs_to_stderr_alone_and_ends_with_its_client_even_while_waiting(home):
    command = [PROGRAM, "serve", "--verbose", *home.arguments]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:

        def send(method, params, **more):
            message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
            print(json.dumps(message), file=process.stdin, flush=True)

        send("initialize", HELLO, id=1)
        assert json.loads(process.stdout.readline())["result"]["protocolVersion"] == "2024-11-05"
        send("notifications/initialized", {})
        send("tools/call", {"name": "events_wait", "arguments": {"timeout_ms": 300_000}}, id=2)
        send("tools/call", {"name": "conversations_list", "arguments": {"search": "private"}}, id=3)
        assert json.loads(process.stdout.readline())["id"] == 3
        log = process.communicate()[1]
    assert process.returncode == 0
    assert ("conversations_list" in log, "private" in log) == (True, False)
