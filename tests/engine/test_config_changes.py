import time

import pytest

from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.timing import Timing
from tests.support.panel import write_config
from tests.support.servers import is_alive, journal, puppet
from tests.support.waiting import eventually


async def pids(panel, *names):
    return [(await panel.data(name, "info"))["pid"] for name in names]


async def test_an_outside_edit_restarts_only_what_it_touched(start, home):
    panel = await start({name: puppet() for name in ("same", "retimed", "changed", "removed")})
    same, retimed, changed, removed = await pids(panel, "same", "retimed", "changed", "removed")
    write_config(
        home,
        {
            "same": puppet(),
            "retimed": puppet(timeout=9),
            "changed": puppet(env={"A": "1"}),
            "new": puppet(),
        },
    )
    await panel.reaches("new", "connected")
    assert await pids(panel, "same", "retimed") == [same, retimed]
    assert await pids(panel, "changed") != [changed]
    await eventually(lambda: not is_alive(removed) and not is_alive(changed))
    assert await panel.reload() == []


async def test_a_bad_entry_is_invalid_with_its_line_and_the_others_run(start):
    panel = await start({"null": None, "good": puppet()})
    bad, good = await panel.servers()
    assert (bad.state, good.state) == ("invalid", "connected")
    assert "line 2" in bad.problem.text


async def test_a_broken_file_keeps_the_last_good_config_and_is_never_written(start, home):
    panel = await start({"p": puppet()})
    before = await pids(panel, "p")
    home.config.write_text(broken := "mcp_servers:\n  p: [unclosed\n")
    (warning,) = await eventually(lambda: panel.warned("config"))
    assert "line" in warning.message.text
    assert await pids(panel, "p") == before
    with pytest.raises(PanelError, match="line"):
        await panel.set_enabled("p", False)
    assert home.config.read_text() == broken


async def test_an_unset_variable_stops_its_server_until_dotenv_has_it(start, home, monkeypatch):
    monkeypatch.setenv("BOTH", "from the environment")
    panel = await start(
        {"p": puppet(env={"A": "is ${env:LATER}", "B": "${BOTH}"}), "other": puppet()}
    )
    other = await pids(panel, "other")
    assert "LATER is not visible to the panel" in (await panel.server("p")).problem.text
    home.dotenv.write_text("LATER=1\nBOTH=from dotenv\n")
    await panel.reaches("p", "connected")
    seen = (await panel.data("p", "info"))["env"]
    assert (seen["A"], seen["B"]) == ("is 1", "from dotenv")
    assert await pids(panel, "other") == other


async def test_nothing_starts_until_someone_looks_and_monitor_false_opts_out(start, tmp_path):
    log = tmp_path / "journal"
    panel = await start(
        {"p": puppet(), "shy": puppet({"journal": log}, desktop={"monitor": False})}, look=False
    )
    assert [each.state for each in await panel.servers()] == ["idle", "idle"]
    await panel.look(None, True)
    assert [each.state for each in await panel.servers()] == ["connected", "idle"]
    assert not journal(log, "start")


async def test_a_connection_that_nobody_wants_ends_after_lingering(start):
    panel = await start({"p": puppet()}, timing=Timing(linger=0.3), look=False)
    called = time.monotonic()
    (pid,) = await pids(panel, "p")
    await panel.reaches("p", "idle")
    assert time.monotonic() - called >= 0.3
    await eventually(lambda: not is_alive(pid))
    assert await pids(panel, "p") != [pid]


async def test_an_idle_timeout_stops_the_process_keeps_the_list_and_wakes_for_a_call(start):
    panel = await start({"p": puppet(idle_timeout_seconds=0.3)})
    (pid,) = await pids(panel, "p")
    assert (await panel.reaches("p", "idle")).tool_count > 0
    await eventually(lambda: not is_alive(pid))
    assert await pids(panel, "p") != [pid]


async def test_edits_show_a_redacted_diff_and_undo_restores_the_bytes(start, home):
    home.config.write_text(
        original := "model:\n  api_key: hunter2hunter2  # mine\nmcp_servers: {}\n"
    )
    panel = await start()
    settings = {"command": "x", "env": {"API_TOKEN": "plain-0123456789"}, "enabled": False}
    planned = await panel.add("new", settings, True)
    assert "new" in planned.diff
    assert "hunter2" not in planned.diff
    assert "0123456789" not in planned.diff
    assert home.config.read_text() == original
    await panel.add("new", settings)
    assert [each.state for each in await panel.servers()] == ["disabled"]
    await panel.undo()
    assert (home.config.read_text(), await panel.servers()) == (original, [])


async def test_a_file_that_is_empty_in_the_middle_of_a_save_removes_nothing(start, home):
    panel = await start({"p": puppet()})
    text, before = home.config.read_text(), await pids(panel, "p")
    home.config.write_text("")
    await panel.call("p", "sleep", {"seconds": 0.6})
    home.config.write_text(text)
    assert await pids(panel, "p") == before


async def test_a_relative_path_is_warned_of(start):
    panel = await start({"p": {"command": "node", "args": ["./server.js"], "enabled": False}})
    assert "set cwd" in (await panel.warned("config"))[0].message.text
