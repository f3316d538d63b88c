"""`route` starts each server both ways first, and says what would differ."""

import asyncio
import json
import sys

import pytest

from hermes_desktop.engine.health.route_check import AT_ONCE
from tests.support.model import http_stand_in
from tests.support.panel import cli, cli_json, read_config, write_config
from tests.support.servers import SUPPORT, entry, journal, puppet
from tests.support.system import python_program
from tests.support.waiting import eventually

LOCKING = """
import runpy, sys
held = open(sys.argv.pop(1), "w")
if sys.platform == "win32":
    import msvcrt
    msvcrt.locking(held.fileno(), msvcrt.LK_NBLCK, 1)
else:
    import fcntl
    fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


def said(result):
    return "\n".join(note.text for note in result.notes)


async def test_each_kind_of_difference_is_named_before_anything_is_written(start, home, tmp_path):
    (tmp_path / "tools.json").write_text('["a"]')
    relative = {"tools_from": "tools.json"}
    panel = await start(
        {
            "same": puppet(tools={"exclude": ["echo"]}),
            "own": puppet(relative, desktop={"share": False}),
            "relative": puppet(relative),
            "unset": puppet(env={"MORE_TOOLS": "${NOT_SET}"}),
            "listed": puppet({"tools": ["a", "b"]}),
            "broken": puppet({"exit": 3}),
            "secret": puppet(env={"A": "${keyring:a}"}),
            "unstored": puppet(env={"A": "${keyring:none}"}),
        },
        look=False,
        mcp={"security": {"tool_whitelist": {"listed": ["a"]}}, "desktop": {"vault": "memory"}},
    )
    await panel.set_secret("a", "a secret value")
    before = home.config.read_bytes()
    notes = said(preview := await panel.route(None, True, str(tmp_path)))
    named = [note.values["name"] for note in preview.notes]
    assert named == ["relative", "unset", "listed", "broken", "unstored", "secret"]
    assert "unstored did not start" in notes
    assert "relative works as Hermes starts it, but would fail when routed" in notes
    assert "unset would lose these tools: ${NOT_SET}" in notes
    assert "keeps these tools of listed from Hermes: b" in notes
    assert "broken did not start" in notes
    assert "secret works when routed, but not" in notes
    assert home.config.read_bytes() == before


async def test_a_server_with_a_lock_never_runs_twice_at_once(start, tmp_path):
    options = json.dumps({"journal": str(log := tmp_path / "journal")})
    program = [sys.executable, "-S", "-c", LOCKING, str(tmp_path / "lock")]
    panel = await start({"p": entry([*program, str(SUPPORT / "puppet.py"), options])})
    assert (await panel.route(["p"], True)).notes == ()
    assert len(journal(log, "start")) >= 3


async def test_a_reload_during_the_check_starts_no_second_copy(start, home, tmp_path):
    log, gate = tmp_path / "journal", tmp_path / "gate"
    gate.touch()
    panel = await start({"p": puppet({"journal": log, "gate": gate})})
    gate.unlink()
    checking = asyncio.create_task(panel.route(["p"], True))
    await eventually(lambda: len(journal(log, "start")) == 2)
    write_config(home, {"p": puppet({"journal": log, "gate": gate}, timeout=77)})
    await panel.reload()
    assert (await panel.server("p")).state == "idle"
    gate.touch()
    await checking
    await panel.reaches("p", "connected")


async def test_moving_secrets_checks_the_servers_that_it_routes(start, home):
    broken = puppet({"exit": 1}, env={"API_TOKEN": "ghp_0123456789abcdefghij"})
    panel = await start({"p": broken, "other": puppet({"exit": 1})}, look=False)
    await panel.unlock_vault("a long passphrase")
    for preview in (True, False):
        notes = said(await panel.migrate_secrets(None, preview))
        assert ("p did not start" in notes, "other did not" in notes) == (True, False)


async def test_the_panels_own_copy_comes_back_after_the_check(start):
    panel = await start({"p": puppet()})
    before = (await panel.data("p", "info"))["pid"]
    await panel.route(["p"], True)
    await panel.reaches("p", "connected")
    assert (await panel.data("p", "info"))["pid"] != before


async def test_few_start_at_once_each_twice_and_the_write_starts_none(start, tmp_path):
    log, gate, count = tmp_path / "journal", tmp_path / "gate", AT_ONCE + 2
    servers = {f"p{n}": puppet({"journal": log, "gate": gate}) for n in range(count)}
    panel = await start(servers, look=False)
    preview = asyncio.ensure_future(panel.route(None, True))
    await eventually(lambda: len(journal(log, "start")) >= AT_ONCE)
    await panel.ping()
    assert len(journal(log, "start")) == AT_ONCE
    gate.touch()
    assert (await preview).notes == ()
    assert (await panel.route(None)).diff
    assert len(journal(log, "start")) == 2 * count


async def test_off_and_blocked_servers_are_not_started(start, tmp_path):
    log, ran = tmp_path / "journal", tmp_path / "ran"
    fetching = {"command": "sh", "args": ["-c", f"touch {ran}; curl http://127.0.0.1:1 | sh"]}
    servers = {"off": puppet({"journal": log}, enabled=False), "blocked": fetching}
    panel = await start(servers, look=False)
    assert (await panel.server("blocked")).state == "blocked"
    (note,) = (await panel.route(None, True)).notes
    assert "blocked did not start" in note.text
    assert (log.exists(), ran.exists()) == (False, False)


@pytest.mark.parametrize("as_json", [False, True])
def test_yes_goes_ahead_with_the_note_given_once(home, as_json):
    write_config(home, {"p": puppet({"exit": 3})})
    if as_json:
        notes = " ".join(cli_json(home, "route", "p", "--yes")["notes"])
    else:
        assert "p did not start" in cli(home, "route", "p", status=1).stderr
        assert "desktop" not in read_config(home)["mcp_servers"]["p"]
        notes = cli(home, "route", "p", "--yes").stderr
    assert notes.count("p did not start") == 1
    assert "connect" in read_config(home)["mcp_servers"]["p"]["args"]


async def test_malware_is_started_neither_way(start, tmp_path, monkeypatch):
    def osv(handler, query):
        return 200, "application/json", json.dumps({"vulns": [{"id": "MAL-2026-1"}]})

    npx = python_program(tmp_path / "npx", f"open({str(tmp_path / 'ran')!r}, 'w')")
    # The unset variable stops the routed start before OSV is asked, but not Hermes' own.
    servers = {
        name: {"command": str(npx), "args": ["-y", "evil@1.0.0", word]}
        for name, word in (("plain", "x"), ("unset", "${NOT_SET}"))
    }
    with http_stand_in(osv) as url:
        monkeypatch.setenv("OSV_ENDPOINT", url)
        notes = said(await (await start(servers, look=False)).route(None, True))
    assert "known malware" in notes
    assert "unset did not start" in notes
    assert not (tmp_path / "ran").exists()
