"""A guard setting that cannot take effect is named, and a slip never opens the guard."""

import pytest

from hermes_desktop.config.edit import edits, routing
from hermes_desktop.config.read.reader import parse
from tests.support.servers import puppet

RELAY = "command: hermes-desktop, args: [connect, a]"
CORRECT = """\
x-usual: &usual {desktop: {hold: true}, tools: {exclude: [rm]}}
desktop: {repo_scan_enabled: true, exclude: [x]}
security: {redact_secrets: true, website_blocklist: {domains: [a.test]}}
tools: {enabled: [web]}
mcp:
  desktop: {hold: false, vault: file, model: {base_url: u, default: m}}
  security:
    tool_whitelist: {a: [one, my tool], hold: one, c: []}
    url_filters: {allowed_domains: "a.test, b.test"}
    resource_limits: {max_concurrent_pages: 2}
mcp_servers:
  a: &a
    command: x
    notes: mine
    env: {ask: "1", hold: "2"}
    tools: {exclude: [one, my tool], prompts: false}
    desktop: {ask: ["delete_*", "my tool"], hold: true, roots: [/a b]}
  hold: {<<: *usual, command: x}
  c: {<<: *a, command: y}
"""


def server(body):
    return f"mcp_servers:\n  a: {{{body}}}\n"


def entry(settings):
    return parse(server(f"command: x, {settings}")).servers["a"]


def notes(text):
    config = parse(text)
    found = (*config.notes, *(note for each in config.servers.values() for note in each.notes))
    return [note.text for note in found]


@pytest.mark.parametrize(
    ("typed", "asks", "said"),
    [
        ("true", ("*",), "Every tool asks"),
        ("'yes'", ("*",), "Every tool asks"),
        ("5", ("*",), "Every tool asks"),
        ("false", (), "No tool asks"),
        ("'a, b'", ("a", "b"), "several names"),
        ("a b", ("a", "b"), "several names"),
        ("['a,b', c]", ("a", "b", "c"), "several names"),
        ("[a b]", ("a b", "a", "b"), "space in a name"),
    ],
)
def test_a_slip_in_ask_asks_for_what_was_meant(typed, asks, said):
    found = entry(f"desktop: {{ask: {typed}}}")
    assert (found.ask, found.problem) == (asks, None)
    (note,) = found.notes
    assert all(part in note.text for part in ("desktop.ask", "line 2", said))


@pytest.mark.parametrize("typed", ["{a: true}", "[[a]]"])
def test_an_unreadable_ask_stops_the_server_and_warns(typed):
    found = entry(f"desktop: {{ask: {typed}}}")
    assert "desktop.ask" in found.problem.text
    assert "desktop.ask takes a list" in found.notes[0].text


@pytest.mark.parametrize("typed", ["ture", "[a]", "{a: b}", "2", "''"])
def test_an_unclear_hold_holds(typed):
    own = server(f"command: x, desktop: {{hold: {typed}}}")
    for text in (own, server("command: x") + f"mcp: {{desktop: {{hold: {typed}}}}}"):
        assert parse(text).servers["a"].hold
        (note,) = notes(text)
        assert "counts as true" in note


@pytest.mark.parametrize(
    ("text", "key", "advice"),
    [
        *(
            (server(f"command: x, {settings}"), key, advice)
            for settings, key, advice in [
                ("desktop: {aks: [a]}", "desktop.aks", "Did you mean ask?"),
                ("desktop: {confirm: [a]}", "desktop.confirm", "hold, ask"),
                ("desktop: {exclude: [a]}", "desktop.exclude", "NAME.tools.exclude"),
                ("tools: {deny: [a]}", "tools.deny", "include, exclude"),
                ("tools: {ask: [a]}", "tools.ask", "NAME.desktop.ask"),
                ("tools: {include: 'a, b'}", "tools.include", "by itself"),
                ("tools: {exclude: a b}", "tools.exclude", "by itself"),
                ("tools: {exclude: true}", "tools.exclude", "[one, two]"),
                ("ask: [a]", "ask", "NAME.desktop.ask"),
                ("hold: true", "hold", "NAME.desktop.hold"),
                ("desktop.ask: [a]", "desktop.ask", "NAME.desktop.ask"),
                ("dekstop: {ask: [a]}", "dekstop", "Did you mean desktop?"),
                ("panel: {ask: [a]}", "panel", "NAME.desktop.ask"),
                ("security: {tool_whitelist: [a]}", "security", "mcp.security.tool_whitelist"),
            ]
        ),
        *(
            (server(f"{RELAY}, {outer}desktop: {{server: {{command: x, {inner}}}}}"), key, advice)
            for outer, inner, key, advice in [
                ("ask: [a], ", "", "ask", "NAME.desktop.ask"),
                ("desktp: {hold: true}, ", "", "desktp", "Did you mean desktop?"),
                ("", "hold: true", "desktop.server.hold", "NAME.desktop.hold"),
                ("", "desktop: {ask: [a]}", "desktop.server.desktop", "beside the relay"),
                ("", "tools: {only: [a]}", "desktop.server.tools.only", "include"),
            ]
        ),
        ("mcp: {desktop: {ask: [a]}}", "mcp.desktop.ask", "NAME.desktop.ask"),
        ("mcp: {desktop: {zzz: 1}}", "mcp.desktop.zzz", "malware_check"),
        ("mcp: {desktop: {model: {zzz: 1}}}", "mcp.desktop.model.zzz", "base_url"),
        ("mcp: {hold: true}", "mcp.hold", "mcp.desktop.hold"),
        ("mcp: {secruity: {}}", "mcp.secruity", "Did you mean security?"),
        ("mcp: {tool_whitelist: {a: [b]}}", "mcp.tool_whitelist", "mcp.security.tool_whitelist"),
        ("mcp: {security: {whitelist: {}}}", "security.whitelist", "mean tool_whitelist?"),
        ("mcp: {security: {blocked_domains: [a]}}", "blocked_domains", "url_filters.blocked"),
        ("mcp: {security: {url_filters: {zzz: 1}}}", "url_filters.zzz", "allowed_domains"),
        ("mcp: {security: {resource_limits: {zzz: 1}}}", "limits.zzz", "max_concurrent_pages"),
        ("mcp: {security: {tool_whitelist: {a: 'b, c'}}}", "tool_whitelist.a", "by itself"),
        ("mcp: {security: {tool_whitelist: {a: [get_*]}}}", "tool_whitelist.a", "not patterns"),
        ("mcp: {security: {tool_whitelist: {a: true}}}", "tool_whitelist.a", "[one, two]"),
        ("desktop: {hold: true}", "desktop", "mcp.desktop.hold"),
        ("security: {tool_whitelist: {a: [b]}}", "security", "mcp.security.tool_whitelist"),
        ("mpc: {security: {url_filters: {}}}", "mpc", "mcp.security.url_filters"),
        ("mcp.desktop.hold: true", "mcp.desktop.hold", "NAME.desktop.hold"),
        ("tool_whitelist: {a: [b]}", "tool_whitelist", "mcp.security.tool_whitelist"),
    ],
)
def test_a_guard_that_cannot_take_effect_is_named(text, key, advice):
    (note,) = notes(text)
    assert f"{key} " in note
    assert advice in note


def test_names_run_together_never_offer_more_than_hermes_would():
    assert not any(map(entry("tools: {include: 'a, b'}").allows, "abc"))
    assert list(filter(entry("tools: {exclude: 'a, b'}").allows, "abc")) == ["c"]


def test_one_of_two_names_run_together_can_be_switched_on():
    text = server("command: x, tools: {exclude: 'a, b'}")
    text = edits.set_tools_enabled(text, "a", ["a"], True, ["a", "b", "c"])
    assert list(filter(parse(text).servers["a"].allows, "abc")) == ["a", "c"]


def test_a_correct_config_gets_no_note_direct_or_routed(home):
    text = CORRECT
    assert notes(text) == []
    for name in ("c", "hold", "a"):
        text = routing.route(text, name, ["hermes-desktop"], home)
        assert notes(text) == []


def test_a_note_quotes_no_value():
    said = notes(server("command: x, desktop: {ask: 'SECRET, b', token=SECRET, hold: SECRET}"))
    assert len(said) == 3
    assert "SECRET" not in str(said)


async def test_the_slips_reach_the_user_as_config_warnings(start):
    panel = await start({"p": puppet(desktop={"aks": ["echo"]})}, desktop={"hold": True})
    said = " ".join(each.message.text for each in await panel.warned("config"))
    assert "Did you mean ask?" in said
    assert "mcp.desktop.hold" in said
