"""The interface of a plant."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.channels import Channels
from rl_control.core.settings import Settings


class Coaster(NamedTuple):
    """A point that moves as `mass` under one input, and that a limited joint never leads by more than `reach`."""

    joint: int
    input: int
    position: Any
    velocity: Any
    mass: float
    reach: float


class Plant(Settings):
    """A machine: its physical constants, as settings, and its equations.

    The equations take sequences of components and call functions only through the namespace `xp`,
    so one definition serves numbers (`math`), batches (`numpy`) and autograd (`torch`).
    """

    needed_on_hardware: ClassVar[tuple[str, ...]] = ()
    """Settings whose defaults suit a simulation, but could wreck a rig."""

    @property
    @abstractmethod
    def channels(self) -> Channels: ...

    @abstractmethod
    def acceleration(self, position: Any, velocity: Any, effort: Any, xp: ModuleType) -> Sequence[Any]:
        """The acceleration of each joint."""

    @abstractmethod
    def skeleton(self, position: Any, xp: ModuleType) -> Sequence[tuple[Any, Any]]:
        """Points (forward, up), in m, from the base through each joint to the tip."""

    def safe_input(self) -> Array:
        """What to send when nothing can be trusted."""
        return np.zeros(len(self.channels.inputs))

    def coasters(self, state: Any, xp: ModuleType) -> Sequence[Coaster]:
        """What the guard must stop in time, for each joint to stay within its limit.

        A joint's last coaster should be the one that follows the input most truly: the guard brakes by it when blind.
        """
        return ()

    def homing_input(self, state: Array) -> Array:
        """What brings the plant to rest at zero between trials. By default it is left to settle."""
        return self.safe_input()

    def vector_field(self, state: Array, effort: Array) -> Array:
        """The time derivative of one state."""
        values = state.tolist()
        position, velocity = values[: len(values) // 2], values[len(values) // 2 :]
        return np.array([*velocity, *self.acceleration(position, velocity, effort.tolist(), math)])
