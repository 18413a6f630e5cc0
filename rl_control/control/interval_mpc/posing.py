"""What the next command can do: the choice in the form that the relaxations take, and the tube once it is made."""

from typing import NamedTuple

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.interval_kernels import kernel, middle, point, scale
from rl_control.models.inclusion.actuation import END, RANGE, follow, lag_shares
from rl_control.models.inclusion.bounds import Bounds
from rl_control.models.inclusion.envelope import Window
from rl_control.models.inclusion.equations import Equations
from rl_control.models.inclusion.taylor import advance, affine_step


class Choice(NamedTuple):
    """The change d of command, within `changes`, that minimises |weights m + direct d + offset|^2 + |d|^2.

    The state's move m is something in `base` + `gains` d. Those, and `changes`, are packed intervals. The last rows of
    `weights`, `direct` and `offset` are not costs but limits, one for each entry of `doubt`: they must be at most zero
    for the estimated state, and so at most -doubt to hold for any that the state may be.
    """

    weights: Array
    direct: Array
    offset: Array
    base: Array
    gains: Array
    changes: Array
    doubt: Array


class Setting(NamedTuple):
    """`commands` and `limits` are packed intervals, for the inputs and the states. `stiffness` weighs a change."""

    commands: Array
    limits: Array
    lag: float
    dt: float
    stiffness: float


class Outset(NamedTuple):
    """When the next command starts to act: packed intervals for the state and the inputs, and an estimate of both."""

    box: Array
    inputs: Array
    estimate: Array
    time: float


@kernel
def pose(
    equations: Equations,
    bounds: Bounds,
    window: Window,
    setting: Setting,
    outset: Outset,
    wanted: Array,
    shake: Array,
    root: Array,
    offset: Array,
) -> Choice:
    """For a change from `wanted`, in half ranges, where the cost from the next state z on is |root z + offset|^2 / 2.

    The costs are moved so that their best change is off by `shake`. The limits are not, so they still hold.
    """
    (commands, limits, lag, dt, stiffness), (box, inputs, start, time) = setting, outset
    (mean, end), n, m = lag_shares(lag, dt), len(box), len(wanted)
    held, shares, changes = commands.copy(), np.empty(2, np.complex128), commands.copy()
    shares[0], shares[1] = point(mean), complex(0.0 if lag else 1.0, end)
    for index in range(m):
        held[index] = point(wanted[index])
    drive, anything = follow(inputs, held, lag, dt), follow(inputs, commands, lag, dt)[RANGE]
    base, gains = affine_step(equations, bounds, window, box, drive, anything, shares, time, dt)

    count = 0
    for limit in limits:
        count += (limit.real > -np.inf) + (limit.imag < np.inf)
    rows, size = n + m + count, (dt * stiffness) ** -0.5
    weights, direct, errors, doubt = np.zeros((rows, n)), np.zeros((rows, m)), np.zeros(rows), np.zeros(count)
    for row in range(n + m):
        errors[row] = size * offset[row]
        for state in range(n):
            weights[row, state] = size * root[row, state]
            errors[row] += weights[row, state] * start[state]
    for index in range(m):
        half, lagged = (commands[index].imag - commands[index].real) / 2, start[n + index]
        changes[index] = (commands[index] - held[index]) / half
        for state in range(n):
            gains[state, index] = scale(gains[state, index], half)
        for row in range(n + m):
            slope = direct[row, index] = size * end * half * root[row, n + index]
            for state in range(n if shake[index] else 0):
                slope += weights[row, state] * middle(gains[state, index])
            errors[row] += size * root[row, n + index] * (lagged + end * (wanted[index] - lagged))
            errors[row] -= slope * shake[index] if shake[index] else 0.0

    row = n + m
    for state in range(n):
        for sign, edge, far in ((1, limits[state].imag, box[state].imag), (-1, limits[state].real, box[state].real)):
            if sign * edge < np.inf:
                weights[row, state], errors[row] = sign, sign * (start[state] - edge)
                doubt[row - n - m], row = sign * (far - start[state]), row + 1
    return Choice(weights, direct, errors, base, gains, changes, doubt)


@kernel
def one_model(choice: Choice, share: float) -> tuple[Array, Array]:
    """Each row's slopes by the change and its value at none, with every interval taken `share` of the way up."""
    slopes, values = choice.direct.copy(), choice.offset.copy()
    for row in range(len(values)):
        for state, move in enumerate(choice.base):
            weight = choice.weights[row, state]
            if weight != 0:
                values[row] += weight * (move.real + share * (move.imag - move.real))
                for index, gain in enumerate(choice.gains[state]):
                    slopes[row, index] += weight * (gain.real + share * (gain.imag - gain.real))
    return slopes, values


@kernel
def tube(
    equations: Equations, bounds: Bounds, window: Window, setting: Setting, outset: Outset, drive: Array, steps: int
) -> Array:
    """Packed boxes from the outset on, under `drive` for one step and under any commands after that."""
    boxes, box = np.empty((steps + 1, len(outset.box)), np.complex128), outset.box
    for step in range(steps + 1):
        if step:
            box = advance(equations, bounds, window, box, drive, outset.time + (step - 1) * setting.dt, setting.dt)
            drive = follow(drive[END], setting.commands, setting.lag, setting.dt)
        for state in range(len(box)):
            boxes[step, state] = box[state]
    return boxes
