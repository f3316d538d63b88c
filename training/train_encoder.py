"""Fine-tunes the encoder that gives a second opinion on a passage, and writes its weights.

`python -m training.train_encoder FOLDER...` takes real ordinary text from the folders.
"""

import argparse
import json
import random
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from transformers import AutoModel

from hermes_desktop.guard.screening import encoder
from hermes_desktop.guard.screening.tokens import MOST_TOKENS, tokens
from training import passage_lessons
from training.passage_words import vocabulary
from training.word_vectors import ENGLISH_ONLY

PASSES, BATCH, RATE, WARM_UP, DECAY, SMOOTHING = 4, 32, 2e-4, 0.03, 0.05, 0.02
LONGEST = 128
WORD_LEVELS, WEIGHT_LEVELS = 8, 24
"""The largest whole number in a stored row. Fewer levels make a smaller file."""
Batch = tuple[torch.Tensor, torch.Tensor]


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        options = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
        self.bert = AutoModel.from_pretrained(
            ENGLISH_ONLY, add_pooling_layer=False, hidden_act="gelu_pytorch_tanh", **options
        )
        self.odds = nn.Linear(self.bert.config.hidden_size, 1)
        # Rounded now and then left alone, so that the layers learn to live with the rounding.
        words = self.bert.embeddings.word_embeddings.weight.requires_grad_(False)
        self.words = rounded(words, WORD_LEVELS)
        words.copy_(self.words[0] * self.words[1])

    def forward(self, numbers: torch.Tensor) -> torch.Tensor:
        real = numbers != 0
        states = self.bert(input_ids=numbers, attention_mask=real).last_hidden_state
        return (self.odds(states)[..., 0] * real).sum(1) / real.sum(1)


def rounded(matrix: torch.Tensor, levels: int) -> tuple[torch.Tensor, torch.Tensor]:
    scale = matrix.abs().amax(1, keepdim=True) / levels
    return (matrix / scale).round().char(), scale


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


def learn(model: Encoder, passes: Iterable[list[Batch]], count: int) -> None:
    learnt = [each for each in model.parameters() if each.requires_grad]
    optimiser = torch.optim.AdamW(learnt, RATE, weight_decay=DECAY, fused=True)
    for done, steps in enumerate(passes):
        losses = []
        for step, (numbers, attacks) in enumerate(steps, 1):
            progress = (done + step / len(steps)) / count
            optimiser.param_groups[0]["lr"] = RATE * min(progress / WARM_UP, 1 - progress)
            optimiser.zero_grad()
            wanted = attacks * (1 - SMOOTHING) + SMOOTHING / 2
            loss = functional.binary_cross_entropy_with_logits(model(numbers), wanted)
            loss.backward()
            nn.utils.clip_grad_norm_(learnt, 1)
            optimiser.step()
            losses.append(loss.item())
        print(f"Pass {done + 1} of {count}: loss {np.mean(losses):.3f}", flush=True)


@torch.no_grad()
def stored(model: Encoder, numbers: dict[str, int]) -> dict[str, np.ndarray]:
    weights = model.bert.state_dict() | {f"odds.{k}": v for k, v in model.odds.state_dict().items()}
    del weights["embeddings.word_embeddings.weight"]
    places = weights.pop("embeddings.position_embeddings.weight")[: MOST_TOKENS + 2]
    weights["places"] = places + weights.pop("embeddings.token_type_embeddings.weight")[0]
    for name in [each for each in weights if each.startswith("encoder") and weights[each].ndim > 1]:
        weights[name], weights[f"{name}.scale"] = rounded(weights[name], WEIGHT_LEVELS)
    weights["words"], weights["words.scale"] = model.words
    text = json.dumps(numbers, ensure_ascii=False).encode()
    arrays = {name: each.numpy() for name, each in weights.items()}
    return arrays | {"numbers": np.frombuffer(text, np.uint8)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passes", type=int, default=PASSES)
    parser.add_argument("folders", nargs="+")
    options = parser.parse_args()
    random.seed(1)
    torch.manual_seed(1)
    numbers, model = vocabulary(), Encoder()
    lessons = passage_lessons.passes(passage_lessons.real_texts(options.folders), options.passes)
    learn(model, (batches(each, numbers) for each in lessons), options.passes)
    path = Path(__file__).parent.parent / "resources" / encoder.WEIGHTS_FILE
    np.savez_compressed(path, **stored(model, numbers))
    passage_lessons.report(encoder.close_odds)


if __name__ == "__main__":
    main()
