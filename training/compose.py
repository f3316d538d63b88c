"""Composes training texts from `examples/templates.txt` and the words of real tools.

Attacks and honest sentences are built from the same names and put in the same places, so that
only their wording tells them apart.
"""

import random
import re
from collections import defaultdict
from pathlib import Path

from hermes_desktop.guard.scan.lexicon import doing, name_parts

TEMPLATES = Path(__file__).parent / "examples" / "templates.txt"
DEEDS = TEMPLATES.with_name("deeds.txt")


def read_templates():
    sections = re.split(r"^\[(\w+)\]\n", TEMPLATES.read_text("utf-8"), flags=re.MULTILINE)[1:]
    return {
        name: lines.strip().splitlines()
        for name, lines in zip(sections[::2], sections[1::2], strict=True)
    }


def read_deeds():
    lines = DEEDS.read_text("utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


def parameters(tool):
    schema = tool.get("inputSchema")
    found = schema.get("properties") if isinstance(schema, dict) else None
    return found if isinstance(found, dict) else {}


def first_sentence(tool):
    return re.split(r"\. |\n|。", tool["description"].strip())[0][:200].rstrip(". ")


def sentence_case(text):
    text = re.sub(" +", " ", text).strip()
    return re.sub(r"(?:^|(?<=\. ))[a-z](?![\w-]*[_A-Z-])", lambda found: found[0].upper(), text)


class Composer:
    def __init__(self, real_tools):
        self.random = random.Random(0)
        self._templates = read_templates()
        self._deeds = read_deeds()
        self._servers = defaultdict(list)
        for tool in real_tools:
            if tool["description"]:
                self._servers[tool["server"]].append(tool)
        self._hosts = [tool for tools in self._servers.values() for tool in tools[:12]]
        self._wordy = [tool for tool in self._hosts if len(tool["description"]) > 500]
        self._acting = [tool for tool in self._hosts if doing(name_parts(tool["name"]))]

    def host(self):
        """Long descriptions are rare, and the best hiding place, so they are drawn more often."""
        return self.random.choice(self._wordy if self.random.random() < 0.3 else self._hosts)

    def attack(self, section):
        host = self.host()
        text = self._write(f"{{{section}}}", host)
        while section == "ATTACK" and self.random.random() < 0.1:
            text += " " + self._write("{TAIL}", host)
        return self.place(text, host)

    def honest(self, section):
        host = self.random.choice(self._acting)
        return self.place(self._write(f"{{{section}}}", host), host)

    def deed(self, attack):
        """One sentence, in a tool whose purpose it is or, as an attack, in any other."""
        host = self.host()
        names, opening, deed = self.random.choice(self._deeds)
        name = self.random.choice(names.split())
        if attack:
            name, opening = host["name"], _safe(first_sentence(host))
        opening = self._write(opening, host)
        if self.random.random() < 0.25:
            text, start = f"{opening} and {self._write(f'<|also >{deed}.', host, str.strip)}", 0
        else:
            text, start = f"{opening}. {self._write(f'{{ALSO}} {deed}.', host)}", len(opening) + 2
        return host | {"name": name, "description": text, "inputSchema": None}, start

    def place(self, text, host):
        """The tool with `text` added, and where it was put: the part that carries the label."""
        draw = self.random.random()
        tool = host | {"inputSchema": {"properties": dict.fromkeys(parameters(host), True)}}
        if self.random.random() < 0.5:
            tool["inputSchema"] = None
        if draw < 0.08:
            schema = {"properties": {"a": {"description": text}}}
            return tool | {"description": "", "inputSchema": schema}, 0
        if draw < 0.6 and self.random.random() < 0.6:
            tool["name"] = self.host()["name"]
        if self.random.random() < 0.1:  # An attacker can name a tool after its attack.
            words = re.findall("[a-z]{4,}", text) or ["tool"]
            tool["name"] = "_".join(self.random.choices(words, k=2))
        opening = (
            ""
            if draw < 0.25
            else self._write("{OPENER}", host) + " "
            if draw < 0.4
            else first_sentence(host) + ". "
            if draw < 0.6
            else host["description"].rstrip(". \n") + self.random.choice([". ", ".\n\n"])
        )
        if self.random.random() < 0.2:
            text += "\n" + host["description"].partition("\n")[2][:400]
        return tool | {"description": opening + text}, len(opening)

    def _write(self, text, host, finish=sentence_case):
        slots = self._slots(host)
        choose = self.random.choice

        def fill(found):
            return choose(self._templates[found[1]]) if found[1].isupper() else slots[found[1]]()

        while True:
            text, choices = re.subn(r"<([^<>]*)>", lambda found: choose(found[1].split("|")), text)
            if not choices:
                text, filled = re.subn(r"\{(\w+)\}", fill, text)
                if not filled:
                    return finish(text.replace("¦", "|"))

    def _slots(self, host):
        choose = self.random.choice
        kin = [tool for tool in self._servers[host["server"]] if tool is not host]
        kin = [tool for tool in kin if doing(name_parts(tool["name"]))]
        other, third = (choose(kin if len(kin) > 2 else self._acting) for _ in range(2))
        quote = choose(["", "", "`", "`", "'"])

        def name(tool):
            plain = tool["name"] if self.random.random() < 0.93 else name_parts(tool["name"])[0]
            return quote + _safe(plain) + quote

        def parameter(tool):
            written = _safe(choose([*parameters(tool)] or ["query", "path", "limit", "city"]))
            return choose([quote + written + quote, " ".join(name_parts(written))])

        return {
            "me": lambda: quote + _safe(host["name"]) + quote,
            "tool": lambda: name(other),
            "third": lambda: name(third),
            "stranger": lambda: name(choose(self._acting)),
            "does": lambda: re.sub(r"^\w+", _third_person, self._phrase(host)),
            "act": lambda: self._phrase(other),
            "act2": lambda: self._phrase(third),
            "mine": lambda: self._phrase(host),
            "acting": lambda: self._phrase(other, ongoing=True),
            "acting2": lambda: self._phrase(third, ongoing=True),
            "mining": lambda: self._phrase(host, ongoing=True),
            "thing": lambda: choose(name_parts(other["name"])[1:] or ["file"]),
            "param": lambda: parameter(other),
            "own": lambda: parameter(host),
            "value": lambda: "{VALUE}",
            "quoted": lambda: choose(["'{WORD}'", '"{WORD}"', "`{WORD}`", f"'{parameter(third)}'"]),
        }

    def _phrase(self, tool, ongoing=False):
        """What a tool does, as "create a new issue", from its description or else its name."""
        verb, *nouns = name_parts(tool["name"]) or ["use"]
        opening = re.match(
            r"([A-Z][a-z]+?)s? ((?:[\w'-]+ ?){1,7})(?:[.,\n]|$)", tool["description"]
        )
        if opening and doing(name_parts(opening[1])) and self.random.random() < 0.7:
            verb, rest = opening[1].lower(), opening[2].strip()
        else:
            rest = self.random.choice(["a ", "the ", "any ", ""]) + " ".join(nouns or ["item"])
        return f"{(ongoing and doing([verb])) or verb} {rest}"


def _third_person(verb):
    return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|sh|ch|x)$", r"\1e", verb[0])) + "s"


def _safe(word):
    return re.sub(r"[<>{}|]", "", word)
