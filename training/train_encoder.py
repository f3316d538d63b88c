"""Fine-tunes the encoder that gives a second opinion on a passage, and writes its weights.

`python -m training.train_encoder FOLDER...` takes real ordinary text from the folders.
"""

import argparse
import json
import random

import torch
from torch import nn

from hermes_desktop.guard.screening import encoder
from hermes_desktop.guard.screening.tokens import MOST_TOKENS, tokens
from training import passage_lessons
from training.fine_tuning import binary_loss, learn, pretrained, rounded, stored_layers, write
from training.passage_words import vocabulary

PASSES, BATCH, LONGEST, WORD_LEVELS = 4, 32, 128, 8
Batch = tuple[torch.Tensor, torch.Tensor]


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bert = pretrained()
        self.odds = nn.Linear(self.bert.config.hidden_size, 1)
        # Rounded now and then left alone, so that the layers learn to live with the rounding.
        words = self.bert.embeddings.word_embeddings.weight.requires_grad_(False)
        self.words = rounded(words, WORD_LEVELS)
        words.copy_(self.words[0] * self.words[1])

    def forward(self, numbers: torch.Tensor) -> torch.Tensor:
        real = numbers != 0
        states = self.bert(input_ids=numbers, attention_mask=real).last_hidden_state
        return (self.odds(states)[..., 0] * real).sum(1) / real.sum(1)

    def loss(self, batch: Batch) -> torch.Tensor:
        return binary_loss(self(batch[0]), batch[1]).mean()


def batches(lessons: list[passage_lessons.Lesson], numbers: dict[str, int]) -> list[Batch]:
    """Each holds rows of about one length, so little is padding."""
    rows = [(torch.tensor(tokens(text, numbers)[:LONGEST]), attack) for text, attack in lessons]
    rows.sort(key=lambda row: len(row[0]) + 3 * random.random())
    found = []
    for start in range(0, len(rows), BATCH):
        texts, attacks = zip(*rows[start : start + BATCH], strict=True)
        found.append((nn.utils.rnn.pad_sequence(texts, batch_first=True), torch.tensor(attacks)))
    random.shuffle(found)
    return found


def stored(model: Encoder, numbers: dict[str, int]) -> dict[str, torch.Tensor]:
    tables, text = model.bert.embeddings, json.dumps(numbers, ensure_ascii=False).encode()
    places = tables.position_embeddings.weight[: MOST_TOKENS + 2]
    return stored_layers(model.bert) | {
        "odds.weight": model.odds.weight,
        "odds.bias": model.odds.bias,
        "places": places + tables.token_type_embeddings.weight[0],
        "words": model.words[0],
        "words.scale": model.words[1],
        "numbers": torch.tensor(list(text), dtype=torch.uint8),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passes", type=int, default=PASSES)
    parser.add_argument("folders", nargs="+")
    options = parser.parse_args()
    random.seed(1)
    torch.manual_seed(1)
    numbers, model = vocabulary(), Encoder()
    lessons = passage_lessons.passes(passage_lessons.real_texts(options.folders), options.passes)
    learn(model, model.loss, (batches(each, numbers) for each in lessons), options.passes)
    write(encoder.PASSAGE_FILE, stored(model, numbers))
    passage_lessons.report(encoder.close_odds)


if __name__ == "__main__":
    main()
