"""One model from the inclusion: each term as a value at the hub and a slope, by least squares within its bounds."""

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.interval_kernels import kernel, middle, radius
from rl_control.core.small_solvers import cholesky, minimise_in_box, solve
from rl_control.models.inclusion.bounds import Bounds
from rl_control.models.inclusion.envelope import Window

_BENDING = 0.2  # the share of a term's possible change that a straight line is expected to miss
_FINEST = 1e-4  # no equation is taken as more exact than this, which keeps the fit well conditioned


@kernel
def regress(bounds: Bounds, window: Window, changes: Array, fit: Array) -> Array:
    """Fill each row of `fit` with a term's slope by each state, and last its value.

    Where the data leave a choice, it is the value nearest the nominal one. `changes` bound how the terms differ
    between each sample and the hub. Returns the weight that each equation of each sample has in each value.
    """
    (samples, rows, terms), states = window.factors.shape, bounds.cones.shape[1]
    owners, columns, size = np.empty(fit.size, np.int64), np.empty(fit.size, np.int64), 0
    for column in range(states, -1, -1):
        for term in range(terms):
            if column == states or bounds.cones[term, column] > 0:
                owners[size], columns[size], size = term, column, size + 1

    hessian, gradient = np.zeros((size, size)), np.zeros(size)
    prior, lower, upper = np.empty(size), np.empty(size), np.empty(size)
    for k in range(size):
        term = owners[k]
        allowed = window.values[window.hub, term] if k < terms else bounds.slopes[term, columns[k]]
        prior[k] = min(max(bounds.nominal[term] if k < terms else 0.0, allowed.real), allowed.imag)
        lower[k], upper[k] = allowed.real - prior[k], allowed.imag - prior[k]
        hessian[k, k] = 3 / (radius(allowed) ** 2 + 1e-24)

    design, precisions = np.zeros((samples, rows, size)), np.zeros((samples, rows))
    for sample in range(samples):
        for row in range(rows):
            target, variance = window.targets[sample, row], _FINEST**2
            if not radius(target) < np.inf:
                continue
            misfit = -middle(target)
            for k in range(size):
                factor = window.factors[sample, row, owners[k]]
                entry = middle(factor)
                if k < terms:
                    variance += (_BENDING * entry * radius(changes[sample, k])) ** 2 + (radius(factor) * prior[k]) ** 2
                else:
                    entry *= middle(window.states[sample, columns[k]]) - middle(window.states[window.hub, columns[k]])
                design[sample, row, k], misfit = entry, misfit + entry * prior[k]
            precisions[sample, row] = 1 / (variance + radius(target) ** 2 / 3)
            for k in range(size):
                weighted = precisions[sample, row] * design[sample, row, k]
                if weighted != 0:
                    gradient[k] += weighted * misfit
                    for other in range(size):
                        hessian[k, other] += weighted * design[sample, row, other]
    step = minimise_in_box(hessian, gradient, lower, upper)[0]
    for k in range(size):
        fit[owners[k], columns[k]] = prior[k] + step[k]

    root, weights = cholesky(hessian, np.ones(size, np.bool_)), np.zeros((samples, rows, terms))
    for term in range(terms):
        unit = np.zeros(size)
        unit[term] = 1.0
        response = solve(root, unit)
        for sample in range(samples):
            for row in range(rows):
                total = 0.0
                for k in range(size):
                    total += response[k] * design[sample, row, k]
                weights[sample, row, term] = total * precisions[sample, row]
    return weights
