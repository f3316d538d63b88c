import contextlib
import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hermes_desktop.model.messages import PanelError

IN_MEMORY = {"desktop": {"vault": "memory"}}


@contextlib.contextmanager
def publishing(tls=None, **metadata):
    """A server that refuses every request, and is its own provider. Yields its origin."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            usual = {
                "issuer": origin,
                "authorization_endpoint": f"{origin}/authorize",
                "token_endpoint": f"{origin}/token",
                "code_challenge_methods_supported": ["S256"],
            }
            self.send_response(200 if self.path.endswith("authorization-server") else 404)
            self.end_headers()
            self.wfile.write(json.dumps(usual | metadata).encode())

        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_error(401)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        origin = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield origin
        finally:
            server.shutdown()


async def test_oauth_traffic_follows_the_entrys_tls_settings(start, tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-out", certificate, "-keyout", key]
    subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    with publishing(tls) as origin:
        entry = {"url": f"{origin}/mcp", "auth": "oauth", "oauth": {"client_id": "mine"}}
        servers = {"unknown": entry, "trusted": entry | {"ssl_verify": str(certificate)}}
        panel = await start(servers, mcp=IN_MEMORY)

        assert (await panel.start_login("trusted")).startswith(f"{origin}/authorize?")
        with pytest.raises(PanelError, match="not trusted"):
            await panel.start_login("unknown")


@pytest.mark.parametrize(
    ("metadata", "oauth", "cause"),
    [
        ({}, {}, "needs a client that you have registered"),
        ({"authorization_endpoint": "about:blank"}, {"client_id": "mine"}, "http or https URL"),
        ({"code_challenge_methods_supported": []}, {"client_id": "mine"}, "PKCE with S256$"),
        ({}, {"client_metadata_url": "no url"}, "OAuth settings are not valid"),
        ({}, {"redirect_uri": "http://127.0.0.1:port/callback"}, "redirect is no valid URL"),
        ({}, {"redirect_uri": "http://127.0.0.1/{x}/callback"}, "redirect is no valid URL"),
        ({}, {"client_id": "mine", "redirect_uri": "callback"}, "redirect is no valid URL"),
    ],
)
async def test_a_sign_in_that_cannot_start_says_why(start, metadata, oauth, cause):
    with publishing(**metadata) as origin:
        entry = {"url": f"{origin}/mcp", "auth": "oauth", "oauth": oauth}
        panel = await start({"cloud": entry}, mcp=IN_MEMORY)

        with pytest.raises(PanelError, match=cause):
            await panel.start_login("cloud")
