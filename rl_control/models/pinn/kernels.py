"""The tuned inner loops. Each runs along the batch, which comes last, so that it compiles to SIMD."""

import numpy as np
from numba import njit

from rl_control.core.arrays import Array
from rl_control.core.integrators import STAGES
from rl_control.core.tape import evaluate_many

_kernel = njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")


@njit(inline="always")
def _tanh(x: float) -> float:
    """By a series and squaring, to 1e-13: a call into libm would run one element at a time."""
    y = min(max(x, -20.0), 20.0) / 128
    rest = 1 / 120 + y * (1 / 720 + y * (1 / 5040 + y * (1 / 40320 + y / 362880)))
    power = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * rest))))
    for _ in range(8):
        power *= power
    return 1 - 2 / (power + 1)


@_kernel
def _networks(inner: Array, outer: Array, features: Array, outputs: Array) -> None:
    """`outer` has a last axis of 1, or of the batch. Weights between two networks are zero, and are passed over."""
    (hidden, size), count, shared = inner.shape, features.shape[1], outer.shape[2] == 1
    unit, outputs[:] = np.empty(count), 0.0
    for index in range(hidden + size):
        if not outer[:, index, 0].any():
            continue
        for lane in range(count):
            unit[lane] = 0.0 if index < hidden else features[index - hidden, lane]
        for feature in range(size if index < hidden else 0):
            weight = inner[index, feature]
            for lane in range(count if weight else 0):
                unit[lane] += weight * features[feature, lane]
        for lane in range(count if index < hidden else 0):
            unit[lane] = _tanh(unit[lane])
        for output in range(len(outer)):
            weight = outer[output, index, 0]
            for lane in range(count if weight and shared else 0):
                outputs[output, lane] += weight * unit[lane]
            for lane in range(count if weight and not shared else 0):
                outputs[output, lane] += outer[output, index, lane] * unit[lane]


@_kernel
def advance(
    features: Array, field: Array, inner: Array, outer: Array, state: Array, points: Array, first: int, h: float
) -> Array:
    """The state after Runge-Kutta steps of `h`. Each stage's point gets its state, and from `first` its outputs."""
    (n, count), state = state.shape, state.copy()
    start, rate = state.copy(), np.zeros_like(state)
    for stage in range(len(points)):
        (lead, weight), point = STAGES[stage % len(STAGES)], points[stage : stage + 1]
        start = start if lead else state.copy()
        for index in range(n):
            for lane in range(count):
                point[0, index, lane] = start[index, lane] + lead * h * rate[index, lane]
        _networks(inner, outer, evaluate_many(features, point)[0], point[0, first : first + len(outer)])
        rate = evaluate_many(field, point)[0]
        for index in range(n):
            for lane in range(count):
                state[index, lane] += weight * h * rate[index, lane]
    return state


@_kernel
def products(left: Array, right: Array, first: int) -> Array:
    """Many small matrix products, of (group, row, column, batch), with the left's columns from `first` on."""
    (groups, rows, _, count), (_, inner, columns, _) = left.shape, right.shape
    result = np.zeros((groups, rows, columns, count), left.dtype)
    for group in range(groups):
        for row in range(rows):
            for index in range(inner):
                factors = left[group, row, first + index]
                if factors.any():  # physics is sparse
                    for column in range(columns):
                        for lane in range(count):
                            result[group, row, column, lane] += factors[lane] * right[group, index, column, lane]
    return result
