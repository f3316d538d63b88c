import json
import shutil
import ssl
import subprocess
import sys
import threading

import pytest

from hermes_desktop.network.fetch import HttpStatusError, fetch_json
from hermes_desktop.network.proxy import proxy_for
from hermes_desktop.network.variables import is_network_variable
from tests.support.model import http_stand_in
from tests.support.system import WINDOWS

NOWHERE = "http://127.0.0.1:1"


def post(url, environ=None, seconds=30, most_bytes=1000):
    return fetch_json(url, environ or {}, seconds=seconds, most_bytes=most_bytes, body={"a": 1})


def echo(handler, body):
    return 200, "application/json", json.dumps([handler.path, body])


def test_a_redirect_is_followed_and_each_host_gets_its_own_proxy():
    moved = 307, "text/plain", "", {"Location": "http://moved.invalid/there"}
    with http_stand_in(echo) as proxy, http_stand_in(lambda *_: moved) as url:
        assert post(url, {"HTTP_PROXY": proxy}) == ["http://moved.invalid/there", {"a": 1}]


@pytest.mark.parametrize("status", [503, 307])
def test_an_error_or_endless_redirects_give_the_status(status):
    answer = status, "text/plain", "", {"Location": "/again"}
    with http_stand_in(lambda *_: answer) as url, pytest.raises(HttpStatusError) as caught:
        post(url)
    assert caught.value.status == status


def test_a_reply_is_bounded_in_size():
    with http_stand_in(echo) as url, pytest.raises(ValueError, match="too large"):
        post(url, most_bytes=5)


def test_a_silent_server_is_given_up():
    released = threading.Event()
    with http_stand_in(lambda *asked: released.wait() and echo(*asked)) as url:
        with pytest.raises(OSError, match="timed out"):
            post(url, seconds=0.5)
        released.set()


@pytest.mark.parametrize(
    ("url", "environ", "cause"),
    [
        (NOWHERE, {}, "refused"),
        ("file:///nothing", {}, "protocol"),
        ("http://a.invalid", {"ALL_PROXY": "gopher://127.0.0.1:1"}, "proxy"),
        ("https://127.0.0.1:1", {"SSL_CERT_FILE": "/no/such.crt"}, "SSL_CERT_FILE"),
    ],
)
def test_whatever_keeps_an_answer_away_is_an_os_error(url, environ, cause):
    with pytest.raises(OSError, match=cause):
        post(url, environ)


def test_authorities_come_from_a_file_or_a_folder(tmp_path):
    def openssl(line):
        return subprocess.check_output(["openssl", *line.split()], cwd=tmp_path, text=True).strip()

    openssl(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout own.key -out own.crt"
        " -subj /CN=own -addext subjectAltName=IP:127.0.0.1"
    )
    (tmp_path / "trusted").mkdir()
    shutil.copy(
        tmp_path / "own.crt", tmp_path / "trusted" / f"{openssl('x509 -in own.crt -noout -hash')}.0"
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "own.crt", tmp_path / "own.key")
    with http_stand_in(echo, context) as url:
        assert post(url, {"SSL_CERT_FILE": str(tmp_path / "own.crt")}) == ["/", {"a": 1}]
        assert post(url, {"SSL_CERT_DIR": str(tmp_path / "trusted")}) == ["/", {"a": 1}]
        with pytest.raises(
            OSError, match="0x800b0109|not trusted" if WINDOWS else "CERTIFICATE_VERIFY_FAILED"
        ):
            post(url)  # Windows judges it itself, and has its own words for an untrusted root.


@pytest.mark.parametrize(
    ("no_proxy", "direct"),
    [
        ("*", True),
        ("x.example, *.corp.example", True),
        ("corp.example", True),
        ("rp.example", False),
    ],
)
def test_the_spellings_of_no_proxy(no_proxy, direct):
    environ = {"HTTPS_PROXY": NOWHERE, "no_proxy": no_proxy}
    assert proxy_for("https://in.corp.example/", environ) == (None if direct else NOWHERE)


def test_which_variables_are_read():
    read = ["https_proxy", "HTTP_PROXY", "ALL_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"]
    assert list(filter(is_network_variable, [*read, "MY_HTTP_PROXY", "PATH"])) == read


def test_http_and_tls_are_not_loaded_until_they_are_used():
    users = "hermes_desktop.clients.catalogue, hermes_desktop.guard.osv_query"
    code = f"import sys, {users}; sys.exit(bool({{'httpx2', 'ssl'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
