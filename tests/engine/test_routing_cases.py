"""Routing many servers, odd names, and direct entries that only the panel can use."""

import pytest

from hermes_desktop.config.edit.bulk_routing import route_all, unroute_all
from hermes_desktop.config.read.reader import parse
from hermes_desktop.config.yaml.document import load
from hermes_desktop.model.hermes_version import UNKNOWN_HERMES
from hermes_desktop.model.messages import PanelError
from tests.support import quirks
from tests.support.hermes import pretend_installed
from tests.support.panel import read_config
from tests.support.servers import SUPPORT, everything_over, puppet

MEMORY = {"desktop": {"vault": "memory"}}


@pytest.mark.parametrize("count", [50, 200])
def test_the_file_is_parsed_a_few_times_however_many_servers_are_routed(home, count):
    names = [f"s{number}" for number in range(count)]
    text = "mcp_servers:\n" + "".join(f"  {name}:\n    command: x  # c\n" for name in names)
    before = load.cache_info().misses
    routed = route_all(text, names, ["hermes-desktop"], home)
    assert all(entry.routed for entry in parse(routed).servers.values())
    assert unroute_all(routed, dict.fromkeys(names, ()), UNKNOWN_HERMES) == text
    assert load.cache_info().misses - before <= 4


def test_entries_that_share_an_anchor_are_routed_together_and_come_back(home):
    text = "mcp_servers:\n  a: &a\n    command: x\n  b: *a\n  c:\n    <<: *a\n    trust: no\n"
    routed = route_all(text, "abc", ["hermes-desktop"], home)
    assert [each.relay[2] for each in parse(routed).servers.values()] == ["a", "b", "c"]
    assert unroute_all(routed, dict.fromkeys("abc", ()), UNKNOWN_HERMES) == text


async def test_a_name_never_becomes_an_option(start, home):
    panel = await start({"--all": puppet(), "p": puppet()}, look=False)
    with pytest.raises(PanelError, match="taken for an option"):
        await panel.route(["--all"])
    assert "--all cannot be routed" in (await panel.route(None)).notes[0].text
    assert [each.routed for each in await panel.servers()] == [False, True]
    assert read_config(home)["mcp_servers"]["--all"] == puppet()


@pytest.mark.parametrize(
    "entry",
    [
        "\n    command: x  # c\n",
        "\n    enabled: true\n    command: x\n",
        "\n    command: x\n    enabled: true\n",
        " {command: x}\n",
    ],
)
async def test_off_and_on_again_gives_the_same_bytes(start, home, entry):
    home.config.write_text(text := f"mcp_servers:\n  a:{entry}")
    panel = await start(look=False)
    for enabled in (False, False, True, False, True):
        await panel.set_enabled("a", enabled)
        assert (await panel.server("a")).enabled == enabled
        assert (home.config.read_text() == text) == enabled


@pytest.mark.parametrize("key", ["timeout", "connect_timeout"])
def test_an_odd_number_is_read_as_meant_or_named(key):
    def entry(value):
        return parse(f"mcp_servers: {{a: {{command: x, {key}: {value}}}}}").servers["a"]

    assert (entry(".inf").problem, getattr(entry(".inf"), key)) == (None, 1e9)
    for value in ("-1", "0", ".nan", "-.inf", "true"):
        assert entry(value).problem.text.startswith(f"{key} must be a number above 0")
        config = parse(f"timeouts: {{mcp: {{tool_call: {value}}}}}")
        assert "timeouts.mcp.tool_call must be" in config.notes[0].text


async def test_an_entry_that_hermes_cannot_use_is_a_fault_until_it_is_routed(start, home):
    pretend_installed(home, "0.20.3")
    with everything_over("sse") as url:
        servers = {
            "keyring": puppet(env={"A": "${keyring:k}"}),
            "number": puppet(env={"A": 1}),
            "sse": {"url": url},
        }
        panel = await start(servers, mcp=MEMORY, look=False)
        await panel.set_secret("k", "a value of mine")
        await panel.look(None, True)
        causes = ("keyring", "not text", "transport: sse")
        for name, cause in zip(servers, causes, strict=True):
            view = await panel.server(name)
            assert (view.state, cause in view.problem.text) == ("failed", True)
            found = await panel.diagnose(name)
            assert [each.message for each in found if each.fault] == [view.problem]
        await panel.route(None)
        assert [each.state for each in await panel.servers()] == ["connected"] * 3
        assert not any(each.fault for each in await panel.diagnose())


@pytest.mark.parametrize(
    ("version", "state", "faults"),
    [("0.19.0", "failed", [True]), ("0.21.0", "connected", [False]), ("0.23.0", "connected", [])],
)
async def test_a_server_named_like_a_toolset_of_hermes_is_pointed_out(
    start, home, version, state, faults
):
    pretend_installed(home, version)
    panel = await start({"memory": puppet()})
    assert (await panel.server("memory")).state == state
    findings = await panel.diagnose("memory")
    assert [each.fault for each in findings if "toolset" in each.message.text] == faults


async def test_an_unrouted_keyring_reference_is_not_green_even_with_no_hermes_in_sight(start):
    panel = await start({"p": puppet(env={"A": "${keyring:k}"})}, mcp=MEMORY, look=False)
    await panel.set_secret("k", "a value of mine")
    await panel.route(None)
    await panel.look(None, True)
    assert (await panel.server("p")).state == "connected"
    await panel.unroute(None)
    assert "cannot read secrets from the keyring" in (await panel.server("p")).problem.text
    assert (await panel.server("p")).state == "failed"


async def test_variables_in_filters_and_flags_count_as_they_do_for_hermes(start, home):
    home.dotenv.write_text("HIDE=a\nNO=false\n")
    offer = {"tools": ["a", "b"], "capabilities": ["resources"]}
    servers = {
        "less": puppet(offer, tools={"exclude": ["${HIDE}"], "resources": "${NO}"}),
        "only": puppet(offer, tools={"include": ["${HIDE}"]}),
        "off": puppet(offer, enabled="${NO}"),
        "unknown": puppet(offer, tools={"exclude": ["${ONLY_HERMES_HAS}"]}),
    }
    panel = await start(servers)
    (note,) = (await panel.route(None, True)).notes
    assert "ONLY_HERMES_HAS, which is not visible" in note.text
    await panel.route(None)
    for server, tool in (("less", "a"), ("only", "b")):
        with pytest.raises(PanelError, match="A variable in the tools filter decides"):
            await panel.set_tools_enabled(server, [tool], True)
    on = [(each.server, each.name) for each in await panel.tools() if each.enabled]
    assert on == [
        ("less", "b"),
        *(("only", name) for name in ("a", "list_resources", "read_resource")),
    ]
    assert (await panel.server("off")).state == "disabled"


async def test_an_empty_variable_may_stand_in_a_query_or_an_optional_header(start, home):
    home.dotenv.write_text("EMPTY=\n")
    with (server := quirks.HttpServer()).running() as url:
        remote = {"url": url + "?team=${EMPTY}", "headers": {"X-Api-Key": "${EMPTY}"}}
        panel = await start({"p": remote, "local": puppet(env={"MORE_TOOLS": "${EMPTY}"})})
        assert (await panel.route(None, True)).notes == ()
        assert await panel.text("p", "echo", text="hi") == "hi"
    assert server.headers[-1]["X-Api-Key"] == ""


async def test_more_entries_that_hermes_misreads_are_faults(start, home):
    pretend_installed(home, "0.19.0")
    relative = puppet(cwd=str(SUPPORT)) | {"args": ["puppet.py"]}
    servers = {
        "placeholder": puppet(env={"A": "${userHome}"}),
        "relative": relative,
        "quoted": puppet(timeout="30"),
        "disabled": puppet(disabled=True),
    }
    panel = await start(servers)
    assert [each.state for each in await panel.servers()] == [*["failed"] * 3, "disabled"]
    assert [each.server for each in await panel.diagnose() if each.fault] == list(servers)


async def test_unrouting_names_what_an_older_hermes_would_read_differently(start):
    servers = {
        "a": puppet(env={"A": "${userHome}"}),
        "b": puppet(tools={"exclude": ["e*"]}),
        "c": puppet(tools={"include": []}),
        "broken": {"args": []},
    }
    panel = await start(servers, look=False)
    assert "broken is left direct" in (await panel.route(None)).notes[0].text
    said = [note.text for note in (await panel.unroute(None, True)).notes]
    for words, note in zip(("${userHome}", "The patterns in", "An empty"), said, strict=True):
        assert words in note


async def test_a_diff_masks_a_secret_on_the_next_line_and_nothing_else(start, home):
    entry = "    command: x\n    api_key:\n      value: hunter2\n    next_key:\n      a: b\n"
    home.config.write_text(f"mcp_servers:\n  a:\n{entry}    enabled: false\n")
    diff = (await (await start(look=False)).route(None, True)).diff
    assert "hunter2" not in diff
    assert {line.lstrip("+- ") for line in diff.splitlines() if "REDACTED" in line} == {
        "value: [REDACTED]"
    }
