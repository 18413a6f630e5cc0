"""A perceptron's passes over a batch, and Adam, on one flat buffer of parameters. Tests hold them to torch."""

import math
from typing import Any

import numpy as np
from numba import njit

from rl_control.control.actor import respond
from rl_control.core.arrays import Array
from rl_control.learners.model_free.product import multiply

_FAST: dict[str, Any] = {"cache": True, "fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}
_ZERO, _ONE = np.float32(0), np.float32(1)
_FLOOR = np.float32(1e-15)  # keeps an idle parameter's moments from decaying into denormal numbers, which are slow
_BETAS = np.float32(0.9), np.float32(0.999)
_EPSILON = np.float32(1e-8)
_WIDE, _BUSY = 128, 0.75  # the inputs, and the share of busy units, at which leaving out the others begins to pay
_THIN = 8  # rows or columns of a product, up to which plain loops are quicker than tiles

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


@njit(**_FAST)
def _copy(source: Array, target: Array) -> None:
    """Numba's own slice assignment goes one element at a time."""
    for index in range(len(source)):
        target[index] = source[index]


@njit(**_FAST)
def _transpose(source: Array, target: Array) -> Array:
    for row in range(len(target)):
        for column in range(len(source)):
            target[row, column] = source[column, row]
    return target


@njit("(f4[::1], i8[::1], b1, f4[:, ::1], f4[:, ::1])", **_FAST)
def forward(parameters: Array, sizes: Array, tanh: bool, inputs: Array, kept: Array) -> Array:
    """The outputs, (sample, output). `kept` gets the values of every layer from the inputs on, (unit, sample)."""
    count, start, place = len(inputs), 0, sizes[0]
    values = _transpose(inputs, kept[:place])
    for layer in range(1, len(sizes)):
        width = sizes[layer]
        end, sums = start + sizes[layer - 1] * width, kept[place : place + width]
        multiply(parameters[start:end].reshape((width, -1)), values, sums)
        for unit in range(width):
            bias = parameters[end + unit]
            if layer == len(sizes) - 1:
                for sample in range(count):
                    sums[unit, sample] += bias
            elif tanh:
                for sample in range(count):
                    sums[unit, sample] = _tanh(sums[unit, sample] + bias)
            else:
                for sample in range(count):
                    sums[unit, sample] = max(sums[unit, sample] + bias, _ZERO)
        values, start, place = sums, end + width, place + width
    return _transpose(values, np.empty((count, sizes[-1]), np.float32))


@njit(**_FAST)
def _rows(matrix: Array, chosen: Array) -> Array:
    result = np.empty((len(chosen), matrix.shape[1]), np.float32)
    for place, row in enumerate(chosen):
        _copy(matrix[row], result[place])
    return result


# Left as calls, these two add up in another order when freshly compiled than when loaded from the cache.
@njit(forceinline=True, **_FAST)
def _row_sums(matrix: Array) -> tuple[Array, Array]:
    """Of the values, and of their sizes."""
    sums, sizes = np.empty(len(matrix), np.float32), np.empty(len(matrix), np.float32)
    for row in range(len(matrix)):
        total = size = _ZERO
        for column in range(matrix.shape[1]):
            total, size = total + matrix[row, column], size + abs(matrix[row, column])
        sums[row], sizes[row] = total, size
    return sums, sizes


@njit(forceinline=True, **_FAST)
def _by_weight(slopes: Array, values: Array, result: Array) -> None:
    """result = slopes @ values.T"""
    if min(result.shape) > _THIN:
        multiply(slopes, values.T, result)
        return
    for unit in range(len(slopes)):
        for source in range(len(values)):
            total = _ZERO
            for sample in range(slopes.shape[1]):
                total += slopes[unit, sample] * values[source, sample]
            result[unit, source] = total


@njit(**_FAST)
def _through_activation(slopes: Array, values: Array, tanh: bool) -> None:
    for index in range(len(slopes)):
        value = values[index]
        slopes[index] *= _ONE - value * value if tanh else _ONE if value > _ZERO else _ZERO


@njit("(f4[::1], i8[::1], b1, f4[:, ::1], f4[:, ::1], f4[::1])", **_FAST)
def backward(parameters: Array, sizes: Array, tanh: bool, kept: Array, by_output: Array, gradient: Array) -> Array:
    """Fill `gradient`; or, if that is empty, return the slope in the inputs, (input, sample).

    Often half of a wide ReLU layer is idle for a whole batch. Those units are left out of its two products.
    """
    slopes = _transpose(by_output, np.empty(by_output.shape[::-1], np.float32))
    end, place = ((sizes[:-1] + 1) * sizes[1:]).sum(), sizes[:-1].sum()
    for layer in range(len(sizes) - 1, 0, -1):
        fan, width = sizes[layer - 1], sizes[layer]
        start, place = end - (fan + 1) * width, place - fan
        values, weights = kept[place : place + fan], parameters[start : end - width].reshape((width, fan))
        by_bias, activity = _row_sums(slopes)
        busy = np.flatnonzero(activity)
        pruned = fan >= _WIDE and len(busy) < _BUSY * width
        if pruned:
            slopes, weights = _rows(slopes, busy), _rows(weights, busy)
        if len(gradient):
            by_weight = gradient[start : end - width].reshape((width, fan))
            _copy(by_bias, gradient[end - width : end])
            if pruned:
                found, by_weight[:] = np.empty_like(weights), 0
                _by_weight(slopes, values, found)
                for index, unit in enumerate(busy):
                    _copy(found[index], by_weight[unit])
            else:
                _by_weight(slopes, values, by_weight)
            if layer == 1:
                break
        earlier = np.empty_like(values)
        multiply(weights.T, slopes, earlier)
        if layer > 1:
            _through_activation(earlier.ravel(), values.ravel(), tanh)
        slopes, end = earlier, start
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
