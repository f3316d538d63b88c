"""What the trainers of the two encoders share: the base model, the steps and the stored form."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from transformers import AutoModel

from training.word_vectors import ENGLISH_ONLY

RATE, WARM_UP, DECAY, SMOOTHING = 2e-4, 0.03, 0.05, 0.02
WEIGHT_LEVELS = 24
"""The largest whole number in a stored row. Fewer levels make a smaller file."""


def pretrained(dropout: float = 0) -> nn.Module:
    options = {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": 0.0}
    return AutoModel.from_pretrained(
        ENGLISH_ONLY, add_pooling_layer=False, hidden_act="gelu_pytorch_tanh", **options
    )


def binary_loss(odds: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    wanted = labels * (1 - SMOOTHING) + SMOOTHING / 2
    return functional.binary_cross_entropy_with_logits(odds, wanted, reduction="none")


def learn(model: nn.Module, loss_of: Callable, passes: Iterable[Sequence], count: int) -> None:
    learnt = [each for each in model.parameters() if each.requires_grad]
    optimiser = torch.optim.AdamW(learnt, RATE, weight_decay=DECAY, fused=True)
    for done, steps in enumerate(passes):
        losses = []
        for step, batch in enumerate(steps, 1):
            progress = (done + step / len(steps)) / count
            optimiser.param_groups[0]["lr"] = RATE * min(progress / WARM_UP, 1 - progress)
            optimiser.zero_grad()
            loss = loss_of(batch)
            loss.backward()
            nn.utils.clip_grad_norm_(learnt, 1)
            optimiser.step()
            losses.append(loss.item())
        print(f"Pass {done + 1} of {count}: loss {np.mean(losses):.3f}", flush=True)


def rounded(matrix: torch.Tensor, levels: int) -> tuple[torch.Tensor, torch.Tensor]:
    scale = matrix.abs().amax(1, keepdim=True) / levels
    return (matrix / scale).round().char(), scale


def stored_layers(bert: nn.Module) -> dict[str, torch.Tensor]:
    """All but the tables of words and places."""
    weights = {k: v for k, v in bert.state_dict().items() if "_embeddings" not in k}
    for name in [each for each in weights if weights[each].ndim > 1]:
        weights[name], weights[f"{name}.scale"] = rounded(weights[name], WEIGHT_LEVELS)
    return weights


def write(name: str, weights: dict[str, torch.Tensor]) -> None:
    arrays = {key: each.detach().numpy() for key, each in weights.items()}
    np.savez_compressed(Path(__file__).parent.parent / "resources" / name, **arrays)
