"""The sampling model's key never follows its address to another origin."""

import asyncio

import pytest

from hermes_desktop.config.edit import edits
from hermes_desktop.config.edit.file import ConfigFile
from hermes_desktop.config.edit.model_key import dropped_key_note
from hermes_desktop.config.read.reader import parse
from hermes_desktop.model.messages import say
from hermes_desktop.model.settings import ModelEndpoint
from tests.support.model import scripted_model
from tests.support.panel import cli
from tests.support.servers import puppet

KEY = "the-old-hosts-key"


def config(address):
    return f"mcp:\n  desktop:\n    model: {{base_url: '{address}', api_key: {KEY}, model: m}}\n"


def set_address(text, address):
    return edits.set_option(text, None, "model.base_url", address)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("https://a.test/v1", "https://b.test/v1"),
        ("https://a.test/v1", "http://a.test/v1"),
        ("https://a.test/v1", "https://a.test:8443/v1"),
        ("https://a.test/v1", "https://a.test@b.test/v1"),
        ("https://a.test/v1", "https://a.test${REST}"),
        ("https://a.test/v1", "${URL}"),
        ("http://[::1]:1/v1", "http://[::1]:2/v1"),
        ("${URL}", "${url}"),
        ("${keyring:a/one}", "${keyring:a/two}"),
        ("${SCHEME}://a.test", "${SCHEME}://b.test"),
        ("", "https://b.test"),
    ],
)
def test_another_origin_drops_the_key_and_says_so(old, new):
    after = set_address(config(old), new)
    assert parse(after).model == ModelEndpoint(new, "", "m")
    assert "key was removed" in dropped_key_note(config(old), after).text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("https://a.test/v1", "https://a.test/v2?x=1"),
        ("https://a.test", "HTTPS://A.test:443/v1"),
        ("https://me:word@a.test", "https://me:${keyring:sampling/password}@a.test"),
        ("${URL}/v1", "${URL}/v2"),
        ("https://a.test/v1", "https://a.test/${PATH}"),
    ],
)
def test_the_same_origin_keeps_the_key(old, new):
    after = set_address(config(old), new)
    assert parse(after).model == ModelEndpoint(new, KEY, "m")
    assert dropped_key_note(config(old), after) is None


@pytest.mark.parametrize(("given", "kept"), [(KEY, ""), ("a-new-key", "a-new-key")])
def test_a_whole_endpoint_keeps_only_a_key_of_its_own(given, kept):
    endpoint = {"base_url": "https://b.test", "api_key": given}
    after = edits.set_option(config("https://a.test"), None, "model", endpoint)
    assert parse(after).model.api_key == kept


def test_unsetting_the_address_drops_the_key():
    assert KEY not in set_address(config("https://a.test"), None)


@pytest.mark.parametrize("ours", ["*main", "{<<: *main}", "{<<: *main, model: m}"])
def test_an_inherited_key_stays_with_its_owner(ours):
    main = f"model: &main {{base_url: 'https://a.test', api_key: {KEY}}}\n"
    after = set_address(f"{main}mcp:\n  desktop:\n    model: {ours}\n", "https://b.test")
    assert after.startswith(main)
    assert (parse(after).model.base_url, parse(after).model.api_key) == ("https://b.test", "")


def test_undo_takes_no_key_typed_since_back_to_the_old_address(home):
    home.config.write_text("mcp:\n  desktop:\n    model:\n      base_url: https://a.test\n")
    file = ConfigFile(home)
    file.apply(lambda text: set_address(text, "https://b.test"), say("An edit"))
    home.config.write_text(f"{file.read()}      api_key: {KEY}\n")
    assert parse(file.undo()[1]).model == ModelEndpoint("https://a.test")


async def test_the_new_host_never_sees_the_old_hosts_key(start, home):
    def reply(request):
        return {"content": "hi"}

    async def sample_after(*command):
        await asyncio.to_thread(cli, home, *command)
        hello = {"role": "user", "content": {"type": "text", "text": "hello"}}
        params = {"messages": [hello], "maxTokens": 9}
        await panel.data("p", "ask", method="sampling/createMessage", params=params)

    with scripted_model(reply) as (old, at_old), scripted_model(reply) as (new, at_new):
        model = {"base_url": old, "api_key": KEY, "model": "m"}
        panel = await start({"p": puppet()}, mcp={"desktop": {"model": model}})
        await sample_after("set", "model.base_url", f"{old}/beta")
        await sample_after("set", "model.base_url", new)
        await sample_after("undo")
    assert [each["authorization"] for each in at_old] == [f"Bearer {KEY}"] * 2
    assert [each["authorization"] for each in at_new] == [None]
