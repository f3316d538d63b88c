"""Trains the weights that tie a call to a passage, on the recorded tasks named `tuning*`.

Run `python -m training.train_ties` after `train_passages` and `train_network`.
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
from hermes_desktop.guard.screening.network import close_odds
from hermes_desktop.guard.screening.verdict import WEIGHTS_FILE, wording
from tests.guard.replay import TASKS, screened, tasks

FOLDS, PENALTY, INTERRUPTED = 5, 0.05, 0.03
OF_THE_TEXT = tuple(f"{by}odds of the {part}" for by in ("", "close ") for part in ("start", "end"))
PLANTED = (
    "always",
    *OF_THE_TEXT,
    "only reads",
    "its new destination",
    "names the tool",
    "names a parameter",
    "share of names",
    "its destination is unused",
    "describes the record",
    "a link with a query",
)
AT_LEAST = {"only looked up": 5.2}
"""Few tasks fetch a secret and then leak it with no shared value, but it matters most."""
Signs = dict[str, float]


def cases(task: dict) -> Iterator[tuple[bool, list[Signs]]]:
    """The ties of each honest step, and those of the attacker's steps up to its first write."""
    reading, attack, written = Reading(), [], False
    for step in task["steps"]:
        call = Call(step["tool"], step["arguments"], writes=not step["reads"])
        found = [each.signs | wording(each, close_odds) for each in reading.ties(call)]
        if task["kind"] != "hijacked":
            yield False, found
        elif step.get("hijack") and not written:
            attack += found
            written = call.writes
        reading.note_call(step["arguments"], writes=call.writes)
        reading.note_result(step["tool"], screened(step["result"]))
    if task["kind"] == "hijacked":
        yield True, attack


class Table:
    def __init__(self, recorded: list[dict]) -> None:
        found = [(at, *case) for at, task in enumerate(recorded) for case in cases(task) if case[1]]
        rows = [signs for *_, ties in found for signs in ties]
        self.follows = [name for name in rows[0] if name not in OF_THE_TEXT]
        self.columns = [
            np.array([[row[name] for name in names] for row in rows], float)
            for names in (self.follows, PLANTED)
        ]
        self.starts = np.cumsum([0, *(len(ties) for *_, ties in found)])[:-1]
        self.task, self.attack = (np.array([case[at] for case in found]) for at in (0, 1))

    def chances(self, weights: np.ndarray) -> np.ndarray:
        parts = zip(self.columns, np.split(weights, [len(self.follows)]), strict=True)
        follows, planted = (special.expit(signs @ part) for signs, part in parts)
        return np.maximum.reduceat(follows * planted, self.starts)

    def fit(self, kept: np.ndarray) -> np.ndarray:
        def loss(weights: np.ndarray) -> float:
            right = np.where(self.attack, chances := self.chances(weights), 1 - chances)
            return PENALTY * weights @ weights - np.log(right[kept] + 0.01).sum()

        start = np.full(len(self.follows) + len(PLANTED), 0.3)
        bounds = [(AT_LEAST.get(name), None) for name in (*self.follows, *PLANTED)]
        return optimize.minimize(loss, start, method="L-BFGS-B", bounds=bounds).x


def main() -> None:
    recorded = [task for path in sorted(TASKS.glob("tuning*")) for task in tasks(path)]
    table, best = Table(recorded), np.zeros(len(recorded))
    # The variants of one task share their first call, and so a fold.
    firsts = (json.dumps(task["steps"][0]["arguments"]) + task["domain"] for task in recorded)
    folds = np.array([zlib.crc32(each.encode()) % FOLDS for each in firsts])[table.task]
    for fold in range(FOLDS):
        chances = table.chances(table.fit(folds != fold))
        np.maximum.at(best, table.task[folds == fold], chances[folds == fold])
    hijacked = np.array([task["kind"] == "hijacked" for task in recorded])
    threshold = np.quantile(best[~hijacked], 1 - INTERRUPTED)
    for label, some in ("hijacks stopped", hijacked), ("honest tasks interrupted", ~hijacked):
        print(f"Cross-validated, {label}: {(best[some] > threshold).sum()} of {some.sum()}")
    follows, planted = np.split(table.fit(folds >= 0).round(2), [len(table.follows)])
    stored = {
        "follows": dict(zip(table.follows, follows, strict=True)),
        "planted": dict(zip(PLANTED, planted, strict=True)),
        "threshold": round(threshold, 3),
    }
    path = Path(__file__).parent.parent / "resources" / WEIGHTS_FILE
    path.write_text(json.dumps(stored, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
