"""The guard's envelope as linear limits, whose chance of being passed is exact for a Gaussian."""

import numpy as np

from rl_control.control.envelope import Envelope
from rl_control.core.arrays import Array
from rl_control.core.channels import Channels

_GRID = np.geomspace(1e-3, 1e3, 2000)


def walls(channels: Channels, envelope: Envelope) -> Array:
    """For each limited joint, a row on the state and the input that gives +-1 about where the guard would step in.

    It is the plane through the farthest position at rest, and the highest speeds at zero with no input and with each
    input at its limit. Other joints are taken to rest at zero.
    """
    joints, size = len(channels.joints), channels.size
    unit, limited = np.eye(size + len(channels.inputs)), np.flatnonzero(np.isfinite(channels.position_limits))

    def edge(entry: int, rest: Array) -> float:
        drives = rest[:, None] + unit[entry][:, None] * _GRID
        usage = np.max([np.zeros_like(_GRID), *envelope.usage(drives[:size], drives[size:], np)], axis=0)
        return float(_GRID[usage > 1].min(initial=np.inf))

    rows = np.zeros((len(limited), len(unit)))
    for row, joint in zip(rows, limited.tolist(), strict=True):
        row[joint] = 1 / min(edge(joint, np.zeros(len(unit))), channels.position_limits[joint])
        if np.isfinite(speed := edge(joints + joint, np.zeros(len(unit)))):
            row[joints + joint] = 1 / speed
            for entry, limit in enumerate(channels.input_limits, size):
                row[entry] = (1 - edge(joints + joint, limit * unit[entry]) / speed) / limit
    return rows
