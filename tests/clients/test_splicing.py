import json
import random
import tomllib

import pytest

from hermes_desktop.clients import jsonc, toml_edit

ENTRY = {"command": "C:\\Programs\\hermes-desktop.exe", "args": ["connect", "//", "é"]}
AWKWARD = ["a", "b//c", "/*", "*/", '"', "\\", ",}", "{", "中文", "mcpServers", ""]


class Writer:
    """Writes random data with random gaps, comments and trailing commas."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.newline = self.random.choice(["\n", "\r\n"])
        self.comments = []

    def data(self, depth=0):
        kind = self.random.randrange(2 if depth > 2 else 5)
        if kind < 2:
            return self.random.choice([*AWKWARD, 1, -2.5, None, True])
        if kind == 2:
            return [self.data(depth + 1) for _ in range(self.random.randrange(3))]
        return self.object(depth + 1)

    def object(self, depth=0):
        keys = self.random.sample(AWKWARD, self.random.randrange(4))
        return {key: self.data(depth) for key in keys}

    def gap(self):
        if self.random.random() < 0.8:
            return self.random.choice(["", "", " ", self.newline + "  ", self.newline + "\t"])
        words = f'remark{len(self.comments)}; "x": {{,'
        self.comments.append(words)
        return self.random.choice([f"/* {words} */", f"// {words}{self.newline}"])

    def text(self, data):
        if isinstance(data, dict):
            items, ends = [f"{self.text(k)}:{self.text(v)}" for k, v in data.items()], "{}"
        elif isinstance(data, list):
            items, ends = [self.text(each) for each in data], "[]"
        else:
            return self.gap() + json.dumps(data, ensure_ascii=False) + self.gap()
        comma = "," if items and self.random.random() < 0.3 else ""
        return self.gap() + ends[0] + ",".join(items) + comma + self.gap() + ends[1] + self.gap()


def is_subsequence(short, long):
    rest = iter(long)
    return all(character in rest for character in short)


@pytest.mark.parametrize("first", range(0, 2000, 500))
def test_any_layout_keeps_its_data_and_comments(first):
    for seed in range(first, first + 500):
        writer = Writer(seed)
        data = writer.object()
        data.pop("mcpServers", None)
        servers = writer.object()
        if seed % 4:
            data["mcpServers"] = servers
        text = writer.text(data)
        assert jsonc.loads(text) == data, seed
        added = jsonc.put(text, ("mcpServers", "ours"), ENTRY)
        others = data.get("mcpServers", {})
        assert jsonc.loads(added) == data | {"mcpServers": others | {"ours": ENTRY}}, seed
        assert is_subsequence(text, added), seed
        removed = jsonc.remove(added, ("mcpServers", "ours"))
        assert jsonc.loads(removed) == data | {"mcpServers": others}, seed
        assert all(comment in removed for comment in writer.comments), seed
        for name in others:
            rest = {key: value for key, value in others.items() if key != name} | {"ours": ENTRY}
            cut = jsonc.remove(added, ("mcpServers", name))
            assert jsonc.loads(cut) == data | {"mcpServers": rest}, seed


def test_an_entry_follows_the_files_own_indentation():
    text = '{\r\n\t"servers": {\r\n\t\t"a": 1 // mine\r\n\t}\r\n}'
    added = jsonc.put(text, ("servers", "b"), {"c": 2})
    assert '"a": 1, // mine\r\n\t\t"b": {\r\n\t\t\t"c": 2\r\n\t\t}\r\n\t}' in added
    assert jsonc.remove(added, ("servers", "b")) == text


def test_a_url_on_the_same_line_is_not_taken_for_a_comment():
    text = '{"servers":{"a":{"url":"https://example.com"}}}'
    assert jsonc.remove(jsonc.put(text, ("servers", "b"), ENTRY), ("servers", "b")) == text


@pytest.mark.parametrize("text", ["{,}", '{"a": 1,,}', '{"a": 1} /* open', '{"a": 1 "b": 2}'])
def test_broken_json_is_not_forgiven(text):
    with pytest.raises(json.JSONDecodeError):
        jsonc.loads(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "x" # mine',
        '[mcp_servers.a]\r\ncommand = "a"\r\n\r\n[other]\r\nb = 1\r\n',
        'mcp_servers = { a = { command = "a" } }\n',
        'mcp_servers.a.command = "a"\n',
    ],
)
def test_toml_of_any_layout_takes_an_entry_and_gives_it_up(text):
    place, before = ("mcp_servers", "my.name"), tomllib.loads(text).get("mcp_servers", {})
    added = toml_edit.put(text, place, ENTRY)
    assert tomllib.loads(added)["mcp_servers"] == before | {"my.name": ENTRY}
    assert tomllib.loads(toml_edit.remove(added, place)) == tomllib.loads(text)


def test_one_key_is_removed_from_a_toml_entry():
    text = '[mcp_servers.x]\ncommand = "x" # mine\n'
    assert toml_edit.remove(f"{text}args = []\n", ("mcp_servers", "x", "args")) == text


def test_removing_a_table_keeps_the_comment_of_the_next():
    rest = "\n# About the next one\n[next]\nb = 1\n"
    text = f'a = 1\n\n[mcp_servers.x]\nargs = [\n"a",\n]\n\n[mcp_servers.x.env]\nA = "1"\n{rest}'
    assert toml_edit.remove(text, ("mcp_servers", "x")) == f"a = 1\n{rest}"
