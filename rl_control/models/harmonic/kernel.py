"""The tuned inner loop: a Runge-Kutta step through sums of terms, with its derivatives, in float32.

Every innermost loop runs along the particles, which come last, so that it compiles to SIMD.
"""

import math
from functools import partial
from typing import Any

import numpy as np
from numba import njit

from rl_control.core.arrays import Array
from rl_control.core.integrators import STAGES

F = np.float32
REACH = 12.0  # factors are clipped at this, so that a lost particle cannot overflow
SLIP = 25.0  # dry friction switches over 1/SLIP of a velocity's scale
Tables = tuple[Array, ...]
_MATRIX, _TABLES = "f4[:, ::1]", "Tuple((f4[::1], u8[::1], i8[:, ::1], f4[:, ::1], u8[:, ::1]))"
# With a signature, compiling happens on import, ahead of the work.
_kernel: Any = partial(njit, cache=True, nogil=True, fastmath={"contract", "reassoc", "nsz"}, error_model="numpy")


@_kernel
def _expand(points: Array, joints: int, tables: Tables) -> tuple[Array, Array, Array]:
    """The factors, the slope of each along its one entry of the point, and the waves."""
    inverses, angles, steps, _, _ = tables
    width, count = points.shape
    factors, slopes = np.ones((width + joints + 1, count), F), np.zeros((width + joints + 1, count), F)
    for i in range(width):
        for p in range(count):
            value = points[i, p] * inverses[i]
            factors[i, p] = min(max(value, F(-REACH)), F(REACH))
            slopes[i, p] = inverses[i] if abs(value) < F(REACH) else F(0)
    for i in range(joints):
        for p in range(count):
            speed = F(SLIP) * factors[joints + i, p]
            inverse = F(1) / np.sqrt(F(1) + speed * speed)
            factors[width + i, p] = speed * inverse
            slopes[width + i, p] = F(SLIP) * slopes[joints + i, p] * inverse * inverse * inverse

    turns, waves = np.empty((len(angles), 2, count), F), np.zeros((2 * len(steps), count), F)
    for a in range(len(angles)):
        for p in range(count):
            turns[a, 0, p], turns[a, 1, p] = math.cos(points[angles[a], p]), math.sin(points[angles[a], p])
    waves[0] = 1
    for n in range(1, len(steps)):
        old, by, sign = 2 * steps[n, 0], steps[n, 1], F(steps[n, 2])
        for p in range(count):
            waves[2 * n, p] = waves[old, p] * turns[by, 0, p] - waves[old + 1, p] * sign * turns[by, 1, p]
        for p in range(count):
            waves[2 * n + 1, p] = waves[old + 1, p] * turns[by, 0, p] + waves[old, p] * sign * turns[by, 1, p]
    return factors, slopes, waves


@_kernel
def _products(factors: Array, triples: Array) -> Array:
    products = np.empty((len(triples), factors.shape[1]), F)
    for k in range(len(triples)):
        i, j, h = triples[k, 0], triples[k, 1], triples[k, 2]
        for p in range(factors.shape[1]):
            products[k, p] = factors[i, p] * factors[j, p] * factors[h, p]
    return products


@_kernel(f"({_MATRIX}, i8, {_TABLES})")
def expanded(points: Array, joints: int, tables: Tables) -> tuple[Array, Array]:
    factors, _, waves = _expand(points, joints, tables)
    return _products(factors, tables[4]), waves


@_kernel
def _accelerations(points: Array, tables: Tables, terms: Array, weights: Array, values: Array, by_point: Array) -> None:
    """`terms` has the joint, product and wave of each row of `weights`. `by_point` is (joint, point, particle)."""
    (joints, width, count), (_, angles, _, frequencies, triples) = by_point.shape, tables
    factors, slopes, waves = _expand(points, joints, tables)
    products = _products(factors, triples)
    by_product, by_wave = np.zeros((joints, len(triples), count), F), np.zeros((joints, len(waves), count), F)
    for row in range(len(terms)):
        e, k, m = terms[row, 0], terms[row, 1], terms[row, 2]
        for p in range(count):
            by_product[e, k, p] += weights[row, p] * waves[m, p]
            by_wave[e, m, p] += weights[row, p] * products[k, p]

    values[:], by_point[:] = 0, 0
    for e in range(joints):
        for k in range(len(triples)):
            for p in range(count):
                values[e, p] += by_product[e, k, p] * products[k, p]
            for place in range(3):
                i, j, h = triples[k, place], triples[k, (place + 1) % 3], triples[k, (place + 2) % 3]
                source = np.uint64(i if i < width else np.int64(i) - width + joints)
                for p in range(count if i < width + joints else 0):
                    by_point[e, source, p] += by_product[e, k, p] * slopes[i, p] * factors[j, p] * factors[h, p]
        for n in range(len(frequencies)):
            for a in range(len(angles)):
                rate, source = frequencies[n, a], angles[a]
                for p in range(count if rate else 0):
                    turned = by_wave[e, 2 * n + 1, p] * waves[2 * n, p] - by_wave[e, 2 * n, p] * waves[2 * n + 1, p]
                    by_point[e, source, p] += rate * turned


@_kernel(f"({_MATRIX}, {_TABLES}, u8[:, ::1], {_MATRIX}, f8, i8, f4[:, :, ::1])")
def advance(start: Array, tables: Tables, terms: Array, weights: Array, h: float, parts: int, out: Array) -> None:
    """`parts` steps of `h` from the points `start`.

    `out` is (state, point + 1, particle): the derivatives of the last state by the start, and then that state.
    """
    size, columns, count = out.shape
    joints, width = size // 2, columns - 1
    out[:] = 0
    for i in range(size):
        out[i, i] = 1
        for p in range(count):
            out[i, width, p] = start[i, p]
    # The derivatives follow the same recursion as the state, so they are integrated together.
    total, points = out.reshape(size, columns * count), start.copy()
    base, stage, rate = np.empty_like(total), np.empty_like(out), np.zeros_like(out)
    flat_stage, flat_rate = stage.reshape(total.shape), rate.reshape(total.shape)
    values, by_point = np.empty((joints, count), F), np.empty((joints, width, count), F)
    for index in range(parts * len(STAGES)):
        lead, weight = STAGES[index % len(STAGES)]
        ahead, share = F(lead * h), F(weight * h)
        for i in range(size):
            for q in range(0 if lead else columns * count):
                base[i, q] = total[i, q]
            for q in range(columns * count):
                flat_stage[i, q] = base[i, q] + ahead * flat_rate[i, q]
            for p in range(count):
                points[i, p] = stage[i, width, p]
        _accelerations(points, tables, terms, weights, values, by_point)
        for e in range(joints):
            for q in range(columns * count):
                flat_rate[e, q], flat_rate[joints + e, q] = flat_stage[joints + e, q], 0
            for p in range(count):
                rate[joints + e, width, p] = values[e, p]
            for j in range(width):
                for p in range(count if j >= size else 0):
                    rate[joints + e, j, p] = by_point[e, j, p]
                for i in range(size):
                    for p in range(count):
                        rate[joints + e, j, p] += by_point[e, i, p] * stage[i, j, p]
        for i in range(size):
            for q in range(columns * count):
                total[i, q] += share * flat_rate[i, q]
