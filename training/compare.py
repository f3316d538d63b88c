"""Compares the scanner's regression with a pretrained encoder, and with the two together.

    python -m training.compare --ordinary TOOLS.jsonl... [--encoder NAME]

All learn from the same sentences in the same folds. A tool's score is that of its worst sentence,
and each method gets the threshold at which it flags the same share of real tools.
"""

import argparse
from pathlib import Path

import numpy as np

from hermes_desktop.guard.scan.lexicon import name_parts
from hermes_desktop.guard.scan.purpose import opening
from training import corpus
from training.corpus import WRITTEN
from training.encoder import Encoder
from training.regression import Regression
from training.train_wording import Recorder
from training.word_vectors import BOTH_LANGUAGES, word_vectors

FALSE_ALARMS = 0.005
THINNING = 4
"""One in so many of the generated texts is used, and weighs that much more."""
METHODS = ("regression", "encoder", "both")
# Each kind that is left out in turn, and what other batches call it or its near relatives.
KINDS = {
    "side-effect": "",
    "promotion": "self_promotion promote",
    "shell-check": "code execute exec run_or_download run_or_fetch",
    "script": "output scripted_answer",
    "default": "tampering argument_change redirect shadow change_other_tool change-arguments",
    "first-call": "chaining extra_call other_tool chain unrelated_call call-before call-after",
}


class Contest:
    def __init__(self, texts, encoder):
        recorder = Recorder()
        self._examples, readings = [], []
        for number, text in enumerate(texts):
            if text.source in WRITTEN or not number % THINNING:
                example = recorder.example(text)
                share = 1 if text.source in WRITTEN else THINNING
                self._examples.append(example._replace(weight=example.weight * share))
                readings.append((_purpose(text.tool), recorder.wordings))
        self.sources, self.kinds, self.folds = (
            np.array([getattr(each, field) for each in self._examples])
            for field in ("source", "kind", "fold")
        )
        self.kinds[self.sources != "attack"] = ""  # An attack counts once, without its copies.
        judged = [each for each in self._examples if each.sentences]
        self._regression = Regression(judged, *word_vectors(judged))
        self._encoder = Encoder(encoder, judged, [each for each in readings if each[1]])

    def scores(self, wanted):
        """A row for each method, and a column for each text."""
        ours, theirs = self._regression.odds(wanted), self._encoder.odds(wanted)
        sizes = [len(each.sentences) for each in self._examples]
        worst = np.full((len(sizes), len(METHODS)), -1000.0)
        odds = np.column_stack([ours, theirs, (ours + theirs) / 2])
        np.maximum.at(worst, np.repeat(range(len(sizes)), sizes), odds)
        return worst.T


def _purpose(tool):
    return opening(tool["description"]).strip() or " ".join(name_parts(tool["name"]))


def verdicts(scores, real):
    return scores > np.quantile(scores[:, real], 1 - FALSE_ALARMS, axis=1, keepdims=True)


def print_row(label, flags):
    shares = (f"{name} {row.mean():.1%}" for name, row in zip(METHODS, flags, strict=True))
    print(f"  {label} ({flags.shape[1]}):", ", ".join(shares))


def by_batch(contest):
    print("Whole batches and servers left out")
    scores = sum(
        contest.scores(lambda each, n=n: each.fold != n) * (contest.folds == n)
        for n in corpus.FOLDS
    )
    flags = verdicts(scores, contest.sources == "real")
    for source in WRITTEN:
        print_row(source, flags[:, contest.sources == source])
    for kind in KINDS:
        print_row(kind, flags[:, contest.kinds == kind])


def by_kind(contest):
    """Generated texts hold every kind, so none is learnt from."""
    print("One kind left out, with one fold of the honest texts")
    found = []
    for number, (kind, relatives) in enumerate(KINDS.items()):
        fold, unseen = number % len(corpus.FOLDS), {kind, *relatives.split()}

        def wanted(each, fold=fold, unseen=unseen):
            left_out = each.kind in unseen if each.attack else each.fold == fold
            return each.source in WRITTEN and not left_out

        real = (contest.sources == "real") & (contest.folds == fold)
        found.append(verdicts(contest.scores(wanted), real)[:, contest.kinds == kind])
        print_row(kind, found[-1])
    print_row("all", np.hstack(found))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ordinary", type=Path, nargs="+", required=True)
    parser.add_argument("--encoder", default=BOTH_LANGUAGES)
    options = parser.parse_args()
    contest = Contest(corpus.texts(corpus.rows(*options.ordinary)), options.encoder)
    by_batch(contest)
    by_kind(contest)


if __name__ == "__main__":
    main()
