import pytest
import yaml

from hermes_desktop.config.edit import edits
from hermes_desktop.config.edit.routing import (
    leads_here,
    repair,
    route,
    routing_notes,
    unroute,
    unrouting_notes,
)
from hermes_desktop.config.read.reader import parse
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError

PROGRAM, HOME = ["/bin/hermes-desktop"], Home("/h")
TEXT = """\
mcp_servers:
  a:  # mine
    # how
    command: npx
    enabled: yes  # why
    env:
      K: ${KEY}
      S: ${keyring:a/S}
    sampling: false
    tools: {include: [x, y]}
"""
ROUTED = route(TEXT, "a", PROGRAM, HOME)


def outer(text):
    return yaml.load(text, yaml.CSafeLoader)["mcp_servers"]["a"]


def resaved(text, **changes):
    data = yaml.load(text, yaml.CSafeLoader)
    data["mcp_servers"]["a"].update(changes)
    return yaml.safe_dump(data)


def test_hermes_sees_the_relay_and_what_it_still_needs():
    seen = outer(ROUTED)
    server = seen.pop("desktop")["server"]
    assert seen == {
        "command": "/bin/hermes-desktop",
        "args": ["connect", "a", *HOME.arguments, "--errors-as-text", "--agent", "hermes"],
        "env": {"KEY": "${KEY}"},
        "timeout": 60 + 120 + 300 + 30,
        "connect_timeout": 60 + 30,
        "sampling": {"enabled": False},
        "enabled": True,
    }
    assert server == edits.raw_settings(TEXT, "a") == edits.raw_settings(ROUTED, "a")


@pytest.mark.parametrize("agent", ["", ", --agent=work", ", --agent, work"])
def test_an_entry_with_no_agent_or_another_is_healthy_and_keeps_it(agent):
    assert ", --agent, hermes" in ROUTED
    typed = ROUTED.replace(", --agent, hermes", agent)
    assert repair(typed, "a", PROGRAM, HOME) == typed
    assert leads_here(parse(typed).servers["a"], HOME)
    assert (
        outer(repair(typed, "a", ["/moved/hermes-desktop"], HOME))["args"] == outer(typed)["args"]
    )
    assert unroute(typed, "a") == TEXT


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "mcp_servers:\n  a:\n    desktop: {hold: true}  # c\n    command: x",
        "mcp_servers:\n  a:\n    desktop:\n    command: x\n",
        "mcp_servers:\n  a:\n    command: x\n    note: |\n      text",
        "mcp_servers:\n  a: &a  # c\n    command: x\n    enabled: no\n  b: *a\n",
        "mcp_servers:\n  a: &a {command: x, desktop: {hold: on}}\n  b: {<<: *a}\n",
        "s: &s {command: x, enabled: no}\nmcp_servers:\n  a: *s  # c\n",
        "s: &s {enabled: no, desktop: {hold: on}}\nmcp_servers:\n  a:\n    <<: *s\n    url: ws://x\n",
        "mcp_servers:\n  a:\n    enabled: on\n    command: x\n    enabled: off\n",
        '{"mcp_servers": {"a": {\n\t"enabled": true,\n\t"command": "x"\n}}}',
    ],
)
def test_unroute_restores_the_exact_text(text):
    routed = route(text, "a", PROGRAM, HOME)
    before, after = parse(text).servers["a"], parse(routed).servers["a"]
    assert after.routed
    assert (after.launch, after.enabled, after.hold) == (before.launch, before.enabled, before.hold)
    assert unroute(routed, "a") == text
    assert outer(unroute(resaved(routed), "a")).get("command") == outer(text).get("command")


def test_changes_made_while_routed_survive_unrouting():
    def change(text):
        text = edits.set_option(edits.set_enabled(text, "a", False), "a", "hold", True)
        return edits.set_tools_enabled(text, "a", ["x"], False, ["x", "y"])

    assert unroute(change(ROUTED), "a") == change(TEXT)


def test_a_filter_that_hermes_added_outside_is_merged():
    text = resaved(ROUTED, tools={"exclude": ["x"], "prompts": False})
    assert outer(unroute(text, "a")) == {
        **outer(TEXT),
        "tools": {"include": ["y"], "prompts": False},
    }
    switched = edits.set_tools_enabled(text, "a", ["x"], True, ["x", "y", "z"])
    assert "tools" not in outer(switched)
    assert [parse(switched).servers["a"].allows(tool) for tool in "xyz"] == [True, True, False]


def test_filters_with_nothing_in_common_mean_no_tool():
    text = unroute(resaved(ROUTED, tools={"include": ["z"]}), "a")
    assert outer(text)["tools"] == {"include": ["__none__"]}


def test_the_outer_part_follows_the_servers_settings():
    text = edits.set_setting(ROUTED, "a", ["env", "K"], "${env:OTHER}")
    text = edits.rename_server(edits.set_setting(text, "a", ["timeout"], 10), "a", "b")
    seen = yaml.load(text, yaml.CSafeLoader)["mcp_servers"]["b"]
    assert (seen["env"], seen["timeout"], seen["args"][1]) == ({"OTHER": "${OTHER}"}, 220, "b")
    assert "env" not in outer(edits.set_setting(ROUTED, "a", ["env", "K"], "plain"))


def test_repair_mends_only_what_is_wrong():
    assert repair(ROUTED, "a", PROGRAM, HOME) == route(ROUTED, "a", PROGRAM, HOME) == ROUTED
    assert repair(TEXT, "a", PROGRAM, HOME) == unroute(TEXT, "a") == TEXT
    by_hand = ROUTED.replace("K: ${KEY}", "K: ${NEW}")
    seen = outer(repair(by_hand, "a", ["python", "-m", "hermes_desktop"], Home("/new")))
    assert (seen["command"], seen["args"][:3]) == ("python", ["-m", "hermes_desktop", "connect"])
    assert str(Home("/new").path) in seen["args"]
    assert seen["env"]["NEW"] == "${NEW}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mcp_servers: {a: {}}", "neither a command"),
        ("mcp: {servers: [{name: a, command: x}]}", "Import"),
    ],
)
def test_an_entry_that_cannot_work_is_not_routed(text, cause):
    with pytest.raises(PanelError, match=cause):
        route(text, "a", PROGRAM, HOME)


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ("args: ['@playwright/mcp']", 1),
        ("args: [fs, .]", 1),
        ("args: [server.py]", 1),
        ("args: [server.py], cwd: /srv", 0),
        ("args: ['@scope/time', /data]", 0),
        ("args: [playwright], desktop: {share: false}", 0),
    ],
)
def test_a_process_of_its_own_is_suggested_where_sharing_would_hurt(settings, count):
    entry = parse(f"mcp_servers: {{a: {{command: x, {settings}}}}}").servers["a"]
    assert [note.code for note in routing_notes(entry)] == ["share"] * count


@pytest.mark.parametrize(
    ("settings", "word"),
    [
        ("command: x, env: {A: '${keyring:k}'}", "keyring"),
        ("url: 'wss://x'", "WebSocket"),
        ("command: x, cwd: /a", "cwd"),
        ("url: 'https://x', auth: oauth", "sign in"),
        ("command: x, env: {A: 1}", "not text"),
    ],
)
def test_unrouting_says_what_would_break(settings, word):
    text = route(f"mcp_servers: {{a: {{{settings}}}}}", "a", PROGRAM, HOME)
    (note,) = unrouting_notes(parse(text).servers["a"])
    assert word in note.text
