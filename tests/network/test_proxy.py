import contextlib
import select
import socket
import socketserver
import threading

import pytest

from hermes_desktop.model.settings import Tls
from hermes_desktop.network.client import http_options
from hermes_desktop.network.fetch import fetch_json
from hermes_desktop.network.proxy import UnusableProxy, proxy_for
from tests.connection.test_transports import minimal_server
from tests.support.model import http_stand_in
from tests.support.servers import everything_over, free_port, listening, node
from tests.support.system import shell_line

PROXY = "http://127.0.0.1:1"
BAD = [
    "socks4://127.0.0.1:1",
    "ftp://127.0.0.1:1",
    "http://me:hush@127.0.0.1:port",
    "http://",
    "[x",
]


class Socks(socketserver.BaseRequestHandler):
    """SOCKS5 that takes every name for this machine."""

    def read(self, size=None):
        return self.request.recv(self.read(1)[0] if size is None else size, socket.MSG_WAITALL)

    def handle(self):
        self.read(1)
        method = max(self.read())
        self.request.sendall(bytes([5, method]))
        if method == 2:
            self.read(1)
            self.server.logins.add((self.read(), self.read()))
            self.request.sendall(b"\1\0")
        assert self.read(4) == b"\5\1\0\3"
        self.server.names.add(self.read().decode())
        with socket.create_connection(("127.0.0.1", int.from_bytes(self.read(2)))) as target:
            self.request.sendall(b"\5\0\0\1" + bytes(6))
            other = {self.request: target, target: self.request}
            with contextlib.suppress(OSError):
                while data := (ready := select.select(other, [], [])[0][0]).recv(2**16):
                    other[ready].sendall(data)


@contextlib.contextmanager
def serving(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads, server.names, server.logins = True, set(), set()
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def use_proxy(monkeypatch):
    def use(proxy):
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
            monkeypatch.delenv(name.upper(), raising=False)
        monkeypatch.setenv("ALL_PROXY", proxy)

    return use


@pytest.fixture
def socks(use_proxy):
    with serving(Socks) as server:
        use_proxy(f"socks://me:p%40ss@{server.address}/")
        yield server


def by_name(url):
    """Only the proxy can reach this, so a connection that goes around it fails."""
    return url.replace("127.0.0.1", "mcp.invalid").replace("localhost", "mcp.invalid")


@contextlib.contextmanager
def over_websocket():
    port, inner = free_port(), shell_line(node("mcp-server-everything", "stdio"))
    gateway = node("supergateway", "--stdio", inner, "--outputTransport", "ws", "--port", port)
    with listening(gateway, port):
        yield f"ws://127.0.0.1:{port}/message"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("served", "transport"), [("streamableHttp", "http"), ("sse", "sse"), (None, "websocket")]
)
async def test_each_transport_goes_through_socks(socks, start, served, transport):
    with everything_over(served) if served else over_websocket() as url:
        panel = await start({"all": {"url": by_name(url), "transport": transport}})
        assert await panel.text("all", "echo", message="hi") == "Echo: hi"
    assert (socks.names, socks.logins) == ({"mcp.invalid"}, {(b"me", b"p@ss")})


@pytest.mark.parametrize("scheme", ["socks", "socks5", "SOCKS5H"])
def test_a_fetch_goes_through_socks(socks, scheme):
    environ = {"ALL_PROXY": f"{scheme}://{socks.address}"}
    with http_stand_in(lambda handler, body: (200, "application/json", "[1]")) as url:
        assert fetch_json(by_name(url), environ, seconds=30, most_bytes=9, body={}) == [1]
    assert socks.names == {"mcp.invalid"}


class Other(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(99)
        self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")


async def test_a_server_behind_a_proxy_that_speaks_no_socks_says_so(use_proxy, start):
    with serving(Other) as server:
        use_proxy(f"socks://{server.address}")
        panel = await start({"far": {"url": "http://mcp.invalid/mcp"}})
        assert "SOCKS" in (await panel.reaches("far", "failed")).problem.text


def test_a_proxy_that_speaks_no_socks_is_a_network_failure():
    with serving(Other) as server:
        environ = {"ALL_PROXY": f"socks://{server.address}"}
        with pytest.raises(OSError, match="SOCKS: Malformed"):
            fetch_json("http://mcp.invalid/", environ, seconds=30, most_bytes=9)


def test_socks_has_a_usual_port():
    environ = {"ALL_PROXY": "socks://127.0.0.1"}
    assert proxy_for("wss://mcp.invalid/", environ) == "socks5h://127.0.0.1:1080"


@pytest.mark.parametrize("proxy", BAD)
def test_a_bad_proxy_matters_only_to_hosts_that_would_use_it(proxy):
    environ = {"ALL_PROXY": proxy, "NO_PROXY": "*.lab.invalid"}
    assert http_options("https://in.lab.invalid/", Tls(), environ)["proxy"] is None
    with pytest.raises(UnusableProxy, match="ALL_PROXY") as caught:
        proxy_for("https://mcp.invalid/", environ)
    assert "hush" not in str(caught.value)


async def test_a_bad_proxy_is_named_and_spares_an_exempt_server(use_proxy, start):
    use_proxy(BAD[0])
    with http_stand_in(minimal_server) as url:
        far = {"http": {"url": by_name(url)}, "ws": {"url": by_name(url).replace("http", "ws")}}
        panel = await start({"near": {"url": url}, **far})

        assert await panel.text("near", "seen") == "/ None"
        for name in far:
            assert "ALL_PROXY cannot be used" in (await panel.reaches(name, "failed")).problem.text


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("192.0.2.0/24", "192.0.2.7:8080", True),
        ("a.invalid 192.0.2.9/24", "192.0.2.7", True),
        ("192.0.2.0/25", "192.0.2.200", False),
        ("192.0.2.0/24", "192.0.2.7.invalid", False),
        ("192.0.2.7", "192.0.2.7:8080", True),
        ("192.0.2.7:8080", "192.0.2.7:8080", True),
        ("192.0.2.7:8080", "192.0.2.7:9090", False),
        ("192.0.2.0/99,,", "192.0.2.7", False),
        ("2001:db8::/32", "[2001:db8::1]:8080", True),
        ("[2001:db8::1]", "[2001:db8::1]:8080", True),
        ("2001:db8::/32", "192.0.2.7", False),
        ("*.lab.invalid", "a.b.LAB.invalid", True),
        ("*.lab.invalid", "otherlab.invalid", False),
        ("a.invalid,*", "b.invalid", True),
        ("a.invalid:80", "a.invalid", True),
        ("a.invalid:443", "a.invalid", False),
    ],
)
def test_no_proxy_takes_ranges_and_patterns(no_proxy, host, direct):
    environ = {"ALL_PROXY": PROXY, "NO_PROXY": no_proxy}
    assert proxy_for(f"http://{host}/mcp", environ) == (None if direct else PROXY)
