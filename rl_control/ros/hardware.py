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
        self._stamp, self._stamped_together = 0, False
        self.missing = set(self._joints)
        self.names_seen: Sequence[str] = ()

    def read(
        self, stamp: int, names: Sequence[str], positions: Sequence[float], velocities: Sequence[float]
    ) -> Array | None:
        """Positions, then velocities with NaN for none, once every joint has been heard from again."""
        rows = [row for row, name in enumerate(names[: len(positions)]) if name in self._joints]
        self.names_seen, count = names, len(self._joints)
        if not rows:
            return None
        if stamp and stamp == self._stamp:
            self._stamped_together = True
        elif self._stamped_together and len(self.missing) < count:
            # The rest of the earlier sample was lost, and must not be mixed with this one. Stamps can also agree by
            # chance, as while a clock is paused, so they must show it again.
            self.missing.update(self._joints)
            self._stamped_together = False
        self._stamp = stamp
        has_velocities = self._use_velocities and len(velocities) == len(names)
        for row in rows:
            index, offset, sign = self._joints[names[row]]
            self._values[index] = sign * (positions[row] - offset)
            self._values[count + index] = sign * velocities[row] if has_velocities else math.nan
            self.missing.discard(names[row])
        if self.missing:
            return None
        self.missing.update(self._joints)
        return np.array(self._values)
