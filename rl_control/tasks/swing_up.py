"""From hanging at rest to balancing upright."""

import math
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from rl_control.core.arrays import Array, column, wrap
from rl_control.core.settings import setting
from rl_control.tasks.base import Task, TaskSettings


class SwingUpSettings(TaskSettings):
    cost_width: float = setting(0.25, "Distance scale of the cost", unit="m", ge=0.001, le=100, live=True)
    start_deviation: float = setting(0.01, "Standard deviation of each start state", ge=0, le=10)
    start_angle_share: float = setting(1.0, "The share of that by which each link's angle deviates", ge=0, le=100)
    angle_tolerance: float = setting(math.radians(10), "Largest lean of a link in the goal", unit="rad", gt=0, le=1.5)
    position_tolerance: float = setting(
        0.1, "Largest offset of a slider or a turntable in the goal", unit="m, rad", gt=0, le=100
    )


class SwingUp(Task):
    """The cost is 1 - exp(-d^2 / 2 w^2), for the tip's distance d from its target and the cost width w."""

    settings_type = SwingUpSettings
    settings: SwingUpSettings

    @cached_property
    def target(self) -> Array:
        state = np.zeros(self.channels.size)
        state[self.channels.links[:1]] = np.pi  # later links are relative, so they stay at 0
        return state

    def starts(self, count: int, rng: np.random.Generator) -> Array:
        """Each link's angle and speed deviate on their own, as seen from the base."""
        links = self.channels.links
        starts = self.settings.start_deviation * rng.standard_normal((self.channels.size, count))
        for rows, share in ((links, self.settings.start_angle_share), (links + len(self.channels.joints), 1)):
            starts[rows] = share * np.diff(starts[rows], axis=0, prepend=0)
        return starts

    def cost(self, states: Any, xp: ModuleType = np) -> Any:
        tip, goal = self.plant.skeleton(states, xp)[-1], self.plant.skeleton(self.target.tolist(), math)[-1]
        squared_distance = sum((here - there) ** 2 for here, there in zip(tip, goal, strict=True))
        return 1 - xp.exp(-squared_distance / (2 * self.settings.cost_width**2))

    def leans(self, states: Array) -> Array:
        """Each link's angle from where the target has it, as seen from the base."""
        links = self.channels.links
        return wrap(np.cumsum(states[links] - column(self.target[links], states), axis=0))

    def in_goal(self, states: Array, slack: float = 1.0) -> Array:
        bases = [index for index, joint in enumerate(self.channels.joints) if not joint.swings]
        offsets = self.channels.difference(states[: self.channels.size], self.target)[bases]
        aligned = (np.abs(self.leans(states)) <= slack * self.settings.angle_tolerance).all(axis=0)
        return np.asarray(aligned & (np.abs(offsets) <= slack * self.settings.position_tolerance).all(axis=0))
