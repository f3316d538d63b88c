import re
import subprocess
import sys

import pytest

from tests.support.servers import SUPPORT, node
from tests.support.system import BARE_PYTHON, shell_line


@pytest.fixture
def client():
    command = [sys.executable, "-m", "tests.oauth.conformance_forks"]
    with subprocess.Popen(
        command, cwd=SUPPORT.parent.parent, stdout=subprocess.PIPE, text=True
    ) as forks:
        port = forks.stdout.readline().strip()
        yield shell_line([BARE_PYTHON, "-S", "tests/oauth/conformance_stub.py", port])
        forks.terminate()


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize(("revision", "required"), [("2025-11-25", 18), ("2026-07-28", 32)])
def test_every_required_client_scenario_passes(client, revision, required):
    options = ("--command", client, "--requirements", revision, "--timeout", 300_000)
    done = subprocess.run(
        node("conformance", "client", *options),
        cwd=SUPPORT.parent.parent,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    # One scenario leaves out `resultType`, and passes even if its reply is then thrown away.
    assert "reply is malformed" not in done.stdout + done.stderr
    # The suite's own verdict, counted, in case it ran fewer scenarios than it should.
    scored = done.stdout.partition("SUITE SUMMARY")[2].partition("Total:")[0]
    optional = re.findall(r"^  [✓✗] (\S+) \(", done.stdout, re.MULTILINE)
    assert len(set(re.findall(r"^✓ (\S+):", scored, re.MULTILINE)) - set(optional)) == required
