"""Our entries in other apps, under whatever names, as servers come and go."""

import json
import tomllib

import pytest

from hermes_desktop.clients.known import CLIENTS, agent_name
from hermes_desktop.model.apps import AppEntry, InstalledEntry
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.messages import PanelError
from tests.support.panel import read_config

OFF = {"command": "x", "enabled": False}


class Cursor:
    def __init__(self, account):
        self.path = account / ".cursor/mcp.json"
        self.path.parent.mkdir()

    def write(self, servers):
        self.path.write_text(json.dumps({"mcpServers": servers}))

    def read(self):
        return json.loads(self.path.read_text())["mcpServers"]

    def targets(self):
        return {name: entry["args"][1] for name, entry in self.read().items()}


def relay(*arguments, **keys):
    return {"command": "/old/hermes-desktop", "args": ["connect", *arguments], **keys}


def said(edit):
    return "\n".join(note.text for note in edit.notes)


async def change(panel, entry, remove=False, app="cursor"):
    shown = await panel.change_app(app, entry, remove)
    return (await panel.change_app(app, entry, remove, shown.edit.diff)).edit


async def test_undo_puts_entries_back_whole_and_spares_later_edits(start, home, nobodys_account):
    cursor, here = Cursor(nobodys_account), home.arguments
    ours = {"mine": relay("a", *here, env={"KEY": "hush"}), "all": relay("--all", *here)}
    cursor.write(ours)
    panel = await start({"a": {**OFF}}, look=False)

    shown = (await change(panel, AppEntry(everything=True), remove=True)).diff
    cursor.write(later := {"theirs": {"command": "x"}})
    assert "hush" not in (await panel.undo_app_change(shown, True)).diff
    assert cursor.read() == later
    await panel.undo_app_change(shown)
    assert cursor.read() == ours | later

    shown = (await change(panel, AppEntry("a"))).diff
    await panel.undo_app_change(shown)
    assert cursor.read() == ours | later
    shown = (await change(panel, AppEntry("a"))).diff
    cursor.write(edited := {"mine": relay("a", *here, "--agent=work")})
    with pytest.raises(PanelError, match="edited since"):
        await panel.undo_app_change(shown)
    assert cursor.read() == edited
    with pytest.raises(PanelError, match="no longer be undone"):
        await panel.undo_app_change("another")


async def test_entries_are_found_by_what_they_offer(start, home, nobodys_account):
    cursor, here = Cursor(nobodys_account), home.arguments
    theirs = {
        "b": relay("b", "--home", "/another"),
        "far": relay("a", *here, "--host", "elsewhere"),
    }
    cursor.write({"released": relay("--all", *here), **theirs})
    panel = await start({"a": {**OFF}, "b": {**OFF}}, look=False)

    await change(panel, AppEntry())
    assert cursor.read()["released"]["args"] == ["connect", "--all", *here, "--agent", "cursor"]
    assert "twice: a" in said(await change(panel, AppEntry("a")))
    await change(panel, AppEntry("b"))
    renamed = cursor.read()
    del renamed["a"]
    cursor.write(renamed | {"mine": relay("--agent=work", *here, "a")})
    assert "already there as mine" in said(await change(panel, AppEntry("a", name="new")))
    again = await change(panel, AppEntry())
    assert (again.diff, "twice: b, a" in said(again)) == ("", True)
    for remove in (False, True):
        with pytest.raises(PanelError, match="another Hermes home"):
            await change(panel, AppEntry("b", name="b"), remove)

    (nobodys_account / ".gemini").mkdir()
    (nobodys_account / ".gemini/settings.json").write_text("{")
    views = {app.id: app for app in await panel.apps(AppEntry("a"))}
    assert views["cursor"].entries == (
        InstalledEntry("released", agent="cursor"),
        InstalledEntry("b-2", "b", agent="cursor"),
        InstalledEntry("mine", "a", agent="work"),
    )
    assert [name for name, app in views.items() if app.installed] == ["cursor"]
    assert [views[name].present for name in ("cursor", "claude-desktop")] == [True, False]
    assert [views[name].needs_restart for name in ("cursor", "gemini")] == [True, False]
    assert "does not parse" in views["gemini"].problem.text

    assert "stays connected through released, b-2" in said(await change(panel, AppEntry("a"), True))
    await change(panel, AppEntry(everything=True), True)
    assert cursor.read() == theirs
    await change(panel, AppEntry())
    assert cursor.read()["hermes-hub"]["args"][-3:] == ["--plain-names", "--agent", "cursor"]


async def test_entries_follow_a_rename_a_removal_and_their_undo(start, home, nobodys_account):
    cursor, codex = Cursor(nobodys_account), nobodys_account / ".codex/config.toml"
    edited = relay("a", *home.arguments, env={"KEY": "not-for-the-store"})
    cursor.write({"edited": edited, "other": relay("a", "--home", "/another")})
    (nobodys_account / ".claude.json").write_text('{"hermes": ')
    panel = await start({"a": {**OFF}, "b": {**OFF}}, look=False)
    for server in "ab":
        await change(panel, AppEntry(server), app="codex")
    installed, before = codex.read_text(), cursor.read()

    preview = await panel.save([Draft("c", OFF)], "a", True)
    assert str(codex) in preview.diff
    assert (codex.read_text(), cursor.read()) == (installed, before)
    renamed = await panel.save([Draft("c", OFF)], "a")
    assert (renamed.diff, "in Claude Code may be wrong" in said(renamed)) == (preview.diff, True)
    assert cursor.targets() == {"edited": "c", "other": "a"}
    await panel.undo()
    assert (codex.read_text(), cursor.read()) == (installed, before)

    assert str(cursor.path) in (await panel.remove("a", True)).diff
    assert cursor.read() == before
    await panel.remove("a")
    assert (cursor.targets(), list(read_config(home)["mcp_servers"])) == ({"other": "a"}, ["b"])
    assert list(tomllib.loads(codex.read_text())["mcp_servers"]) == ["b"]
    assert "not-for-the-store" not in (home.data / "removed-entries.json").read_text()
    assert "edited in Cursor does not come back" in said(await panel.undo())
    assert "not-for-the-store" in cursor.path.with_name("mcp.json.before-edited.bak").read_text()
    assert tomllib.loads(codex.read_text()) == tomllib.loads(installed)


def test_each_known_app_is_recognised_by_the_name_that_it_sends():
    sent = ["claude-ai", "claude-code", "cursor-vscode", "Visual Studio Code", "codex-mcp-client"]
    sent += ["gemini-cli-mcp-client", "windsurf-client", "Zed", "hermes-agent", "mcp"]
    assert list(map(agent_name, sent)) == [*(app.id for app in CLIENTS[:8]), "hermes", None]
