"""The forward and the reverse pass through a network, over many steps, in one compiled call each.

A layer is the signal that it reads, the place of its first output, and the arrays of `bumps.moments` from the
centres on. Those are empty in a layer of sines. After each step, the first `carried` entries of the last signal
replace the first inputs; the other inputs keep their distribution, and must be independent of those.
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.typed import List

from rl_control.core.arrays import Array
from rl_control.learners.pilco.moments import bumps, joint, sines

_VECTOR, _MATRIX, _STACK = (types.Array(types.float64, dimensions, "C") for dimensions in (1, 2, 3))
_LAYER = types.Tuple((_MATRIX, types.int64, _MATRIX, _MATRIX, _MATRIX, _VECTOR, _STACK))
_RECORD = types.Tuple((_VECTOR, _MATRIX, _MATRIX, _VECTOR, _MATRIX, _MATRIX))
_LAYERS, _TAPE, _COUNT = types.ListType(_LAYER), types.ListType(_RECORD), types.int64


# A typed list's own methods would be compiled anew in every process.
@njit((), cache=True)
def no_layers() -> Any:
    return List.empty_list(_LAYER)


@njit((_LAYERS, _LAYER), cache=True)
def add_layer(layers: Any, layer: tuple[Any, ...]) -> None:
    layers.append(layer)


@njit((_LAYERS, _MATRIX, _VECTOR, _MATRIX, _COUNT, _COUNT), cache=True, nogil=True)
def forward(
    layers: Any, signal: Array, start: Array, spread: Array, steps: int, carried: int
) -> tuple[Array, Array, Any]:
    """The signal's mean and covariance at each step, for inputs first from N(start, spread); and a tape."""
    (outputs, capacity), tape = signal.shape, List.empty_list(_RECORD)
    means, covariances = np.zeros((steps, outputs)), np.zeros((steps, outputs, outputs))
    for step in range(steps):
        mean, covariance = np.zeros(capacity), np.zeros((capacity, capacity))
        mean[0] = 1
        joint.copy(start, spread, 0, mean, covariance, 1, len(start))
        if step:
            joint.copy(means[step - 1], covariances[step - 1], 0, mean, covariance, 1, carried)
        for rows, first, centres, weights, p, priors, reductions in layers:
            m, s, cross = joint.read(mean, covariance, rows)
            if len(p):
                y, scatter, slope, gradients = bumps.moments(m, s, centres, weights, p, priors, reductions)
            else:
                (y, scatter, slope), gradients = sines.moments(m, s), p
            joint.append(mean, covariance, first, cross, y, scatter, slope)
            tape.append((m, s, cross, y, slope, gradients))
        m, s, _ = joint.read(mean, covariance, signal)
        joint.copy(m, s, 0, means[step], covariances[step], 0, outputs)
    return means, covariances, tape


@njit((_LAYERS, _MATRIX, _TAPE, _MATRIX, _STACK, _COUNT, _COUNT, _VECTOR), cache=True, nogil=True)
def backward(
    layers: Any,
    signal: Array,
    tape: Any,
    by_means: Array,
    by_covariances: Array,
    carried: int,
    trained: int,
    gradient: Array,
) -> tuple[Array, Array]:
    """From a scalar's gradients in each step's signal, those in the first step's joint mean and covariance.

    That in the parameters of the layer `trained` is added to `gradient`. The signals' carried entries are overwritten.
    """
    capacity = signal.shape[1]
    by_mean, by_covariance = np.zeros(capacity), np.zeros((capacity, capacity))
    for step in range(len(by_means) - 1, -1, -1):
        joint.copy(by_mean, by_covariance, 1, by_means[step], by_covariances[step], 0, carried)
        by_mean, by_covariance = np.zeros(capacity), np.zeros((capacity, capacity))
        joint.pull_read(by_mean, by_covariance, signal, by_means[step], by_covariances[step], np.zeros(signal.shape))
        for index in range(len(layers) - 1, -1, -1):
            rows, first, centres, weights, p, _, _ = layers[index]
            m, s, cross, y, slope, gradients = tape[step * len(layers) + index]
            by_y, by_scatter, by_slope, by_cross = joint.pull_append(by_mean, by_covariance, first, cross, slope)
            if len(p):
                by_m, by_s, own = bumps.pull_back(
                    m, s, centres, weights, p, y, slope, gradients, by_y, by_scatter, by_slope
                )
                for k in range(len(own) if index == trained else 0):
                    gradient[k] += own[k]
            else:
                by_m, by_s = sines.pull_back(m, s, y, slope, by_y, by_scatter, by_slope)
            joint.pull_read(by_mean, by_covariance, rows, by_m, by_s, by_cross)
    return by_mean, by_covariance
