import pytest

from hermes_desktop.guard.packages import find_downloads
from hermes_desktop.guard.policy import url_refusal
from hermes_desktop.model.settings import Launch, Policy

ALLOWING = Policy(allowed_domains=("*.ok.test",))
BLOCKING = Policy(blocked_domains=("*.bad.test",))


@pytest.mark.parametrize("sign", "!;,('*`")
def test_punctuation_in_a_host_gets_past_neither_list(sign):
    for key in ("url", "text"):
        assert url_refusal(ALLOWING, {key: f"https://ok.test{sign}.other.test/"})
        assert url_refusal(BLOCKING, {key: f"https://x{sign}.bad.test/"})


@pytest.mark.parametrize("text", ["_http://bad.test_", "~~http://bad.test~~"])
def test_markdown_emphasis_hides_no_host(text):
    assert url_refusal(BLOCKING, {"text": text})


@pytest.mark.parametrize(
    "arguments",
    [
        {"origin": "SFO"},
        {"domain": "finance"},
        {"text": "See (https://ok.test), or https://ok.test!"},
    ],
)
def test_an_allow_list_lets_ordinary_words_and_prose_through(arguments):
    assert url_refusal(ALLOWING, arguments) is None


@pytest.mark.parametrize(
    "command",
    [
        ("npx", "--fetch-timeout", "60000", "-y", "evil"),
        ("npx", "--some-flag", "evil", "argument"),
        ("uvx", "-qp", "3.12", "evil"),
        ("uvx", "-p3.12", "-wevil", "fine"),
        ("sh", "-c", "npx -y fine </dev/null;npx -y evil"),
    ],
)
def test_no_spelling_of_the_options_hides_a_package(command):
    downloads = find_downloads(Launch(command=command[0], args=command[1:]))
    assert "evil" in [package.name for package in downloads.packages]
