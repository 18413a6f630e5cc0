"""One Gaussian over all of a step's variables: reading linear maps of it, appending to it, and the reverse passes.

Variables that are not appended yet have zero mean and covariance. Gradients in covariances are symmetric.
"""

import numpy as np
from numba import njit

from rl_control.core.arrays import Array

_VECTOR, _MATRIX = "f8[::1]", "f8[:, ::1]"
_JOINT = f"{_VECTOR}, {_MATRIX}"


@njit(f"({_JOINT}, i8, {_JOINT}, i8, i8)", cache=True, nogil=True)
def copy(m: Array, s: Array, source: int, mean: Array, covariance: Array, first: int, count: int) -> None:
    """Copy `count` variables, from the place `source` in (m, s) to the place `first` in (mean, covariance)."""
    for a in range(count):
        mean[first + a] = m[source + a]
        for b in range(count):
            covariance[first + a, first + b] = s[source + a, source + b]


@njit(f"({_JOINT}, {_MATRIX})", cache=True, nogil=True)
def read(mean: Array, covariance: Array, rows: Array) -> tuple[Array, Array, Array]:
    """The mean and covariance of z = rows @ variables, and its covariance with the variables."""
    cross = rows @ covariance
    s = cross @ rows.T
    for i in range(len(s)):
        for j in range(i):  # a rollout would amplify what rounding leaves unsymmetric
            s[i, j] = s[j, i]
    return rows @ mean, s, cross


@njit(f"({_JOINT}, i8, {_MATRIX}, {_JOINT}, {_MATRIX})", cache=True, nogil=True)
def append(mean: Array, covariance: Array, first: int, cross: Array, m: Array, s: Array, slope: Array) -> None:
    """Add y ~ N(m, s) from the place `first`. By Stein's lemma, cov(variables, y) = cov(variables, z) slope."""
    copy(m, s, 0, mean, covariance, first, len(m))
    for a in range(len(m)):
        for k in range(first):
            total = 0.0
            for d in range(len(slope)):
                total += cross[d, k] * slope[d, a]
            covariance[first + a, k] = covariance[k, first + a] = total


@njit(f"({_JOINT}, i8, {_MATRIX}, {_MATRIX})", cache=True, nogil=True)
def pull_append(
    by_mean: Array, by_covariance: Array, first: int, cross: Array, slope: Array
) -> tuple[Array, Array, Array, Array]:
    """The gradients in the `m`, `s`, `slope` and `cross` of `append`."""
    size, outputs = slope.shape
    by_m, by_s = np.zeros(outputs), np.zeros((outputs, outputs))
    by_slope, by_cross = np.zeros(slope.shape), np.zeros(cross.shape)
    copy(by_mean, by_covariance, first, by_m, by_s, 0, outputs)
    for a in range(outputs):
        for d in range(size):
            for k in range(first):
                by_slope[d, a] += 2 * by_covariance[first + a, k] * cross[d, k]
                by_cross[d, k] += 2 * by_covariance[first + a, k] * slope[d, a]
    return by_m, by_s, by_slope, by_cross


@njit(f"({_JOINT}, {_MATRIX}, {_JOINT}, {_MATRIX})", cache=True, nogil=True)
def pull_read(by_mean: Array, by_covariance: Array, rows: Array, by_m: Array, by_s: Array, by_cross: Array) -> None:
    """Add to the joint's gradients what follows from those in the three results of `read`."""
    through = by_s @ rows
    for d in range(len(rows)):
        for k in range(len(by_mean)):
            if rows[d, k] != 0:
                by_mean[k] += rows[d, k] * by_m[d]
                for j in range(len(by_mean)):
                    half = rows[d, k] * (through[d, j] + by_cross[d, j]) / 2
                    by_covariance[k, j] += half
                    by_covariance[j, k] += half
