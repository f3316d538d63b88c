import os
import shlex
import shutil
import struct
from pathlib import Path

import pytest

from tests.service.test_failing_safe import AS_A_USER
from tests.support.keyring import keyring  # noqa: F401
from tests.support.panel import PROGRAM
from tests.support.registries import osv, packages  # noqa: F401


@pytest.fixture
def exposed(tmp_path, monkeypatch):
    """The program heeds file modes, even for root, and has a clock that a test can set."""
    (clock := tmp_path / "clock").mkdir()
    (clock / "shift").write_bytes(struct.pack("d", 0))
    shutil.copy(Path(__file__).with_name("shifted_clock.py"), clock / "sitecustomize.py")
    path = os.pathsep.join(filter(None, [str(clock), os.environ.get("PYTHONPATH")]))
    command = shlex.join(["env", f"PYTHONPATH={path}", *AS_A_USER, PROGRAM])
    (program := tmp_path / "program").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    program.chmod(0o755)
    for module in ("agents", "panel"):
        monkeypatch.setattr(f"tests.support.{module}.PROGRAM", str(program))
