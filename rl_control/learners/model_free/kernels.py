"""A multilayer perceptron's passes over a batch, and Adam, on one flat buffer of parameters. Tests hold them to torch."""

import math

import numpy as np
from numba import njit

from rl_control.control.actor import respond
from rl_control.core.arrays import Array

_FAST = {"cache": True, "fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}
_ZERO, _ONE = np.float32(0), np.float32(1)
_FLOOR = np.float32(1e-15)  # keeps an idle parameter's moments from decaying into denormal numbers, which are slow
_BETAS = np.float32(0.9), np.float32(0.999)
_EPSILON = np.float32(1e-8)

compiled_respond = njit("(f4[::1], i8[::1], b1, b1, f4[:, ::1], f4[::1], f4[::1])", cache=True)(respond)


def _lambert(depth: int) -> tuple[tuple[np.float32, ...], ...]:
    """Polynomials in x^2, highest power first, with tanh x = x P / Q: a convergent of Lambert's continued fraction."""
    top, bottom = np.polynomial.Polynomial([2.0 * depth + 1]), np.polynomial.Polynomial([1.0])
    for level in range(depth - 1, -1, -1):
        top, bottom = (2 * level + 1) * top + np.polynomial.Polynomial([0, 1]) * bottom, top
    return tuple(tuple(np.float32(part.coef[::-1] / top.coef[0])) for part in (bottom, top))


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
        weights, biases = parameters[start:end].reshape((-1, width)), parameters[end : end + width]
        sums = (
            np.empty((rows, width), np.float32) if last else kept[place : place + rows * width].reshape((rows, width))
        )
        np.dot(values, weights, sums)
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


@njit("(f4[::1], i8[::1], b1, f4[:, ::1], f4[::1], f4[:, ::1], f4[::1])", **_FAST)
def backward(
    parameters: Array, sizes: Array, tanh: bool, inputs: Array, kept: Array, by_output: Array, gradient: Array
) -> Array:
    """Fill `gradient`; or, if that is empty, return the slope in the inputs."""
    rows, slopes = len(inputs), by_output
    end, place = ((sizes[:-1] + 1) * sizes[1:]).sum(), rows * sizes[1:-1].sum()
    for layer in range(len(sizes) - 1, 0, -1):
        fan, width = sizes[layer - 1], sizes[layer]
        start, place = end - (fan + 1) * width, place - rows * fan
        values = kept[place : place + rows * fan].reshape((rows, fan)) if layer > 1 else inputs
        if len(gradient):
            np.dot(values.T, slopes, gradient[start : end - width].reshape((fan, width)))
            by_bias = gradient[end - width : end]
            by_bias[:] = 0
            for row in range(rows):
                for unit in range(width):
                    by_bias[unit] += slopes[row, unit]
            if layer == 1:
                break
        slopes = slopes @ parameters[start : end - width].reshape((fan, width)).T
        if layer > 1:
            flat, held = slopes.ravel(), values.ravel()
            if tanh:
                for index in range(len(flat)):
                    flat[index] *= _ONE - held[index] * held[index]
            else:
                for index in range(len(flat)):
                    flat[index] = flat[index] if held[index] > _ZERO else _ZERO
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
