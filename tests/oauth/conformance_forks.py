"""Runs the conformance client in forks of one process that has the SDK loaded.

The suite starts all its clients at once. Forty interpreters loading the SDK would starve each
other into timeouts. So it is given `conformance_stub.py`, which only passes on its scenario.
"""

import json
import socketserver
import traceback

import hermes_desktop.connection.attempt
import hermes_desktop.connection.oauth.client  # noqa: F401 - loaded once for all forks
from tests.oauth.conformance_client import run
from tests.support.system import WINDOWS


class Scenario(socketserver.StreamRequestHandler):
    def handle(self):
        try:
            failure = run(*json.loads(self.rfile.readline()))
        except Exception:  # noqa: BLE001 - the stub prints it, and fails
            failure = traceback.format_exc()
        self.wfile.write(json.dumps(failure).encode())


class Forks(socketserver.TCPServer if WINDOWS else socketserver.ForkingTCPServer):
    """Windows cannot fork, so there the scenarios take turns."""

    max_children = 4
    request_queue_size = 100


if __name__ == "__main__":
    with Forks(("127.0.0.1", 0), Scenario) as forks:
        print(forks.server_address[1], flush=True)
        forks.serve_forever()
