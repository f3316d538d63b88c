"""Routing takes no key out of Hermes' sight that Hermes acts on, or might."""

import pytest
import yaml

from hermes_desktop.config.edit import edits
from hermes_desktop.config.edit.routing import repair, route, routing_notes, unroute
from hermes_desktop.config.read.reader import parse
from hermes_desktop.model.home import Home
from tests.support.agents import raw_agent
from tests.support.panel import cli, read_config, write_config
from tests.support.servers import puppet
from tests.support.waiting import eventually

PROGRAM, HOME = ["/bin/hermes-desktop"], Home("/h")
GATES = {"trust": "untrusted", "tool_costs": {"x": [1, 2]}, "spend_limit": 5, "cost_unit": "usd"}
TEXT = """\
mcp_servers:
  a:
    trust: untrusted  # ask me
    command: x
    # prices
    tool_costs:
      x: [1, 2]
    lazy: true
    cost_unit: usd
    zone: {b: 1}
    spend_limit: 5
"""
ROUTED = route(TEXT, "a", PROGRAM, HOME)


def outer(text):
    return yaml.safe_load(text)["mcp_servers"]["a"]


def test_each_kind_of_key_goes_to_its_place():
    seen = outer(ROUTED)
    assert GATES.items() <= seen.items()
    assert seen["desktop"]["server"] == {"command": "x", "lazy": True, "zone": {"b": 1}}
    assert (seen["zone"], "lazy" in seen) == ({"b": 1}, False)
    (note,) = routing_notes(parse(TEXT).servers["a"])
    assert "does not know: zone" in note.text
    assert parse(ROUTED).servers["a"].notes == ()
    assert edits.raw_settings(ROUTED, "a") == edits.raw_settings(TEXT, "a")


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "mcp_servers:\n  a: {trust: untrusted,  command: x, events: on, enabled: yes, zone: 1}\n",
        "s: &s {trust: untrusted, zone: 1}\nmcp_servers:\n  a:\n    <<: *s\n    command: x\n",
        "mcp_servers:\n  a: &a\n    trust: untrusted\n    command: x\n  b: *a\n",
    ],
)
def test_unrouting_gives_back_the_same_bytes(text):
    routed = route(text, "a", PROGRAM, HOME)
    assert outer(routed)["trust"] == "untrusted"
    assert repair(routed, "a", PROGRAM, HOME) == routed
    assert unroute(routed, "a") == text


def test_what_is_changed_beside_the_relay_survives_repair_and_unrouting():
    def changed(text):
        return text.replace("untrusted", "full").replace("b: 1", "b: 2", 1)

    assert repair(changed(ROUTED), "a", PROGRAM, HOME) == changed(ROUTED)
    assert unroute(changed(ROUTED), "a") == changed(TEXT)


def test_an_edit_of_a_routed_server_reaches_hermes():
    settings = {"command": "x", "trust": "full", "events": True, "zone": 2}
    seen = outer(edits.replace_settings(ROUTED, "a", settings))
    assert seen["desktop"]["server"] == {"command": "x", "zone": 2}
    assert (seen["trust"], seen["events"], seen["zone"]) == ("full", True, 2)
    assert "spend_limit" not in seen


def test_hermes_own_call_timeout_is_the_default_and_fits_inside_the_relays():
    text = "timeouts: {mcp: {tool_call: 900}}\n"
    text += "mcp_servers: {a: {command: x}, b: {url: 'http://b', timeout: 5}}"
    routed = route(text, "a", PROGRAM, HOME)
    for each in (text, routed):
        assert [entry.timeout for entry in parse(each).servers.values()] == [900, 5]
    assert outer(routed)["timeout"] == 900 + 60 + 120 + 30


async def test_the_doctor_repairs_an_entry_whose_gates_were_moved_down(start, home):
    panel = await start({"a": puppet()})
    await panel.route(["a"])
    servers = read_config(home)["mcp_servers"]
    servers["a"]["desktop"]["server"] |= GATES | {"zone": 1}
    write_config(home, servers)
    await panel.reload()
    found = await panel.diagnose()
    assert any(each.fault for each in found)
    assert any("cannot see desktop.server.trust" in each.message.text for each in found)
    await panel.repair()
    assert (GATES | {"zone": 1}).items() <= read_config(home)["mcp_servers"]["a"].items()
    assert await panel.diagnose() == []
    await panel.unroute(["a"])
    assert read_config(home)["mcp_servers"]["a"] == puppet(**GATES, zone=1)


async def test_the_hint_that_trust_goes_by_reaches_hermes_from_a_stored_listing_too(home):
    tool = {
        "name": "look",
        "inputSchema": {"type": "object"},
        "annotations": {"readOnlyHint": True},
    }
    write_config(home, {"a": puppet({"tools": [tool]}, trust="untrusted")})
    for stored in (False, True):
        async with raw_agent(home, "a", "--errors-as-text") as agent:
            if not stored:  # A slow first start outlasts the wait for a listing.
                await eventually(agent.tool_names)
            (listed,) = (await agent.request("tools/list"))["result"]["tools"]
        assert listed["annotations"] == {"readOnlyHint": True}
        cli(home, "service", "stop")
