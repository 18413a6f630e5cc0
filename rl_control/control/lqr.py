"""The Riccati recursion, for a batch of time-varying linear systems."""

import numpy as np
from numba import njit

from rl_control.core.arrays import Array


@njit(
    "(f4[:, :, :, ::1], f8[:, :, ::1], f8[:, :, ::1])",
    cache=True,
    nogil=True,
    fastmath={"contract"},
    error_model="numpy",
)
def riccati(jacobians: Array, curvature: Array, slope: Array) -> tuple[Array, Array]:
    """Minimise the sum over steps of slope . d + curvature . d^2 / 2, where d is a step's (state, input) deviation.

    `jacobians` is (steps, state, state + input, batch), in float32; the others are (steps, state + input, batch).
    Returns k (steps, input, batch) and K (steps, input, state, batch), for input deviation = k + K state deviation.
    """
    steps, size, width, batch = jacobians.shape
    # The linear terms are one more column beside the quadratic ones.
    total, pulled = np.zeros((width, width + 1, batch)), np.empty((size, width + 1, batch))
    changes, gains = np.empty((steps, width - size, batch)), np.empty((steps, width - size, size, batch))
    factors = np.empty(batch)
    for t in range(steps - 1, -1, -1):
        pulled[:] = 0
        for i in range(size):
            for b in range(batch):
                pulled[i, width, b] = total[i, width, b]
            for j in range(width):
                for k in range(size):
                    for b in range(batch):
                        pulled[i, j, b] += (total[i, k, b] + total[k, i, b]) / 2 * jacobians[t, k, j, b]
        total[:] = 0
        for i in range(width):
            for b in range(batch):
                total[i, i, b], total[i, width, b] = curvature[t, i, b], slope[t, i, b]
            for j in range(width + 1):
                for k in range(size):
                    for b in range(batch):
                        total[i, j, b] += jacobians[t, k, i, b] * pulled[k, j, b]
        # Eliminating the inputs leaves their solution in their rows, and the value function in the others.
        for pivot in range(size, width):
            for i in range(width):
                for b in range(batch):
                    factors[b] = total[i, pivot, b] / total[pivot, pivot, b]
                for j in range(width + 1 if i != pivot else 0):
                    for b in range(batch):
                        total[i, j, b] -= factors[b] * total[pivot, j, b]
        for i in range(size, width):
            for b in range(batch):
                changes[t, i - size, b] = -total[i, width, b] / total[i, i, b]
                for j in range(size):
                    gains[t, i - size, j, b] = -total[i, j, b] / total[i, i, b]
    return changes, gains
