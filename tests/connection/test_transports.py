import json
import ssl
import subprocess

import pytest

from hermes_desktop.model import limits
from hermes_desktop.model.messages import PanelError
from hermes_desktop.network.proxy import proxy_for
from tests.support.model import http_stand_in
from tests.support.servers import (
    everything,
    everything_over,
    filesystem,
    free_port,
    listening,
    node,
    time_server,
)
from tests.support.system import shell_line


def minimal_server(handler, message):
    info = {"name": "s", "version": "1"}
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": info,
        },
        "tools/list": {"tools": [{"name": "seen", "inputSchema": {"type": "object"}}]},
        "tools/call": {
            "content": [{"type": "text", "text": f"{handler.path} {handler.headers['X-Who']}"}]
        },
    }
    if "id" not in message:
        return 202, "text/plain", ""
    missing = {"error": {"code": -32601, "message": "no"}}
    body = {"result": results[message["method"]]} if message["method"] in results else missing
    return 200, "application/json", json.dumps({"jsonrpc": "2.0", "id": message["id"], **body})


@pytest.mark.slow
async def test_real_stdio_servers_of_both_eras(start, tmp_path):
    (tmp_path / "note.txt").write_text("kept")
    panel = await start({"all": everything(), "fs": filesystem(tmp_path), "time": time_server()})
    assert [each.protocol for each in await panel.servers()] == [
        "2025-11-25",
        "2025-11-25",
        "2026-07-28",
    ]
    assert await panel.text("all", "echo", message="hi") == "Echo: hi"
    assert await panel.text("fs", "read_text_file", path=str(tmp_path / "note.txt")) == "kept"
    assert (await panel.data("time", "get_current_time", timezone="UTC"))["timezone"] == "UTC"
    assert await panel.warned("tools_changed") == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("served", "configured"), [("streamableHttp", {}), ("sse", {"transport": "sse"}), ("sse", {})]
)
async def test_http_and_sse_carry_large_results_and_a_death_is_noticed_while_idle(
    start, served, configured
):
    with everything_over(served) as url:
        panel = await start({"all": {"url": url, **configured}})
        assert await panel.text("all", "echo", message="x" * 2**21) == "Echo: " + "x" * 2**21
    assert "refused" in (await panel.reaches("all", "failed")).problem.text


@pytest.mark.slow
async def test_websocket_through_supergateway(start):
    port, inner = free_port(), shell_line(node("mcp-server-everything", "stdio"))
    gateway = node("supergateway", "--stdio", inner, "--outputTransport", "ws", "--port", port)
    with listening(gateway, port):
        panel = await start({"all": {"url": f"ws://127.0.0.1:{port}/message"}})
        assert (await panel.server("all")).transport == "websocket"
        assert await panel.text("all", "echo", message="hi") == "Echo: hi"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, "text/plain", ""), "no MCP server"),
        ((200, "text/html", "<html>"), "no MCP server"),
        ((200, "application/json", '{"hello": 1}'), "no MCP server"),
        ((401, "text/plain", ""), "rejected the credentials"),
        ((503, "text/plain", ""), "HTTP 503"),
    ],
)
async def test_a_wrong_address_is_explained(start, answer, cause):
    with http_stand_in(lambda handler, body: answer) as url:
        panel = await start({"s": {"url": url}})
        assert cause in (await panel.reaches("s", "failed")).problem.text


async def test_headers_are_sent_and_the_proxy_is_used(start, monkeypatch):
    with http_stand_in(minimal_server) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy)
        monkeypatch.setenv("WHO", "me")
        panel = await start(
            {"s": {"url": "http://mcp.invalid/mcp", "headers": {"X-Who": "${WHO}"}}}
        )
        assert await panel.text("s", "seen") == "http://mcp.invalid/mcp me"


@pytest.mark.parametrize(
    ("url", "proxy"),
    [
        ("https://a.example/mcp", "http://secure:1"),
        ("wss://a.example/mcp", "http://secure:1"),
        ("http://a.example/mcp", "http://any:2"),
        ("https://inner.corp.example/mcp", None),
        ("http://localhost:3/mcp", None),
    ],
)
def test_which_proxy_applies(url, proxy):
    environ = {"https_proxy": "secure:1", "ALL_PROXY": "http://any:2", "NO_PROXY": ".corp.example"}
    assert proxy_for(url, environ) == proxy


@pytest.fixture
def private_https(tmp_path):
    """A server whose certificate a private CA signed, and which wants a client certificate."""

    def issue(name, *options):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", f"{name}.key"]
        command = ["openssl", "req", "-x509", *key, "-out", f"{name}.crt", "-subj", f"/CN={name}"]
        subprocess.run([*command, *options], cwd=tmp_path, check=True, capture_output=True)

    signed = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    issue("ca", "-nodes", "-addext", "keyUsage=keyCertSign")
    issue("server", "-nodes", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    issue("client", "-passout", "pass:opensesame", *signed)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "ca.crt")
    context.load_cert_chain(tmp_path / "server.crt", tmp_path / "server.key")
    context.verify_mode = ssl.CERT_REQUIRED
    with http_stand_in(minimal_server, context) as url:
        yield url


async def test_tls_with_a_private_ca_and_a_client_certificate(
    start, private_https, tmp_path, monkeypatch
):
    monkeypatch.setenv("PASTED", "token\n")
    ca = "../ca.crt"
    client = [str(tmp_path / "client.crt"), str(tmp_path / "client.key"), "opensesame"]
    panel = await start(
        {
            "trusted": {"url": private_https, "ssl_verify": ca, "client_cert": client},
            "unchecked": {"url": private_https, "ssl_verify": False, "client_cert": client},
            "untrusted": {"url": private_https, "client_cert": client},
            "anonymous": {"url": private_https, "ssl_verify": ca},
            "spaced": {"url": private_https, "headers": {"X-Token": "${PASTED}"}},
            "no-file": {"url": private_https, "ssl_verify": str(tmp_path / "gone.crt")},
        }
    )
    assert [(await panel.server(name)).state for name in ("trusted", "unchecked")] == [
        "connected"
    ] * 2
    assert "not trusted" in (await panel.reaches("untrusted", "failed")).problem.text
    assert "gone.crt" in (await panel.reaches("no-file", "failed")).problem.text
    assert "X-Token" in (await panel.server("spaced")).problem.text
    await panel.reaches("anonymous", "failed")


async def test_an_oversized_http_reply_fails_its_call_alone(start, monkeypatch):
    with http_stand_in(minimal_server) as url:
        panel = await start({"s": {"url": url, "headers": {"X-Who": "x" * 2000}}})
        monkeypatch.setattr(limits, "MESSAGE_BYTES", 1000)
        with pytest.raises(PanelError, match="message of more than"):
            await panel.call("s", "seen", {})
        assert (await panel.server("s")).state == "connected"
