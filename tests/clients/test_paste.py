import random
from pathlib import Path

import pytest

from hermes_desktop.clients.paste import read_pasted
from hermes_desktop.model.messages import PanelError

NPX = {"command": "npx", "args": ["-y", "@acme/mcp-server-notes@1.2"]}
BODY = '{"command": "npx", "args": ["-y", "@acme/mcp-server-notes@1.2"]}'
LINE = "npx -y @acme/mcp-server-notes@1.2"
URL = "https://mcp.notes.example/mcp"
SPELLINGS = [
    f'{{"mcpServers": {{"notes": {BODY}}}}}',
    f'// settings.json\n{{"mcp": {{"servers": {{"notes": {BODY},}}}}}}',
    f'"mcpServers": {{\n  ...\n  "notes": {BODY}\n}},',
    f'"notes": {BODY},',
    "“notes”: {“command”: “npx”, “args”:\u00a0[“-y”, “@acme/mcp-server-notes@1.2”]}",
    BODY,
    "{command: 'npx', args: ['-y', '@acme/mcp-server-notes@1.2']}",
    f"Install:\r\n```sh\r\nnpm i -g x\r\n```\r\nThen:\r\n  ```json\r\n  {BODY}\r\n  ```\r\nDone.",
    "  notes:\n    command: npx\n    args: [-y, “@acme/mcp-server-notes@1.2”]",
    "mcp_servers:\n  notes:\n    command: npx\n    args:\n    - -y\n"
    '    - "@acme/mcp-server-notes@1.2"',
    '# Codex\n[mcp_servers.notes]\ncommand = "npx"\nargs = ["-y", "@acme/mcp-server-notes@1.2"]',
    f"`{LINE}`",
    "# Start it\n$ npx -y \\\n    @acme/mcp-server-notes@1.2  # that's all",
    f"claude mcp add --scope user notes -- {LINE}",
    f"claude mcp add notes {LINE} -s user",
    f"claude mcp add-json -s user notes '{BODY}'",
    f"code --add-mcp '{BODY}'",
    f"codex mcp add notes -- {LINE}",
    "hermes mcp add notes --command npx --args -y @acme/mcp-server-notes@1.2",
]


@pytest.mark.parametrize("text", SPELLINGS)
def test_every_spelling_gives_the_same_server(text):
    (draft,) = read_pasted(text)
    assert (draft.name, draft.settings) == ("notes", NPX)


@pytest.mark.parametrize(
    ("text", "name", "settings"),
    [
        (f" {URL}\n", "notes", {"url": URL}),
        ("http://127.0.0.1:8/sse", "local", {"url": "http://127.0.0.1:8/sse", "transport": "sse"}),
        (
            f'claude mcp add -t sse n {URL} --header "Authorization: Bearer $T"',
            "n",
            {"url": URL, "transport": "sse", "headers": {"Authorization": "Bearer ${T}"}},
        ),
        (
            f"codex mcp add n --url {URL} --bearer-token-env-var T",
            "n",
            {"url": URL, "headers": {"Authorization": "Bearer ${T}"}},
        ),
        (f"hermes mcp add n --url={URL} --auth oauth", "n", {"url": URL, "auth": "oauth"}),
        (f"claude mcp add n -e A=1 B=2 -- {LINE}", "n", NPX | {"env": {"A": "1", "B": "2"}}),
        (f"export A='x y'\nB=$C {LINE}", "notes", NPX | {"env": {"A": "x y", "B": "${C}"}}),
        (
            "docker run -i -e KEY acme/wiki-mcp:2",
            "wiki",
            {"command": "docker", "args": ["run", "-i", "-e", "KEY", "acme/wiki-mcp:2"]},
        ),
        (
            r'node "C:\My Tools\wiki\dist\index.js"',
            "wiki",
            {"command": "node", "args": [r"C:\My Tools\wiki\dist\index.js"]},
        ),
        ("uvx wiki ~/a", "wiki", {"command": "uvx", "args": ["wiki", f"{Path('/home/me')}/a"]}),
        (
            "a: {command: x, args: [1.10, 010, off, 2024-01-02]}",
            "a",
            {"command": "x", "args": ["1.10", "010", "off", "2024-01-02"]},
        ),
    ],
)
def test_options_variables_and_paths_survive(text, name, settings):
    (draft,) = read_pasted(text, {"HOME": "/home/me", "USERPROFILE": "/home/me"})
    assert (draft.name, draft.settings) == (name, settings)


def test_placeholders_become_variables_that_are_not_set_by_chance():
    (draft,) = read_pasted(
        "TOKEN=your-token-here npx fs <path> /path/to/a /path/to/b --key=YOUR_KEY"
    )
    assert draft.settings["env"] == {"TOKEN": "${TOKEN}"}
    paths = ["${MCP_FS_PATH}", "${MCP_FS_PATH_2}", "${MCP_FS_PATH_3}"]
    assert draft.settings["args"] == ["fs", *paths, "--key=${MCP_FS_KEY}"]
    assert [blank.path for blank in draft.blanks if blank.secret] == [("args", 4), ("env", "TOKEN")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "No server was found"),
        ('{"name": "package"}', "No server was found"),
        ("Thanks for reading", "known program"),
        ('{"a": {\n"command": "x"\n"args": []}}', "line 3"),
        ("npx x | tee log", "needs a shell"),
        ("npx 'x", "never closed"),
        ("pip install x", "starts no server"),
        ("a: &a [*a]", "too deeply"),
        pytest.param("[" * 100_000, "too deeply", id="deep"),
    ],
)
def test_anything_else_gets_advice(text, cause):
    with pytest.raises(PanelError, match=cause):
        read_pasted(text)


def test_a_damaged_paste_gives_drafts_or_advice_and_never_a_crash():
    chance, outcomes = random.Random(1), set()
    for _ in range(4000):
        text = chance.choice(SPELLINGS)
        start = chance.randrange(len(text))
        noise = chance.choice(["", " ", "[]", "{}", '""', "null", "\n", "-", ":", "1"])
        try:
            outcomes.add(
                bool(read_pasted(text[:start] + noise + text[start + chance.randrange(40) :]))
            )
        except PanelError:
            outcomes.add("advice")
    assert outcomes == {True, "advice"}
