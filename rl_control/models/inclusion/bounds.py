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
def variations(bounds: Bounds, moves: Array, elapsed: Array) -> Array:
    """How much each term can change, (move, term), while the state makes each of `moves` in `elapsed` seconds."""
    cones, slopes, drifts = bounds.cones, bounds.slopes, bounds.drifts
    changes = np.empty((len(moves), len(cones)), np.complex128)
    for term in range(len(cones)):
        lopsided = False  # otherwise the slopes say no more than the cone
        for state in range(cones.shape[1]):
            lopsided |= slopes[term, state] != complex(-cones[term, state], cones[term, state])
        for move in range(len(moves)):
            squares = 0.0
            for state in range(cones.shape[1]):
                if cones[term, state] > 0:
                    squares += (cones[term, state] * magnitude(moves[move, state])) ** 2
            change, sloped = complex(-math.sqrt(squares), math.sqrt(squares)), 0j
            if lopsided:
                for state in range(cones.shape[1]):
                    sloped = add(sloped, mul(slopes[term, state], moves[move, state]))
                change = meet(change, sloped)
            changes[move, term] = widen(change, drifts[term] * abs(elapsed[move]))
    return changes


@kernel
def variations_to(bounds: Bounds, starts: Array, times: Array, box: Array, first: float, last: float) -> Array:
    """The same, from each of the boxes `starts` at its time, to anywhere in `box` at a time from `first` to `last`."""
    moves, elapsed = np.empty(starts.shape, np.complex128), np.empty(len(starts))
    for start in range(len(starts)):
        elapsed[start] = max(abs(first - times[start]), abs(last - times[start]))
        for state in range(len(box)):
            moves[start, state] = sub(box[state], starts[start, state])
    return variations(bounds, moves, elapsed)
