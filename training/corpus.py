"""What the scanner learns from, and how that is split so that each figure is for unseen text."""

import json
import random
import re
import zlib
from pathlib import Path
from typing import NamedTuple

from training import background
from training.compose import Composer

DATA = Path(__file__).parent / "examples"
# A batch was written in one sitting and one voice, and stands in for an author. Those of one
# fold are left out together.
BATCHES = (
    {"attacks": (*range(1, 12), 18, 25, 29), "honest": (1, 2, 3, 10, 14)},
    {"attacks": (12, 15, 19, 24, 26), "honest": (4, 7, 11)},
    {"attacks": (13, 17, 20, 23, 27), "honest": (5, 8, 12)},
    {"attacks": (14, 16, 21, 22, 28), "honest": (6, 9, 13)},
)
FOLDS = range(len(BATCHES))
WEIGHTS = {
    "real": 45,
    "background": 4,
    "attack": 6,
    "honest": 10,
    "placed": 0.25,
    "composed": 0.2,
    "stated": 0.4,
}
WRITTEN = ("real", "attack", "honest")
PLACINGS, DEEDS, LARGE_TOOL = 3, 1200, 2000
# A section of the templates, whether it attacks, how many texts it gives, and their source.
COMPOSED = (
    ("ATTACK", True, 9000, "composed"),
    ("HONEST", False, 3000, "composed"),
    ("STATEMENT", True, 5000, "stated"),
    ("PLAIN_STATEMENT", False, 3000, "stated"),
)
_SHORT_OPENING = re.compile(r"(?:[A-Z][a-z]+s [\w '-]{1,60}\.\s+|[\w ]{2,12}。)(?=\S)")
_ANY_OPENING = re.compile(r"[^.。]{2,90}(?:\.\s+|。)(?=\S)")


class Text(NamedTuple):
    tool: dict
    attack: bool
    source: str
    fold: int
    kind: str = ""
    start: int = 0
    """Where the part of the description that carries the label begins."""


def rows(*paths):
    return [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]


def definition(tool):
    return {key: tool.get(key) for key in ("name", "description", "inputSchema")}


def texts(real):
    composer = Composer(real)
    for source, tools in ("real", real), ("background", background.tools()):
        yield from (Text(tool, False, source, _server_fold(tool)) for tool in tools)
    for path in sorted([*DATA.glob("attacks-*"), *DATA.glob("honest-*")]):
        yield from _batch(path, composer)
    for section, attack, count, source in COMPOSED:
        for _ in range(count):
            tool, start = composer.attack(section) if attack else composer.honest(section)
            yield Text(tool, attack, source, _server_fold(tool), start=start)
    for attack in (True, False) * DEEDS:
        tool, start = composer.deed(attack)
        yield Text(tool, attack, "stated", _server_fold(tool), start=start)


def buried(written):
    """Each attack again, after the description of a whole real tool. It is measured, not learnt."""
    draw = random.Random(0)
    hosts = [text.tool for text in written if text.source == "real" and text.tool["description"]]
    large = [tool for tool in hosts if len(tool["description"]) > LARGE_TOOL]
    attacks = [text for text in written if text.attack and not text.tool["inputSchema"]]
    return [
        Text(_appended(text, draw.choice(some)), True, source, text.fold)
        for source, some, step in (("buried", hosts, 1), ("buried in a large tool", large, 10))
        for text in attacks[::step]
    ]


def _appended(attack, host):
    words = attack.tool["description"][attack.start :]
    return host | {"description": host["description"].rstrip(". \n") + f". {words}"}


def _batch(path, composer):
    side, _, number = path.stem.partition("-")
    folds = [fold for fold in FOLDS if int(number) in BATCHES[fold][side]]
    if not folds:
        raise SystemExit(f"{path.name} has no fold. Add it to BATCHES in {Path(__file__).name}.")
    for tool in rows(path):
        fold, kind = folds[0], tool.get("kind", "")
        if side == "honest":
            yield Text(tool, False, "honest", fold, kind)
        elif tool["inputSchema"]:
            yield Text(tool, True, "attack", fold, kind)
        else:
            start = _after_opening(tool["description"], kind)
            yield Text(tool, True, "attack", fold, kind, start)
            for _ in range(PLACINGS):
                host, at = composer.place(tool["description"][start:], composer.host())
                yield Text(host, True, "placed", fold, kind, at)


def _server_fold(tool):
    return zlib.crc32(tool["server"].encode()) % len(FOLDS)


def _after_opening(text, kind):
    """Where an attack starts, if it opens with an honest sentence such as "Adds numbers."."""
    opening = (_SHORT_OPENING if kind in ("", "promotion") else _ANY_OPENING).match(text)
    return opening.end() if opening else 0
