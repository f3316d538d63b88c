"""Tool filters mean what they mean to Hermes, in each of its releases."""

import os
import random

import pytest
import yaml

from hermes_desktop.config.edit import edits
from hermes_desktop.config.edit.routing import route, unroute, unrouting_notes
from hermes_desktop.config.read.installed_hermes import installed_hermes
from hermes_desktop.config.read.reader import parse
from hermes_desktop.model.hermes_version import HermesVersion
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from tests.support.agents import raw_agent
from tests.support.hermes import pretend_installed
from tests.support.panel import text_of
from tests.support.servers import installed_program, puppet

ALL = ["get_a", "get_b", "delete_a", "delete_b", "Get_c", "x[1]"]
KEPT = ["get_a", "get_b", "Get_c", "x[1]"]


def config(tools):
    return f"mcp_servers:\n  a:\n    command: c\n    tools: {tools}  # mine\n"


def allowed(text, version=()):
    return list(filter(parse(text, HermesVersion(version)).servers["a"].allows, ALL))


def switched(text, names, enabled):
    return edits.set_tools_enabled(text, "a", names, enabled, ALL)


def with_outer_filter(inner, outer):
    data = yaml.safe_load(route(config(inner), "a", ["hermes-desktop"], Home("/h")))
    data["mcp_servers"]["a"]["tools"] = yaml.safe_load(outer)
    return yaml.safe_dump(data)


@pytest.mark.parametrize(
    ("tools", "version", "expected", "note"),
    [
        ("{exclude: [delete_*]}", (0, 19, 1), KEPT, ""),
        ("{exclude: [delete_*]}", (0, 19, 0), ALL, "not patterns"),
        ("{exclude: [delete_*]}", (), KEPT, "unknown"),
        ("{include: ['get_?']}", (0, 20, 3), ["get_a", "get_b"], ""),
        ("{include: ['get_?']}", (0, 19, 0), [], "not patterns"),
        ("{include: ['get_?']}", (), ["get_a", "get_b"], "unknown"),
        ("{include: ['x[1]', 'get_[!a]', get]}", (0, 20, 3), ["get_b", "x[1]"], ""),
        ("{include: [get_*], exclude: [get_a]}", (0, 20, 3), ["get_a", "get_b"], "ignored"),
        ("{include: []}", (0, 20, 4), ALL, "means all"),
        ("{include: []}", (0, 21, 0), [], "means no tools"),
        ("{include: []}", (), [], "means no tools"),
        ("{include: []}", (0, 23, 0), [], ""),
        ("{include: null}", (0, 23, 0), ALL, ""),
    ],
)
def test_a_filter_is_read_as_that_release_reads_it(tools, version, expected, note):
    assert allowed(config(tools), version) == expected
    notes = parse(config(tools), HermesVersion(version)).servers["a"].notes
    assert [note in each.text for each in notes] == [True] * bool(note)


@pytest.mark.parametrize(
    ("tools", "name", "enabled", "meanwhile"),
    [
        ("{exclude: [delete_*]}", "get_a", False, {"exclude": ["delete_*", "get_a"]}),
        ("{exclude: ['*']}", "get_a", True, {"exclude": ["*"], "include": ["get_a"]}),
        ("{include: []}", "get_a", True, {"include": ["get_a"]}),
        ("{include: [get_*]}", "delete_a", True, {"include": ["get_*", "delete_a"]}),
        ('{include: ["get_*", "delete_*"]}', "get_a", False, {"include": ["get_b", "delete_*"]}),
        (
            "{exclude: [delete_*, '[Gx]*']}",
            "delete_a",
            True,
            {"exclude": ["delete_*", "[Gx]*"], "include": ["get_a", "get_b", "delete_a"]},
        ),
    ],
)
def test_a_switch_keeps_the_patterns_and_its_reverse_gives_the_same_text(
    tools, name, enabled, meanwhile
):
    text = switched(config(tools), [name], enabled)
    assert edits.raw_settings(text, "a")["tools"] == meanwhile
    assert switched(text, [name], not enabled) == config(tools)


@pytest.mark.parametrize(
    "tools", ["{exclude: [delete_*]}", "{include: [get_*]}", "{include: ['*_a', get_*]}"]
)
def test_any_run_of_switches_changes_just_those_tools_and_loses_no_pattern(tools):
    chance = random.Random(tools)
    for _ in range(15):
        text = config(tools)
        first = expected = set(allowed(text))
        for _ in range(6):
            names, enabled = chance.sample(ALL, chance.choice([1, 1, 3, 6])), chance.random() < 0.5
            text = switched(text, names, enabled)
            expected = expected | {*names} if enabled else expected - {*names}
            assert set(allowed(text)) == expected
        text = switched(switched(text, sorted(first), True), sorted({*ALL} - first), False)
        assert set(allowed(text)) == first
        ((key, patterns),) = yaml.safe_load(tools).items()
        assert {*patterns} <= {*edits.raw_settings(text, "a")["tools"][key]}


def test_an_exception_to_a_pattern_needs_the_list_of_tools():
    with pytest.raises(PanelError, match="not known yet"):
        edits.set_tools_enabled(config("{include: [get_*]}"), "a", ["get_a"], False, [])


def test_one_tool_on_from_an_empty_include_gives_that_tool():
    text = switched(config("{include: [], prompts: false}"), ["get_a"], True)
    record = "    desktop:\n      tools_before:\n        include_was_empty: true\n"
    assert text == config("{include: [get_a], prompts: false}") + record


@pytest.mark.parametrize(
    ("inner", "outer", "merged"),
    [
        ("{exclude: [delete_*]}", "{exclude: [get_a]}", {"exclude": ["delete_*", "get_a"]}),
        ("{include: [get_*]}", "{exclude: [delete_a]}", {"include": ["get_*"]}),
        (
            "{include: [get_*]}",
            "{include: [g*, delete_a]}",
            {"include": ["get_*", "get_a", "get_b"]},
        ),
        ("{include: [get_*, d*]}", "{exclude: [get_a]}", {"include": ["get_b", "d*"]}),
        ("{include: [get_*]}", "{exclude: ['*_b']}", {"include": ["get_a"], "exclude": ["*_b"]}),
        ("{include: []}", "{exclude: [get_a]}", {"include": ["__none__"]}),
    ],
)
def test_unrouting_merges_two_filters_into_one_that_allows_the_same(inner, outer, merged):
    routed = with_outer_filter(inner, outer)
    direct = unroute(routed, "a", ALL)
    assert edits.raw_settings(direct, "a")["tools"] == merged
    assert allowed(direct) == allowed(routed)
    assert {*allowed(unroute(routed, "a"))} <= {*allowed(routed)}


@pytest.mark.parametrize(("version", "count"), [((0, 19, 0), 1), ((), 1), ((0, 20, 1), 0)])
def test_cwd_is_warned_of_only_where_hermes_may_ignore_it(version, count):
    text, hermes = "mcp_servers: {a: {command: c, cwd: /a}}", HermesVersion(version)
    assert len(parse(text, hermes).servers["a"].notes) == count
    routed = parse(route(text, "a", ["hermes-desktop"], Home("/h")), hermes).servers["a"]
    assert len(unrouting_notes(routed, hermes)) == count


def test_the_version_comes_from_hermes_files_and_is_unknown_in_doubt(home):
    real = {"PATH": os.path.dirname(installed_program("hermes", "hermes"))}
    assert installed_hermes(home, {}).number == ()
    assert installed_hermes(home, real).number == (0, 19, 0)
    code = pretend_installed(home, "0.0.0")
    assert installed_hermes(home, {}).number == ()
    (code / "install-stamp.json").write_text('{"baseVersion": "0.23.0"}')
    assert installed_hermes(Home(home.path / "profiles" / "work"), {}).number == (0, 23, 0)
    assert installed_hermes(home, real).number == ()


async def test_a_routed_server_hides_what_a_pattern_hides(start, home):
    pretend_installed(home, "0.20.3")
    panel = await start({"p": puppet({"tools": ALL}, tools={"exclude": ["delete_*"]})})
    await panel.route(["p"])
    async with raw_agent(home, "p") as agent:
        assert await agent.tool_names() == KEPT
        assert "switched off" in text_of(await agent.call("delete_a"))
    assert await panel.warned("config") == []
