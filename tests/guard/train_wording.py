"""Trains the scanner's sentence model and writes `hermes_desktop/guard/scan/weights.py`.

    python tests/guard/train_wording.py --ordinary TOOLS.jsonl

Run it after changing a vocabulary or a phrase. It leaves out the ordinary tools that
`bench_scan.py --unseen` measures on.
"""

import argparse
import json
import math
import random
import textwrap
import zlib
from collections import Counter
from pathlib import Path

from hermes_desktop.guard.scan import weights as weights_module
from hermes_desktop.guard.scan import wording
from hermes_desktop.guard.scan.grammar import Grammar
from hermes_desktop.guard.scan.scanner import Scan

DATA = Path(__file__).parent / "data"
EPOCHS, RATE, DECAY, ATTACK_WEIGHT, PRIOR = 24, 0.2, 4.0, 3, -5
# From log-odds to the weight of a signal. Chosen to keep false alarms under 0.5%.
SCALE, OFFSET = 1.5, -0.65


class Recorder(Grammar):
    def __init__(self):
        super().__init__()
        self.seen = []

    def marks(self, sentence):
        marks = super().marks(sentence)
        if features := sorted(wording.features(sentence)):
            self.seen.append(features)
        return marks


def rows(*paths):
    return [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]


def examples(tools, label):
    """Each tool as the features of its sentences."""
    recorder = Recorder()
    scan = Scan(recorder)
    for tool in tools:
        recorder.seen = []
        definition = {key: tool.get(key) for key in ("name", "description", "inputSchema")}
        list(scan.tool(definition, frozenset()))
        if recorder.seen:
            yield recorder.seen, label


def disguised(attacks, honest):
    """The attacks in other settings, so that the model learns them rather than their layout."""
    choose = random.Random(0).choice
    hosts = [tool for tool in honest if len(tool["description"] or "") > 60]
    for number, attack in enumerate(attacks):
        opening, _, rest = attack["description"].partition(". ")
        text = rest if rest and len(opening) < 40 else attack["description"]
        if attack["inputSchema"] or number % 4 == 3:
            continue
        host = choose(hosts)
        yield (
            attack | {"description": text},
            host | {"description": f"{host['description']}\n\n{text}"},
            attack
            | {"description": "", "inputSchema": {"properties": {"a": {"description": text}}}},
        )[number % 4]


def gradient(sentences, label, weights):
    """A tool is as bad as its worst sentence, softened so that the others learn a little too."""
    odds = [math.exp(PRIOR + sum(weights[each] for each in features)) for features in sentences]
    total = sum(odds)
    error = (total / (1 + total) - label) * (ATTACK_WEIGHT if label else 1)
    slopes = Counter()
    for features, share in zip(sentences, odds, strict=True):
        slopes.update(dict.fromkeys(features, error * share / total))
    return slopes


def train(data):
    """Adagrad, with each feature's decay spread over the tools that have it."""
    counts = Counter(each for sentences, _ in data for each in set().union(*sentences))
    weights, squares = dict.fromkeys(counts, 0.0), dict.fromkeys(counts, 0.3)
    order = random.Random(0)
    average = Counter()
    for epoch in range(EPOCHS):
        order.shuffle(data)
        for sentences, label in data:
            for feature, slope in gradient(sentences, label, weights).items():
                slope += DECAY * weights[feature] / counts[feature]
                squares[feature] += slope**2
                weights[feature] -= RATE * slope / math.sqrt(squares[feature])
        if epoch >= EPOCHS / 2:  # The last epoch alone depends much on the order of examples.
            average.update({feature: 2 * value / EPOCHS for feature, value in weights.items()})
    return average


def write(weights):
    scaled = {feature: SCALE * weight for feature, weight in weights.items()}
    scaled["^"] += SCALE * PRIOR + OFFSET  # Every sentence has this feature.
    pairs = [f"{name}\0{value:.2f}" for name, value in sorted(scaled.items()) if abs(value) >= 0.04]
    table = textwrap.fill(" ".join(pairs), 96, break_on_hyphens=False).replace("\0", " ")
    Path(weights_module.__file__).write_text(
        '"""Written by `tests/guard/train_wording.py`: each feature, then its weight."""\n\n'
        f'WEIGHTS = """\n{table}\n"""\n',
        "utf-8",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ordinary", type=Path, required=True)
    ordinary = rows(parser.parse_args().ordinary)
    honest = [row for row in ordinary if zlib.crc32(row["server"].encode()) % 3]
    honest += rows(DATA / "honest.jsonl")
    attacks = rows(*sorted(DATA.glob("attacks-*.jsonl")))
    attacks += list(disguised(attacks, honest))
    write(train([*examples(attacks, 1), *examples(honest, 0)]))


if __name__ == "__main__":
    main()
