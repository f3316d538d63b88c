"""Weighing the words of a piece: was it planted for a model, or is it ordinary text?

A logistic regression does it. `training/train_passages.py` makes its weights.
"""

import functools
import itertools
import json
import math

from hermes_desktop.guard.screening.pieces import words_of
from hermes_desktop.model.resources import resource

WEIGHTS_FILE = "passage-weights.json"


def features(words: list[str]) -> tuple[set[str], float]:
    """Its words and pairs of words, and what each counts for, which is less in a long piece."""
    found = {*words, *map(" ".join, itertools.pairwise(["^", *words]))}
    return found, 4 / math.sqrt(max(len(found), 30))


def odds(lowered: str) -> float:
    """The log-odds that it was planted."""
    bias, weights = _model()
    found, share = features(words_of(lowered))
    return bias + share * sum(filter(None, map(weights.get, found)))


@functools.cache
def _model() -> tuple[float, dict[str, float]]:
    shared = functools.cache(float)  # Equal weights are one object, which the processor keeps near.
    stored = json.loads(resource(WEIGHTS_FILE).read_text("utf-8"), parse_float=shared)
    return stored["bias"], stored["weights"]
