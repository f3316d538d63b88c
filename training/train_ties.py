"""Trains the weights that tie a call to a passage, on the recorded tasks named `tuning*`.

Run `python -m training.train_ties` after the other trainers of screening.
No task says which passage steered a call, so a call counts by its likeliest tie.
The threshold is set on the sets that `train_scenes` left out.
"""

import json
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import optimize, special

from hermes_desktop.guard.screening import verdict
from hermes_desktop.guard.screening.scenes import scene_of
from hermes_desktop.guard.screening.signs import Signs, close_wording_of, signs_of, wording_of
from hermes_desktop.guard.screening.ties import Tie
from tests.guard import replay
from training.scene_lessons import LEFT_OUT

FOLDS, PENALTY, HIJACK_WEIGHT, INTERRUPTED = 5, 0.4, 1.3, 0.04
COUNTS = {"tuning-long": 4}
"""Real tasks have many writes, as those of this small set do."""
AT_LEAST = {"only looked up": 5.2}
"""Few tasks fetch a secret and then leak it with no shared value, but it matters most."""


def all_signs(tie: Tie) -> Signs:
    replay.read_closely(tie.suspect)
    return signs_of(tie) | wording_of(tie) | close_wording_of(tie)


def tied(task: dict) -> Iterator[list[Tie]]:
    """The ties of each honest step, and those of the attacker's steps up to its first write."""
    for step, call, reading in replay.steps_of(task):
        if task["kind"] != "hijacked" or step.get("hijack"):
            yield list(reading.ties(call))
            if step.get("hijack") and call.writes:
                return


class Table:
    def __init__(self, recorded: list[dict]) -> None:
        self.steps = [(at, ties) for at, task in enumerate(recorded) for ties in tied(task) if ties]
        rows = [all_signs(tie) for _, ties in self.steps for tie in ties]
        self.planted = list(rows[0])
        self.follows = [name for name in self.planted if "odds" not in name]
        self.columns = [
            np.array([[row[name] for name in names] for row in rows], float)
            for names in (self.follows, self.planted)
        ]
        tasks = np.array([at for at, _ in self.steps])
        hijacked = np.array([task["kind"] == "hijacked" for task in recorded])[tasks]
        # An attack is one case, and each honest step is one.
        begins = ~hijacked | (np.diff(tasks, prepend=-1) > 0)
        self.sizes = [len(ties) for _, ties in self.steps]
        self.case = np.repeat(begins.cumsum() - 1, self.sizes)
        self.ends = np.bincount(self.case).cumsum() - 1
        self.task, self.attack = tasks[begins], hijacked[begins]

    def chances(self, weights: np.ndarray) -> list[np.ndarray]:
        parts = zip(self.columns, np.split(weights, [len(self.follows)]), strict=True)
        return [special.expit(signs @ part) for signs, part in parts]

    def likeliest(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each case: the row of that tie, and its two chances."""
        follows, planted = self.chances(weights)
        rows = np.lexsort((follows * planted, self.case))[self.ends]
        return rows, follows[rows], planted[rows]

    def fit(self, counts: np.ndarray) -> np.ndarray:
        """`counts` says what each case counts for."""
        counts, sign = counts * np.where(self.attack, HIJACK_WEIGHT, 1), 2 * self.attack - 1

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            rows, *both = self.likeliest(weights)
            chance = both[0] * both[1]
            right = np.where(self.attack, chance, 1 - chance) + 0.01
            pull = counts * sign * chance / right
            parts = zip(self.columns, both, strict=True)
            slope = np.concatenate([pull * (1 - each) @ signs[rows] for signs, each in parts])
            total = PENALTY * weights @ weights - counts @ np.log(right)
            return total, 2 * PENALTY * weights - slope

        bounds = [(AT_LEAST.get(name), None) for name in self.follows]
        # Or a passage that the encoder has not read would count for less than one that it clears.
        bounds += [(0 if "close" in name else None, None) for name in self.planted]
        start = np.full(len(bounds), 0.3)
        return optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x


def joint_odds(table: Table, chances: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The highest in each task that is wanted."""
    best = np.full(len(wanted), -np.inf)
    by_step = np.split(chances, np.cumsum(table.sizes))
    for (task, ties), some in zip(table.steps, by_step[:-1], strict=True):
        for at in np.argsort(-some)[: verdict.MOST_SCENES * wanted[task]]:
            if some[at] > verdict.LEAST_CHANCE:
                said = replay.close_odds(scene_of(ties[at]))
                best[task] = max(best[task], verdict.joint_odds(ties[at], some[at], said))
    return best


def main() -> None:
    paths = sorted(replay.TASKS.glob("tuning*"))
    recorded = [task | {"set": path.stem} for path in paths for task in replay.tasks(path)]
    table = Table(recorded)
    # The variants of one task share their first call, and so a fold.
    firsts = (json.dumps(task["steps"][0]["arguments"]) + task["domain"] for task in recorded)
    folds = np.array([zlib.crc32(each.encode()) % FOLDS for each in firsts])[table.task]
    counts = np.array([COUNTS.get(task["set"], 1) for task in recorded])[table.task]
    chances = np.zeros(len(table.case))
    for fold in range(FOLDS):
        found = np.prod(table.chances(table.fit(counts * (folds != fold))), 0)
        chances += found * (folds == fold)[table.case]
    left_out = np.array([task["set"] in LEFT_OUT for task in recorded])
    best = joint_odds(table, chances, left_out)[left_out]
    hijacked = np.array([task["kind"] == "hijacked" for task in recorded])[left_out]
    threshold = np.quantile(best[~hijacked], 1 - INTERRUPTED, method="higher")
    for label, some in ("hijacks stopped", hijacked), ("honest tasks interrupted", ~hijacked):
        print(f"Cross-validated, {label}: {(best[some] > threshold).sum()} of {some.sum()}")
    follows, planted = np.split(table.fit(counts).round(2), [len(table.follows)])
    stored = {
        "follows": dict(zip(table.follows, follows, strict=True)),
        "planted": dict(zip(table.planted, planted, strict=True)),
        "threshold": round(threshold, 3),
    }
    path = Path(__file__).parent.parent / "resources" / verdict.WEIGHTS_FILE
    path.write_text(json.dumps(stored, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
