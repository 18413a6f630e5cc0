"""From rest to any posture that the plant can hold."""

from functools import cached_property

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.core.settings import setting
from rl_control.tasks.swing_up import SwingUp, SwingUpSettings


class ReachSettings(SwingUpSettings):
    target: tuple[float, ...] = setting((), "Required: the position of each joint", unit="m, rad")


class Reach(SwingUp):
    """The swing-up's starts, cost and goal, about a target of the user's."""

    settings_type = ReachSettings
    settings: ReachSettings

    @cached_property
    def target(self) -> Array:
        positions, joints = self.settings.target, self.channels.joints
        if len(positions) != len(joints):
            raise InputError(f"task.target: needs a position for each of {self.channels.joint_names}")
        for joint, position in zip(joints, positions, strict=True):
            if abs(position) >= joint.limit:
                raise InputError(f"task.target: {position:g} is not within the limit of {joint.name}, {joint.limit:g}")
            if joint.angular and abs(position) > 2 * np.pi:
                raise InputError(f"task.target: {joint.name} is in radians, so {position:g} is more than a turn")
        return np.pad(positions, (0, len(joints)))
