"""Between a driver's joints and units and the plant's. It needs no rclpy."""

import math
from collections.abc import Sequence

import numpy as np

from rl_control.core.arrays import Array
from rl_control.experiment.settings import RobotSettings


class JointReader:
    """Picks the plant's joints out by name, from one message or from several."""

    def __init__(self, robot: RobotSettings) -> None:
        self._joints = {
            name: (index, offset, sign)
            for index, (name, offset, sign) in enumerate(zip(robot.joints, robot.offsets, robot.signs, strict=True))
        }
        self._use_velocities = robot.use_velocities
        self._values = [math.nan] * (2 * len(robot.joints))
        self.missing = set(self._joints)
        self.names_seen: Sequence[str] = ()

    def read(self, names: Sequence[str], positions: Sequence[float], velocities: Sequence[float]) -> Array | None:
        """Positions, then velocities with NaN for none, once every joint has been heard from again."""
        self.names_seen, count = names, len(self._joints)
        has_velocities = self._use_velocities and len(velocities) == len(names)
        for row, (name, position) in enumerate(zip(names, positions, strict=False)):
            if name in self._joints:
                index, offset, sign = self._joints[name]
                self._values[index] = sign * (position - offset)
                self._values[count + index] = sign * velocities[row] if has_velocities else math.nan
                self.missing.discard(name)
        if self.missing:
            return None
        self.missing.update(self._joints)
        return np.array(self._values)
