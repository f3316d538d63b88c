import json

import pytest

from hermes_desktop.model.apps import AppEntry
from hermes_desktop.model.messages import PanelError
from tests.support.panel import cli, read_config
from tests.support.servers import puppet

SECRET = "s3cret-value-1234"


def servers_file(path, **servers):
    path.write_text(json.dumps({"mcpServers": servers}))
    return str(path)


async def test_an_imported_secret_stays_in_the_service_and_is_still_used(start, tmp_path):
    path = servers_file(tmp_path / "theirs.json", new=puppet(env={"API_TOKEN": SECRET}))
    panel = await start({})
    [draft] = (await panel.read_import(path)).drafts
    assert draft.settings["env"] == {"API_TOKEN": "[REDACTED]"}
    assert (await panel.try_draft(draft)).problem is None
    result = await panel.import_servers([draft, draft], False)
    assert (result.imported, SECRET in repr(result)) == (["new"], False)
    assert "a server of that name" in result.outcomes[1].skipped.text
    assert read_config(panel.home)["mcp_servers"]["new"]["env"] == {"API_TOKEN": SECRET}


async def test_a_masked_secret_does_not_follow_an_edited_address(start, tmp_path):
    entry = {"url": f"http://127.0.0.1:1/mcp?token={SECRET}"}
    panel = await start({})
    [draft] = (await panel.read_import(servers_file(tmp_path / "theirs.json", new=entry))).drafts
    draft.settings["url"] = draft.settings["url"].replace(":1/", ":2/")
    with pytest.raises(PanelError, match="still holds a masked secret"):
        await panel.save([draft])


def test_a_running_service_reads_with_the_variables_of_the_command(home, tmp_path):
    cli(home, "service", "start")
    entry = {"command": "run", "args": ["${LATE_MODE:-usual}", "${NEVER_SET:-usual}"]}
    servers_file(tmp_path / ".claude.json", new=entry | {"disabled": True})
    late = {"CLAUDE_CONFIG_DIR": str(tmp_path), "LATE_MODE": "a"}
    cli(home, "import", "new", "--yes", **late)
    assert read_config(home)["mcp_servers"]["new"]["args"] == ["${LATE_MODE}", "usual"]
    cli(home, "install", "codex", "--yes", CODEX_HOME=str(tmp_path))
    assert "hermes-desktop" in (tmp_path / "config.toml").read_text()


async def test_an_app_is_changed_only_as_it_was_shown(start, nobodys_account):
    panel = await start({})
    shown = await panel.change_app("cursor", AppEntry(name="ours"), False)
    with pytest.raises(PanelError, match="changed in the meantime"):
        await panel.change_app("cursor", AppEntry(bridge=True, name="ours"), False, shown.edit.diff)
    assert not (nobodys_account / ".cursor").exists()
