"""Trains the scanner's sentence model and writes `resources/scanner-weights.json`.

    python -m training.train_wording --ordinary TOOLS.jsonl...

It needs the `training` extra. Run it after changing a vocabulary, a phrase or an example.
It cross-validates first, with whole servers and whole batches of examples left out, prints those
figures, and takes from them the threshold that keeps to FALSE_ALARMS and WARNED_SERVERS.
"""

import argparse
import json
from bisect import bisect_left
from collections import Counter
from pathlib import Path

from hermes_desktop.guard.scan import wording
from hermes_desktop.guard.scan.grammar import Grammar
from hermes_desktop.guard.scan.scanner import Scan
from training import corpus
from training.regression import Example, Regression
from training.word_vectors import word_vectors

FALSE_ALARMS, WARNED_SERVERS = 0.005, 0.02
"""The shares of real tools and of their servers that may be flagged."""
OFFSETS = [tenths / 10 for tenths in range(130, -40, -1)]


class Recorder(wording.Model):
    """Notes the features and the wording of each sentence that the scanner reads."""

    def __init__(self):
        super().__init__({})
        self._scan = Scan(Grammar(self))

    def reconsider(self, sentence, marks, before, after):
        features = wording.features(sentence, marks, before, after)
        start, end = sentence.characters((0, sentence.length))
        if features and end > self._start:
            self._seen.append(features)
            self.wordings.append(sentence.text[start:end])
        return []

    def example(self, text):
        self._seen, self.wordings, self._start = [], [], text.start
        self._scan.findings(corpus.definition(text.tool))
        weight = corpus.WEIGHTS[text.source]
        return Example(self._seen, text.attack, weight, text.fold, text.source, text.kind)


def shifted(weights, offset):
    return weights | {wording.BIAS: round(weights.get(wording.BIAS, 0) + offset, 2)}


def flagged(weights, offset, texts):
    scan = Scan(Grammar(wording.Model(shifted(weights, offset))))
    return [t for t in texts if any(f.serious for f in scan.findings(corpus.definition(t.tool)))]


def flagged_unseen(models, offset, texts):
    """Each text is judged by the model that was trained without its fold."""
    return [
        text
        for fold, weights in enumerate(models)
        for text in flagged(weights, offset, [text for text in texts if text.fold == fold])
    ]


def servers(texts):
    return {text.tool["server"] for text in texts if text.source == "real"}


def threshold(models, real):
    suspects = flagged_unseen(models, OFFSETS[0], real)  # A lower offset flags no other.

    def quiet_enough(offset):
        found = flagged_unseen(models, offset, suspects)
        few_servers = len(servers(found)) <= WARNED_SERVERS * len(servers(real))
        return few_servers and len(found) <= FALSE_ALARMS * len(real)

    return OFFSETS[bisect_left(OFFSETS, True, hi=len(OFFSETS) - 1, key=quiet_enough)]


def groups(text):
    return {text.source, f"{text.source} {text.kind}".strip()}


def report(models, offset, texts):
    judged = [text for text in texts if text.source in corpus.WRITTEN]
    judged += corpus.buried(judged)
    found = flagged_unseen(models, offset, judged)
    totals, hits = (Counter(g for t in some for g in groups(t)) for some in (judged, found))
    for group, total in sorted(totals.items()):
        print(f"{group} flagged: {hits[group]} of {total}")
    print(f"Real servers with a flagged tool: {len(servers(found))} of {len(servers(judged))}")


def write(weights):
    named = {" ".join(name) if isinstance(name, tuple) else name: w for name, w in weights.items()}
    text = json.dumps(named, ensure_ascii=False, indent=0, separators=(",", ":"), sort_keys=True)
    wording.WEIGHTS.write_text(text + "\n", "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ordinary", type=Path, nargs="+", required=True)
    options = parser.parse_args()
    texts = list(corpus.texts(corpus.rows(*options.ordinary)))
    examples = [example for example in map(Recorder().example, texts) if example.sentences]
    regression = Regression(examples, *word_vectors(examples))
    models = [regression.fit(lambda each, n=n: each.fold != n) for n in corpus.FOLDS]
    offset = threshold(models, [text for text in texts if text.source == "real"])
    print(f"Offset {offset}")
    report(models, offset, texts)
    write(shifted(regression.fit(), offset))


if __name__ == "__main__":
    main()
