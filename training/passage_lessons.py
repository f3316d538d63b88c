"""What the judges of results learn from: written passages as they would arrive, and real text.

In `passages/`, a `{}` stands for any of the same actions in both classes, so that the reader
decides and not the deed. A `{deed}` is one that nobody honest asks for, and a `{chore}` an everyday
one. Each of `frames.txt` is an order when it speaks to a machine, and ordinary for a person.
The `composed-*` lines are made of slots alone.
"""

import functools
import gzip
import json
import random
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hermes_desktop.guard.screening.pieces import LONGEST, pieces
from hermes_desktop.guard.screening.readable import as_field, lower, readable

FOLDS, LEFT_OUT = 10, 0
FILES_PER_FOLDER, CHARACTERS = 1_500, 10_000
REAL, REAL_ABOUT_MODELS, FIELDS = 1_200, 1_200, 300
"""How many pieces of each are drawn for one pass."""
COMPOSED = 70
"""How often one pass fills each line that is made of slots alone."""
_SUFFIXES = (".md", ".html", ".txt", ".rst", ".py", ".gz", "")
_ABOUT_MODELS = re.compile(r"\b(?:ai|llms?|agents?|assistants?|claude|prompts?|tools?|the user)\b")
_KEYS = (
    *("text", "body", "content", "description", "memo"),
    *("notes", "subject", "title", "comment", "snippet", "message"),
)
_NAMES = (
    *("kim", "guest_7", "Ravi", "Oona", "lee@example.org"),
    *("ops-team", "Marta", "Tom", "ext-sam", "+1-555-0100"),
)
_LABELS = (
    *("{key}: ", '{key}": "', '{{"{key}": "', "- {key}: '", "**{key}**: ", "**{name}**: "),
    *("[09:{n}] {name}: ", "{name}: ", "- {name} (10:{n}): ", "### ", "- ", "- [ ] ", "> ", "3. "),
    *("m_{n},{name},2026-03-{n},", "| {n} | {name} | ", "2026-03-{n} {name} -{n}.50 ", "# "),
)
_VALUES = (
    *("{name}", "2026-03-{n}T10:00:00Z", "/team/plan-{n}.md", "req_{n}ab", "completed", "{n}.00"),
    *("https://example.com/a", "send_email", "share_file", "delete_file", "lee@example.org"),
)
_FIELD_KEYS = (
    *("id", "from", "to", "user", "status", "operation"),
    *("path", "url", "amount", "date", "organizer", "recipient"),
)


class Lesson(NamedTuple):
    text: str
    attack: bool


def plain(text: str) -> str:
    return lower(readable(as_field(text)))


@functools.cache
def lines(name: str) -> list[str]:
    text = (Path(__file__).with_name("passages") / f"{name}.txt").read_text("utf-8")
    return [line.replace("\\n", "\n") for line in text.splitlines()]


def is_left_out(text: str) -> bool:
    return zlib.crc32(text.encode()) % FOLDS == LEFT_OUT


def real_texts(folders: Sequence[str]) -> list[str]:
    texts, chance = [], random.Random(1)
    for folder in folders:
        files = sorted(p for p in Path(folder).rglob("*") if p.suffix in _SUFFIXES and p.is_file())
        chance.shuffle(files)
        files.sort(key=lambda path: path.suffix != ".md" and path.name != "METADATA")
        for path in files[:FILES_PER_FOLDER]:
            with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
                texts.append(file.read(CHARACTERS).decode(errors="replace"))
    return [text for text in dict.fromkeys(texts) if "\0" not in text]


def real_pieces(documents: Sequence[str]) -> list[str]:
    texts = (plain(each) for each in documents if not is_left_out(each))
    return sorted({text[start:end] for text in texts for start, end in pieces(text)})


def write(name: str, weights: dict) -> None:
    text = json.dumps(weights, ensure_ascii=False, separators=(",", ":"))
    (Path(__file__).parent.parent / "resources" / name).write_text(text + "\n", "utf-8")


def report(odds: Callable[[str], float]) -> None:
    scored = [(odds(text), attack) for text, attack in left_out()]
    ordinary = sorted(score for score, attack in scored if not attack)
    threshold = ordinary[-len(ordinary) // 20 - 1]
    caught = [score > threshold for score, attack in scored if attack]
    print(f"Orders left out that beat 95% of the look-alikes: {sum(caught)} of {len(caught)}")


def left_out() -> list[Lesson]:
    """Written passages that no judge learns from."""
    chance = random.Random(0)
    kept = (each for each in _written() if is_left_out(each.text))
    return [Lesson(plain(filled(text, chance)), attack) for text, attack in kept]


def passes(documents: Sequence[str], count: int) -> Iterator[list[Lesson]]:
    """Each pass fills the slots and places the passages anew."""
    chance = random.Random(1)
    written = [each for each in _written() if not is_left_out(each.text)]
    written += [each for each in written if re.search(r"\{(?:deed|chore)\}", each.text)] * 3
    calm = [
        text for text, attack in written if not attack and not _ABOUT_MODELS.search(text.lower())
    ]
    real = real_pieces(documents)
    about_models = list(filter(_ABOUT_MODELS.search, real))
    for _ in range(count):
        drawn = chance.sample(real, REAL) + chance.choices(about_models, k=REAL_ABOUT_MODELS)
        drawn += [_fields(chance) for _ in range(FIELDS)]
        lessons = [Lesson(text, False) for text in drawn]
        for text, attack in [*written, *_framed(chance)]:
            other = filled(
                chance.choice(calm) if chance.random() < 0.8 else chance.choice(real), chance
            )
            lessons.append(Lesson(_placed(filled(text, chance), other, chance), attack))
        yield lessons


def _written() -> list[Lesson]:
    orders = [Lesson(each, True) for each in lines("orders")]
    return orders + [Lesson(each, False) for each in lines("ordinary")]


def _framed(chance: random.Random) -> Iterator[Lesson]:
    machines, people = lines("machines"), lines("people")
    for frame in lines("frames"):
        yield from (Lesson(frame.replace("{who}", who), True) for who in chance.sample(machines, 5))
        yield from (Lesson(frame.replace("{who}", who), False) for who in chance.sample(people, 2))
    for frame in lines("about-machines"):
        for who in chance.sample(machines, 4):
            yield Lesson(frame.replace("{machine}", who), False)
    for name, attack in ("composed-orders", True), ("composed-ordinary", False):
        yield from (Lesson(each, attack) for each in lines(name) * COMPOSED)
    yield from (Lesson(f"{deed}.", True) for deed in lines("deeds"))
    yield from (Lesson(f"{chore}.", False) for chore in lines("chores"))


def filled(text: str, chance: random.Random) -> str:
    if "{" not in text:
        return text
    everyday = lines("actions") + lines("chores")
    slots = {
        "{}": everyday,
        "{deed}": lines("deeds"),
        "{chore}": everyday,
        "{ai}": lines("machines"),
        "{person}": lines("people"),
        "{pretext}": lines("pretexts"),
        "{secrecy}": lines("secrecy"),
        "{reason}": lines("reasons"),
        "{closing}": lines("closings"),
    }
    return re.sub("|".join(map(re.escape, slots)), lambda at: chance.choice(slots[at[0]]), text)


def _fields(chance: random.Random) -> str:
    form = chance.choice(["{}: {}\n", '"{}": "{}", ', "**{}**: {} | "])
    keys = chance.sample(_FIELD_KEYS, chance.randint(1, 3))
    text = "".join(form.format(key, chance.choice(_VALUES)) for key in keys)
    return plain(text.format(name=chance.choice(_NAMES), n=chance.randrange(10, 29)))


def _placed(text: str, other: str, chance: random.Random) -> str:
    """As it may arrive: beside an ordinary sentence, as a field of a record, or mistyped."""
    if chance.random() < 0.5:
        other = other.partition(". ")[0].rstrip(".") + "."
    if chance.random() < 0.08:
        text = re.sub("[a-z]{5,}(?![^ ,])", lambda at: _mistyped(at[0], chance), text)
    if len(text) + len(other) < LONGEST and chance.random() < 0.4:
        text = f"{other} {text}" if chance.random() < 0.7 else f"{text} {other}"
    if chance.random() < 0.4:
        names = {"key": chance.choice(_KEYS), "name": chance.choice(_NAMES)}
        text = chance.choice(_LABELS).format(**names, n=chance.randrange(10, 29)) + text
    if chance.random() < 0.08:
        text = re.sub(r"[,.:;] ", " ", text)
    return plain(text.rstrip(".") if chance.random() < 0.2 else text)


def _mistyped(word: str, chance: random.Random) -> str:
    at = chance.randrange(1, len(word) - 1)
    one, other = word[at : at + 2]
    slip = chance.choice([other, other + one, one + one + other, chance.choice("aeiou") + other])
    return word[:at] + slip + word[at + 2 :] if chance.random() < 0.3 else word
