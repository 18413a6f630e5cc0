"""The interface of a task."""

from abc import ABC, abstractmethod
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from pydantic import model_validator

from rl_control.core.arrays import Array, column
from rl_control.core.settings import Settings, setting
from rl_control.plants.base import Plant

MAX_STEPS = 2000
NEARLY = 3.0  # the slack within which a plant counts as on its way into the goal


class TaskSettings(Settings):
    dt: float = setting(0.05, "Control period", unit="s", ge=0.001, le=1)
    horizon: float = setting(
        3.0, "Time that the plan should take at most; a test lasts twice this", unit="s", gt=0, le=60, live=True
    )
    hold_time: float = setting(1.0, "How long the goal must hold at the end of a test", unit="s", gt=0, le=60)

    @model_validator(mode="after")
    def _horizon_fits_step(self) -> "TaskSettings":
        if not 4 <= self.steps <= MAX_STEPS:
            raise ValueError(f"task.horizon / task.dt must give 4 to {MAX_STEPS} steps, not {self.steps}")
        return self

    @property
    def steps(self) -> int:
        return round(self.horizon / self.dt)

    @property
    def hold_steps(self) -> int:
        return min(round(self.hold_time / self.dt), self.steps)


class Task(ABC):
    """A goal for a plant. Methods take one state or a batch."""

    settings_type: ClassVar[type[TaskSettings]] = TaskSettings

    def __init__(self, settings: TaskSettings, plant: Plant) -> None:
        self.settings, self.plant, self.channels = settings, plant, plant.channels

    @property
    @abstractmethod
    def target(self) -> Array:
        """The state to reach and keep."""

    @property
    def held_start(self) -> Array | None:
        """Where an operator must hold a real plant before a trial; None if it starts at rest, and so can be homed."""
        return None

    def forfeited(self, states: Array) -> Array:
        """Whether a trial cannot go on from these states."""
        return self.beyond_limits(states)

    def beyond_limits(self, states: Array) -> Array:
        positions = states[: len(self.channels.joints)]
        return np.asarray((np.abs(positions) > column(self.channels.position_limits, positions)).any(axis=0))

    @abstractmethod
    def starts(self, count: int, rng: np.random.Generator) -> Array:
        """Start states, (state, count)."""

    @abstractmethod
    def cost(self, states: Any, xp: ModuleType = np) -> Any:
        """The cost of a step, from 0 to 1. It depends on positions only."""

    @abstractmethod
    def in_goal(self, states: Array, slack: float = 1.0) -> Array:
        """Whether states are within `slack` times the goal's tolerances."""

    def succeeded(self, states: Array) -> Array:
        """Whether tests, (state, steps + 1, ...), stay in the goal throughout their last `hold_time`."""
        return np.asarray(self.in_goal(states[:, -self.settings.hold_steps - 1 :]).all(axis=0))
