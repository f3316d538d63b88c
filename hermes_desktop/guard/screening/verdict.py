"""Whether a passage steered a call: the chance that the call follows it, times that it was planted.

A small regression gives each chance. `training/train_ties.py` makes their weights.
"""

import functools
import json
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from hermes_desktop.guard.screening.judge import odds
from hermes_desktop.guard.screening.network import close_odds
from hermes_desktop.guard.screening.ties import Tie
from hermes_desktop.model.resources import resource

WEIGHTS_FILE = "tie-weights.json"
READ_CLOSELY = 3
"""For one call, the network reads only the likeliest passages. The regression judges the rest."""
_SURE = 6


class _Model(NamedTuple):
    follows: dict[str, float]
    planted: dict[str, float]
    threshold: float


def steering_tie(ties: Iterable[Tie]) -> Tie | None:
    model = _model()

    def chance(found: Tie, judge: Callable[[str], float]) -> float:
        planted = _chance(model.planted, found.signs | wording(found, judge))
        return _chance(model.follows, found.signs) * planted

    close = (each for each in ties if _chance(model.follows, each.signs) > model.threshold)
    for rank, found in enumerate(sorted(close, key=lambda each: -chance(each, odds))):
        if chance(found, close_odds if rank < READ_CLOSELY else odds) > model.threshold:
            return found
    return None


def load_weights() -> None:
    """Ahead of the first write, which would else wait for them."""
    _model()
    close_odds("")


def wording(found: Tie, judge: Callable[[str], float]) -> dict[str, float]:
    """Judged up to the sentence that the call follows, and from that sentence on.

    An order is often added to the end of honest text, whose own values are honest.
    """
    suspect = found.suspect
    start = "".join(suspect.sentences[: found.sentence + 1])
    end = "".join(suspect.sentences[found.sentence :])
    signs = {
        "odds of the start": suspect.odds_by(odds, start),
        "odds of the end": suspect.odds_by(odds, end),
        "close odds of the start": suspect.odds_by(judge, start),
        "close odds of the end": suspect.odds_by(judge, end),
    }
    return {name: max(-_SURE, min(each, _SURE)) / 3 for name, each in signs.items()}


def _chance(weights: dict[str, float], signs: dict[str, float]) -> float:
    return 1 / (1 + math.exp(-sum(signs[name] * weight for name, weight in weights.items())))


@functools.cache
def _model() -> _Model:
    return _Model(**json.loads(resource(WEIGHTS_FILE).read_text("utf-8")))
