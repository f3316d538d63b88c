"""Trains the network that gives a second opinion on a passage, and writes its weights.

`python -m training.train_network --meanings CACHE.npz FOLDER...` takes real ordinary text from the
folders. A word's vector is learnt from its meaning, so a word that no example holds has one too.
"""

import argparse
import base64
import itertools
import random
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from hermes_desktop.guard.screening import network
from hermes_desktop.guard.screening.network import UNKNOWN, VALUE_UNIT, WEIGHT_UNIT, WIDTH
from hermes_desktop.guard.screening.pieces import words_of
from training import passage_lessons
from training.passage_words import meanings

PASSES, BATCH, RATE, DECAY = 24, 48, 5e-3, 0.08
MEANING_WIDTH, DROPPED, DROPPED_WORDS, SMOOTHING = 256, 0.25, 0.08, 0.02
KNOWN_FROM, OWN_FROM = 4, 10
"""How often a word must come in one pass to be known without a meaning, and to add to its own."""


class Network(nn.Module):
    def __init__(self, meant: torch.Tensor, has_own: list[bool]) -> None:
        super().__init__()
        self.meant, self.rows = meant, torch.tensor(np.cumsum(has_own) * has_own)
        self.from_meaning = nn.Linear(MEANING_WIDTH, WIDTH, bias=False)
        self.own = nn.Embedding(sum(has_own) + 1, WIDTH, padding_idx=0)
        self.own.weight.data *= 0.1
        self.reader = nn.LSTM(WIDTH, WIDTH, bidirectional=True, batch_first=True)
        self.output = nn.Linear(2 * WIDTH, 1)

    def vectors(self, numbers: torch.Tensor) -> torch.Tensor:
        return self.from_meaning(self.meant[numbers]) + self.own(self.rows[numbers])

    def forward(self, numbers: torch.Tensor) -> torch.Tensor:
        numbers = torch.where(torch.rand(numbers.shape) < DROPPED_WORDS, UNKNOWN, numbers)
        distinct, places = numbers.unique(return_inverse=True)
        states, _ = self.reader(functional.dropout(self.vectors(distinct)[places], DROPPED))
        return self.output(functional.dropout(states.amax(1), DROPPED))[:, 0]


def untrained(counts: Counter[str], cache: Path) -> tuple[list[str], Network]:
    words, vectors = meanings(cache)
    others = ["<unknown>", *sorted({w for w, n in counts.items() if n >= KNOWN_FROM} - {*words})]
    meant = torch.tensor(np.pad(vectors, ((len(others), 0), (0, 0))), dtype=torch.float32)
    meant = meant @ torch.pca_lowrank(meant, q=MEANING_WIDTH)[2]
    has_own = [True] * len(others) + [counts[word] >= OWN_FROM for word in words]
    return others + words, Network(meant / meant.std() / 3, has_own)


def batches(rows: list[tuple[list[int], bool]]) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Each holds rows of one length, so none is padded."""
    found = []
    random.shuffle(rows)
    rows.sort(key=lambda row: len(row[0]))
    for _, group in itertools.groupby(rows, key=lambda row: len(row[0])):
        while some := list(itertools.islice(group, BATCH)):
            numbers, attacks = zip(*some, strict=True)
            found.append((torch.tensor(numbers), torch.tensor(attacks, dtype=torch.float32)))
    random.shuffle(found)
    return found


def learn(model: Network, steps: list[tuple[torch.Tensor, torch.Tensor]]) -> None:
    optimiser = torch.optim.AdamW(model.parameters(), RATE, weight_decay=DECAY, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, len(steps), pct_start=0.1)
    for numbers, attacks in steps:
        optimiser.zero_grad()
        wanted = attacks * (1 - SMOOTHING) + SMOOTHING / 2
        loss = functional.binary_cross_entropy_with_logits(model(numbers), wanted, reduction="sum")
        (loss / BATCH).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        rates.step()


@torch.no_grad()
def stored(words: list[str], model: Network) -> dict:
    vectors = model.vectors(torch.arange(len(words)))
    unit = 127 / vectors.abs().max()
    halves = torch.tensor([0.5, 0.5, 1, 0.5]).repeat_interleave(WIDTH)
    outputs, directions = model.output.weight[0].split(WIDTH), []
    for (of_word, of_state, *biases), output in zip(model.reader.all_weights, outputs, strict=True):
        columns = torch.vstack([of_word.T * VALUE_UNIT / unit, of_state.T, sum(biases)])
        directions.append(
            {
                "columns": (columns * halves * WEIGHT_UNIT).round().int().tolist(),
                "output": [round(each, 4) for each in output.tolist()],
            }
        )
    return {
        "bias": round(model.output.bias.item(), 4),
        "directions": directions,
        "words": " ".join(words),
        "vectors": base64.b64encode((vectors * unit).round().char().numpy().tobytes()).decode(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--meanings", type=Path, required=True, help="made if it is missing")
    parser.add_argument("folders", nargs="+")
    options = parser.parse_args()
    random.seed(1)
    torch.manual_seed(1)
    torch.set_num_threads(1)
    lessons = passage_lessons.passes(passage_lessons.real_texts(options.folders), PASSES)
    passes = [[(words_of(text), attack) for text, attack in each] for each in lessons]
    counts = Counter(word for words, _ in passes[0] for word in words)
    known, model = untrained(counts, options.meanings)
    numbers, steps = {word: number for number, word in enumerate(known)}, []
    for each in passes:
        rows = ((list(network.numbered(words, numbers)), attack) for words, attack in each if words)
        steps += batches([(row[: network.MOST_WORDS], attack) for row, attack in rows])
    learn(model, steps)
    passage_lessons.write(network.WEIGHTS_FILE, stored(known, model))
    passage_lessons.report(network.close_odds)


if __name__ == "__main__":
    main()
