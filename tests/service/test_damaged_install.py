"""A package that cannot be imported is named at once, wherever the service meets it."""

import pytest

from tests.support.panel import cli, cli_json, write_config
from tests.support.servers import puppet

SITE_CUSTOMIZE = """
import sys

class Damage:
    def find_spec(self, name, *rest):
        if name == {module!r}:
            raise ImportError("DLL load failed")

sys.meta_path.insert(0, Damage())
"""


@pytest.fixture
def damage(tmp_path, monkeypatch):
    def damage(module):
        (tmp_path / "sitecustomize.py").write_text(SITE_CUSTOMIZE.format(module=module))
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    return damage


@pytest.mark.parametrize("module", ["service.host", "service.api.session"])
def test_a_part_of_the_service(home, damage, module):
    damage(f"hermes_desktop.{module}")
    assert "ImportError: DLL load failed" in cli(home, "list", status=1).stderr


def test_the_sdk(home, damage):
    write_config(home, {"p": puppet()})
    damage("mcp")
    [server] = cli_json(home, "list", "--wait")["servers"]
    assert server["state"] == "failed"
    assert "ImportError: DLL load failed" in server["error"]
