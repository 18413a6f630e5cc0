"""A perceptron's passes over a batch, and Adam, on one flat buffer of parameters. Tests hold them to torch."""

import math
from typing import Any

import numpy as np
from numba import njit

from rl_control.control.actor import respond
from rl_control.core.arrays import Array

_FAST: dict[str, Any] = {"cache": True, "fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}
_ZERO, _ONE = np.float32(0), np.float32(1)
_FLOOR = np.float32(1e-15)  # keeps an idle parameter's moments from decaying into denormal numbers, which are slow
_BETAS = np.float32(0.9), np.float32(0.999)
_EPSILON = np.float32(1e-8)
_WIDE, _BUSY = 128, 0.75  # the inputs, and the share of busy units, at which leaving out the others begins to pay

compiled_respond = njit("(f4[::1], i8[::1], b1, b1, f4[:, ::1], f4[::1], f4[::1])", cache=True)(respond)


def _lambert(depth: int) -> tuple[tuple[np.float32, ...], ...]:
    """Polynomials in x^2, highest power first, with tanh x = x P / Q: a convergent of Lambert's continued fraction."""
    top, bottom = np.polynomial.Polynomial([2.0 * depth + 1]), np.polynomial.Polynomial([1.0])
    for level in range(depth - 1, -1, -1):
        top, bottom = (2 * level + 1) * top + np.polynomial.Polynomial([0, 1]) * bottom, top
    return tuple(tuple((part.coef[::-1] / top.coef[0]).astype(np.float32)) for part in (bottom, top))


_ABOVE, _BELOW = _lambert(12)
_SATURATED = np.float32(7.5)


@njit(inline="always", **_FAST)
def _tanh(x: np.float32) -> np.float32:
    """Within 1e-6. Unlike the library's, it runs on vector registers."""
    x = min(max(x, -_SATURATED), _SATURATED)
    square, above, below = x * x, _ZERO, _ZERO
    for index in range(len(_ABOVE)):
        above, below = above * square + _ABOVE[index], below * square + _BELOW[index]
    return x * above / below


@njit("(f4[::1], i8[::1], b1, f4[:, ::1], f4[::1])", **_FAST)
def forward(parameters: Array, sizes: Array, tanh: bool, inputs: Array, kept: Array) -> Array:
    """The outputs, (rows, output). `kept` gets every hidden layer's values, for `backward`."""
    rows, values, start, place = len(inputs), inputs, 0, 0
    for layer in range(1, len(sizes)):
        width, last = sizes[layer], layer == len(sizes) - 1
        end = start + sizes[layer - 1] * width
        weights, biases = parameters[start:end].reshape((width, -1)), parameters[end : end + width]
        sums = (
            np.empty((rows, width), np.float32) if last else kept[place : place + rows * width].reshape((rows, width))
        )
        np.dot(values, weights.T, sums)
        for row in range(rows):
            line = sums[row]
            if last:
                for unit in range(width):
                    line[unit] += biases[unit]
            elif tanh:
                for unit in range(width):
                    line[unit] = _tanh(line[unit] + biases[unit])
            else:
                for unit in range(width):
                    line[unit] = max(line[unit] + biases[unit], _ZERO)
        values, start, place = sums, end + width, place + rows * width
    return values


@njit(**_FAST)
def _copy(source: Array, target: Array) -> None:
    """Numba's own slice assignment goes one element at a time."""
    for index in range(len(source)):
        target[index] = source[index]


@njit(**_FAST)
def _rows(matrix: Array, chosen: Array) -> Array:
    result = np.empty((len(chosen), matrix.shape[1]), np.float32)
    for place, row in enumerate(chosen):
        _copy(matrix[row], result[place])
    return result


@njit(**_FAST)
def _column_sums(matrix: Array) -> tuple[Array, Array]:
    """Of the values, and of their sizes."""
    sums, sizes = np.zeros(matrix.shape[1], np.float32), np.zeros(matrix.shape[1], np.float32)
    for row in range(len(matrix)):
        line = matrix[row]
        for column in range(len(line)):
            sums[column] += line[column]
            sizes[column] += abs(line[column])
    return sums, sizes


@njit(**_FAST)
def _through_activation(slopes: Array, values: Array, tanh: bool) -> None:
    for index in range(len(slopes)):
        value = values[index]
        slopes[index] *= _ONE - value * value if tanh else _ONE if value > _ZERO else _ZERO


@njit(**_FAST)
def _columns(matrix: Array, chosen: Array) -> Array:
    result = np.empty((len(matrix), len(chosen)), np.float32)
    for row in range(len(matrix)):
        for place in range(len(chosen)):
            result[row, place] = matrix[row, np.uintp(chosen[place])]
    return result


@njit("(f4[::1], i8[::1], b1, f4[:, ::1], f4[::1], f4[:, ::1], f4[::1])", **_FAST)
def backward(
    parameters: Array, sizes: Array, tanh: bool, inputs: Array, kept: Array, by_output: Array, gradient: Array
) -> Array:
    """Fill `gradient`; or, if that is empty, return the slope in the inputs.

    Often half of a wide ReLU layer is idle for a whole batch. Those units are left out of its two products.
    """
    rows, slopes = len(inputs), by_output
    end, place = ((sizes[:-1] + 1) * sizes[1:]).sum(), rows * sizes[1:-1].sum()
    for layer in range(len(sizes) - 1, 0, -1):
        fan, width = sizes[layer - 1], sizes[layer]
        start, place = end - (fan + 1) * width, place - rows * fan
        values = kept[place : place + rows * fan].reshape((rows, fan)) if layer > 1 else inputs
        weights = parameters[start : end - width].reshape((width, fan))
        by_bias, activity = _column_sums(slopes)
        busy = np.flatnonzero(activity)
        pruned = fan >= _WIDE and 0 < len(busy) < _BUSY * width
        if pruned:
            slopes, weights = _columns(slopes, busy), _rows(weights, busy)
        if len(gradient):
            by_weight = gradient[start : end - width].reshape((width, fan))
            _copy(by_bias, gradient[end - width : end])
            if pruned:
                by_weight[:] = 0
                for index, line in enumerate(slopes.T @ values):
                    _copy(line, by_weight[busy[index]])
            else:
                np.dot(slopes.T, values, by_weight)
            if layer == 1:
                break
        slopes = slopes @ weights
        if layer > 1:
            _through_activation(slopes.ravel(), values.ravel(), tanh)
        end = start
    return slopes


@njit("(f4[::1], f4[::1], f4[:, ::1], i8[::1], f8, f8)", **_FAST)
def adam(parameters: Array, gradient: Array, moments: Array, count: Array, rate: float, longest: float) -> bool:
    """One step, on the gradient cut to the length `longest`. It takes none, and says so, if that is not finite."""
    squared = _ZERO
    for index in range(len(gradient)):
        squared += gradient[index] * gradient[index]
    if not math.isfinite(squared):
        return False
    count[0] += 1
    (first, second), mean, square = _BETAS, moments[0], moments[1]
    shrink = np.float32(min(1.0, longest / (math.sqrt(squared) + 1e-30)))
    correction = math.sqrt(1 - float(second) ** count[0])
    step, epsilon = np.float32(rate * correction / (1 - float(first) ** count[0])), np.float32(_EPSILON * correction)
    for index in range(len(gradient)):
        slope = shrink * gradient[index] + _FLOOR
        mean[index] = first * mean[index] + (_ONE - first) * slope
        square[index] = second * square[index] + (_ONE - second) * slope * slope
        parameters[index] -= step * mean[index] / (np.sqrt(square[index]) + epsilon)
    return True


@njit("(f4[::1], f4[::1], f4)", **_FAST)
def approach(follower: Array, leader: Array, share: float) -> None:
    for index in range(len(leader)):
        follower[index] += share * (leader[index] - follower[index])
