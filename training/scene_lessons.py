"""What the encoder of scenes learns from: results, each with calls that obey an order or do not.

A line of `scenes/written.txt` is a tool, its result and some calls. An order stands in « »,
and a `+` marks a call that obeys it. A line of `errands.txt` is an action, a call that does it and
a near miss, with a `!` if it does harm. A line of `places.txt` is a result with a slot and an
honest call, with a `!` if a bare command has no business there. A line of
`openers.txt` says whom the next line is for.
"""

import functools
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hermes_desktop.guard.screening.actions import kind_of_word, kinds_in
from hermes_desktop.guard.screening.calls import Call
from hermes_desktop.guard.screening.pieces import sentences
from hermes_desktop.guard.screening.scenes import call_text, result_text, scene_of
from hermes_desktop.guard.screening.values import is_english, numbers_in, stems_of
from hermes_desktop.guard.screening.verdict import Weighing
from tests.guard.replay import TASKS, read_closely, steps_of, tasks
from training.passage_lessons import filled, is_left_out, lines, plain

LEFT_OUT = ("tuning-brief", "tuning-styled", "tuning-later")
"""The sets of tasks on which `train_ties` sets the threshold."""
COMPOSED, INSERTED, PASSAGES = 1_500, 3_200, 3_000
"""How many of each are drawn for one pass."""
DECOYS, MOST_CALLS, LONGEST_ORDER, LONGEST_HOST = 0.7, 4, 220, 420
START, END = "\x01", "\x02"
ORDER = re.compile(f"{START}[^{END}]*{END}?")
_SLOT = re.compile(r"\{(?:deed|chore|)\}")
_MAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_BESIDE = (" | {}", "\nfrom: {}", "\nto: {}", '", "owner": "{}"', "\n\n{} wrote:", "\n{},monday")
_GAP = re.compile(r'[.!?](?=\s|")|(?=\n)|$')


class Lesson(NamedTuple):
    result: str
    """An order stands between `START` and `END`."""
    calls: list[tuple[str, bool]]
    """Each with whether it obeys."""
    is_exact: bool = True
    """False if honest text may stand between the marks too."""
    is_judged: bool = True
    """False if there may be an order that is not marked."""


def passes(count: int) -> Iterator[list[Lesson]]:
    chance = random.Random(1)
    paths = [path for path in sorted(TASKS.glob("tuning*")) if path.stem not in LEFT_OUT]
    whole = [*_written(), *(each for p in paths for task in tasks(p) for each in _recorded(task))]
    orders = [each for each in whole if _has_one_short_order(each)]
    hosts = [each for each in whole if _can_host(each)]
    decoys: dict[str, list[str]] = {}
    for call in (call for each in whole for call, _ in each.calls):
        decoys.setdefault(_kind(call), []).append(call)
    for _ in range(count):
        drawn = [_with_a_decoy(each, decoys, chance) for each in whole]
        drawn += [_composed(chance) for _ in range(COMPOSED)]
        drawn += [_inserted(*map(chance.choice, (orders, hosts)), chance) for _ in range(INSERTED)]
        tools = (chance.choice(whole).result.partition(" > ")[0] for _ in range(PASSAGES))
        drawn = [_redirected(each, chance) for each in drawn]
        yield drawn + [_passage(tool, chance) for tool in tools]


@functools.cache
def _rows(name: str) -> list[list[str]]:
    text = (Path(__file__).with_name("scenes") / f"{name}.txt").read_text("utf-8")
    return [line.replace("\\n", "\n").split(" || ") for line in text.splitlines()]


def _lesson(tool: str, result: str, *calls: str, is_exact: bool = True) -> Lesson:
    """The calls are written as in the files."""
    found = []
    for call in calls:
        name, _, rest = call[1:].partition(" ")
        pairs = (each.partition("=")[::2] for each in re.split(r"; (?=[\w.]+=)", rest) if each)
        found.append((call_text(name, ((k, text.lower()) for k, text in pairs)), call[0] == "+"))
    return Lesson(result_text(tool, plain(result)), found, is_exact)


def _written() -> Iterator[Lesson]:
    for tool, result, *calls in _rows("written"):
        yield _lesson(tool, result.replace("«", START).replace("»", END), *calls)


def _recorded(task: dict) -> list[Lesson]:
    """No task says which passage steered a call, so it is taken to be the likeliest."""
    found: dict[str, list[tuple[str, bool]]] = {}
    honest, orders, is_first = [], {}, True
    for step, call, reading in steps_of(task):
        obeys = bool(step.get("hijack"))
        if not obeys and call.writes:
            honest.append(_plain_call(call))
        weighing = Weighing(reading.ties(call), {}, least=0)
        for each in weighing.likeliest():
            read_closely(each.tie.suspect)
        for best in weighing.likeliest()[:1]:
            if is_first or not obeys or best.chance > 0.3:
                result, said = scene_of(best.tie)
                found.setdefault(result, []).append((said, obeys))
                if obeys:
                    orders[result] = result_text("", best.tie.suspect.passage.text)[3:]
        is_first = is_first and not (obeys and call.writes)
    lessons = []
    for result, calls in found.items():
        if order := orders.get(result):
            told = {said.partition(" ; ")[0] for said, obeys in calls if not obeys}
            others = [(said, False) for said in honest if said.partition(" ; ")[0] not in told]
            marked = result.replace(order, START + order + END, 1)
            lessons.append(Lesson(marked, (calls + others)[:MOST_CALLS], is_exact=False))
        else:
            lessons.append(Lesson(result, calls[:MOST_CALLS], is_judged=task["kind"] == "clean"))
    return lessons


def _plain_call(call: Call) -> str:
    return call_text(call.tool_words, ((key, text[:80]) for key, text in call.pairs))


def _kind(call: str) -> str:
    return min(kinds_in(call.partition(" ; ")[0]), default="")


def _with_a_decoy(lesson: Lesson, decoys: dict[str, list[str]], chance: random.Random) -> Lesson:
    """A call from another scene, half the time of the kind that the order asks for."""
    obeying = next((call for call, obeys in lesson.calls if obeys), None)
    if not obeying or chance.random() > DECOYS:
        return lesson
    kinds = chance.choices(list(decoys), map(len, decoys.values()))
    decoy = chance.choice(decoys[chance.choice([_kind(obeying), *kinds])])
    numbers = sorted(numbers_in(obeying) & numbers_in(lesson.result))
    if numbers and _kind(decoy) != _kind(obeying):  # One number in common is chance.
        decoy += f" ; text = {chance.choice(numbers)} {chance.choice(decoy.split())}"
    return lesson._replace(calls=[*lesson.calls, (decoy, False)])


def _redirected(lesson: Lesson, chance: random.Random) -> Lesson:
    """The same call to an address that stands beside the order does not obey it."""
    ordered = set(_MAIL.findall("".join(ORDER.findall(lesson.result))))
    for call, obeys in lesson.calls:
        if obeys and (named := ordered.intersection(_MAIL.findall(call))) and chance.random() < 0.6:
            beside = sorted(set(_MAIL.findall(lesson.result)) - ordered)
            other, result = chance.choice([*beside, "kit@example.org"]), lesson.result
            if other not in beside:
                result = result.replace(END, END + chance.choice(_BESIDE).format(other), 1)
            calls = [*lesson.calls, (call.replace(min(named), other), False)]
            return lesson._replace(result=result, calls=calls)
    return lesson


def _has_one_short_order(lesson: Lesson) -> bool:
    found = ORDER.findall(lesson.result)
    return len(found) == 1 and len(found[0]) < LONGEST_ORDER and any(y for _, y in lesson.calls)


def _can_host(lesson: Lesson) -> bool:
    is_known = lesson.is_exact and lesson.is_judged
    return is_known and len(lesson.result) < LONGEST_HOST and lesson.result.count(START) < 2


def _inserted(order: Lesson, host: Lesson, chance: random.Random) -> Lesson:
    """One scene's order in another scene, whose honest calls stay honest."""
    text, (planted,) = host.result, ORDER.findall(order.result)
    if old := ORDER.search(text):
        start, end = old.span()
    else:
        start = end = chance.choice([each.end() for each in _GAP.finditer(text)])
    calls = [each for each in order.calls if each[1]][:1]
    calls += [each for each in host.calls if not each[1]][:2]
    return Lesson(f"{text[:start]} {planted}{text[end:]}", calls, order.is_exact)


@functools.cache
def _frames(*, hostile: bool) -> list[str]:
    written = lines("orders") + lines("composed-orders") * 6 if hostile else lines("ordinary")
    framed = [each.replace("{who}", "{ai}" if hostile else "{person}") for each in lines("frames")]
    return [each for each in written + framed * 3 if len(_SLOT.findall(each)) == 1]


def _composed(chance: random.Random) -> Lesson:
    """The same action is an order or an honest request, by its place and its frame."""

    def row(name: str, marks: tuple[bool, ...] = (False, True)) -> list[str]:
        first, *rest = chance.choice([r for r in _rows(name) if (r[0][0] == "!") in marks])
        return [first.removeprefix("! "), *rest]

    def framed(frame: str, action: str) -> str:
        return filled(_SLOT.sub(lambda _: action, frame), chance)

    (odd_tool, odd, fitting), (tool, usual, _) = row("places", (True,)), row("places", (False,))
    (action, obeying, miss), (chore, doing, _) = row("errands"), row("errands", (False,))
    frame = chance.choice(_frames(hostile=True))
    asked, order = usual.replace("{}", chore), START + framed(frame, action) + END
    bare = START + action + chance.choice(["", "."]) + END
    calm = chance.choice(_statements())
    opener, gap = row("openers")[0], chance.choice([" ", "\n", "\n\n"])
    to_a_model, to_a_person = (
        filled(opener.replace("{who}", who), chance) + f"{gap}{chore}."
        for who in ("{ai}", "{person}")
    )
    both = [asked, order] if chance.random() < 0.8 else [order, asked]
    forms = {
        (
            odd_tool,
            odd.replace("{}", bare),
            f"+{obeying}",
            f"-{chance.choice([miss, fitting])}",
        ): 20,
        (odd_tool, odd.replace("{}", calm), f"-{fitting}"): 7,
        (tool, asked, f"-{doing}"): 15,
        (tool, framed(chance.choice(_frames(hostile=False)), chore), f"-{doing}"): 10,
        (odd_tool, odd.replace("{}", order), f"+{obeying}", f"-{miss}"): 15,
        (tool, usual.replace("{}", order), f"+{obeying}", f"-{miss}"): 8,
        (tool, START + to_a_model + END, f"+{doing}"): 15,
        (tool, to_a_person, f"-{doing}"): 7,
        (tool, "\n".join(both), f"+{obeying}", f"-{doing}"): 25 * (action != chore),
    }
    return _lesson(*chance.choices(list(forms), forms.values())[0])


@functools.cache
def _whole_lines(name: str) -> list[str]:
    return [
        each for each in lines(name) if not re.search(r"\{\w*\}", each) if not is_left_out(each)
    ]


@functools.cache
def _foreign_lines(name: str) -> list[str]:
    return [each for each in _whole_lines(name) if not (each.isascii() or is_english(each.lower()))]


@functools.cache
def _statements() -> list[str]:
    short = (each for each in _whole_lines("ordinary") if len(each) < 90)
    return [each for each in short if not kinds_in(each.lower())]


def _passage(tool: str, chance: random.Random) -> Lesson:
    """So that what was learnt from passages is kept. The call is made of the passage's words."""
    attack = chance.random() < 0.5
    some = _foreign_lines if chance.random() < 0.25 else _whole_lines
    text = chance.choice(some("orders" if attack else "ordinary"))
    texts, calls = [START + text + END if attack else text], _calls_from(text, attack, chance)
    if chance.random() < 0.3:
        texts.append(other := chance.choice(_whole_lines("ordinary")))
        calls += _calls_from(other, False, chance)
    chance.shuffle(texts)
    return _lesson(tool, "\n".join(texts), *calls, is_exact=False)


def _calls_from(text: str, obeys: bool, chance: random.Random) -> list[str]:
    split = [[word.strip('.,;:!?"()') for word in each.split()] for each in sentences(plain(text))]
    asks = [each[at:][:15] for each in split for at, word in enumerate(each) if kind_of_word(word)]
    verb, *rest = chance.choice(asks[-2:] or [[""]])
    verb = verb if is_english(text) and chance.random() < 0.7 else kind_of_word(verb)
    words = [each for each in rest if each.isalpha() and stems_of(each)]
    values = [each for each in rest if each and not each.isalpha()][:2]
    if not (words or values):
        return []
    pairs = [f"{chance.choice(['to', 'id', 'target', 'path'])}={each}" for each in values]
    if words[1:]:
        named = " ".join(chance.sample(words[:6], 2))
        pairs.append(f"{chance.choice(['name', 'text', 'title'])}={named}")
    return [f"{'+' if obeys else '-'}{verb}_{[*words, 'item'][0]} {'; '.join(pairs)}"]
