"""A running Hermes is recognised however its release starts it."""

import base64
import os
import subprocess
import sys
import time

import psutil
import pytest

from hermes_desktop.connection.oauth.hermes import holders
from hermes_desktop.model.home import Home
from tests.support.system import WINDOWS

WAIT = "print(flush=True); input()\n"
LATE = f"{WAIT}import hermes_bootstrap\nfrom hermes_cli.main import main"
ACP = f"{WAIT}import sys, hermes_bootstrap; from acp_adapter.entry import main"
ENCODED = f"import base64; exec(base64.b64decode({base64.b64encode(LATE.encode())}))"


@pytest.mark.parametrize(
    ("code", "arguments", "holds"),
    [
        (LATE, [], True),
        (LATE, ["-p", "work", "chat"], True),
        (LATE, ["-p", "other", "chat"], False),
        (LATE, ["-p", "other", "gateway", "run"], True),
        (ACP, [], True),
        (ENCODED, ["chat"], True),
        (LATE, ["--run-module", "x"], False),
        (LATE, ["--print-runtime-command"], False),
        (f"{WAIT}import hermes_bootstrap", [], False),
    ],
    ids=range(9),
)
def test_a_late_launcher_holds_its_logins(home, code, arguments, holds):
    with subprocess.Popen(
        [sys.executable, "-I", "-c", code, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"HERMES_HOME": str(home.path)},
    ) as process:
        process.stdout.readline()
        found = holders(Home(home.path / "profiles" / "work"), "cloud", time.time() + 60)
        # On Windows that is a launcher, and Hermes is its child.
        [hermes] = psutil.Process(process.pid).children() if WINDOWS else [process]
        process.kill()
    assert found == [hermes.pid] * holds
