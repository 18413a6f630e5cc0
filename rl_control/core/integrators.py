"""Integration of a vector field."""

import math
from collections.abc import Callable

from rl_control.core.arrays import Array

STAGES = (0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6)  # of RK4: how far ahead each looks, and its weight


def runge_kutta(field: Callable[[Array], Array], state: Array, duration: float, max_step: float) -> Array:
    """The state after `duration`, by the classical fourth-order method in equal steps."""
    steps = max(1, math.ceil(duration / max_step - 1e-9))
    h = duration / steps
    for _ in range(steps):
        k1 = field(state)
        k2 = field(state + h / 2 * k1)
        k3 = field(state + h / 2 * k2)
        k4 = field(state + h * k3)
        state = state + h / 6 * (k1 + 2 * (k2 + k3) + k4)
    return state
