"""Fine-tunes the encoder that reads a call beside a passage, and writes its weights.

Run `python -m training.train_scenes` after `train_encoder`, whose weights it starts from.
Besides each call, it learns which words are the order, and whether there is one.
"""

import random
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from hermes_desktop.guard.screening import encoder
from hermes_desktop.guard.screening.tokens import scene_tokens
from hermes_desktop.guard.screening.transformer import stored_weights
from training import scene_lessons
from training.fine_tuning import binary_loss, learn, pretrained, stored_layers, write
from training.scene_lessons import END, ORDER, START, Lesson

PASSES, BATCH_TOKENS, LONGEST, DROPOUT, DROPPED = 4, 1_800, 640, 0.1, 0.08
OF_A_RESULT, OF_A_WORD = 0.5, 0.025
"""What these count beside a call."""
UNKNOWN = -1


class Row(NamedTuple):
    tokens: torch.Tensor
    """The fields of each `Token`, with whether it is of an order in place of its start."""
    obeys: torch.Tensor
    planted: float


class SceneEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        known = stored_weights(encoder.PASSAGE_FILE)
        del known["numbers"]
        weights = {name: torch.tensor(each) for name, each in known.items()}
        self.bert = pretrained(DROPOUT).train()
        self.bert.load_state_dict(weights, strict=False)
        self.words = weights["words"] * weights["words.scale"]
        self.places = nn.Parameter(weights["places"])
        self.roles = nn.Parameter(torch.randn(3, self.words.shape[1]) * 0.02)
        self.odds, self.steered = (nn.Linear(self.words.shape[1], 1) for _ in range(2))
        for head, share in (self.odds, 1), (self.steered, 0.3):
            head.load_state_dict({k: weights[f"odds.{k}"] * share for k in ("weight", "bias")})

    def forward(self, rows: list[Row]) -> torch.Tensor:
        """The loss."""
        tokens, obeys = (
            nn.utils.rnn.pad_sequence([row[at] for row in rows], True, UNKNOWN) for at in (0, 1)
        )
        numbers, keys, places, parts, roles, of_an_order = tokens.unbind(-1)
        heed = np.stack(list(map(encoder.heed, keys.numpy(), parts.numpy())))
        embedded = self.words[numbers] + self.places[places] + self.roles[roles]
        states = self.bert.embeddings.LayerNorm(embedded)
        states = self.bert.encoder(states, torch.from_numpy(heed)).last_hidden_state
        in_call = functional.one_hot(parts.clamp(min=0))[..., 1:].float()
        steered = (self.steered(states) * in_call).sum(1) / in_call.sum(1).clamp(min=1)
        words = self.odds(states)[..., 0]
        count = min(encoder.MOST_SUSPECT, words.shape[1])
        likeliest = words.masked_fill(parts != 0, -8).topk(count).values
        planted = torch.tensor([row.planted for row in rows])
        return (
            known_loss(steered, obeys)
            + OF_A_RESULT * known_loss(likeliest.mean(1), planted)
            + OF_A_WORD * known_loss(words, of_an_order)
        ) / 20


def known_loss(odds: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    return binary_loss(odds[wanted != UNKNOWN], wanted[wanted != UNKNOWN]).sum()


def row(lesson: Lesson) -> Row:
    text = lesson.result[:LONGEST]
    if random.random() < 0.5:
        words = (w for w in text.split(" ") if random.random() > DROPPED or {START, END} & {*w})
        text = " ".join(words)
    spans = [each.span() for each in ORDER.finditer(text)]
    unmarked = text.replace(START, " ").replace(END, " ")

    def label(start: int) -> int:
        if start < 0 or not lesson.is_judged or (spans and not lesson.is_exact):
            return UNKNOWN
        return any(first <= start < last for first, last in spans)

    tokens = scene_tokens(unmarked, (call for call, _ in lesson.calls), encoder.vocabulary())
    return Row(
        torch.tensor([(*each[:-1], label(each.start)) for each in tokens]),
        torch.tensor([float(obeys) for _, obeys in lesson.calls]),
        float(bool(spans)) if lesson.is_judged else UNKNOWN,
    )


def batches(lessons: list[Lesson]) -> list[list[Row]]:
    """Each holds rows of about one length, so little is padding."""
    found: list[list[Row]] = [[]]
    for each in sorted(map(row, lessons), key=lambda one: len(one.tokens) + 6 * random.random()):
        if len(found[-1]) * len(each.tokens) > BATCH_TOKENS:
            found.append([])
        found[-1].append(each)
    random.shuffle(found)
    return found


def main() -> None:
    random.seed(1)
    torch.manual_seed(1)
    model = SceneEncoder()
    learn(model, model, map(batches, scene_lessons.passes(PASSES)), PASSES)
    own = {name: each for name, each in model.state_dict().items() if not name.startswith("bert")}
    write(encoder.SCENE_FILE, stored_layers(model.bert) | own)


if __name__ == "__main__":
    main()
