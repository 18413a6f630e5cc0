"""The exact moments of sums of Gaussian bumps at a Gaussian point (Deisenroth and Rasmussen, 2011); and their
reverse pass. A GP's mean, an RBF policy and a saturating cost all have this form:

    y_a = sum_i w_ai k_ai(z),   k_ai(z) = exp(-sum_d p_ad (z_d - c_di)^2 / 2),   z ~ N(m, s).

A gradient is one flat vector: in m, s, the centres c, the weights w and log p, in that order.

Sums are not left to fastmath to reorder: freshly compiled and cached code would round differently, and a seed would
no longer fix a run.
"""

import math

import numpy as np
from numba import njit

from rl_control.core.arrays import Array

_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_INPUTS = "f8[::1], f8[:, ::1], f8[:, ::1], f8[:, ::1], f8[:, ::1]"
_helper = njit(nogil=True, error_model="numpy")


@njit(fastmath={"contract"}, error_model="numpy")
def _exp(x: float) -> float:
    """exp(x) for x <= 0, as 2^n exp(r) with |r| <= ln(2) / 2. Unlike a call into libm, it compiles to SIMD."""
    x = -200.0 if x < -200.0 else x
    n = np.floor(x * (1 / math.log(2)) + 0.5)
    r, total = x - n * math.log(2), 0.0
    for coefficient in _SERIES:
        total = total * r + coefficient
    return float(total * np.int64((np.int64(np.int32(n)) + 1023) << 52).view(np.float64))


@_helper
def _exponentiate(values: Array) -> None:
    for i in range(len(values)):
        values[i] = _exp(values[i])


@_helper
def _blurred(s: Array, p: Array) -> tuple[Array, float]:
    """H = (s + P^-1)^-1 and log |I + s P| for P = diag(p), by Gauss-Jordan elimination."""
    size, log_determinant = len(p), 0.0
    h = s.copy()
    for d in range(size):
        h[d, d] += 1 / p[d]
    for d in range(size):
        pivot, h[d, d] = h[d, d], 1.0
        log_determinant += math.log(pivot * p[d])
        for k in range(size):
            h[d, k] /= pivot
        for e in range(size):
            if e != d:
                factor, h[e, d] = h[e, d], 0.0
                for k in range(size):
                    h[e, k] -= factor * h[d, k]
    return h, log_determinant


@_helper
def _offsets(m: Array, centres: Array) -> Array:
    offsets = centres.copy()
    for d in range(len(m)):
        for i in range(centres.shape[1]):
            offsets[d, i] -= m[d]
    return offsets


@_helper
def _singles(offsets: Array, s: Array, p: Array) -> tuple[Array, Array, Array]:
    """E[k_i] = |I + s P|^-1/2 exp(-v_i . t_i / 2), for the offsets v_i = c_i - m and t_i = H v_i; with t and H."""
    h, log_determinant = _blurred(s, p)
    t, expected = h @ offsets, np.zeros(offsets.shape[1])
    for d in range(len(p)):
        for i in range(len(expected)):
            expected[i] += offsets[d, i] * t[d, i]
    for i in range(len(expected)):
        expected[i] = _exp(-(expected[i] + log_determinant) / 2)
    return expected, t, h


@_helper
def _parts(gradient: Array, outputs: int, size: int, count: int) -> tuple[Array, Array, Array, Array, Array]:
    centres = size + size * size
    weights = centres + size * count
    precisions = weights + outputs * count
    return (
        gradient[:size],
        gradient[size:centres].reshape((size, size)),
        gradient[centres:weights].reshape((size, count)),
        gradient[weights:precisions].reshape((outputs, count)),
        gradient[precisions:].reshape((outputs, size)),
    )


@_helper
def _side(offsets: Array, p: Array, t: Array, log_determinant: float) -> tuple[Array, Array, Array]:
    """a_i = P v_i with a last row of ones; T a_i; and the part of log E[k_i k_j] that depends on i alone."""
    size, count = offsets.shape
    a, own = np.ones((size + 1, count)), np.zeros(count)
    for d in range(size):
        for i in range(count):
            a[d, i] = p[d] * offsets[d, i]
    moved = t @ a[:size]
    for d in range(size):
        for i in range(count):
            own[i] += (a[d, i] * (moved[d, i] - offsets[d, i]) - log_determinant / (2 * size)) / 2
    return a, moved, own


@_helper
def _product(
    offsets: Array, s: Array, weights: Array, p: Array, reductions: Array, first: int, second: int, gradient: Array
) -> float:
    """sum_ij (w_i w_j - R_ij) E[k_i k_j] for two outputs. Its gradient is taken at once, so no square matrix is kept.

    With P = P_1 + P_2, T = (s^-1 + P)^-1 and z = P_1 v_i + P_2 v_j,
    log E[k_i k_j] = (z' T z - v_i' P_1 v_i - v_j' P_2 v_j - log |I + s P|) / 2.
    """
    size, count = offsets.shape
    by_m, by_s, by_centres, by_weights, by_log_p = _parts(gradient, len(p), size, count)
    both = p[first] + p[second]
    h, log_determinant = _blurred(s, both)
    u = h.copy()  # (I + P s)^-1
    for d in range(size):
        for e in range(size):
            u[d, e] /= both[e]
    t = s @ u
    a, moved, left = _side(offsets, p[first], t, log_determinant)
    b, _, right = _side(offsets, p[second], t, log_determinant)

    terms = moved.T @ b[:size]
    for i in range(count):
        row, own = terms[i], left[i]
        for j in range(count):
            row[j] += own + right[j]
    _exponentiate(terms.reshape(terms.size))
    doubtful = first == second and len(reductions) > 0
    if not len(reductions):
        by_first, by_second = terms @ weights[second], terms.T @ weights[first]
        for i in range(count):
            by_weights[first, i] += by_first[i]
            by_weights[second, i] += by_second[i]
    for i in range(count):
        row, weight, others = terms[i], weights[first, i], weights[second]
        if doubtful:
            reduction = reductions[first, i]
            for j in range(count):
                row[j] *= weight * others[j] - reduction[j]
        else:
            for j in range(count):
                row[j] *= weight * others[j]

    across = a @ terms
    total, squares = across[size].sum(), np.zeros((size, size))
    for output, mine, sums in ((second, b, across), (first, a, across if first == second else b @ terms.T)):
        z = sums[:size].copy()  # for each centre on this side, the sum of its terms times z
        for d in range(size):
            for i in range(count):
                z[d, i] += sums[size, i] * mine[d, i]
        pulled, outer = t @ z, z @ mine[:size].T
        for d in range(size):
            on_m, on_p = 0.0, 0.0
            for i in range(count):
                on_offset = p[output, d] * pulled[d, i] - sums[size, i] * mine[d, i]
                by_centres[d, i] += on_offset
                on_m += on_offset
                on_p += mine[d, i] * (pulled[d, i] - sums[size, i] * offsets[d, i] / 2)
            by_m[d] -= on_m
            by_log_p[output, d] += on_p
            for e in range(size):
                squares[d, e] += outer[d, e]
    on_s, on_sum = u @ squares @ u.T, t @ squares @ t
    for d in range(size):
        for output in (first, second):
            by_log_p[output, d] -= p[output, d] * (on_sum[d, d] + total * t[d, d]) / 2
        for e in range(size):
            by_s[d, e] = (on_s[d, e] - total * h[d, e]) / 2
    return float(total)


@njit(f"({_INPUTS}, f8[::1], f8[:, :, ::1])", cache=True, nogil=True, error_model="numpy")
def moments(
    m: Array, s: Array, centres: Array, weights: Array, p: Array, priors: Array, reductions: Array
) -> tuple[Array, Array, Array, Array]:
    """The mean, the covariance, the mean slope V for which cov(z, y) = s V, and the gradients of each E[y_a y_b].

    A GP's own variance, priors[a] - k' reductions[a] k, adds to each output's; the gradient then lacks its weights.
    For a certain function the priors are zero and there are no reductions.
    """
    (outputs, size), count, offsets = p.shape, centres.shape[1], _offsets(m, centres)
    mean, covariance, slope = np.zeros(outputs), np.zeros((outputs, outputs)), np.zeros((size, outputs))
    gradients = np.zeros((outputs * (outputs + 1) // 2, size + s.size + centres.size + weights.size + p.size))
    for a in range(outputs):
        expected, t, _ = _singles(offsets, s, p[a])
        for i in range(count):
            mean[a] += weights[a, i] * expected[i]
            for d in range(size):
                slope[d, a] += weights[a, i] * expected[i] * t[d, i]
        for b in range(a + 1):
            product = _product(offsets, s, weights, p, reductions, a, b, gradients[a * (a + 1) // 2 + b])
            covariance[a, b] = covariance[b, a] = product - mean[a] * mean[b]
        covariance[a, a] += priors[a]
    return mean, covariance, slope, gradients


@njit(
    f"({_INPUTS}, f8[::1], f8[:, ::1], f8[:, ::1], f8[::1], f8[:, ::1], f8[:, ::1])",
    cache=True,
    nogil=True,
    error_model="numpy",
)
def pull_back(
    m: Array,
    s: Array,
    centres: Array,
    weights: Array,
    p: Array,
    mean: Array,
    slope: Array,
    gradients: Array,
    by_mean: Array,
    by_covariance: Array,
    by_slope: Array,
) -> tuple[Array, Array, Array]:
    """A scalar's gradients in m, in s and in the function's parameters, from those in the three moments."""
    (outputs, size), count, offsets = p.shape, centres.shape[1], _offsets(m, centres)
    gradient = np.zeros(gradients.shape[1])
    by_m, by_s, by_centres, by_weights, by_log_p = _parts(gradient, outputs, size, count)
    for a in range(outputs):
        for b in range(a + 1):
            weight, row = (1 if a == b else 2) * by_covariance[a, b], gradients[a * (a + 1) // 2 + b]
            for k in range(len(row)):
                gradient[k] += weight * row[k]
        on_mean = by_mean[a]
        for b in range(outputs):
            on_mean -= 2 * by_covariance[a, b] * mean[b]

        expected, t, h = _singles(offsets, s, p[a])
        on_log, turned, total = np.zeros(count), np.zeros(size), 0.0  # the gradient in log E[k_i]; and H by_slope
        for i in range(count):
            factor = on_mean
            for d in range(size):
                factor += by_slope[d, a] * t[d, i]
            by_weights[a, i] += factor * expected[i]
            on_log[i] = factor * expected[i] * weights[a, i]
            total += on_log[i]
        for d in range(size):
            for e in range(size):
                turned[d] += h[d, e] * by_slope[e, a]
        for d in range(size):
            for i in range(count):
                on_offset = weights[a, i] * expected[i] * turned[d] - on_log[i] * t[d, i]
                by_centres[d, i] += on_offset
                by_m[d] -= on_offset
            for e in range(size):
                on_s = -total * h[d, e] - turned[d] * slope[e, a] - turned[e] * slope[d, a]
                for i in range(count):
                    on_s += on_log[i] * t[d, i] * t[e, i]
                by_s[d, e] += on_s / 2
                if d == e:
                    by_log_p[a, d] -= (on_s / p[a, d] + total) / 2
    return by_m, by_s, gradient[size + s.size :]
