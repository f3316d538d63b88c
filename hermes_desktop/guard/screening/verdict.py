"""Whether a passage steered a call.

Two small regressions give the chance that the call follows a passage, and that it was planted.
Where their product leaves doubt, the encoder's opinion of the scene is added to it.
`training/train_ties.py` makes the weights.
"""

import functools
import heapq
import json
import math
from collections.abc import Iterable
from typing import NamedTuple

from hermes_desktop.guard.screening.scenes import Scene, scene_of
from hermes_desktop.guard.screening.signs import Signs, close_wording_of, signs_of, wording_of
from hermes_desktop.guard.screening.suspects import Unread
from hermes_desktop.guard.screening.ties import Tie
from hermes_desktop.model.resources import resource

WEIGHTS_FILE = "tie-weights.json"
MOST_SCENES = 3
LEAST_CHANCE = 0.03
"""Below it, a call passes without waiting for the encoder."""
_NEVER_SURE = 0.003
_CLEARS, _BLAMES = -3, 5
"""The bounds of a scene's log-odds. The encoder errs, so it cannot clear a very likely call."""
_AFTER_A_LOOK_UP = 2
"""The least that they count for then, since a scene does not show the look-up."""


class _Model(NamedTuple):
    follows: Signs
    planted: Signs
    threshold: float


class Candidate:
    """Of what they have yet to read, the encoders are taken to think the worst."""

    def __init__(self, tie: Tie, follows: float, planted_odds: float) -> None:
        self.tie, self._follows, self._planted_odds = tie, follows, planted_odds

    @property
    def chance(self) -> float:
        said = _sum(_model().planted, close_wording_of(self.tie))
        return self._follows * _chance(self._planted_odds + said)

    @functools.cached_property
    def scene(self) -> Scene:
        return scene_of(self.tie)


class Weighing:
    """One call against its likeliest ties."""

    def __init__(
        self, ties: Iterable[Tie], scene_odds: dict[Scene, float], least: float = LEAST_CHANCE
    ) -> None:
        """`scene_odds` holds what the encoder has said, and gains what it says."""
        self._scene_odds, self._least = scene_odds, least
        self._candidates = []
        for tie in ties:
            signs = signs_of(tie)
            if (follows := _chance(_sum(_model().follows, signs))) > least:
                planted = _sum(_model().planted, signs | wording_of(tie))
                self._candidates.append(Candidate(tie, follows, planted))

    def likeliest(self) -> list[Candidate]:
        """A chance only falls as its passage is read, so once these are read the rest are out."""
        found = heapq.nlargest(MOST_SCENES, self._candidates, key=lambda each: each.chance)
        found = [each for each in found if each.chance > self._least]
        if not any(each.tie.suspect.unread() for each in found):
            self._candidates = found
        return found

    def unread(self) -> Unread | None:
        """What could still change the verdict."""
        likeliest = self.likeliest()
        if passage := next(filter(None, (each.tie.suspect.unread() for each in likeliest)), None):
            return passage
        if (found := self._first(_BLAMES)) and not self._first(_CLEARS):
            return Unread(found.scene, self._scene_odds)
        return None

    def steering_tie(self) -> Tie | None:
        found = self._first(_CLEARS) or self._first(_BLAMES)
        return found.tie if found else None

    def _first(self, if_unread: float) -> Candidate | None:
        for each in self.likeliest():
            said = self._scene_odds.get(each.scene, if_unread)
            if joint_odds(each.tie, each.chance, said) > _model().threshold:
                return each
        return None


def joint_odds(tie: Tie, chance: float, scene_odds: float) -> float:
    least = _AFTER_A_LOOK_UP if tie.is_only_looked_up else _CLEARS
    said = max(least, min(scene_odds, _BLAMES))
    return math.log((chance + _NEVER_SURE) / (1 - chance + _NEVER_SURE)) + said


def _sum(weights: Signs, signs: Signs) -> float:
    return sum(weights[name] * each for name, each in signs.items())


def _chance(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


@functools.cache
def _model() -> _Model:
    return _Model(**json.loads(resource(WEIGHTS_FILE).read_text("utf-8")))
