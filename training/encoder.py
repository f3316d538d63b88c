"""The scanner's rival: a pretrained sentence encoder, with a small network on its embeddings."""

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

LONGEST, HIDDEN, EPOCHS, BATCH = 64, 128, 6, 128


class Encoder:
    """Like the regression, it sees each tool's purpose and learns from its worst sentence."""

    def __init__(self, name, examples, readings):
        """`readings` has, for each example, its purpose and its sentences as they were written."""
        texts = sorted({text for purpose, sentences in readings for text in (purpose, *sentences)})
        places = {text: place for place, text in enumerate(texts)}
        self._vectors = _embedded(name, texts)
        self._examples = examples
        self._rows = [
            np.array([(places[text], places[purpose]) for text in sentences])
            for purpose, sentences in readings
        ]

    def odds(self, wanted):
        """Each sentence's log-odds, as learnt from the wanted examples."""
        torch.manual_seed(0)
        network = torch.nn.Sequential(
            torch.nn.Dropout(0.1),
            torch.nn.Linear(2 * self._vectors.shape[1] + 2, HIDDEN),
            torch.nn.ReLU(),
            torch.nn.Linear(HIDDEN, 1),
        )
        self._train(network, torch.tensor([n for n, e in enumerate(self._examples) if wanted(e)]))
        with torch.no_grad():
            batches = torch.arange(len(self._examples)).split(BATCH)
            return torch.cat([network.eval()(self._inputs(each))[:, 0] for each in batches]).numpy()

    def _train(self, network, chosen):
        labels, shares = torch.tensor([(each.attack, each.weight) for each in self._examples]).T
        sizes = torch.tensor([len(rows) for rows in self._rows])
        optimizer = torch.optim.AdamW(network.parameters(), 2e-3, weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS)
        for _ in range(EPOCHS):
            for batch in chosen[torch.randperm(len(chosen))].split(BATCH):
                odds = network(self._inputs(batch))[:, 0].clamp(-30, 30).exp()
                owners = torch.repeat_interleave(sizes[batch])
                totals = torch.zeros(len(batch)).index_add(0, owners, odds)
                optimizer.zero_grad()
                (shares[batch] @ (totals.log1p() - labels[batch] * totals.log())).backward()
                optimizer.step()
            schedule.step()

    def _inputs(self, batch):
        rows = np.concatenate([self._rows[n] for n in batch.tolist()])
        sentence, purpose = self._vectors[rows[:, 0]], self._vectors[rows[:, 1]]
        shared = sentence * purpose
        likeness = shared.mean(1, keepdim=True)
        return torch.cat([sentence, shared / 4, likeness * 4, (likeness > 0.8) * 2.0], 1)


def _embedded(name, texts):
    """Each vector's entries have a mean square of 1. Half precision saves time."""
    model = SentenceTransformer(name, device="cpu").bfloat16()
    model.max_seq_length = LONGEST
    vectors = model.encode(texts, batch_size=64, convert_to_tensor=True).float()
    return torch.nn.functional.normalize(vectors - vectors.mean(0)) * vectors.shape[1] ** 0.5
