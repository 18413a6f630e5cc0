"""Taking in a sample: shrinking the terms' intervals to what every stored equation allows."""

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.interval_kernels import add, div, is_empty, kernel, magnitude, meet, mul, radius, scale, sub
from rl_control.models.inclusion.bounds import Bounds, variations_to
from rl_control.models.inclusion.envelope import Window, constrain, shifted, through
from rl_control.models.inclusion.equations import Equations
from rl_control.models.inclusion.regression import regress

_WORTHWHILE = 0.99  # another sweep follows only if the last cut some interval to less than this share of its width


@kernel
def _accuse(factors: Array, terms: Array, blame: Array) -> bool:
    """Any term of an equation that cannot hold may be at fault, and the largest is the likeliest."""
    for term in range(len(terms)):
        blame[term] = magnitude(factors[term]) * (magnitude(terms[term]) + 1e-6)
    return False


@kernel
def _cut(terms: Array, term: int, bound: complex, blame: Array) -> bool:
    cut = meet(terms[term], bound)
    if is_empty(cut):
        blame[term] = 1.0
        return False
    terms[term] = cut
    return True


@kernel
def contract(factors: Array, targets: Array, terms: Array, blame: Array) -> bool:
    """Solve each equation for each of its terms in turn. False, with `blame` filled in, if one cannot hold."""
    later = np.empty(len(terms), np.complex128)
    for row in range(len(targets)):
        total = 0j
        for term in range(len(terms) - 1, -1, -1):
            later[term] = total
            if factors[row, term] != 0:
                total = add(total, mul(factors[row, term], terms[term]))
        rest = meet(targets[row], total)
        if is_empty(rest):
            return _accuse(factors[row], terms, blame)
        for term in range(len(terms)):
            if factors[row, term] != 0:
                cut = meet(terms[term], div(sub(rest, later[term]), factors[row, term]))
                if is_empty(cut):
                    return _accuse(factors[row], terms, blame)
                terms[term], rest = cut, sub(rest, mul(factors[row, term], cut))
    return True


@kernel
def _sweep(equations: Equations, window: Window, inputs: Array, changes: Array, blame: Array) -> bool:
    """From the hub to every other sample and back, so the work is linear in their number."""
    hub, values = window.hub, window.values
    terms = values[hub]
    if not contract(window.factors[hub], window.targets[hub], terms, blame):
        return False
    if not constrain(equations, window.states[hub], inputs, terms):
        return False
    for sample in range(len(values)):
        if sample != hub:
            theirs = values[sample]
            for term in range(len(terms)):
                if not _cut(theirs, term, sub(terms[term], changes[sample, term]), blame):
                    return False
            if not contract(window.factors[sample], window.targets[sample], theirs, blame):
                return False
            for term in range(len(terms)):
                if not _cut(terms, term, add(theirs[term], changes[sample, term]), blame):
                    return False
    return True


@kernel
def _combine(factors: Array, targets: Array, weights: Array, terms: Array, blame: Array) -> bool:
    """Contract each term by the weighted sum of all equations that best isolates it. Any weights are sound."""
    size = len(terms)
    combined, sums = np.zeros((size, size), np.complex128), np.zeros(size, np.complex128)
    for sample in range(len(targets)):
        for row in range(targets.shape[1]):
            if radius(targets[sample, row]) < np.inf:
                for term in range(size):
                    sums[term] = add(sums[term], scale(targets[sample, row], weights[sample, row, term]))
                for other in range(size):
                    factor = factors[sample, row, other]
                    for term in range(size if factor != 0 else 0):
                        combined[term, other] = add(combined[term, other], scale(factor, weights[sample, row, term]))
    return contract(combined, sums, terms, blame)


@kernel
def absorb(
    equations: Equations, bounds: Bounds, window: Window, inputs: Array, sweeps: int, fit: Array, blame: Array
) -> bool:
    """Reconcile the hub with the other samples, and put the estimate of the terms around it in `fit`.

    Returns False, with `blame` filled in, if they contradict each other or the bounds.
    """
    hub, factors, terms, now = window.hub, window.factors, window.values[window.hub], window.times[window.hub]
    changes = variations_to(bounds, window.states, window.times, window.states[hub], now, now)
    changes[hub], targets = 0j, window.targets.copy()  # as they bear on the terms at the hub
    for sample in range(len(changes)):
        for row in range(targets.shape[1] if sample != hub else 0):
            targets[sample, row] = shifted(targets[sample, row], factors[sample, row], changes[sample])
    for _ in range(sweeps):
        before, progress = terms.copy(), False
        if not _sweep(equations, window, inputs, changes, blame):
            return False
        for term in range(len(terms)):
            progress |= radius(terms[term]) < _WORTHWHILE * radius(before[term])
        if not progress:
            break
    for row in range(len(window.slabs)):
        slab = targets[hub, row]
        for sample in range(len(changes)):
            slab = meet(slab, through(factors[hub, row], factors[sample, row], targets[sample, row], terms))
        if is_empty(slab):
            return _accuse(factors[hub, row], terms, blame)
        window.slabs[row] = slab
    weights = regress(bounds, window, changes, fit)
    return _combine(factors, targets, weights, terms, blame) and contract(factors[hub], window.slabs, terms, blame)
