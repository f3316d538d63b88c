import subprocess

import pytest

from hermes_desktop.clients.catalogue import bundled
from hermes_desktop.model.hermes_version import OWN_TOOLSETS
from tests.support.hermes import chat, hermes
from tests.support.panel import cli, cli_json, read_config, write_config
from tests.support.servers import (
    everything_over,
    filesystem,
    installed_program,
    journal,
    puppet,
)

pytestmark = pytest.mark.slow


def test_a_chat_works_through_the_panel(home, tmp_path):
    (tmp_path / "note.txt").write_text("the note's text")
    log = tmp_path / "journal"

    def read(name):
        return "mcp__fs__read_text_file", {"path": str(tmp_path / name)}

    with everything_over("streamableHttp") as url:
        servers = {
            "fs": filesystem(tmp_path),
            "remote": {"url": url},
            "p": puppet({"journal": log}, env={"SEEN": "${MINE}"}),
        }
        write_config(home, servers, mcp={"auto_reload_on_config_change": False})
        cli(home, "route", "--all", "--yes")
        cli(home, "service", "stop")
        seen = chat(
            home,
            [
                ("mcp__remote__echo", {"message": "over http"}),
                *(read(f"missing-{number}") for number in range(3)),
                read("note.txt"),
                ("mcp__p__info", {}),
                ("mcp__p__crash", {}),
                lambda: cli(home, "disable", "remote", "--tool", "get-sum"),
                ("mcp__remote__get_sum", {"a": 20, "b": 22}),
            ],
            MINE="forwarded",
        )
    echoed, *errors, note, info, crashed, refused = seen.results
    assert "Echo: over http" in echoed
    assert all("TOOL CALL FAILED" in each and "ENOENT" in each for each in errors)
    assert "the note's text" in note
    assert "forwarded" in info
    assert "may have run" in crashed
    assert journal(log, "call") == ["info", "crash"]
    assert "mcp__remote__get_sum" in seen.offered[0]
    assert "42" not in refused
    calls = [
        (c["client"], c["server"], c["outcome"]) for c in reversed(cli_json(home, "calls")["calls"])
    ]
    assert calls[:5] == [
        ("Hermes", "remote", "ok"),
        *[("Hermes", "fs", "tool_error")] * 3,
        ("Hermes", "fs", "ok"),
    ]


def test_hermes_sees_the_same_names_routed_and_none_when_all_are_off(home, tmp_path):
    offer = {"tools": ["a.b", "c"], "capabilities": ["resources"]}
    write_config(home, {"fs": filesystem(tmp_path), "my-api": puppet(offer), "off": puppet(offer)})
    cli(home, "disable", "off", "--tool", "a.b", "--tool", "c")
    direct = chat(home, []).offered[0]
    assert {
        tool["hermes_name"]
        for tool in cli_json(home, "tools", "--helpers")["tools"]
        if tool["enabled"]
    } == direct
    assert not [name for name in direct if name.startswith("mcp__off")]
    cli(home, "route", "--all", "--yes")
    assert chat(home, []).offered[0] == direct


def test_hermes_own_commands_work_on_a_routed_file_and_we_on_its_resave(home):
    kept = puppet({"tools": ["only_tool"]})
    write_config(home, {"kept": kept, "dropped": puppet()})
    cli(home, "route", "--all", "--yes")
    assert "kept" in hermes(home, "mcp", "list")
    assert "only_tool" in hermes(home, "mcp", "test", "kept")
    hermes(home, "mcp", "remove", "dropped", stdin="y\n")
    cli(home, "reload")
    assert [
        (s["name"], s["routed"], s["state"]) for s in cli_json(home, "list", "--wait")["servers"]
    ] == [("kept", True, "connected")]
    cli(home, "unroute", "kept", "--yes")
    assert read_config(home)["mcp_servers"] == {"kept": kept}


def test_we_know_the_toolsets_of_hermes_and_suggest_none_as_a_name():
    command = [
        installed_program("hermes", "python"),
        "-c",
        "import toolsets as t; print(*t.TOOLSETS)",
    ]
    theirs = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert {name for name in theirs if not name.startswith("hermes-")} == OWN_TOOLSETS
    assert OWN_TOOLSETS.isdisjoint(offer.draft.name for offer in bundled())


def test_hermes_puts_the_question_to_its_user_and_its_no_is_not_stored(home, tmp_path):
    log = tmp_path / "journal"
    servers = {"p": puppet({"journal": log}), "q": puppet()}
    write_config(home, servers, mcp={"desktop": {"agents": {"hermes": {"ask": "writes"}}}})
    cli(home, "route", "--all", "--yes")
    agents = []
    calls = [("mcp__p__echo", {"id": word}) for word in ("no", "yes", "unasked")]
    steps = [lambda: agents.extend(cli_json(home, "agents")["agents"]), *calls]
    seen = chat(home, steps, typed="d\no\n")
    assert 'Hermes Desktop: allow echo on p?\nid: "no"' in seen.screen
    assert ["declined" in each for each in seen.results] == [True, False, True]
    assert journal(log, "call") == ["echo yes"]
    assert [(each["name"], each["attached"]) for each in agents] == [("hermes", True)]
    assert cli_json(home, "trust", "list") == {"grants": []}
