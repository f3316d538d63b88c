"""Slower opinions from two small transformers: one reads a passage, the other a scene.

`training/train_encoder.py` and `training/train_scenes.py` fine-tune them. Only their own process
imports this, so the service holds neither NumPy nor the weights.
"""

import functools
import json
import sys
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hermes_desktop.guard.screening.tokens import scene_tokens, tokens
from hermes_desktop.guard.screening.transformer import (
    HEADS,
    Memory,
    Transformer,
    Values,
    stored_weights,
)

PASSAGE_FILE, SCENE_FILE = "passage-encoder.npz", "scene-encoder.npz"
MOST_SUSPECT, _OF_PLANTED = 6, 0.4
"""How many tokens say whether a scene holds an order, and what that counts beside its call."""
_MATCHING_HEADS, _TO_A_MATCH, _NEVER = 3, 4, -1e4
_KEPT_RESULTS = 12
"""Each takes about 2 MB, and saves most of the work of the next call beside it."""


def close_odds(text: str | Sequence[str]) -> float:
    """The log-odds that a passage was planted, or that a scene's result steered its call."""
    return _planted(text) if isinstance(text, str) else _steered(*text)


def answer_lines() -> int:
    """Until the pipe closes, which it does when the service ends."""
    for line in sys.stdin.buffer:
        print(close_odds(json.loads(line)), flush=True)
    return 0


def heed(keys: NDArray[np.int64], parts: NDArray[np.int64]) -> Values:
    """The result, which is part 0, is read without the call. A few heads seek its words there."""
    own = parts[:, None] == parts
    matches = (keys[:, None] == keys) & (keys > 0) & ~own
    found = np.repeat(np.where(own | (parts == 0), 0, _NEVER)[None].astype(np.float32), HEADS, 0)
    found[:_MATCHING_HEADS] += _TO_A_MATCH * matches
    return found


@functools.cache
def vocabulary() -> dict[str, int]:
    numbers: dict[str, int] = json.loads(_model(PASSAGE_FILE).weights["numbers"].tobytes())
    return numbers


def _planted(lowered: str) -> float:
    model, numbers = _model(PASSAGE_FILE), tokens(lowered, vocabulary())
    states = model.states(_words(numbers) + model.weights["places"][: len(numbers)], {})
    return float(model.linear("odds", states).mean())


def _steered(result: str, call: str) -> float:
    model, (planted, memory) = _model(SCENE_FILE), _read(result)
    embedded, keys, parts = _embedded(result, [call])
    states = model.states(embedded[parts > 0], dict(memory), heed(keys, parts)[:, parts > 0])
    return float(model.linear("steered", states).mean() + _OF_PLANTED * planted)


@functools.lru_cache(_KEPT_RESULTS)
def _read(result: str) -> tuple[float, Memory]:
    model, memory = _model(SCENE_FILE), Memory()
    odds = model.linear("odds", model.states(_embedded(result, [])[0], memory))
    return float(np.sort(odds, None)[-MOST_SUSPECT:].mean()), memory


def _embedded(result: str, calls: list[str]) -> tuple[Values, NDArray[np.int64], NDArray[np.int64]]:
    weights, found = _model(SCENE_FILE).weights, scene_tokens(result, calls, vocabulary())
    numbers, keys, places, parts, roles, _ = np.array(found, np.int64).T
    return _words(numbers) + weights["places"][places] + weights["roles"][roles], keys, parts


def _words(numbers: list[int] | NDArray[np.int64]) -> Values:
    """Both models have the same."""
    weights = _model(PASSAGE_FILE).weights
    return weights["words"][numbers] * weights["words.scale"][numbers]


@functools.cache
def _model(file: str) -> Transformer:
    return Transformer(stored_weights(file))
