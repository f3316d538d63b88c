import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.agents import relay_arguments
from tests.support.panel import PROGRAM, cli, write_config
from tests.support.servers import entry, free_port, installed, listening, node

HERE = Path(__file__).parent
REQUIREMENTS = ("node", "node_modules", "@modelcontextprotocol", "conformance", "requirements")


@pytest.mark.slow
@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
def test_the_required_server_scenarios_pass_through_the_relay(home, revision):
    subject = entry([sys.executable, str(HERE / "subject.py")], supports_parallel_tool_calls=True)
    write_config(home, {"subject": subject})
    cli(home, "list", "--wait")
    port = free_port()
    front = [sys.executable, str(HERE / "front.py"), PROGRAM, *relay_arguments(home, "subject")]
    with listening(front, port):
        suite = node("conformance", "server", "--url", f"http://localhost:{port}/mcp")
        done = subprocess.run(
            [*suite, "--requirements", revision],
            capture_output=True,
            encoding="utf-8",
            cwd=home.path,
        )
    print(done.stdout[done.stdout.find("SUMMARY") :], done.stderr)
    assert done.returncode == 0
    required = yaml.safe_load(Path(installed(*REQUIREMENTS, f"{revision}.yaml")).read_text())
    passed = re.findall(r"^✓ ([\w-]+): [1-9]", done.stdout, re.MULTILINE)
    assert set(required["server"]) - set(passed) == set()
    unscored = [each["scenario"] for each in required.get("not_scored") or ()]
    tasks = {name for name in unscored if name.startswith("tasks-")}
    assert len(tasks) == (10 if revision == "2026-07-28" else 0)
    # The suite itself skips this one, whatever the server does: it has no check yet.
    assert tasks - set(passed) <= {"tasks-status-notifications"}
    print(f"All {len(required['server'])} required server scenarios of {revision} pass.")
