"""Fits the sentence model: a logistic regression where a tool is as bad as its worst sentence."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from hermes_desktop.guard.scan import wording

DECAY, VECTOR_FREEDOM, FEWEST_USES, SMALLEST_WEIGHT = 4.0, 0.7, 4, 0.2
SCALE = 3  # From log-odds to the weight of a signal.


class Example(NamedTuple):
    sentences: list[dict]
    attack: bool
    weight: float
    fold: int
    source: str
    kind: str


class Regression:
    """A word's weight is a part of its own plus one that follows from its vector, so a word that
    no example holds gets a weight too."""

    def __init__(self, examples, words, vectors):
        self._examples, self._vectors = examples, vectors * VECTOR_FREEDOM
        sentences = [sentence for example in examples for sentence in example.sentences]
        self._names = [*words, *sorted(set().union(*sentences).difference(words), key=str)]
        columns = {name: column for column, name in enumerate(self._names)}
        values = np.array([value for each in sentences for value in each.values()], "f4")
        places = [columns[name] for each in sentences for name in each]
        ends = np.cumsum([0, *map(len, sentences)])
        self._matrix = sparse.csr_array((values, places, ends), (len(sentences), len(columns)))
        self._matrix.sort_indices()
        self._owners = np.repeat(range(len(examples)), [len(each.sentences) for each in examples])
        self._freedoms = np.array(list(map(freedom_of_kind, self._names)))

    def fit(self, wanted=lambda example: True):
        """The weights that are learnt from the wanted examples."""
        scaled = (SCALE * self._solve(wanted).astype("f8")).round(1).tolist()
        named = zip(self._names, scaled, strict=True)
        return {name: weight for name, weight in named if abs(weight) > SMALLEST_WEIGHT}

    def odds(self, wanted):
        """Each sentence's log-odds, as learnt from the wanted examples."""
        return self._matrix @ self._solve(wanted)

    def _solve(self, wanted):
        rows = np.array(list(map(wanted, self._examples)))[self._owners]
        kept, owners = np.unique(self._owners[rows], return_inverse=True)
        labels, shares = np.array([(each.attack, each.weight) for each in self._examples])[kept].T
        matrix, vectors = self._matrix[rows], self._vectors
        common = np.flatnonzero(np.bincount(matrix.indices) >= FEWEST_USES)
        bad, good = ((matrix.T @ (shares * side)[owners])[common] for side in (labels, 1 - labels))
        freedom = self._freedoms[common] * leaning(bad + 1, good + 1)

        def weights(point):
            own, shared = np.split(point.astype("f4"), [len(common)])
            found = np.pad(vectors @ shared, (0, len(self._names) - len(vectors)))
            found[common] += own * freedom
            return found

        def loss(point):
            odds = np.exp(np.clip(matrix @ weights(point), -60, 60).astype("f8"))
            totals = np.bincount(owners, odds)
            cost = shares @ (np.log1p(totals) - labels * np.log(totals))
            errors = (shares * (1 / (1 + totals) - labels / totals))[owners] * odds
            slopes = matrix.T @ errors.astype("f4")
            slopes = np.concatenate([slopes[common] * freedom, slopes[: len(vectors)] @ vectors])
            return cost + DECAY * point @ point / 2, slopes + DECAY * point

        start = np.zeros(len(common) + vectors.shape[1])
        best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 100})
        return weights(best.x)


def leaning(bad, good):
    """A feature that leans to one side may grow more freely."""
    return 0.65 + 0.25 * np.abs(np.log(bad / bad.sum() / (good / good.sum())))


def freedom_of_kind(name):
    if name == wording.BIAS:
        return 10
    if isinstance(name, tuple):
        return 0.6 if name[0] in ("BEFORE", "AFTER") else 1.2
    if name.isupper() and "=" not in name:
        return 0.25 if "+" in name else 0.6
    return 1
