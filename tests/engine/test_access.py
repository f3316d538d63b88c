"""The rule by itself. `tests/properties/test_same_set.py` holds every way in to it."""

from hermes_desktop.config.read.reader import parse
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.servers.inventory import Inventory
from hermes_desktop.engine.tools import items
from hermes_desktop.engine.tools.access import Allow, Ask, Deny, Reason, ServerFacts, access
from hermes_desktop.model.listing import Listing

PANEL = Caller("panel")
CONFIG = parse("""
mcp: {security: {tool_whitelist: {a: [read], b: []}}}
tools: {disabled: [mcp-d]}
mcp_servers:
  a: {command: x}
  b: {command: x}
  c: {command: x}
  d: {command: x, tools: {exclude: [delete_all]}, desktop: {ask: ["delete_*"]}}
""")


def verdict(server, tool, caller=PANEL, **facts):
    return access(caller, ServerFacts(server, **facts), items.tool(tool, None), CONFIG)


def test_the_whitelist_restricts_only_the_servers_it_names():
    assert verdict("a", "read") == Allow()
    assert verdict("c", "write") == Allow()
    assert verdict("a", "write").why.code == "policy"
    assert isinstance(verdict("b", "read"), Deny)


def test_a_denial_beats_a_question_and_keeps_both_reasons():
    assert isinstance(verdict("d", "delete_one"), Ask)
    both = verdict("d", "delete_all")
    assert isinstance(both, Deny)
    assert both.reasons == (Reason.SWITCHED_OFF, Reason.ASKS_FIRST)


def test_only_a_live_list_makes_a_tool_unknown():
    inventory = Inventory(Listing(tools=({"name": "old"},)))
    assert verdict("c", "new", inventory=inventory) == Allow()
    assert verdict("c", "new", inventory=inventory, live=True).reasons == (Reason.UNKNOWN,)


def test_toolsets_bind_a_program_alone():
    assert verdict("d", "read") == Allow()
    program = Caller("python", has_toolsets=True)
    assert verdict("d", "read", program).reasons == (Reason.OTHER_TOOLSET,)


def test_a_server_that_has_left_the_config_allows_nothing():
    assert verdict("gone", "read").reasons == (Reason.UNAVAILABLE,)
