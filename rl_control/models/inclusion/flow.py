"""Stepping the inclusion's estimate, in plain numbers."""

from typing import NamedTuple

import numpy as np

from rl_control.core import tape
from rl_control.core.arrays import Array
from rl_control.core.interval_kernels import kernel
from rl_control.models.inclusion.actuation import lag_shares


class Estimate(NamedTuple):
    """One model: each term is fit @ (state - centre, 1), within its range. The first two are tapes of `Equations`."""

    field: Array
    jacobian: Array
    fit: Array
    centre: Array
    ranges: Array
    lag: float


@kernel
def flow(model: Estimate, start: Array, command: Array, h: float, end: Array, jacobian: Array) -> None:
    """One Runge-Kutta step of (state, lagged inputs), with the inputs at their mean over it.

    Unless `jacobian` is empty, it gets the derivatives of `end` by (start, command).
    """
    fit, n, m = model.fit, len(model.centre), len(command)
    terms, width, derive = len(fit), n + 2 * m, len(jacobian) > 0
    mean, reached = lag_shares(model.lag, h)
    joined, stride = np.zeros(n + m + terms), 1 + n + m + terms if derive else 1
    rates, by_state, sloped = np.zeros(n), np.empty(n), np.empty(terms, np.bool_)
    moved, turned = np.zeros((len(jacobian), width)), np.zeros((len(jacobian), width))
    jacobian[:] = 0.0
    for index in range(m):
        joined[n + index] = start[n + index] + mean * (command[index] - start[n + index])
        end[n + index] = start[n + index] + reached * (command[index] - start[n + index])
        if derive:
            jacobian[n + index, n + index], jacobian[n + index, n + m + index] = 1 - reached, reached
    for state in range(n):
        end[state] = start[state]
        if derive:
            jacobian[state, state] = 1.0
    for lead, weight in ((0.0, h / 6), (h / 2, h / 3), (h / 2, h / 3), (h, h / 6)):
        for state in range(n):
            joined[state] = start[state] + lead * rates[state]
        for term in range(terms):
            value = fit[term, n]
            for state in range(n):
                value += fit[term, state] * (joined[state] - model.centre[state])
            joined[n + m + term] = min(max(value, model.ranges[term].real), model.ranges[term].imag)
            sloped[term] = joined[n + m + term] == value
        table = tape.evaluate(model.jacobian if derive else model.field, joined)
        for state in range(n):
            rates[state] = table[state * stride]
            end[state] += weight * rates[state]
        if not derive:
            continue
        for state in range(n):
            for column in range(width):
                moved[state, column], turned[state, column] = lead * turned[state, column], 0.0
            moved[state, state] += 1.0
        for state in range(n):
            row = state * stride + 1
            for other in range(n):
                by_state[other] = table[row + other]
            for term in range(terms):
                factor = table[row + n + m + term]
                for other in range(n if factor != 0 and sloped[term] else 0):
                    by_state[other] += factor * fit[term, other]
            for other in range(n):
                for column in range(width if by_state[other] != 0 else 0):
                    turned[state, column] += by_state[other] * moved[other, column]
            for index in range(m):
                turned[state, n + index] += (1 - mean) * table[row + n + index]
                turned[state, n + m + index] += mean * table[row + n + index]
            for column in range(width):
                jacobian[state, column] += weight * turned[state, column]
