"""What the stored samples say of the terms, anywhere."""

from typing import NamedTuple

import numpy as np

from rl_control.core import tape
from rl_control.core.arrays import Array
from rl_control.core.interval_kernels import add, is_empty, kernel, meet, middle, mul, radius, scale, sub
from rl_control.models.inclusion.bounds import Bounds, variations_to
from rl_control.models.inclusion.equations import Equations


class Window(NamedTuple):
    """The latest samples, as intervals. Sample i, at `states[i]` and `times[i]`, says of its terms p that

    p is within values[i], and factors[i] @ p is within targets[i].

    `hub` is the newest. Boxes lose the correlation between terms, so `slabs` keep it: factors[hub] @ p is within
    them, by all the samples together.
    """

    states: Array
    times: Array
    values: Array
    factors: Array
    targets: Array
    slabs: Array
    hub: int


@kernel
def arguments(state: Array, inputs: Array, terms: Array) -> Array:
    """What the tapes take, with no direction of change."""
    n, m = len(state), len(inputs)
    joined = np.zeros(2 * (n + len(terms)) + m, state.dtype)
    for index in range(n + m + len(terms)):
        joined[index] = state[index] if index < n else inputs[index - n] if index < n + m else terms[index - n - m]
    return joined


@kernel
def envelope(bounds: Bounds, window: Window, box: Array, start: float, end: float) -> Array:
    """The terms over a box of states and a span of time: their ranges, cut by each sample's Lipschitz cone."""
    values, known = bounds.ranges.copy(), window.values
    changes = variations_to(bounds, window.states, window.times, box, start, end)
    for sample in range(len(changes)):
        for term in range(len(values)):
            cut = meet(values[term], add(known[sample, term], changes[sample, term]))
            values[term] = values[term] if is_empty(cut) else cut  # only learning may raise an alarm
    return values


@kernel
def constrain(equations: Equations, state: Array, inputs: Array, terms: Array) -> bool:
    """Shrink `state` and `terms` to what the algebraic constraints allow, or return False if that is nothing."""
    if not len(equations.allowed):
        return True
    joined = arguments(state, inputs, terms)
    if not tape.narrow(equations.constraints, joined, equations.allowed):
        return False
    for index in range(len(state)):
        state[index] = joined[index]
    for index in range(len(terms)):
        terms[index] = joined[len(state) + len(inputs) + index]
    return True


@kernel
def through(wanted: Array, factors: Array, target: complex, terms: Array) -> complex:
    """A bound on wanted @ p, given that factors @ p is within `target` and p within `terms`.

    For any k, wanted @ p = k (factors @ p) + (wanted - k factors) @ p. This takes the k that leaves least in doubt.
    """
    overlap = size = 0.0
    for term in range(len(terms)):
        weighted = middle(factors[term]) * radius(terms[term]) ** 2
        overlap += weighted * middle(wanted[term])
        size += weighted * middle(factors[term])
    share = overlap / size if size > 1e-200 else 0.0
    bound = scale(target, share)
    for term in range(len(terms)):
        if wanted[term] != 0 or (share != 0 and factors[term] != 0):
            bound = add(bound, mul(sub(wanted[term], scale(factors[term], share)), terms[term]))
    return bound


@kernel
def shifted(target: complex, factors: Array, changes: Array) -> complex:
    """Where factors @ p lies once p has made `changes`."""
    for term in range(len(changes)):
        if factors[term] != 0:
            target = add(target, mul(factors[term], changes[term]))
    return target
