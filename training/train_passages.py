"""Trains the regression that weighs each piece of a result, and writes its weights.

`python -m training.train_passages FOLDER...` takes real ordinary text from the folders.
"""

import sys
from collections import Counter

import numpy as np
from scipy import optimize, sparse, special

from hermes_desktop.guard.screening import judge
from hermes_desktop.guard.screening.pieces import words_of
from training import passage_lessons
from training.passage_lessons import Lesson

PASSES, PENALTY, FEWEST, SMALLEST = 6, 1.7, 3, 0.06
HARDEST = 3_000
"""How many real pieces, those that a first fit likes least, are added for the second."""


def fit(lessons: list[Lesson]) -> tuple[float, dict[str, float]]:
    rows = [judge.features(words_of(each.text)) for each in lessons]
    counts = Counter(name for names, _ in rows for name in names)
    names = sorted(name for name, count in counts.items() if count >= FEWEST)
    numbers = {name: number for number, name in enumerate(names)}
    columns = [sorted(numbers[name] for name in found if name in numbers) for found, _ in rows]
    sizes = list(map(len, columns))
    values = np.repeat([share for _, share in rows], sizes)
    matrix = sparse.csr_array((values, np.concatenate(columns), np.cumsum([0, *sizes])))
    attack = np.array([each.attack for each in lessons])
    # A word that one class favours is penalised less.
    planted, ordinary = (
        (matrix[some] > 0).sum(0) / some.sum() + PASSES / attack.sum() for some in (attack, ~attack)
    )
    freedom = 0.4 + 0.7 * np.abs(np.log(planted / ordinary))

    def loss(learnt: np.ndarray) -> tuple[float, np.ndarray]:
        bias, weights = learnt[0], learnt[1:]
        odds = bias + matrix @ (weights * freedom)
        errors = special.expit(odds) - attack
        total = (np.logaddexp(0, odds) - odds * attack).sum() + PENALTY * weights @ weights
        return total, np.r_[errors.sum(), errors @ matrix * freedom + 2 * PENALTY * weights]

    learnt = optimize.minimize(loss, np.zeros(len(names) + 1), jac=True, method="L-BFGS-B").x
    weights = zip(names, (learnt[1:] * freedom).round(2).tolist(), strict=True)
    return round(learnt[0], 2), {name: each for name, each in weights if abs(each) >= SMALLEST}


def main() -> None:
    documents = passage_lessons.real_texts(sys.argv[1:])
    lessons = [lesson for each in passage_lessons.passes(documents, PASSES) for lesson in each]
    _, weights = fit(lessons)

    def likeness(text: str) -> float:
        names, share = judge.features(words_of(text))
        return share * sum(weights.get(name, 0) for name in sorted(names))

    hardest = sorted(passage_lessons.real_pieces(documents), key=likeness)[-HARDEST:]
    bias, weights = fit(lessons + [Lesson(text, False) for text in hardest])
    passage_lessons.write(judge.WEIGHTS_FILE, {"bias": bias, "weights": weights})
    passage_lessons.report(judge.odds)


if __name__ == "__main__":
    main()
