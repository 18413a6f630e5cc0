"""The exact moments of y = sin(z), entry by entry, for z ~ N(m, s); and their reverse pass."""

import math

import numpy as np
from numba import njit

from rl_control.core.arrays import Array


@njit("(f8[::1], f8[:, ::1])", cache=True, nogil=True, error_model="numpy")
def moments(m: Array, s: Array) -> tuple[Array, Array, Array]:
    """The mean, the covariance and the mean slope V, for which cov(z, y) = s V.

    E[sin a] = exp(-var(a) / 2) sin(E[a]), and 2 sin(a) sin(b) = cos(a - b) - cos(a + b).
    """
    size = len(m)
    mean, covariance, slope = np.zeros(size), np.zeros((size, size)), np.zeros((size, size))
    for i in range(size):
        fade = math.exp(-s[i, i] / 2)
        mean[i], slope[i, i] = fade * math.sin(m[i]), fade * math.cos(m[i])
        for j in range(i + 1):
            both = -(s[i, i] + s[j, j]) / 2
            apart = math.exp(both + s[i, j]) * math.cos(m[i] - m[j])
            together = math.exp(both - s[i, j]) * math.cos(m[i] + m[j])
            covariance[i, j] = covariance[j, i] = (apart - together) / 2 - mean[i] * mean[j]
    return mean, covariance, slope


@njit(
    "(f8[::1], f8[:, ::1], f8[::1], f8[:, ::1], f8[::1], f8[:, ::1], f8[:, ::1])",
    cache=True,
    nogil=True,
    error_model="numpy",
)
def pull_back(
    m: Array, s: Array, mean: Array, slope: Array, by_mean: Array, by_covariance: Array, by_slope: Array
) -> tuple[Array, Array]:
    """A scalar's gradients in m and s, from those in the three moments. Gradients in covariances are symmetric."""
    size = len(m)
    by_m, by_s = np.zeros(size), np.zeros((size, size))
    for i in range(size):
        on_mean = by_mean[i]
        for j in range(size):
            weight, both = by_covariance[i, j], -(s[i, i] + s[j, j]) / 2
            apart, together = weight * math.exp(both + s[i, j]), weight * math.exp(both - s[i, j])
            by_m[i] += together * math.sin(m[i] + m[j]) - apart * math.sin(m[i] - m[j])
            apart, together = apart * math.cos(m[i] - m[j]), together * math.cos(m[i] + m[j])
            by_s[i, j] += (apart + together) / 2
            by_s[i, i] -= (apart - together) / 2
            on_mean -= 2 * weight * mean[j]
        by_m[i] += on_mean * slope[i, i] - by_slope[i, i] * mean[i]
        by_s[i, i] -= (on_mean * mean[i] + by_slope[i, i] * slope[i, i]) / 2
    return by_m, by_s
