"""The interface of a task that is carried out in one go, while learning."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import model_validator

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError, nearest
from rl_control.core.settings import Settings, setting
from rl_control.plants.affine import AffinePlant

MAX_STEPS = 2_000_000


class MissionSettings(Settings):
    dt: float = setting(0.005, "Control period", unit="s", ge=0.001, le=1)
    horizon: float = setting(0.7, "How far the controller plans ahead", unit="s", gt=0, le=60, live=True)
    duration: float = setting(8.0, "Length of a simulation; a robot goes on until stopped", unit="s", gt=0, le=86_400)
    tolerance: float = setting(0.25, "Distance within which the goal counts as reached", gt=0, le=1e6)
    hold_time: float = setting(1.0, "How long it must have stayed there at the end", unit="s", ge=0, le=86_400)

    @model_validator(mode="after")
    def _times_fit_step(self) -> "MissionSettings":
        if self.horizon < 2 * self.dt:
            raise ValueError("task.horizon must be at least twice task.dt")
        if not 1 <= self.steps <= MAX_STEPS:
            raise ValueError(f"task.duration / task.dt must give 1 to {MAX_STEPS} steps, not {self.steps}")
        return self

    @property
    def steps(self) -> int:
        return round(self.duration / self.dt)


class MissionTask(ABC):
    """Steers by measured states, and so has a memory."""

    settings_type: ClassVar[type[MissionSettings]] = MissionSettings
    plant_type: ClassVar[type] = AffinePlant

    def __init__(self, settings: MissionSettings, plant: AffinePlant) -> None:
        self.settings, self.plant = settings, plant

    @abstractmethod
    def start(self) -> Array:
        """Where a simulation puts the plant."""

    @abstractmethod
    def reference(self, elapsed: float, state: Array, times: Array) -> Array:
        """Move on by `elapsed` seconds to `state`, and return the state wanted at each of `times` from now."""

    @abstractmethod
    def distance(self, state: Array) -> float:
        """How far `state` is from where the plant should be by now."""

    @property
    def arrived(self) -> bool:
        """Whether the reference has no stage left but its last."""
        return True

    def interrupt(self) -> None:  # noqa: B027
        """Something else has had control, so the next state may be anywhere."""


class ReachSettings(MissionSettings):
    start: tuple[float, ...] = setting((), "The state at which a simulation starts; left out, zero")
    states: tuple[str, ...] = setting((), "The states that count towards the goal; left out, all")
    target: tuple[float, ...] = setting((), "The value wanted for each of those; left out, zero")


class Reach(MissionTask):
    """Bring some states to given values, and keep them there. The cost pulls other weighted states to zero."""

    settings_type = ReachSettings
    settings: ReachSettings

    def __init__(self, settings: ReachSettings, plant: AffinePlant) -> None:
        super().__init__(settings, plant)
        names = settings.states or plant.states
        if strays := [name for name in names if name not in plant.states]:
            raise InputError(
                f"task.states: no state {strays[0]!r:.40}; did you mean {nearest(strays[0], plant.states)!r}?"
            )
        for key, values, of in (("start", settings.start, plant.states), ("target", settings.target, names)):
            if len(values) not in (0, len(of)):
                raise InputError(f"task.{key}: needs one entry for each of {list(of)}")
        self._counted, self._target = [plant.states.index(name) for name in names], np.zeros(len(plant.states))
        self._target[self._counted] = settings.target or 0.0

    def start(self) -> Array:
        return np.array(self.settings.start or [0.0] * len(self._target))

    def reference(self, elapsed: float, state: Array, times: Array) -> Array:
        return self._target + np.zeros((len(times), 1))

    def distance(self, state: Array) -> float:
        return math.hypot(*(state - self._target)[self._counted].tolist())
