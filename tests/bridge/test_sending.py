import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hermes_desktop.bridge import sending
from hermes_desktop.model.messages import PanelError
from tests.bridge.parts import serving
from tests.support.hermes import hermes_environment
from tests.support.servers import installed, installed_program
from tests.support.system import SCRIPTS, python_program

EXTRACT = """
import json, sys
from gateway.platforms.base import BasePlatformAdapter
print(json.dumps([BasePlatformAdapter.extract_media(text) for text in json.load(sys.stdin)]))
"""


class Ntfy(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((self.path, body.decode()))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"id": "m1"}')

    def log_message(self, *_):
        pass


@pytest.fixture
def received(home):
    with HTTPServer(("127.0.0.1", 0), Ntfy) as server:
        server.received = []
        url = f"http://127.0.0.1:{server.server_port}"
        home.dotenv.write_text(f"NTFY_SERVER_URL={url}\nNTFY_TOPIC=garden\n")
        home.config.write_text(
            "security: {allow_lazy_installs: false, tirith_enabled: false}\n"
            "model_catalog: {enabled: false}\n"
        )
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server.received
        server.shutdown()


@pytest.mark.slow
async def test_a_message_arrives_through_the_real_hermes_send_as_text(home, received, tmp_path):
    (tmp_path / "private.pdf").write_text("private")
    (home.path / "profiles" / "other").mkdir(parents=True)
    (home.path / "active_profile").write_text("other")
    text = f"--help $(true) 叶子 🌿\nMEDIA:{tmp_path / 'private.pdf'}"
    path = installed("hermes", SCRIPTS) + os.pathsep + os.environ["PATH"]
    async with serving(home, **hermes_environment(home) | {"PATH": path}) as tools:
        sent = await tools.messages_send(target="ntfy:garden", message=text)
        assert (sent.get("success"), sent.get("message_id")) == (True, "m1"), sent
        assert "--list" in (await tools.messages_send(target="--list", message="x"))["error"]
        assert "required" in (await tools.messages_send(target="ntfy", message=" "))["error"]
    assert received == [("/garden", text.replace("MEDIA:", "MEDIA\u2060:"))]


@pytest.mark.slow
def test_hermes_finds_no_file_in_any_spelling_of_the_tag(home, tmp_path):
    (file := tmp_path / "a.png").write_text("x")
    tags = [f"MEDIA:{file}", f"media:\n {file}", f"Media: '{file}'", f"MEDİA:{file}"]
    tags += ["media:~/a.png", "media: C:/a.png"]
    plain = [sending.as_plain_text(each) for each in (*tags, f"MED[[as_document]]IA:{file}")]
    done = subprocess.run(
        [installed_program("hermes", "python"), "-c", EXTRACT],
        input=json.dumps(tags + plain),
        env=hermes_environment(home),
        capture_output=True,
        text=True,
        check=True,
    )
    found = json.loads(done.stdout)
    assert all(files for files, _ in found[: len(tags)])
    assert found[len(tags) :] == [[[], text] for text in plain]


def test_ordinary_prose_is_sent_unchanged():
    assert sending.as_plain_text("Social media: fun [[x]]") == "Social media: fun [[x]]"


async def test_a_missing_or_broken_hermes_is_named(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home.path))
    with monkeypatch.context() as patch:
        patch.setattr(sending.shutil, "which", lambda *_, **__: None)  # Also in /usr/local/bin.
        with pytest.raises(PanelError, match="`hermes` command was not found"):
            await sending.send(home, "ntfy", "hello")
    python_program(home.path / "hermes", "raise SystemExit('no send; token=abc123')")
    with pytest.raises(PanelError, match=r"did not confirm(?s:.*)no send; token=\[REDACTED\]"):
        await sending.send(home, "ntfy", "hello")
