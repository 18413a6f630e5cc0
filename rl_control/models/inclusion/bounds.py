"""What is declared of the unknown terms, as arrays, and how far that lets them vary."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rl_control.core.arrays import Array, pack
from rl_control.core.errors import InputError, nearest
from rl_control.core.interval_kernels import add, kernel, magnitude, meet, mul, sub, widen
from rl_control.plants.affine import UNBOUNDED, Term

_ROUNDING = 1 + 1e-12  # covers the plain arithmetic of a norm


class Bounds(NamedTuple):
    """One row per term. `cones` is its Lipschitz bound times each state's weight, and `slopes` bound its gradient."""

    ranges: Array
    cones: Array
    slopes: Array
    drifts: Array
    ripples: Array
    nominal: Array


def declared(terms: Mapping[str, Term], states: Sequence[str]) -> Bounds:
    cones, slopes = np.zeros((len(terms), len(states))), np.zeros((len(terms), len(states)), complex)
    for row, (name, term) in enumerate(terms.items()):
        key, used = f"model.terms.{name}", term.depends_on or states
        if strays := [state for state in used if state not in states]:
            raise InputError(
                f"{key}.depends_on: no state {strays[0]!r:.40}; did you mean {nearest(strays[0], states)!r}?"
            )
        if len(set(used)) < len(used):
            raise InputError(f"{key}.depends_on: names a state twice")
        for part in ("weights", "min_slopes", "max_slopes"):
            if len(getattr(term, part)) not in (0, len(used)):
                raise InputError(f"{key}.{part}: needs one entry for each of {list(used)}")
        columns = [states.index(state) for state in used]
        cones[row, columns] = cone = term.lipschitz * np.array(term.weights or [1.0] * len(used)) * _ROUNDING
        least, most = np.maximum(term.min_slopes or -math.inf, -cone), np.minimum(term.max_slopes or math.inf, cone)
        if (least > most).any():
            raise InputError(f"{key}: no slope obeys min_slopes, max_slopes and lipschitz together")
        slopes[row, columns] = pack(least, most)
    low, high = np.clip([term.range for term in terms.values()], -UNBOUNDED, UNBOUNDED).T
    drifts, ripples, nominal = (
        np.array([getattr(term, part) for term in terms.values()], float) for part in ("drift", "ripple", "nominal")
    )
    return Bounds(pack(low, high), cones, slopes, drifts * _ROUNDING, ripples, np.clip(nominal, low, high))


@kernel
def variation(bounds: Bounds, move: Array, elapsed: float) -> Array:
    """How much each term can change while the state makes a `move`, in `elapsed` seconds."""
    cones, slopes = bounds.cones, bounds.slopes
    changes = np.empty(len(cones), np.complex128)
    for term in range(len(cones)):
        squares, sloped = 0.0, 0j
        for state in range(len(move)):
            if cones[term, state] > 0:
                squares += (cones[term, state] * magnitude(move[state])) ** 2
                sloped = add(sloped, mul(slopes[term, state], move[state]))
        changes[term] = widen(meet(sloped, widen(0j, math.sqrt(squares))), bounds.drifts[term] * abs(elapsed))
    return changes


@kernel
def variation_between(bounds: Bounds, start: Array, end: Array, elapsed: float) -> Array:
    """The same, from any state in one box to any in another."""
    move = np.empty(len(start), np.complex128)
    for state in range(len(start)):
        move[state] = sub(end[state], start[state])
    return variation(bounds, move, elapsed)
