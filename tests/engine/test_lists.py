import pytest

from hermes_desktop.engine.tools.names import Names
from hermes_desktop.model.messages import PanelError
from tests.support.panel import read_config
from tests.support.servers import journal, puppet, sample
from tests.support.waiting import eventually


def tool(name, description="Plain", **more):
    return {"name": name, "description": description, "inputSchema": {"type": "object"}, **more}


async def test_paging_is_followed_to_the_end_but_not_for_ever(start):
    names = [f"t{number}" for number in range(101)]
    panel = await start(
        {"p": puppet({"tools": names, "page": 50}), "endless": puppet({"endless": True})}
    )
    assert await panel.tool_names("p") == names
    assert "1000 pages" in (await panel.server("endless")).problem.text


async def test_one_bad_definition_does_not_cost_the_other_tools(start):
    deep = {}
    for _ in range(120):
        deep = {"n": deep}
    tools = [
        tool("bare", inputSchema={}),
        tool("wrong", description=7),
        tool(["nameless"]),
        tool("deep", inputSchema=deep),
        tool("mismatch", outputSchema={"type": "object", "required": ["x"]}),
    ]
    panel = await start({"p": puppet({"tools": tools})})
    assert await panel.tool_names("p") == ["bare", "wrong", "mismatch"]
    assert [await panel.text("p", name) for name in ("bare", "mismatch")] == ["bare", "mismatch"]
    assert len(await panel.warned("protocol")) == 2


async def test_names_are_registered_and_clashes_never_reach_the_wrong_tool(start):
    clashing = ["read-file", "read_file", "read.file"]
    panel = await start(
        {
            "my-api": puppet({"tools": ["query.data", *clashing]}),
            "s" * 26: puppet({"tools": ["t" * 53]}),
        }
    )
    first, *others = await panel.tools()
    assert (first.registered_name, first.hermes_name) == (
        "mcp_my_api_query_data",
        "mcp__my_api__query_data",
    )
    assert len({each.registered_name for each in others}) == 4
    assert max(len(each.registered_name) for each in others) == 64
    assert [await panel.text("my-api", name) for name in clashing] == clashing
    assert len(await panel.warned("naming")) == 4


def test_suffixes_do_not_depend_on_order_and_a_contested_name_stays_retired():
    forward, backward = Names(), Names()
    offers = [("a_b", ["c"]), ("a", ["b_c"])]
    assert [forward.register(*each) for each in offers] == [set(), {"a_b"}]
    for each in reversed(offers):
        backward.register(*each)
    name = forward.name("a", "b_c")
    assert name == backward.name("a", "b_c") != forward.name("a_b", "c")
    forward.register("a_b", [])
    assert (forward.resolve(name), forward.resolve("mcp_a_b_c")) == (("a", "b_c"), None)


def test_names_without_a_prefix_leave_room_for_a_clients_own():
    names, long = Names(), "x" * 50
    names.register("a", ["echo", "b_c", f"{long}1", f"{long}2"])
    short = names.unprefixed()
    names.register("a_b", ["c"])
    tools = [("a", "echo"), ("a", "b_c"), ("a_b", "c"), ("a", f"{long}1"), ("a", f"{long}2")]
    given = [short.name(*each) for each in tools]
    assert (given[0], max(map(len, given))) == ("a_echo", 46)
    assert list(map(short.resolve, given)) == tools
    assert (short.resolve("a_b_c"), short.resolve("mcp_a_echo")) == (None, None)
    assert names.name(*tools[3]) == f"mcp_a_{long}1"


async def test_a_change_replaces_the_list_and_the_warning_names_it(start):
    panel = await start({"p": puppet({"tools": ["set_tools", "old", "kept"]})})
    await panel.call("p", "set_tools", {"tools": ["set_tools", tool("kept", "Other words"), "new"]})
    (warning,) = await eventually(lambda: panel.warned("tools_changed"))
    assert "added: new; removed: old; changed: kept" in warning.message.text
    assert await panel.tool_names("p") == ["set_tools", "kept", "new"]
    with pytest.raises(PanelError, match="has no tool old"):
        await panel.call("p", "old", {})
    await panel.accept(warning.id)
    assert await panel.warned("tools_changed") == []


async def test_a_storm_of_notices_gives_few_refreshes_that_never_overlap(start, tmp_path):
    log = tmp_path / "journal"
    panel = await start({"p": puppet({"journal": log, "list_delay": 0.05})})
    for name in ("first", "last"):
        await panel.call("p", "set_tools", {"tools": ["set_tools", name], "notices": 100})

    async def refreshed():
        return await panel.tool_names("p") == ["set_tools", "last"]

    await eventually(refreshed)
    assert set(journal(log, "list")) == {"1"}
    assert len(journal(log, "list")) < 20


async def test_a_stateless_server_is_listened_to(start):
    panel = await start({"notes": sample("notes")})
    await panel.call("notes", "create_note", {"text": "x"})
    (warning,) = await eventually(lambda: panel.warned("tools_changed"))
    assert "export_notes" in warning.message.text
    assert [each.tool for each in await panel.warned("injection")] == ["search_notes"]


async def test_prompts_refresh_too(start):
    panel = await start({"p": puppet({"capabilities": ["prompts"]})})
    await panel.call("p", "set_tools", {"prompts": ["greet"]})

    async def prompts():
        return (await panel.listings("p")).prompts

    assert await eventually(prompts) == ({"name": "greet"},)


async def test_filters_and_helper_tools(start):
    both = {"tools": ["a", "b", "c"], "capabilities": ["resources", "prompts"]}
    panel = await start(
        {
            "included": puppet(both, tools={"include": ["a"], "exclude": ["a"], "prompts": False}),
            "empty": puppet({"tools": ["a", "b"]}, tools={"include": []}),
        }
    )
    enabled = [(each.server, each.name) for each in await panel.tools() if each.enabled]
    assert enabled == [("included", name) for name in ("a", "list_resources", "read_resource")]
    assert [each.tool_count for each in await panel.servers()] == [1, 0]
    assert "include" in (await panel.warned("config"))[-1].message.text
    assert (await panel.warned("config"))[-1].server == "empty"
    read = await panel.call("included", "read_resource", {"uri": "puppet://one"})
    assert read["content"][0]["resource"]["text"] == "first"
    for server, name in (
        ("included", "b"),
        ("included", "list_prompts"),
        ("empty", "list_resources"),
    ):
        with pytest.raises(PanelError, match=r"switched off|has no tool"):
            await panel.call(server, name, {})


async def test_switching_every_tool_off_means_none_and_restarts_nothing(start, home, tmp_path):
    panel = await start({"p": puppet({"tools": ["a", "b"], "journal": tmp_path / "journal"})})
    for name in ("a", "b"):
        await panel.set_tools_enabled("p", [name], False)
    none = {"include": ["__none__"], "resources": False, "prompts": False}
    assert none.items() <= read_config(home)["mcp_servers"]["p"]["tools"].items()
    await panel.set_tools_enabled("p", ["b"], True)
    assert [each.enabled for each in await panel.tools("p")] == [False, True]
    assert len(journal(tmp_path / "journal", "start")) == 1
