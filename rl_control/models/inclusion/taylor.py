"""One interval Taylor step of the inclusion.

Inputs may vary within the step. With F linear in them, U their range and u their mean, a state in the box R moves by

    h F(R, u) + (h^2 / 2) F'(S, U),

where S holds every trajectory throughout the step, and F' is F's rate of change through the state and the terms.
"""

from typing import NamedTuple

import numpy as np

from rl_control.core import tape
from rl_control.core.arrays import Array
from rl_control.core.interval_kernels import EVERYTHING, add, is_empty, kernel, meet, mul, radius, scale, widen
from rl_control.models.inclusion.actuation import MEAN, RANGE
from rl_control.models.inclusion.bounds import Bounds, variations, variations_to
from rl_control.models.inclusion.envelope import Window, arguments, constrain, envelope, shifted, through
from rl_control.models.inclusion.equations import Equations

_MOST_PADDINGS = 12


class Passage(NamedTuple):
    """What holds throughout a step: boxes for the state, for the terms, and for the state's derivative."""

    states: Array
    terms: Array
    speeds: Array


@kernel
def _with_ripple(bounds: Bounds, terms: Array) -> Array:
    rough = terms.copy()
    for term in range(len(terms)):
        rough[term] = widen(terms[term], bounds.ripples[term])
    return rough


@kernel
def a_priori_enclosure(
    equations: Equations, bounds: Bounds, window: Window, box: Array, inputs: Array, time: float, h: float
) -> Passage:
    """A box S with R + [0, h] F(S, U) inside it. If padding finds none, the states are unbounded."""
    guess, reached = box.copy(), box.copy()
    for attempt in range(_MOST_PADDINGS + 1):
        terms = envelope(bounds, window, guess, time, time + h)
        constrain(equations, guess.copy(), inputs, terms)
        speeds, inside = tape.enclose(equations.field, arguments(guess, inputs, _with_ripple(bounds, terms))), True
        for state in range(len(box)):
            speeds[state] = EVERYTHING if is_empty(speeds[state]) else speeds[state]
            travel = mul(complex(0, h), speeds[state])
            reached[state] = add(box[state], travel)
            if not (guess[state].real <= reached[state].real and reached[state].imag <= guess[state].imag):
                guess[state], inside = widen(reached[state], 0.4 * radius(travel) + 1e-9), False
        if inside:
            break
        if attempt == _MOST_PADDINGS - 1:
            guess[:] = EVERYTHING
    return Passage(reached, terms, speeds)


@kernel
def _change(
    of: Array, equations: Equations, bounds: Bounds, passage: Passage, inputs: Array, speeds: Array, h: float
) -> Array:
    """A tape's rate of change while the state moves at `speeds`.

    With h = 0 that is through the state alone. Otherwise it is through time too, over a step of that length, in which
    a ripple r adds as much as a steady rate of 2 r / h would.
    """
    n, size = len(speeds), len(passage.terms)
    joined = arguments(passage.states, inputs, passage.terms)
    rates = variations(bounds, speeds.reshape(1, n), np.full(1, 1.0 if h else 0.0))[0]
    for state in range(n):
        joined[n + len(inputs) + size + state] = speeds[state]
    for term in range(size):
        joined[len(joined) - size + term] = widen(rates[term], 2.000001 * bounds.ripples[term] / h if h else 0.0)
    steady = int(equations.constraint_rates[0, 1])
    if steady and h:
        narrowed = joined.copy()
        if tape.narrow(equations.constraint_rates, narrowed, np.zeros(steady, np.complex128)):
            joined = narrowed
    return tape.enclose(of, joined)


@kernel
def remainder(equations: Equations, bounds: Bounds, passage: Passage, inputs: Array, h: float) -> Array:
    """What the step adds to the mean derivative, beyond F at its start."""
    changes = _change(equations.field_change, equations, bounds, passage, inputs, passage.speeds, h)
    for state in range(len(changes)):
        changes[state] = EVERYTHING if is_empty(changes[state]) else scale(changes[state], h / 2)
    return changes


@kernel
def inclusion(equations: Equations, bounds: Bounds, window: Window, box: Array, inputs: Array, time: float) -> Array:
    """F over a box, without ripple: by the envelope, and by the slabs, which know how the terms go together."""
    terms = envelope(bounds, window, box, time, time)
    constrain(equations, box.copy(), inputs, terms)
    joined, size = arguments(box, inputs, terms), len(terms)
    speeds = tape.enclose(equations.field, joined)
    if len(window.times):
        rows, known = tape.enclose(equations.factors, joined), window.factors[window.hub]
        hub = window.hub
        changes = variations_to(bounds, window.states[hub : hub + 1], window.times[hub : hub + 1], box, time, time)[0]
        for row in range(len(window.slabs)):
            slab = shifted(window.slabs[row], known[row], changes)
            for state in range(len(box) if radius(slab) < np.inf else 0):
                first = state * (size + 1)
                bound = add(rows[first + size], through(rows[first : first + size], known[row], slab, terms))
                cut = meet(speeds[state], bound)
                speeds[state] = speeds[state] if is_empty(cut) else cut
    return speeds


@kernel
def advance(
    equations: Equations, bounds: Bounds, window: Window, box: Array, drive: Array, time: float, h: float
) -> Array:
    """The box after `h` seconds. `drive` holds the inputs' mean over the step, and their range."""
    passage = a_priori_enclosure(equations, bounds, window, box, drive[RANGE], time, h)
    after = inclusion(equations, bounds, window, box, drive[MEAN], time)
    rest = remainder(equations, bounds, passage, drive[RANGE], h)
    for state in range(len(box)):
        mean = meet(add(after[state], rest[state]), passage.speeds[state])
        after[state] = add(box[state], scale(passage.speeds[state] if is_empty(mean) else mean, h))
    constrain(equations, after, drive[RANGE], bounds.ranges.copy())
    return after


@kernel
def affine_step(
    equations: Equations,
    bounds: Bounds,
    window: Window,
    box: Array,
    drive: Array,
    limits: Array,
    shares: Array,
    time: float,
    h: float,
) -> tuple[Array, Array]:
    """B and A such that, if the command behind `drive` changes by any d, the state moves by something in B + A d.

    `limits` hold the inputs, whatever the command. `shares` is the part of d that reaches them: on average over the
    step, and at any moment.
    """
    n, m = len(box), len(limits)
    wide = a_priori_enclosure(equations, bounds, window, box, limits, time, h)
    joined = arguments(wide.states, drive[RANGE], _with_ripple(bounds, wide.terms))
    passage = Passage(wide.states, wide.terms, tape.enclose(equations.field, joined))
    offset = inclusion(equations, bounds, window, box, drive[MEAN], time)
    rest = remainder(equations, bounds, passage, drive[RANGE], h)
    for state in range(n):
        offset[state] = scale(add(offset[state], rest[state]), h)

    at_start = tape.enclose(equations.gains, arguments(box, limits, envelope(bounds, window, box, time, time)))
    on_the_way = tape.enclose(equations.gains, joined)
    own_change = _change(equations.gains_change, equations, bounds, passage, limits, passage.speeds, h)
    gains, push = np.empty((n, m), np.complex128), np.empty(n, np.complex128)
    for column in range(m):
        for state in range(n):
            push[state] = on_the_way[state * m + column]
        knock_on = _change(equations.field_change, equations, bounds, passage, limits, push, 0.0)
        for state in range(n):
            second = scale(add(mul(shares[1], own_change[state * m + column]), mul(shares[1], knock_on[state])), h / 2)
            gains[state, column] = scale(add(mul(shares[0], at_start[state * m + column]), second), h)
    return offset, gains
