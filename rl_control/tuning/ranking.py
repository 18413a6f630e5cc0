"""Putting trials in order, from the outcomes of their runs."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from rl_control.tuning.objectives import Objective, Outcome
from rl_control.tuning.space import Point


@dataclass(frozen=True)
class Trial:
    """One point of the space. `runs` has a row for each environment and a column for each seed, once it is scored."""

    number: int
    point: Point
    search_s: float
    runs: Sequence[Sequence[Outcome]] = field(default=())

    @property
    def cpu_s(self) -> float:
        return self.search_s + sum(run.cpu_s for row in self.runs for run in row)


@dataclass(frozen=True)
class Standing:
    """How a trial did. `values` has one mean for each environment, over the runs that count.

    `score` is that mean if there is one environment, and otherwise the mean of the trial's percentiles in each.
    `percentile` is the share of all trials that it beats.
    """

    status: str
    values: list[float | None]
    score: float | None
    percentile: float


def standings(trials: Sequence[Trial], objective: Objective) -> list[Standing]:
    """Fewer diverged runs come first, then fewer unsolved ones, and then the better score.

    Environments are combined by rank, so that none counts for more because its numbers are larger.
    """
    results = [[_result(row, objective) for row in trial.runs] for trial in trials]
    by_environment = [percentiles([key for key, _ in column]) for column in zip(*results, strict=True)]
    ranks = [round(fmean(row), 12) for row in zip(*by_environment, strict=True)]
    keys = [
        (sum(key[0] for key, _ in row), sum(key[1] for key, _ in row), -rank)
        for row, rank in zip(results, ranks, strict=True)
    ]
    found = []
    for row, rank, (diverged, unsolved, _), percentile in zip(results, ranks, keys, percentiles(keys), strict=True):
        values = [value for _, value in row]
        status = "diverged" if diverged else "unsolved" if unsolved else "scored"
        found.append(Standing(status, values, values[0] if len(row) == 1 else rank, percentile))
    return found


def percentiles(keys: Sequence[Any]) -> list[float]:
    """For each key, the share of the keys that are greater, with half of those that are equal: between 0 and 1."""
    order = sorted(keys)
    return [1 - (bisect_left(order, key) + bisect_right(order, key)) / (2 * len(order)) for key in keys]


def _result(runs: Sequence[Outcome], objective: Objective) -> tuple[tuple[int, int, float], float | None]:
    """In one environment: a key that is less for a better trial, and the mean value."""
    ended = [run for run in runs if run.value is not None]
    values = [run.value for run in ended if run.value is not None and (run.solved or not objective.needs_solving)]
    failures = len(runs) - len(ended), len(ended) - len(values)
    if not values:
        return (*failures, fmean([run.shortfall for run in ended] or [0.0])), None
    return (*failures, -fmean(values) if objective.highest else fmean(values)), fmean(values)
