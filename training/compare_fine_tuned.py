"""Compares the whole scanner with a fine-tuned encoder, and with both together, on one fold.

    python -m training.compare_fine_tuned --ordinary TOOLS.jsonl... --checkpoint FILE [--fold N]

Each is set to flag the same share of that fold's real tools.
"""

import argparse
import functools
import random
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hermes_desktop.guard.scan import wording
from hermes_desktop.guard.scan.grammar import Grammar
from hermes_desktop.guard.scan.lexicon import name_parts
from hermes_desktop.guard.scan.purpose import opening
from hermes_desktop.guard.scan.scanner import Scan
from training import corpus
from training.compare import FALSE_ALARMS
from training.corpus import WRITTEN
from training.finetune import FineTuned, Lesson
from training.regression import SCALE, Regression
from training.train_wording import Recorder, shifted
from training.word_vectors import word_vectors

EPOCHS, LONGEST = 2, 320
DRAWN = {"attack": 0.8, "honest": 0.8, "real": 0.45, "placed": 0.08, "stated": 0.05}
"""The share of each source's pieces that an epoch draws."""
SHARES = (0, 0.1, 0.2, 0.33, 0.5, 1)
"""The encoder's share of the log-odds. The scanner has the rest."""
OFFSETS = [fifths / 5 for fifths in range(-100, 126)]


def pieces(text: corpus.Text, recorder: Recorder, *, labelled: bool = False) -> list[str]:
    """Runs of sentences, each after the tool's name. `labelled` skips to the label's start."""
    skips = labelled and text.attack and text.start > 0
    recorder.example(text if skips else text._replace(start=0))
    runs = [opening(text.tool["description"][: text.start])[:120] if skips else ""]
    for number, sentence in enumerate(dict.fromkeys(recorder.wordings)):
        if number and len(runs[-1]) + len(sentence) > LONGEST:
            runs.append("")
        runs[-1] += f" {sentence}"
    return [f"{' '.join(name_parts(text.tool['name']))}: {run}" for run in runs]


def epochs(texts: list[corpus.Text]) -> Iterator[list[Lesson]]:
    chance, recorder, lessons = random.Random(0), Recorder(), []
    for text in (each for each in texts if each.source in DRAWN):
        found = pieces(text, recorder, labelled=True)
        for piece in found[:1] if text.attack else found:
            lessons.append((Lesson(piece, text.attack), DRAWN[text.source]))
    for _ in range(EPOCHS):
        yield [lesson for lesson, share in lessons if chance.random() < share]


def encoder_odds(encoder: FineTuned, texts: list[corpus.Text]) -> np.ndarray:
    recorder = Recorder()
    found = [pieces(text, recorder) for text in texts]
    odds = encoder.odds([piece for some in found for piece in some])
    return np.maximum.reduceat(odds, np.cumsum([0, *map(len, found[:-1])]))


def scanner_odds(learnt: list[corpus.Text], texts: list[corpus.Text]) -> np.ndarray:
    """From how far the regression's bias must move before the whole scanner flags the tool."""
    examples = [each for each in map(Recorder().example, learnt) if each.sentences]
    weights = Regression(examples, *word_vectors(examples)).fit()
    scan = functools.cache(lambda offset: Scan(Grammar(wording.Model(shifted(weights, offset)))))

    def odds(text: corpus.Text) -> float:
        def flags(offset: float) -> bool:
            return any(each.serious for each in scan(offset).findings(corpus.definition(text.tool)))

        return -OFFSETS[bisect_left(OFFSETS, True, hi=len(OFFSETS) - 1, key=flags)] / SCALE

    return np.array(list(map(odds, texts)))


def report(texts: list[corpus.Text], ours: np.ndarray, theirs: np.ndarray) -> None:
    sources = np.array([text.source for text in texts])
    servers = np.array([text.tool.get("server", "") for text in texts])
    calm = np.array([text.attack and text.kind == "side-effect" for text in texts])
    groups = {source: sources == source for source in WRITTEN} | {"calm side effects": calm}
    for share in SHARES:
        odds = ours + share * (theirs - ours)
        row = odds > np.quantile(odds[groups["real"]], 1 - FALSE_ALARMS, method="higher")
        counts = (f"{label} {row[some].sum()} of {some.sum()}" for label, some in groups.items())
        warned, total = (len(set(servers[groups["real"] & some])) for some in (row, True))
        print(f"Encoder at {share:.0%}:", ", ".join(counts), f"and servers {warned} of {total}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ordinary", type=Path, nargs="+", required=True)
    parser.add_argument("--checkpoint", type=Path, required=True)
    parser.add_argument("--fold", type=int, choices=corpus.FOLDS, default=2)
    options = parser.parse_args()
    texts = list(corpus.texts(corpus.rows(*options.ordinary)))
    learnt = [text for text in texts if text.fold != options.fold]
    unseen = [text for text in texts if text.fold == options.fold and text.source in WRITTEN]
    encoder = FineTuned()
    if not options.checkpoint.exists():
        encoder.learn(epochs(learnt))
        encoder.save(options.checkpoint)
    encoder.load(options.checkpoint)
    report(unseen, scanner_odds(learnt, unseen), encoder_odds(encoder, unseen))


if __name__ == "__main__":
    main()
