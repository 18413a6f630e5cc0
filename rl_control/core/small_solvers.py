"""Dense linear algebra for kernels, on matrices so small that a call to LAPACK would cost more than the work."""

import math

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.interval_kernels import kernel


@kernel
def cholesky(matrix: Array, free: Array) -> Array:
    """The lower factor of the rows and columns that are `free`. The rest, and any null direction, stay zero."""
    size = len(matrix)
    factor = np.zeros((size, size))
    for j in range(size):
        for i in range(j, size if free[j] else j):
            if free[i]:
                rest = matrix[i, j]
                for k in range(j):
                    rest -= factor[i, k] * factor[j, k]
                if i == j and not rest > 1e-13 * matrix[j, j]:
                    break
                factor[i, j] = math.sqrt(rest) if i == j else rest / factor[j, j]
    return factor


@kernel
def solve_lower(factor: Array, right: Array) -> Array:
    result = np.zeros(len(right))
    for i in range(len(right)):
        if factor[i, i] > 0:
            rest = right[i]
            for k in range(i):
                rest -= factor[i, k] * result[k]
            result[i] = rest / factor[i, i]
    return result


@kernel
def solve(factor: Array, right: Array) -> Array:
    """The solution for the matrix whose `cholesky` is `factor`; zero where that is."""
    result = solve_lower(factor, right)
    for i in range(len(right) - 1, -1, -1):
        if factor[i, i] > 0:
            result[i] /= factor[i, i]
            for k in range(i):
                result[k] -= factor[i, k] * result[i]
    return result


@kernel
def minimise_in_box(hessian: Array, gradient: Array, lower: Array, upper: Array) -> tuple[Array, Array]:
    """The x within a box around 0 that minimises x H x / 2 + g x, and the factor of H for its free entries.

    An active-set method, which stops after three changes per entry with the best point so far.
    """
    size = len(gradient)
    x, downhill, free = np.zeros(size), np.empty(size), np.empty(size, np.bool_)
    for i in range(size):
        downhill[i] = -gradient[i]
        free[i] = upper[i] > 0 if gradient[i] < 0 else lower[i] < 0
    factor = cholesky(hessian, free)
    for _ in range(3 * size):
        step, share, change = solve(factor, downhill), 1.0, -1
        for i in range(size):
            room = (upper[i] if step[i] > 0 else lower[i]) - x[i]
            if abs(room) < share * abs(step[i]):
                share, change = abs(room / step[i]), i
        for i in range(size):
            x[i] += share * step[i]
            for k in range(size):
                downhill[k] -= share * step[i] * hessian[i, k]
        if change < 0:
            strongest = 1e-12
            for i in range(size):
                inward = (downhill[i] > 0) == (x[i] - lower[i] < upper[i] - x[i])
                if not free[i] and inward and upper[i] > lower[i] and downhill[i] ** 2 > strongest * hessian[i, i]:
                    strongest, change = downhill[i] ** 2 / hessian[i, i], i
            if change < 0:
                break
        free[change] = not free[change]
        factor = cholesky(hessian, free)
    return x, factor
