"""Finding the stretches in which every signal is known, and sampling them once a step."""

import math
from collections.abc import Iterable

import numpy as np

from rl_control.core.arrays import Array
from rl_control.recordings.signals import Series

ON_GRID = 1e-6  # s; a float holds seconds since 1970 to a quarter of this


def gaps(times: Array, longest: float, lasts: float = 0.0) -> Array:
    """Rows of (from, to) in which nothing is known, with those before and after all. A sample `lasts` so long."""
    at = np.flatnonzero(np.diff(times) > longest + ON_GRID)
    return np.column_stack([[-np.inf, *(times[at] + lasts), times[-1] + lasts], [times[0], *times[at + 1], np.inf]])


def stale(commands: Array, sensor_gaps: Array, longest: float) -> Array:
    """From the end of each gap in the readings until the next command, unless one came just before.

    Commands may have been lost in the gap too, so an older one cannot be trusted to have held.
    """
    ends = sensor_gaps[1:-1, 1]
    padded = np.concatenate([[-np.inf], commands, [np.inf]])
    following = np.searchsorted(padded, ends + ON_GRID, "right")
    return np.column_stack([ends - longest, padded[following]])[padded[following - 1] < ends - longest]


def outside(samples: Series, least: float, greatest: float) -> Array:
    """Rows of (from, to) between the samples that are within the range, wherever others are not."""
    edges = np.diff(((samples.values < least) | (samples.values > greatest)).astype(np.int8), prepend=0, append=0)
    padded = np.concatenate([[-np.inf], samples.times, [np.inf]])
    return np.column_stack([padded[np.flatnonzero(edges > 0)], padded[np.flatnonzero(edges < 0) + 1]])


def stretches(holes: Iterable[Array]) -> Array:
    """Rows of (from, to) that no hole touches."""
    table = np.concatenate(list(holes))
    table = table[np.argsort(table[:, 0], kind="stable")]
    between = np.column_stack([np.maximum.accumulate(table[:-1, 1]), table[1:, 0]])
    return between[between[:, 0] < between[:, 1]]


def grid(beat: Array, begin: float, end: float, dt: float) -> tuple[float, int]:
    """The start and the number of steps. It starts on a reading, so that readings once a step come out unchanged."""
    first = np.searchsorted(beat, begin - ON_GRID)
    start = float(beat[first]) if first < len(beat) else end
    return start, math.floor((end - start + ON_GRID) / dt)


def interpolated(samples: Series, start: float, steps: int, dt: float) -> Array:
    return np.interp(np.arange(steps + 1), *_in_steps(samples, start, steps, dt))


def held_mean(samples: Series, start: float, steps: int, dt: float) -> Array:
    """The mean over each step of a value that holds until the next."""
    times, values = _in_steps(samples, start, steps, dt)
    bounds = np.arange(steps + 1.0)
    edges = np.sort(np.concatenate([bounds, times[(times > 0) & (times < steps) & (times % 1 > 0)]]), kind="stable")
    holding = values[np.maximum(np.searchsorted(times, edges[:-1], "right") - 1, 0)]
    firsts = np.searchsorted(edges, bounds)
    # Summing departures from each step's first value leaves a constant command exact.
    base = holding[firsts[:-1]]
    holding -= np.repeat(base, np.diff(firsts))
    return base + np.add.reduceat(holding * np.diff(edges), firsts[:-1])


def _in_steps(samples: Series, start: float, steps: int, dt: float) -> tuple[Array, Array]:
    """The samples around a stretch, with times counted in steps. Those within rounding of the grid are put on it."""
    first, last = np.searchsorted(samples.times, [start - ON_GRID, start + steps * dt + ON_GRID])
    rows = slice(max(first - 1, 0), last + 1)
    times = np.clip(samples.times[rows] - start, -1e12, 1e12) / dt  # a neighbour's garbled time must not overflow
    whole = np.rint(times)
    np.copyto(times, whole, where=np.abs(times - whole) <= ON_GRID / dt)
    return times, samples.values[rows]
