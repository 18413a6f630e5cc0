"""The Riccati recursion, for a batch of time-varying linear systems."""

import numpy as np

from rl_control.core.arrays import Array


def riccati(jacobians: Array, curvature: Array, slope: Array) -> tuple[Array, Array]:
    """Minimise the sum over steps of slope . d + curvature . d^2 / 2, where d is a step's (state, input) deviation.

    `jacobians` is (steps, batch, state, state + input); `curvature` and `slope` are (steps, batch, state + input).
    Returns k (steps, batch, input) and K (steps, batch, input, state), for input deviation = k + K state deviation.
    """
    steps, batch, size, width = jacobians.shape
    # A constant 1 joins the state, in front, so that one matrix holds both the linear and the quadratic terms.
    dynamics = np.zeros((steps, batch, size + 1, width + 1))
    dynamics[:, :, 0, 0], dynamics[:, :, 1:, 1:] = 1, jacobians
    costs = np.zeros((steps, batch, width + 1, width + 1))
    costs[:, :, 1:, 1:] = curvature[..., None] * np.eye(width)
    costs[:, :, 0, 1:] = costs[:, :, 1:, 0] = slope
    value = np.zeros((batch, size + 1, size + 1))
    gains = np.empty((steps, batch, width - size, size + 1))
    states, inputs = slice(size + 1), slice(size + 1, None)
    for step in range(steps - 1, -1, -1):
        total = costs[step] + dynamics[step].swapaxes(1, 2) @ value @ dynamics[step]
        gains[step] = -np.linalg.solve(total[:, inputs, inputs], total[:, inputs, states])
        value = total[:, states, states] + total[:, states, inputs] @ gains[step]
        value = (value + value.swapaxes(1, 2)) / 2
    return gains[..., 0], gains[..., 1:]
