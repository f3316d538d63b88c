"""OpenCode, Goose, Amp, Droid, shell syntax, and catalogue entries that have gone stale."""

import json

import pytest

from hermes_desktop.clients.catalogue import bundled
from hermes_desktop.clients.importing import read_file
from hermes_desktop.clients.paste import read_pasted
from hermes_desktop.clients.registry_entry import offer_of
from hermes_desktop.model.drafts import Draft, fill
from hermes_desktop.model.messages import PanelError
from tests.support.panel import cli, read_config, write_config
from tests.support.servers import entry
from tests.support.system import BARE_PYTHON, wrapper

URL = "https://example.com/mcp"
SSE = "https://example.com/sse"
NPX = {"command": "npx", "args": ["-y", "pkg"]}
GOOSE = f"""
GOOSE_PROVIDER: openai
extensions:
  developer: {{type: builtin, name: developer, enabled: true, bundled: true, timeout: 300}}
  todo: {{enabled: true, config: {{type: platform, name: todo}}}}
  local:
    type: stdio
    name: Local
    cmd: npx
    args: [-y, pkg]
    envs: {{A: b}}
    env_keys: [KEY]
    timeout: 1200
    bundled: null
    available_tools: []
  events: {{type: sse, uri: "{URL}", enabled: false, envs: {{}}, env_keys: []}}
  nested:
    enabled: true
    config: {{type: streamable_http, uri: "{URL}", headers: {{A: b}}, available_tools: [read]}}
"""


def said(holder):
    return " ".join(note.text for note in holder.notes)


def imported(tmp_path, name, text):
    (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text))
    source = read_file(tmp_path / name, {})
    return source, {draft.name: draft.settings for draft in source.drafts}


@pytest.mark.parametrize("nested", [False, True])
def test_an_opencode_file_of_either_layout(tmp_path, nested):
    local = {"type": "local", "command": ["npx", "-y", "pkg"]}
    servers = {
        "a": local | {"environment": {"TEAM": "{env:TEAM}"}, "timeout": 500},
        "b": {"type": "remote", "url": SSE, "headers": {"K": "Bearer {env:K}"}, "oauth": False},
        "c": {"type": "remote", "url": URL, "timeout": {"startup": 9000, "request": 60000}},
        "d": local | {"disabled": True, "environment": {"TOKEN": "{file:~/.token}"}},
    }
    switches = {"a_delete": False, "c*": False, "c_read": True, "bash": False}
    data = {"mcp": {"servers": servers} if nested else servers, "tools": switches}
    source, settings = imported(tmp_path, "opencode.json", data)
    assert settings == {
        "a": NPX | {"env": {"TEAM": "${TEAM}"}, "timeout": 0.5, "tools": {"exclude": ["delete"]}},
        "b": {"url": SSE, "transport": "sse", "headers": {"K": "Bearer ${K}"}},
        "c": {"url": URL, "timeout": 60, "connect_timeout": 9, "tools": {"include": ["read"]}},
        "d": NPX | {"env": {"TOKEN": "${TOKEN}"}, "enabled": False},
    }
    assert "Left out" not in " ".join(map(said, source.drafts))
    assert "{file:~/.token} was left blank" in said(source.drafts[-1])


def test_a_goose_config_gives_its_servers_and_passes_over_its_own_parts(tmp_path):
    source, settings = imported(tmp_path, "config.yaml", GOOSE)
    assert settings == {
        "local": NPX | {"env": {"A": "b", "KEY": "${KEY}"}, "timeout": 1200},
        "events": {"url": URL, "transport": "sse", "enabled": False},
        "nested": {"url": URL, "headers": {"A": "b"}, "tools": {"include": ["read"]}},
    }
    assert "part of Goose: developer, todo" in said(source)
    assert "KEY for local" in said(source)
    assert [said(each) for each in source.drafts] == [""] * 3


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("amp mcp add --workspace s -- npx -y pkg", NPX),
        (f'amp mcp add s --header "A=token b" {URL}', {"url": URL, "headers": {"A": "token b"}}),
        ('{"amp.mcpServers": {"s": {"command": "npx", "args": ["-y", "pkg"]}}}', NPX),
        ('droid mcp add s "npx -y pkg" --env A=b', NPX | {"env": {"A": "b"}}),
        ("droid mcp add s npx -y pkg --type stdio", NPX),
        (
            f'droid mcp add s {URL} --type http --header "A: b" --no-oauth',
            {"url": URL, "headers": {"A": "b"}},
        ),
        (f'/mcp add --type sse s "{URL}"', {"url": URL, "transport": "sse"}),
        (f"opencode mcp add s --global --url {URL}", {"url": URL}),
        ("extensions:\n- {type: stdio, name: s, cmd: npx, args: [-y, pkg]}", NPX),
        ("claude mcp add s -- $(which npx) -y pkg", NPX),
        ("claude mcp add s -- npx '$(a)' '`b`'", {"command": "npx", "args": ["$(a)", "`b`"]}),
    ],
)
def test_other_clients_install_lines(text, settings):
    (draft,) = read_pasted(text)
    assert (draft.name, draft.settings, said(draft)) == ("s", settings, "")


@pytest.mark.parametrize(
    "shape",
    [
        "npx pkg --token $(touch {0})",
        'npx pkg --token "$(touch "{0}" | tr -d $(echo hunter2))"',
        "npx pkg --token `touch {0}`",
        "# it's easy\nexport TOKEN=$(touch {0})\nnpx pkg",
        'claude mcp add s https://example.com/mcp -H "Authorization: Bearer $(touch {0})"',
    ],
)
def test_a_command_in_a_pasted_line_is_named_left_blank_and_not_run(shape, tmp_path):
    (draft,) = read_pasted(shape.format(tmp_path / "ran"))
    assert "$(touch …) needs a shell" in said(draft)
    (blank,) = draft.blanks
    filled = str(fill(draft, {blank: "VALUE"}).settings)
    assert "VALUE'" in filled
    assert not [word for word in ("touch", "$", "hunter2") if word in filled]
    assert not (tmp_path / "ran").exists()


def test_two_commands_are_two_blanks_and_an_open_one_is_refused():
    (draft,) = read_pasted("npx pkg $(cat a) $(cat b)")
    assert len({blank.label for blank in draft.blanks}) == 2
    with pytest.raises(PanelError, match="needs a shell"):
        read_pasted("npx pkg $(cat a")


def test_an_undeclared_placeholder_in_a_header_is_asked_for():
    header = {"name": "Authorization", "value": "Bearer {smithery_api_key}", "isSecret": True}
    remote = {"type": "streamable-http", "url": URL, "headers": [header]}
    draft = offer_of({"name": "ai.smithery/notes", "remotes": [remote]}).draft
    (blank,) = draft.blanks
    assert (blank.required, blank.secret) == (True, True)
    assert fill(draft, {blank: "k"}).settings["headers"] == {"Authorization": "Bearer k"}


def codex_of(version, folder):
    return wrapper(folder / "codex", entry([BARE_PYTHON, "-c", f"print('codex-cli {version}')"]))


def test_the_codex_preset_is_refused_for_a_codex_without_the_server(home, tmp_path):
    write_config(home, {})
    add = ("add", "--preset", "codex", "--command")
    refused = cli(home, *add, codex_of("0.154.0", tmp_path), "new", status=1)
    assert "Codex 0.154.0 is not an MCP server" in refused.stderr
    assert "0.154" not in cli(home, *add, codex_of("0.99.1", tmp_path), "old").stderr
    assert "only with an earlier" in cli(home, *add, tmp_path / "no" / "codex", "absent").stderr
    assert list(read_config(home)["mcp_servers"]) == ["old", "absent"]


async def test_the_catalogues_codex_is_refused_likewise(start, tmp_path):
    panel, (offer,) = await start({}), bundled("codex")
    settings = offer.draft.settings | {"command": str(codex_of("1.0.0", tmp_path))}
    with pytest.raises(PanelError, match="not an MCP server"):
        await panel.save([Draft("codex", settings)])
