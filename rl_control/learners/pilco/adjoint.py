"""The backward sweep: from each step's Jacobians to the cost's gradient in each input."""

import math

import numpy as np
from numba import njit

from rl_control.core.arrays import Array


@njit(
    "(f4[:, :, :, ::1], f4[:, :, :, ::1], f4[:, :, ::1], f4[:, :, ::1], f8[::1], f8)",
    cache=True,
    nogil=True,
    error_model="numpy",
)
def sweep(dynamics: Array, feedback: Array, by_state: Array, by_input: Array, scales: Array, clip: float) -> None:
    """Add to `by_input` what each input costs through the states after it.

    dynamics (steps, state, state + input, particles) and feedback (steps, input, state, particles) are Jacobians.
    by_state (state, steps, particles) is the cost's slope in the state that each step leads to, and by_input
    (input, steps, particles) its slope in the inputs. At every step, each particle's adjoint, measured in
    `scales`, is cut to the length `clip`: otherwise a few particles on the verge of falling drown out the rest.
    """
    steps, size, width, particles = dynamics.shape
    adjoint, pulled = np.zeros(size), np.zeros(width)
    for p in range(particles):
        for i in range(size):
            adjoint[i] = 0
        for t in range(steps - 1, -1, -1):
            squared = 0.0
            for i in range(size):
                adjoint[i] += by_state[i, t, p]
                squared += (adjoint[i] * scales[i]) ** 2
            shrink = clip / math.sqrt(squared) if squared > clip * clip else 1.0
            for j in range(width):
                total = 0.0
                for i in range(size):
                    total += adjoint[i] * dynamics[t, i, j, p]
                pulled[j] = shrink * total
            for j in range(width - size):
                by_input[j, t, p] += pulled[size + j]
                for i in range(size):
                    pulled[i] += by_input[j, t, p] * feedback[t, j, i, p]
            for i in range(size):
                adjoint[i] = pulled[i]
