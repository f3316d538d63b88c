"""Seeded untidy files, judged by PyYAML's own loader rather than by ours."""

import itertools
import json
import random
import re

import pytest
import yaml

from hermes_desktop.config.edit import edits
from hermes_desktop.config.edit.bulk_routing import route_all, unroute_all
from hermes_desktop.config.edit.routing import route, unroute
from hermes_desktop.config.read.reader import parse
from hermes_desktop.model.hermes_version import UNKNOWN_HERMES
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError

SEEDS = range(300)
WORDS = (
    "npx",
    "-y",
    "on",
    "010",
    "a b",
    "a: b",
    "x #y",
    "${KEY}",
    "é😀",
    "it's",
    "",
    "a\nb\n",
    "[",
)
TOOLS = ["t1", "t2", "t3"]
PROGRAM, HOME = ["/bin/hermes-desktop"], Home("/h")


class Typist:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.counter = itertools.count()

    def file(self):
        servers = {name: self.server() for name in "abc"[: self.random.randint(1, 3)]}
        data = self.shuffled({"model": {"default": "m"}, "mcp_servers": servers, "z": None})
        if self.chance(0.1):
            text = json.dumps(data, indent=self.pick(None, 2, "\t"), ensure_ascii=False)
        else:
            text = (
                self.pick("", "---", "# c-top") + self.block(data, 0) + self.pick("", "\n", "\n\n")
            )
        return self.pick("", "", "\ufeff") + text.replace("\n", self.pick("\n", "\r\n"))

    def server(self):
        optional = {
            "args": self.words(),
            "env": {f"K{index}": word for index, word in enumerate(self.words())},
            "enabled": self.chance(0.5),
            "timeout": 30,
            "trust": "untrusted",
            "tool_costs": {"t1": [1, 2]},
            "later": self.words(),
            "tools": {self.pick("include", "exclude"): self.random.sample(TOOLS, 2)},
            "desktop": self.pick({"hold": True}, {"ask": ["t1"], "share": False}),
        }
        kept = {key: value for key, value in optional.items() if self.chance(0.6)}
        return self.shuffled({"command": "npx", **kept})

    def words(self):
        return self.random.choices(WORDS, k=self.random.randint(0, 3))

    def block(self, value, indent):
        text = ""
        for key in value:
            text += self.pick("", "", "", "\n", f"\n{' ' * self.random.randint(0, indent)}#")
            text += f" c-{next(self.counter)}" if text.endswith(("\n#", " #")) else ""
            lead, item = (f"{key}:", value[key]) if isinstance(value, dict) else ("-", key)
            text += f"\n{' ' * indent}{lead}{self.value(item, indent)}"
        return text

    def value(self, value, indent):
        if isinstance(value, dict | list) and value and self.chance(0.75):
            deeper = self.pick(2, 2, 4, 1, 0 if isinstance(value, list) else 3)
            return self.comment() + self.block(value, indent + deeper)
        if value == "a\nb\n" and self.chance(0.7):
            return f" |{self.comment()}\n{' ' * indent}  a\n{' ' * indent}  b\n"
        return f"{self.pick(' ', ' ', '   ')}{self.flow(value, indent)}{self.comment()}"

    def flow(self, value, indent):
        if not isinstance(value, dict | list):
            return self.scalar(value)
        if isinstance(value, dict):
            parts = [f"{key}: {self.flow(item, indent)}" for key, item in value.items()]
        else:
            parts = [self.flow(item, indent) for item in value]
        gaps = [self.pick(", ", ",", f",{self.comment()}\n{' ' * indent}   ") for _ in parts]
        inside = "".join(map(str.__add__, parts, [*gaps[1:], self.pick("", "", " ", ",")]))
        return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"

    def scalar(self, value):
        if isinstance(value, bool):
            return self.pick(*(("true", "Yes", "ON") if value else ("false", "no", "Off")))
        if isinstance(value, str) and re.fullmatch(r"npx|t\d|a b", value):
            return self.pick(value, f"'{value}'")
        return json.dumps(value, ensure_ascii=False)

    def comment(self):
        return f"  # c-{next(self.counter)}" if self.chance(0.3) else ""

    def shuffled(self, values):
        return dict(self.random.sample(list(values.items()), len(values)))

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share


def read(text):
    return yaml.load(text, yaml.CSafeLoader)


def comments(text):
    return sorted(re.findall(r"# c-\w+", text))


def random_edit(typist, text):
    """An edited text, and the values that it should hold."""
    data = read(text)
    name = typist.pick(*data["mcp_servers"])
    server, kind = data["mcp_servers"][name], typist.random.randrange(5)
    if kind == 0:
        server["enabled"] = not server.get("enabled", True)
        return edits.set_enabled(text, name, server["enabled"]), data
    if kind == 1:
        roots = server.setdefault("desktop", {})["roots"] = typist.words()
        return edits.set_option(text, name, "roots", roots), data
    if kind == 2:
        word = server.setdefault("env", {})["K0"] = typist.pick(*WORDS)
        return edits.set_setting(text, name, ["env", "K0"], word), data
    if kind == 3:
        new = f"new{next(typist.counter)}"
        settings = data["mcp_servers"][new] = typist.server()
        return edits.add_server(text, new, settings), data
    settings = {k: v for k, v in typist.server().items() if k not in ("enabled", "desktop")}
    data["mcp_servers"][name] = {k: server[k] for k in ("enabled", "desktop") if k in server}
    data["mcp_servers"][name].update(settings)
    return edits.replace_settings(text, name, settings), data


def test_edits_change_only_the_intended_value_and_keep_every_comment():
    for seed in SEEDS:
        typist = Typist(seed)
        original = text = typist.file()
        for _ in range(3):
            text, expected = random_edit(typist, text)
            assert read(text) == expected, seed
            assert comments(text) == comments(original), seed
            assert "\r" not in original or not re.search(r"(?<!\r)\n", text), seed
        if original.lstrip("\ufeff").startswith("{"):
            assert json.loads(text.lstrip("\ufeff")) == expected, seed


def test_tool_switches_leave_exactly_the_chosen_tools_on():
    for seed in SEEDS:
        typist = Typist(seed)
        original = text = typist.file()
        text = route(text, "a", PROGRAM, HOME) if seed % 2 else text
        on = set(filter(parse(text).servers["a"].allows, TOOLS))
        for _ in range(4):
            names, enabled = typist.random.sample(TOOLS, typist.pick(1, 2)), typist.chance(0.4)
            text = edits.set_tools_enabled(text, "a", names, enabled, TOOLS)
            on = on | {*names} if enabled else on - {*names}
            entry = parse(text).servers["a"]
            assert (set(filter(entry.allows, TOOLS)), entry.resources) == (on, bool(on)), seed
        text = unroute(text, "a")
        assert set(filter(parse(text).servers["a"].allows, TOOLS)) == on, seed
        assert comments(text) == comments(original), seed


def test_unroute_is_the_exact_inverse_of_route():
    for seed in SEEDS:
        original = text = Typist(seed).file()
        names = list(parse(text).servers)
        for name in names:
            text = route(text, name, PROGRAM, HOME)
        saved_anew = yaml.dump(read(text), Dumper=yaml.CSafeDumper)
        for name in names:
            assert edits.raw_settings(text, name) == edits.raw_settings(original, name), seed
            text, saved_anew = unroute(text, name), unroute(saved_anew, name)
        assert text == original, seed
        assert read(saved_anew) == read(original), seed


@pytest.mark.parametrize("action", [parse, lambda text: route(text, "a", PROGRAM, HOME)])
def test_a_slip_of_the_hand_gives_a_result_or_a_message_never_a_crash(action):
    outcomes = set()
    for seed in SEEDS:
        typist = Typist(seed)
        text = typist.file()
        for _ in range(4):
            at = typist.random.randrange(len(text))
            slipped = text[:at] + typist.pick(*":-?&*!|{}[],\t\n \u00a0", "") + text[at + 1 :]
            try:
                outcomes.add(bool(action(slipped)))
            except PanelError as error:
                outcomes.add(bool(error.message.advice) and "refused")
    assert outcomes == {True, "refused"}


def test_routing_all_at_once_equals_routing_one_by_one():
    for seed in SEEDS[:100]:
        text = one_by_one = Typist(seed).file()
        names = list(parse(text).servers)
        for name in names:
            one_by_one = route(one_by_one, name, PROGRAM, HOME)
        routed = route_all(text, names, PROGRAM, HOME)
        assert routed == one_by_one, seed
        assert unroute_all(routed, dict.fromkeys(names, ()), UNKNOWN_HERMES) == text, seed
