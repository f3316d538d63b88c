import pytest

from hermes_desktop.config.read.variables import References, expand, read_dotenv, references
from hermes_desktop.model.settings import Launch, OAuthSettings, Tls

LAUNCH = Launch(
    command="${BIN}/x",
    args=("${env:A}-${A}", "$A ${}"),
    env={"K": "${keyring:gh/K}"},
    tls=Tls(verify="${CA}"),
    oauth=OAuthSettings(client_secret="${keyring:s}"),
)


def test_references_are_found_once_in_every_string():
    assert references(LAUNCH) == References(("BIN", "A", "CA"), ("gh/K", "s"))


def test_a_value_that_looks_like_a_reference_is_not_expanded_again():
    variables = {"BIN": "${keyring:s}", "A": "\\1", "CA": "ca"}
    launch = expand(LAUNCH, variables, {"gh/K": "${A}", "s": "hush"})
    assert (launch.command, launch.args) == ("${keyring:s}/x", ("\\1-\\1", "$A ${}"))
    assert launch.env == {"K": "${A}"}
    assert (launch.tls.verify, launch.oauth.client_secret) == ("ca", "hush")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_dotenv_is_read_in_any_encoding(tmp_path, encoding):
    path = tmp_path / ".env"
    path.write_bytes('A=é # c\r\nexport B="${A} b"\r\nC\r\n'.encode(encoding))
    assert read_dotenv(path) == {"A": "é", "B": "é b"}


def test_a_missing_dotenv_is_empty(tmp_path):
    assert read_dotenv(tmp_path / ".env") == {}
