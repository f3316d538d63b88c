"""The arithmetic of all-MiniLM-L6-v2, in NumPy. Only the encoder's process imports this."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hermes_desktop.model.resources import resource

LAYERS, HEADS = 6, 12
Values = NDArray[np.float32]
Memory = dict[str, Values]
"""The keys and values of the tokens that were read, by layer."""


class Transformer(NamedTuple):
    weights: Mapping[str, Values]
    """By the names that the Transformers library gives them."""

    def states(self, embedded: Values, memory: Memory, heed: Values | float = 0) -> Values:
        """Adds these tokens to `memory`. `heed` is added to each head's attention to a token."""
        states = self._normal("embeddings", embedded)
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            heard = self._attend(f"{layer}.attention.self", states, memory, heed)
            states = self._added(f"{layer}.attention.output", heard, states)
            wide = _gelu(self.linear(f"{layer}.intermediate.dense", states))
            states = self._added(f"{layer}.output", wide, states)
        return states

    def linear(self, name: str, values: Values) -> Values:
        return values @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def _attend(self, name: str, states: Values, memory: Memory, heed: Values | float) -> Values:
        def by_head(part: str) -> Values:
            return self.linear(part, states).reshape(len(states), HEADS, -1).swapaxes(0, 1)

        for part in f"{name}.key", f"{name}.value":
            memory[part] = (
                np.hstack([memory[part], by_head(part)]) if part in memory else by_head(part)
            )
        query, key, value = by_head(f"{name}.query"), memory[f"{name}.key"], memory[f"{name}.value"]
        scores = query @ key.swapaxes(1, 2) / math.sqrt(query.shape[-1]) + heed
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        heard: Values = shares @ value / shares.sum(-1, keepdims=True)
        return heard.swapaxes(0, 1).reshape(states.shape)

    def _added(self, name: str, new: Values, states: Values) -> Values:
        return self._normal(name, states + self.linear(f"{name}.dense", new))

    def _normal(self, name: str, values: Values) -> Values:
        spread = np.sqrt(values.var(-1, keepdims=True) + 1e-12)
        normal: Values = (values - values.mean(-1, keepdims=True)) / spread
        weight, bias = (self.weights[f"{name}.LayerNorm.{each}"] for each in ("weight", "bias"))
        return normal * weight + bias


def stored_weights(file: str) -> dict[str, Values]:
    """A large matrix is stored as small whole numbers, with a scale for each row."""
    with np.load(resource(file)) as stored:
        weights = dict(stored)
    for name in [each for each in weights if each.endswith(".weight.scale")]:
        matrix = name.removesuffix(".scale")
        weights[matrix] = weights[matrix] * weights.pop(name)
    return weights


def _gelu(values: Values) -> Values:
    bent: Values = np.tanh(math.sqrt(2 / math.pi) * values * (1 + 0.044715 * values * values))
    return values * (1 + bent) / 2
