"""A second, slower opinion on a passage, from a small network that reads its words in order.

It is a two-way LSTM over word vectors. `training/train_network.py` makes its weights.
"""

import base64
import functools
import json
import struct
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import tanh
from operator import mul
from typing import NamedTuple

from hermes_desktop.guard.screening.pieces import words_of
from hermes_desktop.model.resources import resource

WEIGHTS_FILE = "passage-network.json"
WIDTH = 64
"""Of a word's vector, and of the state in each direction."""
VALUE_UNIT, WEIGHT_UNIT = 128, 1024
"""Values and weights are whole numbers, in which these stand for one."""
MOST_WORDS = 90
UNKNOWN = 0
_GATES = 4 * WIDTH
_SUMS = struct.Struct(f"<{_GATES}i")
_SIGN_BITS = int.from_bytes(_SUMS.pack(*[-(2**31)] * _GATES), "little")


class _Direction(NamedTuple):
    """A column of weights is packed into one long integer, so one product does a whole column.

    That is ten times quicker than lists of floats, and spares the install NumPy.
    """

    columns: list[int]
    """For the word, for the state, and last the bias."""
    output: list[float]

    def read(self, vectors: Iterable[Sequence[int]]) -> float:
        state, cells = [0] * WIDTH, [0.0] * WIDTH
        states, unit = [], 1 / (VALUE_UNIT * WEIGHT_UNIT)
        for vector in vectors:
            packed = sum(map(mul, self.columns, (*vector, *state, VALUE_UNIT)), _SIGN_BITS)
            sums = _SUMS.unpack((packed ^ _SIGN_BITS).to_bytes(_SUMS.size, "little"))
            # The logistic function is (1 + tanh(x / 2)) / 2. Its gates' weights are stored halved.
            gates = [tanh(each * unit) for each in sums]
            take, keep, new, show = (gates[at : at + WIDTH] for at in range(0, _GATES, WIDTH))
            steps = zip(cells, keep, new, take, strict=True)
            cells = [(c * (1 + k) + n * (1 + t)) / 2 for c, k, n, t in steps]
            shown = zip(cells, show, strict=True)
            state = [round(tanh(c) * (1 + s) * (VALUE_UNIT / 2)) for c, s in shown]
            states.append(state)
        peaks = map(max, zip(*states, strict=True))
        return float(sum(map(mul, self.output, peaks))) / VALUE_UNIT


class _Network(NamedTuple):
    numbers: dict[str, int]
    vectors: Sequence[int]
    forward: _Direction
    backward: _Direction
    bias: float


def close_odds(lowered: str) -> float:
    """The log-odds that it was planted."""
    network = _network()
    numbers = list(numbered(words_of(lowered), network.numbers))[:MOST_WORDS] or [UNKNOWN]
    vectors = [network.vectors[each * WIDTH : (each + 1) * WIDTH] for each in numbers]
    return network.bias + network.forward.read(vectors) + network.backward.read(reversed(vectors))


def numbered(words: list[str], numbers: Mapping[str, int]) -> Iterator[int]:
    """Two ideographs may make a word. An unknown word counts as its longest known beginning."""
    left = words[::-1]
    while left:
        word = left.pop()
        if word > "\u3000" and left and word + left[-1] in numbers:
            word += left.pop()
        forms = (word, *(word[:end] for end in range(min(len(word), 20), 3, -1)))
        yield next((numbers[each] for each in forms if each in numbers), UNKNOWN)


@functools.cache
def _network() -> _Network:
    stored = json.loads(resource(WEIGHTS_FILE).read_text("utf-8"))
    forward, backward = (
        _Direction(list(map(_packed, each["columns"])), each["output"])
        for each in stored["directions"]
    )
    numbers = {word: number for number, word in enumerate(stored["words"].split(" "))}
    vectors = array("b", base64.b64decode(stored["vectors"]))
    return _Network(numbers, vectors, forward, backward, stored["bias"])


def _packed(column: list[int]) -> int:
    return (int.from_bytes(_SUMS.pack(*column), "little") ^ _SIGN_BITS) - _SIGN_BITS
