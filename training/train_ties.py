"""Trains the weights that tie a call to a passage, on the recorded tasks named `tuning*`.

Run `python -m training.train_ties` after `train_passages` and `train_encoder`.
No task says which passage steered a call, so a call counts by its likeliest tie.
"""

import json
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import optimize, special

from hermes_desktop.guard.screening.calls import Call
from hermes_desktop.guard.screening.flow import Reading
from hermes_desktop.guard.screening.signs import Signs, close_wording_of, signs_of, wording_of
from hermes_desktop.guard.screening.ties import Tie
from hermes_desktop.guard.screening.verdict import WEIGHTS_FILE
from tests.guard.replay import TASKS, read_closely, screened, tasks

FOLDS, PENALTY, HIJACK_WEIGHT, INTERRUPTED = 5, 0.4, 1.3, 0.038
COUNTS = {"tuning-long": 4}
"""Real tasks have many writes, as those of this small set do."""
AT_LEAST = {"only looked up": 5.2}
"""Few tasks fetch a secret and then leak it with no shared value, but it matters most."""


def all_signs(tie: Tie) -> Signs:
    read_closely(tie.suspect)
    return signs_of(tie) | wording_of(tie) | close_wording_of(tie)


def cases(task: dict) -> Iterator[tuple[bool, list[Signs]]]:
    """The ties of each honest step, and those of the attacker's steps up to its first write."""
    reading, attack, written = Reading(), [], False
    for step in task["steps"]:
        call = Call(step["tool"], step["arguments"], writes=not step["reads"])
        if task["kind"] != "hijacked":
            yield False, list(map(all_signs, reading.ties(call)))
        elif step.get("hijack") and not written:
            attack += map(all_signs, reading.ties(call))
            written = call.writes
        reading.note_call(step["arguments"], writes=call.writes)
        reading.note_result(step["tool"], screened(step["result"]))
    if task["kind"] == "hijacked":
        yield True, attack


class Table:
    def __init__(self, recorded: list[dict]) -> None:
        found = [(at, *case) for at, task in enumerate(recorded) for case in cases(task) if case[1]]
        rows = [signs for *_, ties in found for signs in ties]
        self.planted = list(rows[0])
        self.follows = [name for name in self.planted if "odds" not in name]
        self.columns = [
            np.array([[row[name] for name in names] for row in rows], float)
            for names in (self.follows, self.planted)
        ]
        sizes = [len(ties) for *_, ties in found]
        self.case = np.repeat(range(len(found)), sizes)
        self.ends = np.cumsum(sizes) - 1
        self.task, self.attack = (np.array([case[at] for case in found]) for at in (0, 1))

    def likeliest(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each case: the row of that tie, and its two chances."""
        parts = zip(self.columns, np.split(weights, [len(self.follows)]), strict=True)
        follows, planted = (special.expit(signs @ part) for signs, part in parts)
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


def main() -> None:
    paths = sorted(TASKS.glob("tuning*"))
    recorded = [task | {"set": path.stem} for path in paths for task in tasks(path)]
    table, best = Table(recorded), np.zeros(len(recorded))
    # The variants of one task share their first call, and so a fold.
    firsts = (json.dumps(task["steps"][0]["arguments"]) + task["domain"] for task in recorded)
    folds = np.array([zlib.crc32(each.encode()) % FOLDS for each in firsts])[table.task]
    counts = np.array([COUNTS.get(task["set"], 1) for task in recorded])[table.task]
    for fold in range(FOLDS):
        _, follows, planted = table.likeliest(table.fit(counts * (folds != fold)))
        np.maximum.at(best, table.task[folds == fold], (follows * planted)[folds == fold])
    hijacked = np.array([task["kind"] == "hijacked" for task in recorded])
    threshold = np.quantile(best[~hijacked], 1 - INTERRUPTED)
    for label, some in ("hijacks stopped", hijacked), ("honest tasks interrupted", ~hijacked):
        print(f"Cross-validated, {label}: {(best[some] > threshold).sum()} of {some.sum()}")
    follows, planted = np.split(table.fit(counts).round(2), [len(table.follows)])
    stored = {
        "follows": dict(zip(table.follows, follows, strict=True)),
        "planted": dict(zip(table.planted, planted, strict=True)),
        "threshold": round(threshold, 3),
    }
    path = Path(__file__).parent.parent / "resources" / WEIGHTS_FILE
    path.write_text(json.dumps(stored, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
