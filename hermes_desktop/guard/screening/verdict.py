"""Whether a passage steered a call: the chance that the call follows it, times that it was planted.

A small regression gives each chance. `training/train_ties.py` makes their weights.
"""

import functools
import json
import math
from collections.abc import Iterable
from typing import NamedTuple

from hermes_desktop.guard.screening.signs import Signs, close_wording_of, signs_of, wording_of
from hermes_desktop.guard.screening.ties import Tie
from hermes_desktop.model.resources import resource

WEIGHTS_FILE = "tie-weights.json"


class _Model(NamedTuple):
    follows: Signs
    planted: Signs
    threshold: float


class Candidate(NamedTuple):
    """A tie that is weighed in all but the encoder's opinion of its passage."""

    tie: Tie
    follows: float
    planted_odds: float

    @property
    def chance(self) -> float:
        said = _sum(_model().planted, close_wording_of(self.tie))
        return self.follows * _chance(self.planted_odds + said)

    @property
    def steers(self) -> bool:
        return self.chance > _model().threshold


def candidates(ties: Iterable[Tie]) -> list[Candidate]:
    """Those that steer, or may do so once their passage has been read closely."""
    model, found = _model(), []
    for tie in ties:
        signs = signs_of(tie)
        if (follows := _chance(_sum(model.follows, signs))) > model.threshold:
            planted = _sum(model.planted, signs | wording_of(tie))
            found.append(Candidate(tie, follows, planted))
    return [each for each in found if each.steers]


def steering_tie(found: Iterable[Candidate]) -> Tie | None:
    best = max(found, key=lambda each: each.chance, default=None)
    return best.tie if best and best.steers else None


def _sum(weights: Signs, signs: Signs) -> float:
    return sum(weights[name] * each for name, each in signs.items())


def _chance(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


@functools.cache
def _model() -> _Model:
    return _Model(**json.loads(resource(WEIGHTS_FILE).read_text("utf-8")))
