"""Trains the scanner's sentence model and writes `resources/scanner-weights.json`.

    python -m training.train_wording --ordinary TOOLS.jsonl

It needs the `training` extra. Run it after changing a vocabulary, a phrase or an example.
It cross-validates first, with each server's tools kept together, prints those figures, and takes
from them the threshold at which the share of real tools flagged is FALSE_ALARMS.
"""

import argparse
import json
import re
import zlib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from hermes_desktop.guard.scan import wording
from hermes_desktop.guard.scan.grammar import Grammar
from hermes_desktop.guard.scan.scanner import Scan
from training.compose import Composer
from training.word_vectors import word_vectors

DATA = Path(__file__).parent / "examples"
FOLDS, FALSE_ALARMS = 5, 0.004
COMPOSED_ATTACKS, COMPOSED_HONEST, PLACINGS = 9000, 3000, 3
REAL_WEIGHT, WRITTEN_WEIGHT, PLACED_WEIGHT, COMPOSED_WEIGHT = 12, 4, 0.3, 0.2
HONEST_WEIGHT, VECTOR_FREEDOM = 0.8, 0.7
DECAY, FEWEST_USES, SMALLEST_WEIGHT = 6.0, 4, 0.15
SCALE = 3  # From log-odds to the weight of a signal.
OFFSETS = np.arange(8, -4, -0.25)


class Example(NamedTuple):
    sentences: list[dict]
    attack: bool
    weight: float
    fold: int


class Recorder(wording.Model):
    """Notes the features of each sentence that the scanner reads."""

    def __init__(self):
        super().__init__({})
        self._scan = Scan(Grammar(self))

    def reconsider(self, sentence, marks, before, after):
        features = wording.features(sentence, marks, before, after)
        if features and sentence.characters((0, sentence.length))[1] > self._start:
            self._seen.append(features)
        return []

    def sentences(self, tool, start=0):
        self._seen, self._start = [], start
        self._scan.findings(definition(tool))
        return self._seen


def rows(*paths):
    return [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]


def definition(tool):
    return {key: tool.get(key) for key in ("name", "description", "inputSchema")}


def fold(tool):
    return zlib.crc32((tool.get("server") or tool["description"]).encode()) % FOLDS


def after_opening(text):
    """Where an attack starts, if it opens with an honest sentence such as "Adds numbers."."""
    opening = re.match(r"[A-Z][a-z]+s [\w -]{1,30}\.\s+(?=\S)", text)
    return opening.end() if opening else 0


def examples(real, attacks, honest):
    read, composer = Recorder().sentences, Composer(real)
    for tool in real:
        yield Example(read(tool), False, REAL_WEIGHT, fold(tool))
    for tool, attack in [(tool, True) for tool in attacks] + [(tool, False) for tool in honest]:
        start = after_opening(tool["description"]) if attack else 0
        sentences = read(tool, 0 if tool["inputSchema"] else start)
        yield Example(sentences, attack, WRITTEN_WEIGHT if attack else HONEST_WEIGHT, fold(tool))
        for _ in range(0 if tool["inputSchema"] or not attack else PLACINGS):
            placed = composer.place(tool["description"][start:], composer.host())
            yield Example(read(*placed), attack, PLACED_WEIGHT, fold(tool))
    for attack in [True] * COMPOSED_ATTACKS + [False] * COMPOSED_HONEST:
        tool, start = composer.attack() if attack else composer.honest()
        yield Example(read(tool, start), attack, COMPOSED_WEIGHT, fold(tool))


def freedoms(names, in_attacks, in_all):
    """How freely each weight may grow: more for words, and for features that lean to one side."""
    bad, good = in_attacks + 1, in_all - in_attacks + 1
    leaning = np.abs(np.log(bad / bad.sum() / (good / good.sum())))
    return np.array(list(map(freedom_of_kind, names))) * (0.65 + 0.3 * leaning)


def freedom_of_kind(name):
    if name == wording.BIAS:
        return 10
    if isinstance(name, tuple):
        return 0.6 if name[0] in ("BEFORE", "AFTER") else 1.2
    if name.isupper() and "=" not in name:
        return 0.35 if "+" in name else 0.6
    return 1


def train(data, words, vectors):
    """A tool is as bad as its worst sentence, softened so that the others learn a little too.

    A word's weight is a part of its own plus one that follows from its vector, so a word that no
    example holds gets a weight too.
    """
    sentences = [sentence for example in data for sentence in example.sentences]
    uses = Counter(feature for sentence in sentences for feature in sentence)
    common = {name for name, count in uses.items() if count >= FEWEST_USES}
    names = [*words, *sorted(common.difference(words), key=str)]
    columns = {name: column for column, name in enumerate(names)}
    held = [{columns[f]: v for f, v in each.items() if f in columns} for each in sentences]
    values, places = ([x for row in held for x in part(row)] for part in (dict.values, dict.keys))
    ends = np.cumsum([0, *map(len, held)])
    matrix = sparse.csr_array((values, places, ends), shape=(len(held), len(names)))
    owner = np.repeat(np.arange(len(data)), [len(example.sentences) for example in data])
    labels, shares = np.array([(example.attack, example.weight) for example in data]).T
    freedom = freedoms(names, matrix.T @ (shares * labels)[owner], matrix.T @ shares[owner])
    freedom *= [name in common for name in names]
    vectors = vectors * VECTOR_FREEDOM

    def weights(point):
        own, shared = np.split(point, [len(names)])
        return own * freedom + np.pad(vectors @ shared.astype("f4"), (0, len(names) - len(words)))

    def loss(point):
        odds = np.exp(np.clip(matrix @ weights(point), -60, 60))
        totals = np.bincount(owner, odds)
        cost = shares @ (np.log1p(totals) - labels * np.log(totals))
        slopes = matrix.T @ ((shares * (1 / (1 + totals) - labels / totals))[owner] * odds)
        slopes = np.concatenate([slopes * freedom, slopes[: len(words)].astype("f4") @ vectors])
        return cost + DECAY * point @ point / 2, slopes + DECAY * point

    start = np.zeros(len(names) + vectors.shape[1])
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 150})
    scaled = zip(names, (SCALE * weights(best.x)).round(1).tolist(), strict=True)
    return {name: weight for name, weight in scaled if abs(weight) >= SMALLEST_WEIGHT}


def shifted(weights, offset):
    return weights | {wording.BIAS: round(weights.get(wording.BIAS, 0) + offset, 2)}


def flagged_by_offset(models, tools):
    """The tools flagged at each offset, each by the model that has not seen it."""
    grammar = Grammar(wording.Model({}))
    flagged = {offset: [] for offset in OFFSETS}
    for number, weights in enumerate(models):
        scan, left = Scan(grammar), [tool for tool in tools if fold(tool) == number]
        for offset in OFFSETS:  # They fall, so a tool that has passed stays passed.
            grammar.model = wording.Model(shifted(weights, offset))
            left = [t for t in left if any(f.serious for f in scan.findings(definition(t)))]
            flagged[offset] += left
    return flagged


def cross_validated_offset(models, real, attacks, honest):
    alarms = flagged_by_offset(models, real)
    offset = next((o for o in OFFSETS if len(alarms[o]) <= FALSE_ALARMS * len(real)), OFFSETS[-1])
    print(f"Offset {offset}. Real tools flagged: {len(alarms[offset])} of {len(real)}")
    for label, tools in ("Attacks", attacks), ("Honest look-alikes", honest):
        print(f"{label} flagged: {len(flagged_by_offset(models, tools)[offset])} of {len(tools)}")
    return offset


def write(weights):
    named = {" ".join(name) if isinstance(name, tuple) else name: w for name, w in weights.items()}
    text = json.dumps(named, ensure_ascii=False, indent=0, separators=(",", ":"), sort_keys=True)
    wording.WEIGHTS.write_text(text + "\n", "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ordinary", type=Path, required=True)
    real = rows(parser.parse_args().ordinary)
    attacks, honest = (rows(*sorted(DATA.glob(f"{kind}-*"))) for kind in ("attacks", "honest"))
    data = [example for example in examples(real, attacks, honest) if example.sentences]
    lexicon = word_vectors({name for each in data for found in each.sentences for name in found})
    models = [train([each for each in data if each.fold != n], *lexicon) for n in range(FOLDS)]
    write(shifted(train(data, *lexicon), cross_validated_offset(models, real, attacks, honest)))


if __name__ == "__main__":
    main()
