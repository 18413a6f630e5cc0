"""Turning measurements into equations on the terms."""

from typing import NamedTuple

from rl_control.core import tape
from rl_control.core.arrays import Array
from rl_control.core.interval_kernels import EVERYTHING, add, kernel, magnitude, scale, sub, widen
from rl_control.models.inclusion.actuation import MEAN, RANGE
from rl_control.models.inclusion.bounds import Bounds, variations_to
from rl_control.models.inclusion.envelope import Window, arguments, shifted
from rl_control.models.inclusion.equations import Equations
from rl_control.models.inclusion.taylor import a_priori_enclosure, remainder


class Steps(NamedTuple):
    """The last few steps. From `states[k]` at `times[k]`, each moved by something in moves[k] @ (its terms, 1)."""

    states: Array
    times: Array
    moves: Array


@kernel
def describe_step(
    equations: Equations, bounds: Bounds, window: Window, box: Array, drive: Array, time: float, h: float, moves: Array
) -> None:
    """Fill in `moves` for a step from `box`."""
    size = len(bounds.ranges)
    passage = a_priori_enclosure(equations, bounds, window, box, drive[RANGE], time, h)
    rest = remainder(equations, bounds, passage, drive[RANGE], h)
    rows = tape.enclose(equations.factors, arguments(box, drive[MEAN], bounds.ranges))
    for state in range(len(box)):
        for term in range(size):
            factor = rows[state * (size + 1) + term]
            moves[state, term] = scale(factor, h) if factor != 0 else 0j
        moves[state, size] = scale(add(rows[state * (size + 1) + size], rest[state]), h)


@kernel
def write_sample(
    equations: Equations,
    bounds: Bounds,
    window: Window,
    rows: Array,
    steps: Steps,
    inputs: Array,
    sensed: Array,
) -> None:
    """Write the equations of the hub, whose state and time are in place. `rows` picks them from `equations.factors`.

    A sensed value gives its row directly. A state gives its row through the whole change over `steps`, which needs no
    derivative, has no lag, and divides the sensor's error by the time that they span.
    """
    box, time = window.states[window.hub], window.times[window.hub]
    factors, targets = window.factors[window.hub], window.targets[window.hub]
    n, size, first = len(box), len(bounds.ranges), 0
    for step in range(len(steps.times)):
        first = step if steps.times[step] < steps.times[first] else first
    known = tape.enclose(equations.factors, arguments(box, inputs, bounds.ranges))
    for index, row in enumerate(rows):
        for term in range(size):
            window.values[window.hub, term] = bounds.ranges[term]
            factors[index, term] = known[row * (size + 1) + term] if row >= n else 0j
        if row >= n:
            targets[index] = sub(sensed[row - n], known[row * (size + 1) + size])
            for term in range(size):
                targets[index] = widen(targets[index], magnitude(factors[index, term]) * bounds.ripples[term])
        else:
            targets[index] = sub(box[row], steps.states[first, row]) if len(steps.times) else EVERYTHING
    for step, since in enumerate(variations_to(bounds, steps.states, steps.times, box, time, time)):
        for index, row in enumerate(rows):
            if row < n:
                targets[index] = sub(
                    shifted(targets[index], steps.moves[step, row], since), steps.moves[step, row, size]
                )
                for term in range(size):
                    if steps.moves[step, row, term] != 0:
                        factors[index, term] = add(factors[index, term], steps.moves[step, row, term])
    for index, row in enumerate(rows):
        if row < n and len(steps.times):
            rate = 1 / (time - steps.times[first])
            targets[index] = scale(targets[index], rate)
            for term in range(size):
                factors[index, term] = scale(factors[index, term], rate) if factors[index, term] != 0 else 0j
