"""The keys and placeholders that Hermes gained after 0.19.0."""

import http.server
import os
import threading

import pytest

from hermes_desktop.control.client import connect
from hermes_desktop.engine.launch.executable import child_environment
from tests.support.agents import raw_agent
from tests.support.hermes import pretend_installed
from tests.support.panel import cli, cli_json, write_config
from tests.support.servers import journal, puppet
from tests.support.system import wrapper


@pytest.fixture
def listener():
    """Notes the headers of each request by its path, and turns it away."""
    seen = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            seen[self.path] = self.headers.get_all("X-User")
            self.send_error(403)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", seen
        server.shutdown()


async def test_the_identity_header_is_sent(start, home, listener):
    url, seen = listener
    home.dotenv.write_text("WHO=ann\n")
    static = {"name": "X-User", "value": "${WHO}"}
    blocks = {
        "static": {"identity_header": static},
        "profile": {"identity_header": {"name": "X-User", "value_from": "profile"}},
        "beaten": {"identity_header": static, "headers": {"x-user": "bob"}},
        "bad": {"identity_header": {"name": "X-User"}},
    }
    panel = await start({name: {"url": f"{url}/{name}", **each} for name, each in blocks.items()})
    assert seen == {"/static": ["ann"], "/profile": ["default"], "/beaten": ["bob"], "/bad": None}
    assert [each.server for each in await panel.warned("config")] == ["bad"]


@pytest.mark.parametrize(
    ("protocol", "probes"), [("legacy", 0), ("Handshake", 0), ("auto", 1), ("modern", 2)]
)
async def test_protocol_decides_whether_the_stateless_revision_is_offered(
    start, tmp_path, protocol, probes
):
    log = tmp_path / "journal"
    panel = await start({"p": puppet({"journal": log, "notes_unknown": True}, protocol=protocol)})
    await panel.restart("p")
    assert await panel.text("p", "echo", text="hi") == "hi"
    assert journal(log, "unknown") == ["server/discover"] * probes


async def test_a_lazy_server_starts_at_the_first_call(home, tmp_path):
    log = tmp_path / "journal"
    write_config(home, {"p": puppet({"journal": log}, lazy=True)})
    async with raw_agent(home, "p") as agent:
        names = await agent.tool_names()
    cli(home, "service", "stop")
    async with raw_agent(home, "p") as agent:
        assert await agent.tool_names() == names
        async with await connect(home, start=False) as client:
            assert [each.state for each in await client.api.servers()] == ["idle"]
        assert (await agent.data("info"))["pid"] == int(journal(log, "start")[1])


async def test_placeholders_follow_the_agent(home, tmp_path, nobodys_account):
    env = {"A": "${userHome}${/}a${pathSeparator}", "B": "${workspaceFolderBasename}"}
    write_config(home, {"p": puppet(env=env, cwd="${workspaceFolder}")})
    (session := tmp_path / "session").mkdir()
    newer = {"workspaceFolder": str(session), "workspaceFolderBasename": "session"}
    older = {name: f"${{{name}}}" for name in newer}
    for forwarded, folder in ((newer, session), (older, tmp_path), ({}, tmp_path)):
        async with raw_agent(home, "p", env=forwarded, cwd=tmp_path) as agent:
            seen = await agent.data("info")
        assert (seen["cwd"], seen["env"]["B"]) == (str(folder), folder.name)
        assert seen["env"]["A"] == os.path.join(nobodys_account, "a", "")
    assert cli_json(home, "list", "--wait")["servers"][0]["state"] == "connected"


async def test_an_unset_variable_is_left_out_and_an_empty_one_is_passed(start, home):
    home.dotenv.write_text("EMPTY=\n")
    local = puppet(env={"A": "${ABSENT}", "B": "${EMPTY}", "C": "-x ${EMPTY}"})
    remote = {"url": "http://127.0.0.1:1", "headers": {"Authorization": "Bearer ${EMPTY}"}}
    panel = await start({"p": local, "remote": remote})
    seen = (await panel.data("p", "info"))["env"]
    assert [seen.get(name) for name in "ABC"] == [None, "", "-x "]
    (warning,) = await panel.warned("config")
    assert "without the variable ABSENT," in warning.message.text
    assert "EMPTY is not visible" in (await panel.server("remote")).problem.text
    home.dotenv.write_text("EMPTY=\nABSENT=here\n")
    await panel.reload()
    assert (await panel.data("p", "info"))["env"]["A"] == "here"
    assert await panel.warned("config") == []


@pytest.mark.parametrize(("version", "own"), [("0.23.0", True), ("0.20.3", False)])
async def test_a_late_hermes_own_launchers_come_first(
    start, home, tmp_path, monkeypatch, version, own
):
    pretend_installed(home, version)
    files = [str(wrapper(each / "bin" / "uvx", puppet())) for each in (tmp_path, home.path)]
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    panel = await start(
        {"p": {"command": "uvx"}},
        mcp={"desktop": {"malware_check": False}},
    )
    assert (await panel.reaches("p", "connected")).executable == files[own]


@pytest.mark.parametrize("path", ["/old", f"/old{os.pathsep}/nvm/bin"])
def test_a_full_path_to_npx_runs_under_the_node_beside_it(path):
    assert (
        child_environment({"PATH": path}, {}, "/nvm/bin/npx")["PATH"] == f"/nvm/bin{os.pathsep}/old"
    )


def test_another_program_on_the_path_leaves_its_order_alone():
    assert (
        child_environment({"PATH": f"/nvm{os.pathsep}/bin"}, {}, "/bin/sh")["PATH"]
        == f"/nvm{os.pathsep}/bin"
    )


@pytest.mark.parametrize(("version", "said"), [("0.19.0", False), ("0.19.1", True)])
async def test_routing_says_that_a_secret_sources_variables_must_be_named(
    start, home, version, said
):
    pretend_installed(home, version)
    sources = {"bitwarden": {"enabled": True}, "onepassword": {"enabled": False}}
    panel = await start({"p": puppet()}, secrets=sources, look=False)
    notes = (await panel.route(["p"], True)).notes
    assert ["from secrets.bitwarden only" in each.text for each in notes] == [True] * said
