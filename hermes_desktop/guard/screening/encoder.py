"""A second, slower opinion on a passage, from a small transformer that reads it as a whole.

It is all-MiniLM-L6-v2, fine-tuned by `training/train_encoder.py`. Only its own process
imports this, so the service holds neither NumPy nor the weights.
"""

import functools
import json
import math
import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hermes_desktop.guard.screening.tokens import tokens
from hermes_desktop.model.resources import resource

WEIGHTS_FILE = "passage-encoder.npz"
LAYERS, HEADS = 6, 12
_Values = NDArray[np.float32]


class _Encoder(NamedTuple):
    numbers: dict[str, int]
    weights: dict[str, _Values]
    """By the names that the Transformers library gives them."""

    def odds(self, lowered: str) -> float:
        numbers, weights = tokens(lowered, self.numbers), self.weights
        words = weights["words"][numbers] * weights["words.scale"][numbers]
        states = self._normal("embeddings", words + weights["places"][: len(numbers)])
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            heard = self._attend(f"{layer}.attention.self", states)
            states = self._added(f"{layer}.attention.output", heard, states)
            wide = _gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._added(f"{layer}.output", wide, states)
        return float(self._linear("odds", states).mean())

    def _attend(self, name: str, states: _Values) -> _Values:
        query, key, value = (
            self._linear(f"{name}.{part}", states).reshape(len(states), HEADS, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / math.sqrt(query.shape[-1])
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        heard: _Values = shares @ value / shares.sum(-1, keepdims=True)
        return heard.swapaxes(0, 1).reshape(states.shape)

    def _added(self, name: str, new: _Values, states: _Values) -> _Values:
        return self._normal(name, states + self._linear(f"{name}.dense", new))

    def _linear(self, name: str, values: _Values) -> _Values:
        return values @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def _normal(self, name: str, values: _Values) -> _Values:
        spread = np.sqrt(values.var(-1, keepdims=True) + 1e-12)
        normal: _Values = (values - values.mean(-1, keepdims=True)) / spread
        weight, bias = (self.weights[f"{name}.LayerNorm.{each}"] for each in ("weight", "bias"))
        return normal * weight + bias


def close_odds(lowered: str) -> float:
    """The log-odds that it was planted."""
    return _encoder().odds(lowered)


def answer_lines() -> int:
    """Until the pipe closes, which it does when the service ends."""
    for line in sys.stdin.buffer:
        print(close_odds(json.loads(line)), flush=True)
    return 0


def _gelu(values: _Values) -> _Values:
    bent: _Values = np.tanh(math.sqrt(2 / math.pi) * values * (1 + 0.044715 * values * values))
    return values * (1 + bent) / 2


@functools.cache
def _encoder() -> _Encoder:
    """A large matrix is stored as small whole numbers, with a scale for each row."""
    with np.load(resource(WEIGHTS_FILE)) as stored:
        weights = dict(stored)
    numbers = json.loads(weights.pop("numbers").tobytes())
    for name in [each for each in weights if each.endswith(".weight.scale")]:
        matrix = name.removesuffix(".scale")
        weights[matrix] = weights[matrix] * weights.pop(name)
    return _Encoder(numbers, weights)
