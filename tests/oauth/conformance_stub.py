"""`PORT URL`: has `conformance_forks.py` play one scenario, and ends as that did."""

import json
import os
import socket
import sys

with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as link:
    scenario = [sys.argv[-1], os.environ.get("MCP_CONFORMANCE_CONTEXT")]
    link.sendall(json.dumps(scenario).encode() + b"\n")
    sys.exit(json.loads(link.makefile().read()))
