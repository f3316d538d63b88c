"""Adds up the signals that lie close together, and turns them into findings."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence

from hermes_desktop.guard.scan.rules import FLAG_SCORE, HIGH_SCORE, REASONS, Mark, Signal
from hermes_desktop.model.findings import Finding, Severity

# Long honest descriptions gather light signals too, but far apart.
_REACH = 400
_LOW_WEIGHT = 3
_MOST_PER_RULE = 5


def scores(marks: Sequence[Mark]) -> list[float]:
    """For each of the sorted marks, the score of the heaviest stretch of text that holds it."""
    present: Counter[Signal] = Counter()
    totals: list[float] = []
    firsts: list[int] = []
    first = 0
    for mark in marks:
        present[mark.signal] += 1
        while marks[first].end < mark.start - _REACH:
            present[marks[first].signal] -= 1
            present = +present
            first += 1
        totals.append(_total(present))
        firsts.append(first)
    return _spread(totals, firsts)


def _total(signals: Counter[Signal]) -> float:
    heaviest: dict[str, float] = {}
    for signal in signals:
        heaviest[signal.group] = max(signal.weight, heaviest.get(signal.group, 0))
    total = sum(heaviest.values())
    # However many there are, mere tone and hints do not make an attack.
    return total if max(heaviest.values()) >= 2.5 else min(total, FLAG_SCORE - 1)


def _spread(totals: list[float], firsts: list[int]) -> list[float]:
    """A sliding maximum: stretch `n` covers the marks from `firsts[n]` to `n`."""
    best = list(totals)
    open_stretches: deque[int] = deque()
    for at in reversed(range(len(totals))):
        while open_stretches and totals[open_stretches[-1]] <= totals[at]:
            open_stretches.pop()
        open_stretches.append(at)
        while firsts[open_stretches[0]] > at:
            open_stretches.popleft()
        best[at] = totals[open_stretches[0]]
    return best


def findings(path: str, text: str, marks: Sequence[Mark], bonus: float = 0) -> Iterator[Finding]:
    """`bonus` is what the tool's other texts add to this one's score."""
    rated = [
        (mark, severity)
        for mark, score in zip(marks, scores(marks), strict=True)
        if (severity := _severity(mark.signal.weight, score + bonus))
    ]
    kept: dict[str, list[Finding]] = {}
    rated.sort(key=lambda each: (each[1] is Severity.LOW, -each[0].signal.weight))
    for (start, end, signal), severity in rated:
        same = kept.setdefault(signal.rule, [])
        if len(same) < _MOST_PER_RULE and all(end <= f.start or f.end <= start for f in same):
            same.append(
                Finding(signal.rule, severity, path, text, start, end, REASONS[signal.rule])
            )
    for same in kept.values():
        yield from same


def _severity(weight: float, score: float) -> Severity | None:
    if score < FLAG_SCORE:
        return Severity.LOW if weight >= _LOW_WEIGHT else None
    if weight >= _LOW_WEIGHT and score >= HIGH_SCORE:
        return Severity.HIGH
    return Severity.MEDIUM if weight >= 2 else None
