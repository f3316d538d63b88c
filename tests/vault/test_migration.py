import contextlib
import json

import pytest

from hermes_desktop.config.read.reader import parse
from hermes_desktop.config.read.variables import references
from hermes_desktop.model.messages import PanelError
from tests.support.keyring import files_holding
from tests.support.model import scripted_model
from tests.support.panel import cli, cli_json, read_config, text_of, write_config
from tests.support.servers import puppet

SECRET = "MARKED-one-4711"


def holding(secret=SECRET):
    return puppet(env={"API_TOKEN": secret})


async def token_seen(panel, server):
    return (await panel.data(server, "info"))["env"]["API_TOKEN"]


async def test_moved_secrets_are_in_no_file_and_undo_cannot_bring_them_back(keyring, start, home):
    panel = await start({"a": holding("MARKED-older-1"), "gone": holding("MARKED-removed-2")})
    await panel.remove("gone")
    write_config(home, {"a": holding(), "b": puppet()})
    await panel.reload()
    await panel.route(["a"])
    await panel.unroute(["a"])
    await panel.set_enabled("b", False)
    assert await panel.warned("secret")
    before = home.config.read_text()

    planned = await panel.migrate_secrets(None, True)
    assert "MARKED" not in planned.diff
    assert "also routes a" in planned.notes[0].text
    assert (home.config.read_text(), keyring.items()) == (before, {})
    await panel.migrate_secrets()

    assert await token_seen(panel, "a") == SECRET
    assert files_holding(home.path, "MARKED") == []
    assert await panel.warned("secret") == []
    with contextlib.suppress(PanelError):
        while await panel.undo():
            entry = parse(home.config.read_text()).servers["a"]
            assert entry.routed
            assert references(entry.launch).secrets == ("a/API_TOKEN",)
    assert (await panel.server("b")).enabled
    assert (await panel.migrate_secrets()).diff == ""


async def test_a_key_that_holds_another_value_is_not_overwritten(keyring, start):
    servers = {"a": holding(), "b": holding("${keyring:a/API_TOKEN}")}
    panel = await start(servers | {"x y": holding("value-of-one"), "x_y": holding("value-of-two")})
    await panel.set_secret("a/API_TOKEN", "the-value-of-b")

    await panel.migrate_secrets()

    seen = [await token_seen(panel, name) for name in ("a", "b", "x y", "x_y")]
    assert seen == [SECRET, "the-value-of-b", "value-of-one", "value-of-two"]
    [warning] = await panel.warned("config")
    assert (warning.server, warning.message.code) == ("b", "route")


async def test_several_secrets_in_one_string_all_move(keyring, start, home):
    url = "http://user:MARKED-pass@127.0.0.1:1/mcp?api_key=MARKED-query"
    entry = {"url": url, "headers": {"Authorization": "Bearer MARKED-header"}, "enabled": False}
    panel = await start({"web": entry, "other": holding("stays-as-typed")})

    await panel.migrate_secrets(["web"])

    servers = read_config(home)["mcp_servers"]
    assert servers["web"]["desktop"]["server"] == {
        "url": "http://user:${keyring:web/password}@127.0.0.1:1/mcp?api_key=${keyring:web/api_key}",
        "headers": {"Authorization": "Bearer ${keyring:web/Authorization}"},
    }
    assert servers["other"] == holding("stays-as-typed")
    assert all(map(keyring.holds, ("MARKED-pass", "MARKED-query", "MARKED-header")))


async def test_unquoted_numbers_and_a_webhook_move_and_arrive_as_typed(keyring, start, home):
    launch, hook = json.dumps(puppet())[1:-1], "https://hooks.slack.com/services/T1/B2/MARKED3x4y"
    home.config.write_text(
        f"mcp_servers:\n  a: {{{launch}, env: {{DB_PASSWORD: 0123456, HOOK: '{hook}'}}}}\n"
        "  web:\n    url: http://127.0.0.1:1/mcp\n    enabled: false\n"
        "    oauth: {client_secret: 0765432107, redirect_port: 8123}\n"
        "    client_cert: [cert.pem, key.pem, 0246024]\n"
    )
    panel = await start()
    assert len(await panel.warned("secret")) == 2
    typed = ("0123456", "MARKED", "0765432107", "0246024")

    planned = await panel.migrate_secrets(None, True)
    await panel.migrate_secrets()

    assert [each for each in typed if each in planned.diff] == []
    seen = (await panel.data("a", "info"))["env"]
    assert (seen["DB_PASSWORD"], seen["HOOK"]) == ("0123456", hook)
    assert all(map(keyring.holds, ("0765432107", "0246024")))
    assert files_holding(home.path, *typed) == []
    assert await panel.warned("secret") == []


async def test_an_entry_that_cannot_be_changed_is_named_and_holds_up_no_other(keyring, start, home):
    launch = json.dumps(puppet())[1:-1]
    home.config.write_text(
        f"mcp_servers:\n  a: {{{launch}, env: &shared {{API_TOKEN: {SECRET}}}}}\n"
        f"  b: {{{launch}, env: *shared}}\n  c: {json.dumps(holding('MARKED-two'))}\n"
    )
    panel = await start()

    with pytest.raises(PanelError, match="anchor"):
        await panel.migrate_secrets(["a"])
    skipped = (await panel.migrate_secrets()).notes[0]

    assert "The secrets of a stay" in skipped.text
    assert "anchor" in skipped.detail
    assert [await token_seen(panel, name) for name in "abc"] == [SECRET, SECRET, "MARKED-two"]
    assert files_holding(home.path, "MARKED-two") == []


async def test_copies_that_are_not_ours_to_change_are_named(keyring, start, home):
    write_config(home, {"a": holding()})
    home.config.write_text(f"# was {SECRET}\n{home.config.read_text()}")
    (copy := home.path / "config.yaml.bak").write_text(home.config.read_text())

    notes = (await (await start()).migrate_secrets()).notes

    assert f"{home.config}, {copy}" in [note.values.get("files") for note in notes]


@pytest.mark.parametrize(
    ("vault", "backend", "cause"),
    [
        ("keyring", "", "No keyring"),
        ("keyring", "tests.support.fake_keyrings.Forgetful", "did not keep"),
        ("memory", "", "would be lost"),
    ],
)
async def test_the_file_is_untouched_unless_the_secret_is_safe(
    start, home, monkeypatch, vault, backend, cause
):
    if backend:
        monkeypatch.setenv("PYTHON_KEYRING_BACKEND", backend)
    panel = await start({"a": holding()}, mcp={"desktop": {"vault": vault}})
    before = home.config.read_text()

    with pytest.raises(PanelError, match=cause):
        await panel.migrate_secrets()
    assert home.config.read_text() == before


def test_the_commands_store_list_move_and_remove(keyring, home):
    write_config(home, {"a": holding(), "b": holding("${keyring:k}")})
    stored = cli(home, "secret", "set", "k", stdin="MARKED-typed\n\n")
    assert "MARKED" not in stored.stdout + stored.stderr
    info = json.loads(text_of(cli_json(home, "call", "b", "info")))
    assert info["env"]["API_TOKEN"] == "MARKED-typed\n"

    refused = cli(home, "secret", "migrate", status=1)
    assert "${keyring:a/API_TOKEN}" in refused.stdout
    assert SECRET in home.config.read_text()
    cli(home, "secret", "migrate", "--yes")
    cli(home, "secret", "remove", "k")

    assert cli_json(home, "secret", "list")["secrets"] == [
        {"key": "a/API_TOKEN", "stored": True, "servers": ["a"]},
        {"key": "k", "stored": False, "servers": ["b"]},
    ]
    assert "is empty" in cli(home, "secret", "set", "k", status=1).stderr


async def test_a_reference_beside_a_moved_secret_keeps_its_meaning(keyring, start):
    panel = await start({"a": puppet(env={"URL": "https://h/${keyring:a/token}?token=MARKED-1"})})
    await panel.set_secret("a/token", "earlier")

    await panel.migrate_secrets()

    assert (await panel.data("a", "info"))["env"]["URL"] == "https://h/earlier?token=MARKED-1"


async def test_the_key_of_the_sampling_model_is_found_and_moved(keyring, start, home):
    hello = {"role": "user", "content": {"type": "text", "text": "hello"}}
    with scripted_model(lambda request: {"content": "hi"}) as (url, requests):
        model = {"base_url": url, "api_key": SECRET, "model": "m"}
        panel = await start({"a": puppet(), "b": puppet()}, mcp={"desktop": {"model": model}})
        await panel.set_enabled("b", False)  # This leaves a backup.
        [warning] = await panel.warned("secret")
        assert "mcp.desktop.model.api_key" in warning.message.text
        assert (await panel.migrate_secrets(["a"])).diff == ""
        assert SECRET not in (await panel.migrate_secrets(None, True)).diff

        await panel.migrate_secrets()

        params = {"messages": [hello], "maxTokens": 9}
        await panel.data("a", "ask", method="sampling/createMessage", params=params)
    assert requests[0]["authorization"] == f"Bearer {SECRET}"
    assert files_holding(home.path, SECRET) == []
    assert await panel.warned("secret") == []
    assert not (await panel.server("a")).routed
