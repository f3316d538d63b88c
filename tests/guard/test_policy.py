import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_desktop.guard.policy import carries_url, oversized_image, url_refusal
from hermes_desktop.model.settings import Policy

BLOCK = Policy(blocked_domains=("*.bad.example", "192.0.2.1", "2001:db8::1", "bücher.example"))
ALLOW = Policy(allowed_domains=("*.good.example", "exact.example"))


def refused(policy, arguments):
    return url_refusal(policy, arguments) is not None


@pytest.mark.parametrize(
    "url",
    [
        "https://bad.example",
        "HTTPS://WWW.Bad.Example.:8443/x",
        "https://good.example@bad.example/",
        "https://a:b@c@bad.example/",
        "https://good.example\\@bad.example/",
        "https://bad.example\\@good.example/",
        "https://good.example @bad.example/",
        "https:\\\\bad.example",
        "https:bad.example",
        "https:////bad.example",
        "//bad.example/x",
        "ht\ttps://ba\nd.example/",
        "https://ba\td.example/#x",
        "https://%62ad%2Eexample/",
        "https://ｂａｄ。example/",
        "https://b\xadad.example/",
        "https://xn--bcher-kva.example",
        "https://BÜCHER.example",
        "http://3221225985/",
        "http://0xC0000201/",
        "http://0300.0.02.1/",
        "http://192.0.513/",
        "http://[::ffff:192.0.2.1]/",
        "http://[2001:DB8:0::0001]:80/",
        "see (https://bad.example), then",
        "见https://bad.example。谢谢",
        "see www.bad.example",
        "[a](https://good.example),[b](https://bad.example)",
        "https://good.example/?next=https%3A%2F%2Fbad.example",
        '{"u": "https:\\/\\/bad.example"}',
        "view-source:https://bad.example",
        "postgres://user:pw@db.bad.example/x",
    ],
)
def test_no_spelling_gets_past(url):
    for policy in (BLOCK, ALLOW):
        assert refused(policy, {"text": url})
        assert refused(policy, {"deep": [{"er": [1, {url: None}]}]})


@pytest.mark.parametrize("key", ["url", "startUrl", "image_urls", "host", "URI"])
@pytest.mark.parametrize(
    "value", ["bad.example/x", "bad.example:80", ["2001:db8::1"], [{"a": [1]}, ["bad.example"]]]
)
def test_a_url_like_key_needs_no_scheme(key, value):
    assert refused(BLOCK, {key: value})


@pytest.mark.parametrize("url", ["file:///etc/hosts", "javascript:alert(1)", "data:text/html,x"])
def test_urls_without_a_host_are_refused_by_an_allow_list_alone(url):
    assert refused(ALLOW, {"url": url})
    assert refused(ALLOW, {"text": url})
    assert not refused(BLOCK, {"url": url})


@pytest.mark.parametrize(
    "arguments",
    [
        {"url": "https://a.b.good.example:8443/x?mail=me@bad.example"},
        {"url": "good.example"},
        {"url": "/relative"},
        {"url": "about:blank"},
        {"text": "Read https://exact.example. Then data: none, file: a.txt"},
        {"text": "https://exact.example\nis the place"},
        {"text": "请看https://exact.example，谢谢"},
        {"path": "C:\\\\Users\\\\me", "file": "notes.txt", "code": "a // b"},
    ],
)
def test_allowed_calls_pass(arguments):
    assert not refused(ALLOW, arguments)
    assert not refused(BLOCK, arguments)


@pytest.mark.parametrize("host", ["sub.exact.example", "notgood.example", "good.example.net"])
def test_similar_hosts_are_not_allowed(host):
    assert refused(ALLOW, {"url": f"https://{host}"})


def test_a_range_covers_its_addresses_in_any_spelling():
    policy = Policy(blocked_domains=("192.0.2.0/24", "2001:db8::/32"))
    hosts = ("192.0.2.9", "0xC0.0.2.9", "[2001:db8::5]", "192.0.3.9", "good.example")
    assert [refused(policy, {"url": f"http://{host}/"}) for host in hosts] == [1, 1, 1, 0, 0]


def test_blocked_wins():
    policy = Policy(allowed_domains=("*.example",), blocked_domains=("https://Bad.example/",))
    message = url_refusal(policy, {"url": "https://bad.example"})
    assert (message.code, message.headline) == ("policy", "The policy blocks bad.example")


def test_calls_that_carry_a_url_are_told_from_others():
    assert carries_url({"steps": ["open https://example.com"]})
    assert not carries_url({"text": "hello", "url": ""})


def test_an_image_is_measured_by_its_decoded_size():
    def result(size):
        return {"content": ["odd", {"type": "image", "data": "A" * (size * 4 // 3)}]}

    policy = Policy(max_screenshot_size_mb=1)
    assert oversized_image(policy, result(2**20 - 1)) is None
    assert oversized_image(policy, result(2**20 + 2)).code == "policy"
    assert oversized_image(Policy(), result(2**21)) is None


@given(st.text("[]:@%./\\0x9é。\ud800 ") | st.text())
def test_any_text_after_a_blocked_url_is_still_refused(text):
    assert refused(BLOCK, {"first": "http://" + text, "url": text, "last": "http://bad.example"})
